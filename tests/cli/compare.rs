//! Verdicts, and what changed between two runs. Times are written into the files, so that no
//! verdict depends on this machine.

mod folders;
mod one_round;
mod unsound_runs;

use serde_json::{Value, json};

use crate::baselines::{read, write};
use crate::bench::{TWO_GPUS, assert_refused, once};
use crate::common::{CUDNN_9, CUDNN_9_14, Host, Report};

const NAME: &str = "startup/init";

/// Twenty processes around a millisecond times `scale`, spread evenly over that share of it.
fn times(scale: f64, spread: f64) -> Vec<f64> {
    (0..20).map(|step| 1e6 * scale * (1.0 + spread * (f64::from(step) / 19.0 - 0.5))).collect()
}

/// Gives the file's first measurement these medians, on a host of constant speed.
fn stage(host: &Host, from: &str, to: &str, medians: &[f64]) {
    let mut report = read(host, from);
    let steady = vec![1000.0; medians.len()];
    report["measurements"][0]["host"] = json!({"processor_ns": steady, "memory_ns": steady});
    report["measurements"][0]["median"] = json!(medians[medians.len() / 2]);
    report["measurements"][0]["process_medians"] = json!(medians);
    report["measurements"][0]["samples"] = json!(medians.chunks(1).collect::<Vec<_>>());
    write(host, to, &report);
}

fn with_baseline(host: Host, arguments: &str) -> Host {
    once(&host, &format!("{arguments} --save old")).assert(0, &[]);
    host
}

fn failed(report: &Report) -> Vec<&str> {
    let failed = report.list("comparisons").iter().filter(|item| item["failed"] == true);
    failed.map(|item| item["name"].as_str().unwrap()).collect()
}

fn change<'a>(report: &'a Report, what: &str) -> &'a Value {
    let changes = report.list("environment_changes");
    changes.iter().find(|change| change["what"] == what).unwrap_or_else(|| panic!("{changes:?}"))
}

#[test]
fn only_a_slowdown_past_the_noise_and_the_threshold_fails() {
    let host = with_baseline(Host::h100(), NAME);
    stage(&host, "old", "old", &times(1.0, 0.01));
    for (medians, flags, verdict, words, code, causes) in [
        (times(1.0, 0.01), "", "same", "same", 0, &[][..]),
        (times(1.03, 0.01), "", "same", "same", 0, &[]),
        (times(0.8, 0.01), "", "faster", "faster", 0, &[]),
        (times(1.1, 0.01), "", "slower", "SLOWER", 1, &["regression"]),
        (times(1.1, 1.0), "", "noisy", "too noisy to tell", 0, &["not-measured"]),
        (vec![1.1e6; 3], "", "noisy", "too noisy to tell", 0, &["not-measured"]),
        (times(1.1, 0.01), "--threshold 20", "same", "same", 0, &[]),
        (times(1.03, 0.01), "--threshold 1.5%", "slower", "SLOWER", 1, &["regression"]),
    ] {
        stage(&host, "old", "new", &medians);
        let arguments = format!("compare old new {flags}");
        let report = host.json(&arguments).assert(code, causes);
        assert_eq!(report.column("comparisons", "verdict"), [verdict]);
        let text = host.run(&arguments).stdout;
        assert!(text.lines().any(|line| line.contains(NAME) && line.ends_with(words)), "{text}");
    }
}

#[test]
fn a_slower_host_excuses_only_its_own_part() {
    let host = with_baseline(Host::h100(), NAME);
    let stage_on = |file, speed: f64, delay: f64| {
        stage(&host, "old", file, &times(speed * delay, 0.1));
        let mut report = read(&host, file);
        report["measurements"][0]["host"]["processor_ns"] = json!(times(speed, 0.1));
        write(&host, file, &report);
    };
    stage_on("old", 1.0, 1.0);
    stage_on("new", 1.12, 1.0);
    let report = host.json("compare old new").assert(0, &["not-measured"]);
    assert_eq!(report.column("comparisons", "verdict"), ["noisy"]);
    report.says("may account for +21%");
    stage_on("new", 1.12, 1.2);
    host.json("compare old new").assert(1, &["regression"]);
    // Nor does a faster host hide a delay without a word.
    stage_on("new", 0.9, 1.1);
    host.json("compare old new").assert(0, &["not-measured"]).says("slowdown of up to 20%");
    stage_on("new", 0.99, 1.0);
    host.json("compare old new").assert(0, &[]);
}

#[test]
fn a_threshold_must_be_a_percentage() {
    for threshold in ["-5", "nan", "inf", "five"] {
        let run = Host::empty().run(&format!("compare a b --threshold={threshold}"));
        assert_refused(&run, "expected a percentage");
    }
}

#[test]
fn a_live_slowdown_fails_and_keeps_the_baseline() {
    let host = with_baseline(Host::h100(), "startup/context");
    // The delay is a floor under every new time, and the old ones are far below it.
    stage(&host, "old", "old", &times(0.001, 0.01));
    let mut before = read(&host, "old");
    before["measurements"][0].as_object_mut().unwrap().remove("host");
    write(&host, "old", &before);
    let host = host.fault("cuDevicePrimaryCtxRetain", "delay=1000");
    host.json("bench startup/context --noise 1e12 --max-time 1h --baseline old --save old")
        .assert(1, &["regression", "not-measured"])
        .says("startup/context");
    assert_eq!(read(&host, "old"), before);
}

#[test]
fn a_smaller_largest_block_is_a_regression() {
    let host = with_baseline(Host::h100(), "largest-block").env("FAKE_TOTAL_MIB", "40960");
    once(&host, "largest-block --baseline old --save new").assert(1, &["regression"]);
    assert_eq!(host.json("compare new old").column("comparisons", "verdict"), ["faster"]);
}

#[test]
fn what_only_one_side_has_is_missing() {
    let host = with_baseline(Host::complete(), "memory/handle");
    once(&host, "cudnn/memory --save new").assert(0, &[]);
    let report = host.json("compare old new").assert(0, &["not-measured"]);
    let names = ["cudnn/memory/handle", "cublas/memory/handle", "cudnn/memory/retained"];
    assert_eq!(report.column("comparisons", "name"), names);
    assert_eq!(report.column("comparisons", "verdict"), ["same", "missing", "missing"]);
    let text = host.run("compare old new").stdout;
    assert_eq!(text.matches("change  verdict").count(), 2, "a table for each library: {text}");
    // What a filter leaves out is not missed.
    once(&host, "cudnn/memory/handle --baseline old").assert(0, &[]);
}

#[test]
fn what_ran_before_and_fails_now_is_a_regression() {
    let filters = "launch/sync memory/handle";
    let all = ["launch/sync", "cudnn/memory/handle", "cublas/memory/handle"];
    for (function, fault, expected) in [
        ("cuLaunchKernel", "status=719", &all[..1]),
        ("libcudnn", "crash", &all[1..2]),
        ("cuDevicePrimaryCtxRetain", "status=2", &all),
        ("cuInit", "status=803", &all),
        ("libcuda", "crash", &all),
    ] {
        let host = with_baseline(Host::complete(), filters).fault(function, fault);
        let live = once(&host, &format!("{filters} --baseline old --save new"));
        assert_eq!((failed(&live), &live["status"]), (expected.into(), &json!("fail")));
        assert_eq!(failed(&host.json("compare old new")), expected, "{function}");
        let run = host.run("compare old new");
        assert!(run.code == 1 && run.stdout.contains("FAILS NOW"), "{run:?}");
    }
}

#[test]
fn a_driver_that_is_gone_is_a_regression() {
    let host = with_baseline(Host::h100(), NAME).env("CUPROBE_LIBCUDA", "libcuda-absent.so");
    once(&host, "startup/init --save new");
    assert_eq!(
        failed(&host.json("compare old new").assert(1, &["driver-missing", "regression"])),
        [NAME]
    );
}

#[test]
fn a_changed_setting_is_listed_without_alarm() {
    let host = with_baseline(Host::h100(), "largest-block");
    assert!(once(&host, "largest-block --baseline old").list("environment_changes").is_empty());
    let host = host.env("CUDA_MODULE_LOADING", "EAGER");
    let report = once(&host, "largest-block --baseline old").assert(0, &[]);
    let expected = json!({"what": "CUDA_MODULE_LOADING", "old": null, "new": "EAGER"});
    assert_eq!(report.list("environment_changes"), [expected]);
}

#[test]
fn another_host_or_gpu_is_called_out() {
    let hostname = "proc/sys/kernel/hostname";
    let baseline = || {
        let host = Host::h100().gpus(&TWO_GPUS).file(hostname, "node-1\n");
        with_baseline(host, "largest-block --device 0")
    };
    let host = baseline().file(hostname, "node-2\n");
    once(&host, "largest-block --device 0 --baseline old")
        .assert(0, &["different-machine"])
        .says("node-1 -> node-2");
    let host = baseline();
    once(&host, "largest-block --device 1 --save new");
    let report = host.json("compare old new").assert(0, &["different-machine"]).says("a1a1a1a1");
    assert_eq!(report.column("comparisons", "verdict"), ["same"]);
}

#[test]
fn one_gpu_of_the_baselines_two_is_not_another_machine() {
    let host = with_baseline(Host::h100().gpus(&TWO_GPUS), "largest-block");
    let report = once(&host, "largest-block --device 1 --baseline old").assert(0, &[]);
    assert_eq!(report.column("comparisons", "verdict"), ["same"]);
}

#[test]
fn a_cudnn_at_a_new_path_is_still_paired() {
    let host = Host::h100().cudnn("before", CUDNN_9_14).cudnn("after", CUDNN_9);
    let host = with_baseline(host, "cudnn/memory/handle --cudnn before");
    let report = once(&host, "cudnn/memory/handle --cudnn after --baseline old").assert(0, &[]);
    assert_eq!(report.column("comparisons", "verdict"), ["same"]);
    let versions =
        ["old", "new"].map(|side| &change(&report, "cuDNN")[side].as_str().unwrap()[..6]);
    assert_eq!(versions, ["9.14.0", "9.19.0"]);
}

#[test]
fn a_regression_names_the_copy_of_cudnn_that_has_it() {
    let host = Host::h100().cudnn("first", CUDNN_9_14).cudnn("second", CUDNN_9);
    let host = with_baseline(host, "cudnn/memory/handle --cudnn first --cudnn second");
    stage(&host, "old", "new", &[1e9]);
    host.json("compare old new").assert(1, &["regression"]).says("/first/");
}
