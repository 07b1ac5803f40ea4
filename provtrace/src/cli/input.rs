//! Finds and loads the record that a command is asked about.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::graph::Graph;
use crate::record::{Gap, Record, store};
use crate::text::printable;
use crate::time::Time;
use crate::workspace;

/// The given record, else the live one, else this workspace's newest.
pub fn load(explicit: Option<&Path>) -> anyhow::Result<(PathBuf, Graph)> {
    let path = store::locate(explicit, &workspace::root(&std::env::current_dir()?))?;
    let graph = Graph::replay_with_progress(&Record::open(&path)?, super::progress::advance);
    Ok((path, graph))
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
