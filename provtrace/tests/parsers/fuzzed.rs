//! Replays the fuzzers' seeds, and each input that once broke a reader, through the fuzz targets themselves.

use std::panic::catch_unwind;
use std::path::Path;

use crate::{seeds, targets};

macro_rules! replay {
    ($($target:ident)*) => {
        const TARGETS: &[&str] = &[$(stringify!($target)),*];
        $(
            #[test]
            fn $target() {
                replay(stringify!($target), targets::$target);
            }
        )*
    };
}

replay!(
    atif btf claude codex copilot database documents gemini git_folder git_index hook_input media opencode
    opencode_database packed_table pi policy prose record_bytes record_payloads rows runner_output secrets settings
    shell table workbook
);

fn replay(name: &str, target: fn(&[u8]) -> bool) {
    let seeds = seeds::of(name);
    let accepted = seeds.iter().filter(|seed| target(seed)).count();
    assert!(2 * accepted > seeds.len(), "only {accepted} of {} seeds get past the reader's first checks", seeds.len());
    assert!(!target(b"\0"));
    for (path, bytes) in seeds::kept(name) {
        assert!(catch_unwind(|| target(&bytes)).is_ok(), "{}", path.display());
    }
}

#[test]
fn every_target_and_kept_input_is_replayed() {
    for folder in ["../fuzz/fuzz_targets", "../fixtures/fuzzed"] {
        for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap() {
            let path = entry.unwrap().path();
            assert!(TARGETS.iter().any(|name| path.file_stem().unwrap() == *name), "{}", path.display());
        }
    }
}
