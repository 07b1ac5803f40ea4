//! The command line: one file a command.

mod attach;
mod check;
mod claims;
mod doctor;
mod enable;
mod eval;
mod export;
mod files;
mod hook;
mod input;
mod judging;
mod list;
mod manual;
mod output;
mod progress;
mod prune;
mod ps;
mod receipt;
mod report;
mod run;
mod show;
mod sources;
mod timeline;
mod verify;
mod why;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::launch::Invoker;
use crate::text::printable;
use crate::workspace;

/// Bad usage or unreadable input.
const BAD_INPUT: u8 = 2;
/// Runs a parser for another provtrace. clap would offer even a hidden command for completion.
const PARSER: &str = "--parse-contents";

/// Checks a coding agent's claims against the kernel's record of what it did.
#[derive(Parser)]
#[command(name = "provtrace", version)]
#[command(after_help = "Examples:
  provtrace enable                check every session from now on
  provtrace run -- claude         or record just one
  provtrace show                  read its message, with the checked words marked
  provtrace check                 judge what it claimed
  provtrace receipt               see what it did, whatever it said
  provtrace report -o run.html    all three, as a page

`provtrace COMMAND --help` has more, and so has `provtrace man`.")]
struct Cli {
    /// Print diagnostics, the probes' included
    #[arg(short, long, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check every session of these clients from now on, with no wrapper to type
    #[command(after_help = "Examples:\n  provtrace enable\n  provtrace enable claude codex --project --no-gate")]
    Enable(enable::Options),
    /// Undo `enable`
    #[command(after_help = "Examples:\n  provtrace disable\n  provtrace disable claude --project")]
    Disable(enable::Choice),
    /// Record a running client; the hook of an enabled one starts this
    #[command(hide = true)]
    Attach(attach::Options),
    /// Record a command's process tree
    #[command(
        after_help = "Examples:\n  provtrace run -- claude\n  provtrace run -o fix.provtrace --task fix -- make test"
    )]
    Run(run::Options),
    /// Judge the agent's claims against a record, or by --transcript alone
    #[command(
        after_help = "Examples:\n  provtrace check --all\n  provtrace check --claims expected.jsonl --strict\n  provtrace check --transcript session.jsonl"
    )]
    Check(check::Options),
    /// Print the agent's message as it wrote it, with the checked words marked
    #[command(
        after_help = "Examples:\n  provtrace show\n  provtrace show --all\n  provtrace show --transcript session.jsonl"
    )]
    Show(show::Options),
    /// Say what the run did, whatever the agent said
    #[command(
        after_help = "Examples:\n  provtrace receipt\n  provtrace receipt --format markdown    (for a pull request)"
    )]
    Receipt(receipt::Options),
    /// Show what was done to each file
    #[command(after_help = "Examples:\n  provtrace files\n  provtrace files --all --format json")]
    Files(files::Options),
    /// Show which processes and files a file came from
    #[command(after_help = "Examples:\n  provtrace why report.csv\n  provtrace why data/a.csv --forward --depth 2")]
    Why(why::Options),
    /// Show the process tree, with real exit statuses
    #[command(after_help = "Example:\n  provtrace ps")]
    Ps(ps::Options),
    /// Extract claims without judging them
    #[command(after_help = "Example:\n  provtrace claims --text answer.md")]
    Claims(claims::Options),
    /// Show which documents were opened, and whose text reached the model
    #[command(after_help = "Example:\n  provtrace sources --corpus docs")]
    Sources(sources::Options),
    /// The end-of-turn hook for agent clients: their JSON in, their JSON out
    #[command(after_help = "Example:\n  provtrace run --gate -- claude    (wires the hook for one run)")]
    Hook(hook::Options),
    /// Write one self-contained HTML page
    #[command(after_help = "Example:\n  provtrace report -o run.html")]
    Report(report::Options),
    /// List model calls and tool calls, with tokens, time and effects
    #[command(after_help = "Example:\n  provtrace timeline --format json")]
    Timeline(timeline::Options),
    /// Give pass rate, pass@k and pass^k for each task
    #[command(after_help = "Examples:
  provtrace eval runs/*.provtrace --claims goal.jsonl -k 3
  provtrace eval runs/*.provtrace --claims goals/    (goals/TASK.jsonl for each task)")]
    Eval(eval::Options),
    /// Write the graph for other tools
    #[command(after_help = "Examples:
  provtrace export --format dot | dot -Tsvg > run.svg
  provtrace export --format jsonl --claims goal.jsonl > exports/nightly.jsonl")]
    Export(export::Options),
    /// List the records kept
    #[command(after_help = "Example:\n  provtrace list --all")]
    List(list::Options),
    /// Remove old records
    #[command(after_help = "Example:\n  provtrace prune --all --older-than 7 --dry-run")]
    Prune(prune::Options),
    /// Say whether a record is whole and unaltered
    #[command(after_help = "Examples:
  provtrace verify
  provtrace verify fix.provtrace --head 9f2c41d07be35a68c1e4f0a29d73b5e8    (the hash that `run` printed)

Exits with 0 if the record is whole, and 1 if it is cut short, altered or still being written.")]
    Verify(verify::Options),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  provtrace completions bash > ~/.local/share/bash-completion/completions/provtrace"
    )]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Example:\n  provtrace man | man -l -")]
    Man,
    /// Say what this machine can prove
    #[command(after_help = "Example:\n  provtrace doctor")]
    Doctor(doctor::Options),
}

pub fn main() -> ExitCode {
    // First of all, so that root never acts on a word of the user's, not even to print it in an error.
    let shed = Invoker::find().and_then(Invoker::shed_root);
    workspace::confine_to(PARSER);
    if let [_, first, path] = &Vec::from_iter(std::env::args_os())[..]
        && first == PARSER
    {
        let served = shed.and_then(|()| Invoker::find()?.assume_apart(Vec::new));
        let served = served.and_then(|()| workspace::serve_contents(path.as_ref()));
        return served.map_or(ExitCode::from(BAD_INPUT), |()| ExitCode::SUCCESS);
    }
    let cli = parse();
    if let Err(error) = shed.and_then(|()| return_to_folder()) {
        output::complain(&error);
        return ExitCode::from(if matches!(cli.command, Command::Run(_)) { run::NOT_RECORDED } else { BAD_INPUT });
    }
    if cli.verbose {
        output::log_to_stderr();
    }
    let outcome = dispatch(cli.command);
    progress::end();
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        output::complain(&error);
        ExitCode::from(BAD_INPUT)
    })
}

/// The folder is only that of pkexec's parent, which a subshell may have left, so the user is told.
fn return_to_folder() -> anyhow::Result<()> {
    if let Some(folder) = Invoker::find()?.return_to_folder()? {
        let folder = printable(&folder.to_string_lossy()).into_owned();
        let _ = writeln!(io::stderr(), "provtrace: working in {folder}; `pkexec --keep-cwd` would leave no doubt.");
    }
    Ok(())
}

/// clap quotes a wrong argument as it came, so the complaint is drawn from a printable copy.
fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let words = std::env::args_os().map(|word| printable(&word.to_string_lossy()).into_owned());
        Cli::try_parse_from(words).err().unwrap_or(error).exit()
    })
}

fn dispatch(command: Command) -> anyhow::Result<ExitCode> {
    if !matches!(command, Command::Run(_) | Command::Attach(_) | Command::Doctor(_)) {
        // Only the commands that load probes keep any capability.
        Invoker::find()?.assume()?;
        progress::begin();
    }
    match command {
        Command::Enable(options) => enable::enable(options),
        Command::Disable(choice) => enable::disable(choice),
        Command::Attach(options) => attach::run(options),
        Command::Run(options) => run::run(options),
        Command::Check(options) => check::run(options),
        Command::Show(options) => show::run(options),
        Command::Receipt(options) => receipt::run(options),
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
        Command::Prune(options) => prune::run(options),
        Command::Verify(options) => verify::run(options),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::man(),
        Command::Doctor(options) => doctor::run(options),
    }
}
