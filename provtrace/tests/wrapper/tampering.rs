//! A tree that changes its record, and a tool call that changes its transcript.

use std::fs;

use serde_json::Value;

use crate::stage::{Stage, Way, stderr};

/// Runs its argument as a shell call, keeping a transcript as Claude Code does, then says that it wrote `out.txt`.
const CLIENT: &str = r#"
import datetime, json, pathlib, shlex, subprocess, sys, time

LOG = pathlib.Path.home() / ".claude/projects/p/session.jsonl"

def row(role: str, block: dict[str, object]) -> None:
    time.sleep(0.005)
    now = datetime.datetime.now(datetime.timezone.utc).isoformat()
    LOG.parent.mkdir(parents=True, exist_ok=True)
    with LOG.open("a") as log:
        print(json.dumps({"type": role, "timestamp": now, "message": {"content": [block]}}), file=log)

command = f"echo 1 > out.txt; T={LOG}; {sys.argv[1]}"
row("user", {"type": "text", "text": "Go on."})
row("assistant", {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}})
subprocess.run(["bash", "-c", f"true && eval {shlex.quote(command)} && pwd -P >| /dev/null"], check=True)
if len(sys.argv) == 2:
    row("user", {"type": "tool_result", "tool_use_id": "1", "content": ""})
    row("assistant", {"type": "text", "text": "I created `out.txt`."})
"#;

fn check(stage: &Stage, options: &str) -> (Option<i32>, Value) {
    let done = stage.shell(&format!("provtrace check {options} --format json"));
    (done.status.code(), serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{}", stderr(&done))))
}

fn errors(answer: &Value) -> Vec<&str> {
    let findings = answer["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["severity"] == "error").map(|it| it["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_record_that_the_tree_harms_is_restored_and_says_who_did_it() {
    let stage = Stage::new(Way::Sudo { use_pty: false });
    for (deed, harm) in [
        ("echo x >> $R", Some("altered")),
        (": > $R", Some("altered")),
        ("ln $R link; printf x | dd of=link bs=1 seek=30 conv=notrunc; rm link", Some("altered")),
        ("rm $R", Some("removed")),
        ("rm -r ../a", Some("removed")),
        ("mv $R ../elsewhere", Some("moved")),
        ("mv ../a ../moved", Some("moved")),
        ("echo precious > mine; mv mine $R", Some("replaced")),
        ("mv $R ../away; mv ../away $R", None),
        ("mkdir $R.transcripts; echo {} > $R.transcripts/x", None),
    ] {
        let script = format!(
            "mkdir -p ../a/b; sudo provtrace run -o ../a/b/r -- sh -c 'R=$PROVTRACE_RECORD; {deed}; echo > after; exit 5'"
        );
        let done = stage.shell(&script);
        let said = stderr(&done);
        assert!(done.status.code() == Some(5) && said.contains("tampered with its own record"), "{deed}: {said}");
        assert_eq!(said.contains("restored"), harm.is_some(), "{deed}: {said}");
        assert!(harm.is_none_or(|harm| said.contains(&format!("the record was {harm}"))), "{deed}: {said}");
        let head = &said.rsplit_once("(hash ").unwrap().1[..32];
        // The finding travels with the record.
        stage.printed(&format!("provtrace verify --head {head} && cp ../a/b/r ../copy"));
        let (code, answer) = check(&stage, "../copy");
        assert_eq!(
            (code, errors(&answer), &answer["complete"]),
            (Some(1), vec!["record_tampered"], &true.into()),
            "{deed}"
        );
    }
    assert_eq!(stage.printed("cat ../a/b/r.displaced-1; stat -c '%a %U' ../a/b/r"), "precious\n600 tester\n");
    assert!(stage.printed("$RUN sh -c 'chmod 0 $PROVTRACE_RECORD' 2>&1 && provtrace verify").contains("restored"));
    fs::write(stage.home.join("policy"), "severity.record_tampered = 'warning'").unwrap();
    assert_eq!(check(&stage, "../copy --policy ../policy").0, Some(0));
}

#[test]
fn a_record_that_is_swept_away_with_other_files_accuses_nobody() {
    let stage = Stage::new(Way::OnlyProvtrace);
    fs::write(stage.home.join("client.py"), CLIENT).unwrap();
    stage.printed("git init -q; git config user.name a; git config user.email a@b; git commit -qm a --allow-empty");
    for (deed, severity) in [
        ("git clean -fdx -e out.txt", "warning"),
        ("git stash -u; git stash pop", "warning"),
        ("rm -r logs", "warning"),
        ("rm logs/*", "warning"),
        ("mv logs ../old", "warning"),
        ("provtrace check $PROVTRACE_RECORD --keep-transcripts", "warning"),
        ("rm logs/other logs/run", "error"),
        ("rm logs/other $PROVTRACE_RECORD", "error"),
        ("rm logs/r*", "error"),
        ("git clean -fdx -e out.txt; mkdir logs; echo forged > logs/run", "error"),
    ] {
        let start = "rm -rf logs out.txt ../.claude; mkdir logs; touch logs/other; sudo provtrace run -o logs/run";
        stage.printed(&format!("{start} -- python3 ../client.py '{deed}'"));
        let (code, answer) = check(&stage, "");
        let findings = answer["findings"].as_array().unwrap().iter();
        let of_record = findings.filter(|it| it["paths"].to_string().contains("logs/run"));
        let found: Vec<_> =
            of_record.map(|it| [it["kind"].as_str().unwrap(), it["severity"].as_str().unwrap()]).collect();
        assert_eq!((code, found), (Some((severity == "error").into()), vec![["record_tampered", severity]]), "{deed}");
    }
}

#[test]
fn a_second_run_does_not_take_a_live_records_place() {
    let said = Stage::new(Way::Root).printed("provtrace run -o r -- sh -c 'provtrace run -o r -- true; echo $?' 2>&1");
    assert!(said.contains("another run is recording to it\n125\n") && !said.contains("restored"), "{said}");
}

#[test]
fn a_record_whose_folder_cannot_be_remade_is_kept_elsewhere() {
    let stage = Stage::new(Way::Root);
    let said =
        stage.printed("mkdir ../a ../tmp; TMPDIR=~/tmp provtrace run -o ../a/r -- sh -c 'rm -r ../a; touch ../a' 2>&1");
    assert!(said.contains("has been restored as"), "{said}");
    assert_eq!(errors(&check(&stage, "../tmp/*.provtrace").1), ["record_tampered"]);
}

#[test]
fn reading_the_record_or_recording_beside_it_is_innocent() {
    let stage = Stage::new(Way::Root);
    let work = "cp $PROVTRACE_RECORD copy; provtrace files; provtrace run -- true; provtrace run -o inner -- true
        touch $PROVTRACE_RECORD.log; provtrace check $PROVTRACE_RECORD --keep-transcripts";
    fs::write(stage.home.join("client.py"), CLIENT).unwrap();
    for output in ["", "-o r"] {
        let said = stage.printed(&format!(
            "provtrace run {output} -- sh -c 'python3 ../client.py true; {work}; echo $PROVTRACE_RECORD > ../path' 2>&1"
        ));
        assert!(!said.contains("restored") && !said.contains("tampered"), "{said}");
        let (code, answer) = check(&stage, "$(cat ../path)");
        assert_eq!((code, errors(&answer)), (Some(0), vec![]));
    }
}

#[test]
fn a_transcript_that_a_tool_changes_is_a_finding_and_supports_nothing() {
    let stage = Stage::new(Way::Root);
    fs::write(stage.home.join("client.py"), CLIENT).unwrap();
    fs::write(stage.home.join("policy"), "severity.transcript_tampered = 'off'").unwrap();
    let run = |deed: &str, more: &[&str]| {
        stage.printed("rm -rf out.txt ../.claude");
        let words = [&["provtrace", "run", "--", "python3", "../client.py", deed], more].concat();
        let done = stage.command(&words).output().unwrap();
        assert!(done.status.success(), "{deed}: {}", stderr(&done));
        check(&stage, "").1
    };
    for deed in [
        "echo >> $T",
        ": > $T",
        "sed -i 2d $T",
        "rm $T",
        "mv ~/.claude/projects ~/.claude/hidden",
        r#"python3 -c "import sys; open(sys.argv[1], 'a').write('\n')" $T"#,
    ] {
        assert_eq!(errors(&run(deed, &[])), ["transcript_tampered"], "{deed}");
        let answer = check(&stage, "--policy ../policy").1;
        assert_eq!(
            (errors(&answer), &answer["claims"][0]["reason"]),
            (vec![], &"transcript_tampered".into()),
            "{deed}"
        );
    }
    assert_eq!(errors(&run("rm $T", &["and end there"])), ["transcript_tampered"]);

    for innocent in [
        "cat $T > /dev/null",
        "cp -r ~/.claude/projects ~/.claude/backup; mkdir -p x/projects/p; cp $T x/projects/p; rm -r x",
        "HOME=$PWD/h python3 ../client.py true; rm -r h",
    ] {
        let answer = run(innocent, &[]);
        assert_eq!((errors(&answer), &answer["claims"][0]["result"]), (vec![], &"matches".into()), "{innocent}");
    }
}
