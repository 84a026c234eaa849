//! What differs on Windows: why the driver does not start, and the words and commands of a fix.

use std::path::{Path, PathBuf};

use super::cause::Cause;
use super::record::{Confidence, Finding};
use crate::files::loader::{Loader, Problem, Process};
use crate::host::{loader_search_path, matching};
use crate::os::wheel_dll_folders;
use crate::text::{for_powershell, powershell_word};

const LIST_CARDS: &str = "Get-PnpDevice -Class Display";
const INSTALL_THE_DRIVER: &str = "if this lists an NVIDIA card, install its driver from NVIDIA's website or app. The CUDA toolkit, pip and conda do not include it.";

impl Finding {
    /// A fix that is not its cause's usual one has chosen its own words.
    pub fn for_windows(mut self) -> Self {
        let usual = self.fix.iter_mut().find(|fix| *fix == self.cause.usual_fix());
        if let Some((fix, own)) = usual.zip(usual_fix(self.cause)) {
            *fix = own.into();
        }
        self.commands = self.commands.iter().filter_map(|line| for_powershell(line)).collect();
        self.commands.dedup();
        self
    }
}

/// For the causes whose usual fix speaks of Linux.
fn usual_fix(cause: Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::StubDriver => "remove the nvcuda.dll that is not the driver's own.",
        Cause::LibraryMissing => "install the missing library, or add its folder to PATH.",
        Cause::LibraryConflict => {
            "let the loader see one version only: take the other copy's folder out of PATH, or remove that copy."
        }
        Cause::DriverCrash => {
            "try another version of the driver or library, and send this report to NVIDIA with what nvidia-smi says of the GPU."
        }
        Cause::DriverHang => {
            "look for the driver's events in the System log, and restart Windows. If the machine is only slow, raise --timeout."
        }
        Cause::DriverError => {
            "look for the driver's events in the System log, and try again after a restart."
        }
        Cause::WrongResult => {
            "do not trust this GPU's results. Look for the driver's events in the System log, undo any overclock, and run again to see whether the error moves."
        }
        Cause::GpuLost => {
            "power the machine off and on. If it happens again, check the card's power, cooling and seating, and send its vendor what nvidia-smi says of it."
        }
        Cause::GpuMissing => {
            "compare the driver's GPUs with those on the bus, and look for the driver's events in the System log."
        }
        Cause::CuprobeError => {
            "close other programs, and give TMP a folder with room. This says nothing about the GPU or the driver."
        }
        _ => return None,
    })
}

/// The cards are not read, so it cannot say whether there is one.
pub fn without_a_driver() -> Finding {
    Finding::new(Cause::DriverMissing, "NVIDIA's driver is not installed")
        .because("There is no nvcuda.dll in System32.")
        .fixed_by(INSTALL_THE_DRIVER)
        .with_commands([LIST_CARDS])
}

pub fn not_started(code: i32) -> Option<Finding> {
    let finding = match code {
        100 => Finding::new(Cause::NoDevice, "The driver sees no GPU")
            .fixed_by("see that the card's status is OK. Enable it in Device Manager, and on a laptop leave any mode that turns it off to save power."),
        803 | 804 => Finding::new(Cause::DriverMismatch, "nvcuda.dll does not match the display driver")
            .fixed_by("restart Windows, which finishes an update. If it stays, install the driver again."),
        999 => Finding::new(Cause::DriverError, "The driver does not start")
            .confidence(Confidence::Possible)
            .fixed_by("restart Windows, and see that the card's status is OK. If it stays, install the driver again."),
        _ => return None,
    };
    Some(finding.with_commands([LIST_CARDS, "nvidia-smi"]))
}

/// Windows does not say which DLL it lacked, so the imports of the library and its parts are followed.
pub fn with_missing_dlls(finding: Finding, library: &Path) -> Finding {
    let (loader, mut search) = (Loader::default(), loader_search_path());
    search
        .library_path
        .extend(wheel_dll_folders(library).iter().map(|it| it.display().to_string()));
    let mut process =
        Process::start(&loader, search, None, super::nvidia_libraries::is_of_the_driver);
    let files = [library.to_owned()].into_iter().chain(cudnn_parts(library));
    let problems = files
        .filter_map(|file| process.open(&file.to_string_lossy(), None, false, &|_| None).err());
    let missing = problems.flatten().find_map(|problem| match problem {
        Problem::MissingLibrary { library, name } => Some((library, name)),
        _ => None,
    });
    let Some((needer, name)) = missing else { return finding.with_commands(["cuprobe doctor"]) };
    let finding = finding.because(format!("{} needs {name}.", needer.display()));
    with_fix_for(&name, &needer, finding.clone())
        .unwrap_or(finding.with_commands(["cuprobe doctor"]))
}

/// The DLLs beside `cudnn64_N.dll` that it opens when they are first needed.
pub fn cudnn_parts(cudnn: &Path) -> Vec<PathBuf> {
    let name = cudnn.file_name().unwrap_or_default().to_string_lossy();
    let Some((folder, ending)) = cudnn.parent().zip(name.strip_prefix("cudnn64_")) else {
        return Vec::new();
    };
    matching(folder, &format!("cudnn_*64_{}", glob::Pattern::escape(ending)))
}

/// For the DLLs that neither NVIDIA's wheels nor Windows have. `needer` is the one that needs it.
pub fn with_fix_for(name: &str, needer: &Path, finding: Finding) -> Option<Finding> {
    let name = name.to_lowercase();
    if ["msvcp140", "vcruntime140", "vcomp140", "concrt140"]
        .iter()
        .any(|start| name.starts_with(start))
    {
        let finding = finding.fixed_by("install the latest Visual C++ Redistributable:");
        return Some(
            finding.with_commands(["winget install --exact --id Microsoft.VCRedist.2015+.x64"]),
        );
    }
    (name == "zlibwapi.dll").then(|| {
        let folder = powershell_word(&needer.parent().unwrap_or(needer).to_string_lossy());
        finding
            .fixed_by("cuDNN 8.3 to 8.9 need the 64-bit zlibwapi.dll, and do not bring it. This copies one that another program has; if there is none, take it from zlib's DLL package.")
            .with_commands([format!(
                "Get-ChildItem $env:ProgramFiles, $HOME -Recurse -Filter zlibwapi.dll -ErrorAction Ignore | Select-Object -First 1 | Copy-Item -Destination {folder} -PassThru"
            )])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_usual_fix_speaks_of_linux() {
        let of_linux = regex::Regex::new(r"LD_|TMPDIR|\.so\b|Xid|NVRM|bug report script").unwrap();
        for &cause in Cause::ALL {
            let fix = Finding::new(cause, "").for_windows().fix.concat();
            assert!(!of_linux.is_match(&fix), "{fix}");
        }
    }
}
