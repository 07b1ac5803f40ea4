//! `files`, `why` and `ps`, as a user runs them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::{Value, json};

use crate::stage::{Played, play};
use crate::sys::*;

fn answer(run: &Played, words: &[&str]) -> Value {
    serde_json::from_slice(&run.ask(&[words, &["--format", "json"]].concat()).stdout).unwrap()
}

fn shown(run: &Played, words: &[&str]) -> String {
    String::from_utf8(run.ask(words).stdout).unwrap()
}

#[test]
fn files_lists_the_workspace_and_keeps_odd_names_harmless() {
    let run = play(|| {
        derive("a", OsStr::from_bytes(b"bad\xff\x1b[2J"));
        derive("a", "../elsewhere");
    });
    let files = answer(&run, &["files"]);
    assert_eq!([&files["schema"], &files["complete"], &files["gaps"]], [&json!(1), &json!(true), &json!([])]);
    let [input, odd] = &files["files"].as_array().unwrap()[..] else { panic!("{files}") };
    assert_eq!([&input["path"], &input["access"]], [&json!(run.workspace.join("a")), &json!(["opened", "read"])]);
    assert!(input.get("path_base64").is_none() && odd["path_base64"].is_string());
    let text = "Changed:\n  wrote created  bad\u{fffd}\\u{1b}[2J\n\nOnly read, run or listed:\n  read  a\n";
    assert_eq!(shown(&run, &["files"]), text);
    assert!(shown(&run, &["files", "--all"]).contains("elsewhere"));
}

#[test]
fn why_gives_each_source_with_its_version() {
    let run = play(|| {
        derive("a", "middle");
        derive("middle", "out");
        derive("b", "middle");
    });
    let why = answer(&run, &["why", "out"]);
    let inside =
        why["sources"].as_array().unwrap().iter().filter(|it| it["path"].as_str().unwrap().contains("/project/"));
    let source = |name, current| json!({"path": run.workspace.join(name), "version": 1, "current": current});
    assert_eq!(inside.cloned().collect::<Vec<_>>(), [source("a", true), source("middle", false)]);
    assert_eq!(why["author"]["kind"], "command");

    let unknown = run.ask(&["why", "absent"]);
    assert_eq!(unknown.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&unknown.stderr).contains("knows no file absent"));
}

#[test]
fn why_draws_a_tree_both_ways_and_looks_through_files_outside() {
    let run = play(|| {
        derive("a", "../scratch");
        derive("../scratch", "middle");
        derive("middle", "left");
        apart(|| append("right", std::fs::read("b").unwrap()));
        apart(|| append("right", std::fs::read("middle").unwrap()));
        apart(|| append("tmp", ["left", "right"].map(|name| std::fs::read(name).unwrap()).concat()));
        std::fs::rename("tmp", "out").unwrap();
    });
    let drawn = |words: &[&str]| {
        let text = shown(&run, &[&["why"], words].concat());
        let lines = text.lines().take_while(|line| !line.is_empty());
        let end = |line: &str| ["see above", "…"].into_iter().find(|end| line.ends_with(end)).unwrap_or("");
        let name = |line: &str| line.split([':', '(']).next().unwrap().trim_end().to_owned();
        lines.map(|line| format!("{} {}", name(line), end(line)).trim_end().to_owned()).collect::<Vec<_>>()
    };
    let back = ["out", "├─ left", "│  └─ middle", "│     └─ a", "└─ right", "   ├─ b", "   └─ middle see above"];
    assert_eq!(drawn(&["out"]), back);
    assert_eq!(drawn(&["out", "--depth", "1"]), ["out", "├─ left …", "└─ right …"]);
    assert_eq!(
        drawn(&["a", "--forward"]),
        ["a", "└─ middle", "   ├─ left", "   │  └─ out", "   └─ right", "      └─ out"]
    );
    assert!(drawn(&["middle", "--all"]).iter().any(|line| line.ends_with("/scratch")));
    let fed = answer(&run, &["why", "left", "--forward"])["fed"].clone();
    assert_eq!(fed, json!([{"path": run.workspace.join("out"), "version": 1, "current": true}]));
}

#[test]
fn ps_shows_real_statuses() {
    let run = play(|| _ = status_of(spawn(|| _ = call!(SYS_exit_group, 9))));
    let ps = answer(&run, &["ps"]);
    let rows: Vec<_> =
        ps["processes"].as_array().unwrap().iter().map(|it| json!([it["id"], it["parent"], it["exit_code"]])).collect();
    assert_eq!(rows, [json!([0, null, 0]), json!([1, 0, 0]), json!([2, 1, 9])]);
    assert_eq!(ps["processes"][2]["argv"], ps["processes"][0]["argv"]);
    assert!(shown(&run, &["ps"]).ends_with("exit 9         (fork)\n"));
}

#[test]
fn the_first_object_that_is_tried_is_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = std::process::Command::new(crate::stage::binary());
    run.args(["-v", "run", "-o", "record", "--", "true"]).current_dir(&folder).env("XDG_STATE_HOME", folder.path());
    let log = String::from_utf8(run.env_remove("SUDO_UID").output().unwrap().stderr).unwrap();
    let types = std::fs::read(provtrace::probe::BTF_PATH).unwrap();
    let btf = provtrace::probe::btf::Btf::parse(&types).unwrap();
    let has_cast = btf.function_id("bpf_rdonly_cast").is_some();
    let tried: Vec<_> = log.lines().filter_map(|line| line.split_once("loading the ")).map(|(_, name)| name).collect();
    assert_eq!(tried, [if has_cast { "direct probes" } else { "portable probes" }], "{log}");
    // Only early Linux 7 has cookies and cannot share one program, and it attaches copies.
    let attached = Vec::from_iter(log.lines().filter_map(|line| line.split_once("attaching ")?.1.split_once(" to ")));
    let has_copies = attached.iter().filter(|(_, point)| *point == "sys_enter").count() > 1;
    let is_shared = btf.offset("bpf_raw_tp_link.cookie").is_some() && !has_copies;
    assert!(attached.len() >= 5 && attached.iter().all(|(program, _)| (*program == "on_any") == is_shared), "{log}");
}
