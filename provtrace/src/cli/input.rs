//! Finds and loads what a command is asked about: the record, live or moved, its policy and its transcripts.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use crate::check::Policy;
use crate::evidence::{self, Copies, Disk, Evidence};
use crate::graph::Graph;
use crate::hook::live;
use crate::record::{Gap, Record, store};
use crate::text::printable;
use crate::time::Time;
use crate::transcript::Transcript;
use crate::workspace;

/// The given record, else the live one, else this workspace's newest.
pub fn load(explicit: Option<&Path>) -> Result<(PathBuf, Graph)> {
    let path = store::locate(explicit, &workspace::root(&std::env::current_dir()?))?;
    let is_live = std::env::var_os(store::LIVE_RECORD).is_some_and(|live| is_same_file(live.as_ref(), &path));
    // A record that cannot be followed is read as it stands, and says itself if it is unfinished.
    let graph = match is_live.then(|| live::caught_up(&path)) {
        Some(Ok(graph)) => graph,
        _ => Graph::replay_with_progress(&Record::open(&path)?, super::progress::advance),
    };
    super::progress::advance(1, 1);
    Ok((path, graph))
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino()));
    identity(one).is_some_and(|it| identity(other) == Some(it))
}

/// The named policy; else the one that the run began with; else, with no record, this workspace's.
pub fn policy_for(graph: &Graph, named: Option<&Path>) -> Result<Policy> {
    let path = match named {
        None if graph.header != Default::default() => {
            return Policy::parse(graph.header.policy.as_deref().unwrap_or_default())
                .context("cannot use the record's policy");
        }
        None => workspace::root(&std::env::current_dir()?).join(workspace::POLICY_FILE),
        Some(path) => path.to_owned(),
    };
    let read = || match workspace::read_policy(&path)? {
        None if named.is_some() => bail!("there is no such file"),
        text => Ok(Policy::parse(&text.unwrap_or_default())?),
    };
    read().with_context(|| format!("cannot use the policy {}", path.display()))
}

/// With no transcripts named, takes those that the run wrote, or the copies kept beside `record`.
pub fn gather<'a>(
    record: Option<&Path>,
    mut graph: Graph,
    mut transcripts: Vec<Transcript>,
    policy: &'a Policy,
) -> Evidence<'a> {
    if transcripts.is_empty() {
        let found = match record.and_then(|record| Copies::beside(record).ok()) {
            Some(copies) => evidence::discover_at(&graph, &|file| copies.or_original(file, &graph)),
            None => evidence::discover(&graph),
        };
        graph.gaps.extend(found.gaps);
        transcripts = found.transcripts;
    }
    Evidence::gather(graph, transcripts, policy.runners(), &Disk).ignoring(policy.ignore.clone()).wherever_read()
}

/// The `complete` and `gaps` of every answer drawn from a record.
#[derive(Serialize)]
pub struct Wholeness<'a> {
    complete: bool,
    gaps: Vec<GapRow<'a>>,
}

#[derive(Serialize)]
struct GapRow<'a> {
    kind: &'a str,
    detail: &'a str,
    count: u64,
    from: String,
    /// Absent if the gap is open-ended.
    to: Option<String>,
}

impl<'a> Wholeness<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        Self::from_gaps(&graph.gaps)
    }

    pub fn from_gaps(gaps: &'a [Gap]) -> Self {
        let row = |gap: &'a Gap| GapRow {
            kind: &gap.kind,
            detail: &gap.detail,
            count: gap.count,
            from: gap.from.to_string(),
            to: (gap.to != Time::MAX).then(|| gap.to.to_string()),
        };
        Self { complete: gaps.is_empty(), gaps: gaps.iter().map(row).collect() }
    }
}

/// Ends a text answer with what the record lacks, if anything.
pub fn write_gaps(out: &mut impl Write, graph: &Graph) -> io::Result<()> {
    if !graph.is_complete() {
        writeln!(out, "\nThe record is incomplete, so more may have happened:")?;
    }
    for gap in &graph.gaps {
        let times = if gap.count == 1 { String::new() } else { format!(" ({} times)", gap.count) };
        writeln!(out, "  {}  {}{times}", gap.from.time_of_day(), printable(&gap.detail))?;
    }
    Ok(())
}
