//! The claims in the transcripts' messages.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::claim::Claim;
use crate::evidence::Evidence;
use crate::facts::Source;
use crate::kinds::claims_in;
use crate::time::Time;

/// Each message is read once, however many turns it is judged with.
#[derive(Default)]
pub struct Readings(RefCell<HashMap<String, Vec<Claim>>>);

impl Readings {
    /// Reads those that it has not, and stops after one if `goes_on` does not hold.
    pub fn read_ahead<'m>(&mut self, messages: impl Iterator<Item = &'m str>, goes_on: impl Fn() -> bool) {
        let known = self.0.get_mut();
        for message in messages {
            if !known.contains_key(message) {
                known.insert(message.to_owned(), claims_in(message));
                if !goes_on() {
                    return;
                }
            }
        }
    }

    /// Those made from `since` on by the record's clock, each with the time of its message.
    pub fn spoken(&self, evidence: &Evidence, since: Time) -> Vec<Claim> {
        let (mut spoken, mut known) = (Vec::new(), self.0.borrow_mut());
        for (session, transcript) in evidence.transcripts.iter().enumerate() {
            let messages = transcript.messages.iter().enumerate();
            for (message, it) in messages.filter(|(_, it)| evidence.graph.steady(it.at) >= since) {
                let claims = known.entry(it.text.clone()).or_insert_with(|| claims_in(&it.text));
                let (at, source) = (Some(it.at), Some(Source { session, message }));
                spoken.extend(claims.iter().map(|claim| Claim { at, source, ..claim.clone() }));
            }
        }
        spoken.sort_by_key(|claim| claim.at.map(|at| evidence.graph.steady(at)));
        spoken
    }
}

pub fn spoken_claims(evidence: &Evidence) -> Vec<Claim> {
    Readings::default().spoken(evidence, Time::MIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_ahead_gives_way_and_goes_on_where_it_stopped() {
        let (mut readings, messages) = (Readings::default(), ["One.", "Two.", "Three.", "Four."]);
        for (goes_on, read) in [(false, 1), (false, 2), (true, 4)] {
            readings.read_ahead(messages.into_iter(), || goes_on);
            assert_eq!(readings.0.get_mut().len(), read);
        }
    }
}
