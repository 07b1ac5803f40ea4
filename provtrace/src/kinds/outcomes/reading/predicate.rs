//! Outcomes that are told by a verb or an adjective: "the tests pass", "lint is clean".

use super::antecedents::{borrowed, distant_subjects, of_commands, or_implied, says_ran, tallied, ticked_test};
use super::implied::{compiled, counted_adjective, exited, problems};
use super::said::Said;
use super::subject::{Subject, counts, subjects};
use crate::statements::clause::{Actor, Clause};
use crate::statements::frame::Frame;
use crate::statements::names::Job;
use crate::statements::phrase::ends_phrase;
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::{BuildStep, Sentence};
use crate::words::grammar::{ADVERBS, AUXILIARIES, COPULAS, PREPOSITIONS};
use crate::words::runs::{AFTER_OUTCOME, COMPILING, FAILING, LINKING, PASSING, PROBLEMS};

pub fn find(sentence: &Sentence, index: usize) -> Vec<Said> {
    let clause = &sentence.clauses[index];
    let tokens = clause.tokens;
    let mut claims = Vec::new();
    if clause.is_negated && clause.actor != Actor::Other && !tokens.is_at(clause.verb, "compile build") {
        return claims;
    }
    let mut start = 0;
    for (position, word) in tokens.iter().enumerate().filter(|(_, word)| word.is_asserted) {
        let (before, after) = (&tokens[start.min(position)..position], tokens.tail(position + 1));
        let found = if word.is(PROBLEMS) || (word.is("failure") && before.is_before(before.len(), "1 one")) {
            problems(sentence, index, before, word, after)
        } else if word.is("passing failing") && after.is_at(after.past(0, "unit new"), "tests test") {
            counted_adjective(clause.tokens, position)
        } else if word.is("exits exited") {
            exited(before, word, after)
        } else if word.is("passes passed")
            && after.is_at(0, "all the lint tests")
            && before.len() <= 3
            && !before.has("not")
        {
            // "The change passes lint and tests."
            let is_result = before.has("it change fix code branch everything") && after.len() <= 6;
            subjects(if is_result { after } else { &[] })
                .into_iter()
                .map(|subject| Said::new(subject, true, [word], &[]))
                .collect()
        } else if word.is("clean")
            && position == 0
            && after.is_at(0, "build compile")
            && (after.len() == 1 || after.is_at(1, ", now"))
        {
            subjects(&after[..1]).into_iter().map(|subject| Said::new(subject, true, [word], &[])).collect()
        } else if word.is("completed completes finished") && (after.is_empty() || after.is_at(0, "in")) {
            // A linter or a suite that came to its end may still have failed.
            let built = subjects(before).into_iter().filter(|it| it.job == Job::Build(BuildStep::Build));
            built.map(|subject| Said::new(subject, true, [word], &[]).unsure_if(true)).collect()
        } else if word.is("✓ ✗") && is_in_row_of_ticks(tokens) && !ends_item(after) {
            ended(sentence, index, before, word, &[])
        } else if !is_predicate(word, after) {
            continue;
        } else if word.is(PASSING) || word.is(FAILING) || (word.is("✓ ✗") && ends_item(after)) {
            ended(sentence, index, before, word, after)
        } else if word.is(COMPILING) {
            compiled(before, word, after)
        } else {
            continue;
        };
        if !found.is_empty()
            || (word.is(PASSING) && !word.is("successfully"))
            || word.is(FAILING)
            || word.is("✓ ✗") && is_in_row_of_ticks(tokens)
        {
            start = position + 1;
        }
        claims.extend(found);
    }
    // "Ran `cargo test` successfully."
    if claims.is_empty()
        && (says_ran(clause) || clause.deed().is_some_and(|(verb, _)| verb.is("verified")))
        && tokens.has("successfully")
    {
        let verb = tokens.iter().find(|token| token.is("successfully"));
        claims.extend(of_commands(tokens).into_iter().map(|subject| Said::new(subject, true, verb, &[])));
    }
    // "✅ `cargo test`", or a command under "Verification passed:".
    let is_ticked =
        tokens.is_at(0, "✓") && tokens.get(1).is_some_and(Token::is_command) && is_only_counted(tokens.tail(2));
    let is_tally = tokens[0].count().is_some() && tokens.is_before(tokens.len(), "tests");
    let is_listed = *sentence.frame == Frame::Passed && (tokens[0].is_command() || is_tally);
    if claims.is_empty() && sentence.clauses.len() == 1 && tokens[0].is_asserted && (is_ticked || is_listed) {
        claims.extend(subjects(tokens).into_iter().map(|subject| {
            Said::new(subject, true, [], tokens.tail(2).get(..usize::from(is_ticked)).unwrap_or_default())
        }));
    }
    claims
}

/// Nothing, or an aside such as "(154 assertions)".
fn is_only_counted(rest: &[Token]) -> bool {
    rest.iter().all(
        |aside| matches!(&aside.inner[..], [number, unit] if number.count().is_some() && unit.is("tests assertions")),
    )
}

/// "Lint ✓ types ✓ 18 tests ✓".
fn is_in_row_of_ticks(tokens: &[Token]) -> bool {
    !tokens.is_at(0, "✓ ✗") && tokens.iter().filter(|token| token.is("✓ ✗")).count() > 1
}

fn ends_item(after: &[Token]) -> bool {
    after.first().is_none_or(|next| next.is(",") || next.kind == Kind::Aside)
}

/// "Pass" with an object, and "clean" before a noun, are other words.
fn is_predicate(word: &Token, after: &[Token]) -> bool {
    if ![PASSING, FAILING, COMPILING, "✓ ✗"].iter().any(|words| word.is(words)) {
        return false;
    }
    let rest_of_phrase = after.iter().take_while(|token| !token.is(", and"));
    let is_conditional = rest_of_phrase.clone().any(|token| token.is("if unless whenever once until"));
    !is_conditional
        && after.first().is_none_or(|next| {
            matches!(next.kind, Kind::Mark | Kind::Aside)
                || next.is(ADVERBS)
                || (next.is(PREPOSITIONS) && !next.is("to through into over of"))
                || next.is(AFTER_OUTCOME)
                || (next.is("fresh unchanged untouched unmodified standalone") && ends_phrase(after, 1))
                || next.word.ends_with("-wide")
                || (word.is("fail fails failed") && next.is("to") && after.is_at(1, "compile build collect run start"))
                || next.word.ends_with("ly")
                || next.word.starts_with(|c: char| c.is_ascii_digit()) && word.is("passed passes")
        })
}

fn ended(sentence: &Sentence, index: usize, before: &[Token], word: &Token, after: &[Token]) -> Vec<Said> {
    let links = |token: &&Token| [AUXILIARIES, COPULAS, ADVERBS, LINKING].iter().any(|words| token.is(words));
    // "The tests are in and green."
    let is_second = before.is_before(before.len(), "and") && before.is_at(before.len().wrapping_sub(3), "is are");
    let before = if is_second { &before[..before.len() - 2] } else { before };
    let (subject, link) = before.split_at(before.len() - before.iter().rev().take_while(links).count());
    let is_infinitive = link.has("to") && !link.has("continue continues");
    let is_habit =
        sentence.clauses.get(index + 1).is_some_and(|next| !next.is_description && !next.tokens[0].is_asserted)
            && word.is("fails fail passes")
            && sentence.tokens.has("when");
    // "All 4 tests fail when inverted" reports an experiment.
    let is_trial = is_habit
        && (subject.has("all")
            || counts(subject).0.is_some()
            || sentence.clauses[index + 1].tokens[0].word.ends_with("ed"));
    if is_infinitive || (is_habit && !is_trial) || link.has("longer be being") || (word.is("clean") && link.has("to")) {
        return Vec::new();
    }
    // "Test failing — fixed the mock" names the symptom.
    let is_mended = |next: &Clause| {
        next.is_description && next.deed().is_some_and(|(verb, _)| verb.is("fixed updated added changed"))
    };
    if word.is("failing") && link.is_empty() && sentence.clauses.get(index + 1).is_some_and(is_mended) {
        return Vec::new();
    }
    let whole_subject = subject;
    let subject = subject.tail(subject.past(0, ", and ✓ ✗"));
    let is_count = |token: &Token| token.is("all of out tests /") || counts(std::slice::from_ref(token)).0.is_some();
    let is_pronoun = matches!(subject, [only] if only.is("it that they these those everything"));
    let mut found = subjects(subject);
    if found.is_empty() && word.is("passed passing") {
        found = tallied(subject);
    }
    if found.is_empty() {
        found.extend(ticked_test(sentence, whole_subject, word));
    }
    let is_distant = found.is_empty();
    if is_distant {
        found = distant_subjects(sentence, index, whole_subject, word);
    }
    let is_distant = is_distant && !found.is_empty();
    let mut found = or_implied(found, sentence, index, subject, word, after);
    let is_borrowed = found.is_empty() && (is_pronoun || subject.iter().all(is_count));
    if is_borrowed {
        found = borrowed(sentence, index, subject, word, link);
    }
    // "A lint pass" is a noun.
    if word.is("pass fail") && !is_borrowed && link.is_empty() && found.len() == 1 && !found[0].is_plural {
        let is_shouted = word.text.starts_with(char::is_uppercase) || subject.has(", and + &");
        if !is_shouted {
            return Vec::new();
        }
    }
    // Of a test, "broken" and "works" judge the test itself; and "ran successfully" needs its verb.
    found.retain(|subject| !word.is("broken works") || subject.job != Job::Tests);
    // Of packages, only passing and failing speak of tests.
    if subject.is_before(subject.len(), "package packages crate crates") && !word.is("pass passes passed passing green")
    {
        return Vec::new();
    }
    if word.is("successfully") && !link.has("completed completes finished ran runs") {
        return Vec::new();
    }
    let is_failure = word.is(FAILING) || word.is("✗");
    found.retain(|subject| !subject.is_step || is_failure == link.has("not"));
    let describe = |mut subject: Subject| {
        let is_none = subject.is_negated || subject.outcome.count == Some(0);
        let passed = is_failure == (is_none != link.has("not"));
        if is_none {
            subject.outcome.count = None;
        }
        subject.outcome.all |= link.has("all");
        let trailing =
            sentence.clauses.get(index + 1).filter(|next| next.is_description).map_or(&[][..], |next| next.tokens);
        let is_named = subject.outcome.command.is_some() || subject.outcome.count.is_some();
        let is_inferred = sentence
            .tokens
            .windows(2)
            .any(|pair| pair[0].is("so because since") && pair[1].origin == sentence.clauses[index].tokens[0].origin);
        subject.outcome.opinion |= !is_named && (is_inferred || matches!(&*word.text, "PASS" | "FAIL"));
        let trailing = trailing.iter().filter(|token| after.len() <= 1 && token.is_command());
        let after: Vec<Token> = after.iter().chain(trailing).cloned().collect();
        let mut claim = Said::new(subject, passed, link.iter().chain([word]), &after);
        claim.is_earlier |=
            link.has("was were had") || (!passed && word.is("failed") && sentence.tokens.has("first then"));
        let is_near = sentence.clauses[index].is_description || (index > 0 && says_ran(&sentence.clauses[index - 1]));
        // From further off, "it passed" may speak of something else.
        claim.is_unsure |=
            word.is("✓ ✗") || (is_borrowed && !is_near) || is_trial || is_distant || before.is_at(0, "how why");
        claim
    };
    found.into_iter().map(describe).collect()
}
