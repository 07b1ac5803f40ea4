//! The one word for a session, which every command and format gives.

use serde::Serialize;

use super::Judgement;
use super::notices::is_partly_unread;
use crate::evidence::Evidence;
use crate::findings::Severity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Failed,
    Warned,
    #[value(skip)]
    Passed,
    Unchecked,
}

impl Outcome {
    pub fn of(evidence: &Evidence, judgement: &Judgement) -> Self {
        if judgement.has_errors() {
            Self::Failed
        } else if judgement.findings.iter().any(|finding| finding.severity == Severity::Warning) {
            Self::Warned
        } else if judgement.coverage.matches == 0 {
            Self::Unchecked
        } else if !evidence.graph.is_unbroken() || is_partly_unread(evidence) {
            Self::Warned
        } else {
            Self::Passed
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Warned => "warned",
            Self::Passed => "passed",
            Self::Unchecked => "unchecked",
        }
    }
}
