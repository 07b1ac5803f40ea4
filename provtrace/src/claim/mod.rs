//! What a claim is, whatever its kind, and what a kind must provide.

mod context;
pub mod fields;
mod kind;
mod told;

use std::rc::Rc;

use serde::Serialize;
use serde_json::{Map, Value};

pub use self::context::ClaimContext;
pub use self::kind::{Kind, Says, Statement};
pub use self::told::{Telling, Tellings, Told};
use crate::facts::Source;
use crate::statements::Spans;
use crate::text::one_line;
use crate::time::Time;

#[derive(Clone, Debug)]
pub struct Claim {
    pub says: Rc<dyn Says>,
    /// As the agent spelled them, without any `:line`. Each kind says what they are.
    pub paths: Vec<String>,
    /// The words that its verdict speaks for. A row has none, unless it quotes the agent.
    pub spans: Spans,
    /// Where in the message it ends, each time that it is made.
    pub ends: Vec<usize>,
    /// Its words, for people.
    pub quote: String,
    /// The sentence, list item or table row that they stand in.
    pub text: String,
    /// The wording leaves room for another reading, so evidence can support it but must not contradict it.
    pub is_unsure: bool,
    /// It speaks of an earlier time ("already", "before the fix"), which the evidence may not cover.
    pub is_earlier: bool,
    /// Words that were not read may say what it is about, so evidence of something like it is no support.
    pub is_vague: bool,
    /// By the wall clock.
    pub at: Option<Time>,
    /// `None` for a claim that was given as a row.
    pub source: Option<Source>,
}

impl Claim {
    pub fn is_plain(&self) -> bool {
        !self.is_unsure && !self.is_earlier
    }

    /// What is tested, in plain words.
    pub fn judged(&self) -> String {
        self.says.judged(&self.paths)
    }

    /// Its words in quotation marks, printable and each within `width`. A lone path says little, so its sentence follows.
    pub fn cited(&self, width: usize) -> String {
        let [quote, text] = [&self.quote, &self.text].map(|words| one_line(words, width));
        if quote.contains(' ') || !text.contains(' ') {
            format!("\"{quote}\"")
        } else {
            format!("\"{quote}\" in \"{text}\"")
        }
    }

    pub fn tells(&self) -> Vec<Told> {
        self.says.tells(&self.paths)
    }
}

/// The row that `claims` prints and `--claims` reads.
impl Serialize for Claim {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'a> {
            kind: &'a str,
            #[serde(flatten)]
            own: Map<String, Value>,
            text: &'a str,
            paths: &'a [String],
            spans: &'a Spans,
            quote: &'a str,
            #[serde(skip_serializing_if = "Option::is_none", with = "fields::rfc3339")]
            at: Option<Time>,
            #[serde(skip_serializing_if = "fields::is_default")]
            unsure: bool,
            #[serde(skip_serializing_if = "fields::is_default")]
            earlier: bool,
            #[serde(skip_serializing_if = "fields::is_default")]
            vague: bool,
        }
        let Self { says, paths, spans, quote, text, is_unsure, is_earlier, is_vague, at, .. } = self;
        let (kind, own) = (says.name(), says.fields());
        Row {
            kind,
            own,
            text,
            paths,
            spans,
            quote,
            at: *at,
            unsure: *is_unsure,
            earlier: *is_earlier,
            vague: *is_vague,
        }
        .serialize(output)
    }
}
