//! Every call that differs between operating systems. Both folders offer the same modules, but for
//! `program`, which only `run` needs.

pub mod interrupt;

mod paths;
#[cfg_attr(unix, path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod wheels;

pub use paths::{RealPath, link_chain, with_slashes};
pub use system::*;
pub use wheels::wheel_dll_folders;
