//! Processes: fork, exec and exit.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Replay;
use super::mappings::Mapping;
use super::notes::NotedLinks;
use crate::graph::names::Links;
use crate::graph::names::{Scripts, interpreter_link};
use crate::graph::{Access, FlowKind, Image, Node, Process, ProcessId};
use crate::record::{Bytes, Program, Status};
use crate::time::Time;

/// A process that has not exited.
pub(super) struct Live {
    /// The program that it runs now.
    pub current: ProcessId,
    earlier: Vec<ProcessId>,
    last_event: Time,
    pub mappings: Vec<Mapping>,
}

impl Scripts for NotedLinks {
    fn is_run_by(&mut self, script: &Path, interpreter: &[u8]) -> bool {
        self.target(interpreter_link(script, interpreter).as_path()).is_some()
    }
}

impl Replay {
    pub(super) fn start(&mut self, process: u32, pid: u32) {
        self.add_live(process, None, pid, Vec::new());
    }

    /// The process that an event is from. If its fork was lost, it has no parent.
    pub(super) fn actor(&mut self, process: u32) -> ProcessId {
        if !self.live.contains_key(&process) {
            self.start(process, 0);
        }
        let now = self.now;
        let live = self.live(process);
        let (actor, before) = (live.current, std::mem::replace(&mut live.last_event, now));
        self.call_began = before;
        actor
    }

    pub(super) fn live(&mut self, process: u32) -> &mut Live {
        self.live.get_mut(&process).expect("`actor` has added it")
    }

    pub(super) fn fork(&mut self, process: u32, child: u32, pid: u32) {
        let parent = self.live(process);
        let (parent, mappings) = (parent.current, parent.mappings.iter().map(Mapping::inherited).collect());
        self.add_live(child, Some(parent), pid, mappings);
        self.inherit_mappings(child);
    }

    pub(super) fn exec(&mut self, process: u32, program: &Program) {
        self.end_mappings(process, false);
        let mut actor = self.live(process).current;
        if self.has_own_history(actor) {
            let replaced = actor;
            actor = self.add_process(Some(replaced), self.graph[replaced].pid);
            let live = self.live(process);
            live.earlier.push(replaced);
            live.current = actor;
        }
        let exe = self.file_by_key(program.exe);
        self.execute(actor, exe);
        let scripts = self.names.scripts(program, &mut self.notes.links);
        for &script in &scripts {
            let version = self.slot(script).file.map(|file| self.files[file.0].version);
            self.touch(actor, script, Access::Executed, version);
        }
        let mut path_of = |entry: Option<_>| entry.map(|entry| self.names.path(entry).to_path_buf());
        let image = Image {
            exe: path_of(self.files[exe.0].name).unwrap_or_else(|| PathBuf::from("[unnamed]")),
            script: path_of(scripts.first().copied()),
            cwd: self.names.entry(program.cwd).map(|cwd| self.names.path(cwd).to_path_buf()).unwrap_or_default(),
            argv: program.argv.iter().map(Bytes::to_os_string).collect(),
            argv_cut: program.argv_cut,
            environment: program.environment.iter().filter_map(variable).collect(),
        };
        let row = &mut self.graph.processes[actor.index()];
        (row.image, row.execed) = (Arc::new(image), true);
    }

    /// A fork that only prepared for `exec`, by redirecting for instance, is shown as the program that it ran.
    fn has_own_history(&self, process: ProcessId) -> bool {
        let row = &self.graph[process];
        let has_read = || self.graph.steps_into(Node::Process(process)).any(|step| step.kind == FlowKind::Read);
        row.execed || !row.children.is_empty() || (row.parent.is_some() && has_read())
    }

    pub(super) fn exit(&mut self, process: u32, status: Status) {
        self.end_mappings(process, true);
        let Some(live) = self.live.remove(&process) else { return };
        for id in live.earlier.into_iter().chain([live.current]) {
            let row = &mut self.graph.processes[id.index()];
            (row.ended, row.status) = (Some(self.now), Some(status));
        }
    }

    fn add_live(&mut self, process: u32, parent: Option<ProcessId>, pid: u32, mappings: Vec<Mapping>) {
        let current = self.add_process(parent, pid);
        self.live.insert(process, Live { current, earlier: Vec::new(), last_event: self.now, mappings });
    }

    fn add_process(&mut self, parent: Option<ProcessId>, pid: u32) -> ProcessId {
        let id = ProcessId(self.graph.processes.len() as u32);
        self.graph.processes.push(Process {
            parent,
            children: Vec::new(),
            pid,
            image: parent.map(|parent| self.graph.processes[parent.index()].image.clone()).unwrap_or_default(),
            execed: false,
            started: self.now,
            ended: None,
            status: None,
            broken_pipe: None,
            touches: Vec::new(),
            mutations: Vec::new(),
            node: self.graph.flows.add_node(Node::Process(id)),
        });
        if let Some(parent) = parent {
            self.graph.processes[parent.index()].children.push(id);
            self.flow(Node::Process(parent), Node::Process(id), FlowKind::Fork, None);
        }
        id
    }
}

fn variable(text: &Bytes) -> Option<(String, String)> {
    let (name, value) = str::from_utf8(&text.0).ok()?.split_once('=')?;
    Some((name.to_owned(), value.to_owned()))
}
