//! `git_state`: how the repository stood at the claim.

mod position;
mod reading;
mod tree;
mod withheld;

use serde::{Deserialize, Serialize};

use crate::claim::{ClaimContext, Kind, Statement};
use crate::statements::Sentence;
use crate::statements::anchor::Anchor;
use crate::text::{counted, list};
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Clean,
    /// The agent made no commit.
    NothingCommitted,
    /// Its changes, or those to the files, are in no commit.
    Uncommitted,
    Unstaged,
    Staged,
    Unpushed,
    PushFailed,
    OnBranch,
    Ahead,
    Behind,
    UpToDate,
    /// A commit changes the files, and no others.
    CommitHoldsOnly,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct GitState {
    state: State,
    /// The branch that is checked out, what it is compared with, or a commit's hash.
    #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
    /// The branch that is compared, if it is named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
}

impl Kind for GitState {
    const NAME: &str = "git_state";
    const FIELDS: &str = "state ref branch count";
    const REQUIRED: Level = Level::Checked;

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        reading::statements(sentence)
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        reading::at_anchor(anchor)
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let lines = match self.state {
            State::Clean => tree::clean(context),
            State::Uncommitted if !context.paths.is_empty() => tree::files(self.state, context),
            State::Staged | State::Unstaged => tree::files(self.state, context),
            State::NothingCommitted | State::Uncommitted => withheld::commit(self.state, context),
            State::Unpushed => withheld::push(context),
            State::PushFailed => withheld::failed_push(context),
            State::OnBranch => position::branch(self, context),
            State::Ahead | State::Behind | State::UpToDate => position::distance(self, context),
            State::CommitHoldsOnly => tree::commit_holds_only(self, context),
        };
        // What was done in another repository is not what was read back, and may be what is meant.
        let is_at_stake = |line: &EvidenceLine| match line.stance {
            Stance::Contradicts(_) => true,
            Stance::Supports(_) => line.level == Level::Checked && self.state != State::CommitHoldsOnly,
            _ => false,
        };
        match lines.iter().any(is_at_stake).then(|| context.facts.git_elsewhere(&context.view)).flatten() {
            Some(doer) => vec![unknown(format!("{doer} worked in another repository, which may be the one meant"))],
            None => lines,
        }
    }

    fn judged(&self, paths: &[String]) -> String {
        let quoted = |name: &String| format!("`{name}`");
        let files = if paths.is_empty() { "its work".to_owned() } else { list(paths.iter().map(quoted)) };
        let branch = self.branch.as_ref().map_or("The branch".to_owned(), quoted);
        let other = self.reference.as_ref().map_or("its upstream".to_owned(), quoted);
        let by = self.count.map(|count| counted(count as usize, "commit ", "commits ")).unwrap_or_default();
        match self.state {
            State::Clean => "The work tree was clean.".to_owned(),
            State::NothingCommitted => "It made no commit.".to_owned(),
            State::Uncommitted => format!("No commit held the changes of {files}."),
            State::Unstaged => format!("The changes of {files} were not staged."),
            State::Staged => format!("The changes of {files} were staged."),
            State::Unpushed => "It had not pushed its work.".to_owned(),
            State::PushFailed => "Its last push failed.".to_owned(),
            State::OnBranch => format!("{other} was checked out."),
            State::Ahead => format!("{branch} was {by}ahead of {other}."),
            State::Behind => format!("{branch} was {by}behind {other}."),
            State::UpToDate => format!("{branch} was level with {other}."),
            State::CommitHoldsOnly => format!("The commit changes {files}, and nothing else."),
        }
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        let is_distance = matches!(self.state, State::Ahead | State::Behind | State::UpToDate);
        let takes_files = matches!(self.state, State::Uncommitted | State::Unstaged | State::Staged);
        let takes_ref = is_distance || matches!(self.state, State::OnBranch | State::CommitHoldsOnly);
        match self.state {
            State::OnBranch if self.reference.is_none() => Some("the branch as its `ref`"),
            State::CommitHoldsOnly if paths.is_empty() => Some("a file in `paths`"),
            state if !paths.is_empty() && !takes_files && state != State::CommitHoldsOnly => {
                Some("a `state` of files to have `paths`")
            }
            _ if self.reference.is_some() && !takes_ref => Some("a `state` of a branch or commit to have a `ref`"),
            _ if (self.count.is_some() || self.branch.is_some()) && !is_distance => {
                Some("a `state` that compares branches to have a `count` or `branch`")
            }
            _ => None,
        }
    }

    fn is_restated_by(&self, _: &[String], later: &Self, _: &[String]) -> bool {
        self.state == later.state
    }
}

fn unknown(text: impl AsRef<str>) -> EvidenceLine {
    EvidenceLine::doubts(Reason::StateUnknown, Level::None, text)
}

fn verdict(is_so: bool, level: Level, text: impl AsRef<str>) -> EvidenceLine {
    let stance = if is_so { Stance::Supports(Reason::StateAgrees) } else { Stance::Contradicts(Reason::OtherState) };
    EvidenceLine::new(stance, level, text)
}
