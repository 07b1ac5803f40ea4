//! Records a client that is already running, until it ends.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, Result};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::wait::waitpid;
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::helpers::Helpers;
use super::messages::Ended;
use super::plan::Plan;
use super::source::Source;
use crate::launch::{Inherited, Invoker, Need, let_go_of};
use crate::probe::{Ancestor, Probe};
use crate::record::Method;

/// `announce` is given the record's path once the client is followed. If it fails, nothing is kept.
pub fn record(pid: i32, announce: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let (invoker, inherited) = (Invoker::find()?, Inherited::capture());
    let_go_of(&inherited.descriptors);
    let client = Ancestor::of(pid)?;
    let command = client.command();
    let plan = Plan { command: &command, output: None, task: None, handover: None, last_word: |_| () };
    let helpers = Helpers::start(&plan, invoker, &[2])?;
    let clock = helpers.clock;
    // Opened first: if the kernel then finds that pid among our ancestors, it has been the same process throughout.
    let ending = pidfd_open(Pid::from_raw(pid).context("there is no such process")?, PidfdFlags::empty())?;
    let mut source = Source::Probes(Box::new(Probe::attach(clock, client)?));
    invoker.keep_only(Need::Draining)?;
    let recording = helpers.open(Method::Attached, &mut source, None)?;
    drop(source);
    invoker.keep_only(Need::Nothing)?;
    announce(&recording.path).inspect_err(|_| recording.end(&Ended::NeverRan))?;

    while poll(&mut [PollFd::new(ending.as_fd(), PollFlags::POLLIN)], PollTimeout::NONE).is_err() {}
    recording.end(&Ended::Ran { at: clock.now(), status: None });
    for helper in [recording.measurer, recording.drain] {
        let _ = waitpid(helper, None);
    }
    Ok(())
}
