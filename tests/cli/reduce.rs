//! `reduce`, with a test driver that fails on a mark.

mod user_test;

use std::fs;

use serde_json::json;

use crate::bench::assert_refused;
use crate::common::binaries::{Part, container, elf, fatbin};
use crate::common::{EXCLUSIVE_MODE, H100, Host, Report, built_in};
use crate::kits::build_and_run;

pub const MARK: &str = "add.planted";
const HEADER: &str = ".version 7.8\n.target sm_80\n.address_size 64\n";
const LOG: &str = "ptxas application ptx input, line %zu; error   : Unknown modifier '.planted'";
const SM_90: &str = "cubin/12.9/sm_90";

/// The twelfth kernel has the statement.
fn ptx_with(statement: &str) -> String {
    let kernel = |number| {
        let own = if number == 12 { statement } else { "" };
        let filler = "\tadd.s32 %r1, %r1, 1;\n".repeat(20);
        format!(
            ".visible .entry kernel_{number}(.param .u32 n)\n{{\n\t.reg .b32 %r<2>;\n{filler}{own}{filler}\tret;\n}}\n"
        )
    };
    HEADER.to_owned() + &(0..30).map(kernel).collect::<String>()
}

pub fn faulty_ptx() -> String {
    ptx_with("\tadd.planted.s32 %r1, %r1, 2;\n")
}

pub fn packed(ptx: &[u8]) -> Vec<u8> {
    container(&[("compute_80", ptx)])
}

pub fn marked(mark: &str, fault: &str) -> Host {
    Host::h100().env("FAKE_MARK", mark).fault("marked", fault).env("FAKE_MARK_LOG", LOG)
}

fn result(host: &Host, report: &Report) -> Vec<u8> {
    let bytes = fs::read(host.path(report["reduced"]["path"].as_str().unwrap())).unwrap();
    assert_eq!(report["reduced"]["bytes_after"], bytes.len());
    bytes
}

pub fn least_ptx() -> Vec<u8> {
    format!("{HEADER}.entry kernel_12()\n{{\nadd.planted.s32 %r1, %r1, 2;\n}}\n").into()
}

#[track_caller]
fn assert_the_program_shows(host: &Host, words: &str) {
    let run = build_and_run(host, "kit");
    assert!(run.code == 0 && run.stdout.contains(words), "{run:?}");
}

#[test]
fn a_library_becomes_one_statement_and_no_kernel_is_launched() {
    let (sound, faulty) = (ptx_with(""), faulty_ptx());
    let entries = [("compute_70", sound.as_bytes()), ("compute_80", faulty.as_bytes())];
    let modules =
        [fatbin(&[SM_90]), packed(sound.as_bytes()), container(&entries), fatbin(&[SM_90])];
    let library = elf("-shared", &modules.map(Part::Module));
    let host = marked(MARK, "status=218").fault("cuLaunchKernel", "crash").file("lib.so", &library);
    let report = host.json("reduce lib.so --emit kit --jobs 3").assert(0, &[]);
    assert_eq!(String::from_utf8(result(&host, &report)), String::from_utf8(least_ptx()));
    assert_eq!(
        report["fault"],
        json!({"kind": "status", "stage": "load", "code": 218, "message": "Unknown modifier '.planted'"})
    );
    assert_eq!(report["kernels"], json!(["kernel_12"]));
    assert!(
        library[report["module_offset"].as_u64().unwrap() as usize..]
            .starts_with(&container(&entries))
    );
    assert_eq!(report["emitted"], json!(["kit/README.txt", "kit/repro.c", "kit/reduced.ptx"]));
    assert_eq!(host.path("kit").read_dir().unwrap().count(), 3);
    assert_eq!(fs::read(host.path("lib.so")).unwrap(), library);
    assert_the_program_shows(&host, "gave 218");
}

#[test]
fn the_cubin_that_kills_the_loader_is_found_among_healthy_ones() {
    let killer = [built_in(SM_90), MARK.as_bytes()].concat();
    let entries =
        [("sm_80", built_in("cubin/11.8/sm_80")), ("sm_90", &killer), ("sm_90", built_in(SM_90))];
    let modules = [fatbin(&[SM_90]), container(&entries), fatbin(&[SM_90])];
    let host = marked(MARK, "crash").file("all.fatbin", modules.concat());
    let report = host.json("reduce all.fatbin --emit kit").assert(0, &[]);
    assert!(
        result(&host, &report).starts_with(&killer)
            && report["reduced"]["path"] == "kit/reduced.cubin"
    );
    assert_eq!(report["fault"]["ending"], "died of SIGSEGV");
    assert_the_program_shows(&host, "died of signal 11");
}

#[test]
fn a_linked_module_comes_with_the_record_that_lists_its_stripped_input() {
    let (module, alone) =
        (fatbin(&["cubin/11.8/sm_70", "cubin/11.8/sm_80"]), fatbin(&["cubin/11.8/sm_70"]));
    let mut parts = Vec::from_iter((0..20).map(|_| Part::Module(fatbin(&[SM_90]))));
    parts.insert(9, Part::Linked(module.clone()));
    parts.push(Part::LinkInput(vec![0; 64]));
    let host = marked(MARK, "").replay(&module, "200").replay(&alone, "200");
    let host = host.file("lib.so", elf("-shared", &parts));
    let report =
        host.json("reduce lib.so --emit kit --strict").assert(0, &["stripped-link-inputs"]);
    let report =
        report.says("nothing of 20 other modules").advises(&["cuprobe inspect --load lib.so"]);
    assert_eq!((result(&host, &report), &report["fault"]["code"]), (alone, &json!(200)));
    assert!(
        fs::read_to_string(host.path("kit/repro.c"))
            .unwrap()
            .contains("load_linked(linked_record(\"reduced.fatbin\"")
    );
    assert_the_program_shows(&host, "cuLibraryGetModule gave 200");
}

#[test]
fn a_fault_of_the_container_keeps_its_container() {
    let magic = String::from("\x01\x01\x40");
    let host = marked(&magic, "status=999").file("k.fatbin", packed(faulty_ptx().as_bytes()));
    let report = host.json("reduce k.fatbin --emit kit").assert(0, &[]);
    assert_eq!(result(&host, &report), packed(HEADER.as_bytes()));
}

#[test]
fn compressed_ptx_is_expanded_and_cut() {
    for name in ["fatbin/zstd-ptx", "fatbin/lz4-ptx"] {
        let host =
            marked("xor.b32", "status=218").replay(built_in(name), "218").file("k", built_in(name));
        let host = host.env("FAKE_MARK_LOG", "").fault("cuModuleLoadDataEx", "status=218");
        let report = host.json("reduce k --emit kit").assert(0, &[]);
        assert!(
            result(&host, &report).starts_with(b".version")
                && report["reduced"]["bytes_after"].as_u64() < Some(60)
        );
    }
}

#[test]
fn a_fault_at_lookup_is_shown_by_looking_that_kernel_up() {
    let host =
        marked(MARK, "").fault("cuModuleGetFunction", "status=300").file("k.ptx", ptx_with(""));
    let report = host.json("reduce k.ptx --emit kit").assert(0, &[]);
    assert_eq!((&report["fault"]["stage"], report.list("kernels").len()), (&json!("lookup"), 1));
    assert_the_program_shows(&host, "cuModuleGetFunction gave 300");
}

#[test]
fn a_hang_and_a_slow_load_are_faults() {
    let small = format!("{HEADER}.entry k() {{ ret; }}\n// {MARK}\n");
    for (option, kind, words) in
        [("--timeout 0.2", "hang", "signal 14"), ("--slower-than 0.2", "slow", "it stalled")]
    {
        let host = marked(MARK, "hang").timing_out_only_in_hangs().file("k.ptx", &small);
        let report = host.json(&format!("reduce k.ptx --emit kit {option}")).assert(0, &[]);
        assert_eq!(
            (result(&host, &report), &report["fault"]["kind"]),
            (format!("{HEADER}// {MARK}\n").into(), &json!(kind))
        );
        assert_the_program_shows(&host, words);
    }
}

#[test]
fn an_exclusive_gpu_has_one_trial_at_a_time() {
    let host = marked(MARK, "status=218")
        .gpus(&[(H100, "9.0", EXCLUSIVE_MODE)])
        .file("k.ptx", faulty_ptx());
    assert_eq!(
        result(&host, &host.json("reduce k.ptx --emit kit --jobs 4").assert(0, &[])),
        least_ptx()
    );
}

#[test]
fn a_file_that_does_not_always_fail_is_no_answer() {
    let library = elf("-shared", &[Part::Module(fatbin(&[SM_90]))]);
    for (host, file, words) in [
        (marked(MARK, "status=218"), "sound.ptx", "sound.ptx does not fail: it loads"),
        (marked(MARK, "status=218"), "lib.so", "1 module for this GPU showed no fault"),
        (marked(MARK, "status=218 call=1"), "k.ptx", "only sometimes: in 1 of 4 tries"),
        (marked(MARK, "status=221"), "k.ptx", "A trial could not be run"),
    ] {
        let host = host
            .file("k.ptx", faulty_ptx())
            .file("sound.ptx", ptx_with(""))
            .file("lib.so", &library);
        let report = host
            .json(&format!("reduce {file} --emit kit"))
            .assert(2, &["not-measured"])
            .says(words);
        assert!(report["reduced"].is_null() && !host.path("kit").exists());
    }
    Host::empty()
        .file("k.ptx", HEADER)
        .json("reduce k.ptx --emit kit")
        .assert(2, &["driver-missing"]);
}

#[test]
fn what_is_no_image_and_a_folder_in_use_are_refused() {
    let host =
        Host::h100().file("notes", "words").file("empty", "").file("old/reduced.ptx", HEADER);
    assert_refused(&host.run("reduce notes --emit kit"), "no fatbin, cubin or PTX");
    assert_refused(&host.run("reduce empty --emit kit"), "is empty");
    assert_refused(&host.run("reduce absent --emit kit"), "absent");
    assert_refused(&host.run("reduce old/reduced.ptx --emit old"), "is there already");
    assert_refused(&host.run("reduce old/reduced.ptx --emit kit -o old/reduced.ptx"), "also reads");
    assert!(host.state("journal").is_empty());
}

#[test]
fn a_line_number_in_the_message_is_no_part_of_the_fault() {
    let log = "ptxas fatal   : Unexpected non-ASCII character encountered on line %zu";
    let host = marked(MARK, "status=218").env("FAKE_MARK_LOG", log).file("k.ptx", faulty_ptx());
    assert_eq!(result(&host, &host.json("reduce k.ptx --emit kit").assert(0, &[])), least_ptx());
}

#[test]
fn an_image_that_should_load_is_not_swapped_for_one_that_should_not() {
    let all = fatbin(&["cubin/11.8/sm_35", SM_90, "cubin/11.8/sm_80"]);
    let host = Host::h100().fault("cuModuleLoadDataEx", "status=209").file("k", all);
    assert!(
        result(&host, &host.json("reduce k --emit kit").assert(0, &[]))
            .starts_with(built_in(SM_90))
    );
}

#[test]
fn a_refusal_by_the_rules_is_not_passed_off_as_a_driver_bug() {
    let too_new = faulty_ptx().replace(".version 7.8", ".version 9.2");
    let elsewhere = fatbin(&["cubin/11.8/sm_70", "cubin/11.8/sm_80"]);
    let library = elf("-shared", &[Part::Module(elsewhere.clone())]);
    let cases: [(&[u8], &str, &[&str]); 6] = [
        (too_new.as_bytes(), "status=222", &["ptx-too-new"]),
        (&elsewhere, "status=209", &["gpu-not-targeted"]),
        (&library, "status=209", &["gpu-not-targeted"]),
        (&library, "status=200", &[]),
        (&library, "crash", &[]),
        (built_in(SM_90), "status=209", &[]),
    ];
    for (file, fault, causes) in cases {
        let host = Host::h100().fault("cuModuleLoadDataEx", fault).file("k", file);
        let report = host.json("reduce k --emit kit --strict").assert(0, causes);
        let notes = fs::read_to_string(host.path("kit/README.txt")).unwrap();
        assert_eq!(notes.contains("Expected: it loads"), causes.is_empty(), "{notes}");
        for finding in report.list("findings") {
            assert!(finding["commands"].as_array().unwrap().contains(&json!("cuprobe inspect k")));
        }
    }
}

#[test]
fn the_driver_is_not_cleared_of_a_fault_that_was_not_the_one_predicted() {
    let too_new = faulty_ptx().replace(".version 7.8", ".version 9.2");
    let shared = "ptxas error   : Entry function 'k' uses too much shared data";
    for (host, file) in [
        (marked(MARK, "status=222").env("FAKE_MARK_LOG", shared), too_new.clone()),
        (marked(MARK, "").fault("cuModuleGetFunction", "status=222"), too_new),
        (marked(MARK, "status=218"), faulty_ptx() + ".entry other() { frobnicate; }\n"),
    ] {
        host.file("k.ptx", file).json("reduce k.ptx --emit kit").assert(0, &[]);
    }
}

#[test]
fn a_refusal_is_not_swapped_for_one_of_another_cause() {
    let host =
        Host::h100().env("CUDA_FORCE_PTX_JIT", "1").fault("cuModuleLoadDataEx", "status=209");
    let host = host.file("k", fatbin(&["cubin/11.8/sm_80", SM_90]));
    let report = host.json("reduce k --emit kit").assert(0, &["jit-forced"]);
    assert_eq!(result(&host, &report), fatbin(&[SM_90]));
}
