//! The flat descriptions that the formats share. A field's name has one type in every row.

use std::ffi::OsStr;
use std::path::Path;

use serde_json::{Value, json};

use super::{Run, fields};
use crate::evidence::{Actor, Moment, ToolUse};
use crate::graph::{Connection, Origin, ProcessId, VersionId};
use crate::record::{Gap, Status};
use crate::text::JsonPath;
use crate::time::Time;

impl Run<'_> {
    pub(super) fn command(&self) -> Vec<String> {
        words(self.graph.header.command.iter().map(|word| word.as_path()))
    }

    pub(super) fn summary_row(&self) -> Value {
        let (header, status) = (&self.graph.header, self.graph.end.map(|(_, status)| status));
        let row = json!({
            "task": header.task, "host": header.host, "kernel": header.kernel, "recorder": header.recorder,
            "workspace": self.graph.workspace().to_string_lossy(), "argv": self.command(),
            "complete": self.graph.is_complete(),
            "started": header.started.to_string(), "ended": self.graph.end.map(|(at, _)| at.to_string()),
        });
        with_status(row, status)
    }

    pub(super) fn process_row(&self, id: ProcessId) -> Value {
        let process = &self.graph[id];
        let actor = match self.evidence.join.actor(id) {
            Actor::Client => "client",
            Actor::Helper => "helper",
            Actor::Server => "server",
            Actor::Call(_) => "tool_call",
            Actor::Command => "command",
        };
        let row = json!({
            "process": id, "parent": process.parent, "pid": process.pid, "actor": actor, "execed": process.execed,
            "exe": process.image.exe.to_string_lossy(), "cwd": process.image.cwd.to_string_lossy(),
            "argv": words(&process.image.argv), "argv_cut": process.image.argv_cut,
            "tool_call": self.call_of(id).map(|call| &self.evidence.call(call).id),
            "started": process.started.to_string(), "ended": process.ended.map(|at| at.to_string()),
        });
        with_status(row, process.status)
    }

    pub(super) fn version_row(&self, id: VersionId) -> Value {
        let version = &self.graph[id];
        let content = version.content.as_deref();
        let (origin, writer) = match version.origin {
            Origin::Initial => ("initial", None),
            Origin::Tree(process) => ("run", Some(process)),
            Origin::Outside => ("outside", None),
        };
        let row = json!({
            "version": id, "origin": origin, "process": writer, "bytes": content.map(|it| it.bytes),
            "git_blob": content.map(|it| it.digest.to_string()),
            "sha256": content.and_then(|it| it.sha256).map(hex::encode),
            "time": (version.origin != Origin::Initial).then(|| version.written.to_string()),
        });
        match self.path_of(id) {
            Some(path) => self.with_path(row, path),
            None => row,
        }
    }

    pub(super) fn session_row(&self, session: usize) -> Value {
        let transcript = &self.evidence.transcripts[session];
        json!({"session": session, "client": transcript.registration().id, "conversation": transcript.session})
    }

    pub(super) fn with_path(&self, mut row: Value, path: &Path) -> Value {
        for (name, value) in fields(json!(JsonPath::from(path))) {
            row[name] = value;
        }
        row["in_workspace"] = path.starts_with(self.graph.workspace()).into();
        row
    }
}

/// What model calls and tool calls have in common, added to a call's own columns.
pub(super) fn call(moment: &Moment, mut row: Value) -> Value {
    (row["session"], row["subagent"]) = (moment.session.into(), moment.subagent.into());
    (row["started"], row["ended"]) = (moment.started.to_string().into(), moment.ended.map(|at| at.to_string()).into());
    row
}

pub(super) fn tool_call(moment: &Moment, tool: &ToolUse) -> Value {
    let row = json!({
        "tool_call": moment.id, "tool": tool.call.name, "outcome": tool.reported(),
        "failed_runs": tool.effects.failed_runs.len(),
    });
    with_status(call(moment, row), tool.effects.status)
}

pub(super) fn connection(it: &Connection) -> Value {
    json!({"process": it.process, "address": it.address, "inside": it.inside, "time": it.at.to_string()})
}

pub(super) fn gap(gap: &Gap) -> Value {
    json!({
        "kind": gap.kind, "text": gap.detail, "count": gap.count,
        "started": gap.from.to_string(), "ended": (gap.to != Time::MAX).then(|| gap.to.to_string()),
    })
}

fn with_status(mut row: Value, status: Option<Status>) -> Value {
    (row["exit_code"], row["signal"]) = match status {
        Some(Status::Exited(code)) => (code.into(), Value::Null),
        Some(Status::Killed(signal)) => (Value::Null, signal.into()),
        None => (Value::Null, Value::Null),
    };
    row
}

fn words(argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<String> {
    argv.into_iter().map(|word| word.as_ref().to_string_lossy().into_owned()).collect()
}
