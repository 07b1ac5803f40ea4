//! `provtrace prune`: removes old records.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use serde::Serialize;

use super::output::{self, Format};
use crate::record::store::Store;
use crate::record::{Record, is_live};
use crate::text::{JsonPath, counted, printable};
use crate::workspace;

const DAY: u64 = 24 * 60 * 60;

#[derive(clap::Args)]
pub struct Options {
    /// Remove only records last written more than this many days ago
    #[arg(long, value_name = "DAYS", default_value_t = 30)]
    older_than: u32,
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
    let store = Store::of_user()?;
    let (kept, folder) = (store.kept((!options.all).then_some(&here))?, store.folder().canonicalize().ok());
    let cutoff = SystemTime::now() - Duration::from_secs(u64::from(options.older_than) * DAY);
    let mut newer = foldhash::HashMap::<&Path, usize>::default();
    let (mut removed, mut bytes) = (Vec::new(), 0);
    // A file that the user placed with -o is theirs, and so is one that this version cannot read.
    for record in kept.iter().filter(|record| record.path.parent() == folder.as_deref()) {
        let (Ok(header), Ok(found)) = (&record.header, record.path.metadata()) else { continue };
        let rank = newer.entry(header.workspace.as_path()).and_modify(|rank| *rank += 1).or_default();
        if *rank >= options.keep && found.modified()? < cutoff && !is_being_written(&record.path) {
            if !options.dry_run {
                let copies = record.path.with_extension("provtrace.transcripts");
                if copies.is_dir() {
                    fs::remove_dir_all(&copies).with_context(|| format!("cannot remove {}", copies.display()))?;
                }
                fs::remove_file(&record.path).with_context(|| format!("cannot remove {}", record.path.display()))?;
            }
            bytes += found.len();
            removed.push(record.path.as_path());
        }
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

/// The lock tells even where the recorder cannot be seen, as in a sandbox or under `hidepid`.
fn is_being_written(record: &Path) -> bool {
    fs::File::open(record).is_ok_and(|file| is_live(&file)) || awaits_its_maker(record)
}

/// For a file system without locks: it has no end, and the process whose pid is in its name still lives.
fn awaits_its_maker(record: &Path) -> bool {
    let pid = record.file_name().and_then(|name| name.to_str()?.split('-').nth(1)?.parse::<u32>().ok());
    let has_end = |record: Record| record.has_ended();
    pid.is_some_and(|pid| Path::new(&format!("/proc/{pid}")).exists()) && !Record::open(record).is_ok_and(has_end)
}
