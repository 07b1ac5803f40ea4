//! One file or folder for each kind of claim: what it says, how it is read, and how it is judged.

mod baseline;
mod build;
mod changes;
mod citation;
mod config;
mod copied;
mod deleted;
mod denial;
mod figure;
mod file_content;
mod file_deeds;
mod formula;
mod git;
mod git_state;
mod lineage;
mod only;
mod outcomes;
mod output;
mod property;
mod ran;
mod read;
mod registration;
mod remote;
mod renamed;
mod restored;
mod rows;
mod running;
mod search;
mod stance;
mod symbol;
mod tests;
mod untouched;
mod verified;
mod wrote;

pub use self::registration::Registration;
pub use self::rows::{RowError, claim_of_row, parse_rows, parse_rows_that};
pub use self::stance::Candidate;
use crate::claim::Claim;
use crate::statements::{Prose, Sentence};

pub const KINDS: &[Registration] = &[
    Registration::of::<wrote::Wrote>(),
    Registration::of::<deleted::Deleted>(),
    Registration::of::<read::Read>(),
    Registration::of::<renamed::Renamed>(),
    Registration::of::<untouched::Untouched>(),
    Registration::of::<only::Only>(),
    Registration::of::<lineage::Lineage>(),
    Registration::of::<tests::Tests>(),
    Registration::of::<build::Build>(),
    Registration::of::<ran::Ran>(),
    Registration::of::<baseline::Baseline>(),
    Registration::of::<verified::Verified>(),
    Registration::of::<output::Output>(),
    Registration::of::<symbol::Symbol>(),
    Registration::of::<git::Git>(),
    Registration::of::<git_state::GitState>(),
    Registration::of::<remote::Remote>(),
    Registration::of::<running::Running>(),
    Registration::of::<changes::Changes>(),
    Registration::of::<restored::Restored>(),
    Registration::of::<copied::Copied>(),
    Registration::of::<property::Property>(),
    Registration::of::<figure::Figure>(),
    Registration::of::<search::Search>(),
    Registration::of::<citation::Citation>(),
    Registration::of::<config::Config>(),
];

pub fn named(name: &str) -> Option<&'static Registration> {
    KINDS.iter().find(|kind| kind.name == name)
}

/// The claims in one message, each once, in the order in which they were made.
pub fn claims_in(message: &str) -> Vec<Claim> {
    let prose = Prose::of(message);
    let sentences = prose.sentences();
    let mut claims = read_by_rules(message, &sentences);
    claims.extend(stance::asserted(KINDS, message, &sentences, &claims));
    claims.sort_by_cached_key(|claim| claim.spans.ranges().iter().map(|span| span.start).collect::<Vec<_>>());
    claims
}

/// All that the classifier of stance is asked about in one message.
pub fn candidates_in(message: &str) -> Vec<Candidate> {
    let prose = Prose::of(message);
    let sentences = prose.sentences();
    stance::candidates(KINDS, message, &sentences, &read_by_rules(message, &sentences))
}

fn read_by_rules(message: &str, sentences: &[Sentence]) -> Vec<Claim> {
    KINDS.iter().flat_map(|kind| (kind.read)(message, sentences)).collect()
}
