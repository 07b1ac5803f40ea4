//! Getting the privilege to record, by way of sudo.
//!
//! sudo closes descriptors and resets limits, the umask and the signal mask. So before it is called, a small
//! process is left holding them, and the command's process collects them once it is the user again.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::sys::wait::waitpid;
use nix::unistd::{Uid, getpid};

use super::helper::{fork_blocked, fork_helper};
use super::{Inherited, Relay};
use crate::channel::Channel;
use crate::time::Time;

const WITHOUT_SUDO: &str = "run provtrace as root, or grant it CAP_BPF and CAP_PERFMON\n\
    `provtrace run --backend ptrace` needs no privilege";

/// Whether sudo would run this program as root at once, whatever password it may remember.
pub(crate) fn sudo_needs_no_password() -> bool {
    let ask = |myself| {
        let mut sudo = Command::new("sudo");
        sudo.args(["-n", "-k", "--"]).arg(myself).args(["run", "--help"]);
        sudo.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status()
    };
    Relay::expect_children();
    std::env::current_exe().and_then(ask).is_ok_and(|status| status.success())
}

/// Replaces this process with `sudo provtrace ARGUMENTS`, where `arguments` is given the name of the handover.
pub fn through_sudo(arguments: impl FnOnce(&str) -> Vec<OsString>) -> Result<Infallible> {
    let inherited = Inherited::capture();
    Relay::expect_children();
    let myself = std::env::current_exe().context("cannot find provtrace's own file")?;
    let sudo = || {
        let mut sudo = Command::new("sudo");
        sudo.args(["-p", "[sudo] provtrace needs root to record. Password for %p: ", "--"]).arg(&myself);
        sudo
    };
    // Once sudo has replaced this process, its refusal would look like the command's own failure.
    match sudo().args(["run", "--help"]).stdin(Stdio::null()).stdout(Stdio::null()).status() {
        Ok(status) if status.success() => {}
        Ok(_) => bail!(
            "recording needs root, and sudo refused\nget leave to run `sudo {}`, or {WITHOUT_SUDO}",
            myself.display()
        ),
        Err(error) => bail!("recording needs root, and sudo cannot be run: {error}\ninstall sudo, or {WITHOUT_SUDO}"),
    }
    let name = Handover::offer(&inherited).context("cannot keep descriptors and limits through sudo")?;
    Err(sudo().args(arguments(&name)).exec()).context("cannot run sudo")
}

/// The state of the provtrace that called sudo, with a copy of each of its descriptors.
pub(super) struct Handover {
    pub inherited: Inherited,
    copies: Vec<OwnedFd>,
}

impl Handover {
    /// Leaves a process that hands `inherited` over once, or ends when this one does. Returns its socket's name.
    fn offer(inherited: &Inherited) -> Result<String> {
        let name = format!("provtrace-{}-{}", getpid(), Time::now().0);
        let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)?;
        // SAFETY: the call takes no pointers, and returns a new descriptor that nothing else owns.
        let caller = unsafe {
            OwnedFd::from_raw_fd(Errno::result(libc::syscall(libc::SYS_pidfd_open, getpid().as_raw(), 0))? as _)
        };
        let hold = || u8::from(serve(&listener, &caller, inherited).is_err());
        // Forked twice, so that sudo does not find itself with a child that it never started.
        let _ = waitpid(fork_blocked(|| u8::from(fork_helper(c"provtrace-hold", &[2], hold).is_err()))?, None);
        Ok(name)
    }

    pub fn receive(name: &str) -> Result<Self> {
        let receive = || -> Result<Self> {
            let stream = UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?)?;
            ensure!(is_same_user(&stream), "another user answered");
            let channel = Channel::from(stream);
            let inherited: Inherited = channel.receive()?;
            let mut handover = Self { inherited, copies: Vec::new() };
            handover.inherited.restore_settings();
            for _ in 0..handover.inherited.descriptors.len() {
                handover.copies.push(handover.out_of_the_way(channel.receive_descriptor()?)?);
            }
            Ok(handover)
        };
        receive().context("cannot take over from the provtrace that called sudo")
    }

    /// Gives each descriptor its old number, whatever holds it now. Only `spared` is sure to work afterwards.
    pub fn install(&self, spared: PipeWriter) -> PipeWriter {
        let spared = self.out_of_the_way(&spared).map_or(spared, PipeWriter::from);
        for (copy, &number) in self.copies.iter().zip(&self.inherited.descriptors) {
            // SAFETY: whatever has this number was to be closed by the `exec` that follows.
            unsafe { libc::dup2(copy.as_raw_fd(), number) };
        }
        spared
    }

    /// A copy of `fd` whose number is not one of those to be restored.
    fn out_of_the_way(&self, fd: impl AsFd) -> nix::Result<OwnedFd> {
        let mut lowest = 3;
        loop {
            let number = fcntl(&fd, FcntlArg::F_DUPFD_CLOEXEC(lowest))?;
            // SAFETY: the descriptor is new, and nothing else owns it.
            let copy = unsafe { OwnedFd::from_raw_fd(number) };
            if !self.inherited.descriptors.contains(&number) {
                return Ok(copy);
            }
            lowest = number + 1;
        }
    }
}

fn serve(listener: &UnixListener, caller: &OwnedFd, inherited: &Inherited) -> io::Result<()> {
    loop {
        let mut watched = [caller.as_fd(), listener.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        poll(&mut watched, PollTimeout::NONE)?;
        if watched[0].any() == Some(true) {
            return Ok(());
        }
        let (stream, _) = listener.accept()?;
        if is_same_user(&stream) {
            let channel = Channel::from(stream);
            channel.send(inherited)?;
            // SAFETY: these were open when they were listed, and this process closes none of them.
            let mut descriptors = inherited.descriptors.iter().map(|&fd| unsafe { BorrowedFd::borrow_raw(fd) });
            return descriptors.try_for_each(|fd| channel.send_descriptor(fd));
        }
    }
}

fn is_same_user(stream: &UnixStream) -> bool {
    getsockopt(stream, PeerCredentials).is_ok_and(|peer| peer.uid() == Uid::current().as_raw())
}
