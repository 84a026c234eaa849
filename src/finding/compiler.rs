//! What the log of the driver's PTX compiler says of a failure.

use super::cause::Cause;
use crate::cuda;
use crate::predict::code;
use crate::worker::Failure;

/// The first error, without the file and line that come before it.
pub fn first_error(log: &str) -> Option<&str> {
    log.lines().find_map(|line| {
        let (level, message) = line.split_once(": ")?;
        let is_an_error = ["error", "fatal"].iter().any(|word| level.trim_end().ends_with(word));
        is_an_error.then(|| message.trim())
    })
}

pub fn log(failure: &Failure) -> &str {
    match failure {
        Failure::Call(cuda::Error::Status { detail: Some(log), .. }) => log,
        _ => "",
    }
}

pub fn cause_in(log: &str) -> Cause {
    cause_of_error(first_error(log).unwrap_or_default())
}

pub fn cause_of_error(error: &str) -> Cause {
    match error {
        _ if error.contains("Unsupported .version") => Cause::PtxTooNew,
        _ if error.contains("too much shared") => Cause::SharedMemoryTooSmall,
        _ => Cause::InvalidPtx,
    }
}

/// Why the compiler refused some PTX. Status 222 is for too much shared memory as well as for a
/// version that is too new, so without a log it says nothing.
pub fn cause_of(failure: &Failure) -> Option<Cause> {
    let log = log(failure);
    match failure.status()?.code {
        code::INVALID_PTX => Some(cause_in(log)),
        code::UNSUPPORTED_PTX_VERSION => first_error(log).map(|_| cause_in(log)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_error_is_read_past_warnings_and_without_its_place() {
        let warning = "ptxas application ptx input, line 3; warning : Double is not supported\n";
        for (line, message, cause) in [
            (
                "ptxas application ptx input, line 41; error   : ",
                "Unknown symbol 'x'",
                Cause::InvalidPtx,
            ),
            (
                "ptxas fatal   : ",
                "Unsupported .version 9.2; current version is '9.0'",
                Cause::PtxTooNew,
            ),
            (
                "ptxas error   : ",
                "Entry function 'k' uses too much shared data",
                Cause::SharedMemoryTooSmall,
            ),
        ] {
            let log = format!("{warning}{line}{message}\nptxas fatal   : Ptx assembly aborted\n");
            assert_eq!((first_error(&log), cause_in(&log)), (Some(message), cause));
        }
        assert_eq!(first_error(warning), None);
    }
}
