//! Reads OpenCode 2's messages, each of which holds its own parts: from its database or `session export`.

use serde_json::Value;

use super::parts::usage;
use crate::transcript::builder::Builder;
use crate::transcript::json::Loose;
use crate::transcript::{Edit, Outcome, Output, Tool, tools};
use crate::words::among;

/// Messages that say nothing of what the agent did or said. `shell` is a command of the user's own.
const BOOKKEEPING: &str = "synthetic idle system compaction shell skill agent-switched model-switched";

pub fn take_exported(out: &mut Builder, head: &Value, message: &Value) {
    out.name_session(head["info"]["id"].as_str());
    if out.cwd.is_none() {
        out.change_folder(head["info"]["location"]["directory"].as_str());
    }
    take(out, message["id"].word(), message["type"].word(), message);
}

pub fn take(out: &mut Builder, id: &str, kind: &str, message: &Value) {
    out.tick(message["time"]["created"].time());
    match kind {
        "user" => {
            out.prompt();
            out.note_prompt(message["text"].word());
        }
        "assistant" if message["content"].is_array() => take_reply(out, id, message),
        // Its parts are kept in some way that is not known, and may hold calls.
        "assistant" => out.transcript.skipped.malformed += 1,
        "location-switched" => out.change_folder(message["location"]["directory"].as_str()),
        kind => out.transcript.skipped.unknown_type += usize::from(!among(kind, BOOKKEEPING)),
    }
}

fn take_reply(out: &mut Builder, id: &str, message: &Value) {
    let call = out.count(id, message["model"]["id"].word(), usage(&message["tokens"]));
    (call.started, call.ended) = (call.ended, message["time"]["streamed"].time().unwrap_or(call.ended));
    let began = out.at;
    let mut last_asked = began;
    for part in message["content"].items() {
        // Words have no time of their own, and come before the results of the calls beside them.
        out.at = last_asked;
        out.tick(part["time"]["created"].time());
        last_asked = out.at;
        match part["type"].word() {
            "text" => _ = out.say(part["text"].word()),
            "tool" => take_call(out, part),
            _ => {}
        }
    }
}

fn take_call(out: &mut Builder, part: &Value) {
    let (id, state) = (part["id"].word(), &part["state"]);
    let calls = out.add_request(id, part["name"].word(), &state["input"]);
    out.tick(part["time"]["completed"].time());
    let received = state["error"]["message"].as_str().map_or_else(|| state["content"].text(), str::to_owned);
    answer(out, calls, state["status"].word(), &state["metadata"], &received);
}

pub fn answer(out: &mut Builder, calls: std::ops::Range<usize>, status: &str, metadata: &Value, received: &str) {
    for call in calls.take_while(|_| among(status, "completed error")) {
        let asked = &mut out.transcript.calls[call];
        let outcome = match &asked.tool {
            _ if status == "error" => Outcome::Failed,
            Tool::Shell { .. } if metadata["status"] == "running" => Outcome::Detached,
            Tool::Shell { .. } => metadata["exit"].integer().map_or(Outcome::Failed, tools::exited),
            _ => Outcome::Succeeded,
        };
        if let (Tool::Write { .. }, None) = (&asked.tool, &asked.edit) {
            asked.edit = Some(if received.starts_with("Created file") { Edit::Created } else { Edit::Updated });
        }
        let id = asked.id.clone();
        metadata["sessionID"].as_str().inspect(|subagent| out.link(subagent, &id));
        let named = received.rsplit_once("saved to ").map_or("", |(_, path)| path.trim_end_matches(']'));
        let spilled = (metadata["truncated"] == true).then(|| named.into());
        out.answer(call, outcome, Output { received: received.to_owned(), returned: None, spilled });
    }
}
