//! Where NVIDIA's wheels for Windows keep their DLLs.

use std::path::{Path, PathBuf};

/// For a file or folder in one of those wheels, the folders of them all.
pub fn wheel_dll_folders(inside: &Path) -> Vec<PathBuf> {
    let nvidia = inside.ancestors().take(5).find(|above| above.ends_with("nvidia"));
    let wheels = nvidia.and_then(|nvidia| nvidia.read_dir().ok()).into_iter().flatten().flatten();
    let bins = wheels.map(|wheel| wheel.path().join("bin"));
    let mut folders = Vec::from_iter(bins.flat_map(|bin| [bin.join("x86_64"), bin]));
    folders.retain(|folder| folder.is_dir());
    folders.sort();
    folders
}
