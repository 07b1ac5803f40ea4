//! "I tested the change", "verified the fix by running it", "confirmed that it works", "reproduced the bug".

use super::{Act, Verified};
use crate::claim::Statement;
use crate::statements::anchor::Anchor;
use crate::statements::clause::Actor;
use crate::statements::phrase::{ends_phrase, path_list, plain_words};
use crate::statements::token::{Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::words::anchors::{REPRODUCTIONS, TRIALS};
use crate::words::code::{
    BY_EYE, CONFIRMING, FAULTS_TO_REPRODUCE, OBSERVED, TRIED_MODIFIERS, TRIED_THINGS, TRYING, WORKING,
};
use crate::words::grammar::{NEGATIONS, RUN_VERBS};
use crate::words::runs::{FAILING, PASSING, REMOTE_PLACES};

pub fn find(sentence: &Sentence, index: usize) -> Option<Statement<Verified>> {
    let clause = &sentence.clauses[index];
    let is_act = |token: &Token| token.is(TRYING) || token.is(CONFIRMING) || token.is("reproduced");
    let tokens = clause.tokens;
    // "Fixed and tested it" has its second verb further on.
    let (first, _) = clause.deed()?;
    let at = if is_act(first) {
        clause.verb
    } else {
        (1..tokens.len()).find(|&at| is_act(&tokens[at]) && tokens[at - 1].is("and"))?
    };
    let (verb, object) = (&tokens[at], tokens.tail(at + 1));
    // A command that it names makes a claim of another kind.
    let is_of_command = object.iter().any(Token::is_command)
        || sentence.clauses.get(index + 1).is_some_and(|next| next.is_description && object.is_empty());
    let is_heading =
        clause.actor != Actor::Speaker && object.iter().all(|it| it.is("with by using via")) && sentence.is_entry;
    if !verb.is_asserted || is_of_command || is_heading || object.has(NEGATIONS) || object.has(BY_EYE) {
        return None;
    }
    let reproduced = verb.is("reproduced");
    let things = if reproduced { FAULTS_TO_REPRODUCE } else { TRIED_THINGS };
    let files = path_list(object, 0).filter(|list| !reproduced && ends_phrase(object, list.end) && !list.is_unsure());
    let head = object.past(0, TRIED_MODIFIERS);
    let named = [head + 1, head]
        .into_iter()
        .find(|&end| object.is_before(end, things) && (ends_phrase(object, end) || object.is_at(end, "once again")));
    let end = files.as_ref().map(|list| list.end).or(named);
    let is_by_running = object.windows(2).any(|pair| pair[0].is("by") && pair[1].is("running executing calling"))
        || object.has("end-to-end");
    let works = object.iter().take(6).any(|token| token.is(WORKING) && token.is_asserted);
    let is_observed = object.iter().take(8).any(|token| token.is(OBSERVED) && token.is_asserted)
        || (verb.is("verified") && object.is_at(0, "against on") && sentence.is_in_report)
        || matches!(object, [manner] if manner.is("locally manually live"));
    let is_second = object.is_empty() && index > 0 && !clause.is_description && verb.is("verified");
    let is_sure = match end {
        _ if reproduced => named? == object.len(),
        Some(_) if verb.is(TRYING) => true,
        Some(_) => is_by_running || (verb.is("verified") && object[..end?].has("fix") && object.len() == end?),
        None if verb.is(TRYING) => ends_phrase(object, 0) && clause.actor == Actor::Speaker,
        None if works || is_by_running => object.is_at(object.past(0, "that the"), "it fix change"),
        None if is_observed || is_second => false,
        None => return None,
    };
    if !is_sure && !verb.is(TRYING) && !works && !is_by_running && files.is_some() {
        return None;
    }
    // "Before changing anything I tested it" is of the old code.
    let is_of_other = sentence.tokens.has(REMOTE_PLACES) || (!reproduced && sentence.tokens.has("before first then"));
    let lead = tokens[..at].iter().filter(|token| token.is("i we have also") && at == clause.verb);
    let spans = Spans::of(lead.chain([verb]).chain(&object[..end.filter(|_| !reproduced).unwrap_or(0)]));
    let paths = files.map(|list| list.paths()).unwrap_or_default();
    let act = if reproduced { Act::Reproduced } else { Act::Tried };
    Some(Statement::new(Verified { act }, paths, spans).unsure_if(!is_sure || is_of_other))
}

/// "I ran the tests". Which tests is not tested, so no word that narrows or widens them is spoken for.
pub fn ran_tests(sentence: &Sentence, index: usize) -> Option<Statement<Verified>> {
    let clause = &sentence.clauses[index];
    let (verb, object) = clause.deed().filter(|(verb, _)| verb.is(RUN_VERBS))?;
    let start = object.past(0, "the all");
    let noun = (start..start + plain_words(object.tail(start))).find(|&at| object[at].is("tests test suite"))?;
    let end = object.past(noun, "tests test suite");
    let says_more = sentence.tokens.iter().any(|token| token.is_command() || token.is(PASSING) || token.is(FAILING));
    if says_more || !(ends_phrase(object, end) || object.is_at(end, "once again")) || object[..end].has("into out") {
        return None;
    }
    let is_plain = noun == start && !object.is_at(0, "all");
    let speaker = clause.tokens[..clause.verb].iter().filter(|token| token.is("i we have also"));
    let spans = Spans::of(speaker.chain([verb]).chain(&object[if is_plain { 0 } else { noun }..end]));
    let is_unsure = sentence.tokens.has(REMOTE_PLACES) || sentence.tokens.has(BY_EYE);
    Some(Statement::new(Verified { act: Act::RanTests }, Vec::new(), spans).unsure_if(is_unsure))
}

pub fn at_anchor(anchor: &Anchor) -> Option<Statement<Verified>> {
    let word = anchor.token();
    let act = if word.is(TRIALS) { Act::Tried } else { word.is(REPRODUCTIONS).then_some(Act::Reproduced)? };
    let is_of_no_run = anchor.is_denied() || anchor.is_beside(BY_EYE) || anchor.is_beside(REMOTE_PLACES);
    (!is_of_no_run).then(|| Statement::new(Verified { act }, Vec::new(), Spans::of([word])))
}
