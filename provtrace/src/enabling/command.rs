//! The command line that the settings get.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::input::is_same_file;
use crate::launch::sudo_needs_no_password;

/// Tells our entries from all others, the user's own `provtrace hook` among them.
pub const MARK: &str = " hook --enabled";

const KEEP_DAYS: u32 = 30;
const KEEP_MB: u32 = 1000;

/// What `enable` is told, and passes on to each hook.
#[derive(Clone, Copy, clap::Args)]
pub struct Behaviour {
    /// Only tell the user what is wrong, and never send the agent back
    #[arg(long)]
    pub no_gate: bool,
    /// Remove the records of enabled sessions after this many days
    #[arg(long, value_name = "DAYS", default_value_t = KEEP_DAYS)]
    pub keep_days: u32,
    /// Remove the oldest of them once they take more than this many megabytes
    #[arg(long, value_name = "MB", default_value_t = KEEP_MB)]
    pub keep_mb: u32,
}

/// How a hook comes by the privilege to record.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rights {
    /// The user is root, or the binary has capabilities.
    Own,
    Sudo,
    None,
}

impl Rights {
    /// sudo is asked here and not by each hook, since it logs every refusal.
    pub fn find() -> Result<Self> {
        let mut attach = Command::new(std::env::current_exe()?);
        attach.arg("attach").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(match attach.status()?.success() {
            true => Self::Own,
            false if sudo_needs_no_password() => Self::Sudo,
            false => Self::None,
        })
    }
}

impl Behaviour {
    /// Those that differ from the defaults.
    pub fn arguments(self) -> Vec<String> {
        let gate = self.no_gate.then(|| "--no-gate".to_owned());
        let days = (self.keep_days != KEEP_DAYS).then(|| format!("--keep-days={}", self.keep_days));
        let size = (self.keep_mb != KEEP_MB).then(|| format!("--keep-mb={}", self.keep_mb));
        [gate, days, size].into_iter().flatten().collect()
    }

    /// Clients take a status of 2 for a block, which is what an older provtrace would give.
    pub fn command_line(self, rights: Rights) -> Result<String> {
        let program = lasting_path()?;
        let program = shlex::try_quote(program.to_str().context("provtrace's own path is not UTF-8")?)?;
        let options = (rights == Rights::Sudo).then(|| "--sudo".to_owned()).into_iter().chain(self.arguments());
        Ok(format!("{program}{MARK}{} || exit 1", options.map(|option| format!(" {option}")).collect::<String>()))
    }
}

/// A link on the `PATH` outlasts the file of one version.
fn lasting_path() -> Result<PathBuf> {
    let (own, path) = (std::env::current_exe()?, std::env::var_os("PATH").unwrap_or_default());
    let mut named = std::env::split_paths(&path).map(|folder| folder.join("provtrace"));
    Ok(named.find(|named| named.is_absolute() && is_same_file(named, &own)).unwrap_or(own))
}
