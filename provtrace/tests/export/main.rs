//! Real records, exported and then read by each format's own library.
//! Needs root, and the readers in `requirements.txt`: `scripts/test` sees to both.

use std::path::Path;
use std::process::Command;

#[test]
fn each_export_passes_its_reader() {
    let python = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("export-readers/bin/python");
    let output = Command::new(&python)
        .args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/export/test_readers.py")])
        .env("PROVTRACE", env!("CARGO_BIN_EXE_provtrace"))
        .output()
        .unwrap_or_else(|error| panic!("cannot run {}, which scripts/test installs: {error}", python.display()));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
