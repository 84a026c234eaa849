//! Runs the program, and afterwards reads the files that its events point to.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use indexmap::IndexSet;

use super::events::{Event, Events, Kind, Seen};
use super::folder::Folder;
use super::gaps;
use super::modules::{Examined, Modules};
use super::result::{Ending, FailureRecord, JitRecord, RunResult};
use super::result::{Gap, file_name};
use super::{failures, jit, stall};
use crate::commands::inspect::library::{Library, Question};
use crate::commands::inspect::{extract, setups, walk};
use crate::commands::options::Local;
use crate::gpu::{self, GpuRun};
use crate::host::python::Owner;
use crate::os::program::{self, Program};
use crate::predict::Platform;
use crate::predict::binary::{Setup, Verdict};
use crate::target::{Gpu, Target};

/// Each has its module read and expanded.
const MAX_FAILURES: usize = 100;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

pub struct Gathered {
    pub program: Vec<String>,
    pub ending: Ending,
    pub events: Events,
    pub gaps: Vec<Gap>,
    pub failures: Vec<Failure>,
    pub unlisted_failures: usize,
    pub jit: Vec<JitRecord>,
    /// The driver as cuprobe finds it; it is asked only if there is something to explain.
    pub local: GpuRun,
    pub setups: Vec<Setup>,
    pub libraries: Vec<Library>,
    /// The files whose modules may have been loaded, or refused, by calls that cannot be watched.
    pub unwatched: Vec<String>,
    pub owners: Vec<(String, Option<Owner>)>,
}

pub struct Failure {
    pub event: Event,
    pub platform: Option<Platform>,
    /// Without its bytes.
    pub module: Option<Examined>,
    pub is_recovered: bool,
    /// Where `--extract` wrote the module, or why it could not.
    pub extracted: Option<Result<String>>,
}

pub fn run(words: &[PathBuf], extract_into: Option<&Path>) -> Result<Gathered> {
    let (name, arguments) = words.split_first().context("name the program to run")?;
    let folder = Folder::new()?;
    let (ending, events, gaps) = match Program::start(name, arguments, &folder.library()) {
        Ok(program) => {
            let (ending, events) = watch(program, &folder)?;
            let gaps = gaps::find(name, &events);
            (ending, events, gaps)
        }
        Err(error) => {
            let code = if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN };
            let gap = Gap::NotStarted { reason: error.to_string() };
            (Ending { code, signal: None }, Events::default(), vec![gap])
        }
    };
    let mut failed = failures::asked_for(&events, ending.is_a_failure());
    let looks_at_eager_loads =
        failed.is_empty() && (ending.is_a_failure() || failures::has_used_a_failed_module(&events));
    let eager = events.of_kind(Kind::Failed).filter(|_| looks_at_eager_loads);
    let in_question: Vec<_> = failed.iter().copied().chain(eager).map(|it| &it.event).collect();
    let unwatched = unwatched(&events);

    let local = match in_question.is_empty() && unwatched.is_empty() {
        true => GpuRun::without_driver(),
        false => gpu::identify(&Local::default().scope())?,
    };
    let setups = setups::setups(gpus(&in_question, &local), None, &local, true);
    let slow = events.of_kind(Kind::Slow).map(|seen| &seen.event).filter(|event| event.is_linked);
    let in_files = in_question.iter().copied().chain(slow).filter(|event| event.offset.is_some());
    let paths = in_files.filter_map(|event| event.library.as_ref()).chain(&unwatched);
    let (libraries, setups) = read_libraries(paths.map(PathBuf::from).collect(), setups);
    let modules = Modules::new(&folder, &libraries);

    if looks_at_eager_loads {
        failed = failures::in_needed_modules(&events, &modules);
    }
    let examine = |seen: &&Seen| {
        let platform = platform(&seen.event, &setups);
        let mut module = modules.examine(&seen.event, platform.as_ref());
        let image = module.as_mut().map(|module| std::mem::take(&mut module.image));
        let save = |(folder, image): (_, Vec<u8>)| save(folder, &seen.event, &image);
        Failure {
            is_recovered: !ending.is_a_failure()
                && failures::is_recovered(seen, module.as_ref(), &events),
            extracted: extract_into.zip(image).map(save),
            event: seen.event.clone(),
            platform,
            module,
        }
    };
    let failures: Vec<_> = failed.iter().take(MAX_FAILURES).map(examine).collect();
    let unlisted_failures = failed.len() - failures.len();
    let jit = jit::totals(&events, &modules, only_compiling(&libraries, &unwatched));
    folder.close();
    let paths: IndexSet<_> = failures.iter().filter_map(|it| it.event.library.clone()).collect();
    Ok(Gathered {
        program: words.iter().map(|word| word.display().to_string()).collect(),
        owners: paths.into_iter().map(|path| (path.clone(), Owner::find(path.as_ref()))).collect(),
        ending,
        events,
        gaps,
        failures,
        unlisted_failures,
        jit,
        local,
        setups,
        libraries,
        unwatched,
    })
}

fn watch(program: Program, folder: &Folder) -> Result<(Ending, Events)> {
    let (running, ended) = mpsc::channel();
    let pending = folder.pending();
    // Without a thread there is only no message during a stall.
    let watcher = thread::Builder::new().spawn(move || stall::watch(&pending, &ended));
    let status = program.wait().context("cannot wait for the program")?;
    drop(running);
    let unfinished = watcher.ok().and_then(|watcher| watcher.join().ok()).unwrap_or_default();
    let mut events = Events::read(&folder.events());
    unfinished.into_iter().for_each(|event| events.add(event));
    let (code, signal) = program::exit_code(status);
    Ok((Ending { code, signal }, events))
}

/// A runtime that finds the driver too old gives up with no call that fails.
fn unwatched(events: &Events) -> Vec<String> {
    let gave_up = events.has(Kind::Wanted) && !events.has(Kind::Started);
    let is_shared = |path: &str| crate::files::library_name(file_name(path)).starts_with("cudart");
    let has_old_shared_runtime = events.old_runtimes().any(is_shared);
    let registered =
        events.libraries(Kind::Registered).filter(|_| gave_up || has_old_shared_runtime);
    let wanting = events.libraries(Kind::Wanted).filter(|_| gave_up);
    let all: IndexSet<_> = events.old_runtimes().chain(registered).chain(wanting).collect();
    all.into_iter().map(Into::into).collect()
}

/// Those on which something failed, or else all.
fn gpus(failures: &[&Event], local: &GpuRun) -> Vec<Gpu> {
    let named = |capability| {
        let same = local.gpus.iter().find(|gpu| gpu.capability == capability);
        same.map_or(Gpu { name: Target::cubin(capability).to_string(), capability }, |it| it.gpu())
    };
    match Gpu::distinct(failures.iter().filter_map(|event| event.capability()).map(named)) {
        gpus if gpus.is_empty() => Gpu::distinct(local.gpus.iter().map(|gpu| gpu.gpu())),
        gpus => gpus,
    }
}

fn read_libraries(paths: IndexSet<PathBuf>, gpus: Vec<Setup>) -> (Vec<Library>, Vec<Setup>) {
    let paths: Vec<_> = paths.into_iter().filter(|path| path.is_file()).collect();
    let named = paths.iter().cloned().collect();
    let question = Question { gpus, paths: named, names_kernels: true, keeps_contents: true };
    (walk::inspect(&paths, &question, |_| {}).libraries, question.gpus)
}

/// With the program's own JIT settings, which a script may have changed.
fn platform(event: &Event, setups: &[Setup]) -> Option<Platform> {
    let is_it = |setup: &&Setup| event.capability().is_none_or(|gpu| gpu == setup.gpu.capability);
    Some(setups.iter().find(is_it)?.platform.with_jit(event.jit()))
}

fn only_compiling<'a>(libraries: &'a [Library], unwatched: &[String]) -> Option<&'a str> {
    let mut compiling = libraries.iter().filter(|library| {
        unwatched.contains(&library.place.path)
            && library.judgements.iter().any(|(judgement, _)| judgement.verdict == Verdict::Jit)
    });
    compiling.next().filter(|_| compiling.next().is_none()).map(|it| it.place.path.as_str())
}

fn save(folder: &Path, event: &Event, image: &[u8]) -> Result<String> {
    extract::write_module(folder, event.library.as_deref().unwrap_or("module"), event.offset, image)
}

impl Gathered {
    pub fn owner(&self, event: &Event) -> Option<&Owner> {
        self.owners.iter().find(|(path, _)| Some(path) == event.library.as_ref())?.1.as_ref()
    }

    pub fn result(&self) -> RunResult {
        let record = |failure: &Failure| FailureRecord {
            library: failure.event.library.clone(),
            package: self.owner(&failure.event).map(|owner| owner.package.to_string()),
            offset: failure.event.offset,
            kernel: failure.kernel(),
            call: failure.event.call.clone(),
            stage: failure.event.stage,
            code: failure.event.code,
            predicted_code: failure.module.iter().find_map(|it| it.prediction.as_ref()?.code()),
            free_memory_bytes: failure.event.free_bytes,
            total_memory_bytes: failure.event.total_bytes,
            is_recovered: failure.is_recovered,
            extracted: failure.extracted.iter().flatten().next().cloned(),
        };
        RunResult {
            program: self.program.clone(),
            ending: self.ending,
            failures: self.failures.iter().map(record).collect(),
            unlisted_failures: self.unlisted_failures,
            jit: self.jit.clone(),
            unseen: self.gaps.clone(),
        }
    }
}

impl Failure {
    /// Demangled. Where the call names none, the module's only kernel.
    pub fn kernel(&self) -> Option<String> {
        let named = self.event.kernel.as_ref().map(|name| {
            let symbol = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
            symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or(name.clone())
        });
        let only = self.module.iter().find(|module| module.kernel_count == 1);
        named.or_else(|| only?.kernels.first().cloned())
    }
}
