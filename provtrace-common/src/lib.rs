//! What the probes and the recorder say to each other.
#![no_std]

pub mod blank;
pub mod calls;
pub mod layout;
pub mod wire;

use bytemuck::{Pod, Zeroable};

/// A repeated read or write is let through once in every span of this many nanoseconds (as a power of two).
pub const REPEAT_WINDOW_LOG: u32 = 25;

/// The kernel's `PID_MAX_LIMIT`.
pub const PIDS: u32 = 1 << 22;

/// The command's first process enrols by closing the ticket as if it were a descriptor, which fails with `EBADF`.
pub const ENROL_CALL_FAILS: i64 = -9;

/// The number of no helper. It stands for `bpf_rdonly_cast`, whose number varies by kernel.
pub const CAST_CALL: u32 = 0x7ca5_7ca5;

/// Each program that every kernel gets, with its tracepoint. Those for io_uring vary by kernel.
pub const TRACEPOINTS: [(&str, &str); 5] = [
    ("on_exit", "sched_process_exit"),
    ("on_fork", "sched_process_fork"),
    ("on_exec", "sched_process_exec"),
    ("on_call", "sys_enter"),
    ("on_return", "sys_exit"),
];

/// The program that does the work of any other, when it is attached with that one's cookie.
pub const SHARED_PROGRAM: &str = "on_any";

/// A hash that is small enough to be an instruction's operand.
pub const fn cookie_of(program: &str) -> u64 {
    let (mut hash, mut rest) = (0, program.as_bytes());
    while let [byte, more @ ..] = rest {
        (hash, rest) = ((hash * 31 + *byte as u64) % i32::MAX as u64, more);
    }
    hash
}

/// Fixed before the probes load, and constant to the verifier.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Settings {
    /// A secret that lets one process enrol, and keeps recorders apart.
    pub ticket: u64,
    /// Keys the hashes, so that no id in a record gives away a kernel address.
    pub salt: u64,
    /// The bit of `Field::ThreadMode` that marks a 32-bit call.
    pub compat_mask: u32,
    /// Request flags of io_uring, whose values vary by kernel.
    pub ring_fixed_file: u32,
    pub ring_skips_completion: u32,
    pub ring_multishot: u32,
    /// Unused: the recorder logs what the probes lose.
    pub verbose: u64,
    /// Unused: see `blank::CAST_TYPE`.
    pub cast_type: u64,
}

/// Lets the ticket enrol an ancestor of the process that presents it. Fixed before the probes load.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
#[non_exhaustive]
pub struct Ancestry {
    /// As the recorder's namespace numbers it. With zero, the ticket enrols its bearer.
    pub pid: u32,
    /// Offsets in `task_struct`.
    pub parent: u32,
    pub leader: u32,
    /// Offsets in `cred`.
    pub saved_user: u32,
    pub saved_group: u32,
}

/// The one entry of the `STATE` map.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct State {
    /// Events for which the ring had no room.
    pub dropped: u64,
    pub last_dropped_at: u64,
    /// Changes whenever the tree may have entered a new mount namespace.
    pub namespace_epoch: u64,
    /// The user namespace and the real user of the command, as of its first `exec`.
    pub user_namespace: u64,
    pub user: u64,
    /// The depth of the recorder's pid namespace.
    pub pid_level: u32,
    pub enrolled: u32,
}

/// A value of the `TREE` map, whose keys are the enrolled thread groups.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Member {
    /// Tells this process from others that had its pid.
    pub born: u64,
    /// Changes whenever the process reads something new.
    pub inputs: u64,
    /// Bounds on its shared mappings of writable files; calls outside them are of no interest.
    pub mapped_from: u64,
    pub mapped_to: u64,
}
