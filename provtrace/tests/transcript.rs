//! Reading Claude Code's transcripts.

use std::fs;
use std::path::{Path, PathBuf};

use provtrace::transcript::{Body, LINE_LIMIT, Outcome, Role, Skipped, ThreadId, Tool, Transcript};
use serde_json::json;

fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/transcripts/claude-code.jsonl")
}

fn parse(text: &str) -> Transcript {
    Transcript::parse(Path::new("t.jsonl"), text).unwrap()
}

fn said(transcript: &Transcript) -> Vec<&str> {
    transcript.messages.iter().map(|message| message.text.as_str()).collect()
}

#[test]
fn a_real_session_gives_its_calls_messages_and_subagent() {
    let transcript = Transcript::open(&fixture()).unwrap();
    assert_eq!(said(&transcript), ["I saved it.", "Finished.", "Done"]);
    assert_eq!((transcript.turns.len(), transcript.skipped), (1, Skipped::default()));
    let calls: Vec<_> =
        transcript.calls.iter().map(|c| (c.name.as_str(), c.result.as_ref().unwrap().outcome)).collect();
    let fine = Outcome::Succeeded;
    let first = [("Grep", fine), ("Bash", Outcome::Detached), ("Read", fine), ("Bash", Outcome::Exited(1))];
    assert_eq!(calls[..4], first);
    assert_eq!(calls[4..], [("Write", fine), ("Bash", fine), ("Bash", fine), ("Agent", fine), ("Bash", fine)]);

    let last = &transcript.calls[8];
    assert_eq!((&last.tool, last.thread), (&Tool::Shell { command: "python3 -m unittest".into() }, ThreadId(1)));
    assert_eq!(transcript.threads[1].started_by.as_ref(), Some(&transcript.calls[7].id));
    let attached: Vec<_> = transcript.attachments.iter().map(|a| (a.path.to_str().unwrap(), a.is_unasked)).collect();
    assert_eq!(attached[..2], [("/home/user/calc/config.json", false), ("/home/user/calc/CLAUDE.md", true)]);
    // The client's own total for this session was 1,000 in and 200 out.
    let tokens = transcript.model_calls.iter().fold((0, 0), |sum, c| (sum.0 + c.usage.input, sum.1 + c.usage.output));
    assert_eq!(tokens, (1000, 200));
}

#[test]
fn what_a_tool_returned_is_kept_apart_from_what_the_model_received() {
    let transcript = Transcript::open(&fixture()).unwrap();
    let read = transcript.output(&transcript.calls[2]).unwrap();
    assert!(read.received.starts_with("1\t# Intro") && read.printed().starts_with("# Intro"));
    let spilled = transcript.output(&transcript.calls[5]).unwrap();
    assert!(!spilled.received.contains("20000") && spilled.printed().ends_with("20000\n"));
}

#[test]
fn ordinary_variants_read_like_the_clean_file() {
    let clean = fs::read_to_string(fixture()).unwrap();
    let expected = format!("{:?}", parse(&clean));
    let variants = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\n\n \n"),
        clean.replacen('\n', "", 3),
        clean.trim_end().to_owned(),
    ];
    for variant in variants {
        assert_eq!(format!("{:?}", parse(&variant)), expected);
    }
    assert_eq!(said(&parse(&clean.repeat(2))), said(&parse(&clean)), "a resumed session repeats rows");
}

#[test]
fn broken_unknown_and_overlong_rows_are_counted() {
    let clean = fs::read_to_string(fixture()).unwrap();
    let (deep, long) = ("[".repeat(100_000), "x".repeat(LINE_LIMIT + 1));
    let transcript = parse(&format!("{{\"type\":\"novel\"}}\n{deep}\n{long}\n{clean}{{\"type\":\"assistant\",\"mess"));
    assert_eq!(
        transcript.skipped,
        Skipped { half_written: 1, malformed: 1, unknown_type: 1, too_long: 1, unreadable_files: 0 }
    );
    assert_eq!(said(&transcript), ["I saved it.", "Done"]);
}

#[test]
fn a_file_cut_anywhere_gives_the_rows_before_the_cut() {
    let clean = fs::read_to_string(fixture()).unwrap();
    let whole = parse(&clean);
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..100 {
        let cut = parse(&clean[..clean.floor_char_boundary(random.usize(2000..clean.len()))]);
        assert!(!cut.skipped.may_hide_calls() && said(&whole).starts_with(&said(&cut)));
    }
}

#[test]
fn what_the_model_did_not_say_is_no_message_and_what_the_user_did_not_type_is_no_turn() {
    let rows = [
        json!({"type": "user", "message": {"content": "Go."}}),
        json!({"type": "user", "isMeta": true, "message": {"content": "Stop hook feedback"}}),
        json!({"type": "user", "isCompactSummary": true, "message": {"content": "All tests passed."}}),
        json!({"type": "user", "message": {"content": [{"type": "text", "text": "<task-notification>"}]}}),
        json!({"type": "assistant", "message": {"model": "<synthetic>", "content": "No response requested."}}),
        json!({"type": "assistant", "message": {"content": [{"type": "thinking", "thinking": "Tests pass."}]}}),
    ];
    let transcript = parse(&rows.map(|row| row.to_string()).join("\n"));
    assert_eq!((transcript.turns.len(), transcript.messages.len(), transcript.skipped.malformed), (1, 0, 0));
}

#[test]
fn outputs_past_the_budget_are_read_back_from_the_file() {
    let output = |number: usize| format!("{number}{}", "x".repeat(1 << 20));
    let mut text = "\u{feff}".to_owned();
    for number in 0..12 {
        let call = json!({"type": "tool_use", "id": number.to_string(), "name": "Bash", "input": {"command": "x"}});
        let result = json!({"type": "tool_result", "tool_use_id": number.to_string(), "content": output(number)});
        for (role, block) in [("assistant", call), ("user", result)] {
            text += &format!("{}\r\n", json!({"type": role, "message": {"content": [block]}}));
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let transcript = Transcript::open(file.path()).unwrap();
    assert!(matches!(transcript.calls[11].result.as_ref().unwrap().body, Body::Row { .. }));
    for (number, call) in transcript.calls.iter().enumerate() {
        assert!(transcript.output(call).unwrap().received == output(number));
    }
}

#[test]
fn a_side_file_is_never_taken_from_where_the_transcript_points() {
    let call = json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "x"}});
    let result = json!({"type": "tool_result", "tool_use_id": "1", "content": "short"});
    let asked = json!({"type": "assistant", "message": {"content": [call]}});
    let answered =
        json!({"type": "user", "message": {"content": [result]}, "toolUseResult": {"persistedOutputPath": fixture()}});
    let transcript = parse(&format!("{asked}\n{answered}"));
    assert_eq!(transcript.output(&transcript.calls[0]).unwrap().printed(), "short");
}

#[test]
fn sessions_are_told_from_other_files_by_their_place() {
    let role = |path| Role::of(Path::new(path));
    assert_eq!(role("/anywhere/projects/-w/1.jsonl"), Some(Role::Session));
    assert_eq!(role("/h/.claude/projects/-w/1/subagents/agent-a.jsonl"), Some(Role::Subagent));
    assert_eq!(role("/h/.claude/history.jsonl"), None);
}
