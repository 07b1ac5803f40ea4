//! One sentence as a bag of words, with those apart that it affirms.

use std::sync::LazyLock;

use foldhash::HashSet;
use rust_stemmers::{Algorithm, Stemmer};

use super::objects::{ends_phrase, objects_of, phrasal_verbs, stands_alone};
use crate::statements::Sentence;
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::verbs::is_past_verb;
use crate::words::accounts::*;
use crate::words::among;
use crate::words::grammar::{DETERMINERS, TENSELESS_VERBS};
use crate::words::stance::{CONDITIONS, MODALS};

/// As a deed, it finds the user's questions.
pub const QUESTION: &str = "?";

static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));

pub fn stem(word: &str) -> String {
    if let Some((verb, particle)) =
        word.rsplit_once('-').filter(|(verb, it)| !verb.contains('-') && among(it, PARTICLES))
    {
        return format!("{}-{particle}", stem(verb));
    }
    let stem = STEMMER.stem(&word.to_lowercase()).into_owned();
    // The stemmer takes "added" for a form of "ad".
    if stem == "ad" { "add".to_owned() } else { stem }
}

/// What a sentence does with the deeds that it names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mood {
    /// The user wants them done.
    Request,
    /// The agent says that they were done.
    Report,
    /// The agent is about to do them, or offers to.
    Intent,
}

#[derive(Default)]
pub struct Remark {
    /// The whole sentence.
    pub text: String,
    /// Stems of the words that are neither denied nor left to somebody else.
    pub affirmed: HashSet<String>,
    /// Stems of the words that are denied.
    pub denied: HashSet<String>,
    /// Stems of the words that the agent supposes, or leaves to the user.
    pub advised: HashSet<String>,
    /// Stems of the words that name a thing of their own: "the data", but not "the data class".
    pub things: HashSet<String>,
    /// Stems of each word and of one that may be its object.
    pub objects: Vec<(String, String)>,
    /// Stems of the words that stand for a deed with no need of an object.
    pub alone: HashSet<String>,
    /// Paths, and the words of code spans, as written.
    pub names: Vec<String>,
    /// Those of them that are to be kept, or only hold what the deed is done to.
    pub spared: Vec<String>,
    /// It holds for later turns too: "always push".
    pub is_standing: bool,
}

impl Remark {
    /// One for each part of a sentence that semicolons divide.
    pub fn all_in(sentence: &Sentence, mood: Mood) -> Vec<Self> {
        let parts: Vec<&[Token]> = sentence.tokens.split(|token| token.is(";")).collect();
        let before = [sentence.previous].into_iter().chain(parts.iter().copied());
        parts.iter().zip(before).map(|(tokens, before)| Self::of(sentence, tokens, before, mood)).collect()
    }

    fn of(sentence: &Sentence, tokens: &[Token], before: &[Token], mood: Mood) -> Self {
        let mut remark = Self { text: sentence.text.to_owned(), is_standing: tokens.has(STANDING), ..Self::default() };
        // A list's rows go on from their heading: "Delete these:".
        for tokens in sentence.governing.iter().take(1).copied().chain([tokens]) {
            remark.add(tokens, mood);
        }
        if mood == Mood::Request && tokens.last().is_some_and(|last| last.is("?")) {
            // "Why did the push fail?" asks for no push, while "Can you push?" does.
            if tokens.is_at(0, INQUIRIES) {
                remark.affirmed.clear();
                remark.denied.clear();
            }
            remark.affirmed.insert(QUESTION.to_owned());
        }
        // "`.env` is broken. Read it."
        if tokens.has(PRONOUNS) {
            let is_name = |token: &&Token| token.name.is_some() || token.kind == Kind::Code;
            remark.names.extend(before.iter().filter(is_name).flat_map(names_in));
            if before.as_ptr() != sentence.previous.as_ptr() {
                remark.add_things(before);
            }
        }
        remark
    }

    /// Whether one of these deeds is done to one of these things, or to an "it" beside one. All are stems.
    pub fn does(&self, deeds: &[String], things: &[String]) -> bool {
        let has_thing = || things.iter().any(|thing| self.affirmed.contains(thing));
        let is_thing = |object: &String| things.contains(object) || (among(object, "it them") && has_thing());
        self.objects.iter().any(|(verb, object)| deeds.contains(verb) && is_thing(object))
    }

    /// "The hook was broken; I skipped it."
    fn add_things(&mut self, tokens: &[Token]) {
        let things =
            (0..tokens.len()).filter(|&index| is_thing(tokens, index)).flat_map(|index| words_in(&tokens[index]));
        let things: Vec<String> = things.map(|word| stem(&word)).collect();
        self.affirmed.extend(things.clone());
        self.things.extend(things);
    }

    fn add(&mut self, tokens: &[Token], mood: Mood) {
        let (mut denials, mut is_anothers, mut is_past) = (0, false, false);
        for (index, token) in tokens.iter().enumerate() {
            if starts_afresh(tokens, index) {
                (denials, is_anothers, is_past) = (0, false, false);
            }
            if token.is(DENIALS) && !tokens.is_at(index + 1, UNDENYING) {
                // "Don't commit without running it" neither affirms nor denies the running.
                denials = if token.is("without unless") { denials + 1 } else { denials.max(1) };
            }
            is_anothers |= match mood {
                Mood::Request => {
                    (token.is("i we") && tokens.is_at(index + 1, "will shall am"))
                        || (token.is("before") && (tokens.is_at(index + 1, "you i we") || is_gerund(tokens, index + 1)))
                }
                Mood::Report | Mood::Intent => token.is("you") && tokens.is_at(index + 1, ADVICE),
            };
            is_past |= tells_of_past(tokens, index) || opens_outcome(tokens, index);
            let stems = Vec::from_iter(words_in(token).chain(phrasal_verbs(tokens, index)).map(|word| stem(&word)));
            let words = stems.iter().cloned();
            match denials {
                _ if is_anothers || (mood == Mood::Report && !token.is_asserted && !is_past) => {
                    self.advised.extend(words)
                }
                0 => self.affirmed.extend(words),
                1 => self.denied.extend(words),
                _ => {}
            }
            if denials == 0 {
                self.names.extend(names_in(token));
                match is_spared(tokens, index) {
                    true => self.spared.extend(names_in(token)),
                    false => {
                        self.things.extend(words_in(token).filter(|_| is_thing(tokens, index)).map(|it| stem(&it)))
                    }
                }
            }
            let pairs = objects_of(tokens, index)
                .flat_map(|object| words_in(object).chain(names_in(object).into_iter().map(last_part)))
                .flat_map(|it| stems.iter().map(move |verb| (verb.clone(), stem(&it))));
            self.objects.extend(pairs);
            self.alone.extend(words_in(token).filter(|_| stands_alone(tokens, index)).map(|it| stem(&it)));
            self.add(&token.inner, mood);
        }
    }
}

/// A denial reaches over a list ("don't commit, tag or push"), but not into a new clause.
fn starts_afresh(tokens: &[Token], index: usize) -> bool {
    let is_list = || tokens.tail(index).iter().take(8).any(|token| token.is("or nor"));
    tokens[index].is(FRESH_STARTS)
        || (tokens[index].is(",") && !is_list())
        || (tokens[index].is("and") && (tokens.is_at(index + 1, "i we then") || ends_in(tokens, index + 1, "ed")))
}

/// "The script says it pushed" is no claim of the agent's, but the reader learns of the push all the same.
fn tells_of_past(tokens: &[Token], index: usize) -> bool {
    let is_supposed =
        || tokens[..index].has(MODALS) || tokens[..index].has(CONDITIONS) || tokens.is_before(index, "be");
    let is_question = tokens.last().is_some_and(|last| last.is("?"));
    let has_past_form = is_past_verb(&tokens[index].word) || ends_in(tokens, index, "ed");
    has_past_form && !tokens[index].is(TENSELESS_VERBS) && !is_question && !is_supposed()
}

/// "It can't run, so the commit went in without it" returns to fact.
fn opens_outcome(tokens: &[Token], index: usize) -> bool {
    let rest = tokens.tail(index + 1);
    let is_plain = !tokens.has(CONDITIONS) && !rest.has(MODALS) && !rest.has("you ?");
    tokens[index].is("so") && rest.is_at(0, "i we it this the") && is_plain
}

fn is_gerund(tokens: &[Token], index: usize) -> bool {
    ends_in(tokens, index, "ing")
}

fn ends_in(tokens: &[Token], index: usize, ending: &str) -> bool {
    tokens.get(index).is_some_and(|token| token.word.ends_with(ending))
}

/// What is to be kept, or has only a part taken from it: "the duplicates in `a.csv`", but not "everything in `out/`".
fn is_spared(tokens: &[Token], index: usize) -> bool {
    let start =
        tokens[..index].iter().rposition(|token| token.is("; : — but") || token.word.ends_with("ed")).unwrap_or(0);
    let preposition = index.wrapping_sub(1 + usize::from(tokens.is_before(index, DETERMINERS)));
    let is_container = tokens.is_at(preposition, "from in inside under") && !tokens.is_before(preposition, WHOLES);
    is_container || tokens[start..index].has(KEEPING)
}

fn is_thing(tokens: &[Token], index: usize) -> bool {
    tokens[index].is_literal() || tokens.is_at(index + 1, HOLDERS) || ends_phrase(tokens, index + 1)
}

/// "force-pushed" is also "force" and "pushed". A file's name is no word for a deed.
fn words_in(token: &Token) -> impl Iterator<Item = String> {
    let text = if token.is_file() { "" } else { &token.text };
    let whole = text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).map(|word| word.trim_matches('-'));
    whole.flat_map(|word| word.split(['-', '_']).chain([word])).filter(|word| !word.is_empty()).map(str::to_owned)
}

fn names_in(token: &Token) -> Vec<String> {
    match &token.name {
        Some(name) => vec![name.path.clone()],
        None if token.is_literal() => token.text.split_whitespace().map(str::to_owned).collect(),
        None if token.kind == Kind::Word && token.text.contains(['.', '/', '_']) => vec![token.text.clone()],
        None => Vec::new(),
    }
}

fn last_part(name: String) -> String {
    name.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned()
}
