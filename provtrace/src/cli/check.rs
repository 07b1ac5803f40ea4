//! `provtrace check`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::earlier;
use super::input::{self, Wholeness};
use super::output;
use crate::check::{self, Policy, Stated};
use crate::claims::{self, Claim};
use crate::evidence::{self, Away, Copies, Disk, Evidence, ReadBack};
use crate::graph::Graph;
use crate::record::Record;
use crate::report::{self, Answer, Outcome};
use crate::text::counted;
use crate::time::Time;
use crate::transcript::Transcript;
use crate::workspace;

/// The largest `--claims` file, in bytes.
const CLAIMS_LIMIT: u64 = 64 << 20;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
    Junit,
}

#[derive(clap::Args)]
pub struct Options {
    /// The record [default: the live one, else this workspace's newest]
    record: Option<PathBuf>,
    /// Use this transcript, not those that the run wrote. With no RECORD, no record is used
    #[arg(long, value_name = "FILE")]
    transcript: Vec<PathBuf>,
    /// Also judge these claims, given as JSON Lines; `-` is standard input
    #[arg(long, value_name = "FILE")]
    claims: Option<PathBuf>,
    /// Judge by this policy, not by the provtrace.toml that the run began with
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Also fail if a claim can't be checked, or the record is incomplete
    #[arg(long)]
    strict: bool,
    /// Follow lineage through this many of the workspace's earlier records; 0 for none
    #[arg(long, value_name = "COUNT", default_value_t = earlier::DEFAULT_COUNT)]
    earlier: usize,
    /// List every claim, those that match too
    #[arg(long)]
    all: bool,
    /// Copy the run's transcripts to RECORD.transcripts, where `check` finds them on any machine
    #[arg(long, requires = "record", conflicts_with = "transcript")]
    keep_transcripts: bool,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(options: Options) -> Result<ExitCode> {
    #[derive(Serialize)]
    struct Json<'a, W> {
        #[serde(flatten)]
        wholeness: Option<W>,
        #[serde(flatten)]
        answer: Answer<'a>,
    }

    let rows = options.claims.as_deref().map(read_claims).transpose()?.unwrap_or_default();
    let named = options.transcript.iter().map(|path| Ok(Transcript::open(&std::path::absolute(path)?)?));
    let mut named: Vec<Transcript> = named.collect::<Result<_>>()?;
    let mut graph = match &options.record {
        None if !named.is_empty() => Graph::default(),
        record => input::load(record.as_deref())?.1,
    };
    let copies = options.record.as_deref().map(Copies::beside).transpose()?;
    if let Some(copies) = copies.filter(|copies| named.is_empty() && (options.keep_transcripts || copies.exist())) {
        if options.keep_transcripts {
            copies.keep(&evidence::discover(&graph).transcripts)?;
        }
        let found = evidence::discover_at(&graph, &|file| copies.or_original(file));
        // With none found, `gather` looks again and notes the gaps itself.
        if !found.transcripts.is_empty() {
            graph.gaps.extend(found.gaps);
        }
        named = found.transcripts;
    }
    let policy = policy_for(&graph, options.policy.as_deref())?;
    let away = Disk.lacks_workspace(&graph).then(|| Away::new(&graph));
    let mut evidence = gather(graph, named, &policy);
    if let Some(away) = &away {
        evidence.disk = away;
    }
    let mut stated = check::stated_in(&evidence);
    stated.extend(rows.into_iter().map(|claim| Stated { claim, source: None }));
    let mut judgement = check::judge_under(&policy, &evidence, &stated);
    judgement.join_earlier(&policy, &earlier::load(&evidence.graph, options.earlier, &policy), &evidence);

    let outcome = Outcome { evidence: &evidence, judgement: &judgement, strict: options.strict, all: options.all };
    let mut out = output::stdout();
    let printed = match options.format {
        Format::Json => {
            let wholeness = evidence.has_record().then(|| Wholeness::of(&evidence.graph));
            output::print_json(&Json { wholeness, answer: Answer::new(&evidence, &judgement) })
        }
        Format::Text => report::write_text(&mut out, &evidence, &judgement, options.all),
        Format::Markdown => report::write_markdown(&mut out, outcome),
        Format::Sarif => report::write_sarif(&mut out, outcome),
        Format::Junit => report::write_junit(&mut out, outcome),
    };
    let printed = printed.and_then(|()| out.flush());
    // A reader that left early must not turn a mismatch into success.
    printed.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
    Ok(ExitCode::from(u8::from(outcome.fails())))
}

/// The few lines that `run` prints when the command ends, without colour.
pub fn short_verdict(record: &Path) -> Result<String> {
    let graph = Graph::replay(&Record::open(record)?);
    let policy = policy_for(&graph, None)?;
    let evidence = gather(graph, Vec::new(), &policy);
    let judgement = check::judge_under(&policy, &evidence, &check::stated_in(&evidence));
    let mut out = anstream::StripStream::new(Vec::new());
    if evidence.transcripts.is_empty() && !judgement.has_errors() {
        let processes = counted(evidence.graph.processes().count(), "process", "processes");
        let changed = counted(evidence.changes(Time::MIN, Time::MAX).len(), "file", "files");
        let gaps = if evidence.graph.is_complete() { "" } else { " The record is incomplete." };
        write!(out, "Recorded {processes}, which changed {changed}.{gaps} See `provtrace files` and `provtrace ps`.")?;
    } else {
        report::write_brief(&mut out, &evidence, &judgement)?;
        write!(out, "See `provtrace check` for the evidence.")?;
    }
    Ok(String::from_utf8(out.into_inner())?)
}

/// The named policy; else the one that the run began with; else, with no record, this workspace's.
pub(super) fn policy_for(graph: &Graph, named: Option<&Path>) -> Result<Policy> {
    let path = match named {
        None if graph.header != Default::default() => {
            return Policy::parse(graph.header.policy.as_deref().unwrap_or_default())
                .context("cannot use the record's policy");
        }
        None => workspace::root(&std::env::current_dir()?).join(workspace::POLICY_FILE),
        Some(path) => path.to_owned(),
    };
    let read = || match workspace::read_policy(&path)? {
        None if named.is_some() => bail!("there is no such file"),
        text => Ok(Policy::parse(&text.unwrap_or_default())?),
    };
    read().with_context(|| format!("cannot use the policy {}", path.display()))
}

/// With no transcripts named, takes those that the run wrote.
pub(super) fn gather(mut graph: Graph, mut transcripts: Vec<Transcript>, policy: &Policy) -> Evidence<'_> {
    if transcripts.is_empty() {
        let found = evidence::discover(&graph);
        graph.gaps.extend(found.gaps);
        transcripts = found.transcripts;
    }
    Evidence::gather(graph, transcripts, policy.runners(), &Disk).ignoring(policy.ignore.clone())
}

pub(super) fn read_claims(path: &Path) -> Result<Vec<Claim>> {
    let read = || -> Result<Vec<Claim>> {
        let input: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        input.take(CLAIMS_LIMIT + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= CLAIMS_LIMIT, "it is larger than {} MB", CLAIMS_LIMIT >> 20);
        let claims = claims::parse_rows(str::from_utf8(&bytes).context("it is not UTF-8 text")?)?;
        // An empty file is more often a script that failed than a wish to check nothing.
        ensure!(!bytes.trim_ascii().is_empty(), "it is empty");
        Ok(claims)
    };
    read().with_context(|| format!("cannot read the claims in {}", path.display()))
}
