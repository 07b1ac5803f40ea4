//! The rows of a Claude Code session file. The format is undocumented, so nearly every field is optional.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::transcript::{Outcome, Output, Tool};

/// Row types that say nothing of what the agent did or said.
const BOOKKEEPING: &[&str] = &[
    "agent-name",
    "ai-title",
    "atis-latch",
    "bridge-session",
    "call-started",
    "cost-state",
    "custom-title",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "rate_limit_event",
    "result",
    "stream_event",
    "summary",
    "system",
    "tools-used",
    "worktree-state",
];

pub fn is_bookkeeping(row_type: &str) -> bool {
    BOOKKEEPING.contains(&row_type) || row_type.starts_with("api-request") || row_type.starts_with("file-history-")
}

/// The parts whose shape depends on the row's type stay unparsed until it is known.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    #[serde(rename = "type")]
    pub row_type: String,
    pub uuid: Option<String>,
    pub timestamp: Option<String>,
    pub cwd: Option<PathBuf>,
    pub session_id: Option<String>,
    pub agent_id: Option<String>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    /// The skill that the model was following.
    pub attribution_skill: Option<String>,
    pub is_api_error_message: Option<bool>,
    #[serde(borrow)]
    pub message: Option<&'a RawValue>,
    #[serde(borrow)]
    pub tool_use_result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub attachment: Option<&'a RawValue>,
    #[serde(borrow)]
    pub data: Option<&'a RawValue>,
    #[serde(rename = "parentToolUseID")]
    pub progress_parent: Option<String>,
    pub subtype: Option<String>,
    pub is_synthetic: Option<bool>,
    // `stream-json` spells these its own way.
    #[serde(rename = "session_id")]
    pub streamed_session: Option<String>,
    #[serde(rename = "parent_tool_use_id")]
    pub streamed_parent: Option<String>,
    #[serde(borrow, rename = "tool_use_result")]
    streamed_result: Option<&'a RawValue>,
}

impl<'a> Row<'a> {
    /// What the tool returned, beside what the model received.
    pub fn returned(&self) -> Option<&'a RawValue> {
        self.tool_use_result.or(self.streamed_result)
    }
}

/// The `data` of a `progress` row that holds a subagent's row.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress<'a> {
    pub agent_id: String,
    #[serde(borrow)]
    pub message: Row<'a>,
}

pub fn parse<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

#[derive(Deserialize)]
pub struct Message<'a> {
    pub id: Option<String>,
    pub model: Option<String>,
    /// Unparsed, so that an odd count does not cost the message.
    #[serde(borrow)]
    pub usage: Option<&'a RawValue>,
    #[serde(borrow)]
    pub content: &'a RawValue,
}

#[derive(Deserialize)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
}

#[derive(Default, Deserialize)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub block_type: String,
    pub text: Option<String>,
    pub id: Option<String>,
    pub name: Option<String>,
    pub tool_use_id: Option<String>,
    is_error: Option<bool>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

/// Content is a list of blocks, or a bare string.
pub fn blocks(content: &RawValue) -> Option<Vec<Block<'_>>> {
    if !content.get().starts_with('"') {
        return parse(Some(content));
    }
    Some(vec![Block { block_type: "text".to_owned(), text: parse(Some(content)), ..Block::default() }])
}

#[derive(Default, Deserialize)]
struct Input {
    command: Option<String>,
    #[serde(alias = "notebook_path")]
    file_path: Option<PathBuf>,
    path: Option<PathBuf>,
    pattern: Option<String>,
    url: Option<String>,
    query: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Returned<'a> {
    stdout: Option<String>,
    stderr: Option<String>,
    file: Option<ReturnedFile>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    persisted_output_path: Option<PathBuf>,
    background_task_id: Option<String>,
}

#[derive(Deserialize)]
struct ReturnedFile {
    content: Option<String>,
}

impl Block<'_> {
    /// What a `tool_use` block asks for.
    pub fn tool(&self) -> Tool {
        let input: Input = parse(self.input).unwrap_or_default();
        let tool = match self.name.as_deref().unwrap_or_default() {
            "Bash" | "Monitor" => input.command.map(|command| Tool::Shell { command }),
            "Read" | "NotebookRead" => input.file_path.map(|path| Tool::Read { path }),
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => input.file_path.map(|path| Tool::Write { path }),
            "Grep" | "Glob" => input.pattern.map(|pattern| Tool::Search { pattern, path: input.path }),
            "WebFetch" | "WebSearch" => input.url.or(input.query).map(|target| Tool::Fetch { target }),
            "Agent" | "Task" | "Workflow" => Some(Tool::Delegate),
            name => name.starts_with("mcp__").then_some(Tool::External),
        };
        tool.unwrap_or(Tool::Other)
    }

    /// What a `tool_result` block reports. `returned` is the `toolUseResult` beside it.
    pub fn result(&self, returned: Option<&RawValue>) -> (Outcome, Output) {
        let received = text_of(self.content).unwrap_or_default();
        let returned: Returned = parse(returned.filter(|raw| raw.get().starts_with('{'))).unwrap_or_default();
        let outcome = if self.is_error == Some(true) {
            let status = received.strip_prefix("Exit code ").and_then(|rest| rest.lines().next()?.trim().parse().ok());
            status.map_or(Outcome::Failed, Outcome::Exited)
        } else if returned.background_task_id.is_some() || received.starts_with("Command running in background") {
            Outcome::Detached
        } else {
            Outcome::Succeeded
        };
        // A subagent's rows have no `toolUseResult`, so there only the text names the side file.
        let spilled = returned.persisted_output_path.or_else(|| {
            let notice = received.split_once("<persisted-output>")?.1;
            Some(notice.split_once("saved to: ")?.1.lines().next()?.into())
        });
        let printed = returned.stdout.map(|stdout| match returned.stderr {
            Some(stderr) if !stderr.is_empty() => format!("{stdout}\n{stderr}"),
            _ => stdout,
        });
        let returned = printed.or_else(|| returned.file?.content).or_else(|| text_of(returned.content));
        (outcome, Output { received, returned, spilled })
    }
}

fn text_of(content: Option<&RawValue>) -> Option<String> {
    let texts: Vec<String> = blocks(content?)?.into_iter().filter_map(|block| block.text).collect();
    Some(texts.join("\n"))
}

#[derive(Deserialize)]
pub struct Attachment {
    #[serde(rename = "type")]
    attachment_type: String,
    #[serde(alias = "path")]
    filename: Option<PathBuf>,
    #[serde(default)]
    files: Vec<AttachedFile>,
}

#[derive(Deserialize)]
struct AttachedFile {
    path: PathBuf,
}

impl Attachment {
    /// The files whose text it carries, and whether the client sent them unasked.
    pub fn files(self) -> (Vec<PathBuf>, bool) {
        let named = self.files.into_iter().map(|file| file.path).chain(self.filename).collect();
        match self.attachment_type.as_str() {
            "file" => (named, false),
            "instructions" | "nested_memory" | "edited_text_file" => (named, true),
            _ => (Vec::new(), false),
        }
    }
}

/// The `.meta.json` beside a subagent's file.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SubagentMeta {
    pub agent_type: Option<String>,
    pub tool_use_id: Option<String>,
}
