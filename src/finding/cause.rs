//! The causes that a finding can name. Scripts rely on their ids.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! causes {
    ($($name:ident $id:literal $fix:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
        pub enum Cause {
            $(#[serde(rename = $id)] $name,)*
        }

        impl Cause {
            #[cfg(test)]
            pub(super) const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$name => $id,)*
                }
            }

            pub fn from_id(id: &str) -> Option<Self> {
                match id {
                    $($id => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// What to do when a finding knows nothing more particular.
            pub fn usual_fix(self) -> &'static str {
                match self {
                    $(Self::$name => $fix,)*
                }
            }
        }
    };
}

/// A later release's report can have causes that this one lacks.
impl<'de> Deserialize<'de> for Cause {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self::from_id(&String::deserialize(from)?).unwrap_or(Self::Unrecognised))
    }
}

causes! {
    GpuNotTargeted "gpu-not-targeted"
        "use a build that has code for this GPU. A newer driver will not help.",
    ArchSpecific "arch-specific"
        "use a build for this GPU's own target. Code for an `a` target runs on one capability \
         and code for an `f` target on one family, even as PTX.",
    StrippedLinkInputs "stripped-link-inputs"
        "use a build that has a cubin for this GPU. A newer driver will not help.",
    WrongPlatform "wrong-platform"
        "use the build for this machine's processor and operating system.",
    NoGpuCode "no-gpu-code"
        "a CPU-only build? Or its GPU code is in another package, or is compiled at run time.",
    Unreadable "unreadable"
        "unpack, restore or remove it; the verdict does not cover it.",
    CorruptImage "corrupt-image"
        "download or build the file again, and compare its size and checksum with the original's.",
    InvalidPtx "invalid-ptx"
        "correct or regenerate the PTX; ptxas shows the same errors.",
    PtxTooNew "ptx-too-new"
        "update the driver, or use a build that has a cubin for this GPU or comes from an older \
         toolkit.",
    JitDisabled "jit-disabled"
        "clear CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT, or use a build that has a cubin for \
         this GPU.",
    JitForced "jit-forced"
        "clear CUDA_FORCE_PTX_JIT and CUDA_FORCE_JIT; they are meant for testing.",
    SlowJit "slow-jit"
        "use a build that has a cubin for this GPU. Until then, CUDA_CACHE_MAXSIZE=4294967296 \
         keeps the compiled code for the next start.",
    DriverTooOld "driver-too-old"
        "update the driver, or use a build from an older CUDA toolkit.",
    DriverTooNew "driver-too-new"
        "install the last driver branch that supports this GPU.",
    DriverMissing "driver-missing"
        "install NVIDIA's driver from your distribution and reboot. The CUDA toolkit, pip and \
         conda do not include it.",
    StubDriver "stub-driver"
        "take the toolkit's stubs folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, and remove \
         any libcuda.so.1 link to it. The stub is only for linking.",
    DriverMismatch "driver-mismatch"
        "reboot if the driver was just updated; otherwise reinstall it, so that libcuda and the \
         kernel module come from one package.",
    ContainerSetup "container-setup"
        "start the container with the GPU (`docker run --gpus all`, or a nvidia.com/gpu limit in \
         Kubernetes), and with `compute` in NVIDIA_DRIVER_CAPABILITIES.",
    NotNvidia "not-nvidia"
        "use a build for that maker's GPUs, such as ROCm for AMD or XPU for Intel. CUDA runs only on \
         NVIDIA's.",
    VgpuUnlicensed "vgpu-unlicensed"
        "put the licence server's token in /etc/nvidia/ClientConfigToken and restart nvidia-gridd, \
         whose log says why it got no licence.",
    NoDevice "no-device"
        "see whether the driver lists the GPU, and what the kernel's log says about it.",
    DeviceBusy "device-busy"
        "wait for the process that holds the GPU, or pick another GPU.",
    SystemNotReady "system-not-ready"
        "start the fabric manager, in exactly the driver's version. Its log says when it is \
         ready, or why not.",
    LibraryMissing "library-missing"
        "install the missing library, or add its folder to LD_LIBRARY_PATH.",
    LibraryConflict "library-conflict"
        "let the loader see one version only: take the other copy's folder out of \
         LD_LIBRARY_PATH, or remove that copy.",
    MemoryExhausted "memory-exhausted"
        "stop what holds the GPU's memory. TensorFlow and JAX take nearly all of it unless \
         TF_FORCE_GPU_ALLOW_GROWTH=true or XLA_PYTHON_CLIENT_PREALLOCATE=false is set.",
    DriverCrash "driver-crash"
        "try another version of the driver or library, and send this report to NVIDIA with the \
         log that its bug report script writes.",
    DriverHang "driver-hang"
        "look for Xid lines in the kernel's log; a GPU that has fallen off the bus needs a \
         reboot. If the machine is only slow, raise --timeout.",
    DriverError "driver-error"
        "look for NVRM and Xid lines in the kernel's log, and try again after a reboot.",
    EccError "ecc-error"
        "see the GPU's error counts. Reset it so that it retires the bad memory, and replace it \
         if errors return.",
    PredictionMismatch "prediction-mismatch"
        "this is a fault in the driver or in cuprobe's rules: report it, with the matrix as JSON.",
    Regression "regression"
        "undo the changes in the environment one at a time, and measure against the baseline \
         after each. If there are none, look for other load on the machine.",
    DifferentMachine "different-machine"
        "take the baseline on this machine. One driver's times can differ tenfold between hosts.",
    NotMeasured "not-measured"
        "give the new run the same filter, libraries and idle GPU that the baseline had.",
    MemoryLeak "memory-leak"
        "make one handle for each thread and keep it, or try another version of the library.",
    MpsUnavailable "mps-unavailable"
        "point CUDA_MPS_PIPE_DIRECTORY at an empty folder to run without MPS, or restart \
         nvidia-cuda-mps-control.",
    WrongResult "wrong-result"
        "do not trust this GPU's results. Look for Xid lines in the kernel's log, undo any \
         overclock, and run again to see whether the error moves.",
    SlowHardware "slow-hardware"
        "make sure that nothing else is using the GPU, and see its clocks. If it is as slow after \
         a reset, send this report to the card's vendor.",
    SlowLink "slow-link"
        "see that the slot has that many lanes and the BIOS allows that speed, and reseat the \
         card and any riser. LnkCap is what the link can do, and LnkSta what it does.",
    Throttling "throttling"
        "see what holds it back, and check the airflow, the power cables and any locked clocks.",
    KernelFault "kernel-fault"
        "find the kernel with CUDA_LAUNCH_BLOCKING=1 or `compute-sanitizer PROGRAM`, and check \
         the indices and sizes that it is given.",
    InvalidCall "invalid-call"
        "check the shapes, types and launch sizes of the failing call; CUDA_LAUNCH_BLOCKING=1 \
         makes the traceback point at it.",
    SharedMemoryTooSmall "shared-memory-too-small"
        "use smaller blocks or fewer pipeline stages. Freeing GPU memory will not help.",
    UnsupportedFeature "unsupported-feature"
        "do without the data type or the call, or use a GPU or platform that has it.",
    CompileError "compile-error"
        "read the compiler's first error, and check that its headers come from the same toolkit.",
    ForkedProcess "forked-process"
        "start child processes with `spawn`, or fork before the first CUDA call.",
    GpuLost "gpu-lost"
        "power the machine off and on. If it happens again, check the card's power, cooling and \
         seating, and send its vendor the log that NVIDIA's bug report script writes.",
    LinkError "link-error"
        "see the links' error counts and layout. NCCL_DEBUG=INFO names the link, and \
         NCCL_P2P_DISABLE=1 avoids the direct ones.",
    GpuMissing "gpu-missing"
        "on the node, compare the driver's GPUs with those on the bus, and look for Xid lines in \
         the kernel's log. If all are there, see that the job was given every GPU.",
    DifferentGpu "different-gpu"
        "see on the node which card is the odd one, and whether it belongs there.",
    DifferentDriver "different-driver"
        "install the same driver on nodes that run jobs together, and reboot them.",
    DifferentLibrary "different-library"
        "install the same version everywhere; a check on a node says which copy wins.",
    BelowSpec "below-spec"
        "run it again while the node is idle. If it misses again, send the report to the node's \
         vendor; if the spec asks too much, make a new one on a good node.",
    AbsentNode "absent-node"
        "see whether the node is up and can write to the folder, and check it.",
    DamagedReport "damaged-report"
        "make the report again with `--format json`, or take the file out of the folder.",
    DuplicateReport "duplicate-report"
        "remove the older file, so that a fault that was fixed no longer counts.",
    CuprobeError "cuprobe-error"
        "raise the limits on processes, open files and memory, and give TMPDIR a folder with \
         room. This says nothing about the GPU or the driver.",
    Unrecognised "unrecognised"
        "read the node's own report, or update cuprobe to the release that made it.",
    Harmless "harmless"
        "nothing.",
}

#[cfg(test)]
mod tests {
    use super::Cause;

    #[test]
    fn the_manual_has_each_cause_once_with_its_fix() {
        let page = include_str!("../../docs/causes.md").replace(r"\|", "|").to_lowercase();
        let rows: Vec<_> = page.lines().filter(|line| line.starts_with("| `")).collect();
        assert_eq!(rows.len(), Cause::ALL.len());
        for cause in Cause::ALL {
            let start = format!("| `{}` |", cause.id());
            let end = format!("| {} |", cause.usual_fix().to_lowercase());
            assert!(
                rows.iter().any(|row| row.starts_with(&start) && row.ends_with(&end)),
                "docs/causes.md lacks {start} ... {end}"
            );
        }
    }
}
