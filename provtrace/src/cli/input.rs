//! Finds and loads what a command is asked about: the record, live or moved.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::evidence::Evidence;
use crate::graph::{Graph, Opens};
use crate::hook::live;
use crate::input::is_same_file;
use crate::record::{Gap, attachments, store};
use crate::text::printable;
use crate::time::Time;
use crate::workspace;

/// The given record, else the live one, else this workspace's newest.
pub fn load(explicit: Option<&Path>) -> Result<(PathBuf, Graph)> {
    load_with(explicit, Opens::Apart)
}

pub fn load_with(explicit: Option<&Path>, opens: Opens) -> Result<(PathBuf, Graph)> {
    let here = workspace::root(&std::env::current_dir()?);
    let path = store::locate(explicit, &here)?;
    let is_live = store::live(&here).is_some_and(|live| is_same_file(&live, &path));
    attachments::await_closing(&path);
    // A record that cannot be followed is read as it stands, and says itself if it is unfinished.
    let graph = match is_live.then(|| live::caught_up(&path)) {
        Some(Ok(graph)) => graph,
        _ => live::so_far(&path, |record| Graph::use_up(record, opens, super::progress::advance))?,
    };
    super::progress::advance(1, 1);
    Ok((path, graph))
}

/// The `complete` and `gaps` of every answer drawn from a record.
#[derive(Serialize)]
pub struct Wholeness<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    backend: Option<&'static str>,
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
        Self { backend: Some(graph.header.method().backend()), ..Self::from_gaps(&graph.gaps) }
    }

    /// `None` if no record was used.
    pub fn of_any(evidence: &'a Evidence) -> Option<Self> {
        evidence.has_record().then(|| Self::of(&evidence.graph))
    }

    pub fn from_gaps(gaps: &'a [Gap]) -> Self {
        let row = |gap: &'a Gap| GapRow {
            kind: &gap.kind,
            detail: &gap.detail,
            count: gap.count,
            from: gap.from.to_string(),
            to: (gap.to != Time::MAX).then(|| gap.to.to_string()),
        };
        Self { backend: None, complete: gaps.is_empty(), gaps: gaps.iter().map(row).collect() }
    }
}

/// Ends a text answer with what the record lacks, if anything.
pub fn write_gaps(out: &mut impl Write, graph: &Graph) -> io::Result<()> {
    if graph.is_unbroken() {
        return Ok(());
    }
    writeln!(out, "\nThe record is incomplete, so more may have happened:")?;
    for gap in &graph.gaps {
        let times = if gap.count == 1 { String::new() } else { format!(" ({} times)", gap.count) };
        writeln!(out, "  {}  {}{times}", gap.from.time_of_day(), printable(&gap.detail))?;
    }
    Ok(())
}
