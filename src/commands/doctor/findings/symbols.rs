//! Libraries that are found, but lack a symbol or a version that another needs.

use std::path::Path;

use super::fault::Fault;
use super::wording::describe;
use crate::commands::doctor::gather::Gathered;
use crate::commands::doctor::software::{file_name, is_torchs};
use crate::files::loader::Problem;
use crate::finding::nvidia_libraries::NvidiaLibrary;
use crate::finding::{Cause, Finding, windows};
use crate::host::python::EnvironmentKind;

pub(super) fn faults(gathered: &Gathered) -> Vec<Fault> {
    let mut faults: Vec<(Option<&Path>, Fault)> = Vec::new();
    for (&package, import) in &gathered.imports {
        let Some(problem) =
            import.problems.iter().find(|it| !matches!(it, Problem::MissingLibrary { .. }))
        else {
            continue;
        };
        // An old library is one problem however many it stops, but each extension is built apart.
        let blamed = blamed(problem).filter(|path| !is_torchs(file_name(path)));
        match faults.iter_mut().find(|(earlier, _)| blamed.is_some() && *earlier == blamed) {
            Some((_, fault)) => {
                fault
                    .finding
                    .evidence
                    .push(format!("It stops {} too.", gathered.software.label(package)));
                fault.packages.push(package);
            }
            None => faults.push((
                blamed,
                Fault { finding: finding(gathered, package, problem), packages: vec![package] },
            )),
        }
    }
    faults.into_iter().map(|(_, fault)| fault).collect()
}

/// The library that should have had it, going by the symbol's name.
fn blamed(problem: &Problem) -> Option<&Path> {
    let (symbol, providers) = match problem {
        Problem::MissingVersion { provider, .. } => return Some(provider),
        // A DLL says where each function is to come from.
        Problem::UndefinedSymbols { providers, .. } if cfg!(windows) => {
            return Some(providers.first()?);
        }
        Problem::UndefinedSymbols { symbols, providers, .. } => (symbols.first()?, providers),
        Problem::MissingLibrary { .. } => return None,
    };
    let is_of_torch = ["3c10", "N2at", "K2at", "5torch", "6caffe2", "aoti_torch", "torch_"]
        .iter()
        .any(|part| symbol.contains(part));
    let bare = symbol.trim_start_matches('_').to_lowercase();
    let fit = |path: &Path| match NvidiaLibrary::find(file_name(path)) {
        Some(library) if library.name == "cudart" => bare.starts_with("cuda").then_some(0),
        Some(library) => bare
            .starts_with(&library.name.trim_end_matches("_host").to_lowercase())
            .then_some(library.name.len()),
        None => (is_of_torch && is_torchs(file_name(path))).then_some(0),
    };
    providers
        .iter()
        .filter_map(|path| Some((fit(path)?, &**path)))
        .max_by_key(|(fit, _)| *fit)
        .map(|(_, path)| path)
}

fn finding(gathered: &Gathered, package: usize, problem: &Problem) -> Finding {
    let (software, installer) = (&gathered.software, &gathered.installer);
    let (own, label) = (software.package(package), software.label(package));
    let new = |summary: String| {
        Finding::new(Cause::LibraryConflict, summary).because(describe(software, problem))
    };
    let rebuilt = |finding: Finding, words: &str| match gathered.rebuild(own) {
        Some(command) => finding.fixed_by(format!("{words}:")).with_commands([command]),
        None => finding.fixed_by(format!("{words}.")),
    };
    let Some(blamed) = blamed(problem) else {
        let finding = new(format!("{label} does not load: a symbol is undefined"));
        return match gathered.reinstall(&[package]) {
            commands if commands.is_empty() => {
                finding.fixed_by("build it again, against the libraries that are installed.")
            }
            commands => finding
                .fixed_by("install it again, since its files may be of different versions:")
                .with_commands(commands),
        };
    };
    let (name, owner) = (file_name(blamed), software.installed.owner_of(blamed));
    if let Some(torch) = owner.filter(|&owner| owner != package && is_torchs(name)) {
        let has_new_strings = matches!(problem, Problem::UndefinedSymbols { symbols, .. } if symbols.iter().any(|it| it.contains("cxx11")));
        let finding =
            new(format!("{label} was built for another PyTorch than {}", software.label(torch)))
                .because_all(
                    has_new_strings.then(|| {
                        "It may also have been built for the other C++ string ABI.".into()
                    }),
                );
        return rebuilt(finding, "build it again for this PyTorch, which needs nvcc");
    }
    let finding = new(format!("{label} does not load: {name} is too old for it"))
        .because(format!("Loaded: {}", software.short_path(blamed)));
    if let Some(fixed) = windows::with_fix_for(name, problem.library(), finding.clone()) {
        return fixed;
    }
    let conda_name = owner.and_then(|owner| software.package(owner).conda_name.as_deref());
    let is_condas = software.environment.kind == EnvironmentKind::Conda
        && blamed.starts_with(&software.environment.prefix);
    match (owner, conda_name) {
        _ if name.starts_with("libstdc++") && is_condas => finding
            .fixed_by("update conda's C++ library:")
            .with_commands([installer.conda("install", &["libstdcxx-ng>=14"])]),
        (_, Some(name)) => {
            finding.fixed_by("update it:").with_commands([installer.conda("update", &[name])])
        }
        (Some(owner), None) => {
            let provider = software.package(owner);
            let was_replaced = software.installed.files_of(owner).any(|file| {
                provider.binaries.iter().any(|(path, size)| {
                    *path == file.path && size.is_some_and(|size| size != file.size)
                })
            });
            if was_replaced || owner == package {
                return finding
                    .fixed_by("its file is not the one that was installed. Install it again:")
                    .with_commands(gathered.reinstall(&[owner]));
            }
            finding
                .fixed_by("update it:")
                .with_commands([installer.install(&["--upgrade", &provider.name])])
        }
        (None, None) => match NvidiaLibrary::find(name).and_then(|library| {
            library
                .requirement(name, software.builds[package].cuda)
                .zip(library.folder(name, software.builds[package].cuda))
        }) {
            Some((wheel, folder)) => finding
                .fixed_by("install NVIDIA's wheel of it, and have the loader take that:")
                .with_commands([
                    installer.install(&["--upgrade", &wheel]),
                    gathered.put_first_on_library_path(
                        package,
                        [own.folder.join(folder).display().to_string()],
                    ),
                ]),
            None if cfg!(windows) => rebuilt(
                finding,
                "it was built for a newer version of that DLL. Update the program that brought the DLL, or build it here",
            ),
            None => rebuilt(
                finding,
                "it was built for a newer Linux than this one. Use a newer system or container, or build it here",
            ),
        },
    }
}
