//! What its owner should know about a build that runs.

use super::choice::Choice;
use super::framework::Framework;
use crate::host::python::{Package, Packages};
use crate::target::{Capability, Target};

/// The oldest GPU that JAX's guide allows, though its wheels have sm_50 code.
const OLDEST_FOR_JAX: Capability = Capability::new(5, 2);
const BLACKWELL: u32 = 10;

impl Choice {
    /// Plain sentences, the gravest first.
    pub fn caveats(&self, installed: &Packages) -> Vec<String> {
        let is_for_conda = self.is_for_conda(installed);
        let for_conda = is_for_conda.then(|| {
            "conda installed the present one, so the command takes conda-forge's build for the \
             same CUDA. That has versions and targets of its own, which are unverified: run \
             `cuprobe doctor` afterwards."
                .to_owned()
        });
        let for_pip = [
            self.about_pins(installed),
            self.about_other_frameworks(installed),
            self.about_libraries(),
        ];
        let for_pip = for_pip.into_iter().filter(|_| !is_for_conda);
        let for_gpus = [self.about_cudnn(), self.about_jit(), self.about_gpus()];
        for_gpus.into_iter().chain([for_conda]).chain(for_pip).flatten().collect()
    }

    fn about_cudnn(&self) -> Option<String> {
        let cudnn = self.build.cudnn.filter(|_| self.lacks_cudnn())?;
        Some(format!(
            "Its {cudnn} does not support this GPU: set `torch.backends.cudnn.enabled = False`."
        ))
    }

    fn about_jit(&self) -> Option<String> {
        let is_blackwell = self.constraints.gpus.iter().any(|gpu| gpu.major >= BLACKWELL);
        let reports = match self.framework() {
            Framework::Tensorflow if is_blackwell => " Users report failures on Blackwell.",
            _ => "",
        };
        self.needs_jit().then(|| {
            format!(
                "It has only PTX for this GPU, which the driver compiles on first use (JIT). \
                 CUDA_CACHE_MAXSIZE=4294967296 keeps the result for the next start.{reports}"
            )
        })
    }

    fn about_gpus(&self) -> Option<String> {
        self.constraints.gpus.iter().find_map(|&gpu| {
            let name = Target::cubin(gpu);
            if gpu.is_tegra() {
                Some(
                    "On a Jetson it is not guaranteed: the packages that it brings were built for \
                     Arm servers, and its CUDA must be that of your JetPack."
                        .into(),
                )
            } else if gpu.first_cuda().is_none() {
                Some(format!("{name} is newer than cuprobe's tables, so this is only likely."))
            } else if self.framework() == Framework::Jax && gpu < OLDEST_FOR_JAX {
                Some(format!("It has {name} code, but JAX's guide asks for {OLDEST_FOR_JAX}."))
            } else if !self.build.toolkit_knows(gpu) {
                Some(format!(
                    "CUDA {} predates {name}: its own kernels run, but any that it compiles at \
                     run time may fail.",
                    self.cuda()
                ))
            } else {
                None
            }
        })
    }

    /// An extension is built for one torch, and says so in its metadata.
    fn about_pins(&self, installed: &Packages) -> Option<String> {
        let new =
            Package { name: self.distribution(), version: self.version(), ..Package::default() };
        let mut others = installed.installed.iter().filter(|package| {
            Framework::from_package_name(&package.name) != Some(self.framework())
        });
        let (package, pin) = others.find_map(|package| Some((package, package.unmet_by(&new)?)))?;
        Some(format!("The installed {package} asks for {pin}, so it must change too."))
    }

    fn about_other_frameworks(&self, installed: &Packages) -> Option<String> {
        let user = self.displaced_users(installed).next()?;
        Some(format!(
            "It replaces NVIDIA libraries that {user} needs for another CUDA. To keep both, give \
             it an environment of its own."
        ))
    }

    fn about_libraries(&self) -> Option<String> {
        if self.brings_toolkit() {
            return (self.framework() == Framework::OnnxruntimeGpu).then(|| {
                "The GPU build finds NVIDIA's libraries once your program calls `onnxruntime.preload_dlls()`."
                    .into()
            });
        }
        // TensorFlow asks for the very release that it was built with.
        let cuda = match self.framework() {
            Framework::Tensorflow => self.cuda().to_string(),
            _ => self.cuda().major.to_string(),
        };
        let limit =
            self.cudnn_limit().map(|limit| format!(" (before {limit})")).unwrap_or_default();
        let cudnn = self.build.cudnn.map(|cudnn| format!(" and {cudnn}{limit}"));
        Some(format!(
            "pip does not bring NVIDIA's libraries with it: install the CUDA {cuda} toolkit{} too.",
            cudnn.unwrap_or_default()
        ))
    }
}
