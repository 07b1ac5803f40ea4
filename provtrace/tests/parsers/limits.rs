//! Input past a limit of `docs/limits.md` is refused or skipped, by a provtrace whose address space is capped.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::resource::{Resource, setrlimit};
use provtrace::graph::testing::Scene;
use provtrace::record::{Action, Bytes, Event, Header, NameId, Note, Opening, Program, Status, Writer, encode};
use provtrace::time::Time;
use provtrace::transcript::{LINE_LIMIT, Transcript};
use provtrace::workspace::{TableFormat, index};
use serde_json::{Value, json};

use crate::framing::Framer;
use crate::seeds;

const ADDRESS_SPACE: u64 = 1 << 30;
const SAID: &str = "{\"type\": \"assistant\", \"message\": {\"content\": \"I ran `make`.\"}}\n";

/// A folder with a transcript `t`.
pub struct Stage(tempfile::TempDir);

impl Stage {
    pub fn new() -> Self {
        let stage = Self(tempfile::tempdir().unwrap());
        stage.put("t", SAID);
        stage
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::write(self.0.path().join(name), bytes).unwrap();
        self
    }

    /// A file that goes on with zeros to 64 GiB, and takes no room.
    fn put_endless(&self, name: &str, start: impl AsRef<[u8]>) -> &Self {
        self.put(name, start);
        fs::File::options().write(true).open(self.0.path().join(name)).unwrap().set_len(64 << 30).unwrap();
        self
    }

    /// The status, and all that was printed.
    pub fn run(&self, arguments: &str) -> (Option<i32>, String) {
        self.shell(&format!("exec \"$0\" {arguments}"))
    }

    fn shell(&self, script: &str) -> (Option<i32>, String) {
        let mut command = Command::new("bash");
        command.args(["-c", script, env!("CARGO_BIN_EXE_provtrace")]).current_dir(&self.0).stdin(Stdio::null());
        command.env("XDG_STATE_HOME", self.0.path()).env_remove("PROVTRACE_RECORD");
        // SAFETY: `setrlimit` is one system call, and allocates nothing.
        unsafe { command.pre_exec(|| Ok(setrlimit(Resource::RLIMIT_AS, ADDRESS_SPACE, ADDRESS_SPACE)?)) };
        let done = command.output().unwrap();
        (done.status.code(), String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned())
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, cause: &str) {
        let (status, printed) = self.run(arguments);
        assert!(status == Some(2) && printed.contains(cause), "{arguments}: {status:?} {printed:.500}");
    }

    #[track_caller]
    fn answer(&self, arguments: &str) -> Value {
        let (status, printed) = self.run(&format!("{arguments} --format json"));
        serde_json::from_str(&printed).unwrap_or_else(|_| panic!("{arguments}: {status:?} {printed:.500}"))
    }
}

const READERS: [&str; 6] = [
    "check",
    "check --transcript",
    "check --transcript t --claims",
    "check --transcript t --policy",
    "claims --text",
    "claims --transcript",
];

#[test]
fn a_device_is_refused() {
    let stage = Stage::new();
    READERS.iter().for_each(|reader| stage.refuses(&format!("{reader} /dev/zero"), "it is a device"));
    stage.refuses("claims --transcript - </dev/zero", "NUL bytes");
    stage.refuses("claims --text - </dev/zero", "limit of 1 MiB");
    stage.refuses("check --transcript t --claims - </dev/zero", "limit of 64 MiB");
    assert_eq!(stage.answer("check --transcript t --policy /dev/null")["coverage"]["claims"], 1);
}

#[test]
fn a_named_pipe_is_read_only_if_something_writes_to_it() {
    let stage = &Stage::new();
    stage.shell("mkfifo idle fed");
    std::thread::scope(|threads| {
        for reader in READERS {
            threads.spawn(move || stage.refuses(&format!("{reader} idle"), "nothing writes to"));
        }
    });
    assert_eq!(stage.answer("claims --transcript fed < <(cat t >fed)")["messages"], 1);
    stage.refuses("check --transcript t --policy <(sleep 0.1; echo 'colour = 1')", "unknown field `colour`");
    stage.shell("mkfifo provtrace.toml opencode.db");
    let sessions = Transcript::open_all(&stage.0.path().join("opencode.db"), Time::MIN, &|_| true);
    assert!(sessions.unwrap_err().to_string().contains("not a regular file"));
    stage.refuses("check --transcript t", "not a regular file");
}

#[test]
fn a_huge_file_is_not_read_whole() {
    let stage = Stage::new();
    stage.put_endless("huge", "");
    let causes =
        ["not a provtrace record", "NUL bytes", "limit of 64 MiB", "limit of 256 KiB", "limit of 1 MiB", "NUL"];
    READERS.iter().zip(causes).for_each(|(reader, cause)| stage.refuses(&format!("{reader} huge"), cause));
    stage.put_endless("record", &seeds::of("record_bytes")[0]);
    assert_eq!(stage.answer("ps record")["complete"], false);
}

fn encoded(value: &impl serde::Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(value, &mut bytes);
    bytes
}

#[test]
fn a_zstd_bomb_is_damage() {
    let exit = encoded(&Event { at: Time(0), process: 1, action: Action::Exit(Status::Exited(0)) });
    let (argv, environment) = (vec![Bytes::default(); 1 << 18], Vec::new());
    let (exe, cwd) = Default::default();
    let program = Program { exe, cwd, argv, argv_cut: false, script: None, environment };
    let exec = encoded(&Event { at: Time(0), process: 1, action: Action::Exec(Box::new(program)) });
    let link = encoded(&Note::Link { path: Bytes(vec![b'a'; 8 << 20]), target: Bytes::default() });
    let survey = encoded(&Note::Surveyed { skipped: Vec::new() });
    for (kind, payload, frames) in
        [(b'E', exit.repeat(4 << 20), 1), (b'E', exec, 400), (b'N', survey.repeat(4 << 20), 4), (b'N', link, 200)]
    {
        let record = Framer::new(&seeds::HEADER).stream(kind, std::iter::repeat_n(&payload[..], frames)).bytes;
        assert!(record.len() < 100_000);
        let answer = Stage::new().put("bomb", record).answer("files bomb");
        assert!(answer["gaps"].as_array().unwrap().iter().any(|gap| gap["kind"] == "damaged"), "{answer}");
    }
}

#[test]
fn a_huge_line_is_skipped_and_counted() {
    let codex = "{\"type\": \"thread.started\"}\n";
    for first in [SAID, codex] {
        let answer =
            Stage::new().put("t", first.to_owned() + &"x".repeat(LINE_LIMIT + 1)).answer("claims --transcript t");
        assert_eq!(answer["skipped"]["too_long"], 1);
    }
    let blocks =
        format!(r#"{{"type":"user","message":{{"content":[{}]}}}}"#, vec![r#"{"type":""}"#; 200_001].join(","));
    for (first, kind) in [(SAID, "malformed"), (codex, "too_long")] {
        let answer = Stage::new().put("t", format!("{first}{blocks}\n")).answer("claims --transcript t");
        assert_eq!(answer["skipped"][kind], 1);
    }
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

#[test]
fn a_row_may_nest_127_levels_in_every_form() {
    for start in [
        r#"{"type": "assistant", "message": {"content": "Hi."}}"#,
        r#"{"type": "thread.started"}"#,
        r#"{"type": "init", "session_id": "s"}"#,
        r#"{"sessionID": "s", "part": {}}"#,
    ] {
        for (levels, malformed) in [(127, 0), (128, 1), (100_000, 1)] {
            let text = format!("{start}\n{{\"type\": \"system\", \"unused\": {}}}\n", nested(levels - 1));
            assert_eq!(Transcript::parse(Path::new("t"), &text).unwrap().skipped.malformed, malformed, "{start}");
        }
    }
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let (stage, deep) = (Stage::new(), nested(100_000));
    stage.put("atif", format!(r#"{{"steps": [{{"step_id": 1, "source": "user"}}, {deep}]}}"#));
    assert_eq!(stage.answer("claims --transcript atif")["skipped"]["malformed"], 1);
    stage.put("rows", format!(r#"{{"kind": "config", "key": "k", "value": {deep}}}"#));
    stage.refuses("check --transcript t --claims rows", "recursion limit");
    let braces = "{".repeat(100_000) + &"}".repeat(100_000);
    for (policy, cause) in [
        (format!("ignore = {deep}"), "recurs"),
        (format!("ignore = ['{braces}']"), "limit of 64"),
        (format!("[[runner]]\nname = 'a'\nprograms = '{braces}'"), "limit of 64"),
    ] {
        stage.put("policy", policy).refuses("check --transcript t --policy policy", cause);
    }
    let row = json!({"kind": "untouched", "paths": [format!("*{braces}")]});
    stage.put("rows", row.to_string()).put("record", &seeds::of("record_bytes")[0]);
    assert_eq!(stage.answer("check record --claims rows")["coverage"]["claims"], 1);
    for mark in [">", "- ", "*a ", "[", "("] {
        stage.put("text", mark.repeat(20_000) + "\n\nI ran `make`.");
        assert_eq!(stage.answer("claims --text text")["claims"][0]["command"], "make", "{mark}");
    }
}

#[test]
fn a_small_row_cannot_grow_into_a_large_transcript() {
    let patch = "*** Add File: a\n".repeat(10_000);
    let payload =
        json!({"type": "custom_tool_call", "name": "apply_patch", "call_id": "i".repeat(1 << 20), "input": patch});
    let row = json!({"type": "response_item", "payload": payload});
    Stage::new().put("t", row.to_string()).refuses("claims --transcript t", "limit of 128 MiB");
}

#[test]
fn only_the_start_of_a_huge_message_is_read() {
    let text = format!("I ran `make`.\n\n{}\n\nI ran `ls`.", ".".repeat(8 << 20));
    let row = json!({"type": "assistant", "message": {"content": text}});
    let answer = Stage::new().put("t", row.to_string()).answer("claims --transcript t");
    assert_eq!(answer["claims"].as_array().unwrap().iter().map(|it| &it["command"]).collect::<Vec<_>>(), ["make"]);
}

#[test]
fn a_long_chain_of_folders_is_cut() {
    let mut scene = Scene::new();
    let object = scene.open(Scene::ROOT, "a", Opening::default());
    let (name, how) = (Bytes(vec![b'a'; 200]), Opening::default());
    for (id, parent) in (100..10_100).map(|id| (id, if id == 100 { 1 } else { id - 1 })) {
        scene.act(Scene::ROOT, Action::Name { id: NameId(id), parent: NameId(parent), name: name.clone() });
    }
    scene.act(Scene::ROOT, Action::Open { object, folder: NameId(10_099), name, how });
    assert_eq!(Stage::new().put("record", record_of(&scene)).answer("ps record")["gaps"][0]["kind"], "path_cut");
}

fn record_of(scene: &Scene) -> Vec<u8> {
    let mut record = Vec::new();
    let mut writer = Writer::create(&mut record, &scene.header).unwrap();
    scene.events.iter().for_each(|event| writer.event(event));
    writer.flush().unwrap();
    drop(writer);
    record
}

/// A folder of files, which takes each of these names in turn.
fn renaming(files: usize, names: impl Iterator<Item = String>) -> Scene {
    let (mut scene, mut from) = (Scene::new(), "d".to_owned());
    (0..files).for_each(|file| _ = scene.open(Scene::ROOT, &format!("d/{file}"), Opening::default()));
    let mut mover = Scene::new();
    for to in names {
        // A scene of its own has no files to keep track of.
        mover.rename(Scene::ROOT, &from, &to);
        scene.act(Scene::ROOT, mover.events.pop().unwrap().action);
        from = to;
    }
    scene
}

#[test]
fn renames_of_a_large_folder_take_bounded_memory() {
    let deep = "p/".repeat(2000);
    let mut linked = Scene::new();
    let object = linked.open(Scene::ROOT, "a", Opening::default());
    for name in 0..3000 {
        let (folder, name) = (NameId(1), Bytes::from(&name.to_string()));
        linked.act(Scene::ROOT, Action::Open { object, folder, name, how: Opening::default() });
    }
    (0..20_000).for_each(|_| _ = linked.act(Scene::ROOT, Action::Write { object, single: false }));
    for mut scene in [
        renaming(2000, (0..2000).map(|turn| format!("d{turn}"))),
        renaming(2000, (0..20_000).map(|turn| format!("d{}", turn % 2))),
        renaming(2000, (0..200).map(|turn| format!("{deep}{turn}"))),
        linked,
    ] {
        scene.exit(Scene::ROOT, 7);
        let answer = Stage::new().put("record", record_of(&scene)).answer("ps record");
        assert_eq!(answer["gaps"][0]["kind"], "too_large", "{}", answer["gaps"]);
        assert_eq!(answer["processes"][0]["exit_code"], 7);
    }
}

#[test]
fn few_files_are_followed_into_a_very_deep_folder() {
    let scene = renaming(2000, std::iter::once("p/".repeat(2000) + "d"));
    let answer = Stage::new().put("record", record_of(&scene)).answer("ps record");
    assert_eq!(answer["gaps"][0]["kind"], "too_large", "{}", answer["gaps"]);
}

#[test]
fn a_few_renames_of_a_large_folder_are_followed() {
    let scene = renaming(20_000, (0..5).map(|turn| format!("d{turn}")));
    let answer = Stage::new().put("record", record_of(&scene)).answer("why /w/d4/19999 record");
    assert!(answer["gaps"].as_array().unwrap().iter().all(|gap| gap["kind"] == "unfinished"), "{answer}");
}

#[test]
fn claims_are_limited_in_size_and_number() {
    let wrote =
        |files: usize, text: usize| json!({"kind": "wrote", "paths": vec!["a"; files], "text": "t".repeat(text)});
    for (rows, cause) in [
        (wrote(1, 1 << 20).to_string(), "limit of 1 MiB"),
        (wrote(100_001, 1).to_string(), "limit of 100000"),
        (wrote(90_000, 500_000).to_string(), "limit of 64 MiB"),
        (format!("[{}0]", "{\"\":0},".repeat(2 << 20)), "claim 1: unknown field"),
    ] {
        Stage::new().put("rows", rows).refuses("check --transcript t --claims rows", cause);
    }
}

#[test]
fn a_policy_is_limited_in_a_record_too() {
    let stage = Stage::new();
    stage.put("policy", "[[runner]]\nname = 'a'\nprograms = 'a'\n".repeat(101));
    stage.refuses("check --transcript t --policy policy", "limit of 100");
    let header = Header { policy: Some("#".repeat(300_000)), ..Scene::new().header };
    stage.put("record", Framer::new(&encoded(&header)).bytes).refuses("check record", "limit of 256 KiB");
}

#[test]
fn a_table_too_wide_has_no_shape() {
    let columns = |format: TableFormat, text: String| format.shape(text.as_bytes()).map(|table| table.columns);
    assert_eq!(columns(TableFormat::Delimited(b','), "a,".repeat(1_000_001)), None);
    assert_eq!(columns(TableFormat::Delimited(b','), "a".repeat(9 << 20)), None);
    assert_eq!(columns(TableFormat::Json, format!("[[{}1]]", "1,".repeat(1_000_000))), None);
}

#[test]
fn gits_index_cannot_repeat_a_long_path() {
    let index = |length| [&b"DIRC\0\0\0\x04\0\0\0\x01"[..], &[0; 63], &vec![b'a'; length], b"\0"].concat();
    assert_eq!([4096, 4097].map(|length| index::parse(&index(length), 20).is_some()), [true, false]);
}
