//! `provtrace enable` and `provtrace disable`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::output::{self, Format, complain};
use crate::clients::{CLIENTS, Hooks, Registration, started_as};
use crate::enabling::{Behaviour, Change, Rights, Target};
use crate::record::mask_secrets;
use crate::text::{JsonPath, printable, shorten};

const LINE_WIDTH: usize = 160;

#[derive(clap::Args)]
pub struct Choice {
    /// The clients [default: all that are installed]
    #[arg(value_name = "CLIENT", ignore_case = true, value_parser = client_names())]
    clients: Vec<&'static Registration>,
    /// Only in this workspace
    #[arg(long)]
    project: bool,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    behaviour: Behaviour,
}

#[derive(Serialize)]
struct Answer<'a> {
    clients: Vec<Row<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    privilege: Option<Rights>,
}

#[derive(Serialize)]
struct Row<'a> {
    client: &'static str,
    #[serde(flatten)]
    path: JsonPath<'a>,
    change: &'static str,
}

struct Done {
    client: &'static Registration,
    target: Target,
    change: Change,
}

fn with_hooks() -> impl Iterator<Item = (&'static Registration, &'static Hooks)> {
    CLIENTS.iter().filter_map(|client| Some((client, client.hooks.as_ref()?)))
}

fn client_names() -> impl TypedValueParser<Value = &'static Registration> {
    let names = with_hooks().map(|(client, _)| {
        clap::builder::PossibleValue::new(client.program()).aliases(client.programs.split(' ').skip(1))
    });
    PossibleValuesParser::new(names).map(|name| started_as(&name.to_lowercase()).expect("it is one of their names"))
}

pub fn enable(Options { choice, behaviour }: Options) -> Result<ExitCode> {
    let names = || with_hooks().map(|(client, _)| client.program()).collect::<Vec<_>>().join(", ");
    let is_any = !choice.clients.is_empty() || with_hooks().any(|(client, _)| client.seems_installed());
    ensure!(is_any, "no agent client seems to be installed\nname those that you use: {}", names());
    let rights = Rights::find()?;
    let command = behaviour.command_line(rights)?;
    let (done, status) = choice.apply(Registration::seems_installed, |target| target.enable(&command))?;
    choice.print(&done, Some(rights), |out| {
        write_prospects(out, &done, rights, behaviour)?;
        if choice.project && !done.is_empty() {
            writeln!(out, "The hook names this machine's binary, so keep it out of commits.")?;
        }
        for done in done.iter().filter(|it| it.change.turns_hooks_off()) {
            writeln!(out, "But {}'s settings have `disableAllHooks`, so the hook will not run.", done.client.name)?;
        }
        choice.write_other_scope(out, "is also enabled")
    })?;
    Ok(status)
}

pub fn disable(choice: Choice) -> Result<ExitCode> {
    let (mut done, status) = choice.apply(|_| true, Target::disable)?;
    done.retain(|done| !choice.clients.is_empty() || done.change.before != done.change.after);
    choice.print(&done, None, |out| {
        if done.iter().all(|done| done.change.before == done.change.after) && status == ExitCode::SUCCESS {
            writeln!(out, "There was nothing to disable.")?;
        }
        choice.write_other_scope(out, "is still enabled")
    })?;
    Ok(status)
}

fn workspace() -> Result<PathBuf> {
    Ok(crate::workspace::root(&std::env::current_dir().context("cannot find the current folder")?))
}

impl Choice {
    fn wants(&self, client: &Registration, by_default: fn(&Registration) -> bool) -> bool {
        self.clients.iter().any(|named| named.id == client.id) || (self.clients.is_empty() && by_default(client))
    }

    /// Names the clients that have the hook for the user if this is for the workspace, and the other way round.
    fn write_other_scope(&self, out: &mut dyn Write, state: &str) -> io::Result<()> {
        let Ok(here) = workspace() else { return Ok(()) };
        let (place, option) = if self.project { ("everywhere", "") } else { ("in this workspace", " --project") };
        for (client, hooks) in with_hooks().filter(|(client, _)| self.wants(client, |_| true)) {
            let [own, other] = [self.project, !self.project].map(|it| Target::of(hooks, it.then_some(&*here)));
            if other.path != own.path && other.options().is_some() {
                writeln!(out, "{} {state} {place}: `provtrace disable{option}` ends that.", client.name)?;
            }
        }
        Ok(())
    }

    /// One client's trouble does not stop the others.
    fn apply(
        &self,
        by_default: fn(&Registration) -> bool,
        edit: impl Fn(&Target) -> Result<Change>,
    ) -> Result<(Vec<Done>, ExitCode)> {
        let (workspace, mut done, mut status) =
            (self.project.then(workspace).transpose()?, Vec::new(), ExitCode::SUCCESS);
        for (client, hooks) in with_hooks().filter(|(client, _)| self.wants(client, by_default)) {
            let target = Target::of(hooks, workspace.as_deref());
            ensure!(target.path.is_absolute(), "there is no folder for {}'s settings: set HOME", client.name);
            match edit(&target) {
                Ok(change) => done.push(Done { client, target, change }),
                Err(error) => {
                    complain(&error);
                    status = ExitCode::from(super::BAD_INPUT);
                }
            }
        }
        Ok((done, status))
    }

    fn print(
        &self,
        done: &[Done],
        privilege: Option<Rights>,
        closing: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if self.format == Format::Json {
            let clients = done.iter().map(|it| Row {
                client: it.client.id,
                path: it.target.path.as_path().into(),
                change: it.verb(),
            });
            return Ok(output::print_json(&Answer { clients: clients.collect(), privilege })?);
        }
        let mut out = output::stdout();
        done.iter().try_for_each(|done| done.write(&mut out))?;
        closing(&mut out)?;
        Ok(out.flush()?)
    }
}

impl Done {
    fn verb(&self) -> &'static str {
        match (&self.change.before, &self.change.after) {
            (before, after) if before == after => "unchanged",
            (None, _) => "created",
            (_, None) => "removed",
            _ => "edited",
        }
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}: {} {}", self.client.name, self.verb(), printable(&self.target.path.to_string_lossy()))?;
        let [before, after] = [&self.change.before, &self.change.after].map(|text| text.as_deref().unwrap_or_default());
        let difference = TextDiff::from_lines(before, after);
        let changed = difference.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
        for line in changed.filter(|_| !self.target.is_ours_alone()) {
            writeln!(
                out,
                "  {} {}",
                line.tag(),
                shorten(&printable(&mask_secrets(line.value().trim_end())), LINE_WIDTH)
            )?;
        }
        Ok(())
    }
}

fn write_prospects(out: &mut dyn Write, done: &[Done], rights: Rights, behaviour: Behaviour) -> io::Result<()> {
    if done.is_empty() {
        return Ok(());
    }
    let level = match rights {
        Rights::Own => "New sessions are recorded, and checked as each turn ends.".to_owned(),
        Rights::Sudo => "New sessions are recorded by way of sudo, and checked as each turn ends.".to_owned(),
        Rights::None => format!(
            "New sessions are checked as each turn ends, but only from the transcript and the workspace.\n\
             A record gives proof. With no root, start the client with `provtrace run --backend ptrace --`.\n\
             Or let whoever can run this file record their own processes, and enable again:\n  \
             sudo setcap cap_bpf,cap_perfmon=p {}",
            crate::text::command_line([std::env::current_exe()?], usize::MAX)
        ),
    };
    let gate = if behaviour.no_gate { "" } else { "A false claim or an untold act sends the agent back once. " };
    writeln!(out, "\n{level}\n{gate}`provtrace show` has the verdict.")?;
    done.iter().filter_map(|done| done.client.hooks.as_ref()?.advice).try_for_each(|advice| writeln!(out, "{advice}"))
}
