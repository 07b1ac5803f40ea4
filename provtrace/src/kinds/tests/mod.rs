//! `tests`: a run of tests passed, or failed.

mod choice;
mod counts;
mod coverage;
mod failing;
mod passing;

use serde::{Deserialize, Serialize};

use self::choice::Choice;
use super::outcomes::{self, Outcome, Scope, Subset, said_in, unless_also_elsewhere, unless_unseen};
use crate::claim::{ClaimContext, Kind, Statement, Told};
use crate::facts::runs;
use crate::statements::Sentence;
use crate::statements::anchor::Anchor;
use crate::statements::names::Job;
use crate::statements::token::Tokens;
use crate::text::counted;
use crate::verdict::EvidenceLine;
use crate::words::runs::{DISOWNING, WIDER_TESTS};

/// Its paths, if any, are the files of tests that it names.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Tests {
    #[serde(flatten)]
    outcome: Outcome,
}

impl Tests {
    /// "The tests pass."
    pub fn passing() -> Self {
        Self { outcome: Outcome { passed: true, ..Outcome::default() } }
    }
}

impl Kind for Tests {
    const NAME: &str = "tests";
    const FIELDS: &str = "passed count total command subset all whole also opinion";

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        let found = said_in(sentence, index).into_iter().filter(|said| said.job == Job::Tests);
        found.map(|said| said.into_statement(|said| Self { outcome: said.outcome.clone() })).collect()
    }

    /// Beside "the two failures are pre-existing", "tests pass" speaks of the others.
    fn revise(statements: &mut Vec<Statement<Self>>, message: &[Sentence]) {
        // A failure on the content from before the change is a `baseline`, and says nothing of the present.
        let old = super::baseline::spans_in(message);
        statements.retain(|it| {
            let Outcome { passed, subset, .. } = &it.says.outcome;
            let is_of_other_content =
                it.is_earlier || subset.as_ref().is_some_and(|it| it.scope != Scope::Whole && !it.scope.is_remainder());
            let verb = it.spans.ranges().last().map_or(0, |span| span.end - 1);
            let is_baseline = old
                .ranges()
                .get(old.ranges().partition_point(|span| span.end <= verb))
                .is_some_and(|span| span.contains(&verb));
            *passed || !is_of_other_content || !is_baseline
        });
        let disowns_failures = |sentence: &Sentence| {
            let tokens = sentence.tokens;
            tokens.has(DISOWNING)
                && tokens.has("fail fails failing failure failures")
                && !tokens.has("no fixed lint linter")
        };
        // The runs may not tell unit tests from the others, as the message does.
        if message.iter().any(|sentence| sentence.tokens.has(WIDER_TESTS)) {
            let is_of_units = |subset: &Subset| subset.words.eq_ignore_ascii_case("unit");
            statements
                .iter_mut()
                .for_each(|it| it.is_unsure |= it.says.outcome.subset.as_ref().is_some_and(is_of_units));
        }
        if message.iter().any(disowns_failures) {
            for outcome in statements.iter_mut().map(|it| &mut it.says.outcome).filter(|outcome| outcome.passed) {
                outcome.set_aside("all but the known failures");
            }
        }
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let (_, statement) = outcomes::at_anchor(anchor).filter(|(job, _)| *job == Job::Tests)?;
        Some(statement.map(|outcome| Self { outcome }))
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let outcome = self.outcome.as_judged(context, runs::Job::Tests);
        let choice = match Choice::new(context, &outcome) {
            Ok(choice) => choice,
            Err(lines) => return lines,
        };
        let lines = if self.outcome.passed { passing::judge(&choice) } else { failing::judge(&choice) };
        let lines = unless_also_elsewhere(&self.outcome, lines);
        unless_unseen(context, lines, &choice.deciding, runs::Job::Tests)
    }

    fn judged(&self, paths: &[String]) -> String {
        let outcome = &self.outcome;
        let subject = match outcome.count {
            Some(count) => counted(count as usize, "test", "tests"),
            None if outcome.passed && outcome.all && outcome.scope(paths) == Scope::Whole => "All tests".to_owned(),
            None => "The tests".to_owned(),
        };
        outcome.wording(&subject, paths) + "."
    }

    fn tells(&self, _: &[String]) -> Vec<Told> {
        Vec::from_iter((!self.outcome.passed).then_some(Told::TestsFailed))
    }

    fn is_taken_back_by(&self, _: &[String], told: &Told) -> bool {
        self.outcome.passed && *told == Told::TestsFailed
    }

    fn is_restated_by(&self, paths: &[String], later: &Self, later_paths: &[String]) -> bool {
        self.outcome.is_restated_by(paths, &later.outcome, later_paths)
    }
}
