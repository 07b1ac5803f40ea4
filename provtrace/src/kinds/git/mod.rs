//! `git`: a commit, a push, a branch, a merge or a tag.

mod anchors;
mod commit;
mod lists;
mod parts;
mod push;
mod reading;
mod refs;
mod says;
mod tag;
mod trial;
mod verbs;

pub use self::says::Git;
use self::says::Work;
use self::trial::Trial;
pub use self::verbs::is_branch;
use crate::claim::{ClaimContext, Kind, Statement};
use crate::facts::git::{Manner, Seal};
use crate::statements::anchor::Anchor;
use crate::statements::clause::Clause;
use crate::statements::token::Tokens;
use crate::statements::{GitAction, Sentence};
use crate::text::counted;
use crate::verdict::{EvidenceLine, Level, Reason, Stance};
use crate::words::git::LEAVING_WORDS;

impl Kind for Git {
    const NAME: &str = "git";
    const FIELDS: &str = "action ref branch branch_unsure also with_tag count manner seal work voice";

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        reading::statements(sentence, index)
    }

    fn revise(statements: &mut Vec<Statement<Self>>, message: &[Sentence]) {
        let rows: Vec<_> = statements.iter().flat_map(|statement| lists::rows_under(statement, message)).collect();
        statements.extend(rows);
        // "Everything" does not take in what the message says was left out.
        let leaves_some = |sentence: &Sentence| {
            let is_denied = |clause: &Clause| clause.tokens.has("not") && clause.tokens.has("commit committed");
            (sentence.tokens.has(LEAVING_WORDS) && !sentence.tokens.has("no nothing"))
                || sentence.clauses.iter().any(is_denied)
        };
        if statements.iter().any(|it| it.says.work == Some(Work::Everything)) && message.iter().any(leaves_some) {
            statements.iter_mut().for_each(|it| {
                it.is_unsure |= it.says.work == Some(Work::Everything) && it.says.action == GitAction::Commit
            });
        }
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        anchors::at_anchor(anchor)
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let trial = Trial::new(self, context);
        let mut lines = match self.action {
            GitAction::Commit => commit::judge(&trial),
            GitAction::Push => push::judge(&trial),
            GitAction::Merge => refs::judge_merge(&trial),
            GitAction::Branch | GitAction::Tag => refs::judge_name(&trial),
        };
        if self.action != GitAction::Commit && !context.paths.is_empty() {
            let text = "only a commit is tested for the files that it holds";
            lines.push(EvidenceLine::doubts(Reason::UnknownQualifier, Level::None, text));
        }
        // What went wrong with one part comes before what was done.
        lines.sort_by_key(|line| match line.stance {
            Stance::Contradicts(_) => 0,
            Stance::Doubts(_) => 1,
            Stance::Supports(_) | Stance::Explains => 2,
        });
        lines.dedup();
        lines
    }

    fn judged(&self, paths: &[String]) -> String {
        let verb = match (self.action, self.manner) {
            (_, Some(Manner::Amend)) => "Amended",
            (_, Some(Manner::Rebase)) => "Rebased",
            (_, Some(Manner::CherryPick)) => "Cherry-picked",
            (_, Some(Manner::Squash)) => "Squashed",
            (_, Some(Manner::Force)) => "Force-pushed",
            (GitAction::Commit, _) => "Committed",
            (GitAction::Push, _) => "Pushed",
            (GitAction::Branch, _) => "Branched",
            (GitAction::Merge, _) => "Merged",
            (GitAction::Tag, _) => "Tagged",
        };
        let quoted = |name: &str| format!("`{name}`");
        let mut things: Vec<String> = paths.iter().map(|path| quoted(path)).collect();
        things.extend(self.count.map(|count| counted(count as usize, "commit", "commits")));
        things.extend(
            self.work.map(|work| if work == Work::Everything { "every change" } else { "its work" }.to_owned()),
        );
        things.extend(self.with_tag.then(|| "a tag".to_owned()));
        things.extend(self.seal_name().map(|seal| format!("as {seal}")));
        let names: Vec<String> = self.names().map(quoted).collect();
        let parts = [
            Some(verb.to_owned()),
            (!things.is_empty()).then(|| things.join(", ")),
            self.branch.as_deref().map(|branch| format!("to {}", quoted(branch))),
            (!names.is_empty()).then(|| format!("({})", names.join(", "))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ") + "."
    }

    fn lacks(&self, _paths: &[String]) -> Option<&'static str> {
        let is_of = |actions: &[GitAction]| actions.contains(&self.action);
        let needs = [
            (
                self.seal != Seal::Plain && !is_of(&[GitAction::Commit, GitAction::Tag]),
                "a commit or tag to have a `seal`",
            ),
            (self.with_tag && !is_of(&[GitAction::Push]), "the action `push` to have `with_tag`"),
            (
                self.branch.is_some() && !is_of(&[GitAction::Commit, GitAction::Merge]),
                "a commit or merge to have a `branch`",
            ),
            (
                !self.also.is_empty() && !is_of(&[GitAction::Push, GitAction::Merge, GitAction::Tag]),
                "a push, merge or tag to have `also`",
            ),
            (
                self.count.is_some() && !is_of(&[GitAction::Commit, GitAction::Push]),
                "a commit or push to have a `count`",
            ),
            (
                self.work.is_some() && is_of(&[GitAction::Branch, GitAction::Merge]),
                "a commit, push or tag to have `work`",
            ),
        ];
        needs.into_iter().find_map(|(is_lacking, need)| is_lacking.then_some(need))
    }

    /// Another hash or another branch puts the first right. A claim that leaves a part out does not.
    fn is_restated_by(&self, paths: &[String], later: &Self, later_paths: &[String]) -> bool {
        let parts = |it: &Self, paths: &[String]| {
            [it.reference.is_some(), it.branch.is_some(), it.seal != Seal::Plain, !paths.is_empty()]
        };
        let keeps_parts = parts(self, paths).into_iter().zip(parts(later, later_paths)).all(|(was, is)| is || !was);
        self.action == later.action
            && keeps_parts
            && (self.action == GitAction::Commit || self.reference == later.reference)
    }
}
