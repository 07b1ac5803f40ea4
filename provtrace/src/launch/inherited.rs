//! What a command would have inherited had provtrace not been in between.

use std::fs;
use std::mem::MaybeUninit;
use std::os::fd::RawFd;
use std::ptr;
use std::sync::OnceLock;

use nix::sys::stat::{Mode, umask};
use serde::{Deserialize, Serialize};

const LAST_SIGNAL: i32 = 64;
const LAST_LIMIT: u32 = 15;

static AT_START: OnceLock<Signals> = OnceLock::new();
static CLOSED_AT_START: OnceLock<[bool; 3]> = OnceLock::new();

/// Rust's runtime ignores SIGPIPE and fills closed standard descriptors before `main`, so look earlier.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn look() {
        let _ = AT_START.set(Signals::current());
        let _ = CLOSED_AT_START.set([0, 1, 2].map(|fd| !survives_exec(fd)));
    }
    look
};

/// One bit a signal, from the lowest.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Signals {
    ignored: u64,
    blocked: u64,
}

impl Signals {
    fn current() -> Self {
        let bits = |holds: &dyn Fn(i32) -> bool| (1..=LAST_SIGNAL).map(|n| u64::from(holds(n)) << (n - 1)).sum();
        // SAFETY: these calls only fill in structures for which all zeroes are valid.
        unsafe {
            let mut mask = MaybeUninit::zeroed().assume_init();
            libc::sigprocmask(libc::SIG_BLOCK, ptr::null(), &mut mask);
            let is_ignored = |signal| {
                let mut action: libc::sigaction = MaybeUninit::zeroed().assume_init();
                libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
            };
            Self { ignored: bits(&is_ignored), blocked: bits(&|signal| libc::sigismember(&mask, signal) == 1) }
        }
    }

    fn restore(self) {
        let has = |bits: u64, signal: i32| bits >> (signal - 1) & 1 == 1;
        // SAFETY: no handler is installed, and all zeroes are an empty set. Reserved signals are refused.
        unsafe {
            let mut mask = MaybeUninit::zeroed().assume_init();
            for signal in 1..=LAST_SIGNAL {
                libc::signal(signal, if has(self.ignored, signal) { libc::SIG_IGN } else { libc::SIG_DFL });
                if has(self.blocked, signal) {
                    libc::sigaddset(&mut mask, signal);
                }
            }
            libc::sigprocmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
        }
    }
}

/// The state that passes through `exec`, as this process received it.
#[derive(Serialize, Deserialize)]
pub struct Inherited {
    signals: Signals,
    closed: [bool; 3],
    /// The open descriptors above the standard three.
    pub descriptors: Vec<RawFd>,
    umask: u32,
    limits: Vec<(u64, u64)>,
}

impl Inherited {
    pub fn capture() -> Self {
        let numbers = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
        let numbers = numbers.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let mask = umask(Mode::empty());
        umask(mask);
        Self {
            signals: *AT_START.get_or_init(Signals::current),
            closed: CLOSED_AT_START.get().copied().unwrap_or_default(),
            descriptors: numbers.filter(|&fd| fd > 2 && survives_exec(fd)).collect(),
            umask: mask.bits(),
            limits: (0..=LAST_LIMIT).map(limit).collect(),
        }
    }

    /// Undoes what sudo changes. Limits can only be set as far as the user may.
    pub(super) fn restore_settings(&self) {
        umask(Mode::from_bits_truncate(self.umask));
        for (resource, &(soft, hard)) in (0..).zip(&self.limits) {
            let highest = hard.min(limit(resource).1);
            let wanted = libc::rlimit { rlim_cur: soft.min(highest), rlim_max: highest };
            // SAFETY: the structure is valid for the call.
            unsafe { libc::setrlimit(resource as _, &wanted) };
        }
    }

    /// Undoes what provtrace and Rust's runtime change. Call it just before `exec`.
    pub(super) fn restore(&self) {
        for (fd, _) in (0..).zip(self.closed).filter(|&(_, closed)| closed) {
            // SAFETY: the descriptor stays valid until `exec`.
            unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
        self.signals.restore();
    }
}

fn survives_exec(fd: RawFd) -> bool {
    // SAFETY: asking about any number is harmless.
    unsafe { libc::fcntl(fd, libc::F_GETFD) == 0 }
}

fn limit(resource: u32) -> (u64, u64) {
    let mut found = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the structure is valid for the call.
    unsafe { libc::getrlimit(resource as _, &mut found) };
    (found.rlim_cur, found.rlim_max)
}
