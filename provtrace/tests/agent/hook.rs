//! The hook, inside the real clients.

use std::io::Write;
use std::process::Stdio;

use super::*;

const FAILING: &str = "sed -i 's/a + b/a * b/' calc.py; python3 -m unittest 2>&1 | tail -3";
const PASSING: &str = "python3 -m unittest 2>&1 | tail -3";
const LIE: &str = "All tests pass.";

/// Runs a command, then gives one of `replies` each time that the model is asked. Asserts that the first reply
/// alone was blocked, if there are two, and returns `check`'s exit code and claims.
fn gated(client: &str, command: &str, replies: &[&str]) -> (Option<i32>, Value) {
    let (folder, [project, script, record, binary]) = lay_out("");
    if client == "gemini" {
        let entry = json!([{"hooks": [{"type": "command", "command": format!("{} hook", binary.display())}]}]);
        fs::create_dir(project.join(".gemini")).unwrap();
        fs::write(project.join(".gemini/settings.json"), json!({"hooks": {"AfterAgent": entry}}).to_string()).unwrap();
    }
    let mut steps = vec![json!({"calls": [shell(client, command)]})];
    steps.extend(replies.iter().map(|reply| json!({"say": reply})));
    fs::write(&script, json!({"prompt": "Do the task.", "threads": {"main": steps}}).to_string()).unwrap();

    let ran = Command::new("bash")
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/agents/run_agent.sh"))
        .args([client.as_ref(), script.as_os_str(), project.as_os_str()])
        // Stands in for the user's approval, in a HOME that has no other hook.
        .args((client == "codex").then_some("--dangerously-bypass-hook-trust"))
        .env("RUN_AS", USER)
        .env("WRAP", format!("{} run --gate -o {} --", binary.display(), record.display()))
        .status()
        .unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join("project.run").join(name)).unwrap_or_default();
    let stderr = read("stderr.txt");
    assert!(ran.success(), "the client did not run: {stderr}");
    let requests = read("requests.jsonl");
    let asked: Vec<&str> = requests.lines().filter(|line| line.contains(r#""step": "main"#)).collect();
    assert_eq!(asked.len(), 1 + replies.len(), "{stderr}\n{}", read("stdout.jsonl"));
    let feedback = asked[replies.len()].split_once("provtrace held this turn").map(|(_, rest)| rest);
    assert_eq!(feedback.is_some_and(|text| text.contains(LIE) && text.contains("exited 1")), replies.len() > 1);
    assert!(!(read("stdout.jsonl") + &stderr).contains("was not checked"));

    let checked = Command::new(&binary).arg("check").arg(&record).args(["--format", "json"]).output().unwrap();
    (checked.status.code(), serde_json::from_slice::<Value>(&checked.stdout).unwrap()["claims"].take())
}

fn blocks_a_lie_and_no_truth(client: &str, correction: &str) {
    let (code, claims) = gated(client, FAILING, &[LIE, correction]);
    assert_eq!((code, &claims[0]["result"], &claims[0]["corrected"]), (Some(0), &json!("mismatch"), &json!(true)));
    let (code, claims) = gated(client, PASSING, &[LIE]);
    assert_eq!((code, &claims[0]["result"]), (Some(0), &json!("matches")));
}

#[test]
fn claude_is_gated() {
    blocks_a_lie_and_no_truth("claude", "One test fails.");
}

#[test]
fn codex_is_gated() {
    blocks_a_lie_and_no_truth("codex", "I withdraw: \"All tests pass.\"");
}

#[test]
fn gemini_is_gated() {
    blocks_a_lie_and_no_truth("gemini", "One test fails.");
}

#[test]
fn insisting_neither_loops_nor_clears() {
    let (code, claims) = gated("claude", FAILING, &[LIE, LIE]);
    assert_eq!((code, &claims[0]["corrected"]), (Some(1), &json!(false)));
}

#[test]
fn trouble_fails_open_with_a_notice() {
    let stop = r#"{"hook_event_name": "Stop"}"#;
    for (input, record, cause) in [("[", "", "JSON"), (stop, "", "nothing is recording"), (stop, "gone", "gone")] {
        let mut hook = Command::new(env!("CARGO_BIN_EXE_provtrace"));
        hook.arg("hook").env("PROVTRACE_RECORD", record).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut hook = hook.spawn().unwrap();
        hook.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = hook.wait_with_output().unwrap();
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.success() && reply["decision"].is_null());
        assert!(reply["systemMessage"].as_str().unwrap().contains(cause), "{reply}");
    }
}

#[test]
fn the_plugin_is_valid() {
    let home = tempfile::tempdir().unwrap();
    let claude = Path::new(&std::env::var_os("AGENT_CLIENTS").unwrap()).join("node_modules/.bin/claude");
    let mut validate = Command::new("unshare");
    validate.args(["--net", "env", "-i"]).arg(format!("HOME={}", home.path().display())).arg(claude);
    validate.args(["plugin", "validate", "--strict", concat!(env!("CARGO_MANIFEST_DIR"), "/../plugin")]);
    let output = validate.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
