//! All that a finding may go by.

use serde::Deserialize;

use super::finding::{FindingKind, Severity};
use super::tampering::transcripts::Tampered;
use crate::accounts::Accounts;
use crate::acts::Act;
use crate::claim::Claim;
use crate::evidence::{Evidence, Patterns};
use crate::facts::Facts;
use crate::time::Time;

pub struct Known<'a> {
    pub evidence: &'a Evidence<'a>,
    /// The workspace's earlier records, oldest first.
    pub earlier: &'a [Evidence<'a>],
    pub facts: &'a Facts<'a>,
    pub claims: &'a [Claim],
    pub accounts: &'a Accounts<'a>,
    pub tampered: &'a Tampered,
    pub acts: &'a [Act],
    pub forbidden: &'a Forbidden,
    /// What the policy makes of a kind and its default severity; `None` if it turns the kind off.
    pub severity_of: &'a dyn Fn(FindingKind, Severity) -> Option<Severity>,
    /// When the turn began, by the record's clock, if only what a hook may object to is wanted.
    pub turn: Option<Time>,
}

impl Known<'_> {
    /// A finding of less severity would not be used.
    pub fn least(&self) -> Severity {
        if self.turn.is_some() { Severity::Error } else { Severity::Note }
    }

    /// Whether a finding of this kind and default severity is worth looking for.
    pub fn is_wanted(&self, kind: FindingKind, default: Severity) -> bool {
        (self.severity_of)(kind, default) >= Some(self.least())
    }
}

/// The paths that a policy forbids.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Forbidden {
    pub read: Patterns,
    pub write: Patterns,
}
