//! The table of runners, and what a row makes of a command.

use std::sync::OnceLock;

use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Deserializer};

use super::{Counts, Invocation};
use crate::evidence::patterns::within_limit;

/// With one of these, any program only talks about itself.
const ALWAYS_IDLE: [&str; 4] = ["--version", "-V", "--help", "-h"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    #[default]
    Tests,
    Build,
    Lint,
    Types,
    Format,
    /// It runs the project's program, which it may build first.
    Other,
}

#[derive(Clone, Debug, Default)]
struct Words(Vec<String>);

impl Words {
    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|each| each == word)
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a list of words, or words parted by spaces")]
        enum Written {
            Spaced(String),
            Listed(Vec<String>),
        }
        Ok(Self(match Written::deserialize(input)? {
            Written::Spaced(text) => text.split_whitespace().map(str::to_owned).collect(),
            Written::Listed(words) => words,
        }))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runner {
    pub name: String,
    pub job: Job,
    /// Other jobs that it has done if it succeeds.
    pub also: Vec<Job>,
    /// It only starts other programs, and its goal hints at their job.
    pub is_task: bool,
    /// It handles the files that it is given, which may be a probe or a scratch program.
    pub is_step: bool,
    /// Any warning makes it fail.
    pub is_strict: bool,
    /// A pattern for output that reports a fault although the status is 0.
    pub(super) complaint: Option<String>,
    /// Runners that find the same tests share this word. It defaults to the name.
    suite: Option<String>,
    /// Patterns for the program, script or module.
    programs: Words,
    /// The subcommands that make it this runner; none if any use does.
    words: Vec<String>,
    /// Its operands are goals, in any order, not filters. A `*` in `words` then stands for any text.
    goals: bool,
    /// With no operand, it does this job too.
    by_default: bool,
    /// Arguments with which it runs no test.
    idle: Words,
    /// Options whose value picks a subset. Other operands do so too.
    filters: Words,
    /// Options without a value that pick a subset.
    narrowing: Words,
    /// Other options that take a value.
    valued: Words,
    /// Operands that pick no subset.
    whole: Words,
    /// The program is itself a file of tests, and so a subset.
    is_script: bool,
    /// The name is only a hint: it is a run only if its summary is seen.
    pub needs_summary: bool,
    /// It may hand the work to a server that outlives it.
    pub has_daemon: bool,
    /// A pattern for its summary: see `summary.rs`.
    pub(super) summary: Option<String>,
    /// It prints a summary for each part of the suite.
    pub(super) adds_up: bool,
    /// Where it prints no counts: patterns for a part with no tests, and for a part with some.
    pub(super) nothing_ran: Option<String>,
    pub(super) something_ran: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("runner {name:?}: {cause}")]
pub struct BadRunner {
    name: String,
    cause: String,
}

/// What a runner was asked to do.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Asked {
    /// The filters that make it a subset, if any.
    Run(Vec<String>),
    Idle,
}

impl Runner {
    pub fn suite(&self) -> &str {
        self.suite.as_deref().unwrap_or(&self.name)
    }

    fn fault(&self, cause: impl ToString) -> BadRunner {
        BadRunner { name: self.name.clone(), cause: cause.to_string() }
    }

    fn validate(&self) -> Result<(), BadRunner> {
        if self.name.is_empty() || self.programs.0.is_empty() {
            return Err(self.fault("it needs a `name` and `programs`"));
        }
        let mut patterns =
            [&self.summary, &self.complaint, &self.nothing_ran, &self.something_ran].into_iter().flatten();
        patterns.try_for_each(|text| regex::Regex::new(text).map(drop).map_err(|error| self.fault(error)))
    }

    fn asked(&self, invocation: &Invocation) -> Option<Asked> {
        let (mut operands, mut filters, mut is_idle) = (Vec::new(), Vec::new(), false);
        let mut arguments = invocation.arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let (option, value) = argument.split_once('=').map_or((argument, None), |(key, value)| (key, Some(value)));
            if self.idle.has(argument) || ALWAYS_IDLE.contains(&argument) {
                is_idle = true;
            } else if self.filters.has(option) {
                filters.extend(value.or_else(|| arguments.next()));
            } else if self.narrowing.has(argument) {
                filters.push(argument);
            } else if self.valued.has(argument) {
                arguments.next();
            } else if !argument.starts_with(['-', '+']) || self.words.iter().any(|word| word == argument) {
                operands.push(argument);
            }
        }
        filters.extend(self.after_subcommand(&operands)?);
        filters.extend(self.is_script.then_some(invocation.program.as_str()));
        filters.retain(|filter| !self.whole.has(filter) && !matches!(*filter, "." | "./"));
        let filters = filters.iter().map(|filter| filter.trim_start_matches("./").trim_end_matches('/').to_owned());
        Some(if is_idle { Asked::Idle } else { Asked::Run(filters.collect()) })
    }

    /// The operands that follow the subcommand; `None` if it is another.
    fn after_subcommand<'a>(&self, operands: &[&'a str]) -> Option<Vec<&'a str>> {
        if self.by_default && operands.iter().all(|word| word.contains('=') || word.parse::<u32>().is_ok()) {
            return Some(Vec::new());
        }
        if self.goals {
            let fits = |word: &str, goal: &str| match word.split_once('*') {
                Some((start, end)) => goal.starts_with(start) && goal.ends_with(end),
                None => word == goal,
            };
            let goals: Vec<&str> =
                operands.iter().copied().filter(|goal| self.words.iter().any(|word| fits(word, goal))).collect();
            // `build:web` is a part of what `build` is.
            let is_whole = !self.is_task || goals.iter().any(|goal| self.words.iter().any(|word| word == goal));
            return (!goals.is_empty()).then(|| if is_whole { Vec::new() } else { goals });
        }
        let rest = |words: &String| {
            let (start, rest) = operands.split_at_checked(words.split(' ').count())?;
            start.iter().copied().eq(words.split(' ')).then(|| rest.to_vec())
        };
        if self.words.is_empty() { Some(operands.to_vec()) } else { self.words.iter().find_map(rest) }
    }
}

#[derive(Clone, Debug)]
pub struct Runners {
    rows: Vec<Runner>,
    programs: GlobSet,
    /// For each pattern of `programs`, its row.
    row_of: Vec<usize>,
}

impl Runners {
    pub fn built_in() -> &'static Self {
        #[derive(Deserialize)]
        struct Table {
            runner: Vec<Runner>,
        }
        static BUILT_IN: OnceLock<Runners> = OnceLock::new();
        BUILT_IN.get_or_init(|| {
            let table: Table = toml::from_str(include_str!("../runners.toml")).expect("the built-in table is valid");
            Self::new(table.runner).expect("the built-in patterns are valid")
        })
    }

    /// The built-in table, with a policy's rows before it.
    pub fn extended(mut extra: Vec<Runner>) -> Result<Self, BadRunner> {
        extra.iter().try_for_each(Runner::validate)?;
        extra.extend_from_slice(&Self::built_in().rows);
        Self::new(extra)
    }

    fn new(rows: Vec<Runner>) -> Result<Self, BadRunner> {
        let (mut programs, mut row_of) = (GlobSetBuilder::new(), Vec::new());
        for (index, row) in rows.iter().enumerate() {
            for pattern in &row.programs.0 {
                let pattern = within_limit(pattern).map_err(|error| row.fault(error))?;
                programs.add(Glob::new(pattern).map_err(|error| row.fault(error))?);
                row_of.push(index);
            }
        }
        let programs = programs.build().map_err(|error| Runner::default().fault(error))?;
        Ok(Self { programs, rows, row_of })
    }

    /// The runner that one simple command's words would start, and the filters that make it a subset.
    /// Leading variables and launchers such as `npx`, `uv run` and `timeout 60` are set aside.
    pub fn of_words(&self, words: &[impl AsRef<str>]) -> Option<(&Runner, Vec<String>)> {
        match self.recognise(&Invocation::launched_by(words))? {
            (runner, Asked::Run(filters)) => Some((runner, filters)),
            (_, Asked::Idle) => None,
        }
    }

    /// Whether a task runner is given a goal of this job, among however many others.
    pub fn has_goal_for(&self, words: &[impl AsRef<str>], job: Job) -> bool {
        let invocation = Invocation::launched_by(words);
        let mut rows = self.rows_for(&invocation).filter(|row| row.is_task && row.job == job);
        rows.any(|row| matches!(row.asked(&invocation), Some(Asked::Run(_))))
    }

    /// The counts in an output whose runner is not known, by the first row whose summary is there.
    pub fn any_counts(&self, output: &str, is_filtered: bool) -> Option<Counts> {
        self.rows.iter().find_map(|row| Counts::read(row, output, is_filtered))
    }

    pub(super) fn recognise(&self, invocation: &Invocation) -> Option<(&Runner, Asked)> {
        self.rows_for(invocation).find_map(|row| Some((row, row.asked(invocation)?)))
    }

    fn rows_for(&self, invocation: &Invocation) -> impl Iterator<Item = &Runner> {
        self.programs.matches(&invocation.program).into_iter().map(|index| &self.rows[self.row_of[index]])
    }
}

#[cfg(test)]
mod tests;
