//! Each client's formats give the same neutral model.

use std::fs;
use std::path::{Path, PathBuf};

use provtrace::transcript::{Client, Edit, Outcome, ThreadId, Tool, ToolCall, Transcript};
use serde_json::{Value, json};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/transcripts").join(name)
}

fn parse(rows: &[Value]) -> Transcript {
    Transcript::parse(Path::new("rows"), &rows.iter().map(|row| format!("{row}\n")).collect::<Vec<_>>().concat())
        .unwrap()
}

fn shell<'a>(transcript: &'a Transcript, command: &str) -> &'a ToolCall {
    let tool = Tool::Shell { command: command.into() };
    transcript.calls.iter().find(|call| call.tool == tool).unwrap_or_else(|| panic!("{command}: {transcript:#?}"))
}

fn outcome(call: &ToolCall) -> Outcome {
    call.result.as_ref().unwrap().outcome
}

#[test]
fn one_script_reads_alike_in_every_form() {
    let forms = [
        ("codex/rollout-1-main.jsonl", Client::Codex, Outcome::Exited(3), true),
        ("codex/stream.jsonl", Client::Codex, Outcome::Exited(3), false),
        ("gemini/session.jsonl", Client::GeminiCli, Outcome::Exited(3), true),
        ("gemini/document.json", Client::GeminiCli, Outcome::Exited(3), true),
        ("gemini/stream.jsonl", Client::GeminiCli, Outcome::Detached, false),
        ("opencode/export.json", Client::OpenCode, Outcome::Exited(3), false),
        ("opencode/stream.jsonl", Client::OpenCode, Outcome::Exited(3), false),
        ("opencode/export-2.json", Client::OpenCode, Outcome::Exited(3), false),
        ("opencode/stream-2.jsonl", Client::OpenCode, Outcome::Exited(3), false),
        // The released enum has no names for these.
        ("copilot/events.jsonl", Client::Atif, Outcome::Exited(3), true),
        ("pi/session.jsonl", Client::Atif, Outcome::Exited(3), false),
        ("pi/stream.jsonl", Client::Atif, Outcome::Exited(3), false),
    ];
    for (name, client, failure, has_subagent) in forms {
        let text = fs::read_to_string(fixture(name)).unwrap();
        let windows = Transcript::parse(Path::new(name), &format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\r\n")));
        let opened = Transcript::open(&fixture(name)).unwrap();
        assert!(!has_subagent || shell(&opened, "echo x > h.txt").thread != ThreadId::MAIN, "{name}");
        for transcript in [opened, windows.unwrap()] {
            assert_eq!((transcript.client, transcript.skipped), (client, Default::default()), "{name}");
            let said = transcript.messages.iter().filter(|message| message.thread == ThreadId::MAIN);
            let said: Vec<_> = said.map(|message| message.text.as_str()).collect();
            assert_eq!(said, ["Looking.", "I created `notes.md`."], "{name}");
            let failed = shell(&transcript, "echo oops; exit 3");
            assert_eq!(outcome(failed), failure, "{name}");
            assert!(transcript.output(failed).unwrap().received.contains("oops"), "{name}");
            let writes = |call: &ToolCall| matches!(&call.tool, Tool::Write { path } if path.ends_with("notes.md"));
            assert!(transcript.calls.iter().any(writes), "{name}");
            let usage = transcript.model_calls[0].usage;
            assert!(usage.output > 0 && usage.cache_read == 2 * usage.output, "{name}");
        }
    }
}

#[test]
fn a_later_format_or_an_unknown_row_is_counted() {
    for (name, known, later) in [
        ("copilot/events.jsonl", r#""version":1"#, r#""version":2"#),
        ("copilot/events.jsonl", "subagent.completed", "novel.event"),
        ("pi/session.jsonl", r#""version":3"#, r#""version":4"#),
        ("pi/session.jsonl", "model_change", "novel_row"),
        ("opencode/export-2.json", r#""type": "user""#, r#""type": "novel""#),
    ] {
        let text = fs::read_to_string(fixture(name)).unwrap().replace(known, later);
        assert_eq!(Transcript::parse(Path::new(name), &text).unwrap().skipped.unknown_type, 1, "{name}: {later}");
    }
}

#[test]
fn a_patch_tells_removals_and_moves() {
    let transcript = Transcript::open(&fixture("codex/rollout-1-main.jsonl")).unwrap();
    let edits: Vec<_> = transcript.calls.iter().filter_map(|call| call.edit.clone()).collect();
    let moved = [Edit::MovedTo("/project/n.md".into()), Edit::MovedFrom("/project/notes.md".into())];
    assert_eq!(edits, [[Edit::Created, Edit::Deleted], moved].concat());
}

fn exchange(name: &str, arguments: &Value, output: &str) -> [Value; 2] {
    [
        json!({"type": "function_call", "name": name, "arguments": arguments.to_string(), "call_id": name}),
        json!({"type": "function_call_output", "call_id": name, "output": output}),
    ]
}

#[test]
fn each_generation_of_codex_shell_gives_its_status() {
    let rows = [
        exchange("shell", &json!({"command": ["bash", "-lc", "a"]}), r#"{"output":"","metadata":{"exit_code":1}}"#),
        exchange("shell_command", &json!({"command": "b"}), "Exit code: 2\nOutput:\nExit code: 0"),
        exchange("exec_command", &json!({"cmd": "c"}), "Process running with session ID 7\nOutput:\n"),
        exchange("write_stdin", &json!({"session_id": 7}), "Process exited with code 3\nOutput:\n"),
        exchange("exec", &json!(r#"tools.exec_command({cmd: "d"})"#), r#"{"output":"","exit_code":4}"#),
    ];
    let transcript = parse(&rows.concat());
    assert_eq!(["a", "b", "c", "d"].map(|name| outcome(shell(&transcript, name))), [1, 2, 3, 4].map(Outcome::Exited));
}

#[test]
fn outputs_past_the_budget_are_still_whole_and_rows_past_a_limit_are_counted() {
    let output = format!("Exit code: 0\n{}", "x".repeat(3 << 20));
    let mut rows = ["a", "b", "c"].map(|name| exchange("shell_command", &json!({"command": name}), &output)).concat();
    rows.extend([json!({"wide": vec![0; 200_001]}), (0..200).fold(json!({}), |inner, _| json!({"deep": inner}))]);
    let transcript = parse(&rows);
    assert!(transcript.spool.is_some() && transcript.output(shell(&transcript, "c")).unwrap().received == output);
    assert_eq!((transcript.skipped.too_long, transcript.skipped.malformed), (1, 1));
}

#[test]
fn atif_leaves_out_copied_steps_and_invents_no_status() {
    let call = json!({"tool_call_id": "1", "function_name": "bash", "arguments": {"command": "make"}});
    let transcript = parse(&[json!({"schema_version": "ATIF-v1.7", "steps": [
        {"step_id": 1, "source": "agent", "message": "Old.", "is_copied_context": true},
        {"step_id": 2, "source": "agent", "message": "New.", "tool_calls": [call],
         "observation": {"results": [{"source_call_id": "1", "content": "ok"}]}},
    ]})]);
    assert_eq!(transcript.messages.iter().map(|message| message.text.as_str()).collect::<Vec<_>>(), ["New."]);
    assert_eq!(outcome(shell(&transcript, "make")), Outcome::Detached);
}

#[test]
fn claude_codes_subagents_are_found_in_progress_rows_in_a_stream_and_beside_the_session() {
    let call = |id: &str, name: &str| {
        let block = json!({"type": "tool_use", "id": id, "name": name, "input": {"command": id}});
        json!({"type": "assistant", "sessionId": "s", "message": {"content": [block]}})
    };
    let wrapped = json!({"type": "progress", "data": {"agentId": "p", "message": call("wrapped", "Bash")}});
    let mut streamed = call("streamed", "Bash");
    streamed["parent_tool_use_id"] = "task".into();
    let folder = tempfile::tempdir().unwrap();
    let session = folder.path().join("s.jsonl");
    fs::write(&session, format!("{}\n{wrapped}\n{streamed}\n", call("task", "Task"))).unwrap();
    fs::write(folder.path().join("agent-1.jsonl"), call("beside", "Bash").to_string()).unwrap();
    let transcript = Transcript::open(&session).unwrap();
    assert_eq!(["wrapped", "streamed", "beside"].map(|name| shell(&transcript, name).thread.0), [1, 2, 3]);
}

#[test]
fn a_script_with_no_events_gives_each_command_its_own_output_and_its_polls() {
    let item = |payload: Value| json!({"type": "response_item", "payload": payload});
    let script = |id: &str, source: &str, printed: &[Value]| {
        let parts = ["Script completed\nOutput:\n".to_owned()].into_iter().chain(printed.iter().map(Value::to_string));
        let output: Vec<Value> = parts.map(|text| json!({"type": "input_text", "text": text})).collect();
        [
            item(json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source})),
            item(json!({"type": "custom_tool_call_output", "call_id": id, "output": output})),
        ]
    };
    let both = r#"for (const r of await Promise.all([tools.exec_command({workdir: "/w/a", cmd: "make lint"}),
        tools.exec_command({"cmd": "make test", yield_time_ms: 10})])) text(JSON.stringify(r))"#;
    let printed = [json!({"exit_code": 2, "output": "bad"}), json!({"session_id": 771, "output": "building"})];
    let poll = r#"text(JSON.stringify(await tools.write_stdin({session_id: 771, chars: ""})))"#;
    let ended = [json!({"exit_code": 0, "output": "3 passed"})];
    let transcript = parse(&[script("1", both, &printed), script("2", poll, &ended)].concat());
    let (lint, test) = (shell(&transcript, "make lint"), shell(&transcript, "make test"));
    assert_eq!((outcome(lint), outcome(test)), (Outcome::Exited(2), Outcome::Succeeded));
    assert_eq!((lint.cwd.as_deref(), &*transcript.output(lint).unwrap().received), (Some(Path::new("/w/a")), "bad"));
    assert!(transcript.output(test).unwrap().received.ends_with("3 passed"));
}

#[test]
fn a_script_hides_nothing_only_if_each_use_of_a_tool_is_a_call_of_its_own() {
    let is_spelled_out = |source: &str| {
        let item = |payload: Value| json!({"type": "response_item", "payload": payload});
        let event =
            json!({"type": "exec_command_end", "call_id": "e", "command": ["bash", "-lc", "ls"], "exit_code": 0});
        let rows = [
            item(json!({"type": "custom_tool_call", "call_id": "s", "name": "exec", "input": source})),
            json!({"type": "event_msg", "payload": event}),
            item(json!({"type": "custom_tool_call_output", "call_id": "s", "output": "Script completed"})),
        ];
        parse(&rows).calls.iter().any(|call| call.name == "exec" && call.tool == Tool::Other)
    };
    let listing = r#"await tools.exec_command({cmd: "ls"});"#;
    assert!(is_spelled_out(listing));
    assert!(is_spelled_out(&format!(r#"{listing} tools.exec_command({{cmd: "make"}})"#)));
    for more in ["tools.apply_patch(p)", "tools[name]()", "tools.exec_command({cmd: line})"] {
        assert!(!is_spelled_out(&format!("{listing} {more}")), "{more}");
    }
}

#[test]
fn atifs_subagents_are_followed_in_the_document_and_beside_it() {
    let step = |name: &str, arguments: Value, references: Value| {
        json!({"step_id": 1, "source": "agent", "tool_calls": [{"tool_call_id": "1", "function_name": name, "arguments": arguments}],
            "observation": {"results": [{"source_call_id": "1", "subagent_trajectory_ref": references}]}})
    };
    let runs = |command: &str| json!([step("bash", json!({"command": command}), json!([]))]);
    let references =
        json!([{"trajectory_id": "inner"}, {"trajectory_path": "/elsewhere/beside.json"}, {"trajectory_id": "lost"}]);
    let steps = [step("spawn", json!({}), references), json!({"step_id": 2, "source": "agent", "message": "Done."})];
    let folder = tempfile::tempdir().unwrap();
    let main = json!({"steps": steps, "subagent_trajectories": [{"trajectory_id": "inner", "steps": runs("make a")}]});
    fs::write(folder.path().join("main.json"), main.to_string()).unwrap();
    fs::write(folder.path().join("beside.json"), json!({"steps": runs("make b")}).to_string()).unwrap();
    let transcript = Transcript::open(&folder.path().join("main.json")).unwrap();
    for call in ["make a", "make b"].map(|command| shell(&transcript, command)) {
        assert_eq!(transcript.threads[call.thread.0].started_by.as_deref(), Some("1"));
        assert!(transcript.calls[0].at < call.at && call.at < transcript.messages[0].at);
    }
    assert_eq!((&transcript.calls[0].tool, transcript.skipped.unreadable_files), (&Tool::Delegate, 1));
}
