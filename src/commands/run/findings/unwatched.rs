//! Where no call was seen to fail but some could not be seen, the prediction has to do.

use super::start;
use crate::commands::inspect::findings::{Counted, counted, from_problem};
use crate::commands::inspect::packages::with_framework_fix;
use crate::commands::run::events::Kind;
use crate::commands::run::gather::Gathered;
use crate::commands::run::result::file_name;
use crate::finding::{Cause, Confidence, Finding, Severity};
use crate::predict::binary::{Fault, Verdict};

const FIRST_WATCHABLE_MAJOR: u32 = 12;

pub fn findings(gathered: &Gathered) -> Vec<Finding> {
    let has_started = gathered.events.has(Kind::Started);
    if !has_started && gathered.local.gpus.is_empty() {
        return start::as_check_says(gathered);
    }
    let has_failed = gathered.ending.is_a_failure();
    let is_unwatched = |each: &Counted| {
        let toolkit = each.library.inventory.own_toolkit;
        let is_too_new = matches!(each.judgement.fault, Some(Fault::DriverBelowFloor(_)));
        let is_old = toolkit.is_none_or(|toolkit| toolkit.major < FIRST_WATCHABLE_MAJOR)
            || gathered.events.libraries(Kind::Registered).any(|it| it == each.library.place.path);
        gathered.unwatched.contains(&each.library.place.path)
            && (is_too_new || has_started && is_old)
    };
    let (mut findings, mut predicted) = (Vec::new(), Vec::new());
    for (index, setup) in gathered.setups.iter().enumerate() {
        let mut libraries = counted(&gathered.libraries, index);
        libraries.retain(is_unwatched);
        predicted.extend(libraries.iter().map(|each| file_name(&each.library.place.path)));
        libraries.retain(|each| match each.verdict() {
            Verdict::Fails => true,
            Verdict::Partial => has_failed,
            Verdict::Runs | Verdict::Jit => false,
        });
        let found = from_problem(&libraries, setup, true).zip(libraries.first());
        findings.extend(found.map(|(finding, worst)| {
            let severity = if has_failed || !has_started { Severity::Error } else { Severity::Warning };
            let why = match has_started {
                true => "This is a prediction: runtimes before CUDA 12 load modules by calls that cannot be watched.",
                false => "This is a prediction: the runtime opened the driver, and gave up before starting it.",
            };
            let finding = finding.severity(severity).confidence(Confidence::Likely).because(why);
            with_framework_fix(finding, worst.library, setup)
        }));
    }
    predicted.sort_unstable();
    predicted.dedup();
    if findings.is_empty() && !predicted.is_empty() {
        findings.push(
            Finding::new(
                Cause::Harmless,
                "Some modules were loaded by calls that cannot be watched",
            )
            .severity(Severity::Note)
            .because(format!(
                "Their runtime is from before CUDA 12. They are predicted to load: {}.",
                predicted.join(", ")
            )),
        );
    }
    findings
}
