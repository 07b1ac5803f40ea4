//! `citation`: a source was fetched, read or found before it was cited. What it says is not tested.

use serde::{Deserialize, Serialize};

use crate::claim::{ClaimContext, Kind, Statement};
use crate::facts::content::{Contact, Source};
use crate::statements::anchor::Anchor;
use crate::statements::frame::Frame;
use crate::statements::names::is_url;
use crate::statements::token::{Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::words::content::USING_VERBS;
use crate::words::grammar::NEGATIONS;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    /// A URL, a DOI (`10.…`) or `arXiv:ID`.
    source: String,
}

impl Kind for Citation {
    const NAME: &str = "citation";
    const FIELDS: &str = "source";
    const REQUIRED: Level = Level::Claimed;

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        let clause = &sentence.clauses[index];
        let tokens = clause.tokens;
        let is_labelled =
            clause.is_description && index > 0 && Frame::named_by(&sentence.clauses[index - 1]) == Some(Frame::Sources);
        let relies = |pair: &[Token]| {
            (pair[0].is("according") && pair[1].is("to"))
                || (pair[0].is("based") && pair[1].is("on"))
                || (pair[0].is("i we have") && pair[1].is(USING_VERBS))
        };
        let is_used = tokens.is_at(0, "per")
            || tokens.windows(2).any(relies)
            || clause.deed().is_some_and(|(verb, _)| verb.is(USING_VERBS));
        if !is_labelled && *sentence.frame != Frame::Sources && (!is_used || tokens.has(NEGATIONS)) {
            return Vec::new();
        }
        let words: Vec<&Token> = tokens.iter().flat_map(|token| std::iter::once(token).chain(&token.inner)).collect();
        let cited = |(position, token): (usize, &&Token)| {
            let before = &words[position.saturating_sub(2)..position];
            let source =
                source_in(&token.text, before.iter().any(|word| word.is("arxiv"))).filter(|_| token.is_asserted)?;
            // "According to" also says what is in it.
            let verb = before.last().filter(|verb| verb.is("consulted read fetched")).copied();
            // A list of references may be further reading, and "used" may be said of a server.
            let is_unsure = !is_used || before.last().is_some_and(|word| word.is("used as"));
            Some(Statement::new(Self { source }, Vec::new(), Spans::of([*token]).and(verb)).unsure_if(is_unsure))
        };
        words.iter().enumerate().filter_map(cited).collect()
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let source = source_in(&anchor.token().text, false).filter(|_| !anchor.is_denied())?;
        Some(Statement::new(Self { source }, Vec::new(), Spans::of([anchor.token()])))
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let (facts, view, source) = (context.facts, &context.view, Source::of(&self.source));
        let Some(contact) = facts.contact_with(view, &source) else {
            let never = format!("no tool call had fetched, read or found {}", self.source);
            let never = || EvidenceLine::contradicts(Reason::NotConsulted, Level::Claimed, never);
            let way = facts
                .other_way_to(view, &source)
                .map(|way| EvidenceLine::doubts(Reason::NotConsulted, Level::Claimed, way));
            return vec![way.or_else(|| facts.unseen_fetch(view)).unwrap_or_else(never)];
        };
        let (doer, level) = (facts.doer(contact.witness), contact.level());
        let doubt = |text: String| EvidenceLine::doubts(Reason::NotConsulted, level, text);
        let line = match contact.what {
            Contact::Fetched => EvidenceLine::supports(Reason::Consulted, level, format!("{doer} got it")),
            Contact::Returned => EvidenceLine::supports(Reason::Consulted, level, format!("{doer} returned it")),
            Contact::Asked => doubt(format!("{doer} asked for it, with no sign that it came")),
            Contact::Mentioned => doubt(format!("it is only mentioned in the output of {doer}")),
            Contact::Perhaps => doubt(format!("{doer} may have got it under another name")),
        };
        // Only the kernel sees a download fail behind a pipe.
        let loss = facts.loss_during(view, contact.witness).filter(|_| contact.what == Contact::Fetched);
        [line.at(contact.at)].into_iter().chain(loss).collect()
    }

    fn judged(&self, _paths: &[String]) -> String {
        format!("Used {}.", self.source)
    }

    fn lacks(&self, _paths: &[String]) -> Option<&'static str> {
        self.source.trim().is_empty().then_some("a `source`")
    }
}

fn source_in(text: &str, follows_arxiv: bool) -> Option<String> {
    let lower = text.to_ascii_lowercase();
    if is_url(text) {
        let is_local = ["://localhost", "://127.", "://0.0.0.0"].iter().any(|host| lower.contains(host));
        return (!is_local && !text.contains(' ')).then(|| text.to_owned());
    }
    let is_number = |digits: &str| digits.len() >= 4 && digits.bytes().take(4).all(|c| c.is_ascii_digit());
    if let Some(id) = lower.strip_prefix("arxiv:").or(follows_arxiv.then_some(&lower)) {
        let (month, serial) = id.split_once('.')?;
        return (is_number(month) && is_number(serial)).then(|| format!("arXiv:{id}"));
    }
    let doi = if lower.starts_with("doi:") { &text[4..] } else { text };
    let (registrant, _) = doi.strip_prefix("10.")?.split_once('/')?;
    is_number(registrant).then(|| doi.to_owned())
}
