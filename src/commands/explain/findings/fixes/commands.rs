//! The tables' commands are for pip, apt and a POSIX shell. This writes them for the log's machine.

use crate::commands::explain::findings::context::Context;
use crate::text::for_powershell;

pub fn for_the_platform(lines: Vec<String>, context: &Context) -> Vec<String> {
    let lines =
        lines.into_iter().map(|line| with_its_packages(with_its_pip(line, context), context));
    match context.is_windows() {
        true => lines.map(|line| for_powershell(&line)).collect::<Option<_>>().unwrap_or_default(),
        false => lines.collect(),
    }
}

fn with_its_pip(line: String, context: &Context) -> String {
    let installer = context.facts.local.as_ref().map(|local| &local.installer);
    let no_words: &[&str] = &[];
    let replaced = |start: &str, own: String| Some(own + " " + line.strip_prefix(start)?);
    let own = match installer {
        Some(installer) => replaced("pip install ", installer.install(no_words))
            .or_else(|| replaced("pip uninstall -y ", installer.uninstall(no_words))),
        None if context.holds("windows embedded-python") => {
            replaced("pip ", r"'.\python_embeded\python.exe' -m pip".into())
        }
        None => None,
    };
    own.unwrap_or(line)
}

fn with_its_packages(line: String, context: &Context) -> String {
    let Some(packages) = line.strip_prefix("sudo apt install ") else { return line };
    // As dnf and pacman name them.
    let renamed = |package: &str| match package {
        "build-essential" => ["gcc".into(), "gcc".into()],
        _ if package.starts_with("python") => [format!("{package}el"), "python".into()],
        _ if package.contains("linux-headers") => ["kernel-devel".into(), "linux-headers".into()],
        _ => [package.into(), package.into()],
    };
    let names = |column: usize| {
        let words = packages.split(' ').filter(|word| *word != "-r)\"");
        Vec::from_iter(words.map(|word| renamed(word)[column].clone())).join(" ")
    };
    let is_for_the_image = context.holds("container") && !packages.starts_with("nvidia");
    match () {
        () if context.holds("dnf !ubuntu") => format!("sudo dnf install {}", names(0)),
        () if context.holds("pacman !ubuntu") => format!("sudo pacman -S {}", names(1)),
        // An image has no sudo, and no lists of packages.
        () if is_for_the_image => format!("apt-get update && apt-get install -y {packages}"),
        () => line,
    }
}
