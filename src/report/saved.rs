//! Reports in files. A saved report is the JSON report with its samples, and `schema` is the
//! version of the format. `tests/data/baseline-v1.json` must open in every later release.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Report, SCHEMA, bulk, listing};
use crate::files::with_text;

#[derive(Deserialize)]
struct Header {
    schema: u32,
    cuprobe: String,
}

impl Report {
    pub fn open(path: &Path) -> Result<Self> {
        with_text(path, |text| {
            check_header(text)?;
            let run = serde_json::from_str(text);
            run.or_else(|error| listing::read(text).ok_or(error)).context("it is damaged")
        })
    }

    /// Only the fields that `T` has, with the bulky arrays empty. It fails in the same words as `open`.
    pub fn skim<T: DeserializeOwned>(path: &Path, schema_of: fn(&T) -> u32) -> Result<T> {
        with_text(path, |text| {
            let quick = bulk::left_out(text).and_then(|rest| serde_json::from_str(&rest).ok());
            let part = quick.map_or_else(|| serde_json::from_str(text), Ok);
            if !part.as_ref().is_ok_and(|part| schema_of(part) <= SCHEMA) {
                check_header(text)?;
            }
            part.context("it is damaged")
        })
    }
}

fn check_header(text: &str) -> Result<()> {
    match serde_json::from_str::<Header>(text) {
        Err(_) if text.trim().is_empty() => bail!("it is empty"),
        Err(error) if error.is_eof() => bail!("it is cut short ({error})"),
        Err(error) => bail!("it is not a cuprobe report ({error})"),
        Ok(Header { schema, cuprobe }) if schema > SCHEMA => {
            bail!(
                "it has format {schema}, from cuprobe {cuprobe}; this release reads up to {SCHEMA}, so update it"
            )
        }
        Ok(_) => Ok(()),
    }
}
