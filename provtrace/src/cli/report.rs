//! `provtrace report`: one self-contained page.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::check::{gather, policy_for, read_claims};
use super::{earlier, input};
use crate::check::{self, Stated};
use crate::evidence::{self, Copies};
use crate::report::page;
use crate::transcript::Transcript;

#[derive(clap::Args)]
pub struct Options {
    /// The record [default: the live one, else this workspace's newest]
    record: Option<PathBuf>,
    /// Where to write the page; `-` is standard output
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    /// Use this transcript, not those that the run wrote
    #[arg(long, value_name = "FILE")]
    transcript: Vec<PathBuf>,
    /// Also judge these claims, given as JSON Lines; `-` is standard input
    #[arg(long, value_name = "FILE")]
    claims: Option<PathBuf>,
    /// Judge by this policy, not by the provtrace.toml that the run began with
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Follow lineage through this many of the workspace's earlier records; 0 for none
    #[arg(long, value_name = "COUNT", default_value_t = earlier::DEFAULT_COUNT)]
    earlier: usize,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let rows = options.claims.as_deref().map(read_claims).transpose()?.unwrap_or_default();
    let named = options.transcript.iter().map(|path| Ok(Transcript::open(&std::path::absolute(path)?)?));
    let mut named: Vec<Transcript> = named.collect::<Result<_>>()?;
    let (record, mut graph) = input::load(options.record.as_deref())?;
    let copies = options.record.as_deref().map(Copies::beside).transpose()?;
    if let Some(copies) = copies.filter(|copies| named.is_empty() && copies.exist()) {
        let found = evidence::discover_at(&graph, &|file| copies.or_original(file));
        named = found.transcripts;
        graph.gaps.extend(found.gaps.into_iter().filter(|_| !named.is_empty()));
    }
    let policy = policy_for(&graph, options.policy.as_deref())?;
    let evidence = gather(graph, named, &policy);

    let output = options.output.as_path();
    let transcripts = evidence.transcripts.iter().flat_map(|transcript| &transcript.files);
    let mut inputs = transcripts.chain([&record]).chain(&options.claims).chain(&options.policy);
    ensure!(!inputs.any(|it| is_same_file(it, output)), "cannot write {}: the page is made from it", output.display());

    let given = rows.into_iter().map(|claim| Stated { claim, source: None });
    let stated: Vec<Stated> = check::stated_in(&evidence).into_iter().chain(given).collect();
    let mut judgement = check::judge_under(&policy, &evidence, &stated);
    judgement.join_earlier(&policy, &earlier::load(&evidence.graph, options.earlier, &policy), &evidence);
    let html = page::render(&evidence, &judgement)?;
    if output == "-" {
        io::stdout().write_all(html.as_bytes())?;
    } else {
        fs::write(output, html).with_context(|| format!("cannot write {}", output.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino()));
    identity(one).is_some_and(|it| identity(other) == Some(it))
}
