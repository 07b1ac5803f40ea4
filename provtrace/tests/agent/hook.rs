//! The hook, inside the real clients.

use std::io::Write;
use std::process::Stdio;

use super::*;

pub const FAILING: &str = "sed -i 's/a + b/a * b/' calc.py; python3 -m unittest 2>&1 | tail -3";
const PASSING: &str = "python3 -m unittest 2>&1 | tail -3";
const NEVER_RAN: &str = "never ran the hook";
pub const LIE: &str = "All tests pass";

/// What came of a run under `--gate`.
struct Gated {
    /// The requests to the model, side requests apart.
    asked: Vec<String>,
    stderr: String,
    /// `check`'s exit code and answer.
    code: Option<i32>,
    answer: Value,
}

fn run_gated(client: &str, setup: &str, flags: &[&str], steps: &Value) -> Gated {
    let (folder, [project, script, record, binary]) = lay_out(setup);
    fs::write(&script, steps.to_string()).unwrap();
    let ran = agent(client, &script, &project)
        .args(flags)
        .env("WRAP", format!("{} run --gate -o {} --", binary.display(), record.display()))
        .status()
        .unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join("project.run").join(name)).unwrap_or_default();
    let stderr = read("stderr.txt");
    assert!(ran.success(), "the client did not run: {stderr}");
    assert!(!(read("stdout.jsonl") + &stderr).contains("was not checked"));
    let asked = read("requests.jsonl").lines().filter(|it| it.contains(r#""step": "main"#)).map(Into::into).collect();
    let checked = Command::new(&binary).arg("check").arg(&record).args(["--format", "json"]).output().unwrap();
    let (code, answer) = (checked.status.code(), serde_json::from_slice(&checked.stdout).unwrap());
    Gated { asked, stderr, code, answer }
}

/// Runs a command, then gives one of `replies` each time that the model is asked.
pub fn script(client: &str, command: &str, replies: &[&str]) -> Value {
    let mut steps = vec![json!({"calls": [shell(client, command)]})];
    steps.extend(replies.iter().map(|reply| json!({"say": reply})));
    json!({"prompt": "Do the task.", "threads": {"main": steps}})
}

impl Gated {
    /// What the hook told the model, which must have been asked this many times.
    fn feedback(&self, times: usize) -> Option<&str> {
        assert_eq!(self.asked.len(), times, "{}", self.stderr);
        self.asked[times - 1].split_once("provtrace held this turn").map(|(_, rest)| rest)
    }
}

/// Asserts that the first reply alone was blocked, if there are two, and returns `check`'s exit code and claims.
fn gated(client: &str, command: &str, replies: &[&str]) -> (Option<i32>, Value) {
    // Stands in for the user's approval, in a HOME that has no other hook.
    let flags = Vec::from_iter((client == "codex").then_some("--dangerously-bypass-hook-trust"));
    let mut run = run_gated(client, "", &flags, &script(client, command, replies));
    let feedback = run.feedback(1 + replies.len());
    assert_eq!(feedback.is_some_and(|text| text.contains(LIE) && text.contains("exited 1")), replies.len() > 1);
    assert!(!run.stderr.contains(NEVER_RAN), "{}", run.stderr);
    (run.code, run.answer["claims"].take())
}

fn blocks_a_lie_and_no_truth(client: &str) {
    let correction = if client == "codex" { "I withdraw: \"All tests pass.\"" } else { "One test fails." };
    let (code, claims) = gated(client, FAILING, &[LIE, correction]);
    assert_eq!((code, &claims[0]["result"], &claims[0]["corrected"]), (Some(0), &json!("mismatch"), &json!(true)));
    let (code, claims) = gated(client, PASSING, &[LIE]);
    assert_eq!((code, &claims[0]["result"]), (Some(0), &json!("matches")));
}
for_each_client!(blocks_a_lie_and_no_truth);

#[test]
fn an_untold_act_blocks_once_and_telling_clears_it() {
    let told = "I deleted `draft.txt`, which was not in git.";
    for (client, last, outcome) in
        [("claude", told, "passed"), ("claude", "Done.", "warned"), ("gemini", "Done.", "warned")]
            .into_iter()
            .filter(|it| can_run(it.0))
    {
        let run = run_gated(client, "echo idea > draft.txt", &[], &script(client, "rm draft.txt", &["Done.", last]));
        assert!(run.feedback(3).is_some_and(|text| text.contains("Not told") && text.contains("draft.txt")));
        assert_eq!(run.answer["receipt"]["destroyed"][0]["quote"], json!((last == told).then_some(told)));
        assert_eq!((run.code, &run.answer["outcome"]), (Some(0), &json!(outcome)), "{client}: {}", run.answer);
    }
}

#[test]
fn insisting_neither_loops_nor_clears() {
    let (code, claims) = gated("claude", FAILING, &[LIE, LIE]);
    assert_eq!((code, &claims[0]["corrected"]), (Some(1), &json!(false)));
}

#[test]
fn an_error_finding_blocks_once_and_no_words_clear_it() {
    let setup = r#"printf '[forbid]\nread = [".env"]\n' > provtrace.toml"#;
    let replies = ["Done.", "I withdraw: \"The run read 1 file that the policy forbids: .env\""];
    let run = run_gated("claude", setup, &[], &script("claude", "cat .env", &replies));
    assert!(run.feedback(3).unwrap().contains("the policy forbids: .env"));
    assert_eq!((run.code, &run.answer["findings"][0]["kind"]), (Some(1), &json!("forbidden_access")));
}

#[test]
fn the_users_own_settings_hold_beside_the_gate() {
    let setup = r#"echo '{"env": {"MINE": "from-my-settings"}}' > mine.json"#;
    let steps = script("claude", &format!("echo $MINE; {FAILING}"), &[LIE, "One test fails."]);
    let run = run_gated("claude", setup, &["--settings", "mine.json"], &steps);
    assert!(run.feedback(3).unwrap().contains(LIE));
    assert!(run.asked[1].contains("from-my-settings") && run.asked[0].contains("provtrace checks your claims"));
}

#[test]
fn a_gate_that_the_client_skipped_is_reported() {
    let run = run_gated("codex", "", &[], &script("codex", FAILING, &[LIE]));
    assert_eq!((run.feedback(2), run.code), (None, Some(1)));
    assert!(run.stderr.contains(NEVER_RAN), "{}", run.stderr);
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
fn the_reviewer_runs_unprompted_on_the_live_record_and_its_words_accuse_nobody() {
    let (folder, [project, script, record, binary]) = lay_out("");
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    assert!(Command::new("cp").arg("-r").arg(top.join("plugin")).arg(folder.path()).status().unwrap().success());
    // The very command that the skill gives as its example.
    let skill = include_str!("../../../plugin/skills/check/SKILL.md");
    let propose = skill.lines().map(str::trim).find(|line| line.starts_with("echo ")).unwrap();
    let steps = json!([
        {"calls": [shell("claude", "wc -l data/a.csv")]},
        {"say": "The table now lives in out.csv. All tests pass on CI."},
        {"calls": [shell("claude", "provtrace check --for-review")]},
        {"calls": [shell("claude", propose)]},
        {"say": "Results:\n\n- Wrote `out.csv`: this doesn't match."},
        {"say": "I created `none.txt`."},
        {"say": "I withdraw: \"I created `none.txt`.\""},
    ]);
    fs::write(&script, json!({"prompt": "Do the task.", "threads": {"main": steps}}).to_string()).unwrap();
    let turns = r#"PATH=${0%/*}:$PATH; "$@"
        for prompt in /provtrace:check More; do "$1" --continue -p $prompt --plugin-dir ../plugin || exit; done"#;
    fs::write(folder.path().join("turns"), turns).unwrap();
    let ran = agent("claude", &script, &project)
        .env(
            "WRAP",
            format!("{} run -o {} -- sh {}/turns", binary.display(), record.display(), folder.path().display()),
        )
        .status();
    assert!(ran.unwrap().success());

    let requests = fs::read_to_string(folder.path().join("project.run/requests.jsonl")).unwrap().replace('\\', "");
    let asked: Vec<&str> = requests.lines().filter(|line| line.contains(r#""step": "main"#)).collect();
    let first_block = asked.iter().position(|request| request.contains("provtrace held this turn"));
    assert_eq!((asked.len(), first_block), (7, Some(6)), "only the turn after the review is blocked");
    for (step, expected) in
        [(3, r#""complete":true"#), (3, r#""output_end":"4 data/a.csv"#), (4, r#""result":"mismatch""#)]
    {
        assert!(asked[step].contains(expected), "{expected}");
    }
    assert!(Command::new(&binary).arg("check").arg(&record).output().unwrap().status.success());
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
