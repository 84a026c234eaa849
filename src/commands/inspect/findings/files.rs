//! Findings about files that could not be read, or hold no GPU code. Each kind of problem is one.

use std::mem::discriminant;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::commands::inspect::library::Damaged;
use crate::commands::inspect::walk::Inspection;
use crate::files::{Problem, Unreadable};
use crate::finding::{Cause, Finding, Severity};
use crate::os::names::TEMPORARY_FOLDER;
use crate::text::{count, shell_path};

pub fn from_files(inspection: &Inspection) -> Vec<Finding> {
    let (with_code, without): (Vec<_>, Vec<_>) =
        inspection.damaged.iter().partition(|file| file.has_gpu_code);
    let (mut alike, mut harmless) = (IndexMap::<_, Vec<_>>::new(), Vec::new());
    for file in &inspection.unreadable {
        let packing = if let Problem::Packed(it) = file.problem { Some(it.name) } else { None };
        match file.may_hide_code {
            true => alike.entry((discriminant(&file.problem), packing)).or_default().push(file),
            false => harmless.push(file),
        }
    }
    let damaged =
        [from_damaged(&with_code, Severity::Error), from_damaged(&without, Severity::Warning)];
    let unreadable = alike.values().map(|files| from_unreadable(files));
    let rest = [from_harmless(&harmless), from_codeless(&inspection.without_code)];
    damaged.into_iter().chain(unreadable).chain(rest).flatten().collect()
}

fn from_damaged(files: &[&Damaged], severity: Severity) -> Option<Finding> {
    let finding = match files {
        [] => return None,
        [file] => Finding::new(Cause::CorruptImage, format!("{} is damaged", file.place))
            .because_all(file.errors.iter().map(ToString::to_string)),
        _ => {
            let line = |file: &&Damaged| Some(format!("{}: {}", file.place, file.errors.first()?));
            Finding::new(Cause::CorruptImage, format!("{} are damaged", count(files.len(), "file")))
                .because_all(files.iter().filter_map(line))
                .shortened()
        }
    };
    Some(finding.severity(severity))
}

/// All have the same kind of problem.
fn from_unreadable(files: &[&Unreadable]) -> Option<Finding> {
    let first = files.first()?;
    // An image can lack several layers.
    let number = files.chunk_by(|a, b| a.place == b.place).count();
    let summary = match number {
        1 => format!("{} was not read", first.place),
        _ => format!("{} were not read", count(number, "file")),
    };
    let reasons = || match number {
        1 => files.iter().map(|file| file.problem.to_string()).collect(),
        _ => files.iter().map(|file| line(file)).collect::<Vec<_>>(),
    };
    // Findings with one summary are merged, so a count alone will not do.
    let unread = |why: &str, fix: &str| {
        let summary = if number == 1 { summary.clone() } else { format!("{summary}: {why}") };
        let finding = Finding::new(Cause::Unreadable, summary).because_all(reasons());
        finding.fixed_by(fix).severity(Severity::Warning)
    };
    // The summary has the whole reason, so the one line of an unanswered run has room for the fix.
    let packed = |why: &str, fix: &str| match number {
        1 => Finding::new(Cause::Unreadable, format!("{summary}: {}", first.problem))
            .fixed_by(fix)
            .severity(Severity::Warning),
        _ => unread(why, fix),
    };
    let finding = match &first.problem {
        Problem::Inaccessible(_) => unread(
            "they cannot be opened",
            "check the path and its permissions. The verdict does not cover what was not read.",
        ),
        Problem::Damaged(_) => unread(
            "they are cut short or damaged",
            "download or build the file again, or remove it.",
        ),
        Problem::OverLimit(_) => unread(
            "they are past a limit",
            "if you trust the file, unpack it and inspect the folder.",
        ),
        Problem::Packed(packing) => {
            let finding = packed(
                &format!("each is {}", packing.name),
                &how_to_unpack(first, packing.command),
            );
            let is_on_disk = first.place.archive.is_none();
            finding.with_commands(
                is_on_disk.then(|| packing.command.replace("FILE", &shell_path(&first.place.path))),
            )
        }
        Problem::LfsPointer => {
            packed("they are Git LFS pointers", "run `git lfs pull` in the repository.")
                .with_commands(lfs_pull(first))
        }
        Problem::BrokenLink(_) => {
            unread("they are broken links", "restore what the link points to, or remove the link.")
        }
        Problem::IncompleteImage(_) => unread(
            "they are incomplete images",
            "pull the image and save it again: `docker pull IMAGE && docker save -o image.tar IMAGE`.",
        ),
        Problem::Changed => {
            unread("they changed meanwhile", "inspect it again once nothing is writing to it.")
        }
        Problem::TemporaryFolder(_) => {
            let folder = std::env::temp_dir();
            let summary =
                format!("{TEMPORARY_FOLDER} ({}) cannot take the unpacked files", folder.display());
            let line =
                |file: &&Unreadable| format!("{} was not read: {}", file.place, file.problem);
            let how = match cfg!(windows) {
                true => r"`$env:TMP = 'D:\Temp'`",
                false => {
                    "`TMPDIR=/var/tmp cuprobe inspect ...`, and lift any limit from `ulimit -f`"
                }
            };
            Finding::new(Cause::CuprobeError, summary).because_all(files.iter().map(line)).fixed_by(
                format!("set {TEMPORARY_FOLDER} to a folder with room for the largest library, as in {how}."),
            )
        }
        Problem::Resources(_) => {
            Finding::new(Cause::CuprobeError, summary.clone()).because_all(reasons())
        }
    };
    Some(finding.shortened())
}

fn lfs_pull(pointer: &Unreadable) -> Option<String> {
    let folder =
        Path::new(&pointer.place.path).parent().filter(|_| pointer.place.archive.is_none())?;
    Some(format!("git -C {} lfs pull", shell_path(&Path::new(".").join(folder).to_string_lossy())))
}

fn line(file: &Unreadable) -> String {
    format!("{}: {}", file.place, file.problem)
}

fn how_to_unpack(file: &Unreadable, command: &str) -> String {
    let with = |path: &str| command.replace("FILE", &shell_path(path));
    match &file.place.archive {
        Some(archive) if matches!(file.problem, Problem::Packed(it) if it.is_of_member) => {
            format!("unpack it with `{}`, and inspect what that gives.", with(archive))
        }
        Some(archive) => format!(
            "take it out of {archive}, unpack it with `{}`, and inspect what that gives.",
            with(&file.place.path)
        ),
        None => {
            format!("unpack it with `{}`, and inspect what that gives.", with(&file.place.path))
        }
    }
}

fn from_harmless(files: &[&Unreadable]) -> Option<Finding> {
    let number = files.chunk_by(|a, b| a.place == b.place).count();
    let summary =
        format!("Left out {} that should hold no GPU code", count(number, "unreadable file"));
    let finding = Finding::new(Cause::Unreadable, summary)
        .because_all(files.iter().map(|file| line(file)))
        .fixed_by("nothing, unless one is more than data, a test file or a stray link.");
    (number > 0).then(|| finding.shortened().severity(Severity::Note))
}

fn from_codeless(paths: &[PathBuf]) -> Option<Finding> {
    let finding = match paths {
        [] => return None,
        [path] => Finding::new(Cause::NoGpuCode, format!("{} holds no GPU code", path.display())),
        _ => Finding::new(
            Cause::NoGpuCode,
            format!("{} hold no GPU code", count(paths.len(), "path")),
        )
        .because_all(paths.iter().map(|path| path.display().to_string())),
    };
    Some(finding.shortened().severity(Severity::Warning))
}

/// The findings, on the one line that an unanswered question gets.
pub fn why_nothing(findings: &[Finding]) -> String {
    const MAX_SHOWN: usize = 4;
    let line = |finding: &Finding| {
        format!(
            "{}: {}",
            finding.summary,
            finding.evidence.first().or(finding.fix.first()).map_or("", String::as_str)
        )
    };
    let shown =
        findings.iter().take(MAX_SHOWN - 1).chain(findings.iter().skip(MAX_SHOWN - 1).last());
    shown.map(line).collect::<Vec<_>>().join("; ")
}
