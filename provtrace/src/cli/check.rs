//! `provtrace check`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::input::{self, Wholeness, gather, policy_for};
use super::judging::Judging;
use super::output;
use crate::check;
use crate::evidence::{self, Copies};
use crate::graph::Graph;
use crate::hook::gate;
use crate::record::Record;
use crate::report::{self, Answer, Outcome, Review};
use crate::text::counted;
use crate::time::Time;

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
    #[command(flatten)]
    judging: Judging,
    /// Also fail if a claim can't be checked, or the record is incomplete
    #[arg(long)]
    strict: bool,
    /// List every claim, those that match too
    #[arg(long)]
    all: bool,
    /// Copy the run's transcripts to RECORD.transcripts, where `check` finds them on any machine
    #[arg(long, requires = "record", conflicts_with = "transcript")]
    keep_transcripts: bool,
    /// Print JSON that also has the agent's messages, and the tool calls before each claim that can't be checked
    #[arg(long, conflicts_with = "format")]
    for_review: bool,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let Options { judging, strict, all, keep_transcripts, for_review, format } = options;
    let format = if for_review { Format::Json } else { format };
    let has_record = judging.record.is_some() || judging.transcript.is_empty();
    let load = || {
        let loaded = has_record.then(|| input::load(judging.record.as_deref())).transpose()?;
        if let Some((record, graph)) = loaded.as_ref().filter(|_| keep_transcripts) {
            Copies::beside(record)?.keep(&evidence::discover(graph).transcripts)?;
        }
        Ok(loaded)
    };
    judging.load_and_judge(load, |evidence, judgement| {
        print(Outcome { evidence, judgement, strict, all }, format, for_review)
    })
}

fn print(outcome: Outcome, format: Format, for_review: bool) -> Result<ExitCode> {
    #[derive(Serialize)]
    struct Json<'a, W> {
        #[serde(flatten)]
        wholeness: Option<W>,
        #[serde(flatten)]
        answer: Answer<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        review: Option<Review<'a>>,
    }

    let Outcome { evidence, judgement, all, .. } = outcome;
    let mut out = output::stdout();
    let printed = match format {
        Format::Json => {
            let wholeness = evidence.has_record().then(|| Wholeness::of(&evidence.graph));
            let review = for_review.then(|| Review::new(evidence, judgement));
            output::print_json(&Json { wholeness, answer: Answer::new(evidence, judgement), review })
        }
        Format::Text => report::write_text(&mut out, evidence, judgement, all),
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
pub fn short_verdict(record: &Path, is_gated: bool) -> Result<String> {
    let graph = Graph::replay(&Record::open(record)?);
    let policy = policy_for(&graph, None)?;
    // The user is waiting, and the process ends next.
    let evidence = std::mem::ManuallyDrop::new(gather(None, graph, Vec::new(), &policy));
    let judgement = check::judge_under(&policy, &evidence, &check::stated_in(&evidence));
    let mut out = anstream::StripStream::new(Vec::new());
    let has_spoken = evidence.transcripts.iter().any(|transcript| !transcript.messages.is_empty());
    if is_gated && has_spoken && evidence.hook_starts().next().is_none() {
        writeln!(out, "{}", gate::NEVER_RAN)?;
    }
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
