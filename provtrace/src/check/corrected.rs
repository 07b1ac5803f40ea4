//! Finds the mismatches that the agent later put right.

use super::{Fact, Judged, Level, Ruling};
use crate::claims::{self, Access, Claim, Statement};
use crate::evidence::Evidence;
use crate::text::{printable, shorten};
use crate::time::Time;
use crate::transcript::ThreadId;

const WITHDRAWAL: &str = "i withdraw";
/// A long claim is known by this many of its first letters and digits.
const QUOTED_LETTERS: usize = 100;

pub(super) fn mark(evidence: &Evidence, claims: &mut [Judged]) {
    let hooks: Vec<Time> = evidence.hook_starts().collect();
    for index in 0..claims.len() {
        let wrong = &claims[index];
        if wrong.verdict.result == Ruling::Mismatch
            && let Some((at, words)) =
                withdrawal(evidence, wrong).or_else(|| restatement(evidence, wrong, claims, &hooks))
        {
            let text = format!("corrected later: \"{}\"", shorten(&printable(&words), 120));
            claims[index].facts.push(Fact::explains(text).level(Level::Claimed).at(at));
            claims[index].is_corrected = true;
        }
    }
}

/// A line of the main agent's that quotes the claim after "I withdraw".
fn withdrawal(evidence: &Evidence, wrong: &Judged) -> Option<(Time, String)> {
    let letters = |text: &str| text.to_lowercase().chars().filter(|it| it.is_alphanumeric()).collect::<String>();
    let source = wrong.stated.source?;
    let quote = letters(&wrong.stated.claim.text).replace(&letters(WITHDRAWAL), "");
    let quote: String = quote.chars().take(QUOTED_LETTERS).collect();
    let withdraws = |line: &&str| withdrawn_in(line).is_some_and(|rest| letters(&rest).contains(&quote));
    let later = evidence.transcripts[source.session].messages[source.message..].iter();
    later
        .filter(|message| message.thread == ThreadId::MAIN && !quote.is_empty())
        .find_map(|message| Some((message.at, message.text.lines().find(withdraws)?.to_owned())))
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
fn restatement(evidence: &Evidence, wrong: &Judged, all: &[Judged], hooks: &[Time]) -> Option<(Time, String)> {
    let (source, old) = (wrong.stated.source?, &wrong.stated.claim);
    let said = evidence.graph.steady(old.at?);
    all.iter().filter(|later| later.verdict.result == Ruling::Matches).find_map(|later| {
        let place = later.stated.source.filter(|it| it.session == source.session && it.message > source.message)?;
        // What a subagent says does not reach the user, so it corrects only its own words.
        let messages = &evidence.transcripts[source.session].messages;
        if ![ThreadId::MAIN, messages[source.message].thread].contains(&messages[place.message].thread) {
            return None;
        }
        let (new, at) = (&later.stated.claim, later.stated.claim.at?);
        let was_told = hooks.iter().any(|hook| (said..evidence.graph.steady(at)).contains(hook));
        // A claim that a reviewer proposed must not clear another.
        let is_agents = || claims::extract(&messages[place.message].text).contains(&Claim { at: None, ..new.clone() });
        ((admits(old, new) || (was_told && repeats(old, new))) && is_agents()).then(|| (at, new.text.clone()))
    })
}

fn admits(old: &Claim, new: &Claim) -> bool {
    use Statement::{Build, Deleted, Read, Tests, Untouched, Wrote};
    let is_same_file = !old.paths.is_empty() && old.paths == new.paths;
    match (&old.statement, &new.statement) {
        (Tests(old), Tests(new)) => old.passed && !new.passed,
        (Build { step, outcome: old, .. }, Build { step: same, outcome: new, .. }) => {
            step == same && old.passed && !new.passed
        }
        (Untouched(denial), Wrote { .. } | Deleted) | (Wrote { .. } | Deleted, Untouched(denial)) => {
            is_same_file && denial.access == Access::Write
        }
        (Untouched(denial), Read { .. }) | (Read { .. }, Untouched(denial)) => {
            is_same_file && denial.access == Access::Read
        }
        _ => false,
    }
}

/// A narrower claim leaves the wider one standing.
fn repeats(old: &Claim, new: &Claim) -> bool {
    use Statement::{Build, Config, Lineage, Only, Property, Search, Tests, Wrote};
    match (&old.statement, &new.statement) {
        (Tests(was), Tests(is)) => {
            (is.subset.is_none() || is.subset == was.subset)
                && (is.command.is_none() || is.command == was.command)
                && (new.paths.is_empty() || new.paths == old.paths)
        }
        (Build { step, .. }, Build { step: same, .. }) => step == same,
        (Only(was), Only(is)) => was == is,
        (Lineage, Lineage) => old.paths.first() == new.paths.first(),
        (Wrote { .. }, Wrote { .. }) | (Property(_), Property(_)) => old.paths == new.paths,
        (Config { key, .. }, Config { key: same, .. }) => key == same && old.paths == new.paths,
        (Search { pattern, .. }, Search { pattern: same, .. }) => pattern == same && old.paths == new.paths,
        (was, is) => was == is && old.paths == new.paths,
    }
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
