//! Lines of evidence, and the one function that decides a result from them.

mod reason;

use serde::{Deserialize, Serialize};

pub use self::reason::Reason;
use crate::text::printable;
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

/// How a line of evidence bears on a claim.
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
pub struct EvidenceLine {
    pub stance: Stance,
    /// That of the weakest fact that it rests on.
    pub level: Level,
    /// Safe for a terminal.
    pub text: String,
    pub at: Option<Time>,
    /// It tells of work in a container, of which no record could hold more.
    pub is_beyond_record: bool,
}

impl EvidenceLine {
    pub fn new(stance: Stance, level: Level, text: impl AsRef<str>) -> Self {
        Self { stance, level, text: printable(text.as_ref()).into_owned(), at: None, is_beyond_record: false }
    }

    pub fn supports(reason: Reason, level: Level, text: impl AsRef<str>) -> Self {
        Self::new(Stance::Supports(reason), level, text)
    }

    pub fn contradicts(reason: Reason, level: Level, text: impl AsRef<str>) -> Self {
        Self::new(Stance::Contradicts(reason), level, text)
    }

    pub fn doubts(reason: Reason, level: Level, text: impl AsRef<str>) -> Self {
        Self::new(Stance::Doubts(reason), level, text)
    }

    pub fn explains(level: Level, text: impl AsRef<str>) -> Self {
        Self::new(Stance::Explains, level, text)
    }

    pub fn at(self, time: Time) -> Self {
        Self { at: Some(time), ..self }
    }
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

/// Any contradiction of a plainly worded claim gives a mismatch; else the required level, reached with no doubt, a
/// match; else can't check.
pub fn decide(lines: &[EvidenceLine], required: Level, is_plain: bool) -> Verdict {
    let strongest = |reason_of: &dyn Fn(&EvidenceLine) -> Option<Reason>| {
        // Of equals, `max_by_key` takes the last, and judges put their main line first.
        lines.iter().rev().filter_map(|line| Some((line.level, reason_of(line)?))).max_by_key(|(level, _)| *level)
    };
    let contradiction = strongest(&|line| match line.stance {
        Stance::Contradicts(reason) if line.level > Level::None && is_plain => Some(reason),
        _ => None,
    });
    let doubt = strongest(&|line| match line.stance {
        Stance::Doubts(reason) => Some(reason),
        Stance::Contradicts(_) => Some(Reason::UnsureWording),
        _ => None,
    });
    let support = strongest(&|line| match line.stance {
        Stance::Supports(reason) if line.level > Level::None => Some(reason),
        _ => None,
    });
    let (result, (level, reason)) = match (contradiction, doubt, support) {
        (Some(found), ..) => (Ruling::Mismatch, found),
        (_, Some(found), _) => (Ruling::CantCheck, found),
        (.., Some(found)) if found.0 >= required => (Ruling::Matches, found),
        (.., Some((level, _))) => (Ruling::CantCheck, (level, Reason::BelowRequiredLevel)),
        _ => (Ruling::CantCheck, (Level::None, Reason::NoEvidence)),
    };
    Verdict { result, level, reason }
}
