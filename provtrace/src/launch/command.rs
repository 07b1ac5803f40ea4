//! The command's process, from `fork` to `exec`.

use std::ffi::{CString, OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, bail};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::{Pid, execvp};

use super::elevate::Handover;
use super::helper::{fork_blocked, let_go_of};
use super::{Inherited, Invoker};

/// A command, and everything that it should start with.
pub struct Launch<'a> {
    pub argv: &'a [OsString],
    pub variables: &'a [(&'a str, &'a OsStr)],
    pub invoker: &'a Invoker,
    pub inherited: &'a Inherited,
    /// Where the provtrace that called sudo left what sudo would have taken away.
    pub handover: Option<&'a str>,
}

/// A child that has become the user and enrolled, and waits for leave to `exec`. Dropping it ends the child.
pub struct Waiting {
    pid: Pid,
    gate: Option<PipeWriter>,
    failure: PipeReader,
}

/// `exec` failed.
#[derive(Debug, thiserror::Error)]
#[error("{program}: {}", if *.cause == Errno::ENOENT { "command not found" } else { .cause.desc() })]
pub struct NotExecuted {
    program: String,
    cause: Errno,
}

impl Launch<'_> {
    /// Forks the child, which calls `enrol` last of all.
    ///
    /// From then on the two speak only by closing pipes, which leaves nothing in the record.
    pub fn prepare(&self, enrol: impl FnOnce()) -> Result<Waiting> {
        self.prepare_with(|| {
            enrol();
            Ok(())
        })
    }

    pub(crate) fn prepare_with(&self, enrol: impl FnOnce() -> Result<()>) -> Result<Waiting> {
        let argv = self.argv.iter().map(|word| CString::new(word.as_bytes())).collect::<Result<Vec<_>, _>>()?;
        let ((mut trouble, mut ready), (gate_out, gate), (failure, failed)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let gate_number = gate.as_raw_fd();
        let pid = fork_blocked(move || {
            let_go_of(&[gate_number]);
            let handover = match self.become_user().and_then(|handover| enrol().map(|()| handover)) {
                Ok(handover) => handover,
                Err(error) => {
                    let _ = write!(ready, "{error:#}");
                    return 1;
                }
            };
            drop(ready);
            while poll(&mut [PollFd::new(gate_out.as_fd(), PollFlags::POLLIN)], PollTimeout::NONE).is_err() {}
            let mut failed = match &handover {
                Some(handover) => handover.install(failed),
                None => failed,
            };
            handover.as_ref().map_or(self.inherited, |handover| &handover.inherited).restore();
            let Err(cause) = execvp(&argv[0], &argv);
            let _ = failed.write_all(&(cause_as_in_a_shell(cause, &self.argv[0]) as i32).to_ne_bytes());
            1
        })?;
        let waiting = Waiting { pid, gate: Some(gate), failure };
        let mut message = String::new();
        if trouble.read_to_string(&mut message)? > 0 {
            bail!(message);
        }
        Ok(waiting)
    }

    fn become_user(&self) -> Result<Option<Handover>> {
        self.invoker.assume()?;
        for (name, value) in self.variables {
            // SAFETY: the child has one thread.
            unsafe { std::env::set_var(name, value) };
        }
        self.handover.map(Handover::receive).transpose()
    }
}

/// `execvp` says "permission denied" if it could not search some folder of PATH; a shell says "not found".
fn cause_as_in_a_shell(cause: Errno, program: &OsStr) -> Errno {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_found = Path::new(program).components().count() > 1
        || std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
    if cause == Errno::EACCES && !is_found { Errno::ENOENT } else { cause }
}

impl Waiting {
    pub(crate) fn pid(&self) -> Pid {
        self.pid
    }

    /// The descriptor that a process forked meanwhile must close, or the child would wait for that one too.
    pub(super) fn gate(&self) -> Option<i32> {
        self.gate.as_ref().map(AsRawFd::as_raw_fd)
    }

    /// Lets the child `exec`, and returns its pid once it has.
    pub fn release(mut self, program: &OsStr) -> Result<Pid, NotExecuted> {
        self.gate = None;
        let mut cause = [0; 4];
        if self.failure.read_exact(&mut cause).is_err() {
            return Ok(self.pid);
        }
        let _ = waitpid(self.pid, None);
        Err(NotExecuted {
            program: program.to_string_lossy().into(),
            cause: Errno::from_raw(i32::from_ne_bytes(cause)),
        })
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if self.gate.is_some() {
            let _ = kill(self.pid, Signal::SIGKILL);
            let _ = waitpid(self.pid, None);
        }
    }
}

impl NotExecuted {
    /// As a shell would exit.
    pub fn exit_code(&self) -> u8 {
        if self.cause == Errno::ENOENT { 127 } else { 126 }
    }
}
