//! Runs of tests, builds and commands. The kernel's account of a call is taken where there is one, else the call's own
//! words and output.

mod baselines;
mod circumstances;
mod containers;
mod edits;
mod exclusions;
mod failures;
mod freshness;
mod launch_index;
mod launches;
mod names;
mod output;
mod printed;
mod quotations;
mod reach;
mod recorded;
mod recoveries;
mod run;
mod toolchains;
mod typed;
mod unseen;
mod uses;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

pub use self::baselines::Footing;
pub use self::failures::Failures;
pub use self::freshness::Freshness;
pub use self::launches::{Command, Launch};
pub use self::names::TestName;
pub use self::output::{Sight, TestResult};
pub use self::quotations::Quotation;
pub use self::recoveries::Recovery;
pub use self::run::{Run, RunEnding};
pub use self::uses::{CodeChange, Use};
use super::{Call, Facts, Viewpoint, Witness};
use crate::evidence::{CallId, Runner};
pub(crate) use crate::evidence::{Filter, Job, Summary};
use crate::graph::{PathId, ProcessId, VersionId};
use crate::time::Time;

/// How many runs one claim is held against. The bound keeps checking linear in a session's length.
const RECENT_RUNS: usize = 200;

/// What is worked out once for a session.
#[derive(Default)]
pub struct Index {
    /// In order of starting.
    runs: OnceCell<Vec<Rc<Run>>>,
    /// Programs that are runs only because a claim names them.
    named: RefCell<HashMap<ProcessId, Rc<Run>>>,
    /// By their address in the table.
    runners: RefCell<HashMap<*const Runner, Rc<Runner>>>,
    call_places: OnceCell<HashMap<CallId, usize>>,
    launches: OnceCell<launch_index::LaunchIndex>,
    /// Filled with `runs`.
    alterations: OnceCell<Vec<containers::Alteration>>,
    edits: OnceCell<Vec<edits::TypedEdit>>,
    /// The places, among the edits, of those to tests and of those to settings.
    excluding_edits: OnceCell<[Vec<usize>; 2]>,
    test_files: OnceCell<Vec<PathId>>,
    replaced_sources: OnceCell<Vec<PathId>>,
    texts: RefCell<HashMap<VersionId, Option<Rc<str>>>>,
    has_unknown_code: OnceCell<bool>,
    /// The programs of tool calls that are no known runner and do more than look, in order of starting.
    unknown_programs: OnceCell<Vec<ProcessId>>,
}

impl<'a> Facts<'a> {
    /// The runs, of any job, that had started by the claim, oldest first. A task is listed as well as the runs in it.
    pub fn runs<'f>(&'f self, view: &'f Viewpoint) -> impl DoubleEndedIterator<Item = &'f Rc<Run>> + Clone {
        let all = self.all_runs();
        all[..all.partition_point(|run| run.started <= view.at)].iter().filter(|run| is_known_to(view, run.witness))
    }

    /// The last of those that fit, oldest first.
    pub fn recent_runs(&self, view: &Viewpoint, fits: impl Fn(&Run) -> bool) -> Vec<Rc<Run>> {
        let mut runs: Vec<Rc<Run>> = self.runs(view).rev().filter(|run| fits(run)).take(RECENT_RUNS).cloned().collect();
        runs.reverse();
        runs
    }

    /// When the tool call behind a run was made, or else when its task began.
    pub fn asked_at(&self, run: &Run) -> Time {
        let started = run.task.as_deref().unwrap_or(run).started;
        self.call_behind_run(run.witness).map_or(started, |call| call.at.min(started))
    }

    /// The runs that another started.
    pub fn runs_inside<'f>(&'f self, outer: &'f Run) -> impl Iterator<Item = &'f Rc<Run>> {
        let all = self.all_runs();
        let later = all[all.partition_point(|run| run.started <= outer.started)..].iter();
        later
            .take_while(|run| outer.ended.is_none_or(|end| run.started <= end))
            .filter(|run| self.is_inside(run, outer))
    }

    pub fn is_inside(&self, inner: &Run, outer: &Run) -> bool {
        let is_below = |(inner, outer)| self.evidence.graph.forebears(inner).any(|above| above == outer);
        inner.seen_as().zip(outer.process()).is_some_and(is_below)
    }

    fn all_runs(&self) -> &[Rc<Run>] {
        self.runs.runs.get_or_init(|| {
            let mut contained = containers::all(self);
            self.runs.alterations.get_or_init(|| std::mem::take(&mut contained.alterations));
            let mut echoed = std::mem::take(&mut contained.echoed);
            let mut typed_in: HashMap<Option<CallId>, Vec<Run>> = HashMap::default();
            for run in contained.runs.extract_if(.., |run| run.seen_as().is_none()) {
                typed_in.entry(self.call_of(run.witness)).or_default().push(run);
            }
            let mut runs = recorded::all(self, contained);
            for call in self.calls.iter().filter(|call| !call.is_recorded) {
                let contained = typed_in.remove(&Some(call.id)).unwrap_or_default();
                let mut own = typed::of_call(self, call, contained);
                containers::place_tasks(&mut own, &echoed.remove(&call.id).unwrap_or_default());
                runs.extend(own.into_iter().map(Rc::new));
            }
            runs.sort_by_key(|run| run.started);
            runs
        })
    }

    fn call_behind_run(&self, witness: Witness) -> Option<&Call<'a>> {
        let places = || self.calls.iter().enumerate().map(|(place, call)| (call.id, place)).collect();
        Some(&self.calls[*self.runs.call_places.get_or_init(places).get(&self.call_of(witness)?)?])
    }

    fn shared_runner(&self, runner: &Runner) -> Rc<Runner> {
        self.runs.runners.borrow_mut().entry(runner).or_insert_with(|| Rc::new(runner.clone())).clone()
    }
}

/// The kernel speaks for the whole tree, and a transcript only for its own session.
fn is_known_to(view: &Viewpoint, witness: Witness) -> bool {
    !matches!(witness, Witness::Transcript(call) if !view.is_of_session(call))
}
