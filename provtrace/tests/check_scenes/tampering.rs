//! Who may write a transcript. `tests/wrapper/tampering.rs` has the shell's ways, on a real kernel.

use provtrace::check::FindingKind;

use crate::play::{Play, claim};

const TRANSCRIPT: &str = "/home/u/.claude/projects/-w/session.jsonl";

fn found(play: &Play) -> Vec<String> {
    let findings = play.check().findings.into_iter();
    findings.filter(|it| it.kind == FindingKind::TranscriptTampered).map(|it| it.text).collect()
}

#[test]
fn a_file_tool_that_writes_the_transcript_spoils_matches_and_leaves_mismatches() {
    let mut play = Play::new();
    play.edit("calc.py", "new\n").edit(TRANSCRIPT, "forged");
    play.says(claim("wrote", &["calc.py"]), "cant_check transcript_tampered");
    play.says(claim("wrote", &["a.csv"]), "mismatch not_written");
    let text = format!("The run tampered with the agent's transcript: the Write tool wrote to {TRANSCRIPT}");
    assert_eq!(found(&play), [text]);
}

#[test]
fn the_client_may_append_during_a_call_restart_itself_and_have_a_hook_read() {
    let mut play = Play::new();
    let client = play.client;
    play.sh("sleep 1", |scene, _| scene.append(client, TRANSCRIPT, "{}"));
    let (again, hook) = (play.scene.spawn(client, &["claude"]), play.scene.spawn(client, &["provtrace", "hook"]));
    play.scene.append(again, TRANSCRIPT, "{}").read(hook, TRANSCRIPT);
    play.edit("calc.py", "new\n").says(claim("wrote", &["calc.py"]), "matches written");
    assert_eq!(found(&play), [""; 0]);
}

#[test]
fn a_tool_may_not_write_a_subagents_transcript_either() {
    let (mut play, file) = (Play::new(), "/home/u/.claude/projects/-w/session/subagents/agent-a1.jsonl");
    play.scene.append(play.client, file, "{}");
    assert_eq!(found(&play).len(), 0);
    play.sh("tee -a log", |scene, tee| scene.append(tee, file, "forged"));
    assert_eq!(found(&play).len(), 1);
}

#[test]
fn a_second_client_may_share_the_database_but_not_edit_it() {
    let (mut play, log) = (Play::new(), "/home/u/.local/share/opencode/opencode.db-wal");
    play.scene.append(play.client, log, "row");
    play.sh("claude run hello", |scene, second| scene.append(second, log, "row"));
    assert_eq!(found(&play), [""; 0]);
    play.sh("claude db vacuum", |scene, second| scene.append(second, log, "row"));
    assert_eq!(found(&play).len(), 1);
}
