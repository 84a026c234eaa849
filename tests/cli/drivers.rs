//! `--driver-dir`. The drivers replay real recordings, and answer for other images as is noted.

use serde_json::json;

use crate::bench::{assert_refused, once};
use crate::common::binaries::{Part, elf};
use crate::common::{CUDNN_9, Host, Recording, built_in};
use crate::kits::build_and_run;

const V590: &str = "590.48.01";
const V595: &str = "595.45.04";

fn recording(branch: &str) -> Recording {
    let path = crate::common::in_repository(&format!("tests/data/replays/h200-{branch}.tsv"));
    Recording::new(&std::fs::read_to_string(path).unwrap())
}

fn ptx(version: &str) -> Vec<u8> {
    let text = String::from_utf8_lossy(built_in("ptx/oldest/compute_30"));
    text.replacen(".version 6.0", &format!(".version {version}"), 1).into()
}

fn joined() -> Vec<u8> {
    let mut fatbin = built_in("fatbin/zstd-ptx").to_vec();
    fatbin[16..18].copy_from_slice(&[0, 1]);
    fatbin
}

/// On an H200, 590 loaded PTX up to 9.1, and 595 up to 9.2 and joined entries too.
fn three_drivers() -> Host {
    let files = [
        ("a.ptx", ptx("9.0")),
        ("b.ptx", ptx("9.1")),
        ("c.ptx", ptx("9.2")),
        ("d.fatbin", joined()),
    ];
    let answers = |outcomes: [&'static str; 4]| {
        Vec::from_iter(files.iter().map(|it| &it.1[..]).zip(outcomes))
    };
    let ok = "compute_30";
    let host = Host::replaying(&recording("580"))
        .other_driver("590", &recording("590"), &answers([ok, ok, "222", "209"]))
        .other_driver("conda/cuda-compat", &recording("595"), &answers([ok, ok, ok, "sm_90"]));
    let host = answers([ok, "222", "222", "209"])
        .into_iter()
        .fold(host, |host, (image, it)| host.replay(image, it));
    files.iter().fold(host, |host, (name, bytes)| host.file(name, bytes))
}

#[test]
fn matrix_shows_only_where_drivers_differ_and_from_which_version() {
    let host = three_drivers();
    let arguments = "matrix --driver-dir conda --driver-dir 590 --image a.ptx b.ptx c.ptx d.fatbin";
    let report = host.json(arguments).assert(0, &["ptx-too-new", "driver-too-old"]);
    assert_eq!(report.column("drivers", "name"), ["580.178.04", V590, V595]);
    assert_eq!(report["summary"], "3 drivers differ on 3 of 4 images. Each behaved as predicted.");
    let changes = report.list("differences").iter().map(|it| json!([it["name"], it["changes_at"]]));
    assert_eq!(
        json!(changes.collect::<Vec<_>>()),
        json!([["b.ptx", [V590]], ["c.ptx", [V595]], ["d.fatbin", [V595]]])
    );
    let text = host.run(arguments).stdout;
    assert!(
        text.contains("c.ptx     222         222        ok         595.45.04\n")
            && !text.contains("a.ptx"),
        "{text}"
    );
}

#[test]
fn the_built_in_images_are_as_predicted_on_all_three() {
    let report = three_drivers().json("matrix --driver-dir 590 conda --strict").assert(0, &[]);
    assert_eq!(report["summary"], "3 drivers agree on 166 images. Each behaved as predicted.");
}

#[test]
fn every_worker_of_a_command_has_that_driver() {
    let host = three_drivers().cudnn("usr/lib64", CUDNN_9).fault("cuInit", "crash");
    let host = host.append("590/settings", "FAKE_cuInit=\n").env("CUPROBE_LIBCUDA", "absent.so");
    for report in [
        host.json("check --driver-dir 590"),
        host.json("--driver-dir 590"),
        host.json("matrix --driver-dir 590"),
        host.json("repro truncated-image --driver-dir 590 --emit kit"),
        once(&host, "launch least-memory/create --driver-dir 590"),
    ] {
        assert_eq!(report["driver"]["version"], V590);
        report.assert(0, &[]);
    }
    assert_eq!(build_and_run(&host, "kit").code, 0);
}

#[test]
fn compare_names_the_driver_that_bench_was_given() {
    let host = three_drivers();
    once(&host, "launch --save old.json");
    once(&host, "launch --driver-dir conda --save new.json");
    let report = host.json("compare old.json new.json");
    let driver = report.list("environment_changes").iter().find(|it| it["what"] == "driver");
    assert!(driver.unwrap()["new"].as_str().unwrap().contains(V595));
}

#[test]
fn a_folder_that_would_crash_is_refused_before_any_driver_starts() {
    let compiler = "libnvidia-ptxjitcompiler.so";
    let with_libcuda = |host: Host, folder: &str| {
        host.file(&format!("{folder}/libcuda.so.{V595}"), "x")
            .link(&format!("{folder}/libcuda.so.1"), format!("libcuda.so.{V595}"))
    };
    let host = ["alone", "mixed", "copied", "unlinked", "a:b"]
        .into_iter()
        .fold(Host::h100(), with_libcuda)
        .file(&format!("mixed/{compiler}.{V590}"), "x")
        .link(&format!("mixed/{compiler}.1"), format!("{compiler}.{V590}"))
        .file(&format!("copied/{compiler}.{V590}"), "x")
        .file(&format!("copied/{compiler}.1"), "x")
        .file(&format!("unlinked/{compiler}.{V595}"), "x");
    for (folder, words) in [
        ("alone", "no libnvidia-ptxjitcompiler.so.1"),
        ("mixed", "its JIT compiler is 590.48.01"),
        ("copied", "its JIT compiler is 590.48.01"),
        ("unlinked", "ldconfig -n"),
        ("a:b", "colon"),
        ("state", "no libcuda.so.1"),
        ("absent", "--driver-dir absent"),
        ("alone/libcuda.so.1", "not a file"),
    ] {
        assert_refused(&host.run(&format!("check --driver-dir {folder}")), words);
    }
    assert_refused(&host.run("matrix --driver-dir mixed --gpu h100"), "cannot be used with");
    assert!(host.state("journal").is_empty());
}

#[test]
fn a_preloaded_driver_is_not_passed_off_as_the_folders() {
    let host = three_drivers().env_path("LD_PRELOAD", "usr/lib/nvidia/libcuda.so.1");
    assert_refused(&host.run("check --driver-dir 590"), "unset LD_PRELOAD");
}

#[test]
fn a_driver_that_the_machine_does_not_allow_is_named_and_the_others_still_compared() {
    for (status, module, words) in [
        (803, "600.10", "cannot be older than the kernel module"),
        (803, "470.10", "The kernel module 470.10 does not allow driver 590.48.01"),
        (804, "580.178.04", "This GPU does not allow driver 590.48.01"),
    ] {
        let host = three_drivers()
            .file(
                "proc/driver/nvidia/version",
                format!("NVRM version: NVIDIA UNIX Kernel Module  {module}  Release"),
            )
            .append("590/settings", &format!("FAKE_cuInit=status={status}\n"));
        host.json("check --driver-dir 590").assert(1, &["driver-mismatch"]).says(words);
        host.json("reduce a.ptx --emit kit --driver-dir 590")
            .assert(2, &["driver-mismatch"])
            .says(words);
        let report = host.json("matrix --driver-dir 590 conda --image b.ptx").says(words);
        assert_eq!(report["differences"][0]["changes_at"], json!([V595]));
    }
}

#[test]
fn joined_entries_need_595_and_are_then_only_a_guess() {
    let host = Host::empty()
        .file("d.fatbin", joined())
        .file("d.so", elf("-shared", &[Part::Module(joined())]));
    let predicted = |driver| {
        let report = host.json(&format!("matrix --image d.fatbin --gpu h100 --driver {driver}"));
        let it = &report.image("d.fatbin")["predicted"];
        json!([it["code"], it["firm"], it["oldest_driver"]["cuda"]])
    };
    assert_eq!([590, 595].map(predicted), [json!([209, true, "13.2"]), json!([0, false, "13.2"])]);
    host.json("inspect d.so --gpu h100 --driver 590").assert(1, &["driver-too-old"]).says("595");
    host.json("inspect d.so --gpu h100 --driver 595").assert(0, &["unreadable"]).says("--concat");
}

#[test]
fn status_222_is_read_by_the_jit_log() {
    let text =
        [built_in("ptx/oldest/compute_30").split(|&byte| byte == 0).next().unwrap(), b"// large\n"]
            .concat();
    let library = elf("-shared", &[Part::Module(crate::reduce::packed(&text))]);
    let host = crate::reduce::marked("// large", "status=222")
        .env_path("HOME", "state")
        .file("k.ptx", text)
        .file("k.so", library);
    let host =
        host.env("FAKE_MARK_LOG", "ptxas error   : Entry function 'k' uses too much shared data");
    for arguments in ["matrix --image k.ptx", "inspect --load k.so", "warm k.so"] {
        let report = host.json(arguments);
        let causes = report.column("findings", "cause");
        assert!(
            causes[0] == "shared-memory-too-small" && !causes.contains(&"ptx-too-new"),
            "{arguments}: {causes:?}"
        );
    }
}

#[test]
fn a_surprise_is_reported_from_the_driver_that_gave_it() {
    let host = three_drivers().fault("cuModuleLoadDataEx", "status=300");
    for command in ["check", "matrix", "repro no-kernel-image"] {
        let report = host.json(&format!("{command} --driver-dir 590"));
        let findings = report.list("findings").iter();
        let surprises: Vec<_> =
            findings.filter(|it| it["cause"] == "prediction-mismatch").collect();
        assert!(!surprises.is_empty(), "{command}: {:#}", report["findings"]);
        for finding in surprises {
            let line = finding["commands"][0].as_str().unwrap();
            assert!(line.contains(" --driver-dir ") && !line.contains("bringup"), "{line}");
        }
    }
}
