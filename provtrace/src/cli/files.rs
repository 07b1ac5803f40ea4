//! `provtrace files`: what was done to each file.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;

use super::input::{self, Wholeness};
use super::output::{self, Format};
use crate::graph::{Access, Change, Graph};
use crate::text::{JsonPath, short_path};
use crate::time::Time;

#[derive(clap::Args)]
pub struct Options {
    /// The record [default: the live one, else this workspace's newest]
    record: Option<PathBuf>,
    /// Add files outside the workspace
    #[arg(long)]
    all: bool,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Answer<'a> {
    files: Vec<Row<'a>>,
    #[serde(flatten)]
    wholeness: Wholeness<'a>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(skip)]
    exact: &'a Path,
    #[serde(flatten)]
    path: JsonPath<'a>,
    access: BTreeSet<Access>,
    folder: bool,
    /// How the path differs between the run's start and its end, whoever made it so.
    change: Change,
    changed_outside: bool,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let (_, graph) = input::load(options.record.as_deref())?;
    let files = rows(&graph, options.all);
    if options.format == Format::Json {
        output::print_json(&Answer { files, wholeness: Wholeness::of(&graph) })?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = output::stdout();
    // Whatever was read or written was opened too.
    let words = |row: &Row| {
        let shown = row.access.iter().filter(|&&access| access != Access::Opened || row.access.len() == 1);
        shown
            .map(|access| access.word())
            .chain(row.changed_outside.then_some("(changed outside)"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let width = files.iter().map(|row| words(row).len()).max().unwrap_or(0);
    for row in &files {
        let slash = if row.folder && row.exact.parent().is_some() { "/" } else { "" };
        let same = if row.change == Change::Same { "  (same bytes as before)" } else { "" };
        writeln!(out, "{:width$}  {}{slash}{same}", words(row), short_path(row.exact, graph.workspace()))?;
    }
    if files.is_empty() {
        writeln!(
            out,
            "The run touched nothing in {}. Add --all for the rest of the system.",
            short_path(graph.workspace(), Path::new(""))
        )?;
    }
    input::write_gaps(&mut out, &graph)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn rows(graph: &Graph, all: bool) -> Vec<Row<'_>> {
    let outside: BTreeSet<_> = graph.outside_changes.iter().map(|change| change.path).collect();
    let mut rows: Vec<Row> = graph
        .paths()
        .filter(|(id, _)| graph.touches_of(*id).next().is_some() || outside.contains(id))
        .filter(|(_, history)| all || history.path.starts_with(graph.workspace()))
        .map(|(id, history)| Row {
            exact: &history.path,
            path: JsonPath::from(&*history.path),
            access: graph.touches_of(id).map(|touch| touch.access).collect(),
            folder: history.is_folder,
            change: graph.change(id, Time::MIN, Time::MAX),
            changed_outside: outside.contains(&id),
        })
        .collect();
    rows.sort_unstable_by_key(|row| row.exact.as_os_str());
    rows
}
