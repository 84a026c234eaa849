//! The lines to paste for a module that failed.

use crate::commands::inspect::findings::builds::is_fixed_by_another_build;
use crate::commands::inspect::packages::with_fix_for_owner;
use crate::commands::run::gather::{Failure, Gathered};
use crate::commands::run::result::file_name;
use crate::finding::nvidia_libraries::NvidiaLibrary;
use crate::finding::{Cause, Finding, host};
use crate::host::python::{Installer, Owner};
use crate::predict::binary::Setup;
use crate::text::{shell_command, shell_path};

pub fn with_commands(finding: Finding, failure: &Failure, gathered: &Gathered) -> Finding {
    let is_its_gpu =
        |setup: &&Setup| failure.platform.is_some_and(|it| it.gpu == setup.gpu.capability);
    let setup = gathered.setups.iter().find(is_its_gpu);
    let is_in_a_file = failure.event.offset.is_some();
    let program = shell_command(gathered.program.iter().map(String::as_str));
    match (finding.cause, setup) {
        (Cause::KernelFault, _) => finding
            .fixed_by("make each launch wait, so that the error comes from the kernel at fault:")
            .with_commands([format!("CUDA_LAUNCH_BLOCKING=1 cuprobe run -- {program}")]),
        (cause, Some(setup)) if is_fixed_by_another_build(cause) && failure.module.is_some() => {
            let finding = with_driver_update(finding, failure, gathered);
            match gathered.owner(&failure.event) {
                Some(owner) if is_in_a_file => for_package(finding, failure, owner, setup),
                _ if !finding.commands.is_empty() => finding,
                None if is_in_a_file => for_own_code(finding, failure, gathered, setup),
                _ => then(finding, "look at the module alone:", look_at_it(failure, &program)),
            }
        }
        (Cause::CorruptImage, _) if is_in_a_file => match gathered.owner(&failure.event) {
            Some(Owner { environment, packages, package }) if package.source.is_none() && package.conda_name.is_none() => {
                let pinned = format!("{}=={}", package.name, package.version);
                finding
                    .fixed_by("install the package again:")
                    .with_commands([Installer::new(environment, packages).reinstall(&["--no-cache-dir", &pinned])])
            }
            _ => finding.with_commands(failure.event.library.iter().map(|path| format!("sha256sum {}", shell_path(path)))),
        },
        (Cause::InvalidPtx, _) => finding
            .fixed_by("see the compiler's message, then correct or regenerate the PTX:")
            .with_commands(look_at_it(failure, &program)),
        (Cause::CorruptImage, _) => finding
            .fixed_by("look at the module alone, and check the code that makes it:")
            .with_commands(look_at_it(failure, &program)),
        (Cause::PredictionMismatch, _) => finding
            .fixed_by("load the module alone. If it fails there too, the driver or cuprobe's rules are at fault, so report it:")
            .with_commands(look_at_it(failure, &program)),
        _ => finding,
    }
}

/// Commands follow the first fix, so this one goes before those that the finding has.
fn then(finding: Finding, fix: &str, commands: Vec<String>) -> Finding {
    let others = finding.fix.clone();
    let mut finding = finding.fixed_by(fix).with_commands(commands);
    finding.fix.extend(others);
    finding
}

fn with_driver_update(finding: Finding, failure: &Failure, gathered: &Gathered) -> Finding {
    let needed = failure.module.iter().find_map(|module| module.prediction.as_ref()?.oldest_driver);
    let can_help = |&needed: &_| {
        matches!(finding.cause, Cause::PtxTooNew | Cause::DriverTooOld)
            && failure.platform.is_some_and(|platform| platform.gpu.is_supported_by(needed))
    };
    let update =
        needed.filter(can_help).map(|it| host::update_commands(&gathered.local.machine, it));
    finding.with_commands(update.unwrap_or_default())
}

fn for_package(finding: Finding, failure: &Failure, owner: &Owner, setup: &Setup) -> Finding {
    if let Some(fixed) = with_fix_for_owner(&finding, owner, setup, setup.host) {
        return fixed;
    }
    let Owner { environment, packages, package } = owner;
    let is_nvidias = failure.event.library.as_deref().map(file_name).and_then(NvidiaLibrary::find);
    let is_built_here = package.source.is_some() || package.requires("torch");
    let rebuild =
        Installer::new(environment, packages).rebuild(package, packages, &[setup.gpu.capability]);
    match rebuild.filter(|_| is_built_here && is_nvidias.is_none()) {
        Some(command) => then(finding, "build it for this GPU, which needs nvcc:", vec![command]),
        None => {
            let prefix = shell_path(&environment.prefix.to_string_lossy());
            then(finding, "see which package to replace:", vec![format!("cuprobe doctor {prefix}")])
        }
    }
}

/// A file that no package owns was most likely built here.
fn for_own_code(
    finding: Finding,
    failure: &Failure,
    gathered: &Gathered,
    setup: &Setup,
) -> Finding {
    let path = failure.event.library.as_deref().unwrap_or_default();
    if NvidiaLibrary::find(file_name(path)).is_some() {
        let inspect = format!("cuprobe inspect {}", shell_path(path));
        return then(
            finding,
            "install a release of it that supports this GPU. This judges any copy:",
            vec![inspect],
        );
    }
    let (gpu, number) = (setup.gpu.capability, setup.gpu.capability.number());
    let uses_torch = gathered.libraries.iter().filter(|it| it.place.path == path).any(|library| {
        library
            .contents
            .as_deref()
            .is_some_and(|bytes| memchr::memmem::find(bytes, b"libc10.so").is_some())
    });
    let setting = match uses_torch {
        true => format!("export TORCH_CUDA_ARCH_LIST={gpu}"),
        false => {
            format!("export NVCC_APPEND_FLAGS='-gencode arch=compute_{number},code=sm_{number}'")
        }
    };
    then(finding, "if it is your own code, build it again from clean with this set:", vec![setting])
}

/// `matrix` loads one image by itself, and shows the driver's and the compiler's messages.
fn look_at_it(failure: &Failure, program: &str) -> Vec<String> {
    let whole_file = failure.event.library.as_ref().filter(|_| failure.event.offset == Some(0));
    let command = match failure.extracted.iter().flatten().next().or(whole_file) {
        Some(path) => format!("cuprobe matrix --image {}", shell_path(path)),
        None => format!("cuprobe run --extract failed-modules -- {program}"),
    };
    vec![command]
}
