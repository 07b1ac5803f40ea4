//! The processes that every recording has.

use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use super::messages::{Ended, Opened, Order};
use super::plan::Plan;
use super::source::Source;
use super::{drain, measurer};
use crate::channel::Channel;
use crate::hook::resident;
use crate::launch::{Invoker, Relay, fork_apart};
use crate::record::{Bytes, Method, Writer};
use crate::time::{Clock, Time};

/// How long the last comparison and the verdict may take, should a file system hang.
pub const CLOSING_PATIENCE: Duration = Duration::from_secs(120);

/// The measurer and the resident, which start before there is anything to record. They end if this is dropped.
pub struct Helpers {
    pub clock: Clock,
    measurer: Pid,
    to_measurer: Channel,
    to_resident: Channel,
    /// From the resident, for the drain.
    nudges: UnixDatagram,
    inherited: Vec<RawFd>,
}

/// A record that is being written.
pub struct Recording {
    pub path: PathBuf,
    pub measurer: Pid,
    pub drain: Pid,
    pub to_drain: Channel,
    pub to_resident: Channel,
}

impl Helpers {
    /// No helper keeps the `inherited` descriptors.
    pub fn start(plan: &Plan<'_>, invoker: &Invoker, inherited: &[RawFd]) -> Result<Self> {
        let clock = Clock::start();
        Relay::expect_children();
        crate::lull::prepare();
        let (to_measurer, parent) = Channel::pair()?;
        let unwanted = [inherited, &[to_measurer.as_raw_fd()]].concat();
        let started = clock.now();
        let measurer =
            fork_apart(c"provtrace-files", &unwanted, move || measurer::run(plan, invoker, clock, started, parent))?;
        let (to_resident, nudges) = start_resident(plan, invoker, started, &unwanted)?;
        Ok(Self { clock, measurer, to_measurer, to_resident, nudges, inherited: inherited.to_vec() })
    }

    /// Those that a further process must close.
    pub fn descriptors(&self) -> Vec<RawFd> {
        [&self.inherited[..], &[self.to_measurer.as_raw_fd(), self.to_resident.as_raw_fd(), self.nudges.as_raw_fd()]]
            .concat()
    }

    /// Has the record created, and starts the drain, which closes `unwanted`.
    pub fn open(self, method: Method, source: &mut Source, unwanted: Option<RawFd>) -> Result<Recording> {
        let Self { clock, measurer, to_measurer, to_resident, nudges, inherited } = self;
        let (path, writer) = match open_record(&to_measurer, method) {
            Ok(opened) => opened,
            Err(error) => {
                // The measurer removes a record that has no header, and must be done before the caller looks.
                drop(to_measurer);
                let _ = waitpid(measurer, None);
                return Err(error);
            }
        };
        let _ = to_resident.send(&Bytes::from(&path));
        let (to_drain, parent) = Channel::pair()?;
        let unwanted = [&inherited[..], &[to_resident.as_raw_fd(), to_drain.as_raw_fd()], unwanted.as_slice()].concat();
        let drain = fork_apart(c"provtrace-drain", &unwanted, || {
            drain::run(source, writer, clock, to_measurer, parent, nudges)
        })?;
        Ok(Recording { path, measurer, drain, to_drain, to_resident })
    }
}

impl Recording {
    pub fn end(&self, ended: &Ended) {
        let _ = self.to_drain.send(ended);
    }
}

/// It begins once it is sent the record's path, and ends when the channel closes. Hooks can do without it.
fn start_resident(
    plan: &Plan<'_>,
    invoker: &Invoker,
    started: Time,
    unwanted: &[RawFd],
) -> Result<(Channel, UnixDatagram)> {
    let ((to_resident, parent), (nudges, to_drain)) = (Channel::pair()?, UnixDatagram::pair()?);
    [&nudges, &to_drain].into_iter().try_for_each(|end| end.set_nonblocking(true))?;
    let Ok(listener) = resident::listen(started) else { return Ok((to_resident, nudges)) };
    let serve = || {
        invoker.assume_apart(|| plan.places())?;
        resident::serve(&listener, parent.receive::<Bytes>()?.as_path(), parent.descriptor(), &to_drain)
    };
    let unwanted = [unwanted, &[2, to_resident.as_raw_fd(), nudges.as_raw_fd()]].concat();
    let _ = fork_apart(c"provtrace-hooks", &unwanted, || serve().is_err().into());
    Ok((to_resident, nudges))
}

/// Has the measurer create the record, now that an earlier one at the same path will not be lost for nothing.
fn open_record(measurer: &Channel, method: Method) -> Result<(PathBuf, Writer)> {
    // If the measurer gave up early, its reason is waiting to be read.
    let _ = measurer.send(&Order::Open(method));
    let opened: Result<Opened, String> = measurer.receive().context("the process that opens the record ended")?;
    let Opened { path, header } = opened.map_err(anyhow::Error::msg)?;
    let file = File::from(measurer.receive_descriptor()?);
    let writer =
        Writer::create(file, &header).with_context(|| format!("cannot write to {}", path.as_path().display()))?;
    Ok((path.as_path().to_owned(), writer))
}
