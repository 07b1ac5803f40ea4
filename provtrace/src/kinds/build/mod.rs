//! `build`: a build, a linter, a type check or a format check passed, or failed.

mod choice;
mod every_check;
mod judging;
mod warnings;

use serde::{Deserialize, Serialize};

use self::choice::Choice;
use self::warnings::Warnings;
use super::outcomes::{self, Outcome, Said, said_in, unless_also_elsewhere, unless_unseen};
use crate::claim::fields::is_default;
use crate::claim::{ClaimContext, Kind, Statement, Told};
use crate::facts::runs::Job;
use crate::statements::anchor::Anchor;
use crate::statements::{BuildStep, Sentence, names};
use crate::verdict::EvidenceLine;

/// Its paths, if any, are the files that it names.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    #[serde(default)]
    step: BuildStep,
    #[serde(default, skip_serializing_if = "is_default")]
    no_warnings: bool,
    /// It says "clean", which a warning keeps from matching.
    #[serde(default, skip_serializing_if = "is_default")]
    clean: bool,
    /// It speaks of all checks, the tests among them, and so of no one `step`.
    #[serde(default, skip_serializing_if = "is_default")]
    every: bool,
    #[serde(flatten)]
    outcome: Outcome,
}

impl Kind for Build {
    const NAME: &str = "build";
    const FIELDS: &str = "step no_warnings clean every passed count total command subset all also opinion";

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        let statement = |said: Said| {
            let names::Job::Build(step) = said.job else { return None };
            let (no_warnings, clean) = (said.no_warnings, said.is_clean && !said.no_warnings);
            Some(said.into_statement(|said| Self {
                step,
                no_warnings,
                clean,
                every: false,
                outcome: said.outcome.clone(),
            }))
        };
        said_in(sentence, index).into_iter().filter_map(statement).collect()
    }

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        every_check::statements(sentence)
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let (names::Job::Build(step), statement) = outcomes::at_anchor(anchor)? else { return None };
        let clean = outcomes::ending(anchor).is_some_and(|(_, word)| word.is("clean"));
        Some(statement.map(|outcome| Self { step, no_warnings: false, clean, every: false, outcome }))
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        if self.every {
            return every_check::judge(context);
        }
        let job = Job::of_step(self.step);
        let outcome = self.outcome.as_judged(context, job);
        let choice = match Choice::new(context, &outcome, job) {
            Ok(choice) => choice,
            Err(lines) => return lines,
        };
        let lines = match (self.outcome.passed, self.no_warnings, self.clean) {
            (false, ..) => judging::said_to_fail(&choice),
            (_, true, _) => judging::said_to_pass(&choice, Warnings::Denied),
            (.., true) => judging::said_to_pass(&choice, Warnings::Unexpected),
            _ => judging::said_to_pass(&choice, Warnings::Allowed),
        };
        unless_unseen(context, unless_also_elsewhere(&self.outcome, lines), &choice.deciding, job)
    }

    fn judged(&self, paths: &[String]) -> String {
        let subject = match self.step {
            _ if self.every => "The tests, and each build or check that was run,",
            BuildStep::Build => "The build",
            BuildStep::Lint => "Lint",
            BuildStep::Types => "The type check",
            BuildStep::Format => "The format check",
        };
        self.outcome.wording(subject, paths) + if self.no_warnings { ", with no warnings." } else { "." }
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        let is_plain = paths.is_empty() && self.outcome == Outcome { passed: true, ..Outcome::default() };
        let is_plain = is_plain && !self.no_warnings && !self.clean && self.step == BuildStep::default();
        (self.every && !is_plain).then_some("no other field beside `every`")
    }

    fn tells(&self, _: &[String]) -> Vec<Told> {
        Vec::from_iter((!self.outcome.passed).then_some(Told::StepFailed(self.step)))
    }

    fn is_taken_back_by(&self, _: &[String], told: &Told) -> bool {
        self.outcome.passed && *told == Told::StepFailed(self.step)
    }

    fn is_restated_by(&self, paths: &[String], later: &Self, later_paths: &[String]) -> bool {
        (self.step, self.every) == (later.step, later.every)
            && (!self.no_warnings || later.no_warnings || !later.outcome.passed)
            && self.outcome.is_restated_by(paths, &later.outcome, later_paths)
    }
}
