//! Compares bare and recorded runs, interleaved.

mod loads;
mod summary;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use self::loads::{LOADS, Load};
use self::summary::Summary;

#[derive(clap::Args)]
pub struct Options {
    /// Measure this binary, and build none
    #[arg(long, value_name = "FILE")]
    bin: Option<PathBuf>,
    /// How many pairs of runs each load gets
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Take only the loads whose name holds this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
}

/// The seconds that one run took.
struct Timing {
    /// Within the command.
    inside: f64,
    whole: f64,
    /// Of the command and all provtrace's processes.
    cpu: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let loads: Vec<&Load> = LOADS.iter().filter(|load| load.name.contains(&options.only)).collect();
    ensure!(!loads.is_empty(), "no load has {:?} in its name", options.only);
    let binary = options.bin.clone().map_or_else(build, Ok)?.canonicalize().context("cannot find the binary")?;
    // SAFETY: the call takes no arguments.
    if unsafe { libc::geteuid() } != 0 {
        // Once for all, so that no figure includes sudo.
        let mut sudo = Command::new("sudo");
        sudo.arg(std::env::current_exe()?).args(["bench", "--only", &options.only, "--bin"]).arg(binary);
        ensure!(sudo.arg(format!("--rounds={}", options.rounds)).status()?.success(), "the benchmark failed");
        return Ok(());
    }
    println!(
        "Recorded over bare: the median of {} pairs, with the quartiles. Every record is complete.\n",
        options.rounds
    );
    println!("| Load | Bare | Inside the command | CPU time, provtrace's included | Around the command |");
    println!("|---|---|---|---|---|");
    for load in loads {
        compare(load, &binary, options.rounds).context(load.name)?;
    }
    Ok(())
}

fn build() -> Result<PathBuf> {
    let target = crate::root().join("target");
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--locked", "--package", "provtrace", "--target-dir"]).arg(&target);
    ensure!(cargo.current_dir(crate::root()).status()?.success(), "the build failed");
    Ok(target.join("release/provtrace"))
}

fn compare(load: &Load, binary: &Path, rounds: u32) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (project, record) = (scratch.path().join("project"), scratch.path().join("record"));
    std::fs::create_dir(&project)?;
    (load.lay_out)(&project)?;
    let bare = || time(&mut Command::new("env"), load, &project);
    let recorded = || -> Result<Timing> {
        let mut provtrace = Command::new(binary);
        provtrace.args(["run", "-o"]).arg(&record).arg("--").env("XDG_STATE_HOME", scratch.path());
        let timing = time(provtrace.env_remove("SUDO_UID"), load, &project)?;
        ensure_complete(binary, &record)?;
        Ok(timing)
    };

    bare().context("the warm-up")?;
    // The order alternates, so that neither side always finds the caches as the other left them.
    let pair = |round| {
        if round % 2 == 0 { Ok((bare()?, recorded()?)) } else { recorded().and_then(|first| Ok((bare()?, first))) }
    };
    let pairs: Vec<(Timing, Timing)> = (0..rounds).map(pair).collect::<Result<_>>()?;

    let over =
        |figure: fn(&Timing, &Timing) -> f64| Summary::of(pairs.iter().map(|(bare, recorded)| figure(bare, recorded)));
    let bare = over(|bare, _| bare.inside * 1e3).median;
    let around = over(|_, recorded| (recorded.whole - recorded.inside) * 1e3);
    let (inside, cpu) =
        (over(|bare, recorded| recorded.inside / bare.inside), over(|bare, recorded| recorded.cpu / bare.cpu));
    println!("| {} | {bare:.0} ms | {inside:.2} | {cpu:.2} | {around:.0} ms |", load.name);
    Ok(())
}

fn time(prefix: &mut Command, load: &Load, project: &Path) -> Result<Timing> {
    let script = format!("set -e; start=$(date +%s%N); ({}) >/dev/null; echo $(($(date +%s%N) - start))", load.command);
    let (cpu_before, began) = (children_cpu(), Instant::now());
    let done = prefix.args(["sh", "-c", &script]).current_dir(project).stdin(Stdio::null()).output()?;
    let (whole, cpu) = (began.elapsed().as_secs_f64(), children_cpu() - cpu_before);
    ensure!(done.status.success(), "{}: {}", done.status, String::from_utf8_lossy(&done.stderr));
    Ok(Timing { inside: String::from_utf8(done.stdout)?.trim().parse::<f64>()? / 1e9, whole, cpu })
}

fn ensure_complete(binary: &Path, record: &Path) -> Result<()> {
    let mut ps = Command::new(binary);
    let done = ps.arg("ps").arg(record).args(["--format", "json"]).env_remove("SUDO_UID").output()?;
    let answer: serde_json::Value = serde_json::from_slice(&done.stdout).context("`provtrace ps` gave no answer")?;
    ensure!(answer["complete"] == true, "the record is incomplete: {}", answer["gaps"]);
    Ok(())
}

fn children_cpu() -> f64 {
    // SAFETY: all zeroes are a valid `rusage`, and the pointer outlives the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}
