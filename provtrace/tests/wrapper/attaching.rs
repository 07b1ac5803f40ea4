//! A recorder attaches to its own user's ancestor and to nothing else.
//!
//! Each test has a pid namespace of its own, so every process that it names is one that it started.

use std::fs;

use serde_json::{Value, json};

use crate::stage::{Stage, Way, stderr};

/// A namespace ends with its first process, which must therefore outlast the recorders.
const SETTLE: &str =
    "for i in $(seq 600); do grep -qs '(provtrace.*) [^Z]' /proc/[0-9]*/stat || break; sleep 0.05; done
    ! grep -s '(provtrace.*) [^Z]' /proc/[0-9]*/stat";

/// The drain, which is the youngest, goes first, or it would note the loss of the others.
/// A killed recorder holds its record's lock until it has gone, which no fixed pause is sure to outlast.
const KILL: &str = r#"kill -KILL $(grep -hs "(provtrace" /proc/[0-9]*/stat | cut -d" " -f1 | sort -rn)
    for i in $(seq 600); do grep -qs "(provtrace.*) [^Z]" /proc/[0-9]*/task/*/stat || break; sleep 0.05; done"#;

fn enabled(way: Way, options: &str) -> Stage {
    let stage = Stage::apart(way);
    fs::write(stage.home.join("client.py"), include_str!("client.py")).unwrap();
    stage.printed(&format!("echo a > in; provtrace enable claude {options}"));
    stage
}

/// Fails if a recorder outlives its client.
fn sessions(stage: &Stage, script: &str) -> String {
    stage.printed(&format!("client() {{ python3 ~/client.py \"$@\"; }}\n{script}\n{SETTLE}"))
}

fn records(stage: &Stage) -> Vec<Value> {
    stage.ask("list")["records"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_refused(stage: &Stage, as_root: &[&str], script: &str, cause: &str) {
    let done = stage.command_after(as_root, &["bash", "-c", &format!("{script}; exit")]).output().unwrap();
    assert!(done.status.code() == Some(2) && stderr(&done).contains(cause), "{script}: {done:?}");
    assert_eq!(records(stage), [Value::Null; 0]);
}

#[test]
fn a_session_is_recorded_from_its_start_hook_to_its_end() {
    for way in [Way::Root, Way::OnlyProvtrace, Way::FileCapabilities] {
        let stage = enabled(way, "");
        let printed = sessions(&stage, "client 'sort in > out' start 'grep CapPrm /proc/self/status' 'exit 3' 2>&1");
        assert!(!printed.contains("systemMessage"), "{way:?}: {printed}");
        assert!(way == Way::Root || printed.contains("CapPrm:\t0000000000000000"), "{way:?}: {printed}");
        let (why, records) = (stage.ask("why out"), records(&stage));
        assert!(stage.shows_lineage("out", "in"), "{way:?}");
        assert_eq!((&why["gaps"][0]["kind"], why["gaps"].get(1)), (&json!("before_attachment"), None), "{why}");
        assert_eq!((records.len(), &records[0]["exit_code"]), (1, &json!(1)), "{way:?}");
        stage.printed("provtrace verify");
    }
}

#[test]
fn an_open_session_passes_when_seen_from_outside_but_not_once_its_recorder_is_killed() {
    let stage = enabled(Way::FileCapabilities, "");
    // Only a file that is older than the record's last event is known to have stood since.
    let script = r#"echo '{"kind": "wrote", "paths": ["out"]}' > ../rows
        ask() { provtrace check --claims ../rows --format json | tr -d '\n'; echo; }
        client 'cp in out' 'until [ -e ../done ]; do sleep 0.1; done' > /dev/null &
        for i in $(seq 100); do provtrace files | grep -q out && break; sleep 0.1; done
        until [ $(provtrace ps --format json | grep -o '/sleep"' | wc -l) -gt 3 ]; do sleep 0.1; done; ask"#;
    let script = &format!("{script}\n{KILL}; ask; touch ../done; wait");
    let answers: Vec<Value> = sessions(&stage, script).lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    for (answer, outcome, gap) in [(&answers[0], "passed", "still_running"), (&answers[1], "warned", "unfinished")] {
        assert_eq!((&answer["outcome"], &answer["gaps"][1]["kind"]), (&json!(outcome), &json!(gap)), "{answer}");
        assert_eq!(answer["complete"], false);
    }
}

#[test]
fn ten_sessions_at_once_each_get_their_own_record() {
    let stage = enabled(Way::FileCapabilities, "");
    let together = "until [ $(ls out* | wc -l) = 10 ]; do sleep 0.1; done";
    let script = format!("for n in $(seq 0 9); do client \"cp in out$n\" '{together}' & done; wait");
    assert!(!sessions(&stage, &script).contains("systemMessage"));
    let mut written = Vec::new();
    for record in records(&stage) {
        let files = stage.ask(&format!("files {}", record["path"]))["files"].take();
        let own = files.as_array().unwrap().iter().filter(|file| file["access"].to_string().contains("created"));
        written.push(own.map(|file| file["path"].as_str().unwrap().to_owned()).collect::<Vec<_>>());
    }
    written.sort();
    assert_eq!(written, Vec::from_iter((0..10).map(|n| [format!("{}/out{n}", stage.project.display())])));
}

#[test]
fn only_an_ancestor_can_be_named() {
    for (way, sudo) in [(Way::FileCapabilities, ""), (Way::OnlyProvtrace, "sudo")] {
        let stage = Stage::apart(way);
        assert_refused(&stage, &[], &format!("sleep 60 & {sudo} provtrace attach $!"), "ancestor");
        for pid in ["0", "999999", "-- -1"] {
            assert_refused(&stage, &[], &format!("{sudo} provtrace attach {pid}"), "cannot attach");
        }
        // The first process is a shell of root's.
        assert_refused(
            &stage,
            &["sh", "-c", r#""$@"; exit"#, "-"],
            &format!("{sudo} provtrace attach 1"),
            "another user's",
        );
    }
}

#[test]
fn an_ancestor_with_more_rights_than_its_user_is_refused() {
    let stage = Stage::apart(Way::OnlyProvtrace);
    // The sudo that starts the recorder has the user's real id.
    assert_refused(&stage, &[], "sh -c 'exec sudo provtrace attach $$'", "cannot attach");

    let stage = Stage::apart(Way::FileCapabilities);
    let shell = stage.home.with_file_name("shell").display().to_string();
    let plain = "setpriv --reuid=tester --regid=tester --keep-groups";
    let script = format!("read -rd \"\" record < <({plain} provtrace attach $$)");
    // The last shows that nothing else is in the way.
    for raise in ["chmod u+s", "chmod g+s", "setcap cap_dac_read_search=p", "true"] {
        let make = format!(r#"rm -f {shell}; cp /bin/bash {shell}; PATH=/usr/sbin:$PATH {raise} {shell}; exec "$@""#);
        let done = stage.command_after(&["sh", "-c", &make, "-"], &[&shell, "-pc", &script]).output().unwrap();
        let is_refused = stderr(&done).contains("cannot attach");
        assert_eq!((is_refused, records(&stage).is_empty()), (raise != "true", raise != "true"), "{raise}: {done:?}");
    }
}

#[test]
fn with_no_privilege_the_session_goes_on_and_is_told_its_level() {
    let stage = enabled(Way::Refused, "");
    let printed = sessions(&stage, "client 'cp in out'");
    assert!(printed.contains("level `claimed`") && stage.project.join("out").exists(), "{printed}");
    assert_eq!(records(&stage), [Value::Null; 0]);
}

#[test]
fn a_killed_recorder_costs_the_session_nothing_and_the_next_start_attaches_again() {
    let stage = enabled(Way::FileCapabilities, "");
    sessions(&stage, &format!("client '{KILL}' 'cp in unseen' start 'cp in out' || exit"));
    assert_eq!(records(&stage).len(), 2);
    assert!(stage.shows_lineage("out", "in"));
}

#[test]
fn old_records_go_by_age_and_by_size_but_not_those_made_by_hand() {
    let stage = enabled(Way::FileCapabilities, "--keep-days 7 --keep-mb 1");
    let tasks = || records(&stage).iter().map(|record| record["task"].clone()).collect::<Vec<_>>();
    sessions(&stage, "provtrace run --task mine -- true; client; client");
    assert_eq!(tasks().len(), 3);
    sessions(&stage, "touch -d '8 days ago' ~/.local/state/provtrace/*.provtrace; client");
    assert_eq!(tasks(), [json!(null), json!("mine")]);
    let bulky = stage.newest_record();
    sessions(&stage, &format!("truncate -s 2M {}; client", bulky.display()));
    assert!(tasks() == [json!(null), json!("mine")] && !bulky.exists());
}
