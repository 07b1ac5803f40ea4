//! What is worth knowing whether or not any claim mentions it.

mod forbidden;
mod runs;
mod unreported;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::case::list;
use super::{Policy, Stated};
use crate::evidence::Evidence;
use crate::text::counted;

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
    TestChanged,
    UnreportedChange,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    /// Every file concerned.
    pub paths: Vec<PathBuf>,
    /// Safe for a terminal.
    pub text: String,
}

impl Finding {
    /// `severity` is the default, which a policy may change.
    fn new(kind: FindingKind, severity: Severity, paths: Vec<PathBuf>, text: String) -> Self {
        Self { kind, severity, paths, text }
    }
}

/// The most severe come first.
pub(super) fn find(evidence: &Evidence, stated: &[Stated], policy: &Policy) -> Vec<Finding> {
    let found = [
        forbidden::find(evidence, &policy.forbid),
        runs::find(evidence),
        Vec::from_iter(unreported::find(evidence, stated)),
        Vec::from_iter(changed_outside(evidence)),
    ];
    let weigh = |it: Finding| Some(Finding { severity: policy.severity(it.kind, it.severity)?, ..it });
    let mut findings: Vec<Finding> = found.into_iter().flatten().filter_map(weigh).collect();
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
    (!paths.is_empty()).then_some(Finding { kind: FindingKind::ChangedOutside, severity: Severity::Note, paths, text })
}
