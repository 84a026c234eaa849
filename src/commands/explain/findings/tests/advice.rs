//! Every example's advice, on each platform.

use std::collections::HashSet;

use regex::Regex;

use super::{ALL, Catalogue, Cause, Finding, Severity, examples, explain, fixes, rows, rules};

const WINDOWS: &str = r#"File "C:\Users\a\AppData\Python310\lib\site-packages\app\main.py""#;
const WSL: &str = "Linux 5.15.167.4-microsoft-standard-WSL2";
const CONTAINER: &str = "$ docker run --rm app";
const MACHINES: [&str; 3] =
    ["", "GPU 0: Tesla P100\nDriver Version: 470.57.02", "GPU 0: NVIDIA GeForce RTX 5090"];

fn advice(findings: &[Finding]) -> String {
    let lines = findings.iter().flat_map(|it| it.fix.iter().chain(&it.commands));
    Vec::from_iter(lines.cloned()).join("\n")
}

/// The advice that matches `forbidden`, for each example but those that match `elsewhere`.
fn misfits(platform: &str, elsewhere: &str, forbidden: &str) -> String {
    let (elsewhere, forbidden) = (Regex::new(elsewhere).unwrap(), Regex::new(forbidden).unwrap());
    let logs = examples().into_iter().filter(|(.., log)| !elsewhere.is_match(log));
    let found = logs.filter_map(|(.., log)| {
        let advice = advice(&explain(format!("{platform}\n{log}")));
        Some(format!("{log}\n  {}", advice.lines().find(|line| forbidden.is_match(line))?))
    });
    Vec::from_iter(found).join("\n")
}

#[test]
fn windows_gets_no_advice_for_linux() {
    let of_linux = r"(?i)\.so\b|NVRM|Xid|modprobe|docker|container|/dev/|/usr/|fabric|WSL|dkms|nvidia\.com|kernel (module|driver)|NCCL|CDI|plugin|MIG|MPS|nvidia \d|NvRm|gcc|GNU|mps|NVML|compat|ERR!|ready|/mnt/|kubectl|Bus error|shm";
    let forbidden = r"LD_LIBRARY_PATH|sudo |ldconfig|dmesg|modprobe|^export |^unset |/dev/|/usr/|/etc/|\bapt |'tensorflow\[and";
    assert_eq!(misfits(WINDOWS, of_linux, forbidden), "");
}

#[test]
fn a_link_error_on_windows_ends_in_a_command() {
    let log = "Cuda failure 'peer access is not supported between these two devices'";
    let findings = explain(format!("{WINDOWS}\n{log}"));
    assert_eq!(findings[0].commands, ["$env:CUDA_VISIBLE_DEVICES = '0'"]);
}

#[test]
fn no_driver_is_installed_inside_wsl_or_a_container() {
    let of_the_host = r"NVRM|modprobe|dkms|Xid|nvidia \d|[Kk]ernel (module|source|driver in use)";
    let forbidden = r"from your distribution|ubuntu-drivers|apt install nvidia-driver|dkms|^update (the|to) driver|^install the driver";
    assert_eq!(misfits(WSL, of_the_host, forbidden), "");
    assert_eq!(misfits(CONTAINER, of_the_host, forbidden), "");
}

#[test]
fn advice_is_short_and_whole_and_a_shell_reads_each_command() {
    let placeholder = Regex::new(r"[{}]|\[\[|\]\]|XY|X\.Y|\b(NAME|VERSION|DIR|FILE|NN)\b").unwrap();
    for (machine, (.., log)) in
        MACHINES.into_iter().flat_map(|it| examples().into_iter().map(move |log| (it, log)))
    {
        let mut findings = explain(format!("{machine}\n{log}"));
        findings.retain(|finding| finding.severity != Severity::Note);
        let text = advice(&findings);
        assert!(!placeholder.is_match(&text), "{text}");
        assert!(findings.len() <= 3 && text.len() <= 1500, "{log}: {text}");
        assert!(findings.iter().all(|finding| !finding.fix.is_empty()), "{log}");
        let mut commands = findings.iter().flat_map(|finding| &finding.commands);
        assert!(commands.all(|line| shlex::split(line).is_some()), "{text}");
    }
}

#[test]
fn each_topic_has_fixes_and_each_fix_is_used() {
    let rules = ALL.iter().flat_map(|signature| &signature.rules);
    let named = rules.filter_map(|rule| Some(format!("{}+{}", rule.cause.id(), rule.topic?)));
    let included =
        rows(fixes::TABLE).filter_map(|cells| Some(cells[3].strip_prefix('=')?.to_owned()));
    let used: HashSet<_> = named.chain(included).collect();
    let keys: HashSet<_> = rows(fixes::TABLE).map(|cells| cells[0].to_owned()).collect();
    assert_eq!(Vec::from_iter(used.difference(&keys)), [""; 0]);
    let is_usual = |key: &&String| {
        Cause::from_id(key.trim_end_matches("+otherwise").trim_end_matches("+instead")).is_some()
    };
    assert_eq!(Vec::from_iter(keys.difference(&used).filter(|key| !is_usual(key))), [""; 0]);
}

#[test]
fn conditions_name_only_what_a_log_can_show() {
    let of_rules = rows(rules::TABLE).filter_map(|cells| cells[1].strip_prefix("if:"));
    let conditions = rows(fixes::TABLE).flat_map(|cells| [cells[1], cells[2]]).chain(of_rules);
    let built_in =
        Regex::new(r"^(-|host|gpu|says:.+|(gpu|cuda|driver|python|torch|tensorflow)(<|>=)[\d.]+)$")
            .unwrap();
    for word in conditions.flat_map(|it| it.split([' ', '|'])).map(|it| it.trim_start_matches('!'))
    {
        assert!(built_in.is_match(word) || Catalogue::knows_software(word), "{word}");
    }
}

#[test]
fn an_old_tensorflow_is_not_given_an_extra_that_it_lacks() {
    let missing = |file| {
        format!(
            "tensorflow: Could not load dynamic library '{file}'; dlerror: {file}: cannot open shared object file"
        )
    };
    for (before, file, wanted) in [
        ("tensorflow==2.0.0", "libcudnn.so.7", "cudatoolkit=10.0 cudnn=7.6"),
        ("", "libcublas.so.10.0", "cudatoolkit=10.0 cudnn=7.6"),
        ("", "libcusolver.so.10", "cudatoolkit=11.0 cudnn=8.0"),
        (
            "W tensorflow/stream_executor/dso_loader.cc",
            "libcudnn.so.8",
            "cudatoolkit=11.2 cudnn=8.1",
        ),
        ("TensorFlow version: 2.16.1", "libcudnn.so.8", "'tensorflow[and-cuda]==2.16.1'"),
    ] {
        let text = advice(&explain(format!("{before}\n{}", missing(file))));
        assert!(text.contains(wanted), "{text}");
        assert_eq!(text.contains("and-cuda"), wanted.contains("and-cuda"), "{text}");
    }
}
