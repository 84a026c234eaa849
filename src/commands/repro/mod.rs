//! `cuprobe repro`.

pub mod cases;
pub mod findings;
pub mod kit;
pub mod result;
pub mod steps;
pub mod view;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use schemars::SchemaGenerator;
use serde_json::{Value, json};

use crate::commands::command::Command;
use crate::commands::options::{self, LocalDriver};
use crate::commands::progress::spinner;
use crate::finding;
use crate::host::Library;
use crate::report::{Listing, Report};
use crate::reproducer::Folder;
use crate::worker::Handler;
use cases::{Case, NamedRuntime, Plan};
use result::{CaseRecord, CaseStory, ReproResult};

/// Make a known failure happen on this GPU, beside a control that passes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cuprobe repro --list
  cuprobe repro invalid-image --emit kit")]
pub struct Arguments {
    /// The cases to stage [default: all]
    #[arg(value_enum, ignore_case = true, hide_possible_values = true)]
    case: Vec<Case>,
    /// List the cases and run nothing
    #[arg(long, conflicts_with = "emit")]
    list: bool,
    /// Write one case's images, a stand-alone C program and the results into this folder
    #[arg(long, value_name = "DIR")]
    emit: Option<PathBuf>,
    /// Also show invalid-image through this libcudart.so, from CUDA 10.1 or later
    #[arg(long, value_name = "FILE", alias = "cudart")]
    runtime: Option<PathBuf>,
    /// Use this cuDNN (a file or its folder) in place of the one that would win; repeatable
    #[arg(long, value_name = "PATH")]
    cudnn: Vec<PathBuf>,
    /// Fill the card even while another process uses it
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    local: LocalDriver,
}

impl Command for Arguments {
    type Result = ReproResult;
    const STEPS: &[Handler] = &[
        Handler::new::<steps::Start>(),
        Handler::new::<steps::Compile>(),
        Handler::new::<steps::OpenRuntime>(),
    ];
    const LISTING: Option<Listing> = Some(Listing {
        field: "cases",
        schema: SchemaGenerator::subschema_for::<Vec<CaseStory>>,
        description: Some("symptom"),
        summary: "Nothing was run.",
    });

    fn run(&self) -> Result<Report<ReproResult>> {
        let cases = self.cases();
        ensure!(
            self.emit.is_none() || cases.len() == 1,
            "--emit needs one case; --list shows them"
        );
        let folder = self.emit.as_deref().map(Folder::new).transpose()?;
        let scope = self.local.scope()?;
        let runtime = self.runtime.as_ref().map(|path| {
            NamedRuntime::open(path, scope.limit)
                .with_context(|| format!("--runtime {}", path.display()))
        });
        let plan = Plan {
            cases,
            named: options::named(Library::Cudnn, &self.cudnn)?,
            runtime: runtime.transpose()?,
            force: self.force,
        };

        let bar = spinner()?;
        let (run, staged) = cases::run(&scope, &plan, |case| bar.set_message(case.name()))?;
        let mut findings = finding::from_gpu_run(&run, &[]);
        let of_the_cases = staged.iter().flat_map(findings::findings);
        findings.extend(of_the_cases.map(|found| finding::run::on_the_same_driver(found, &run)));
        let cases: Vec<_> = staged.iter().map(CaseRecord::new).collect();
        // With several GPUs, one that surprised is the one to report.
        let surprising = staged
            .iter()
            .zip(&cases)
            .filter(|(_, case)| !case.reproduced)
            .map(|(staged, _)| staged);
        let emitted = match folder.zip(surprising.chain(&staged).find_map(kit::from_case)) {
            Some((folder, kit)) => folder.write(&kit, &run, scope.limit)?,
            None => Vec::new(),
        };
        let (reproduced, total) =
            (cases.iter().filter(|case| case.reproduced).count(), cases.len());
        let summarise = |findings: &[_]| findings::summary(reproduced, total, findings);
        Ok(Report::new(findings, summarise, ReproResult { run, cases, emitted }))
    }

    fn list(&self) -> Result<Option<Vec<Value>>> {
        Ok(self
            .list
            .then(|| self.cases().into_iter().map(|case| json!(CaseStory::new(case))).collect()))
    }
}

impl Arguments {
    fn cases(&self) -> Vec<Case> {
        let is_chosen = |case: &Case| self.case.is_empty() || self.case.contains(case);
        Case::value_variants().iter().copied().filter(is_chosen).collect()
    }
}
