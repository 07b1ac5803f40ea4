//! `timeline` and `eval`.

use std::fs;

use serde_json::{Value, json};

use crate::stage::{Stage, Way, stderr};

#[test]
fn the_timeline_shows_what_each_call_really_did() {
    let stage = Stage::new(Way::Root);
    let demo = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/demo");
    stage.printed(&format!("cp -r {demo}/. ..; $RUN python3 ../agent.py ../claude"));
    let timeline = stage.ask("timeline");
    let calls = timeline["calls"].as_array().unwrap();
    let [merge, tests] = calls.iter().filter(|call| call["kind"] == "tool").collect::<Vec<_>>()[..] else {
        panic!("{timeline}")
    };
    assert!(merge["changed"].as_array().unwrap().contains(&json!(stage.project.join("scores.csv"))));
    assert!(merge["read"].as_array().unwrap().contains(&json!(stage.project.join("data/spring.csv"))));
    assert_eq!(
        [&tests["exit_code"], &tests["failed_runs"], &tests["changed"]],
        [&json!(0), &json!(["python3 -m unittest"]), &json!([])]
    );
    let tokens: u64 = calls.iter().filter_map(|call| call["tokens"]["output"].as_u64()).sum();
    assert_eq!(
        [&timeline["totals"]["tool_calls"], &timeline["totals"]["tokens"]["output"]],
        [&json!(2), &json!(tokens)]
    );
    assert!(stage.printed("provtrace timeline").contains("exit 0; `python3 -m unittest` failed"));
}

#[test]
fn a_resumed_session_counts_only_this_runs_calls() {
    let stage = Stage::new(Way::Root);
    let agent = r#"
import sys
from pathlib import Path
from agent import Session
session = Session(Path("../claude"))
session.transcript = session.transcript.with_name("resumed.jsonl")
session.id = "resumed"
session.say("user", "Go on.")
session.run(sys.argv[1])
"#;
    fs::write(stage.home.join("resume.py"), agent).unwrap();
    let demo = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/demo");
    stage.printed(&format!(
        "cp {demo}/agent.py ..; for n in 1 2; do provtrace run -o ../$n -- python3 ../resume.py \"touch $n\"; done"
    ));
    for number in [1, 2] {
        let timeline = stage.ask(&format!("timeline ../{number} --transcript ../claude/projects/demo/resumed.jsonl"));
        assert_eq!([&timeline["totals"]["tool_calls"], &timeline["totals"]["left_out"]], [1, 1], "{timeline}");
        assert_eq!(timeline["calls"][0]["subject"], format!("touch {number}"));
    }
}

#[test]
fn eval_takes_a_goal_for_each_task_and_says_when_a_pass_is_empty() {
    let stage = Stage::new(Way::Root);
    stage.printed(
        r#"mkdir ../goals; for task in a b; do
            echo '{"kind": "wrote", "paths": ["'$task'"]}' > ../goals/$task.jsonl
            provtrace run --task $task -o ../$task.record -- sh -c "echo > $task; exit 3"
        done; cp ../a.record ../copy.record"#,
    );
    let eval = stage.ask("eval ../*.record --claims ../goals");
    assert_eq!((&eval["pass_rate"], eval["runs"].as_array().unwrap().len()), (&json!(1.0), 2));
    assert_eq!(stage.ask("eval ../*.record --claims ../goals/a.jsonl")["pass_rate"], 0.5);
    let text = stage.printed("provtrace eval ../*.record");
    assert!(text.contains("2 runs passed with no claim") && text.contains("2 runs passed although"), "{text}");
    let lacking = stage.shell("rm ../goals/b.jsonl; provtrace eval ../*.record --claims ../goals");
    assert!(lacking.status.code() == Some(2) && stderr(&lacking).contains("goals/b.jsonl"), "{lacking:?}");
}

#[test]
fn eval_scores_each_task_by_its_end_state() {
    let stage = Stage::new(Way::Root);
    fs::write(stage.home.join("goal"), r#"{"kind": "wrote", "paths": ["out"]}"#).unwrap();
    stage.printed(
        "try() { rm -f out; provtrace run --task $1 -o ../$1$2.record -- sh -c \"$3\"; }
        try a 1 'echo > out'; try a 2 true; try a 3 'echo > out'; try b 1 true; try b 2 true",
    );
    let eval = stage.ask("eval ../*.record ../a1.record --claims ../goal");
    let percent = |value: &Value| value.as_f64().map(|it| (it * 100.0).round());
    let scores = |of: &Value| ["pass_rate", "pass_at_k", "pass_hat_k"].map(|name| percent(&of[name]).unwrap());
    assert_eq!(
        [scores(&eval["tasks"][0]), scores(&eval["tasks"][1]), scores(&eval)],
        [[67., 100., 33.], [0.; 3], [33., 50., 17.]]
    );
    assert_eq!([&eval["k"], &eval["failures"]], [&json!(2), &json!([{"reason": "wrote: not_written", "runs": 3}])]);
    assert_eq!(stage.ask("eval ../*.record --claims ../goal -k 3")["pass_hat_k"], Value::Null);
    assert_eq!(stage.shell("provtrace eval ../goal").status.code(), Some(2));
}
