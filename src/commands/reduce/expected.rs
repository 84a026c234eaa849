//! A refusal that the rules predict, which is no bug in the driver.

use super::result::Fault;
use crate::finding::{Cause, Finding, Severity, compiler, refusal};
use crate::gpu::steps::image::LOAD;
use crate::predict::{Platform, Prediction, Refusal};
use crate::target::Driver;
use crate::text::{count, shell_path};

pub struct ExpectedRefusal {
    refusal: Refusal,
    oldest_driver: Option<Driver>,
    platform: Platform,
    untried_modules: usize,
}

impl ExpectedRefusal {
    /// `None` unless the prediction is firm and is this very fault. A crash or a hang is the
    /// driver's, whatever it was given.
    pub fn new(
        fault: &Fault,
        prediction: Prediction,
        platform: Platform,
        untried_modules: usize,
    ) -> Option<Self> {
        let Fault::Status { stage, code, message, .. } = fault else { return None };
        let is_predicted = prediction.is_firm && stage == LOAD && prediction.code() == Some(*code);
        let Prediction { outcome, oldest_driver, .. } = prediction;
        let refusal = outcome.err()?;
        let (cause, _) = refusal::explain(&refusal, &platform);
        // The predictor and the compiler can object to different statements.
        let compiler_agrees = cause != Cause::InvalidPtx
            && message.as_ref().is_none_or(|message| compiler::cause_of_error(message) == cause);
        (is_predicted && compiler_agrees).then_some(Self {
            refusal,
            oldest_driver,
            platform,
            untried_modules,
        })
    }

    pub fn finding(&self, file: &str) -> Finding {
        let summary = format!("The driver is right to refuse this code in {file}");
        let untried = (self.untried_modules > 0).then(|| {
            let others = count(self.untried_modules, "other module");
            format!("That says nothing of {others}, since the search ends at the first fault.")
        });
        let load = if untried.is_some() { " --load" } else { "" };
        refusal::finding(summary, &self.refusal, self.oldest_driver, &self.platform)
            .severity(Severity::Note)
            .because_all(untried)
            .with_commands([format!("cuprobe inspect{load} {}", shell_path(file))])
    }
}
