//! "I moved this file": what the old name held is under the new one, and the old name was given up.

use serde::{Deserialize, Serialize};

use super::file_deeds::{self, Authorship, Deed, Mention};
use crate::claim::{ClaimContext, Kind, Statement, Told};
use crate::facts::Fact;
use crate::facts::files::{Act, Edit, FileId, Files, Means, Place};
use crate::statements::Sentence;
use crate::statements::anchor::Anchor;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::words::file_claims::MOVING_LINKS;

/// Its paths are the old name, then the new one, which may be a folder that the file went into.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Renamed {
    #[serde(flatten)]
    authorship: Authorship,
}

fn stated(mentions: Vec<Mention>) -> Vec<Statement<Renamed>> {
    let moves = mentions.into_iter().filter(|mention| mention.deed == Deed::Moved);
    moves
        .map(|mention| (mention.voice.into(), mention))
        .map(|(authorship, it)| it.stating(Renamed { authorship }))
        .collect()
}

impl Kind for Renamed {
    const NAME: &str = "renamed";
    const FIELDS: &str = "voice listed_with";
    const LEANS_ON_TRANSCRIPT: bool = false;

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        stated(file_deeds::in_clause(sentence, index))
    }

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        stated(file_deeds::in_layout(sentence))
    }

    fn revise(statements: &mut Vec<Statement<Self>>, message: &[Sentence]) {
        file_deeds::settle_authorship(statements, message, |says| &mut says.authorship);
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let (old, after) = (anchor.token().name.as_ref()?, anchor.after());
        let link = after.iter().take(4).position(|word| word.is(MOVING_LINKS)).filter(|_| !anchor.is_denied())?;
        let new = after.get(link + 1)?.name.as_ref()?;
        stated(vec![Mention::new(Deed::Moved, &[old, new])]).pop()
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let files = context.facts.files(&context.view);
        let spelled = |index: usize| context.paths.get(index).map_or("", String::as_str);
        let old = files.place(spelled(0), |file| files.removal(file).is_some());
        let (old, new) = match (old, files.place(spelled(1), |file| files.was_edited(file))) {
            (Ok(old), Ok(new)) => (old, new),
            (Err(doubt), _) | (_, Err(doubt)) => return vec![doubt],
        };
        let removals: Vec<&Fact<Edit>> = old.files.iter().filter_map(|&file| files.removal(file)).collect();
        let is_written = new.has(|file| files.edits(file, Time::MIN).any(|edit| edit.what.is_put()));
        // A transcript does not show what a file holds, so there a write and a removal must do.
        let has_moved = |removal: &&&Fact<Edit>| {
            files.has_arrived(removal, &new).unwrap_or(is_written && removal.what.act == Act::Removed)
        };
        match (removals.iter().find(has_moved), removals.first()) {
            (Some(removal), _) => moved(context, [&old, &new], removal),
            (None, Some(removal)) if is_written => {
                let (old, new) = (files.show(&old.path), files.show(&new.path));
                let text = format!("{old} was removed and {new} written, but with other content");
                vec![EvidenceLine::doubts(Reason::Replaced, removal.level(), text).at(removal.at)]
            }
            (None, removal) => self.authorship.unless_anothers(
                not_moved(files, [&old, &new], removal.copied(), is_written),
                files,
                &new,
            ),
        }
    }

    fn judged(&self, paths: &[String]) -> String {
        let (old, new) = paths.split_at(paths.len().min(1));
        format!("Renamed {} to {}.", file_deeds::listed(old), file_deeds::listed(new))
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        (paths.len() != 2).then_some("two `paths`: the old name and the new")
    }

    fn tells(&self, paths: &[String]) -> Vec<Told> {
        if let [from, to] = paths { vec![Told::Moved { from: from.clone(), to: to.clone() }] } else { Vec::new() }
    }

    fn is_restated_by(&self, paths: &[String], _: &Self, later_paths: &[String]) -> bool {
        paths == later_paths
    }
}

fn moved(context: &ClaimContext, [old, new]: [&Place; 2], removal: &Fact<Edit>) -> Vec<EvidenceLine> {
    let files = context.facts.files(&context.view);
    let (who, old_name, new_name) = (files.doer(removal), files.show(&old.path), files.show(&new.path));
    let did = format!("{who} moved {old_name} to {new_name}");
    let doubt = |reason, text| vec![EvidenceLine::doubts(reason, removal.level(), text).at(removal.at)];
    let is_there = |file| files.exists(file) == Some(true);
    let has_stayed = |&file: &FileId| is_there(file) && files.removal(file).is_none() && !new.files.contains(&file);
    let stayed: Vec<FileId> = old.files.iter().copied().filter(has_stayed).collect();
    let arrival = if let Act::MovedTo(file) = removal.what.act { Some(file) } else { new.files.first().copied() };
    let is_told = |file| {
        let mut written = context.told_since(removal.at).iter().filter_map(|telling| telling.told.written());
        written.any(|spelled| files.may_mean(spelled, file))
    };
    if removal.what.means == Means::Checkout {
        doubt(Reason::CheckedOut, format!("{did} only by checking out another commit"))
    } else if !stayed.is_empty() {
        doubt(Reason::PartlyDone, format!("{who} moved some of {old_name}, but not {}", files.names(stayed)))
    } else if !new.has(|file| is_there(file) || files.is_folder(file)) {
        doubt(Reason::RemovedSince, format!("{did}, which has since gone"))
    } else if arrival.is_some_and(|file| files.is_overwritten(file, removal.at) && !is_told(file)) {
        doubt(Reason::Replaced, format!("{did}, which has since been overwritten"))
    } else {
        files.unless_undone_unseen(files.supports(removal, Reason::Renamed, did), new, removal.at)
    }
}

fn not_moved(
    files: Files,
    [old, new]: [&Place; 2],
    removal: Option<&Fact<Edit>>,
    is_written: bool,
) -> Vec<EvidenceLine> {
    if let Some(doubt) = files.changed_outside(old).or_else(|| files.changed_outside(new)) {
        return vec![doubt];
    }
    let (old_name, new_name, nothing) = (files.show(&old.path), files.show(&new.path), files.nothing());
    let text = match removal.map(|edit| (files.doer(edit), edit.what.act)) {
        Some((who, Act::MovedTo(other))) => format!("{who} moved {old_name} to {}, not {new_name}", files.name(other)),
        Some((who, _)) => format!("{who} removed {old_name}, and nothing arrived at {new_name}"),
        None if is_written => format!("{new_name} was written, but {nothing} had moved or removed {old_name}"),
        None => format!("{nothing} had moved {old_name} or written {new_name}"),
    };
    match files.level_of_absence() {
        // What moved may be a file's content, and a command's words do not tell a folder from a file.
        Level::Claimed if is_written || removal.is_some() => {
            vec![EvidenceLine::doubts(Reason::NotRenamed, Level::Claimed, text)]
        }
        _ => files.never_changed(if removal.is_some() { new } else { old }, Reason::NotRenamed, text),
    }
}
