//! Reads a report or a list, as shells and editors save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// A default benchmark run saves about a megabyte.
const LARGEST_FILE: u64 = 256 << 20;
const TOO_LARGE: &str = "it can have at most 256 MiB";

/// UTF-8, or UTF-16 with a byte order mark. The text is lent, which saves `fleet` a copy of each file.
pub fn with_text<T>(path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    ensure!(size <= LARGEST_FILE, TOO_LARGE);
    let mut bytes = Vec::with_capacity(size as usize);
    // A pipe has no size.
    ensure!(file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 <= LARGEST_FILE, TOO_LARGE);
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed, "it is not text in UTF-8 or UTF-16");
    read(&text)
}
