//! `provtrace why`: which processes and files a file came from.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use serde::Serialize;

use super::input::{self, Wholeness};
use super::output::{self, Format};
use crate::check::Policy;
use crate::graph::{Ancestry, FlowKind, Graph, Node, Origin, PathId, ProcessId, VersionId};
use crate::text::{JsonPath, command_line, counted, short_path};
use crate::time::Time;

#[derive(clap::Args)]
pub struct Options {
    /// The file
    path: PathBuf,
    /// The record [default: the live one, else this workspace's newest]
    record: Option<PathBuf>,
    /// List sources outside the workspace too
    #[arg(long)]
    all: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    path: JsonPath<'a>,
    sources: Vec<Source<'a>>,
    processes: Vec<ProcessId>,
    #[serde(flatten)]
    wholeness: Wholeness<'a>,
}

#[derive(Serialize)]
struct Source<'a> {
    #[serde(skip)]
    ids: (PathId, VersionId),
    #[serde(flatten)]
    path: JsonPath<'a>,
    /// Counts from 1, the first that the path held.
    version: usize,
    /// The path still holds this content.
    current: bool,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let (record, graph) = input::load(options.record.as_deref())?;
    // Ancestry stops at an agent's client, which the transcripts identify.
    let graph = super::check::gather(graph, Vec::new(), &Policy::default()).graph;
    let unknown = || format!("{} knows no file {}", record.display(), options.path.display());
    let path = find(&graph, &options.path).with_context(unknown)?;
    let version = graph[path].last_version().with_context(unknown)?;
    let ancestry = graph.ancestry([Node::Version(version)], Time::MAX, |_| true);
    let sources = sources(&graph, &ancestry);
    if options.format == Format::Json {
        let processes = ancestry
            .steps()
            .filter_map(|step| if let Node::Process(id) = step.from { Some(id) } else { None })
            .collect();
        output::print_json(&Answer {
            path: (&*graph[path].path).into(),
            sources,
            processes,
            wholeness: Wholeness::of(&graph),
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = output::stdout();
    write_author(&mut out, &graph, path, version)?;
    let (shown, hidden): (Vec<_>, Vec<_>) =
        sources.iter().partition(|source| options.all || graph[source.ids.0].path.starts_with(graph.workspace()));
    for source in &shown {
        let stale = if source.current { "" } else { "  (since changed or removed)" };
        writeln!(out, "  {}{stale}", route(&graph, &ancestry, source, path))?;
    }
    if !hidden.is_empty() {
        let and = if shown.is_empty() { "It came from" } else { "and" };
        writeln!(out, "  {and} {} outside the workspace; --all lists them", counted(hidden.len(), "file", "files"))?;
    }
    if !sources.is_empty() {
        writeln!(
            out,
            "\nThis is possible ancestry: each source was read in time to feed the file, but may not have shaped it."
        )?;
    }
    input::write_gaps(&mut out, &graph)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// The path as the shell would take it, even if it is gone; else as relative to the record's workspace.
fn find(graph: &Graph, given: &Path) -> Option<PathId> {
    let absolute = std::path::absolute(given).ok()?;
    let in_real_folder =
        absolute.parent().and_then(|folder| Some(folder.canonicalize().ok()?.join(absolute.file_name()?)));
    let candidates =
        [absolute.canonicalize().ok(), in_real_folder, Some(absolute), Some(graph.workspace().join(given))];
    candidates.into_iter().flatten().find_map(|path| graph.find(&path))
}

fn sources<'a>(graph: &'a Graph, ancestry: &Ancestry) -> Vec<Source<'a>> {
    let source = |(version, path): (VersionId, PathId)| Source {
        ids: (path, version),
        path: (&*graph[path].path).into(),
        version: graph[path].versions().position(|held| held == version).unwrap_or(0) + 1,
        current: !graph.difference(Some(version), graph[path].version_at(Time::MAX)).is_net(),
    };
    let mut sources: Vec<Source> =
        ancestry.versions().filter_map(|(version, step)| Some((version, step.name?))).map(source).collect();
    sources.sort_by_key(|source| (graph[source.ids.0].path.as_os_str(), source.version));
    sources
}

fn write_author(out: &mut impl Write, graph: &Graph, path: PathId, version: VersionId) -> io::Result<()> {
    let (name, at) = (short_path(&graph[path].path, graph.workspace()), graph[version].written);
    let gone = if graph[path].version_at(Time::MAX).is_none() { ", and has since been removed or renamed" } else { "" };
    match graph[version].origin {
        Origin::Initial => writeln!(out, "{name} has the content that it had before the run{gone}."),
        Origin::Outside => writeln!(out, "{name} was last changed by something outside the run{gone}."),
        Origin::Tree(writer) => {
            let command = command_line(&graph[writer].image.argv, 80);
            writeln!(out, "{name} was last written at {} by `{command}`{gone}.", at.time_of_day())
        }
    }
}

/// Such as `a.csv → sort → t.tmp → cp → report.csv`.
fn route(graph: &Graph, ancestry: &Ancestry, source: &Source, end: PathId) -> String {
    let name = |path: PathId| short_path(&graph[path].path, graph.workspace());
    let program = |process: ProcessId| {
        let image = &graph[process].image;
        let word = image.script.as_deref().or(image.argv.first().map(Path::new)).unwrap_or(&image.exe);
        command_line(word.file_name(), 40)
    };
    let mut words = Vec::new();
    for step in ancestry.route(Node::Version(source.ids.1)) {
        words.extend(if let Node::Process(process) = step.from { Some(program(process)) } else { step.name.map(name) });
        words.extend(if let FlowKind::Copy(process) = step.kind { Some(program(process)) } else { None });
    }
    words.dedup();
    words.push(name(end));
    words.join(" → ")
}
