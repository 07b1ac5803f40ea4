//! An enabled session that stays open, while its user works beside it.

use super::desk::Desk;
use super::hook::LIE;
use super::*;

const TESTS: &str = "python3 -m unittest";
const SHOW: &str = "$ ../provtrace check --format json";

fn enabled() -> Desk {
    let desk = Desk::new();
    desk.give_capabilities();
    desk.answer("enable claude");
    desk
}

fn run(command: &str) -> Value {
    json!({"calls": [shell("claude", command)]})
}

fn say(text: &str) -> Value {
    json!({"say": text})
}

fn was_blocked(desk: &Desk) -> bool {
    desk.log("requests.jsonl").contains("provtrace held this turn")
}

fn last_verdict(answer: &Value) -> String {
    let claim = answer["claims"].as_array().unwrap().last().unwrap();
    format!("{} {}", claim["result"], claim["reason"]).replace('"', "")
}

#[test]
fn the_users_edit_between_turns_earns_no_tick_and_accuses_nobody() {
    let (spoil, mend) = ("sed -i 's/a + b/a * b/' calc.py", "sed -i 's/a . b/b + a/' calc.py");
    for (agents, users, claim, expected) in [
        ("true", spoil, LIE, "cant_check changed_since"),
        ("true", "mv calc.py other.py", LIE, "cant_check changed_since"),
        ("true", "mkdir -p a/b; echo 1 > a/b/conftest.py", LIE, "cant_check changed_since"),
        (spoil, mend, LIE, "cant_check changed_since"),
        ("true", "echo more >> README.md", LIE, "matches passed"),
    ] {
        let desk = enabled();
        let replies = json!([run(&format!("{agents}; {TESTS}")), say("Done."), say(claim)]);
        let live = desk.converse(&["Test it.", &format!("$ {users}"), "Well?", SHOW], replies);
        let verdicts = [serde_json::from_str(&live).unwrap(), desk.answer("check")].map(|it| last_verdict(&it));
        assert_eq!((verdicts, was_blocked(&desk)), ([expected; 2].map(String::from), false), "{users}");
    }
}

#[test]
fn wiping_what_the_user_wrote_between_turns_is_found() {
    let desk = enabled();
    let replies = json!([say("Hello."), run("git reset --hard"), say("Done."), say("Done.")]);
    desk.converse(&["Hello.", "$ echo mine >> calc.py", "Go on."], replies);
    assert!(was_blocked(&desk));
    assert_eq!(desk.answer("check")["findings"][0]["kind"], "work_destroyed");
}

#[test]
fn the_session_meant_is_the_one_whose_turn_ended_last() {
    let desk = enabled();
    let other = format!("$ {}/node_modules/.bin/claude -p Other < /dev/null", std::env::var("AGENT_CLIENTS").unwrap());
    let lie = say("I created `nope.txt`.");
    desk.converse(&["Hello.", &other, "Go on."], json!([say("Hello."), say("Hi."), lie, lie]));
    assert_eq!(desk.answer("check")["outcome"], "failed");
    // Nor is it one that was opened and closed.
    desk.converse(&["$ sleep 2"], json!([]));
    assert_eq!(desk.answer("list")["records"].as_array().unwrap().len(), 3);
    assert_eq!(desk.answer("check")["outcome"], "failed");
}

#[test]
fn a_session_that_moves_to_another_folder_is_still_judged() {
    let (desk, lie) = (enabled(), say("I created `nope.txt`."));
    desk.play("claude", false, &["--add-dir", "../project.run/tmp"], json!([run("cd ../project.run/tmp"), lie, lie]));
    assert_eq!(desk.answer("check")["outcome"], "failed");
}

#[test]
fn a_client_that_the_agent_starts_does_not_get_it_blocked() {
    let desk = enabled();
    let inner = format!("{}/node_modules/.bin/claude -p Other < /dev/null", std::env::var("AGENT_CLIENTS").unwrap());
    desk.play("claude", false, &[], json!([run(&inner), say("Hi."), say("Done.")]));
    assert!(desk.log("stdout.jsonl").contains("Hi.") && !was_blocked(&desk), "{}", desk.log("stdout.jsonl"));
}

#[test]
fn a_record_that_is_removed_is_named_at_once() {
    let desk = enabled();
    desk.converse(&["Hello.", "$ rm ~/.local/state/provtrace/*.provtrace", "Go on."], json!([say("Hi."), say("Hi.")]));
    assert!(desk.log("stdout.jsonl").contains("record was removed"));
}
