//! How long a user waits for the command to start, and then for the verdict.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;

use super::loads::small_files;
use super::provtrace::{Provtrace, Scratch};
use super::summary::Summary;
use crate::command::output;

const COMMIT: &str =
    "git init -q; git add .; git -c user.name=bench -c user.email= -c gc.auto=0 commit -qm start --allow-empty; sync";
/// For about this long after one run's probes go, the kernel makes the next wait to attach.
const DETACHING: Duration = Duration::from_millis(200);
/// The demo's agent leaves a transcript with claims to judge.
const COMMAND: &str = "date +%s%N; python3 ../agent.py ../claude >/dev/null; date +%s%N";

pub fn run(provtrace: &Provtrace, rounds: u32) -> Result<()> {
    println!("| Files in the repository | Until the command starts | From its end to the verdict |\n|---|---|---|");
    for files in [0, 100_000] {
        let scratch = Scratch::new()?;
        scratch.shell("cp -r \"$CHECKOUT/fixtures/demo/.\" ..")?;
        small_files(&scratch.project, files)?;
        scratch.shell(COMMIT)?;
        let once = |_| -> Result<[f64; 2]> {
            scratch.shell("rm -rf ../claude; git clean -fdq")?;
            let called = now();
            let printed = output(provtrace.run(&scratch).args(["sh", "-c", COMMAND]))?;
            let (answered, times) = (now(), printed.lines().map(str::parse).collect::<Result<Vec<f64>, _>>()?);
            provtrace.events(&scratch, 100)?;
            Ok([times[0] - called, answered - times[1]].map(|nanoseconds| nanoseconds / 1e6))
        };
        let waits: Vec<_> = (0..rounds).map(once).collect::<Result<_>>()?;
        let [before, after] = [0, 1].map(|side| Summary::of(waits.iter().map(|wait| wait[side])));
        println!("| {files} | {before:.0} ms | {after:.0} ms |");
    }
    let scratch = Scratch::new()?;
    let idle = |_| {
        std::thread::sleep(DETACHING);
        let called = now();
        output(provtrace.run(&scratch).arg("true")).map(|_| (now() - called) / 1e6)
    };
    let idle: Vec<f64> = (0..rounds).map(idle).collect::<Result<_>>()?;
    println!("\nAll of `run -- true` takes {:.0} ms.\n", Summary::of(idle));
    Ok(())
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as f64
}
