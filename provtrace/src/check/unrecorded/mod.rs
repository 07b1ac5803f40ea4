//! Judging by the transcript and the disk alone.

use super::case::Case;
use super::{Fact, Level, Reason};

pub(super) fn facts(_: &Case) -> Vec<Fact> {
    vec![Fact::doubts(Reason::NoRecord, "there is no record to hold it against").level(Level::None)]
}
