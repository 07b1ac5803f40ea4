//! A record of each released format must open whole, and give the answers that it gave then.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use provtrace::record::{FORMAT_VERSION, Note, Record, decode};
use serde::Serialize;
use serde_json::{Value, json};

fn samples() -> impl Iterator<Item = PathBuf> {
    (1..=FORMAT_VERSION)
        .map(|it| Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../fixtures/records/format-{it}")))
}

fn stored(sample: &Path, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(sample.join(name)).unwrap()).unwrap()
}

/// A later release may add fields, and nothing else.
fn assert_holds(found: &Value, expected: &Value, at: &str) {
    match (found, expected) {
        (Value::Object(_), Value::Object(expected)) => {
            for (key, value) in expected {
                assert_holds(
                    found.get(key).unwrap_or_else(|| panic!("{at}.{key} is gone")),
                    value,
                    &format!("{at}.{key}"),
                );
            }
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            found.iter().zip(expected).for_each(|(found, expected)| assert_holds(found, expected, &format!("{at}[]")));
        }
        _ => assert_eq!(found, expected, "{at}"),
    }
}

fn ask(sample: &Path, command: &str) -> (Option<i32>, Value) {
    let state = tempfile::tempdir().unwrap();
    let mut provtrace = Command::new(env!("CARGO_BIN_EXE_provtrace"));
    provtrace.args([command, "run.provtrace", "--format=json"]).current_dir(sample).env("TZ", "UTC");
    let done = provtrace.env("XDG_STATE_HOME", state.path()).env_remove("SUDO_UID").output().unwrap();
    let text = String::from_utf8(done.stdout).unwrap().replace(sample.canonicalize().unwrap().to_str().unwrap(), ".");
    (done.status.code(), serde_json::from_str(&text).unwrap())
}

/// Counts a value under its variant's name, and keeps the first of each.
fn tally(kinds: &mut BTreeMap<String, (u64, Value)>, family: &str, variant: &impl Serialize, whole: &impl Serialize) {
    let name = format!("{family}::{}", json!(variant).as_object().unwrap().keys().next().unwrap());
    kinds.entry(name).or_insert_with(|| (0, json!(whole))).0 += 1;
}

#[test]
fn check_answers_as_it_did() {
    for sample in samples() {
        assert_eq!(ask(&sample, "verify").0, Some(0));
        let (status, answer) = ask(&sample, "check");
        assert_holds(&answer, &stored(&sample, "check.json"), "check");
        assert_eq!(status, Some(1));
    }
}

#[test]
fn each_kind_of_event_and_note_decodes_as_it_did() {
    for sample in samples() {
        let record = Record::open(&sample.join("run.provtrace")).unwrap();
        let mut kinds = BTreeMap::new();
        record.events(|event| tally(&mut kinds, "Action", &event.action, &event)).unwrap();
        record.notes.iter().for_each(|note| tally(&mut kinds, "Note", note, note));
        kinds.insert("Header".to_owned(), (1, json!(record.header)));
        if !sample.join("contents.json").exists() {
            let lines: Vec<_> = kinds.iter().map(|(name, kind)| format!("{}: {}", json!(name), json!(kind))).collect();
            panic!("save this as contents.json:\n{{\n{}\n}}", lines.join(",\n"));
        }
        assert_holds(&json!(kinds), &stored(&sample, "contents.json"), "contents");
    }
}

#[test]
fn notes_that_a_whole_record_lacks_decode_as_they_did() {
    let read = |bytes: &[u8]| json!(decode::<Note>(bytes).unwrap().0);
    assert_eq!(read(&[5, 2, 4, 5]), json!({"ClockStep": {"after": 1, "by": 2, "ahead": -3}}));
    let gap = json!({"Gap": {"kind": "k", "detail": "d", "count": 7, "from": 1, "to": 2}});
    assert_eq!(read(&[6, 1, b'k', 1, b'd', 7, 2, 4]), gap);
}
