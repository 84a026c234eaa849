//! The predictor's refusals in words.

use super::cause::Cause;
use super::record::Finding;
use crate::predict::{Platform, Refusal};
use crate::target::{Capability, Driver, Form, Suffix, Target};

/// The cause of a refusal, and a sentence about it.
pub fn explain(refusal: &Refusal, platform: &Platform) -> (Cause, String) {
    let driver = platform.driver.map_or("any driver so far".into(), |driver| driver.to_string());
    match refusal {
        Refusal::NoFit(targets) => no_fit(targets, platform.gpu),
        Refusal::PtxDoesNotFit(target) => no_fit(&[*target], platform.gpu),
        Refusal::CubinIgnored(target) => (
            Cause::JitForced,
            format!("Its {target} cubin would run, but JIT is forced and no PTX fits."),
        ),
        Refusal::JitDisabled => {
            (Cause::JitDisabled, "It needs its PTX compiled, and JIT is disabled.".into())
        }
        Refusal::PtxTooNew(version) if !version.is_plausible() => {
            (Cause::PtxTooNew, format!("It is PTX {version}, which no toolkit has written."))
        }
        Refusal::PtxTooNew(version) => {
            let toolkit = version.first_cuda();
            (
                Cause::PtxTooNew,
                format!("It is PTX {version} from CUDA {toolkit}, too new for {driver}."),
            )
        }
        Refusal::InvalidPtx(error) => {
            (Cause::InvalidPtx, format!("Its PTX does not compile: {}.", error.problem))
        }
        Refusal::CubinTooNew(toolkit) => (
            Cause::DriverTooOld,
            format!("Its cubin comes from CUDA {toolkit}, too new for {driver}."),
        ),
        Refusal::CompressionTooNew(compression) => (
            Cause::DriverTooOld,
            format!("It is compressed with {compression}, too new for {driver}."),
        ),
        Refusal::StrippedLinkInputs(targets) => {
            let list = targets.iter().map(Target::to_string).collect::<Vec<_>>().join(", ");
            (
                Cause::StrippedLinkInputs,
                format!(
                    "It is device-linked for {list}, and the PTX that it would be linked from was removed from the file."
                ),
            )
        }
        Refusal::JoinedEntrySkipped => (
            Cause::DriverTooOld,
            "Its entries were joined with --concat, which drivers before 595 pass over.".into(),
        ),
        Refusal::Corrupt { error, .. } => {
            (Cause::CorruptImage, format!("It is damaged or no image: {error}."))
        }
        Refusal::Crashes(error) => {
            (Cause::CorruptImage, format!("It is damaged so that the driver crashes: {error}."))
        }
        Refusal::Hangs(error) => {
            (Cause::CorruptImage, format!("It is damaged so that the driver hangs: {error}."))
        }
    }
}

pub fn finding(
    summary: String,
    refusal: &Refusal,
    oldest_driver: Option<Driver>,
    platform: &Platform,
) -> Finding {
    let (cause, reason) = explain(refusal, platform);
    let finding = Finding::new(cause, summary).because(reason);
    let target = Target::cubin(platform.gpu);
    match (cause, oldest_driver) {
        (_, Some(driver)) if !platform.gpu.is_supported_by(driver) => finding.fixed_by(with_an_older_toolkit(platform.gpu)),
        _ if matches!(refusal, Refusal::Corrupt { error, .. } if error.is_about_another_format()) => {
            finding.fixed_by("give a cubin, PTX or a fatbin. For a program, library or wheel, use `cuprobe inspect`.")
        }
        _ if matches!(refusal, Refusal::Corrupt { error, .. } if error.is_in_ptx()) => {
            finding.fixed_by("save it as plain ASCII text that starts with .version.")
        }
        (Cause::GpuNotTargeted | Cause::StrippedLinkInputs, _) => {
            let fix = format!(
                "use a build that has {target} code{}. A newer driver will not help.",
                toolkits_for(platform.gpu)
            );
            finding.fixed_by(fix)
        }
        (Cause::PtxTooNew, Some(driver)) => {
            finding.fixed_by(format!("{}, or build a cubin for {target}.", update_to(driver)))
        }
        (_, None) if matches!(refusal, Refusal::PtxTooNew(version) if version.is_plausible()) => {
            let toolkits = toolkits_for(platform.gpu);
            finding.fixed_by(format!("build a cubin for {target}{toolkits}. A newer driver alone will not help."))
        }
        (_, Some(driver)) if *refusal == Refusal::JoinedEntrySkipped => {
            finding.fixed_by(format!("{}, or pack it without --concat.", update_to(driver)))
        }
        (Cause::DriverTooOld, Some(driver)) => {
            finding.fixed_by(format!("{}, or build it with an older toolkit.", update_to(driver)))
        }
        _ => finding,
    }
}

/// `command` has the driver load it.
pub fn from_joined_entries(summary: String, command: Option<String>) -> Finding {
    Finding::new(Cause::Unreadable, summary)
        .because(
            "Its entries were joined with --concat, so which GPUs it has code for cannot be read.",
        )
        .fixed_by("load it on that GPU, with driver 595 or later.")
        .with_commands(command)
}

pub fn with_an_older_toolkit(gpu: Capability) -> String {
    format!(
        "build a cubin for {}{}. No driver that supports this GPU is new enough.",
        Target::cubin(gpu),
        toolkits_for(gpu)
    )
}

/// For a cubin that may not run on a Tegra, since NVIDIA promises it only for other GPUs.
pub fn for_its_own_target(gpu: Capability) -> String {
    format!(
        "build for this GPU's own target with `-gencode arch=compute_{0},code=sm_{0}`, or ship PTX in place of that cubin.",
        gpu.number()
    )
}

pub fn update_to(driver: Driver) -> String {
    format!("update to {driver} or later")
}

pub fn toolkits_for(gpu: Capability) -> String {
    match (gpu.first_cuda(), gpu.last_cuda()) {
        (Some(first), Some(last)) => format!(", made with CUDA {first} to {last}"),
        (Some(first), None) => format!(", made with CUDA {first} or later"),
        _ => String::new(),
    }
}

fn no_fit(targets: &[Target], gpu: Capability) -> (Cause, String) {
    if targets.is_empty() {
        return (Cause::GpuNotTargeted, "It holds no cubin and no PTX.".into());
    }
    let list = targets.iter().map(Target::to_string).collect::<Vec<_>>().join(", ");
    let has_suffix = |target: &Target| target.suffix != Suffix::None;
    let fits_without_it = |target: &Target| Target { suffix: Suffix::None, ..*target }.fits(gpu);
    if targets.iter().all(has_suffix) || targets.iter().any(fits_without_it) {
        let text =
            format!("It has code for {list}; an a or f target runs only on its own GPU or family.");
        return (Cause::ArchSpecific, text);
    }
    let position = if targets.iter().all(|target| target.capability > gpu) {
        "is too old for it"
    } else if targets.iter().all(|target| target.capability < gpu) {
        "is too new for it"
    } else {
        "was skipped"
    };
    let has_ptx = targets.iter().any(|target| target.form == Form::Ptx);
    let ptx = if has_ptx { "" } else { " and no PTX" };
    (
        Cause::GpuNotTargeted,
        format!("It has code for {list}{ptx}; {} {position}.", Target::cubin(gpu)),
    )
}
