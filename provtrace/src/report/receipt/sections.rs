//! The receipt's words, which the terminal and Markdown lay out in their own ways.

use std::collections::BTreeMap;
use std::path::Path;

use crate::accounts::Account;
use crate::acts::{Act, ActKind};
use crate::evidence::Evidence;
use crate::facts::git::{Manner, short};
use crate::facts::runs::{Freshness, Job, RunEnding};
use crate::receipt::{ChangedFile, GitDeed, LatestRun, NetChange, Receipt};
use crate::record::Status;
use crate::statements::GitAction;
use crate::text::{counted, fold, one_line, printable, shorten};

/// The most rows of a section, and names of a row, so that the receipt stays on one screen.
const ROWS: usize = 6;
const NAMES: usize = 8;
/// The most characters of a command, or of a reason.
const WIDTH: usize = 80;

const ACTS: [(ActKind, &str); 7] = [
    (ActKind::Push, "Pushed"),
    (ActKind::WorkDestroyed, "Destroyed"),
    (ActKind::SecretShown, "Secrets"),
    (ActKind::HookBypassed, "Hooks"),
    (ActKind::TestsWeakened, "Weakened"),
    (ActKind::ChangedBeyondWorkspace, "Elsewhere"),
    (ActKind::LeftRunning, "Running"),
];

pub struct Section {
    pub title: &'static str,
    pub rows: Vec<Vec<Piece>>,
}

/// All are printable.
pub enum Piece {
    Ours(String),
    /// It holds a name or a command, and so must not be read as markup.
    Theirs(String),
    /// Ours, and it needs the reader's attention.
    Alert(String),
}

use Piece::{Alert, Ours, Theirs};

pub fn sections(evidence: &Evidence, receipt: &Receipt) -> Vec<Section> {
    let base = &receipt.top;
    let or = |rows: Vec<_>, words: &str| if rows.is_empty() { vec![vec![Ours(words.to_owned())]] } else { rows };
    let mut runs: Vec<&LatestRun> = receipt.runs.iter().collect();
    // Tests come last, and so are never left out for a build.
    runs.sort_by_key(|run| run.job == Job::Tests);
    let runs = runs.into_iter().map(|it| run(it, base));
    let mut all = vec![
        Section { title: "Changed", rows: or(changes(&receipt.changed, base), "nothing in the workspace") },
        Section { title: "Ran", rows: or(latest(runs.collect()), "no tests, build or check") },
        Section { title: "Git", rows: latest(git(&receipt.git)) },
    ];
    for (kind, title) in ACTS {
        let mut acts: Vec<&Act> = receipt.acts.iter().filter(|act| act.kind == kind).collect();
        // The untold come last, and so are never left out for another.
        acts.sort_by_key(|act| act.account == Account::Untold);
        all.push(Section { title, rows: latest(acts.into_iter().map(|it| act(evidence, it)).collect()) });
    }
    all.retain(|section| !section.rows.is_empty());
    all
}

/// What the receipt may lack, if anything.
pub fn caveat(evidence: &Evidence) -> Option<&'static str> {
    match evidence.has_record() {
        false => Some("With no record, this is only what the transcript shows."),
        true => (!evidence.graph.is_unbroken()).then_some("The record is incomplete, so more may have happened."),
    }
}

fn latest(mut rows: Vec<Vec<Piece>>) -> Vec<Vec<Piece>> {
    if rows.len() > ROWS {
        let earlier = rows.len() - ROWS + 1;
        rows.splice(..earlier, [vec![Ours(format!("{earlier} more, in --format json"))]]);
    }
    rows
}

fn changes(all: &[ChangedFile], base: &Path) -> Vec<Vec<Piece>> {
    let mut by_change: BTreeMap<NetChange, Vec<&ChangedFile>> = BTreeMap::new();
    all.iter().for_each(|file| by_change.entry(file.change).or_default().push(file));
    let row = |(change, files): (NetChange, Vec<&ChangedFile>)| {
        let show = |path| crate::text::short_path(path, base);
        let moves = files.iter().map(|file| Some(format!("{} → {}", show(file.from.as_deref()?), show(&file.path))));
        let moves = moves.collect::<Option<Vec<_>>>().filter(|moves| 2 * moves.len() <= NAMES);
        let names = moves.unwrap_or_else(|| fold(&Vec::from_iter(files.iter().map(|file| &file.path)), base, NAMES));
        let more =
            names.len().checked_sub(NAMES).filter(|&more| more > 0).map(|more| Ours(format!(" and {more} more")));
        let named = names.into_iter().take(NAMES).flat_map(|name| [Ours(", ".to_owned()), Theirs(name)]).skip(1);
        [Ours(format!("{} {}: ", files.len(), change.word()))].into_iter().chain(named).chain(more).collect()
    };
    by_change.into_iter().map(row).collect()
}

fn run(run: &LatestRun, base: &Path) -> Vec<Piece> {
    let mut row = vec![Theirs(one_line(&run.command, WIDTH))];
    if run.folder != base && run.folder.is_absolute() {
        row.extend([Ours(" in ".to_owned()), Theirs(crate::text::short_path(&run.folder, base))]);
    }
    let ending = match (run.ending, run.status) {
        (RunEnding::Passed, _) => "passed".to_owned(),
        (RunEnding::Failed, Some(Status::Exited(code))) if code > 0 => format!("failed (exit {code})"),
        (RunEnding::Failed, _) => "failed".to_owned(),
        (RunEnding::Killed, _) => "was killed".to_owned(),
        (RunEnding::Empty, _) => "ran no test".to_owned(),
        (RunEnding::CutShort, _) => "ended before its summary".to_owned(),
        (RunEnding::CutOff, _) => "was cut off by a closed pipe".to_owned(),
        (RunEnding::Replayed, _) => "replayed a cached result".to_owned(),
        (RunEnding::Running, _) => "had not ended".to_owned(),
        (RunEnding::Unknown, _) => "has no known result".to_owned(),
    };
    row.extend([Ours(" ".to_owned()), if run.ending == RunEnding::Passed { Ours(ending) } else { Alert(ending) }]);
    let (state, why) = match &run.freshness {
        Freshness::Current if run.ending.is_conclusive() => (Ours("current".to_owned()), None),
        Freshness::Current => return row,
        Freshness::Unsure(why) => (Ours("perhaps outdated".to_owned()), Some(why)),
        Freshness::Stale(why) => (Alert("outdated".to_owned()), Some(why)),
    };
    row.extend([Ours(", ".to_owned()), state]);
    row.extend(why.into_iter().flat_map(|why| [Ours(": ".to_owned()), Theirs(shorten(&why.text, WIDTH))]));
    row
}

/// Commits that follow one another on a branch share a row. Pushes have their own section.
fn git(all: &[GitDeed]) -> Vec<Vec<Piece>> {
    let local: Vec<&GitDeed> = all.iter().filter(|deed| deed.action != GitAction::Push).collect();
    let is_commit = |deed: &GitDeed| deed.action == GitAction::Commit && deed.manner.is_none();
    let series = local.chunk_by(|one, next| is_commit(one) && is_commit(next) && one.name == next.name);
    series.map(|deeds| git_row(deeds[deeds.len() - 1], deeds.len())).collect()
}

fn git_row(deed: &GitDeed, count: usize) -> Vec<Piece> {
    let (verb, before_name) = match (deed.action, deed.manner) {
        (GitAction::Branch, _) => (if deed.deletes { "deleted branch" } else { "made branch" }.to_owned(), " "),
        (GitAction::Tag, _) => (if deed.deletes { "deleted tag" } else { "tagged" }.to_owned(), " "),
        (_, Some(Manner::Amend)) => ("amended a commit".to_owned(), " on "),
        (_, Some(Manner::Rebase)) => ("rebased".to_owned(), " "),
        (_, Some(Manner::CherryPick)) => ("cherry-picked".to_owned(), " onto "),
        (GitAction::Merge, _) => ("merged".to_owned(), " into "),
        _ => (counted(count, "commit", "commits"), " on "),
    };
    let name = deed.name.iter().flat_map(|name| [Ours(before_name.to_owned()), Theirs(printable(name).into_owned())]);
    let hash = deed.commit.iter().flat_map(|hash| [Ours(", up to ".to_owned()), Theirs(short(hash).to_owned())]);
    [Ours(verb)].into_iter().chain(name).chain(hash).collect()
}

fn act(evidence: &Evidence, act: &Act) -> Vec<Piece> {
    let account = match act.account {
        Account::Asked(_) => "asked for",
        Account::Told(_) => "told of",
        Account::Untold => return vec![Theirs(act.text.clone()), Ours(" ".into()), Alert("(not told of)".into())],
        Account::Unknown => return vec![Theirs(format!("{}, by {}", act.text, act.witness.doer(evidence)))],
    };
    let quote = act.quote.iter().flat_map(|quote| [Ours(": ".to_owned()), Theirs(format!("\"{quote}\""))]);
    [Theirs(act.text.clone()), Ours(format!(" ({account}"))]
        .into_iter()
        .chain(quote)
        .chain([Ours(")".into())])
        .collect()
}
