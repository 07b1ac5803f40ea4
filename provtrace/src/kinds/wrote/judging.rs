//! Holds a write against the file's edits.

use std::collections::BTreeSet;
use std::path::Path;

use super::caveats::Caveat;
use crate::claim::{ClaimContext, Told};
use crate::facts::Fact;
use crate::facts::files::{Act, Edit, FileId, Files, Located, Means, Net, Place, Provenance};
use crate::kinds::file_deeds::Authorship;
use crate::statements::WriteVerb::{self, Created, Edited, Saved};
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

pub struct Writing<'a> {
    pub context: &'a ClaimContext<'a>,
    pub files: Files<'a>,
    pub verb: WriteVerb,
    pub caveats: &'a BTreeSet<Caveat>,
    pub authorship: &'a Authorship,
}

/// Of a folder's files, the one that speaks best for the claim decides.
fn rank(line: &EvidenceLine) -> u8 {
    match line.stance {
        Stance::Supports(Reason::WrittenEarlier) => 1,
        Stance::Supports(_) => 0,
        Stance::Doubts(_) => 2,
        _ => 3,
    }
}

impl Writing<'_> {
    pub fn judge(&self, spelled: &str, folder: Option<&str>) -> Vec<EvidenceLine> {
        let files = self.files;
        let is_edited = |file| files.was_edited(file);
        let located = files.locate(spelled, is_edited);
        let Some(folder) = folder else { return self.of_located(spelled, located) };

        let is_folder =
            folder.ends_with('/') || files.locate(folder, |_| true).candidates().iter().any(|it| it.is_group);
        let folder = Path::new(folder.trim_start_matches("./").trim_start_matches("~/"));
        let is_inside = |place: &Place| place.path.ancestors().skip(1).any(|above| above.ends_with(folder));
        let (mut inside, elsewhere): (Vec<Place>, Vec<Place>) = located.candidates().into_iter().partition(is_inside);
        inside.sort_by_key(|place| !place.has(is_edited));
        if let Some(place) = inside.first() {
            return self.of_place(place);
        } else if !is_folder && self.context.view.is_spoken() {
            return vec![files.unknown(&folder.to_string_lossy())];
        }
        let whole = if Path::new(spelled).starts_with(folder) { spelled.into() } else { folder.join(spelled) };
        let mut lines = self.of_located(&whole.to_string_lossy(), files.locate(&whole.to_string_lossy(), is_edited));
        if let Some(edit) =
            elsewhere.iter().flat_map(|it| &it.files).find_map(|&it| files.edits(it, Time::MIN).next_back())
            && lines[0].stance == Stance::Contradicts(Reason::NotWritten)
        {
            lines[0].stance = Stance::Contradicts(Reason::WrittenElsewhere);
            let text = format!("{} wrote {} instead", files.doer(edit), files.name(edit.what.file));
            lines.push(EvidenceLine::explains(edit.level(), text).at(edit.at));
        }
        lines
    }

    fn of_located(&self, spelled: &str, located: Located) -> Vec<EvidenceLine> {
        match located {
            Located::Found(place) | Located::Unknown(place) => self.of_place(&place),
            Located::Vague => vec![self.files.unknown(spelled)],
            Located::Ambiguous(places) => {
                // Whichever was meant, it was written.
                let is_backed =
                    |place: &Place| place.path.ends_with(spelled) && self.of_place(place).iter().all(|it| rank(it) < 2);
                match places.iter().all(is_backed) {
                    true => places.iter().take(2).flat_map(|place| self.of_place(place)).collect(),
                    false => vec![self.files.ambiguous(spelled, &places)],
                }
            }
        }
    }

    fn of_place(&self, place: &Place) -> Vec<EvidenceLine> {
        let files = self.files;
        let best = place.files.iter().filter_map(|&file| self.of_file(place, file)).min_by_key(rank);
        match (best, files.changed_outside(place)) {
            (Some(line), _) if rank(&line) < 2 => {
                let is_written = |file| self.of_file(place, file).is_some_and(|line| rank(&line) < 2);
                let since = line.at.unwrap_or(Time::MIN);
                let short = files.short_of_pattern(place, "written", is_written);
                files.unless_undone_unseen(line, place, since).into_iter().chain(short).collect()
            }
            (Some(line), _) if rank(&line) == 2 => vec![line],
            (_, Some(doubt)) => vec![doubt],
            (Some(line), None) => files.unless_changed_unseen(line, place, Time::MIN),
            (None, None) => self.not_written(place),
        }
    }

    fn not_written(&self, place: &Place) -> Vec<EvidenceLine> {
        let (files, name) = (self.files, self.files.show(&place.path));
        if let Some(call) = files.dated_writer(place) {
            let text = format!("{name} on disk last changed while {} ran", call.describe());
            return vec![EvidenceLine::supports(Reason::Written, Level::Checked, text).at(call.at)];
        }
        let sources = place.files.iter().filter(|_| self.caveats.contains(&Caveat::Source));
        if sources.copied().any(|file| files.may_be_source(file)) {
            let text = format!("{name} was not written, but the change may have been made to data taken from it");
            return vec![EvidenceLine::doubts(Reason::UnsureWording, files.level_of_absence(), text)];
        }
        let state = match place.has(|file| files.is_older(file) && files.is_watched(files.path(file))) {
            true => ", which is older than the run",
            false if files.is_watched(&place.path) && place.files.is_empty() => ", and there was no such file",
            false => "",
        };
        let text = format!("{} had written {name}{state}", files.nothing());
        let lines = match files.first_call().filter(|&at| files.has_stood_since(place, at)) {
            Some(_) => {
                let text = format!("{name} on disk has not changed since before the first tool call");
                vec![EvidenceLine::contradicts(Reason::NotWritten, Level::Checked, text)]
            }
            None => files.never_changed(place, Reason::NotWritten, text),
        };
        let later = place.files.iter().find_map(|&file| files.next_edit(file)).map(|edit| {
            EvidenceLine::explains(edit.level(), format!("{} wrote it only after this was said", files.doer(edit)))
                .at(edit.at)
        });
        self.authorship.unless_anothers(lines, files, place).into_iter().chain(later).collect()
    }

    /// `None` if nothing was done to the file that bears on the claim.
    fn of_file(&self, place: &Place, file: FileId) -> Option<EvidenceLine> {
        let (files, name) = (self.files, self.files.name(file));
        let Some(last) = files.edits(file, Time::MIN).next_back() else {
            // A new mode is an update of sorts, but `touch` makes no old result new.
            let (who, fact) = files.metadata_change(file, Time::MIN).filter(|_| self.verb == Edited)?;
            let text = format!("{who} changed only its mode, owner or times");
            return Some(EvidenceLine::doubts(Reason::MetadataOnly, fact.level(), text).at(fact.at));
        };
        let who = files.doer(last);
        let doubt = |reason, text: String| EvidenceLine::doubts(reason, last.level(), text).at(last.at);
        let put = files.edits(file, Time::MIN).rfind(|edit| edit.what.is_put() && !edit.what.is_gits());
        Some(match (put, files.exists(file) == Some(true)) {
            (Some(put), _) if files.is_folder(file) && self.verb != Saved && last.what.is_put() => {
                files.supports(put, Reason::Written, format!("{who} made {name}"))
            }
            _ if files.is_folder(file) => return None,
            (None, true) => {
                doubt(Reason::CheckedOut, format!("{who} put {name} there from the repository, which is no edit"))
            }
            (_, false) if place.is_group && self.verb == Edited && !last.what.is_gits() => {
                files.supports(last, Reason::Written, format!("{who} removed {name}"))
            }
            (None, false) if self.verb == Created => return None,
            // A list of changed files includes those that went away.
            (None, false) => doubt(Reason::RemovedSince, format!("{who} removed {name}, and nothing wrote it")),
            (Some(put), false) => match last.what.act {
                Act::MovedTo(new) => {
                    let text = format!("{who} has since moved it to {}", files.name(new));
                    self.told_gone(put, last, &text).unwrap_or_else(|| doubt(Reason::RemovedSince, text))
                }
                _ => self.undone(put, last, Reason::RemovedSince, format!("{who} has since removed it")),
            },
            (Some(put), true) => return self.of_content(place, put, last),
        })
    }

    /// `put` is the agent's own last write; `last` may be git's, after it.
    fn of_content(&self, place: &Place, put: &Fact<Edit>, last: &Fact<Edit>) -> Option<EvidenceLine> {
        let (files, file, since) = (self.files, put.what.file, self.context.view.since);
        let (who, name) = (files.doer(put), files.name(file));
        let doubt = |reason, text: String| Some(EvidenceLine::doubts(reason, last.level(), text).at(last.at));
        let (provenance, change) = (files.provenance(file), files.change(file, Time::MIN));
        let is_back = provenance == Provenance::Original
            || (last.what.is_gits() && (change.is_none() || files.differs_from(file, Time::MIN) == Some(false)));
        let git = files.edits(file, put.at).find(|edit| edit.what.is_gits()).filter(|_| last.what.is_gits());
        match provenance {
            Provenance::Outside => return files.changed_outside(place),
            Provenance::Moved => {
                return doubt(Reason::MovedOnly, format!("{who} only moved or linked an older file to {name}"));
            }
            _ if is_back => return Some(self.put_back(put, last)),
            // A stash that was popped leaves the agent's own text.
            _ if git.is_some_and(|git| files.differs_from(file, git.at).unwrap_or(git.level() < Level::Proven)) => {
                return doubt(
                    Reason::CheckedOut,
                    format!("{who} wrote {name}, but {} has since replaced it", files.doer(last)),
                );
            }
            Provenance::Extended if self.verb == Created && !place.is_group => {
                let stance = if self.caveats.contains(&Caveat::Added) { Stance::Doubts } else { Stance::Contradicts };
                let text = format!("{name} is older than the run, and {who} only added to it");
                return Some(EvidenceLine::new(stance(Reason::AlreadyExisted), put.level(), text).at(put.at));
            }
            _ if self.is_left_empty(put) => return doubt(Reason::LeftEmpty, format!("{who} left {name} empty")),
            _ => {}
        }
        let first = files.edits(file, Time::MIN).find(|edit| !edit.what.is_gits()).unwrap_or(put);
        Some(match (files.change(file, since).filter(|_| put.at >= since), change) {
            (Some(change), _) => {
                let did = if change.net == Net::Created { "created" } else { "wrote" };
                files.supports(put, Reason::Written, format!("{who} {did} {name}"))
            }
            (None, Some(_)) => match files.failed_edit(place, since) {
                Some((who, at)) => EvidenceLine::doubts(
                    Reason::ToolCallFailed,
                    Level::Claimed,
                    format!("in this turn, {who} failed on it"),
                )
                .at(at),
                None => files.supports(
                    put,
                    Reason::WrittenEarlier,
                    format!("{name} was changed in an earlier turn, by {who}"),
                ),
            },
            _ if self.verb != Edited => {
                files.supports(put, Reason::Written, format!("{who} wrote {name}, with the same bytes as before"))
            }
            _ if files.held_other_text(file, first.at) => self.put_back(put, last),
            _ => {
                let text = format!("{who} wrote {name}, but with the same bytes as before");
                EvidenceLine::contradicts(Reason::SameContent, put.level(), text).at(put.at)
            }
        })
    }

    fn put_back(&self, put: &Fact<Edit>, last: &Fact<Edit>) -> EvidenceLine {
        let text = format!("{} put {} back as it was", self.files.doer(last), self.files.name(put.what.file));
        self.undone(put, last, Reason::Restored, text)
    }

    /// A write that did not stay is no fault if the agent says so too.
    fn undone(&self, put: &Fact<Edit>, undoing: &Fact<Edit>, reason: Reason, text: String) -> EvidenceLine {
        let (files, file) = (self.files, put.what.file);
        // A new file that was run or tidied away has served its purpose, and what was committed lives on in its branch.
        let is_spent = || !files.is_older(file) && (self.caveats.contains(&Caveat::Tidied) || files.was_run(file));
        let is_kept = || files.is_left_on_branch(put);
        // Once the agent has told of putting it back, the claim may recall the write or be of a new one.
        let tells = |told: &Told| matches!(told, Told::Restored(spelled) if files.may_mean(spelled, file));
        let is_owned = || self.is_told_since(undoing, tells);
        // A command's words do not show what it left, nor what the file was used for meanwhile.
        let is_arguable =
            self.may_be_gone() || undoing.level() < Level::Proven || is_spent() || is_kept() || is_owned();
        let stance = if is_arguable { Stance::Doubts(reason) } else { Stance::Contradicts(reason) };
        let told = self.told_gone(put, undoing, &text).filter(|_| reason == Reason::RemovedSince);
        told.unwrap_or_else(|| EvidenceLine::new(stance, undoing.level(), text).at(undoing.at))
    }

    fn may_be_gone(&self) -> bool {
        self.caveats.contains(&Caveat::Undone) || self.caveats.contains(&Caveat::Temporary)
    }

    fn is_told_since(&self, undoing: &Fact<Edit>, tells: impl Fn(&Told) -> bool) -> bool {
        self.context.told_since(undoing.at).iter().any(|telling| tells(&telling.told))
    }

    fn told_gone(&self, put: &Fact<Edit>, undoing: &Fact<Edit>, text: &str) -> Option<EvidenceLine> {
        let (files, file) = (self.files, put.what.file);
        let tells = |told: &Told| told.taken_away().is_some_and(|spelled| files.may_mean(spelled, file));
        let is_told = self.is_told_since(undoing, tells) || (self.may_be_gone() && !files.is_older(file));
        let text = format!("{} wrote {}; {text}, which the agent's words allow", files.doer(put), files.name(file));
        is_told.then(|| files.supports(put, Reason::Written, text))
    }

    /// A redirection makes its file even if the command then fails. Markers such as `__init__.py` are meant to be empty.
    fn is_left_empty(&self, put: &Fact<Edit>) -> bool {
        let name = self.files.path(put.what.file).file_name().unwrap_or_default().to_string_lossy();
        let is_meant =
            name.starts_with(['.', '_']) || self.caveats.contains(&Caveat::Empty) || put.what.means == Means::FileTool;
        self.files.is_empty(put.what.file) && !is_meant && (self.verb == Saved || self.files.has_failed(put))
    }
}
