//! Tests that need a real GPU. Run them with `cargo test --test hardware -- --ignored
//! --test-threads 1`, or pack them with `scripts/pack.sh` for a machine without Rust.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod bench;
mod bringup;
mod check;
#[path = "../common/link.rs"]
#[allow(dead_code, reason = "these tests need only some kinds of part")]
mod link;
mod matrix;
#[cfg(feature = "cust")]
mod peer;
mod reduce;
mod repro;

use std::env;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// The binary beside a packed copy of these tests, or else the one that cargo built.
fn binary() -> PathBuf {
    let packed = env::current_exe().unwrap().with_file_name("cuprobe");
    if packed.exists() { packed } else { env!("CARGO_BIN_EXE_cuprobe").into() }
}

/// The exit code and the JSON report.
fn cuprobe(arguments: &[&str], variables: &[(&str, &str)]) -> (i32, Value) {
    let mut command = Command::new(binary());
    command.args(arguments).args(["--format", "json"]).envs(variables.iter().copied());
    let output = command.output().unwrap();
    let report = serde_json::from_slice(&output.stdout);
    (output.status.code().unwrap(), report.unwrap_or_else(|_| panic!("{output:?}")))
}

fn list<'a>(report: &'a Value, field: &str) -> &'a [Value] {
    report[field].as_array().unwrap()
}
