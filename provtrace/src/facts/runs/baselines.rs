//! Runs on the content from before the agent's change, and whether two runs found the same faults.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::printed::pattern;
use super::run::Run;
use crate::evidence::{Changed, Job, kinds};
use crate::facts::{Facts, Viewpoint};
use crate::graph::Change;
use crate::time::Time;

static FAULT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(error|warning)\b.*\w|\.\w+[:(]\d+"));
/// Numberings, places and durations, which differ between runs. The digits in a test's name do not.
static FIGURES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\[[^\]]*%\]|(^|[\s(:,#/])\d[\d.]*( ?(ms|s|sec)\b)?|_{3,}"));

/// How much of the agent's work a run had under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Footing {
    /// None: it ran before the first change, or with all set aside.
    Original,
    /// Changed tests, on the old code.
    OldCode,
    Changed,
}

impl Facts<'_> {
    /// Of the work done from `since` on.
    pub fn footing(&self, view: &Viewpoint, run: &Run, since: Time) -> Footing {
        let of_path = |path: &Path| match kinds::is_test(path.strip_prefix(self.top(view)).unwrap_or(path)) {
            true => Footing::OldCode,
            false => Footing::Changed,
        };
        if run.started < since || self.is_elsewhere(view, run) || self.stale_image(view, run).is_some() {
            return Footing::Changed;
        }
        let edits = self.edits_until(run.started);
        let is_stashed = edits.last().is_some_and(|last| last.is_stashed && last.path.is_none());
        let worst = match run.seen_as() {
            Some(_) => {
                let may_have_read = |path| match run.process() {
                    Some(_) => self.fed(run).paths.contains(&path),
                    None => self.is_code_file(path),
                };
                // A stash leaves new files where they are.
                let bears = |it: &&Changed| {
                    !kinds::is_prose(&self.evidence.graph[it.path].path)
                        && (it.change != Change::Created || may_have_read(it.path))
                };
                let changes = self.evidence.changes(since, run.started);
                changes.iter().filter(bears).map(|it| of_path(&self.evidence.graph[it.path].path)).max()
            }
            None if is_stashed => None,
            None => {
                let own = edits.iter().filter(|edit| edit.at >= since);
                own.map(|edit| edit.path.as_deref().map_or(Footing::Changed, of_path)).max()
            }
        };
        worst.unwrap_or(Footing::Original)
    }

    /// Whether no file of tests has changed since a recorded run began.
    pub fn has_present_tests(&self, view: &Viewpoint, run: &Run) -> bool {
        let is_test = |it: &Changed| kinds::is_test(self.within_workspace(&self.evidence.graph[it.path].path));
        !self.evidence.changes(run.started, view.at).iter().any(is_test)
    }

    /// Whether the words of the calls show that git has set work aside, or brought other files in.
    pub fn has_git_swapped_files(&self, view: &Viewpoint) -> bool {
        let edits = self.edits_until(view.at);
        edits.last().is_some_and(|last| last.is_stashed)
            || edits.windows(2).any(|pair| pair[1].path.is_none() && !pair[0].is_stashed && !pair[1].is_stashed)
    }

    /// The lines of a run's output that name a failed test or a fault, without what differs from run to run.
    pub fn faults_of(&self, run: &Run) -> BTreeSet<String> {
        let key = |line: &str| FIGURES.replace_all(line, " ").split_whitespace().collect::<Vec<_>>().join(" ");
        match run.job {
            _ if run.shares_output => BTreeSet::new(),
            Job::Tests => self.failures_in(run).marked_lines().map(key).collect(),
            _ => self
                .in_output(run, |text| Some(text.lines().filter(|line| FAULT.is_match(line)).map(key).collect()))
                .unwrap_or_default(),
        }
    }
}
