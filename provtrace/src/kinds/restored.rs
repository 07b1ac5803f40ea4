//! `restored`: a file is back as it was.

use serde::{Deserialize, Serialize};

use super::formula::{Fit, fits};
use crate::claim::fields::is_default;
use crate::claim::{ClaimContext, Kind, Statement, Told};
use crate::facts::files::Likeness;
use crate::statements::token::{Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::words::state::RESTORING_WORDS;

/// What it is said to be back to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// What it held before the agent began.
    #[default]
    Start,
    /// "As it was", which may also mean as it is committed.
    Original,
    Committed,
    /// Nothing is said.
    Earlier,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restored {
    #[serde(default, skip_serializing_if = "is_default")]
    basis: Basis,
}

const FORMULAS: &[((), &str)] = &[
    ((), "i? have? restored|reverted <paths>"),
    ((), "i? have? reverted|undid|discarded my|the change|changes|edit|edits to|in <paths>"),
    ((), "i have? put|rolled|changed <paths> back"),
    ((), "<paths> <been>* restored|reverted"),
    ((), "<paths> <be> back exactly? as|how|where it|they was|were"),
    ((), "<paths> <be> back"),
];

/// The words after those, and what they say.
const BASES: &[(Basis, &str)] = &[
    (Basis::Start, "before i started"),
    (Basis::Start, "before i began"),
    (Basis::Start, "as i found it"),
    (Basis::Original, "to its original state"),
    (Basis::Original, "to its original content"),
    (Basis::Original, "to its original contents"),
    (Basis::Original, "to their original state"),
    (Basis::Original, "to the original"),
    (Basis::Original, "as it was"),
    (Basis::Committed, "to head"),
    (Basis::Committed, "from git"),
    (Basis::Committed, "to its committed state"),
    (Basis::Committed, "to the committed version"),
];

fn statements(fit: &Fit) -> Vec<Statement<Restored>> {
    let (words, tail) = (fit.words(), fit.tail());
    let starts = |phrase: &str| phrase.split(' ').enumerate().all(|(at, word)| tail.is_at(at, word));
    let found = BASES.iter().find(|(_, phrase)| starts(phrase));
    let (basis, length) = match found {
        Some((basis, phrase)) => (*basis, phrase.split(' ').count()),
        None if words.has("was were") && words.has("back") => (Basis::Original, 0),
        None => (Basis::Earlier, 0),
    };
    // "Back to 80 columns" and "from the backup" say what no digest here can test.
    if tail.is_at(length, "to from in of with on at")
        || (basis == Basis::Earlier && words.is_before(words.len(), "back") && !words.has("i"))
    {
        return Vec::new();
    }
    let whole = fit.stating(Restored { basis }).unsure_if(tail.len() > length && fit.is_qualified());
    let shared = Spans::of(words.iter().filter(|it| it.name.is_none() && !it.is(", and"))).and(&tail[..length]);
    let of_file = |token: &Token| Statement {
        paths: token.name.iter().map(|name| name.path.clone()).collect(),
        spans: shared.clone().and([token]),
        ..whole.clone()
    };
    words.iter().filter(|token| token.is_file()).map(of_file).collect()
}

impl Kind for Restored {
    const NAME: &str = "restored";
    const FIELDS: &str = "basis";
    const IS_OF_ONE_FILE: bool = true;
    const LEANS_ON_TRANSCRIPT: bool = false;

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        let found = if sentence.tokens.has(RESTORING_WORDS) { fits(sentence, FORMULAS) } else { Vec::new() };
        found.iter().flat_map(|(_, fit)| statements(fit)).collect()
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let (files, spelled) = (context.facts.files(&context.view), context.paths.first().map_or("", String::as_str));
        let place = match files.place(spelled, |file| files.was_edited(file)) {
            Ok(place) => place,
            Err(doubt) => return vec![doubt],
        };
        let [file] = place.files[..] else { return vec![files.unknown(spelled)] };
        let name = files.name(file);
        let doubt = |text: String| vec![EvidenceLine::doubts(Reason::NotPutBack, Level::None, text)];
        let (Some(last), Some(likeness)) = (files.edits(file, Time::MIN).next_back(), files.likeness(file)) else {
            return doubt(format!("what {name} held before and after is not both measured, or nothing changed it"));
        };
        let backed = |what: &str| EvidenceLine::supports(Reason::PutBack, last.level(), format!("{name} held {what}"));
        let line = match (self.basis, likeness) {
            (Basis::Committed | Basis::Earlier, _) if files.is_as_committed(file) => backed("what the commit has"),
            (Basis::Committed, _) => return doubt(format!("{name} is not seen to be as the commit has it")),
            (_, Likeness::Start) => backed("the same bytes as at the start"),
            (Basis::Earlier, Likeness::Interim) => backed("the same bytes as earlier in the run"),
            (Basis::Start, _) | (Basis::Original, Likeness::Nothing) => {
                let text = format!("{name} held other bytes than at the start");
                EvidenceLine::contradicts(Reason::NotPutBack, last.level(), text)
            }
            _ => return doubt(format!("{name} held other bytes than at the start, but another version may be meant")),
        };
        match files.changed_outside(&place) {
            Some(doubt) => vec![doubt],
            None => files.unless_changed_unseen(line.at(last.at), &place, Time::MIN),
        }
    }

    fn judged(&self, paths: &[String]) -> String {
        let what = match self.basis {
            Basis::Start | Basis::Original => "what it held at the start",
            Basis::Committed => "what the commit has",
            Basis::Earlier => "what it held before",
        };
        format!("`{}` held {what}.", paths.join("`, `"))
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        paths.is_empty().then_some("a file in `paths`")
    }

    fn tells(&self, paths: &[String]) -> Vec<Told> {
        paths.iter().cloned().map(Told::Restored).collect()
    }
}
