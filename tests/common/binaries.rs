//! Host files that hold GPU code, laid out as nvcc lays them out.

use std::fs;
use std::io::{Cursor, Write};

use cuprobe::target::{Form, Target};

pub use super::link::Part;
use super::link::link;
use super::{built_in, compiler};

/// An uncompressed container of built-in images, each labelled as its name says.
pub fn fatbin(names: &[&str]) -> Vec<u8> {
    let entries = names.iter().map(|name| (name.rsplit('/').next().unwrap(), built_in(name)));
    container(&entries.collect::<Vec<_>>())
}

/// The same of any images, each after its label.
pub fn container(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    for (name, code) in entries {
        let target: Target = name.parse().unwrap();
        let size = (code.len() + 1).next_multiple_of(8) as u32;
        let version = cuprobe::image::Ptx::parse(code).and_then(|ptx| ptx.version());
        let version = version.map_or(0x1_0007, |version| version.major << 16 | version.minor);
        let kind = if target.form == Form::Ptx { 0x0101_0001 } else { 0x0101_0002 };
        let flags = if name.ends_with('a') { 0x10_0011 } else { 0x11 };
        let header = [
            kind,
            64,
            size,
            0,
            0,
            0,
            version,
            target.capability.number(),
            0,
            0,
            flags,
            0,
            0,
            0,
            0,
            0,
        ];
        body.extend(header.iter().flat_map(|field: &u32| field.to_le_bytes()));
        body.extend(code.iter().chain(&[0; 8]).take(size as usize));
    }
    [&0x0010_0001_BA55_ED50_u64.to_le_bytes()[..], &(body.len() as u64).to_le_bytes(), &body]
        .concat()
}

/// `mode` is the compiler's flag: `-shared` or `-c`.
pub fn elf(mode: &str, parts: &[Part]) -> Vec<u8> {
    linked(&[mode], parts, &[])
}

/// The same, with more `flags`, which can name `files` of other sources and libraries.
pub fn linked(flags: &[&str], parts: &[Part], files: &[(&str, &[u8])]) -> Vec<u8> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    link(compiler(), folder.path(), flags, parts)
}

/// Values of an ELF header's `e_machine`.
pub const X86_64: u16 = 62;
pub const AARCH64: u16 = 183;

pub fn for_processor(mut elf: Vec<u8>, machine: u16) -> Vec<u8> {
    elf[18..20].copy_from_slice(&machine.to_le_bytes());
    elf
}

/// A DLL whose only section holds these containers, with padding between them.
pub fn dll(containers: &[Vec<u8>]) -> Vec<u8> {
    let data = containers.join(&[0; 24][..]);
    let mut file = vec![0; 0x200];
    let size = (data.len() as u32).to_le_bytes();
    let fields: [(usize, &[u8]); 10] = [
        (0, b"MZ"),
        (0x3c, &[0x40]),
        (0x40, b"PE\0\0\x64\x86\x01"),
        (0x54, &[112, 0, 0x22, 0x20, 0x0b, 0x02]),
        (0xc8, b".nv_fatb"),
        (0xd0, &size),
        (0xd4, &[0, 0x10]),
        (0xd8, &size),
        (0xdc, &[0, 0x02]),
        (0xec, &[0x40, 0, 0, 0x40]),
    ];
    fields.iter().for_each(|(offset, bytes)| file[*offset..][..bytes.len()].copy_from_slice(bytes));
    [file, data].concat()
}

pub fn static_archive(members: &[Vec<u8>]) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for member in members {
        archive.extend(
            format!("{:<48}{:<10}`\n", "part.o/", member.len())
                .bytes()
                .chain(member.iter().copied()),
        );
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer
            .start_file(*name, zip::write::SimpleFileOptions::default().large_file(true))
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
