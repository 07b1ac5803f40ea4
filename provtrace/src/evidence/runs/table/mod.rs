//! The table of runners.

mod arguments;

use std::sync::OnceLock;

use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Deserializer};

pub(crate) use self::arguments::{Asked, Filter};
use super::{Counts, Invocation, Summary};
use crate::evidence::patterns::within_limit;

#[derive(Clone, Copy, Hash, Debug, Default, PartialEq, Eq, Deserialize)]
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
    /// An entry that ends in `*` stands for any word that starts so.
    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|each| each.strip_suffix('*').map_or(each == word, |start| word.starts_with(start)))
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
    /// Options whose value says what to leave out.
    excludes: Words,
    /// Options whose value is a goal to leave out.
    drops_goal: Words,
    /// Options without a value that pick a subset.
    narrowing: Words,
    /// Other options that take a value.
    valued: Words,
    /// Other options that leave no test out. Any that a row of tests does not list may.
    harmless: Words,
    /// Operands that pick no subset.
    whole: Words,
    /// A task's goals of other jobs, which pick no tests.
    other_goals: Words,
    /// Variables that it takes arguments from.
    variables: Words,
    /// Words with which its settings leave tests out.
    deselects: Words,
    /// The program is itself a file of tests, and so a subset.
    is_script: bool,
    /// The name is only a hint: it is a run only if its summary is seen.
    pub needs_summary: bool,
    /// It may hand the work to a server that outlives it.
    pub has_daemon: bool,
    /// A pattern for its summary: see `summary.rs`.
    pub(super) summary: Option<String>,
    /// A pattern for a line about one test, which counts what the summary does not.
    pub(super) listed: Option<String>,
    /// It prints its summary unless it is cut short.
    pub(super) always_sums_up: bool,
    /// A pattern for another sign that it came to its end.
    pub(super) finished: Option<String>,
    /// A pattern for the sign that a task showed an old result and ran nothing.
    pub(super) replayed: Option<String>,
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

impl Runner {
    pub fn suite(&self) -> &str {
        self.suite.as_deref().unwrap_or(&self.name)
    }

    /// How often the text of a settings file says to leave tests out.
    pub(crate) fn deselections_in(&self, settings: &str) -> usize {
        self.deselects.0.iter().map(|word| settings.matches(word.as_str()).count()).sum()
    }

    fn fault(&self, cause: impl ToString) -> BadRunner {
        BadRunner { name: self.name.clone(), cause: cause.to_string() }
    }

    fn validate(&self) -> Result<(), BadRunner> {
        if self.name.is_empty() || self.programs.0.is_empty() {
            return Err(self.fault("it needs a `name` and `programs`"));
        }
        let counting = [&self.summary, &self.listed, &self.nothing_ran, &self.something_ran];
        let mut patterns = counting.into_iter().chain([&self.complaint, &self.finished, &self.replayed]).flatten();
        patterns.try_for_each(|text| regex::Regex::new(text).map(drop).map_err(|error| self.fault(error)))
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
            (runner, Asked::Run(filters)) => Some((runner, texts(&filters))),
            (_, Asked::Idle) => None,
        }
    }

    /// Whether a task runner is given a goal of this job, among however many others.
    pub fn has_goal_for(&self, words: &[impl AsRef<str>], job: Job) -> bool {
        self.goals_of(&Invocation::launched_by(words)).contains(&job)
    }

    /// The job of each goal that a task runner is given.
    pub(crate) fn goals_of(&self, invocation: &Invocation) -> Vec<Job> {
        let is_asked = |row: &&Runner| row.is_task && matches!(row.asked(invocation), Some(Asked::Run(_)));
        self.rows_for(invocation).filter(is_asked).map(|row| row.job).collect()
    }

    /// The summaries in an output whose runner is not known, by the first row that has any there.
    pub(crate) fn any_summaries(&self, output: &str, is_filtered: bool) -> Vec<Summary> {
        self.rows
            .iter()
            .map(|row| row.summaries(output, is_filtered))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    /// The counts in an output whose runner is not known, by the first row whose summary is there.
    pub fn any_counts(&self, output: &str, is_filtered: bool) -> Option<Counts> {
        self.rows.iter().find_map(|row| Counts::read(row, output, is_filtered))
    }

    pub(crate) fn recognise(&self, invocation: &Invocation) -> Option<(&Runner, Asked)> {
        self.rows_for(invocation).find_map(|row| Some((row, row.asked(invocation)?)))
    }

    /// Whether any row is about this program.
    pub(super) fn lists(&self, program: &str) -> bool {
        self.programs.is_match(program)
    }

    fn rows_for(&self, invocation: &Invocation) -> impl Iterator<Item = &Runner> {
        self.programs.matches(&invocation.program).into_iter().map(|index| &self.rows[self.row_of[index]])
    }
}

pub(super) fn texts(filters: &[Filter]) -> Vec<String> {
    filters.iter().map(|filter| filter.text().to_owned()).collect()
}

#[cfg(test)]
mod tests;
