//! What each staged case shows, and the findings when one does not go as it should.

use super::cases::{Attempt, Case, Expected, Staged, Tried};
use crate::finding::images::other_status;
use crate::finding::usual_commands::TEMPORARY_SPACE;
use crate::finding::{self, Cause, Finding, Severity, failure};
use crate::os::names::TEMPORARY_FOLDER;
use crate::text::count;

pub struct Story {
    pub cause: Cause,
    /// The failure as its users know it.
    pub symptom: &'static str,
    pub mechanism: &'static str,
}

impl Story {
    pub fn for_case(case: Case) -> Self {
        let (cause, symptom, mechanism) = match case {
            Case::InvalidImage => (
                Cause::StrippedLinkInputs,
                "\"device kernel image is invalid\", as from TensorFlow 2.3",
                "With no cubin that fits, the driver links the module from its inputs. If they \
                 were stripped from the file, it reads what lies there instead.",
            ),
            Case::NoKernelImage => (
                Cause::GpuNotTargeted,
                "\"no kernel image is available\" on a GPU left out of a build",
                "A cubin runs only within its own generation. With no PTX beside it, the driver \
                 has nothing to compile for any other GPU.",
            ),
            Case::ArchSpecific => (
                Cause::ArchSpecific,
                "\"no kernel image is available\", though the build has PTX",
                "PTX for an `a` target may use instructions that only that one GPU has, so the \
                 driver compiles it for no other, not even a newer one.",
            ),
            Case::MislabelledImage => (
                Cause::CorruptImage,
                "\"device kernel image is invalid\" from a wrongly packed fatbin",
                "The driver chooses a fatbin's entry by its label alone, and only then finds that \
                 the cubin inside is for another GPU.",
            ),
            Case::TruncatedImage => (
                Cause::CorruptImage,
                "\"device kernel image is invalid\" from a file that was cut short",
                "A cubin's section table is at its end. The driver is not told the file's length, \
                 and finds no table where the header points.",
            ),
            Case::PtxTooNew => (
                Cause::PtxTooNew,
                "\"the provided PTX was compiled with an unsupported toolchain\"",
                "The compiler in a driver knows PTX only up to its own toolkit's version, and \
                 refuses a later one whatever instructions it uses.",
            ),
            Case::JitStall => (
                Cause::SlowJit,
                "a long silence at start-up on a GPU newer than the build",
                "With no cubin that fits, the driver compiles all the PTX. It keeps the result in \
                 a cache, but only if the cache has room for it.",
            ),
            Case::CudnnHandle => (
                Cause::MemoryExhausted,
                "\"Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR\"",
                "cuDNN needs about 12 MiB outside the framework's pool. When it cannot even make \
                 its streams, it reports an internal error, not memory.",
            ),
            Case::CudnnConvolution => (
                Cause::MemoryExhausted,
                "\"Failed to get convolution algorithm\" on a 28x28 image",
                "The tensors are tiny, but the first convolution is what starts cuDNN, and by \
                 then the framework's pool has taken the memory that it needs.",
            ),
            Case::LoaderCrash => (
                Cause::CorruptImage,
                "a segmentation fault inside libcuda.so while loading a module",
                "The driver is not told an image's length, and follows the offsets in a cubin's \
                 header wherever they lead.",
            ),
        };
        Self { cause, symptom, mechanism }
    }

    pub fn fix(case: Case) -> &'static str {
        match case {
            Case::MislabelledImage => {
                "pack the fatbin again, with each cubin under its own target."
            }
            Case::CudnnHandle | Case::CudnnConvolution => {
                "let the framework's pool grow as needed: TF_FORCE_GPU_ALLOW_GROWTH=true for \
                 TensorFlow, XLA_PYTHON_CLIENT_PREALLOCATE=false for JAX."
            }
            _ => Self::for_case(case).cause.usual_fix(),
        }
    }
}

pub fn findings(staged: &Staged) -> Vec<Finding> {
    let place = staged.device.map(|device| format!(" on GPU {device}")).unwrap_or_default();
    let name = staged.case.name() + &place;
    let attempts = match &staged.attempts {
        Ok(attempts) => attempts,
        // The driver's own finding says why.
        Err(_) if staged.device.is_none() => return Vec::new(),
        Err(reason) => {
            let finding = Finding::new(Cause::NotMeasured, "Not every case could be staged");
            return vec![Finding {
                fix: Vec::new(),
                ..finding.because(format!("{name}: {reason}")).severity(Severity::Warning)
            }];
        }
    };
    let from_attempt = |(attempt, tried): &(Attempt, Tried)| match (attempt.expected, tried.code) {
        _ if !tried.is_as_expected => Some(from_surprise(staged, &name, tried)),
        (Expected::Refusal(known), Some(code)) if code != known => Some(
            other_status("The driver refuses some images with another status".into())
                .because(format!("{name}: {code} in place of {known}")),
        ),
        _ => None,
    };
    attempts.iter().filter_map(from_attempt).collect()
}

fn from_surprise(staged: &Staged, name: &str, tried: &Tried) -> Finding {
    let what = if tried.is_control { format!("The control of {name}") } else { name.into() };
    let finding = match &tried.failure {
        Some(failure) if tried.is_control || failure::is_about_the_machine(failure) => {
            failure::from_failure(failure, &what).because_all(failure::last_words(failure))
        }
        None if tried.is_control && tried.has_stalled() => Finding::new(Cause::SlowJit, format!("{what} stalled too"))
            .fixed_by(format!("give {TEMPORARY_FOLDER} a folder with room for the JIT cache, or try on a quieter machine."))
            .with_commands([TEMPORARY_SPACE, "uptime"]),
        None if tried.is_control => Finding::new(Cause::WrongResult, format!("{what} gave a wrong result")),
        _ => Finding::new(Cause::PredictionMismatch, format!("{name} did not fail as it is known to"))
            .fixed_by("this driver or library may have fixed it. If not, report it with the files that this writes.")
            .with_commands([emit_command(staged)]),
    };
    finding.because_all([
        format!("Tried: {}", tried.label),
        format!("Expected: {}", tried.expected),
        format!("Observed: {}", tried.observed),
    ])
}

fn emit_command(staged: &Staged) -> String {
    let case = staged.case.name();
    let device = staged.device.map(|device| format!(" --device {device}")).unwrap_or_default();
    format!("cuprobe repro {case}{device} --emit {case}-kit")
}

pub fn summary(reproduced: usize, total: usize, findings: &[Finding]) -> String {
    let tally = format!("Reproduced {reproduced} of {}.", count(total, "case"));
    finding::summarise_errors(findings).map_or(tally.clone(), |errors| format!("{errors} {tally}"))
}
