//! A finding with the packages that it stops, and the commands that several findings share.

use indexmap::IndexSet;

use crate::commands::doctor::dlls;
use crate::commands::doctor::gather::Gathered;
use crate::commands::inspect::findings::builds::{Destination, constraints};
use crate::files::loader::Route;
use crate::finding::Finding;
use crate::host::python::Package;
use crate::os::names::LIBRARY_PATH;
use crate::os::wheel_dll_folders;
use crate::text::powershell_word;
use crate::text::{shell_command, shell_word};

pub struct Fault {
    pub finding: Finding,
    pub packages: Vec<usize>,
}

pub const TORCH_INDEX: &str = "https://download.pytorch.org/whl";

impl Gathered {
    /// `None` if no GPU is known.
    pub(super) fn destination(&self) -> Option<Destination<'_>> {
        let constraints = constraints(&self.setups, self.software.environment.version, None)?;
        Some(Destination {
            constraints,
            installer: &self.installer,
            packages: &self.software.installed.packages,
        })
    }

    /// Writes the packages' files again, from where they came.
    pub(super) fn reinstall(&self, packages: &[usize]) -> Vec<String> {
        let command = |package: &Package| match (&package.conda_name, &package.source) {
            (Some(name), _) => Some(self.installer.conda("install", &["--force-reinstall", name])),
            (_, Some(_)) => self.rebuild(package),
            _ if package.version.is_empty() => None,
            _ => Some(self.installer.reinstall(&pinned(package, None))),
        };
        packages.iter().filter_map(|&package| command(self.software.package(package))).collect()
    }

    /// Compiles it here, for these GPUs and against the installed PyTorch.
    pub(super) fn rebuild(&self, package: &Package) -> Option<String> {
        let gpus: Vec<_> = self.setups.iter().map(|setup| setup.gpu.capability).collect();
        self.installer.rebuild(package, &self.software.installed.packages, &gpus)
    }

    /// Sets the two variables to what they are, less these entries.
    pub(super) fn remove_entries(&self, removed: &[Route]) -> Vec<String> {
        let variables = [
            ("LD_PRELOAD", &self.search.preloads, Route::Preload as fn(String) -> Route),
            (LIBRARY_PATH, &self.search.library_path, Route::LibraryPath),
        ];
        let command = |(name, entries, route): (&str, &Vec<String>, fn(String) -> Route)| {
            let kept: Vec<_> = entries
                .iter()
                .filter(|entry| !removed.contains(&route(entry.to_string())))
                .cloned()
                .collect();
            (kept.len() < entries.len()).then(|| export(name, &kept))
        };
        variables.into_iter().filter_map(command).collect()
    }

    pub(super) fn put_first_on_library_path(
        &self,
        package: usize,
        folders: impl IntoIterator<Item = String>,
    ) -> String {
        if cfg!(windows) {
            return self.add_dll_folders(package, folders.into_iter().collect());
        }
        let all: IndexSet<_> =
            folders.into_iter().chain(self.search.library_path.iter().cloned()).collect();
        export("LD_LIBRARY_PATH", &Vec::from_iter(all))
    }

    fn add_dll_folders(&self, package: usize, folders: IndexSet<String>) -> String {
        // One of NVIDIA's DLLs can need another wheel's, as cuSPARSE does nvJitLink's.
        let beside = folders.iter().flat_map(|folder| wheel_dll_folders(folder.as_ref()));
        let beside: Vec<_> = beside.map(|folder| folder.display().to_string()).collect();
        let folders = Vec::from_iter(folders.into_iter().chain(beside).collect::<IndexSet<_>>());
        if dlls::searches_the_path(&self.software, package) {
            let start = powershell_word(&(folders.join(";") + ";"));
            return format!("$env:PATH = {start} + $env:PATH");
        }
        let own = self.software.package(package);
        let file = own.folder.join(format!("{}-dlls.pth", own.name)).display().to_string();
        let line = powershell_word(&dlls::pth_line(&folders));
        format!("Add-Content -LiteralPath {} {line}", powershell_word(&file))
    }
}

/// The arguments that ask for exactly this package. PyTorch's own index has its builds with a `+`.
pub fn pinned(package: &Package, extra: Option<&str>) -> Vec<String> {
    let extra = extra.map(|extra| format!("[{extra}]")).unwrap_or_default();
    let mut arguments = vec![format!("{}{extra}=={}", package.name, package.version)];
    let is_pytorchs = ["torch", "torchvision", "torchaudio"].contains(&package.name.as_str());
    if let Some((_, variant)) = package.version.split_once('+').filter(|_| is_pytorchs) {
        arguments.extend(["--index-url".into(), format!("{TORCH_INDEX}/{variant}")]);
    }
    arguments
}

fn export(name: &str, entries: &[String]) -> String {
    let separator = if cfg!(windows) { ";" } else { ":" };
    match entries {
        [] => shell_command(["unset", name]),
        _ => format!("export {name}={}", shell_word(&entries.join(separator))),
    }
}
