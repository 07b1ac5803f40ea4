//! Wires the hook into a client's command line, for one run.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::clients::{CLIENTS, Registration, Wiring, started_as};
use crate::enabling::Target;
use crate::shell::{Preamble, base_name};

pub const NEVER_RAN: &str = "provtrace: the client never ran the hook, so no turn was gated.\n  \
    Its hooks may be turned off, or this one not yet installed or trusted.";

pub struct Gated {
    pub command: Vec<OsString>,
    /// What the user must still do.
    pub advice: Option<String>,
    /// A folder that the command names, which must last as long as the run.
    pub plugin: Option<TempDir>,
}

/// Where the real program stands in a command, past `env`, `npx` and their like, and its bare name.
pub fn program(command: &[OsString]) -> Option<(usize, String)> {
    let words: Vec<_> = command.iter().map(|word| word.to_string_lossy()).collect();
    let mut rest = words.iter().enumerate().skip(Preamble::of(&words).length);
    let (index, word) = rest.find(|(_, word)| base_name(word) != "node" && !word.starts_with('-'))?;
    Some((index, base_name(word).split('@').next()?.trim_end_matches(".js").to_owned()))
}

/// `own` is the path of this program.
pub fn wire(command: &[OsString], own: &Path) -> Result<Gated> {
    let hook = format!("{} hook", shlex::try_quote(own.to_str().context("provtrace's own path is not UTF-8")?)?);
    let (index, name) = program(command).unwrap_or_default();
    let Some(gate) = started_as(&name).and_then(|client| client.gate) else {
        let gated = CLIENTS.iter().filter(|client| client.gate.is_some());
        let mut names: Vec<&str> = gated.map(Registration::program).collect();
        names.sort_unstable();
        let last = names.pop().unwrap_or_default();
        bail!(
            "--gate works with {} and {last}\n\
             if a script starts the client, use `provtrace enable` and leave out --gate",
            names.join(", ")
        );
    };
    // A second hook would send the agent back twice.
    let is_wired = started_as(&name).is_some_and(is_gated_already);
    let wiring = if is_wired { Wiring::default() } else { gate(&hook, &command[index + 1..])? };
    let Wiring { arguments, variable, advice, folder } = wiring;
    let mut command = command.to_vec();
    command.splice(index + 1..index + 1, arguments.into_iter().map(OsString::from));
    command.splice(..0, variable.into_iter().flat_map(|variable| ["env".into(), variable.into()]));
    Ok(Gated { command, advice, plugin: folder })
}

fn is_gated_already(client: &'static Registration) -> bool {
    let workspace = std::env::current_dir().ok().map(|folder| crate::workspace::root(&folder));
    let targets = client.hooks.iter().flat_map(|hooks| [None, workspace.as_deref()].map(|top| Target::of(hooks, top)));
    targets.filter_map(|target| target.options()).any(|options| !options.contains("--no-gate"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wired(line: &str) -> Result<Gated> {
        wire(&line.split(' ').map(Into::into).collect::<Vec<_>>(), Path::new("/my bin/provtrace"))
    }

    #[test]
    fn the_hook_follows_the_client_and_no_trust_is_bypassed() {
        let Gated { command, advice, .. } = wired("npx -y @openai/codex@latest exec hi").unwrap();
        let setting = r#"hooks.Stop=[{hooks=[{type="command",command="'/my bin/provtrace' hook"}]}]"#;
        assert_eq!(command[3..], ["-c", setting, "exec", "hi"]);
        assert!(advice.unwrap().contains("trust"));
    }

    #[test]
    fn the_client_is_found_behind_launchers() {
        for line in ["timeout -s INT 10m claude", "env -u CI nice -n 5 claude", "npx --package claude-code claude"] {
            let command = wired(line).unwrap().command;
            assert_eq!(command[line.split(' ').count()], "--settings", "{line}");
        }
    }

    #[test]
    fn what_cannot_be_gated_is_refused() {
        for line in ["make", "env", "timeout 5 ls claude"] {
            assert!(wired(line).is_err(), "{line}");
        }
    }
}
