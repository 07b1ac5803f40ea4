//! OpenCode.

pub mod database;
mod messages;
mod parts;

use std::ffi::OsString;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde_json::{Value, json};

use super::hooks::{HookForm, Hooks, Wiring, script, temporary_plugin};
use super::registration::{Form, Registration, Sign, folder_from, has};
use crate::launch::user_variable;
use crate::transcript::builder::Builder;
use crate::transcript::{Client, Error, Origin, Role, Transcript, json};
use crate::words::among;

pub const CLIENT: Registration = Registration {
    client: Client::OpenCode,
    id: "opencode",
    name: "OpenCode",
    programs: "opencode opencode2",
    forms: &[
        Form { sign: Sign::Magic(b"SQLite format 3\0"), read: |path, _, origin| database::newest(path, origin) },
        Form {
            sign: Sign::Item(|item| has(item, "info parts")),
            read: |path, input, _| read_export(path, input, parts::take_exported),
        },
        Form {
            sign: Sign::Item(|item| has(item, "id type time")),
            read: |path, input, _| read_export(path, input, messages::take_exported),
        },
        Form { sign: Sign::Row(|row| has(row, "sessionID part")), read: read_stream },
    ],
    role_of: |path| database::owning(path).map(|_| Role::Session),
    session_folders,
    is_surely_own: |path| path.iter().any(|part| part == "opencode"),
    spill_folder,
    hooks: Some(Hooks {
        folder: || folder_from("XDG_CONFIG_HOME", ".config").join("opencode"),
        users_file: "plugins/provtrace.js",
        projects_file: ".opencode/plugins/provtrace.js",
        form: HookForm::File(plugin),
        advice: None,
    }),
    gate: Some(gate),
    if_silent: " OpenCode 2 works in a background service unless it is given --standalone.",
    is_own_daemon: |words, address| is_attached(words) && !address.starts_with(['/', '@']),
    ..Registration::BARE
};

/// It then only shows a session that a server runs.
fn is_attached(words: &[OsString]) -> bool {
    words.get(1).is_some_and(|word| word == "attach")
        || words.iter().any(|word| {
            word.to_string_lossy().split('=').next().is_some_and(|option| among(option, "--attach --server"))
        })
}

/// OpenCode 2 keeps a command's output in a folder for its project.
fn spill_folder(database: &Path, named: &Path) -> Option<PathBuf> {
    let project = named.parent().filter(|folder| folder.parent().is_some_and(|above| above.ends_with("shell")));
    let own = project.and_then(Path::file_name).map(|project| database.with_file_name("shell").join(project));
    own.or_else(|| Some(database.with_file_name("tool-output")))
}

fn plugin(hook: &str) -> String {
    script(include_str!("../plugins/opencode.js"), hook)
}

fn gate(hook: &str, _: &[OsString]) -> anyhow::Result<Wiring> {
    const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";
    // Merging the user's would put its secrets on a command line.
    ensure!(
        user_variable(SETTINGS).is_none(),
        "--gate needs {SETTINGS}, which is set\nuse `provtrace enable opencode`"
    );
    let manifest = json!({"name": "provtrace-gate", "type": "module", "main": "index.js"}).to_string();
    let folder = temporary_plugin(vec![("package.json", manifest), ("index.js", plugin(hook))])?;
    let settings = json!({"plugin": [format!("file://{}", folder.path().display())]});
    Ok(Wiring { variable: Some(format!("{SETTINGS}={settings}")), folder: Some(folder), ..Wiring::default() })
}

/// The databases themselves, since snapshots of every project lie beside them.
fn session_folders(_: &Path) -> Vec<PathBuf> {
    let entries =
        std::fs::read_dir(folder_from("XDG_DATA_HOME", ".local/share").join("opencode")).into_iter().flatten();
    entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect()
}

fn read_export(
    path: &Path,
    input: &mut dyn BufRead,
    take: fn(&mut Builder, &Value, &Value),
) -> Result<Transcript, Error> {
    Builder::build(Client::OpenCode, path, |out| {
        json::each_item(input, |head, message| {
            take(out, head, message);
            true
        })
    })
}

fn read_stream(path: &Path, input: &mut dyn BufRead, _: Origin) -> Result<Transcript, Error> {
    Builder::build(Client::OpenCode, path, |out| json::each_row(input, |row| parts::take_streamed(out, row)))
}
