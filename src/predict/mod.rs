//! Says what a driver will do with an image on a GPU, from the bytes alone.
//!
//! ```
//! use cuprobe::predict::{Platform, predict};
//! use cuprobe::target::Gpu;
//!
//! let ptx = b".version 8.4\n.target sm_80\n.address_size 64\n.entry nothing() { ret; }";
//! let gpu: Gpu = "RTX 4090".parse()?;
//! let platform = Platform::new(gpu.capability);
//! assert_eq!(predict(ptx, &platform).arch(), Some(800));
//! assert_eq!(predict(ptx, &platform.with_driver("535".parse()?)).code(), Some(222));
//! # Ok::<(), cuprobe::target::ParseError>(())
//! ```

#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod binary;

mod cubin;
mod fatbin;
mod platform;
mod prediction;
mod ptx;
mod refusal;

pub use platform::{Jit, Platform};
pub use prediction::Prediction;
pub use refusal::Refusal;

pub(crate) use refusal::code;

use crate::image::Image;

/// Predicts what `cuModuleLoadData` does with `bytes`, which need not be an image at all.
pub fn predict(bytes: &[u8], platform: &Platform) -> Prediction {
    let prediction = match Image::parse(bytes) {
        Ok(Image::Cubin(cubin)) => cubin::predict_bare(&cubin, platform),
        Ok(Image::Ptx(ptx)) => ptx::predict(&ptx, platform),
        Ok(Image::Fatbin(fatbin)) => fatbin::predict(&fatbin, platform, fatbin::Depth::Payload),
        Err(error) => Refusal::corrupt(error, code::INVALID_IMAGE).into(),
    };
    match platform.gpu.first_cuda() {
        Some(cuda) => prediction.also_needing(crate::target::Driver::paired_with(cuda)),
        None => prediction,
    }
}
