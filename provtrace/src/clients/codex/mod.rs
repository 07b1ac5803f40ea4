//! Codex.

mod calls;
mod printed;
mod rollout;
mod script;
mod stream;

use std::ffi::OsString;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::hooks::{HookForm, Hooks, Wiring};
use super::registration::{Form, Registration, Script, Shell, Sign, ends_in_uuid, folder_from, has};
use crate::transcript::builder::Builder;
use crate::transcript::json::{self, Loose};
use crate::transcript::{Client, Error, Origin, Transcript};
use crate::words::among;

pub const CLIENT: Registration = Registration {
    client: Client::Codex,
    id: "codex",
    name: "Codex",
    programs: "codex",
    provider: Some("openai"),
    forms: &[
        Form { sign: Sign::Row(is_of_rollout), read: rollout::read },
        Form {
            sign: Sign::Row(|row| matches!(row["type"].word(), "thread.started" | "item.completed")),
            read: read_stream,
        },
    ],
    follow: Some(|path| rollout::begin(path, Origin::File)),
    role_of: rollout::role_of,
    session_folders: |_| vec![folder().join("sessions")],
    is_surely_own: ends_in_uuid,
    call_variable: Some("CODEX_TOOL_CALL_ID"),
    // A script with a deed that is no call of its own is read as `Tool::External`.
    inert_tools: "exec",
    shell: Shell { wraps, ..Shell::PLAIN },
    hooks: Some(Hooks {
        folder,
        users_file: "hooks.json",
        projects_file: ".codex/hooks.json",
        form: HookForm::Entries { events: ["SessionStart", "Stop"], timeout: 30 },
        advice: Some("Codex silently skips a hook until you trust it: start `codex`, and approve both under /hooks."),
    }),
    gate: Some(gate),
    advice,
    is_own_daemon: |words, address| address.contains("/codex-daemon-") || words.iter().any(|it| it == "--remote"),
    ..Registration::BARE
};

fn folder() -> PathBuf {
    folder_from("CODEX_HOME", ".codex")
}

fn is_of_rollout(row: &Value) -> bool {
    match row["type"].word() {
        "session_meta" | "response_item" | "event_msg" | "turn_context" => has(row, "payload"),
        "function_call" => has(row, "call_id"),
        "" => row["record_type"] == "state" || has(row, "id timestamp instructions"),
        _ => false,
    }
}

fn read_stream(path: &Path, input: &mut dyn BufRead, _: Origin) -> Result<Transcript, Error> {
    Builder::build(Client::Codex, path, |out| json::each_row(input, |row| stream::take(out, row)))
}

/// It restores a snapshot of the user's shell, and then runs `exec bash -c COMMAND`.
fn wraps(script: &Script, command: &str) -> bool {
    script.whole.strip_suffix(command).is_some_and(|start| start.ends_with("sh-c") && start.contains("shell_snapshots"))
}

fn gate(hook: &str, _: &[OsString]) -> anyhow::Result<Wiring> {
    let setting = format!("hooks.Stop=[{{hooks=[{{type=\"command\",command={}}}]}}]", json!(hook));
    let advice = "provtrace: Codex silently skips a hook until you trust it. If you have not yet, start\n  \
        `provtrace run --gate -- codex --no-daemon`, and approve this one under /hooks.";
    Ok(Wiring { arguments: vec!["-c".into(), setting], advice: Some(advice.to_owned()), ..Wiring::default() })
}

/// With one of these words, it starts no daemon.
const WITHOUT_DAEMON: &str = "--no-daemon exec e review login logout mcp mcp-server app-server apply sandbox \
    completion features help --help -h --version -V";

fn advice(arguments: &[OsString]) -> Option<&'static str> {
    let advice = "provtrace: interactive Codex runs its tools in a shared daemon, which may be outside this record.\n  \
        Its claims then can't be checked. Start it as `provtrace run -- codex --no-daemon`.";
    (!arguments.iter().any(|word| among(&word.to_string_lossy(), WITHOUT_DAEMON))).then_some(advice)
}
