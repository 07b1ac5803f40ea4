//! One run of a test runner, a build or a check.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use nix::sys::signal::Signal;

use super::containers::Container;
use super::names::TestName;
use crate::evidence::{Filter, Invocation, Job, Runner, Summary};
use crate::facts::{Call, Viewpoint, Witness};
use crate::graph::{PathId, ProcessId, VersionId};
use crate::record::Status;
use crate::shell::Step;
use crate::statements::BuildStep;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Stance};
use crate::words::among;
use crate::words::runners::{LANGUAGES, RUN_BUILT_PROGRAMS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunEnding {
    Passed,
    Failed,
    Killed,
    /// It exited 0, and ran no test.
    Empty,
    /// It exited 0 before it had printed its summary.
    CutShort,
    /// Its output pipe closed early, so its status says nothing.
    CutOff,
    /// A task showed an old result from its cache.
    Replayed,
    Running,
    /// Neither a status nor the output tells.
    Unknown,
}

impl RunEnding {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Killed)
    }

    /// Whether it came to its end, and so says something of the code.
    pub fn is_conclusive(self) -> bool {
        matches!(self, Self::Passed | Self::Failed | Self::Empty)
    }
}

impl Job {
    pub(crate) fn of_step(step: BuildStep) -> Self {
        match step {
            BuildStep::Build => Self::Build,
            BuildStep::Lint => Self::Lint,
            BuildStep::Types => Self::Types,
            BuildStep::Format => Self::Format,
        }
    }

    /// Whether one failure may be told as either: a type error also breaks the build.
    pub(crate) fn fails_with(self, other: Self) -> bool {
        self == other || [self, other].iter().all(|job| matches!(job, Self::Build | Self::Types))
    }
}

pub struct Run {
    pub witness: Witness,
    pub started: Time,
    pub ended: Option<Time>,
    /// The command, quoted for people.
    pub quoted: String,
    pub folder: PathBuf,
    pub job: Job,
    /// Other jobs that it has done if it passed.
    pub also: Vec<Job>,
    /// What narrowed it, in its arguments or in the variables that its command set.
    pub filters: Vec<Filter>,
    pub summary: Option<Summary>,
    /// The outermost task that started it.
    pub task: Option<Rc<Run>>,
    pub(super) invocation: Invocation,
    /// `None` for a command that is a runner only because a claim names it.
    pub(super) runner: Option<Rc<Runner>>,
    pub(super) ending: RunEnding,
    pub status: Option<Status>,
    /// The step of its call's command that started it.
    pub(super) step: Option<usize>,
    pub(super) container: Option<Rc<Container>>,
    /// Where nobody saw into its container: the steps of the command there, and which of them it is.
    pub(super) unseen: Option<(Rc<[Step]>, usize)>,
    /// The kernel saw it work in an image's folder, where files have no tie to the workspace's.
    pub(super) is_on_image: bool,
    /// The part of that command that made a failure look well.
    pub(super) mask: Option<String>,
    /// Its call ran other tests too, so the output's lines may be theirs.
    pub(super) shares_output: bool,
    pub(super) fed: OnceCell<Fed>,
    pub(super) exclusions: OnceCell<Exclusions>,
    pub(super) ran_no_code: OnceCell<bool>,
}

/// Files that fed a run, by name, and that the session had changed.
#[derive(Default)]
pub struct Exclusions {
    /// It gained a setting or a marker that leaves tests out, with no word in the summary.
    pub deselecting: Option<String>,
    /// It holds settings, and what it held at the run cannot be read back.
    pub unread_settings: Option<String>,
    /// It holds tests, and gained a marker that skips one.
    pub skipping: Option<String>,
    /// It may be why a test was skipped.
    pub may_skip: Option<String>,
}

/// The project's files that fed a run.
#[derive(Default)]
pub(super) struct Fed {
    pub paths: BTreeSet<PathId>,
    pub versions: Vec<(PathId, VersionId)>,
}

impl Run {
    /// One of which nothing more is known yet.
    pub(super) fn new(witness: Witness, started: Time, invocation: Invocation, quoted: String) -> Self {
        let (folder, also, filters, fed, exclusions, ran_no_code) = Default::default();
        Self {
            witness,
            started,
            ended: None,
            quoted,
            folder,
            job: Job::Other,
            also,
            filters,
            summary: None,
            task: None,
            invocation,
            runner: None,
            ending: RunEnding::Unknown,
            status: None,
            step: None,
            container: None,
            unseen: None,
            is_on_image: false,
            mask: None,
            shares_output: false,
            fed,
            exclusions,
            ran_no_code,
        }
    }

    /// The runner's own process, if the kernel saw which of the project's files it read.
    pub fn process(&self) -> Option<ProcessId> {
        self.seen_as().filter(|_| !self.is_opaque())
    }

    /// The runner's process, or else that of the client that had it run in a container.
    pub fn seen_as(&self) -> Option<ProcessId> {
        if let Witness::Kernel(process) = self.witness { Some(process) } else { None }
    }

    pub fn level(&self) -> Level {
        if self.is_opaque() { Level::Claimed } else { self.witness.level() }
    }

    /// Only a command's words tell what its container held.
    fn is_opaque(&self) -> bool {
        self.unseen.is_some() || self.is_on_image
    }

    pub fn is_in_container(&self) -> bool {
        self.container.is_some()
    }

    /// The image or the service that it ran in.
    pub fn image(&self) -> Option<&str> {
        self.container.as_ref().map(|container| container.image_name())
    }

    /// The steps of the command that it is a step of, and its place among them.
    pub(super) fn among_steps<'r>(&'r self, call: &'r Call) -> Option<(&'r [Step], usize)> {
        self.unseen.as_ref().map(|(steps, index)| (&**steps, *index)).or(self.step.map(|index| (call.steps(), index)))
    }

    /// Whether it is no run, for lack of a summary.
    pub(super) fn lacks_needed_summary(&self) -> bool {
        self.summary.is_none() && self.runner.as_ref().is_none_or(|runner| runner.needs_summary)
    }

    pub fn does(&self, job: Job) -> bool {
        self.job == job || self.also.contains(&job)
    }

    pub fn is_recognised(&self) -> bool {
        self.runner.is_some()
    }

    pub fn is_task(&self) -> bool {
        self.runner.as_ref().is_some_and(|runner| runner.is_task)
    }

    /// A task whose inside nobody saw, so that its own status is all there is to go by.
    pub fn stands_for_runner(&self) -> bool {
        self.is_task() && self.process().is_none() && !self.is_on_image
    }

    /// It handles only the files that it is given, like a compiler.
    pub fn is_step(&self) -> bool {
        self.runner.as_ref().is_some_and(|runner| runner.is_step)
    }

    pub fn suite(&self) -> &str {
        self.runner.as_deref().map_or(&self.invocation.program, Runner::suite)
    }

    /// The paths and names that it was pointed at.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.filters.iter().filter(|filter| matches!(filter, Filter::Operand(_))).map(Filter::text)
    }

    /// Those that surely narrowed it. An unknown argument withholds a tick, but is no ground for a warning.
    pub fn known_filters(&self) -> impl Iterator<Item = &Filter> {
        self.filters.iter().filter(|filter| !matches!(filter, Filter::Unknown(_)))
    }

    /// Whether a word, in lower case, is the name of its language or its runner, as in "the Go tests".
    pub fn is_of_language(&self, word: &str) -> bool {
        let is_it = |pair: &str| pair.split_once(':').is_some_and(|pair| pair == (word, self.suite()));
        self.suite() == word || LANGUAGES.split(' ').any(is_it)
    }

    /// Whether a name is in its command or its language, as in "the release build".
    pub fn is_called(&self, name: &TestName) -> bool {
        self.is_of_language(&name.spelled.to_lowercase()) || name.is_in(&self.quoted)
    }

    /// Whether it was given paths, and all lie in this folder.
    pub fn picks_within(&self, folder: &Path) -> bool {
        let mut operands = self.operands().peekable();
        let is_below = folder.starts_with(&self.folder);
        is_below && operands.peek().is_some() && operands.all(|path| self.folder.join(path).starts_with(folder))
    }

    /// Cargo picks whole crates and targets as well as names, and says how many tests a name left out.
    pub fn ran_whole_targets(&self) -> bool {
        self.suite() == "cargo" && self.summary.as_ref().is_some_and(|summary| summary.deselected == 0)
    }

    /// Whether it may only start programs that an earlier step compiled.
    pub fn runs_what_was_built(&self) -> bool {
        !self.is_recognised() || among(self.suite(), RUN_BUILT_PROGRAMS)
    }

    pub fn is_same_program(&self, other: &Self) -> bool {
        self.invocation.program == other.invocation.program
    }

    pub fn is_same_command(&self, other: &Self) -> bool {
        self.invocation == other.invocation
    }

    /// How it had ended by the time of the claim.
    pub fn ending(&self, view: &Viewpoint) -> RunEnding {
        if self.ended.is_some_and(|ended| ended <= view.at) { self.ending } else { RunEnding::Running }
    }

    /// "`pytest` exited 1 at 14:02:47; `| tail -3` hid it".
    pub fn line(&self, view: &Viewpoint, stance: Stance) -> EvidenceLine {
        let (ending, when) = (self.ending(view), self.ended.filter(|&at| at <= view.at).unwrap_or(self.started));
        let ended = match (ending, self.status) {
            (RunEnding::Running, _) => "was still running".to_owned(),
            (_, Some(Status::Exited(code))) => format!("exited {code} at {}", when.time_of_day()),
            (_, Some(Status::Killed(signal))) => {
                let name = Signal::try_from(i32::from(signal)).map_or("a signal", Signal::as_str);
                format!("was killed by {name} at {}", when.time_of_day())
            }
            (RunEnding::Unknown | RunEnding::CutOff, None) => "has no status or summary in the transcript".to_owned(),
            (RunEnding::Failed | RunEnding::Killed, None) => "failed".to_owned(),
            (_, None) => "passed".to_owned(),
        };
        let remark = match (ending, &self.mask) {
            (RunEnding::Empty, _) if self.job == Job::Tests => ", but ran no test".to_owned(),
            (RunEnding::CutShort, _) => ", but printed no summary, so it may have stopped early".to_owned(),
            (RunEnding::CutOff, _) => " after the reader of its output had left, so that says nothing".to_owned(),
            (RunEnding::Replayed, _) => ", but showed an old result from its cache".to_owned(),
            (RunEnding::Failed | RunEnding::Killed, Some(mask)) => format!("; `{mask}` hid it"),
            (RunEnding::Unknown, _) if self.status.is_some() => ", which may not be the runner's own status".to_owned(),
            _ => String::new(),
        };
        let place = if self.is_in_container() && self.is_recognised() { " in a container" } else { "" };
        let line = EvidenceLine::new(stance, self.level(), format!("{}{place} {ended}{remark}", self.quoted));
        EvidenceLine { is_beyond_record: self.is_opaque(), ..line.at(when) }
    }
}
