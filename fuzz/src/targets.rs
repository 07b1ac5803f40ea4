//! One function for each target. It says whether the input was accepted, so that tests can tell a seed that went stale.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use provtrace::check::{self, Policy, Ruling, Stated};
use provtrace::claims::{self, Claim};
use provtrace::evidence::{Evidence, ReadBack};
use provtrace::graph::Graph;
use provtrace::graph::testing::Scene;
use provtrace::hook;
use provtrace::matcher::{IndexBuilder, SEQUENCES, Seen};
use provtrace::probe::btf::Btf;
use provtrace::record::{Bytes, Record, mask_arguments, mask_secrets};
use provtrace::report::{self, Answer};
use provtrace::time::Time;
use provtrace::transcript::{Client, Transcript};
use provtrace::workspace::{TableFormat, index};

use super::framing::Framer;
pub use super::on_disk::*;
use super::seeds;

pub fn record_bytes(bytes: &[u8]) -> bool {
    let Ok(record) = Record::read(bytes) else { return false };
    let graph = Graph::replay(&record);
    assert!(record.damage.is_none() || !graph.is_complete(), "a damaged record must be incomplete");
    let is_whole = record.damage.is_none() && record.events(drop).is_ok();
    judge(graph, vec![seeds::session()], default_policy(), &seeds::CLAIMS);
    is_whole
}

/// The input is the plain events, notes and header, parted by `seeds::PART`.
pub fn record_payloads(bytes: &[u8]) -> bool {
    let (events, rest) = split(bytes);
    let (notes, header) = split(rest);
    let header = if header.is_empty() { &seeds::HEADER } else { header };
    record_bytes(&Framer::new(header).stream(b'E', [events]).stream(b'N', [notes]).bytes)
}

fn split(bytes: &[u8]) -> (&[u8], &[u8]) {
    let at = memchr::memmem::find(bytes, seeds::PART);
    at.map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + seeds::PART.len()..]))
}

pub fn claude(bytes: &[u8]) -> bool {
    transcript(bytes, Client::ClaudeCode)
}

pub fn codex(bytes: &[u8]) -> bool {
    transcript(bytes, Client::Codex)
}

pub fn gemini(bytes: &[u8]) -> bool {
    transcript(bytes, Client::GeminiCli)
}

pub fn opencode(bytes: &[u8]) -> bool {
    transcript(bytes, Client::OpenCode)
}

pub fn copilot(bytes: &[u8]) -> bool {
    transcript(bytes, Client::Atif)
}

pub fn pi(bytes: &[u8]) -> bool {
    transcript(bytes, Client::Atif)
}

pub fn atif(bytes: &[u8]) -> bool {
    transcript(bytes, Client::Atif)
}

/// The content picks the reader. What it gives is judged with no record, which parses the commands too.
fn transcript(bytes: &[u8], client: Client) -> bool {
    let Ok(transcript) = Transcript::parse(Path::new("/w/session.jsonl"), bytes) else { return false };
    assert!(transcript.calls.is_sorted_by_key(|call| call.at));
    assert!(transcript.calls.iter().all(|call| call.thread.0 < transcript.threads.len()));
    let is_expected = transcript.client == client;
    judge(Graph::default(), vec![transcript], default_policy(), &seeds::CLAIMS);
    is_expected
}

pub fn prose(bytes: &[u8]) -> bool {
    let claims = claims::extract(&String::from_utf8_lossy(bytes));
    for claim in &claims {
        claim.statement.sentence(&claim.paths);
    }
    serde_json::to_writer(io::sink(), &claims).expect("claims can be printed");
    !claims.is_empty()
}

pub fn rows(bytes: &[u8]) -> bool {
    let Ok(claims) = claims::parse_rows(&String::from_utf8_lossy(bytes)) else { return false };
    judge(seeds::SCENE.graph(), vec![seeds::session()], default_policy(), &claims);
    true
}

pub fn policy(bytes: &[u8]) -> bool {
    let Ok(policy) = Policy::parse(&String::from_utf8_lossy(bytes)) else { return false };
    judge(seeds::SCENE.graph(), Vec::new(), &policy, &seeds::CLAIMS);
    true
}

pub fn btf(bytes: &[u8]) -> bool {
    let Some(btf) = Btf::parse(bytes) else { return false };
    let offsets = ["file.mode", "file.path", "file.next.next.path"].map(|path| btf.offset(path).is_some());
    let others = [btf.enumerator("FIXED").is_some(), btf.has_tracepoint("exit")];
    offsets.into_iter().chain(others).all(|is_found| is_found)
}

pub fn table(bytes: &[u8]) -> bool {
    let formats = [TableFormat::Delimited(b','), TableFormat::Json, TableFormat::JsonLines, TableFormat::Parquet];
    let shapes = formats.map(|format| format.shape(bytes));
    assert!(shapes.iter().flatten().all(|table| table.names.len() <= table.columns as usize));
    assert!(shapes[..3].iter().flatten().all(|table| table.rows <= bytes.len() as u64));
    shapes.iter().any(Option::is_some)
}

pub fn git_index(bytes: &[u8]) -> bool {
    let parsed = [20, 32].map(|hash_length| index::parse(bytes, hash_length));
    parsed.iter().flatten().any(|(entries, _)| !entries.is_empty())
}

/// A command line, judged with no record, so that all is worked out from its text.
pub fn shell(bytes: &[u8]) -> bool {
    let session = seeds::session_with(&String::from_utf8_lossy(bytes), "");
    judge(Graph::default(), vec![session], default_policy(), &seeds::CLAIMS) > 0
}

/// The input is the text of a file of each format.
pub fn settings(bytes: &[u8]) -> bool {
    static FILES: LazyLock<(Scene, Vec<Claim>)> = LazyLock::new(|| {
        let (mut scene, mut rows) = (Scene::new(), String::new());
        for (name, text) in seeds::SETTINGS {
            scene.file(name, text);
            rows += &serde_json::json!({"kind": "config", "paths": [name], "key": "retries", "value": "3"}).to_string();
        }
        (scene, claims::parse_rows(&rows).expect("the rows are valid"))
    });
    let disk = NoDisk(&String::from_utf8_lossy(bytes));
    judge_with(&disk, FILES.0.graph(), Vec::new(), default_policy(), &FILES.1) > 0
}

pub fn runner_output(bytes: &[u8]) -> bool {
    let (output, policy) = (String::from_utf8_lossy(bytes), default_policy());
    judge(seeds::SCENE.graph(), vec![seeds::session_with("sort a.csv; pytest", &output)], policy, &seeds::CLAIMS);
    [false, true].map(|is_filtered| policy.runners().any_counts(&output, is_filtered)).iter().any(Option::is_some)
}

/// The input is a text, and a command's arguments.
pub fn secrets(bytes: &[u8]) -> bool {
    let mut argv: Vec<Bytes> = bytes.split(|&byte| byte == b' ').map(|word| Bytes(word.into())).collect();
    mask_arguments(&mut argv);
    let text = String::from_utf8_lossy(bytes);
    mask_secrets(&text) != text
}

/// The input is a tool's output, and an old revision of another document.
pub fn documents(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (seen, mut index) = (Seen::new(&text), IndexBuilder::default());
    index.add(0, seeds::DOCUMENT, []);
    index.add(1, "", [&*text]);
    assert!((0.0..=1.0).contains(&seen.share_of(&text)));
    let fits = seen.best_fits([seeds::DOCUMENT, &text]);
    let is_found = index.finish().find(&seen, SEQUENCES).contains(&0);
    assert!(!is_found || !fits.is_empty(), "a document that was found must fit some revision");
    is_found
}

pub fn hook_input(bytes: &[u8]) -> bool {
    let Ok(input) = serde_json::from_slice::<hook::Input>(bytes) else { return false };
    let mut session = seeds::session();
    let has_spoken = input.complete(&mut session, seeds::SCENE.graph().last);
    judge(seeds::SCENE.graph(), vec![session], default_policy(), &[]);
    has_spoken
}

/// Its patterns take longer to compile than most inputs to judge.
fn default_policy() -> &'static Policy {
    static POLICY: LazyLock<Policy> = LazyLock::new(Policy::default);
    &POLICY
}

/// No path that a fuzzer invents is looked up on this machine: every file has this text.
struct NoDisk<'a>(&'a str);

impl ReadBack for NoDisk<'_> {
    fn text(&self, _: &Path) -> Option<String> {
        Some(self.0.to_owned())
    }

    fn changed_at(&self, _: &Path) -> Option<Time> {
        Some(Time(0))
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

fn judge(graph: Graph, transcripts: Vec<Transcript>, policy: &Policy, rows: &[Claim]) -> usize {
    judge_with(&NoDisk("retries = 3\n"), graph, transcripts, policy, rows)
}

/// How many claims match, those that say what was not done aside.
fn judge_with(disk: &NoDisk, graph: Graph, transcripts: Vec<Transcript>, policy: &Policy, rows: &[Claim]) -> usize {
    let evidence = Evidence::gather(graph, transcripts, policy.runners(), disk).ignoring(policy.ignore.clone());
    let mut stated = check::stated_in(&evidence);
    stated.extend(rows.iter().map(|claim| Stated { claim: claim.clone(), source: None }));
    let judgement = check::judge_under(policy, &evidence, &stated);
    let matches = judgement.claims.iter().filter(|it| it.verdict.result == Ruling::Matches);
    let (denials, others): (Vec<_>, Vec<_>) =
        matches.partition(|it| matches!(it.stated.claim.statement.kind(), "untouched" | "only"));
    if evidence.has_record() && !evidence.graph.is_complete() {
        assert!(denials.is_empty(), "absence proves nothing across a gap");
    }
    report::write_text(&mut io::sink(), &evidence, &judgement, true).expect("a sink takes any text");
    serde_json::to_writer(io::sink(), &Answer::new(&evidence, &judgement)).expect("an answer can be printed");
    others.len()
}
