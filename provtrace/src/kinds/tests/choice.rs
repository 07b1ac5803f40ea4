//! The runs that a claim about tests is about.

use std::rc::Rc;

use super::coverage::{Fit, fit, names_of};
use crate::claim::{ClaimContext, Told};
use crate::facts::runs::{Command, Job, Run, Summary, TestName};
use crate::kinds::outcomes::{
    Outcome, Part, Scope, Weighed, latest, narrow, no_run, of_earlier_time, own_and_recent, unresolved,
};
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

/// How many of the last runs a stated number is looked for in.
const COUNTED_RUNS: usize = 8;

pub struct Choice<'c> {
    pub context: &'c ClaimContext<'c>,
    pub outcome: &'c Outcome,
    pub scope: Scope,
    /// What the part that it speaks of is called.
    pub names: Vec<TestName>,
    /// Every run that it may mean, oldest first.
    pub candidates: Vec<Rc<Run>>,
    /// The latest of each scope among them, oldest first. Never empty.
    pub deciding: Vec<Weighed<'c>>,
    /// The stated number singles out one run.
    pub is_by_count: bool,
    command: Option<Command>,
}

impl<'c> Choice<'c> {
    /// Where no run can decide, the error holds all the evidence that there is.
    pub fn new(context: &'c ClaimContext<'c>, outcome: &'c Outcome) -> Result<Self, Vec<EvidenceLine>> {
        let ClaimContext { facts, view, .. } = context;
        let every = facts.recent_runs(view, |run| run.job == Job::Tests && (!run.is_task() || run.stands_for_runner()));
        if let Some(lines) = unresolved(context, outcome, &every) {
            return Err(lines);
        }
        let command = outcome.command();
        let mut runs = command.as_ref().map_or_else(|| every.clone(), |command| named(context, command));
        runs.retain(|run| outcome.may_mean(run));
        let not_meant = |reason, text: &str, run: &Rc<Run>| {
            vec![EvidenceLine::doubts(reason, run.level(), text), run.line(view, Stance::Explains)]
        };
        let Some(last) = runs.last().cloned() else {
            return Err(match every.last() {
                Some(other) => not_meant(Reason::OtherScope, "no run is of the command that it names", other),
                None => no_run(context, outcome, "no test runner had run, nor any of the project's code"),
            });
        };
        if !narrow(&mut runs, |run| !facts.is_elsewhere(view, run)) {
            return Err(not_meant(
                Reason::OtherContent,
                &format!("it ran in another checkout, {}", last.folder.display()),
                &last,
            ));
        } else if context.is_earlier {
            return Err(of_earlier_time(context, outcome, &runs));
        }
        let (mut scope, names) = names_of(context, outcome.scope(context.paths), &mut runs);
        if matches!(scope, Scope::Part(Part::Named(_))) {
            if !narrow(&mut runs, |run| fit(context, run, &scope, &names) != Fit::Apart) {
                return Err(not_meant(
                    Reason::OtherScope,
                    "no run is known to have held the tests that it names",
                    &last,
                ));
            }
            let is_aimed = |run: &&Rc<Run>| fit(context, run, &scope, &names) == Fit::Exact;
            let aimed: Vec<Rc<Run>> = runs.iter().filter(is_aimed).cloned().collect();
            if !aimed.is_empty() && latest(context, &aimed).iter().all(Weighed::is_current) {
                runs = aimed;
            }
        }
        own_and_recent(context, &mut runs);
        let mut deciding = latest(context, &runs);
        if scope == Scope::Part(Part::Latest) {
            deciding.drain(..deciding.len() - 1);
        } else if scope == Scope::Part(Part::New)
            && names.is_empty()
            && (outcome.count.is_none() || !facts.may_have_written_tests(view))
        {
            scope = Scope::Unresolved;
        }
        let mut choice =
            Self { context, outcome, scope, names, candidates: runs, deciding, is_by_count: false, command };
        match choice.scope {
            Scope::Unresolved => {
                return Err(not_meant(Reason::OtherScope, "no file of tests is known to have been written", &last));
            }
            _ => choice.single_out_by_count(),
        }
        Ok(choice)
    }

    /// "5 tests pass" speaks of the run that had five, unless it says "all" while others fail.
    fn single_out_by_count(&mut self) {
        let (outcome, count) = (self.outcome, self.outcome.count.filter(|_| self.outcome.passed));
        let is_counted = |it: &Weighed| {
            count.is_some() && self.summary(&it.run).map(|summary| summary.counts.passed) == count && it.has_passed()
        };
        let last = &self.deciding[self.deciding.len() - 1];
        let fails_now = self.deciding.iter().any(|it| !it.has_passed() && it.is_current());
        let recent = self.candidates.iter().rev().take(COUNTED_RUNS).map(|run| Weighed::new(self.context, run));
        let counted = match fails_now {
            true => Some(last.clone()).filter(|last| is_counted(last) && (!outcome.all || self.scope != Scope::Whole)),
            false => recent.filter(is_counted).find(Weighed::is_current),
        };
        // An exception that the claim makes must not turn a refuted "all" into a match.
        if let Some(run) = counted.filter(|_| !(fails_now && outcome.all && self.scope.is_remainder())) {
            (self.deciding, self.is_by_count) = (vec![run], true);
        }
    }

    /// Whether the claim is about the run that its number singles out, and no more.
    pub fn is_limited_by_count(&self) -> bool {
        self.is_by_count && !self.outcome.whole
    }

    pub fn fit(&self, run: &Run) -> Fit {
        fit(self.context, run, &self.scope, &self.names)
    }

    /// The test runs inside a command that the claim names, as they stand.
    pub fn inside(&self, outer: &Run) -> Vec<Weighed<'c>> {
        let inner = self.context.facts.runs_inside(outer).filter(|run| run.job == Job::Tests && !run.is_task());
        latest(self.context, &inner.cloned().collect::<Vec<_>>())
    }

    /// A wrapper's summary is that of the runs inside it.
    pub fn summary(&self, run: &Run) -> Option<Summary> {
        run.summary.clone().or_else(|| {
            let inside = self.inside(run);
            Summary::sum(inside.iter().map(|it| it.run.summary.as_ref()).collect::<Option<Vec<_>>>()?)
        })
    }

    pub fn names_command(&self) -> bool {
        self.command.is_some()
    }

    /// Whether the claim is about this very command, with all that narrowed it, and not about the suite.
    pub fn is_as_named(&self, run: &Run) -> bool {
        self.command.as_ref().is_some_and(|command| {
            let said = self.context.facts.filters_of(command);
            (!command.is_bare() || run.is_task() || !run.is_recognised())
                && run.filters.iter().all(|it| said.contains(it))
        })
    }

    /// Whether the claim, or its message, says that some tests fail.
    pub fn admits_failure(&self) -> bool {
        self.outcome.count.zip(self.outcome.total).is_some_and(|(count, total)| count < total)
            || self.context.told_beside().any(|told| *told == Told::TestsFailed)
    }

    pub fn doubt(&self, reason: Reason, text: impl AsRef<str>) -> EvidenceLine {
        EvidenceLine::doubts(reason, self.deciding[0].run.level().min(Level::Claimed), text)
    }
}

/// A tool that is named by one word may have been started by a task that nobody saw inside.
fn named(context: &ClaimContext, command: &Command) -> Vec<Rc<Run>> {
    let ClaimContext { facts, view, .. } = context;
    let mut runs = facts.runs_named(view, command);
    narrow(&mut runs, |run| run.job == Job::Tests);
    if command.is_bare() {
        let tasks = facts.recent_runs(view, |run| run.job == Job::Tests && run.stands_for_runner());
        runs.extend(tasks.into_iter().filter(|task| facts.has_started(task, command)));
        runs.sort_by_key(|run| run.started);
    }
    runs
}
