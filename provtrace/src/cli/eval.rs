//! `provtrace eval`: pass rate, pass@k and pass^k for each task.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::input::{gather, policy_for};
use super::judging::read_claims;
use super::output::{self, Format};
use super::progress;
use crate::check::{self, Ruling, Scores, Severity, Stated};
use crate::claims::Claim;
use crate::graph::Graph;
use crate::record::Record;
use crate::text::{JsonPath, counted, printable, shorten};
use crate::transcript::Usage;

#[derive(clap::Args)]
pub struct Options {
    /// Records, grouped by the --task that each was run with
    #[arg(required = true)]
    records: Vec<PathBuf>,
    /// What must be true at the end of each run, as JSON Lines
    #[arg(long, value_name = "FILE")]
    claims: Option<PathBuf>,
    /// The k of pass@k and pass^k [default: the fewest runs that a task has]
    #[arg(short)]
    k: Option<NonZeroUsize>,
    /// Also fail a run if a claim can't be checked, or its record is incomplete
    #[arg(long)]
    strict: bool,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Trial<'a> {
    #[serde(flatten)]
    record: JsonPath<'a>,
    task: Option<String>,
    passed: bool,
    /// Such as `tests: failed`, or a finding's kind.
    failures: BTreeSet<String>,
    cant_check: usize,
    complete: bool,
    tokens: Usage,
}

#[derive(Serialize)]
struct Task<'a> {
    task: Option<&'a str>,
    runs: usize,
    passed: usize,
    #[serde(flatten)]
    scores: Scores,
    tokens: Usage,
}

#[derive(Serialize)]
struct Failure<'a> {
    reason: &'a str,
    runs: usize,
}

#[derive(Serialize)]
struct Answer<'a> {
    k: usize,
    #[serde(flatten)]
    mean: Scores,
    tokens: Usage,
    tasks: Vec<Task<'a>>,
    failures: Vec<Failure<'a>>,
    runs: &'a [Trial<'a>],
    complete: bool,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let rows = options.claims.as_deref().map(read_claims).transpose()?.unwrap_or_default();
    // The store's links and a glob may name one record twice.
    let paths: BTreeSet<PathBuf> =
        options.records.iter().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect();
    let mut trials = Vec::new();
    for path in &paths {
        progress::advance(trials.len(), paths.len());
        trials.push(trial(path, &rows, options.strict)?);
    }
    let answer = summary(&trials, options.k);
    match options.format {
        Format::Json => output::print_json(&answer)?,
        Format::Text => write_text(&mut output::stdout(), &answer)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A run is judged alone: other records of its workspace are other trials, not its past.
fn trial<'a>(path: &'a Path, rows: &[Claim], strict: bool) -> Result<Trial<'a>> {
    let graph = Graph::replay(&Record::open(path)?);
    let policy = policy_for(&graph, None)?;
    let evidence = gather(Some(path), graph, Vec::new(), &policy);
    let mut stated = check::stated_in(&evidence);
    stated.extend(rows.iter().cloned().map(|claim| Stated { claim, source: None }));
    let judgement = check::judge_under(&policy, &evidence, &stated);
    let (cant_check, complete) = (judgement.coverage.cant_check, evidence.graph.is_complete());
    let passed = !(judgement.has_errors() || (strict && (cant_check > 0 || !complete)));

    let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let claims = judgement.claims.iter().filter(|it| it.fails() || (strict && it.verdict.result == Ruling::CantCheck));
    let claims = claims
        .map(|it| format!("{}: {}", it.stated.claim.statement.kind(), word(serde_json::json!(it.verdict.reason))));
    let findings = judgement
        .findings
        .iter()
        .filter(|it| it.severity == Severity::Error)
        .map(|it| word(serde_json::json!(it.kind)));
    let failures = claims.chain(findings).chain((strict && !complete).then(|| "incomplete_record".to_owned()));
    let (task, tokens) = (evidence.graph.header.task.clone(), evidence.timeline().totals.tokens);
    Ok(Trial {
        record: path.into(),
        task,
        passed,
        failures: failures.filter(|_| !passed).collect(),
        cant_check,
        complete,
        tokens,
    })
}

fn summary<'a>(trials: &'a [Trial<'a>], k: Option<NonZeroUsize>) -> Answer<'a> {
    let (mut by_task, mut by_reason) = (BTreeMap::<_, Vec<&Trial>>::new(), BTreeMap::<&str, usize>::new());
    for trial in trials {
        by_task.entry(trial.task.as_deref()).or_default().push(trial);
        trial.failures.iter().for_each(|reason| *by_reason.entry(reason).or_default() += 1);
    }
    let k = k.map(NonZeroUsize::get).or(by_task.values().map(Vec::len).min()).unwrap_or(1);
    let task = |(task, runs): (_, Vec<&Trial>)| {
        let passed = runs.iter().filter(|run| run.passed).count();
        Task {
            task,
            runs: runs.len(),
            passed,
            scores: Scores::of(passed, runs.len(), k),
            tokens: runs.iter().map(|run| run.tokens).sum(),
        }
    };
    let tasks: Vec<Task> = by_task.into_iter().map(task).collect();
    let mut failures: Vec<Failure> = by_reason.into_iter().map(|(reason, runs)| Failure { reason, runs }).collect();
    failures.sort_by_key(|failure| Reverse(failure.runs));
    Answer {
        k,
        mean: Scores::mean(&tasks.iter().map(|task| task.scores).collect::<Vec<_>>()),
        tokens: trials.iter().map(|trial| trial.tokens).sum(),
        tasks,
        failures,
        runs: trials,
        complete: trials.iter().all(|trial| trial.complete),
    }
}

fn write_text(out: &mut impl Write, answer: &Answer) -> io::Result<()> {
    let k = answer.k;
    writeln!(
        out,
        "{:30} {:>7} {:>6} {:>8} {:>8}  TOKENS",
        "TASK",
        "PASSED",
        "RATE",
        format!("PASS@{k}"),
        format!("PASS^{k}")
    )?;
    let mut line = |name: &str, passed: String, scores: Scores, tokens: Usage| {
        let [rate, any, all] = [Some(scores.pass_rate), scores.pass_at_k, scores.pass_hat_k]
            .map(|it| it.map_or("-".to_owned(), |it| format!("{it:.2}")));
        writeln!(out, "{:30} {passed:>7} {rate:>6} {any:>8} {all:>8}  {tokens}", shorten(&printable(name), 30))
    };
    for task in &answer.tasks {
        line(task.task.unwrap_or("(no task)"), format!("{}/{}", task.passed, task.runs), task.scores, task.tokens)?;
    }
    if answer.tasks.len() > 1 {
        line("mean over tasks", String::new(), answer.mean, answer.tokens)?;
    }
    for (index, failure) in answer.failures.iter().take(5).enumerate() {
        let heading = if index == 0 { "\nCommonest reasons for failure:\n" } else { "" };
        writeln!(out, "{heading}{:>5}  {}", failure.runs, failure.reason)?;
    }
    let unproven = answer.runs.iter().filter(|run| run.passed && (run.cant_check > 0 || !run.complete)).count();
    if unproven > 0 {
        let runs = counted(unproven, "run", "runs");
        writeln!(
            out,
            "\n{runs} passed with a claim that can't be checked, or an incomplete record. --strict fails such runs."
        )?;
    }
    out.flush()
}
