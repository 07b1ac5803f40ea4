//! io_uring, driven by raw calls.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::stage::{Played, play, play_on};
use crate::sys::*;

mod op {
    pub const NOP: u8 = 0;
    pub const POLL_ADD: u8 = 6;
    pub const FALLOCATE: u8 = 17;
    pub const OPENAT: u8 = 18;
    pub const READ: u8 = 22;
    pub const WRITE: u8 = 23;
    pub const SPLICE: u8 = 30;
    pub const RENAMEAT: u8 = 35;
    pub const UNLINKAT: u8 = 36;
    pub const MKDIRAT: u8 = 37;
    pub const SYMLINKAT: u8 = 38;
    pub const LINKAT: u8 = 39;
}

const SETUP_SQPOLL: u32 = 2;
const FIXED_FILE: u8 = 1;
const ASYNC: u8 = 1 << 4;
const SKIP_SUCCESS: u8 = 1 << 6;
const REGISTER_FILES: u32 = 2;

/// `struct io_uring_sqe`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Entry {
    opcode: u8,
    flags: u8,
    priority: u16,
    fd: i32,
    offset: i64,
    address: i64,
    length: i32,
    operation_flags: i32,
    user_data: u64,
    unused: u32,
    other_fd: i32,
    rest: [u64; 2],
}

fn entry(opcode: u8, fd: impl Into<i64>, address: i64, length: i64, offset: i64) -> Entry {
    Entry { opcode, fd: fd.into() as i32, address, length: length as i32, offset, ..Entry::default() }
}

struct Ring {
    fd: i64,
    /// `struct io_uring_params`, by words.
    parameters: [u32; 30],
    queues: *mut u8,
    entries: *mut Entry,
    /// Set on every entry.
    flags: u8,
}

impl Ring {
    const SQ_TAIL: usize = 11;
    const SQ_ARRAY: usize = 16;
    const CQ_HEAD: usize = 20;
    const CQ_ENTRIES: usize = 25;

    /// A ring of one entry, and so of two completions.
    fn new(setup: u32, flags: u8) -> Self {
        let mut parameters = [0; 30];
        parameters[2] = setup;
        let fd = call!(SYS_io_uring_setup, 1, parameters.as_mut_ptr());
        let map =
            |offset: i64| call!(SYS_mmap, 0, 4096, libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED, fd, offset);
        Self { fd, parameters, queues: map(0) as *mut u8, entries: map(0x1000_0000) as *mut Entry, flags }
    }

    fn word(&self, field: usize, beyond: u32) -> &AtomicU32 {
        unsafe { AtomicU32::from_ptr(self.queues.add((self.parameters[field] + beyond) as usize).cast()) }
    }

    fn submit(&self, entry: Entry, awaited: u32) {
        unsafe { self.entries.write(Entry { flags: entry.flags | self.flags, ..entry }) };
        self.word(Self::SQ_ARRAY, 0).store(0, Ordering::SeqCst);
        self.word(Self::SQ_TAIL, 0).fetch_add(1, Ordering::SeqCst);
        call!(SYS_io_uring_enter, self.fd, 1, awaited, 3, 0, 0);
    }

    fn attempt(&self, entry: Entry) -> i64 {
        self.submit(entry, 1);
        let head = self.word(Self::CQ_HEAD, 0).load(Ordering::SeqCst);
        let result = self.word(Self::CQ_ENTRIES, head % 2 * 16 + 8).load(Ordering::SeqCst) as i32;
        self.word(Self::CQ_HEAD, 0).store(head + 1, Ordering::SeqCst);
        result.into()
    }

    #[track_caller]
    fn run(&self, entry: Entry) -> i64 {
        let result = self.attempt(entry);
        assert!(result >= 0, "operation {} gave {result}", entry.opcode);
        result
    }

    fn open(&self, path: &str, flags: i32) -> i64 {
        self.run(Entry { operation_flags: flags, ..entry(op::OPENAT, CWD, text(path), 0o600, 0) })
    }

    fn copy(&self, from: i64, to: i64, flags: u8) {
        let buffer = [0_u8; 64];
        let count = self.run(Entry { flags, ..entry(op::READ, from, buffer.as_ptr() as i64, 64, 0) });
        self.run(Entry { flags, ..entry(op::WRITE, to, buffer.as_ptr() as i64, count, 0) });
    }
}

fn every_operation(setup: u32, flags: u8) {
    let run = play(|| {
        let ring = Ring::new(setup, flags);
        ring.copy(ring.open("a", libc::O_RDONLY), ring.open("tmp", libc::O_WRONLY | libc::O_CREAT), 0);
        ring.run(entry(op::MKDIRAT, CWD, text("d"), 0o700, 0));
        ring.run(entry(op::SYMLINKAT, CWD, text("d"), 0, text("l")));
        ring.run(entry(op::RENAMEAT, CWD, text("tmp"), CWD, text("l/out")));
        ring.run(entry(op::LINKAT, reading("d"), text("out"), CWD, text("h")));
        ring.run(entry(op::UNLINKAT, CWD, text("b"), 0, 0));
        ring.run(entry(op::FALLOCATE, updating("c"), 4096, 0, 0));
        assert!(ring.attempt(entry(op::UNLINKAT, CWD, text("missing"), 0, 0)) < 0);
        assert!(ring.attempt(entry(op::WRITE, reading("a"), text("x"), 1, 0)) < 0);
    });
    let words = ["read", "deleted", "wrote", "created", "wrote renamed_to", "wrote created", ""];
    assert_eq!(["a", "b", "c", "d", "d/out", "h", "missing"].map(|name| run.access(name)), words);
    assert_eq!([run.sources("d/out"), run.changed_outside()], ["a", ""]);
}

#[test]
fn operations_are_recorded() {
    every_operation(0, 0);
}

#[test]
fn operations_of_worker_threads_are_recorded() {
    every_operation(0, ASYNC);
}

#[test]
fn operations_of_a_polling_thread_are_recorded() {
    every_operation(SETUP_SQPOLL, 0);
}

#[test]
fn registered_files_and_splices_are_followed() {
    let run = play(|| {
        let ring = Ring::new(0, 0);
        let (from, to) = pipe();
        for (source, target) in [(reading("b"), to), (from, creating("y"))] {
            ring.run(Entry { other_fd: source, ..entry(op::SPLICE, target, -1, 64, -1) });
        }
        call!(SYS_io_uring_register, ring.fd, REGISTER_FILES, [reading("a"), creating("x")].as_ptr(), 2);
        ring.copy(0, 1, FIXED_FILE);
    });
    assert_eq!([run.sources("x"), run.sources("y")], ["a", "b"]);
}

#[test]
fn a_ring_that_only_polls_is_no_gap() {
    let run = play(|| {
        let ring = Ring::new(0, 0);
        ring.run(entry(op::NOP, 0, 0, 0, 0));
        ring.run(Entry { operation_flags: libc::POLLIN.into(), ..entry(op::POLL_ADD, reading("a"), 0, 0, 0) });
    });
    assert_eq!(run.access("a"), "opened");
}

#[track_caller]
fn assert_gap(run: &Played, detail: &str) {
    assert_eq!(run.gap_kinds(), ["io_uring"]);
    assert!(run.graph.gaps[0].detail.contains(detail), "{:?}", run.graph.gaps);
}

#[test]
fn under_ptrace_a_ring_that_writes_is_a_gap() {
    let write = || _ = Ring::new(0, 0).run(entry(op::WRITE, updating("a"), text("x"), 1, 0));
    assert_gap(&play_on(|_| (), write), "ptrace cannot follow");
}

#[test]
fn under_ptrace_a_polling_thread_is_a_gap() {
    assert_gap(&play_on(|_| (), || _ = Ring::new(SETUP_SQPOLL, 0)), "ptrace cannot follow");
}

#[test]
fn a_skipped_completion_is_a_gap() {
    let write = || Ring::new(0, SKIP_SUCCESS).submit(entry(op::WRITE, updating("a"), text("x"), 1, 0), 0);
    assert_gap(&play_on(|_| (), write), "operation 23");
}

#[test]
fn a_file_opened_straight_into_the_ring_is_a_gap() {
    let open = || {
        let ring = Ring::new(0, 0);
        call!(SYS_io_uring_register, ring.fd, REGISTER_FILES, [-1].as_ptr(), 1);
        ring.run(Entry { other_fd: 1, ..entry(op::OPENAT, CWD, text("a"), 0, 0) });
    };
    assert_gap(&play_on(|_| (), open), "operation 18");
}

#[test]
fn an_overflowing_completion_queue_is_a_gap() {
    let flood = || {
        let ring = Ring::new(0, 0);
        (0..3).for_each(|_| ring.submit(entry(op::NOP, 0, 0, 0, 0), 0));
    };
    assert_gap(&play_on(|_| (), flood), "overflowed");
}

#[test]
fn the_older_asynchronous_interface_is_a_gap() {
    let run = play_on(
        |_| (),
        || {
            const PWRITE: u64 = 1;
            let mut context = 0_u64;
            call!(SYS_io_setup, 1, &raw mut context);
            let request = [0, 0, PWRITE | (updating("a") as u64) << 32, text("x") as u64, 1, 0, 0, 0];
            call!(SYS_io_submit, context, 1, [request.as_ptr()].as_ptr());
            assert_eq!(fs::metadata("a").unwrap().len(), 6);
        },
    );
    assert_eq!(run.gap_kinds(), ["undecoded_call"]);
}
