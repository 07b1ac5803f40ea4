//! What one claim lets another, or a finding, take as said. Kinds know each other only through this.

use std::cell::OnceCell;

use crate::facts::Source;
use crate::statements::{Access, BuildStep};
use crate::time::Time;

/// Paths are as the agent spelled them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Told {
    Created(String),
    /// It was changed or saved.
    Wrote(String),
    /// It was written or removed.
    Changed(String),
    /// It was put back as it had been.
    Restored(String),
    Removed(String),
    Moved {
        from: String,
        to: String,
    },
    Read(String),
    /// It was not changed, or not opened.
    Spared(String, Access),
    TestsFailed,
    StepFailed(BuildStep),
}

impl Told {
    /// The path at which it says that something was put.
    pub fn written(&self) -> Option<&str> {
        if let Self::Created(path) | Self::Wrote(path) = self { Some(path) } else { None }
    }

    /// The path that it says was given up.
    pub fn taken_away(&self) -> Option<&str> {
        if let Self::Removed(path) | Self::Moved { from: path, .. } = self { Some(path) } else { None }
    }

    /// Every path that it says was changed.
    pub fn changed(&self) -> Vec<&str> {
        match self {
            Self::Moved { from, to } => vec![from, to],
            Self::Changed(path) | Self::Restored(path) => vec![path],
            told => Vec::from_iter(told.written().or(told.taken_away())),
        }
    }
}

/// One `Told`, and where it was said.
#[derive(Clone, Debug)]
pub struct Telling {
    pub told: Told,
    /// By the record's clock.
    pub at: Time,
    pub source: Option<Source>,
    /// It speaks of an earlier time.
    pub is_earlier: bool,
}

/// What all the session's claims tell, in order of time. A turn seldom looks further back than its own start, so the
/// rest is gathered only then.
pub struct Tellings<'a> {
    /// All that was told from `recent_from` on.
    recent: Vec<Telling>,
    recent_from: Time,
    all: OnceCell<Vec<Telling>>,
    gather_all: &'a dyn Fn() -> Vec<Telling>,
}

impl<'a> Tellings<'a> {
    pub fn new(recent: Vec<Telling>, recent_from: Time, gather_all: &'a dyn Fn() -> Vec<Telling>) -> Self {
        Self { recent, recent_from, all: OnceCell::new(), gather_all }
    }

    pub fn during(&self, since: Time, until: Time) -> &[Telling] {
        let known = if since >= self.recent_from { &self.recent } else { self.all.get_or_init(self.gather_all) };
        let past = &known[..known.partition_point(|telling| telling.at <= until)];
        &past[past.partition_point(|telling| telling.at < since)..]
    }
}
