//! `provtrace report`: one self-contained page.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::judging::Judging;
use crate::input::is_same_file;
use crate::report::page;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Options {
    /// Where to write the page; `-` is standard output
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(Options { output, judging }: Options) -> Result<ExitCode> {
    let inputs = judging.inputs_with_record()?;
    let record = inputs.record.clone();
    let unwritable = || format!("cannot write {}", output.display());
    let html = Session::judge(inputs, |session| {
        let transcripts = session.evidence.transcripts.iter().flat_map(|transcript| &transcript.files);
        let mut inputs = transcripts.chain(&record).chain(&judging.claims).chain(&judging.subject.policy);
        ensure!(!inputs.any(|it| is_same_file(it, &output)), "{}: the page is made from it", unwritable());
        page::html(session).context("cannot make the page")
    })?;
    if output.as_os_str() == "-" {
        io::stdout().write_all(html.as_bytes())?;
    } else {
        fs::write(&output, html).with_context(unwritable)?;
    }
    Ok(ExitCode::SUCCESS)
}
