//! What can be learnt about this machine without loading anything of NVIDIA's.

pub mod python;
pub mod setup;
pub mod topology;

mod container;
mod distribution;
mod driver_folder;
mod kernel_log;
mod libraries;
mod loaded_by;
mod machine;
mod paths;
mod pci;
mod redaction;
mod search_path;
mod slot;

pub use container::Container;
pub use distribution::{Distribution, Family};
pub use driver_folder::DriverFolder;
pub use kernel_log::{KernelLog, Xid};
pub use libraries::{Library, LibraryCopy, Named, find_libraries, find_nccl, nccl_at, version_of};
pub use loaded_by::{LoadedBy, search_first};
pub use machine::{DeviceFiles, Machine, System};
pub use paths::matching;
pub use pci::{Card, Holder, Maker};
pub use redaction::{Names, Redaction};
pub use search_path::{Source, loader_search_path, toolkit_folders};
pub use slot::Slot;
