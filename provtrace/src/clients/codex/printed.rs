//! What Codex's tools tell the model, in each generation's wording.

use serde_json::Value;

use crate::transcript::json::{self, Loose};
use crate::transcript::{Outcome, tools};

/// How the replies start when a tool was refused, or could not begin.
const FAILURES: &[&str] = &[
    "aborted",
    "apply_patch verification failed",
    "error",
    "exec command rejected",
    "exec_command failed",
    "execution error",
    "failed",
    "patch rejected",
    "script failed",
    "script terminated",
    "unsupported",
    "write_stdin failed",
];

#[derive(Default, Clone)]
pub struct Printed {
    /// With JSON escapes undone.
    pub text: String,
    /// One for each command that it reports.
    pub outcomes: Vec<Outcome>,
    /// Each thing that a script printed.
    pub parts: Vec<Part>,
    /// The handle of a command or script that is still running.
    pub running: Option<String>,
    pub is_failure: bool,
}

#[derive(Clone)]
pub struct Part {
    pub text: String,
    pub outcome: Outcome,
}

impl Printed {
    pub fn of(output: &Value) -> Self {
        let mut printed = Self::default();
        let parts = output.as_array().map_or(std::slice::from_ref(output), Vec::as_slice);
        for (number, part) in parts.iter().enumerate() {
            let text = part.as_str().or(part.first_of(&["text", "content"])).unwrap_or_default();
            let wrapped = if text.starts_with('{') { json::parse(text.as_bytes()) } else { Value::Null };
            let status = wrapped["exit_code"].integer().or(wrapped["metadata"]["exit_code"].integer());
            let outcome = status.map_or(Outcome::Detached, tools::exited);
            let own = wrapped["output"].as_str().unwrap_or(text);
            // The model needs a running command's handle, so it is in what the script prints.
            let handle = wrapped["session_id"].integer().map(|handle| format!("\n[session {handle}]\n"));
            printed
                .parts
                .extend((number > 0).then(|| Part { text: own.to_owned() + &handle.unwrap_or_default(), outcome }));
            if wrapped["output"].is_string() {
                printed.outcomes.push(outcome);
            } else if number == 0 {
                printed.read_header(text);
            }
            if !printed.text.is_empty() && !printed.text.ends_with('\n') {
                printed.text.push('\n');
            }
            printed.text.push_str(own);
        }
        printed
    }

    /// Only the lines before the command's own output are believed.
    fn read_header(&mut self, text: &str) {
        let start: String = text.chars().take(40).flat_map(char::to_lowercase).collect();
        self.is_failure = FAILURES.iter().any(|failure| start.starts_with(failure));
        for line in text.lines().take_while(|line| *line != "Output:") {
            let after = |starts: [&str; 2]| starts.iter().find_map(|start| line.strip_prefix(start)).map(str::trim);
            if let Some(Ok(status)) = after(["Exit code: ", "Process exited with code "]).map(str::parse) {
                self.outcomes = vec![tools::exited(status)];
            } else if let Some(handle) = after(["Process running with session ID ", "Script running with cell ID "]) {
                self.running = Some(handle.to_owned());
            }
        }
    }

    /// How a call that was made directly ended.
    pub fn outcome(&self, is_shell: bool) -> Outcome {
        match self.outcomes[..] {
            _ if self.running.is_some() => Outcome::Detached,
            [outcome] if is_shell || outcome == Outcome::Succeeded => outcome,
            [] if !self.is_failure && !is_shell => Outcome::Succeeded,
            _ => Outcome::Failed,
        }
    }
}
