//! Links containers and their registration records into an ELF file.

use std::fs;
use std::path::Path;
use std::process::Command;

pub enum Part {
    Module(Vec<u8>),
    Linked(Vec<u8>),
    LinkInput(Vec<u8>),
    /// In `.nv_fatbin`, with no record.
    Unregistered(Vec<u8>),
    Data(Vec<u8>),
}

/// It works in `folder`, where `flags` can name other files.
pub fn link(mut compiler: Command, folder: &Path, flags: &[&str], parts: &[Part]) -> Vec<u8> {
    let mut source = String::new();
    for (index, part) in parts.iter().enumerate() {
        let (section, version, bytes) = match part {
            Part::Module(bytes) => (".nv_fatbin", 1, bytes),
            Part::Linked(bytes) => (".nv_fatbin", 2, bytes),
            Part::LinkInput(bytes) => ("__nv_relfatbin", 1, bytes),
            Part::Unregistered(bytes) => (".nv_fatbin", 0, bytes),
            Part::Data(bytes) => (".rodata", 0, bytes),
        };
        fs::write(folder.join(index.to_string()), bytes).unwrap();
        source +=
            &format!(".section {section},\"a\"\n.balign 8\npart{index}: .incbin \"{index}\"\n");
        if version > 0 {
            source += &format!(
                ".section .nvFatBinSegment,\"aw\"\n.balign 8\n.long 0x466243b1, {version}\n.quad part{index}, 0\n"
            );
        }
    }
    fs::write(folder.join("parts.s"), source).unwrap();
    let arguments = [&["-nostdlib", "-Wa,--noexecstack", "-o", "out", "parts.s"], flags].concat();
    assert!(compiler.args(arguments).current_dir(folder).status().unwrap().success());
    fs::read(folder.join("out")).unwrap()
}
