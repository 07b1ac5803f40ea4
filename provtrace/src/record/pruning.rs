//! Which records have been kept long enough.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::store::Store;
use super::{Method, Record, is_live_at};

const DAY: u64 = 24 * 60 * 60;

pub struct Limits {
    pub days: u32,
    /// The newest records that fit in this many megabytes stay.
    pub megabytes: Option<u32>,
    /// This many of each workspace's newest stay in any case.
    pub keep: usize,
    /// What the user recorded by hand is neither counted nor removed.
    pub is_for_attached: bool,
}

/// Each with its size. `workspace` is `None` for all of them.
pub fn past(limits: &Limits, workspace: Option<&Path>) -> Result<Vec<(PathBuf, u64)>> {
    let store = Store::of_user()?;
    let (kept, folder) = (store.kept(workspace)?, store.folder().canonicalize().ok());
    let cutoff = SystemTime::now() - Duration::from_secs(u64::from(limits.days) * DAY);
    let mut newer = foldhash::HashMap::<&Path, usize>::default();
    let (mut past, mut total) = (Vec::new(), 0);
    // A file that the user placed with -o is theirs, and so is one that this version cannot read.
    for record in kept.iter().filter(|record| record.path.parent() == folder.as_deref()) {
        let (Ok(header), Ok(found)) = (&record.header, record.path.metadata()) else { continue };
        if limits.is_for_attached && header.method() != Method::Attached {
            continue;
        }
        let rank = newer.entry(header.workspace.as_path()).and_modify(|rank| *rank += 1).or_default();
        // The newest of all is about to be looked at, however large it is.
        let is_too_much =
            total > 0 && limits.megabytes.is_some_and(|most| total + found.len() > u64::from(most) * 1_000_000);
        total += found.len();
        if *rank >= limits.keep && (found.modified()? < cutoff || is_too_much) && !is_being_written(&record.path) {
            past.push((record.path.clone(), found.len()));
        }
    }
    Ok(past)
}

/// With the transcripts that were kept beside it.
pub fn remove(record: &Path) -> Result<()> {
    let copies = record.with_extension("provtrace.transcripts");
    if copies.is_dir() {
        fs::remove_dir_all(&copies).with_context(|| format!("cannot remove {}", copies.display()))?;
    }
    fs::remove_file(record).with_context(|| format!("cannot remove {}", record.display()))
}

/// The lock tells even where the recorder cannot be seen, as in a sandbox or under `hidepid`.
fn is_being_written(record: &Path) -> bool {
    is_live_at(record) || awaits_its_maker(record)
}

/// For a file system without locks: it has no end, and the process whose pid is in its name still lives.
fn awaits_its_maker(record: &Path) -> bool {
    let pid = record.file_name().and_then(|name| name.to_str()?.split('-').nth(1)?.parse::<u32>().ok());
    let has_end = |record: Record| record.has_ended();
    pid.is_some_and(|pid| Path::new(&format!("/proc/{pid}")).exists()) && !Record::open(record).is_ok_and(has_end)
}
