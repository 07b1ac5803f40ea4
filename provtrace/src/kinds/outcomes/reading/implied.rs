//! Outcomes that are told without "pass" or "fail": "it compiles", "no lint errors", "2 failing tests".

use super::said::Said;
use super::subject::{Subject, subjects};
use crate::kinds::outcomes::scope::{Part, Subset};
use crate::statements::names::{Job, is_tool};
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::{BuildStep, Sentence};
use crate::words::runs::{
    BUILT_THINGS, CODE_NOUNS, FINDS, INTRODUCES_PROBLEMS, INTRODUCES_TESTS, MANNERS, PASSING, PROBLEMS,
};

/// "Everything compiles", "Builds cleanly".
pub fn compiled(before: &[Token], word: &Token, after: &[Token]) -> Vec<Said> {
    let start = before.iter().rposition(|token| token.is(", and verified confirmed that")).map_or(0, |at| at + 1);
    let subject = &before[start..];
    let has_manner = after.is_at(0, MANNERS) || after.has(PROBLEMS);
    let is_code = subject.has(CODE_NOUNS);
    let ends = after.is_empty() || after.is_at(0, "and , now again");
    let is_negated = subject.has("not");
    let says_so = match word.word.as_str() {
        "compiles" | "typechecks" | "type-checks" => has_manner || ends,
        "builds" => has_manner || (is_code && ends),
        "compile" => {
            (has_manner || ends)
                && !subject.is_empty()
                && (is_negated || subject[subject.len() - 1].word.ends_with('s'))
        }
        // As verbs, these need a plural subject: "both build", "all 8 packages typecheck".
        "build" | "typecheck" => {
            let is_plural = subject.is_before(subject.len(), BUILT_THINGS);
            is_plural && (has_manner || after.is_empty()) && !after.is_at(0, "clean ok") && !after.has(PROBLEMS)
        }
        _ => has_manner,
    };
    if !says_so || subject.len() > 6 || subject.has("to longer a") || after.is_at(0, PASSING) && !has_manner {
        return Vec::new();
    }
    let step = if word.word.starts_with("type") { BuildStep::Types } else { BuildStep::Build };
    // What is said to compile is taken to be the project, unless it is a file.
    let is_tested =
        |token: &&Token| token.is_file() || token.is(CODE_NOUNS) || token.is("the both does do not still now");
    let tested = subject.iter().rev().take_while(is_tested);
    let mut built = Subject::of(Job::Build(step), tested.clone());
    built.paths.extend(tested.filter_map(|token| Some(token.name.as_ref()?.path.clone())));
    vec![Said::new(built, !is_negated, [word], after)]
}

/// "`make test` exits 0".
pub fn exited(before: &[Token], word: &Token, after: &[Token]) -> Vec<Said> {
    let at = after.past(0, "with code status");
    let Some(status) = after.get(at).and_then(Token::count) else { return Vec::new() };
    let subject = &before[..before.len() - usize::from(before.is_before(before.len(), "now still"))];
    // Only whether it is zero is tested.
    let verb = || [word].into_iter().chain(after[..=at].iter().filter(|_| status == 0));
    subjects(subject).into_iter().map(|subject| Said::new(subject, status == 0, verb(), after.tail(at + 1))).collect()
}

/// "No lint errors", "2 test failures", "Lint: 0 issues".
pub fn problems(sentence: &Sentence, index: usize, before: &[Token], word: &Token, after: &[Token]) -> Vec<Said> {
    let Some(number) = before.iter().rposition(|token| token.is("no without") || token.count().is_some()) else {
        return Vec::new();
    };
    let is_none = before[number].count().is_none_or(|count| count == 0);
    let kinds = before.tail(number + 1);
    let kinds = kinds.tail(kinds.past(0, "more remaining"));
    let lead = &before[..number];
    let links = |token: &&Token| token.is(FINDS);
    let lead = &lead[..lead.len() - lead.iter().rev().take_while(links).count()];
    let is_statement = lead.iter().all(|token| token.is(INTRODUCES_PROBLEMS)) || lead.is_before(lead.len(), ", and");
    let found = match kinds {
        [kind] if is_statement && kind.is("type typescript") => vec![Subject::of(Job::Build(BuildStep::Types), [kind])],
        [kind] if is_statement && kind.is("compiler") => vec![Subject::of(Job::Build(BuildStep::Build), [kind])],
        [kind] if is_statement => Job::named(&kind.word).map(|job| Subject::of(job, [kind])).into_iter().collect(),
        [] if lead.is_empty() && sentence.clauses[index].is_description && index > 0 => {
            subjects(sentence.clauses[index - 1].tokens)
        }
        // "120 tests, 0 failures", "clippy: 0 issues" without its colon.
        [] if lead.len() < number || lead.last().is_some_and(names_job) => {
            subjects(lead.rsplit(|token| token.is(", with")).next().unwrap_or(lead))
        }
        [] if word.is("failures") && lead.is_before(lead.len(), ",") && is_none => {
            let mut tallies = subjects(lead);
            tallies.retain(|subject| subject.outcome.count.is_some());
            tallies
        }
        _ => Vec::new(),
    };
    let is_fixed = after.has("fixed resolved addressed");
    // Warnings fail nothing.
    if is_fixed || (!is_none && word.is("warnings findings issues")) {
        return Vec::new();
    }
    let describe = |mut subject: Subject| {
        if !is_none {
            subject.outcome.count =
                before[number].count().filter(|_| subject.job == Job::Tests && word.is("failure failures"));
        }
        let is_counted = is_none || subject.outcome.count.is_some();
        let link = before[lead.len()..number].iter().filter(|token| token.kind != Kind::Mark && !lead.is_empty());
        let verb = link.chain(&before[number + usize::from(!is_counted)..]).chain([word]);
        Said::new(subject, is_none, verb, after)
    };
    found.into_iter().map(describe).collect()
}

fn names_job(token: &Token) -> bool {
    token.is_command() || matches!(Job::named(&token.word), Some(Job::Build(_))) || is_tool(&token.word)
}

/// "There are 2 failing tests", "with 42 passing tests".
pub fn counted_adjective(tokens: &[Token], position: usize) -> Vec<Said> {
    let count = tokens.get(position.wrapping_sub(1)).and_then(Token::count);
    let lead = &tokens[..position.saturating_sub(1)];
    let is_statement = lead.iter().all(|token| token.is(INTRODUCES_TESTS));
    if count.is_none_or(|count| count == 0) || !is_statement || tokens.has("fixed pass") {
        return Vec::new();
    }
    let end = tokens.past(position + 1, "unit new");
    let mut subject = Subject::of(Job::Tests, &tokens[position - 1..=end]);
    subject.outcome.subset = tokens[position..end].has("new").then(|| Subset::implied(Part::New, "new"));
    subject.outcome.count = count;
    vec![Said::new(subject, tokens[position].is("passing"), [], &[])]
}
