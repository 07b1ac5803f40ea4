//! Measures what recording and checking cost. `docs/performance.md` holds the figures.

mod floor;
mod latency;
mod least;
mod loads;
mod overhead;
mod provtrace;
mod scale;
mod shapes;
mod summary;
mod turns;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use self::provtrace::Provtrace;
use crate::command::succeed;

#[derive(clap::Args)]
pub struct Options {
    /// What to measure [default: all]
    #[arg(value_enum)]
    parts: Vec<Part>,
    /// Measure this binary, and build none
    #[arg(long, value_name = "FILE")]
    bin: Option<PathBuf>,
    /// How often each thing is timed
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// In how many of the rounds strace and ReproZip take part; they are slow
    #[arg(long, default_value_t = 1)]
    peer_rounds: u32,
    /// Take only the loads and shapes whose name holds this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Work that is recorded, beside the floor and other tracers
    Overhead,
    /// The least CPU time that a workspace of many files takes
    Least,
    /// The wait before and after the command
    Latency,
    /// Records of one and ten million events
    Scale,
    /// The hook, early and late in a session
    Turns,
    /// Work that links many files, at two sizes
    Shapes,
    /// Every core opening files for a minute
    Flood,
}

pub fn run(options: &Options) -> Result<()> {
    let binary = options.bin.clone().map_or_else(build, Ok)?.canonicalize().context("cannot find the binary")?;
    // SAFETY: the call takes no arguments.
    if unsafe { libc::geteuid() } != 0 {
        return again_as_root(options, binary);
    }
    let provtrace = Provtrace { binary };
    let wants = |part| options.parts.is_empty() || options.parts.contains(&part);
    if wants(Part::Overhead) {
        overhead::run(&provtrace, options)?;
    }
    if wants(Part::Least) {
        least::run(&provtrace, options.rounds)?;
    }
    if wants(Part::Latency) {
        latency::run(&provtrace, options.rounds)?;
    }
    if wants(Part::Scale) {
        scale::run(&provtrace, options.rounds)?;
    }
    if wants(Part::Turns) {
        turns::run(&provtrace, options.rounds)?;
    }
    if wants(Part::Shapes) {
        shapes::run(&provtrace, options.rounds, &options.only)?;
    }
    if wants(Part::Flood) {
        scale::flood(&provtrace)?;
    }
    Ok(())
}

fn build() -> Result<PathBuf> {
    let target = crate::root().join("target");
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--locked", "--package", "provtrace", "--target-dir"]).arg(&target);
    succeed(cargo.current_dir(crate::root()))?;
    Ok(target.join("release/provtrace"))
}

/// Once for all, so that no figure includes sudo.
fn again_as_root(options: &Options, binary: PathBuf) -> Result<()> {
    // Root must find nothing left to build in the user's checkout.
    succeed(
        Command::new("sh").arg("-c").arg(format!("{} --no-run", loads::TEST_SUITE)).env("CHECKOUT", crate::root()),
    )?;
    let kept = ["PATH", "CARGO_HOME", "RUSTUP_HOME", "AGENT_CLIENTS"];
    let kept = kept.iter().filter_map(|name| Some(format!("{name}={}", std::env::var(name).ok()?)));
    let mut sudo = Command::new("sudo");
    sudo.args(["env", "-u", "SUDO_UID", "-u", "SUDO_GID"]).args(kept);
    sudo.arg(std::env::current_exe()?).args(std::env::args_os().skip(1));
    if options.bin.is_none() {
        sudo.arg("--bin").arg(binary);
    }
    succeed(&mut sudo)
}
