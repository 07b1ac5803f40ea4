//! `provtrace attach`, which the hook of an enabled client starts.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use nix::sys::signal::SigSet;

use crate::enabling::Behaviour;
use crate::launch::{Invoker, Privilege, let_go_of};
use crate::record::attachments;
use crate::record::pruning::{self, Limits};
use crate::recorder;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    behaviour: Behaviour,
    /// The client, which must be an ancestor of this process. Without one, only the privilege is tested
    pid: Option<i32>,
}

pub fn run(Options { behaviour, pid }: Options) -> Result<ExitCode> {
    ensure!(Privilege::held() != Privilege::None, "provtrace has no privilege to record");
    let Some(pid) = pid else { return Ok(ExitCode::SUCCESS) };
    // It ends with its client, and so closes the record even as the user logs out.
    SigSet::all().thread_block()?;
    recorder::attach::record(pid, |record| {
        let mut out = io::stdout();
        out.write_all(&[record.as_os_str().as_bytes(), b"\0"].concat()).and_then(|()| out.flush())?;
        let_go_of(&[0, 1, 2]);
        Ok(())
    })?;
    Invoker::find()?.assume()?;
    attachments::forget_ended()?;
    let limits =
        Limits { days: behaviour.keep_days, megabytes: Some(behaviour.keep_mb), keep: 0, is_for_attached: true };
    // Another recorder may be pruning too.
    pruning::past(&limits, None)?.iter().for_each(|(record, _)| drop(pruning::remove(record)));
    Ok(ExitCode::SUCCESS)
}
