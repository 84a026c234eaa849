//! `cuprobe reduce`.

mod candidate;
mod driver_test;
mod expected;
mod findings;
mod gather;
mod images;
mod input;
mod kit;
mod output;
mod ptx;
mod result;
mod search;
mod steps;
mod trials;
mod user_test;
mod view;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::commands::command::Command;
use crate::commands::options::{LocalDriver, seconds};
use crate::commands::progress::spinner;
use crate::finding::{self, Finding, Severity};
use crate::gpu::{GpuRun, Scope, on_each_gpu, start};
use crate::os::interrupt::StopRequest;
use crate::predict::Platform;
use crate::report::Report;
use crate::text::{bytes, count, shell_word};
use crate::worker::{Handler, Settings};
use candidate::{Candidate, Tester};
use driver_test::DriverTest;
use findings::Invocation;
use gather::{Mode, Reduction};
use input::Input;
use output::Output;
use result::{Ending, ReduceResult, Reduced};
use trials::Trials;
use user_test::UserTest;

/// Shrink a library, fatbin or PTX to the least that still fails, for a bug report
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cuprobe reduce libkernels.so --emit kit
  cuprobe reduce kernels.ptx --emit kit --slower-than 10s
  cuprobe reduce kernels.ptx --emit kit --test ./still-wrong.sh")]
pub struct Arguments {
    /// A library, a fatbin, a cubin or PTX. It is never changed
    file: PathBuf,
    /// Write the smallest file, a stand-alone C program and notes into this folder
    #[arg(long, value_name = "DIR")]
    emit: PathBuf,
    /// Use this in place of the driver. It gets a file's path as its last argument, and exits 0 while the fault is there
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["slower_than", "driver_dir", "device"])]
    test: Option<String>,
    /// The fault is that loading, with its JIT compilation, takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    slower_than: Option<Duration>,
    /// Stop after this long, with the smallest file so far
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = seconds)]
    max_time: Duration,
    /// Run this many trials at once [default: up to 4, or 1 with --test]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    #[command(flatten)]
    local: LocalDriver,
}

impl Command for Arguments {
    type Result = ReduceResult;
    const STEPS: &[Handler] = &[Handler::new::<steps::LoadAndLookUp>()];

    fn run(&self) -> Result<Report<ReduceResult>> {
        let (output, scope) = (Output::new(&self.emit)?, self.local.scope()?);
        let input = Input::read(&self.file)
            .with_context(|| format!("cannot reduce {}", self.file.display()))?;
        let mut run = GpuRun::without_driver();
        let Some((tester, mode, jobs)) = self.tester(&mut run, &scope)? else {
            return Ok(without_a_gpu(run));
        };

        let (bar, stop) = (spinner()?, StopRequest::listen_and_end_children()?);
        bar.set_message("looking for the fault");
        let progress = |trials: usize, smallest: &Candidate, is_new: bool| {
            bar.set_message(format!(
                "{} after {}",
                bytes(smallest.size() as u64),
                count(trials, "trial")
            ));
            if is_new { output.keep_meanwhile(&smallest.image) } else { Ok(()) }
        };
        let is_interrupted = || stop.has_come();
        let mut trials = Trials::new(&*tester, jobs, self.max_time, &is_interrupted)?;
        let mut reduction = Reduction::default();
        let ending = reduction.run(&input, &mode, &mut trials, &progress).err();

        let Reduction { smallest, module_offset, kernels, test_takes_anything, expected } =
            reduction;
        let mut result = ReduceResult {
            module_offset,
            kernels,
            ..ReduceResult::new(run, ending.unwrap_or(Ending::Finished))
        };
        if let Some((candidate, shown)) = smallest {
            let is_predicted = expected.is_some();
            let kit = kit::from_candidate(
                &candidate,
                &shown,
                is_predicted,
                &result.run,
                &self.extension(),
            );
            let (path, emitted) = output.write(&kit, &result.run, scope.limit)?;
            let (bytes_before, bytes_after) = (input.bytes.len(), candidate.image.len());
            result.reduced =
                Some(Reduced { path, bytes_before, bytes_after, trials: trials.count });
            (result.fault, result.emitted) = (Some(shown.fault), emitted);
        }
        let invocation = self.invocation(&scope);
        let mut findings = findings::findings(&result, &invocation, test_takes_anything);
        let expected = expected.filter(|_| result.reduced.is_some());
        findings.extend(expected.map(|refusal| refusal.finding(&invocation.file)));
        let summary = findings::summary(&result, &findings);
        Ok(Report::new(findings, |_| summary, result))
    }
}

/// With how many trials it may run at once.
type Chosen = (Box<dyn Tester>, Mode, usize);

impl Arguments {
    /// `None` if the driver is needed and does not work.
    fn tester(&self, run: &mut GpuRun, scope: &Scope) -> Result<Option<Chosen>> {
        let jobs = self.jobs.map(usize::from);
        if let Some(command) = &self.test {
            ensure!(!command.trim().is_empty(), "--test names no command");
            let test = UserTest {
                command: command.trim().into(),
                limit: scope.limit,
                usual_extension: self.extension(),
            };
            return Ok(Some((Box::new(test), Mode::UserTest, jobs.unwrap_or(1))));
        }
        let mut runners = start::start(run, scope)?;
        runners.truncate(1);
        let has_a_context = on_each_gpu(run, runners, |runner| runner.worker().is_some()) == [true];
        let Some(gpu) = run.gpus.first().filter(|_| has_a_context) else { return Ok(None) };
        let platform = Platform {
            gpu: gpu.capability,
            driver: run.predicted_driver(),
            jit: run.machine.jit(),
        };
        let settings = Settings { device: gpu.device, ..Settings::for_probing() }
            .with_driver_dir(run.driver_dir.clone());
        let test = DriverTest::new(platform, settings, scope.limit, self.slower_than);
        let (mode, jobs) = (
            Mode::Driver { platform, is_about_time: self.slower_than.is_some() },
            test.jobs(gpu, jobs),
        );
        Ok(Some((Box::new(test), mode, jobs)))
    }

    /// The file's own, if it is plain enough to stand in C and in a shell.
    fn extension(&self) -> String {
        let own = self.file.extension().and_then(|it| it.to_str());
        own.filter(|it| {
            !it.is_empty() && *it != "partial" && it.chars().all(|c| c.is_ascii_alphabetic())
        })
        .unwrap_or("bin")
        .into()
    }

    fn invocation(&self, scope: &Scope) -> Invocation {
        let options = [
            ("test", self.test.clone()),
            ("slower-than", self.slower_than.map(|limit| limit.as_secs_f64().to_string())),
            ("driver-dir", scope.driver.as_ref().map(|folder| folder.path().into())),
        ];
        let option = |(name, value): (&str, Option<String>)| {
            Some(format!(" --{name} {}", shell_word(&value?)))
        };
        Invocation {
            file: self.file.display().to_string(),
            emit: self.emit.display().to_string(),
            options: options.into_iter().filter_map(option).collect(),
            has_a_test: self.test.is_some(),
        }
    }
}

/// The machine's faults are warnings here, since they leave the question unanswered.
fn without_a_gpu(run: GpuRun) -> Report<ReduceResult> {
    let findings = finding::from_gpu_run(&run, &[]).into_iter();
    let findings: Vec<Finding> = findings.map(|found| found.severity(Severity::Warning)).collect();
    let reason = "there is no working GPU";
    let summary = format!("Nothing was tried, since {reason}. With --test, none is needed.");
    Report::new(
        findings,
        |_| summary,
        ReduceResult::new(run, Ending::Error { reason: reason.into() }),
    )
}
