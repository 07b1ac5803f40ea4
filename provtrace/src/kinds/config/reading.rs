//! Finds a key and its value in a clause.

use super::says::Config;
use super::scope;
use crate::claim::Statement;
use crate::kinds::file_content::has_caveat;
use crate::settings::Format;
use crate::statements::frame::Frame;
use crate::statements::phrase::{PathList, Predicate, ends_phrase, only_paths, path_list, subject_paths};
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::words::content::{CASE_WORDS, SETTING_NOUNS, SETTING_VERBS, STATING_VERBS};
use crate::words::grammar::{ADVERBS, AUXILIARIES, PREPOSITIONS};

/// How far after its key a value may stand.
const REACH: usize = 8;

type Setting = Statement<Config>;

/// The file, and the words that name it.
struct Place<'a> {
    list: PathList<'a>,
    words: &'a [Token],
}

pub fn settings(sentence: &Sentence, index: usize) -> Vec<Setting> {
    let (clause, frame) = (&sentence.clauses[index], sentence.frame);
    let tokens = clause.tokens;
    // "In `app.toml`, I set …".
    let before = sentence.clauses[..index].last().map_or(&[][..], |before| before.tokens);
    let fronted = || place_in(before).filter(|place| place.words.len() == before.len());
    // "`app.toml` — version bumped to 1.2".
    let labelled = || {
        let list = match frame {
            Frame::About(names) => PathList { names: names.iter().collect(), end: 0 },
            _ => only_paths(before).filter(|_| clause.is_description)?,
        };
        Some(Place { list, words: &[] })
    };
    // A bare "Set" may as well give advice, unless it stands in a list of what was done.
    let bare = tokens.split_first().filter(|(verb, _)| verb.is("set") && verb.is_asserted && clause.deed().is_none());
    let may_advise = bare.is_some() && !matches!(frame, Frame::Done | Frame::Files { .. });
    let (found, place, verb) = if let Some((verb, object)) = clause.deed().or(bare) {
        // "Bumped `retries` from 3 to 5 in `config.json`": that it was 3 is not tested.
        let Some(place) = place_in(tokens).or_else(fronted).or_else(labelled).filter(|_| verb.is(SETTING_VERBS)) else {
            return Vec::new();
        };
        (assignments(object), Some(place), Some(verb).filter(|verb| verb.is("set pinned")))
    } else if let Some((list, rest)) = subject_paths(tokens) {
        // "`config.json` sets `retries` to 5", "… has `retries: 5`", "… is at version 1.2.0".
        let at = rest.past(0, ADVERBS);
        let Some(verb) = rest.get(at).filter(|verb| verb.is_asserted) else { return Vec::new() };
        let words = &tokens[tokens.past(0, "✓ and now also")..tokens.len() - rest.len() + at];
        let found = if verb.is(STATING_VERBS) {
            assignments(rest.tail(at + 1))
        } else {
            version(rest.tail(at)).into_iter().collect()
        };
        (found, Some(Place { list, words }), Some(verb))
    } else {
        let place = place_in(tokens).or_else(labelled);
        (stated(tokens, place.as_ref()).or_else(|| passive(tokens)).into_iter().collect(), place, None)
    };
    if place.as_ref().is_some_and(|place| place.list.names.len() > 1 || !place.list.names[0].is_file) {
        return Vec::new();
    }
    let end_of = |setting: &Setting| setting.spans.ranges().last().map_or(0, |span| span.end);
    let Some(last) = found.last().map(end_of) else { return Vec::new() };
    let scope = scope::read(sentence, index, last, place.as_ref().map_or(&[], |place| place.words));
    let placed = |setting: Setting| {
        let is_last = end_of(&setting) == last;
        let mut says = Config { hints: scope.hints.clone(), changed: clause.deed().or(bare).is_some(), ..setting.says };
        let mut spans = setting.spans.and(verb).and(place.iter().flat_map(|place| place.words));
        // In "`a` to 1 and `b` to 2 under `[x]`", the table may be that of `b` alone.
        match &scope.section {
            Some((name, words)) if is_last => (says.section, spans) = (Some(name.clone()), spans.joined(words)),
            Some((name, _)) => says.hints.push(name.clone()),
            None => {}
        }
        let end = spans.ranges().last().map_or(0, |span| span.end);
        let rest = tokens.tail(tokens.iter().take_while(|token| token.origin.start < end).count());
        let is_unsure = place.as_ref().is_none_or(|it| it.list.is_unsure() || it.words.is_empty())
            || has_caveat(rest)
            || rest.is_at(0, CASE_WORDS);
        let paths = place.as_ref().map(|place| place.list.paths()).unwrap_or_default();
        Statement::new(says, paths, spans).unsure_if(is_unsure || may_advise || setting.is_unsure)
    };
    found.into_iter().map(placed).collect()
}

fn place_in(tokens: &[Token]) -> Option<Place<'_>> {
    (0..tokens.len()).filter(|&at| tokens[at].is("in")).find_map(|at| {
        let list = path_list(tokens, at + 1)?;
        let end = list.end - usize::from(tokens[list.end - 1].kind == Kind::Aside);
        Some(Place { words: &tokens[at..end], list })
    })
}

fn setting<'a>(key: &str, value: &str, words: impl IntoIterator<Item = &'a Token>) -> Setting {
    let bare = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    Statement::new(Config { key: bare(key), value: bare(value), ..Config::default() }, Vec::new(), Spans::of(words))
}

/// "`retries` is set to 5 in `config.json`", "The version in `Cargo.toml` is 1.2.0", "`PORT` is set to 8080".
fn stated(tokens: &[Token], place: Option<&Place>) -> Option<Setting> {
    let start = if tokens.is_at(0, "in") { tokens.past(place?.list.end, ",") } else { 0 };
    let at = tokens.past(start, "the");
    // In "the port in `app.yaml`", the word may only describe the key.
    let is_loose =
        |key: &Token| at > start && key.kind == Kind::Word && tokens.is_at(at + 1, "in") && !key.word.is_empty();
    let key = tokens.get(at).filter(|key| is_key(key) || is_loose(key))?;
    let verb = at + tokens.tail(at).iter().take(REACH).position(|token| token.is("is"))?;
    let rest = tokens.tail(verb);
    let predicate = Predicate::at_start(rest);
    let position = rest.past(predicate.head, "set pinned to at");
    let value = rest.get(position).filter(|value| is_value(value) && ends_phrase(rest, position + 1))?;
    let is_variable = key.text.len() > 2 && key.text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_stated = place.is_some() || (is_variable && rest.has("set") && position + 1 == rest.len());
    // "The version of `serde` in `Cargo.toml`" is not the file's own.
    let between = &tokens[at + 1..verb];
    let is_other = between.has("of for") || between.iter().any(|token| token.kind == Kind::Code && !token.is_file());
    let words =
        tokens[start..=at].iter().chain(between.iter().filter(|it| it.is(SETTING_NOUNS))).chain(&rest[..=position]);
    let is_settings = || {
        place.is_some_and(|place| {
            Format::of(place.list.names[0].path.as_ref()).is_some_and(|it| !matches!(it, Format::Code(_)))
        })
    };
    let is_stated = is_stated && (is_key(key) || is_settings());
    (is_stated && !is_other && !predicate.is_negated())
        .then(|| setting(&key.text, &value.text, words).unsure_if(!is_key(key)))
}

/// "Version bumped to 1.2.0", "`retries` was raised from 3 to 5".
fn passive(tokens: &[Token]) -> Option<Setting> {
    let start = tokens.past(0, "the");
    let verb = tokens.past(start + 1, AUXILIARIES);
    let (found, _) = assignment(&[tokens.get(start..=start)?, tokens.tail(verb + 1)].concat())?;
    (tokens.is_at(verb, SETTING_VERBS) && (tokens.is_at(verb + 1, "to from") || tokens.is_at(verb + 2, "→")))
        .then(|| found.unsure_if(true))
}

/// "… is at version 1.2.0".
fn version(tokens: &[Token]) -> Option<Setting> {
    let key = tokens.past(tokens.past(1, ADVERBS), "at");
    let value = tokens.get(key + 1).filter(|value| is_value(value) && ends_phrase(tokens, key + 2))?;
    (tokens.is_at(0, "is") && tokens.is_at(key, "version"))
        .then(|| setting("version", &value.text, &tokens[..=key + 1]))
}

/// The settings that an object starts with: "`a` to 1 and `b` to 2".
fn assignments(mut object: &[Token]) -> Vec<Setting> {
    let mut found = Vec::new();
    while let Some((setting, end)) = assignment(object) {
        found.push(setting);
        let next = object.past(end, ", and");
        object = if next > end { object.tail(next) } else { &[] };
    }
    found
}

/// A setting, and the position after it.
fn assignment(object: &[Token]) -> Option<(Setting, usize)> {
    let start = object.past(0, "the");
    let key = object.get(start).filter(|key| key.is_asserted)?;
    if key.kind == Kind::Code
        && let Some((name, value)) = key.text.split_once(['=', ':'])
    {
        let found = setting(name, value, [key]);
        let is_plain = |text: &String| !text.is_empty() && !text.contains([' ', '=', ':', '{', '[', '(', '<']);
        return (is_plain(&found.says.key) && is_plain(&found.says.value)).then_some((found, start + 1));
    }
    let to = start + object.tail(start).iter().take(REACH).position(|token| token.is("to at →"))?;
    let value = object.get(to + 1).filter(|value| is_value(value) && ends_phrase(object, to + 2))?;
    // "Changed `oldName` to `newName`" renames.
    let is_scalar = value.text.starts_with(|c: char| c.is_ascii_digit() || "v^~".contains(c))
        || matches!(value.text.as_str(), "true" | "false");
    // In "the `db` timeout", the key may be the word after the name.
    let mut noun = object[start + 1..to.max(start + 1)].iter().take_while(|token| !token.is(PREPOSITIONS));
    let is_qualifier = noun.any(|token| !token.is(SETTING_NOUNS) && !token.is("version threshold"));
    let is_other = object[start..to].has("of for and");
    let words = object[..=start].iter().chain(&object[to..=to + 1]);
    let name = if key.kind == Kind::Word { &key.word } else { &key.text };
    let found = setting(name, &value.text, words).unsure_if(is_qualifier);
    (is_key(key) && !is_other && (is_scalar || !object.has("in"))).then_some((found, to + 2))
}

fn is_key(token: &Token) -> bool {
    let is_name = !token.text.is_empty() && token.text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    (token.kind == Kind::Code && is_name && !token.is_file()) || token.is("version")
}

fn is_value(token: &Token) -> bool {
    let is_number = token.word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    token.is_asserted && (token.is_literal() || is_number || token.is("true false"))
}
