//! "It printed `ok`", and a code block after "Output of `make`:".

use super::Output;
use crate::statements::anchor::Anchor;

use crate::claim::Statement;
use crate::facts::runs::Quotation;
use crate::kinds::outcomes::is_script;
use crate::statements::clause::Actor;
use crate::statements::frame::Frame;
use crate::statements::names::{self, is_command};
use crate::statements::phrase::ends_phrase;
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::words::among;
use crate::words::code::{ILLUSTRATING, OLD_OUTPUT, OUTPUT_HINTS, OUTPUT_LANGUAGES, PRINTED, PRINTS, REWORDING};
use crate::words::grammar::ADVERBS;
use crate::words::stance::SPEAKERS;

/// A longer block is not held against the outputs, which keeps checking linear.
const MOST_LINES: usize = 200;

fn stating(text: &str, command: Option<&str>, spans: Spans) -> Option<Statement<Output>> {
    let says = Output { pattern: text.to_owned(), command: command.map(str::to_owned) };
    let is_text = text.lines().nth(MOST_LINES).is_none() && !Quotation::new(text).is_empty();
    is_text.then(|| Statement::new(says, Vec::new(), spans))
}

/// A command, a script or a well-known program.
fn is_program(token: &Token) -> bool {
    token.is_command() || is_script(token) || token.is("curl") || names::is_tool(&token.word)
}

/// What stands right before a verb, if it is a program.
fn subject(before: &[Token]) -> Option<&Token> {
    before.iter().rfind(|token| !token.is(ADVERBS)).filter(|token| is_program(token))
}

/// Words that make what follows another's, an example, or the way things were before the session.
fn is_of_no_run(tokens: &[Token]) -> bool {
    tokens.has(ILLUSTRATING) || tokens.has(SPEAKERS) || tokens.has("you your")
}

/// "The script reports:" passes for another's words, but may still be borne out.
fn is_stated(tokens: &[Token]) -> bool {
    tokens.iter().find(|token| !token.is_asserted).is_none_or(|first| first.is(PRINTS) || first.is("reported"))
}

fn is_sure(sentence: &Sentence, words: &[Token]) -> bool {
    words.iter().all(|token| token.is_asserted)
        && !sentence.tokens.has(REWORDING)
        && !is_of_old(sentence)
        && !words.has("ci")
}

fn is_of_old(sentence: &Sentence) -> bool {
    sentence.tokens.has(OLD_OUTPUT)
}

pub fn fenced(sentence: &Sentence) -> Option<Statement<Output>> {
    let (block, tokens) = (sentence.block?, sentence.tokens);
    if is_of_no_run(tokens) || !is_stated(tokens) || *sentence.frame == Frame::NotAsserted {
        return None;
    }
    let spans = Spans::from_iter([block.origin.clone()]);
    let last = sentence.clauses.last()?;
    let has_run = sentence
        .clauses
        .iter()
        .any(|it| it.actor == Actor::Speaker && it.deed().is_some_and(|(verb, _)| verb.is("ran")));
    if let Some(session) = block.text.strip_prefix("$ ") {
        let (command, text) =
            session.split_once('\n').filter(|(_, text)| !text.contains("\n$ ") && !text.starts_with("$ "))?;
        let is_told =
            has_run || tokens.has(OUTPUT_HINTS) || tokens.has(PRINTED) || tokens.has("verified tested verification");
        return stating(text, Some(command), spans)
            .filter(|_| is_told)
            .map(|it| it.unsure_if(!has_run || !is_sure(sentence, tokens)));
    }
    let words = last.tokens;
    let is_output = block.language.is_empty() || among(&block.language, OUTPUT_LANGUAGES);
    let is_hinted = [PRINTED, PRINTS, OUTPUT_HINTS].iter().any(|hints| tokens.has(hints));
    let is_script = block.text.lines().all(is_command) || words.is_at(0, "run");
    if !is_output || !is_hinted || is_script || tokens.is_before(tokens.len(), ". ?") {
        return None;
    }
    // "Output of `make`:", "`make` output:", "curl printed:", "Running it gave:".
    let end = words.len() - usize::from(words.is_before(words.len(), "this"));
    let verb = end.checked_sub(1).filter(|&verb| words[verb].is(PRINTED) || words[verb].is(PRINTS));
    let of = words.windows(3).find(|it| it[0].is("output") && it[1].is("of from") && is_program(&it[2]));
    let command = of.map(|it| &it[2]).or(verb.and_then(|verb| subject(&words[..verb])));
    let is_past = verb.is_some_and(|verb| words[verb].is("printed") || (words[verb].is(PRINTED) && command.is_some()));
    let is_offered = of.is_some() || is_past || (has_run && words.has("output got"));
    let spans = spans
        .and(of.into_iter().flatten().chain(command).chain(verb.filter(|_| command.is_some()).map(|at| &words[at])));
    let is_sure = is_offered && is_sure(sentence, tokens) && block.language != "json";
    let found = stating(&block.text, command.map(|token| &*token.text), spans)?;
    Some(Statement { is_earlier: is_of_old(sentence), ..found.unsure_if(!is_sure) })
}

/// "It printed `3 links`", "`make` failed with `No rule`", "Error: `timed out`".
pub fn inline(sentence: &Sentence, index: usize) -> Option<Statement<Output>> {
    let clause = &sentence.clauses[index];
    let tokens = clause.tokens;
    let label = sentence.clauses[..index].last().filter(|_| clause.is_description).map_or(&[][..], |it| it.tokens);
    let at = tokens.iter().position(|token| {
        token.is_literal() && {
            let at = tokens.iter().take_while(|it| it.span != token.span).count();
            let before = if at == 0 { label } else { &tokens[..at] };
            before.is_before(before.len(), PRINTED)
                || before.is_before(before.len(), "prints reports")
                || (at == 0 && before.is_before(before.len(), "error"))
                || (before.is_before(before.len(), "with") && before.is_before(before.len() - 1, "failed fails"))
        }
    })?;
    let (text, before) = (&tokens[at], if at == 0 { label } else { &tokens[..at] });
    let is_text = text.name.is_none() && !names::is_url(&text.text) && ends_phrase(tokens, at + 1);
    let is_phrase = text.text.contains(' ') || before.is_before(before.len(), "printed");
    let is_own = clause.actor != Actor::Other && at > 0 && clause.verb + 1 == at && index == 0;
    if !is_text
        || !is_phrase
        || is_own
        || before.has("not never no nothing")
        || is_of_no_run(sentence.tokens)
        || !is_stated(before)
    {
        return None;
    }
    let verb = before.len() - 1;
    let command = subject(&before[..verb]);
    // With no command, "it prints" describes code.
    if before[verb].is("prints reports") && command.is_none() && !before.has("now") {
        return None;
    }
    let pronoun = before[..verb].last().filter(|token| token.is("it"));
    let is_past = before[verb].is("printed") || (before[verb].is(PRINTED) && command.is_some());
    let said = command.or(pronoun).into_iter().chain(Some(&before[verb]).filter(|verb| !verb.is("with error")));
    // "It printed `None`" often tells of the fault as the user met it.
    let follows_run = [sentence.previous, sentence.tokens].iter().any(|it| it.has("ran reran re-ran running now"));
    let is_sure = is_past && text.kind == Kind::Code && (command.is_some() || follows_run) && is_sure(sentence, before);
    let found = stating(&text.text, command.map(|token| &*token.text), Spans::of(said).and([text]))?;
    Some(Statement { is_earlier: is_of_old(sentence), ..found.unsure_if(!is_sure) })
}

/// A list item that is one stretch of code, under "The push failed:".
pub fn listed(sentence: &Sentence) -> Option<Statement<Output>> {
    let ([text], [lead_in, ..]) = (sentence.tokens, &sentence.governing[..]) else { return None };
    let is_line = text.kind == Kind::Code && text.is_asserted && !text.is_command() && text.text.split(' ').count() > 3;
    let is_told = lead_in.has("failed error errors output printed") && !is_of_no_run(lead_in);
    stating(&text.text, None, Spans::of([text])).filter(|_| is_line && is_told).map(|it| it.unsure_if(true))
}

/// Quoted words or, at the end of a sentence, the block that it leads to.
pub fn at_anchor(anchor: &Anchor) -> Option<Statement<Output>> {
    let (token, block) = (anchor.token(), anchor.sentence.block.filter(|_| anchor.at + 1 == anchor.tokens.len()));
    ((block.is_some() || token.is_literal()) && !is_of_no_run(anchor.sentence.tokens)).then_some(())?;
    if let Some(block) = block {
        let is_output = block.language.is_empty() || among(&block.language, OUTPUT_LANGUAGES);
        let spans = std::iter::once(block.origin.clone()).collect();
        return stating(&block.text, None, spans).filter(|_| is_output && !block.text.lines().all(is_command));
    }
    let is_text = token.is_literal() && token.text.contains(' ') && (!token.is_command() || token.text.contains(": "));
    is_text.then(|| stating(&token.text, None, Spans::of([token])))?
}
