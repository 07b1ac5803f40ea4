//! `provtrace prune`: removes old records.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;

use super::output::{self, Format};
use crate::record::pruning::{self, Limits};
use crate::text::{JsonPath, counted, printable};
use crate::workspace;

#[derive(clap::Args)]
pub struct Options {
    /// Remove only records last written more than this many days ago
    #[arg(long, value_name = "DAYS", default_value_t = 30)]
    older_than: u32,
    /// Also remove the oldest, until the rest fit in this many megabytes
    #[arg(long, value_name = "MB")]
    max_size: Option<u32>,
    /// Keep at least this many of each workspace's newest records
    #[arg(long, value_name = "COUNT", default_value_t = 1)]
    keep: usize,
    /// Prune the records of every workspace, not only this one's
    #[arg(long)]
    all: bool,
    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Answer<'a> {
    removed: Vec<JsonPath<'a>>,
    bytes: u64,
    dry_run: bool,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let here = workspace::root(&std::env::current_dir().context("cannot find the current folder")?);
    let limits =
        Limits { days: options.older_than, megabytes: options.max_size, keep: options.keep, is_for_attached: false };
    let past = pruning::past(&limits, (!options.all).then_some(&here))?;
    let (removed, bytes) =
        (Vec::from_iter(past.iter().map(|(path, _)| path.as_path())), past.iter().map(|it| it.1).sum());
    if !options.dry_run {
        removed.iter().try_for_each(|record| pruning::remove(record))?;
    }
    if options.format == Format::Json {
        output::print_json(&Answer {
            removed: removed.into_iter().map(JsonPath::from).collect(),
            bytes,
            dry_run: options.dry_run,
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = output::stdout();
    removed.iter().try_for_each(|path| writeln!(out, "{}", printable(&path.to_string_lossy())))?;
    let verb = if options.dry_run { "Would remove" } else { "Removed" };
    writeln!(out, "{verb} {} ({:.1} MB).", counted(removed.len(), "record", "records"), bytes as f64 / 1e6)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
