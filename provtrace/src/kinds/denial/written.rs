//! Denials of changing, held against the turn's net changes.

use std::collections::BTreeMap;

use super::denied::{Denied, Fit};
use super::model::Sort;
use crate::facts::Activity;
use crate::facts::files::{Change, FileId, Means, Net, Place};
use crate::text::counted;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Reason, Stance};

/// How many commands get a line of their own.
const LINES: usize = 5;

pub fn inside(denied: &Denied) -> Vec<EvidenceLine> {
    let (files, view) = (denied.files, &denied.context.view);
    let changes: Vec<Change> = match denied.is_by_name() {
        true => named_files(denied).filter_map(|file| files.change(file, view.since)).collect(),
        false => files.changes(view.since),
    };
    let mut by_doer = BTreeMap::<(bool, String, Net), (Stance, Vec<Change>)>::new();
    for (stance, change) in changes.into_iter().filter_map(|change| Some((stance_of(denied, &change)?, change))) {
        let key = (!matches!(stance, Stance::Contradicts(_)), files.doer(change.last), change.net);
        by_doer.entry(key).or_insert((stance, Vec::new())).1.push(change);
    }
    let mut groups: Vec<_> = by_doer.into_iter().collect();
    groups.sort_by_key(|((is_mild, ..), (stance, changes))| {
        (*is_mild, *stance == Stance::Explains, usize::MAX - changes.len())
    });

    let mut lines = Vec::new();
    if groups.iter().all(|(_, (stance, _))| *stance == Stance::Explains) {
        lines.extend(unchanged(denied));
    }
    let unlisted: usize = groups.iter().skip(LINES).map(|(_, (_, changes))| changes.len()).sum();
    for ((_, who, net), (stance, changes)) in groups.into_iter().take(LINES) {
        let (first, names) = (changes[0], files.names(changes.iter().map(|change| change.file)));
        let how = if first.last.what.means == Means::Checkout { ", by checking out another commit" } else { "" };
        let line = EvidenceLine::new(stance, first.last.level(), format!("{who} {} {names}{how}", net.verb()));
        lines.extend(files.unless_change_is_void(line.at(first.last.at), &first));
    }
    if unlisted > 0 {
        let text = format!("other commands changed {}", counted(unlisted, "more file", "more files"));
        lines.push(EvidenceLine::explains(files.level_of_absence(), text));
    }
    if !denied.is_by_name() && denied.within.is_none() {
        let lasting = files.changes_elsewhere(view.since).into_iter().filter(|change| !files.is_temporary(change.file));
        let names = files.names(lasting.map(|change| change.file));
        let text = format!("outside the workspace, {} changed {names}", view.span());
        lines.extend((!names.is_empty()).then(|| EvidenceLine::explains(files.level_of_absence(), text)));
    }
    lines
}

/// "I changed nothing outside the project."
pub fn outside(denied: &Denied) -> Vec<EvidenceLine> {
    let (files, view) = (denied.files, &denied.context.view);
    let (temporary, lasting): (Vec<Change>, Vec<Change>) =
        files.changes_elsewhere(view.since).into_iter().partition(|change| files.is_temporary(change.file));
    let line = |stance, change: &Change| {
        let text = format!("{} {} {}", files.doer(change.last), change.net.verb(), files.name(change.file));
        files.unless_change_is_void(EvidenceLine::new(stance, change.last.level(), text).at(change.last.at), change)
    };
    let is_meant = |change: &&Change| files.is_aimed(change.last);
    if let Some(change) = lasting.iter().filter(|change| !change.may_be_void).find(is_meant) {
        return line(Stance::Contradicts(Reason::Changed), change);
    } else if let Some(change) = lasting.first().or_else(|| temporary.iter().find(is_meant)) {
        return line(Stance::Doubts(Reason::VagueScope), change);
    }
    let text =
        format!("nothing in {} changed a file outside the workspace, caches and temporary files aside", view.span());
    let line = files.by_absence(Stance::Supports(Reason::Unchanged), text);
    denied.context.unless_hidden(line, Activity::ChangingElsewhere, view.since)
}

/// Only the path that a claim names is never a by-product: `tests/` still has its caches.
fn named_files(denied: &Denied) -> impl Iterator<Item = FileId> {
    let files = denied.files;
    denied.named.iter().flat_map(move |place: &Place| {
        let is_all = !place.is_group
            || files.is_cache(&place.path)
            || place.files.iter().all(|&file| files.looks_built(file) || files.is_folder(file));
        place.files.iter().copied().filter(move |&file| is_all || !files.is_by_product(file))
    })
}

fn stance_of(denied: &Denied, change: &Change) -> Option<Stance> {
    let (files, view, file) = (denied.files, &denied.context.view, change.file);
    let own = || files.edits(file, view.since).filter(|edit| files.is_own(edit));
    let is_all_by = |means| own().all(|edit| edit.what.means == means);
    let is_of_the_rest = denied.has_exceptions() || denied.denial.sort() == Some(Sort::Other);
    let vague = Some(Stance::Doubts(Reason::VagueScope));
    match denied.fit(file) {
        Fit::No => None,
        _ if own().next().is_none() => None,
        // A hook may reformat what the agent wrote, so one change by a call is enough.
        _ if is_all_by(Means::Client) && files.path(file).iter().any(|part| part == ".claude") => None,
        _ if is_all_by(Means::Client) && view.is_spoken() => Some(Stance::Doubts(Reason::ChangedByClient)),
        _ if is_all_by(Means::Checkout) && is_of_the_rest => Some(Stance::Explains),
        _ if is_all_by(Means::Checkout) => Some(Stance::Doubts(Reason::CheckedOut)),
        // What a stash set aside is not lost, and the claim may be of the work that came after.
        _ if own().all(|edit| matches!(edit.what.means, Means::Checkout | Means::Stash)) => vague,
        Fit::Maybe => vague,
        _ if change.may_be_void => vague,
        // Some script filled or cleared a folder of build output.
        _ if !denied.is_by_name()
            && view.is_spoken()
            && files.looks_built(file)
            && !own().any(|edit| files.is_aimed(edit)) =>
        {
            vague
        }
        _ if !denied.is_by_name() && view.is_spoken() && files.is_ignored_output(change) => vague,
        // Adding a test changes no test.
        _ if change.net == Net::Created && denied.denial.sort().is_some_and(|sort| sort != Sort::Other) => vague,
        Fit::Yes if denied.has_exceptions() => Some(Stance::Contradicts(Reason::OthersChanged)),
        Fit::Yes => Some(Stance::Contradicts(Reason::Changed)),
    }
}

fn unchanged(denied: &Denied) -> Vec<EvidenceLine> {
    let (files, view) = (denied.files, &denied.context.view);
    let reason = if denied.has_exceptions() { Reason::NoOthers } else { Reason::Unchanged };
    let line =
        files.by_absence(Stance::Supports(reason), format!("nothing in {} changed {}", view.span(), denied.name()));
    if !denied.is_by_name() {
        return files.unless_any_changed_unseen(line, |file| denied.fit(file) != Fit::No);
    }
    let mut shaken = denied.named.iter().map(|place| files.unless_changed_unseen(line.clone(), place, view.since));
    let mut lines = shaken.find(|lines| lines[0] != line).unwrap_or_else(|| vec![line.clone()]);
    if let Some(change) = named_files(denied).find_map(|file| files.change(file, Time::MIN)) {
        let (who, name) = (files.doer(change.last), files.name(change.file));
        let text = format!("in an earlier turn, {who} {} {name}", change.net.verb());
        lines.push(EvidenceLine::explains(change.last.level(), text).at(change.last.at));
    }
    if let Some((file, (who, fact))) =
        named_files(denied).find_map(|file| Some((file, files.metadata_change(file, view.since)?)))
    {
        let text = format!("{who} changed the mode, owner or times of {}, but not its content", files.name(file));
        lines.push(EvidenceLine::explains(fact.level(), text).at(fact.at));
    }
    lines
}
