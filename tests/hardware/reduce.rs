//! `reduce` and `--driver-dir` on a real driver.

use std::fs;
use std::process::Command;

use cuprobe::builtin;
use serde_json::Value;
use tempfile::TempDir;

use crate::link::{Part, link};
use crate::{cuprobe, list};

/// Also builds and runs the kit's program, which exits 0 only if it shows the same fault.
fn reduce(file: &[u8]) -> (Value, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let [input, kit] = ["input", "kit"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&input, file).unwrap();
    let (code, report) = cuprobe(&["reduce", &input, "--emit", &kit, "--strict"], &[]);
    assert_eq!(code, 0, "{report:#}");
    let script = "gcc repro.c -o repro -ldl && ./repro";
    assert!(Command::new("sh").args(["-c", script]).current_dir(kit).status().unwrap().success());
    (report, folder)
}

fn healthy_fatbin() -> Vec<u8> {
    let images = builtin::images("9.0".parse().unwrap());
    images.into_iter().find(|it| it.name == "fatbin/cubins-only").unwrap().bytes.into_owned()
}

#[test]
#[ignore = "needs a GPU of capability 9.0 or later, and gcc"]
fn a_faulty_statement_in_compiled_ptx_is_isolated() {
    let text = String::from_utf8_lossy(builtin::bringup_image("bringup/12.9/compute_90"));
    let (before, after) = text.split_at(text.len() / 2);
    let faulty = [before, &after.replacen("add.s32", "add.planted.s32", 1)].concat();
    let (report, _) = reduce(faulty.as_bytes());
    assert_eq!(report["fault"]["code"], 218);
    assert!(report["reduced"]["bytes_after"].as_u64() < Some(400), "{report:#}");
}

#[test]
#[ignore = "needs a GPU of capability 9.0, and gcc"]
fn the_cubin_that_kills_the_loader_is_found_among_healthy_ones() {
    let healthy = healthy_fatbin();
    let mut killer = healthy.clone();
    for at in (0..healthy.len()).filter(|&at| healthy[at..].starts_with(b"\x7fELF")) {
        killer[at + 0x28..][..8].copy_from_slice(&(1_u64 << 40).to_le_bytes());
    }
    let (report, _) = reduce(&[healthy.repeat(9), killer, healthy.repeat(9)].concat());
    assert_eq!(
        (&report["fault"]["kind"], &report["module_offset"]),
        (&"crash".into(), &(9 * healthy.len()).into())
    );
}

/// The module and the input are those of `repro invalid-image`, among 40 healthy modules.
/// Gives the library, and that module's offset in it.
fn library_with_a_stripped_link_input() -> (Vec<u8>, usize) {
    let folder = tempfile::tempdir().unwrap();
    let kit = folder.path().join("kit");
    cuprobe(&["repro", "invalid-image", "--device", "0", "--emit", kit.to_str().unwrap()], &[]);
    let read = |name| fs::read(kit.join(name)).unwrap();
    let linked = [Part::Linked(read("module.fatbin")), Part::LinkInput(read("stripped-input.bin"))];
    let healthy = || (0..20).map(|_| Part::Module(healthy_fatbin()));
    let parts: Vec<_> = healthy().chain(linked).chain(healthy()).collect();
    let library = link(Command::new("gcc"), folder.path(), &["-shared"], &parts);
    let offset = memchr::memmem::find(&library, &read("module.fatbin")).unwrap();
    (library, offset)
}

#[test]
#[ignore = "needs a GPU of capability 9.0, and gcc"]
fn a_module_with_stripped_link_inputs_is_isolated_from_many_with_its_record() {
    let (library, offset) = library_with_a_stripped_link_input();
    let (report, folder) = reduce(&library);
    assert_eq!(report["fault"]["code"], 200);
    assert_eq!(report["module_offset"], offset);
    let reduced = fs::read(folder.path().join("kit/reduced.fatbin")).unwrap();
    assert!(reduced.len() < healthy_fatbin().len());
    assert!(folder.path().join("kit/link-input-1.bin").exists());
}

#[test]
#[ignore = "needs a data-centre GPU, and newer drivers in CUPROBE_DRIVER_DIRS"]
fn other_drivers_treat_every_image_as_predicted() {
    let folders = std::env::var("CUPROBE_DRIVER_DIRS").expect("see docs/building.md");
    let folders: Vec<_> = folders.split(':').collect();
    let (code, report) =
        cuprobe(&[&["matrix", "--strict", "--driver-dir"], &folders[..]].concat(), &[]);
    assert_eq!(
        (code, list(&report, "drivers").len()),
        (0, folders.len() + 1),
        "{:#}",
        report["findings"]
    );
    let mut images = list(&report, "drivers").iter().flat_map(|driver| list(driver, "images"));
    assert!(images.all(|image| image["agrees"] == true));
}
