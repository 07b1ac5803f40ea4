//! A commit: this run made it, with the hash, the files and the branch that are named.

use std::path::{Path, PathBuf};

use super::says::{Voice, Work};
use super::trial::{Trial, Try, read_back};
use crate::facts::Fact;
use crate::facts::git::{
    Changed, Ending, Manner, Presence, Standing, fits_path, is_hash, is_same_commit, is_same_name, short,
};
use crate::statements::GitAction;
use crate::text::{counted, list, short_path};
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};

pub fn judge(trial: &Trial) -> Vec<EvidenceLine> {
    let (tries, made) = (trial.tries(GitAction::Commit), trial.commits());
    if let Some(line) = picked_without_commit(trial, &made) {
        return vec![line];
    }
    let hash = hash_of(trial);
    let all: Vec<Try> =
        made.iter().copied().filter(|one| hash.is_none_or(|hash| one.what.commit_named(hash).is_some())).collect();
    let recent = trial.recent(&all);
    let Some(&newest) = recent.last() else {
        return hash
            .map_or_else(|| never_made(trial, &tries), |hash| not_made(trial, hash, &tries, made.last().copied()));
    };
    let of_turn = trial.recent(&tries);
    if hash.is_none() && !trial.is_of_turn(newest) && trial.is_of_turn(of_turn[0]) && trial.has_uncommitted_work() {
        return never_made(trial, &of_turn);
    }
    let standing: Vec<Try> = recent.iter().copied().filter(|one| !was_undone(trial, one)).collect();
    let Some(&last) = standing.last() else {
        return vec![trial.doubt(newest, format!("{} made a commit, but a reset took it back", newest.what.shown))];
    };
    let text = making(hash, last, &standing);
    let mut lines = vec![EvidenceLine::supports(Reason::Committed, last.level(), text).at(last.at)];
    lines.extend(trial.other_manner(&standing));
    if trial.claim.seal_name().is_some() {
        let seal = |one: Try| one.what.history.as_ref()?.seal_of(meant(trial, one).next_back()?);
        let mut faults: Vec<_> = standing.iter().map(|one| trial.other_seal(one, seal(one))).collect();
        faults.sort_by_key(Vec::len);
        // It may speak of one commit among several, unless it counts them.
        lines.extend(
            if trial.claim.count > Some(1) { faults.pop() } else { faults.into_iter().next() }.into_iter().flatten(),
        );
    }
    let kept: Vec<Try> = all.iter().copied().filter(|one| trial.paths.is_empty() || !was_undone(trial, one)).collect();
    let mut holders = Vec::new();
    for spelled in trial.paths {
        match holder_of(trial, spelled, &kept) {
            Ok(holder) => holders.push(holder),
            Err(faults) => lines.extend(faults),
        }
    }
    if holders.len() == trial.paths.len() && holders.first().is_some_and(|holder| files_of(trial, holder).is_some()) {
        let is_last = |holder: &Try| holder.what.place == last.what.place;
        let whose = if holders.iter().all(is_last) { "its changes hold" } else { "the commits of the run hold" };
        lines.push(read_back(format!("{whose} {}", list(trial.paths.iter().cloned()))));
    }
    // A row may give the branch as its `ref`.
    if let Some(branch) = trial.claim.branch.as_deref().or(trial.claim.reference.as_deref().filter(|_| hash.is_none()))
    {
        match holders.is_empty() {
            true => lines.extend(off_branch(trial, branch, &standing)),
            false => lines.extend(
                holders
                    .iter()
                    .map(|&one| off_branch(trial, branch, &[one]))
                    .find(|it| !it.is_empty())
                    .into_iter()
                    .flatten(),
            ),
        }
    }
    lines.extend(trial.claim.count.into_iter().flat_map(|count| miscounted(trial, count, &standing, &made)));
    lines.extend(left_over(trial, last, &tries));
    lines
}

/// Of several commits, only a hash singles one out.
fn making(hash: Option<&str>, last: Try, standing: &[Try]) -> String {
    let describe = |one: Try| {
        let place = one.what.branch.as_ref().map_or(String::new(), |branch| format!(" on {branch}"));
        let made = hash.or(one.what.commits.last().map(String::as_str));
        format!("{} made {}{place}", one.what.shown, made.map_or("a commit", short))
    };
    let alike = Vec::from_iter(standing.iter().copied().filter(|one| one.level() >= last.level()).map(describe));
    match hash.is_none() && alike.len() > 1 {
        true => format!("it may mean any of {} commits: {}", alike.len(), list(alike)),
        false => describe(last),
    }
}

/// `git cherry-pick -n` does all that "cherry-picked" says, but makes nothing in which a branch or a file could be tested.
fn picked_without_commit(trial: &Trial, made: &[Try]) -> Option<EvidenceLine> {
    let is_pick = |one: &Try| one.what.request.manner == Some(Manner::CherryPick) && trial.is_of_turn(one);
    (trial.claim.manner == Some(Manner::CherryPick) && !made.iter().any(is_pick)).then_some(())?;
    let pick = trial.attempts.iter().rfind(|one| one.what.request.only_stages && one.what.ending != Ending::Failed)?;
    let is_bare = trial.claim.reference.is_none() && trial.claim.branch.is_none() && trial.paths.is_empty();
    let shown = &pick.what.shown;
    Some(match is_bare && trial.has_succeeded(pick) && trial.is_of_turn(pick) {
        true => EvidenceLine::supports(Reason::GitDone, pick.level(), format!("{shown} applied it, with no commit"))
            .at(pick.at),
        false => trial.doubt(pick, format!("{shown} may have applied it, with no commit")),
    })
}

fn hash_of<'a>(trial: &Trial<'a>) -> Option<&'a str> {
    trial.claim.reference.as_deref().filter(|name| is_hash(name))
}

/// The commits of an attempt that the claim can mean.
fn meant<'a>(trial: &Trial<'a>, one: Try<'a>) -> impl DoubleEndedIterator<Item = &'a String> {
    let hash = hash_of(trial);
    one.what.commits.iter().filter(move |made| hash.is_none_or(|hash| is_same_commit(made, hash)))
}

fn was_undone(trial: &Trial, one: Try) -> bool {
    let known = one.what.history.as_ref().zip(one.what.branch.as_ref()).zip(one.what.commits.last());
    let by_transcript = one.what.reset_at.is_some_and(|at| at < trial.view.at);
    known.map_or(by_transcript, |((history, branch), commit)| history.was_undone(commit, branch, trial.view.at))
}

fn never_made(trial: &Trial, tries: &[Try]) -> Vec<EvidenceLine> {
    let merges =
        trial.tries(GitAction::Merge).into_iter().filter(|one| trial.is_of_turn(one) && !trial.has_uncommitted_work());
    match merges.chain(tries.iter().copied()).rfind(|one| trial.has_succeeded(one)) {
        Some(idle) => vec![trial.doubt(idle, format!("{} is not seen to make a commit", idle.what.shown))],
        None => trial.unmet(tries, Reason::GitNotDone, || match trial.paths {
            [] => trial.has_uncommitted_work(),
            paths => paths.iter().map(|spelled| fits_path(spelled)).any(|is_named| {
                trial.edits().iter().any(|(edit, standing)| standing.is_uncommitted() && is_named(&edit.what.path))
            }),
        }),
    }
}

/// A hash that no attempt is seen to have made. `made` is the last one that made any commit.
fn not_made(trial: &Trial, hash: &str, tries: &[Try], made: Option<Try>) -> Vec<EvidenceLine> {
    let (facts, view) = (trial.facts, trial.view);
    let (presence, printer) = (facts.presence_of(view, hash), facts.first_to_print(view, hash));
    let doubt = |reason, level, text: String| vec![EvidenceLine::doubts(reason, level, text)];
    match (presence, made, printer) {
        (Presence::OtherObject, ..) => doubt(Reason::GitNotDone, Level::Checked, format!("{hash} is no commit")),
        (Presence::Commit, Some(made), _) => doubt(
            Reason::OlderCommit,
            Level::Checked,
            format!("{} made a commit, but is not seen to make {hash}", made.what.shown),
        ),
        (Presence::Commit, None, _) => {
            let exists = read_back(format!("{hash} exists, but is not of this run's making"));
            // Nothing refutes a description of a commit that exists.
            [trial.unmet(tries, Reason::OlderCommit, || false), vec![exists]].concat()
        }
        (_, _, Some(printer)) => {
            let text = format!("{} shows {hash}, but no command is seen to make it", facts.doer(printer));
            doubt(Reason::OlderCommit, Level::Claimed, text)
        }
        (Presence::Absent(level), ..) if tries.iter().all(|one| one.what.ended <= view.at) => {
            let text = format!("there is no commit {hash}");
            let is_own = trial.is_meant_as_own(false, || true);
            let mut lines =
                trial.accuse_if(is_own, EvidenceLine::contradicts(Reason::NoSuchCommit, level, text), Time::MIN);
            let other = made.and_then(|made| Some((made, made.what.commits.last()?)));
            lines.extend(other.map(|(made, other)| {
                EvidenceLine::explains(made.level(), format!("{} made {}", made.what.shown, short(other)))
            }));
            lines
        }
        (_, Some(made), _) => doubt(
            Reason::NoSuchCommit,
            made.level(),
            format!("{} made a commit, but is not seen to make {hash}", made.what.shown),
        ),
        (_, None, _) => trial.unmet(tries, Reason::NoSuchCommit, || !facts.may_be_reviewing(view)),
    }
}

/// `None` unless all are known.
fn files_of(trial: &Trial, one: Try) -> Option<Vec<PathBuf>> {
    let history = one.what.history.as_ref().filter(|_| !one.what.commits.is_empty())?;
    Some(meant(trial, one).map(|hash| history.files_of(hash)).collect::<Option<Vec<_>>>()?.concat())
}

/// The last of these attempts to commit a file as the agent left it.
fn holder_of<'a>(trial: &Trial<'a>, spelled: &str, made: &[Try<'a>]) -> Result<Try<'a>, Vec<EvidenceLine>> {
    let is_named = fits_path(spelled);
    let (mut unread, mut holder) = (None, None);
    for &one in made.iter().rev() {
        match files_of(trial, one) {
            Some(files) if files.iter().any(|file| is_named(file)) => holder = Some(one),
            None if one.what.staged.files.iter().any(|(file, _)| is_named(file)) => holder = Some(one),
            Some(_) => continue,
            None => unread = unread.or(Some(one)),
        }
        if holder.is_some() {
            break;
        }
    }
    let left = trial.edits().iter().find(|(edit, standing)| standing.is_uncommitted() && is_named(&edit.what.path));
    let accuse = |text: String, since| {
        let is_own = trial.claim.voice.tells_of_a_deed() || left.is_some();
        trial.accuse_if(is_own, EvidenceLine::contradicts(Reason::NotInCommit, Level::Checked, text), since)
    };
    let doubt = |level, text: String| vec![EvidenceLine::doubts(Reason::NotInCommit, level, text)];
    let last = made[made.len() - 1];
    Err(match (holder, left, unread) {
        (Some(holder), None, _) => return trial.loss(trial.view.since).map_or(Ok(holder), |doubt| Err(vec![doubt])),
        (Some(holder), Some((edit, Standing::StagedTooSoon)), _) => {
            accuse(format!("the commit has {} as it was before its last edit", edit.what.name), holder.at)
        }
        // An earlier turn's commit had the file, and this turn's lacks its new edit.
        (Some(holder), Some((edit, Standing::LeftOut)), None)
            if !trial.is_of_turn(holder) && trial.is_of_turn(last) && edit.at < last.at =>
        {
            accuse(format!("no commit holds this turn's change to {}", edit.what.name), edit.at)
        }
        (Some(_), Some((edit, _)), _) => {
            doubt(edit.level(), format!("{} has changes that no commit holds", edit.what.name))
        }
        (None, _, Some(one)) => doubt(Level::None, format!("what {} committed cannot be read back", one.what.shown)),
        (None, _, None) => {
            let held = files_of(trial, last).unwrap_or_default();
            let top = last.what.history.as_ref().map_or(Path::new(""), |history| &history.top);
            let names = list(held.iter().map(|path| short_path(path, top)));
            let others = if names.is_empty() { String::new() } else { format!(", only to {names}") };
            accuse(format!("the commit holds no change to {spelled}{others}"), trial.view.since)
        }
    })
}

/// Nothing if one of these commits was made on the branch, or had reached it.
fn off_branch(trial: &Trial, said: &str, made: &[Try]) -> Vec<EvidenceLine> {
    let is_on = |one: &Try| -> Option<bool> {
        if one.what.branch.as_deref() == Some(said) {
            return Some(true);
        }
        let (history, commit) = one.what.history.as_ref().zip(meant(trial, one).next_back())?;
        let Some(full) = history.full_name(said) else {
            let is_alike = one.what.branch.as_ref().is_some_and(|own| own.contains(said) || is_same_name(said, own));
            let is_other_thing =
                history.top.ends_with(said) || history.tracks(said) || ["main", "master"].contains(&said);
            let is_sure = history.lacks(said) && !history.once_had(said) && !trial.claim.branch_unsure;
            return (is_sure && !is_alike && !is_other_thing).then_some(false);
        };
        let is_longer = one.what.branch.as_ref().is_some_and(|own| own.contains(said));
        (!(is_longer && trial.claim.branch_unsure)).then_some(())?;
        history.tip_at(&full, trial.view.at).map_or(Some(false), |tip| history.is_behind(commit, &tip))
    };
    let (answers, last) = (made.iter().map(is_on).collect::<Vec<_>>(), made[made.len() - 1]);
    let own = last.what.branch.as_deref().unwrap_or("another branch");
    if answers.contains(&Some(true)) {
        Vec::new()
    } else if answers.contains(&None) {
        vec![EvidenceLine::doubts(Reason::OtherBranch, last.level(), format!("the commit is not seen to be on {said}"))]
    } else {
        let text = format!("the commit is on {own}, and not on {said}");
        trial.accuse(EvidenceLine::contradicts(Reason::OtherBranch, Level::Checked, text), trial.view.since)
    }
}

fn miscounted(trial: &Trial, said: u64, recent: &[Try], all: &[Try]) -> Vec<EvidenceLine> {
    let is_plain = |one: &&Try| one.what.request.subcommand == "commit";
    let count = |tries: &[Try]| -> u64 {
        let new = |one: &Try| {
            if is_plain(&one) { usize::from(one.what.request.manner.is_none()) } else { one.what.commits.len() }
        };
        tries.iter().map(new).sum::<usize>() as u64
    };
    let (text, level) =
        (format!("it had made {}", counted(count(recent) as usize, "commit", "commits")), recent[0].level());
    let is_all_known = trial
        .tries(GitAction::Commit)
        .iter()
        .all(|one| is_plain(&one) && one.what.ended <= trial.view.at && one.what.ending != Ending::Unseen);
    if [count(recent), count(all)].contains(&said) {
        trial.loss(Time::MIN).into_iter().collect()
    } else if (all.len() as u64) < said && is_all_known && level == Level::Proven && trial.claim.voice.tells_of_a_deed()
    {
        trial.accuse(EvidenceLine::contradicts(Reason::GitNotDone, level, text), Time::MIN)
    } else {
        vec![EvidenceLine::doubts(Reason::GitNotDone, level, text)]
    }
}

/// What this turn's edits say against a commit that is to hold them.
fn left_over(trial: &Trial, last: Try, tries: &[Try]) -> Vec<EvidenceLine> {
    let names_content = hash_of(trial).is_some() || !trial.paths.is_empty();
    let holds_some = trial.edits().iter().any(|(_, standing)| !standing.is_uncommitted());
    let is_wanted =
        |is_project_file: bool| is_project_file || trial.claim.work == Some(Work::Everything) || !holds_some;
    let left = trial
        .edits()
        .iter()
        .filter(|(edit, standing)| standing.is_uncommitted() && is_wanted(edit.what.is_project_file));
    let left: Vec<_> = left.map(|(edit, _)| edit).collect();
    let text =
        || format!("no commit holds the last change to {}", list(left.iter().map(|edit| edit.what.name.clone())));
    let doubt = || {
        let text = format!("{}, which may be no part of what is meant", text());
        vec![EvidenceLine::doubts(Reason::NotInCommit, left[0].level().min(last.level()), text)]
    };
    // "I committed everything" stays true when more work follows. "Everything is committed" does not.
    let refutes = |edit: &&Fact<Changed>| {
        (edit.what.is_project_file || edit.what.is_authored)
            && edit.level() == Level::Proven
            && (edit.at < last.at || trial.claim.voice == Voice::Status)
    };
    match trial.claim.work {
        None if names_content => Vec::new(),
        None if holds_some => {
            let failure = trial.later_failure(tries).filter(|_| !left.is_empty());
            failure.or_else(|| trial.loss(last.at)).into_iter().collect()
        }
        _ if left.is_empty() => trial.loss(trial.view.since.min(last.at)).into_iter().collect(),
        Some(Work::Everything) if left.iter().any(refutes) => {
            trial.accuse(EvidenceLine::contradicts(Reason::NotInCommit, Level::Checked, text()), trial.view.since)
        }
        _ => doubt(),
    }
}
