//! One trace in OTLP JSON, under OpenTelemetry's conventions for generative AI.

use std::io::{self, Write};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Run, call_name, fields, node_name, write_line};
use crate::evidence::{Moment, ToolUse};
use crate::graph::Node;
use crate::record::Status;
pub use crate::released::outputs::write_otlp as write;
use crate::report::json::Answer;
use crate::session::Session;
use crate::time::Time;
use crate::transcript::Outcome;

const ROOT: &str = "run";
const KIND_INTERNAL: u8 = 1;
const KIND_CLIENT: u8 = 3;
const STATUS_ERROR: u8 = 2;

struct Span {
    key: String,
    parent: Option<String>,
    name: String,
    times: (Time, Time),
    attributes: Value,
    /// The conventions' `error.type`.
    error: Option<String>,
}

pub(crate) fn write_spans(out: &mut impl Write, run: &Run, session: Session) -> io::Result<()> {
    let header = &run.graph.header;
    let mut root = run.encode(Span {
        key: ROOT.to_owned(),
        parent: None,
        name: "provtrace run".to_owned(),
        times: (header.started, run.ended()),
        attributes: json!({
            "process.command_args": run.command(), "provtrace.task": header.task,
            "provtrace.complete": run.graph.is_complete(), "provtrace.passed": !session.judgement.has_errors(),
        }),
        error: failure(run.graph.end.map(|(_, status)| status)),
    });
    root["events"] = events(run, session).into();
    let others = agents(run).chain(model_calls(run)).chain(tool_calls(run)).chain(processes(run));
    let spans: Vec<_> = [root].into_iter().chain(others.map(|span| run.encode(span))).collect();
    let trace = json!({"resourceSpans": [{
        "resource": {"attributes": attributes(json!({"service.name": "provtrace", "host.name": header.host}))},
        "scopeSpans": [{"scope": {"name": "provtrace", "version": header.recorder}, "spans": spans}],
    }]});
    write_line(out, &trace)
}

fn agents(run: &Run) -> impl Iterator<Item = Span> {
    run.evidence.transcripts.iter().enumerate().map(|(session, transcript)| {
        let client = json!(transcript.registration().id);
        Span {
            key: format!("agent{session}"),
            parent: Some(ROOT.to_owned()),
            name: format!("invoke_agent {}", client.as_str().unwrap_or_default()),
            times: (run.graph.header.started, run.ended()),
            attributes: json!({
                "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": client,
                "gen_ai.provider.name": transcript.registration().provider, "gen_ai.conversation.id": transcript.session,
            }),
            error: None,
        }
    })
}

fn model_calls(run: &Run) -> impl Iterator<Item = Span> {
    run.model_calls().enumerate().map(|(index, (moment, call))| {
        let (transcript, usage) = (&run.evidence.transcripts[moment.session], call.usage);
        Span {
            key: format!("model{index}"),
            parent: Some(run.owner(moment)),
            name: format!("chat {}", call.model),
            times: run.times(moment),
            attributes: json!({
                "gen_ai.operation.name": "chat", "gen_ai.provider.name": transcript.registration().provider,
                "gen_ai.conversation.id": transcript.session, "gen_ai.response.id": call.id,
                "gen_ai.request.model": call.model, "gen_ai.usage.output_tokens": usage.output,
                // The conventions count cached tokens as input too.
                "gen_ai.usage.input_tokens":
                    usage.input.saturating_add(usage.cache_read).saturating_add(usage.cache_written),
                "gen_ai.usage.cache_read.input_tokens": usage.cache_read,
                "gen_ai.usage.cache_write.input_tokens": usage.cache_written,
                // Its former name, which viewers still read.
                "gen_ai.usage.cache_creation.input_tokens": usage.cache_written,
            }),
            error: None,
        }
    })
}

fn tool_calls(run: &Run) -> impl Iterator<Item = Span> {
    run.calls().map(|(moment, &ToolUse { id, call, .. })| Span {
        key: call_name(id),
        parent: Some(run.owner(moment)),
        name: format!("execute_tool {}", call.name),
        times: run.times(moment),
        attributes: json!({
            "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call.id,
        }),
        error: call.result.as_ref().and_then(|result| match result.outcome {
            Outcome::Exited(code) => failure(Some(Status::Exited(code))),
            Outcome::Failed => Some("tool_error".to_owned()),
            Outcome::Succeeded | Outcome::Detached => None,
        }),
    })
}

fn processes(run: &Run) -> impl Iterator<Item = Span> {
    run.graph.processes().map(|(id, process)| {
        let own_call = run.call_of(id).filter(|&call| process.parent.and_then(|it| run.call_of(it)) != Some(call));
        let parent = own_call.map(call_name).or(process.parent.map(|parent| node_name(Node::Process(parent))));
        let row = run.process_row(id);
        Span {
            key: node_name(Node::Process(id)),
            parent: parent.or(Some(ROOT.to_owned())),
            name: run.evidence.program(id),
            times: (process.started, process.ended.unwrap_or(run.graph.last)),
            attributes: json!({
                "process.pid": row["pid"], "process.executable.path": row["exe"], "process.command_args": row["argv"],
                "process.working_directory": row["cwd"], "process.exit.code": row["exit_code"],
            }),
            error: failure(process.status),
        }
    })
}

fn events(run: &Run, session: Session) -> Vec<Value> {
    let judgement = session.judgement;
    let answer = json!(Answer::new(session));
    let event = |name: &str, at: Time, values: Value| json!({"name": name, "timeUnixNano": nanoseconds(at), "attributes": attributes(values)});
    let claims = judgement.claims.iter().enumerate().map(|(index, judged)| {
        let row = &answer["claims"][index];
        let facts: Vec<&str> = judged.evidence.iter().map(|fact| fact.text.as_str()).collect();
        let values = json!({
            "gen_ai.evaluation.name": row["kind"], "gen_ai.evaluation.score.label": row["result"],
            "gen_ai.evaluation.explanation": facts.join("; "), "provtrace.reason": row["reason"],
            "provtrace.claim": row["text"], "provtrace.quote": row["quote"], "provtrace.level": row["level"], "provtrace.corrected": row["corrected"],
        });
        event("gen_ai.evaluation.result", judged.claim.at.map_or(run.ended(), |it| run.graph.steady(it)), values)
    });
    let findings = judgement.findings.iter().map(|it| {
        let values = json!({"provtrace.kind": it.kind, "provtrace.severity": it.severity, "provtrace.text": it.text});
        event("provtrace.finding", run.ended(), values)
    });
    let gaps = run.graph.gaps.iter();
    let gaps =
        gaps.map(|it| event("provtrace.gap", it.from, json!({"provtrace.kind": it.kind, "provtrace.text": it.detail})));
    let notices = session
        .judgement
        .notices
        .iter()
        .map(|it| event("provtrace.notice", run.ended(), json!({"provtrace.text": it})));
    claims.chain(findings).chain(gaps).chain(notices).collect()
}

impl Run<'_> {
    /// A subagent's work hangs under the call that started it.
    fn owner(&self, moment: &Moment) -> String {
        let thread = &self.evidence.transcripts[moment.session].threads.get(moment.thread.0);
        let started_by = thread.and_then(|thread| thread.started_by.as_deref());
        let starter =
            started_by.and_then(|id| self.calls().find(|(it, _)| it.session == moment.session && it.id == id));
        starter.map_or(format!("agent{}", moment.session), |(_, tool)| call_name(tool.id))
    }

    fn times(&self, moment: &Moment) -> (Time, Time) {
        (moment.started, moment.ended.unwrap_or(self.ended()))
    }

    fn encode(&self, mut span: Span) -> Value {
        let span_id = |key: &str| hex::encode(&Sha256::digest(format!("{}{key}", self.id))[..8]);
        let (started, ended) = span.times;
        span.attributes["error.type"] = json!(span.error);
        let kind = if span.attributes["gen_ai.operation.name"] == "chat" { KIND_CLIENT } else { KIND_INTERNAL };
        let encoded = json!({
            "traceId": self.id, "spanId": span_id(&span.key), "parentSpanId": span.parent.as_deref().map(span_id),
            "name": span.name, "kind": kind, "attributes": attributes(span.attributes),
            "startTimeUnixNano": nanoseconds(started), "endTimeUnixNano": nanoseconds(ended.max(started)),
            "status": span.error.map(|message| json!({"code": STATUS_ERROR, "message": message})),
        });
        fields(encoded).collect()
    }
}

fn failure(status: Option<Status>) -> Option<String> {
    match status? {
        Status::Exited(0) => None,
        Status::Exited(code) => Some(format!("exit_{code}")),
        Status::Killed(signal) => Some(format!("signal_{signal}")),
    }
}

fn nanoseconds(time: Time) -> String {
    time.0.max(0).to_string()
}

fn attributes(object: Value) -> Value {
    fields(object).map(|(key, value)| json!({"key": key, "value": any_value(value)})).collect()
}

fn any_value(value: Value) -> Value {
    match value {
        Value::Bool(it) => json!({"boolValue": it}),
        Value::Number(it) => json!({"intValue": it.as_i64().unwrap_or(i64::MAX).to_string()}),
        Value::Array(items) => json!({"arrayValue": {"values": items.into_iter().map(any_value).collect::<Value>()}}),
        text => json!({"stringValue": text}),
    }
}
