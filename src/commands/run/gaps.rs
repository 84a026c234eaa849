//! What could not be watched.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use object::elf::{FileHeader64, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};

use super::events::{Events, Kind};
use super::result::Gap;
use crate::os::program;

pub fn find(name: &Path, events: &Events) -> Vec<Gap> {
    let mut gaps = Vec::from_iter(program::find(name).and_then(|file| of_program(&file)));
    let deep_bound = events.of_kind(Kind::DeepBound).map(|seen| &seen.event);
    let hiding = deep_bound.filter(|event| match (&event.library, &event.detail) {
        (Some(path), _) => uses_cuda(path.as_ref()),
        // The driver's own parts make no call that is watched.
        (None, name) => !name.as_ref().is_some_and(|name| name.starts_with("libnvidia-")),
    });
    let paths = hiding.filter_map(|event| event.library.clone().or(event.detail.clone()));
    gaps.extend(paths.map(|path| Gap::DeepBound { path }));
    let has_calls = [Kind::Started, Kind::Failed].into_iter().any(|kind| events.has(kind));
    gaps.extend((gaps.is_empty() && !has_calls).then_some(Gap::NoCudaCall));
    gaps.extend(events.is_incomplete.then_some(Gap::Incomplete));
    gaps
}

fn of_program(file: &Path) -> Option<Gap> {
    let path = file.display().to_string();
    if program::is_privileged(file) {
        return Some(Gap::Privileged { path });
    }
    let data = &ReadCache::new(File::open(file).ok()?);
    let header = FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, data).ok()?;
    let has_a_loader = segments.iter().any(|segment| segment.p_type(endian) == PT_INTERP);
    (!has_a_loader).then_some(Gap::Static { path })
}

/// Whether it names one of the libraries that are watched. Maths libraries open their own parts this
/// way, and are no gap. A path that was only tried has no file.
fn uses_cuda(library: &Path) -> bool {
    let names = aho_corasick::AhoCorasick::new(["libcuda", "libcudnn", "libcublas"]);
    let search = |file: File| {
        let size = file.metadata().ok()?.len();
        names.ok()?.stream_find_iter(file.take(size)).next()
    };
    library.is_file() && File::open(library).map_or(true, |file| search(file).is_some())
}
