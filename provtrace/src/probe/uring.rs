//! What each io_uring operation means to the probes.

use provtrace_common::calls::kind::*;
use provtrace_common::calls::{NO_SLOT, RING, Table};

use super::btf::Btf;
use super::calls::{call, slot, without_arguments};

/// `IORING_OP_URING_CMD128`. A later operation is a gap.
const LAST_KNOWN: usize = 64;

/// Opcodes, their kind, the kernel's structure for them, and its members that are the `fd`, `path`, `fd2`,
/// `path2`, `flags` and `size` of a `Call`.
#[rustfmt::skip]
const OPERATIONS: &[(&[u8], u8, &str, [&str; 6])] = &[
    (&[1, 4, 10, 22, 27, 49, 60],    READ,          "",          [""; 6]),
    (&[2, 5, 9, 23, 26, 47, 48, 61], WRITE,         "",          [""; 6]),
    (&[13],                          ACCEPT,        "",          [""; 6]),
    (&[16],                          CONNECT,       "",          [""; 6]),
    (&[17],                          ALLOCATE,      "io_sync",   ["", "", "", "", "mode", ""]),
    (&[18, 28],                      OPEN,          "io_open",   ["", "", "", "", "how.flags", "file_slot"]),
    (&[30, 33],                      COPY,          "io_splice", ["splice_fd_in", "", "", "", "flags", ""]),
    (&[35],                          RENAME,        "io_rename", ["old_dfd", "oldpath", "new_dfd", "newpath", "flags", ""]),
    (&[36],                          UNLINK,        "io_unlink", ["dfd", "filename", "", "", "flags", ""]),
    (&[37],                          MAKE_FOLDER,   "io_mkdir",  ["dfd", "filename", "", "", "", ""]),
    (&[38],                          SYMLINK,       "io_link",   ["new_dfd", "newpath", "", "oldpath", "", ""]),
    (&[39],                          LINK,          "io_link",   ["old_dfd", "oldpath", "new_dfd", "newpath", "flags", ""]),
    (&[41],                          METADATA,      "",          [""; 6]),
    (&[42],                          METADATA_PATH, "io_xattr",  ["", "filename", "", "", "", ""]),
    (&[55],                          TRUNCATE,      "io_ftrunc", ["", "", "", "", "", "len"]),
    (&[58],                          UNDECODED,     "",          [""; 6]),
];

/// The tracepoint for submissions, if this kernel's tracepoints pass the request (Linux 6.0 and later).
pub fn submit_tracepoint(btf: &Btf) -> Option<&'static str> {
    btf.offset("io_kiocb.cmd")?;
    btf.offset("io_kiocb.cqe.fd")?;
    ["io_uring_submit_req", "io_uring_submit_sqe"].into_iter().find(|name| btf.has_tracepoint(name))
}

/// Fills in the operations whose structures this kernel has; the others stay undecoded.
pub fn fill(table: &mut Table, btf: &Btf) {
    let part = &mut table[RING..][..=LAST_KNOWN];
    part.fill(without_arguments(IGNORED));
    for &(opcodes, kind, structure, members) in OPERATIONS {
        let find = |member: &str| {
            if member.is_empty() { Some(NO_SLOT) } else { slot(btf.offset(&format!("{structure}.{member}"))?) }
        };
        let slots = members.map(find);
        let row = if slots.contains(&None) {
            without_arguments(UNDECODED)
        } else {
            call(kind, slots.map(|it| it.unwrap_or(NO_SLOT)), 0)
        };
        for &opcode in opcodes {
            part[usize::from(opcode)] = row;
        }
    }
}
