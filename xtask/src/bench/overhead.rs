//! Times each load bare and under each tracer, interleaved.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::loads::{LOADS, Load};
use super::provtrace::{Provtrace, Scratch};
use super::summary::Summary;
use super::{Options, floor};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Bare,
    Floor,
    Recorded,
    /// Bare, while provtrace records something else.
    Outside,
    Ptrace,
    Strace,
    Reprozip,
}

const WAYS: [Way; 7] = [Way::Bare, Way::Floor, Way::Recorded, Way::Outside, Way::Ptrace, Way::Strace, Way::Reprozip];
/// A title, and the two ways whose ratio it is.
const COLUMNS: [(&str, Way, Way); 7] = [
    ("Floor", Way::Floor, Way::Bare),
    ("provtrace", Way::Recorded, Way::Bare),
    ("provtrace over the floor", Way::Recorded, Way::Floor),
    ("Outside the tree, over the floor", Way::Outside, Way::Floor),
    ("provtrace with ptrace", Way::Ptrace, Way::Bare),
    ("strace", Way::Strace, Way::Bare),
    ("ReproZip", Way::Reprozip, Way::Bare),
];
const STRACE_CALLS: &str = "trace=%file,%process,read,write,pread64,pwrite64,readv,writev";

/// In seconds.
#[derive(Clone, Copy)]
struct Timing {
    /// From the command's start to its end.
    wall: f64,
    /// Of the command and the tracer's processes, their start and end included.
    cpu: f64,
}

type Round = [Option<Timing>; WAYS.len()];

pub fn run(provtrace: &Provtrace, options: &Options) -> Result<()> {
    let loads: Vec<&Load> = LOADS.iter().filter(|load| load.name.contains(&options.only)).collect();
    ensure!(!loads.is_empty(), "no load has {:?} in its name", options.only);
    println!("Medians of {} rounds, with the quartiles; every record is complete.\n", options.rounds);
    println!("| Work | Time | Bare | {} |", COLUMNS.map(|(title, ..)| title).join(" | "));
    println!("{}|", "|---".repeat(COLUMNS.len() + 3));
    for load in loads {
        let rounds = measure(provtrace, load, options).context(load.name)?;
        print_row(load.name, "wall", &rounds, |timing| timing.wall);
        print_row("", "CPU", &rounds, |timing| timing.cpu);
    }
    println!();
    Ok(())
}

fn print_row(name: &str, kind: &str, rounds: &[Round], figure: fn(Timing) -> f64) {
    let seconds = |round: &Round, way: Way| round[way as usize].map(figure);
    let bare = Summary::of(rounds.iter().filter_map(|round| seconds(round, Way::Bare))).median;
    let cell = |(_, over, under)| {
        let ratios: Vec<f64> = rounds.iter().filter_map(|it| Some(seconds(it, over)? / seconds(it, under)?)).collect();
        if ratios.is_empty() { "no figure".to_owned() } else { Summary::of(ratios).to_string() }
    };
    println!("| {name} | {kind} | {:.0} ms | {} |", bare * 1e3, COLUMNS.map(cell).join(" | "));
}

fn measure(provtrace: &Provtrace, load: &Load, options: &Options) -> Result<Vec<Round>> {
    let scratch = Scratch::new()?;
    (load.lay_out)(&scratch)?;
    take(Way::Bare, provtrace, load, &scratch).context("the warm-up")?;
    let round = |number: u32| -> Result<Round> {
        let mut round = Round::default();
        // The order is shuffled, so that no way always finds the caches as the same other left them.
        let mut ways = WAYS;
        fastrand::Rng::with_seed(number.into()).shuffle(&mut ways);
        for way in ways {
            round[way as usize] = match way {
                Way::Strace | Way::Reprozip if number >= options.peer_rounds => None,
                Way::Strace | Way::Reprozip => {
                    take(way, provtrace, load, &scratch).inspect_err(|error| eprintln!("{way:?}: {error:#}")).ok()
                }
                _ => Some(take(way, provtrace, load, &scratch).with_context(|| format!("{way:?}"))?),
            };
        }
        Ok(round)
    };
    (0..options.rounds).map(round).collect()
}

fn take(way: Way, provtrace: &Provtrace, load: &Load, scratch: &Scratch) -> Result<Timing> {
    scratch.shell(load.reset)?;
    let bare = || time(&mut scratch.command("env"), load);
    match way {
        Way::Bare => bare(),
        Way::Floor => floor::attach().and_then(|_links| bare()),
        Way::Recorded | Way::Ptrace => {
            let backend = if way == Way::Ptrace { "ptrace" } else { "ebpf" };
            let timing = time(&mut provtrace.run_with(scratch, &["--backend", backend]), load)?;
            provtrace.events(scratch, load.least_events).map(|_| timing)
        }
        Way::Outside => beside_a_recorder(provtrace, bare),
        Way::Strace => {
            let mut strace = scratch.command("strace");
            time(strace.args(["-f", "-y", "--seccomp-bpf", "-e", STRACE_CALLS, "-o"]).arg(scratch.beside("log")), load)
        }
        Way::Reprozip => {
            let mut reprozip = scratch.command("reprozip");
            reprozip.args(["trace", "--overwrite", "--dont-identify-packages", "--dont-find-inputs-outputs", "-d"]);
            time(reprozip.arg(scratch.beside("trace")).env("REPROZIP_USAGE_STATS", "off"), load)
        }
    }
}

fn beside_a_recorder(provtrace: &Provtrace, work: impl FnOnce() -> Result<Timing>) -> Result<Timing> {
    let elsewhere = Scratch::new()?;
    let mut run = provtrace.run(&elsewhere);
    run.args(["sh", "-c", "echo; cat"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut recorder = run.spawn()?;
    BufReader::new(recorder.stdout.take().expect("it is piped")).read_line(&mut String::new())?;
    let timing = work();
    ensure!(recorder.wait()?.success(), "the other recording failed");
    timing
}

fn time(prefix: &mut Command, load: &Load) -> Result<Timing> {
    let script = format!("set -e; start=$(date +%s%N); ({}) >/dev/null; echo $(($(date +%s%N) - start))", load.command);
    let cpu_before = cpu_seconds(libc::RUSAGE_CHILDREN);
    let printed = crate::command::output(prefix.args(["sh", "-c", &script]))?;
    let nanoseconds: f64 = printed.lines().next().unwrap_or_default().parse().context("the load printed no time")?;
    Ok(Timing { wall: nanoseconds / 1e9, cpu: cpu_seconds(libc::RUSAGE_CHILDREN) - cpu_before })
}

pub fn cpu_seconds(whose: libc::c_int) -> f64 {
    // SAFETY: all zeroes are a valid `rusage`, and the pointer outlives the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(whose, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}
