//! A staged machine: a folder that stands for `/`, and an environment with nothing inherited.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use cuprobe::target::CudaVersion;
use tempfile::TempDir;

use super::replay::{self, Recording, Row};
use super::{CUDA_10_2, CUDA_13, CUDNN_9, Cudnn, Report, Run, fakes};

pub const H100: &str = "NVIDIA H100 80GB HBM3";
pub const DEFAULT_MODE: u32 = 0;
pub const PROHIBITED_MODE: u32 = 2;
pub const EXCLUSIVE_MODE: u32 = 3;

/// Paths are relative to the staged root, which is also cuprobe's working folder.
pub struct Host {
    root: TempDir,
    variables: BTreeMap<String, OsString>,
    replay: Vec<Row>,
}

impl Host {
    /// Nothing of NVIDIA's, and no Python.
    pub fn empty() -> Self {
        let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let host = Self { root, variables: BTreeMap::new(), replay: replay::H100_ROWS.clone() };
        fs::create_dir(host.path("state")).unwrap();
        host.env_path("CUPROBE_ROOT", "")
            .env_path("PATH", "usr/bin")
            .env_path("FAKE_STATE", "state")
            .env_path("FAKE_REPLAY", "state/replay")
            .env("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu")
            .env("CUPROBE_LIBCUDA", "libcuda-absent.so")
    }

    /// A GPU on the bus with its kernel module, but no `libcuda`.
    pub fn without_libcuda() -> Self {
        let module = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release";
        Self::empty()
            .gpus(&[(H100, "9.0", DEFAULT_MODE)])
            .file("proc/driver/nvidia/version", module)
            .file("dev/nvidiactl", "")
            .file("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n")
            .file("sys/bus/pci/devices/0000:01:00.0/class", "0x030200\n")
    }

    /// The machine of the recordings, without cuDNN or cuBLAS.
    pub fn h100() -> Self {
        Self::without_libcuda().driver("usr/lib/nvidia/libcuda.so.580.178.04", CUDA_13)
    }

    /// The same, with both.
    pub fn complete() -> Self {
        Self::h100().cublas("usr/lib64").cudnn("usr/lib64", CUDNN_9)
    }

    /// The GPU and driver of any recording.
    pub fn replaying(recording: &Recording) -> Self {
        let fact = |name| recording.fact(name).unwrap();
        let cuda: CudaVersion = fact("cuda").parse().unwrap();
        let file = format!("usr/lib/nvidia/libcuda.so.{}", recording.fact("driver").unwrap_or("1"));
        Self { replay: recording.rows(), ..Self::empty() }
            .gpus(&[(fact("gpu"), fact("capability"), DEFAULT_MODE)])
            .driver(&file, if cuda.major >= 12 { CUDA_13 } else { CUDA_10_2 })
            .env("FAKE_CUDA_LEVEL", (1000 * cuda.major + 10 * cuda.minor).to_string())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(path)
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    pub fn env_path(self, name: &str, path: &str) -> Self {
        let path = self.path(path);
        self.env(name, path)
    }

    /// `tests/driver/faults.c` lists the words, such as `status=700 call=2`.
    pub fn fault(self, function: &str, words: &str) -> Self {
        self.env(&format!("FAKE_{function}"), words)
    }

    /// `--timeout` then runs out only in a `hang` fault, and never in a step that is merely slow.
    pub fn timing_out_only_in_hangs(self) -> Self {
        self.env("LD_PRELOAD", fakes::FOLDER.join(fakes::TIMEOUT))
    }

    /// As with a driver before CUDA 12, `check` loads every image alone.
    pub fn without_parallel_loading(self) -> Self {
        self.fault("cuLibraryLoadData", "status=801")
    }

    /// Each is a name, a capability and a compute mode.
    pub fn gpus(self, gpus: &[(&str, &str, u32)]) -> Self {
        let gpus =
            gpus.iter().map(|(name, capability, mode)| format!("{name},{capability},{mode}"));
        self.env("FAKE_GPUS", gpus.collect::<Vec<_>>().join(";"))
    }

    /// Has the driver answer these bytes with a target such as `sm_90`, or a status.
    pub fn replay(mut self, image: &[u8], outcome: &str) -> Self {
        self.replay.extend(Row::for_each_jit(image, [outcome; 3]));
        self
    }

    pub fn file(self, path: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.place(path), contents).unwrap();
        self
    }

    pub fn script(self, path: &str, text: &str) -> Self {
        let host = self.file(path, text);
        fs::set_permissions(host.path(path), PermissionsExt::from_mode(0o755)).unwrap();
        host
    }

    pub fn link(self, path: &str, to: impl Into<PathBuf>) -> Self {
        symlink(to.into(), self.place(path)).unwrap();
        self
    }

    /// Puts the folder first in `LD_LIBRARY_PATH`.
    pub fn library_path(self, folder: &str) -> Self {
        let folders = [self.path(folder).into_os_string()];
        let folders = folders.iter().chain(self.variables.get("LD_LIBRARY_PATH"));
        let joined = folders.cloned().collect::<Vec<_>>().join(":".as_ref());
        self.env("LD_LIBRARY_PATH", joined)
    }

    /// Installs the driver of that CUDA level as this file, where the loader finds it first.
    /// NVML always comes with it, so that a staged GPU is never looked up in a real one.
    pub fn driver(mut self, path: &str, cuda: u32) -> Self {
        let (folder, file) = path.rsplit_once('/').unwrap();
        self.variables.remove("CUPROBE_LIBCUDA");
        self.install(&format!("libcuda.so.{cuda}"), folder, file)
            .install(fakes::NVML, folder, fakes::NVML)
            .library_path(folder)
    }

    /// Another driver in that folder, off the loader's path, which also has these answers.
    pub fn other_driver(self, folder: &str, recording: &Recording, more: &[(&[u8], &str)]) -> Self {
        let (version, cuda) = (recording.fact("driver").unwrap(), recording.fact("cuda").unwrap());
        let (cuda, replay): (CudaVersion, _) = (cuda.parse().unwrap(), format!("{folder}/replay"));
        let more = more.iter().flat_map(|(image, outcome)| Row::for_each_jit(image, [outcome; 3]));
        let level = 1000 * cuda.major + 10 * cuda.minor;
        let settings =
            format!("FAKE_CUDA_LEVEL={level}\nFAKE_REPLAY={}\n", self.path(&replay).display());
        self.install(&format!("libcuda.so.{CUDA_13}"), folder, &format!("libcuda.so.{version}"))
            .install(fakes::TIMEOUT, folder, &format!("libnvidia-ptxjitcompiler.so.{version}"))
            .file(&replay, replay::file(recording.rows().into_iter().chain(more).collect()))
            .file(&format!("{folder}/settings"), settings)
    }

    pub fn append(self, path: &str, text: &str) -> Self {
        let old = fs::read_to_string(self.path(path)).unwrap();
        self.file(path, old + text)
    }

    pub fn cublas(self, folder: &str) -> Self {
        self.install("libcublas.so.13.1.0", folder, "libcublas.so.13.1.0")
    }

    pub fn nccl(self, folder: &str) -> Self {
        self.install(fakes::NCCL, folder, fakes::NCCL)
    }

    /// Each line comes with its age in seconds. The machine has been up for 30 days.
    pub fn kernel_log(self, lines: &[(u64, &str)]) -> Self {
        const UPTIME: u64 = 30 * 24 * 60 * 60;
        let lines = [(UPTIME, "Linux version 6.8.0")].into_iter().chain(lines.iter().copied());
        let record = |(age, line)| format!("4,1,{},-;{line}\n", (UPTIME - age) * 1_000_000);
        self.file("dev/kmsg", lines.map(record).collect::<String>())
            .file("proc/uptime", format!("{UPTIME}.17 9.00\n"))
    }

    pub fn runtime(self, folder: &str) -> Self {
        self.install("libcudart.so.10.2.89", folder, "libcudart.so.10.2.89")
    }

    pub fn cudnn(self, folder: &str, cudnn: Cudnn) -> Self {
        ["libcudnn"].into_iter().chain(cudnn.part).fold(self, |host, name| {
            let file = format!("{name}.so.{}", cudnn.version);
            host.install(&file, folder, &file)
        })
    }

    /// Puts a `python3` on `PATH` that has its packages in this folder.
    pub fn python(self, site_packages: &str) -> Self {
        self.link("usr/bin/python3", fakes::in_repository("tests/driver/python.sh"))
            .env_path("FAKE_SITE_PACKAGES", site_packages)
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        fs::write(self.path("state/replay"), replay::file(self.replay.clone())).unwrap();
        let mut command = Command::new(fakes::cuprobe());
        command.args(arguments.split(' ').filter(|word| !word.is_empty()));
        command.env_clear().envs(&self.variables).current_dir(self.path(""));
        obey_the_terminal(&mut command);
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::from_command(&mut self.command(arguments))
    }

    /// Runs a script on the staged driver, with this machine's own programs.
    pub fn shell(&self, script: &str) -> Run {
        let mut command = Command::new("sh");
        obey_the_terminal(&mut command);
        let for_arm = r#"cc() { aarch64-linux-gnu-gcc "$@"; }; gcc() { cc "$@"; }; "#;
        let start = fakes::build_for_arm().map_or("", |_| for_arm);
        Run::from_command(
            command
                .args(["-c", &format!("{start}{script}")])
                .envs(&self.variables)
                .env("PATH", env!("PATH"))
                .current_dir(self.path("")),
        )
    }

    pub fn json(&self, arguments: &str) -> Report {
        Report::from_run(self.run(&format!("{arguments} --format json")))
    }

    /// The lines of a file that the driver keeps: `journal` has one for each worker that started
    /// it, `caches` their JIT caches, and `hung` the ids of the processes that hang in it.
    pub fn state(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.path("state").join(name)).unwrap_or_default();
        text.lines().map(Into::into).collect()
    }

    fn place(&self, path: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn install(self, built: &str, folder: &str, file: &str) -> Self {
        fs::copy(fakes::FOLDER.join(built), self.place(&format!("{folder}/{file}"))).unwrap();
        let soname = fakes::soname(file);
        if soname == file { self } else { self.link(&format!("{folder}/{soname}"), file) }
    }
}

/// Tests that were started in the background, or by nohup, would pass ignored signals on.
fn obey_the_terminal(command: &mut Command) {
    // Safety: only plain system calls.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::signal(libc::SIGQUIT, libc::SIG_DFL);
            Ok(())
        });
    }
}
