//! Hands candidates to the driver, each in one of several workers.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{num::NonZero, thread};

use anyhow::{Context, Result, anyhow};
use serde_bytes::ByteBuf;

use super::candidate::{Candidate, Outcome, Purpose, Shown, Tester};
use super::result::Fault;
use super::steps::LoadAndLookUp;
use crate::cuda::Device;
use crate::finding::{Cause, compiler, failure, refusal};
use crate::gpu::observe::{is_plain_refusal, time_to_compile};
use crate::gpu::steps::driver::OpenContext;
use crate::gpu::steps::image::{LOAD, LOOKUP};
use crate::image::binary::kernel_names;
use crate::predict::{self, Platform, Prediction};
use crate::worker::{Failure, Settings, Worker};

/// Halving has few cuts to try at once.
const MAX_DEFAULT_JOBS: usize = 4;
/// Four times what a context takes on an H100, which leaves most of the card to others.
const FREE_BYTES_FOR_A_JOB: u64 = 2 << 30;
/// A cut must leave the load this much over the limit, so that noise cannot bring it under.
const SLOWNESS_MARGIN: f64 = 1.25;
const MIN_TIMEOUT: Duration = Duration::from_millis(1);

pub struct DriverTest {
    pub platform: Platform,
    settings: Settings,
    limit: Duration,
    slower_than: Option<Duration>,
    idle: Mutex<Vec<Worker>>,
}

impl DriverTest {
    pub fn new(
        platform: Platform,
        settings: Settings,
        limit: Duration,
        slower_than: Option<Duration>,
    ) -> Self {
        Self { platform, settings, limit, slower_than, idle: Mutex::default() }
    }

    /// Trials side by side would slow each other, and a GPU in exclusive mode takes one context.
    pub fn jobs(&self, gpu: &Device, asked_for: Option<usize>) -> usize {
        if self.slower_than.is_some() || gpu.is_exclusive() {
            return 1;
        }
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let room = (gpu.free_memory_bytes.unwrap_or(0) / FREE_BYTES_FOR_A_JOB) as usize;
        asked_for.unwrap_or(cores.min(room).clamp(1, MAX_DEFAULT_JOBS))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The step, and how long it may take before it has hung.
    fn step(&self, candidate: &Candidate, own: &Prediction) -> (LoadAndLookUp, Duration) {
        let inputs = candidate.link_inputs.iter().flatten();
        let linking = inputs.map(|input| time_to_compile(&predict::predict(input, &self.platform)));
        let limit = self.limit + time_to_compile(own) + linking.sum::<Duration>();
        let bytes = |image: &[u8]| ByteBuf::from(image);
        let step = LoadAndLookUp {
            image: bytes(&candidate.image),
            link_inputs: candidate
                .link_inputs
                .as_ref()
                .map(|all| all.iter().map(|it| bytes(it)).collect()),
            kernels: kernel_names(&candidate.image, own.outcome.as_ref().ok().copied()),
        };
        (step, limit)
    }

    fn fault(
        &self,
        candidate: &Candidate,
        own: &Prediction,
        failure: &Failure,
        stage: &str,
    ) -> Result<Option<Fault>> {
        let is_the_machines =
            |status| failure::cause_of(status).is_some_and(|it| it != Cause::MemoryExhausted);
        let stage = stage.to_owned();
        Ok(match (failure, failure.status(), self.slower_than) {
            (Failure::NoWorker { .. }, ..) | (Failure::Call(_), None, _) => {
                return Err(anyhow!("{failure}"));
            }
            (_, Some(status), _) if is_the_machines(status) => return Err(anyhow!("{failure}")),
            _ if stage != LOAD && stage != LOOKUP => None,
            (Failure::Hung { .. }, _, Some(limit)) => {
                Some(Fault::Slow { seconds: limit.as_secs_f64() })
            }
            (.., Some(_)) => None,
            (Failure::Hung { .. }, ..) => Some(Fault::Hang { stage }),
            (Failure::Crashed { ending, .. }, ..) => {
                Some(Fault::Crash { stage, ending: ending.clone() })
            }
            (_, Some(status), _) => {
                let message =
                    compiler::first_error(compiler::log(failure)).map(without_line_numbers);
                // Any cubin for another GPU gives 209, and would take the place of the one at fault.
                let is_judged = message.is_none() && candidate.link_inputs.is_none();
                let should_load = is_judged.then_some(own.outcome.is_ok());
                let why = own.outcome.as_ref().err().filter(|_| is_judged);
                let predicted_cause = why.map(|why| refusal::explain(why, &self.platform).0);
                Some(Fault::Status {
                    stage,
                    code: status.code,
                    message,
                    should_load,
                    predicted_cause,
                })
            }
        })
    }
}

impl Tester for DriverTest {
    fn test(
        &self,
        candidate: &Candidate,
        purpose: Purpose,
        time_left: Duration,
    ) -> Result<Outcome> {
        let idle = self.idle().pop();
        let mut worker = idle.unwrap_or_else(|| Worker::new(self.settings.clone()));
        if purpose == Purpose::Confirm {
            worker.retire();
        }
        if !worker.is_running() {
            worker.run(&OpenContext, self.limit).context("no context could be made")?;
        }
        let own = predict::predict(&candidate.image, &self.platform);
        let (step, limit) = self.step(candidate, &own);
        let margin = if purpose == Purpose::Cut { SLOWNESS_MARGIN } else { 1.0 };
        let limit = self.slower_than.map_or(limit, |limit| limit.mul_f64(margin));
        let mut kernel = None;
        let on_lookup = |name: String| kernel = Some(name);
        let outcome =
            match worker.run_with_updates(&step, limit.min(time_left + MIN_TIMEOUT), on_lookup) {
                Ok(()) if self.slower_than.is_some() => {
                    Outcome::Sound("it loads within the limit".into())
                }
                Ok(()) => Outcome::Sound("it loads".into()),
                Err(failure) => {
                    let fault =
                        self.fault(candidate, &own, &failure, worker.stage().unwrap_or_default())?;
                    if !is_plain_refusal(&failure) {
                        worker.retire();
                    }
                    let shown = fault.map(|fault| Outcome::Faulty(Shown { fault, kernel }));
                    shown.unwrap_or_else(|| Outcome::Sound(failure.to_string()))
                }
            };
        self.idle().push(worker);
        Ok(outcome)
    }
}

/// Some messages have one in the middle, which every cut above it would change.
fn without_line_numbers(message: &str) -> String {
    let blanked = |(index, part): (usize, &str)| match part
        .trim_start_matches(|c: char| c.is_ascii_digit())
    {
        rest if index > 0 && rest.len() < part.len() => format!("N{rest}"),
        _ => part.into(),
    };
    message.split("line ").enumerate().map(blanked).collect::<Vec<_>>().join("line ")
}
