//! The command line: one file a command.

mod check;
mod claims;
mod doctor;
mod earlier;
mod eval;
mod export;
mod files;
mod hook;
mod input;
mod list;
mod output;
mod ps;
mod report;
mod run;
mod sources;
mod timeline;
mod why;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::launch::Invoker;

/// Bad usage or unreadable input.
const BAD_INPUT: u8 = 2;

/// Checks a coding agent's claims against the kernel's record of what it did.
#[derive(Parser)]
#[command(name = "provtrace", version)]
struct Cli {
    /// Print diagnostics, the probes' included
    #[arg(short, long, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Record a command's process tree
    Run(run::Options),
    /// Judge the agent's claims against a record
    Check(check::Options),
    /// Show what was done to each file
    Files(files::Options),
    /// Show which processes and files a file came from
    Why(why::Options),
    /// Show the process tree, with real exit statuses
    Ps(ps::Options),
    /// Extract claims without judging them
    Claims(claims::Options),
    /// Show which documents were opened, and whose text reached the model
    Sources(sources::Options),
    /// The end-of-turn hook for agent clients: their JSON in, their JSON out
    Hook(hook::Options),
    /// Write one self-contained HTML page
    Report(report::Options),
    /// List model calls and tool calls, with tokens, time and effects
    Timeline(timeline::Options),
    /// Give pass rate, pass@k and pass^k for each task
    Eval(eval::Options),
    /// Write the graph for other tools
    Export(export::Options),
    /// List the records kept
    List(list::Options),
    /// Say what this machine can prove
    Doctor(doctor::Options),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    if cli.verbose {
        output::log_to_stderr();
    }
    dispatch(cli.command).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        output::complain(&error);
        ExitCode::from(BAD_INPUT)
    })
}

fn dispatch(command: Command) -> anyhow::Result<ExitCode> {
    if !matches!(command, Command::Run(_) | Command::Doctor(_)) {
        // Under sudo, only the commands that load probes keep root.
        Invoker::find()?.assume()?;
    }
    match command {
        Command::Run(options) => run::run(options),
        Command::Check(options) => check::run(options),
        Command::Files(options) => files::run(options),
        Command::Why(options) => why::run(options),
        Command::Ps(options) => ps::run(options),
        Command::Claims(options) => claims::run(options),
        Command::Sources(options) => sources::run(options),
        Command::Hook(options) => hook::run(options),
        Command::Report(options) => report::run(options),
        Command::Timeline(options) => timeline::run(options),
        Command::Eval(options) => eval::run(options),
        Command::Export(options) => export::run(options),
        Command::List(options) => list::run(options),
        Command::Doctor(options) => doctor::run(options),
    }
}
