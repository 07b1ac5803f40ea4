//! provtrace's own child processes.

use std::ffi::CStr;
use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result};
use nix::sys::signal::{SigSet, SigmaskHow};
use nix::unistd::{ForkResult, Pid, fork, setpgid};

/// The exit code of a child that panicked, as for any Rust program.
const PANICKED: u8 = 101;

/// Runs `work` in a child that has every signal blocked, and exits with the code that it returns.
pub(super) fn fork_blocked(work: impl FnOnce() -> u8) -> Result<Pid> {
    let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    // SAFETY: the process has one thread, so the child may do anything.
    let forked = unsafe { fork() };
    if let Ok(ForkResult::Child) = forked {
        let code = catch_unwind(AssertUnwindSafe(work)).unwrap_or(PANICKED);
        // SAFETY: the parent's buffers and destructors are not the child's to run.
        unsafe { libc::_exit(code.into()) }
    }
    mask.thread_set_mask()?;
    match forked.context("cannot start a process")? {
        ForkResult::Parent { child } => Ok(child),
        ForkResult::Child => unreachable!("the child has exited"),
    }
}

/// Runs `work` in a child that is deaf to signals and keeps neither the command's input and output nor `unwanted`.
pub fn fork_helper(name: &CStr, unwanted: &[RawFd], work: impl FnOnce() -> u8) -> Result<Pid> {
    fork_blocked(|| {
        let _ = nix::sys::prctl::set_name(name);
        let_go_of(&[0, 1]);
        let_go_of(unwanted);
        work()
    })
}

/// Starts a helper outside the job's process group, where nothing meant for the job reaches it.
pub(crate) fn fork_apart(name: &CStr, unwanted: &[RawFd], work: impl FnOnce() -> u8) -> Result<Pid> {
    let helper = fork_helper(name, unwanted, work)?;
    let _ = setpgid(helper, helper);
    Ok(helper)
}

/// Closes descriptors that will never be used again, so that the other end of a pipe sees the command close it.
pub fn let_go_of(descriptors: &[RawFd]) {
    for &fd in descriptors {
        if fd > 2 {
            // SAFETY: by this function's contract nothing uses or drops `fd` afterwards.
            unsafe { libc::close(fd) };
        } else if let Ok(nothing) = File::options().read(true).write(true).open("/dev/null") {
            // SAFETY: a standard descriptor has no owner, and it stays open.
            unsafe { libc::dup2(nothing.as_raw_fd(), fd) };
        }
    }
}
