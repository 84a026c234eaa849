//! Why a reduction stopped early, or could not start.

use super::result::{Ending, Fault, ReduceResult};
use crate::finding::{Cause, Finding, Severity};
use crate::text::{bytes, count, shell_path};

/// The command line, for the commands that repeat it.
pub struct Invocation {
    pub file: String,
    pub emit: String,
    /// Quoted, each with a space before it.
    pub options: String,
    pub has_a_test: bool,
}

impl Invocation {
    fn again(&self, file: &str, folder: &str) -> String {
        format!("cuprobe reduce {} --emit {}{}", shell_path(file), shell_path(folder), self.options)
    }
}

pub fn findings(
    result: &ReduceResult,
    invocation: &Invocation,
    test_takes_anything: bool,
) -> Vec<Finding> {
    let warning =
        |summary: String| Finding::new(Cause::NotMeasured, summary).severity(Severity::Warning);
    let Invocation { file, emit, has_a_test, .. } = invocation;
    // A device-linked module is not whole without its record.
    let is_linked = result.emitted.iter().any(|path| path.contains(super::kit::LINK_INPUT));
    let best = result.reduced.as_ref().filter(|_| !is_linked).map_or(file, |it| &it.path);
    let next_folder = format!("{}-2", emit.trim_end_matches(['/', '\\']));
    let go_on = |summary: &str| {
        let fix = if result.reduced.is_some() {
            "the kit has the smallest so far. To go on:"
        } else {
            "run it again, and give it longer."
        };
        warning(summary.into()).fixed_by(fix).with_commands([invocation.again(best, &next_folder)])
    };
    let of_the_ending = match &result.ending {
        Ending::Finished => None,
        Ending::TimeLimit => Some(go_on("It stopped at the time limit, which --max-time sets")),
        Ending::BarelySlow => Some(
            warning(
                "The load is less than a quarter over the limit, so nothing could be cut".into(),
            )
            .fixed_by("give --slower-than about half of the time that it takes."),
        ),
        Ending::Interrupted => Some(go_on("It was interrupted")),
        Ending::Error { reason } => Some(
            warning(format!("A trial could not be run: {reason}"))
                .fixed_by("fix that, and run it again.")
                .with_commands((!has_a_test).then_some("cuprobe check"))
                .with_commands([invocation.again(best, &next_folder)]),
        ),
        Ending::NoFault { instead } => {
            let finding = warning(format!("{file} does not fail: {instead}"));
            Some(match has_a_test {
                true => finding.fixed_by("have the test exit 0 while the fault is there. It gets the file's path as its last argument."),
                false => finding
                    .fixed_by("for a fault that shows only when a kernel runs, give your own test with --test. For a slow load, use --slower-than. To find the file that fails, watch the program with `cuprobe run`.")
                    .with_commands([format!("cuprobe inspect --load {}", shell_path(file))]),
            })
        }
        Ending::Intermittent { shown, tries } => Some(
            warning(format!("{best} fails only sometimes: in {shown} of {tries} tries"))
                .because_all(result.fault.as_ref().map(|fault| format!("The fault: {fault}")))
                .fixed_by(
                    "give --test a script that tries several times, and exits 0 if any try fails.",
                ),
        ),
    };
    let too_easy = test_takes_anything.then(|| {
        warning(
            "The test exits 0 for an empty file too, so the result may show another fault".into(),
        )
        .fixed_by("have the test look for the fault's own message, as with `grep -q`.")
    });
    let not_an_image = result.module_offset.is_none() && result.ending == Ending::Finished;
    let uncut =
        result.reduced.as_ref().filter(|it| not_an_image && it.bytes_after == it.bytes_before);
    let uncut = uncut.filter(|_| matches!(result.fault, Some(Fault::Test { .. }))).map(|_| {
        warning("The test took no part of the file".into())
            .severity(Severity::Note)
            .fixed_by("nothing, for a cubin. Otherwise have it read the path that it is given, which can be a fatbin, a cubin or PTX.")
    });
    [of_the_ending, too_easy, uncut].into_iter().flatten().collect()
}

pub fn summary(result: &ReduceResult, findings: &[Finding]) -> String {
    match (&result.reduced, &result.ending) {
        (None, _) | (_, Ending::Intermittent { .. }) => {
            findings.first().map(|first| format!("{}.", first.summary)).unwrap_or_default()
        }
        (Some(reduced), _) => {
            let [before, after] =
                [reduced.bytes_before, reduced.bytes_after].map(|it| bytes(it as u64));
            format!("Reduced from {before} to {after} in {}.", count(reduced.trials, "trial"))
        }
    }
}
