//! What a label or a heading says of where a run took place, or of which part it was.

use super::places::{is_filler, place, spelt, words};
use super::said::Said;
use crate::kinds::outcomes::scope::Subset;
use crate::statements::Sentence;
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::verbs::is_past_verb;
use crate::words::grammar::{ADVERBS, AUXILIARIES, NEGATIONS, PREPOSITIONS};
use crate::words::runs::{COMPONENTS, FAILING, NO_PLACES, OTHER_CONTENT, PASSING, PLAIN_LABELS, REMOTE_PLACES};

/// A longer one is a title, and names no part.
const LONGEST_LABEL: usize = 3;

pub fn apply(said: &mut Said, sentence: &Sentence, index: usize) {
    let described = (1..=index).rev().take_while(|&at| sentence.clauses[at].is_description);
    let own: Vec<&[Token]> = described.map(|at| sentence.clauses[at - 1].tokens).collect();
    let above = sentence.governing.iter().copied();
    if let Some(place) = own.iter().copied().find_map(place).or_else(|| above.clone().find_map(setting)) {
        return said.restrict(place);
    }
    // A command, a file or a name of its own says better what is meant.
    if said.outcome.command.is_none()
        && said.outcome.subset.as_ref().is_none_or(Subset::is_container)
        && said.paths.is_empty()
    {
        let start = said.spans.ranges().first().map_or(0, |span| span.start);
        let unread = own.iter().filter(|label| label.iter().all(|token| token.origin.end <= start));
        let mut labelled = unread.filter_map(|label| part(label, is_set_off(sentence, label)));
        let headed = || above.clone().find_map(|title| part(title, title.has("tests suite")));
        labelled.next().or_else(headed).into_iter().for_each(|part| said.restrict(part));
    }
}

/// What a line above says of the conditions: a place, "On the release branch:", "With the fix reverted:".
fn setting(title: &[Token]) -> Option<Subset> {
    let is_condition = title.is_at(0, "on under") || (title.is_at(0, "in with") && title.has(REMOTE_PLACES));
    let is_other_content = title.is_at(0, "with") && title.has(OTHER_CONTENT);
    let is_phrase = title.is_before(title.len(), ":") && !title.has(",") && !title.has(NO_PLACES);
    // A bare version heads the notes of a release.
    let is_release = title.iter().all(|token| !token.text.contains(char::is_alphabetic));
    place(title).filter(|_| !is_release).or_else(|| {
        Subset::of_qualifier(spelt(words(title))).filter(|_| is_phrase && (is_condition || is_other_content))
    })
}

/// The part that a short label names. Unless `is_open`, only the usual names of a project's parts count.
fn part(label: &[Token], is_open: bool) -> Option<Subset> {
    let names: Vec<&Token> = words(label).filter(|token| !is_filler(token)).collect();
    let is_name = |token: &&Token| {
        let lists = [PLAIN_LABELS, PASSING, FAILING, AUXILIARIES, PREPOSITIONS, ADVERBS];
        let is_plain = lists.iter().any(|list| token.is(list)) || token.count().is_some();
        let is_verb = is_past_verb(&token.word) || token.word.ends_with("ed");
        token.is(COMPONENTS) || (is_open && token.kind == Kind::Word && !token.is_file() && !is_plain && !is_verb)
    };
    let is_short = !names.is_empty() && words(label).count() <= LONGEST_LABEL;
    (is_short && !label.has(NEGATIONS) && names.iter().all(is_name)).then(|| Subset::of(spelt(names)))
}

/// A colon or a cell's edge follows it. What stands before a dash is as often an exclamation.
fn is_set_off(sentence: &Sentence, label: &[Token]) -> bool {
    let end = label.last().map_or(0, |last| last.span.end);
    sentence.tokens.iter().find(|token| token.span.start >= end).is_some_and(|next| next.is(": |"))
}
