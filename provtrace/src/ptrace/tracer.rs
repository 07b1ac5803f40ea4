//! Starts the tracer's process, and puts the command in its care.

use std::os::fd::{AsRawFd, RawFd};

use anyhow::{Context, Result, anyhow, ensure};
use nix::unistd::{Pid, getpid};

use super::filter;
use super::follower::Follower;
use super::observer::Observer;
use super::stream::{self, Outlet, Stream};
use super::tracee::Tracee;
use crate::channel::Channel;
use crate::launch::{Invoker, Launch, Waiting, fork_apart};
use crate::time::Clock;

const REFUSED: &str =
    "Another tracer may hold the command, kernel.yama.ptrace_scope may be above 1, or a seccomp profile may forbid it.";

/// The tracer lives until the last process of the tree has ended, which may be long after the record is closed.
pub struct Tracer {
    pid: Pid,
    orders: Channel,
}

impl Tracer {
    /// Its process closes `unwanted`.
    pub fn start(invoker: &Invoker, clock: Clock, unwanted: &[RawFd]) -> Result<(Self, Stream)> {
        let own = std::fs::read_link("/proc/self").context("ptrace needs /proc")?;
        ensure!(own == getpid().to_string(), "ptrace needs the /proc of this pid namespace, and another's is mounted");
        let ((orders, parent), (outlet, stream)) = (Channel::pair()?, stream::pair(clock)?);
        let unwanted = [unwanted, &[2, orders.as_raw_fd(), stream.as_raw_fd()]].concat();
        let pid = fork_apart(c"provtrace-trace", &unwanted, move || {
            let follower = seize(invoker, clock, outlet, &parent);
            let _ = parent.send(&follower.as_ref().map(drop).map_err(|error| format!("{error:#}")));
            follower.map(Follower::run).is_err().into()
        })?;
        Ok((Self { pid, orders }, stream))
    }

    pub fn descriptor(&self) -> RawFd {
        self.orders.as_raw_fd()
    }

    pub fn enrol(&self, launch: &Launch<'_>) -> Result<Waiting> {
        let waiting = launch.prepare_with(|| {
            // A fork of what sudo started may not be traced. `exec` would lift that in any case.
            nix::sys::prctl::set_dumpable(true)?;
            // SAFETY: the call takes no pointers. It fails, and is not needed, on a kernel without Yama.
            unsafe { libc::prctl(libc::PR_SET_PTRACER, self.pid.as_raw() as libc::c_ulong) };
            filter::install().context("cannot install a seccomp filter")
        })?;
        // If the tracer gave up early, its reason is waiting to be read.
        let _ = self.orders.send(&waiting.pid().as_raw());
        let seized: Result<(), String> = self.orders.receive().context("the tracer ended")?;
        seized.map_err(anyhow::Error::msg).map(|()| waiting)
    }
}

fn seize(invoker: &Invoker, clock: Clock, outlet: Outlet, parent: &Channel) -> Result<Follower> {
    // The kernel lets only the same user trace.
    invoker.assume()?;
    std::env::set_current_dir("/")?;
    let command = Tracee(parent.receive()?);
    command.seize().map_err(|errno| anyhow!("the kernel refuses ptrace ({errno})\n{REFUSED}"))?;
    let observer = Observer::start(command, clock, outlet).context("recording with ptrace needs Linux 5.8 or later")?;
    Ok(Follower::new(observer))
}
