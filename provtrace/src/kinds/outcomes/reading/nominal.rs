//! Outcomes that are told in a noun phrase: "the lint failure", "the tests (all pass)", "lint-clean".

use super::said::Said;
use super::subject::{Subject, subjects};
use crate::statements::Sentence;
use crate::statements::names::Job;
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::verbs::is_past_verb;
use crate::words::grammar::{AUXILIARIES, NEGATIONS, PREPOSITIONS};
use crate::words::runs::{AFTER_FAILURE, INTRODUCES_FAILURE, MISHAP_VERBS};

pub fn find(sentence: &Sentence, index: usize) -> Vec<Said> {
    let tokens = sentence.clauses[index].tokens;
    let mut found: Vec<Said> = failure(sentence, index).or_else(|| mishap(tokens)).into_iter().collect();
    for (position, token) in tokens.iter().enumerate().filter(|(_, token)| token.is_asserted) {
        if token.kind == Kind::Aside && says_passed(&token.inner) {
            found.extend(remarked_on(&tokens[..position], &token.inner));
        } else if token.inner.is_at(0, "fails failed") && position > 0 && tokens[position - 1].is_command() {
            // What follows may give a condition, so it only counts as owning up.
            let said = |subject| Said::new(subject, false, &token.inner[..1], &[]).unsure_if(true);
            found.extend(subjects(&tokens[position - 1..position]).into_iter().map(said));
        } else if let Some(job) = token.word.strip_suffix("-clean").and_then(Job::named)
            && tokens.is_before(position, "is are and now all")
            && !tokens.has(NEGATIONS)
        {
            found.push(Said::new(Subject::of(job, [token]), true, [], tokens.tail(position + 1)));
        }
    }
    found
}

/// "`npm test` still has one old failure", "`npm test` did not complete". It only counts as owning up.
fn mishap(tokens: &[Token]) -> Option<Said> {
    let verb = tokens.iter().take(4).position(|token| token.is(MISHAP_VERBS) && token.is_asserted)?;
    let rest = tokens.tail(verb + 1);
    let word = match () {
        _ if tokens[verb].is("aborts aborted crashes crashed") => verb,
        _ if rest.is_at(0, "not") && rest.is_at(1, "complete finish") => verb + 2,
        _ => verb + 1 + rest.iter().take(5).position(|token| token.is("failure failures timeout timeouts"))?,
    };
    let is_denied = tokens[verb..word].has("no zero 0 without");
    // A number right before the noun is a count, which another rule tests.
    tokens[..word].last()?.count().is_none().then_some(())?;
    let subject =
        subjects(&tokens[..verb - usize::from(tokens.is_before(verb, "still now"))]).pop().filter(|_| !is_denied)?;
    // Only that it failed is tested, and not how.
    let words = Some(&tokens[word]).filter(|word| word.is("failure failures"));
    Some(Said::new(subject, false, words, &[]).unsure_if(true))
}

/// "The test failure is in the parser", "There are failing tests". The run may be anyone's, at any time.
fn failure(sentence: &Sentence, index: usize) -> Option<Said> {
    let tokens = sentence.clauses[index].tokens;
    let start = tokens.past(0, INTRODUCES_FAILURE);
    let phrase = tokens.tail(start);
    let is_existential = tokens[..start].has("there see have");
    let opener = phrase.first()?;
    let is_definite = opener.is("the that those these both") || opener.count().is_some_and(|count| count > 0);
    let noun = phrase.iter().take(7).position(|token| token.is("failure failures failing"))?;
    let is_grammar = |token: &Token| {
        [AUXILIARIES, NEGATIONS, PREPOSITIONS, "zero 0"].iter().any(|words| token.is(words))
            || is_past_verb(&token.word)
            || token.kind == Kind::Mark
    };
    if !(is_definite || is_existential)
        || phrase[..noun].iter().any(is_grammar)
        || phrase[..noun].tail(1).has("the a an")
        || sentence.is_aside
    {
        return None;
    }
    let job_of =
        |token: &Token| if token.is_command() { Job::of_command(&token.text) } else { Job::named(&token.word) };
    let (job, end) = if phrase[noun].is("failing") {
        let head = (noun + 1..phrase.len().min(noun + 4)).find(|&at| phrase[at].is("test tests"))?;
        (Job::Tests, head + 1)
    } else {
        (job_of(phrase[..noun].last()?)?, noun + 1)
    };
    // "The test failure message" is about a message, and "the failing test now passes" about a success.
    let is_head = phrase.get(end).is_none_or(|next| {
        next.kind != Kind::Word || next.is(AUXILIARIES) || next.is(PREPOSITIONS) || next.is(AFTER_FAILURE)
    });
    let is_over = sentence.tokens.has("fixed resolved addressed gone pass passes passing");
    let is_stated = phrase[..end].iter().all(|token| token.is_asserted);
    // Only the noun is tested: not how many there are, nor which.
    let noun = &phrase[if phrase[noun].is("failing") { noun } else { noun - 1 }..end];
    let words = [&noun[0], &noun[noun.len() - 1]];
    (is_head && is_stated && !is_over).then(|| Said::new(Subject::of(job, words), false, [], &[]).unsure_if(true))
}

/// "pass", "all green", "0 issues".
fn says_passed(remark: &[Token]) -> bool {
    let remark = remark.split(|token| token.is(", including incl")).next().unwrap_or(remark);
    let is_full_score = |token: &Token| token.word.split_once('/').is_some_and(|(part, whole)| part == whole);
    let remark = remark.tail(usize::from(remark.first().is_some_and(is_full_score)));
    match remark.tail(remark.past(0, "all both still ✓")) {
        [word] => word.is("pass passes passed passing green clean ok"),
        [none, problems] => none.is("0 no zero") && problems.is("issues errors failures"),
        _ => false,
    }
}

/// The job that stands right before such a remark.
fn remarked_on(before: &[Token], remark: &[Token]) -> Option<Said> {
    let start = before.iter().rposition(|token| token.is(", and + ran reran re-ran")).map_or(0, |at| at + 1);
    let subject = subjects(&before[start..]).pop()?;
    let fits = subject.job != Job::Tests || !remark.has("issues");
    (fits && remark.iter().all(|token| token.is_asserted)).then(|| {
        // What follows the comma may take some of it back.
        let verb = remark.iter().take_while(|token| !token.is(", including incl")).filter(|it| !it.word.contains('/'));
        Said::new(subject, true, verb, &[]).unsure_if(remark.has(","))
    })
}
