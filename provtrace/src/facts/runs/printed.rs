//! How a step ended, by its command's one status or else by what was printed.

use std::sync::LazyLock;

use regex::Regex;

use super::output::Sight;
use super::run::{Run, RunEnding};
use crate::evidence::{Job, plain};
use crate::facts::{Call, Facts};
use crate::shell::{Link, Status, Step};
use crate::transcript::Outcome;
use crate::words::among;
use crate::words::runners::{KEEP_THE_END, QUIET_CHECKERS};

pub fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?m){text}")).expect("a valid pattern")
}

pub static TEST_FAILURE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(--- FAIL|FAIL\b|panic: )|Test (Files|Suites):? +[1-9]\d* failed"));
static TASK_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^npm (ERR!|error) |ELIFECYCLE|^error Command failed|^g?make(\[\d+\])?: \*\*\* |ERROR +(task|run) failed",
        r"|^\s*evaluation failed|^nox > Session .* failed|^ERROR: Coverage|^✖ \d+ problems? \([1-9]"
    ))
});
static GO_SUCCESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\[\S+\] )?ok\s+\S+\s+(\(cached\)|[\d.]+s)(\s+coverage.*)?\s*$"));
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\s*(error|ERROR|Error)\b|\berror( TS\d+)?:|^\S+\.\w+:\d+:\d+: |\b[1-9]\d* (errors?|issues?)\b|BUILD FAILED",
        r"|task failed|command not found|\*\*\* "
    ))
});
static CLEAN: LazyLock<[(Job, Regex); 3]> = LazyLock::new(|| {
    let built = r"[Bb]uilt in \d|[Cc]ompiled successfully|BUILD SUCCE|Build (succeeded|complete|success)";
    let linted = r"\b0 (issues|errors)\b|All checks passed|No ESLint warnings|No fixes applied";
    [
        (Job::Build, pattern(&format!(r"^\s*Finished .*target|{built}"))),
        (Job::Lint, pattern(&format!(r"^\s*Finished .*target|{linted}"))),
        (Job::Types, pattern(r"Success: no issues|\b0 errors\b")),
    ]
});

pub fn ending(facts: &Facts, call: &Call, run: &Run) -> RunEnding {
    let outcome = call.outcome().filter(|&outcome| outcome != Outcome::Failed);
    let Some(((steps, index), outcome)) = run.among_steps(call).zip(outcome) else {
        return RunEnding::Unknown;
    };
    let output = call.output();
    let text = &*plain(output.printed());
    let counts = run.summary.as_ref().map(|summary| &summary.counts);
    let passed = match outcome {
        // It may still be running, so only a closing summary tells.
        Outcome::Detached if run.status.is_none() => {
            let closing = counts.filter(|it| it.parts.is_empty() && !it.is_zero());
            closing.map(|counts| counts.failed == 0 && !TEST_FAILURE.is_match(text))
        }
        _ => status(facts, &steps[index..], text).or_else(|| by_output(steps, index, run, text)),
    };
    let runner = run.runner.as_ref();
    let is_cut_short = || run.job == Job::Tests && runner.is_some_and(|runner| runner.is_cut_short(text));
    match passed {
        None => RunEnding::Unknown,
        Some(false) => RunEnding::Failed,
        _ if runner.is_some_and(|runner| runner.is_replayed(text)) => RunEnding::Replayed,
        _ if counts.is_some_and(|counts| counts.is_zero()) => RunEnding::Empty,
        _ if is_cut_short() && facts.sight_of(run) >= Sight::End => RunEnding::CutShort,
        _ => RunEnding::Passed,
    }
}

/// Whether the first step succeeded, where the command's status or a later step tells.
pub fn status(facts: &Facts, steps: &[Step], text: &str) -> Option<bool> {
    match steps[0].status {
        Status::Failed => Some(false),
        Status::Succeeded => Some(true),
        _ if let Some(status) = echoed_status(steps, text) => Some(status == 0),
        _ => (steps[0].link == Link::And && next_started(facts, steps, text)).then_some(true),
    }
}

/// Whether it passed, where its status is hidden.
fn by_output(steps: &[Step], index: usize, run: &Run, text: &str) -> Option<bool> {
    let step = &steps[index];
    let keeps = |sign: &str| step.outputs.is_empty() && filters_after(&steps[index..]).all(|it| keeps(it, sign, text));
    let is_alone = || steps.iter().filter(|other| other.link != Link::Pipe && !other.is_trivial()).nth(1).is_none();
    match (run.job, run.summary.as_ref().map(|summary| &summary.counts)) {
        (_, Some(counts)) if counts.failed > 0 => Some(false),
        (Job::Tests, _) if TEST_FAILURE.is_match(text) || (run.is_task() && TASK_FAILURE.is_match(text)) => {
            (!run.shares_output).then_some(false)
        }
        (_, Some(counts)) => {
            let is_whole = counts.parts.is_empty() || (keeps("test result") || keeps("FAIL")) && !ERROR.is_match(text);
            (counts.passed > 0 && is_whole).then_some(true)
        }
        (Job::Tests, None) => (GO_SUCCESS.is_match(text) && keeps("FAIL")).then_some(true),
        _ if ERROR.is_match(text) => is_alone().then_some(false),
        (job, _) => {
            let is_quiet = among(step.program(), QUIET_CHECKERS) && step.status == Status::Hidden && keeps("error");
            (is_quiet || CLEAN.iter().any(|(of, sign)| *of == job && sign.is_match(text))).then_some(true)
        }
    }
}

/// The steps that the first one's output is piped through.
pub fn filters_after(steps: &[Step]) -> impl Iterator<Item = &Step> {
    steps.windows(2).take_while(|pair| pair[0].link == Link::Pipe).map(|pair| &pair[1])
}

/// The status that `STEP; echo "exit=$?"` printed.
fn echoed_status(steps: &[Step], text: &str) -> Option<u8> {
    let [step, echo, ..] = steps else { return None };
    let said = echo.operands().join(" ");
    let (before, after) = said.split_once("$?").filter(|_| step.link == Link::Then && echo.program() == "echo")?;
    let mut statuses = text.lines().filter_map(|line| line.strip_prefix(before)?.strip_suffix(after)?.parse().ok());
    statuses.next().filter(|_| statuses.next().is_none())
}

/// Whether a filter would have let a sign of failure through.
fn keeps(filter: &Step, sign: &str, text: &str) -> bool {
    match filter.program() {
        "head" => {
            let limit = filter.words.last().and_then(|word| word.trim_start_matches(['-', 'n']).parse().ok());
            sign == "error" || text.lines().count() < limit.unwrap_or(10)
        }
        "grep" | "egrep" | "rg" => filter.words.iter().any(|word| word.contains(sign)) != filter.has("-v -vE -Ev"),
        program => among(program, KEEP_THE_END),
    }
}

/// Whether what follows the first step's `&&` is seen to have started.
fn next_started(facts: &Facts, steps: &[Step], text: &str) -> bool {
    let runners = facts.evidence.runners;
    let tests = |step: &&Step| runners.of_words(&step.words).is_some_and(|(runner, _)| runner.job == Job::Tests);
    let has_summary = || GO_SUCCESS.is_match(text) || runners.any_counts(text, true).is_some();
    let chain = steps.windows(2).take_while(|pair| matches!(pair[0].link, Link::And | Link::Pipe));
    chain.map(|pair| (pair[0].link, &pair[1])).any(|(link, later)| {
        let said = later.operands().join(" ");
        // The `tail` of `(a && b) | tail` starts however `a` ends.
        (later.status != Status::Unknown && link == Link::And)
            || (later.program() == "echo" && !said.is_empty() && text.lines().any(|line| line == said))
            || (tests(&later) && steps.iter().filter(tests).count() == 1 && has_summary())
    })
}
