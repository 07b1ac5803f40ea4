//! The one function that decides a result.

use serde::{Deserialize, Serialize};

use super::Reason;
use crate::time::Time;

/// How strong a piece of evidence is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    None,
    /// The transcript says so.
    Claimed,
    /// It was read back from disk or git.
    Checked,
    /// The kernel saw it.
    Proven,
}

/// How a fact bears on a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Supports(Reason),
    Contradicts(Reason),
    /// It keeps the claim from matching, but accuses nobody.
    Doubts(Reason),
    /// It only helps the reader.
    Explains,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    pub stance: Stance,
    pub level: Level,
    /// It rests on something not being in the record.
    pub is_absence: bool,
    /// Safe for a terminal.
    pub text: String,
    pub at: Option<Time>,
}

impl Fact {
    /// Something that the kernel saw.
    pub fn new(stance: Stance, text: impl Into<String>) -> Self {
        Self {
            stance,
            level: Level::Proven,
            is_absence: false,
            text: crate::text::printable(&text.into()).into_owned(),
            at: None,
        }
    }

    pub fn supports(reason: Reason, text: impl Into<String>) -> Self {
        Self::new(Stance::Supports(reason), text)
    }

    pub fn contradicts(reason: Reason, text: impl Into<String>) -> Self {
        Self::new(Stance::Contradicts(reason), text)
    }

    pub fn doubts(reason: Reason, text: impl Into<String>) -> Self {
        Self::new(Stance::Doubts(reason), text)
    }

    pub fn explains(text: impl Into<String>) -> Self {
        Self::new(Stance::Explains, text)
    }

    pub fn at(self, time: Time) -> Self {
        Self { at: Some(time), ..self }
    }

    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    pub fn by_absence(self) -> Self {
        Self { is_absence: true, ..self }
    }
}

/// What a claim is held to.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub required: Level,
    pub is_record_complete: bool,
    /// The claim's wording leaves no room for another reading.
    pub is_plain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Matches,
    Mismatch,
    CantCheck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    pub result: Ruling,
    /// The strongest evidence behind the result.
    pub level: Level,
    pub reason: Reason,
}

/// Any contradiction gives a mismatch; else the required level, reached with no doubt, a match; else can't check.
pub fn decide(facts: &[Fact], terms: Terms) -> Verdict {
    let counts = |fact: &Fact| fact.level > Level::None && (terms.is_record_complete || !fact.is_absence);
    let strongest = |reason_of: &dyn Fn(&Fact) -> Option<Reason>| {
        // Of equals, `max_by_key` takes the last, and families put their main fact first.
        facts.iter().rev().filter_map(|fact| Some((fact.level, reason_of(fact)?))).max_by_key(|(level, _)| *level)
    };
    let contradiction = strongest(&|fact| match fact.stance {
        Stance::Contradicts(reason) if counts(fact) && terms.is_plain => Some(reason),
        _ => None,
    });
    let doubt = strongest(&|fact| match fact.stance {
        Stance::Doubts(reason) => Some(reason),
        Stance::Contradicts(_) if fact.is_absence && !terms.is_record_complete => Some(Reason::IncompleteRecord),
        Stance::Contradicts(_) => Some(Reason::UnsureWording),
        _ => None,
    });
    let support = strongest(&|fact| match fact.stance {
        Stance::Supports(reason) if counts(fact) => Some(reason),
        _ => None,
    });
    let lacks_record = |fact: &Fact| matches!(fact.stance, Stance::Supports(_)) && fact.is_absence && !counts(fact);
    let (result, (level, reason)) = match (contradiction, doubt, support) {
        (Some(found), ..) => (Ruling::Mismatch, found),
        (_, Some(found), _) => (Ruling::CantCheck, found),
        (.., Some(found)) if found.0 >= terms.required => (Ruling::Matches, found),
        _ if facts.iter().any(lacks_record) => (Ruling::CantCheck, (Level::None, Reason::IncompleteRecord)),
        (.., Some((level, _))) => (Ruling::CantCheck, (level, Reason::BelowRequiredLevel)),
        _ => (Ruling::CantCheck, (Level::None, Reason::NoEvidence)),
    };
    Verdict { result, level, reason }
}
