//! How the probes learn what a system call or io_uring operation means.
//!
//! The recorder fills a table for the running kernel, so the probes know no call numbers and no registers.

use bytemuck::{Pod, Zeroable};

/// The table has this many rows for each of: native calls, 32-bit calls, io_uring operations.
pub const ROWS: usize = 512;
pub const NATIVE: usize = 0;
pub const COMPAT: usize = ROWS;
pub const RING: usize = 2 * ROWS;
pub type Table = [Call; 3 * ROWS];

/// Where an argument lies, in 4-byte words from the start of the saved registers or of the request.
pub type Slot = u8;
pub const NO_SLOT: Slot = Slot::MAX;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Call {
    pub kind: u8,
    /// Flags that the call implies, shifted right by `IMPLIED_SHIFT`: `rmdir` is `unlinkat` with `AT_REMOVEDIR`.
    pub implied: u8,
    pub fd: Slot,
    pub path: Slot,
    pub fd2: Slot,
    pub path2: Slot,
    pub flags: Slot,
    pub size: Slot,
}

pub const IMPLIED_SHIFT: u32 = 8;

/// The values of `Call::kind`. Unless noted, `fd` and `path` are the subject and `fd2` and `path2` the target.
pub mod kind {
    pub const IGNORED: u8 = 0;

    // Reported as they begin.
    pub const WRITE: u8 = 1;
    /// `vmsplice`: the descriptor's mode decides.
    pub const READ_OR_WRITE: u8 = 2;
    pub const COPY: u8 = 3;
    /// `flags` is the request and `path` its argument.
    pub const IOCTL: u8 = 4;
    /// `flags`, if any, is the high half of `size`.
    pub const TRUNCATE: u8 = 5;
    pub const ALLOCATE: u8 = 6;
    pub const LAST_AT_ENTRY: u8 = ALLOCATE;

    // Reported once they have succeeded.
    pub const READ: u8 = 7;
    pub const OPEN: u8 = 8;
    /// `path2` points to a `struct open_how`.
    pub const OPEN_HOW: u8 = 9;
    pub const LIST: u8 = 10;
    pub const METADATA: u8 = 11;
    /// `path2` is the protection.
    pub const MAP: u8 = 12;
    /// For these three, `path` is the address.
    pub const PROTECT: u8 = 13;
    pub const REMAP: u8 = 14;
    pub const UNMAP: u8 = 15;
    pub const CONNECT: u8 = 16;
    pub const ACCEPT: u8 = 17;
    /// `path` points to the two descriptors.
    pub const SOCKET_PAIR: u8 = 18;
    pub const NEW_NAMESPACE: u8 = 19;
    /// It may touch files in a way that the probes cannot follow.
    pub const UNDECODED: u8 = 20;

    // These take paths as strings.
    pub const FIRST_WITH_PATH: u8 = RENAME;
    pub const RENAME: u8 = 21;
    pub const LINK: u8 = 22;
    /// `path` is the new link and `path2` its text.
    pub const SYMLINK: u8 = 23;
    pub const UNLINK: u8 = 24;
    pub const MAKE_FOLDER: u8 = 25;
    pub const MAKE_NODE: u8 = 26;
    pub const TRUNCATE_PATH: u8 = 27;
    pub const METADATA_PATH: u8 = 28;
    /// `path` points to a socket address of `size` bytes.
    pub const BIND: u8 = 29;
}

/// Flags of the kernel's interface, equal on x86-64 and arm64.
pub mod flag {
    pub const AT_SYMLINK_NOFOLLOW: u32 = 0x100;
    pub const AT_REMOVEDIR: u32 = 0x200;
    pub const AT_SYMLINK_FOLLOW: u32 = 0x400;
    pub const O_TRUNC: u32 = 0x200;
    pub const RENAME_EXCHANGE: u32 = 2;
}
