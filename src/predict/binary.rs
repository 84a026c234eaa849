//! From each module's prediction to a verdict on a whole library.

mod modules;

use std::cell::OnceCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use modules::{candidates, deciding, loadable};

use super::{Platform, Prediction, Refusal, code, fatbin};
use crate::image::Fatbin;
use crate::image::binary::{Binary, Module, Role};
use crate::target::{CudaVersion, Driver, DriverMismatch, Form, Gpu, HostPlatform, Target};
use modules::{is_a_menu, only_a_linked_part_loads};

/// The runtime's status for a driver below its toolkit's floor.
const INSUFFICIENT_DRIVER: i32 = 35;
/// The status of a driver that does not see the GPU.
const NO_DEVICE: i32 = 100;

/// A GPU to judge for, and what is known of the machine around it.
pub(crate) struct Setup {
    pub gpu: Gpu,
    pub platform: Platform,
    pub host: Option<HostPlatform>,
    pub driver_mismatch: Option<DriverMismatch>,
    pub jit_cache_size: u64,
}

/// The worst sorts last.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Runs,
    Jit,
    Partial,
    Fails,
}

#[derive(Debug, Clone)]
pub enum Fault {
    Refused(Refusal),
    DriverBelowFloor(CudaVersion),
    GpuNotSeen(DriverMismatch),
    WrongPlatform,
}

#[derive(Debug, Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    pub fault: Option<Fault>,
    /// The modules with that fault, or those to be compiled.
    pub blamed: Vec<Module>,
    /// How many of the deciding modules load, and how many of those need compiling.
    pub loading: usize,
    pub compiling: usize,
    pub jit_bytes: u64,
    pub oldest_driver: Option<Driver>,
    /// A cubin that a Tegra would be given, though it is for another GPU.
    pub unguaranteed: Option<Target>,
    /// Some code is in joined entries, whose targets cannot be read.
    pub has_joined: bool,
}

impl Judgement {
    pub fn code(&self) -> Option<i32> {
        match &self.fault {
            None => Some(0),
            Some(Fault::Refused(refusal)) => refusal.code(),
            Some(Fault::DriverBelowFloor(_)) => Some(INSUFFICIENT_DRIVER),
            Some(Fault::GpuNotSeen(_)) => Some(NO_DEVICE),
            // The library never gets as far as calling CUDA.
            Some(Fault::WrongPlatform) => None,
        }
    }

    /// Adds what stops a library before any of its GPU code is looked at. A library that fails
    /// anyway keeps its own fault, which another driver would only bring to light.
    pub(crate) fn in_setup(self, binary: &Binary, setup: &Setup) -> Self {
        let is_foreign = setup.host.zip(binary.host).is_some_and(|(host, code)| !host.runs(code));
        let (fault, oldest_driver) = match setup.driver_mismatch {
            _ if is_foreign => (Fault::WrongPlatform, None),
            Some(mismatch) if self.verdict != Verdict::Fails => {
                (Fault::GpuNotSeen(mismatch), self.oldest_driver)
            }
            _ => return self,
        };
        Self {
            verdict: Verdict::Fails,
            fault: Some(fault),
            blamed: Vec::new(),
            loading: 0,
            compiling: 0,
            jit_bytes: 0,
            oldest_driver,
            unguaranteed: None,
            has_joined: false,
        }
    }
}

/// What the runtime's loader does with one module. A fatbin is judged by its labels.
pub fn predict_modules<'a>(
    binary: &'a Binary,
    platform: &'a Platform,
) -> impl Fn(&Module) -> Prediction + 'a {
    let relinked = OnceCell::new();
    move |module| {
        let own = by_labels(binary, module, platform);
        if module.role != Role::Linked || !own.outcome.as_ref().is_err_and(is_no_fit) {
            return own;
        }
        if binary.stripped_inputs > 0 {
            return Refusal::StrippedLinkInputs(binary.targets(module)).into();
        }
        relinked.get_or_init(|| predict_link_inputs(binary, platform)).clone().unwrap_or(own)
    }
}

fn by_labels(binary: &Binary, module: &Module, platform: &Platform) -> Prediction {
    match Fatbin::parse(binary.bytes_of(module)) {
        Ok(container) => fatbin::predict(&container, platform, fatbin::Depth::Labels),
        Err(_) => super::predict(binary.bytes_of(module), platform),
    }
}

/// An input that does not fit is passed over; any other refusal stops the link.
fn predict_link_inputs(binary: &Binary, platform: &Platform) -> Option<Prediction> {
    let mut jit_bytes = 0_usize;
    let inputs = binary.with_role(Role::LinkInput).map(|input| by_labels(binary, input, platform));
    let usable = inputs.filter(|input| !input.outcome.as_ref().is_err_and(is_no_fit));
    let counted = usable.inspect(|input| jit_bytes = jit_bytes.saturating_add(input.jit_bytes));
    let weakest = counted.max_by_key(|input| {
        (input.outcome.is_err(), input.jit_bytes > 0, input.oldest_driver.map(|driver| driver.cuda))
    })?;
    Some(Prediction { jit_bytes, ..weakest })
}

/// `toolkit` is the newest that the library was built with.
pub fn judge(
    binary: &Binary,
    deciding: &[&Module],
    toolkit: Option<CudaVersion>,
    platform: &Platform,
) -> Judgement {
    let predict = predict_modules(binary, platform);
    let is_a_menu = is_a_menu(binary, deciding);
    let is_native =
        |module: &Module| predict(module).outcome.is_ok_and(|target| target.form == Form::Cubin);
    let needs_only_cubins = is_a_menu && deciding.iter().any(|module| is_native(module));
    let mut tally = Tally::default();
    let needed = deciding.iter().filter(|module| !needs_only_cubins || is_native(module));
    needed.for_each(|module| tally.add(module, predict(module), platform));

    let below_floor = toolkit
        .filter(|&toolkit| platform.driver.is_some_and(|driver| !driver.runs_toolkit(toolkit)));
    let is_bare = deciding.iter().all(|module| module.role == Role::Bare);
    let unfit = tally.no_fit.as_ref().map_or(0, |(_, modules)| modules.len());
    let fits_nothing = only_a_linked_part_loads(&tally.loading, unfit) && tally.of_driver.is_none();
    let refused = |(refusal, modules)| (Some(Fault::Refused(refusal)), modules);
    let (verdict, (fault, blamed)) = match (tally.broken, tally.no_fit, tally.of_driver) {
        (Some(broken), ..) => (Verdict::Fails, refused(broken)),
        (_, Some(no_fit), _) if fits_nothing => (Verdict::Fails, refused(no_fit)),
        _ if below_floor.is_some() && !is_bare => {
            (Verdict::Fails, (below_floor.map(Fault::DriverBelowFloor), Vec::new()))
        }
        (.., Some(of_driver)) => (Verdict::Fails, refused(of_driver)),
        (_, Some(no_fit), _) if !is_a_menu => (Verdict::Partial, refused(no_fit)),
        _ if tally.compiled.is_empty() => (Verdict::Runs, (None, Vec::new())),
        _ => (Verdict::Jit, (None, tally.compiled.clone())),
    };
    let needs = [
        tally.oldest_driver,
        toolkit.filter(|_| !is_bare).map(Driver::floor_of),
        platform.gpu.first_cuda().map(Driver::paired_with),
    ];
    let no_driver_helps = tally.has_ptx_for_no_driver
        || matches!(&fault, Some(Fault::Refused(refusal)) if verdict == Verdict::Fails && !is_about_the_driver(refusal));
    let oldest_driver =
        needs.into_iter().flatten().reduce(Driver::max).filter(|_| !no_driver_helps);
    Judgement {
        verdict,
        fault,
        blamed,
        loading: tally.loading.len(),
        compiling: tally.compiled.len(),
        jit_bytes: tally.jit_bytes,
        oldest_driver,
        unguaranteed: tally.unguaranteed,
        has_joined: tally.has_joined,
    }
}

/// The first refusal of a kind, and every module that has one of that kind.
type Group = Option<(Refusal, Vec<Module>)>;

#[derive(Default)]
struct Tally {
    broken: Group,
    no_fit: Group,
    of_driver: Group,
    loading: Vec<Module>,
    unguaranteed: Option<Target>,
    has_joined: bool,
    /// Some PTX is too new for this driver, and a newer one would refuse it too.
    has_ptx_for_no_driver: bool,
    compiled: Vec<Module>,
    jit_bytes: u64,
    oldest_driver: Option<Driver>,
}

impl Tally {
    fn add(&mut self, module: &Module, prediction: Prediction, platform: &Platform) {
        self.oldest_driver =
            self.oldest_driver.into_iter().chain(prediction.oldest_driver).reduce(Driver::max);
        match prediction.outcome {
            Ok(target) => {
                self.loading.push(module.clone());
                self.has_joined |= prediction.is_joined;
                if platform.gpu.is_tegra() && !target.fit_is_guaranteed(platform.gpu) {
                    self.unguaranteed = Some(target);
                }
                self.jit_bytes = self.jit_bytes.saturating_add(prediction.jit_bytes as u64);
                self.compiled.extend((target.form == Form::Ptx).then(|| module.clone()));
            }
            Err(refusal) => {
                self.has_ptx_for_no_driver |=
                    matches!(refusal, Refusal::PtxTooNew(_)) && prediction.oldest_driver.is_none();
                let group = match &refusal {
                    refusal if is_about_the_driver(refusal) => &mut self.of_driver,
                    refusal if is_no_fit(refusal) => &mut self.no_fit,
                    _ => &mut self.broken,
                };
                group.get_or_insert((refusal, Vec::new())).1.push(module.clone());
            }
        }
    }
}

fn is_no_fit(refusal: &Refusal) -> bool {
    refusal.code() == Some(code::NO_BINARY_FOR_GPU) || matches!(refusal, Refusal::PtxDoesNotFit(_))
}

fn is_about_the_driver(refusal: &Refusal) -> bool {
    use Refusal::{CompressionTooNew, CubinTooNew, JitDisabled, JoinedEntrySkipped, PtxTooNew};
    matches!(
        refusal,
        PtxTooNew(_) | CubinTooNew(_) | CompressionTooNew(_) | JitDisabled | JoinedEntrySkipped
    )
}
