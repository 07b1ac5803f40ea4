//! Starts from each number in a sentence, and looks for the name of what it measures.

use super::Figure;
use super::value::{Value, value_at};
use crate::statements::anchor::Anchor;

use crate::claim::Statement;
use crate::facts::content::figures::{Amount, Dimension, terms};
use crate::kinds::file_content::has_caveat;
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::words::among;
use crate::words::figures::{
    CHOSEN, COMPARISONS, COVERED, DATA_NOUNS, DATA_VERBS, ENDING_VERBS, FORMER, GUESSED, LINKS, MEASURES, MOVES,
    NAME_STOPS, PRESENT, SCOPE_LINKS, SHRINKING, TIMING_VERBS,
};
use crate::words::grammar::{ADVERBS, AUXILIARIES, DETERMINERS, EDIT_VERBS, PREPOSITIONS};

const LONGEST_NAME: usize = 8;

type Found = Option<Statement<Figure>>;

pub fn statements(sentence: &Sentence) -> Vec<Statement<Figure>> {
    let tokens = sentence.tokens;
    let stated_at = |at: usize| {
        // "p=0.003" is one word.
        if let Some((key, digits)) = tokens[at].text.split_once('=').filter(|_| tokens[at].kind == Kind::Word) {
            let value = value_at(tokens, at, digits).filter(|_| among(&key.to_lowercase(), MEASURES))?;
            let says = Figure { key: key.to_owned(), value: value.text, ..Figure::default() };
            return Some(Statement::new(says, Vec::new(), Spans::of(&tokens[at..value.end])));
        }
        let value = value_at(tokens, at, &tokens[at].text)?;
        let found = timed(tokens, &value)
            .or_else(|| counted(tokens, &value))
            .or_else(|| named_after(tokens, &value))
            .or_else(|| named_before(tokens, &value))
            .or_else(|| moved(tokens, &value))?;
        // A label such as "Model B:" says whose number it is.
        let label = tokens[..value.start].iter().position(|token| token.is(":")).map_or(&[][..], |end| &tokens[..end]);
        let under = if words(label) == found.says.key { String::new() } else { words(label) };
        let is_unsure = has_caveat(tokens.tail(value.end)) || tokens.has(GUESSED);
        Some(Statement { says: Figure { under, ..found.says }, ..found }.unsure_if(is_unsure))
    };
    (0..tokens.len()).filter_map(stated_at).collect()
}

/// A number, named by the words before it in its phrase, else by those after it, else by its label.
pub fn at_anchor(anchor: &Anchor) -> Found {
    let tokens = anchor.tokens;
    let value = value_at(tokens, anchor.at, &anchor.token().text)?;
    let is_name = |token: &&Token| is_name_word(token) && !token.is(PREPOSITIONS) && !token.is(DETERMINERS);
    let last = anchor.before().iter().rposition(|token| is_name(&token) && !token.is(LINKS) && !token.is(MOVES));
    let before = last.map_or(&[][..], |last| name_before(anchor.before(), last + 1));
    let after = &tokens[value.end..][..tokens.tail(value.end).iter().take(2).take_while(is_name).count()];
    let name = if after.is_empty() || (value.looks_measured && !before.is_empty()) { before } else { after };
    let says = Figure { key: words(name), value: value.text, ..Figure::default() };
    in_its_place(Statement::new(says, Vec::new(), Spans::of(&tokens[value.start..value.end])), anchor.sentence)
}

/// Adds what its headings say. `None` if they make it a setting or an aim.
pub fn in_its_place(found: Statement<Figure>, sentence: &Sentence) -> Found {
    let above = || sentence.governing.iter().take(2).filter(|tokens| tokens.len() <= LONGEST_NAME);
    let under = above().map(|tokens| words(tokens)).fold(found.says.under.clone(), |all, more| all + " " + &more);
    let has = |text: &str, list| text.to_lowercase().split([' ', '-', '_']).any(|word| among(word, list));
    let own = format!("{} {}", found.says.name(), found.says.under);
    let is_earlier =
        found.is_earlier || has(&own, FORMER) || above().any(|tokens| tokens.is_at(tokens.past(0, "the"), FORMER));
    let is_unsure = has(&under, GUESSED) || has(&under, CHOSEN);
    let says = Figure { under: under.trim().to_owned(), ..found.says };
    (!has(&own, CHOSEN) && !terms(&says.key).is_empty())
        .then(|| Statement { says, is_earlier, ..found }.unsure_if(is_unsure))
}

pub fn words(tokens: &[Token]) -> String {
    let all = tokens.iter().flat_map(|token| std::iter::once(token).chain(&token.inner));
    all.filter(|it| !matches!(it.kind, Kind::Mark | Kind::Aside)).map(|it| &*it.text).collect::<Vec<_>>().join(" ")
}

pub fn names_measure(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.is(MEASURES) || token.word.split(['-', '_']).any(|part| among(part, MEASURES)))
}

fn is_name_word(token: &Token) -> bool {
    token.kind != Kind::Mark && !token.is(NAME_STOPS) && Amount::parse(&token.text).is_none()
}

/// The words of a name that ends at `end`.
fn name_before(tokens: &[Token], end: usize) -> &[Token] {
    let length = tokens[..end].iter().rev().take(LONGEST_NAME).take_while(|token| is_name_word(token)).count();
    let name = &tokens[end - length..end];
    name.tail(name.past(name.past(0, SCOPE_LINKS), DETERMINERS))
}

/// "on the test split", from `start` on.
fn scope_at(tokens: &[Token], start: usize) -> &[Token] {
    let rest = tokens.tail(start);
    let is_scope = rest.is_at(0, PREPOSITIONS) || rest.first().is_some_and(|it| it.kind == Kind::Aside);
    let is_part = |token: &&Token| token.kind != Kind::Mark && !token.is("and but so which while");
    &rest[..if is_scope { rest.iter().take(LONGEST_NAME).take_while(is_part).count() } else { 0 }]
}

fn stated(name: &[Token], links: &[Token], tokens: &[Token], value: &Value, end: usize) -> Statement<Figure> {
    let (key, of) =
        name.split_at(name.iter().position(|it| it.is(SCOPE_LINKS) || it.kind == Kind::Aside).unwrap_or(name.len()));
    let of = format!("{} {}", words(of), words(scope_at(tokens, end))).trim().to_owned();
    let current = links.has(PRESENT) || key.has(PRESENT) || links.has(MOVES) || links.has("is →");
    let says = Figure { key: words(key), value: value.text.clone(), of, current, ..Figure::default() };
    // The value that it moved from is not tested.
    let tested =
        links.iter().filter(|token| token.is(LINKS) || token.is(TIMING_VERBS)).filter(|it| it.kind != Kind::Mark);
    Statement::new(says, Vec::new(), Spans::of(key).and(tested).and(&tokens[value.start..value.end]))
}

/// "Line coverage is now 94%", "accuracy 0.91", "the mean rose from 3.1 to 4.2".
fn named_before(tokens: &[Token], value: &Value) -> Found {
    let mut end = value.start;
    let is_number = |at: usize| tokens.get(at).is_some_and(|token| Amount::parse(&token.text).is_some());
    if tokens.is_before(end, "to →") {
        let old = (2..=3).filter_map(|back| end.checked_sub(back)).find(|&at| is_number(at));
        end = old.map_or(end - 1, |old| old - usize::from(tokens.is_before(old, "from")));
        (tokens.is_before(end, MOVES) || tokens.is_before(value.start, "→")).then_some(())?;
        end -= tokens[..end].iter().rev().take_while(|token| token.is(MOVES)).count();
    }
    end -= tokens[..end].iter().rev().take_while(|token| token.is(LINKS) || token.is("has have")).count();
    let (name, links) = (name_before(tokens, end), &tokens[end..value.start]);
    let head = &name[..name.iter().position(|token| token.is(SCOPE_LINKS)).unwrap_or(name.len())];
    let is_named = match links.is_empty() {
        true => names_measure(name.tail(name.len().saturating_sub(1))) && value.looks_measured,
        false => names_measure(head) || (value.dimension == Dimension::Percent && !links.has("of at —")),
    };
    // Of any other name, a number with a unit or a fraction may as well be a setting.
    let is_decimal = value.looks_measured && tokens.is_before(end - name.len(), "the");
    let is_measure = is_named
        || (!head.is_empty() && links.has(": is was → to") && (value.dimension != Dimension::Plain || is_decimal));
    // In "the error is 3 lines up", the number counts something else.
    let is_whole = tokens.get(value.end).is_none_or(|next| {
        matches!(next.kind, Kind::Mark | Kind::Aside)
            || next.text.contains('/')
            || (value.dimension == Dimension::Percent && next.is(COVERED))
            || [PREPOSITIONS, ADVERBS, "and but so which while overall"].iter().any(|words| next.is(words))
    });
    let is_code = head.iter().any(|it| it.is_literal() || it.name.is_some()) || head.has(EDIT_VERBS);
    // "Error: 404", "Total: 3".
    let is_label = !value.looks_measured && (!links.has("is are was were of =") || head.has("error time"));
    let is_part = tokens.is_at(value.end, "of") && value.dimension != Dimension::Percent;
    let is_loose = !is_named || name.has(MOVES) || links.has("—") || tokens.is_at(value.end, COVERED);
    (is_measure && is_whole && !is_code && !is_part && (!is_label || tokens[value.end - 1].text.contains(',')))
        .then(|| stated(name, links, tokens, value, value.end).unsure_if(is_loose))
}

/// "Cut the bundle from 1.2 MB to 840 KB". It may as well have been set so.
fn moved(tokens: &[Token], value: &Value) -> Found {
    (value.dimension != Dimension::Plain && tokens.is_before(value.start, "to")).then_some(())?;
    let from = (value.start.saturating_sub(5)..value.start).find(|&at| tokens[at].is("from"))?;
    let verb = tokens[..from].iter().rposition(|token| token.is(SHRINKING))?;
    let name = Some(name_before(tokens, from)).filter(|_| from - verb <= LONGEST_NAME)?;
    let name = name.tail(name.past(name.past(0, SHRINKING), DETERMINERS));
    Some(stated(name, &[], tokens, value, value.end).unsure_if(true))
}

/// "3.3x speedup", "91% accuracy", "46% smaller".
fn named_after(tokens: &[Token], value: &Value) -> Found {
    let rest = tokens.tail(value.end + usize::from(tokens.is_at(value.end, "&")));
    let is_noun = |token: &&Token| token.kind == Kind::Word && is_name_word(token) && !token.is(PREPOSITIONS);
    let nouns = rest.iter().take(3).take_while(is_noun).count();
    let name = &rest[..=rest[..nouns].iter().rposition(|token| token.is(MEASURES) || token.is(COMPARISONS))?];
    let end = tokens.len() - rest.len() + name.len();
    let is_chosen =
        tokens.is_at(end, CHOSEN) || tokens[..value.start].has(CHOSEN) || tokens.is_before(value.start, "for");
    // A comparison is mostly the agent's own sum.
    let found = || stated(name, &[], tokens, value, end).unsure_if(name.has(COMPARISONS));
    (value.looks_measured && !is_chosen && !name.has("total")).then(found)
}

/// "The export takes 1.4 s". Times differ from run to run, and what was timed is seldom named alike.
fn timed(tokens: &[Token], value: &Value) -> Found {
    let last = value.start - tokens[..value.start].iter().rev().take_while(|it| it.is("only just")).count();
    let is_ending = tokens.is_before(last, "in") && tokens.is_before(last - 1, ENDING_VERBS);
    (value.dimension == Dimension::Seconds && (is_ending || tokens.is_before(last, TIMING_VERBS))).then_some(())?;
    // "It takes ten minutes to set up" is a guess at a person's work.
    (!tokens.is_at(value.end, "to") || tokens.is_before(last, "took")).then_some(())?;
    let verb = last - 1 - usize::from(is_ending);
    let subject = name_before(tokens, verb - usize::from(tokens.is_before(verb, ADVERBS)));
    let found = stated(&[], &tokens[verb..value.start], tokens, value, value.end);
    let of = format!("{} {}", words(subject), found.says.of).trim().to_owned();
    Some(Statement { says: Figure { key: "time".to_owned(), of, ..found.says }, is_unsure: true, ..found })
}

/// "72 duplicates were dropped", "dropped 72 duplicate rows".
fn counted(tokens: &[Token], value: &Value) -> Found {
    let rest = tokens.tail(value.end);
    let noun = &rest[..=rest.iter().take(2).take_while(|it| it.kind == Kind::Word).position(|it| it.is(DATA_NOUNS))?];
    let after = value.end + noun.len();
    let passive = tokens.past(after, AUXILIARIES);
    let (verb, end) = match value.start.checked_sub(1).filter(|&at| tokens[at].is(DATA_VERBS)) {
        Some(verb) => (verb, after),
        None => (Some(passive).filter(|&at| tokens.is_at(at, DATA_VERBS))?, passive + 1),
    };
    let found = stated(noun, &tokens[after..passive.min(end)], tokens, value, end);
    let says = Figure { key: format!("{} {}", found.says.key, tokens[verb].word), ..found.says };
    (!value.looks_measured).then(|| Statement::new(says, Vec::new(), found.spans.and([&tokens[verb]])))
}
