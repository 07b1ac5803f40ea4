//! What happened in a session, whichever client ran it. Times are by the wall clock.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::time::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Client {
    #[default]
    ClaudeCode,
}

/// One session, its subagents included. Every list is in order of time.
#[derive(Debug, Default)]
pub struct Transcript {
    pub client: Client,
    pub session: Option<String>,
    /// The session's own file, then those of its subagents.
    pub files: Vec<PathBuf>,
    /// The main thread is first.
    pub threads: Vec<Thread>,
    /// When each of the user's prompts began a turn.
    pub turns: Vec<Time>,
    pub messages: Vec<Message>,
    pub model_calls: Vec<ModelCall>,
    pub calls: Vec<ToolCall>,
    pub attachments: Vec<Attachment>,
    pub skipped: Skipped,
}

impl Transcript {
    pub fn path(&self) -> &Path {
        self.files.first().map_or(Path::new(""), PathBuf::as_path)
    }

    /// When the turn that was under way at `time` began.
    pub fn turn_at(&self, time: Time) -> Option<Time> {
        self.turns[..self.turns.partition_point(|&began| began <= time)].last().copied()
    }
}

/// An index into `Transcript::threads`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ThreadId(pub usize);

impl ThreadId {
    pub const MAIN: Self = Self(0);
}

/// The main agent, or one subagent.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    /// The client's id for a subagent; empty for the main thread.
    pub id: String,
    /// The sort of subagent, such as `Explore`.
    pub role: Option<String>,
    /// The id of the tool call that started it.
    pub started_by: Option<String>,
}

/// Prose that the model wrote.
#[derive(Clone, Debug, Default)]
pub struct Message {
    pub thread: ThreadId,
    pub at: Time,
    pub cwd: Option<Arc<Path>>,
    /// Markdown.
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct ModelCall {
    pub id: String,
    pub thread: ThreadId,
    pub model: String,
    /// The thread's last input before the reply.
    pub started: Time,
    pub ended: Time,
    pub usage: Usage,
}

/// Counts of tokens. `input` leaves out those read from or written to the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_written: u64,
}

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub id: String,
    pub thread: ThreadId,
    /// The client's own name for the tool.
    pub name: String,
    pub tool: Tool,
    /// When the model asked for it. It may have waited for permission, or for its turn.
    pub at: Time,
    pub cwd: Option<Arc<Path>>,
    pub result: Option<ToolResult>,
}

/// What a call does. Paths are as the model spelled them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tool {
    Shell {
        command: String,
    },
    Read {
        path: PathBuf,
    },
    /// Writes a whole file, or edits one.
    Write {
        path: PathBuf,
    },
    /// Searches files' names or contents.
    Search {
        pattern: String,
        path: Option<PathBuf>,
    },
    /// Fetches a URL, or searches the web.
    Fetch {
        target: String,
    },
    Delegate,
    /// A tool of an MCP server, which may do anything, anywhere.
    External,
    Other,
}

#[derive(Clone, Debug)]
pub struct ToolResult {
    pub at: Time,
    pub outcome: Outcome,
    /// Read it with `Transcript::output`.
    pub body: Body,
}

/// How a call ended, as the client saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    /// A command ran, and gave this status other than zero.
    Exited(u8),
    /// It failed or was refused, and may never have started.
    Failed,
    /// It went on in the background.
    Detached,
}

/// Outputs make up most of a transcript, so past a budget only their place is kept.
#[derive(Clone, Debug)]
pub enum Body {
    Kept(Box<Output>),
    Row { file: usize, offset: u64, length: usize },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// What the model received.
    pub received: String,
    /// What the tool returned, where the transcript has that apart.
    pub returned: Option<String>,
    /// The side file that holds an output too long for the model.
    pub spilled: Option<PathBuf>,
}

impl Output {
    /// The fullest account of what the tool printed.
    pub fn printed(&self) -> &str {
        self.returned.as_deref().unwrap_or(&self.received)
    }
}

/// A file that the client put before the model with no tool call.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub thread: ThreadId,
    pub at: Time,
    pub path: PathBuf,
    /// Nobody asked for it: standing instructions such as `CLAUDE.md`, or a notice that a file changed.
    pub is_unasked: bool,
}

/// What the reader passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Skipped {
    /// Last lines that the client had not finished writing.
    pub half_written: usize,
    /// Other lines that are not whole rows.
    pub malformed: usize,
    pub unknown_type: usize,
    /// Lines past `LINE_LIMIT`.
    pub too_long: usize,
    /// Subagents' files that could not be read.
    pub unreadable_files: usize,
}

impl Skipped {
    /// Whether a call that came before some message may be among what was skipped.
    pub fn may_hide_calls(self) -> bool {
        self.malformed + self.too_long + self.unreadable_files > 0
    }
}
