//! What the hook adds to a small turn, early and late in a session.

use std::io::{self, BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Result, bail, ensure};

use super::loads::{passes, small_files};
use super::provtrace::{Provtrace, Scratch};
use super::summary::Summary;

/// So many of the turns that come hard on one another are timed.
const UNPAUSED: usize = 15;

pub fn run(provtrace: &Provtrace, rounds: u32) -> Result<()> {
    println!(
        "| Session | The hook on a first turn | On a later one | Their ratio | With no pause before it |\n|---|---|---|---|---|"
    );
    for (name, files, turns, millions) in [("500 turns", 0, 500, 0), ("10 million events in turn 2", 20_000, 20, 10)] {
        let (long, fresh) = (Scratch::new()?, Scratch::new()?);
        [&long, &fresh].into_iter().try_for_each(|scratch| small_files(&scratch.project, files))?;
        let mut session = Session::start(provtrace, &long, turns + rounds, millions)?;
        let times = (0..turns).map(|_| session.play_turn()).collect::<Result<Vec<f64>>>()?;
        let unpaused = Summary::of(times.into_iter().rev().take(UNPAUSED));
        // The machine's speed drifts, so each later turn is timed beside a new session's first.
        let round = |_| Ok([first_turn(provtrace, &fresh)?, session.play_turn()?]);
        let rounds = (0..rounds).map(round).collect::<Result<Vec<[f64; 2]>>>()?;
        session.end()?;
        provtrace.events(&long, u64::from(millions) * 1_000_000)?;
        let [first, later] = [0, 1].map(|side| Summary::of(rounds.iter().map(|round| round[side])));
        let ratio = Summary::of(rounds.iter().map(|[first, later]| later / first));
        println!("| {name} | {first:.0} ms | {later:.0} ms | {ratio} | {unpaused:.0} ms |");
    }
    println!();
    Ok(())
}

fn first_turn(provtrace: &Provtrace, scratch: &Scratch) -> Result<f64> {
    let mut session = Session::start(provtrace, scratch, 2, 0)?;
    let (first, _) = (session.play_turn()?, session.play_turn()?);
    session.end().map(|()| first)
}

struct Session {
    recorder: Child,
    times: Lines<BufReader<ChildStdout>>,
}

impl Session {
    fn start(provtrace: &Provtrace, scratch: &Scratch, turns: u32, millions: u32) -> Result<Self> {
        scratch.shell("rm -rf ../claude notes limit.txt")?;
        let mut run = provtrace.run(scratch);
        run.env("PYTHONPATH", crate::root().join("fixtures/demo"));
        run.args(["python3", "-B", "-c", include_str!("turns.py"), "../claude", &turns.to_string()]);
        run.args((millions > 0).then(|| passes(millions)));
        let mut recorder = run.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        Ok(Self { times: BufReader::new(recorder.stdout.take().expect("it is piped")).lines(), recorder })
    }

    /// Gives the hook's milliseconds.
    fn play_turn(&mut self) -> Result<f64> {
        let _ = writeln!(self.recorder.stdin.as_ref().expect("it is piped"));
        let Some(time) = self.times.next() else {
            bail!("the session ended early: {}", io::read_to_string(self.recorder.stderr.take().expect("it is piped"))?)
        };
        Ok(time?.parse()?)
    }

    fn end(self) -> Result<()> {
        let ended = self.recorder.wait_with_output()?;
        ensure!(ended.status.success(), "the session failed: {}", String::from_utf8_lossy(&ended.stderr));
        Ok(())
    }
}
