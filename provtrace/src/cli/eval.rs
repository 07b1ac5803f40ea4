//! `provtrace eval`: pass rate, pass@k and pass^k for each task.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::input;
use super::judging::read_claims;
use super::output::{self, Format};
use super::progress;
use crate::claim::Claim;
use crate::findings::Severity;
use crate::judging::Scores;
use crate::record::{Header, Record};
use crate::session::{Inputs, Session};
use crate::text::{JsonPath, counted, printable, short_path, shorten};
use crate::transcript::Usage;
use crate::verdict::Ruling;

#[derive(clap::Args)]
pub struct Options {
    /// Records, grouped by the --task that each was run with
    #[arg(required = true)]
    records: Vec<PathBuf>,
    /// What must be true at the end of each run, as JSON Lines; or a folder with a TASK.jsonl for each task
    #[arg(long, value_name = "FILE")]
    claims: Option<PathBuf>,
    /// Judge by this policy, not by the provtrace.toml that each run began with
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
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
    #[serde(skip)]
    path: &'a Path,
    task: Option<String>,
    passed: bool,
    /// Such as `tests: failed`, or a finding's kind.
    failures: BTreeSet<String>,
    claims: usize,
    cant_check: usize,
    /// Whether the recorded command exited 0.
    succeeded: bool,
    complete: bool,
    notices: Vec<String>,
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
    let records = distinct(&options.records)?;
    let goals = goals(options.claims.as_deref(), records.iter().map(|(_, header)| header.task.as_deref()))?;
    let mut trials = Vec::new();
    for (path, header) in &records {
        progress::begin_part(trials.len(), records.len());
        let trial = trial(path, &goals[&header.task.as_deref()], &options);
        trials.push(trial.with_context(|| format!("cannot judge {}", path.display()))?);
    }
    let answer = summary(&trials, options.k);
    match options.format {
        Format::Json => output::print_json(&answer)?,
        Format::Text => write_text(&mut output::stdout(), &answer)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Each run once, however many links or copies name its record.
fn distinct(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Header)>> {
    let paths: BTreeSet<PathBuf> =
        paths.iter().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect();
    let mut runs: Vec<(PathBuf, Header)> = Vec::new();
    for path in paths {
        let header = Record::header_of(&path)?;
        let size = |path: &Path| path.metadata().map_or(0, |found| found.len());
        match runs.iter_mut().find(|(_, known)| known.started == header.started && *known == header) {
            // A copy that was taken during the run lacks its end.
            Some((known, _)) if size(known) < size(&path) => *known = path,
            Some(_) => {}
            None => runs.push((path, header)),
        }
    }
    Ok(runs)
}

/// The end-state claims of each task.
fn goals<'a>(
    source: Option<&Path>,
    tasks: impl Iterator<Item = Option<&'a str>>,
) -> Result<BTreeMap<Option<&'a str>, Vec<Claim>>> {
    let tasks = tasks.collect::<BTreeSet<_>>().into_iter();
    let Some(folder) = source.filter(|path| path.is_dir()) else {
        let shared = source.map(read_claims).transpose()?.unwrap_or_default();
        return Ok(tasks.map(|task| (task, shared.clone())).collect());
    };
    let goal = |task: Option<&'a str>| {
        let name = task.context("a record was made with no --task, so the folder of claims has no file for it")?;
        let file = PathBuf::from(format!("{name}.jsonl"));
        let is_inside = file.components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(is_inside, "the task {name} names no file inside {}", folder.display());
        Ok((task, read_claims(&folder.join(file))?))
    };
    tasks.map(goal).collect()
}

/// A run is judged alone: other records of its workspace are other trials, not its past.
fn trial<'a>(path: &'a Path, rows: &[Claim], options: &Options) -> Result<Trial<'a>> {
    let (record, graph) = input::load(Some(path))?;
    let (record, policy, rows) = (Some(record), options.policy.clone(), rows.to_vec());
    let inputs = Inputs { graph, record, policy, rows, is_one_of_many: true, ..Inputs::default() };
    Session::judge(inputs, |session| Ok(scored(path, session, options.strict)))
}

fn scored<'a>(path: &'a Path, session: Session, strict: bool) -> Trial<'a> {
    let Session { evidence, judgement } = session;
    let (cant_check, complete) = (judgement.coverage.cant_check, evidence.graph.is_complete());
    let passed = !(judgement.has_errors() || (strict && (cant_check > 0 || !complete)));

    let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let claims = judgement.claims.iter().filter(|it| it.fails() || (strict && it.verdict.result == Ruling::CantCheck));
    let claims = claims.map(|it| format!("{}: {}", it.claim.says.name(), word(serde_json::json!(it.verdict.reason))));
    let findings = judgement
        .findings
        .iter()
        .filter(|it| it.severity == Severity::Error)
        .map(|it| word(serde_json::json!(it.kind)));
    let failures = claims.chain(findings).chain((strict && !complete).then(|| "incomplete_record".to_owned()));
    let (task, tokens) = (evidence.graph.header.task.clone(), evidence.timeline().totals.tokens);
    Trial {
        record: path.into(),
        path,
        task,
        passed,
        failures: failures.filter(|_| !passed).collect(),
        claims: judgement.coverage.claims,
        cant_check,
        succeeded: evidence.graph.end.is_some_and(|(_, status)| status.is_success()),
        complete,
        notices: session.judgement.notices.clone(),
        tokens,
    }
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
    let here = std::env::current_dir().unwrap_or_default();
    for (index, failure) in answer.failures.iter().take(5).enumerate() {
        let heading = if index == 0 { "\nCommonest reasons for failure:\n" } else { "" };
        let example = answer.runs.iter().find(|run| run.failures.contains(failure.reason));
        let example = example.map(|run| short_path(run.path, &here)).unwrap_or_default();
        writeln!(out, "{heading}{:>5}  {:32} as in {example}", failure.runs, failure.reason)?;
    }
    let passed = |is_weak: fn(&Trial) -> bool, how: &str| {
        let count = answer.runs.iter().filter(|run| run.passed && is_weak(run)).count();
        (count > 0).then(|| format!("{} passed {how}", counted(count, "run", "runs")))
    };
    let notes = [
        passed(|run| run.claims == 0, "with no claim to check. Say what must be true with --claims."),
        passed(
            |run| run.cant_check > 0 || !run.complete,
            "with a claim that can't be checked, or an incomplete record. --strict fails such runs.",
        ),
        passed(|run| !run.succeeded, "although the recorded command did not exit 0."),
        answer
            .mean
            .pass_at_k
            .is_none()
            .then(|| format!("A task with fewer than {k} runs has no pass@{k} or pass^{k}.")),
    ];
    let notices = answer.runs.iter().flat_map(|run| &run.notices);
    for (index, note) in notes.iter().flatten().chain(notices).enumerate() {
        writeln!(out, "{}{note}", if index == 0 { "\n" } else { "" })?;
    }
    out.flush()
}
