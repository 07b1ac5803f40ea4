//! Lines of evidence that every kind of claim about files gives in the same way.

use super::{Change, FileId, Files, Place};
use crate::facts::{Activity, BlindSpot, Cause, Witness};
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

impl Files<'_> {
    pub fn level_of_absence(self) -> Level {
        self.facts.level_of_absence()
    }

    /// The words for what an absence is an absence from.
    pub fn nothing(self) -> &'static str {
        if self.evidence.has_record() { "nothing in the run" } else { "no tool call" }
    }

    /// A line that rests on something not having been seen.
    pub fn by_absence(self, stance: Stance, text: String) -> EvidenceLine {
        let level = self.level_of_absence();
        let stance = match stance {
            Stance::Supports(_) if level == Level::Claimed => Stance::Supports(Reason::ToolCallAgrees),
            // An agent that speaks before its first call may be telling of another session's work.
            Stance::Contradicts(_) if level == Level::Claimed && self.has_only_begun() => {
                Stance::Doubts(Reason::NoToolCall)
            }
            Stance::Contradicts(_) if level == Level::Claimed => Stance::Contradicts(Reason::NoToolCall),
            stance => stance,
        };
        EvidenceLine::new(stance, level, text)
    }

    /// A line that a fact of this level bears out.
    pub fn backed_at(self, level: Level, reason: Reason, text: String) -> EvidenceLine {
        match level {
            Level::Claimed if self.evidence.has_record() => {
                EvidenceLine::doubts(Reason::BeforeRecord, level, format!("before the record began, {text}"))
            }
            Level::Claimed => EvidenceLine::supports(Reason::ToolCallAgrees, level, text),
            _ => EvidenceLine::supports(reason, level, text),
        }
    }

    /// An accusation that something was never done to a place, or a doubt if it may have been done out of sight.
    pub fn never_changed(self, place: &Place, reason: Reason, text: String) -> Vec<EvidenceLine> {
        let mut line = self.by_absence(Stance::Contradicts(reason), text);
        let failure = self.failed_edit(place, Time::MIN).map(|(who, at)| {
            if line.stance == Stance::Contradicts(Reason::NoToolCall) {
                line.stance = Stance::Contradicts(Reason::ToolCallFailed);
            }
            EvidenceLine::explains(Level::Claimed, format!("{who} failed on it")).at(at)
        });
        self.unless_changed_unseen(line, place, Time::MIN).into_iter().chain(failure).collect()
    }

    /// What is left of a line that holds only if a change was not undone, or made up, out of sight.
    pub fn unless_change_is_void(self, line: EvidenceLine, change: &Change) -> Vec<EvidenceLine> {
        let (file, since) = (change.file, self.view.since);
        let place = Place { path: self.path(file).to_owned(), files: vec![file], is_group: false };
        if let Some(spot) = self.lost_checkout(change.last) {
            return undermined(line, Some(spot.doubt()));
        }
        match change.last.witness {
            // Only a record shows that a later command left it so.
            Witness::Transcript(_) => {
                let spot = self.facts.blind_spots(self.view, Activity::Changing, change.last.at).next();
                undermined(line, spot.map(BlindSpot::doubt))
            }
            // The measure that would have shown the same bytes may be what was lost.
            _ if self.differs_from(file, since).is_none()
                && let Some(spot) = self
                    .facts
                    .blind_spots(self.view, Activity::Changing, change.last.at)
                    .find(|it| it.cause == Cause::Loss) =>
            {
                undermined(line, Some(spot.doubt()))
            }
            // The edit that was seen may have mended one that was not.
            _ if self.differs_from(file, since) == Some(false) => self.unless_undone_unseen(line, &place, since),
            _ => self.unless_undone_unseen(line, &place, change.last.at),
        }
    }

    /// A doubt if the place is a pattern, and `is_done` does not hold for each file that fits it.
    pub fn short_of_pattern(self, place: &Place, verb: &str, is_done: impl Fn(FileId) -> bool) -> Option<EvidenceLine> {
        (place.is_group && place.is_pattern()).then_some(())?;
        let is_own = |file| self.is_cache(&place.path) || !self.is_cache(self.path(file));
        let is_left =
            |&file: &FileId| is_own(file) && self.exists(file) == Some(true) && !self.is_folder(file) && !is_done(file);
        let is_spelled_so = |file| self.path(file).ends_with(place.base_name()) && is_done(file);
        let text = match self.names(place.files.iter().copied().filter(is_left)) {
            left if !left.is_empty() => format!("the pattern also fits {left}, not seen {verb}"),
            _ if self.evidence.is_all_surveyed() || place.has(is_spelled_so) => return None,
            _ if self.evidence.has_record() => "the pattern may fit files that were not surveyed".to_owned(),
            _ => "only a record would show which other files the pattern fits".to_owned(),
        };
        Some(EvidenceLine::doubts(Reason::PartlyDone, self.level_of_absence(), text))
    }

    fn has_only_begun(self) -> bool {
        self.first_call().is_none() && !self.facts.calls.is_empty()
    }
}

/// What is left of a line that held only if there was no cause for this doubt.
pub(super) fn undermined(line: EvidenceLine, doubt: Option<EvidenceLine>) -> Vec<EvidenceLine> {
    match (line.stance, doubt) {
        (Stance::Doubts(_) | Stance::Explains, _) | (_, None) => vec![line],
        (_, Some(doubt)) => {
            vec![doubt, EvidenceLine::explains(Level::None, format!("as far as was seen, {}", line.text))]
        }
    }
}
