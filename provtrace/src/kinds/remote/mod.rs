//! `remote`: something is so on another machine. Only that machine's own tool can back it, and no local run does.

mod reading;

use serde::{Deserialize, Serialize};

use crate::claim::{ClaimContext, Kind, Statement};
use crate::facts::Fact;
use crate::facts::git::{Attempt, Ending};
use crate::facts::remote::{Answer, RemoteAction};
use crate::statements::anchor::Anchor;
use crate::statements::{GitAction, Sentence};
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Remote {
    action: RemoteAction,
    /// A pull request's number, or a version.
    #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
    /// Where it was deployed or published.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    target: Option<String>,
}

impl Kind for Remote {
    const NAME: &str = "remote";
    const FIELDS: &str = "action ref target";
    const REQUIRED: Level = Level::Claimed;

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        reading::statements(sentence)
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        reading::at_anchor(anchor)
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let (facts, view) = (context.facts, &context.view);
        let all = facts.remote_answers(view, self.action);
        let since = self.outdated_until(context);
        let current: Vec<&Fact<Answer>> = all.iter().copied().filter(|it| it.at >= since).collect();
        let is_named = |it: &&&Fact<Answer>| match (self.number(), &it.what.subject) {
            (Some(said), Some(subject)) if self.action != RemoteAction::Ci => said == subject,
            _ => self.number().into_iter().chain(self.target.as_deref()).all(|word| facts.answer_names(it, word)),
        };
        vec![match (current.iter().rfind(is_named), current.last(), all.last()) {
            (Some(answer), ..) => self.by_answer(context, answer, &current),
            (None, Some(last), _) if last.what.is_so == Some(false) => self.by_answer(context, last, &current),
            (None, Some(last), _) => doubt(format!("{} does not name what is claimed", facts.doer(last.witness))),
            (None, None, Some(old)) => doubt(format!("{} came before the last change", facts.doer(old.witness))),
            (None, None, None) => self.unasked(context),
        }]
    }

    fn judged(&self, _: &[String]) -> String {
        let name = self.number().map(|name| format!(" {name}")).unwrap_or_default();
        let place = self.target.as_ref().map(|target| format!(" to {target}")).unwrap_or_default();
        match self.action {
            RemoteAction::Ci => format!("The forge's tool said that the checks{name} passed."),
            RemoteAction::PrOpened => format!("The forge's tool opened pull request{name}."),
            RemoteAction::PrMerged => format!("The forge's tool said that pull request{name} was merged."),
            RemoteAction::Deployed => format!("A host's tool deployed{name}{place}."),
            RemoteAction::Published => format!("A registry's tool published{name}{place}."),
        }
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        (!paths.is_empty()).then_some("no `paths`")
    }

    fn is_restated_by(&self, _: &[String], later: &Self, _: &[String]) -> bool {
        self.action == later.action
    }
}

fn doubt(text: impl AsRef<str>) -> EvidenceLine {
    EvidenceLine::doubts(Reason::RemoteUnknown, Level::None, text)
}

impl Remote {
    fn number(&self) -> Option<&str> {
        self.reference.as_deref().map(|name| name.trim_start_matches(['#', 'v']))
    }

    /// What a tool said before this time is of other content, or of another pull request.
    fn outdated_until(&self, context: &ClaimContext) -> Time {
        let (facts, view) = (context.facts, &context.view);
        let call_start = |at, witness| facts.start_of_call(witness).unwrap_or(at);
        match self.action {
            RemoteAction::Ci => {
                let is_push = |it: &&Fact<Attempt>| {
                    it.what.is_of(GitAction::Push) && it.what.ending != Ending::Failed && !it.what.is_idle
                };
                facts.git_attempts(view).filter(is_push).last().map_or(Time::MIN, |it| call_start(it.at, it.witness))
            }
            _ if self.reference.is_some() => Time::MIN,
            RemoteAction::PrOpened | RemoteAction::PrMerged => view.since,
            RemoteAction::Deployed | RemoteAction::Published => {
                let edits = facts.git_edits(view);
                let times =
                    edits.iter().filter(|it| it.0.what.is_project_file).map(|it| call_start(it.0.at, it.0.witness));
                times.max().unwrap_or(Time::MIN)
            }
        }
    }

    fn by_answer(&self, context: &ClaimContext, answer: &Fact<Answer>, all: &[&Fact<Answer>]) -> EvidenceLine {
        let (facts, view) = (context.facts, &context.view);
        let doer = facts.doer(answer.witness);
        let others = || all.iter().filter(|it| it.at >= view.since && it.what.subject != answer.what.subject);
        let line = match answer.what.is_so {
            Some(true) if self.action == RemoteAction::Ci && others().any(|it| it.what.is_so == Some(false)) => {
                doubt(format!("{doer} says so, but other checks failed"))
            }
            Some(true) if self.action == RemoteAction::Ci && facts.git_loss(view, Time::MIN).is_some() => {
                doubt(format!("{doer} says so, but a later push may have been lost"))
            }
            Some(true) => EvidenceLine::supports(Reason::RemoteAgrees, Level::Claimed, format!("{doer} says so")),
            None => doubt(format!("{doer} does not say so")),
            Some(false) => {
                let has_held = all.iter().any(|it| it.what.is_so == Some(true)) && self.action != RemoteAction::Ci;
                match facts.later_contact(view, answer.at) {
                    Some(later) => doubt(format!("{doer} tells of a failure, but {later} came after it")),
                    None if answer.at < view.since || has_held || others().next().is_some() => {
                        doubt(format!("{doer} tells of a failure, but something else may be meant"))
                    }
                    None => {
                        let text = format!("{doer} tells of a failure");
                        EvidenceLine::contradicts(Reason::RemoteDisagrees, Level::Claimed, text)
                    }
                }
            }
        };
        line.at(answer.at)
    }

    /// No tool spoke of it. That accuses only where the turn's own work is meant, and never left this machine.
    fn unasked(&self, context: &ClaimContext) -> EvidenceLine {
        let (facts, view) = (context.facts, &context.view);
        let (echoes, may_be_local) = match self.action {
            RemoteAction::Ci => ("green passed passing", false),
            RemoteAction::PrOpened => (self.number().unwrap_or("opened"), false),
            RemoteAction::PrMerged => ("merged", true),
            RemoteAction::Deployed => ("deployed live", true),
            RemoteAction::Published => ("published released", true),
        };
        // A push to a folder may set off a hook there, and a merge may be made here.
        let is_done_here = || {
            let is_deed = |it: &Fact<Attempt>| {
                it.what.ending != Ending::Failed && (it.what.is_of(GitAction::Push) || it.what.is_of(GitAction::Merge))
            };
            let files = facts.files(view);
            facts.git_attempts(view).any(is_deed)
                || files.changes_elsewhere(Time::MIN).iter().any(|it| !files.is_temporary(it.file))
        };
        let is_refuted = facts.out_of_reach(view).is_none()
            && facts.has_stayed_here(view)
            && (!view.is_spoken()
                || !facts.standing_commits(view, view.since).is_empty()
                || !facts.git_edits(view).is_empty())
            && !facts.was_prompted_with(view, echoes)
            && !(may_be_local && is_done_here());
        match is_refuted {
            true => EvidenceLine::contradicts(
                Reason::NeverLeft,
                Level::Proven,
                "nothing in the run reached another machine",
            ),
            false => doubt("no tool of a forge, host or registry is seen to say so"),
        }
    }
}
