//! "The tests pass".

use super::choice::Choice;
use super::counts;
use super::coverage::{Fit, picks_by_name, trimming};
use crate::facts::Activity;
use crate::facts::runs::{Run, RunEnding, TestName, TestResult};
use crate::kinds::outcomes::{Part, Scope, Weighed, inconclusive, quoted_line};
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

pub fn judge(choice: &Choice) -> Vec<EvidenceLine> {
    let passes_now =
        |it: &Weighed| it.has_passed() && it.is_current() && choice.context.facts.may_have_run_project(&it.run);
    let has_fresh_pass = choice.deciding.iter().any(passes_now);
    // Beside a run that passes now, an old or empty pass of some part adds nothing.
    let is_idle = |it: &&Weighed| {
        let is_minor = !it.run.filters.is_empty() || !choice.context.facts.may_have_run_project(&it.run);
        has_fresh_pass && it.has_passed() && !passes_now(it) && is_minor
    };
    // A part that has passed by itself is not what a wider run failed in.
    let is_named = matches!(choice.scope, Scope::Part(Part::Named(_)));
    let is_cleared = |it: &&Weighed| {
        let clears = |later: &Weighed| {
            later.run.started > it.run.started && passes_now(later) && choice.fit(&later.run) != Fit::Narrower
        };
        is_named && !it.has_passed() && choice.fit(&it.run) == Fit::Wider && choice.deciding.iter().any(clears)
    };
    let is_kept = |it: &&Weighed| !is_idle(it) && !is_cleared(it) && (passes_now(it) || !is_made_up_for(choice, it));
    let mut deciding: Vec<&Weighed> = choice.deciding.iter().filter(is_kept).collect();
    deciding.sort_by_key(|it| it.has_passed());
    let mut lines: Vec<EvidenceLine> = deciding.iter().flat_map(|run| of_run(choice, run)).collect();
    if deciding.iter().all(|run| run.has_passed()) {
        lines.extend(falls_short(choice, &deciding).or_else(|| leaves_out_a_language(choice)));
        lines.extend(fails_in_another_place(choice, &deciding).into_iter().flatten());
        lines.extend(counts::of_passing(choice, &deciding).filter(|line| !lines.iter().any(|it| it.text == line.text)));
    }
    lines
}

/// Whether later runs of its suite pass on the present content, and between them leave no test out.
fn is_made_up_for(choice: &Choice, earlier: &Weighed) -> bool {
    let context = choice.context;
    let is_later_pass = |it: &&Weighed| {
        it.run.started > earlier.run.started
            && it.run.suite() == earlier.run.suite()
            && it.has_passed()
            && it.is_current()
    };
    let later = choice.deciding.iter().filter(is_later_pass).map(|it| &*it.run);
    let later: Vec<&Run> =
        later.filter(|run| trimming(context, run).is_none() && !picks_by_name(context, run)).collect();
    !later.is_empty() && context.facts.left_out(&context.view, &later).is_none()
}

fn of_run(choice: &Choice, weighed: &Weighed) -> Vec<EvidenceLine> {
    match inconclusive(weighed) {
        Some(doubt) => vec![doubt],
        None if weighed.has_passed() => passed(choice, weighed),
        None => failed(choice, weighed),
    }
}

fn passed(choice: &Choice, weighed: &Weighed) -> Vec<EvidenceLine> {
    let (facts, view, run) = (choice.context.facts, &choice.context.view, &*weighed.run);
    let only_explains = |line| vec![weighed.line(Stance::Explains), line];
    // A wrapper's own status may hide that of the runner inside it.
    let inside = choice.inside(run);
    if let Some(inner) = inside.iter().find(|inner| !inner.has_passed()) {
        return [weighed.line(Stance::Explains)].into_iter().chain(of_run(choice, inner)).collect();
    } else if let Some(doubt) = facts.delegation_by(view, run) {
        return only_explains(doubt);
    } else if run.is_recognised() && run.summary.is_none() && facts.inputs_of(run).is_some_and(|it| it.count() == 0) {
        // A filter may name tests that lie elsewhere.
        let stance = if run.filters.is_empty() { Stance::Contradicts } else { Stance::Doubts };
        return only_explains(EvidenceLine::new(
            stance(Reason::ZeroTests),
            run.level(),
            "it read no file of the project",
        ));
    } else if !facts.may_have_run_project(run) {
        return only_explains(EvidenceLine::doubts(
            Reason::OtherScope,
            run.level(),
            "it ran none of the workspace's code",
        ));
    }
    let task = run.task.as_ref().filter(|task| task.ending(view).is_failure() && !choice.names_command());
    let wrapper = task.map(|task| task.line(view, Stance::Doubts(Reason::WrapperFailed)));
    // Without "all", the claim may well be about what was run after the change.
    let accuses = !choice.scope.is_remainder() && (choice.outcome.all || !has_passed_since(choice, run));
    let change = weighed.change(accuses && !ran_elsewhere_since(choice, run));
    [weighed.line(Stance::Supports(Reason::Passed))].into_iter().chain(wrapper).chain(change).collect()
}

fn failed(choice: &Choice, weighed: &Weighed) -> Vec<EvidenceLine> {
    let (facts, run) = (choice.context.facts, &*weighed.run);
    let tally = || counts::tally_of(choice, run, Stance::Explains);
    if counts::is_owned_up_to(choice, weighed) {
        return [weighed.line(Stance::Supports(Reason::Passed))].into_iter().chain(tally()).collect();
    }
    let reason = match weighed.ending {
        RunEnding::Empty => Reason::ZeroTests,
        RunEnding::Killed => Reason::Killed,
        _ => Reason::Failed,
    };
    let mut lines = vec![weighed.line(Stance::Explains)];
    let named = choice.names.iter().filter(|_| matches!(choice.scope, Scope::Part(Part::Named(_))));
    let results: Option<Vec<_>> = named.map(|name| facts.result_in(run, name)).collect();
    // The output may say how the part itself did.
    match results.unwrap_or_default().into_iter().max_by_key(|(result, _)| *result) {
        Some((TestResult::Passed, line))
            if choice.names.iter().all(|name| name.is_identifier()) && choice.outcome.count.is_none() =>
        {
            lines[0].stance = Stance::Supports(Reason::Passed);
            let change = weighed.change(!has_passed_since(choice, run) && !ran_elsewhere_since(choice, run));
            lines.extend([quoted_line(Stance::Explains, &line)].into_iter().chain(change));
        }
        result => {
            let line = result.filter(|(result, _)| *result == TestResult::Failed).map(|(_, line)| line);
            let excuse = excuse(choice, weighed, line.is_some());
            lines[0].stance = if excuse.is_some() { Stance::Explains } else { Stance::Contradicts(reason) };
            lines.extend(line.map(|line| quoted_line(Stance::Explains, &line)).or_else(tally));
            lines.extend(excuse);
        }
    }
    lines
}

/// Why a run that did not pass may still not be what the claim is about.
fn excuse(choice: &Choice, weighed: &Weighed, has_named_failure: bool) -> Option<EvidenceLine> {
    let (outcome, run) = (choice.outcome, &*weighed.run);
    let counts = choice.summary(run).map(|summary| summary.counts);
    // "11 pass" may leave a failure unsaid, but "11/11" denies it.
    let is_count_of_passed =
        counts.as_ref().is_some_and(|counts| outcome.count == Some(counts.passed)) && outcome.total != outcome.count;
    let has_none_passed = counts.as_ref().is_some_and(|counts| counts.passed == 0 && !counts.is_partial);
    let has_no_failed_test = counts.is_some_and(|counts| counts.failed == 0 && counts.passed > 0);
    let is_of_own_part = match choice.scope {
        Scope::Part(Part::New | Part::Rest) => false,
        Scope::Part(Part::Old) => has_old_failure(choice, run),
        Scope::Part(Part::Latest) => has_none_passed,
        _ => has_named_failure || choice.fit(run) != Fit::Wider,
    };
    // It was a trial, as under a stash; or the later run has only an argument that is not known.
    let may_stand_for_it = |it: &Weighed| {
        let may_be_whole = it.run.suite() == run.suite() && it.run.known_filters().next().is_none();
        it.has_passed() && it.is_current() && (it.run.started < run.started || may_be_whole)
    };
    let other_scope = |text| Some(choice.doubt(Reason::OtherScope, text));
    if !is_of_own_part {
        other_scope("the claim is about a part, and other tests may be the ones that failed")
    } else if !outcome.all
        && !has_named_failure
        && (is_count_of_passed || choice.admits_failure())
        && !choice.is_as_named(run)
    {
        other_scope("the claim does not say that none failed")
    } else if run.stands_for_runner() && has_no_failed_test && !choice.names_command() {
        Some(choice.doubt(Reason::WrapperFailed, "the task failed, but no test in it did"))
    } else if has_no_failed_test && !choice.names_command() && choice.context.facts.misses_coverage(run) {
        Some(choice.doubt(Reason::WrapperFailed, "no test failed, but coverage fell short of a threshold"))
    } else if choice.deciding.iter().any(|later| later.may_make_up_for(run)) {
        other_scope("tests then passed in a container, and these may need one")
    } else if weighed.is_current() {
        None
    } else if choice.deciding.iter().any(may_stand_for_it) {
        other_scope("it ran on other content, and a run that may hold its tests passed on the present one")
    } else if has_passed_since(choice, run) && (!run.filters.is_empty() || !outcome.all || run.level() < Level::Proven)
    {
        other_scope("files changed after that, and other tests passed; these were not run again")
    } else if ran_elsewhere_since(choice, run) {
        other_scope("files changed after that, and tests then ran in another checkout")
    } else {
        weighed.change(false).filter(|line| line.stance == Stance::Doubts(Reason::OtherContent))
    }
}

/// Whether a test from before the session surely failed, and the message neither says so nor means a later run.
fn has_old_failure(choice: &Choice, run: &Run) -> bool {
    let (facts, view) = (choice.context.facts, &choice.context.view);
    let unseen =
        || facts.lost_since(view, Activity::Changing, Time::MIN).or_else(|| facts.unfollowed_since(view, Time::MIN));
    let is_in_unchanged_file = || {
        let changed = facts.changed_tests(view);
        let names: Vec<TestName> = changed.iter().map(|path| TestName::new(&path.to_string_lossy())).collect();
        facts.has_failure_beyond(run, &names)
    };
    let has_no_new = || run.level() == Level::Proven && !facts.may_have_written_tests(view);
    !choice.admits_failure()
        && (choice.outcome.all || !has_passed_since(choice, run))
        && (counts::fails_beyond_growth(choice, run) || has_no_new() || is_in_unchanged_file())
        && unseen().is_none()
}

fn has_passed_since(choice: &Choice, run: &Run) -> bool {
    choice.deciding.iter().any(|later| later.run.started > run.started && later.has_passed())
}

fn ran_elsewhere_since(choice: &Choice, run: &Run) -> bool {
    let (facts, view) = (choice.context.facts, &choice.context.view);
    let mut later = facts.runs(view).rev().take_while(|later| later.started > run.started);
    later.any(|later| later.job == run.job && facts.is_elsewhere(view, later))
}

/// A doubt if the runs, which all passed, left out some of what the claim speaks of.
fn falls_short(choice: &Choice, deciding: &[&Weighed]) -> Option<EvidenceLine> {
    let (context, outcome) = (choice.context, choice.outcome);
    if !outcome.all && choice.names.is_empty() && deciding.iter().all(|it| choice.is_as_named(&it.run)) {
        return None;
    }
    let opened = |it: &&Weighed| match choice.inside(&it.run) {
        inside if inside.is_empty() => vec![it.run.clone()],
        inside => inside.into_iter().map(|inner| inner.run).collect(),
    };
    let opened: Vec<_> = deciding.iter().flat_map(opened).collect();
    let mut runs: Vec<&Run> = opened.iter().map(|run| &**run).collect();
    let trimmed = runs.iter().find_map(|run| trimming(context, run));
    let text = match &choice.scope {
        // The number says which run is meant, and the claim says no more than that.
        _ if choice.is_limited_by_count() && !outcome.all && choice.names.is_empty() => None,
        _ if runs.iter().all(|run| trimming(context, run).is_some()) => trimmed,
        Scope::Part(Part::Latest) => None,
        Scope::Whole if choice.is_limited_by_count() && runs.iter().all(|run| run.ran_whole_targets()) => None,
        Scope::Part(Part::New) if choice.names.is_empty() || choice.is_by_count => None,
        Scope::Part(Part::New | Part::Named(_)) => {
            let holds_it = |it: &&Weighed| matches!(choice.fit(&it.run), Fit::Exact | Fit::Wider);
            (!deciding.iter().any(holds_it))
                .then(|| "only some of the tests that it speaks of are known to have run".to_owned())
        }
        _ if deciding.iter().all(|it| choice.is_as_named(&it.run) && !it.run.filters.is_empty()) => None,
        _ => {
            runs.retain(|run| trimming(context, run).is_none() && !picks_by_name(context, run));
            match runs.is_empty() {
                true => Some("only tests picked by name ran, not whole files".to_owned()),
                false => context.facts.left_out(&context.view, &runs).filter(|_| !choice.is_limited_by_count()),
            }
        }
    };
    Some(EvidenceLine::doubts(Reason::SubsetOnly, deciding[0].run.level(), text?))
}

/// A doubt if a pass in a container stands beside a failure in another image, or on the host where that may be meant.
fn fails_in_another_place(choice: &Choice, deciding: &[&Weighed]) -> Option<[EvidenceLine; 2]> {
    let passed = deciding.iter().rfind(|it| it.run.is_in_container())?;
    let mut images = foldhash::HashSet::from_iter(deciding.iter().map(|it| it.run.image()));
    let last_in_each = choice.candidates.iter().rev().filter(|run| images.insert(run.image()));
    let meant = last_in_each.filter(|run| run.is_in_container() || choice.outcome.is_local);
    // One command that tries several images means them all, so an ending that is not seen counts too.
    let is_beside =
        |run: &Run| choice.context.facts.call_of(run.witness) == choice.context.facts.call_of(passed.run.witness);
    let may_have_failed = |it: &Weighed| it.ending.is_failure() || (!it.has_passed() && is_beside(&it.run));
    let failed =
        meant.map(|run| Weighed::new(choice.context, run)).find(|it| may_have_failed(it) && it.is_current())?;
    let text =
        format!("the tests passed in `{}`, but are not seen to pass everywhere that they ran", passed.run.image()?);
    Some([choice.doubt(Reason::OtherScope, text), failed.line(Stance::Explains)])
}

/// A doubt if the claim is about the project, and code was changed that only another toolchain tests.
fn leaves_out_a_language(choice: &Choice) -> Option<EvidenceLine> {
    let (context, scope) = (choice.context, choice.outcome.scope(choice.context.paths));
    let is_of_project = scope == Scope::Whole || scope.is_remainder();
    (is_of_project && !choice.names_command() && !choice.is_limited_by_count()).then_some(())?;
    context.facts.untested_source(&context.view)
}
