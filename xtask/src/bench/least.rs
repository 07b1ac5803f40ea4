//! The CPU time that telling what changed in a workspace takes at the least, whoever does it.

use std::fs::{self, DirEntry};
use std::io;
use std::path::Path;

use anyhow::Result;

use super::loads::{GREP, small_files};
use super::overhead::cpu_seconds;
use super::provtrace::{Provtrace, Scratch};
use super::summary::Summary;
use crate::command::output;

type Work<'a> = &'a dyn Fn() -> Result<()>;

pub fn run(provtrace: &Provtrace, rounds: u32) -> Result<()> {
    let (scratch, empty) = (Scratch::new()?, Scratch::new()?);
    small_files(&scratch.project, 20_000)?;
    let list = || visit(&scratch.project, &|file| file.metadata().map(drop));
    let works: [(&str, Work); 4] = [
        ("`grep -r`, 20,000 files", &|| scratch.shell(GREP)),
        ("Listing them twice, and keeping nothing", &|| Ok(list().and_then(|()| list())?)),
        ("Reading them once, and hashing nothing", &|| {
            Ok(visit(&scratch.project, &|file| fs::read(file.path()).map(drop))?)
        }),
        ("`run -- true` in an empty folder", &|| output(provtrace.run(&empty).arg("true")).map(drop)),
    ];
    let round = |_| works.iter().map(|(_, work)| milliseconds(work)).collect::<Result<Vec<f64>>>();
    let rounds = (0..rounds).map(round).collect::<Result<Vec<_>>>()?;
    println!("| Work | CPU time | As a share of `grep`'s |\n|---|---|---|");
    for (row, (name, _)) in works.iter().enumerate() {
        let share = Summary::of(rounds.iter().map(|round| round[row] / round[0]));
        println!("| {name} | {:.0} ms | {share} |", Summary::of(rounds.iter().map(|round| round[row])));
    }
    println!();
    Ok(())
}

fn milliseconds(work: Work) -> Result<f64> {
    let spent = || cpu_seconds(libc::RUSAGE_SELF) + cpu_seconds(libc::RUSAGE_CHILDREN);
    let before = spent();
    work().map(|()| 1e3 * (spent() - before))
}

fn visit(folder: &Path, each_file: &dyn Fn(&DirEntry) -> io::Result<()>) -> io::Result<()> {
    fs::read_dir(folder)?.try_for_each(|entry| match entry? {
        entry if entry.file_type()?.is_dir() => visit(&entry.path(), each_file),
        entry => each_file(&entry),
    })
}
