//! What a tool does, going by the names that clients give to tools and their arguments.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::builder::Builder;
use super::json::Loose;
use super::{Edit, Outcome, Tool};

/// Tools that only steer the conversation, or list a folder.
const HARMLESS: &[&str] = &[
    "activate_skill",
    "ask_user",
    "askuserquestion",
    "close_agent",
    "complete_task",
    "enter_plan_mode",
    "exit_plan_mode",
    "exitplanmode",
    "finish",
    "list",
    "list_agents",
    "list_directory",
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "ls",
    "mark_task_complete",
    "question",
    "request_user_input",
    "save_memory",
    "send_message",
    "skill",
    "think",
    "todoread",
    "todowrite",
    "tool_search",
    "update_plan",
    "update_topic",
    "wait",
    "wait_agent",
    "write_stdin",
    "write_todos",
];

/// A tool that is not known may do anything, anywhere.
pub fn classify(name: &str, arguments: &Value) -> Tool {
    let path = || {
        arguments.first_of(&["file_path", "filePath", "absolute_path", "path", "dir_path", "paths"]).map(PathBuf::from)
    };
    let tool = match name.to_ascii_lowercase().as_str() {
        "bash" | "bash_command" | "container.exec" | "exec_command" | "execute_bash" | "local_shell"
        | "run_shell_command" | "shell" | "shell_command" | "terminal" => {
            let given = ["command", "cmd", "keystrokes"].iter().find_map(|key| arguments.get(key));
            given.map(|given| Tool::Shell { command: command(given) })
        }
        "read" | "read_file" | "view" | "view_image" => path().map(|path| Tool::Read { path }),
        "file_editor" | "str_replace_based_edit_tool" | "str_replace_editor" if arguments["command"] == "view" => {
            path().map(|path| Tool::Read { path })
        }
        "create"
        | "edit"
        | "edit_file"
        | "file_editor"
        | "multiedit"
        | "replace"
        | "str_replace_based_edit_tool"
        | "str_replace_editor"
        | "write"
        | "write_file" => path().map(|path| Tool::Write { path }),
        "find" | "glob" | "grep" | "grep_files" | "grep_search" | "rg" | "search_file_content" => {
            arguments["pattern"].as_str().map(|pattern| Tool::Search { pattern: pattern.to_owned(), path: path() })
        }
        "codesearch" | "google_web_search" | "web_fetch" | "web_search" | "webfetch" | "websearch" => {
            Some(Tool::Fetch { target: arguments.first_of(&["url", "query", "prompt"]).unwrap_or_default().to_owned() })
        }
        "agent"
        | "codebase_investigator"
        | "delegate_to_agent"
        | "followup_task"
        | "invoke_agent"
        | "send_input"
        | "spawn_agent"
        | "subagent"
        | "task" => Some(Tool::Delegate),
        name => HARMLESS.contains(&name).then_some(Tool::Other),
    };
    tool.unwrap_or(Tool::External)
}

/// The script of `bash -lc SCRIPT`, else the command as a shell would take it.
pub fn command(given: &Value) -> String {
    let words: Vec<&str> = given.items().iter().map(Loose::word).collect();
    match words[..] {
        [] => given.word().to_owned(),
        [shell, "-c" | "-lc", script] if shell.ends_with("sh") => script.to_owned(),
        _ => shlex::try_join(words.iter().copied()).unwrap_or_else(|_| words.join(" ")),
    }
}

/// How a command with this status ended. A status that no process can have means a timeout or a refusal.
pub fn exited(status: i64) -> Outcome {
    match u8::try_from(status) {
        Ok(0) => Outcome::Succeeded,
        Ok(status) => Outcome::Exited(status),
        Err(_) => Outcome::Failed,
    }
}

/// What a patch in the `*** Begin Patch` form does to each file.
pub fn patch_edits(patch: &str) -> Vec<(PathBuf, Edit)> {
    let mut edits = Vec::new();
    for (verb, path) in patch.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once(": ")) {
        let path = PathBuf::from(path.trim());
        match verb {
            "Add File" => edits.push((path, Edit::Created)),
            "Update File" => edits.push((path, Edit::Updated)),
            "Delete File" => edits.push((path, Edit::Deleted)),
            "Move to" => {
                let from = edits.pop();
                edits.extend(from.into_iter().flat_map(|(from, _)| moved(&from, &path)));
            }
            _ => {}
        }
    }
    edits
}

pub fn moved(from: &Path, to: &Path) -> [(PathBuf, Edit); 2] {
    [(from.to_owned(), Edit::MovedTo(to.to_owned())), (to.to_owned(), Edit::MovedFrom(from.to_owned()))]
}

impl Builder {
    /// Adds one call for each file of a patch.
    pub fn add_edits(&mut self, id: &str, edits: Vec<(PathBuf, Edit)>) -> Range<usize> {
        let first = self.transcript.calls.len();
        for (path, edit) in edits {
            let call = self.add_call(id, "apply_patch", Tool::Write { path });
            self.transcript.calls[call].edit = Some(edit);
        }
        first..self.transcript.calls.len()
    }

    /// Adds a call by its name and arguments: several, if it applies a patch.
    pub fn add_request(&mut self, id: &str, name: &str, arguments: &Value) -> Range<usize> {
        let tool = classify(name, arguments);
        let patch = match &tool {
            Tool::Shell { command } => Some(command.as_str()).filter(|command| is_only_a_patch(command)),
            _ if name.ends_with("patch") => arguments.as_str().or(arguments.first_of(&["input", "patch", "patchText"])),
            _ => None,
        };
        let mut calls = self.add_edits(id, patch.map(patch_edits).unwrap_or_default());
        if calls.is_empty() {
            let call = self.add_call(id, name, tool);
            calls = call..call + 1;
        }
        calls.clone().for_each(|call| self.place(call, arguments.first_of(&["workdir", "dir_path", "directory"])));
        calls
    }
}

/// Codex applies such a command itself, and starts no shell.
fn is_only_a_patch(command: &str) -> bool {
    let after = command.rsplit_once("*** End Patch").map(|(_, after)| after.split_whitespace().count());
    command.trim_start().starts_with("apply_patch") && after.is_some_and(|words| words <= 1)
}
