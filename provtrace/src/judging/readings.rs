//! The claims in the transcripts' messages.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;

use crate::claim::Claim;
use crate::evidence::Evidence;
use crate::facts::Source;
use crate::kinds::claims_in;
use crate::time::Time;

/// Each message is read once, however many turns it is judged with.
#[derive(Default)]
pub struct Readings(RefCell<HashMap<String, Rc<[Claim]>>>);

/// One message's claims, which lack its time and source.
pub struct Read {
    pub claims: Rc<[Claim]>,
    pub at: Time,
    pub source: Source,
}

impl Readings {
    pub fn of(&self, message: &str) -> Rc<[Claim]> {
        let known = self.0.borrow().get(message).cloned();
        known.unwrap_or_else(|| {
            self.0.borrow_mut().entry(message.to_owned()).or_insert(claims_in(message).into()).clone()
        })
    }

    /// Those made from `since` on by the record's clock, each with the time of its message.
    pub fn spoken(&self, evidence: &Evidence, since: Time) -> Vec<Claim> {
        let mut spoken = Vec::new();
        for Read { claims, at, source } in self.of_those_since(evidence, since) {
            spoken.extend(claims.iter().map(|claim| Claim { at: Some(at), source: Some(source), ..claim.clone() }));
        }
        spoken.sort_by_key(|claim| claim.at.map(|at| evidence.graph.steady(at)));
        spoken
    }

    pub fn of_those_since(&self, evidence: &Evidence, since: Time) -> impl Iterator<Item = Read> {
        evidence.transcripts.iter().enumerate().flat_map(move |(session, transcript)| {
            let due =
                transcript.messages.iter().enumerate().filter(move |(_, it)| evidence.graph.steady(it.at) >= since);
            due.map(move |(message, it)| Read {
                claims: self.of(&it.text),
                at: it.at,
                source: Source { session, message },
            })
        })
    }
}

pub fn spoken_claims(evidence: &Evidence) -> Vec<Claim> {
    Readings::default().spoken(evidence, Time::MIN)
}
