//! Tells the failures that matter from those that a healthy program shrugs off.

use std::collections::HashSet;

use super::events::{Event, Events, Kind, Seen};
use super::modules::{Examined, Modules};
use super::result::Stage;
use crate::cuda::{Api, Status};
use crate::image::binary::short_kernel_name;

pub const INVALID_DEVICE_FUNCTION: i32 = 98;
pub const INVALID_HANDLE: i32 = 400;
pub const NOT_FOUND: i32 = 500;

pub fn status(event: &Event) -> Status {
    let api = match event.stage {
        Stage::Handle if event.call.starts_with("cudnn") => Api::Cudnn,
        Stage::Handle => Api::Cublas,
        _ => Api::Driver,
    };
    Status { api, code: event.code }
}

/// Whether the library that holds the module is worth reading.
pub fn is_about_a_module(event: &Event) -> bool {
    matches!(event.stage, Stage::Load | Stage::Link | Stage::Lookup | Stage::Launch)
}

/// All but those of eager loading, each once. `has_failed` is whether the program did.
pub fn asked_for(events: &Events, has_failed: bool) -> Vec<&Seen> {
    let is_harmless = |event: &Event| match event.stage {
        _ if has_failed => false,
        // Launchers hide the GPUs from their helper processes.
        Stage::Start => events.has(Kind::Started) && !event.is_forked,
        // A program can ask whether a kernel is there.
        Stage::Lookup => event.code == NOT_FOUND && !event.is_registered,
        _ => false,
    };
    let failed = events.of_kind(Kind::Failed);
    distinct(
        failed.filter(|seen| !seen.event.is_eager && !is_harmless(&seen.event)).collect(),
        events,
    )
}

/// Runtime 12 keeps no status for a module that it loaded eagerly, and goes on with a null handle.
pub fn has_used_a_failed_module(events: &Events) -> bool {
    events
        .of_kind(Kind::Failed)
        .any(|seen| !seen.event.is_eager && seen.event.code == INVALID_HANDLE)
}

/// Under eager loading thousands of lookups fail in a healthy run, in modules for other GPUs.
pub fn in_needed_modules<'a>(events: &'a Events, modules: &Modules) -> Vec<&'a Seen> {
    let deciding = modules.deciding();
    let is_needed = |seen: &&Seen| match (seen.event.library.as_deref(), seen.event.offset) {
        (Some(path), Some(offset)) => deciding.get(path).is_none_or(|all| all.contains(&offset)),
        _ => true,
    };
    distinct(
        events.of_kind(Kind::Failed).filter(|it| it.event.is_eager).filter(is_needed).collect(),
        events,
    )
}

/// One failure is often seen twice: in the driver, and in the runtime that called it and knows the kernel.
fn distinct<'a>(mut failures: Vec<&'a Seen>, all: &Events) -> Vec<&'a Seen> {
    let named = failures.iter().map(|seen| &seen.event).filter(|event| event.kernel.is_some());
    let named: HashSet<_> = named.map(|event| (event.module(), event.code)).collect();
    let refused =
        all.of_kind(Kind::Failed).map(|seen| &seen.event).filter(|it| status(it).is_refusal());
    let refused_in: HashSet<_> = refused.map(|event| event.pid).collect();
    let events = || failures.iter().map(|seen| &seen.event);
    let has_no_module = |event: &Event| event.offset.is_none() && event.saved_as.is_none();
    let not_started = events().filter(|event| matches!(event.stage, Stage::Start | Stage::Context));
    let not_started: HashSet<_> = not_started.map(|event| event.code).collect();
    let launches = events().filter(|event| event.stage == Stage::Launch && event.kernel.is_some());
    let launched_in: HashSet<_> = launches.map(|event| event.pid).collect();
    let mut listed = HashSet::new();
    failures.retain(|&Seen { event, .. }| {
        let is_a_use = matches!(event.stage, Stage::Lookup | Stage::Launch);
        let is_a_launch = event.stage == Stage::Launch && !status(event).is_refusal();
        // A program that checks nothing goes on with a handle that it never got.
        let is_a_consequence = is_a_use
            && (not_started.contains(&event.code)
                || has_no_module(event)
                    && !status(event).is_refusal()
                    && refused_in.contains(&event.pid));
        let is_named_elsewhere = event.kernel.is_none()
            && (named.contains(&(event.module(), event.code))
                || is_a_launch && launched_in.contains(&event.pid));
        let own_call = (!is_about_a_module(event)).then_some(&event.call);
        // The runtime has its own numbers for launches that the driver refuses.
        let code = (!is_a_launch).then_some(event.code);
        !is_a_consequence
            && !is_named_elsewhere
            && listed.insert((event.module(), code, &event.kernel, own_call))
    });
    failures
}

/// Whether the process went on to get the same kernel from another module, or the same kind of handle.
pub fn is_recovered(failure: &Seen, module: Option<&Examined>, events: &Events) -> bool {
    let failed = &failure.event;
    let is_the_same = |found: &Event| match (failed.stage, &found.kernel) {
        (Stage::Handle, Some(call)) => *call == failed.call,
        (Stage::Launch, _) | (_, None) => false,
        _ if failed.offset.is_some() && found.module() == failed.module() => false,
        // Libraries share the names of template kernels, and the runtime never falls back.
        _ if failed.is_registered || found.is_registered => false,
        (_, Some(name)) if failed.kernel.is_some() => failed.kernel.as_ref() == Some(name),
        (_, Some(name)) => {
            module.is_some_and(|it| it.kernels.contains(&short_kernel_name(name.as_bytes())))
        }
    };
    let later = events.of_kind(Kind::Found).filter(|found| found.last > failure.first);
    later.map(|found| &found.event).any(|found| found.pid == failed.pid && is_the_same(found))
}
