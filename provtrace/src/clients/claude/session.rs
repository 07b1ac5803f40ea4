//! Reads Claude Code's session files.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, BufRead};
use std::path::Path;

use foldhash::HashSet;
use walkdir::WalkDir;

use super::rows::{self, Block, Row};
use crate::clients::registration::Unfinished;
use crate::input;
use crate::transcript::builder::{Builder, ENTRY_BYTES};
use crate::transcript::*;

/// `user` rows that start so were not typed as a prompt.
const NOT_PROMPTS: &[&str] = &["<local-command-", "<task-notification>", "<system-reminder>", "[Request interrupted"];

const META_LIMIT: u64 = 1 << 20;

/// Finds a call's output in the line that holds its result.
pub fn output_in(line: &[u8], call: &str) -> Option<Output> {
    serde_json::Deserializer::from_slice(line).into_iter::<Row>().map_while(Result::ok).find_map(|row| {
        let blocks = rows::blocks(rows::parse::<rows::Message>(row.message)?.content)?;
        let block = blocks.iter().find(|block| block.tool_use_id.as_deref() == Some(call))?;
        Some(block.result(row.returned()).1)
    })
}

/// Reads a session, or the output of `--output-format stream-json`.
pub fn read(path: &Path, input: &mut dyn BufRead, origin: Origin) -> Result<Transcript, Error> {
    let mut reader = Reader::new(path, origin);
    reader.read_on(input, 0).map_err(unreadable(path))?;
    Box::new(reader).finish()
}

pub fn follow(path: &Path) -> Box<dyn Unfinished> {
    Box::new(Reader::new(path, Origin::File))
}

fn subagent_meta(path: &Path) -> Option<rows::SubagentMeta> {
    let bytes = input::read_at_most(path.is_file().then(|| File::open(path).ok())??, META_LIMIT).ok()?;
    serde_json::from_str(&input::decode(&bytes).ok()?).ok()
}

struct Reader {
    out: Builder,
    /// Of the session. A subagent's rows can always be read again from its file.
    origin: Origin,
    lines: usize,
    /// Rows that only a Claude Code session would hold.
    known_rows: usize,
    /// Resuming a session can write its rows again, and a subagent's may be in two places.
    seen_rows: HashSet<u64>,
}

impl Unfinished for Reader {
    fn read_on(&mut self, lines: &mut dyn BufRead, offset: u64) -> io::Result<()> {
        let skipped = self.read(Lines::from(lines, offset), 0, None)?;
        self.out.transcript.skipped.add(skipped);
        Ok(())
    }

    fn try_clone(&self) -> io::Result<Box<dyn Unfinished>> {
        Ok(Box::new(Self { out: self.out.try_clone()?, seen_rows: self.seen_rows.clone(), ..*self }))
    }

    fn finish(mut self: Box<Self>) -> Result<Transcript, Error> {
        let path = self.out.transcript.path().to_owned();
        match (self.lines, self.known_rows) {
            (0, _) => return Err(Error::Empty { path }),
            (_, 0) => return Err(Error::UnknownForm { path }),
            _ if self.origin != Origin::Stream => self.read_subagents(&path),
            _ => {}
        }
        self.out.finish().map_err(unreadable(&path))
    }
}

impl Reader {
    fn new(path: &Path, origin: Origin) -> Self {
        let out = Builder::new(Client::ClaudeCode, path);
        Self { out, origin, lines: 0, known_rows: 0, seen_rows: HashSet::default() }
    }

    /// Reads from one file. All its rows belong to `thread`, if that is given.
    fn read(&mut self, mut lines: Lines<impl BufRead>, file: usize, thread: Option<&str>) -> io::Result<Skipped> {
        let mut skipped = Skipped::default();
        while let Some((offset, line)) = lines.next_line()? {
            self.lines += 1;
            if self.known_rows == 0 && self.lines > FOREIGN_AFTER {
                break;
            }
            let place =
                (self.origin == Origin::File || file > 0).then_some(Body::Row { file, offset, length: line.len() });
            // Two writers can leave two rows on one line.
            let mut rows = serde_json::Deserializer::from_slice(line).into_iter::<Row>();
            if !json::is_within_limits_unbuilt(line)
                || !rows.all(|row| row.ok().and_then(|row| self.take(row, thread, place.as_ref())).is_some())
            {
                skipped.note_broken(line);
            }
        }
        self.lines += lines.too_long;
        Ok(Skipped { too_long: lines.too_long, ..skipped })
    }

    /// Their files are in the session's folder or, in version 2.0, beside the session.
    fn read_subagents(&mut self, session: &Path) {
        let folder = session.with_extension("").join("subagents");
        let mut paths = logs_in(&folder);
        let is_agent =
            |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"agent-"));
        // Each run of a workflow has a folder, with its agents' files and a journal.
        let runs = WalkDir::new(folder.join("workflows")).min_depth(1).max_depth(1).sort_by_file_name();
        paths.extend(runs.into_iter().flatten().flat_map(|run| logs_in(run.path())).filter(|path| is_agent(path)));
        let transcript = &self.out.transcript;
        if let Some(id) = &transcript.session
            && transcript.calls.iter().any(|call| call.tool == Tool::Delegate)
        {
            let beside = logs_in(&session.with_file_name(".")).into_iter().filter(|_| !is_agent(session));
            paths.extend(beside.filter(|path| is_agent(path) && json::first_row(path)["sessionId"] == id.as_str()));
        }
        for path in paths {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let id = name.strip_prefix("agent-").unwrap_or(&name);
            let meta = subagent_meta(&path.with_extension("meta.json")).unwrap_or_default();
            let started_by = meta.tool_use_id.or_else(|| self.workflow_behind(&path));
            let thread = self.out.enter(id);
            thread.role = meta.agent_type;
            thread.started_by = started_by.or(thread.started_by.take());
            let file = self.out.transcript.files.len();
            let read = open_buffered(&path).and_then(|input| self.read(Lines::new(input), file, Some(id)));
            self.out.transcript.add_file(path, read);
        }
    }

    /// The call whose result names the run that an agent's file belongs to.
    fn workflow_behind(&self, file: &Path) -> Option<String> {
        let (transcript, run) = (&self.out.transcript, file.parent()?.file_name()?.to_str()?);
        let names_run = |call: &&ToolCall| transcript.kept_output(call).is_some_and(|it| it.received.contains(run));
        Some(transcript.calls.iter().filter(|call| call.name == "Workflow").find(names_run)?.id.clone())
    }

    /// `None` if the row is malformed.
    fn take(&mut self, row: Row, thread: Option<&str>, place: Option<&Body>) -> Option<()> {
        let session = row.session_id.as_deref().or(row.streamed_session.as_deref());
        if !matches!(row.row_type.as_str(), "user" | "assistant" | "attachment") {
            let is_known = rows::is_bookkeeping(&row.row_type);
            self.out.transcript.skipped.unknown_type += usize::from(!is_known);
            self.known_rows += usize::from(is_known && session.is_some());
            if row.subtype.as_deref() == Some("init") {
                self.out.change_folder(row.cwd.as_ref());
            }
            return self.take_progress(&row);
        }
        if row.uuid.as_ref().is_some_and(|uuid| !self.seen_rows.insert(self.seen_rows.hasher().hash_one(uuid))) {
            return Some(());
        }
        let inline = (row.is_sidechain == Some(true)).then(|| row.agent_id.as_deref().unwrap_or("sidechain"));
        let streamed = row.streamed_parent.as_deref();
        self.out.enter(thread.or(inline).or(streamed).unwrap_or_default());
        streamed.inspect(|call| self.out.link(call, call));
        match row.timestamp.as_ref().and_then(|text| text.parse().ok()) {
            Some(time) => self.out.at = time,
            None => self.out.tick(None),
        }
        self.out.change_folder(row.cwd.as_ref());
        self.out.name_session(session);
        if row.row_type == "attachment" {
            self.attach(&row);
            return Some(());
        }
        let message: rows::Message = rows::parse(row.message)?;
        let blocks = rows::blocks(message.content)?;
        self.known_rows += 1;
        if row.row_type == "user" {
            self.take_input(&row, &blocks, place);
        } else if row.is_api_error_message != Some(true) && message.model.as_deref() != Some("<synthetic>") {
            self.count_usage(&message);
            // Our own reviewer quotes the agent, and claims nothing itself.
            let is_reviewer =
                row.is_sidechain == Some(true) && row.attribution_skill.as_deref() == Some("provtrace:check");
            let blocks = blocks.iter().filter(|block| !is_reviewer || block.block_type != "text");
            blocks.for_each(|block| self.take_reply(block));
        }
        Some(())
    }

    /// Some versions wrap a subagent's rows in the session's `progress` rows.
    fn take_progress(&mut self, row: &Row) -> Option<()> {
        let progress = rows::parse::<rows::Progress>(row.data.filter(|_| row.row_type == "progress"));
        let Some(progress) = progress.filter(|progress| progress.message.row_type != "progress") else {
            return Some(());
        };
        row.progress_parent.as_ref().inspect(|call| self.out.link(&progress.agent_id, call));
        self.take(progress.message, Some(&progress.agent_id), None)
    }

    fn attach(&mut self, row: &Row) {
        let (paths, is_unasked) = rows::parse(row.attachment).map(rows::Attachment::files).unwrap_or_default();
        let (thread, at) = (self.out.thread, self.out.at);
        self.out.hold(paths.iter().map(|path| path.as_os_str().len() + ENTRY_BYTES).sum());
        let paths = if self.out.is_full() { Vec::new() } else { paths };
        self.out.transcript.attachments.extend(paths.into_iter().map(|path| Attachment {
            thread,
            at,
            path,
            is_unasked,
        }));
    }

    fn take_input(&mut self, row: &Row, blocks: &[Block], place: Option<&Body>) {
        self.out.note_input();
        let mut has_results = false;
        for block in blocks {
            let Some(id) = &block.tool_use_id else { continue };
            has_results = true;
            let Some(call) = self.out.find(id) else { continue };
            let (outcome, output) = block.result(row.returned());
            let asked = &mut self.out.transcript.calls[call];
            if matches!(asked.tool, Tool::Write { .. }) && outcome == Outcome::Succeeded {
                let is_new = output.received.starts_with("File created");
                asked.edit =
                    is_new.then_some(Edit::Created).or(output.received.contains("updated").then_some(Edit::Updated));
            }
            self.out.answer_in(call, outcome, output, place);
        }
        let is_typed = |text: &str| !NOT_PROMPTS.iter().any(|start| text.trim_start().starts_with(start));
        let is_prompt = blocks.iter().any(|block| block.text.as_deref().is_none_or(is_typed));
        let is_by_client = [row.is_meta, row.is_compact_summary, row.is_synthetic].contains(&Some(true));
        if is_prompt && !has_results && !is_by_client {
            self.out.prompt();
            blocks.iter().filter_map(|block| block.text.as_deref()).for_each(|text| self.out.note_prompt(text));
        }
    }

    fn take_reply(&mut self, block: &Block) {
        if block.block_type == "tool_use" {
            let [id, name] = [&block.id, &block.name].map(|text| text.as_deref().unwrap_or_default());
            self.out.call(id, name, block.tool());
        } else if block.block_type == "text" {
            self.out.say(block.text.as_deref().unwrap_or_default());
        }
    }

    fn count_usage(&mut self, message: &rows::Message) {
        let (Some(id), Some(usage)) = (&message.id, rows::parse::<rows::Usage>(message.usage)) else { return };
        let usage = Usage {
            input: usage.input_tokens.unwrap_or(0),
            output: usage.output_tokens.unwrap_or(0),
            cache_read: usage.cache_read_input_tokens.unwrap_or(0),
            cache_written: usage.cache_creation_input_tokens.unwrap_or(0),
        };
        self.out.count(id, message.model.as_deref().unwrap_or_default(), usage);
    }
}
