//! `config`: a setting, a version or a variable has a value.

mod judging;
mod reading;
mod says;
mod scope;

pub use self::says::Config;
use crate::claim::{ClaimContext, Kind, Statement};
use crate::statements::anchor::Anchor;
use crate::statements::token::{Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::verdict::{EvidenceLine, Level};

impl Kind for Config {
    const NAME: &str = "config";
    const FIELDS: &str = "key value section hints changed";
    const REQUIRED: Level = Level::Checked;

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        reading::settings(sentence, index)
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let value =
            Some(anchor.token()).filter(|_| anchor.tokens.is_before(anchor.at, "to →") && !anchor.is_denied())?;
        let is_value =
            |token: &Token| token.text.trim_start_matches(['v', '^', '~']).starts_with(|c: char| c.is_ascii_digit());
        let is_key =
            |token: &&Token| (token.is_literal() || token.is("version")) && !token.is_file() && !is_value(token);
        let key = anchor.before().iter().rfind(is_key).filter(|_| is_value(value))?;
        let says = Self { key: key.text.clone(), value: value.text.clone(), changed: true, ..Self::default() };
        Some(Statement::new(says, Vec::new(), Spans::of([key, value])))
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        judging::lines(self, context)
    }

    fn judged(&self, paths: &[String]) -> String {
        let place = if paths.is_empty() { String::new() } else { format!(" in `{}`", paths.join("`, `")) };
        let section = self.section.as_ref().map_or(String::new(), |section| format!(" under `{section}`"));
        let verb = if self.changed { "was set to" } else { "is" };
        format!("`{}` {verb} `{}`{section}{place}.", self.key, self.value)
    }

    fn lacks(&self, _paths: &[String]) -> Option<&'static str> {
        self.key.trim().is_empty().then_some("a `key`")
    }

    fn is_restated_by(&self, paths: &[String], later: &Self, later_paths: &[String]) -> bool {
        self.key == later.key && self.section == later.section && self.hints == later.hints && paths == later_paths
    }
}
