//! `provtrace list`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;

use super::output::{self, Format};
use crate::record::store::{self, Kept, Store};
use crate::record::{Bytes, Header, Note, Record, Status};
use crate::text::{JsonPath, command_line, printable, short_path};
use crate::time::Time;
use crate::workspace;

#[derive(clap::Args)]
pub struct Options {
    /// List the records of every workspace, not only this one's
    #[arg(long)]
    all: bool,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// A record, with how and when its command ended.
struct Run<'a> {
    kept: &'a Kept,
    end: Option<(Time, Status)>,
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
    let runs: Vec<Run<'_>> = kept.iter().map(Run::read).collect();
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
    if runs.is_empty() {
        let scope = if options.all { "" } else { " of this workspace (--all lists the others')" };
        writeln!(out, "No records{scope}. Make one with `provtrace run -- COMMAND`.")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

impl<'a> Run<'a> {
    fn read(kept: &'a Kept) -> Self {
        let end = |note: &Note| if let Note::End { at, status } = note { Some((*at, *status)) } else { None };
        Self { kept, end: Record::open(&kept.path).ok().and_then(|record| record.notes.iter().rev().find_map(end)) }
    }

    fn summary(&self, header: &Header, with_workspace: bool) -> String {
        let outcome = match self.end {
            Some((_, Status::Exited(code))) => format!("exit {code}"),
            Some((_, Status::Killed(signal))) => format!("signal {signal}"),
            None => "no end".to_owned(),
        };
        let took = self.end.map_or(String::new(), |(at, _)| format!("{:.1} s", at.since(header.started).as_secs_f64()));
        let command = command_line(header.command.iter().map(Bytes::as_os_str), 60);
        let mut line = format!("{}  {took:>8}  {outcome:<9}  {command}", header.started.local("%Y-%m-%d %H:%M:%S"));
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
