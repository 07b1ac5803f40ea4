//! Several sessions in one workspace: which one is judged, and what carries over.

use super::desk::Desk;
use super::*;

const BREAK: &str = "sed -i 's/a + b/a * b/' calc.py; python3 -m unittest 2>&1 | tail -3";
const MEND: &str = "sed -i 's/a \\* b/b + a + 0/' calc.py; python3 -m unittest";

#[test]
fn a_refuted_claim_stays_in_sight_until_it_is_mended() {
    let (desk, run) = (Desk::new(), |command| json!({"calls": [shell("claude", command)]}));
    let replies = [run(BREAK), json!({"say": "All tests pass."})];
    assert!(desk.play("claude", true, &[], json!(replies)).contains("Outcome: ✗ failed"));
    let replies = [run("echo hi > notes.txt"), json!({"say": "Saved `notes.txt`."})];
    let ending = desk.play("claude", true, &["--continue"], json!(replies));
    let (code, text) = desk.ask("check");
    for text in [&ending, &text, &desk.ask("show").1] {
        assert!(text.contains("refuted \"All tests pass\"") && text.contains("Outcome: ! warned"), "{text}");
    }
    assert_eq!(code, Some(0));
    let replies = [run(MEND), json!({"say": "Fixed `calc.py`. All tests pass."})];
    desk.play("claude", true, &["--continue"], json!(replies));
    let records = desk.answer("list")["records"].take();
    let outcomes: Vec<&Value> = records.as_array().unwrap().iter().map(|record| &record["outcome"]).collect();
    assert_eq!(outcomes, ["passed", "warned", "failed"]);
}

#[test]
fn check_names_its_session_and_a_newer_one_that_went_unrecorded() {
    let (desk, replies) = (Desk::new(), json!([{"say": "Done."}]));
    desk.play("claude", true, &[], replies.clone());
    let (session, text) = (desk.answer("check")["transcripts"][0]["session"].take(), desk.ask("check").1);
    assert!(text.contains(&format!("Judged Claude Code session {}", session.as_str().unwrap())), "{text}");
    assert!(!text.contains("unrecorded"), "{text}");
    let names = ["Claude Code", "Codex", "Gemini CLI", "OpenCode", "GitHub Copilot CLI", "pi"];
    for (client, name) in
        ["claude", "codex", "gemini", "opencode", "copilot", "pi"].into_iter().zip(names).filter(|it| can_run(it.0))
    {
        desk.play(client, false, &[], replies.clone());
        let text = desk.ask("check").1;
        assert!(text.contains(&format!("A newer {name} session here")), "{text}");
    }
}
