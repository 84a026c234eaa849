//! Verdicts on libraries.

mod machines;
mod packages;

use serde_json::json;

use crate::common::binaries::Part::{Data, LinkInput, Linked, Module, Unregistered};
use crate::common::binaries::{Part, dll, elf, fatbin, static_archive, zip};
use crate::common::{Host, Report, built_in};

const SM_70: &str = "cubin/11.8/sm_70";
const SM_80: &str = "cubin/11.8/sm_80";
const SM_90: &str = "cubin/11.8/sm_90";
const PTX_70: &str = "ptx/11.8/compute_70";

fn inspect(file: Vec<u8>, flags: &str) -> Report {
    Host::empty().file("input", file).json(&format!("inspect input {flags}"))
}

fn library(parts: &[Part], flags: &str) -> Report {
    inspect(elf("-shared", parts), flags)
}

#[track_caller]
fn assert_verdict(report: &Report, verdict: &str, code: i32) {
    let first = &report["verdicts"][0];
    assert_eq!((&first["verdict"], &first["code"]), (&json!(verdict), &json!(code)));
}

#[test]
fn no_driver_is_advised_for_new_ptx_that_is_for_a_later_gpu() {
    let on = |gpu| {
        inspect(built_in("ptx/13.5/compute_120").into(), &format!("--gpu {gpu} --driver 580"))
    };
    let report = on("h100").assert(1, &["ptx-too-new"]).says("A newer driver alone will not help");
    assert!(report["verdicts"][0]["oldest_driver"].is_null());
    let report = on("rtx5090").assert(1, &["ptx-too-new"]).says("update to a CUDA 13.5 driver");
    assert!(!report["verdicts"][0]["oldest_driver"].is_null());
}

#[test]
fn each_verdict_has_its_exit_code() {
    let parts = [Module(fatbin(&[SM_70, SM_80, PTX_70])), Module(fatbin(&[SM_70, SM_80]))];
    for (gpu, verdict, code, cause) in [
        ("a100", "runs", 0, None),
        ("h100", "partial", 209, Some("gpu-not-targeted")),
        ("gtx1080", "fails", 209, Some("gpu-not-targeted")),
    ] {
        let exit = i32::from(verdict == "fails");
        assert_verdict(
            &library(&parts, &format!("--gpu {gpu}")).assert(exit, cause.as_slice()),
            verdict,
            code,
        );
    }
    let jit = library(&parts[..1], "--gpu h100 --gpu a100").assert(0, &["slow-jit"]);
    assert_verdict(&jit, "jit", 0);
    assert_eq!(jit["verdicts"][0]["jit_bytes"], (built_in(PTX_70).len() + 1).next_multiple_of(8));
    assert_eq!(jit["verdicts"][1]["verdict"], "runs");
    assert_eq!(jit["libraries"][0]["images"], json!({"sm_70": 1, "sm_80": 1, "compute_70": 1}));
}

#[test]
fn the_driver_must_do_for_the_toolkit_and_for_the_ptx() {
    let parts = [Module(fatbin(&["cubin/12.9/sm_80", "ptx/12.9/compute_80"]))];
    assert_verdict(
        &library(&parts, "--gpu a100 --driver 470")
            .assert(1, &["driver-too-old"])
            .says("525.60.13"),
        "fails",
        35,
    );
    assert_verdict(&library(&parts, "--gpu a100 --driver 535").assert(0, &[]), "runs", 0);
    assert_verdict(
        &library(&parts, "--gpu h100 --driver 535").assert(1, &["ptx-too-new"]).says("575.51.03"),
        "fails",
        222,
    );
}

#[test]
fn a_linked_module_needs_a_cubin_or_its_link_inputs() {
    let with =
        |input| [Module(fatbin(&[SM_70, PTX_70])), Linked(fatbin(&[SM_70])), LinkInput(input)];
    assert_verdict(&library(&with(fatbin(&[PTX_70])), "--gpu a100"), "jit", 0);
    assert_verdict(&library(&with(fatbin(&[SM_70])), "--gpu a100"), "partial", 209);
    assert_verdict(&library(&with(vec![0; 64]), "--gpu v100").assert(0, &[]), "runs", 0);
    let stripped = library(&with(vec![0; 64]), "--gpu a100").assert(1, &["stripped-link-inputs"]);
    assert_verdict(&stripped.says("cuprobe_probe"), "fails", 200);
}

#[test]
fn specialised_empty_and_unregistered_modules_raise_no_alarm() {
    let parts = [
        Module(fatbin(&[SM_70, SM_80, SM_90])),
        Module(fatbin(&["cubin/12.9/sm_90a"])),
        Module(fatbin(&[])),
        Unregistered(fatbin(&[SM_70, SM_90])),
        Data([&b"\x50\xed\x55\xba by chance"[..], &fatbin(&[SM_90]), built_in(SM_90)].concat()),
    ];
    let report = library(&parts, "--gpu a100").assert(0, &[]);
    let found = &report["libraries"][0];
    assert_eq!(
        ["deciding_modules", "specialised_modules", "embedded_cubins"]
            .map(|field| found[field].as_u64()),
        [1, 2, 1].map(Some)
    );
    assert_eq!(found["images"], json!({"sm_70": 2, "sm_80": 1, "sm_90": 3, "sm_90a": 1}));
}

#[test]
fn every_kind_of_file_is_known_by_its_content() {
    let object = || elf("-c", &[Module(fatbin(&[SM_80]))]);
    for (file, count) in [
        (built_in(SM_80).to_vec(), 1),
        (fatbin(&[SM_80]), 1),
        (object(), 1),
        (elf("-c", &[LinkInput(fatbin(&[SM_80]))]), 1),
        (static_archive(&[object(), b"odd".to_vec(), object()]), 2),
        (dll(&[fatbin(&[SM_80]), fatbin(&[SM_80])]), 2),
        (zip(&[("outer.txt", &zip(&[("inner.txt", &object())]))]), 1),
    ] {
        let report = inspect(file, "--gpu rtx3090 --gpu h100").assert(1, &["gpu-not-targeted"]);
        assert_eq!(report.column("verdicts", "verdict"), ["runs", "fails"]);
        assert_eq!(report["libraries"][0]["images"], json!({"sm_80": count}));
    }
    assert_verdict(&inspect(built_in(PTX_70).to_vec(), "--gpu h100"), "jit", 0);
}

#[test]
fn a_wheel_takes_its_worst_library_but_the_best_alternative() {
    let (old, new) = (fatbin(&[SM_70]), fatbin(&[SM_80]));
    let alternatives =
        inspect(zip(&[("p/libk_cuda102.so", &old), ("p/libk_cuda118.so", &new)]), "--gpu a100");
    assert!(alternatives["summary"].as_str().unwrap().contains("Not counted: 1 file"));
    assert_eq!(
        alternatives.assert(0, &[]).column("libraries", "path"),
        ["p/libk_cuda102.so", "p/libk_cuda118.so"]
    );
    let both_needed = inspect(zip(&[("p/libfft.so", &old), ("p/libblas.so", &new)]), "--gpu a100");
    both_needed.assert(1, &["gpu-not-targeted"]).says("p/libfft.so");
}

#[test]
fn without_a_gpu_named_it_uses_the_local_one_or_shows_a_table() {
    assert_eq!(inspect(fatbin(&[SM_80]), "").assert(0, &[]).list("verdicts").len(), 11);
    let local = Host::h100()
        .file("input", fatbin(&[SM_80]))
        .json("inspect input")
        .assert(1, &["gpu-not-targeted"]);
    assert_eq!(local.column("verdicts", "gpu"), ["sm_90"]);
}

#[test]
fn load_sets_the_drivers_answers_beside_the_predictions() {
    let modules = [fatbin(&[SM_80, SM_90]), fatbin(&[SM_80])];
    let host = |first| {
        let library = elf("-shared", &modules.clone().map(Module));
        Host::h100().file("input", library).replay(&modules[0], first).replay(&modules[1], "209")
    };
    let load = host("sm_90").json("inspect input --load").assert(0, &[])["loads"][0].clone();
    assert_eq!(
        ["modules", "loaded", "agreeing"].map(|field| load[field].as_u64()),
        [2, 1, 2].map(Some)
    );
    host("200")
        .json("inspect input --load")
        .assert(1, &["prediction-mismatch"])
        .says("predicted 0, observed 200");
    let crashed =
        host("sm_90").fault("cuLibraryLoadData", "crash call=1").json("inspect input --load");
    assert_eq!(crashed.assert(1, &["driver-crash"])["loads"][0]["agreeing"], 1);
    inspect(fatbin(&[SM_80]), "--load").assert(1, &["driver-missing"]);
}

#[test]
fn one_fit_is_enough_among_single_target_modules_in_the_data() {
    let stub = fatbin(&["cubin/11.8/sm_52"]);
    let at = memchr::memmem::find_iter(&stub, b"\x12\x10").collect::<Vec<_>>();
    let mut without_kernel = stub.clone();
    // A symbol's info and other bytes: a global function that is a kernel, and then is not.
    at.into_iter().for_each(|offset| without_kernel[offset + 1] = 0);
    let mut lto = fatbin(&[SM_90]);
    lto[16] = 8;
    let parts = [
        Unregistered(without_kernel),
        Data(fatbin(&[SM_80])),
        Data(fatbin(&[SM_70])),
        Data(fatbin(&[PTX_70])),
        Data(lto),
    ];
    let report = library(&parts, "--gpu a100 --gpu h100 --gpu gtx750ti");
    assert_eq!(report.column("verdicts", "verdict"), ["runs", "jit", "fails"]);
    assert_verdict(&library(&parts[..1], "--gpu a100").assert(0, &[]), "runs", 0);
}

#[test]
fn what_was_not_loaded_or_only_partly_runs_does_not_show_as_passed() {
    let module = fatbin(&[SM_90]);
    let host = Host::h100()
        .file("input", elf("-shared", &[Linked(module.clone()), LinkInput(module)]))
        .file("mixed", [fatbin(&[SM_70, SM_80, SM_90]), fatbin(&[SM_70, SM_90])].concat())
        .fault("cuLibraryLoadData", "status=801");
    host.json("inspect input --load --strict").assert(1, &["not-measured"]).says("1 of 1 module");
    for (arguments, group) in [("input --load", "loads"), ("mixed --gpu a100", "libraries")] {
        let metrics = host.run(&format!("inspect {arguments} --format prometheus")).stdout;
        assert!(
            metrics.contains(&format!("group=\"{group}\",outcome=\"skipped\"}} 1")),
            "{metrics}"
        );
    }
}
