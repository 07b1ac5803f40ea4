//! The recorder that needs no privilege must pass the same tests, and declare what it cannot see.

use std::process::Command;
use std::{env, fs};

use crate::stage::{UNDER_PTRACE, play_on};

/// They test the probes' own limits, or what only the probes can follow.
const FOR_THE_PROBES: [&str; 7] = [
    "loss::",
    "names::odd_long_and_deep_names_are_exact",
    "uring::operations",
    "uring::registered_files",
    "uring::a_skipped_completion",
    "uring::a_file_opened_straight",
    "uring::an_overflowing",
];

#[test]
fn the_other_tests_pass_too() {
    let skipped = FOR_THE_PROBES.into_iter().chain(["ptrace"]);
    let mut again = Command::new(env::current_exe().unwrap());
    let done = again.args(skipped.map(|name| format!("--skip={name}"))).env(UNDER_PTRACE, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&done.stdout);
    assert!(done.status.success(), "{printed}");
    assert!(printed.contains("random_programs_agree_with_the_model_and_the_disk ... ok"), "{printed}");
}

#[test]
fn a_path_too_long_for_proc_is_a_gap() {
    let dive = || {
        for _ in 0..20 {
            fs::create_dir("x".repeat(250)).unwrap();
            env::set_current_dir("x".repeat(250)).unwrap();
        }
        fs::write("f", "deep").unwrap();
    };
    let run = play_on(|_| (), dive);
    assert!(!run.graph.gaps.is_empty() && run.gap_kinds().iter().all(|&kind| kind == "path_cut"));
}
