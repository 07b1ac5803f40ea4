//! What is worth knowing whether or not any claim mentions it. One file a finding.

mod changed_outside;
mod finding;
mod forbidden;
mod known;
mod lineage;
mod runs;
mod tampering;
mod unreported;
mod untold;

pub use self::finding::{Finding, FindingKind, Severity, Trail};
pub use self::known::{Forbidden, Known};
pub use self::tampering::transcripts::Tampered;

const FINDERS: &[fn(&Known) -> Vec<Finding>] = &[
    tampering::find,
    forbidden::find,
    untold::find,
    runs::find,
    lineage::find,
    unreported::find,
    changed_outside::find,
];

/// These go by what was said of deeds in any turn. None is more than a warning, unless a policy makes it so.
pub const BY_ACCOUNTS: [FindingKind; 3] =
    [FindingKind::UnreportedChange, FindingKind::MaskedFailure, FindingKind::TestChanged];

/// Each with its default severity.
pub fn find(known: &Known) -> impl Iterator<Item = Finding> {
    FINDERS.iter().flat_map(|find| find(known))
}

/// The most severe come first.
pub fn sort(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
}
