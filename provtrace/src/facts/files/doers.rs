//! Who answers for what was done to a file, and with what sort of program.

use super::{FileId, Files, sorts};
use crate::evidence::{Actor, CallId};
use crate::facts::Witness;
use crate::graph::{Access, ProcessId, Touch};
use crate::shell::git_subcommand;
use crate::time::Time;
use crate::words::among;

#[derive(Clone, Copy, Debug)]
pub struct Doer {
    /// A file tool is known by its call, since the client's one process serves them all.
    pub witness: Witness,
    pub cause: Cause,
    /// Otherwise no call accounts for it: the user typed it, or a script round the client ran it.
    pub is_agent: bool,
}

/// What deeds are grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Call(CallId),
    Process(ProcessId),
}

/// Whose code a process runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    /// Nothing of the workspace's.
    Foreign,
    /// A script that the run made.
    New,
    /// A script or a makefile that the workspace began with, even if it has been edited.
    Old,
}

/// One run of git.
pub struct GitCommand {
    pub process: ProcessId,
    pub subcommand: String,
    pub rest: Vec<String>,
}

impl Doer {
    pub fn of_call(call: CallId) -> Self {
        Self { witness: Witness::Transcript(call), cause: Cause::Call(call), is_agent: true }
    }
}

impl GitCommand {
    /// Whether it is `git stash` with one of these actions.
    pub fn is_stash(&self, actions: &str) -> bool {
        self.subcommand == "stash" && self.rest.first().is_some_and(|action| among(action, actions))
    }
}

impl<'f> Files<'f> {
    /// Every path that the record or a transcript knows.
    pub fn known(self) -> impl Iterator<Item = FileId> {
        (0..self.reports().count()).map(FileId)
    }

    /// `None` if the client did it for itself.
    pub fn doer_of(self, touch: &Touch) -> Option<Doer> {
        let (witness, alone) = (Witness::Kernel(touch.process), Cause::Process(touch.process));
        match self.evidence.join.actor(touch.process) {
            Actor::Client | Actor::Helper => self.evidence.call_behind(touch).map(Doer::of_call),
            Actor::Call(call) => Some(Doer { witness, cause: Cause::Call(call), is_agent: true }),
            Actor::Server => Some(Doer { witness, cause: alone, is_agent: true }),
            Actor::Command => Some(Doer { witness, cause: alone, is_agent: false }),
        }
    }

    /// A process, then those that started it, as far as they are of the same command.
    pub fn starters(self, process: ProcessId) -> impl Iterator<Item = ProcessId> {
        let actor = self.evidence.join.actor(process);
        let above = self.graph.forebears(process).take_while(move |&it| self.evidence.join.actor(it) == actor);
        std::iter::once(process).chain(above)
    }

    pub fn arguments(self, process: ProcessId) -> impl Iterator<Item = String> {
        self.graph[process].image.argv.iter().skip(1).map(|word| word.to_string_lossy().into_owned())
    }

    /// The runs of git that a process is or serves, innermost first.
    pub fn gits(self, process: ProcessId) -> impl Iterator<Item = GitCommand> {
        self.starters(process).filter(move |&it| self.evidence.program(it) == "git").filter_map(move |process| {
            let words: Vec<String> = self.arguments(process).collect();
            let (subcommand, rest) = git_subcommand(&words)?;
            Some(GitCommand { process, subcommand: subcommand.to_owned(), rest: rest.to_vec() })
        })
    }

    /// The oldest code of the workspace that a process, or one that started it, loaded.
    pub fn code_run_by(self, process: ProcessId) -> Code {
        let loaded = |process: ProcessId| {
            *self.facts.files.code.borrow_mut().entry(process).or_insert_with(|| self.code_loaded_by(process))
        };
        self.starters(process).map(loaded).max().unwrap_or(Code::Foreign)
    }

    fn code_loaded_by(self, process: ProcessId) -> Code {
        if sorts::only_inspects(&self.evidence.program(process)) {
            return Code::Foreign;
        }
        let code = |touch: &Touch| {
            let history = &self.graph[touch.path];
            let is_code = sorts::is_source(&history.path) || sorts::is_task_file(&history.path);
            let is_run = touch.access == Access::Executed || (touch.access == Access::Read && is_code);
            let age = if history.version_at(Time::MIN).is_some() { Code::Old } else { Code::New };
            (is_run && !self.is_cache(&history.path)).then_some(age)
        };
        let inside = self.graph.touches_by(process).filter(|touch| self.evidence.in_workspace(touch.path));
        inside.filter_map(code).max().unwrap_or(Code::Foreign)
    }
}
