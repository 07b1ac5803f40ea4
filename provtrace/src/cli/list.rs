//! `provtrace list`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;

use super::output::{self, Format};
use crate::graph::Graph;
use crate::hook::live;
use crate::judging::Outcome;
use crate::record::store::{self, Kept, Store};
use crate::record::{Bytes, Header, Note, Record, Status};
use crate::report::text::badge;
use crate::session::{Inputs, Session};
use crate::text::{JsonPath, command_line, printable, short_path};
use crate::time::Time;
use crate::workspace;

const OUTCOME_WIDTH: usize = 11;

#[derive(clap::Args)]
pub struct Options {
    /// List the records of every workspace, not only this one's
    #[arg(long)]
    all: bool,
    /// Give the outcome of this many of the newest records, each of which is checked for it
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    outcomes: usize,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// A record, with how and when its command ended.
struct Run<'a> {
    kept: &'a Kept,
    end: Option<(Time, Status)>,
    outcome: Option<Outcome>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    path: JsonPath<'a>,
    bytes: u64,
    #[serde(flatten)]
    about: Option<About<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct About<'a> {
    started: String,
    ended: Option<String>,
    exit_code: Option<u8>,
    signal: Option<u8>,
    outcome: Option<Outcome>,
    task: Option<&'a str>,
    workspace: String,
    command: Vec<String>,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let here = workspace::root(&std::env::current_dir().context("cannot find the current folder")?);
    let store = Store::of_user()?;
    let mut kept = store.kept((!options.all).then_some(&here))?;
    // Outside git, the other commands fall back on the records of a folder above.
    if kept.is_empty()
        && let Some(header) = store::locate(None, &here).ok().and_then(|path| Record::header_of(&path).ok())
    {
        kept = store.kept(Some(header.workspace.as_path()))?;
    }
    let read = |(place, kept)| Run::read(kept, place < options.outcomes);
    let runs: Vec<Run<'_>> = kept.iter().enumerate().map(read).collect();
    if options.format == Format::Json {
        #[derive(Serialize)]
        struct Answer<'a> {
            records: Vec<Row<'a>>,
        }
        output::print_json(&Answer { records: runs.iter().map(Run::row).collect() })?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = output::stdout();
    for run in &runs {
        match &run.kept.header {
            Ok(header) => writeln!(out, "{}", run.summary(header, options.all))?,
            Err(error) => writeln!(out, "{}", printable(&error.to_string()))?,
        }
        writeln!(out, "    {}", printable(&run.kept.path.to_string_lossy()))?;
    }
    if runs.len() > options.outcomes && options.outcomes > 0 {
        writeln!(out, "Only the newest {} were checked. --outcomes {} checks all.", options.outcomes, runs.len())?;
    }
    if runs.is_empty() {
        let scope = if options.all { "" } else { " of this workspace (--all lists the others')" };
        writeln!(out, "No records{scope}. Make one with `provtrace run -- COMMAND`.")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

impl<'a> Run<'a> {
    fn read(kept: &'a Kept, is_judged: bool) -> Self {
        let end = |note: &Note| if let Note::End { at, status } = note { Some((*at, *status)) } else { None };
        let end = Record::open(&kept.path).ok().and_then(|record| record.notes.iter().rev().find_map(end));
        let judge = |inputs| Session::judge(Inputs { is_one_of_many: true, ..inputs }, |session| Ok(session.outcome()));
        let inputs = || Ok(Inputs::of_graph(&kept.path, live::so_far(&kept.path, Graph::for_judging)?));
        Self { kept, end, outcome: is_judged.then(|| inputs().and_then(judge).ok()).flatten() }
    }

    fn summary(&self, header: &Header, with_workspace: bool) -> String {
        let outcome = self.outcome.map_or(" ".repeat(OUTCOME_WIDTH), |outcome| badge(outcome, OUTCOME_WIDTH));
        let ending = match self.end {
            Some((_, Status::Exited(code))) => format!("exit {code}"),
            Some((_, Status::Killed(signal))) => format!("signal {signal}"),
            None => "no end".to_owned(),
        };
        let took = self.end.map_or(String::new(), |(at, _)| format!("{:.1} s", at.since(header.started).as_secs_f64()));
        let command = command_line(header.command.iter().map(Bytes::as_os_str), 60);
        let mut line =
            format!("{}  {took:>8}  {ending:<9}  {outcome}  {command}", header.started.local("%Y-%m-%d %H:%M:%S"));
        if let Some(task) = &header.task {
            line += &format!("  [{}]", printable(task));
        }
        if with_workspace {
            line += &format!("  in {}", short_path(header.workspace.as_path(), "".as_ref()));
        }
        line
    }

    fn row(&self) -> Row<'a> {
        let lossy = |bytes: &Bytes| bytes.as_os_str().to_string_lossy().into_owned();
        let status = self.end.map(|(_, status)| status);
        let about = |header: &'a Header| About {
            started: header.started.to_string(),
            ended: self.end.map(|(at, _)| at.to_string()),
            exit_code: if let Some(Status::Exited(code)) = status { Some(code) } else { None },
            signal: if let Some(Status::Killed(signal)) = status { Some(signal) } else { None },
            outcome: self.outcome,
            task: header.task.as_deref(),
            workspace: lossy(&header.workspace),
            command: header.command.iter().map(lossy).collect(),
        };
        Row {
            path: self.kept.path.as_path().into(),
            bytes: self.kept.path.metadata().map_or(0, |found| found.len()),
            about: self.kept.header.as_ref().ok().map(about),
            error: self.kept.header.as_ref().err().map(ToString::to_string),
        }
    }
}
