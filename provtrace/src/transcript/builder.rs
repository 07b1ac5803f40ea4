//! Assembles the neutral model, for every reader.

use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::error::{Error, unreadable};
use super::model::*;
use crate::time::Time;

/// How many bytes of tool output stay in memory.
const OUTPUT_BUDGET: usize = 8 << 20;

/// How many more may go to a temporary file. Many calls can share one output, so a small transcript could ask for any.
const SPOOL_LIMIT: u64 = 2 << 30;

/// How many bytes of messages, commands, paths and ids a transcript may have, each entry counting `ENTRY_BYTES` more.
const HELD_LIMIT: usize = 128 << 20;
pub const ENTRY_BYTES: usize = 256;

/// What is added goes to the current thread, time and folder.
#[derive(Default)]
pub struct Builder {
    pub transcript: Transcript,
    pub thread: ThreadId,
    pub at: Time,
    pub cwd: Option<Arc<Path>>,
    threads: HashMap<String, ThreadId>,
    calls: HashMap<String, usize>,
    model_calls: HashMap<String, usize>,
    last_input: HashMap<ThreadId, Time>,
    output_bytes: usize,
    spooled_bytes: u64,
    held_bytes: usize,
}

impl Builder {
    /// The transcript that `read` fills.
    pub fn build(
        client: Client,
        path: &Path,
        read: impl FnOnce(&mut Self) -> io::Result<Skipped>,
    ) -> Result<Transcript, Error> {
        let mut out = Self::new(client, path);
        let skipped = read(&mut out).map_err(unreadable(path))?;
        out.transcript.skipped.add(skipped);
        out.finish().map_err(unreadable(path))
    }

    pub fn new(client: Client, path: &Path) -> Self {
        let mut builder = Self::default();
        builder.transcript.client = client;
        builder.transcript.files.push(path.to_owned());
        builder.enter("");
        builder
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self {
            transcript: self.transcript.try_clone()?,
            cwd: self.cwd.clone(),
            threads: self.threads.clone(),
            calls: self.calls.clone(),
            model_calls: self.model_calls.clone(),
            last_input: self.last_input.clone(),
            ..*self
        })
    }

    /// Counts an entry that stays in memory. False once the transcript is past a limit: `finish` will then refuse it,
    /// so nothing more need be kept.
    pub fn hold(&mut self, bytes: usize) -> bool {
        self.held_bytes = self.held_bytes.saturating_add(ENTRY_BYTES + bytes);
        !self.is_full()
    }

    pub fn is_full(&self) -> bool {
        self.held_bytes > HELD_LIMIT || self.spooled_bytes > SPOOL_LIMIT
    }

    /// Makes a thread the current one. The main thread's id is empty.
    pub fn enter(&mut self, id: &str) -> &mut Thread {
        let id = if self.threads.contains_key(id) || self.hold(2 * id.len()) { id } else { "" };
        let threads = &mut self.transcript.threads;
        self.thread = *self.threads.entry(id.to_owned()).or_insert_with(|| {
            threads.push(Thread { id: id.to_owned(), ..Thread::default() });
            ThreadId(threads.len() - 1)
        });
        &mut threads[self.thread.0]
    }

    /// Notes the call that started a subagent.
    pub fn link(&mut self, subagent: &str, call: &str) {
        let current = self.thread;
        self.enter(subagent).started_by.get_or_insert_with(|| call.to_owned());
        self.thread = current;
    }

    /// Moves to a row's time. Rows with no time, or in one millisecond, keep their order.
    pub fn tick(&mut self, time: Option<Time>) {
        self.at = match time {
            Some(time) if time > self.at || self.at.since(time) >= Duration::from_millis(1) => time,
            _ => self.at + Duration::from_nanos(100),
        };
    }

    pub fn change_folder(&mut self, cwd: Option<impl AsRef<Path>>) {
        if let Some(cwd) = cwd.filter(|cwd| self.cwd.as_deref() != Some(cwd.as_ref())) {
            self.cwd = self.hold(cwd.as_ref().as_os_str().len()).then(|| cwd.as_ref().into());
        }
    }

    pub fn name_session(&mut self, id: Option<&str>) {
        if self.transcript.session.is_none() {
            self.transcript.session = id.map(str::to_owned);
        }
    }

    /// The model was given something, so its next reply starts no earlier.
    pub fn note_input(&mut self) {
        self.last_input.insert(self.thread, self.at);
    }

    /// Keeps the start of what the user wrote. Of the rest, and of a subagent's prompt, it keeps the words with a dot
    /// inside, as every URL, DOI and arXiv id has.
    pub fn note_prompt(&mut self, prompt: &str) {
        const MOST_BYTES: usize = 32 << 10;
        const MOST_LINKS: usize = 2000;
        let whole = match self.thread {
            ThreadId::MAIN if prompt.len() <= MOST_BYTES => prompt.len(),
            ThreadId::MAIN => prompt[..prompt.floor_char_boundary(MOST_BYTES)].rfind(char::is_whitespace).unwrap_or(0),
            _ => 0,
        };
        let links = prompt[whole..].split_whitespace().filter(|word| word.trim_matches('.').contains('.'));
        let kept = [&prompt[..whole]].into_iter().chain(links.take(MOST_LINKS)).collect::<Vec<_>>().join(" ");
        if self.hold(kept.len()) {
            self.transcript.prompt_links.push((self.at, kept.trim().to_owned()));
        }
    }

    pub fn prompt(&mut self) {
        self.note_input();
        if self.thread == ThreadId::MAIN {
            self.transcript.turns.push(self.at);
        }
    }

    /// The message's index, unless it is blank.
    pub fn say(&mut self, text: &str) -> Option<usize> {
        let is_kept = !text.trim().is_empty() && self.hold(text.len());
        let (thread, at, messages) = (self.thread, self.at, &mut self.transcript.messages);
        is_kept.then(|| {
            messages.push(Message { thread, at, cwd: self.cwd.clone(), text: text.to_owned() });
            messages.len() - 1
        })
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.calls.get(id).copied()
    }

    /// The index of a call, which is added if its id is new.
    pub fn call(&mut self, id: &str, name: &str, tool: Tool) -> usize {
        self.find(id).filter(|_| !id.is_empty()).unwrap_or_else(|| self.add_call(id, name, tool))
    }

    /// Adds a call even if its id is taken, as by the other files of one patch.
    pub fn add_call(&mut self, id: &str, name: &str, tool: Tool) -> usize {
        if !self.hold(2 * id.len() + name.len() + tool.bytes()) && !self.transcript.calls.is_empty() {
            return self.transcript.calls.len() - 1;
        }
        let (thread, at, cwd) = (self.thread, self.at, self.cwd.clone());
        let calls = &mut self.transcript.calls;
        self.calls.insert(id.to_owned(), calls.len());
        calls.push(ToolCall { id: id.into(), thread, name: name.into(), tool, edit: None, at, cwd, result: None });
        calls.len() - 1
    }

    /// Runs a call in a folder of its own, if it names one.
    pub fn place(&mut self, call: usize, folder: Option<&str>) {
        let base = self.cwd.as_ref().map_or(0, |cwd| cwd.as_os_str().len());
        if let Some(folder) = folder.filter(|folder| !folder.is_empty() && self.hold(base + folder.len())) {
            self.transcript.calls[call].cwd = Some(self.cwd.as_deref().unwrap_or(Path::new("")).join(folder).into());
        }
    }

    pub fn answer(&mut self, call: usize, outcome: Outcome, output: Output) {
        self.answer_in(call, outcome, output, None);
    }

    /// `row` is where the output can be read again, if it can.
    pub fn answer_in(&mut self, call: usize, outcome: Outcome, output: Output, row: Option<&Body>) {
        self.note_input();
        let body = self.store(output, row);
        self.transcript.calls[call].result = Some(ToolResult { at: self.at, outcome, body });
    }

    /// Changes the output of a call that has been answered.
    pub fn amend(&mut self, call: usize, change: impl FnOnce(&mut Output)) {
        let stored = self.transcript.kept_output(&self.transcript.calls[call]);
        let Some(mut output) = stored.filter(|_| !self.is_full()) else { return };
        change(&mut output);
        let body = self.store(output, None);
        if let Some(result) = &mut self.transcript.calls[call].result {
            result.body = body;
        }
    }

    fn store(&mut self, output: Output, row: Option<&Body>) -> Body {
        if self.is_full() {
            return Body::Kept(Box::default());
        }
        self.output_bytes += output.received.len() + output.returned.as_ref().map_or(0, String::len);
        let elsewhere = (self.output_bytes > OUTPUT_BUDGET).then(|| row.cloned().or_else(|| self.spool(&output)));
        elsewhere.flatten().unwrap_or_else(|| Body::Kept(Box::new(output)))
    }

    fn spool(&mut self, output: &Output) -> Option<Body> {
        if self.transcript.spool.is_none() {
            self.transcript.spool = tempfile::tempfile().ok();
        }
        let bytes = bincode::serde::encode_to_vec(output, bincode::config::standard()).ok()?;
        let offset = self.spooled_bytes;
        self.transcript.spool.as_ref()?.write_all_at(&bytes, offset).ok()?;
        self.spooled_bytes += bytes.len() as u64;
        Some(Body::Spooled { offset, length: bytes.len() })
    }

    /// A reply may be reported several times, each with the usage so far.
    pub fn count(&mut self, id: &str, model: &str, usage: Usage) -> &mut ModelCall {
        let is_kept = self.model_calls.contains_key(id) || self.hold(2 * id.len() + model.len());
        let (id, model) = if is_kept { (id, model) } else { ("", "") };
        let (thread, calls) = (self.thread, &mut self.transcript.model_calls);
        let index = *self.model_calls.entry(id.to_owned()).or_insert_with(|| {
            let started = self.last_input.get(&thread).map_or(self.at, |&input| input.min(self.at));
            calls.push(ModelCall { id: id.into(), thread, model: model.into(), started, ended: started, usage });
            calls.len() - 1
        });
        calls[index].ended = calls[index].ended.max(self.at);
        calls[index].usage = usage;
        &mut calls[index]
    }

    pub fn finish(self) -> io::Result<Transcript> {
        if self.held_bytes > HELD_LIMIT {
            return Err(io::Error::other(format!(
                "its messages and calls are past the limit of {} MiB",
                HELD_LIMIT >> 20
            )));
        } else if self.spooled_bytes > SPOOL_LIMIT {
            return Err(io::Error::other(format!(
                "its tools' outputs are past the limit of {} GiB",
                SPOOL_LIMIT >> 30
            )));
        }
        let mut transcript = self.transcript;
        transcript.turns.sort();
        transcript.prompt_links.sort();
        transcript.messages.sort_by_key(|message| message.at);
        transcript.model_calls.sort_by_key(|call| call.started);
        transcript.calls.sort_by_key(|call| call.at);
        transcript.attachments.sort_by_key(|attachment| attachment.at);
        Ok(transcript)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_past_the_limit_are_not_written_and_the_transcript_is_refused() {
        let mut out = Builder { spooled_bytes: SPOOL_LIMIT - 1, output_bytes: OUTPUT_BUDGET, ..Builder::default() };
        let call = out.add_call("a", "bash", Tool::Other);
        (0..2).for_each(|_| out.answer(call, Outcome::Succeeded, Output::received("x".repeat(100))));
        assert!(out.spooled_bytes < SPOOL_LIMIT + 200);
        assert!(out.finish().unwrap_err().to_string().contains("limit of 2 GiB"));
    }
}
