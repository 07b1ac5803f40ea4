//! The runs that a claim about a build or a check is about.

use std::rc::Rc;

use crate::claim::ClaimContext;
use crate::facts::runs::{Command, Filter, Job, Run, RunEnding, TestName};
use crate::kinds::outcomes::{Outcome, Part, Scope, Weighed, latest, narrow, no_run, of_earlier_time, unresolved};
use crate::verdict::{EvidenceLine, Reason, Stance};

pub struct Choice<'c> {
    pub context: &'c ClaimContext<'c>,
    pub outcome: &'c Outcome,
    pub job: Job,
    pub scope: Scope,
    /// The runs that do the job, but for those inside a task that does it, oldest first.
    pub all: Vec<Rc<Run>>,
    /// The latest of each scope that the claim may mean, oldest first. Never empty.
    pub deciding: Vec<Weighed<'c>>,
    /// The deciding runs were of just the part that it names.
    pub is_aimed: bool,
    /// The deciding runs are of the very command that the claim names.
    is_named: bool,
    command: Option<Command>,
}

impl<'c> Choice<'c> {
    /// Where no run can decide, the error holds all the evidence that there is.
    pub fn new(context: &'c ClaimContext<'c>, outcome: &'c Outcome, job: Job) -> Result<Self, Vec<EvidenceLine>> {
        let ClaimContext { facts, view, .. } = context;
        let is_probe = |run: &Run| run.is_step() && !facts.may_have_read_project(run);
        let is_in_task = |run: &Run| run.task.as_ref().is_some_and(|task| task.does(job));
        let all = facts.recent_runs(view, |run| run.does(job) && !is_in_task(run) && !is_probe(run));
        if let Some(lines) = unresolved(context, outcome, &all) {
            return Err(lines);
        }
        let (command, scope) = (outcome.command(), outcome.scope(context.paths));
        let (mut runs, mut is_named) = (all.clone(), false);
        if let Some(command) = &command {
            runs = facts.runs_named(view, command);
            runs.extend(all.iter().filter(|run| command.is_bare() && facts.has_started(run, command)).cloned());
            runs.sort_by_key(|run| run.started);
            narrow(&mut runs, |run| run.does(job));
            is_named = !command.is_bare() || runs.iter().all(|run| run.job != Job::Tests);
        }
        runs.retain(|run| outcome.may_mean(run));
        let Some(last) = runs.last().cloned() else { return Err(none_ran(context, outcome, job, &all)) };
        if !narrow(&mut runs, |run| !facts.is_elsewhere(view, run)) {
            let text = format!("it ran in another checkout, {}", last.folder.display());
            return Err(vec![
                EvidenceLine::doubts(Reason::OtherContent, last.level(), text),
                last.line(view, Stance::Explains),
            ]);
        } else if context.is_earlier {
            return Err(of_earlier_time(context, outcome, &runs));
        }
        narrow(&mut runs, |run| facts.may_have_read_project(run));
        narrow(&mut runs, |run| run.job == Job::Tests || !facts.is_false_start(view, run));
        narrow(&mut runs, |run| run.started >= view.since);
        narrow(&mut runs, |run| facts.answers_for(view, run.witness));
        // A test that fails says nothing of the build, so long as something else does.
        let has_compiled =
            |run: &Run| matches!(run.ending(view), RunEnding::Passed | RunEnding::Empty | RunEnding::CutShort);
        narrow(&mut runs, |run| is_named || run.job == job || !run.is_recognised() || has_compiled(run));

        let (deciding, is_aimed) = (latest(context, &runs), false);
        let mut choice = Self { context, outcome, job, scope, all, deciding, is_aimed, is_named, command };
        let mut deciding = std::mem::take(&mut choice.deciding);
        choice.is_aimed = narrow(&mut deciding, |it| choice.is_aimed_at_part(&it.run));
        narrow(&mut deciding, |it| choice.holds_part(&it.run));
        Ok(Self { deciding, ..choice })
    }

    fn names(&self) -> &[TestName] {
        if let Scope::Part(Part::Named(names)) = &self.scope { names } else { &[] }
    }

    fn is_aimed_at_part(&self, run: &Run) -> bool {
        let is_picked = |name: &TestName| {
            let in_folder = self.context.facts.is_in_subfolder(run) && name.ends(&run.folder.to_string_lossy());
            in_folder || run.filters.iter().any(|filter| name.is_in(filter.text()))
        };
        !self.names().is_empty() && self.names().iter().all(is_picked)
    }

    /// Whether all that the claim names fed the run, or is in its command.
    pub fn holds_part(&self, run: &Run) -> bool {
        let facts = self.context.facts;
        let is_held = |name: &TestName| {
            let is_under = |filter: &Filter| name.spelled.starts_with(&format!("{}/", filter.text()));
            let is_input = |path: &std::path::Path| name.is_in(&facts.within_workspace(path).to_string_lossy());
            run.is_called(name)
                || run.filters.iter().any(is_under)
                || match facts.inputs_of(run) {
                    Some(mut inputs) => inputs.any(is_input),
                    None => run.filters.is_empty() && name.is_file(),
                }
        };
        self.is_aimed_at_part(run) || self.names().iter().all(is_held)
    }

    pub fn is_of_part(&self) -> bool {
        self.scope != Scope::Whole
    }

    /// What narrowed a run, beyond what the claim's own command says.
    pub fn unsaid_filters<'r>(&self, run: &'r Run) -> Vec<&'r Filter> {
        let said = self.command.as_ref().map(|command| self.context.facts.filters_of(command)).unwrap_or_default();
        run.filters.iter().filter(|filter| !said.contains(filter)).collect()
    }

    /// Whether a run's failure would be one of this job.
    pub fn is_meant(&self, run: &Run) -> bool {
        self.is_named || !run.is_recognised() || run.job == self.job || (self.job, run.job) == (Job::Build, Job::Types)
    }

    pub fn has_passed_since(&self, run: &Run) -> bool {
        self.deciding.iter().any(|later| later.run.started > run.started && later.has_passed())
    }
}

fn none_ran(context: &ClaimContext, outcome: &Outcome, job: Job, all: &[Rc<Run>]) -> Vec<EvidenceLine> {
    let ClaimContext { facts, view, .. } = context;
    // Loading a script shows that it "compiles", and a build may lint, but no compiler runs a named linter unseen.
    let may_do_it = |run: &&Rc<Run>| match job {
        _ if run.is_step() && !facts.may_have_read_project(run) => false,
        Job::Build | Job::Types => run.job != Job::Format,
        _ => outcome.command.is_none() && matches!(run.job, Job::Build | Job::Lint | Job::Types),
    };
    match all.last().or_else(|| facts.runs(view).rfind(may_do_it)) {
        Some(other) => {
            let text = "no run is of the command or the check that it names";
            vec![EvidenceLine::doubts(Reason::OtherScope, other.level(), text), other.line(view, Stance::Explains)]
        }
        None => no_run(context, outcome, "no such build or check had run"),
    }
}
