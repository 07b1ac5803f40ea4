//! All that a judge is given. It holds no prose.

use super::told::{Telling, Tellings, Told};
use crate::facts::{Activity, Facts, Viewpoint};
use crate::time::Time;
use crate::verdict::EvidenceLine;

pub struct ClaimContext<'a> {
    pub facts: &'a Facts<'a>,
    /// Who spoke, where and when.
    pub view: Viewpoint<'a>,
    pub paths: &'a [String],
    /// It speaks of an earlier time than its own.
    pub is_earlier: bool,
    pub tellings: &'a Tellings<'a>,
}

impl<'a> ClaimContext<'a> {
    /// What was told from `since` up to the claim, its own message included.
    pub fn told_since(&self, since: Time) -> &'a [Telling] {
        self.tellings.during(since, self.view.at)
    }

    /// What the claim's own message tells of the present. For a row, what all the rows of its time tell.
    pub fn told_beside(&self) -> impl Iterator<Item = &'a Told> {
        let is_beside = |telling: &&Telling| telling.source == self.view.source && !telling.is_earlier;
        self.told_since(self.view.at).iter().filter(is_beside).map(|telling| &telling.told)
    }

    /// A line that holds only if no more of `activity` took place, between `since` and the claim, than was seen.
    pub fn unless_hidden(&self, line: EvidenceLine, activity: Activity, since: Time) -> Vec<EvidenceLine> {
        match self.facts.blind_spots(&self.view, activity, since).next() {
            Some(spot) => spot.undermine(line),
            None => vec![line],
        }
    }
}
