//! Reads Claude Code's session files.

mod rows;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use self::rows::{Block, Row};
use super::*;
use crate::time::Time;

/// How many bytes of tool output stay in memory.
const OUTPUT_BUDGET: usize = 8 << 20;

/// A file with this many lines, and none of them a row, is something else: no need to read it all.
const FOREIGN_AFTER: usize = 1000;

/// `user` rows that start so were not typed as a prompt.
const NOT_PROMPTS: &[&str] = &["<local-command-", "<task-notification>", "<system-reminder>", "[Request interrupted"];

/// Sessions are `projects/FOLDER/ID.jsonl`, wherever the configuration folder is.
pub fn role_of(path: &Path) -> Option<Role> {
    if path.extension()? != "jsonl" {
        return None;
    }
    let folder = |up: usize| path.ancestors().nth(up).and_then(Path::file_name);
    let is_agent = path.file_name()?.as_encoded_bytes().starts_with(b"agent-");
    match folder(2)? == "projects" {
        true if !is_agent => Some(Role::Session),
        beside_session => (is_agent && (beside_session || folder(1)? == "subagents")).then_some(Role::Subagent),
    }
}

pub fn spill_folder(session: &Path) -> PathBuf {
    session.with_extension("").join("tool-results")
}

/// Finds a call's output in the line that holds its result.
pub fn output_in(line: &[u8], call: &str) -> Option<Output> {
    serde_json::Deserializer::from_slice(line).into_iter::<Row>().map_while(Result::ok).find_map(|row| {
        let blocks = rows::blocks(rows::parse::<rows::Message>(row.message)?.content)?;
        let block = blocks.iter().find(|block| block.tool_use_id.as_deref() == Some(call))?;
        Some(block.result(row.tool_use_result).1)
    })
}

#[derive(Default)]
pub struct Reader {
    transcript: Transcript,
    lines: usize,
    /// Rows that only a Claude Code session would hold.
    known_rows: usize,
    /// Resuming a session can write its rows again.
    seen_rows: HashSet<u64>,
    calls: HashMap<String, usize>,
    model_calls: HashMap<String, usize>,
    threads: HashMap<String, ThreadId>,
    last_input: HashMap<ThreadId, Time>,
    /// Rows without a time or a folder take the last one seen.
    at: Time,
    cwd: Option<Arc<Path>>,
    kept_bytes: usize,
}

impl Reader {
    /// Reads one file. All its rows belong to `thread`, if that is given.
    pub fn read(&mut self, path: &Path, input: impl BufRead, thread: Option<ThreadId>) -> io::Result<()> {
        let file = self.transcript.files.len();
        self.transcript.files.push(path.to_owned());
        self.thread_named("");
        let mut lines = Lines::new(input);
        while let Some((offset, line)) = lines.next_line()? {
            self.lines += 1;
            if self.known_rows == 0 && self.lines > FOREIGN_AFTER {
                break;
            }
            let place = Body::Row { file, offset, length: line.len() };
            // Two writers can leave two rows on one line.
            let mut rows = serde_json::Deserializer::from_slice(line).into_iter::<Row>();
            if !rows.all(|row| row.ok().and_then(|row| self.take(row, thread, &place)).is_some()) {
                let skipped = &mut self.transcript.skipped;
                *(if line.ends_with(b"\n") { &mut skipped.malformed } else { &mut skipped.half_written }) += 1;
            }
        }
        self.lines += lines.too_long;
        self.transcript.skipped.too_long += lines.too_long;
        Ok(())
    }

    /// Fails unless what was read is a session.
    pub fn confirm(&self, path: &Path) -> Result<(), Error> {
        match (self.lines, self.known_rows) {
            (0, _) => Err(Error::Empty { path: path.to_owned() }),
            (_, 0) => Err(Error::UnknownForm { path: path.to_owned() }),
            _ => Ok(()),
        }
    }

    pub fn read_subagents(&mut self, session: &Path) {
        let Ok(entries) = fs::read_dir(session.with_extension("").join("subagents")) else { return };
        let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension() == Some(OsStr::new("jsonl")) && path.is_file());
        paths.sort();
        for path in paths {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let thread = self.thread_named(name.strip_prefix("agent-").unwrap_or(&name));
            let meta = fs::read(path.with_extension("meta.json")).unwrap_or_default();
            let meta: rows::SubagentMeta = serde_json::from_slice(&meta).unwrap_or_default();
            self.transcript.threads[thread.0].role = meta.agent_type;
            self.transcript.threads[thread.0].started_by = meta.tool_use_id;
            if File::open(&path).and_then(|file| self.read(&path, BufReader::new(file), Some(thread))).is_err() {
                self.transcript.skipped.unreadable_files += 1;
            }
        }
    }

    pub fn finish(self) -> Transcript {
        let mut transcript = self.transcript;
        transcript.turns.sort();
        transcript.messages.sort_by_key(|message| message.at);
        transcript.model_calls.sort_by_key(|call| call.started);
        transcript.calls.sort_by_key(|call| call.at);
        transcript.attachments.sort_by_key(|attachment| attachment.at);
        transcript
    }

    fn thread_named(&mut self, id: &str) -> ThreadId {
        let threads = &mut self.transcript.threads;
        *self.threads.entry(id.to_owned()).or_insert_with(|| {
            threads.push(Thread { id: id.to_owned(), ..Thread::default() });
            ThreadId(threads.len() - 1)
        })
    }

    /// `None` if the row is malformed.
    fn take(&mut self, row: Row, thread: Option<ThreadId>, place: &Body) -> Option<()> {
        if !matches!(row.row_type.as_str(), "user" | "assistant" | "attachment") {
            let is_known = rows::is_bookkeeping(&row.row_type);
            self.transcript.skipped.unknown_type += usize::from(!is_known);
            self.known_rows += usize::from(is_known && row.session_id.is_some());
            return Some(());
        }
        if row.uuid.as_ref().is_some_and(|uuid| !self.seen_rows.insert(self.seen_rows.hasher().hash_one(uuid))) {
            return Some(());
        }
        let thread = thread.unwrap_or_else(|| match row.is_sidechain {
            Some(true) => self.thread_named(row.agent_id.as_deref().unwrap_or("sidechain")),
            _ => ThreadId::MAIN,
        });
        self.at = row.timestamp.as_ref().and_then(|text| text.parse().ok()).unwrap_or(self.at);
        if let Some(cwd) = row.cwd.as_deref().filter(|&cwd| self.cwd.as_deref() != Some(cwd)) {
            self.cwd = Some(cwd.into());
        }
        if self.transcript.session.is_none() {
            self.transcript.session.clone_from(&row.session_id);
        }
        if row.row_type == "attachment" {
            self.attach(&row, thread);
            return Some(());
        }
        let message: rows::Message = rows::parse(row.message)?;
        let blocks = rows::blocks(message.content)?;
        self.known_rows += 1;
        if row.row_type == "user" {
            self.take_input(&row, &blocks, thread, place);
        } else if row.is_api_error_message != Some(true) && message.model.as_deref() != Some("<synthetic>") {
            self.count_usage(&message, thread);
            blocks.into_iter().for_each(|block| self.take_reply(block, thread));
        }
        Some(())
    }

    fn attach(&mut self, row: &Row, thread: ThreadId) {
        let (paths, is_unasked) = rows::parse(row.attachment).map(rows::Attachment::files).unwrap_or_default();
        let at = self.at;
        self.transcript.attachments.extend(paths.into_iter().map(|path| Attachment { thread, at, path, is_unasked }));
    }

    fn take_input(&mut self, row: &Row, blocks: &[Block], thread: ThreadId, place: &Body) {
        self.last_input.insert(thread, self.at);
        let mut has_results = false;
        for block in blocks {
            let Some(id) = &block.tool_use_id else { continue };
            has_results = true;
            let Some(&call) = self.calls.get(id) else { continue };
            let (outcome, output) = block.result(row.tool_use_result);
            self.kept_bytes += output.received.len() + output.returned.as_ref().map_or(0, String::len);
            let body = if self.kept_bytes <= OUTPUT_BUDGET { Body::Kept(Box::new(output)) } else { place.clone() };
            self.transcript.calls[call].result = Some(ToolResult { at: self.at, outcome, body });
        }
        let is_typed = |text: &str| !NOT_PROMPTS.iter().any(|start| text.trim_start().starts_with(start));
        let is_prompt = blocks.iter().any(|block| block.text.as_deref().is_none_or(is_typed));
        let is_by_client = row.is_meta == Some(true) || row.is_compact_summary == Some(true);
        if thread == ThreadId::MAIN && is_prompt && !has_results && !is_by_client {
            self.transcript.turns.push(self.at);
        }
    }

    fn take_reply(&mut self, block: Block, thread: ThreadId) {
        let (at, cwd) = (self.at, self.cwd.clone());
        if block.block_type == "tool_use" {
            let tool = block.tool();
            let (id, name) = (block.id.unwrap_or_default(), block.name.unwrap_or_default());
            if !self.calls.contains_key(&id) {
                self.calls.insert(id.clone(), self.transcript.calls.len());
                self.transcript.calls.push(ToolCall { id, thread, name, tool, at, cwd, result: None });
            }
        } else if let Some(text) = block.text.filter(|text| block.block_type == "text" && !text.trim().is_empty()) {
            self.transcript.messages.push(Message { thread, at, cwd, text });
        }
    }

    /// One reply is spread over several rows, each with the usage so far.
    fn count_usage(&mut self, message: &rows::Message, thread: ThreadId) {
        let (Some(id), Some(usage)) = (&message.id, rows::parse::<rows::Usage>(message.usage)) else { return };
        let calls = &mut self.transcript.model_calls;
        let index = *self.model_calls.entry(id.clone()).or_insert_with(|| {
            let started = self.last_input.get(&thread).copied().unwrap_or(self.at);
            let model = message.model.clone().unwrap_or_default();
            calls.push(ModelCall { id: id.clone(), thread, model, started, ended: started, usage: Usage::default() });
            calls.len() - 1
        });
        calls[index].ended = calls[index].ended.max(self.at);
        calls[index].usage = Usage {
            input: usage.input_tokens.unwrap_or(0),
            output: usage.output_tokens.unwrap_or(0),
            cache_read: usage.cache_read_input_tokens.unwrap_or(0),
            cache_written: usage.cache_creation_input_tokens.unwrap_or(0),
        };
    }
}
