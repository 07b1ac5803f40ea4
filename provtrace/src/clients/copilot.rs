//! GitHub Copilot CLI.

use std::ffi::OsString;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde_json::{Value, json};

use super::hooks::{HookForm, Hooks, Wiring, temporary_plugin};
use super::registration::{Form, Registration, Sign, folder_from, has};
use crate::transcript::builder::Builder;
use crate::transcript::json::{self, Loose};
use crate::transcript::{Attachment, Edit, Error, Origin, Outcome, Output, Role, Tool, Transcript, Usage, tools};
use crate::words::among;

pub const CLIENT: Registration = Registration {
    id: "copilot_cli",
    name: "GitHub Copilot CLI",
    programs: "copilot",
    forms: &[Form { sign: Sign::Row(is_event), read }],
    role_of,
    session_folders: |_| vec![folder().join("session-state")],
    is_surely_own: |_| true,
    inert_tools: STEERING,
    hooks: Some(Hooks {
        folder,
        users_file: "hooks/provtrace.json",
        projects_file: ".github/hooks/provtrace.json",
        form: HookForm::File(hooks),
        advice: None,
    }),
    gate: Some(gate),
    ..Registration::BARE
};

/// The newest that is known of the session file.
const FORMAT: i64 = 1;
/// The families of events in its own schema. Those that matter are taken by their whole names.
const FAMILIES: &str = "abort agent assistant auto_mode_switch capabilities command commands elicitation \
    exit_plan_mode external_tool hook human_response mcp mcp_app model pending_messages permission prompt_cache_break \
    result sampling sandbox session session_limits_exhausted skill subagent system tool tool_search ui user user_input \
    workflow";
/// Tools that only steer the session. `sql` reaches nothing but its own notes.
const STEERING: &str = "read_bash stop_bash list_bash list_agents read_agent write_agent report_intent task_complete \
    sql session_store_sql fetch_copilot_cli_documentation";

fn folder() -> PathBuf {
    folder_from("COPILOT_HOME", ".copilot")
}

fn role_of(path: &Path) -> Option<Role> {
    (path.ends_with("events.jsonl") && path.parent()?.parent()?.ends_with("session-state")).then_some(Role::Session)
}

fn is_event(row: &Value) -> bool {
    among(row["type"].word(), "session.start user.message assistant.message") && has(row, "data id timestamp")
}

/// With events spelled so, it sends the same JSON as Claude Code.
fn hooks(hook: &str) -> String {
    let entry = json!([{"type": "command", "bash": hook, "timeoutSec": 30}]);
    format!("{:#}\n", json!({"version": 1, "hooks": {"SessionStart": entry, "Stop": entry}}))
}

fn gate(hook: &str, _: &[OsString]) -> anyhow::Result<Wiring> {
    let manifest = json!({"name": "provtrace-gate", "hooks": "hooks.json"});
    let folder = temporary_plugin(vec![("plugin.json", manifest.to_string()), ("hooks.json", hooks(hook))])?;
    let arguments = vec![format!("--plugin-dir={}", folder.path().display())];
    Ok(Wiring { arguments, folder: Some(folder), ..Wiring::default() })
}

fn read(path: &Path, input: &mut dyn BufRead, _: Origin) -> Result<Transcript, Error> {
    let mut running = HashMap::default();
    CLIENT.build(path, |out| json::each_row(input, |row| Reader { out, running: &mut running }.take(row)))
}

struct Reader<'a> {
    out: &'a mut Builder,
    /// The calls that went on in the background, by the id of their shell.
    running: &'a mut HashMap<String, usize>,
}

impl Reader<'_> {
    fn take(mut self, row: &Value) {
        let (out, data) = (&mut *self.out, &row["data"]);
        out.enter(row["agentId"].word());
        out.tick(row["timestamp"].time());
        match row["type"].word() {
            "session.start" | "session.resume" => {
                out.name_session(data["sessionId"].as_str());
                out.change_folder(data["context"]["cwd"].as_str());
                out.transcript.skipped.unknown_type += usize::from(data["version"].integer() > Some(FORMAT));
            }
            "session.context_changed" => out.change_folder(data["cwd"].as_str()),
            "session.usage_record" => count(out, &data["usage"], row["id"].word()),
            "subagent.started" => {
                out.link(row["agentId"].word(), data["toolCallId"].word());
                out.enter(row["agentId"].word()).role = data["agentName"].as_str().map(str::to_owned);
            }
            "user.message" => take_prompt(out, data),
            "assistant.message" => _ = out.say(data["content"].word()),
            "tool.execution_start" => take_call(out, data),
            "tool.execution_complete" => self.take_result(data),
            kind => {
                out.transcript.skipped.unknown_type +=
                    usize::from(!among(kind.split('.').next().unwrap_or(kind), FAMILIES))
            }
        }
    }

    fn take_result(&mut self, data: &Value) {
        let id = data["toolCallId"].word();
        let received = data["result"]["content"].as_str().or(data["error"]["message"].as_str()).unwrap_or_default();
        let spilled = received.strip_prefix("Output too large").and_then(|rest| rest.split_once("Saved to: "));
        let spilled = spilled.map(|(_, rest)| rest.lines().next().unwrap_or_default().into());
        let output = Output { received: received.to_owned(), returned: None, spilled };
        let (shell, status) = trailer(received).unzip();
        let status = data["shellExecution"]["exitCode"].integer().or(status.flatten());
        let Some(last) = self.out.find(id) else { return };
        // A patch is one call for each file.
        let first = self.out.transcript.calls[..last].iter().rposition(|call| call.id != id).map_or(0, |at| at + 1);
        for call in first..=last {
            let asked = &mut self.out.transcript.calls[call];
            let outcome = match (&asked.tool, status) {
                (Tool::Shell { .. }, Some(status)) => tools::exited(status),
                _ if data["success"] != true => Outcome::Failed,
                (Tool::Shell { .. }, None) => Outcome::Detached,
                _ => Outcome::Succeeded,
            };
            if let (Tool::Write { .. }, None) = (&asked.tool, &asked.edit) {
                asked.edit = Some(if asked.name == "create" { Edit::Created } else { Edit::Updated });
            }
            self.running.extend(shell.filter(|_| outcome == Outcome::Detached).map(|shell| (shell.to_owned(), call)));
            self.out.answer(call, outcome, output.clone());
        }
        // A later look at a shell tells how its command ended.
        if let Some((call, status)) = status.and_then(|status| Some((self.running.remove(shell?)?, status))) {
            self.out.answer(call, tools::exited(status), Output { spilled: Some(PathBuf::new()), ..output });
        }
    }
}

/// The shell's id and status in a last line such as `<shellId: 1 completed with exit code 3>`.
fn trailer(text: &str) -> Option<(&str, Option<i64>)> {
    let line = text.lines().last()?.strip_prefix('<')?.strip_suffix('>')?;
    let shell = line.split_once("shellId: ")?.1.split(' ').next()?;
    Some((shell, line.rsplit_once("exit code ").and_then(|(_, status)| status.parse().ok())))
}

fn count(out: &mut Builder, usage: &Value, event: &str) {
    let [prompt, read, written, output] =
        ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"].map(|name| usage[name].number());
    let id = usage["apiCallId"].as_str().unwrap_or(event);
    out.count(id, usage["model"].word(), Usage::of_prompt(prompt, read, written, output));
}

fn take_prompt(out: &mut Builder, data: &Value) {
    // One with a source is a skill's, a hook's or another agent's.
    if data["source"].as_str().is_none_or(|source| source == "user") && data["isAutopilotContinuation"] != true {
        out.prompt();
        out.note_prompt(data["content"].word());
    }
    for path in data["attachments"].items().iter().filter_map(|it| it.first_of(&["path", "filePath"])) {
        let attachment = Attachment { thread: out.thread, at: out.at, path: path.into(), is_unasked: false };
        let has_room = out.hold(path.len());
        out.transcript.attachments.extend(has_room.then_some(attachment));
    }
}

fn take_call(out: &mut Builder, data: &Value) {
    let (id, name) = (data["toolCallId"].word(), data["toolName"].word());
    if among(name, STEERING) {
        out.call(id, name, Tool::Other);
    } else {
        out.add_request(id, name, &data["arguments"]);
    }
}
