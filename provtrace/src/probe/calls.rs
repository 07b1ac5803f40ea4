//! What each system call means to both recorders, on x86-64 (with its 32-bit calls) and arm64.

use provtrace_common::calls::flag::{AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, O_TRUNC, RENAME_EXCHANGE};
use provtrace_common::calls::kind::*;
use provtrace_common::calls::{COMPAT, Call, IMPLIED_SHIFT, NATIVE, NO_SLOT, ROWS, Slot, Table};

use super::btf::Btf;
use crate::record::{Action, Bytes, Operand};

/// `rseq_slice_yield`. A later call that succeeds is a gap, since nobody has checked what it does.
pub const LAST_KNOWN: usize = 471;
const IO_URING_SETUP: usize = 425;
/// No number on this architecture.
pub const NO: u16 = u16::MAX;
/// No such argument.
pub const X: u8 = NO_SLOT;

pub struct Row {
    #[cfg_attr(not(test), expect(dead_code, reason = "a test holds the numbers against the kernel's headers by it"))]
    name: &'static str,
    /// On x86-64, arm64 and i386.
    pub numbers: [u16; 3],
    pub kind: u8,
    /// Which argument is the `fd`, `path`, `fd2`, `path2`, `flags` and `size` of a `Call`.
    pub arguments: [u8; 6],
    pub implied: u32,
}

pub const fn row(name: &'static str, numbers: [u16; 3], kind: u8, arguments: [u8; 6], implied: u32) -> Row {
    Row { name, numbers, kind, arguments, implied }
}

pub const ON_FD: [u8; 6] = [0, X, X, X, X, X];
const ON_PATH: [u8; 6] = [X, 0, X, X, X, X];
const AT_PATH: [u8; 6] = [0, 1, X, X, X, X];
pub const NOTHING: [u8; 6] = [X; 6];

#[rustfmt::skip]
pub const CALLS: &[Row] = &[
    row("read",              [  0,  63,   3], READ,          ON_FD,              0),
    row("pread64",           [ 17,  67, 180], READ,          ON_FD,              0),
    row("readv",             [ 19,  65, 145], READ,          ON_FD,              0),
    row("preadv",            [295,  69, 333], READ,          ON_FD,              0),
    row("preadv2",           [327, 286, 378], READ,          ON_FD,              0),
    row("recvfrom",          [ 45, 207, 371], READ,          ON_FD,              0),
    row("recvmsg",           [ 47, 212, 372], READ,          ON_FD,              0),
    row("recvmmsg",          [299, 243, 337], READ,          ON_FD,              0),
    row("recvmmsg_time64",   [ NO,  NO, 417], READ,          ON_FD,              0),
    row("write",             [  1,  64,   4], WRITE,         [0, X, X, X, X, 2], 0),
    row("pwrite64",          [ 18,  68, 181], WRITE,         [0, X, X, X, X, 2], 0),
    row("writev",            [ 20,  66, 146], WRITE,         ON_FD,              0),
    row("pwritev",           [296,  70, 334], WRITE,         ON_FD,              0),
    row("pwritev2",          [328, 287, 379], WRITE,         ON_FD,              0),
    row("sendto",            [ 44, 206, 369], WRITE,         [0, X, X, X, X, 2], 0),
    row("sendmsg",           [ 46, 211, 370], WRITE,         ON_FD,              0),
    row("sendmmsg",          [307, 269, 345], WRITE,         ON_FD,              0),
    row("vmsplice",          [278,  75, 316], READ_OR_WRITE, ON_FD,              0),
    row("sendfile",          [ 40,  71, 187], COPY,          [1, X, 0, X, X, X], 0),
    row("sendfile64",        [ NO,  NO, 239], COPY,          [1, X, 0, X, X, X], 0),
    row("splice",            [275,  76, 313], COPY,          [0, X, 2, X, X, X], 0),
    row("tee",               [276,  77, 315], COPY,          [0, X, 1, X, X, X], 0),
    row("copy_file_range",   [326, 285, 377], COPY,          [0, X, 2, X, X, X], 0),
    row("ioctl",             [ 16,  29,  54], IOCTL,         [0, 2, X, X, 1, X], 0),
    row("ftruncate",         [ 77,  46,  93], TRUNCATE,      [0, X, X, X, X, 1], 0),
    row("ftruncate64",       [ NO,  NO, 194], TRUNCATE,      [0, X, X, X, 2, 1], 0),
    row("truncate",          [ 76,  45,  92], TRUNCATE_PATH, [X, 0, X, X, X, 1], 0),
    row("truncate64",        [ NO,  NO, 193], TRUNCATE_PATH, [X, 0, X, X, 2, 1], 0),
    row("fallocate",         [285,  47, 324], ALLOCATE,      [0, X, X, X, 1, X], 0),
    row("open",              [  2,  NO,   5], OPEN,          [X, 0, X, X, 1, X], 0),
    row("creat",             [ 85,  NO,   8], OPEN,          ON_PATH,            O_TRUNC),
    row("openat",            [257,  56, 295], OPEN,          [0, 1, X, X, 2, X], 0),
    row("open_by_handle_at", [304, 265, 342], OPEN,          [X, X, X, X, 2, X], 0),
    row("openat2",           [437, 437, 437], OPEN_HOW,      [0, 1, X, 2, X, X], 0),
    row("readdir",           [ NO,  NO,  89], LIST,          ON_FD,              0),
    row("getdents",          [ 78,  NO, 141], LIST,          ON_FD,              0),
    row("getdents64",        [217,  61, 220], LIST,          ON_FD,              0),
    row("mmap",              [  9, 222,  NO], MAP,           [4, X, X, 2, 3, 1], 0),
    row("mmap2",             [ NO,  NO, 192], MAP,           [4, X, X, 2, 3, 1], 0),
    row("mprotect",          [ 10, 226, 125], PROTECT,       [X, 0, X, X, 2, 1], 0),
    row("pkey_mprotect",     [329, 288, 380], PROTECT,       [X, 0, X, X, 2, 1], 0),
    row("mremap",            [ 25, 216, 163], REMAP,         [X, 0, X, X, X, 2], 0),
    row("munmap",            [ 11, 215,  91], UNMAP,         [X, 0, X, X, X, 1], 0),
    row("connect",           [ 42, 203, 362], CONNECT,       [0, 1, X, X, X, 2], 0),
    row("accept",            [ 43, 202,  NO], ACCEPT,        NOTHING,            0),
    row("accept4",           [288, 242, 364], ACCEPT,        NOTHING,            0),
    row("socketpair",        [ 53, 199, 360], SOCKET_PAIR,   [X, 3, X, X, X, X], 0),
    row("unshare",           [272,  97, 310], NEW_NAMESPACE, NOTHING,            0),
    row("setns",             [308, 268, 346], NEW_NAMESPACE, NOTHING,            0),
    row("rename",            [ 82,  NO,  38], RENAME,        [X, 0, X, 1, X, X], 0),
    row("renameat",          [264,  38, 302], RENAME,        [0, 1, 2, 3, X, X], 0),
    row("renameat2",         [316, 276, 353], RENAME,        [0, 1, 2, 3, 4, X], 0),
    row("link",              [ 86,  NO,   9], LINK,          [X, 0, X, 1, X, X], 0),
    row("linkat",            [265,  37, 303], LINK,          [0, 1, 2, 3, 4, X], 0),
    row("symlink",           [ 88,  NO,  83], SYMLINK,       [X, 1, X, 0, X, X], 0),
    row("symlinkat",         [266,  36, 304], SYMLINK,       [1, 2, X, 0, X, X], 0),
    row("unlink",            [ 87,  NO,  10], UNLINK,        ON_PATH,            0),
    row("rmdir",             [ 84,  NO,  40], UNLINK,        ON_PATH,            AT_REMOVEDIR),
    row("unlinkat",          [263,  35, 301], UNLINK,        [0, 1, X, X, 2, X], 0),
    row("mkdir",             [ 83,  NO,  39], MAKE_FOLDER,   ON_PATH,            0),
    row("mkdirat",           [258,  34, 296], MAKE_FOLDER,   AT_PATH,            0),
    row("mknod",             [133,  NO,  14], MAKE_NODE,     ON_PATH,            0),
    row("mknodat",           [259,  33, 297], MAKE_NODE,     AT_PATH,            0),
    row("bind",              [ 49, 200, 361], BIND,          [X, 1, X, X, X, 2], 0),
    row("fchmod",            [ 91,  52,  94], METADATA,      ON_FD,              0),
    row("fchown",            [ 93,  55,  95], METADATA,      ON_FD,              0),
    row("fchown32",          [ NO,  NO, 207], METADATA,      ON_FD,              0),
    row("fsetxattr",         [190,   7, 228], METADATA,      ON_FD,              0),
    row("fremovexattr",      [199,  16, 237], METADATA,      ON_FD,              0),
    row("chmod",             [ 90,  NO,  15], METADATA_PATH, ON_PATH,            0),
    row("fchmodat",          [268,  53, 306], METADATA_PATH, AT_PATH,            0),
    row("fchmodat2",         [452, 452, 452], METADATA_PATH, [0, 1, X, X, 3, X], 0),
    row("chown",             [ 92,  NO, 182], METADATA_PATH, ON_PATH,            0),
    row("chown32",           [ NO,  NO, 212], METADATA_PATH, ON_PATH,            0),
    row("lchown",            [ 94,  NO,  16], METADATA_PATH, ON_PATH,            AT_SYMLINK_NOFOLLOW),
    row("lchown32",          [ NO,  NO, 198], METADATA_PATH, ON_PATH,            AT_SYMLINK_NOFOLLOW),
    row("fchownat",          [260,  54, 298], METADATA_PATH, [0, 1, X, X, 4, X], 0),
    row("utime",             [132,  NO,  30], METADATA_PATH, ON_PATH,            0),
    row("utimes",            [235,  NO, 271], METADATA_PATH, ON_PATH,            0),
    row("futimesat",         [261,  NO, 299], METADATA_PATH, AT_PATH,            0),
    row("utimensat",         [280,  88, 320], METADATA_PATH, [0, 1, X, X, 3, X], 0),
    row("utimensat_time64",  [ NO,  NO, 412], METADATA_PATH, [0, 1, X, X, 3, X], 0),
    row("setxattr",          [188,   5, 226], METADATA_PATH, ON_PATH,            0),
    row("lsetxattr",         [189,   6, 227], METADATA_PATH, ON_PATH,            AT_SYMLINK_NOFOLLOW),
    row("removexattr",       [197,  14, 235], METADATA_PATH, ON_PATH,            0),
    row("lremovexattr",      [198,  15, 236], METADATA_PATH, ON_PATH,            AT_SYMLINK_NOFOLLOW),
    row("setxattrat",        [463, 463, 463], METADATA_PATH, [0, 1, X, X, 2, X], 0),
    row("removexattrat",     [466, 466, 466], METADATA_PATH, [0, 1, X, X, 2, X], 0),
    row("file_setattr",      [469, 469, 469], METADATA_PATH, [0, 1, X, X, 4, X], 0),
    row("io_submit",         [209,   2, 248], UNDECODED,     NOTHING,            0),
    // These two take their arguments from memory.
    row("socketcall",        [ NO,  NO, 102], UNDECODED,     NOTHING,            0),
    row("mmap",              [ NO,  NO,  90], UNDECODED,     NOTHING,            0),
];

/// One way of making system calls.
struct Abi {
    column: usize,
    part: usize,
    /// Each argument's register, as a member of `pt_regs` and a number of registers beyond it.
    registers: [(&'static str, u32); 6],
}

const X86_64: Abi =
    Abi { column: 0, part: NATIVE, registers: [("di", 0), ("si", 0), ("dx", 0), ("r10", 0), ("r8", 0), ("r9", 0)] };
const I386: Abi =
    Abi { column: 2, part: COMPAT, registers: [("bx", 0), ("cx", 0), ("dx", 0), ("si", 0), ("di", 0), ("bp", 0)] };
/// The first register holds the result by the time a call returns, so the kernel keeps a copy.
const ARM64: Abi = Abi {
    column: 1,
    part: NATIVE,
    registers: [("orig_x0", 0), ("regs", 1), ("regs", 2), ("regs", 3), ("regs", 4), ("regs", 5)],
};

/// `TS_COMPAT` on x86-64, `_TIF_32BIT` on arm64.
pub const COMPAT_MASK: u32 = if cfg!(target_arch = "aarch64") { 1 << 22 } else { 2 };

pub fn call(kind: u8, [fd, path, fd2, path2, flags, size]: [Slot; 6], implied: u32) -> Call {
    Call { kind, implied: (implied >> IMPLIED_SHIFT) as u8, fd, path, fd2, path2, flags, size }
}

pub fn without_arguments(kind: u8) -> Call {
    call(kind, NOTHING, 0)
}

/// The event of a call that takes paths. `to` is its second path, and `target` the text of a symbolic link.
pub fn by_path(kind: u8, flags: u32, at: Box<Operand>, to: Option<Box<Operand>>, target: Vec<u8>) -> Option<Action> {
    let has = |flag: u32| flags & flag != 0;
    Some(match kind {
        RENAME => Action::Rename { from: at, to: to?, exchange: has(RENAME_EXCHANGE) },
        LINK => Action::Link { from: at, to: to?, follow: has(AT_SYMLINK_FOLLOW) },
        SYMLINK => Action::Symlink { at, target: Bytes(target) },
        UNLINK => Action::Unlink { at, folder: has(AT_REMOVEDIR) },
        MAKE_FOLDER => Action::Make { at, folder: true },
        MAKE_NODE | BIND => Action::Make { at, folder: false },
        TRUNCATE_PATH => Action::TruncatePath { at, emptied: flags != 0 },
        METADATA_PATH => Action::MetadataPath { at, follow: !has(AT_SYMLINK_NOFOLLOW) },
        _ => return None,
    })
}

pub fn slot(offset: u32) -> Option<Slot> {
    Slot::try_from(offset / 4).ok().filter(|&slot| slot != NO_SLOT)
}

/// The table for this kernel, with every io_uring operation undecoded. An error names a missing register.
pub fn table(btf: &Btf, follows_rings: bool) -> Result<Box<Table>, String> {
    let mut table = Box::new([without_arguments(UNDECODED); 3 * ROWS]);
    // 32-bit Arm calls have no table, so each is a gap.
    let abis: &[Abi] = if cfg!(target_arch = "aarch64") { &[ARM64] } else { &[X86_64, I386] };
    for abi in abis {
        let mut slots = [NO_SLOT; 6];
        for (found, (member, beyond)) in slots.iter_mut().zip(abi.registers) {
            let path = format!("pt_regs.{member}");
            *found = btf.offset(&path).and_then(|offset| slot(offset + beyond * 8)).ok_or(path)?;
        }
        let part = &mut table[abi.part..][..=LAST_KNOWN];
        part.fill(without_arguments(IGNORED));
        for row in CALLS.iter().filter(|row| row.numbers[abi.column] != NO) {
            let arguments = row.arguments.map(|index| slots.get(usize::from(index)).copied().unwrap_or(NO_SLOT));
            part[usize::from(row.numbers[abi.column])] = call(row.kind, arguments, row.implied);
        }
        if !follows_rings {
            part[IO_URING_SETUP] = without_arguments(UNDECODED);
        }
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_agree_with_the_kernels_headers() {
        let headers = ["x86_64-linux-gnu/asm/unistd_64.h", "asm-generic/unistd.h", "x86_64-linux-gnu/asm/unistd_32.h"];
        let defined = regex::Regex::new(r"#define __NR(?:3264)?_(\w+)\s+(\d+)").unwrap();
        for (column, header) in headers.into_iter().enumerate() {
            let Ok(text) = std::fs::read_to_string(format!("/usr/include/{header}")) else {
                eprintln!("skipped: no {header}");
                continue;
            };
            let mut checked = 0;
            for (_, [name, number]) in defined.captures_iter(&text).map(|found| found.extract()) {
                let ours: Vec<u16> =
                    CALLS.iter().filter(|row| row.name == name).map(|row| row.numbers[column]).collect();
                // The generic header also numbers the calls that only 32-bit architectures have.
                let is_for_32_bits = column == 1 && name.ends_with("time64");
                if !ours.is_empty() && !is_for_32_bits {
                    assert!(ours.contains(&number.parse().unwrap()), "{name} is {number} in {header}");
                    checked += 1;
                }
            }
            assert!(checked > 50, "{header}");
        }
    }
}
