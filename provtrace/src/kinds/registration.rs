//! A kind of claim as the registry holds it, and the reading that all kinds share.

use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Value;

use crate::claim::{Claim, Kind, Says, Statement};
use crate::statements::Sentence;
use crate::statements::anchor::Anchor;
use crate::verdict::Level;

pub struct Registration {
    pub name: &'static str,
    pub fields: &'static str,
    pub required: Level,
    pub is_of_one_file: bool,
    pub read: fn(&str, &[Sentence]) -> Vec<Claim>,
    pub at_anchor: fn(&str, &Anchor) -> Option<Claim>,
    pub parse: fn(&Value) -> serde_json::Result<Rc<dyn Says>>,
}

impl Registration {
    pub const fn of<K: Kind>() -> Self {
        let parse = |row: &Value| Ok(Rc::new(K::deserialize(row)?) as Rc<dyn Says>);
        Self {
            name: K::NAME,
            fields: K::FIELDS,
            required: K::REQUIRED,
            is_of_one_file: K::IS_OF_ONE_FILE,
            read: read::<K>,
            at_anchor: at_anchor::<K>,
            parse,
        }
    }
}

fn read<K: Kind>(message: &str, sentences: &[Sentence]) -> Vec<Claim> {
    let mut statements: Vec<Statement<K>> = sentences.iter().flat_map(stated_in).collect();
    K::revise(&mut statements, sentences);

    let wholes: Vec<&Sentence> = sentences.iter().filter(|sentence| !sentence.is_aside).collect();
    let doubts = |claim: &Claim| (claim.is_unsure, claim.is_earlier, claim.is_vague);
    let (mut claims, mut places) = (Vec::<Claim>::new(), HashMap::<String, usize>::default());
    for statement in statements {
        let place = *places.entry(format!("{:?} {:?}", statement.says, statement.paths)).or_insert(claims.len());
        // A row of a list may take its verb from the lead-in, so the last words say which sentence is meant.
        let end = statement.spans.ranges().last().map_or(0, |span| span.end);
        let after = wholes.partition_point(|sentence| sentence.starts_before(end));
        let claim = claim_of(statement, message, wholes[after.saturating_sub(1)]);
        // What is said twice is one claim. Where only one wording is plain, the other stays unchecked.
        match claims.get_mut(place) {
            None => claims.push(claim),
            Some(first) if doubts(first) == doubts(&claim) => {
                first.ends.extend(claim.ends);
                first.spans = claim.spans.joined(&first.spans);
            }
            Some(first) if claim.is_plain() => *first = claim,
            Some(_) => {}
        }
    }
    claims
}

fn at_anchor<K: Kind>(message: &str, anchor: &Anchor) -> Option<Claim> {
    let statement = K::at_anchor(anchor)
        .filter(|it| !it.spans.ranges().is_empty() && Kind::lacks(&it.says, &it.paths).is_none())?;
    // A path or a hash says what it is about. "Merged" or "4 files" leaves that to the other words.
    let is_vague = !K::NAMES_ITS_SUBJECT && anchor.is_bare() && anchor.has_words_beyond(&statement.spans);
    Some(claim_of(statement.unsure_if(true).vague_if(is_vague), message, anchor.sentence))
}

fn claim_of<K: Kind>(statement: Statement<K>, message: &str, sentence: &Sentence) -> Claim {
    let Statement { says, paths, spans, is_unsure, is_earlier, is_vague } = statement;
    let (spans, says) = (spans.bridged(message), Rc::new(says));
    let (quote, text) = (spans.quote(message), sentence.text.to_owned());
    let ends = Vec::from_iter(spans.ranges().last().map(|span| span.end));
    Claim { says, paths, spans, ends, quote, text, is_unsure, is_earlier, is_vague, at: None, source: None }
}

fn stated_in<K: Kind>(sentence: &Sentence) -> Vec<Statement<K>> {
    let mut statements = K::read_layout(sentence);
    for (index, clause) in sentence.clauses.iter().enumerate() {
        let dated = |it: Statement<K>| Statement { is_earlier: it.is_earlier || clause.is_earlier(), ..it };
        statements.extend(K::read_clause(sentence, index).into_iter().map(dated));
    }
    statements.into_iter().map(|statement| statement.unsure_if(sentence.is_doubtful)).collect()
}
