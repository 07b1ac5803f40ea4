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
    pub fn read_ahead(&mut self, message: &str) {
        if !self.0.get_mut().contains_key(message) {
            self.0.get_mut().insert(message.to_owned(), claims_in(message));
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
