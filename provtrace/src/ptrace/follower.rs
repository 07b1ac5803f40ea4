//! Waits for the tree's threads to stop, has each stop observed, and lets the thread go on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use nix::errno::Errno;

use super::calls::Table;
use super::observer::{Observer, Then};
use super::tracee::Tracee;
use crate::record::Status;

/// The next stop is awaited without sleeping for this long, since waking a core costs several times as much as a stop.
const SPIN: Duration = Duration::from_micros(200);
/// The kernel always offers the same thread first, so after this many stops all that wait get their turn.
const ROUND: usize = 64;
const CALL_RETURNS: i32 = libc::SIGTRAP | 0x80;

pub struct Follower {
    observer: Observer,
    table: Table,
    returns: HashMap<Tracee, Then>,
    spin: Duration,
}

impl Follower {
    pub fn new(observer: Observer) -> Self {
        let has_cores = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        let spin = if has_cores { SPIN } else { Duration::ZERO };
        Self { observer, table: Table::new(), returns: HashMap::default(), spin }
    }

    /// Until the last thread has ended.
    pub fn run(mut self) {
        loop {
            for _ in 0..ROUND {
                let Some((tracee, status)) = self.next_stop() else { return };
                self.serve(tracee, status);
            }
            let waiting: Vec<_> = std::iter::from_fn(|| wait(libc::WNOHANG).ok().flatten()).collect();
            waiting.into_iter().for_each(|(tracee, status)| self.serve(tracee, status));
        }
    }

    fn next_stop(&self) -> Option<(Tracee, i32)> {
        let began = Instant::now();
        loop {
            match wait(if began.elapsed() < self.spin { libc::WNOHANG } else { 0 }) {
                Ok(None) | Err(Errno::EINTR) => {}
                stop => return stop.ok().flatten(),
            }
        }
    }

    fn serve(&mut self, tracee: Tracee, status: i32) {
        let then = self.returns.remove(&tracee);
        // The tree would die with this process, so a fault here must cost no more than the record.
        if self.observer.outlet.is_open()
            && catch_unwind(AssertUnwindSafe(|| self.observe(tracee, status, then))).is_err()
        {
            self.observer.gap_from_now("unreadable_event", "the tracer met an internal error");
        }
        match (status >> 16, libc::WSTOPSIG(status)) {
            _ if !libc::WIFSTOPPED(status) => {}
            (libc::PTRACE_EVENT_STOP, signal) if signal != libc::SIGTRAP => tracee.leave_stopped(),
            (0, signal) if signal != CALL_RETURNS => tracee.resume(signal),
            _ if self.returns.contains_key(&tracee) => tracee.resume_until_return(),
            _ => tracee.resume(0),
        }
        self.observer.outlet.flush();
    }

    /// A request fails only if the thread has been killed meanwhile.
    fn observe(&mut self, tracee: Tracee, status: i32, then: Option<Then>) -> Option<()> {
        if !libc::WIFSTOPPED(status) {
            self.observer.ended(tracee, Status::from_wait(status));
            return Some(());
        }
        self.observer.turn_to(tracee);
        match status >> 16 {
            libc::PTRACE_EVENT_SECCOMP => {
                let (arch, number, arguments) = tracee.call().ok()?;
                self.returns.insert(tracee, self.observer.called(self.table.request(arch, number, arguments))?);
            }
            libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK | libc::PTRACE_EVENT_CLONE => {
                self.observer.forked(tracee.other_thread().ok()?);
            }
            libc::PTRACE_EVENT_EXEC => self.observer.execed(tracee.other_thread().ok()?),
            0 if libc::WSTOPSIG(status) == CALL_RETURNS => self.observer.returned(then?, tracee.result().ok()?),
            _ => {}
        }
        Some(())
    }
}

fn wait(options: i32) -> nix::Result<Option<(Tracee, i32)>> {
    let mut status = 0;
    // SAFETY: the pointer outlives the call.
    let thread = Errno::result(unsafe { libc::waitpid(-1, &mut status, libc::__WALL | options) })?;
    Ok((thread > 0).then_some((Tracee(thread), status)))
}
