//! Random programs are really executed, and their record is held against a model and against the disk.
//!
//! `PROVTRACE_TEST_SEEDS=FIRST..END` chooses the programs.

mod cases;
mod compare;
mod generate;
mod model;
mod program;
mod tree;

use std::ops::Range;

use provtrace::record::Note;

use self::generate::generate;
use self::program::{ORIGINALS, execute, listing};
use crate::stage::{Stage, await_survey, play_on};
use crate::sys::{apart, join, spawn};

/// How many programs run side by side.
const LANES: usize = 3;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("PROVTRACE_TEST_SEEDS") else { return 0..200 };
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.filter(|range| !range.is_empty()).expect("PROVTRACE_TEST_SEEDS is a range such as 0..10000")
}

#[test]
fn random_programs_agree_with_the_model_and_the_disk() {
    let prepare = |stage: &mut Stage| {
        for seed in seeds() {
            ORIGINALS.iter().for_each(|name| _ = stage.file(&format!("{seed}/{name}"), name));
        }
    };
    let run = play_on(prepare, || {
        await_survey();
        let workspace = std::env::current_dir().unwrap();
        let play = |seed: u64| apart(|| execute(&generate(seed).0, &workspace.join(seed.to_string())));
        let lanes: [_; LANES] = std::array::from_fn(|lane| spawn(|| seeds().skip(lane).step_by(LANES).for_each(play)));
        lanes.into_iter().for_each(join);
    });
    let is_hashed =
        |note: &&Note| matches!(note, Note::Initial { path, content: Some(_), .. } if path.0.contains(&b'/'));
    let hashed = run.record.notes.iter().filter(is_hashed).count();
    assert_eq!(hashed, seeds().count() * ORIGINALS.len(), "the survey never hashed every file");
    let recorded = compare::Recorded::new(&run);
    let disagreement = |seed| {
        let (program, model) = generate(seed);
        let faults = recorded.faults(seed, &model);
        (!faults.is_empty()).then(|| (seed, faults.join("\n"), listing(&program, 2)))
    };
    let mut failures: Vec<_> = seeds().filter_map(disagreement).collect();
    failures.sort_by_key(|(_, _, program)| program.len());
    for (rank, (seed, faults, program)) in failures.iter().enumerate().take(20) {
        eprintln!("seed {seed}:\n{faults}\n{}", if rank < 3 { program } else { "" });
    }
    assert!(failures.is_empty(), "{} of {} programs disagree", failures.len(), seeds().count());
    assert_eq!(run.complete().changed_outside(), "");
}
