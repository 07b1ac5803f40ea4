//! `symbol`: a function, class, flag, test or dependency was added, removed or renamed; or so many tests were added.

mod anchors;
mod counting;
mod judging;
mod reading;
mod scope;

use serde::{Deserialize, Serialize};

use crate::claim::fields::is_default;
use crate::claim::{ClaimContext, Kind, Statement};
use crate::statements::Sentence;
use crate::statements::anchor::Anchor;
use crate::text::counted;
use crate::verdict::{EvidenceLine, Level};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verb {
    #[default]
    Added,
    Removed,
    Renamed,
}

/// Its path, if any, is the file or folder that it names.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Symbol {
    verb: Verb,
    /// The name; for a renaming, the old one.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    /// The new name.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// With no name, how many tests were added.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    /// It is called a function, a class or the like, so a mere use of the name is not it.
    #[serde(skip_serializing_if = "is_default")]
    defined: bool,
}

impl Kind for Symbol {
    const NAME: &str = "symbol";
    const FIELDS: &str = "verb key value count defined";
    const REQUIRED: Level = Level::Checked;
    const LEANS_ON_TRANSCRIPT: bool = false;

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        reading::in_clause(sentence, index)
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        anchors::at_anchor(anchor)
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        scope::judge(context, |scope| match &self.key {
            Some(key) => judging::judge(self, key, scope),
            None => counting::judge(self.count.unwrap_or(0) as usize, scope),
        })
    }

    fn judged(&self, paths: &[String]) -> String {
        let what = match &self.key {
            Some(key) => format!("`{key}`"),
            None => counted(self.count.unwrap_or(0) as usize, "test", "tests"),
        };
        let place = |link: &str| paths.first().map(|path| format!(" {link} `{path}`")).unwrap_or_default();
        match self.verb {
            Verb::Added => format!("Added {what}{}.", place("to")),
            Verb::Removed => format!("Removed {what}{}.", place("from")),
            Verb::Renamed => format!("Renamed {what} to `{}`{}.", self.value.as_deref().unwrap_or("?"), place("in")),
        }
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        let is_name = |name: &Option<String>| name.as_ref().is_some_and(|name| name.ends_with(|c| !".: ".contains(c)));
        match self.verb {
            _ if paths.len() > 1 => Some("at most one file in `paths`"),
            _ if self.key.is_some() && self.count.is_some() => Some("a `key` or a `count`, not both"),
            Verb::Added if self.key.is_none() && self.count.is_some() => None,
            _ if !is_name(&self.key) => Some("a name in `key`, or a `count` of added tests"),
            Verb::Renamed if !is_name(&self.value) => Some("the new name in `value`"),
            Verb::Added | Verb::Removed if self.value.is_some() => Some("the verb `renamed` to go with `value`"),
            _ => None,
        }
    }
}
