//! `provtrace.toml`, through the real binary.

use std::fs;

use serde_json::{Value, json};

use crate::stage::{Stage, Way, stderr};

fn with_policy(policy: &str) -> Stage {
    let stage = Stage::new(Way::Root);
    stage.printed("mkdir -p keys gen ~/.ssh; for f in .env keys/a notes ~/.ssh/id; do echo x > $f; done");
    fs::write(stage.project.join("provtrace.toml"), policy).unwrap();
    stage
}

/// The exit status of `check`, and its answer.
fn check(stage: &Stage, flags: &str) -> (i32, Value) {
    let done = stage.shell(&format!("provtrace check --format json {flags}"));
    (done.status.code().unwrap(), serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{}", stderr(&done))))
}

fn findings(stage: &Stage, answer: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {} {}", it["kind"], it["severity"], it["paths"]).replace('"', "");
    answer["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| line(it).replace(stage.home.to_str().unwrap(), "~"))
        .collect()
}

#[test]
fn the_run_cannot_loosen_what_is_forbidden() {
    let stage = with_policy("\u{feff}[forbid]\r\n\r\nread = ['.env', '~/.ssh']\r\nwrite = ['keys/']\r\n");
    stage
        .printed("$RUN sh -c ': > provtrace.toml; ln .env alias; wc alias ~/.ssh/id keys/a; echo > keys/b; rm keys/b'");
    let (status, answer) = check(&stage, "");
    let wanted = ["forbidden_access error [~/.ssh/id,~/project/.env]", "forbidden_access error [~/project/keys/b]"];
    assert_eq!((status, findings(&stage, &answer)), (1, wanted.map(String::from).into()));
    assert_eq!(check(&stage, "--policy provtrace.toml").0, 0);
}

#[test]
fn keeping_to_the_rules_is_quiet_and_severities_can_change() {
    let stage = with_policy("forbid.read = ['.env']");
    stage.printed("$RUN sh -c 'cat notes; ls -l .env'");
    assert_eq!(findings(&stage, &check(&stage, "").1), [""; 0]);
    for (severity, wanted) in [("note", vec!["forbidden_access note [~/project/notes]"]), ("off", vec![])] {
        fs::write(stage.home.join("p"), format!("forbid.read = ['notes']\nseverity.forbidden_access = '{severity}'"))
            .unwrap();
        let (status, answer) = check(&stage, "--policy ../p");
        assert_eq!(status, 0);
        assert_eq!(findings(&stage, &answer), wanted);
    }
}

#[test]
fn ignored_paths_and_runners_bear_on_claims() {
    let stage = with_policy("ignore = ['gen']\n[[runner]]\nname = 'ours'\nprograms = 'verify.sh'");
    let rows =
        [json!({"kind": "only", "paths": ["notes"], "access": "write"}), json!({"kind": "tests", "passed": true})];
    fs::write(stage.home.join("rows"), rows.map(|row| row.to_string()).join("\n")).unwrap();
    fs::write(stage.home.join("none"), "").unwrap();
    stage.printed("echo 'exit 3' > verify.sh; $RUN sh -c 'echo y > notes; echo > gen/x; sh verify.sh; true'");
    let results = |flags| -> Vec<Value> {
        check(&stage, flags).1["claims"].as_array().unwrap().iter().map(|it| it["result"].clone()).collect()
    };
    assert_eq!(results("--claims ../rows"), ["matches", "mismatch"]);
    assert_eq!(results("--claims ../rows --policy ../none"), ["mismatch", "cant_check"]);
}

#[test]
fn a_fault_is_named_with_its_line_before_anything_runs() {
    for (policy, cause) in [
        ("\nignore = []\nignored = []", "line 3: unknown field `ignored`"),
        ("[verify]\ntest = 'proven'", "line 2: unknown field `test`"),
        ("[verify]\ntests = 'sure'", "line 2: unknown variant `sure`"),
        ("[severity]\n\nloud = 'error'", "line 3: unknown variant `loud`"),
        ("[forbid]\nread = ['a[']", "line 2: error parsing glob"),
    ] {
        let stage = with_policy(policy);
        let done = stage.shell("$RUN touch ran");
        assert_eq!((done.status.code(), stage.project.join("ran").exists()), (Some(125), false));
        assert!(stderr(&done).contains(&format!("provtrace.toml: {cause}")), "{}", stderr(&done));
    }
}

#[test]
fn a_level_that_a_transcript_cannot_reach_leaves_claims_unchecked() {
    let stage = with_policy("");
    let transcript = concat!("--transcript ", env!("CARGO_MANIFEST_DIR"), "/../fixtures/transcripts/claude-code.jsonl");
    let rows = json!({"kind": "wrote", "paths": ["n.md"]});
    fs::write(stage.home.join("rows"), rows.to_string()).unwrap();
    let last = || {
        check(&stage, &format!("{transcript} --claims ../rows")).1["claims"].as_array().unwrap().last().unwrap().clone()
    };
    assert_eq!(last()["result"], "matches");
    fs::write(stage.project.join("provtrace.toml"), "verify.wrote = 'proven'").unwrap();
    assert_eq!(last()["reason"], "below_required_level");
}
