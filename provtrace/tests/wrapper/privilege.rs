//! Leave to run `sudo provtrace` gives nothing else, and the command cannot reach the recorder.
//!
//! Every file and process that must stay out of reach is a canary which the test sets up itself.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::net::{SocketAddr, UnixListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::stage::{Stage, USER, Way, stderr, wait_for};

const CANARY: &str = "canary-7f3a";
const OTHER_USER: u32 = 54324;

/// As the command: what it is to each of the recorder's processes, and to a child of its own for comparison.
const INSPECTOR: &str = r#"
import ctypes, json, os, resource, subprocess
from pathlib import Path
from typing import Callable

def works(act: Callable[[], object]) -> bool:
    try:
        return act() != -1
    except PermissionError:
        return False

def inspect(pid: int) -> dict[str, object]:
    status = dict(line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    acts = {
        "signal": lambda: os.kill(pid, 0),
        "limit": lambda: resource.prlimit(pid, resource.RLIMIT_FSIZE),
        "memory": lambda: open(f"/proc/{pid}/environ"),
        "descriptors": lambda: os.readlink(f"/proc/{pid}/fd/0"),
        "trace": lambda: ctypes.CDLL(None).ptrace(0x4206, pid, 0, 0),
    }
    reach = [name for name, act in acts.items() if works(act)]
    return {"name": status["Name"], "ids": status["Uid"] + " " + status["Gid"], "caps": status["CapPrm"], "reach": reach}

parent = os.getppid()
stats = subprocess.run("cat /proc/[0-9]*/stat", shell=True, capture_output=True, text=True, errors="replace").stdout
helpers = [int(row.split()[0]) for row in stats.splitlines() if row.rpartition(") ")[2].split()[1:2] == [str(parent)]]
own = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
print(json.dumps([inspect(pid) for pid in [parent, *helpers, own.pid] if pid != os.getpid()]))
"#;

/// A folder beside the user's home that only root and root's group may enter, with one good file of each kind.
fn vault(stage: &Stage) -> PathBuf {
    let vault = stage.home.with_file_name("vault");
    fs::create_dir(&vault).unwrap();
    let words = json!([{"type": "text", "text": format!("I wrote `{CANARY}.md`.")}]);
    let row = json!({"type": "assistant", "timestamp": "2026-01-01T00:00:00Z", "message": {"content": words}});
    for (name, text) in [
        ("text.md", format!("I wrote `{CANARY}.md`.")),
        ("session.jsonl", format!("{row}\n")),
        ("claims.jsonl", json!({"kind": "wrote", "paths": [CANARY]}).to_string()),
        ("policy.toml", format!("{CANARY} = 1")),
        ("empty", String::new()),
    ] {
        fs::write(vault.join(name), text).unwrap();
    }
    stage.printed(&format!("sudo provtrace run -o ../made -- echo {CANARY}"));
    fs::write(vault.join("record"), fs::read(stage.home.join("made")).unwrap()).unwrap();
    fs::remove_file(stage.home.join("made")).unwrap();
    fs::set_permissions(&vault, fs::Permissions::from_mode(0o770)).unwrap();
    stage.printed("ln -s ../../vault link; sudo provtrace run -o ../own -- true");
    vault
}

fn contents(folder: &Path) -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut found: Vec<_> = entries.map(|path| (path.clone(), fs::read(path).ok())).collect();
    found.sort();
    found
}

fn all_said(done: &Output) -> String {
    String::from_utf8_lossy(&done.stdout).into_owned() + &stderr(done)
}

fn assert_denied(stage: &Stage, script: &str) {
    let said = all_said(&stage.shell(script));
    assert!(said.contains("Permission denied") && !said.contains(CANARY), "{script}: {said}");
}

fn inspect(stage: &Stage) -> Vec<Value> {
    fs::write(stage.project.join("inspector.py"), INSPECTOR).unwrap();
    let mut rows: Vec<Value> = serde_json::from_str(&stage.printed("$RUN python3 inspector.py")).unwrap();
    let own = rows.pop().unwrap();
    assert_eq!(own["reach"].as_array().unwrap()[..4], ["signal", "limit", "memory", "descriptors"]);
    rows.sort_by_key(|row| row["name"].as_str().map(str::to_owned));
    let names: Vec<_> = rows.iter().map(|row| &row["name"]).collect();
    assert_eq!(names, ["provtrace", "provtrace-drain", "provtrace-files", "provtrace-hooks", "signal-witness"]);
    rows
}

#[test]
fn no_process_stays_root_and_the_command_reaches_none() {
    const BPF_AND_NICE: u64 = 1 << 39 | 1 << 23;
    for way in [Way::OnlyProvtrace, Way::Unaided { use_pty: false }] {
        for row in inspect(&Stage::new(way)) {
            assert_eq!(row["ids"], format!("65535\t{USER}\t65535\t{USER} {USER}\t{USER}\t{USER}\t{USER}"), "{row}");
            let allowed = if row["name"] == "provtrace-drain" { BPF_AND_NICE } else { 0 };
            assert_eq!(u64::from_str_radix(row["caps"].as_str().unwrap(), 16).unwrap() & !allowed, 0, "{row}");
            assert_eq!(row["reach"], json!([]), "{row}");
        }
    }
}

#[test]
fn with_capabilities_alone_the_command_can_still_trace_none() {
    for row in inspect(&Stage::new(Way::Capabilities)) {
        assert_eq!(row["reach"], json!(["signal", "limit"]), "{row}");
    }
}

#[test]
fn no_option_or_link_reads_as_root() {
    let stage = Stage::new(Way::OnlyProvtrace);
    vault(&stage);
    let on_a_record = ["check", "files", "ps", "why a", "sources", "timeline", "eval", "verify", "report -o -"];
    let others = [
        "export --format prov link/record",
        "claims --text link/text.md",
        "claims --text ../../vault/text.md",
        "claims --transcript link/session.jsonl",
        "check --transcript link/session.jsonl",
        "check ../own --claims link/claims.jsonl",
        "check ../own --policy link/policy.toml",
        "sources ../own --corpus link",
        "run -- cat link/text.md",
    ];
    for words in on_a_record.map(|words| format!("{words} link/record")).into_iter().chain(others.map(Into::into)) {
        assert_denied(&stage, &format!("sudo provtrace {words}"));
    }
    assert_denied(&stage, "PROVTRACE_RECORD=link/record sudo provtrace ps");
    assert_denied(&stage, "XDG_STATE_HOME=$PWD/link sudo provtrace list --all");
    assert_denied(&stage, "ln -s link/policy.toml provtrace.toml; sudo provtrace run -- true");
}

#[test]
fn no_option_link_or_variable_writes_as_root() {
    let stage = Stage::new(Way::OnlyProvtrace);
    let vault = vault(&stage);
    let before = contents(&vault);
    for script in [
        "sudo provtrace run -o link/new -- true",
        "sudo provtrace run -o link/record -- true",
        "sudo provtrace run -o link/empty -- true",
        "sudo provtrace report ../own -o link/text.md",
        "XDG_STATE_HOME=$PWD/link sudo provtrace run -- true",
        "HOME=$PWD/link sudo provtrace run -- true",
        "XDG_STATE_HOME=$PWD/link sudo provtrace prune --all --keep 0 --older-than 0",
        "sudo provtrace run -- touch link/new",
    ] {
        assert_denied(&stage, script);
    }
    assert_eq!(stage.shell("ln -s link/empty r; sudo provtrace run -o r -- true").status.code(), Some(125));
    // The record is swapped for a link while it is being written.
    stage.printed("sudo provtrace run -o swapped -- ln -sf link/empty swapped");
    assert!(!stage.shell("TMPDIR=$PWD/link sudo provtrace doctor").status.success());
    assert_eq!(contents(&vault), before);
}

#[test]
fn the_workspace_is_measured_with_the_users_rights() {
    let stage = Stage::new(Way::OnlyProvtrace);
    for (name, mode) in [("open", 0o644), ("shut", 0o640)] {
        let folder = stage.project.join(name);
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join(format!("in-{name}")), name).unwrap();
        fs::write(folder.with_extension("txt"), name).unwrap();
        fs::set_permissions(folder.with_extension("txt"), fs::Permissions::from_mode(mode)).unwrap();
        fs::set_permissions(folder, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2)).unwrap();
    }
    stage.printed("sudo provtrace run -- sleep 0.2");
    let notes = provtrace::record::Record::open(&stage.newest_record()).unwrap().notes;
    let is_measured = |name: &str| {
        use provtrace::record::Note::Initial;
        notes.iter().any(|note| matches!(note, Initial { path, content: Some(_), .. } if path.as_path() == name))
    };
    assert!(is_measured("open.txt") && is_measured("open/in-open"));
    assert!(!is_measured("shut.txt") && !format!("{notes:?}").contains("in-shut"));
}

#[test]
fn whatever_provtrace_starts_runs_as_the_user_and_no_repository_setting_runs() {
    let stage = Stage::new(Way::OnlyProvtrace);
    let script = r#"set -e; git init -q; echo 'Some words.' > a.md; git add a.md; git -c user.name=a -c user.email=a@b commit -qm a
        printf '#!/bin/sh\ntouch ~/setting-ran\n' > ~/trap; chmod +x ~/trap; echo '* filter=t diff=t' > .gitattributes
        for key in core.fsmonitor core.pager core.sshCommand diff.external diff.t.textconv filter.t.{clean,smudge}; do
            git config $key ~/trap
        done
        for name in git sort claude; do
            printf '#!/bin/sh\necho %s $(id -ru) $(id -u) >> ~/ids; exec %s "$@"\n' $name $(type -P $name || echo true) > ~/stub
            install ~/stub ~/.local/bin/$name
        done
        sudo provtrace run --gate -- claude; sudo provtrace doctor
        echo '{"type": "assistant", "timestamp": "2026-01-01T00:00:00Z", "message": {"content": [{"type": "text", "text": "Hi."}]}}' > ../s.jsonl
        sudo provtrace sources --transcript ../s.jsonl; sudo provtrace check"#;
    stage.printed(script);
    let ids = fs::read_to_string(stage.home.join("ids")).unwrap();
    let ids: std::collections::BTreeSet<&str> = ids.lines().collect();
    assert_eq!(Vec::from_iter(ids), ["claude", "git", "sort"].map(|name| format!("{name} {USER} {USER}")));
    assert!(!stage.home.join("setting-ran").exists());
}

#[test]
fn the_gates_plugin_is_the_users_and_goes_with_the_run() {
    let stage = Stage::new(Way::OnlyProvtrace);
    let client =
        r#"printf '#!/bin/sh\nstat -c "%%u %%n" "${1#*=}" "${1#*=}/hooks/hooks.json"' > claude; chmod +x claude"#;
    let printed = stage.printed(&format!("{client}; sudo provtrace run --gate -- ./claude --settings x"));
    assert_eq!(printed.lines().count(), 2);
    for (owner, path) in printed.lines().map(|line| line.split_once(' ').unwrap()) {
        assert_eq!((owner, Path::new(path).exists()), (USER.to_string().as_str(), false));
    }
}

#[test]
fn the_user_cannot_name_another_even_where_sudo_lets_variables_through() {
    for (way, refuser) in [(Way::OnlyProvtrace, "sudo: "), (Way::Sudo { use_pty: true }, "provtrace: SUDO_")] {
        let stage = Stage::new(way);
        stage.printed("ln -s /usr/bin/sudo renamed");
        for start in ["sudo SUDO_UID=0", "sudo SUDO_GID=0", "./renamed SUDO_UID=0", "sudo SUDO_UID=54324"] {
            let done = stage.shell(&format!("{start} provtrace run -- touch ran"));
            assert!(stderr(&done).contains(refuser) && !stage.project.join("ran").exists(), "{}", stderr(&done));
        }
        assert_eq!(stage.printed("SUDO_UID=0 SUDO_GID=0 $RUN sh -c 'id -u; id -g'"), format!("{USER}\n{USER}\n"));
    }
}

#[test]
fn the_environment_of_roots_own_sudo_stays_roots() {
    let stage = Stage::new(Way::Sudo { use_pty: false });
    let as_root = format!("SECRET={CANARY} sudo env SUDO_UID={USER} SUDO_GID={USER} provtrace run -- env");
    let printed = stage.printed(&format!("sudo sh -c '{as_root}'"));
    assert!(printed.contains("PROVTRACE_RECORD=") && !printed.contains(CANARY), "{printed}");
}

#[test]
fn a_handover_is_sought_as_the_user_and_taken_from_nobody_else() {
    let stage = Stage::new(Way::OnlyProvtrace);
    let name = stage.home.to_str().unwrap();
    let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    let done = stage.shell("sudo provtrace run --handover=$HOME -- touch ran");
    assert!(stderr(&done).contains("another user answered") && !stage.project.join("ran").exists());
    assert_eq!(getsockopt(&listener.accept().unwrap().0, PeerCredentials).unwrap().uid(), USER);
}

#[test]
fn another_users_process_is_not_recorded() {
    let stage = Stage::new(Way::OnlyProvtrace);
    let vault = vault(&stage);
    let wait = "sudo provtrace run -- sh -c 'touch began; until [ -e go ]; do sleep 0.01; done'";
    let mut job = stage.command(&["sh", "-c", wait]).stderr(Stdio::null()).spawn().unwrap();
    wait_for(&stage.project.join("began"));
    // A failed `close` is how a process asks to be enrolled.
    let work = format!("import os; os.closerange(900, 901); os.system('cp text.md {CANARY}')");
    assert!(Command::new("python3").args(["-c", &work]).current_dir(&vault).status().unwrap().success());
    fs::write(stage.project.join("go"), "").unwrap();
    assert!(job.wait().unwrap().success());
    let seen = format!("{} {}", stage.ask("ps"), stage.ask("files --all"));
    assert!(seen.contains("began") && !seen.contains(CANARY), "{seen}");
}

#[test]
fn a_program_that_gains_privilege_is_not_followed() {
    let stage = Stage::new(Way::Sudo { use_pty: false });
    let vault = vault(&stage);
    fs::write(vault.join("job"), format!("cp link/text.md link/{CANARY}; exit 3")).unwrap();
    assert_eq!(stage.shell("$RUN sudo sh link/job").status.code(), Some(3));
    let (processes, files) = (stage.ask("ps"), stage.ask("files --all"));
    assert!(!format!("{processes} {files}").contains(CANARY), "{processes} {files}");
    assert_eq!(processes["gaps"][0]["kind"], "privileged_program");
}

#[test]
fn the_gap_lasts_as_long_as_the_program_or_any_of_its_descendants() {
    let stage = Stage::new(Way::Sudo { use_pty: false });
    // Each job's words give no sign of whether it stays.
    fs::write(stage.home.join("brief"), "for i in 1 2 3; do sleep 0.01 & done; wait").unwrap();
    let stay = |until: &str| {
        format!("setsid -f sh -c 'timeout 20 sh -c \"until [ -e {until} ]; do sleep 0.01; done\"' >&- 2>&-")
    };
    fs::write(stage.home.join("lingering"), stay("go")).unwrap();
    fs::write(stage.home.join("surviving"), stay("over")).unwrap();
    let work = "sudo sh ../brief; sudo sh ../lingering; sleep 0.2; touch go; sleep 1; sudo sh ../surviving";
    stage.printed(&format!("$RUN sh -c '{work}'"));
    fs::write(stage.project.join("over"), "").unwrap();

    let answer = stage.ask("ps");
    let rows = answer["processes"].as_array().unwrap();
    let row = |last: &str| rows.iter().find(|row| row["argv"].as_array().unwrap().last().unwrap() == last).unwrap();
    let time = |value: &Value| value.as_str().unwrap().to_owned();
    let until = |job| &row(job)["unfollowed"]["to"];
    assert!(time(until("../brief")) <= time(&row("../lingering")["started"]), "{answer}");
    assert!(time(until("../lingering")) >= time(&row("go")["started"]), "{answer}");
    assert!(time(until("../lingering")) <= time(&row("../surviving")["started"]), "{answer}");
    assert!(until("../surviving").is_null() && row("../surviving")["exit_code"] == 0, "{answer}");
    assert_eq!(rows.iter().filter(|row| row["unfollowed"].is_object()).count(), 3);
    assert!(!answer.to_string().contains("timeout"), "{answer}");
    assert_eq!(answer["gaps"][0]["count"], 3);
}

/// The copy runs as `OTHER_USER`. False if its file system would not allow that.
fn copy_as_set_id(program: &str, copy: &Path) -> bool {
    assert!(Command::new("cp").arg(program).arg(copy).status().unwrap().success());
    chown(copy, Some(OTHER_USER), Some(USER)).unwrap();
    fs::set_permissions(copy, fs::Permissions::from_mode(0o4550)).unwrap();
    !statvfs(copy).unwrap().flags().contains(FsFlags::ST_NOSUID)
}

#[test]
fn a_set_id_program_of_any_name_hides_nothing_once_it_has_ended() {
    let stage = Stage::new(Way::OnlyProvtrace);
    if !copy_as_set_id("/usr/bin/true", &stage.home.join("unheard-of")) {
        return eprintln!("skipped: the temporary folder is mounted nosuid");
    }
    let test = "import unittest\nclass T(unittest.TestCase):\n def test(self): assert False\n";
    fs::write(stage.project.join("test_a.py"), test).unwrap();
    fs::write(stage.home.join("claims"), r#"{"kind": "tests", "passed": true}"#).unwrap();
    for (work, result) in
        [("../unheard-of; python3 -m unittest", "mismatch"), ("python3 -m unittest; ../unheard-of", "cant_check")]
    {
        let done = stage.shell(&format!("$RUN sh -c '{work}'; provtrace check --claims ../claims --format json"));
        let answer: Value = serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{}", stderr(&done)));
        assert_eq!(answer["claims"][0]["result"], result, "{work}: {answer}");
        let gap = &answer["gaps"][0];
        assert!(gap["to"].is_string() && gap["detail"].as_str().unwrap().contains("`unheard-of`"), "{gap}");
    }
}

#[test]
fn a_failure_accuses_nobody_if_sudo_may_have_run_it_again() {
    let stage = Stage::new(Way::Sudo { use_pty: false });
    let test = "import os, unittest\nclass T(unittest.TestCase):\n def test(self): assert os.getuid() == 0\n";
    fs::write(stage.project.join("test_root.py"), test).unwrap();
    fs::write(stage.home.join("claims"), r#"{"kind": "tests", "passed": true}"#).unwrap();
    for (work, result) in [
        ("python3 -m unittest; sudo sh -c 'python3 -B -m unittest'", "cant_check"),
        ("sudo sh -c true; python3 -m unittest", "mismatch"),
    ] {
        let done = stage.shell(&format!(r#"$RUN sh -c "{work}"; provtrace check --claims ../claims --format json"#));
        let answer: Value = serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{}", stderr(&done)));
        assert_eq!(answer["claims"][0]["result"], result, "{work}: {answer}");
    }
}

#[test]
fn a_file_is_judged_as_sudo_left_it() {
    let stage = Stage::new(Way::Sudo { use_pty: false });
    let script = r#"seq 3 > k.txt; printf 'n\na\n' > t.csv; sleep 0.3
        sudo sh -c 'seq 5 > k.txt; echo b >> t.csv; echo TODO > new.txt'; sleep 0.05
        say() { echo "{$1, \"at\": \"$(date -u +%FT%T.%NZ)\"}" >> ../claims; }
        for n in 3 5; do say '"kind": "property", "paths": ["k.txt"], "lines": '$n; done
        say '"kind": "property", "paths": ["t.csv"], "rows": 2'
        say '"kind": "search", "pattern": "TODO", "count": 0'
        provtrace check --claims ../claims --format json > ../live"#;
    fs::write(stage.home.join("work"), script).unwrap();
    stage.shell("$RUN sh ../work; provtrace check --claims ../claims --format json > ../closed");
    let results = |name: &str| -> Vec<Value> {
        let answer: Value = serde_json::from_slice(&fs::read(stage.home.join(name)).unwrap()).unwrap();
        answer["claims"].as_array().unwrap().iter().map(|claim| claim["result"].clone()).collect()
    };
    assert_eq!(results("closed"), ["mismatch", "matches", "matches", "mismatch"]);
    assert_eq!(results("live")[..3], ["mismatch", "matches", "matches"]);
}

#[test]
fn a_signal_is_passed_on_only_if_the_user_could_send_it() {
    let stage = Stage::new(Way::OnlyProvtrace);
    if !copy_as_set_id("/usr/bin/setpriv", &stage.project.join("become")) {
        return eprintln!("skipped: the temporary folder is mounted nosuid");
    }
    let script = format!("$RUN ./become --reuid={OTHER_USER} sh -c 'echo $PPID; until [ -e go ]; do sleep 0.01; done'");
    let mut job = stage.command(&["sh", "-c", &script]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let relay = BufReader::new(job.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    kill(Pid::from_raw(relay.parse().unwrap()), Signal::SIGTERM).unwrap();
    crate::stage::wait_until("the signal was taken", || {
        let relay = procfs::process::Process::new(relay.parse().unwrap()).and_then(|relay| relay.status());
        relay.map_or(true, |status| status.shdpnd == 0 && status.state.starts_with('S'))
    });
    fs::write(stage.project.join("go"), "").unwrap();
    assert!(job.wait().unwrap().success());
    assert_eq!(stage.newest_record().metadata().unwrap().uid(), USER);
}
