//! pi.

use std::ffi::OsString;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::hooks::{HookForm, Hooks, Wiring, script, temporary_plugin};
use super::registration::{Form, Registration, Sign, ends_in_uuid, folder_from, has};
use crate::transcript::builder::Builder;
use crate::transcript::json::{self, Loose};
use crate::transcript::{Error, Origin, Outcome, Output, Role, Tool, Transcript, Usage, tools};
use crate::words::among;

pub const CLIENT: Registration = Registration {
    id: "pi",
    name: "pi",
    programs: "pi pi-coding-agent",
    forms: &[Form { sign: Sign::Row(|row| row["type"] == "session" && has(row, "id cwd timestamp")), read }],
    role_of,
    session_folders: |_| vec![folder().join("sessions")],
    is_surely_own: ends_in_uuid,
    hooks: Some(Hooks {
        folder,
        users_file: "extensions/provtrace.js",
        projects_file: ".pi/extensions/provtrace.js",
        form: HookForm::File(extension),
        advice: None,
    }),
    gate: Some(gate),
    ..Registration::BARE
};

/// The newest that is known of the session file.
const FORMAT: i64 = 3;
/// Rows that say nothing of what the agent did or said. Summaries restate old claims.
const BOOKKEEPING: &str = "model_change thinking_level_change usage compaction context_edit branch_summary custom \
    custom_message label session_info";
/// What `--mode json` prints beside each whole message.
const PROGRESS: [&str; 7] = ["agent_", "turn_", "message_", "tool_execution_", "queue_", "auto_", "compaction_"];

fn folder() -> PathBuf {
    folder_from("PI_CODING_AGENT_DIR", ".pi/agent")
}

/// Sessions are `sessions/--FOLDER--/TIME_ID.jsonl`.
fn role_of(path: &Path) -> Option<Role> {
    let folder = path.parent()?.file_name()?.to_str()?;
    let is_session = path.extension()? == "jsonl" && folder.starts_with("--") && folder.ends_with("--");
    (is_session && path.parent()?.parent()?.ends_with("sessions")).then_some(Role::Session)
}

fn extension(hook: &str) -> String {
    script(include_str!("plugins/pi.js"), hook)
}

fn gate(hook: &str, _: &[OsString]) -> anyhow::Result<Wiring> {
    let folder = temporary_plugin(vec![("provtrace.js", extension(hook))])?;
    let arguments = vec!["--extension".into(), format!("{}/provtrace.js", folder.path().display())];
    Ok(Wiring { arguments, folder: Some(folder), ..Wiring::default() })
}

/// Every branch of a session is read, since what an abandoned one did is still done.
fn read(path: &Path, input: &mut dyn BufRead, _: Origin) -> Result<Transcript, Error> {
    CLIENT.build(path, |out| json::each_row(input, |row| take_row(out, row)))
}

fn take_row(out: &mut Builder, row: &Value) {
    match row["type"].word() {
        "session" => {
            out.name_session(row["id"].as_str());
            out.change_folder(row["cwd"].as_str());
            out.transcript.skipped.unknown_type += usize::from(row["version"].integer() > Some(FORMAT));
        }
        "message" | "message_end" => {
            out.tick(row["timestamp"].time().or(row["message"]["timestamp"].time()));
            take_message(out, row["id"].word(), &row["message"]);
        }
        kind if among(kind, BOOKKEEPING) || PROGRESS.iter().any(|start| kind.starts_with(start)) => {}
        _ => out.transcript.skipped.unknown_type += 1,
    }
}

fn take_message(out: &mut Builder, id: &str, message: &Value) {
    match message["role"].word() {
        "user" => {
            out.prompt();
            out.note_prompt(&message["content"].text());
        }
        "assistant" => {
            let count = |name: &str| message["usage"][name].number();
            let (cache_read, cache_written) = (count("cacheRead"), count("cacheWrite"));
            let usage = Usage { input: count("input"), output: count("output"), cache_read, cache_written };
            out.count(message["responseId"].as_str().unwrap_or(id), message["model"].word(), usage);
            message["content"].items().iter().for_each(|block| take_block(out, block));
        }
        "toolResult" => _ = out.find(message["toolCallId"].word()).map(|call| take_result(out, call, message)),
        // What the user ran with `!` is not the agent's.
        role if among(role, "system custom bashExecution branchSummary compactionSummary") => {}
        _ => out.transcript.skipped.unknown_type += 1,
    }
}

fn take_block(out: &mut Builder, block: &Value) {
    out.tick(None);
    match block["type"].word() {
        "text" => _ = out.say(block["text"].word()),
        "toolCall" => _ = out.add_request(block["id"].word(), block["name"].word(), &block["arguments"]),
        _ => {}
    }
}

fn take_result(out: &mut Builder, call: usize, message: &Value) {
    let (received, details) = (message["content"].text(), &message["details"]);
    let is_shell = matches!(out.transcript.calls[call].tool, Tool::Shell { .. });
    let status = || received.lines().last()?.strip_prefix("Command exited with code ")?.parse().ok();
    let outcome = match message["isError"] == true {
        true => status().filter(|_| is_shell).map_or(Outcome::Failed, tools::exited),
        false => Outcome::Succeeded,
    };
    let is_cut = details["truncation"]["truncated"] == true;
    let spilled = details["fullOutputPath"].as_str().or(is_cut.then_some("")).map(Into::into);
    out.answer(call, outcome, Output { received, returned: None, spilled });
}
