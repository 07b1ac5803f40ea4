//! `figure`: a measured number, such as a coverage, a mean or a time.

mod cells;
mod choice;
mod judging;
mod reading;
mod value;

use serde::{Deserialize, Serialize};

use crate::claim::fields::{is_default, scalar_as_text};
use crate::claim::{ClaimContext, Kind, Statement};
use crate::facts::content::figures::{Amount, terms};
use crate::statements::Sentence;
use crate::statements::anchor::Anchor;
use crate::verdict::{EvidenceLine, Level};

/// Its paths, if any, are the files that give it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Figure {
    /// The quantity's name.
    key: String,
    /// With its unit, and `~` if it is approximate.
    #[serde(deserialize_with = "scalar_as_text")]
    value: String,
    /// What it is measured of: "for biochar".
    #[serde(skip_serializing_if = "is_default")]
    of: String,
    /// The headings and labels that it stands under. They only choose among numbers of one name.
    #[serde(skip_serializing_if = "is_default")]
    under: String,
    /// It is said to be the present value, which an earlier run's is not.
    #[serde(skip_serializing_if = "is_default")]
    current: bool,
}

impl Kind for Figure {
    const NAME: &str = "figure";
    const NAMES_ITS_SUBJECT: bool = true;
    const FIELDS: &str = "key value of under current";
    const REQUIRED: Level = Level::Claimed;

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        let found =
            if sentence.columns.is_empty() { reading::statements(sentence) } else { cells::statements(sentence) };
        found.into_iter().filter_map(|statement| reading::in_its_place(statement, sentence)).collect()
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        reading::at_anchor(anchor)
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        judging::judge(self, context)
    }

    fn judged(&self, paths: &[String]) -> String {
        let source = if paths.is_empty() { "The run".to_owned() } else { format!("`{}`", paths.join("`, `")) };
        format!("{source} gave {} as {}.", self.name(), self.value)
    }

    fn lacks(&self, _paths: &[String]) -> Option<&'static str> {
        (terms(&self.key).is_empty() || Amount::parse(&self.value).is_none())
            .then_some("a `key` and a `value` such as 0.91, \"87%\" or \"1.4 s\"")
    }

    fn is_restated_by(&self, paths: &[String], later: &Self, later_paths: &[String]) -> bool {
        paths == later_paths && terms(&self.name()) == terms(&later.name())
    }
}

impl Figure {
    fn name(&self) -> String {
        format!("{} {}", self.key, self.of).trim_end().to_owned()
    }
}
