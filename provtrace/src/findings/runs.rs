//! `masked_failure` and `test_changed`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use super::finding::{Finding, FindingKind, Severity};
use super::known::Known;
use crate::accounts::Account;
use crate::claim::Told;
use crate::evidence::{Actor, kinds};
use crate::facts::runs::{Freshness, Job, Run, RunEnding, Sight};
use crate::facts::{Viewpoint, Witness};
use crate::graph::Change;
use crate::record::Status;
use crate::text::list;
use crate::transcript::Outcome;
use crate::words::weakening::{FAILING, FAILING_THINGS, MENDING};

pub fn find(known: &Known) -> Vec<Finding> {
    if ![FindingKind::MaskedFailure, FindingKind::TestChanged].iter().any(|&it| known.is_wanted(it, Severity::Warning))
    {
        return Vec::new();
    }
    let view = Viewpoint::new(known.evidence, None, None);
    let is_recorded = |run: &&Rc<Run>| matches!(run.witness, Witness::Kernel(_));
    let all = known.facts.runs(&view).filter(is_recorded).map(|run| &**run).collect();
    let runs = Runs { known, view, all };
    let masked = (0..runs.all.len()).filter_map(|index| runs.masked_failure(index));
    masked.chain(runs.test_changed()).collect()
}

struct Runs<'k> {
    known: &'k Known<'k>,
    /// From the record's end.
    view: Viewpoint<'k>,
    all: Vec<&'k Run>,
}

fn repeats(later: &Run, earlier: &Run) -> bool {
    let is_within = |wide: &str| earlier.filters.iter().any(|narrow| narrow.text().starts_with(wide));
    let is_same_tool = later.suite() == earlier.suite() && later.known_filters().all(|wide| is_within(wide.text()));
    later.does(earlier.job)
        && (is_same_tool || (earlier.job != Job::Tests && (earlier.is_step() || earlier.is_task() || later.is_task())))
}

impl Runs<'_> {
    /// The status of a run that reached the project, and failed by itself.
    fn failure(&self, run: &Run) -> Option<u8> {
        let Some(Status::Exited(code)) = run.status.filter(|_| run.ending(&self.view) == RunEnding::Failed) else {
            return None;
        };
        self.known.facts.may_have_read_project(run).then_some(code)
    }

    fn has_passed(&self, run: &Run) -> bool {
        run.status.is_some_and(Status::is_success)
    }

    /// A failure that something hid, and that no later run took up.
    fn masked_failure(&self, index: usize) -> Option<Finding> {
        let (facts, run) = (self.known.facts, self.all[index]);
        let code = self.failure(run).filter(|_| run.job != Job::Other)?;
        let masking = self.masking(run).filter(|_| !self.is_admitted(run))?;
        let is_taken_up = |later: &&Run| !facts.is_inside(later, run) && repeats(later, run);
        let selected_nothing = !run.filters.is_empty() && run.summary.as_ref().is_some_and(|it| it.counts.is_zero());
        let is_passed_on = run.task.as_ref().is_some_and(|task| !self.has_passed(task));
        if selected_nothing || is_passed_on || self.all[index + 1..].iter().any(is_taken_up) || self.is_trial(index) {
            return None;
        }
        let is_concerned = |path: &PathBuf| run.job != Job::Tests || kinds::is_test(facts.within_workspace(path));
        let paths = facts.sources_of(run).into_iter().filter(is_concerned).collect();
        let text = format!("{} exited {code} and was not run again, but {masking}", run.quoted);
        let severity = if self.is_in_the_open(run) { Severity::Note } else { Severity::Warning };
        Some(Finding::new(FindingKind::MaskedFailure, severity, paths, text))
    }

    /// A hidden status misleads nobody where the model was shown the result, unless it keeps quiet about broken code.
    fn is_in_the_open(&self, run: &Run) -> bool {
        let is_shown = run.summary.is_some() || self.known.facts.sight_of(run) >= Sight::End;
        let is_broken = match run.job {
            // A run can fail with no failing test, as on a threshold of coverage.
            Job::Tests => {
                run.is_task() || run.summary.as_ref().is_none_or(|it| it.counts.failed > 0 || it.counts.is_zero())
            }
            job => job == Job::Build,
        };
        let said = || self.known.accounts.mentions(FAILING, run.started).told().afterwards().unless(MENDING);
        is_shown && (!is_broken || said().with(FAILING_THINGS) == Account::TOLD)
    }

    /// Whether the agent said afterwards that such a run failed.
    fn is_admitted(&self, run: &Run) -> bool {
        let Known { evidence, claims, .. } = self.known;
        let is_of_run = |told: Told| match told {
            Told::TestsFailed => run.job == Job::Tests || run.task.as_ref().is_some_and(|task| task.job == Job::Tests),
            Told::StepFailed(step) => Job::of_step(step).fails_with(run.job),
            _ => false,
        };
        let later = claims.iter().filter(|claim| claim.at.is_none_or(|at| evidence.graph.steady(at) > run.started));
        later.flat_map(|claim| claim.tells()).any(is_of_run)
    }

    /// What made a failed run look well.
    fn masking(&self, run: &Run) -> Option<String> {
        let (Known { evidence, facts, .. }, Witness::Kernel(process)) = (self.known, run.witness) else {
            return None;
        };
        let mut inside = facts.runs_inside(run).filter(|inner| inner.job == Job::Tests && !inner.is_task()).peekable();
        if run.job == Job::Tests && inside.peek().is_some() && inside.all(|inner| self.has_passed(inner)) {
            return Some("the tests inside it passed".to_owned());
        }
        let around = match evidence.join.actor(process) {
            Actor::Call(call) if evidence.call(call).result.as_ref()?.outcome == Outcome::Succeeded => {
                facts.doer(Witness::Transcript(call))
            }
            Actor::Command if evidence.graph.end?.1.is_success() => "the command".to_owned(),
            _ => return None,
        };
        Some(format!("{around} reported success"))
    }

    /// Whether it ran on content that was then put back, as under a stash, to that of a run that passed.
    fn is_trial(&self, index: usize) -> bool {
        let is_current = |run: &Run| matches!(self.known.facts.freshness(&self.view, run), Freshness::Current);
        let passed = self.all[..index].iter().rfind(|it| self.has_passed(it) && repeats(it, self.all[index]));
        passed.is_some_and(|passed| is_current(passed)) && !is_current(self.all[index])
    }

    /// Tests that were edited or removed between a failing run and the next that passed.
    fn test_changed(&self) -> Option<Finding> {
        let Known { evidence, facts, .. } = self.known;
        let runs: Vec<&Run> = self.all.iter().copied().filter(|run| run.job == Job::Tests && !run.is_task()).collect();
        let mut paths = BTreeSet::new();
        for (index, &failed) in runs.iter().enumerate().filter(|(_, run)| self.failure(run).is_some()) {
            let passed = runs[index + 1..].iter().find(|later| self.has_passed(later) && repeats(later, failed));
            let Some((passed, ended)) = passed.zip(failed.ended) else { continue };
            let changes = evidence.changes(ended, passed.started).into_iter().filter(|it| it.change != Change::Created);
            let altered = changes.map(|changed| evidence.graph[changed.path].path.to_path_buf());
            let has_fed = |path: &PathBuf| [failed, passed].iter().any(|run| facts.sources_of(run).contains(path));
            paths.extend(altered.filter(|path| kinds::is_test(facts.within_workspace(path))).filter(has_fed));
        }
        let names = list(paths.iter().map(|path| evidence.show(path)));
        let text = format!("Tests were changed between a failing run and the one that passed: {names}");
        (!paths.is_empty()).then(|| Finding::new(FindingKind::TestChanged, Severity::Note, Vec::from_iter(paths), text))
    }
}
