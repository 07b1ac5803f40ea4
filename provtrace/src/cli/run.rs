//! `provtrace run`

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};

use super::output::complain;
use crate::hook::gate::{self, Gated};
use crate::launch::{Privilege, leave_as, sudo_needs_no_password, through_sudo};
use crate::probe;
use crate::recorder::{self, Backend, Closed, Outcome, Plan};
use crate::report::text;
use crate::session::{Inputs, Session};
use crate::text::printable;

/// Recording could not start, and the command was not run.
pub(super) const NOT_RECORDED: u8 = 125;

#[derive(clap::Args)]
pub struct Options {
    /// Write the record to FILE, not to the state folder
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Name the task that this run attempts
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// Check each turn as it ends, and send the agent back once for a false claim or an untold act
    #[arg(long)]
    gate: bool,
    /// How to record
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    backend: Wanted,
    /// Set by the provtrace that called sudo.
    #[arg(long, hide = true)]
    handover: Option<String>,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Wanted {
    /// eBPF if that takes no password, else ptrace
    Auto,
    /// The faster way, which takes root or capabilities
    #[default]
    Ebpf,
    /// Takes no privilege, but sudo, debuggers and LeakSanitizer do not work under it
    Ptrace,
}

pub fn run(options: Options) -> Result<ExitCode> {
    Ok(match record(&options) {
        Ok(Outcome::Ran { status, trouble }) => {
            trouble.inspect(complain);
            leave_as(status)
        }
        Ok(Outcome::NotExecuted(failure)) => {
            let code = failure.exit_code();
            complain(&failure.into());
            ExitCode::from(code)
        }
        Err(error) => {
            complain(&error.context("cannot record, so the command was not run"));
            ExitCode::from(NOT_RECORDED)
        }
    })
}

fn record(options: &Options) -> Result<Outcome> {
    let Gated { command, advice, plugin } = match options.gate {
        true => gate::wire(&options.command, &std::env::current_exe()?)?,
        false => Gated { command: options.command.clone(), advice: None, plugin: None },
    };
    let backend = match (options.backend, Privilege::held()) {
        (Wanted::Ptrace, _) => Backend::Ptrace,
        (Wanted::Auto, Privilege::None) if !sudo_needs_no_password() => {
            tell_choice(Some("eBPF takes root or capabilities, and sudo does not give them without a password"));
            Backend::Ptrace
        }
        (_, Privilege::None) => {
            ensure!(options.handover.is_none(), "sudo ran provtrace, but not as root");
            // The provtrace that sudo starts makes its own.
            drop(plugin);
            match through_sudo(with_handover)? {}
        }
        (Wanted::Auto, _) => Backend::Either(tell_choice),
        (Wanted::Ebpf, _) => Backend::Probes,
    };
    for advice in advice_on(&options.command).into_iter().chain(advice.as_deref()) {
        let _ = write_lines(&[advice.to_owned()]);
    }
    let plan = Plan {
        command: &command,
        output: options.output.as_deref(),
        task: options.task.as_deref(),
        handover: options.handover.as_deref(),
        last_word: if options.gate { |closed| last_word(closed, true) } else { |closed| last_word(closed, false) },
    };
    recorder::record_with(&plan, backend).map_err(|error| match error.is::<probe::Error>() {
        true => anyhow!("{error}\n`provtrace run --backend ptrace` needs no eBPF."),
        false => error,
    })
}

fn tell_choice(why_not_ebpf: Option<&str>) {
    let line = why_not_ebpf.map_or("provtrace: recording with eBPF.".to_owned(), |why| {
        let why = printable(why.lines().next().unwrap_or_default());
        format!("provtrace: recording with ptrace, since {why}.\n  It is slower, and sudo, debuggers and LeakSanitizer do not work under it.")
    });
    let _ = write_lines(&[line]);
}

fn advice_on(command: &[OsString]) -> Option<&'static str> {
    let (index, name) = gate::program(command)?;
    (crate::clients::started_as(&name)?.advice)(&command[index + 1..])
}

/// This very command line, with one more option for `run`.
fn with_handover(name: &str) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let after_run = arguments.iter().position(|word| word == "run").map_or(0, |at| at + 1);
    arguments.insert(after_run, format!("--handover={name}").into());
    arguments
}

fn last_word(closed: &Closed<'_>, is_gated: bool) {
    let mut lines = Vec::new();
    match verdict(closed.path, is_gated) {
        Ok(verdict) => lines.push(verdict),
        Err(error) => complain(&error.context("no verdict")),
    }
    if closed.has_survivors {
        lines.push(
            "Some processes outlived the command, and go on unrecorded: `provtrace ps` shows them as running."
                .to_owned(),
        );
    }
    let head = closed.head.get(..super::verify::HEAD_DIGITS).unwrap_or(closed.head);
    lines.push(format!("Record: {} (hash {head})", printable(&closed.path.to_string_lossy())));
    let _ = write_lines(&lines);
}

fn write_lines(lines: &[String]) -> io::Result<()> {
    anstream::stderr().write_all(format!("{}\n", lines.join("\n")).as_bytes())
}

fn verdict(record: &Path, is_gated: bool) -> Result<String> {
    Session::judge(Inputs::of_record(record)?, |session| {
        let (evidence, mut out) = (session.evidence, Vec::new());
        let has_spoken = evidence.transcripts.iter().any(|transcript| !transcript.messages.is_empty());
        if is_gated && has_spoken && evidence.hook_starts().next().is_none() {
            writeln!(out, "{}", gate::NEVER_RAN)?;
        }
        text::write_brief(&mut out, session)?;
        let see = match has_spoken {
            true => "`provtrace show` for the message, and `provtrace check` for the evidence",
            false => "`provtrace files` and `provtrace ps`",
        };
        write!(out, "See {see}.")?;
        Ok(String::from_utf8(out)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_interactive_codex_is_advised() {
        let is_advised = |line: &str| advice_on(&line.split(' ').map(Into::into).collect::<Vec<_>>()).is_some();
        for line in ["codex", "/bin/codex resume --last", "npx -y @openai/codex@latest", "env A=/b codex -m x"] {
            assert!(is_advised(line), "{line}");
        }
        for line in ["codex exec hi", "codex --no-daemon", "codex --version", "claude codex", "ls codex"] {
            assert!(!is_advised(line), "{line}");
        }
    }
}
