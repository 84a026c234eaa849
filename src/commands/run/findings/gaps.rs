//! Findings about what could not be watched.

use crate::commands::run::events::Kind;
use crate::commands::run::gather::Gathered;
use crate::commands::run::result::{Gap, file_name};
use crate::finding::{Cause, Finding, Severity};
use crate::text::{shell_path, shell_word};

pub fn finding(gathered: &Gathered, gap: &Gap) -> Finding {
    let unseen =
        |summary: String| Finding::new(Cause::NotMeasured, summary).severity(Severity::Warning);
    let inspect = |finding: Finding, path: &str| {
        finding
            .fixed_by("judge its GPU code without running it:")
            .with_commands([format!("cuprobe inspect {}", shell_path(path))])
    };
    let name = gathered.program.first().map_or("", String::as_str);
    match gap {
        Gap::NotStarted { reason } => unseen(format!("{name} could not be started"))
            .because(reason)
            .fixed_by("check its path and permissions, and the first line of a script:")
            .with_commands([match name.contains('/') {
                true => format!("ls -l {}", shell_path(name)),
                false => format!("command -v {}", shell_word(name)),
            }]),
        Gap::Static { path } => inspect(
            unseen(format!("{} is statically linked, so its calls cannot be watched", file_name(path)))
                .because("The programs that it starts are watched, if they are linked dynamically."),
            path,
        ),
        Gap::Privileged { path } => unseen(format!(
            "{} runs with another user's rights, so its calls cannot be watched",
            file_name(path)
        ))
        .because("The loader preloads nothing into a program that is setuid, setgid or has capabilities.")
        .fixed_by("start cuprobe with those rights itself: `sudo cuprobe run`, and not `cuprobe run -- sudo`."),
        Gap::DeepBound { path } => inspect(
            unseen(format!("The calls of {} cannot be watched", file_name(path)))
                .because("It was opened with RTLD_DEEPBIND, which binds it straight to NVIDIA's libraries."),
            path,
        ),
        Gap::NoCudaCall if gathered.events.has(Kind::Wanted) => unseen("The program opened the driver, but never started it".into())
            .because("A CUDA runtime does that when the driver is too old for it.")
            .fixed_by("see whether its libraries suit this driver:")
            .with_commands(["cuprobe doctor"]),
        Gap::NoCudaCall => unseen("No CUDA call was seen".into())
            .because(
                "The program never started the driver, or did so where it cannot be watched: in a container, \
                 over ssh, as another user, or with LD_PRELOAD cleared.",
            )
            .fixed_by("put `cuprobe run` next to the program that uses the GPU. If that is Python and it ran on the CPU, see why:")
            .with_commands(["cuprobe doctor"]),
        Gap::Incomplete => unseen("Not everything that happened was recorded".into())
            .because("There were too many different events, or the temporary folder was full.")
            .fixed_by("fix the failures that are named, or watch a shorter run."),
    }
}
