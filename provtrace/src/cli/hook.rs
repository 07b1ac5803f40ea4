//! `provtrace hook`

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};

use crate::enabling::Behaviour;
use crate::graph::Graph;
use crate::hook::review::{Ended, Review};
use crate::hook::{Input, NOTES_DELAY, Reply, attaching, live, resident};
use crate::record::last_turn::LastTurn;
use crate::record::{Bytes, Record, attachments, store};
use crate::session::TurnJudge;
use crate::time::Time;
use crate::transcript::Transcript;
use crate::workspace;

const UNRECORDED: &str = "from the transcript and the workspace alone (level `claimed`)";
const INPUT_LIMIT: u64 = 64 << 20;
/// Claude Code writes its transcript in batches, about this far apart.
const WRITE_DELAY: Duration = Duration::from_millis(120);
/// Copilot CLI does likewise, and sends no last words.
const WRITE_PATIENCE: Duration = Duration::from_secs(1);
/// A measure takes a pass of the drain or two to reach the record.
const MEASURE_PAUSE: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
#[command(next_help_heading = "Set by `enable`")]
pub struct Options {
    /// Attach a recorder as the session starts, and check from the transcript alone if there is none
    #[arg(long)]
    enabled: bool,
    /// Start that recorder through sudo
    #[arg(long)]
    sudo: bool,
    #[command(flatten)]
    behaviour: Behaviour,
}

/// Always succeeds, since the clients take an exit code of 2 as a block.
pub fn run(options: Options) -> Result<ExitCode> {
    let reply = std::panic::catch_unwind(|| answer(&options)).unwrap_or_else(|_| Err(anyhow!("an internal error")));
    let reply = reply.unwrap_or_else(|error| Reply::notice(&format!("this turn was not checked: {error:#}")));
    let _ = crate::text::write_json(io::stdout(), &reply);
    Ok(ExitCode::SUCCESS)
}

fn answer(options: &Options) -> Result<Reply> {
    ensure!(!io::stdin().is_terminal(), "an agent client runs this command, and sends it JSON");
    let mut bytes = Vec::new();
    io::stdin().take(INPUT_LIMIT).read_to_end(&mut bytes)?;
    let input = Input::parse(&bytes).context("standard input is not a hook's JSON")?;
    // The session's folder may have been removed, and then the hook's own has to do.
    let _ = input.cwd.as_ref().map(std::env::set_current_dir);
    let folder = std::env::current_dir().unwrap_or_default();
    match input.hook_event_name.as_str() {
        "SessionStart" => Ok(start_of_session(options, &folder)),
        "Stop" | "AfterAgent" if input.parent_agent_id.is_none() => {
            let record = store::live(&folder);
            ensure!(
                options.enabled || record.is_some(),
                "nothing is recording; use `provtrace enable` or `provtrace run`"
            );
            if options.enabled {
                let _ = note_turn(&input, record.as_deref(), &folder);
            }
            let mut review = settled_review(&input, &bytes, record.as_deref())?;
            review.notices.extend(record.is_none().then(lost_record).flatten());
            Ok(reply_to(review, &input, options, record.is_some()))
        }
        _ => Ok(Reply::default()),
    }
}

/// So that `provtrace show` means this session.
fn note_turn(input: &Input, record: Option<&Path>, folder: &Path) -> Result<()> {
    let recorded = record.map(Record::header_of).transpose()?.map(|header| header.workspace.as_path().to_owned());
    let (record, transcript) = (record.map(Bytes::from), input.transcript_path.as_ref().map(Bytes::from));
    LastTurn { at: Time::now(), record, transcript }.keep(&recorded.unwrap_or_else(|| workspace::root(folder)))
}

fn lost_record() -> Option<String> {
    let record = attachments::of_ancestors().into_iter().next()?;
    let fate = if record.exists() { "was cut short, as by a full disk or a killed recorder" } else { "was removed" };
    Some(format!("This session's record {fate}: {}", record.display()))
}

fn start_of_session(options: &Options, folder: &Path) -> Reply {
    let is_wrapped = store::of_wrapper().is_some();
    let attached = (options.enabled && !is_wrapped).then(|| attaching::attach(folder, options.sudo, options.behaviour));
    let is_gated = (is_wrapped || options.enabled) && !options.behaviour.no_gate;
    let reply = if is_gated { Reply::policy() } else { Reply::default() };
    match attached {
        Some(Err(error)) => reply.with_notice(&format!("this session is checked {UNRECORDED}: {error:#}.")),
        _ => reply,
    }
}

fn reply_to(review: Review, input: &Input, options: &Options, is_recorded: bool) -> Reply {
    let Review { objections, mut notices, results: [matches, mismatch, cant_check], .. } = review;
    // No `run` will give the verdict as the session ends.
    if options.enabled && (matches + mismatch + cant_check > 0 || objections.is_some()) {
        let basis = if is_recorded { "against the record" } else { UNRECORDED };
        notices.insert(0, format!("✓ {matches}  ✗ {mismatch}  ? {cant_check}, checked {basis}. See `provtrace show`."));
    }
    let reply = match objections {
        Some(objections) if options.behaviour.no_gate => {
            notices.push(objections.trim_end().to_owned());
            Reply::default()
        }
        Some(objections) if !input.stop_hook_active => Reply::block(&objections),
        standing => {
            let place = usize::from(options.enabled).min(notices.len());
            notices.splice(place..place, standing.map(|it| format!("this still stands.\n{}", it.trim_end())));
            Reply::default()
        }
    };
    if notices.is_empty() { reply } else { reply.with_notice(&notices.join("\n")) }
}

fn settled_review(input: &Input, json: &[u8], record: Option<&Path>) -> Result<Review> {
    let (began, at) = (Instant::now(), Time::now());
    while input.is_ahead_of_transcript() && began.elapsed() < WRITE_PATIENCE {
        std::thread::sleep(Duration::from_millis(5));
    }
    let written = || input.transcript_path.as_ref().and_then(|path| path.metadata().ok()).map(|file| file.len());
    let (before, mut review) = (written(), review(input, json, record, at));
    // Without its measure, a rewrite to the same bytes counts as a change.
    let mut last_asked = Duration::ZERO;
    while review.as_ref().is_ok_and(|it| it.awaits_measure) && last_asked < NOTES_DELAY {
        std::thread::sleep(MEASURE_PAUSE);
        last_asked = began.elapsed();
        review = self::review(input, json, record, at);
    }
    // The rows that are still to come may hold the very call that supports a claim.
    if review.as_ref().map_or(began.elapsed() < WRITE_DELAY, |it| it.is_behind && it.objections.is_some()) {
        std::thread::sleep(WRITE_DELAY.saturating_sub(began.elapsed()));
        if review.is_err() || written() != before {
            review = self::review(input, json, record, at);
        }
    }
    review
}

fn review(input: &Input, json: &[u8], record: Option<&Path>, at: Time) -> Result<Review> {
    let by_itself = |graph| {
        let (ended, judge) = (Ended::read(input, at, Transcript::open)?, TurnJudge::of(&graph)?);
        Ok(ended.review(graph, judge))
    };
    let Some(record) = record else { return by_itself(Graph::default()) };
    let transcript = input.transcript_path.as_deref().unwrap_or(Path::new(""));
    resident::ask(record, json, transcript, at).or_else(|error| {
        log::debug!("the run gave no answer, so the whole record is replayed: {error:#}");
        by_itself(live::caught_up(record)?)
    })
}
