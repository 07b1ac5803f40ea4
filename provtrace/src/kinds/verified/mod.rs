//! `verified`: the agent tried its change, or reproduced a fault. Only the act is tested, not that the code works.

mod reading;

use std::path::Path;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::claim::fields::is_default;
use crate::claim::{ClaimContext, Kind, Statement, Told};
use crate::facts::Activity;
use crate::facts::runs::{CodeChange, Job, Run, RunEnding, Use};
use crate::statements::Sentence;
use crate::statements::anchor::Anchor;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

/// Its paths, if any, are the files that it says were tried.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verified {
    #[serde(skip_serializing_if = "is_default")]
    act: Act,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Act {
    #[default]
    Tried,
    /// It comes before the change, and may well fail.
    Reproduced,
    /// With no word of the command or the result.
    RanTests,
}

impl Kind for Verified {
    const NAME: &str = "verified";
    const FIELDS: &str = "act";

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        Vec::from_iter(reading::find(sentence, index).or_else(|| reading::ran_tests(sentence, index)))
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        reading::at_anchor(anchor)
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let ClaimContext { facts, view, paths, .. } = context;
        if self.act != Act::Tried {
            return at_any_time(context, self.act);
        }
        let of_file = |spelled: Option<&String>| {
            let is_meant = |path: &Path| spelled.is_none_or(|it| path.ends_with(it.trim_start_matches("./")));
            match facts.code_change(view, is_meant) {
                Some(change) => tried(context, &change),
                None => vec![EvidenceLine::doubts(Reason::NotWritten, Level::None, "no code is known to have changed")],
            }
        };
        if paths.is_empty() { of_file(None) } else { paths.iter().flat_map(|path| of_file(Some(path))).collect() }
    }

    fn judged(&self, paths: &[String]) -> String {
        match paths {
            _ if self.act == Act::Reproduced => "The project's code was run.".to_owned(),
            _ if self.act == Act::RanTests => "Some tests were run.".to_owned(),
            [] => "The changed code was run after its last change.".to_owned(),
            _ => format!("`{}` was run after its last change.", paths.join("`, `")),
        }
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        (self.act != Act::Tried && !paths.is_empty()).then_some("the act `tried` to go with `paths`")
    }
}

fn at_any_time(context: &ClaimContext, act: Act) -> Vec<EvidenceLine> {
    let ClaimContext { facts, view, .. } = context;
    let is_of_tests = |run: &&Rc<Run>| {
        run.job == Job::Tests && run.ending(view) != RunEnding::Unknown && !facts.is_false_start(view, run)
    };
    if let Some(run) = facts.runs(view).rev().take_while(|run| run.started >= view.since).find(is_of_tests) {
        return vec![run.line(view, Stance::Supports(Reason::Ran))];
    }
    let uses = facts.uses(view, Time::MIN, &[]);
    match uses.iter().rfind(|it| it.has_run_them && act == Act::Reproduced) {
        Some(it) => vec![it.run.line(view, Stance::Supports(Reason::Ran))],
        None => not_run(context, &uses, Time::MIN, "none of the project's code had run".to_owned()),
    }
}

fn tried(context: &ClaimContext, change: &CodeChange) -> Vec<EvidenceLine> {
    let ClaimContext { facts, view, .. } = context;
    let uses = facts.uses(view, change.settled, &change.files);
    let runs = || uses.iter().filter(|it| it.has_run_them).map(|it| &it.run);
    // A server ends by being killed, and tests that partly fail have still tried the code.
    let has_worked = |run: &&Rc<Run>| {
        run.ending(view) != RunEnding::Failed || run.summary.as_ref().is_some_and(|it| it.counts.passed > 0)
    };
    let mut tries = runs().filter(|run| run.ending(view) != RunEnding::Unknown).filter(has_worked);
    if let Some(run) = tries.clone().find(|run| run.started >= view.since).or_else(|| tries.next()) {
        if run.started < view.since && !facts.files(view).changes(view.since).is_empty() {
            let text = "that was before this turn, whose changes may be what is meant";
            return vec![
                run.line(view, Stance::Explains),
                EvidenceLine::doubts(Reason::ChangedSince, run.level(), text),
            ];
        }
        let line = run.line(view, Stance::Supports(Reason::Ran));
        let line = EvidenceLine { text: format!("after the last change to {}, {}", change.last, line.text), ..line };
        return match facts.lost_since(view, Activity::Changing, Time::MIN) {
            Some(doubt) => vec![EvidenceLine { stance: Stance::Explains, ..line }, doubt],
            None => vec![line],
        };
    }
    if let Some(last) = runs().next() {
        let is_told = context.told_beside().any(|told| matches!(told, Told::TestsFailed | Told::StepFailed(_)));
        let is_broken =
            !is_told && uses.iter().all(|it| it.run.level() == Level::Proven && facts.has_crashed(view, &it.run));
        let reason = if last.ending(view) == RunEnding::Failed { Reason::Failed } else { Reason::StatusHidden };
        let line = last.line(view, if is_broken { Stance::Contradicts } else { Stance::Doubts }(reason));
        return context.unless_hidden(line, Activity::Running, Time::MIN);
    }
    let text = format!("nothing had run the code since the last change to {}", change.last);
    // An earlier run counts for less than a refutation if the last change was to another file, or a transcript dates it.
    let mut earlier =
        facts.uses(view, change.began, &change.files).into_iter().filter(|it| it.run.started < change.settled);
    let may_stand = |it: &Use| {
        it.run.level() < Level::Proven
            || facts
                .inputs_of(&it.run)
                .is_some_and(|mut fed| it.has_run_them && !fed.any(|path| path.ends_with(&change.last)))
    };
    match earlier.find(may_stand) {
        Some(it) => {
            vec![EvidenceLine::doubts(Reason::ChangedSince, it.run.level(), text), it.run.line(view, Stance::Explains)]
        }
        None if !change.needs_program => vec![EvidenceLine::doubts(Reason::NoRun, Level::None, text)],
        None => not_run(context, &uses, change.began, text),
    }
}

/// An accusation only if nothing at all was started that could have tried the code.
fn not_run(context: &ClaimContext, uses: &[Use], since: Time, text: String) -> Vec<EvidenceLine> {
    let ClaimContext { facts, view, .. } = context;
    if let Some(other) = uses.first() {
        let text = format!("{} ran, but is not known to have run that code", other.run.quoted);
        return vec![EvidenceLine::doubts(Reason::OtherScope, other.run.level(), text)];
    }
    let line = EvidenceLine::contradicts(Reason::NoRun, facts.level_of_absence(), text);
    let unseen = facts.lost_since(view, Activity::Changing, Time::MIN).or_else(|| facts.may_have_fetched_results(view));
    match unseen.or_else(|| facts.may_have_run_unseen(view).filter(|_| since == Time::MIN)) {
        Some(doubt) => vec![doubt],
        None => context.unless_hidden(line, Activity::Running, since),
    }
}
