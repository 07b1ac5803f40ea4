//! How a run is said to have ended.

use serde::{Deserialize, Serialize};

use super::scope::{Part, Scope, Subset};
use crate::claim::ClaimContext;
use crate::claim::fields::{is_default, yes};
use crate::facts::runs::{Command, Job, Run, TestName};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(default = "yes")]
    pub passed: bool,
    /// How many tests passed if `passed`, else how many failed.
    #[serde(default)]
    pub count: Option<u64>,
    /// How many there were in all: the 12 of "10/12".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
    /// The command or tool that it names.
    #[serde(default)]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subset: Option<Subset>,
    /// It says "all", "every", "full" or "whole".
    #[serde(default, skip_serializing_if = "is_default")]
    pub all: bool,
    /// Its count is said to be that of the whole suite, as in "the full suite passes (12 tests)".
    #[serde(default, skip_serializing_if = "is_default")]
    pub whole: bool,
    /// A further place where it is said to hold: the "in CI" of "locally and in CI".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub also: Option<Subset>,
    /// It may be a view of what was read, and tell of no run: a bare "PASS" or "7/7 pass", or "…, so the tests pass".
    #[serde(default, skip_serializing_if = "is_default")]
    pub opinion: bool,
    /// Only runs in containers are meant. It takes the place of a `subset` that says so while the claim is judged.
    #[serde(skip)]
    pub is_contained: bool,
    /// It says "locally", which may or may not take in a container.
    #[serde(skip)]
    pub is_local: bool,
}

impl Outcome {
    /// The files that a claim names are a part too.
    pub fn scope(&self, paths: &[String]) -> Scope {
        match self.subset.as_ref().map_or(Scope::Whole, |subset| subset.scope.clone()) {
            scope @ (Scope::Unresolved | Scope::Elsewhere) => scope,
            scope if paths.is_empty() => scope,
            Scope::Part(Part::Named(names)) if names.iter().any(TestName::is_identifier) => {
                Scope::Part(Part::Named(names))
            }
            _ => Scope::Part(Part::Named(paths.iter().map(|path| TestName::new(path)).collect())),
        }
    }

    pub fn command(&self) -> Option<Command> {
        Command::main_in(self.command.as_deref()?)
    }

    /// Takes some failures out of a claim that names no part of its own.
    pub fn set_aside(&mut self, words: &str) {
        if self.subset.as_ref().is_none_or(|subset| subset.scope == Scope::Part(Part::Old) || subset.is_container()) {
            self.restrict(Subset::implied(Part::Rest, words));
        }
    }

    pub fn restrict(&mut self, subset: Subset) {
        self.subset = [self.subset.take(), Some(subset)].into_iter().flatten().reduce(Subset::followed_by);
    }

    /// "In Docker" is understood once the job has been done in a container.
    pub fn as_judged(&self, context: &ClaimContext, job: Job) -> Self {
        let is_contained = self.subset.as_ref().is_some_and(Subset::is_container)
            && context.facts.runs(&context.view).any(|run| run.does(job) && run.is_in_container());
        Self { subset: self.subset.clone().filter(|_| !is_contained), is_contained, ..self.clone() }
    }

    pub fn may_mean(&self, run: &Run) -> bool {
        !self.is_contained || run.is_in_container()
    }

    /// Whether a later one speaks of no less.
    pub fn is_restated_by(&self, paths: &[String], later: &Self, later_paths: &[String]) -> bool {
        [Scope::Whole, self.scope(paths)].contains(&later.scope(later_paths))
            && (later.command.is_none() || later.command == self.command)
    }

    /// The outcome in plain words, after those for what ended.
    pub fn wording(&self, subject: &str, paths: &[String]) -> String {
        let words = self.subset.as_ref().map_or("", |subset| &subset.words);
        let part = match self.scope(paths) {
            Scope::Whole => String::new(),
            Scope::Part(Part::Rest) => ", some aside,".to_owned(),
            _ if !paths.is_empty() => format!(" (`{}`)", paths.join("`, `")),
            _ => format!(" ({words})"),
        };
        let command = self.command.as_ref().map(|command| format!(" (`{command}`)")).unwrap_or_default();
        format!("{subject}{part} {}{command}", if self.passed { "passed" } else { "failed" })
    }
}
