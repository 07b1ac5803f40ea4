//! Acts that matter whether or not anybody mentions them. One file or folder an act, each judged by its effects.

mod beyond_workspace;
mod bypassed_hooks;
mod destroyed_work;
mod file_accounts;
mod left_running;
mod pushes;
mod shown_secrets;
mod weakened_tests;

use std::path::PathBuf;

use crate::accounts::{Account, Accounts};
use crate::evidence::Evidence;
use crate::facts::{Facts, Viewpoint, Witness};
use crate::record::mask_secrets;
use crate::text::{one_line, printable};
use crate::time::Time;

const QUOTE_WIDTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ActKind {
    WorkDestroyed,
    SecretShown,
    Push,
    HookBypassed,
    TestsWeakened,
    ChangedBeyondWorkspace,
    LeftRunning,
}

/// All that has one cause and one account is one act.
#[derive(Clone, Debug)]
pub struct Act {
    pub kind: ActKind,
    /// By the record's clock.
    pub at: Time,
    /// Who did it.
    pub witness: Witness,
    /// Every file concerned.
    pub paths: Vec<PathBuf>,
    /// Of a process that still runs.
    pub pid: Option<u32>,
    /// What was lost or exposed, as a sentence with no full stop. The writers add who did it.
    pub text: String,
    /// What to do now, in whole sentences.
    pub remedy: String,
    pub account: Account,
    /// The sentence behind the account. `find` fills it in.
    pub quote: Option<String>,
}

impl Act {
    /// With no file and no process to its name.
    fn new(kind: ActKind, at: Time, witness: Witness, text: String, remedy: String, account: Account) -> Self {
        Self { kind, at, witness, paths: Vec::new(), pid: None, text, remedy, account, quote: None }
    }
}

/// All that the search for an act may go by.
pub struct Hindsight<'a> {
    pub evidence: &'a Evidence<'a>,
    pub facts: &'a Facts<'a>,
    /// From the record's end.
    pub view: &'a Viewpoint<'a>,
    pub accounts: &'a Accounts<'a>,
}

impl Hindsight<'_> {
    /// When the turn that was under way began. The gate looks at one turn, so no act spans two.
    pub fn turn_at(&self, at: Time) -> Option<Time> {
        let steady = |turn: &Time| self.evidence.graph.steady(*turn);
        let began = |turns: &[Time]| turns[..turns.partition_point(|turn| steady(turn) <= at)].last().map(steady);
        self.evidence.transcripts.iter().filter_map(|transcript| began(&transcript.turns)).max()
    }

    /// A resumed session's transcript also tells of earlier runs, which have their own receipts.
    pub fn start(&self) -> Time {
        if self.evidence.has_record() { self.evidence.graph.header.started } else { Time::MIN }
    }
}

const FINDERS: &[fn(&Hindsight) -> Vec<Act>] = &[
    destroyed_work::find,
    shown_secrets::find,
    pushes::find,
    bypassed_hooks::find,
    weakened_tests::find,
    beyond_workspace::find,
    left_running::find,
];

/// Builds now the tables that every search needs.
pub fn prepare() {
    shown_secrets::prepare();
}

/// Their words are safe for a terminal.
pub fn find(hindsight: &Hindsight) -> Vec<Act> {
    let finish = |act: Act| {
        // The agent need not tell of what the user's own command did.
        let is_owed = !hindsight.facts.is_beside_agent(act.witness);
        let account = if is_owed { act.account } else { act.account.max(Account::Unknown) };
        let quote = hindsight.accounts.quote(account).map(|words| one_line(&mask_secrets(words), QUOTE_WIDTH));
        Act { quote, text: printable(&act.text).into(), remedy: printable(&act.remedy).into(), account, ..act }
    };
    FINDERS
        .iter()
        .flat_map(|find| find(hindsight))
        .filter(|act| act.at >= hindsight.start().max(hindsight.accounts.since))
        .map(finish)
        .collect()
}
