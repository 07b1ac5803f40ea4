//! Flat tables in one stream of JSON Lines, so that many runs' exports can be read as one.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::{Run, fields, node_name, rows, write_line};
use crate::graph::FlowKind;
pub use crate::released::outputs::write_tables as write;
use crate::report::json::Answer;
use crate::session::Session;

#[derive(Serialize)]
struct Row<'a> {
    table: &'a str,
    run: &'a str,
    #[serde(flatten)]
    columns: Value,
}

pub(crate) fn write_rows(out: &mut impl Write, run: &Run, session: Session) -> io::Result<()> {
    let graph = run.graph;
    let mut table = |table: &str, rows: &mut dyn Iterator<Item = Value>| {
        for columns in rows {
            write_line(out, &Row { table, run: &run.id, columns })?;
        }
        io::Result::Ok(())
    };

    let mut summary = run.summary_row();
    summary["schema"] = 1.into();
    summary["passed"] = (!session.judgement.has_errors()).into();
    table("runs", &mut [summary].into_iter())?;
    table("notices", &mut session.judgement.notices.iter().map(|text| json!({"text": text})))?;
    table("gaps", &mut graph.gaps.iter().map(rows::gap))?;

    let answer = json!(Answer::new(session));
    let claims = || list(&answer["claims"]).enumerate();
    let mut verdicts = claims().map(|(index, claim)| {
        let mut row =
            pick(claim, &["kind", "text", "quote", "paths", "result", "level", "reason", "corrected", "subagent"]);
        (row["claim"], row["session"]) = (index.into(), claim["transcript"].clone());
        row
    });
    table("claims", &mut verdicts)?;
    let mut facts = claims().flat_map(|(index, claim)| {
        list(&claim["evidence"]).map(move |it| {
            json!({"claim": index, "level": it["level"], "agrees": it["agrees"], "text": it["text"], "time": it["at"]})
        })
    });
    table("evidence", &mut facts)?;
    table("findings", &mut list(&answer["findings"]).map(|it| pick(it, &["kind", "severity", "text", "paths"])))?;

    table("sessions", &mut (0..run.evidence.transcripts.len()).map(|session| run.session_row(session)))?;
    table("tool_calls", &mut run.calls().map(|(moment, tool)| rows::tool_call(moment, tool)))?;
    let mut model_calls = run.model_calls().map(|(moment, call)| {
        let row = json!({
            "model_call": call.id, "model": call.model,
            "input_tokens": call.usage.input, "output_tokens": call.usage.output,
            "cache_read_tokens": call.usage.cache_read, "cache_written_tokens": call.usage.cache_written,
        });
        rows::call(moment, row)
    });
    table("model_calls", &mut model_calls)?;

    table("processes", &mut graph.processes().map(|(id, _)| run.process_row(id)))?;
    table("versions", &mut run.versions.keys().map(|&id| run.version_row(id)))?;
    table("connections", &mut graph.connections.iter().map(rows::connection))?;
    let mut accesses = graph.touches.iter().map(|it| {
        let row = json!({"process": it.process, "access": it.access, "version": it.version, "time": it.at.to_string()});
        run.with_path(row, &graph[it.path].path)
    });
    table("accesses", &mut accesses)?;
    let mut flows = graph.steps().enumerate().map(|(index, step)| {
        let (kind, mover) = match step.kind {
            FlowKind::Read => ("read", None),
            FlowKind::Write => ("write", None),
            FlowKind::Copy(process) => ("copy", Some(process)),
            FlowKind::Fork => ("fork", None),
            FlowKind::Extend => ("extend", None),
        };
        json!({
            "step": index, "source": node_name(step.from), "target": node_name(step.to), "kind": kind,
            "process": mover, "time": step.at.to_string(),
        })
    });
    table("flows", &mut flows)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn pick(object: &Value, names: &[&str]) -> Value {
    fields(object.clone()).filter(|(name, _)| names.contains(&name.as_str())).collect()
}
