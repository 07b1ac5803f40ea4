//! The page's timeline: model calls, tool calls, and the programs that touched the workspace.

use serde::Serialize;

use super::COMMAND_WIDTH;
use crate::evidence::Evidence;
use crate::graph::Touch;
use crate::record::{Status, mask_secrets};
use crate::text::{printable, shorten};
use crate::time::Time;
use crate::transcript::{Outcome, Tool, ToolCall, Usage};

const ROWS_LIMIT: usize = 20_000;

#[derive(Serialize)]
pub struct Timeline {
    rows: Vec<Row>,
    omitted: usize,
}

#[derive(Serialize)]
struct Row {
    kind: &'static str,
    text: String,
    /// Seconds since the run began.
    start: f64,
    end: Option<f64>,
    outcome: String,
    failed: bool,
}

pub fn list(evidence: &Evidence) -> Timeline {
    let graph = &evidence.graph;
    let seconds = |at: Time| (at.0.saturating_sub(graph.header.started.0) / 1_000_000) as f64 / 1e3;
    let wall = |at: Time| seconds(graph.steady(at));
    let mut rows = Vec::new();
    for call in evidence.transcripts.iter().flat_map(|transcript| &transcript.model_calls) {
        let Usage { input, output, cache_read, cache_written } = call.usage;
        let outcome = format!("{} tokens in, {cache_read} cached, {output} out", input.saturating_add(cache_written));
        let (start, end) = (wall(call.started), Some(wall(call.ended)));
        rows.push(Row { kind: "model", text: call.model.clone(), start, end, outcome, failed: false });
    }
    for (_, call) in evidence.calls() {
        let (outcome, failed) = match call.result.as_ref().map(|result| result.outcome) {
            Some(Outcome::Succeeded) => ("reported success".to_owned(), false),
            Some(Outcome::Exited(code)) => (format!("reported exit {code}"), true),
            Some(Outcome::Failed) => ("reported failure".to_owned(), true),
            Some(Outcome::Detached) | None => ("no result".to_owned(), false),
        };
        let (start, end) = (wall(call.at), call.result.as_ref().map(|result| wall(result.at)));
        rows.push(Row { kind: "tool", text: describe(evidence, call), start, end, outcome, failed });
    }
    let is_shown = |id| {
        let is_work = evidence.transcripts.is_empty() || evidence.join.call_of(id).is_some();
        let is_ours = |touch: &Touch| !graph[touch.path].is_folder && evidence.in_workspace(touch.path);
        graph[id].parent.is_none() || (is_work && graph.touches_by(id).any(is_ours))
    };
    for (id, process) in graph.processes().filter(|(id, process)| process.execed && is_shown(*id)) {
        let outcome = match process.status {
            Some(Status::Exited(code)) => format!("exit {code}"),
            Some(Status::Killed(signal)) => format!("signal {signal}"),
            None => "no end recorded".to_owned(),
        };
        let failed = process.status.is_some_and(|status| status != Status::Exited(0));
        let (start, end) = (seconds(process.started), process.ended.map(seconds));
        rows.push(Row { kind: "program", text: evidence.command_line(id), start, end, outcome, failed });
    }
    // Programs come last, so they are the first to be left out.
    let omitted = rows.len().saturating_sub(ROWS_LIMIT);
    rows.truncate(ROWS_LIMIT);
    rows.sort_by(|one, other| one.start.total_cmp(&other.start));
    Timeline { rows, omitted }
}

fn describe(evidence: &Evidence, call: &ToolCall) -> String {
    let subject = match &call.tool {
        Tool::Shell { command: text } | Tool::Search { pattern: text, .. } | Tool::Fetch { target: text } => {
            mask_secrets(text).into_owned()
        }
        Tool::Read { path } | Tool::Write { path } => evidence.show(path),
        Tool::Delegate | Tool::External | Tool::Other => String::new(),
    };
    shorten(&printable(&format!("{} {subject}", call.name)), COMMAND_WIDTH)
}
