//! The calls at which the tree stops: those that the probes know, and a few whose effects only the kernel would see.

use provtrace_common::calls::{Call, IMPLIED_SHIFT, NO_SLOT, Slot, kind};

use crate::probe::calls::{self, CALLS, LAST_KNOWN, NO, NOTHING, ON_FD, Row, X, row};

pub const LISTEN: u8 = 64;
/// It may change what is mounted where.
pub const MOUNT: u8 = 65;
pub const CHANGE_ROOT: u8 = 66;
/// `path` points to a `struct io_uring_params`.
pub const RING_SETUP: u8 = 67;
pub const RING_ENTER: u8 = 68;
pub const ADD_FILTER: u8 = 69;

#[rustfmt::skip]
const OWN_CALLS: &[Row] = &[
    row("listen",         [ 50, 201, 363], LISTEN,      ON_FD,              0),
    row("mount",          [165,  40,  21], MOUNT,       [X, X, X, X, 3, X], 0),
    row("move_mount",     [429, 429, 429], MOUNT,       NOTHING,            0),
    row("umount",         [ NO,  NO,  22], CHANGE_ROOT, NOTHING,            0),
    row("umount2",        [166,  39,  52], CHANGE_ROOT, NOTHING,            0),
    row("pivot_root",     [155,  41, 217], CHANGE_ROOT, NOTHING,            0),
    row("chroot",         [161,  51,  61], CHANGE_ROOT, NOTHING,            0),
    row("io_uring_setup", [425, 425, 425], RING_SETUP,  [X, 1, X, X, X, X], 0),
    row("io_uring_enter", [426, 426, 426], RING_ENTER,  [0, X, X, X, 3, 1], 0),
    row("seccomp",        [317, 277, 354], ADD_FILTER,  [X, X, X, X, 1, X], 0),
];

/// One way of making system calls.
pub struct Abi {
    /// Its `AUDIT_ARCH`.
    pub arch: u32,
    column: usize,
    is_32_bit: bool,
}

/// Any call of another is a gap.
pub const ABIS: &[Abi] = if cfg!(target_arch = "aarch64") {
    &[Abi { arch: 0xc000_00b7, column: 1, is_32_bit: false }]
} else {
    &[Abi { arch: 0xc000_003e, column: 0, is_32_bit: false }, Abi { arch: 0x4000_0003, column: 2, is_32_bit: true }]
};

impl Abi {
    /// Each call with its number. Its slots are the places of its arguments.
    pub fn calls(&self) -> impl Iterator<Item = (u16, Call)> {
        let rows = CALLS.iter().chain(OWN_CALLS).filter(|row| row.numbers[self.column] != NO);
        rows.map(|row| (row.numbers[self.column], calls::call(row.kind, row.arguments, row.implied)))
    }
}

/// A call that a thread is about to make.
#[derive(Clone, Copy)]
pub struct Request {
    pub call: Call,
    pub number: u64,
    pub is_32_bit: bool,
    pub arguments: [u64; 6],
}

/// For each of `ABIS`, the calls by number.
pub struct Table(Vec<[Call; LAST_KNOWN + 1]>);

impl Table {
    pub fn new() -> Self {
        let of_abi = |abi: &Abi| {
            let mut part = [calls::without_arguments(kind::IGNORED); _];
            abi.calls().for_each(|(number, call)| part[usize::from(number)] = call);
            part
        };
        Self(ABIS.iter().map(of_abi).collect())
    }

    pub fn request(&self, arch: u32, number: u64, arguments: [u64; 6]) -> Request {
        let abi = ABIS.iter().position(|abi| abi.arch == arch);
        let call = abi.and_then(|abi| self.0[abi].get(number as usize)).copied();
        let is_32_bit = abi.is_none_or(|abi| ABIS[abi].is_32_bit);
        let arguments = arguments.map(|word| if is_32_bit { word & u64::from(u32::MAX) } else { word });
        Request { call: call.unwrap_or(calls::without_arguments(kind::UNDECODED)), number, is_32_bit, arguments }
    }
}

impl Request {
    pub fn argument(&self, slot: Slot) -> Option<u64> {
        (slot != NO_SLOT).then(|| self.arguments[usize::from(slot)])
    }

    pub fn descriptor(&self, slot: Slot) -> i32 {
        self.argument(slot).map_or(libc::AT_FDCWD, |fd| fd as i32)
    }

    pub fn fd(&self) -> i32 {
        self.descriptor(self.call.fd)
    }

    pub fn address(&self) -> u64 {
        self.argument(self.call.path).unwrap_or(0)
    }

    pub fn size(&self) -> u64 {
        self.argument(self.call.size).unwrap_or(0)
    }

    pub fn flags(&self) -> u32 {
        self.argument(self.call.flags).unwrap_or(0) as u32 | u32::from(self.call.implied) << IMPLIED_SHIFT
    }

    /// Whether a truncation leaves nothing.
    pub fn empties(&self) -> bool {
        self.size() == 0 && self.flags() == 0
    }
}
