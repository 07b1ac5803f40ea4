//! What a script of "code mode" plainly asks for. It counts only where no event says what really ran.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::transcript::json::{self, Loose};
use crate::transcript::{Tool, tools};

const STRING: &str = r#""(?:[^"\\]|\\.)*""#;

static TOOL_USE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"tools\.(\w+)(\(\s*\{)?").expect("a valid pattern"));
static TOOLS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\btools\b|globalThis|eval\(").expect("a valid pattern"));
/// One field of an object, if its value is a plain string, number or word.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r#"^\s*"?(\w+)"?\s*:\s*({STRING}|\w+|\[(?:\s|,|{STRING})*\])\s*[,}}]"#))
        .expect("a valid pattern")
});

#[derive(PartialEq, Eq, Clone)]
pub enum Use {
    Command {
        command: String,
        folder: Option<String>,
    },
    /// Its text is computed.
    UnknownCommand,
    /// It waits for more of a command that is still running, by that command's handle.
    Poll(String),
    /// A tool that no event reports, and that may do anything.
    Opaque,
    /// Only an event tells which files it changed.
    Patch,
    Harmless,
}

/// In the order of the text.
pub fn uses_in(source: &str) -> Vec<Use> {
    let read = |found: regex::Captures| {
        let fields = found.get(2).map(|open| fields_at(&source[open.end()..])).unwrap_or_default();
        match (&found[1], fields["cmd"].as_str()) {
            ("exec_command" | "shell_command", Some(command)) => {
                Use::Command { command: command.to_owned(), folder: fields["workdir"].as_str().map(str::to_owned) }
            }
            ("exec_command" | "shell_command", None) => Use::UnknownCommand,
            ("write_stdin", _) if fields["session_id"].integer().is_some() => {
                Use::Poll(fields["session_id"].to_string())
            }
            ("apply_patch", _) => Use::Patch,
            (name, _) if tools::classify(name, &Value::Null) != Tool::Other => Use::Opaque,
            _ => Use::Harmless,
        }
    };
    TOOL_USE.captures_iter(source).map(read).collect()
}

/// Whether it reaches every tool by its plain name, so that `uses_in` misses none.
pub fn is_plain(source: &str) -> bool {
    TOOLS.find_iter(source).count() == TOOL_USE.find_iter(source).count()
}

/// An object's fields, up to the first that is computed.
fn fields_at(mut text: &str) -> Value {
    let mut fields = serde_json::Map::new();
    while let Some(field) = FIELD.captures(text) {
        fields.insert(field[1].to_owned(), json::parse(field[2].as_bytes()));
        text = if field[0].ends_with(',') { &text[field[0].len()..] } else { "" };
    }
    fields.into()
}
