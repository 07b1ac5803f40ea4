//! Stands in for the command: passes signals down, and stops and statuses up.
//!
//! The command stays in provtrace's process group, so the terminal and the shell reach it directly. A signal
//! that was sent to the whole group must therefore not be passed on as well. Nothing in a signal says how it
//! was addressed, so an idle child, the witness, sits in the group and is asked whether it got one too.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::ptr;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::time::TimeSpec;
use nix::unistd::{Pid, getpgid, getpgrp};

use super::{Waiting, fork_helper};
use crate::record::Status;

const WITNESS_PATIENCE: Duration = Duration::from_millis(500);
/// A Ctrl-C this soon after the command's end was meant for the command.
const STRAY_INTERRUPTS: Duration = Duration::from_secs(2);

pub struct Relay {
    witness: UnixStream,
    /// The children that have ended, other than the command.
    ended: Vec<(Pid, Status)>,
}

impl Relay {
    /// Makes sure that children's statuses can be collected. Call it before the first fork.
    pub fn expect_children() {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    }

    /// Takes over every signal from here on. The witness closes `unwanted`.
    pub fn new(command: &Waiting, unwanted: &[RawFd]) -> Result<Self> {
        SigSet::all().thread_block()?;
        let (witness, mut asked) = UnixStream::pair()?;
        witness.set_read_timeout(Some(WITNESS_PATIENCE))?;
        let unwanted = [unwanted, &[2, witness.as_raw_fd()], command.gate().as_slice()].concat();
        // Its name must differ from ours, or `killall provtrace` would look like a signal to the group.
        fork_helper(c"signal-witness", &unwanted, move || {
            let mut signal = [0];
            while asked.read_exact(&mut signal).is_ok() {
                let got = next_signal(&only(signal[0].into()), Some(Duration::ZERO)).is_some();
                let _ = asked.write_all(if got { &signal } else { &[0] });
            }
            0
        })?;
        Ok(Self { witness, ended: Vec::new() })
    }

    /// Waits for the command to end.
    pub fn attend(&mut self, command: Pid) -> Status {
        let mut told_to_stop = false;
        loop {
            while let Some((child, status)) = changed_child() {
                if child != command {
                    self.mind_helper(child, status);
                } else if !libc::WIFSTOPPED(status) {
                    return Status::from_wait(status);
                } else if std::mem::take(&mut told_to_stop) || File::open("/dev/tty").is_ok() {
                    // With no job control, whoever stopped the command would wake only the command.
                    stop_unless_woken(libc::WSTOPSIG(status));
                }
            }
            let Some(arrived) = next_signal(&SigSet::all(), None) else { continue };
            let signal = arrived.si_signo;
            told_to_stop |= matches!(signal, libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU);
            if signal == libc::SIGCHLD {
                continue;
            }
            // Two quick keys can reach the witness as one signal, but what a terminal sends is for the group.
            let is_key = arrived.si_code == libc::SI_KERNEL
                && matches!(signal, libc::SIGINT | libc::SIGQUIT | libc::SIGTSTP | libc::SIGWINCH);
            let has_it = (self.went_to_group(signal) || is_key) && getpgid(Some(command)) == Ok(getpgrp());
            // SAFETY: a signal that a process sent names its sender.
            let is_own = arrived.si_code <= 0 && unsafe { arrived.si_pid() } == command.as_raw();
            // A stop signal discards a pending SIGCONT, the witness's too, and must not then be undone.
            let is_overtaken = signal == libc::SIGCONT && is_pending(libc::SIGTSTP);
            if !has_it && !is_own && !is_overtaken {
                // SAFETY: the call takes no pointers, and the command has not been reaped, so the pid is its own.
                unsafe { libc::kill(command.as_raw(), signal) };
            }
        }
    }

    /// Waits for a helper to end. It is killed if it takes too long or the user loses patience.
    pub fn collect(&mut self, helper: Pid, patience: Duration) -> Status {
        let began = Instant::now();
        let wakers: SigSet = [Signal::SIGCHLD, Signal::SIGINT, Signal::SIGQUIT].into_iter().collect();
        loop {
            while let Some((child, status)) = changed_child() {
                self.mind_helper(child, status);
            }
            if let Some(&(_, status)) = self.ended.iter().find(|(child, _)| *child == helper) {
                return status;
            }
            let arrived = next_signal(&wakers, Some(patience.saturating_sub(began.elapsed())));
            let is_interrupted = arrived.is_some_and(|arrived| arrived.si_signo != libc::SIGCHLD);
            if began.elapsed() >= if is_interrupted { STRAY_INTERRUPTS } else { patience } {
                let _ = kill(helper, Signal::SIGKILL);
                return Status::Killed(libc::SIGKILL as u8);
            }
        }
    }

    fn mind_helper(&mut self, helper: Pid, status: i32) {
        if libc::WIFSTOPPED(status) {
            let _ = kill(helper, Signal::SIGCONT);
        } else {
            self.ended.push((helper, Status::from_wait(status)));
        }
    }

    /// The kernel signals a group's newest member first, so the witness has its copy by now.
    fn went_to_group(&mut self, signal: i32) -> bool {
        let (question, mut answer) = ([signal as u8], [0]);
        self.witness.write_all(&question).and_then(|()| self.witness.read_exact(&mut answer)).is_ok()
            && answer == question
    }
}

/// Ends this process as the command ended: returns its exit code, or dies of its signal.
pub fn leave_as(status: Status) -> ExitCode {
    match status {
        Status::Exited(code) => ExitCode::from(code),
        Status::Killed(signal) => {
            // A core dump of this process would replace the command's.
            let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
            let _ = nix::sys::prctl::set_dumpable(false);
            suffer(signal.into());
            // The first process of a pid namespace cannot signal itself.
            ExitCode::from(128 + signal)
        }
    }
}

/// A stop of the whole group may have stopped this process too, and be over by now.
fn stop_unless_woken(signal: i32) {
    if !is_pending(libc::SIGCONT) {
        suffer(signal);
    }
}

/// Takes a signal's default action.
fn suffer(signal: i32) {
    // SAFETY: no handler is installed.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    let _ = only(signal).thread_unblock();
    let _ = only(signal).thread_block();
}

/// nix has no names for real-time signals, so these go by number.
fn only(signal: i32) -> SigSet {
    let mut set = *SigSet::empty().as_ref();
    // SAFETY: the set is initialised.
    unsafe {
        libc::sigaddset(&mut set, signal);
        SigSet::from_sigset_t_unchecked(set)
    }
}

fn is_pending(signal: i32) -> bool {
    let mut pending = *SigSet::empty().as_ref();
    // SAFETY: the set is initialised.
    unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1 }
}

fn next_signal(among: &SigSet, patience: Option<Duration>) -> Option<libc::siginfo_t> {
    let patience = patience.map(TimeSpec::from);
    let timeout = patience.as_ref().map_or(ptr::null(), |patience| ptr::from_ref(patience.as_ref()));
    // SAFETY: all zeroes are a valid `siginfo_t`, and the pointers outlive the call.
    unsafe {
        let mut arrived = std::mem::zeroed();
        (libc::sigtimedwait(among.as_ref(), &mut arrived, timeout) > 0).then_some(arrived)
    }
}

fn changed_child() -> Option<(Pid, i32)> {
    let mut status = 0;
    // SAFETY: the pointer outlives the call.
    let child = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG | libc::WUNTRACED) };
    (child > 0).then(|| (Pid::from_raw(child), status))
}
