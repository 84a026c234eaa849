//! The folders in which users have cuDNN and cuBLAS, in the order in which a copy wins. It is the
//! order of NVIDIA's own cuda-pathfinder: wheels, conda, the loader, then the toolkit.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paths::{matching, system_path};
use super::python;
use crate::files::loader::SearchPath;
use crate::os::library::loaded_files;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    #[strum(to_string = "named by flag")]
    Flag,
    #[strum(to_string = "Python environment")]
    Python,
    #[strum(to_string = "conda")]
    Conda,
    #[strum(to_string = "LD_LIBRARY_PATH")]
    LdLibraryPath,
    #[strum(to_string = "PATH")]
    Path,
    #[strum(to_string = "system")]
    System,
    #[strum(to_string = "toolkit")]
    Toolkit,
}

/// CUDA 13 has a folder for the processor, and cuDNN's installer one for each CUDA.
pub(super) const DLL_FOLDERS: [&str; 5] = ["bin", "bin/x64", "bin/x86_64", "bin/1*", "bin/1*/x64"];

pub(super) fn folders() -> Vec<(Source, PathBuf)> {
    let sources = if cfg!(windows) { windows_folders() } else { linux_folders() };
    sources
        .into_iter()
        .flat_map(|(source, folders)| folders.into_iter().map(move |folder| (source, folder)))
        .collect()
}

fn windows_folders() -> [(Source, Vec<PathBuf>); 5] {
    let in_packages = ["nvidia/*/bin", "nvidia/*/bin/x86_64", "torch/lib"];
    [
        (Source::Python, below(python::package_folders(), &in_packages)),
        (Source::Conda, below(paths_in("CONDA_PREFIX"), &["Library/bin", "bin"])),
        (Source::System, below(paths_in("SystemRoot"), &["System32"])),
        (Source::Path, paths_in("PATH")),
        (Source::Toolkit, toolkit_folders()),
    ]
}

fn linux_folders() -> [(Source, Vec<PathBuf>); 5] {
    [
        (Source::Python, below(python::package_folders(), &["nvidia/*/lib", "torch/lib"])),
        (
            Source::Conda,
            below(paths_in("CONDA_PREFIX"), &["lib", "lib/python*/site-packages/nvidia/*/lib"]),
        ),
        (Source::LdLibraryPath, paths_in("LD_LIBRARY_PATH")),
        (Source::System, loader_folders()),
        (Source::Toolkit, toolkit_folders()),
    ]
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).unwrap_or_default();
    env::split_paths(&value).filter(|path| !path.as_os_str().is_empty()).collect()
}

/// What the dynamic loader of a program started from here would search.
pub fn loader_search_path() -> SearchPath {
    if cfg!(windows) {
        let library_path = paths_in("PATH").iter().map(|it| it.display().to_string()).collect();
        let system_folders = below(paths_in("SystemRoot"), &["System32"]);
        return SearchPath { library_path, system_folders, ..SearchPath::default() };
    }
    let entries = |text: &str, separators: &[char]| -> Vec<String> {
        text.split(separators).filter(|entry| !entry.is_empty()).map(Into::into).collect()
    };
    let variable = |name| env::var_os(name).unwrap_or_default().to_string_lossy().into_owned();
    let mut cache: HashMap<_, Vec<_>> = HashMap::new();
    loader_cache().into_iter().for_each(|(name, path)| cache.entry(name).or_default().push(path));
    // Some systems build the loader with another default folder, which is where the C library is.
    let libc = loaded_files("libc.so").into_iter();
    let beside_libc = libc.filter_map(|path| Some(Path::new(&path).parent()?.to_owned()));
    SearchPath {
        preloads: entries(&variable("LD_PRELOAD"), &[':', ' ']),
        library_path: entries(&variable("LD_LIBRARY_PATH"), &[':', ';']),
        cache: cache.into(),
        system_folders: default_folders().chain(beside_libc).collect(),
        program_folders: Vec::new(),
    }
}

/// The folders with the CUDA toolkits' libraries, the likeliest first.
pub fn toolkit_folders() -> Vec<PathBuf> {
    let mut toolkits = ["CUDNN_PATH", "CUDA_PATH", "CUDA_HOME"].map(paths_in).concat();
    if cfg!(windows) {
        let installed = ["NVIDIA GPU Computing Toolkit/CUDA/v*", "NVIDIA/CUDNN/v*"];
        toolkits.extend(below(paths_in("ProgramFiles"), &installed).into_iter().rev());
        return below(toolkits, &DLL_FOLDERS);
    }
    toolkits.extend(matching(&system_path("/usr/local"), "cuda*"));
    toolkits.push(system_path("/opt/cuda"));
    below(toolkits, &["lib64", "lib", "."])
}

fn below(roots: Vec<PathBuf>, patterns: &[&str]) -> Vec<PathBuf> {
    roots
        .iter()
        .flat_map(|root| patterns.iter().flat_map(|pattern| matching(root, pattern)))
        .collect()
}

/// Where the loader's cache has one of the libraries, then where the loader looks by default.
fn loader_folders() -> Vec<PathBuf> {
    let is_wanted =
        |name: &str| ["libcudnn.", "libcublas.", "libnccl."].iter().any(|it| name.starts_with(it));
    let cached = loader_cache().into_iter().filter(|(name, _)| is_wanted(name));
    cached.filter_map(|(_, path)| Some(path.parent()?.into())).chain(default_folders()).collect()
}

/// Each name with its file.
fn loader_cache() -> Vec<(String, PathBuf)> {
    let cache = system_path("/etc/ld.so.cache");
    let listing = Command::new("/sbin/ldconfig").args(["-p", "-C"]).arg(cache).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let entry = |line: &str| {
        Some((line.split_whitespace().next()?.into(), line.split_once(" => ")?.1.into()))
    };
    String::from_utf8_lossy(&listing).lines().filter_map(entry).collect()
}

fn default_folders() -> impl Iterator<Item = PathBuf> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    [&multiarch, "/usr/lib64", "/usr/lib"].map(system_path).into_iter()
}
