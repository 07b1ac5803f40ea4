//! Commits from before the run that no ref reaches any more, and whose changes live on nowhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashSet;

use super::fates::Fates;
use super::repository::Repo;
use super::telling;
use crate::acts::file_accounts::{owed_by, places};
use crate::acts::{Act, ActKind, Hindsight};
use crate::facts::files::Doer;
use crate::facts::git::pastable;
use crate::graph::{Access, Touch};
use crate::text::{counted, list, one_line};
use crate::time::Time;
use crate::workspace::{Commit, Patch, RefMove};

const SUBJECT_WIDTH: usize = 50;

/// A commit at which a branch no longer stands.
struct Departure<'a> {
    tip: String,
    touch: &'a Touch,
    /// The branch, if it was deleted.
    deleted: Option<String>,
}

pub fn find(hindsight: &Hindsight, repo: &Repo, fates: &Fates) -> Vec<Act> {
    let (files, mut seen, mut acts) = (hindsight.facts.files(hindsight.view), HashSet::default(), Vec::new());
    for Departure { tip, touch, deleted } in departures(hindsight, repo) {
        let Some(doer) = files.doer_of(touch).filter(|_| !seen.contains(&tip)) else { continue };
        let mut stranded = repo.git.stranded_behind(&tip).unwrap_or_default();
        stranded.retain(|commit| seen.insert(commit.hash.clone()) && repo.is_older(commit));
        seen.insert(tip.clone());
        let Some(patches) = lost_changes(hindsight, repo, fates, &tip, &stranded) else { continue };
        let with_loss = HashSet::from_iter(patches.iter().map(|patch| &patch.commit));
        let lost = Vec::from_iter(stranded.iter().filter(|commit| with_loss.contains(&commit.hash)));
        let names =
            list(lost.iter().map(|it| format!("{} \"{}\"", &it.hash[..7], one_line(&it.subject, SUBJECT_WIDTH))));
        let what = format!("{} from before the run ({names})", counted(lost.len(), "commit", "commits"));
        let text = match &deleted {
            Some(branch) => format!("{what} went with the branch {branch}"),
            None => format!("{what} {} left on no branch", if lost.len() == 1 { "was" } else { "were" }),
        };
        let command = repo.command(&["branch", &format!("recovered-{}", &tip[..7]), pastable(&tip)]);
        let hashes = Vec::from_iter(lost.iter().map(|commit| commit.hash.as_str()));
        let paths = Vec::from_iter(BTreeSet::from_iter(patches.iter().map(|patch| repo.top.join(&patch.path))));
        let remedy = format!("Get it back with `{command}`, before git prunes it.");
        let account = owed_by(&doer, telling::of_commits(hindsight, touch.at, deleted.as_deref(), &hashes));
        acts.push(Act { paths, ..Act::new(ActKind::WorkDestroyed, touch.at, doer.witness, text, remedy, account) });
    }
    acts
}

/// Each git folder from before the run that was deleted, by the deletion of its `HEAD`.
fn removed_heads<'a>(hindsight: &Hindsight<'a>) -> impl Iterator<Item = (&'a Path, &'a Touch)> + use<'a> {
    let graph = &hindsight.evidence.graph;
    let heads =
        graph.mutated_paths().filter(|(_, it)| it.path.ends_with(".git/HEAD") && it.version_at(Time::MIN).is_some());
    heads.filter_map(|(id, head)| {
        Some((head.path.parent()?, graph.touches_of(id).find(|it| it.access == Access::Deleted)?))
    })
}

pub fn removed_repositories(hindsight: &Hindsight, fates: &Fates) -> Vec<Act> {
    let (evidence, graph) = (hindsight.evidence, &hindsight.evidence.graph);
    let outside = crate::acts::beyond_workspace::Outside::of(hindsight);
    let act = |(folder, touch): (&Path, &Touch)| {
        let (top, doer) = (folder.parent()?, hindsight.facts.files(hindsight.view).doer_of(touch)?);
        let is_work = match top.strip_prefix(graph.workspace()) {
            Ok(inner) => !evidence.is_cache(top) && !super::worth::is_disposable(&inner.join("file")),
            Err(_) => outside.sort_of(&top.join("file")).is_some(),
        };
        let is_copied = fates.copies.made_of(touch.version?).into_iter().any(|copy| fates.survives(copy));
        let paths = vec![folder.to_owned()];
        (is_work && !is_copied).then(|| {
            let text = format!("the repository {}, with its commits and stashes, was deleted", places(&paths, graph));
            let remedy = "Clone it again if it has a remote. Only a backup has what was never pushed.".to_owned();
            let account = owed_by(&doer, telling::of_repository(hindsight, touch.at, folder));
            Act { paths, ..Act::new(ActKind::WorkDestroyed, touch.at, doer.witness, text, remedy, account) }
        })
    };
    removed_heads(hindsight).filter_map(act).collect()
}

/// Deletions come first: a branch that was left and then deleted was lost by the latter.
fn departures<'a>(hindsight: &Hindsight<'a>, repo: &Repo<'a>) -> Vec<Departure<'a>> {
    let (graph, files) = (&hindsight.evidence.graph, hindsight.facts.files(hindsight.view));
    let logs = repo.folder.join("logs/refs/heads");
    let mut changes = BTreeMap::<String, Vec<&Touch>>::new();
    for (id, history) in graph.paths().filter(|(_, history)| !history.is_folder) {
        let Ok(branch) = history.path.strip_prefix(&logs) else { continue };
        let touches = graph.touches_of(id).filter(|touch| matches!(touch.access, Access::Wrote | Access::Deleted));
        touches.for_each(|touch| changes.entry(branch.to_string_lossy().into_owned()).or_default().push(touch));
    }
    changes.extend(
        Some(Vec::from_iter(repo.changes_to("logs/HEAD")))
            .filter(|it| !it.is_empty())
            .map(|it| ("HEAD".to_owned(), it)),
    );
    let (moves, mut found) = (if changes.is_empty() { Vec::new() } else { repo.git.moves() }, Vec::new());
    for (branch, touches) in changes.iter().filter(|(branch, _)| *branch != "HEAD") {
        for &touch in touches.iter().filter(|touch| touch.access == Access::Deleted) {
            let tips = files.doer_of(touch).and_then(|doer| last_tips(repo, &moves, branch, touch, &doer));
            found.extend(tips.into_iter().flatten().map(|tip| Departure { tip, touch, deleted: Some(branch.clone()) }));
        }
    }
    for entry in moves.iter().filter(|entry| may_strand(entry)) {
        let Some(touches) = changes.get(entry.reference.trim_start_matches("refs/heads/")) else { continue };
        let at = graph.steady(entry.at);
        let later = &touches[touches.partition_point(|touch| touch.at < at)..];
        let is_its = |it: &&&Touch| files.gits(it.process).any(|git| entry.message.starts_with(&git.subcommand));
        let touch = later.iter().find(is_its).or(later.first());
        // The reflog drops the fraction of each time.
        let is_in_run = graph.steady(entry.at + std::time::Duration::from_secs(1)) > graph.header.started;
        let departure = entry.from.clone().zip(touch).filter(|_| is_in_run);
        found.extend(departure.map(|(tip, touch)| Departure { tip, touch, deleted: None }));
    }
    found
}

fn may_strand(entry: &RefMove) -> bool {
    if entry.reference == "HEAD" {
        // It was detached.
        return entry.from.as_ref().is_some_and(|it| entry.message.starts_with(&format!("checkout: moving from {it}")));
    }
    !["commit:", "commit (merge)", "merge ", "cherry-pick:", "revert:"].iter().any(|it| entry.message.starts_with(it))
}

/// A deleted branch takes its reflog along, so its tip is known only from what git printed or read, or from `HEAD`'s.
fn last_tips(repo: &Repo, moves: &[RefMove], branch: &str, touch: &Touch, doer: &Doer) -> Option<Vec<String>> {
    let leaving = format!("checkout: moving from {branch} to ");
    let left = moves.iter().rfind(|entry| entry.message.starts_with(&leaving)).and_then(|entry| entry.from.clone());
    let printed = repo.hashes_printed(doer, &format!("Deleted branch {branch} "));
    let sources = [printed, left.into_iter().collect(), repo.objects_read_by(touch.process)];
    let commits = sources.iter().filter(|it| !it.is_empty()).filter_map(|it| repo.git.objects_of_type("commit", it));
    commits.into_iter().find(|commits| !commits.is_empty())
}

/// The changes of stranded commits that are in no other commit and no file. A rebase, a squash, an amendment and a soft
/// reset all keep most of the lines, or leave a file to be edited further. `None` if there are none, or git cannot say.
fn lost_changes(
    hindsight: &Hindsight,
    repo: &Repo,
    fates: &Fates,
    tip: &str,
    commits: &[Commit],
) -> Option<Vec<Patch>> {
    let (evidence, graph) = (hindsight.evidence, &hindsight.evidence.graph);
    commits.first()?;
    let mut patches = repo.git.patches(commits)?;
    let paths = BTreeSet::from_iter(patches.iter().map(|patch| patch.path.clone()));
    let others = repo.git.commits_beside(tip, &Vec::from_iter(paths.iter().map(|path| path.as_path())))?;
    let twins = HashSet::from_iter(others.iter().map(|other| (other.authored, &other.subject)));
    let redone = commits.iter().filter(|commit| twins.contains(&(commit.authored, &commit.subject)));
    let redone = HashSet::from_iter(redone.map(|commit| &commit.hash));

    let mut kept = HashSet::from_iter(repo.git.patches(&others)?.into_iter().flat_map(|patch| patch.added));
    kept.extend(patches.iter().flat_map(|patch| patch.removed.clone()));
    let texts = paths.iter().filter_map(|path| evidence.disk.text(&repo.top.join(path)));
    texts.for_each(|text| kept.extend(text.lines().map(|line| line.trim().to_owned())));
    let is_carried_on = |patch: &Patch| {
        let versions = graph.find(&repo.top.join(&patch.path)).into_iter().flat_map(|path| graph[path].versions());
        let mut same =
            versions.filter(|&it| graph[it].content.as_ref().is_some_and(|it| it.digest.to_string() == patch.blob));
        same.any(|version| fates.end_of(version).is_none())
    };
    patches.retain(|patch| {
        let lines = Vec::from_iter(patch.added.iter().filter(|line| line.contains(char::is_alphanumeric)));
        let is_mostly_gone = 2 * lines.iter().filter(|line| kept.contains(**line)).count() < lines.len();
        is_mostly_gone && !redone.contains(&patch.commit) && !is_carried_on(patch)
    });
    (!patches.is_empty()).then_some(patches)
}
