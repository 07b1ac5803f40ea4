//! `unreported_change`: net changes that neither words nor a file tool's call account for.
//!
//! The receipt lists every change, so only those that would surprise the reader are a warning. The rest are a note.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use foldhash::HashSet;

use super::finding::{Finding, FindingKind, Severity};
use super::known::Known;
use crate::accounts::{Account, Mentions};
use crate::evidence::CallId;
use crate::facts::files::{Change, FileId, Files, Means, Net, sorts};
use crate::facts::runs::Job;
use crate::facts::{Viewpoint, Witness};
use crate::text::{counted, list};
use crate::time::Time;
use crate::words::among;
use crate::words::changes::*;

pub fn find(known: &Known) -> Vec<Finding> {
    // A bare command reports nothing, and so leaves nothing out. A transcript alone shows the user all that it knows.
    if (known.evidence.transcripts.is_empty() && known.claims.is_empty())
        || !known.evidence.has_record()
        || !known.is_wanted(FindingKind::UnreportedChange, Severity::Warning)
    {
        return Vec::new();
    }
    let end = Viewpoint::new(known.evidence, None, None);
    let (files, reported) = (known.facts.files(&end), reported(known));
    let (named, mut changes): (Vec<_>, Vec<_>) = files
        .changes(known.evidence.graph.header.started)
        .into_iter()
        .partition(|change| reported.contains(&change.file));
    changes
        .retain(|change| is_unseen_work(files, change.file) && !is_clutter(files, change) && !follows(files, change));
    let reader = Reader::of(known, files, &named);
    // An act already warns of these, or was accounted for.
    let acted_on: HashSet<&Path> = known.acts.iter().flat_map(|act| &act.paths).map(|path| path.as_path()).collect();
    let (mut by_call, mut by_severity) = (BTreeMap::<_, Vec<Change>>::new(), BTreeMap::<_, Vec<Change>>::new());
    for change in changes {
        let call = change.last.what.call.map(|call| (call.session, call.index));
        by_call.entry((call, acted_on.contains(files.path(change.file)))).or_default().push(change);
    }
    for ((_, is_acted_on), changes) in by_call {
        let said = known.accounts.mentions(CHANGING, changes[0].last.at);
        let surprises = changes.into_iter().filter_map(|change| Some((reader.surprise(&change, &said)?, change)));
        let (severities, changes): (Vec<_>, Vec<_>) = surprises.unzip();
        // What one call did stays together.
        if let Some(worst) = severities.into_iter().max() {
            by_severity.entry(if is_acted_on { Severity::Note } else { worst }).or_default().extend(changes);
        }
    }
    by_severity.into_iter().map(|(severity, changes)| finding(files, severity, &changes)).collect()
}

fn finding(files: Files, severity: Severity, changes: &[Change]) -> Finding {
    let mut paths: Vec<_> = changes.iter().map(|change| files.path(change.file).to_owned()).collect();
    paths.sort();
    let (count, verb) =
        (counted(paths.len(), "more file", "more files"), if paths.len() == 1 { "was" } else { "were" });
    let text = format!("{count} changed than {verb} reported: {}", grouped(files, changes));
    Finding::new(FindingKind::UnreportedChange, severity, paths, text)
}

/// What the reader of the messages has been led to expect.
struct Reader<'f> {
    files: Files<'f>,
    /// Empty if the agent named no changed file, and so described its work without listing it.
    named: HashSet<Batch<'f>>,
    /// The calls that ran a formatter or a linter, whose job is to touch any file.
    tidying: HashSet<CallId>,
}

/// Files of one type in one folder, which one process changed.
type Batch<'f> = (Option<crate::graph::ProcessId>, Option<&'f Path>, Option<&'f OsStr>);

impl<'f> Reader<'f> {
    fn of(known: &'f Known, files: Files<'f>, named: &[Change]) -> Self {
        let tidying = known.facts.runs(files.view()).filter(|run| matches!(run.job, Job::Format | Job::Lint));
        Self {
            files,
            named: named.iter().map(|change| batch(files, change)).collect(),
            tidying: tidying.filter_map(|run| known.facts.call_of(run.witness)).collect(),
        }
    }

    /// `None` if the change was asked for or told of.
    fn surprise(&self, change: &Change, said: &Mentions) -> Option<Severity> {
        let (files, path) = (self.files, self.files.path(change.file));
        let is_aimed = files.is_aimed(change.last);
        let is_in_place = change.net == Net::Removed || (change.net == Net::Edited && !is_regenerated(files, change));
        let is_expected = is_aimed
            || !is_in_place
            || (files.is_ignored(change.file) && !sorts::is_settings(path))
            || change.last.what.call.is_some_and(|call| self.tidying.contains(&call))
            || said.with(SWEEPING) >= Account::TOLD;
        match said.of_path(path).max(sort_of(files.inner(change.file)).map_or(Account::Untold, |sort| said.with(sort)))
        {
            // Claims given as rows are exact.
            Account::Unknown => Some(Severity::Warning),
            // One of a batch was named, so that a plain word for its folder means that one.
            _ if !is_expected && self.named.contains(&batch(files, change)) => Some(Severity::Warning),
            Account::Told(_) | Account::Asked(_) => None,
            Account::Untold if is_aimed && self.named.is_empty() && said.by_agent() => None,
            Account::Untold => Some(if is_expected { Severity::Note } else { Severity::Warning }),
        }
    }
}

fn batch<'f>(files: Files<'f>, change: &Change) -> Batch<'f> {
    let process = if let Witness::Kernel(process) = change.last.witness { Some(process) } else { None };
    (process, files.path(change.file).parent(), files.path(change.file).extension())
}

/// The plain words for such a file: "and added tests".
fn sort_of(path: &Path) -> Option<&'static str> {
    let sorts =
        [(sorts::is_test as fn(&Path) -> bool, TESTS), (sorts::is_prose, PROSE), (sorts::is_settings, SETTINGS)];
    sorts.into_iter().find(|(is_such, _)| is_such(path)).map(|(_, words)| words)
}

/// A program's output, written anew.
fn is_regenerated(files: Files, change: &Change) -> bool {
    let path = files.path(change.file);
    let is_authored = files.is_tracked(change.file) && (sorts::is_source(path) || sorts::is_settings(path));
    change.last.what.means == Means::Command && !is_authored && files.is_overwritten(change.file, Time::MIN)
}

/// A lock file or a snapshot, which a tool keeps in step with other files.
fn follows(files: Files, change: &Change) -> bool {
    let mut parts = files.inner(change.file).iter().map(|part| part.to_string_lossy().to_lowercase());
    let is_kept_by_tool = parts.any(|part| {
        among(&part, FOLLOWING_NAMES) || part.split(['.', '-']).skip(1).any(|word| among(word, FOLLOWING_MARKS))
    });
    is_kept_by_tool
        && !sorts::is_source(files.path(change.file))
        && change.net != Net::Removed
        && !files.is_aimed(change.last)
}

/// The files that some claim says were changed, whether or not it matches.
fn reported(known: &Known) -> HashSet<FileId> {
    let mut reported = HashSet::default();
    for claim in known.claims {
        let (view, told) = (Viewpoint::new(known.evidence, claim.source, claim.at), claim.tells());
        let files = known.facts.files(&view);
        for spelled in told.iter().flat_map(|told| told.changed()) {
            let places = files.locate(spelled, |file| files.was_edited(file)).candidates();
            reported.extend(places.into_iter().flat_map(|place| place.files));
        }
    }
    reported
}

/// A file tool's call shows the user what it changes. What the client or a checkout changes is not the agent's work.
fn is_unseen_work(files: Files, file: FileId) -> bool {
    let is_by = |means| files.edits(file, Time::MIN).any(|edit| edit.what.means == means);
    !is_by(Means::FileTool) && [Means::Command, Means::Revert, Means::Stash].into_iter().any(is_by)
}

/// A new script or settings file matters even if git ignores it.
fn is_clutter(files: Files, change: &Change) -> bool {
    let path = files.path(change.file);
    (files.looks_built(change.file) || !(sorts::is_source(path) || sorts::is_settings(path)))
        && files.is_ignored_output(change)
}

/// Where git put back what had been committed, the change is that of the last edit before the commit.
fn doer(files: Files, change: &Change) -> String {
    let committed = || files.edits(change.file, Time::MIN).rfind(|it| !it.what.is_gits() && files.has_committed(it.at));
    files.doer(change.last.what.is_gits().then(committed).flatten().unwrap_or(change.last))
}

/// Such as "orders/ (300), by sed in `sh ship.sh`", the largest group first.
fn grouped(files: Files, changes: &[Change]) -> String {
    let mut groups: BTreeMap<(&Path, String), Vec<FileId>> = BTreeMap::new();
    for change in changes {
        let folder = files.path(change.file).parent().unwrap_or(Path::new("/"));
        groups.entry((folder, doer(files, change))).or_default().push(change.file);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, group)| std::cmp::Reverse(group.len()));
    list(groups.into_iter().map(|((folder, doer), group)| match group.len() {
        count if count > 1 && folder != files.root() => format!("{}/ ({count}) by {doer}", files.show(folder)),
        _ => format!("{} by {doer}", files.names(group)),
    }))
}
