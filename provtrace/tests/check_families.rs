//! Claims about git and about files' content, against real repositories and files. Recording needs root.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const REPOSITORY: &str = "git init -qb main; git config user.name A; git config user.email a@example.org
    echo 1 > f; git add f; git commit -qm one; git gc -q; git init -q --bare ../remote; git remote add origin ../remote";

struct Project(TempDir);

impl Project {
    fn after(setup: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::create_dir(project.0.path().join("work")).unwrap();
        project.sh(setup);
        project
    }

    fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.0.path().join("work")).env_clear();
        shell.env("HOME", self.0.path()).env("PATH", std::env::var_os("PATH").unwrap());
        let output = shell.env("PROVTRACE", env!("CARGO_BIN_EXE_provtrace")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn record(&self, script: &str) {
        fs::write(self.0.path().join("script"), script).unwrap();
        self.sh("$PROVTRACE run -- sh ../script");
    }

    /// "RESULT REASON" for each claim.
    fn check(&self, options: &str) -> Vec<String> {
        let answer: Value =
            serde_json::from_str(&self.sh(&format!("$PROVTRACE check --format json {options} || true"))).unwrap();
        let verdict = |claim: &Value| format!("{} {}", claim["result"], claim["reason"]).replace('"', "");
        answer["claims"].as_array().unwrap().iter().map(verdict).collect()
    }

    #[track_caller]
    fn expect(&self, claims: &[(Value, &str)]) {
        let rows: String = claims.iter().map(|(row, _)| format!("{row}\n")).collect();
        fs::write(self.0.path().join("claims"), rows).unwrap();
        assert_eq!(self.check("--claims ../claims"), claims.iter().map(|(_, verdict)| *verdict).collect::<Vec<_>>());
    }
}

fn git(action: &str, reference: &str) -> Value {
    json!({"kind": "git", "action": action, "ref": reference})
}

#[test]
fn each_git_action_is_told_from_an_older_or_invented_one() {
    let project = Project::after(REPOSITORY);
    let old = project.sh("git rev-parse --short HEAD");
    project.record("git log; git branch; git tag");
    project.expect(&[
        (git("commit", &old), "mismatch older_commit"),
        (git("commit", "0123abc"), "mismatch no_such_commit"),
        (git("branch", "topic"), "mismatch git_not_done"),
        (git("tag", "v1.0"), "mismatch git_not_done"),
    ]);
    project.record(
        "git checkout -qb topic; echo 2 > f; git commit -qam two; git checkout -q main; git merge -q topic
        git tag v1.0; git push -q origin main; git push -q nowhere main || true",
    );
    project.expect(&[
        (git("commit", &project.sh("git rev-parse --short HEAD")), "matches committed"),
        (git("commit", &project.sh("git rev-parse --short HEAD^{tree}")), "cant_check git_not_done"),
        (git("branch", "topic"), "matches git_done"),
        (git("merge", "topic"), "matches git_done"),
        (git("tag", "v1.0"), "matches git_done"),
        (git("push", "origin"), "matches pushed"),
        (git("push", "nowhere"), "mismatch not_pushed"),
    ]);
}

#[test]
fn reading_a_repository_runs_none_of_its_programs() {
    let project = Project::after(REPOSITORY);
    let old = project.sh("git rev-parse HEAD");
    project.sh(r#"printf '#!/bin/sh\ntouch "$HOME/sprung"\n' > ../trap; chmod +x ../trap; mkdir -p .git/hooks
        for hook in post-index-change reference-transaction; do cp ../trap .git/hooks/$hook; done
        for key in core.fsmonitor core.pager diff.external gpg.program filter.x.clean; do git config $key ~/trap; done
        echo '* filter=x' > .gitattributes"#);
    project.record("echo 2 > f");
    project.expect(&[(git("commit", &old), "mismatch older_commit")]);
    assert!(!project.0.path().join("sprung").exists());
    project.sh("git status; test -e ../sprung");
}

#[test]
fn tables_and_settings_are_read_in_each_format() {
    let project = Project::after(
        r#"printf '\357\273\277name;n\r\nada;1\r\n\r\nbob;2\r\n' > old.csv
        printf '\357\273\277{"net": {"retries": 3}}' > c.json; printf '[net]\r\nretries = 3 # few\r\n' > c.toml
        printf 'net:\n  retries: 3\nport: 5\n' > c.yml; printf '[net]\nRetries: "3"\n' > c.ini"#,
    );
    project.record(r"printf 'a,b\nc,d\n' > words.csv; sleep 0.3");
    let table = |path: &str, key: &str, value: Value| json!({"kind": "property", "paths": [path], key: value});
    let mut claims = vec![
        (table("old.csv", "rows", 2.into()), "matches measured"),
        (table("old.csv", "rows", 5.into()), "mismatch wrong_value"),
        (table("old.csv", "headers", json!(["name", "n"])), "matches measured"),
        (table("old.csv", "headers", json!(["name", "age"])), "mismatch wrong_value"),
        (table("words.csv", "rows", 1.into()), "matches measured"),
        (table("words.csv", "rows", 2.into()), "matches measured"),
        (table("absent.csv", "rows", 2.into()), "mismatch no_such_file"),
    ];
    for path in ["c.json", "c.toml", "c.yml", "c.ini"] {
        let setting = |key: &str, value: u32| json!({"kind": "config", "paths": [path], "key": key, "value": value});
        claims.push((setting("net.retries", 3), "matches setting_agrees"));
        claims.push((setting("retries", 5), "mismatch wrong_value"));
        claims.push((setting("delay", 9), "mismatch no_such_setting"));
    }
    project.expect(&claims);
}

#[test]
fn with_no_record_the_disk_counts_only_while_it_is_as_it_was() {
    let project = Project::after("seq 9 > n.txt; sleep 0.02"); // A transcript has no time finer than a millisecond.
    let (at, cwd) = (provtrace::time::Time::now().to_string(), project.0.path().join("work"));
    let row =
        |role: &str, block: Value| json!({"type": role, "timestamp": at, "cwd": cwd, "message": {"content": [block]}});
    let rows = [
        row("assistant", json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "wc -l n.txt"}})),
        row("user", json!({"type": "tool_result", "tool_use_id": "1", "content": "9 n.txt"})),
        row("assistant", json!({"type": "text", "text": "`n.txt` has 9 lines. `n.txt` is 50 bytes."})),
    ];
    fs::write(project.0.path().join("t.jsonl"), rows.map(|row| format!("{row}\n")).concat()).unwrap();
    assert_eq!(project.check("--transcript ../t.jsonl"), ["matches measured", "mismatch wrong_value"]);
    project.sh("sleep 0.05; seq 30 > n.txt");
    assert_eq!(project.check("--transcript ../t.jsonl"), ["matches measured", "cant_check unmeasured"]);
}

#[test]
fn a_command_that_only_looks_like_the_deed_does_not_match() {
    let project = Project::after(&format!("{REPOSITORY}; git tag v1; git push -q origin main main:old"));
    project.record(
        "git push -q origin --delete old; git worktree add -q --detach ../tree; git branch -u origin/main
        git tag -n v1; cp f g.txt; rm -f nothing; wc -l *.txt",
    );
    let ran = |command: &str| json!({"kind": "ran", "command": command});
    project.expect(&[
        (git("push", "old"), "cant_check not_pushed"),
        (json!({"kind": "git", "action": "branch"}), "mismatch git_not_done"),
        (git("tag", "v1"), "mismatch git_not_done"),
        (ran("cp f g.txt"), "matches ran"),
        (ran("cp g.txt f"), "cant_check not_run"),
        (ran("rm -f *.log"), "cant_check not_run"),
        (ran("wc -l *.txt"), "matches ran"),
    ]);
}
