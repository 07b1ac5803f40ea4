//! Runs `test_ci.py`, whose readers of SARIF, JUnit, Markdown and YAML are independent of ours. Needs root.

use std::path::Path;
use std::process::Command;

#[test]
fn reports_action_and_moved_records() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let python = target.join("ci-readers/bin/python");
    assert!(python.exists(), "the readers are not installed: run scripts/test");
    let mut tests = Command::new(python);
    tests.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ci/test_ci.py"), "-v"]);
    tests.env("PROVTRACE", env!("CARGO_BIN_EXE_provtrace")).env("ACTIONLINT", target.join("actionlint/bin/actionlint"));
    assert!(tests.status().unwrap().success());
}
