//! The same images on several drivers, and where those differ.

use indexmap::IndexMap;

use super::result::{Difference, DriverResult, Outcome};
use crate::finding::{Finding, Severity, summarise_errors};
use crate::gpu::{GpuRun, Matrix, Observed};
use crate::report::parts::images::{Images, observed_word};
use crate::text::count;

/// What one driver did.
pub struct Tried {
    pub run: GpuRun,
    pub matrices: Vec<Matrix>,
    pub findings: Vec<Finding>,
}

impl Tried {
    fn name(&self) -> String {
        let driver = self.run.driver.as_ref();
        let version = driver.and_then(|driver| Some(driver.version?.to_string()));
        version.or(self.run.driver_dir.clone()).unwrap_or("the installed driver".into())
    }

    fn result(&self) -> DriverResult {
        let images = Images::from_matrices(&self.matrices);
        DriverResult { name: self.name(), run: self.run.clone(), images }
    }
}

/// The oldest first.
pub fn in_order(drivers: &[Tried]) -> Vec<&Tried> {
    let mut ordered = Vec::from_iter(drivers);
    ordered.sort_by_key(|tried| tried.run.driver.as_ref().map(|it| (it.cuda, it.version)));
    ordered
}

pub fn results(drivers: &[&Tried]) -> Vec<DriverResult> {
    drivers.iter().map(|tried| tried.result()).collect()
}

pub fn differences(drivers: &[&Tried]) -> Vec<Difference> {
    let mut by_image: IndexMap<_, Vec<_>> = IndexMap::new();
    for tried in drivers {
        for matrix in &tried.matrices {
            for trial in &matrix.trials {
                let outcome = trial.observed.as_ref().map(|observed| outcome(tried, observed));
                by_image.entry((matrix.device, &trial.name)).or_default().extend(outcome);
            }
        }
    }
    let difference = |((device, name), outcomes): ((Option<u32>, &String), Vec<Outcome>)| {
        let changes = outcomes.windows(2).filter(|pair| pair[0].result != pair[1].result);
        let changes_at: Vec<_> = changes.map(|pair| pair[1].driver.clone()).collect();
        let device = device.filter(|_| !changes_at.is_empty())?;
        Some(Difference { name: name.clone(), device, outcomes, changes_at })
    };
    by_image.into_iter().filter_map(difference).collect()
}

fn outcome(tried: &Tried, observed: &Observed) -> Outcome {
    let success = observed.target.map_or("ok".into(), |target| target.to_string());
    Outcome { driver: tried.name(), code: observed.code, result: observed_word(observed, &success) }
}

/// One that only some of the drivers have names them.
pub fn findings(drivers: &[&Tried]) -> Vec<Finding> {
    let mut alike: IndexMap<_, (&Finding, Vec<_>)> = IndexMap::new();
    for tried in drivers {
        for finding in &tried.findings {
            let key = (finding.cause, &finding.summary);
            alike.entry(key).or_insert((finding, Vec::new())).1.push(tried.name());
        }
    }
    let named = |(finding, names): (&Finding, Vec<String>)| {
        let is_plain = names.len() == drivers.len()
            || matches!(&names[..], [only] if finding.summary.contains(only));
        let which = if is_plain { String::new() } else { format!(", with {}", names.join(", ")) };
        Finding { summary: format!("{}{which}", finding.summary), ..finding.clone() }
    };
    alike.into_values().map(named).collect()
}

pub fn summary(drivers: &[&Tried], differences: &[Difference], findings: &[Finding]) -> String {
    let started: Vec<_> = drivers.iter().filter(|tried| !tried.matrices.is_empty()).collect();
    let trials = || started.iter().flat_map(|tried| &tried.matrices).flat_map(|it| &it.trials);
    let images = count(trials().count() / started.len().max(1), "image");
    let compared = match differences.len() {
        0 => format!("{} drivers agree on {images}.", started.len()),
        differing => format!("{} drivers differ on {differing} of {images}.", started.len()),
    };
    let is_as_predicted = trials().all(|trial| trial.agrees() == Some(true))
        && findings.iter().all(|finding| finding.severity != Severity::Error);
    let sentences = [
        summarise_errors(findings),
        (started.len() > 1).then_some(compared),
        is_as_predicted.then(|| "Each behaved as predicted.".into()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
