//! `provtrace verify`: whether a record is whole and unaltered.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use base64::Engine;
use serde::Serialize;

use super::input::Wholeness;
use super::output::{self, Format};
use crate::graph::Graph;
use crate::record::{self, Damage, Gap, Problem, Record, store};
use crate::text::{counted, printable};
use crate::time::Time;
use crate::workspace;

/// The hex digits of a head that `run` prints. Fewer could be matched by a forger who keeps trying.
pub(super) const HEAD_DIGITS: usize = 32;

#[derive(clap::Args)]
pub struct Options {
    /// The record [default: the live one, else this workspace's newest]
    record: Option<PathBuf>,
    /// The hash that `run` printed. Only this shows up a record that was rewritten with a new chain
    #[arg(long, value_name = "HEX", value_parser = parse_head)]
    head: Option<String>,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn parse_head(text: &str) -> Result<String> {
    let text = text.trim();
    let is_head = (HEAD_DIGITS..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    ensure!(is_head, "expected the {HEAD_DIGITS} hex digits that `run` printed, or up to all 64");
    Ok(text.to_ascii_lowercase())
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Whole,
    Live,
    CutShort,
    Altered,
}

/// What is wrong with the file.
#[derive(Serialize)]
struct Fault {
    kind: &'static str,
    /// The first byte that cannot be trusted.
    offset: usize,
    detail: String,
}

#[derive(Serialize)]
struct Integrity {
    state: State,
    /// Absent if not even the header can be read.
    head: Option<String>,
    /// Absent without `--head`.
    head_matches: Option<bool>,
    events: usize,
    frames: usize,
    bytes: usize,
    damage: Option<Fault>,
    #[serde(skip)]
    gaps: Vec<Gap>,
    #[serde(skip_serializing_if = "Option::is_none")]
    backend: Option<&'static str>,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let path = store::locate(options.record.as_deref(), &workspace::root(&std::env::current_dir()?))?;
    let integrity =
        examine(&path, options.head.as_deref()).map_err(|problem| record::Error { path: path.clone(), problem })?;
    let printed = match options.format {
        Format::Json => print_json(&path, &integrity),
        Format::Text => write_text(&mut output::stdout(), &path, &integrity),
    };
    // A reader that left early must not turn damage into success.
    printed.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
    Ok(ExitCode::from(u8::from(integrity.state != State::Whole)))
}

fn examine(path: &Path, wanted: Option<&str>) -> Result<Integrity, Problem> {
    let file = crate::input::open(path)?;
    let size = file.get_ref().metadata()?.len() as usize;
    // Asked first, so that a run that ends meanwhile does not seem cut short.
    let is_live = record::is_live(file.get_ref());
    let record = match Record::read(file) {
        Ok(record) => record,
        Err(problem) => return headless(problem, size, wanted),
    };
    let mut events = 0;
    let damage = record.events_with_progress(|_| events += 1, super::progress::advance).err().or(record.damage);
    let head_matches = wanted.map(|wanted| record.head.starts_with(wanted));
    let fault = |kind, offset, detail: &str| Some(Fault { kind, offset, detail: detail.to_owned() });
    let (state, damage) = match damage {
        None | Some(Damage::Cut(_)) if is_live && !record.has_ended() => (State::Live, None),
        Some(it @ Damage::Cut(_)) => (State::CutShort, fault("cut", it.offset(), &it.to_string())),
        Some(it @ Damage::Corrupt(_)) => (State::Altered, fault("corrupt", it.offset(), &it.to_string())),
        Some(it @ Damage::Appended(_)) => (State::Altered, fault("appended", it.offset(), &it.to_string())),
        None if !record.has_ended() => {
            let detail = format!("the record stops at byte {}, before the command's end", record.bytes());
            (State::CutShort, fault("no_end", record.bytes(), &detail))
        }
        None if head_matches == Some(false) => {
            (State::Altered, fault("other_head", 0, "the record was rewritten, or is that of another run"))
        }
        None => (State::Whole, None),
    };
    // Some gaps show only in a replay, and `complete` must mean what it does in every other answer.
    let mut gaps = Graph::replay(&record).gaps;
    gaps.extend(damage.as_ref().filter(|fault| fault.kind == "other_head").map(Fault::gap));
    let (frames, bytes) = (record.frames, record.bytes().max(size));
    let backend = Some(record.header.method().backend());
    Ok(Integrity { state, head: Some(record.head), head_matches, events, frames, bytes, damage, gaps, backend })
}

/// A record with a broken header is still known to be a record, which a foreign or newer file is not.
fn headless(problem: Problem, bytes: usize, wanted: Option<&str>) -> Result<Integrity, Problem> {
    let (state, kind) = match problem {
        Problem::CutHeader => (State::CutShort, "cut"),
        Problem::BadHeader => (State::Altered, "corrupt"),
        other => return Err(other),
    };
    let fault = Fault { kind, offset: 0, detail: problem.to_string() };
    let (head_matches, gaps) = (wanted.map(|_| false), vec![fault.gap()]);
    Ok(Integrity {
        state,
        head: None,
        head_matches,
        events: 0,
        frames: 0,
        bytes,
        damage: Some(fault),
        gaps,
        backend: None,
    })
}

impl Fault {
    fn gap(&self) -> Gap {
        Gap { kind: "damaged".to_owned(), detail: self.detail.clone(), count: 1, from: Time(0), to: Time::MAX }
    }
}

fn print_json(path: &Path, integrity: &Integrity) -> io::Result<()> {
    #[derive(Serialize)]
    struct Answer<'a> {
        path: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        path_base64: Option<String>,
        whole: bool,
        #[serde(flatten)]
        integrity: &'a Integrity,
        #[serde(flatten)]
        wholeness: Wholeness<'a>,
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let encoded = || base64::engine::general_purpose::STANDARD.encode(path.as_os_str().as_encoded_bytes());
    output::print_json(&Answer {
        path: &path.to_string_lossy(),
        path_base64: path.to_str().is_none().then(encoded),
        whole: integrity.state == State::Whole,
        integrity,
        wholeness: Wholeness::from_gaps(&integrity.gaps),
    })
}

fn write_text(out: &mut impl Write, path: &Path, integrity: &Integrity) -> io::Result<()> {
    let Integrity { state, head, head_matches, events, frames, bytes, damage, gaps, .. } = integrity;
    let verdict = match state {
        State::Whole => "is whole",
        State::Live => "is still being written",
        State::CutShort => "is cut short",
        State::Altered => "was altered",
    };
    let cause = damage.as_ref().map_or(String::new(), |fault| format!(": {}", fault.detail));
    writeln!(out, "{} {verdict}{cause}.", printable(&path.to_string_lossy()))?;
    let (events, frames) = (counted(*events, "event", "events"), counted(*frames, "frame", "frames"));
    writeln!(out, "Read {events} in {frames}; the file has {}.", counted(*bytes, "byte", "bytes"))?;
    if let Some(head) = head {
        let remark = match (head_matches, state) {
            (Some(true), _) => ", as given.",
            (Some(false), _) => ", which is not the one given.",
            (None, State::Whole) => ". To rule out a rewrite, give --head the one that `run` printed.",
            (None, _) => ", as far as it can be read.",
        };
        writeln!(out, "Hash {}{remark}", &head[..HEAD_DIGITS])?;
    }
    if *state == State::Whole {
        gaps.iter().try_for_each(|gap| writeln!(out, "The recording has a gap: {}.", printable(&gap.detail)))?;
    }
    out.flush()
}
