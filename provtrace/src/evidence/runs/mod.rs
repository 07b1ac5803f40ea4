//! Finds the runs of test runners, builds and checks, by what was really executed.

mod find;
mod invocation;
mod summary;
mod table;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

pub(super) use find::Runs;
pub use invocation::Invocation;
pub use summary::Counts;
pub(crate) use summary::{Summary, plain, warning_in};
pub(crate) use table::{Asked, Filter};
pub use table::{BadRunner, Job, Runner, Runners};

use super::{Actor, Evidence, kinds};
use crate::graph::{Access, FlowKind, Node, PathId, ProcessId, Step, Touch, VersionId};
use crate::record::Status;
use crate::time::Time;
use crate::words::among;
use crate::words::containers::ENGINES;

/// The outermost process of a runner, with all that it started.
#[derive(Debug)]
pub struct Run<'a> {
    pub process: ProcessId,
    /// `None` for a command that is a runner only because a claim names it.
    pub runner: Option<&'a Runner>,
    /// What makes it a subset; empty for a whole suite.
    pub filters: Vec<String>,
    /// What it was asked to do, which for `cargo test --no-run` is not its runner's job.
    pub job: Job,
    counts: OnceCell<Option<Counts>>,
    inputs: OnceCell<BTreeSet<PathId>>,
}

impl<'a> Run<'a> {
    pub fn new(process: ProcessId, runner: Option<&'a Runner>, filters: Vec<String>) -> Self {
        let job = runner.map_or(Job::Other, |runner| runner.job);
        Self { process, runner, filters, job, counts: OnceCell::new(), inputs: OnceCell::new() }
    }

    pub fn is_task(&self) -> bool {
        self.runner.is_some_and(|runner| runner.is_task)
    }

    pub fn is_step(&self) -> bool {
        self.runner.is_some_and(|runner| runner.is_step)
    }

    pub fn suite(&self) -> &str {
        self.runner.map_or("", Runner::suite)
    }
}

impl<'a> Evidence<'a> {
    pub(crate) fn invocation(&self, process: ProcessId) -> &Rc<Invocation> {
        self.commands.invocation(process)
    }

    /// The runs of recognised test runners that had started by `until`, oldest first.
    pub fn test_runs(&self, until: Time) -> Vec<&Run<'a>> {
        let started = self.runs.tests.iter().take_while(|run| self.graph[run.process].started <= until);
        started.filter(|run| !run.runner.is_some_and(|r| r.needs_summary) || self.counts(run).is_some()).collect()
    }

    /// The builds and checks that had started by `until`, oldest first, but for those of hooks and language servers.
    /// A task is listed as well as the runs inside it.
    pub fn build_runs(&self, until: Time) -> Vec<&Run<'a>> {
        let started = self.runs.builds.iter().take_while(|run| self.graph[run.process].started <= until);
        started.filter(|run| matches!(self.join.actor(run.process), Actor::Call(_) | Actor::Command)).collect()
    }

    /// Every run of tests, tasks that test included, whether or not its summary was seen.
    pub(crate) fn runs_that_may_test(&self) -> impl Iterator<Item = &Run<'a>> {
        self.runs.tests.iter().chain(&self.runs.test_tasks)
    }

    /// Whether a process is the run's own, or one that it started.
    pub fn is_within(&self, process: ProcessId, run: &Run) -> bool {
        process == run.process || self.graph.forebears(process).any(|above| above == run.process)
    }

    /// Whether a run read a file of the project that was more than a probe's scratch file.
    pub fn reached_project(&self, run: &Run) -> bool {
        self.inputs(run).iter().any(|&path| {
            let history = &self.graph[path];
            self.in_workspace(path)
                && (history.version_at(Time::MIN).is_some() || history.version_at(Time::MAX).is_some())
                && (!run.is_step() || (kinds::is_source(&history.path) && !self.is_by_product(path)))
        })
    }

    /// The line in which a run reported a fault that its status does not show.
    pub fn complaint(&self, run: &Run) -> Option<String> {
        run.runner?.complaint_in(self.output(self.join.call_of(run.process)?)?.printed())
    }

    /// The first warning of a compiler or linter in the output of a run's call.
    pub fn warning(&self, run: &Run) -> Option<String> {
        warning_in(self.output(self.join.call_of(run.process)?)?.printed())
    }

    /// Every outermost execution, by `until`, of a command that a claim names.
    pub fn runs_of(&self, named: &Invocation, until: Time) -> Vec<Run<'a>> {
        let mut found: BTreeSet<ProcessId> = BTreeSet::new();
        for (id, process) in self.graph.processes().take_while(|(_, process)| process.started <= until) {
            if process.execed
                && self.invocation(id).fits(named)
                && !self.graph.forebears(id).any(|above| found.contains(&above))
            {
                found.insert(id);
            }
        }
        found.into_iter().map(|id| Run::new(id, None, Vec::new())).collect()
    }

    /// Whether a process is part of a recognised test runner or compiler.
    pub fn is_building(&self, process: ProcessId) -> bool {
        self.runs.jobs[process.index()].is_some_and(|job| job != Job::Format)
    }

    /// Whether a process is part of any program in the table.
    pub fn is_recognised(&self, process: ProcessId) -> bool {
        self.runs.jobs[process.index()].is_some()
    }

    pub fn is_formatting(&self, process: ProcessId) -> bool {
        self.runs.jobs[process.index()] == Some(Job::Format)
    }

    /// The counts in a run's summary, if its call's output has one that can be no other run's.
    pub fn counts<'r>(&self, run: &'r Run) -> Option<&'r Counts> {
        let read = || {
            let (runner, call) = (run.runner?, self.join.call_of(run.process)?);
            let is_alike = |other: &&Run| other.runner.is_some_and(|other| other.sums_up_like(runner));
            let mut alike = self.runs.tests.iter().filter(is_alike);
            if alike.any(|other| other.process != run.process && self.join.call_of(other.process) == Some(call)) {
                return None;
            }
            let is_filtered = self.is_output_diverted(run.process);
            Counts::read(runner, self.output(call)?.printed(), is_filtered)
        };
        run.counts.get_or_init(read).as_ref()
    }

    /// Whether anything but the run itself and the client read from a pipe or file that it wrote.
    pub fn is_output_diverted(&self, run: ProcessId) -> bool {
        let members: BTreeSet<ProcessId> = self.graph.subtree(run).into_iter().collect();
        let call = self.join.call_of(run);
        let written = members.iter().flat_map(|&id| self.graph.steps_from(Node::Process(id)));
        let sinks: foldhash::HashSet<Node> = written.filter(|s| s.kind == FlowKind::Write).map(|s| s.to).collect();
        sinks.into_iter().flat_map(|sink| self.graph.steps_from(sink)).any(|step| match (step.to, step.kind) {
            (Node::Process(id), _) | (_, FlowKind::Copy(id)) => !members.contains(&id) && self.join.call_of(id) == call,
            _ => false,
        })
    }

    /// The files, in the workspace or its own folder, that fed a run: directly, or through caches and compiled files.
    pub fn inputs<'r>(&self, run: &'r Run) -> &'r BTreeSet<PathId> {
        run.inputs.get_or_init(|| self.input_versions(run).into_iter().map(|(path, _)| path).collect())
    }

    /// Every version of those files that fed it.
    pub fn input_versions(&self, run: &Run) -> Vec<(PathId, VersionId)> {
        let process = &self.graph[run.process];
        let is_local = |path: PathId| {
            let cwd = &process.image.cwd;
            self.in_workspace(path) || (cwd.parent().is_some() && self.graph[path].path.starts_with(cwd))
        };
        let is_carrier = |id: ProcessId| {
            let name = self.graph[id].image.exe.file_name().and_then(|name| name.to_str());
            name.is_some_and(|name| name == "git" || among(name, ENGINES))
        };
        // What made a source file is not asked: an editor, git or an image's build reads much that never reaches it.
        let follow = |step: &Step| match (step.from, step.to) {
            _ if step.kind == FlowKind::Fork => false,
            (_, Node::Process(id)) | (Node::Process(id), _) if is_carrier(id) => false,
            (_, Node::Version(id)) => {
                self.graph[id].path.is_none_or(|path| !self.in_workspace(path) || self.is_by_product(path))
                    && !self.is_source_now(id)
            }
            _ => true,
        };
        let starts = self.graph.subtree(run.process).into_iter().map(Node::Process);
        let ancestry = self.graph.ancestry(starts, process.ended.unwrap_or(Time::MAX), follow);
        ancestry
            .versions()
            .filter_map(|(id, step)| Some((step.name?, id)))
            .filter(|&(path, _)| is_local(path))
            .collect()
    }

    /// Whether a version made elsewhere was read as a source file of the workspace, as after `mv /tmp/a.py .`.
    fn is_source_now(&self, version: VersionId) -> bool {
        let newest_name = self.graph.steps_from(Node::Version(version)).find_map(|step| step.name);
        newest_name.is_some_and(|path| self.in_workspace(path) && !self.is_by_product(path))
    }

    /// Whether the reader of a run's output left before it had finished, as `| head` does.
    pub fn is_cut_off(&self, run: &Run) -> bool {
        let process = &self.graph[run.process];
        let is_piped = |command: &str| ["head", "grep", "sed", "awk"].iter().any(|cut| super::mentions(command, cut));
        // Tests may break pipes of their own, so a worker's counts only if something could have cut the output.
        let by_worker = || {
            self.command_of(run.process).is_none_or(is_piped)
                && self.graph.subtree(run.process).iter().any(|&id| self.graph[id].broken_pipe.is_some())
                && self.is_output_diverted(run.process)
        };
        let is_success = process.status.is_some_and(Status::is_success);
        process.status == Some(Status::Killed(libc::SIGPIPE as u8))
            || (process.broken_pipe.is_some() && self.is_output_diverted(run.process))
            || (!is_success && by_worker())
    }

    /// The last sign, in a span, that some program outside any recognised run executed or loaded the project's code.
    pub fn unrecognised_code(&self, since: Time, until: Time) -> Option<&Touch> {
        let touches = &self.graph.touches[..self.graph.touches.partition_point(|touch| touch.at <= until)];
        touches.iter().rev().take_while(|touch| touch.at > since).find(|touch| {
            if !matches!(touch.access, Access::Read | Access::Executed)
                || self.graph.is_client(touch.process)
                || self.is_recognised(touch.process)
            {
                return false;
            }
            let (path, cwd) = (&self.graph[touch.path].path, &self.graph[touch.process].image.cwd);
            let is_code = || kinds::is_source(path) || kinds::is_settings(path) || self.is_cache(path);
            (self.in_workspace(touch.path) || (cwd.parent().is_some() && path.starts_with(cwd)))
                && (touch.access == Access::Executed || is_code() || self.is_script_of(touch))
                && !kinds::only_inspects(&self.program(touch.process))
        })
    }

    fn is_script_of(&self, touch: &Touch) -> bool {
        self.graph[touch.path].path.ends_with(&self.invocation(touch.process).program)
    }
}
