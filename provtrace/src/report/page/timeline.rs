//! The run's timeline as the page draws it, with the programs that touched the workspace among its calls.

use serde::Serialize;

use super::COMMAND_WIDTH;
use crate::evidence::{Act, Evidence};
use crate::graph::{ProcessId, Touch};
use crate::record::Status;
use crate::time::Time;

const ROWS_LIMIT: usize = 20_000;

#[derive(Serialize)]
pub struct Timeline {
    rows: Vec<Row>,
    totals: Vec<String>,
    omitted: usize,
}

#[derive(Serialize)]
struct Row {
    kind: &'static str,
    text: String,
    subagent: bool,
    /// Seconds since the run began.
    start: f64,
    end: Option<f64>,
    outcome: String,
    failed: bool,
}

pub fn list(evidence: &Evidence) -> Timeline {
    let timeline = evidence.timeline();
    let calls = timeline.moments.iter().map(|moment| {
        let (kind, outcome, failed) = match &moment.act {
            Act::Model(call) => ("model", format!("tokens: {}", call.usage), false),
            Act::Tool(tool) => ("tool", evidence.summary_of(tool), tool.has_failed()),
        };
        let (start, end) = span(evidence, moment.started, moment.ended);
        let text = evidence.title_of(moment, COMMAND_WIDTH);
        Row { kind, text, subagent: moment.subagent.is_some(), start, end, outcome, failed }
    });
    // Programs come last, so they are the first to be left out.
    let mut all = calls.chain(programs(evidence));
    let mut rows: Vec<Row> = all.by_ref().take(ROWS_LIMIT).collect();
    rows.sort_by(|one, other| one.start.total_cmp(&other.start));
    Timeline { rows, totals: timeline.totals.sentences(), omitted: all.count() }
}

fn programs(evidence: &Evidence) -> impl Iterator<Item = Row> {
    let graph = &evidence.graph;
    let is_shown = move |id: ProcessId| {
        let is_ours = |touch: &Touch| !graph[touch.path].is_folder && evidence.in_workspace(touch.path);
        graph[id].parent.is_none() || (!graph.is_client(id) && graph.touches_by(id).any(is_ours))
    };
    graph.processes().filter(move |(id, process)| process.execed && is_shown(*id)).map(move |(id, process)| {
        let outcome = match process.status {
            Some(Status::Exited(code)) => format!("exit {code}"),
            Some(Status::Killed(signal)) => format!("signal {signal}"),
            None => "no end recorded".to_owned(),
        };
        let failed = process.status.is_some_and(|status| !status.is_success());
        let (start, end) = span(evidence, process.started, process.ended);
        Row { kind: "program", text: evidence.command_line(id), subagent: false, start, end, outcome, failed }
    })
}

fn span(evidence: &Evidence, started: Time, ended: Option<Time>) -> (f64, Option<f64>) {
    let seconds = |at: Time| (at.0.saturating_sub(evidence.graph.header.started.0).max(0) / 1_000_000) as f64 / 1e3;
    (seconds(started), ended.map(|ended| seconds(ended.max(started))))
}
