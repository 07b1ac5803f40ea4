//! Sorts each read of a file by whether the model got to see it.

use std::path::Path;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::disk::TEXT_LIMIT;
use super::join::window;
use super::naming::joined;
use super::{Actor, CallId, Evidence, kinds, mentions};
use crate::graph::{Access, FlowKind, Node, PathId, ProcessId, Step, Touch};
use crate::matcher::Seen;
use crate::time::Time;
use crate::transcript::{Outcome, ThreadId, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// By the client for itself.
    Housekeeping,
    /// By a tool call or an MCP server, with no sign that the text reached the model.
    Scanned,
    /// The client put it before the model unasked.
    Supplied,
    /// By a file tool or an attachment, or in a call whose output has its text. With no client, any read.
    Shown,
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub path: PathId,
    pub way: Way,
    pub at: Time,
    pub process: ProcessId,
    pub call: Option<CallId>,
    /// The session and thread that it was read for.
    pub thread: Option<(usize, ThreadId)>,
    /// The agent's own command named the file.
    pub is_named: bool,
}

/// File tools and attachments start no process, so they are joined by path.
#[derive(Default)]
pub(super) struct FileCalls {
    calls: HashMap<PathId, Vec<CallId>>,
    /// Indexes of a session, and of an attachment in it.
    attachments: HashMap<PathId, Vec<(usize, usize)>>,
}

impl Evidence<'_> {
    /// The file tool's call that the client was serving, or the shell call that owns the process.
    pub fn call_behind(&self, touch: &Touch) -> Option<CallId> {
        if !self.graph.is_client(touch.process) {
            return self.join.call_of(touch.process);
        }
        let mut calls = self.file_calls().calls.get(&touch.path)?.iter().copied();
        calls.find(|&id| {
            matches!(self.call(id).tool, Tool::Write { .. }) && window(&self.graph, self.call(id)).contains(&touch.at)
        })
    }

    /// Who did something to a file, for people.
    pub fn doer(&self, touch: &Touch) -> String {
        match self.call_behind(touch) {
            Some(call) if self.graph.is_client(touch.process) => self.describe_call(call),
            _ => self.describe(touch.process),
        }
    }

    /// The reads of a file after `since`, up to `until`: one for each reader, and each use of a file tool.
    pub fn readings(&self, path: PathId, since: Time, until: Time) -> Vec<Reading> {
        let mut found = self.by_file_tools(path);
        found.retain(|reading| since <= reading.at && reading.at <= until);
        let mut readers = HashSet::default();
        for touch in self.graph.touches_of(path).skip_while(|t| t.at <= since).take_while(|t| t.at <= until) {
            if matches!(touch.access, Access::Read | Access::Executed) {
                let call = self.call_behind(touch);
                if readers.insert((touch.process, call)) {
                    found.push(self.sort(touch, call, until));
                }
            }
        }
        found
    }

    /// The files that were read in a span: those of the workspace, and those that a file tool or viewer fetched.
    pub fn files_read(&self, since: Time, until: Time) -> Vec<PathId> {
        let touches = &self.graph.touches;
        let after = |time: Time| touches.partition_point(|touch| touch.at <= time);
        let reads = touches[after(since.min(until))..after(until)].iter().filter(|t| t.access == Access::Read);
        let by_tools = self.file_calls().calls.keys().chain(self.file_calls().attachments.keys());
        let mut paths: Vec<PathId> = reads.map(|touch| touch.path).chain(by_tools.copied()).collect();
        paths.sort();
        paths.dedup();
        paths.retain(|path| match self.in_workspace(*path) {
            true => !self.is_by_product(*path),
            false => self.file_calls().calls.contains_key(path) && !self.is_clients_own(*path),
        });
        paths
    }

    /// The share of a file's present text that these readings showed; `None` if that cannot be told.
    pub fn share_shown(&self, path: PathId, readings: &[Reading]) -> Option<f64> {
        let text = self.disk.text(&self.graph[path].path).filter(|text| text.len() < TEXT_LIMIT)?;
        let outputs = readings.iter().filter_map(|reading| self.output(reading.call?));
        let received: Vec<String> = outputs.map(|output| output.received.clone()).collect();
        (!received.is_empty()).then(|| Seen::new(&received.join("\n")).share_of(&text))
    }

    /// Whether the run made this file outside the workspace, as it does spilled and background output.
    fn is_clients_own(&self, path: PathId) -> bool {
        self.graph[path].version_at(Time::MIN).is_none()
    }

    fn file_calls(&self) -> &FileCalls {
        self.file_calls.get_or_init(|| {
            let find = |path: &Path, cwd: Option<&Path>| {
                let path = joined(cwd.unwrap_or(self.graph.header.cwd.as_path()), path);
                self.graph.find(&self.disk.resolve(&path)).or_else(|| self.graph.find(&path))
            };
            let mut index = FileCalls::default();
            for (id, call) in self.calls() {
                if let Tool::Read { path } | Tool::Write { path } = &call.tool
                    && let Some(path) = find(path, call.cwd.as_deref())
                {
                    index.calls.entry(path).or_default().push(id);
                }
            }
            for (session, transcript) in self.transcripts.iter().enumerate() {
                for (number, attachment) in transcript.attachments.iter().enumerate() {
                    if let Some(path) = find(&attachment.path, None) {
                        index.attachments.entry(path).or_default().push((session, number));
                    }
                }
            }
            index
        })
    }

    /// The transcript says that the model got the file; the kernel must have seen the client fetch it.
    pub(super) fn by_file_tools(&self, path: PathId) -> Vec<Reading> {
        // An empty file is opened and never read.
        let fetches = |touch: &&Touch| matches!(touch.access, Access::Read | Access::Opened);
        let Some(fetch) = self.graph.touches_of(path).filter(fetches).find(|t| self.graph.is_client(t.process)) else {
            return Vec::new();
        };
        let reading = |way, at, call, thread| {
            let at = self.graph.steady(at);
            let reading = Reading { path, way, at, process: fetch.process, call, thread: Some(thread), is_named: true };
            (self.graph.header.started <= at && fetch.at <= at + Duration::from_millis(1)).then_some(reading)
        };
        let calls = self.file_calls().calls.get(&path).into_iter().flatten().filter_map(|&id| {
            let call = self.call(id);
            let result = call.result.as_ref().filter(|result| result.outcome == Outcome::Succeeded)?;
            matches!(call.tool, Tool::Read { .. })
                .then(|| reading(Way::Shown, result.at, Some(id), (id.session, call.thread)))?
        });
        let attached =
            self.file_calls().attachments.get(&path).into_iter().flatten().filter_map(|&(session, number)| {
                let attachment = &self.transcripts[session].attachments[number];
                let way = if attachment.is_unasked { Way::Supplied } else { Way::Shown };
                reading(way, attachment.at, None, (session, attachment.thread))
            });
        calls.chain(attached).collect()
    }

    fn sort(&self, touch: &Touch, call: Option<CallId>, until: Time) -> Reading {
        let name = self.graph[touch.path].path.file_name().unwrap_or_default().to_string_lossy();
        let is_sweep = kinds::is_sweeper(&self.program(touch.process));
        let in_arguments =
            || self.graph[touch.process].image.argv.iter().any(|word| mentions(&word.to_string_lossy(), &name));
        let is_named = self.command_of(touch.process).is_some_and(|command| mentions(command, &name))
            && (!is_sweep || in_arguments());
        let way = match (self.join.actor(touch.process), call) {
            (Actor::Command, _) if self.transcripts.is_empty() => Way::Shown,
            (Actor::Call(call), _) if self.shows(call, touch, is_sweep && !is_named, until) => Way::Shown,
            (Actor::Client | Actor::Helper, None) => Way::Housekeeping,
            _ => Way::Scanned,
        };
        let thread = call.map(|id| (id.session, self.call(id).thread));
        Reading { path: touch.path, way, at: touch.at, process: touch.process, call, thread, is_named }
    }

    /// Whether a call's output, received by `until`, has the text of a file that it read.
    fn shows(&self, call: CallId, touch: &Touch, must_name: bool, until: Time) -> bool {
        let Some(answered) = self.call(call).result.as_ref().map(|result| self.graph.steady(result.at)) else {
            return false;
        };
        let Some(output) = self.output(call).filter(|_| answered <= until) else { return false };
        let history = &self.graph[touch.path];
        // A search reads every file, and many share their boilerplate with the one that was shown.
        if must_name && !mentions(&output.received, &history.path.file_name().unwrap_or_default().to_string_lossy()) {
            return false;
        }
        if self.disk.text(&history.path).is_some_and(|text| Seen::new(&output.received).has_passage_of(&text)) {
            return true;
        }
        // A ctime is coarse, so the record has the last word on changes within the run.
        let is_unchanged = history.version_at(Time::MAX) == touch.version
            && self.disk.changed_at(&history.path).is_some_and(|at| self.graph.steady(at) <= touch.at);
        // The text that was read is gone from disk, but viewers alone may have carried it to the client.
        !is_unchanged && output.spilled.is_none() && self.reaches_client(touch, kinds::is_viewer)
    }

    /// Whether what a tool call's program made of a file could be in the call's output.
    pub fn informs_output(&self, reading: &Reading) -> bool {
        let mut touches = self.graph.touches_of(reading.path);
        let touch = touches.find(|touch| touch.at == reading.at && touch.process == reading.process);
        touch.is_some_and(|touch| self.reaches_client(touch, |program| !kinds::is_sweeper(program)))
    }

    /// Whether a read's data flowed to the client through programs of its own call that `carries` accepts.
    fn reaches_client(&self, touch: &Touch, carries: fn(&str) -> bool) -> bool {
        let call = self.join.call_of(touch.process);
        let is_carrier = |id: ProcessId| self.join.call_of(id) == call && carries(&self.program(id));
        let Some(version) = touch.version.filter(|_| is_carrier(touch.process)) else { return false };
        let start = Node::Version(version);
        let follow = |step: &Step| match (step.to, step.kind) {
            (_, FlowKind::Copy(process)) if !is_carrier(process) => false,
            (Node::Process(id), _) => is_carrier(id) || (self.graph.is_client(id) && step.from != start),
            (Node::Version(id), _) => self.graph[id].path.is_none_or(|path| !self.in_workspace(path)),
            (Node::Channel(_), _) => true,
        };
        let reached = self.graph.descendants([start], self.graph[touch.process].started, follow);
        reached.steps().any(|step| matches!(step.to, Node::Process(id) if self.graph.is_client(id)))
    }
}
