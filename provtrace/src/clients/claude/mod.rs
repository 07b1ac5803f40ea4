//! Claude Code.

mod rows;
mod session;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

pub use self::session::{output_in, read};
use super::hooks::{HookForm, Hooks, Wiring, hook_entry, temporary_plugin};
use super::registration::{Form, Registration, Script, Shell, Sign, ends_in_uuid, folder_from, has};
use crate::transcript::json::Loose;
use crate::transcript::{Client, Role};

pub const CLIENT: Registration = Registration {
    client: Client::ClaudeCode,
    id: "claude_code",
    name: "Claude Code",
    programs: "claude claude-code",
    provider: Some("anthropic"),
    forms: &[Form {
        sign: Sign::Row(|row| matches!(row["type"].word(), "user" | "assistant") && has(row, "message")),
        read,
    }],
    follow: Some(session::follow),
    role_of,
    session_folders,
    is_surely_own: ends_in_uuid,
    spill_folder: |session, _| Some(session.with_extension("").join("tool-results")),
    shell: Shell { tails, is_wrapper, wraps },
    hooks: Some(Hooks {
        folder,
        users_file: "settings.json",
        // The hook names this machine's binary, so it does not belong in the file that a team shares.
        projects_file: ".claude/settings.local.json",
        form: HookForm::Entries { events: ["SessionStart", "Stop"], timeout: 30 },
        advice: None,
    }),
    gate: Some(gate),
    advice,
    is_own_daemon: |_, address| address.contains("/cc-daemon-"),
    ..Registration::BARE
};

fn folder() -> PathBuf {
    folder_from("CLAUDE_CONFIG_DIR", ".claude")
}

/// Sessions are `projects/FOLDER/ID.jsonl`, wherever the configuration folder is.
fn role_of(path: &Path) -> Option<Role> {
    if path.extension()? != "jsonl" {
        return None;
    }
    let folder = |up: usize| path.ancestors().nth(up).and_then(Path::file_name);
    let is_agent = path.file_name()?.as_encoded_bytes().starts_with(b"agent-");
    match folder(2)? == "projects" {
        true if !is_agent => Some(Role::Session),
        beside_session => (is_agent && (beside_session || folder(1)? == "subagents" || folder(3)? == "subagents"))
            .then_some(Role::Subagent),
    }
}

/// A project's folder is named by its path, with a dash for each character that is no letter or digit.
fn session_folders(workspace: &Path) -> Vec<PathBuf> {
    // A longer name is cut, and ends in a hash.
    const LONGEST_NAME: usize = 200;
    let name = workspace.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let projects = fs::read_dir(folder().join("projects")).into_iter().flatten();
    let start = &name.as_bytes()[..name.len().min(LONGEST_NAME)];
    projects.flatten().filter(|it| it.file_name().as_encoded_bytes().starts_with(start)).map(|it| it.path()).collect()
}

/// It runs `PREAMBLE && eval 'COMMAND' < /dev/null && pwd -P >| FILE`.
const WRAPPER_START: &str = "&& eval ";
const WRAPPER_END: &str = "&&pwd-P";
const ESCAPED_QUOTE: &str = r#"'"'"'"#;

fn tails(script: &str) -> Vec<&str> {
    let mut tails: Vec<&str> =
        script.match_indices(WRAPPER_START).take(4).map(|(at, start)| &script[at + start.len()..]).collect();
    // An `eval` of the command's own is quoted once more than the wrapper's.
    if tails.iter().any(|tail| !tail.starts_with(ESCAPED_QUOTE)) {
        tails.retain(|tail| !tail.starts_with(ESCAPED_QUOTE));
    }
    tails
}

fn is_wrapper(script: &Script) -> bool {
    script.tails.iter().any(|tail| script.is_cut || tail.contains(WRAPPER_END))
}

fn wraps(script: &Script, command: &str) -> bool {
    let mut texts = script.tails.iter().chain([&script.whole]);
    texts.any(|text| text.strip_prefix(command).is_some_and(|rest| rest.starts_with(WRAPPER_END)))
}

fn gate(hook: &str, arguments: &[OsString]) -> Result<Wiring> {
    let hooks = json!({"hooks": {"Stop": hook_entry(hook), "SessionStart": hook_entry(hook)}});
    // It takes one --settings, and merging the user's would put its secrets on a command line.
    if !arguments.iter().any(|word| word.to_string_lossy().split('=').next() == Some("--settings")) {
        return Ok(Wiring { arguments: vec!["--settings".into(), hooks.to_string()], ..Wiring::default() });
    }
    let manifest = json!({"name": "provtrace-gate"}).to_string();
    let folder =
        temporary_plugin(vec![(".claude-plugin/plugin.json", manifest), ("hooks/hooks.json", hooks.to_string())])?;
    let arguments = vec![format!("--plugin-dir={}", folder.path().display())];
    Ok(Wiring { arguments, folder: Some(folder), ..Wiring::default() })
}

fn advice(arguments: &[OsString]) -> Option<&'static str> {
    let advice = "provtrace: Claude Code runs a background session in a daemon, which this record cannot follow.\n  \
        The record will be incomplete. To check the work, leave out --bg, and put `provtrace run` in the background.";
    arguments
        .iter()
        .take_while(|word| *word != "--")
        .any(|word| word == "--bg" || word == "--background")
        .then_some(advice)
}
