//! The predictor's answer.

use super::Refusal;
use crate::image::Error;
use crate::target::{Driver, Target};

/// What a driver is expected to do with an image. It is never an observation.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prediction {
    /// The code that would run, or why none would.
    pub outcome: Result<Target, Refusal>,
    /// False where the rule rests on others' reports, NVIDIA promises nothing, or the image is
    /// damaged so that the outcome hangs on stray bytes.
    pub is_firm: bool,
    /// The oldest driver that loads the image on this GPU, if a driver can.
    pub oldest_driver: Option<Driver>,
    /// Bytes of PTX that the driver would compile.
    pub jit_bytes: usize,
    /// Damage to the image that does not decide the outcome.
    pub damage: Option<Error>,
    /// The code is in a joined entry, so its target is a guess.
    pub(crate) is_joined: bool,
}

impl Prediction {
    /// The driver's status: 0 for success, `None` for a crash or a hang.
    pub fn code(&self) -> Option<i32> {
        self.outcome.as_ref().map_or_else(Refusal::code, |_| Some(0))
    }

    /// The `__CUDA_ARCH__` of the code that would run.
    pub fn arch(&self) -> Option<u32> {
        self.outcome.as_ref().ok().map(|target| target.cuda_arch())
    }

    pub(super) fn new(outcome: Result<Target, Refusal>) -> Self {
        Self {
            outcome,
            is_firm: true,
            oldest_driver: None,
            jit_bytes: 0,
            damage: None,
            is_joined: false,
        }
    }

    pub(super) fn firm_only_if(self, condition: bool) -> Self {
        Self { is_firm: self.is_firm && condition, ..self }
    }

    pub(super) fn despite(self, damage: Option<Error>) -> Self {
        let is_explained = damage.is_none() || self.code() == Some(super::code::INVALID_IMAGE);
        Self { damage: damage.or(self.damage), ..self }.firm_only_if(is_explained)
    }

    /// Raises the oldest driver, unless the image is refused whatever the driver.
    pub(super) fn needing(self, driver: Driver) -> Self {
        use Refusal::{CompressionTooNew, CubinTooNew, JoinedEntrySkipped, PtxTooNew};
        let some_driver_will_do = match &self.outcome {
            Ok(_) | Err(CubinTooNew(_) | CompressionTooNew(_) | JoinedEntrySkipped) => true,
            Err(PtxTooNew(version)) => version.is_plausible(),
            Err(_) => false,
        };
        let oldest = self.oldest_driver.map_or(driver, |known| known.max(driver));
        Self { oldest_driver: some_driver_will_do.then_some(oldest), ..self }
    }

    /// For a need beside the refusal's own: it names no driver where none would do.
    pub(super) fn also_needing(self, driver: Driver) -> Self {
        if self.outcome.is_ok() || self.oldest_driver.is_some() {
            self.needing(driver)
        } else {
            self
        }
    }
}

impl From<Refusal> for Prediction {
    fn from(refusal: Refusal) -> Self {
        Self::new(Err(refusal))
    }
}
