//! "I read this file": its text reached the model.

use serde::{Deserialize, Serialize};

use super::file_deeds::{self, Deed, Mention};
use crate::claim::fields::is_default;
use crate::claim::{ClaimContext, Kind, Statement, Told};
use crate::facts::files::{Files, Place, Reading, Way};
use crate::statements::anchor::Anchor;
use crate::statements::{Access, Sentence};
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

/// Below this share, no quirk of a viewer's layout explains what is missing.
const SURELY_A_PART: f64 = 0.5;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Read {
    #[serde(default, skip_serializing_if = "is_default")]
    in_full: bool,
}

fn stated(mentions: Vec<Mention>) -> Vec<Statement<Read>> {
    let stated = |mention: Mention| match mention.deed {
        Deed::Read { in_full } => Some(mention.stating(Read { in_full })),
        _ => None,
    };
    mentions.into_iter().filter_map(stated).collect()
}

impl Kind for Read {
    const NAME: &str = "read";
    const FIELDS: &str = "in_full";
    const IS_OF_ONE_FILE: bool = true;

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        stated(file_deeds::in_clause(sentence, index))
    }

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        stated(file_deeds::in_layout(sentence))
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let name = anchor.token().name.as_ref().filter(|name| name.is_file && !anchor.is_denied())?;
        stated(vec![Mention::new(Deed::Read { in_full: false }, &[name])]).pop()
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let files = context.facts.files(&context.view);
        let place = match files.place(context.paths.first().map_or("", String::as_str), |file| files.was_read(file)) {
            Ok(place) => place,
            Err(doubt) => return vec![doubt],
        };
        let all = place.files.iter().flat_map(|&file| files.readings(file, Time::MIN));
        let (own, others): (Vec<Reading>, Vec<Reading>) = all.partition(|reading| reading.is_own);
        let best = own.iter().max_by_key(|reading| (reading.way, reading.level()));
        let Some(best) = best.filter(|best| best.way > Way::Housekeeping) else {
            return not_read(files, &place, !own.is_empty(), others.first());
        };
        if best.way == Way::Scanned {
            return vec![EvidenceLine::doubts(Reason::Scanned, best.level(), files.describe(best)).at(best.at)];
        }
        let is_shown = |file| own.iter().any(|reading| reading.file == file && reading.way > Way::Scanned);
        let mut lines = vec![files.backed_at(best.level(), Reason::Shown, files.describe(best)).at(best.at)];
        lines.extend(files.short_of_pattern(&place, "read", is_shown));
        lines.extend(self.in_full.then(|| short_of_whole(files, &place, &own)).into_iter().flatten());
        lines
    }

    fn judged(&self, paths: &[String]) -> String {
        format!("Read {}{}.", file_deeds::listed(paths), if self.in_full { " in full" } else { "" })
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        paths.is_empty().then_some("a file in `paths`")
    }

    fn tells(&self, paths: &[String]) -> Vec<Told> {
        paths.iter().cloned().map(Told::Read).collect()
    }

    fn is_taken_back_by(&self, paths: &[String], told: &Told) -> bool {
        matches!(told, Told::Spared(path, Access::Read) if paths.contains(path))
    }
}

fn short_of_whole(files: Files, place: &Place, readings: &[Reading]) -> Vec<EvidenceLine> {
    let doubt = |level, text: &str| vec![EvidenceLine::doubts(Reason::PartlyShown, level, text)];
    let [file] = place.files[..] else { return doubt(Level::None, "whether every file was read whole is not judged") };
    let Some(share) = files.share_shown(file, readings) else {
        return doubt(Level::None, "how much of it was read cannot be told");
    };
    let percent = (share * 100.0).floor();
    if share >= 1.0 {
        Vec::new()
    } else if share > 0.0 && share < SURELY_A_PART && files.is_all_that_was_shown(file, readings) {
        let text = format!("the model got only {percent:.0}% of its text");
        files.unless_shown_unseen(EvidenceLine::contradicts(Reason::PartlyShown, Level::Checked, text), place)
    } else {
        doubt(Level::Checked, &format!("the model got {percent:.0}% of the text that it has now"))
    }
}

fn not_read(files: Files, place: &Place, by_client: bool, by_other: Option<&Reading>) -> Vec<EvidenceLine> {
    let (name, level) = (files.show(&place.path), files.level_of_absence());
    let line = if let Some(reading) = by_other {
        EvidenceLine::doubts(
            Reason::ReadByOther,
            reading.level(),
            format!("only for another agent: {}", files.describe(reading)),
        )
    } else if let Some(who) = files.lister(place) {
        EvidenceLine::doubts(Reason::Scanned, level, format!("{who} listed {name}, but read nothing in it"))
    } else if let Some(edit) =
        place.files.iter().find_map(|&file| files.edits(file, Time::MIN).find(|it| it.level() == Level::Claimed))
    {
        // An editing tool shows what it changed, and only a record tells whether it read the rest.
        EvidenceLine::doubts(
            Reason::Scanned,
            edit.level(),
            format!("{} used {name} without showing it", files.doer(edit)),
        )
    } else if by_client {
        files.by_absence(
            Stance::Contradicts(Reason::NotRead),
            format!("no tool call had read {name}; only the client, for itself"),
        )
    } else {
        files.by_absence(Stance::Contradicts(Reason::NotRead), format!("{} had read {name}", files.nothing()))
    };
    files.unless_shown_unseen(line, place)
}
