//! Findings about failed loads, lookups and launches. Like failures in one library share one.

use indexmap::{IndexMap, IndexSet};

use super::fixes;
use crate::commands::run::failures::{INVALID_DEVICE_FUNCTION, INVALID_HANDLE, NOT_FOUND, status};
use crate::commands::run::gather::{Failure, Gathered};
use crate::commands::run::result::{Stage, file_name};
use crate::finding::failure::cause_of;
use crate::finding::{Cause, Confidence, Finding, Severity, refusal};
use crate::gpu::images::is_as_predicted;
use crate::predict::{Prediction, code};
use crate::text::count;

const MAX_NAMED: usize = 3;
/// Template arguments can run to pages. The JSON has the whole name.
const MAX_NAME_LENGTH: usize = 160;
const FILE_NOT_FOUND: i32 = 301;

pub fn findings(gathered: &Gathered, failures: &[&Failure]) -> Vec<Finding> {
    let mut alike: IndexMap<_, (Finding, Vec<&Failure>)> = IndexMap::new();
    for failure in failures {
        let finding = diagnose(failure);
        // Once a kernel has faulted, every later launch fails, whoever makes it.
        let library =
            failure.event.library.as_ref().filter(|_| finding.cause != Cause::KernelFault);
        let key = (library, finding.cause, failure.event.code);
        alike.entry(key).or_insert((finding, Vec::new())).1.push(failure);
    }
    let told = alike.into_values().filter_map(|(finding, all)| tell(gathered, finding, &all));
    told.chain(failures.iter().filter_map(|failure| other_status(failure)).take(MAX_NAMED))
        .collect()
}

fn prediction(failure: &Failure) -> Option<&Prediction> {
    failure.module.as_ref()?.prediction.as_ref()
}

/// The cause and the reason. Its summary is what completes the library's name.
fn diagnose(failure: &Failure) -> Finding {
    let (event, status) = (&failure.event, status(&failure.event));
    let lacks_the_kernel = matches!(event.code, INVALID_DEVICE_FUNCTION | NOT_FOUND);
    let could_be_refused = status.is_refusal()
        || lacks_the_kernel
        || matches!(event.code, INVALID_HANDLE | code::UNKNOWN);
    let predicted = prediction(failure).zip(failure.platform).filter(|_| could_be_refused);
    if let Some((Prediction { outcome: Err(refusal), oldest_driver, .. }, platform)) = predicted {
        let finding = refusal::finding(String::new(), refusal, *oldest_driver, &platform);
        return Finding { summary: predicate(finding.cause).into(), ..finding };
    }
    let chosen =
        predicted.and_then(|(prediction, _)| Some((prediction, prediction.outcome.as_ref().ok()?)));
    let is_compiled = chosen.is_some_and(|(prediction, _)| prediction.jit_bytes > 0);
    let new = |cause| Finding::new(cause, predicate(cause));
    match (event.code, chosen) {
        // The predictor reads only the structure of PTX, so the compiler has the last word.
        (code::INVALID_PTX, _) if is_compiled || chosen.is_none() => new(Cause::InvalidPtx),
        (code::UNSUPPORTED_PTX_VERSION, _) if is_compiled => new(Cause::InvalidPtx)
            .confidence(Confidence::Likely)
            .because("The driver knows this version of PTX. It gives the same status for other faults, such as too much shared memory."),
        (_, Some((prediction, target))) if status.is_refusal() && prediction.is_firm && event.stage != Stage::Link => {
            new(Cause::PredictionMismatch).because(format!("Its {target} code was predicted to load."))
        }
        (FILE_NOT_FOUND, _) => Finding::new(Cause::Unreadable, "could not be opened")
            .fixed_by("check the path that the program gives, and the folder that it runs in."),
        (code::NO_BINARY_FOR_GPU, _) => new(Cause::GpuNotTargeted).confidence(Confidence::Likely),
        (code::UNSUPPORTED_PTX_VERSION, _) => new(Cause::PtxTooNew).confidence(Confidence::Likely),
        (code::JIT_COMPILATION_DISABLED, _) => new(Cause::JitDisabled),
        _ if status.is_refusal() => new(Cause::CorruptImage).confidence(Confidence::Likely),
        _ if lacks_the_kernel => Finding::new(Cause::InvalidCall, "asked for a kernel that its module lacks")
            .because_all(failure.module.iter().map(|module| {
                format!("The module has {}.", listed(&module.kernels, module.kernel_count).unwrap_or("no kernel".into()))
            }))
            .fixed_by("check the name, which C++ mangles unless the kernel is extern \"C\". If it is right, rebuild every file with the same nvcc and targets."),
        (700 | 702 | 710 | 714..=719, _) => Finding::new(Cause::KernelFault, "could not go on after a kernel had faulted")
            .because("Launches do not wait, so the kernel at fault is an earlier one."),
        _ => match cause_of(status) {
            Some(cause) => new(cause),
            None if event.stage == Stage::Launch => Finding::new(Cause::InvalidCall, "made a launch that CUDA refused")
                .fixed_by("check this kernel's grid, block and shared memory sizes, and the stream that it is given."),
            None => new(Cause::DriverError).confidence(Confidence::Possible),
        },
    }
}

fn predicate(cause: Cause) -> &'static str {
    match cause {
        Cause::GpuNotTargeted | Cause::ArchSpecific | Cause::StrippedLinkInputs => {
            "has no code for this GPU"
        }
        Cause::PtxTooNew | Cause::DriverTooOld => "is too new for this driver",
        Cause::InvalidPtx => "has PTX that does not compile",
        Cause::CorruptImage => "has a damaged module",
        Cause::PredictionMismatch => "has a module that should load, but did not",
        _ => "has a kernel that could not be used",
    }
}

/// The first failure in full, and the others by their kernels.
fn tell(gathered: &Gathered, mut finding: Finding, all: &[&Failure]) -> Option<Finding> {
    let (first, others) = all.split_first()?;
    let (event, owner) = (&first.event, gathered.owner(&first.event));
    let path = event.library.as_deref();
    let package = owner.map(|owner| format!(" of {}", owner.package)).unwrap_or_default();
    let name = format!("{}{package}", path.map_or("The program", file_name));
    finding.summary = match (event.offset, &first.module) {
        (None, Some(_)) => format!("An image from {name} {}", finding.summary),
        _ => format!("{name} {}", finding.summary),
    };
    let kernels = match (first.kernel(), &first.module) {
        (Some(kernel), _) => Some(format!("Kernel: {}", shortened(&kernel))),
        (None, Some(it)) => {
            listed(&it.kernels, it.kernel_count).map(|all| format!("Kernels: {all}"))
        }
        (None, None) => None,
    };
    let place = path.map(|path| match (event.offset, &first.module) {
        (Some(offset), _) => format!("Module: at offset {offset:#x} of {path}"),
        (None, Some(_)) => format!("Module: in memory only, loaded by {path}"),
        (None, None) => format!("Called by: {path}"),
    });
    let seen = [Some(format!("{} gave {}.", event.call, status(event))), kernels, place];
    finding.evidence.splice(0..0, seen.into_iter().flatten());

    let more: Vec<_> =
        others.iter().filter_map(|failure| failure.kernel()).map(|it| shortened(&it)).collect();
    let modules: IndexSet<_> = all.iter().map(|failure| failure.event.module()).collect();
    let at_least = if gathered.unlisted_failures > 0 { "at least " } else { "" };
    let mut finding =
        finding
            .because_all((modules.len() > 1).then(|| {
                format!("The same happened in {at_least}{}.", count(modules.len(), "module"))
            }))
            .because_all(listed(&more, more.len()).map(|all| format!("Also failed: {all}")));
    if event.is_eager {
        finding = finding
            .confidence(Confidence::Likely)
            .because("Under eager loading the runtime tries every kernel, so the program may have failed for another reason.");
    }
    // A tuner tries launches that cannot work, and a program that checks nothing ends well too.
    let may_be_meant = !gathered.ending.is_a_failure() && finding.cause == Cause::InvalidCall;
    let finding = if may_be_meant { finding.severity(Severity::Warning) } else { finding };
    Some(fixes::with_commands(finding, first, gathered))
}

/// The module was predicted to be refused, but the call failed in another way.
fn other_status(failure: &Failure) -> Option<Finding> {
    let (event, prediction) = (&failure.event, prediction(failure)?);
    let is_surprising = prediction.is_firm
        && prediction.outcome.is_err()
        && matches!(event.stage, Stage::Load | Stage::Lookup)
        && (status(event).is_refusal() || event.code == code::UNKNOWN)
        && !is_as_predicted(prediction, Some(event.code));
    let predicted = prediction.code().map_or("a crash or a hang".into(), |code| code.to_string());
    let library = event.library.as_deref().unwrap_or("The program");
    is_surprising.then(|| {
        Finding::new(Cause::PredictionMismatch, "Loading did not go as predicted")
            .severity(Severity::Warning)
            .because(format!("{library}: predicted {predicted}, observed {}", event.code))
    })
}

fn listed(names: &[String], total: usize) -> Option<String> {
    let shown = Vec::from_iter(names.iter().take(MAX_NAMED).cloned().collect::<IndexSet<_>>());
    let more = total.checked_sub(shown.len() + 1).map(|more| format!(" and {} more", more + 1));
    (!shown.is_empty()).then(|| format!("{}{}", shown.join(", "), more.unwrap_or_default()))
}

fn shortened(name: &str) -> String {
    let mark = if name.chars().count() > MAX_NAME_LENGTH { "..." } else { "" };
    format!("{name:.MAX_NAME_LENGTH$}{mark}")
}
