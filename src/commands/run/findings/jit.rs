//! The finding about a wait for the driver's compiler.

use crate::commands::run::gather::Gathered;
use crate::commands::run::result::file_name;
use crate::finding::{Cause, Finding, Severity};
use crate::predict::binary::Verdict;
use crate::text::{count, nanoseconds, shell_path};

const NOTICEABLE_NS: u64 = 1_000_000_000;

/// PTX that a program makes as it runs has to be compiled, and is no fault.
pub fn finding(gathered: &Gathered) -> Option<Finding> {
    let totals = || gathered.jit.iter().filter(|total| total.is_in_the_file);
    let time_ns = totals().fold(0_u64, |sum, total| sum.saturating_add(total.time_ns));
    if time_ns < NOTICEABLE_NS {
        return None;
    }
    let mut paths: Vec<_> = totals().filter_map(|total| total.library.as_deref()).collect();
    if totals().any(|total| total.library.is_none()) {
        let compiling = gathered.libraries.iter().filter(|library| {
            library.judgements.iter().any(|(judgement, _)| judgement.verdict == Verdict::Jit)
        });
        let others = compiling.map(|library| library.place.path.as_str());
        paths.extend(others.filter(|path| !paths.contains(path)).collect::<Vec<_>>());
    }
    let modules = count(totals().map(|total| total.modules).sum(), "module");
    let whose = match paths[..] {
        [path] => file_name(path).into(),
        [] => "The program".into(),
        _ => format!("{} libraries", paths.len()),
    };
    let verb = if paths.len() > 1 { "have" } else { "has" };
    let summary = format!("The driver spent {} compiling PTX", nanoseconds(time_ns as f64));
    let finding = Finding::new(Cause::SlowJit, summary)
        .severity(Severity::Warning)
        .because(format!("{whose} {verb} no cubin for this GPU in {modules}."));
    if paths.is_empty() {
        return Some(finding);
    }
    let paths: Vec<_> = paths.into_iter().map(shell_path).collect();
    let mut finding = finding
        .fixed_by("compile it ahead on all cores, and check that the cache keeps it:")
        .with_commands([format!("cuprobe warm {}", paths.join(" "))]);
    finding.fix.push("use a build that has a cubin for this GPU.".into());
    Some(finding)
}
