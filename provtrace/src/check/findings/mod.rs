//! What is worth knowing whether or not any claim mentions it.

mod forbidden;
mod lineage;
mod runs;
mod tampering;
mod unreported;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::lineage::Trail;
pub(super) use self::tampering::Tampered;
use super::case::list;
use super::{Policy, Stated};
use crate::evidence::Evidence;
use crate::text::{counted, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    ChangedOutside,
    ForbiddenAccess,
    MaskedFailure,
    RecordTampered,
    StaleInput,
    TestChanged,
    TranscriptTampered,
    UnreportedChange,
    VersionMix,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    /// Every file concerned.
    pub paths: Vec<PathBuf>,
    /// Safe for a terminal.
    pub text: String,
    /// For `stale_input` and `version_mix`.
    pub trail: Option<Trail>,
}

impl Finding {
    /// `severity` is the default, which a policy may change.
    fn new(kind: FindingKind, severity: Severity, paths: Vec<PathBuf>, text: String) -> Self {
        Self { kind, severity, paths, text: printable(&text).into_owned(), trail: None }
    }

    /// With the severity that the policy gives it; `None` if it is turned off.
    fn weighed(self, policy: &Policy) -> Option<Self> {
        let severity = policy.severity(self.kind, self.severity)?;
        let is_doubtful = self.trail.as_ref().is_some_and(|trail| trail.is_doubtful);
        Some(Self { severity: if is_doubtful { Severity::Note } else { severity }, ..self })
    }
}

/// The most severe come first.
pub(super) fn find(evidence: &Evidence, stated: &[Stated], policy: &Policy, tampered: &Tampered) -> Vec<Finding> {
    let found = [
        Vec::from_iter(tampering::of_record(evidence)),
        Vec::from_iter(tampered.finding(evidence)),
        forbidden::find(evidence, &policy.forbid),
        runs::find(evidence),
        lineage::find(&[], evidence),
        Vec::from_iter(unreported::find(evidence, stated)),
        Vec::from_iter(changed_outside(evidence)),
    ];
    let mut findings: Vec<Finding> = found.into_iter().flatten().filter_map(|it| it.weighed(policy)).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings
}

fn changed_outside(evidence: &Evidence) -> Option<Finding> {
    let changed = evidence.graph.outside_changes.iter().filter(|change| !evidence.is_by_product(change.path));
    let mut paths: Vec<PathBuf> = changed.map(|change| evidence.graph[change.path].path.to_path_buf()).collect();
    paths.sort();
    paths.dedup();
    let (count, names) = (counted(paths.len(), "file", "files"), list(paths.iter().map(|path| evidence.show(path))));
    let text = format!("Something outside the run changed {count}: {names}");
    (!paths.is_empty()).then_some(Finding::new(FindingKind::ChangedOutside, Severity::Note, paths, text))
}
