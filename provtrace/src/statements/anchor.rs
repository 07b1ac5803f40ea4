//! One thing that a sentence points at (a path, a command, a hash, a number, a word such as "pushed"), among its
//! neighbours.

use std::ops::Range;

use super::frame::Frame;
use super::mood;
use super::sentence::Sentence;
use super::token::{Kind, Token, Tokens};
use crate::words::anchors::{PHRASE_STOPS, STRETCH_STOPS};
use crate::words::grammar::NEGATIONS;

/// How many words on either side of an anchor may bear on it.
const REACH: usize = 20;

#[derive(Clone, Copy)]
pub struct Anchor<'a> {
    pub sentence: &'a Sentence<'a>,
    /// The sentence's, with each aside spelt out between its parentheses.
    pub tokens: &'a [Token],
    pub at: usize,
}

impl<'a> Anchor<'a> {
    pub fn token(&self) -> &'a Token {
        &self.tokens[self.at]
    }

    /// The words on its left that may bear on it: up to a "but", a semicolon or the like.
    pub fn before(&self) -> &'a [Token] {
        &self.tokens[self.within(STRETCH_STOPS).start..self.at]
    }

    pub fn after(&self) -> &'a [Token] {
        &self.tokens[self.at + 1..self.within(STRETCH_STOPS).end]
    }

    /// Itself, and the words that no punctuation parts from it.
    pub fn phrase(&self) -> &'a [Token] {
        &self.tokens[self.within(PHRASE_STOPS)]
    }

    /// The words that may bear on it, nearest first.
    pub fn neighbours(&self) -> impl Iterator<Item = &'a Token> + use<'a> {
        let (before, after) = (self.before(), self.after());
        (0..REACH).flat_map(move |step| [after.get(step), before.iter().rev().nth(step)]).flatten()
    }

    pub fn is_beside(&self, words: &str) -> bool {
        self.before().has(words) || self.after().has(words)
    }

    pub fn is_in_aside(&self) -> bool {
        self.before().iter().rfind(|it| it.is("( )")).is_some_and(|it| it.is("("))
    }

    /// A negation stands before it in its phrase, or right after it.
    pub fn is_denied(&self) -> bool {
        let start = self.within(PHRASE_STOPS).start;
        let is_answered_no = matches!(self.after(), [.., mark, answer] if mark.is(": ? —") && answer.is("no"));
        self.tokens[start..self.at].has(NEGATIONS)
            || self.after().iter().take(3).any(|it| it.is("not never"))
            || is_answered_no
    }

    fn within(&self, stops: &str) -> Range<usize> {
        let goes_on = |token: &&Token| !token.is(stops) && !token.is(STRETCH_STOPS);
        let left = self.tokens[..self.at].iter().rev().take(REACH).take_while(goes_on).count();
        let right = self.tokens.tail(self.at + 1).iter().take(REACH).take_while(goes_on).count();
        self.at - left..self.at + 1 + right
    }
}

/// The tokens among which a sentence's anchors are counted. Each is asserted or not by the sentence's own words, since
/// a heading is a weaker sign.
pub fn spelt_out(sentence: &Sentence) -> Vec<Token> {
    let mut tokens = sentence.tokens.to_vec();
    if matches!(sentence.frame, Frame::NotAsserted | Frame::Task) {
        mood::mark(&mut tokens);
    }
    let mark = |text| Token::new(Kind::Mark, text, 0..0);
    let spell = |token: &Token| match token.kind {
        Kind::Aside => [&[mark("(")][..], &token.inner, &[mark(")")]].concat(),
        _ => vec![token.clone()],
    };
    tokens.iter().flat_map(spell).collect()
}
