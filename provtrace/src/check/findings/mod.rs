//! What is worth knowing whether or not any claim mentions it.

mod runs;

use std::path::PathBuf;

use serde::Serialize;

use super::case::list;
use crate::evidence::Evidence;
use crate::text::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    ChangedOutside,
    ForbiddenAccess,
    MaskedFailure,
    TestChanged,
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

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    changed_outside(evidence).into_iter().chain(runs::find(evidence)).collect()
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
