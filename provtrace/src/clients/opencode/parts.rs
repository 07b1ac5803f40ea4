//! Reads OpenCode's messages and their parts: from its database, `opencode export` or `run --format json`.

use serde_json::Value;

use crate::transcript::builder::Builder;
use crate::transcript::json::Loose;
use crate::transcript::{Edit, Outcome, Output, Tool, Usage, tools};

pub fn take_exported(out: &mut Builder, head: &Value, message: &Value) {
    out.name_session(head["info"]["id"].as_str());
    out.change_folder(head["info"]["directory"].as_str());
    let info = &message["info"];
    take_message(out, info["id"].word(), info);
    message["parts"].items().iter().for_each(|part| take_part(out, info, part));
}

pub fn take_streamed(out: &mut Builder, row: &Value) {
    let part = &row["part"];
    out.name_session(row["sessionID"].as_str());
    if part["type"] == "step-finish" {
        out.tick(row["timestamp"].time());
        out.count(part["id"].word(), "", usage(&part["tokens"]));
    }
    take_part(out, &Value::Null, part);
}

pub fn take_message(out: &mut Builder, id: &str, info: &Value) {
    out.tick(info["time"]["created"].time());
    out.change_folder(info["path"]["cwd"].as_str());
    if info["role"] == "assistant" {
        let call = out.count(id, info["modelID"].word(), usage(&info["tokens"]));
        call.started = call.ended;
        call.ended = info["time"]["completed"].time().unwrap_or(call.ended);
    }
}

pub fn usage(tokens: &Value) -> Usage {
    Usage {
        input: tokens["input"].number(),
        output: tokens["output"].number().saturating_add(tokens["reasoning"].number()),
        cache_read: tokens["cache"]["read"].number(),
        cache_written: tokens["cache"]["write"].number(),
    }
}

pub fn take_part(out: &mut Builder, message: &Value, part: &Value) {
    match part["type"].word() {
        // A compaction's summary restates old claims.
        "text" if part["synthetic"] == true || message["summary"] == true => {}
        "text" if message["role"] == "user" => {
            out.note_prompt(part["text"].word());
            if out.transcript.turns.last() != Some(&out.at) {
                out.prompt();
            }
        }
        "text" => {
            out.tick(part["time"]["start"].time());
            out.say(part["text"].word());
        }
        "tool" => take_call(out, part),
        _ => {}
    }
}

fn take_call(out: &mut Builder, part: &Value) {
    let (id, state) = (part.first_of(&["callID", "id"]).unwrap_or_default(), &part["state"]);
    let metadata = &state["metadata"];
    out.tick(state["time"]["start"].time());
    let calls = out.add_request(id, part["tool"].word(), &state["input"]);
    if let Some(subagent) = metadata["sessionId"].as_str() {
        out.link(subagent, id);
    }
    out.tick(state["time"]["end"].time());
    // So OpenCode 2 prints a call, for the scripts of 1.
    if metadata["metadata"].is_object() {
        return super::messages::answer(
            out,
            calls,
            state["status"].word(),
            &metadata["metadata"],
            &metadata["content"].text(),
        );
    }
    for call in calls {
        let is_full = out.is_full();
        let asked = &mut out.transcript.calls[call];
        let outcome = match (state["status"].word(), &asked.tool) {
            _ if is_full => return,
            ("completed", Tool::Shell { .. }) => metadata["exit"].integer().map_or(Outcome::Failed, tools::exited),
            ("completed", _) => Outcome::Succeeded,
            ("error", _) => Outcome::Failed,
            _ => return,
        };
        if let (Tool::Write { .. }, Some(existed)) = (&asked.tool, metadata["exists"].as_bool()) {
            asked.edit = Some(if existed { Edit::Updated } else { Edit::Created });
        }
        let received = state.first_of(&["output", "error"]).unwrap_or_default().to_owned();
        let returned = metadata["output"].as_str().or(metadata["display"]["text"].as_str());
        // The copy for display is cut shorter than the model's.
        let returned = returned.filter(|text| !matches!(asked.tool, Tool::Shell { .. }) || text.len() > received.len());
        let spilled = metadata["outputPath"].as_str().map(Into::into);
        out.answer(call, outcome, Output { returned: returned.map(str::to_owned), received, spilled });
    }
}
