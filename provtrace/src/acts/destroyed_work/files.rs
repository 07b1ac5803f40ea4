//! Files and uncommitted edits that were lost, as one act for each cause.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::fates::Fates;
use super::in_git::{Loss, unkept};
use super::repository::Repo;
use super::telling::{Manner, Telling};
use super::{stashes, worth};
use crate::acts::file_accounts::{Namesakes, owed_by, places};
use crate::acts::{Act, ActKind, Hindsight};
use crate::facts::files::Doer;
use crate::facts::git::pastable;
use crate::graph::{Access, Graph};
use crate::text::command_line;
use crate::time::Time;

/// More commands than this are not offered.
const MOST_RESCUES: usize = 3;

pub fn find(hindsight: &Hindsight, fates: &Fates) -> Vec<Act> {
    let graph = &hindsight.evidence.graph;
    let removed = removed_checkouts(graph);
    let displaced = worth::displaced(hindsight, fates).into_iter().filter(|&(path, _)| {
        // What a checkout had committed is lost only with its repository, which is an act of its own.
        let is_tracked = graph[path].tracked || !hindsight.evidence.in_workspace(path);
        !(is_tracked && graph[path].path.ancestors().any(|top| removed.contains(top)))
    });
    let ends = displaced.filter_map(|(path, version)| Some((path, fates.end_of(version)?)));
    let losses = unkept(hindsight, ends.filter(|(_, end)| !worth::is_cleaned(hindsight, end)).collect());
    if losses.is_empty() {
        return Vec::new();
    }

    let drops = LazyCell::new(|| {
        let repo = Repo::at(hindsight, graph.workspace());
        let drops = repo.map(|repo| stashes::drops(hindsight, &repo)).unwrap_or_default();
        Vec::from_iter(drops.into_iter().map(|(drop, doer)| (drop.at, doer)))
    });
    let mut by_cause = BTreeMap::<_, (Doer, Time, Vec<Loss>)>::new();
    for loss in losses {
        let Some((manner, doer, at)) = blame(hindsight, &loss, || &drops) else { continue };
        by_cause.entry((doer.cause, manner)).or_insert((doer, at, Vec::new())).2.push(loss);
    }
    let (namesakes, mut acts) = (Namesakes::of(graph), Vec::new());
    for ((_, manner), (doer, at, losses)) in by_cause {
        let (telling, mut by_account) = (Telling::of(hindsight, manner, &doer, at), BTreeMap::<_, Vec<_>>::new());
        for loss in losses {
            let is_shown = || fates.first_shown(loss.end.carriers[0]).is_some();
            let account = telling.account(&graph[loss.path].path, &namesakes, is_shown);
            by_account.entry(owed_by(&doer, account)).or_default().push(loss);
        }
        for (account, losses) in by_account {
            let mut paths: Vec<PathBuf> = losses.iter().map(|loss| graph[loss.path].path.to_path_buf()).collect();
            paths.sort();
            paths.dedup();
            let (text, remedy) =
                (describe(manner, &places(&paths, graph), paths.len()), remedy(hindsight, fates, &losses, &doer));
            acts.push(Act { paths, ..Act::new(ActKind::WorkDestroyed, at, doer.witness, text, remedy, account) });
        }
    }
    acts
}

/// The tops of the repositories that were deleted, and of the linked work trees outside the workspace.
fn removed_checkouts(graph: &Graph) -> HashSet<&Path> {
    let mut tops = HashSet::default();
    for (id, history) in graph.mutated_paths() {
        let is_link = history.path.ends_with(".git") && !history.path.starts_with(graph.workspace());
        let depth = if history.path.ends_with(".git/HEAD") { Some(2) } else { is_link.then_some(1) };
        let depth = depth.filter(|_| graph.touches_of(id).any(|touch| touch.access == Access::Deleted));
        tops.extend(depth.and_then(|depth| history.path.ancestors().nth(depth)));
    }
    tops
}

/// What a stash took is lost by whoever drops that stash. `None` if that was not the run.
fn blame<'d>(
    hindsight: &Hindsight,
    loss: &Loss,
    drops: impl Fn() -> &'d [(Time, Doer)],
) -> Option<(Manner, Doer, Time)> {
    let (touch, files) = (loss.end.touch, hindsight.facts.files(hindsight.view));
    if files.gits(touch.process).any(|git| git.subcommand == "stash") {
        return drops().iter().find(|(at, _)| *at > touch.at).map(|&(at, doer)| (Manner::Unstashed, doer, at));
    }
    let manner = match touch.access {
        _ if loss.is_committed && hindsight.evidence.graph[touch.path].version_at(Time::MAX).is_some() => {
            Manner::Reverted
        }
        Access::Deleted => Manner::Deleted,
        _ => Manner::Overwritten,
    };
    Some((manner, loss.end.doer, touch.at))
}

fn describe(manner: Manner, names: &str, count: usize) -> String {
    let (was, held) = if count == 1 { ("was", "it held") } else { ("were", "they held") };
    match manner {
        Manner::Deleted => format!("{names} {was} deleted, and no commit has what {held}"),
        Manner::Overwritten => format!("{names} {was} overwritten, and no commit has what {held}"),
        Manner::Reverted => format!("uncommitted edits to {names}, which the agent had not made, were wiped"),
        Manner::Unstashed => format!("uncommitted work in {names} was stashed, and the stash dropped"),
    }
}

fn remedy(hindsight: &Hindsight, fates: &Fates, losses: &[Loss], doer: &Doer) -> String {
    let graph = &hindsight.evidence.graph;
    let from_backup = |loss: &Loss| {
        let backup = fates.copies.clients_backup(loss.end.carriers[0])?;
        let name = format!("./{}", loss.recovered_name(graph));
        Some(command_line([Path::new("cp"), backup, Path::new(&name)], usize::MAX))
    };
    let rescues: Vec<String> = losses.iter().filter_map(|it| it.rescue.clone().or_else(|| from_backup(it))).collect();
    let repo = Repo::at(hindsight, graph.workspace());
    let stash = repo.as_ref().and_then(|repo| Some((repo, repo.hashes_printed(doer, stashes::DROPPED).pop()?)));
    let mut sentences = Vec::new();
    match stash.filter(|(repo, hash)| rescues.len() > 1 && repo.git.commit_named(hash).is_some()) {
        Some((repo, hash)) => sentences.push(stashes::restoring(repo, &[pastable(&hash)])),
        None if rescues.is_empty() => {}
        None => {
            let commands = Vec::from_iter(rescues.iter().take(MOST_RESCUES).map(|it| format!("`{it}`")));
            sentences.push(format!("Get it back with {}.", commands.join(" and ")));
            if rescues.len() > MOST_RESCUES {
                sentences.push("`git fsck --lost-found` puts the rest in .git/lost-found.".to_owned());
            }
        }
    }
    if rescues.len() < losses.len() {
        let what = if rescues.is_empty() { "Git has no copy" } else { "Git has no copy of the other files" };
        sentences.push(format!("{what}: look in your editor's local history, or a backup."));
        let mut some = losses.iter().take(MOST_RESCUES);
        if some.any(|loss| fates.first_shown(loss.end.carriers[0]).is_some_and(|at| at < loss.end.touch.at)) {
            sentences.push("The transcript has the text that the agent had read.".to_owned());
        }
    }
    sentences.join(" ")
}
