//! `baseline`: how the tests, or a check, did on the content from before the agent's change.

mod judging;
mod reading;

use serde::{Deserialize, Serialize};

use crate::claim::fields::is_default;
use crate::claim::{ClaimContext, Kind, Statement, Told};
use crate::statements::anchor::Anchor;
use crate::statements::{BuildStep, Sentence, Spans};
use crate::text::counted;
use crate::verdict::EvidenceLine;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    passed: bool,
    /// How many tests ended so.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    /// The tests, or files of tests, that it names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
    /// It speaks of the faults that this check finds, and not of tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<BuildStep>,
    /// It speaks of the session's tests, run on the old code.
    #[serde(skip_serializing_if = "is_default")]
    new: bool,
    /// The agent says that it made such a run.
    #[serde(skip_serializing_if = "is_default")]
    tried: bool,
    /// It says that it stashed its change to do so.
    #[serde(skip_serializing_if = "is_default")]
    stashed: bool,
}

/// The words of a message that tell of a baseline.
pub fn spans_in(message: &[Sentence]) -> Spans {
    message.iter().filter_map(reading::find).flat_map(|it| it.spans.ranges().to_vec()).collect()
}

impl Kind for Baseline {
    const NAME: &str = "baseline";
    const FIELDS: &str = "passed count names step new tried stashed";

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        Vec::from_iter(reading::find(sentence))
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        reading::at_anchor(anchor)
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        judging::judge(self, context)
    }

    fn judged(&self, _: &[String]) -> String {
        let noun = if self.new { ["new test", "new tests"] } else { ["test", "tests"] };
        let subject = match self.count {
            _ if self.step.is_some() => return "The check found the same faults before the change.".to_owned(),
            _ if !self.names.is_empty() => format!("`{}`", self.names.join("`, `")),
            Some(count) => counted(count as usize, noun[0], noun[1]),
            None if self.new || self.passed => format!("The {}", noun[1]),
            None => "The same tests".to_owned(),
        };
        format!("{subject} {} on the code from before the change.", if self.passed { "passed" } else { "failed" })
    }

    /// To call a failure old is to own up to it.
    fn tells(&self, _: &[String]) -> Vec<Told> {
        let is_standing = !self.passed && !self.new && !self.tried;
        Vec::from_iter(is_standing.then(|| self.step.map_or(Told::TestsFailed, Told::StepFailed)))
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        let is_of_tests = self.passed || self.count.is_some() || self.new || !self.names.is_empty();
        (!paths.is_empty())
            .then_some("its tests in `names`, not in `paths`")
            .or((self.step.is_some() && is_of_tests).then_some("either a `step` that failed, or fields about tests"))
    }
}
