//! All the findings from what a command saw on the GPUs.

use std::collections::HashMap;

use super::cause::Cause;
use super::image_commands::Context;
use super::record::Finding;
use super::{images, libraries, lost_gpu, steps};
use crate::gpu::{GpuRun, Matrix};
use crate::text::shell_path;

/// The findings for the failed steps and for the images.
pub fn from_gpu_run(run: &GpuRun, matrices: &[Matrix]) -> Vec<Finding> {
    from_gpu_run_on_files(run, matrices, HashMap::new())
}

/// The same, with the path of each image that came from a file, by its name.
pub fn from_gpu_run_on_files(
    run: &GpuRun,
    matrices: &[Matrix],
    paths: HashMap<String, String>,
) -> Vec<Finding> {
    let mut findings = steps::findings(run);
    findings.extend(lost_gpu::findings(run));
    findings.extend(libraries::from_mixed_files(run));
    findings.extend(images::findings(matrices, &Context { machine: &run.machine, paths }));
    findings.into_iter().map(|finding| on_the_same_driver(finding, run)).collect()
}

/// A surprise must be reported from the driver that gave it, and `bringup` takes no other driver.
pub fn on_the_same_driver(mut finding: Finding, run: &GpuRun) -> Finding {
    if let (Some(folder), Cause::PredictionMismatch) = (&run.driver_dir, finding.cause) {
        if finding.commands == [images::MAKE_A_REPORT] {
            finding.commands = finding.cause.usual_commands();
        }
        let option = format!(" --driver-dir {}", shell_path(folder));
        finding.commands.iter_mut().for_each(|command| command.push_str(&option));
    }
    finding
}
