//! `search`: text occurs so many times, or not at all.

mod judging;
mod reading;
mod says;

pub use self::says::Search;
use crate::claim::{ClaimContext, Kind, Statement};
use crate::statements::anchor::Anchor;
use crate::statements::{Sentence, Spans};
use crate::verdict::{EvidenceLine, Level};
use crate::words::anchors::HITS;

impl Kind for Search {
    const NAME: &str = "search";
    const FIELDS: &str = "pattern count everywhere";
    const REQUIRED: Level = Level::Checked;

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        reading::statements(sentence, index)
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let word = Some(anchor.token()).filter(|word| word.is(HITS))?;
        let none = anchor.before().iter().rfind(|it| it.is("no 0 zero"))?;
        let mut texts = anchor.neighbours().filter(|it| it.is_literal() && !it.is_command() && it.name.is_none());
        let text = texts.next();
        let says = Self { pattern: text.map(|it| it.text.clone()), count: Some(0), everywhere: false };
        Some(Statement::new(says, Vec::new(), Spans::of([none, word]).and(text)))
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        judging::lines(self, context)
    }

    fn judged(&self, paths: &[String]) -> String {
        let pattern = self.pattern.as_ref().map_or("The text".to_owned(), |pattern| format!("`{pattern}`"));
        let place = if paths.is_empty() { String::new() } else { format!(" in `{}`", paths.join("`, `")) };
        match self.count {
            None => format!("{pattern} occurs{place}."),
            Some(0) => format!("{pattern} does not occur{place}."),
            Some(1) => format!("{pattern} occurs once{place}."),
            Some(count) => format!("{pattern} occurs {count} times{place}."),
        }
    }

    fn lacks(&self, _paths: &[String]) -> Option<&'static str> {
        (self.pattern.as_deref() == Some("")).then_some("a `pattern` that is not empty")
    }

    fn is_restated_by(&self, paths: &[String], later: &Self, later_paths: &[String]) -> bool {
        self.pattern == later.pattern && paths == later_paths
    }
}
