//! Our lines for a POSIX shell, as PowerShell needs them.

/// These are called in the same way on both systems.
const PORTABLE: &[&str] = &[
    "cuprobe",
    "nvidia-smi",
    "ptxas",
    "python",
    "pip",
    "uv",
    "conda",
    "cmake",
    "docker",
    "kubectl",
];
const DRIVER_EVENTS: &str =
    "Get-WinEvent -MaxEvents 20 -FilterHashtable @{LogName='System'; ProviderName='nvlddmkm'}";

pub fn powershell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || r"_-+./\:=%".contains(c);
    // PowerShell 5 splits `-a.b` in two.
    let would_split = word.starts_with('-') && !word.starts_with("--") && word.contains(['.', ':']);
    if !word.is_empty() && !would_split && word.chars().all(is_plain) {
        word.into()
    } else {
        quoted(word)
    }
}

/// Double quotes work in cmd too, so they are used where PowerShell expands nothing between them.
fn argument(word: &str) -> String {
    let is_inert = |c: char| c.is_ascii() && !"$`\"".contains(c);
    match powershell_word(word) {
        plain if plain == word => plain,
        _ if word.chars().all(is_inert) => format!("\"{word}\""),
        quoted => quoted,
    }
}

/// PowerShell takes curly quotes for straight ones.
fn quoted(text: &str) -> String {
    let repeats = |c: char| if "'\u{2018}\u{2019}\u{201a}\u{201b}".contains(c) { 2 } else { 1 };
    format!(
        "'{}'",
        String::from_iter(text.chars().flat_map(|c| std::iter::repeat_n(c, repeats(c))))
    )
}

/// `None` for a line that means nothing on Windows. One that is already PowerShell's stays.
pub fn for_powershell(line: &str) -> Option<String> {
    if ["$env:", "Add-Content ", "Get-", "winget "].iter().any(|start| line.starts_with(start)) {
        return Some(line.into());
    }
    let words = shlex::split(line)?;
    translate(&Vec::from_iter(words.iter().map(String::as_str)), line.contains("\"$"))
}

fn translate(words: &[&str], has_expansions: bool) -> Option<String> {
    let joined = |words: &[&str], separator| {
        words.iter().map(|word| argument(word)).collect::<Vec<_>>().join(separator)
    };
    let set = |setting: &str| {
        let (name, value) = setting.split_once('=')?;
        let is_a_name = name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
        is_a_name.then(|| format!("$env:{name} = {}", quoted(value)))
    };
    Some(match words {
        ["sudo", rest @ ..] => return translate(rest, has_expansions),
        ["dmesg", ..] => DRIVER_EVENTS.into(),
        ["nvidia-bug-report.sh"] => "nvidia-smi -q -f nvidia-smi.txt".into(),
        ["lspci", ..] => "Get-PnpDevice -Class Display".into(),
        ["df", ..] => "Get-PSDrive -PSProvider FileSystem".into(),
        ["cat", "/proc/driver/nvidia/version"] => "nvidia-smi".into(),
        _ if has_expansions => return None,
        ["export", setting] => set(setting)?,
        ["printenv", name] => format!("$env:{name}"),
        ["unset", names @ ..] => {
            let names: Vec<_> = names.iter().map(|name| format!("Env:{name}")).collect();
            format!("Remove-Item {} -ErrorAction Ignore", names.join(", "))
        }
        ["ls" | "wc", _, paths @ ..] => format!("Get-Item -LiteralPath {}", joined(paths, ", ")),
        ["rm", "-r", path] => format!("Remove-Item -Recurse -LiteralPath {}", quoted(path)),
        ["namei", "-l", path] => format!("Get-Acl -LiteralPath {}", quoted(path)),
        ["sha256sum", path] => format!("Get-FileHash -LiteralPath {}", quoted(path)),
        ["file", path] => {
            format!("Format-Hex -LiteralPath {} | Select-Object -First 2", quoted(path))
        }
        [first @ .., "|", "grep", pattern] | [first @ .., "|", "grep", "-i", pattern] => {
            format!("{} | Select-String {}", translate(first, false)?, quoted(pattern))
        }
        ["cuprobe", "run", ..] | ["nvidia-smi", "topo" | "--gpu-reset", ..] => return None,
        _ if words.iter().any(|word| ["|", "||", "&&"].contains(word)) => return None,
        [program, ..] if PORTABLE.contains(program) => {
            joined(words, " ").replace(" /dev/null", " NUL")
        }
        [program, rest @ ..] if program.to_lowercase().ends_with(".exe") => {
            // A quoted name is only a string until `&` calls it.
            let call = if powershell_word(program) == *program { "" } else { "& " };
            format!("{call}{} {}", powershell_word(program), joined(rest, " "))
        }
        [setting, rest @ ..] => format!("{}; {}", set(setting)?, translate(rest, false)?),
        [] => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::shell_command;

    #[test]
    fn each_kind_of_line_is_translated_or_left_out() {
        let pip = shell_command([
            r"C:\Ann O'Neil\python.exe",
            "-m",
            "pip",
            "install",
            "a[b,c]==1",
            "d<2",
        ]);
        for (line, expected) in [
            (
                pip.as_str(),
                Some(r#"& 'C:\Ann O''Neil\python.exe' -m pip install "a[b,c]==1" "d<2""#),
            ),
            (
                r"'.\env\python.exe' -m pip install '$a b'",
                Some(r".\env\python.exe -m pip install '$a b'"),
            ),
            ("printenv A", Some("$env:A")),
            ("export NCCL_P2P_DISABLE=1", Some("$env:NCCL_P2P_DISABLE = '1'")),
            ("nvidia-smi || sudo ubuntu-drivers install", None),
            (r"export PATH='C:\a;C:\$b'", Some(r"$env:PATH = 'C:\a;C:\$b'")),
            ("unset A B", Some("Remove-Item Env:A, Env:B -ErrorAction Ignore")),
            ("CUDAARCHS='86;90' pip install x", Some("$env:CUDAARCHS = '86;90'; pip install x")),
            ("sudo nvidia-smi -q -d ECC,CLOCK", Some(r#"nvidia-smi -q -d "ECC,CLOCK""#)),
            ("nvidia-smi -q | grep Replay", Some("nvidia-smi -q | Select-String 'Replay'")),
            (
                "ptxas -arch=sm_90 -o /dev/null 'a\u{2019}.ptx'",
                Some("ptxas -arch=sm_90 -o NUL 'a\u{2019}\u{2019}.ptx'"),
            ),
            ("sudo dmesg | grep NVRM", Some(DRIVER_EVENTS)),
            ("sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm", None),
            (r#"export CUDA_MPS_PIPE_DIRECTORY="$(mktemp -d)""#, None),
            ("cuprobe run -- python a.py", None),
        ] {
            assert_eq!(for_powershell(line).as_deref(), expected, "{line}");
        }
    }
}
