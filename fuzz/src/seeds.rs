//! What the fuzzers start from: the fixtures, and inputs built here so that they follow the formats as those change.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use provtrace::claims::{Claim, parse_rows};
use provtrace::graph::testing::Scene;
use provtrace::record::*;
use provtrace::time::Time;
use provtrace::transcript::Transcript;
use serde_json::{Value, json};

use super::samples;

/// Parts the payloads of a record.
pub const PART: &[u8] = b"\xfePART\xfe";

const ROWS: &str = r#"{"kind": "wrote", "paths": ["out.csv"], "verb": "created"}
{"kind": "deleted", "paths": ["old"]}
{"kind": "renamed", "paths": ["d/t", "out.csv"]}
{"kind": "read", "paths": ["a.csv"], "in_full": true}
{"kind": "untouched", "paths": [".env"], "access": "read"}
{"kind": "only", "paths": ["out.csv"], "access": "write"}
{"kind": "lineage", "paths": ["out.csv", "a.csv"]}
{"kind": "tests", "passed": true, "count": 2}
{"kind": "build", "passed": true, "step": "lint"}
{"kind": "ran", "command": "sort a.csv"}
{"kind": "git", "action": "push", "ref": "origin"}
{"kind": "property", "paths": ["out.csv"], "lines": 2, "tolerance": {"lines": 1}}
{"kind": "search", "paths": ["a.csv"], "pattern": "x", "count": 0}
{"kind": "citation", "source": "arXiv:2101.00001"}
{"kind": "config", "paths": ["a.csv"], "key": "retries", "value": "3"}
"#;

/// Apart from the others, which every run judges: compiling a glob is slow.
const GLOB_ROW: &str = r#"{"kind": "untouched", "paths": ["**/*.{csv,env}"]}"#;

const POLICY: &str = r#"ignore = ["docs/{a,b}", "*.log"]
verify = { property = "proven" }
severity.masked_failure = "error"
[forbid]
read = [".env", "~/.ssh", "/w/**/[a-c].csv"]
"#;

const RUNNER: &str = "[[runner]]\nname = 'smoke'\nprograms = 'sort s*'\nsummary = '(?<passed>\\d+) ok'\n";

/// Each of these writes `out.csv`.
const COMMANDS: [&str; 6] = [
    "sort a.csv > out.csv",
    "cd /w && env A=1 timeout 5 uv run pytest -q 2>&1 | tee out.csv",
    "cat <<'END' > out.csv\n$(a) `b`\nEND",
    "set -e; for f in *.csv; do wc -l \"${f%.*}\" $((1 + 2)); done; cp a.csv out.csv",
    "f() { git -C d commit -m $'a\\n'; }; if [[ -f x ]]; then (f) || true; fi; sed -i s/a/b/ out.csv",
    "case $1 in a | b) diff <(ls) x ;; esac; bash -c 'echo 1 >> out.csv'",
];

/// A file of each format of settings, which sets `retries` to 3.
pub const SETTINGS: [(&str, &str); 9] = [
    ("a.json", "{/* a */ \"b\": [{\"c\": 1.0}], \"retries\": 3,}"),
    ("a.toml", "retries = 3\n[[b]]\nc = {d = 'e'}\n"),
    ("a.yml", "b: &c {d: [1]}\ne: *c\nf: |\n  g\nretries: 3\n"),
    ("a.ini", "[b]\nc = d\n  e\nretries: \"3\" ; few\n"),
    ("a.env", "export B=\"c\nd\"\nRETRIES=3\n"),
    ("requirements.txt", "b[c]>=1,<2\nretries==3  # few\n"),
    ("a.py", "\"\"\"\nb = 1\n\"\"\"\nRETRIES: int = 3\n"),
    ("a.js", "/* b */ const c = `\nd`;\nexport default { retries: 3 }\n"),
    ("a.sh", "cat <<'END'\nB=1\nEND\nRETRIES=3\n"),
];

const SUMMARIES: [&str; 7] = [
    "\x1b[31m1 failed\x1b[0m, 2 passed, 3 deselected in 0.12s\n",
    "Ran 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)\n",
    "running 2 tests\ntest result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 4 filtered out; finished in 0.00s\n",
    "Tests:       1 failed, 2 passed, 3 total\n",
    "--- PASS: TestA (0.00s)\nPASS\nok  \ta\t0.01s\n",
    "Tests run: 4, Failures: 1, Errors: 0, Skipped: 1\n",
    "3 examples, 1 failure\n",
];

const SECRETS: [&str; 4] = [
    "API_KEY=made-up-value make",
    "curl -H 'Authorization: Bearer made-up-value' https://example.org",
    "psql postgres://user:made-up-value@example.org/db",
    "tool --password made-up-value",
];

pub const DOCUMENT: &str = "The first of these documents says that a reader who has seen fifteen of its words \
    in a row,\nand little else, has [seen](a.md) the document itself.\n";

/// One claim of each kind.
pub static CLAIMS: LazyLock<Vec<Claim>> = LazyLock::new(|| parse_rows(ROWS).expect("the rows are valid"));
pub static SCENE: LazyLock<Scene> = LazyLock::new(scene);
pub static HEADER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut bytes = Vec::new();
    encode(&SCENE.header, &mut bytes);
    bytes
});

pub fn of(target: &str) -> Vec<Vec<u8>> {
    let transcripts = |names: &[&str]| names.iter().flat_map(|name| pieces(&format!("transcripts/{name}"))).collect();
    match target {
        "record_bytes" => vec![record()],
        "record_payloads" => vec![payloads()],
        "claude" => transcripts(&["claude-code.jsonl", "claude-code/subagents/agent-a050a9b2e8322bcb5.jsonl"]),
        "codex" => transcripts(&["codex/rollout-1-main.jsonl", "codex/rollout-2-subagent.jsonl", "codex/stream.jsonl"]),
        "gemini" => transcripts(&["gemini/session.jsonl", "gemini/document.json", "gemini/stream.jsonl"]),
        "opencode" => transcripts(&[
            "opencode/export.json",
            "opencode/stream.jsonl",
            "opencode/export-2.json",
            "opencode/stream-2.jsonl",
        ]),
        "copilot" => transcripts(&["copilot/events.jsonl"]),
        "pi" => transcripts(&["pi/session.jsonl", "pi/stream.jsonl"]),
        "atif" => transcripts(&["atif.json"]),
        "prose" => ["content", "files", "git", "layout", "restraint", "runs"].into_iter().flat_map(messages).collect(),
        "rows" => ROWS.lines().chain([GLOB_ROW]).map(Vec::from).chain([fixture("claims/rows.jsonl")]).collect(),
        "policy" => vec![POLICY.into(), RUNNER.into()],
        "btf" => vec![btf()],
        "table" => {
            let texts = ["sep=;\r\nTitle\r\na;\"b\"\r\n1,5;2\r\n", "[{\"a\":1},{\"b\":[]}]", "[\"x\",\"y\"]\n[1,2]\n"];
            texts.map(Vec::from).into_iter().chain(["analysis/samples.csv", "pyarrow.parquet"].map(fixture)).collect()
        }
        "git_index" => vec![git_index(2), git_index(4)],
        "git_folder" => vec![b"0000 abab A <a@b> 1700000000 +0000\tcommit: one\n".into(), pack_index()],
        "opencode_database" => vec![
            opencode_database("export.json", OPENCODE_TABLES),
            opencode_database("export-2.json", OPENCODE_2_TABLES),
        ],
        "database" => vec![samples::database()],
        "workbook" => vec![samples::workbook(), samples::sheet().into()],
        "media" => vec![samples::ARRAY.into(), samples::DOCUMENT.into(), samples::image(), samples::png([3, 3], 1, 15)],
        "packed_table" => {
            let packed = zstd::encode_all(&b"{\"a\":1}\n"[..], 1).expect("zstd has memory");
            vec![samples::gzipped("a,b\nx,1\n"), packed, "Title\nt\theat\ns\tK\n0\t20\nTotal\t20\n".into()]
        }
        "shell" => COMMANDS.map(Vec::from).into(),
        "settings" => SETTINGS.map(|(_, text)| text.into()).into(),
        "runner_output" => SUMMARIES.map(Vec::from).into(),
        "secrets" => SECRETS.map(Vec::from).into(),
        "documents" => {
            let numbered = format!("1\t{}", DOCUMENT.replace('\n', "\n2\t"));
            [json!([numbered, "aW4gYmFzZTY0IHRvbw=="]).to_string(), numbered, format!("<p>{DOCUMENT}</p>")]
                .map(Vec::from)
                .into()
        }
        "hook_input" => {
            let input = json!({"hook_event_name": "Stop", "cwd": "/w", "last_assistant_message": "All tests pass."});
            vec![input.to_string().into()]
        }
        _ => panic!("no target is called {target}"),
    }
}

/// The inputs that once broke a target.
pub fn kept(target: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let files = fs::read_dir(fixtures().join("fuzzed").join(target)).into_iter().flatten().flatten();
    files.map(|file| (file.path(), fs::read(file.path()).expect("a kept input can be read"))).collect()
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures")
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(fixtures().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// A transcript whole and, since short inputs run faster, its first row with each few of the others.
fn pieces(name: &str) -> Vec<Vec<u8>> {
    let whole = fixture(name);
    let rows: Vec<&[u8]> = whole.split_inclusive(|&byte| byte == b'\n').filter(|_| name.ends_with(".jsonl")).collect();
    let parts = rows.chunks(3).skip(1).map(|some| [rows[0], &some.concat()].concat());
    [whole.clone()].into_iter().chain(parts).collect()
}

/// The keys of a table of messages and their claims.
fn messages(name: &str) -> Vec<Vec<u8>> {
    let text = String::from_utf8(fixture(&format!("claims/{name}.toml"))).expect("TOML is UTF-8");
    let table: toml::Table = toml::from_str(&text).expect("the fixture is TOML");
    table.into_iter().map(|(message, _)| message.into_bytes()).collect()
}

/// A short run with every kind of event.
fn scene() -> Scene {
    let mut scene = Scene::new();
    scene.file("a.csv", "b\na\n").file("old", "x");
    let client = scene.spawn(Scene::ROOT, &["claude"]);
    let sort = scene.spawn(client, &["sort", "a.csv"]);
    scene.read(sort, "a.csv").write(sort, "d/t", "a\nb\n").rename(sort, "d/t", "out.csv").remove(sort, "old");
    let object = scene.open(sort, "m", Opening { writable: true, ..Opening::default() });
    let (region, top) = (Region { start: 4096, length: 8192 }, Place { mount: 1, name: NameId(1) });
    let at = |text: &str| Box::new(Operand { table: 1, root: top, base: top, file: None, text: text.into() });
    let (sends, receives) = (FileKey { inode: 90, ..object.key }, FileKey { inode: 91, ..object.key });
    for action in [
        Action::Root { id: NameId(80), key: sends, pseudo: false, layered: true },
        Action::Mount { table: 2, id: 2, root: NameId(80), point: top },
        Action::Map { object, region, writable: false },
        Action::Protect(region),
        Action::Remap { from: 4096, to: Region { start: 0, ..region } },
        Action::Unmap(region),
        Action::Copy { from: object, to: object },
        Action::Truncate { object, emptied: true },
        Action::Retract { began: Time(0) },
        Action::Metadata(object),
        Action::List(object),
        Action::Make { at: at("w/e"), folder: true },
        Action::Symlink { at: at("w/l"), target: "e/../d".into() },
        Action::Link { from: at("w/m"), to: at("w/l/n"), follow: true },
        Action::Rename { from: at("w/d"), to: at("w/e"), exchange: true },
        Action::TruncatePath { at: at("w/e/n"), emptied: false },
        Action::MetadataPath { at: at("w/l"), follow: true },
        Action::Connect { sends, receives, address: Some("/s".into()) },
        Action::Accept { sends: receives, receives: sends },
        Action::BrokenPipe(sends),
    ] {
        scene.act(sort, action);
    }
    let tests = scene.spawn(client, &["pytest"]);
    scene.read(tests, "out.csv").pipe(tests, sort).exit(tests, 1).exit(sort, 0);
    let at = scene.now();
    scene.notes.push(Note::ClockStep(provtrace::time::Step { after: at, by: at, ahead: 5 }));
    scene.notes.push(Note::Missing { at, path: "old".into() });
    scene.notes.push(Note::Link { path: "/w/k".into(), target: "d".into() });
    scene
}

/// The transcript that goes with the scene.
pub fn session() -> Transcript {
    session_with("sort a.csv; pytest", "1 failed in 0.1s")
}

/// One shell call, which lasts as long as the scene.
pub fn session_with(command: &str, output: &str) -> Transcript {
    let (first, last) = (SCENE.events[0].at, SCENE.events[SCENE.events.len() - 1].at);
    let call = json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}});
    let result = json!({"type": "tool_result", "tool_use_id": "1", "content": output});
    let row = |(role, at, block): (&str, Time, _)| {
        json!({"type": role, "timestamp": at.to_string(), "cwd": "/w", "message": {"content": [block]}}).to_string()
    };
    let text = [("assistant", first, call), ("user", last, result)].map(row).join("\n");
    Transcript::parse(Path::new("/w/session.jsonl"), &text).expect("the rows are valid")
}

fn notes() -> impl Iterator<Item = Note> {
    let end = Note::End { at: SCENE.events[SCENE.events.len() - 1].at, status: Status::Exited(0) };
    SCENE.notes.iter().cloned().chain([end])
}

fn record() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::create(&mut bytes, &SCENE.header).expect("a Vec takes any bytes");
    SCENE.events.iter().for_each(|event| writer.event(event));
    notes().for_each(|note| writer.note(&note));
    writer.flush().expect("a Vec takes any bytes");
    bytes
}

fn payloads() -> Vec<u8> {
    let (mut bytes, mut last) = (Vec::new(), 0);
    for event in &SCENE.events {
        let elapsed = event.at.0 - std::mem::replace(&mut last, event.at.0);
        encode(&Event { at: Time(elapsed), ..event.clone() }, &mut bytes);
    }
    bytes.extend(PART);
    notes().for_each(|note| encode(&note, &mut bytes));
    [&bytes, PART, &HEADER].concat()
}

/// `struct file { int mode; union { const int path; }; struct file next; }`, an enumerator and a tracepoint.
fn btf() -> Vec<u8> {
    let strings = b"\0int\0path\0file\0mode\0FIXED\0next\0btf_trace_exit\0";
    let types: &[&[u32]] = &[
        &[1, 1 << 24, 4, 32],
        &[0, 10 << 24, 1],
        &[0, 5 << 24 | 1, 4, 5, 2, 0],
        &[10, 4 << 24 | 3, 12, 15, 1, 0, 0, 3, 64, 26, 4, 96],
        &[0, 6 << 24 | 1, 4, 20, 64],
        &[31, 8 << 24, 1],
    ];
    let types = types.concat();
    let size = types.len() as u32 * 4;
    let header = [0x1_eb9f, 24, 0, size, size, strings.len() as u32];
    header.iter().chain(&types).flat_map(|word| word.to_le_bytes()).chain(*strings).collect()
}

fn git_index(version: u8) -> Vec<u8> {
    let names: [&[u8]; 2] = if version == 4 { [b"\0a/b\0", b"\x01c\0"] } else { [b"a/b\0\0\0\0\0\0\0", b"d\0"] };
    let entries = names.map(|name| [&[1; 60][..], &[0, 3], name].concat()).concat();
    [&b"DIRC\0\0\0"[..], &[version, 0, 0, 0, 2], &entries].concat()
}

/// With one object, named `abab…`.
fn pack_index() -> Vec<u8> {
    let totals = (0..=u8::MAX).map(|first| u32::from(first >= 0xab));
    [0xff74_4f63, 2].into_iter().chain(totals).flat_map(u32::to_be_bytes).chain([0xab; 20]).collect()
}

/// OpenCode's tables, filled from the messages in `export`.
const OPENCODE_TABLES: &str = "CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, time_updated);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id, data);
    INSERT INTO session VALUES ('main', NULL, '/project', 1), ('child', 'main', '/project', 1);
    INSERT INTO message SELECT key, 'main', key, key, value -> 'info' FROM export;
    INSERT INTO part SELECT printf('%03d.%03d', export.key, part.key), export.key || '', part.value
        FROM export, json_each(export.value, '$.parts') AS part";
const OPENCODE_2_TABLES: &str = "CREATE TABLE session_v2 (id TEXT PRIMARY KEY, parent_id, directory, time_updated);
    CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, seq, time_updated, type, data);
    INSERT INTO session_v2 VALUES ('main', NULL, '/project', 1), ('child', 'main', '/project', 1);
    INSERT INTO session_message SELECT key, 'main', key, key, value ->> 'type', value FROM export";

/// Small pages make a small file.
fn opencode_database(export: &str, tables: &str) -> Vec<u8> {
    let export: Value =
        serde_json::from_slice(&fixture(&format!("transcripts/opencode/{export}"))).expect("it is JSON");
    let file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    let fill = || {
        let database = rusqlite::Connection::open(file.path())?;
        database.execute_batch("PRAGMA page_size = 512; PRAGMA synchronous = OFF")?;
        let load = "CREATE TEMP TABLE export AS SELECT key, value FROM json_each(?1)";
        database.execute(load, [export["messages"].to_string()])?;
        database.execute_batch(tables)
    };
    fill().expect("the statements are valid");
    fs::read(file.path()).expect("the database can be read")
}
