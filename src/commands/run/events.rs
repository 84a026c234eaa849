//! What the preloaded library wrote: one line of JSON for each event.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

use super::folder::SLOT_SIZE;
use super::result::Stage;
use crate::predict::Jit;
use crate::target::Capability;

/// Each process has its own limits, but there can be any number of processes.
const MAX_DISTINCT: usize = 50_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Failed,
    /// A kernel or handle that worked, after some failure in that process.
    Found,
    /// Time in the driver's compiler.
    Compiled,
    /// A slow load, where the compiler could not be timed.
    Slow,
    /// The driver started.
    Started,
    /// The library tried to open the driver.
    Wanted,
    /// The library holds a CUDA runtime.
    Runtime,
    /// The library asked for the calls by which runtimes load modules from CUDA 12 on.
    PublicLoader,
    /// The library registered a module with a shared runtime.
    Registered,
    /// The library was in the process when a handle failed.
    Loaded,
    /// The library was opened with `RTLD_DEEPBIND`.
    DeepBound,
    /// There was more to tell than there was room for.
    #[default]
    Overflow,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Event {
    pub kind: Kind,
    pub pid: u32,
    pub stage: Stage,
    pub call: String,
    pub code: i32,
    /// The file that holds the module; if none does, the one that made the call.
    pub library: Option<String>,
    /// `None` for a module that no file holds.
    pub offset: Option<usize>,
    /// 0 for a whole file, and where it is not known.
    pub size: usize,
    /// The name of the copy, of a module that no file holds.
    pub saved_as: Option<String>,
    /// Mangled.
    pub kernel: Option<String>,
    /// `CUDA_VISIBLE_DEVICES` where the driver did not start; the name that a library was opened by.
    pub detail: Option<String>,
    pub time_ns: u64,
    /// Tells one pending load from the next.
    pub began_ns: u64,
    pub free_bytes: Option<u64>,
    pub total_bytes: Option<u64>,
    pub major: Option<u32>,
    pub minor: Option<u32>,
    pub is_jit_forced: bool,
    pub is_jit_disabled: bool,
    /// The runtime loaded the module for a library that registered it.
    pub is_registered: bool,
    pub is_linked: bool,
    /// The runtime asked by itself, and the program may never want the kernel.
    pub is_eager: bool,
    /// The process was forked from one that had started the driver.
    pub is_forked: bool,
}

impl Event {
    pub fn parse(line: &[u8]) -> Option<Self> {
        let mut event: Self = serde_json::from_str(&String::from_utf8_lossy(line)).ok()?;
        // The loader's names are full of `..`.
        let resolved = event.library.as_ref().and_then(|path| fs::canonicalize(path).ok());
        event.library = resolved.map(|path| path.display().to_string()).or(event.library);
        Some(event)
    }

    pub fn capability(&self) -> Option<Capability> {
        Some(Capability::new(self.major?, self.minor?))
    }

    pub fn jit(&self) -> Jit {
        Jit { forced: self.is_jit_forced, disabled: self.is_jit_disabled }
    }

    /// Tells modules apart, in any process.
    pub fn module(&self) -> (Option<&str>, Option<usize>, usize) {
        (self.library.as_deref(), self.offset, if self.offset.is_some() { 0 } else { self.size })
    }

    /// Without what differs when the same thing happens again, or in another process.
    fn identity(&self) -> Self {
        let pid = if matches!(self.kind, Kind::Found | Kind::Loaded) { self.pid } else { 0 };
        Self { pid, saved_as: None, time_ns: 0, began_ns: 0, free_bytes: None, ..self.clone() }
    }
}

/// The first of several like events, with the time of them all.
pub struct Seen {
    pub event: Event,
    pub count: usize,
    /// The numbers of the first and the last among all events.
    pub first: usize,
    pub last: usize,
}

#[derive(Default)]
pub struct Events {
    seen: IndexMap<Event, Seen>,
    total: usize,
    pub is_incomplete: bool,
}

impl Events {
    pub fn read(path: &Path) -> Self {
        let mut events = Self::default();
        events.is_incomplete |= events.add_lines(path).is_err();
        events
    }

    fn add_lines(&mut self, path: &Path) -> io::Result<()> {
        let file = File::open(path)?;
        // A child that outlives the program may go on writing.
        let mut reader = BufReader::new((&file).take(file.metadata()?.len()));
        let mut line = Vec::new();
        while reader.by_ref().take(SLOT_SIZE as u64).read_until(b'\n', &mut line)? > 0 {
            self.add(Event::parse(&line).unwrap_or_default());
            line.clear();
        }
        Ok(())
    }

    pub fn add(&mut self, event: Event) {
        self.total += 1;
        let identity = event.identity();
        if let Some(seen) = self.seen.get_mut(&identity) {
            seen.event.time_ns = seen.event.time_ns.saturating_add(event.time_ns);
            (seen.count, seen.last) = (seen.count + 1, self.total);
        } else if event.kind == Kind::Overflow || self.seen.len() >= MAX_DISTINCT {
            self.is_incomplete = true;
        } else {
            let seen = Seen { event, count: 1, first: self.total, last: self.total };
            self.seen.insert(identity, seen);
        }
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Seen> + Clone {
        self.seen.values().filter(move |seen| seen.event.kind == kind)
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.of_kind(kind).next().is_some()
    }

    pub fn libraries(&self, kind: Kind) -> impl Iterator<Item = &str> + Clone {
        self.of_kind(kind).filter_map(|seen| seen.event.library.as_deref())
    }

    /// The runtimes from before CUDA 12, which load modules by calls that cannot be watched.
    pub fn old_runtimes(&self) -> impl Iterator<Item = &str> + Clone {
        let is_old = |path: &&str| !self.libraries(Kind::PublicLoader).any(|new| new == *path);
        self.libraries(Kind::Runtime).filter(is_old)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(17),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_line_that_is_cut_short_is_never_passed_over_in_silence(kept in 1_usize..40, times in 1_usize..9) {
            let line = |pid| format!("{{\"kind\":\"compiled\",\"pid\":{pid},\"time_ns\":5,\"offset\":64}}\n");
            let whole: String = (0..times).map(line).collect();
            let file = tempfile::NamedTempFile::new().unwrap();
            for (text, is_incomplete) in [(whole.clone(), false), (whole + &line(0)[..kept], true)] {
                fs::write(&file, text).unwrap();
                let events = Events::read(file.path());
                let totals: Vec<_> = events.of_kind(Kind::Compiled).map(|it| (it.count, it.event.time_ns)).collect();
                prop_assert_eq!((totals, events.is_incomplete), (vec![(times, 5 * times as u64)], is_incomplete));
            }
        }
    }
}
