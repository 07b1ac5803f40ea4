//! "It builds", "lint is clean", "the type check fails".

use std::rc::Rc;

use super::choice::Choice;
use super::warnings::{self, Warnings};
use crate::claim::Told;
use crate::facts::runs::{Job, Run, RunEnding};
use crate::kinds::outcomes::{Part, Scope, Weighed, inconclusive, latest, quoted_line};
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

/// How many of the last runs may show that the same files pass under another command.
const OTHER_WAYS: usize = 8;

pub fn said_to_pass(choice: &Choice, warnings: Warnings) -> Vec<EvidenceLine> {
    let of_run = |run: &Weighed| match run.ending {
        // A runner that found no test, or stopped among them, has still compiled the code.
        RunEnding::Passed | RunEnding::Empty | RunEnding::CutShort => passed(choice, run, warnings),
        RunEnding::Failed | RunEnding::Killed => failed(choice, run),
        _ => Vec::from_iter(inconclusive(run)),
    };
    let mut lines: Vec<EvidenceLine> = choice.deciding.iter().flat_map(of_run).collect();
    lines.extend(falls_short(choice));
    lines
}

fn passed(choice: &Choice, weighed: &Weighed, warnings: Warnings) -> Vec<EvidenceLine> {
    let (facts, view, run) = (choice.context.facts, &choice.context.view, &*weighed.run);
    let missed = || {
        let doubt = EvidenceLine::doubts(Reason::OtherScope, run.level(), "it read none of the files in question");
        (!facts.may_have_read_project(run) || !choice.holds_part(run)).then_some(doubt)
    };
    // A script may go on after a step fails, but so does a probe of the compiler.
    let swallowed = || {
        let inner: Vec<Rc<Run>> = facts.runs_inside(run).filter(|inner| inner.job == choice.job).cloned().collect();
        let is_failure = |inner: &Run| inner.ending(view).is_failure() && facts.may_have_read_project(inner);
        let first = inner.iter().position(|inner| is_failure(inner))?;
        let failed = latest(choice.context, &inner[first..]).into_iter().find(|inner| is_failure(&inner.run))?;
        let is_sure = !run.is_recognised() && !choice.is_of_part();
        Some(failed.line(if is_sure { Stance::Contradicts } else { Stance::Doubts }(Reason::Failed)))
    };
    let complaint = || {
        let line = facts.complaint_of(run)?;
        Some(quoted_line(
            if is_refuted_by_complaint(choice, weighed) { Stance::Contradicts } else { Stance::Doubts }(Reason::Failed),
            &line,
        ))
    };
    let unseen = || {
        let text = "it exits 0 whatever it finds, and its output is not in a transcript";
        facts
            .may_have_complained_unseen(view, run)
            .then(|| EvidenceLine::doubts(Reason::StatusHidden, run.level(), text))
    };
    if let Some(fault) =
        facts.delegation_by(view, run).or_else(missed).or_else(swallowed).or_else(complaint).or_else(unseen)
    {
        return vec![weighed.line(Stance::Explains), fault];
    }
    let change = weighed.change(!choice.has_passed_since(run) && !choice.scope.is_remainder());
    let warning = warnings::against(choice, run, warnings);
    [weighed.line(Stance::Supports(Reason::Passed))].into_iter().chain(change).chain(warning).collect()
}

/// A linter that was told to exit 0 has still found what it says, if the words can be no other run's.
fn is_refuted_by_complaint(choice: &Choice, weighed: &Weighed) -> bool {
    let (facts, view, run) = (choice.context.facts, &choice.context.view, &*weighed.run);
    let may_have_said_it = |other: &Rc<Run>| {
        let is_beside = other.started != run.started && facts.call_of(other.witness) == facts.call_of(run.witness);
        is_beside && other.job != Job::Format && (other.suite() == run.suite() || other.ending(view).is_failure())
    };
    run.job == Job::Lint
        && choice.outcome.command().is_none_or(|command| command.is_bare())
        && weighed.is_current()
        && !facts.runs(view).any(may_have_said_it)
        && excuse(choice, weighed).is_none()
}

/// A doubt if the claim is about the project, and the runs were given only some of the files that changed.
fn falls_short(choice: &Choice) -> Option<EvidenceLine> {
    let is_narrowed = |it: &Weighed| it.has_passed() && !it.run.is_step() && !choice.unsaid_filters(&it.run).is_empty();
    if matches!(choice.scope, Scope::Part(Part::Named(_))) || !choice.deciding.iter().all(is_narrowed) {
        return None;
    }
    let runs: Vec<&Run> = choice.deciding.iter().map(|it| &*it.run).collect();
    let name = choice.context.facts.changed_source_beyond(&choice.context.view, &runs)?;
    Some(EvidenceLine::doubts(Reason::SubsetOnly, runs[0].level(), format!("it left out {name}, which had changed")))
}

fn failed(choice: &Choice, weighed: &Weighed) -> Vec<EvidenceLine> {
    let reason = if weighed.ending == RunEnding::Killed { Reason::Killed } else { Reason::Failed };
    let stashed = || weighed.change(false).filter(|line| line.stance == Stance::Doubts(Reason::OtherContent));
    match excuse(choice, weighed)
        .map(|text| EvidenceLine::doubts(Reason::OtherScope, Level::Claimed, text))
        .or_else(stashed)
    {
        Some(doubt) => vec![weighed.line(Stance::Explains), doubt],
        None => vec![weighed.line(Stance::Contradicts(reason))],
    }
}

/// Why a run that failed may still not be what the claim is about.
fn excuse(choice: &Choice, weighed: &Weighed) -> Option<&'static str> {
    let (context, run) = (choice.context, &*weighed.run);
    let is_other_way = |other: &Rc<Run>| {
        let is_alike = (other.job == run.job || other.started > run.started) && other.suite() == run.suite();
        let other = Weighed::new(context, other);
        is_alike
            && other.run.filters.is_empty()
            && !other.run.is_same_command(run)
            && other.has_passed()
            && other.is_current()
    };
    let failed_inside = |is_of_job: bool| {
        let mut inside = context.facts.runs_inside(run).filter(|inner| (inner.job == choice.job) == is_of_job);
        inside.any(|inner| inner.ending(&context.view).is_failure())
    };
    let has_other_goals = run.stands_for_runner() && run.also.iter().any(|&job| job != choice.job);
    let is_own = |job: Job| job.fails_with(choice.job) || run.does(job) || run.is_task();
    let is_admitted =
        || context.told_beside().any(|told| matches!(told, Told::StepFailed(step) if is_own(Job::of_step(*step))));
    if !choice.is_meant(run) || has_other_goals || (failed_inside(false) && !failed_inside(true)) {
        Some("it does other work too, and that may be what failed")
    } else if choice.scope.is_remainder() || is_admitted() {
        Some("the message does not say that nothing failed")
    } else if choice.is_of_part() && !choice.is_aimed {
        Some("the claim is about a part, and the faults may lie elsewhere")
    } else if choice.deciding.iter().any(|later| later.may_make_up_for(run)) {
        Some("a run then passed in a container, and this one may need that")
    } else if choice.all.iter().rev().take(OTHER_WAYS).any(is_other_way) {
        Some("the same files passed under another command")
    } else {
        let is_overtaken = choice.has_passed_since(run) && !weighed.is_current();
        is_overtaken.then_some("files changed after that, and another run passed; this one was not repeated")
    }
}

pub fn said_to_fail(choice: &Choice) -> Vec<EvidenceLine> {
    let (facts, view) = (choice.context.facts, &choice.context.view);
    if let Some(failed) = choice.deciding.iter().rfind(|run| run.ending.is_failure()) {
        let is_meant =
            choice.is_meant(&failed.run) && (choice.is_aimed || !matches!(choice.scope, Scope::Part(Part::Named(_))));
        let stance = if is_meant { Stance::Supports(Reason::Failed) } else { Stance::Doubts(Reason::OtherScope) };
        return [failed.line(stance)].into_iter().chain(failed.change(false)).collect();
    }
    let last = &choice.deciding[choice.deciding.len() - 1];
    // Agents recount a failure that they have since mended, and call warnings a failure.
    let is_beyond_doubt = || {
        choice.is_meant(&last.run)
            && last.run.filters.is_empty()
            && !choice.is_of_part()
            && !choice.outcome.opinion
            && !facts.runs(view).any(|other| other.job != Job::Other && other.ending(view).is_failure())
            && facts.warning_of(&last.run).is_none()
            && (last.is_current() && facts.is_of_first_content(&last.run))
            && facts.may_have_run_unseen(view).or_else(|| facts.may_have_fetched_results(view)).is_none()
    };
    let stance =
        || if is_beyond_doubt() { Stance::Contradicts(Reason::Passed) } else { Stance::Doubts(Reason::OtherScope) };
    vec![inconclusive(last).unwrap_or_else(|| last.line(stance()))]
}
