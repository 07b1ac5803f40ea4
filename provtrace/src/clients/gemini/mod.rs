//! Gemini CLI.

mod session;

use std::ffi::OsString;
use std::path::PathBuf;

use serde_json::{Value, json};

use self::session::{Layout, read, role_of};
use super::hooks::{HookForm, Hooks, Wiring, folder_with, hook_entry};
use super::registration::{Form, Registration, Script, Shell, Sign, ends_in_uuid, folder_from, has};
use crate::transcript::Client;
use crate::transcript::json::Loose;

pub const CLIENT: Registration = Registration {
    client: Client::GeminiCli,
    id: "gemini_cli",
    name: "Gemini CLI",
    programs: "gemini gemini-cli",
    provider: Some("gcp.gemini"),
    forms: &[
        Form {
            sign: Sign::Item(|item| has(item, "id timestamp type content")),
            read: |path, input, origin| read(Layout::Document, path, input, origin),
        },
        Form { sign: Sign::Row(is_of_log), read: |path, input, origin| read(Layout::Log, path, input, origin) },
        Form { sign: Sign::Row(is_of_stream), read: |path, input, origin| read(Layout::Stream, path, input, origin) },
    ],
    role_of,
    session_folders: |_| vec![folder().join("tmp")],
    is_surely_own: |path| ends_in_uuid(path) || path.iter().any(|part| part == ".gemini"),
    spill_folder: |session, named| {
        Some(session.parent()?.with_file_name("tool-outputs").join(named.parent()?.file_name()?))
    },
    shell: Shell { is_wrapper, wraps, ..Shell::PLAIN },
    hooks: Some(Hooks {
        folder,
        users_file: "settings.json",
        projects_file: ".gemini/settings.json",
        form: HookForm::Entries { events: ["SessionStart", "AfterAgent"], timeout: 30_000 },
        advice: None,
    }),
    gate: Some(gate),
    sends_whole_turn: true,
    ..Registration::BARE
};

fn folder() -> PathBuf {
    folder_from("GEMINI_CLI_HOME", "").join(".gemini")
}

fn is_of_log(row: &Value) -> bool {
    (row["type"].word().is_empty() && has(row, "sessionId projectHash")) || (row["type"] == "gemini" && has(row, "id"))
}

fn is_of_stream(row: &Value) -> bool {
    (row["type"] == "init" && has(row, "session_id")) || (row["type"] == "tool_use" && has(row, "tool_id"))
}

/// It runs `shopt -u ...; (trap ... EXIT; COMMAND); __code=$?; ...`, with braces in older versions.
const MARKS: [&str; 2] = ["shopt-upromptvars", "__code=$?"];
const SHAPES: [(&str, &str); 3] = [("EXIT", ")__code"), ("{", ";};__code"), ("{", "};__code")];

fn is_wrapper(script: &Script) -> bool {
    MARKS.iter().all(|mark| script.whole.contains(mark)) || (script.is_cut && script.whole.starts_with(MARKS[0]))
}

fn wraps(script: &Script, command: &str) -> bool {
    is_wrapper(script)
        && SHAPES.iter().any(|(before, after)| script.whole.contains(&format!("{before}{command}{after}")))
}

/// Only root may give it settings from elsewhere, so the hook is an extension for as long as the run lasts. Other
/// sessions load that too, and the variable keeps it idle there.
fn gate(hook: &str, _: &[OsString]) -> anyhow::Result<Wiring> {
    let mut variable = None;
    let folder = folder_with(&folder().join("extensions"), |name| {
        variable = Some(format!("PROVTRACE_GATE={name}"));
        let hook = format!(r#"[ "$PROVTRACE_GATE" != {name} ] || {hook}"#);
        vec![
            ("gemini-extension.json", json!({"name": name, "version": env!("CARGO_PKG_VERSION")}).to_string()),
            ("hooks/hooks.json", json!({"hooks": {"AfterAgent": hook_entry(&hook)}}).to_string()),
        ]
    })?;
    Ok(Wiring { variable, folder: Some(folder), ..Wiring::default() })
}
