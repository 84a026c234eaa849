//! `cuprobe fleet`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use crate::diagnose::fleet::{Content, Fleet, SeriesPool, Skimmed, Source, node_list};
use crate::files::{is_named_as_a_report, reports_among, with_text};
use crate::report::{Body, Report};

/// Each holds a whole file.
const MOST_THREADS: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// JSON reports of check, bringup, bench or matrix, or folders with *.json at any depth
    #[arg(required = true)]
    report: Vec<PathBuf>,
    /// The nodes that must have a report, such as gpu[01-16,20],login
    #[arg(long, value_name = "LIST")]
    nodes: Vec<String>,
    /// The same from a file, with names or lists on lines and # before comments
    #[arg(long, value_name = "FILE")]
    nodes_file: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, hides_names: bool) -> Result<Report> {
    let expected = arguments.expected()?;
    let (paths, pool) = (reports_among(&arguments.report), SeriesPool::default());
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let sources: Vec<_> = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()?
        .install(|| paths.into_par_iter().map(|path| read(path, &pool)).collect());
    if sources.iter().all(|source| source.digest().is_none()) {
        bail!("there is no report to read: {}", why_not(sources.first()));
    }
    let (fleet, findings) = Fleet::of(sources, &expected, hides_names);
    let summary = fleet.summary();
    Ok(Report::new(findings, |_| summary, Body::Fleet { fleet }))
}

/// Whether this file, in a folder of reports, is one to keep.
pub fn would_read(path: &Path) -> bool {
    let is_from_fleet =
        || matches!(read(path.into(), &SeriesPool::default()).content, Content::Fleet);
    is_named_as_a_report(path)
        && path.metadata().is_ok_and(|file| file.len() > 0)
        && !is_from_fleet()
}

impl Arguments {
    fn expected(&self) -> Result<Vec<String>> {
        let mut names = node_list::expand(&self.nodes.join(",")).context("--nodes")?;
        // An unset variable in a script would otherwise hide every absent node.
        ensure!(self.nodes.is_empty() || !names.is_empty(), "--nodes names no node");
        if let Some(path) = &self.nodes_file {
            names.extend(
                with_text(path, listed_in)
                    .with_context(|| format!("--nodes-file {}", path.display()))?,
            );
        }
        Ok(names)
    }
}

fn listed_in(text: &str) -> Result<Vec<String>> {
    let lines: Vec<_> = text.lines().filter_map(|line| line.split('#').next()).collect();
    let names = node_list::expand(&lines.join("\n"))?;
    ensure!(!names.is_empty(), "it names no node");
    Ok(names)
}

fn read(path: PathBuf, pool: &SeriesPool) -> Source {
    let content = match Report::skim(&path, |report: &Skimmed| report.schema) {
        Ok(report) => Content::of(&report, pool),
        Err(_) if matches!(path.try_exists(), Ok(false)) => Content::Missing,
        Err(error) => Content::Damaged(format!("{error:#}")),
    };
    let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
    Source { path, modified, content }
}

fn why_not(first: Option<&Source>) -> String {
    match first.map(|source| (source.path.display(), &source.content)) {
        Some((path, Content::Damaged(reason))) => format!("{path}: {reason}"),
        Some((path, Content::Missing)) => format!("{path} does not exist"),
        Some((path, _)) => format!("{path} is itself from `fleet`"),
        None => "no *.json file was found".into(),
    }
}
