//! Why a cuDNN or cuBLAS handle failed. The status says little, so the moment decides.

use std::collections::BTreeSet;
use std::path::Path;

use crate::commands::run::events::Kind;
use crate::commands::run::failures::status;
use crate::commands::run::gather::{Failure, Gathered};
use crate::commands::run::result::file_name;
use crate::cuda::Api;
use crate::finding::failure::{LITTLE_MEMORY, cause_of};
use crate::finding::{Cause, Confidence, Finding};
use crate::host::Library;
use crate::text::{bytes, shell_path};

/// The frameworks that take most of a GPU's memory as they start, and the setting that stops each.
const FRAMEWORKS: [(&str, &str, &str); 2] = [
    ("libtensorflow_framework", "TensorFlow", "export TF_FORCE_GPU_ALLOW_GROWTH=true"),
    ("xla_cuda_plugin", "JAX", "export XLA_PYTHON_CLIENT_PREALLOCATE=false"),
];

pub fn finding(gathered: &Gathered, Failure { event, .. }: &Failure) -> Finding {
    let status = status(event);
    let library = if status.api == Api::Cudnn { Library::Cudnn } else { Library::Cublas };
    let path = event.library.as_deref().unwrap_or_default();
    let loaded = gathered.events.of_kind(Kind::Loaded).filter(|seen| seen.event.pid == event.pid);
    let loaded: Vec<_> = loaded.filter_map(|seen| seen.event.library.as_deref()).collect();
    let own_prefix = format!("lib{}", library.id());
    let parts = || loaded.iter().filter(|part| file_name(part).starts_with(&own_prefix));
    let folders: BTreeSet<_> = parts().map(|part| Path::new(part).parent()).collect();
    let is_short = event.free_bytes.is_some_and(|free| free < LITTLE_MEMORY);
    let test = format!("cuprobe check --{} {}", library.id(), shell_path(path));

    let finding = match cause_of(status) {
        Some(Cause::MemoryExhausted) => out_of_memory(library, &loaded),
        None if is_short => out_of_memory(library, &loaded).confidence(Confidence::Likely),
        None if folders.len() > 1 => Finding::new(
            Cause::LibraryConflict,
            format!("{library} is loaded from more than one place"),
        )
        .confidence(Confidence::Likely)
        .with_commands(["cuprobe doctor"]),
        Some(cause) => Finding::new(cause, format!("{library} gave the program no handle"))
            .with_commands([test]),
        None => Finding::new(Cause::DriverError, format!("{library} gave the program no handle"))
            .confidence(Confidence::Possible)
            .fixed_by("test that copy alone, which tells whether it suits this GPU and driver:")
            .with_commands([test]),
    };
    let memory = match event.free_bytes.zip(event.total_bytes) {
        Some((free, total)) => {
            format!("The GPU had {} of {} free at that moment.", bytes(free), bytes(total))
        }
        None => "The GPU's free memory could not be read, as that thread had no context.".into(),
    };
    let package = gathered.owner(event).map(|owner| format!(" ({})", owner.package));
    let others = parts().filter(|part| folders.len() > 1 && **part != path);
    let mut evidence = vec![
        format!("{} gave {status}.", event.call),
        memory,
        format!("Library: {path}{}", package.unwrap_or_default()),
    ];
    evidence.extend(others.map(|part| format!("Also loaded: {part}")));
    evidence.extend(finding.evidence.clone());
    Finding { evidence, ..finding }
}

fn out_of_memory(library: Library, loaded: &[&str]) -> Finding {
    let summary = format!("The GPU had too little free memory for {library}");
    let finding = Finding::new(Cause::MemoryExhausted, summary);
    let is_loaded = |name: &str| loaded.iter().any(|path| file_name(path).starts_with(name));
    let present: Vec<_> = FRAMEWORKS.iter().filter(|(file, ..)| is_loaded(file)).collect();
    let names: Vec<_> = present.iter().map(|(_, name, _)| *name).collect();
    if present.is_empty() {
        return finding
            .fixed_by("use less memory in the program, or stop what else holds it:")
            .with_commands(Cause::MemoryExhausted.usual_commands());
    }
    let mut finding = finding
        .fixed_by(format!(
            "stop {} from taking most of the memory at the start:",
            names.join(" and ")
        ))
        .with_commands(present.iter().map(|(.., setting)| *setting));
    finding.fix.push("stop what else holds the memory; `nvidia-smi` lists it.".into());
    finding
}
