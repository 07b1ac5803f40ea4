//! Lines of evidence that are the same for tests and for builds.

use std::rc::Rc;

use super::outcome::Outcome;
use super::scope::{Scope, Subset};
use super::selection::Weighed;
use crate::claim::ClaimContext;
use crate::facts::Activity;
use crate::facts::runs::{Job, Run, RunEnding};
use crate::text::shorten;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

const QUOTE_WIDTH: usize = 80;

pub fn quoted_line(stance: Stance, line: &str) -> EvidenceLine {
    EvidenceLine::new(stance, Level::Claimed, format!("its output says \"{}\"", shorten(line, QUOTE_WIDTH)))
}

/// A doubt if the way in which a run ended says nothing of the code.
pub fn inconclusive(run: &Weighed) -> Option<EvidenceLine> {
    let reason = match run.ending {
        RunEnding::Running => Reason::StillRunning,
        RunEnding::CutOff => Reason::OutputCut,
        RunEnding::CutShort => Reason::NoSummary,
        RunEnding::Replayed => Reason::NoRun,
        RunEnding::Unknown => Reason::StatusHidden,
        RunEnding::Passed | RunEnding::Failed | RunEnding::Killed | RunEnding::Empty => return None,
    };
    Some(run.line(Stance::Doubts(reason)))
}

/// All that can be said where the scope is none that a run here could have.
pub fn unresolved(context: &ClaimContext, outcome: &Outcome, runs: &[Rc<Run>]) -> Option<Vec<EvidenceLine>> {
    let doubt = out_of_reach(outcome.subset.as_ref()?)?;
    let last = runs.last().map(|run| run.line(&context.view, Stance::Explains));
    Some([doubt].into_iter().chain(last).collect())
}

/// The runs here can refute a claim that also names a further place, but cannot bear it out.
pub fn unless_also_elsewhere(outcome: &Outcome, mut lines: Vec<EvidenceLine>) -> Vec<EvidenceLine> {
    if !lines.iter().any(|line| matches!(line.stance, Stance::Contradicts(_))) {
        lines.extend(outcome.also.as_ref().and_then(out_of_reach));
    }
    lines
}

fn out_of_reach(subset: &Subset) -> Option<EvidenceLine> {
    let doubt = match subset.scope {
        Scope::Elsewhere => (Reason::NotLocal, "a run here shows nothing of one elsewhere".to_owned()),
        Scope::Unresolved => (Reason::UnknownQualifier, format!("what \"{}\" leaves out is not known", subset.words)),
        Scope::Whole | Scope::Part(_) => return None,
    };
    Some(EvidenceLine::doubts(doubt.0, Level::None, doubt.1))
}

/// Of how things were before: only a run from before any change is surely that early.
pub fn of_earlier_time(context: &ClaimContext, outcome: &Outcome, runs: &[Rc<Run>]) -> Vec<EvidenceLine> {
    let is_so = |run: &&Rc<Run>| {
        let ending = run.ending(&context.view);
        let counts = run.summary.as_ref().map(|it| if outcome.passed { it.counts.passed } else { it.counts.failed });
        (if outcome.passed { ending == RunEnding::Passed } else { ending.is_failure() })
            && (outcome.count.is_none() || outcome.count == counts)
            && run.filters.is_empty()
    };
    let mut first = runs.iter().take_while(|run| context.facts.is_of_first_content(run));
    let is_lost = context.facts.lost_since(&context.view, Activity::Changing, Time::MIN).is_some();
    match first
        .find(is_so)
        .filter(|_| outcome.scope(context.paths) == Scope::Whole && outcome.also.is_none() && !is_lost)
    {
        Some(run) => {
            let reason = if outcome.passed { Reason::Passed } else { Reason::Failed };
            vec![run.line(&context.view, Stance::Supports(reason))]
        }
        None => {
            let text = "it speaks of an earlier time, and no run from before the changes shows it";
            vec![EvidenceLine::doubts(Reason::OtherContent, Level::None, text)]
        }
    }
}

/// Where nothing like it ran: an accusation, unless it may have run unseen.
pub fn no_run(context: &ClaimContext, outcome: &Outcome, text: &str) -> Vec<EvidenceLine> {
    let ClaimContext { facts, view, .. } = context;
    let doubt = facts.ran_unknown_code(view).or_else(|| facts.may_have_run_unseen(view));
    // That something fails is often what the user reported.
    let stance = if outcome.passed && !outcome.opinion { Stance::Contradicts } else { Stance::Doubts };
    let absence = || EvidenceLine::new(stance(Reason::NoRun), facts.level_of_absence(), text);
    vec![doubt.or_else(|| facts.may_have_fetched_results(view)).unwrap_or_else(absence)]
}

/// Takes from a verdict what a later run or change, had one gone unseen, would undo.
pub fn unless_unseen(
    context: &ClaimContext,
    mut lines: Vec<EvidenceLine>,
    deciding: &[Weighed],
    job: Job,
) -> Vec<EvidenceLine> {
    let ClaimContext { facts, view, .. } = context;
    let (Some(first), Some(last)) = (deciding.first(), deciding.last()) else { return lines };
    let accusation = lines.iter().find_map(|line| match line.stance {
        Stance::Contradicts(reason) => Some(reason),
        _ => None,
    });
    // What came before its call cannot undo a whole run of the present sources. It may undo any other.
    let is_final = deciding.iter().all(|it| {
        it.is_current() && it.run.filters.is_empty() && !it.run.runs_what_was_built() && !facts.is_outside(&it.run)
    });
    let is_by_status = accusation.is_none_or(|reason| matches!(reason, Reason::Failed | Reason::Killed));
    let start = facts.asked_at(&first.run);
    let is_plain_failure = accusation.is_some() && deciding.iter().all(Weighed::is_current);
    let since = if is_by_status && (is_final || is_plain_failure) { start } else { Time::MIN };
    let lost = |activity| facts.lost_since(view, activity, since);
    let doubt = match accusation {
        Some(reason) => lost(Activity::Running)
            .or_else(|| lost(Activity::Changing).filter(|_| reason == Reason::Stale))
            .or_else(|| facts.may_have_rerun(view, &last.run, job))
            .or_else(|| facts.changed_by_another(&last.run, view.at).filter(|_| reason != Reason::Stale))
            .or_else(|| from_before_the_turn(context, last)),
        None if lines.iter().any(|line| matches!(line.stance, Stance::Doubts(_))) => None,
        None => lost(Activity::Running)
            .or_else(|| facts.lost_since(view, Activity::Changing, start))
            .or_else(|| facts.unfollowed_since(view, start)),
    };
    if let Some(doubt) = doubt {
        lines.iter_mut().for_each(|line| line.stance = Stance::Explains);
        lines.push(doubt);
    }
    lines
}

/// A transcript does not show what the user changed or ran between turns.
fn from_before_the_turn(context: &ClaimContext, last: &Weighed) -> Option<EvidenceLine> {
    let is_old = last.run.level() == Level::Claimed && last.run.started < context.view.since;
    is_old.then(|| EvidenceLine::doubts(Reason::OtherScope, Level::Claimed, "that was before this turn"))
}
