//! Pruning, help, completions, the man page, colour, progress and closed pipes.

use serde_json::json;

use crate::stage::{Stage, Way, stderr};

#[test]
fn prune_spares_the_newest_the_young_and_those_placed_by_the_user() {
    let stage = Stage::new(Way::Root);
    stage.printed("provtrace run -o ../mine -- true; for i in 1 2 3; do provtrace run --task $i -- true; done");
    assert_eq!(stage.ask("prune")["removed"], json!([]));
    stage.printed("touch -d '40 days ago' ../mine ~/.local/state/provtrace/*");
    assert_eq!(stage.ask("prune --dry-run")["removed"].as_array().unwrap().len(), 2);
    assert!(stage.printed("provtrace prune").contains("Removed 2 records"));
    let left = stage.ask("list");
    assert_eq!(
        left["records"].as_array().unwrap().iter().map(|it| it["task"].clone()).collect::<Vec<_>>(),
        [json!("3"), json!(null)]
    );
}

#[test]
fn prune_spares_a_live_record_and_takes_a_records_transcripts_with_it() {
    let stage = Stage::new(Way::Root);
    stage.printed("$RUN true");
    let copies = stage.newest_record().with_extension("provtrace.transcripts");
    std::fs::create_dir_all(copies.join("session")).unwrap();
    let pruned = stage.printed("$RUN provtrace prune --older-than 0 --keep 0");
    assert!(pruned.contains("Removed 1 record") && !copies.exists(), "{pruned}");
    let sandboxed = stage.printed("$RUN unshare -pf --mount-proc provtrace prune --older-than 0 --keep 0 2>&1");
    assert!(sandboxed.contains("Removed 1 record") && !sandboxed.contains("restored"), "{sandboxed}");
    assert!(stage.printed("mkdir below; cd below; provtrace list").contains("prune --older-than 0"));
}

#[test]
fn help_completions_and_the_man_page_know_the_commands() {
    let stage = Stage::new(Way::Root);
    assert!(stage.printed("provtrace why --help").contains("provtrace why report.csv"));
    let completed = "source <(provtrace completions bash); COMP_WORDS=(provtrace timel) COMP_CWORD=1; _provtrace provtrace timel provtrace; echo $COMPREPLY";
    assert_eq!(stage.printed(completed), "timeline\n");
    let page = stage.printed("provtrace man");
    assert!(page.contains(".SH \"PROVTRACE CHECK\"") && page.contains(r"\-\-strict"), "{page}");
    assert!(page.contains("EXIT STATUS"), "{page}");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let stage = Stage::new(Way::Root);
    stage.printed("$RUN true");
    let closed =
        "python3 -c 'import os, sys; r, w = os.pipe(); os.close(r); os.dup2(w, 1); os.execvp(\"provtrace\", sys.argv)'";
    let exports = ["prov", "in-toto", "otlp", "dot", "jsonl"].map(|format| format!("export --format {format}"));
    let others =
        ["ps", "files --all --format json", "check", "list", "timeline", "report -o -", "man", "completions zsh"];
    for command in exports.iter().map(String::as_str).chain(others) {
        let done = stage.shell(&format!("{closed} {command}"));
        assert_eq!((done.status.code(), stderr(&done)), (Some(0), String::new()), "{command}");
    }
}

#[test]
fn a_terminal_gets_colour_unless_told_otherwise_and_progress_on_slow_work() {
    let stage = Stage::new(Way::Root);
    stage.printed(r#"$RUN true; echo '{"kind": "wrote", "paths": ["out"]}' > ../rows; mkfifo ../slow"#);
    let on_terminal = |before: &str, rows: &str| {
        let spawn = "python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])'";
        stage.printed(&format!("{before} TERM=xterm {spawn} provtrace check --claims {rows}"))
    };
    assert!(on_terminal("", "../rows").contains("\x1b["));
    let plain = on_terminal("NO_COLOR=1", "../rows");
    assert!(plain.contains("Doesn't match") && !plain.contains("\x1b[0m"), "{plain}");
    assert!(on_terminal("(exec > ../slow; sleep 3; cat ../rows) &", "../slow").contains("Working"));
}
