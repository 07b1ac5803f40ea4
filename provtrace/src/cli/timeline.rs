//! `provtrace timeline`: model calls and tool calls, with tokens, time and effects.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;

use super::input::{self, Wholeness, gather, policy_for};
use super::output::{self, Format};
use crate::evidence::{CallId, Effects, Evidence, Moment};
use crate::graph::PathId;
use crate::record::{Status, mask_secrets};
use crate::text::{counted, printable, shorten};
use crate::time::Time;
use crate::transcript::{ThreadId, Tool, Usage};

#[derive(clap::Args)]
pub struct Options {
    /// The record [default: the live one, else this workspace's newest]
    record: Option<PathBuf>,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Answer<'a> {
    calls: Vec<Row<'a>>,
    totals: Totals,
    #[serde(flatten)]
    wholeness: Wholeness<'a>,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    #[serde(skip)]
    at: Time,
    started: String,
    /// Absent for a tool call that never returned.
    milliseconds: Option<u128>,
    subagent: Option<&'a str>,
    #[serde(flatten)]
    call: Call<'a>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Call<'a> {
    Model {
        model: &'a str,
        tokens: Usage,
    },
    Tool {
        name: &'a str,
        subject: String,
        exit_code: Option<u8>,
        signal: Option<u8>,
        failed_runs: Vec<String>,
        processes: usize,
        read: Vec<Cow<'a, str>>,
        changed: Vec<Cow<'a, str>>,
    },
}

#[derive(Default, Serialize)]
struct Totals {
    model_calls: usize,
    model_milliseconds: u128,
    tokens: Usage,
    tool_calls: usize,
    tool_milliseconds: u128,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let (record, graph) = input::load(options.record.as_deref())?;
    let policy = policy_for(&graph, None)?;
    let evidence = gather(Some(&record), graph, Vec::new(), &policy);
    let calls: Vec<Row> = evidence.timeline().into_iter().map(|moment| row(&evidence, moment)).collect();
    let mut totals = Totals { tokens: evidence.usage(), ..Totals::default() };
    for row in &calls {
        let (count, time) = match row.call {
            Call::Model { .. } => (&mut totals.model_calls, &mut totals.model_milliseconds),
            Call::Tool { .. } => (&mut totals.tool_calls, &mut totals.tool_milliseconds),
        };
        (*count, *time) = (*count + 1, *time + row.milliseconds.unwrap_or(0));
    }
    match options.format {
        Format::Json => output::print_json(&Answer { calls, totals, wholeness: Wholeness::of(&evidence.graph) })?,
        Format::Text => write_text(&mut output::stdout(), &evidence, &calls, &totals)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn row<'a>(evidence: &'a Evidence, moment: Moment<'a>) -> Row<'a> {
    let (id, session, thread, at, ended, call) = match moment {
        Moment::Model { session, call } => (
            &call.id,
            session,
            call.thread,
            call.started,
            Some(call.ended),
            Call::Model { model: &call.model, tokens: call.usage },
        ),
        Moment::Tool { call: id, effects } => {
            let call = evidence.call(id);
            (
                &call.id,
                id.session,
                call.thread,
                call.at,
                call.result.as_ref().map(|it| it.at),
                tool(evidence, id, &effects),
            )
        }
    };
    let subagent = (thread != ThreadId::MAIN).then(|| evidence.transcripts[session].threads[thread.0].id.as_str());
    Row {
        id,
        at,
        started: at.to_string(),
        milliseconds: ended.map(|ended| ended.since(at).as_millis()),
        subagent,
        call,
    }
}

fn tool<'a>(evidence: &'a Evidence, id: CallId, effects: &Effects) -> Call<'a> {
    let call = evidence.call(id);
    let subject = match &call.tool {
        Tool::Shell { command: text } | Tool::Search { pattern: text, .. } | Tool::Fetch { target: text } => {
            mask_secrets(text).into_owned()
        }
        Tool::Read { path } | Tool::Write { path } => evidence.show(path),
        Tool::Delegate | Tool::External | Tool::Other => String::new(),
    };
    let paths = |ids: &BTreeSet<PathId>| ids.iter().map(|&id| evidence.graph[id].path.to_string_lossy()).collect();
    Call::Tool {
        name: &call.name,
        subject,
        exit_code: if let Some(Status::Exited(code)) = effects.status { Some(code) } else { None },
        signal: if let Some(Status::Killed(signal)) = effects.status { Some(signal) } else { None },
        failed_runs: effects.failed_runs.iter().map(|&run| evidence.command_line(run)).collect(),
        processes: effects.processes,
        read: paths(&effects.read),
        changed: paths(&effects.changed),
    }
}

fn seconds(milliseconds: u128) -> String {
    format!("{:.1} s", milliseconds as f64 / 1000.0)
}

fn write_text(out: &mut impl Write, evidence: &Evidence, rows: &[Row], totals: &Totals) -> io::Result<()> {
    for row in rows {
        let what = match &row.call {
            Call::Model { model, tokens } => format!("model  {model}: {tokens}"),
            Call::Tool { name, subject, exit_code, signal, failed_runs, read, changed, .. } => {
                let mut notes = vec![format!("{name} {}", shorten(subject.trim(), 60)).trim_end().to_owned()];
                notes.extend(exit_code.map(|code| format!("exit {code}")).or(signal.map(|it| format!("signal {it}"))));
                notes.extend(failed_runs.first().map(|run| format!("`{run}` failed")));
                let files = [("read", read), ("changed", changed)].into_iter().filter(|(_, paths)| !paths.is_empty());
                notes.extend(files.map(|(verb, paths)| format!("{verb} {}", counted(paths.len(), "file", "files"))));
                format!("tool   {}", notes.join("; "))
            }
        };
        let (took, by) =
            (row.milliseconds.map(seconds).unwrap_or_default(), if row.subagent.is_some() { "  ↳ " } else { "" });
        writeln!(out, "{}  {took:>8}  {by}{}", row.at.time_of_day(), printable(&what))?;
    }
    if rows.is_empty() {
        writeln!(out, "The run wrote no agent's transcript, so it has no calls. `provtrace ps` shows its processes.")?;
    } else {
        let models = counted(totals.model_calls, "model call", "model calls");
        writeln!(out, "\n{models} in {}: {}.", seconds(totals.model_milliseconds), totals.tokens)?;
        writeln!(
            out,
            "{} in {}.",
            counted(totals.tool_calls, "tool call", "tool calls"),
            seconds(totals.tool_milliseconds)
        )?;
    }
    input::write_gaps(out, &evidence.graph)?;
    out.flush()
}
