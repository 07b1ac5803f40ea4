use serde_json::{Value, json};

use crate::stage::{Stage, Way};

/// The exit code, each check's result, and whether `proven` is within reach.
fn diagnosis(stage: &Stage, prefix: &str) -> Value {
    let done = stage.shell(&format!("{prefix} provtrace doctor --format json"));
    let answer: Value = serde_json::from_slice(&done.stdout).unwrap();
    let results: Value = answer["checks"].as_array().unwrap().iter().map(|check| check["result"].clone()).collect();
    json!([done.status.code(), results, answer["levels"][2]["available"]])
}

#[test]
fn the_self_test_decides_whether_anything_can_be_proven() {
    let stage = Stage::new(Way::Sudo { use_pty: true });
    assert_eq!(diagnosis(&stage, "sudo"), json!([0, ["ok", "ok", "ok", "ok"], true]));
    assert_eq!(diagnosis(&stage, ""), json!([0, ["ok", "ok", "ok", "skipped"], null]));
    assert_eq!(diagnosis(&stage, "PATH=../../bin"), json!([1, ["ok", "ok", "failed", "skipped"], false]));
    assert!(stage.printed("sudo provtrace doctor").contains("✓ proven"));

    let powerless_root = diagnosis(&Stage::new(Way::Root), "setpriv --bounding-set=-all");
    assert_eq!(powerless_root, json!([1, ["ok", "ok", "ok", "failed"], false]));
}

#[test]
fn a_kernel_with_an_old_number_passes_if_the_probes_load() {
    let stage = Stage::new(Way::Root);
    assert!(stage.printed("setarch --uname-2.6 provtrace doctor").contains("✓ kernel     Linux 2.6."));
    let unprivileged = diagnosis(&Stage::new(Way::Sudo { use_pty: true }), "setarch --uname-2.6");
    assert_eq!(unprivileged, json!([0, ["skipped", "ok", "ok", "skipped"], null]));
}

#[test]
fn ptrace_is_tried_unless_the_probes_work() {
    assert_eq!(Stage::new(Way::Root).ask("doctor")["ptrace"], json!(null));
    let stage = Stage::new(Way::Ptrace);
    assert_eq!(
        (stage.ask("doctor")["ptrace"]["result"].take(), stage.ask("list")["records"].take()),
        (json!("ok"), json!([]))
    );
    // A process has only one tracer.
    assert!(stage.printed("$RUN provtrace doctor").contains("✗ ptrace"));
}
