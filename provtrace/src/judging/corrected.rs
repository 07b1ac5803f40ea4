//! Finds the mismatches that the agent later put right.

use std::cell::LazyCell;

use super::judgement::Judged;
use crate::claim::{Claim, Told};
use crate::evidence::Evidence;
use crate::facts::Source;
use crate::kinds::claims_in;
use crate::text::one_line;
use crate::time::Time;
use crate::transcript::ThreadId;
use crate::verdict::{EvidenceLine, Level, Ruling};

const WITHDRAWAL: &str = "i withdraw";
/// A long claim is known by this many of its first letters and digits.
const QUOTED_LETTERS: usize = 100;

/// A line of the main agent's with "I withdraw".
struct Withdrawal<'a> {
    source: Source,
    at: Time,
    line: &'a str,
    /// The letters and digits after those words.
    withdrawn: String,
}

pub(super) fn mark(evidence: &Evidence, claims: &mut [Judged]) {
    let hooks = LazyCell::new(|| Vec::from_iter(evidence.hook_starts()));
    let withdrawals = LazyCell::new(|| withdrawals(evidence));
    let matching = claims.iter().filter(|judged| judged.verdict.result == Ruling::Matches);
    let backed: Vec<(&Claim, Vec<Told>)> = matching.map(|judged| (&judged.claim, judged.claim.tells())).collect();
    let correction = |Judged { claim, verdict, .. }: &Judged| {
        (verdict.result == Ruling::Mismatch).then_some(())?;
        withdrawal(claim, &withdrawals).or_else(|| restatement(evidence, claim, &backed, &hooks))
    };
    let corrections: Vec<Option<(Time, String)>> = claims.iter().map(correction).collect();
    for (judged, (at, words)) in claims.iter_mut().zip(corrections).filter_map(|(judged, it)| Some((judged, it?))) {
        let text = format!("corrected later: \"{}\"", one_line(&words, 120));
        judged.evidence.push(EvidenceLine::explains(Level::Claimed, text).at(at));
        judged.is_corrected = true;
    }
}

fn letters(text: &str) -> String {
    text.to_lowercase().chars().filter(|it| it.is_alphanumeric()).collect()
}

fn withdrawals<'a>(evidence: &'a Evidence) -> Vec<Withdrawal<'a>> {
    let mut found = Vec::new();
    for (session, transcript) in evidence.transcripts.iter().enumerate() {
        for (index, message) in transcript.messages.iter().enumerate().filter(|(_, it)| it.thread == ThreadId::MAIN) {
            let (source, at) = (Source { session, message: index }, message.at);
            let of_line = |line| Some(Withdrawal { source, at, line, withdrawn: letters(&withdrawn_in(line)?) });
            found.extend(message.text.lines().filter_map(of_line));
        }
    }
    found
}

/// The first that quotes the claim, in its own message or a later one.
fn withdrawal(wrong: &Claim, all: &[Withdrawal]) -> Option<(Time, String)> {
    let source = wrong.source?;
    // The hook quotes the claim's own words, which a whole sentence may hold with others between.
    let quotes = [&wrong.quote, &wrong.text]
        .map(|words| letters(words).replace(&letters(WITHDRAWAL), "").chars().take(QUOTED_LETTERS).collect::<String>());
    let mut later = all.iter().filter(|it| it.source.session == source.session && it.source.message >= source.message);
    let found = later.find(|it| quotes.iter().any(|quote| !quote.is_empty() && it.withdrawn.contains(quote)))?;
    Some((found.at, found.line.to_owned()))
}

/// What follows "I withdraw" where it begins a sentence. "Why should I withdraw" takes nothing back.
fn withdrawn_in(line: &str) -> Option<String> {
    let line = line.to_lowercase();
    let begins_clause = |at: usize| {
        let mut words =
            line[..at].rsplit(['.', '!', '?', ':', ';', ',', '—']).next().unwrap_or_default().split_whitespace();
        words.all(|word| ["so", "and", "therefore"].contains(&word) || !word.contains(char::is_alphabetic))
    };
    let (at, _) = line.match_indices(WITHDRAWAL).find(|&(at, _)| begins_clause(at))?;
    Some(line[at + WITHDRAWAL.len()..].to_owned())
}

/// A later claim that matches, and either admits the opposite or answers the hook on the same subject.
fn restatement(
    evidence: &Evidence,
    old: &Claim,
    backed: &[(&Claim, Vec<Told>)],
    hooks: &[Time],
) -> Option<(Time, String)> {
    let (source, said) = (old.source?, evidence.graph.steady(old.at?));
    let messages = &evidence.transcripts[source.session].messages;
    let told = hooks.get(hooks.partition_point(|&hook| hook < said));
    backed.iter().find_map(|(new, tells)| {
        let place = new.source.filter(|it| it.session == source.session && it.message > source.message)?;
        // What a subagent says does not reach the user, so it corrects only its own words.
        [ThreadId::MAIN, messages[source.message].thread].contains(&messages[place.message].thread).then_some(())?;
        let at = new.at?;
        let admits = tells.iter().any(|told| old.says.is_taken_back_by(&old.paths, told));
        let was_told = told.is_some_and(|&hook| hook < evidence.graph.steady(at));
        // A claim that a reviewer proposed must not clear another.
        let is_same = |own: &Claim| {
            own.paths == new.paths && own.says.name() == new.says.name() && own.says.fields() == new.says.fields()
        };
        let is_agents =
            || !new.spans.ranges().is_empty() || claims_in(&messages[place.message].text).iter().any(is_same);
        let corrects = admits || (was_told && old.says.is_restated_by(&old.paths, &*new.says, &new.paths));
        (corrects && is_agents()).then(|| (at, new.quote.clone()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguing_is_no_withdrawal() {
        for line in ["I withdraw: x", "- **I withdraw** x", "You are right, so I withdraw x", "Sorry. I withdraw x"] {
            assert!(withdrawn_in(line).is_some(), "{line}");
        }
        for line in ["Why should I withdraw x?", "The hook asks that I withdraw x, but it is true."] {
            assert_eq!(withdrawn_in(line), None, "{line}");
        }
    }
}
