//! What a failure means when nothing is known but the failure itself.

use super::cause::Cause;
use super::compiler;
use super::record::{Confidence, Finding};
use crate::cuda::{self, Api, Status};
use crate::gpu::StepRecord;
use crate::text;
use crate::worker::Failure;

const OWN_FAILURE: &str = "cuprobe could not run its tests";
const RESTORE_THE_COMPILER: &str = if cfg!(windows) {
    "reinstall the driver, which brings its PTX compiler."
} else {
    "reinstall the driver so that libnvidia-ptxjitcompiler.so.1 is beside libcuda.so.1. In a \
     container, NVIDIA_DRIVER_CAPABILITIES must include `compute`."
};
const LAST_LINES: usize = 4;
/// The handles and a convolution need about 100 MiB, and older cuDNNs several times that.
pub const LITTLE_MEMORY: u64 = 512 * text::MIB as u64;

/// `what` stands for the step, or for all those that failed as it did.
pub fn from_step(step: &StepRecord, what: &str) -> Finding {
    match &step.failure {
        Some(failure) => from_failure(failure, what),
        None => Finding::new(Cause::WrongResult, format!("{what} gave a wrong result")),
    }
}

/// `what` is the subject of the summary, such as "driver/init".
pub fn from_failure(failure: &Failure, what: &str) -> Finding {
    let failed = |cause| Finding::new(cause, format!("{what} failed"));
    match failure {
        Failure::Crashed { .. } => {
            Finding::new(Cause::DriverCrash, format!("{what} crashed the process"))
        }
        Failure::Hung { .. } => Finding::new(Cause::DriverHang, format!("{what} hung")),
        Failure::NoWorker { .. } => Finding::new(Cause::CuprobeError, OWN_FAILURE),
        Failure::Call(cuda::Error::NotOpened { .. }) if is_cuprobes_own(failure) => {
            Finding::new(Cause::CuprobeError, OWN_FAILURE)
        }
        Failure::Call(cuda::Error::NotOpened { .. }) => failed(Cause::LibraryMissing),
        Failure::Call(cuda::Error::NoFunction { .. }) => {
            failed(Cause::DriverTooOld).confidence(Confidence::Likely)
        }
        Failure::Call(cuda::Error::Status { status, .. }) if *status == Status::driver(221) => {
            failed(Cause::LibraryMissing)
                .fixed_by(RESTORE_THE_COMPILER)
                .with_commands(["/sbin/ldconfig -p | grep -E 'libcuda.so|ptxjitcompiler'"])
        }
        Failure::Call(cuda::Error::Status { status, .. }) => match cause_of(*status) {
            Some(cause) => failed(cause),
            None => failed(Cause::DriverError).confidence(Confidence::Possible),
        },
    }
}

/// Whether the process's own limits, and not the driver or a library, are to blame.
pub fn is_cuprobes_own(failure: &Failure) -> bool {
    const LOADER_MESSAGES: [&str; 2] = ["Too many open files", "Cannot allocate memory"];
    match failure {
        Failure::NoWorker { .. } => true,
        Failure::Call(cuda::Error::NotOpened { reason }) => {
            LOADER_MESSAGES.iter().any(|message| reason.contains(message))
        }
        _ => false,
    }
}

/// Whether a failure to load says more about the driver or the GPU than about the image.
pub fn is_about_the_machine(failure: &Failure) -> bool {
    failure.status().is_none_or(|status| cause_of(status).is_some())
}

/// The cause of a status that has only one.
pub fn cause_of(status: Status) -> Option<Cause> {
    Some(match (status.api, status.code) {
        (Api::Driver, 2) | (Api::Cudnn, 2 | 4004) | (Api::Cublas, 3) => Cause::MemoryExhausted,
        (Api::Driver, 34) => Cause::StubDriver,
        (Api::Driver, 35 | 36) | (Api::Cudnn, 3005) => Cause::DriverTooOld,
        (Api::Driver, 46) => Cause::DeviceBusy,
        (Api::Driver, 100 | 101) => Cause::NoDevice,
        (Api::Driver, 214) => Cause::EccError,
        (Api::Driver, 221) | (Api::Cudnn, 11 | 1008 | 3008 | 3009) => Cause::LibraryMissing,
        (Api::Driver, 802) => Cause::SystemNotReady,
        (Api::Driver, 803 | 804) => Cause::DriverMismatch,
        (Api::Driver, 805..=810) => Cause::MpsUnavailable,
        (Api::Cudnn, 6 | 3007) | (Api::Cublas, 8) => Cause::GpuNotTargeted,
        (Api::Cudnn, 14 | 1002 | 3006) => Cause::LibraryConflict,
        _ => return None,
    })
}

/// How the step failed, and what the worker printed before it was lost.
pub fn evidence(step: &StepRecord) -> Vec<String> {
    [step.detail.clone()].into_iter().chain(step.failure.iter().flat_map(last_words)).collect()
}

/// What the driver logged, or what the worker printed before it was lost.
pub fn last_words(failure: &Failure) -> Vec<String> {
    let lines: Vec<_> = failure.output().lines().filter(|line| !line.trim().is_empty()).collect();
    let printed = lines[lines.len().saturating_sub(LAST_LINES)..].iter();
    let logged = failure.driver_log().iter().map(|line| format!("Driver log: {line}"));
    printed.map(|line| format!("It printed: {line}")).chain(logged).collect()
}

/// The same for a failure to load, after what the driver's compiler said.
pub fn logs(failure: &Failure) -> Vec<String> {
    let compiler = compiler::log(failure).lines().take(3).map(|line| format!("JIT log: {line}"));
    compiler.chain(last_words(failure)).collect()
}
