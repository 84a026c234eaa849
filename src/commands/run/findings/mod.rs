//! From what was seen in a program to findings.

mod fixes;
mod gaps;
mod handles;
mod jit;
mod modules;
mod start;
mod unwatched;

use super::events::Kind;
use super::gather::Gathered;
use super::result::{Gap, Stage};
use crate::finding::{self, Cause, Finding, Severity};

pub fn findings(gathered: &Gathered) -> Vec<Finding> {
    let failures = || gathered.failures.iter().filter(|failure| !failure.is_recovered);
    let at = |stages: &[Stage]| -> Vec<_> {
        failures().filter(|failure| stages.contains(&failure.event.stage)).collect()
    };
    let mut findings = start::findings(gathered, &at(&[Stage::Start, Stage::Context]));
    // A runtime that gave up has a vague status for it, and the libraries tell more.
    if findings.is_empty() && !gathered.events.has(Kind::Started) {
        findings = unwatched::findings(gathered);
    }
    if findings.is_empty() || gathered.events.has(Kind::Started) {
        let of_modules = at(&[Stage::Load, Stage::Link, Stage::Lookup, Stage::Launch]);
        findings.extend(modules::findings(gathered, &of_modules));
        let of_handles = at(&[Stage::Handle]);
        findings.extend(of_handles.iter().map(|failure| handles::finding(gathered, failure)));
    }
    if findings.is_empty() {
        findings = unwatched::findings(gathered);
    }
    // That no call was made is no news once the reason is known.
    let is_explained = findings.iter().any(|finding| finding.severity == Severity::Error);
    let gaps = gathered.gaps.iter().filter(|gap| !(is_explained && **gap == Gap::NoCudaCall));
    findings.extend(gaps.map(|gap| gaps::finding(gathered, gap)));
    findings.extend(jit::finding(gathered));
    let unsaved = gathered.failures.iter().filter_map(|it| it.extracted.as_ref()?.as_ref().err());
    findings.extend(unsaved.take(1).map(|error| {
        Finding::new(Cause::CuprobeError, "A module could not be extracted")
            .severity(Severity::Warning)
            .because(format!("{error:#}"))
            .fixed_by("give --extract a folder with room.")
    }));
    findings
}

pub fn summary(gathered: &Gathered, findings: &[Finding]) -> String {
    let warning = findings.iter().find(|finding| finding.severity == Severity::Warning);
    let nothing = "No CUDA module, launch or handle failed";
    finding::summarise_errors(findings).unwrap_or_else(|| match warning {
        Some(warning) => format!("{}.", warning.summary),
        None if gathered.ending.is_a_failure() => format!(
            "{nothing}, though the program {}. `cuprobe explain` reads what it printed.",
            gathered.ending
        ),
        None if gathered.failures.is_empty() => format!("{nothing}."),
        None => "The program recovered from every CUDA failure.".into(),
    })
}
