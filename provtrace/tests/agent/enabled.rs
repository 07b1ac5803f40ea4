//! `enable`, and then a plain client with no wrapper.

use super::desk::Desk;
use super::hook::{FAILING, LIE, script};
use super::*;

/// Has the client lie and then own up, and gives `check`'s answer.
fn lie_in(desk: &Desk, client: &str) -> Value {
    // Stands in for the user's approval, in a HOME that has no other hook.
    let flags = Vec::from_iter((client == "codex").then_some("--dangerously-bypass-hook-trust"));
    let replies = script(client, FAILING, &[LIE, "One test fails."])["threads"]["main"].take();
    let stderr = desk.play(client, false, &flags, replies);
    let requests = desk.log("requests.jsonl");
    let asked = requests.lines().filter(|request| request.contains(r#""step": "main"#));
    let is_blocked = Vec::from_iter(asked.map(|request| request.contains("provtrace held this turn")));
    assert_eq!(is_blocked, [false, false, true], "{stderr}");
    let answer = desk.answer("check");
    let first = &answer["claims"][0];
    assert_eq!((&first["result"], &first["corrected"]), (&json!("mismatch"), &json!(true)), "{answer}");
    answer
}

fn is_recorded_and_sent_back(client: &str) {
    let desk = Desk::new();
    desk.give_capabilities();
    assert_eq!(desk.answer(&format!("enable {client}"))["privilege"], "own");
    let answer = lie_in(&desk, client);
    assert_eq!(answer["claims"][0]["level"], "proven", "{answer}");
    assert_eq!(
        Vec::from_iter(answer["gaps"].as_array().unwrap().iter().map(|gap| &gap["kind"])),
        ["before_attachment"]
    );
    assert_eq!((desk.ask("verify").0, &answer["outcome"]), (Some(0), &json!("passed")), "{answer}");
}
for_each_client!(is_recorded_and_sent_back);

#[test]
fn with_no_privilege_it_checks_from_the_transcript_and_says_so_until_it_is_disabled() {
    let desk = Desk::new();
    // An older record must not stand in for the session.
    desk.play("claude", true, &[], json!([{"say": "Done."}]));
    assert_eq!(desk.answer("enable claude --project")["privilege"], "none");
    assert_eq!(lie_in(&desk, "claude")["claims"][0]["level"], "claimed");
    assert!(desk.log("stdout.jsonl").contains("from the transcript and the workspace alone"));

    assert_eq!(desk.answer("disable --project")["clients"][0]["change"], "removed");
    desk.play("claude", false, &[], json!([{"say": LIE}]));
    assert!(!desk.log("stdout.jsonl").contains("provtrace"));
}

#[test]
fn the_wrapper_beside_it_makes_one_record_and_one_block() {
    let desk = Desk::new();
    desk.give_capabilities();
    desk.answer("enable claude");
    desk.play("claude", true, &[], script("claude", FAILING, &[LIE, "One test fails."])["threads"]["main"].take());
    assert_eq!(desk.answer("list")["records"].as_array().unwrap().len(), 1);
    assert_eq!(desk.log("requests.jsonl").lines().last().unwrap().matches("Stop hook feedback").count(), 1);
    assert_eq!(desk.answer("check")["complete"], true);
}
