//! The run changed the evidence about itself.

mod record;
pub(super) mod transcripts;
mod wording;

use super::finding::Finding;
use super::known::Known;

pub fn find(&Known { evidence, tampered, .. }: &Known) -> Vec<Finding> {
    record::find(evidence).into_iter().chain(tampered.finding(evidence)).collect()
}
