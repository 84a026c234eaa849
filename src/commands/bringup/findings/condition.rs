//! Worn memory, a corrupt InfoROM and a lowered power limit.

use crate::commands::bringup::result::Hardware;
use crate::cuda::{Condition, Device, Sram};
use crate::finding::usual_commands::{BUG_REPORT, nvidia_smi, reset};
use crate::finding::{Cause, Finding, Severity};
use crate::text::count;

/// These two are DCGM's limits.
const MAX_UNCORRECTABLE_ROWS: u32 = 511;
const MAX_RETIRED_PAGES: u64 = 62;
/// As in Azure's health checks.
const MAX_CORRECTED_IN_SRAM: u64 = 10_000;

pub(super) fn findings(gpu: &Device, hardware: &Hardware) -> Vec<Finding> {
    let Some(condition) = &hardware.condition else { return Vec::new() };
    let finding = |cause, severity, what: &str| {
        Finding::new(cause, format!("GPU {} {what}", gpu.device)).severity(severity)
    };
    let to_return = |finding: Finding| {
        finding
            .fixed_by("send its vendor this report, and the file that this command writes:")
            .with_commands([BUG_REPORT])
    };
    let mut findings = Vec::new();
    findings.extend(
        worn_memory(condition)
            .map(|what| to_return(finding(Cause::EccError, Severity::Error, &what))),
    );
    findings.extend(
        condition
            .sram
            .and_then(worn_sram)
            .map(|what| to_return(finding(Cause::EccError, Severity::Warning, &what))),
    );
    if condition.is_inforom_corrupt == Some(true) {
        findings.push(to_return(finding(
            Cause::DriverError,
            Severity::Warning,
            "has a corrupt InfoROM, where it records its faults",
        )));
    }
    if condition.is_unit_repair_pending == Some(true) {
        let pending = finding(
            Cause::EccError,
            Severity::Warning,
            "is waiting to repair a memory channel or some SMs",
        );
        findings.push(
            pending
                .fixed_by("stop what uses it and reset it, or reboot.")
                .with_commands(reset(gpu)),
        );
    }
    let limit = hardware.health_after.as_ref().and_then(|health| health.max_watts);
    if let Some((limit, default)) =
        limit.zip(condition.default_watts).filter(|(limit, default)| limit < default)
    {
        let lowered = finding(
            Cause::Throttling,
            Severity::Note,
            &format!("is limited to {limit} W, below its default of {default} W"),
        );
        let raise = format!("sudo {}", nvidia_smi(&format!("-pl {default}"), Some(gpu)));
        findings.push(
            lowered
                .fixed_by("nothing, if that is on purpose. Otherwise raise it.")
                .with_commands([raise]),
        );
    }
    findings
}

fn worn_memory(condition: &Condition) -> Option<String> {
    let rows = condition.uncorrectable_rows.filter(|&rows| rows > MAX_UNCORRECTABLE_ROWS);
    let pages = condition.retired_pages.filter(|&pages| pages > MAX_RETIRED_PAGES);
    (condition.has_unrepairable_memory == Some(true))
        .then(|| "has memory that cannot be repaired".into())
        .or(rows.map(|rows| format!("has remapped {rows} rows for uncorrectable errors")))
        .or(pages.map(|pages| format!("has retired {pages} pages of memory")))
}

fn worn_sram(Sram { corrected, uncorrectable, is_over_threshold }: Sram) -> Option<String> {
    if is_over_threshold {
        Some("has had more SRAM errors than NVIDIA's threshold for a return".into())
    } else if uncorrectable > 0 {
        Some(format!(
            "has had {} in its life",
            count(uncorrectable as usize, "uncorrectable SRAM error")
        ))
    } else {
        (corrected > MAX_CORRECTED_IN_SRAM)
            .then(|| format!("has corrected {corrected} SRAM errors in its life"))
    }
}
