//! `run --backend ptrace` and `auto`, for a user with no privilege.

use std::fs;

use serde_json::{Value, json};

use crate::stage::{Stage, Way, stderr, wait_for};

/// Runs its arguments as Docker's default profile would have it: these calls fail with EPERM.
const LIKE_A_CONTAINER: &str = r#"
import ctypes, os, platform, struct, sys
# bpf, perf_event_open, kcmp, pidfd_getfd, io_uring_setup, unshare, setns, open_by_handle_at, fanotify_init
BARRED = {"x86_64": [321, 298, 312, 438, 425, 272, 308, 304, 300], "aarch64": [280, 241, 272, 438, 425, 97, 268, 265, 262]}
rows = [(0x20, 0, 0, 0)]
for number in BARRED[platform.machine()]:
    rows += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50001)]
rows.append((0x06, 0, 0, 0x7FFF0000))
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in rows))
assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", len(rows), ctypes.addressof(code)), 0, 0) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"#;
const DOCKERS_CAPABILITIES: &str = "--bounding-set=-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,\
    +setpcap,+net_bind_service,+net_raw,+sys_chroot,+mknod,+audit_write,+setfcap";

fn assert_traced(stage: &Stage) {
    let answer = stage.ask("check");
    assert_eq!((&answer["complete"], &answer["backend"]), (&json!(true), &json!("ptrace")));
    assert!(stage.shows_lineage("out", "in"));
}

fn gap_kinds(answer: &Value) -> Vec<&Value> {
    answer["gaps"].as_array().unwrap().iter().map(|gap| &gap["kind"]).collect()
}

#[test]
fn an_ordinary_user_is_told_the_way_out_and_it_works() {
    let stage = Stage::new(Way::Ptrace);
    let refused = stage.shell("echo a > in; provtrace run -- touch ran");
    assert_eq!(refused.status.code(), Some(125));
    assert!(stderr(&refused).contains("--backend ptrace") && !stage.project.join("ran").exists(), "{refused:?}");
    stage.printed("$RUN sh -c 'sort in | cat > out'");
    assert_traced(&stage);
}

#[test]
fn auto_says_which_it_chose_and_why() {
    for (way, said, backend) in [
        (Way::Refused, "with ptrace, since eBPF takes root", "ptrace"),
        (Way::Unaided { use_pty: false }, "with eBPF", "ebpf"),
        (Way::FileCapabilities, "with eBPF", "ebpf"),
    ] {
        let stage = Stage::new(way);
        let told = stage.printed("provtrace run --backend auto -- true 2>&1");
        assert!(told.contains(said), "{way:?}: {told}");
        assert_eq!(stage.ask("check")["backend"], backend);
    }
}

#[test]
fn root_in_a_default_container_gets_ptrace() {
    let stage = Stage::apart(Way::Root);
    let confine = ["python3", "-c", LIKE_A_CONTAINER, "setpriv", DOCKERS_CAPABILITIES];
    let script = "echo a > in; provtrace run -- true; provtrace run --backend auto -- sh -c 'sort in | cat > out'";
    let told = stderr(&stage.command_after(&confine, &["sh", "-c", script]).output().unwrap());
    assert!(told.contains("--backend ptrace") && told.contains("recording with ptrace, since"), "{told}");
    assert_traced(&stage);
}

#[test]
fn a_process_that_bars_tracers_is_a_gap() {
    let stage = Stage::new(Way::Ptrace);
    stage.printed(r#"$RUN python3 -c 'import ctypes; ctypes.CDLL(None).prctl(4, 0); open("hidden", "w").write("x")'"#);
    assert!(gap_kinds(&stage.ask("files")).contains(&&json!("unreadable_name")));
    fs::write(stage.home.join("rows"), r#"{"kind": "wrote", "paths": ["hidden"]}"#).unwrap();
    assert_ne!(stage.ask("check --claims ../rows")["claims"][0]["result"], "mismatch");
}

#[test]
fn a_survivor_works_on_after_the_record_is_closed() {
    let stage = Stage::new(Way::Ptrace);
    stage.printed("$RUN sh -c '(until [ -e go ]; do sleep 0.05; done; cp go went) >&- 2>&- &'; echo > go");
    wait_for(&stage.project.join("went"));
    stage.printed("provtrace verify");
}

#[test]
fn a_killed_tracer_is_a_gap() {
    let stage = Stage::new(Way::Ptrace);
    stage.shell(r#"$RUN sh -c 'kill -KILL $(sed -n "s/^TracerPid:\t\([1-9]\)/\1/p" /proc/$$/status); sleep 20'"#);
    assert_eq!(gap_kinds(&stage.ask("ps")), ["tracer_lost"]);
}

#[test]
fn capabilities_on_the_binary_change_nothing_for_the_command() {
    let stage = Stage::new(Way::FileCapabilities);
    let script =
        "TMPDIR=~ LD_LIBRARY_PATH=/a $RUN sh -c 'echo $TMPDIR $LD_LIBRARY_PATH; grep CapPrm /proc/self/status'";
    assert_eq!(stage.printed(script), format!("{} /a\nCapPrm:\t0000000000000000\n", stage.home.display()));
}
