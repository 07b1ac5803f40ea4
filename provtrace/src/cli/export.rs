//! `provtrace export`: the graph, for other tools.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::{earlier, input};
use crate::check;
use crate::export::{Run, dot, in_toto, otlp, prov, tables};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// W3C PROV-JSON
    Prov,
    /// An in-toto runtime-trace statement, unsigned
    InToto,
    /// OpenTelemetry spans, as OTLP JSON
    Otlp,
    /// A Graphviz drawing
    Dot,
    /// Flat tables, as JSON Lines
    Jsonl,
}

#[derive(clap::Args)]
pub struct Options {
    /// The record [default: the live one, else this workspace's newest]
    record: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum)]
    format: Format,
    /// In `dot`, also draw what the client read and files outside the workspace, as the other formats always do
    #[arg(long)]
    all: bool,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let (record, graph) = input::load(options.record.as_deref())?;
    let policy = input::policy_for(&graph, None)?;
    let evidence = input::gather(Some(&record), graph, Vec::new(), &policy);
    let judge = || {
        let mut judgement = check::judge_under(&policy, &evidence, &check::stated_in(&evidence));
        judgement.join_earlier(&policy, &earlier::load(&evidence.graph, earlier::DEFAULT_COUNT, &policy), &evidence);
        judgement
    };
    let run = Run::new(&evidence);
    let mut out = BufWriter::new(io::stdout().lock());
    match options.format {
        Format::Prov => prov::write(&mut out, &run),
        Format::InToto => {
            let digest = sha256_of(&record).with_context(|| format!("cannot take a digest of {}", record.display()))?;
            in_toto::write(&mut out, &run, &digest)
        }
        Format::Otlp => otlp::write(&mut out, &run, &judge()),
        Format::Dot => dot::write(&mut out, &run, options.all),
        Format::Jsonl => tables::write(&mut out, &run, &judge()),
    }?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn sha256_of(path: &Path) -> Result<String> {
    ensure!(path.is_file(), "it is not a regular file, so it cannot be read again");
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(hex::encode(hasher.finalize()))
}
