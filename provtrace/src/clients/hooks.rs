//! How a client is made to run the hook: for good, or for one run.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Where `enable` puts the hook.
pub struct Hooks {
    /// The user's folder of settings, and the file in it.
    pub folder: fn() -> PathBuf,
    pub users_file: &'static str,
    /// From the top of a workspace.
    pub projects_file: &'static str,
    pub form: HookForm,
    /// What the user must still do.
    pub advice: Option<&'static str>,
}

pub enum HookForm {
    /// Entries for these events among the user's own settings, each with this time limit in the client's unit.
    Entries { events: [&'static str; 2], timeout: u32 },
    /// A file of ours alone, given the hook's command line.
    File(fn(&str) -> String),
}

/// Given the hook's command line and the client's arguments, makes the client run that hook.
pub type Gate = fn(&str, &[OsString]) -> Result<Wiring>;

#[derive(Default)]
pub struct Wiring {
    /// To put first among the client's.
    pub arguments: Vec<String>,
    /// `NAME=value`, for the client's environment.
    pub variable: Option<String>,
    /// What the user must still do.
    pub advice: Option<String>,
    /// A folder that the client will read, which must last as long as the run.
    pub folder: Option<TempDir>,
}

/// One event's entry in the settings of hooks, whose shape most clients share.
pub fn hook_entry(command: &str) -> Value {
    json!([{"hooks": [{"type": "command", "command": command}]}])
}

/// One of `plugins/`, joined with the file that it imports.
pub fn script(plugin: &str, hook: &str) -> String {
    let command = format!("const COMMAND = {};", json!(hook));
    let ask = include_str!("plugins/ask.js").replace("export async", "async");
    let ask = ask.replacen(r#"const COMMAND = "provtrace hook";"#, &command, 1);
    format!("// Written by provtrace.\n{}", plugin.replacen("import { ask } from \"./ask.js\";\n", &ask, 1))
}

/// A new folder in `parent`, with the files that `contents` gives for its name.
pub fn folder_with(parent: &Path, contents: impl FnOnce(&str) -> Vec<(&'static str, String)>) -> Result<TempDir> {
    let write = || -> std::io::Result<TempDir> {
        fs::create_dir_all(parent)?;
        let private = Permissions::from_mode(0o700);
        let top = tempfile::Builder::new().prefix("provtrace-gate-").permissions(private).tempdir_in(parent)?;
        for (name, text) in contents(&top.path().file_name().unwrap_or_default().to_string_lossy()) {
            let path = top.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(top.path())).and_then(|()| fs::write(&path, text))?;
        }
        Ok(top)
    };
    write().with_context(|| format!("cannot write the hook's plugin in {}", parent.display()))
}

/// In `/tmp`, since sudo has taken the user's `TMPDIR` away.
pub fn temporary_plugin(files: Vec<(&'static str, String)>) -> Result<TempDir> {
    folder_with(Path::new("/tmp"), |_| files)
}
