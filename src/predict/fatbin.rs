//! The driver's choice among a fatbin's entries. It chooses once, by the labels, and does not
//! try another entry when that one fails.

use super::{Platform, Prediction, Refusal, code, cubin, ptx};
use crate::image::{Compression, Cubin, Entry, EntryKind, Error, Fatbin, Ptx};
use crate::target::{CudaVersion, Driver, Form, Target};

/// Driver 550, according to users' reports.
const FIRST_WITH_ZSTD: CudaVersion = CudaVersion::new(12, 4);
/// Driver 595 loads joined entries, and 590 passes over them.
const FIRST_WITH_JOINED: CudaVersion = CudaVersion::new(13, 2);

/// How far to look into the entry that is chosen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// Enough for a sound file, and needs nothing expanded.
    Labels,
    Payload,
}

pub(super) fn predict(fatbin: &Fatbin, platform: &Platform, depth: Depth) -> Prediction {
    let damage = fatbin.check().err();
    let mut entries = Vec::new();
    for entry in fatbin.entries() {
        match entry {
            Ok(entry) if entry.target().is_some_and(|target| target.capability.number() == 0) => {
                let error = entry.label_error("the entry names no architecture");
                return Refusal::corrupt(damage.unwrap_or(error), code::UNKNOWN).into();
            }
            Ok(entry) => entries.push(entry),
            // The driver steps by the entry's size, which is zero in the padding.
            Err(error) => return Refusal::Hangs(damage.unwrap_or(error)).into(),
        }
    }
    let prediction = match choose(&entries, platform) {
        Some((entry, target)) => predict_entry(&entry, target, platform, depth)
            .firm_only_if(target.fit_is_guaranteed(platform.gpu)),
        None => predict_no_choice(&entries, platform),
    };
    prediction.despite(damage)
}

/// A cubin beats PTX, then the higher capability wins, then the narrower suffix.
fn choose<'a>(entries: &[Entry<'a>], platform: &Platform) -> Option<(Entry<'a>, Target)> {
    let fitting = |form| {
        let labelled = entries.iter().filter_map(|&entry| Some((entry, entry.target()?)));
        labelled.filter(move |(_, target)| target.form == form && target.fits(platform.gpu))
    };
    // Among equals it keeps the first cubin but the last PTX; `max_by_key` keeps the last.
    let cubin = fitting(Form::Cubin).rev().max_by_key(|&(_, target)| target);
    let ptx = || fitting(Form::Ptx).max_by_key(|&(_, target)| target);
    cubin.filter(|_| !platform.jit.forced).or_else(ptx)
}

fn predict_no_choice(entries: &[Entry], platform: &Platform) -> Prediction {
    let mut targets: Vec<_> = entries.iter().filter_map(Entry::target).collect();
    targets.sort();
    targets.dedup();
    if let Some(&cubin) = targets.iter().rfind(|target| target.fits(platform.gpu)) {
        return Refusal::CubinIgnored(cubin).into();
    }
    if entries.iter().any(|entry| entry.kind() == EntryKind::Joined) {
        return predict_joined(platform);
    }
    let is_guaranteed = targets.iter().all(|target| target.fit_is_guaranteed(platform.gpu));
    Prediction::from(Refusal::NoFit(targets)).firm_only_if(is_guaranteed)
}

/// Their layout is unknown, so all that can be assumed is that they hold code for this GPU.
fn predict_joined(platform: &Platform) -> Prediction {
    let prediction = match platform.driver {
        Some(driver) if driver.cuda < FIRST_WITH_JOINED => Refusal::JoinedEntrySkipped.into(),
        _ => {
            let assumed = Prediction::new(Ok(Target::cubin(platform.gpu)));
            Prediction { is_firm: false, is_joined: true, ..assumed }
        }
    };
    prediction.needing(Driver::paired_with(FIRST_WITH_JOINED))
}

fn predict_entry(entry: &Entry, label: Target, platform: &Platform, depth: Depth) -> Prediction {
    let prediction = predict_payload(entry, label, platform, depth);
    if entry.compression() != Some(Compression::Zstd) {
        return prediction;
    }
    let prediction = prediction.also_needing(Driver::paired_with(FIRST_WITH_ZSTD));
    if platform.driver.is_none_or(|driver| driver.cuda >= FIRST_WITH_ZSTD) {
        return prediction;
    }
    let outcome = Err(Refusal::CompressionTooNew(Compression::Zstd));
    Prediction { outcome, is_firm: false, jit_bytes: 0, ..prediction }
}

fn predict_payload(entry: &Entry, label: Target, platform: &Platform, depth: Depth) -> Prediction {
    if depth == Depth::Labels || entry.is_opaque() {
        return match entry.ptx_version() {
            Some(version) => ptx::gate(version, entry.size(), Ok(label), platform),
            None => Prediction::new(Ok(label)),
        };
    }
    let payload = match entry.payload() {
        Ok(payload) => payload,
        Err(error) => return predict_unexpandable(entry, label, error),
    };
    if label.form == Form::Ptx {
        return match Ptx::parse(&payload) {
            Ok(text) => ptx::predict(&text, platform),
            Err(_) if platform.jit.disabled => Refusal::JitDisabled.into(),
            Err(error) => Refusal::InvalidPtx(error).into(),
        };
    }
    match Cubin::parse(&payload).and_then(|cubin| Ok((cubin, cubin.target()?))) {
        Err(error) => Refusal::corrupt(error, code::INVALID_IMAGE).into(),
        Ok((_, held)) if !held.fits(platform.gpu) => {
            let error =
                entry.label_error(format!("the entry is labelled {label} but holds {held}"));
            Refusal::corrupt(error, code::INVALID_SOURCE).into()
        }
        Ok((cubin, held)) => {
            // Only the label records a family suffix.
            let target = Target { suffix: held.suffix.max(label.suffix), ..held };
            cubin::predict_fitting(&cubin, target, platform)
        }
    }
}

/// The driver's decompressors check less than ours, and often pass garbage on.
fn predict_unexpandable(entry: &Entry, label: Target, error: Error) -> Prediction {
    let refusal = match (entry.compression(), label.form) {
        (Some(Compression::Lz4), Form::Ptx) => Refusal::Crashes(error),
        (Some(Compression::Lz4), Form::Cubin) => Refusal::corrupt(error, code::NO_BINARY_FOR_GPU),
        _ if !entry.has_sound_frame() => Refusal::corrupt(error, code::UNKNOWN),
        (_, Form::Ptx) => Refusal::corrupt(error, code::INVALID_PTX),
        (_, Form::Cubin) => Refusal::corrupt(error, code::INVALID_IMAGE),
    };
    Prediction::from(refusal).firm_only_if(false)
}
