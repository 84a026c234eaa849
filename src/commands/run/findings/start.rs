//! Why the driver did not start in the program, or gave it no context.

use crate::commands::run::failures::status;
use crate::commands::run::gather::{Failure, Gathered};
use crate::commands::run::result::Stage;
use crate::cuda::{self, Status};
use crate::finding::{self, Cause, Finding, Severity, failure};
use crate::text::shell_word;
use crate::worker;

const NO_DEVICE: [i32; 2] = [100, 101];

pub fn findings(gathered: &Gathered, failures: &[&Failure]) -> Vec<Finding> {
    let from_failure = |Failure { event, .. }: &&Failure| {
        let seen = format!("In the program, {} gave {}.", event.call, status(event));
        let own_setting = gathered.local.machine.variable("CUDA_VISIBLE_DEVICES");
        let changed = event.detail.as_deref().filter(|&value| Some(value) != own_setting);
        let mut findings = match changed {
            _ if event.is_forked => vec![
                Finding::new(Cause::ForkedProcess, "CUDA was used in a forked process")
                    .because("Its parent had started the driver, which does not survive a fork."),
            ],
            _ if event.stage == Stage::Start && gathered.local.gpus.is_empty() => {
                as_check_says(gathered)
            }
            Some(value) if NO_DEVICE.contains(&event.code) => vec![hidden(value)],
            _ => Vec::new(),
        };
        if findings.is_empty() {
            findings.push(by_status(&event.call, status(event)));
        }
        for finding in &mut findings {
            finding.evidence.retain(|line| !seen.contains(line));
            finding.evidence.insert(0, seen.clone());
        }
        findings
    };
    failures.iter().flat_map(from_failure).collect()
}

/// What is wrong with the driver when cuprobe starts it too.
pub fn as_check_says(gathered: &Gathered) -> Vec<Finding> {
    let findings = finding::from_gpu_run(&gathered.local, &[]).into_iter();
    findings
        .filter(|it| it.severity == Severity::Error && it.cause != Cause::CuprobeError)
        .collect()
}

fn hidden(value: &str) -> Finding {
    Finding::new(Cause::NoDevice, "The program hid the GPUs from itself")
        .because(format!("It, or its launcher, set CUDA_VISIBLE_DEVICES={}.", shell_word(value)))
        .fixed_by("remove that setting from the script, or name a GPU that this lists:")
        .with_commands(["nvidia-smi -L"])
}

fn by_status(call: &str, status: Status) -> Finding {
    let failure = worker::Failure::Call(cuda::Error::from_status(call, status));
    failure::from_failure(&failure, call)
}
