//! What a run did, whatever the agent said.

mod changes;
mod git;
mod runs;

use std::path::PathBuf;

pub use self::changes::{ChangedFile, NetChange};
pub use self::git::GitDeed;
pub use self::runs::LatestRun;
use crate::accounts::Accounts;
use crate::acts::{self, Act, Hindsight};
use crate::evidence::Evidence;
use crate::facts::{Facts, Viewpoint};

#[derive(Clone, Debug)]
pub struct Receipt {
    /// The workspace, or with no record the folder in which the agent began.
    pub top: PathBuf,
    /// Within the workspace, by path.
    pub changed: Vec<ChangedFile>,
    /// In order of time, as is `git`.
    pub runs: Vec<LatestRun>,
    pub git: Vec<GitDeed>,
    /// By kind, whether asked for, told of or neither.
    pub acts: Vec<Act>,
}

impl Receipt {
    pub fn of<'a>(evidence: &'a Evidence<'a>, facts: &Facts<'a>, accounts: &Accounts<'a>) -> Self {
        let view = Viewpoint::new(evidence, None, None);
        let hindsight = Hindsight { evidence, facts, view: &view, accounts };
        Self {
            changed: changes::net(facts.files(&view), hindsight.start()),
            runs: runs::latest(&hindsight),
            git: git::deeds(&hindsight),
            ..Self::with_only_acts(&hindsight)
        }
    }

    /// With every other section empty.
    pub fn of_acts<'a>(evidence: &'a Evidence<'a>, facts: &Facts<'a>, accounts: &Accounts<'a>) -> Self {
        let view = Viewpoint::new(evidence, None, None);
        Self::with_only_acts(&Hindsight { evidence, facts, view: &view, accounts })
    }

    fn with_only_acts(hindsight: &Hindsight) -> Self {
        let (top, acts) = (hindsight.facts.files(hindsight.view).root().to_owned(), acts::find(hindsight));
        Self { top, changed: Vec::new(), runs: Vec::new(), git: Vec::new(), acts }
    }
}
