//! `provtrace hook`

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::hook::review::{Ended, Review};
use crate::hook::{Input, Reply, live, resident};
use crate::judging::Readings;
use crate::record::store::LIVE_RECORD;
use crate::time::Time;
use crate::transcript::Transcript;

const INPUT_LIMIT: u64 = 64 << 20;
/// Claude Code writes its transcript in batches, about this far apart.
const WRITE_DELAY: Duration = Duration::from_millis(120);

#[derive(clap::Args)]
pub struct Options {}

/// Always succeeds, since the clients take an exit code of 2 as a block.
pub fn run(_: Options) -> Result<ExitCode> {
    let reply = std::panic::catch_unwind(answer).unwrap_or_else(|_| Err(anyhow!("an internal error")));
    let reply = reply.unwrap_or_else(|error| Reply::notice(&format!("this turn was not checked: {error:#}")));
    let _ = crate::text::write_json(io::stdout(), &reply);
    Ok(ExitCode::SUCCESS)
}

fn answer() -> Result<Reply> {
    ensure!(!io::stdin().is_terminal(), "an agent client runs this command, and sends it JSON");
    let mut bytes = Vec::new();
    io::stdin().take(INPUT_LIMIT).read_to_end(&mut bytes)?;
    let input = Input::parse(&bytes).context("standard input is not a hook's JSON")?;
    let record = std::env::var_os(LIVE_RECORD).filter(|path| !path.is_empty());
    match (input.hook_event_name.as_str(), record) {
        ("SessionStart", Some(_)) => Ok(Reply::policy()),
        ("Stop" | "AfterAgent", Some(record)) => end_of_turn(&input, &bytes, Path::new(&record)),
        ("Stop" | "AfterAgent", None) => bail!("nothing is recording; start the client with `provtrace run --`"),
        _ => Ok(Reply::default()),
    }
}

fn end_of_turn(input: &Input, json: &[u8], record: &Path) -> Result<Reply> {
    let (began, at) = (Instant::now(), Time::now());
    let written = || input.transcript_path.as_ref().and_then(|path| path.metadata().ok()).map(|file| file.len());
    let (before, mut review) = (written(), review(input, json, record, at));
    // The rows that are still to come may hold the very call that supports a claim.
    if review.as_ref().map_or(began.elapsed() < WRITE_DELAY, |it| it.is_behind && it.objections.is_some()) {
        std::thread::sleep(WRITE_DELAY.saturating_sub(began.elapsed()));
        if review.is_err() || written() != before {
            review = self::review(input, json, record, at);
        }
    }
    let Review { objections, mut notices, .. } = review?;
    let reply = match objections {
        Some(objections) if !input.stop_hook_active => Reply::block(&objections),
        standing => {
            notices.splice(..0, standing.map(|objections| format!("this still stands.\n{}", objections.trim_end())));
            Reply::default()
        }
    };
    Ok(if notices.is_empty() { reply } else { reply.with_notice(&notices.join("\n")) })
}

fn review(input: &Input, json: &[u8], record: &Path, at: Time) -> Result<Review> {
    let transcript = input.transcript_path.as_deref().unwrap_or(Path::new(""));
    resident::ask(record, json, transcript, at).or_else(|error| {
        log::debug!("the run gave no answer, so the whole record is replayed: {error:#}");
        let graph = live::caught_up(record)?;
        Ended::read(input, at, Transcript::open)?.review(graph, &Readings::default())
    })
}
