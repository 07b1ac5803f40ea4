//! Brings a record and its transcripts together: who did what, what was read in which way, and what was run.

mod away;
mod by_products;
mod changes;
pub mod clock;
mod commands;
mod copies;
mod discover;
mod disk;
mod join;
pub mod kinds;
mod naming;
mod path_index;
mod patterns;
mod pedigree;
mod readings;
mod runs;
mod shell_text;
mod timeline;

use std::cell::{OnceCell, RefCell};
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

pub use away::Reader;
pub use changes::{Changed, is_mutation};
pub(crate) use commands::{Commands, Program};
pub use copies::Copies;
pub(crate) use discover::is_named_like_a_client;
pub use discover::{Discovered, discover, discover_at};
pub use disk::{Disk, ReadBack, TEXT_LIMIT};
pub use join::{Actor, CallId, Join};
pub(crate) use naming::joined;
pub use naming::{Named, Place, Spelling};
pub use patterns::{Patterns, glob_matcher};
pub use pedigree::{Branch, Reach};
pub use readings::{Reading, Way};
pub(crate) use runs::{Asked, Filter, Summary, plain, warning_in};
pub use runs::{BadRunner, Counts, Invocation, Job, Run, Runner, Runners};
pub use shell_text::mentions;
pub use timeline::{Act, Effects, Moment, Timeline, ToolUse, Totals};

use self::away::Away;
use crate::graph::{Connection, Graph, PathId, Process, ProcessId, Touch};
use crate::text::{command_line, printable, short_path, shorten};
use crate::time::Time;
use crate::transcript::{Output, Tool, ToolCall, Transcript};

/// Characters of a command in a line of evidence.
const COMMAND_WIDTH: usize = 60;

/// A search's output is wanted once for each file that it read, so this many recent ones are kept.
const OUTPUTS_KEPT: usize = 32;

/// Sockets that nearly every program uses to look up names or to log. No work is handed over through them.
const SYSTEM_SERVICES: &[&str] = &["/nscd/", "/systemd/", "/dev/log", "/sss/", "/avahi-daemon/", "/dbus/"];

pub struct Evidence<'a> {
    pub graph: Graph,
    pub transcripts: Vec<Transcript>,
    pub join: Join,
    pub disk: Reader<'a>,
    pub runners: &'a Runners,
    pub(crate) commands: Commands,
    /// What the policy says to leave out of changes and findings.
    ignored: Patterns,
    runs: runs::Runs<'a>,
    // Each index is built when a claim first needs it.
    paths: path_index::PathIndex,
    mutations: OnceCell<Vec<Touch>>,
    cache_folders: OnceCell<by_products::CacheFolders>,
    file_calls: OnceCell<readings::FileCalls>,
    /// A command may have thousands of arguments, and be named once for each.
    descriptions: RefCell<foldhash::HashMap<ProcessId, String>>,
    outputs: RefCell<foldhash::HashMap<CallId, Option<Rc<Output>>>>,
}

impl<'a> Evidence<'a> {
    /// Adds to the graph which processes are the client's, and the gaps that the transcripts reveal.
    pub fn gather(graph: Graph, transcripts: Vec<Transcript>, runners: &'a Runners, disk: &'a dyn ReadBack) -> Self {
        Self::gather_knowing(Commands::default(), graph, transcripts, runners, disk)
    }

    /// The same whatever `commands` holds, but sooner if it has read the start of this session.
    pub(crate) fn gather_knowing(
        mut commands: Commands,
        mut graph: Graph,
        transcripts: Vec<Transcript>,
        runners: &'a Runners,
        disk: &'a dyn ReadBack,
    ) -> Self {
        commands.fit_to(&graph);
        let transcripts = clock::in_order(&graph, transcripts);
        let join = Join::of(&mut graph, &transcripts, &commands);
        let runs = runs::Runs::find(&graph, runners, &commands);
        let (paths, mutations, cache_folders, file_calls, descriptions, outputs) = Default::default();
        Self {
            graph,
            transcripts,
            join,
            disk: Reader::Here(disk),
            runners,
            commands,
            ignored: Patterns::default(),
            runs,
            paths,
            mutations,
            cache_folders,
            file_calls,
            descriptions,
            outputs,
        }
    }

    pub fn ignoring(self, ignored: Patterns) -> Self {
        Self { ignored, ..self }
    }

    /// Makes do with the record if its workspace is not on this machine.
    pub fn wherever_read(self) -> Self {
        if self.is_workspace_gone() { Self { disk: Reader::Away(Away::new(&self.graph)), ..self } } else { self }
    }

    /// Each time that a client ran `provtrace hook`.
    pub fn hook_starts(&self) -> impl Iterator<Item = Time> {
        let is_ours = self.commands.by_program(|program| {
            program.exe.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"provtrace"))
        });
        let is_hook = |process: &Process| process.image.argv.get(1).is_some_and(|word| word == "hook");
        let hooks = self.graph.processes().filter(move |&(id, process)| is_ours(id) && is_hook(process));
        hooks.map(|(_, process)| process.started)
    }

    pub fn matches(&self, patterns: &Patterns, path: &Path) -> bool {
        patterns.matches(path, self.graph.workspace(), self.graph.header.home.as_path())
    }

    /// With transcripts alone, the graph is empty.
    pub fn has_record(&self) -> bool {
        self.graph.header != Default::default()
    }

    pub fn call(&self, id: CallId) -> &ToolCall {
        &self.transcripts[id.session].calls[id.index]
    }

    pub fn calls(&self) -> impl Iterator<Item = (CallId, &ToolCall)> {
        join::calls(&self.transcripts)
    }

    /// The shell command that a process descends from.
    pub fn command_of(&self, process: ProcessId) -> Option<&str> {
        match &self.call(self.join.call_of(process)?).tool {
            Tool::Shell { command } => Some(command),
            _ => None,
        }
    }

    pub fn output(&self, id: CallId) -> Option<Rc<Output>> {
        let mut outputs = self.outputs.borrow_mut();
        if outputs.len() >= OUTPUTS_KEPT && !outputs.contains_key(&id) {
            outputs.clear();
        }
        let read = || self.disk.output(&self.transcripts[id.session], self.call(id)).map(Rc::new);
        outputs.entry(id).or_insert_with(read).clone()
    }

    /// The connections through which work may have left the tree. The client's own blind nothing.
    pub fn exits(&self, since: Time, until: Time) -> impl Iterator<Item = &Connection> {
        self.graph.connections.iter().filter(move |connection| {
            let address = &connection.address;
            let is_service = address.ends_with(":53") || SYSTEM_SERVICES.iter().any(|name| address.contains(name));
            (since..=until).contains(&connection.at)
                && !connection.inside
                && !is_service
                && !self.graph.is_client(connection.process)
        })
    }

    pub fn in_workspace(&self, path: PathId) -> bool {
        self.graph[path].in_workspace
    }

    /// A path as a line of evidence shows it.
    pub fn show(&self, path: &Path) -> String {
        short_path(path, self.graph.workspace())
    }

    pub fn name(&self, path: PathId) -> String {
        self.show(&self.graph[path].path)
    }

    /// The name by which a process's program was called.
    pub fn program(&self, process: ProcessId) -> String {
        self.commands.program(process).called.clone()
    }

    pub fn command_line(&self, process: ProcessId) -> String {
        self.command_within(process, COMMAND_WIDTH)
    }

    /// As it was typed: without the program's folder, or the interpreter that a `#!` line put before it.
    pub(crate) fn whole_command(&self, process: ProcessId) -> String {
        self.command_within(process, usize::MAX)
    }

    fn command_within(&self, process: ProcessId, width: usize) -> String {
        let image = &self.graph[process].image;
        // `#!/usr/bin/env node` goes through one more program.
        let before =
            self.graph[process].parent.map(|id| &self.graph[id]).filter(|it| it.pid == self.graph[process].pid);
        let script = image.script.as_deref().or_else(|| before?.image.script.as_deref());
        let is_script = |word: &OsString| {
            script.is_some_and(|it| {
                self.disk.resolve(&image.cwd.join(word)) == it || Path::new(word).file_name() == it.file_name()
            })
        };
        let start = image.argv.iter().take(3).position(is_script).unwrap_or(0);
        let program = image.argv.get(start).map_or(image.exe.as_path(), Path::new).file_name().unwrap_or_default();
        command_line([program].into_iter().chain(image.argv.iter().skip(start + 1).map(OsString::as_os_str)), width)
    }

    /// Who a process is, for people: "sed in `sh ship.sh`".
    pub fn describe(&self, process: ProcessId) -> String {
        self.descriptions.borrow_mut().entry(process).or_insert_with(|| self.description(process)).clone()
    }

    fn description(&self, process: ProcessId) -> String {
        let program = self.program(process);
        match (self.join.actor(process), self.command_of(process)) {
            (_, Some(command)) => {
                let is_alone = command.starts_with(&program) && !command.contains([';', '|', '&', '\n']);
                let command = shorten(&printable(&crate::record::mask_secrets(command.trim())), COMMAND_WIDTH);
                if is_alone { format!("`{command}`") } else { format!("{program} in `{command}`") }
            }
            (Actor::Call(call), _) => self.describe_call(call),
            (Actor::Client, _) => "the client".to_owned(),
            (Actor::Helper, _) => format!("{program} (started by the client)"),
            (Actor::Server, _) => format!("{program} (an MCP server)"),
            (Actor::Command, _) => format!("`{}`", self.command_line(process)),
        }
    }

    pub fn describe_call(&self, call: CallId) -> String {
        format!("the {} tool", shorten(&printable(&self.call(call).name), COMMAND_WIDTH))
    }
}
