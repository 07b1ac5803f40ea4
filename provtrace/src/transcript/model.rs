//! What happened in a session, whichever client ran it. Times are by the wall clock.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::time::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Client {
    #[default]
    ClaudeCode,
    Codex,
    GeminiCli,
    #[serde(rename = "opencode")]
    OpenCode,
    /// Any client, by way of the Agent Trajectory Interchange Format.
    Atif,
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
    /// For each prompt whose text is known, its words that may name a source. The user's own are kept whole.
    pub prompt_links: Vec<(Time, String)>,
    pub messages: Vec<Message>,
    pub model_calls: Vec<ModelCall>,
    pub calls: Vec<ToolCall>,
    pub attachments: Vec<Attachment>,
    pub skipped: Skipped,
    /// An unnamed file for the outputs that do not fit in memory.
    pub spool: Option<File>,
}

impl Transcript {
    pub fn path(&self) -> &Path {
        self.files.first().map_or(Path::new(""), PathBuf::as_path)
    }

    pub(super) fn try_clone(&self) -> io::Result<Self> {
        let copied = |mut spool: &File| {
            let mut copy = tempfile::tempfile()?;
            spool.rewind()?;
            io::copy(&mut spool, &mut copy).map(|_| copy)
        };
        Ok(Self {
            session: self.session.clone(),
            files: self.files.clone(),
            threads: self.threads.clone(),
            turns: self.turns.clone(),
            prompt_links: self.prompt_links.clone(),
            messages: self.messages.clone(),
            model_calls: self.model_calls.clone(),
            calls: self.calls.clone(),
            attachments: self.attachments.clone(),
            spool: self.spool.as_ref().map(copied).transpose()?,
            ..*self
        })
    }

    /// What the user wrote, and when.
    pub(crate) fn prompts(&self) -> impl DoubleEndedIterator<Item = (Time, &str)> {
        let own = self.prompt_links.iter().filter(|(at, _)| self.turns.binary_search(at).is_ok());
        own.map(|(at, text)| (*at, text.as_str()))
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_written: u64,
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            input: sum.input.saturating_add(part.input),
            output: sum.output.saturating_add(part.output),
            cache_read: sum.cache_read.saturating_add(part.cache_read),
            cache_written: sum.cache_written.saturating_add(part.cache_written),
        })
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} in, {} cached, {} out",
            self.input.saturating_add(self.cache_written),
            self.cache_read,
            self.output
        )
    }
}

impl Usage {
    /// From a count of the prompt that includes the cache.
    pub(crate) fn of_prompt(prompt: u64, cache_read: u64, cache_written: u64, output: u64) -> Self {
        Self {
            input: prompt.saturating_sub(cache_read).saturating_sub(cache_written),
            output,
            cache_read,
            cache_written,
        }
    }
}

/// A patch gives one `Tool::Write` for each file that it names, all with the same id.
#[derive(Clone, Debug)]
pub struct ToolCall {
    pub id: String,
    pub thread: ThreadId,
    /// The client's own name for the tool.
    pub name: String,
    pub tool: Tool,
    /// What a `Tool::Write` does to its file, where the transcript says.
    pub edit: Option<Edit>,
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
    /// Writes a whole file, or edits one. A patch may also remove or move it: see `ToolCall::edit`.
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
    /// A tool of an MCP server, an unknown tool or an opaque script, which may do anything, anywhere.
    External,
    Other,
}

impl Tool {
    /// The command, pattern, address or path that it was given.
    pub(crate) fn input(&self) -> Cow<'_, str> {
        match self {
            Self::Shell { command: text } | Self::Search { pattern: text, .. } | Self::Fetch { target: text } => {
                text.into()
            }
            Self::Read { path } | Self::Write { path } => path.to_string_lossy(),
            Self::Delegate | Self::External | Self::Other => "".into(),
        }
    }

    /// The length of its strings.
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Shell { command: text } | Self::Fetch { target: text } => text.len(),
            Self::Read { path } | Self::Write { path } => path.as_os_str().len(),
            Self::Search { pattern, path } => pattern.len() + path.as_ref().map_or(0, |path| path.as_os_str().len()),
            Self::Delegate | Self::External | Self::Other => 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Created,
    Updated,
    Deleted,
    /// The call's path is the old name. Another call has the new one.
    MovedTo(PathBuf),
    /// The call's path is the new name.
    MovedFrom(PathBuf),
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
    /// It went on in the background, or the transcript does not say how it ended.
    Detached,
}

/// Outputs make up most of a transcript, so past a budget only their place is kept.
#[derive(Clone, Debug)]
pub enum Body {
    Kept(Box<Output>),
    Row { file: usize, offset: u64, length: usize },
    Spooled { offset: u64, length: usize },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    /// What the model received.
    pub received: String,
    /// What the tool returned, where the transcript has that apart.
    pub returned: Option<String>,
    /// The side file that holds an output too long for the model.
    pub spilled: Option<PathBuf>,
}

impl Output {
    pub(crate) fn received(received: String) -> Self {
        Self { received, ..Self::default() }
    }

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
    pub(crate) fn note_broken(&mut self, line: &[u8]) {
        *(if line.ends_with(b"\n") { &mut self.malformed } else { &mut self.half_written }) += 1;
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.half_written += other.half_written;
        self.malformed += other.malformed;
        self.too_long += other.too_long;
    }

    /// Whether a call that came before some message may be among what was skipped.
    pub fn may_hide_calls(self) -> bool {
        self.malformed + self.too_long + self.unreadable_files > 0
    }
}
