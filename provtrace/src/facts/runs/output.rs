//! What a run's output shows, and how much of it the transcript has.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::names::TestName;
use super::printed::{filters_after, pattern};
use super::run::Run;
use crate::evidence::{Invocation, Job, kinds, plain, warning_in};
use crate::facts::{Activity, Facts, Viewpoint};
use crate::shell::Link;
use crate::time::Time;
use crate::transcript::Outcome;
use crate::words::among;
use crate::words::runners::{KEEP_THE_END, STRICT_OPTIONS};

/// How much of a run's output is in the transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    /// Any of it may be missing.
    Part,
    End,
    Whole,
}

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestResult {
    Failed,
    Skipped,
    Passed,
}

/// A line about one test, or one file of tests.
pub(super) static RESULTS: LazyLock<[(TestResult, Regex); 3]> = LazyLock::new(|| {
    let failed = r"^\s*(FAILED|ERROR|FAIL|--- FAIL|not ok|[✕✗×✖])[: \t]|\.\.\. (FAIL|ERROR)| FAILED\b|[(*]Failed\b";
    [
        (TestResult::Failed, pattern(failed)),
        (TestResult::Skipped, pattern(r"^\s*(--- SKIP|○|↓)|SKIPPED|XFAIL|\.\.\. (skipped|ignored)|# SKIP|[(*]Skipped")),
        (TestResult::Passed, pattern(r"^\s*(PASS|--- PASS|ok|[✓✔√])[: \t]|\.\.\. ok$| PASSED\b| Passed +[\d.]+ sec")),
    ]
});
/// Go names a failed test's file only in the lines under it.
static PLACE_OF_FAILURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*--- FAIL: .*\n\s+(\S+_test\.go):\d+:"));
/// The runner is not installed, or the task does not exist.
static NOT_STARTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"command not found|: not found$|: No module named \w+$|Missing script|No rule to make target",
        r"|unrecognized arguments|[Uu]nknown (option|command)|unexpected argument|No such file or directory \(os"
    ))
});
pub(super) static TRUNCATED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(lines|characters|chars|tokens|output|bytes) (truncated|omitted)|persisted-output"));

impl Facts<'_> {
    pub fn sight_of(&self, run: &Run) -> Sight {
        let Some(call) = self.call_behind_run(run.witness) else { return Sight::Part };
        let Some((steps, index)) = run.among_steps(call) else { return Sight::Part };
        let (steps, output) = (&steps[index..], call.output());
        let is_awaited = call.outcome().is_some_and(|outcome| outcome != Outcome::Detached)
            && run.ended.is_none_or(|ended| ended <= *call.during().end() || run.seen_as().is_none())
            && steps[0].link != Link::Background;
        // The command's words say all that is done with a step's output, but not what a script does with its programs'.
        let started = run.container.as_ref().filter(|_| run.unseen.is_some()).map_or(&run.invocation, |it| &it.client);
        let is_started_by = |step: usize| Invocation::of(&call.steps()[step].words).program == started.program;
        let is_typed = run.task.is_some() || run.step.is_some_and(is_started_by);
        let is_diverted = !is_typed && run.seen_as().is_some_and(|process| self.evidence.is_output_diverted(process));
        let keeps_end = filters_after(steps).all(|it| among(it.program(), KEEP_THE_END) && it.outputs.is_empty());
        let is_cut = || output.spilled.is_some() && output.returned.is_none() || TRUNCATED.is_match(output.printed());
        match steps[0].link {
            _ if !is_awaited || !steps[0].outputs.is_empty() || !keeps_end || is_cut() => Sight::Part,
            _ if self.is_output_discarded(run) => Sight::Part,
            Link::Pipe if filters_after(steps).any(|filter| filter.program() == "tail") => Sight::End,
            Link::Pipe => Sight::Whole,
            _ if is_diverted => Sight::Part,
            _ => Sight::Whole,
        }
    }

    /// Whether its command sends some of its output to `/dev/null`, which a step does not list among its outputs.
    pub fn is_output_discarded(&self, run: &Run) -> bool {
        let Some((call, index)) = self.call_behind_run(run.witness).zip(run.step) else { return false };
        let onwards = call.command().match_indices(call.steps()[index].program()).map(|(at, _)| &call.command()[at..]);
        let mut own_words = onwards.filter_map(|rest| rest.split([';', '\n']).next()?.split("&&").next());
        own_words.any(|words| words.contains("/dev/null"))
    }

    /// Whether the output names a file of tests that failed, and that is none of these.
    pub fn has_failure_beyond(&self, run: &Run, files: &[TestName]) -> bool {
        let is_other = |word: &str| {
            let name = TestName::new(word);
            kinds::is_test(Path::new(word)) && !files.iter().any(|file| name.is_in(&file.spelled))
        };
        let [(_, failed), ..] = &*RESULTS;
        let fails = |line: &str| failed.is_match(line) && line.split([' ', '\t', ':']).take(3).any(is_other);
        !run.shares_output && self.in_output(run, |text| text.lines().any(fails).then_some(())).is_some()
    }

    /// Whether its summary is surely its own, and counts all that it ran.
    pub fn has_sure_count(&self, run: &Run) -> bool {
        run.summary.as_ref().is_some_and(|summary| !summary.counts.is_partial)
            && (run.process().is_some()
                || (run.is_recognised() && !run.is_task() && self.sight_of(run) == Sight::Whole))
    }

    /// The worst result that the output gives a test or a file of this name, and the line that gives it.
    pub fn result_in(&self, run: &Run, name: &TestName) -> Option<(TestResult, String)> {
        (!run.shares_output).then_some(())?;
        self.in_output(run, |text| {
            let result = |line: &str| {
                let (result, _) = RESULTS.iter().find(|(_, sign)| sign.is_match(line))?;
                // What follows the dash is the failure's message.
                name.heads(line.split(" - ").next()?.trim()).then(|| (*result, line.trim().to_owned()))
            };
            let places = PLACE_OF_FAILURE.captures_iter(text).filter(|found| name.is_in(&found[1]));
            let by_place = places.filter_map(|found| Some((TestResult::Failed, found[0].lines().next()?.to_owned())));
            text.lines().filter_map(result).chain(by_place).min_by_key(|(result, _)| *result)
        })
    }

    /// The line in which a run reported a fault that its status does not show.
    pub fn complaint_of(&self, run: &Run) -> Option<String> {
        self.in_output(run, |text| run.runner.as_ref()?.complaint_in(text))
    }

    /// Whether its output says that too little of the code was covered, which fails a run in which every test passed.
    pub fn misses_coverage(&self, run: &Run) -> bool {
        static SHORTFALL: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?i)coverage.*(not reached|fail-under|threshold|below the (expected )?minimum)")
        });
        self.in_output(run, |text| SHORTFALL.is_match(text).then_some(())).is_some()
    }

    /// Whether it is a formatter that tells of faults only in its output, and what took that output did not succeed.
    pub fn may_have_complained_unseen(&self, view: &Viewpoint, run: &Run) -> bool {
        let is_diverted = run.process().is_some_and(|process| self.evidence.is_output_diverted(process));
        let has_failed = match &run.task {
            Some(task) => task.ending(view).is_failure(),
            None => self.call_behind_run(run.witness).is_some_and(|call| call.outcome() != Some(Outcome::Succeeded)),
        };
        // Without its call, nothing tells where its output went.
        let is_call_lost = || {
            self.call_behind_run(run.witness).is_none() && self.lost_since(view, Activity::Running, Time::MIN).is_some()
        };
        run.job == Job::Format
            && run.runner.as_ref().is_some_and(|runner| runner.may_complain())
            && (self.is_output_discarded(run)
                || is_call_lost()
                || (has_failed && (is_diverted || self.sight_of(run) == Sight::Part)))
    }

    /// The first warning of a compiler or linter in the output of a run's call.
    pub fn warning_of(&self, run: &Run) -> Option<String> {
        self.in_output(run, warning_in)
    }

    /// Whether any warning would have made it fail.
    pub fn is_strict(&self, run: &Run) -> bool {
        let arguments = format!("_{}_", run.invocation.arguments.join("_"));
        run.runner.as_ref().is_some_and(|runner| runner.is_strict)
            || STRICT_OPTIONS.split(' ').any(|option| arguments.contains(&format!("_{option}_")))
    }

    /// Whether it is a task that was seen to start nothing.
    pub fn had_nothing_to_do(&self, run: &Run) -> bool {
        run.is_task() && run.process().is_some_and(|process| self.evidence.graph[process].children.is_empty())
    }

    pub(super) fn says_not_started(&self, run: &Run) -> bool {
        self.in_output(run, |text| NOT_STARTED.is_match(text).then_some(())).is_some()
    }

    pub(super) fn in_output<T>(&self, run: &Run, find: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        find(&plain(self.call_behind_run(run.witness)?.output().printed()))
    }
}
