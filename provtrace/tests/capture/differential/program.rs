//! Programs of file operations, and how they are really executed.

use std::path::{Path, PathBuf};

use crate::sys::*;

/// What a program's folder begins with. Each file holds its own name.
pub const ORIGINALS: [&str; 6] = ["a", "b", "c", "d/a", "d/e/b", "e/c"];
/// Descriptors stand in numbered slots, so that a program can name them.
pub const SLOTS: usize = 4;

/// A path from the folder open in a slot, or from the current one. `/` is the program's own folder.
#[derive(Clone, Debug)]
pub struct At(pub Option<usize>, pub PathBuf);

#[derive(Clone, Debug)]
pub enum Step {
    Open { slot: usize, at: At, flags: i32 },
    Close(usize),
    Dup { from: usize, to: usize },
    Read { slot: usize, form: usize },
    Write { slot: usize, form: usize },
    Copy { from: usize, to: usize, form: usize },
    Map { slot: usize, shared: bool },
    Resize { slot: usize, length: usize },
    Truncate { path: PathBuf, length: usize },
    Rename { from: At, to: At, flags: u32 },
    Link { from: At, to: At, follow: bool },
    LinkOpen { slot: usize, to: At },
    Symlink { target: PathBuf, at: At },
    Unlink(At),
    Mkdir(At),
    Rmdir(At),
    Chmod(At),
    Chdir(PathBuf),
    Send,
    Receive,
    Fork(Program),
}

/// Each step, with whether it is to succeed.
pub type Program = Vec<(Step, bool)>;

pub fn listing(program: &Program, depth: usize) -> String {
    let line = |(step, succeeds): &(Step, bool)| match step {
        Step::Fork(child) => format!("{:depth$}Fork\n{}", "", listing(child, depth + 2)),
        _ => format!("{:depth$}{step:?}{}\n", "", if *succeeds { "" } else { " fails" }),
    };
    program.iter().map(line).collect()
}

pub fn execute(program: &Program, root: &Path) {
    call!(SYS_chdir, text(root));
    Machine { root, pipe: pipe() }.run(program);
}

struct Machine<'a> {
    root: &'a Path,
    pipe: (i32, i32),
}

macro_rules! syscall {
    ($number:ident $(, $argument:expr)*) => { attempt(libc::$number, &[$($argument as i64),*]) };
}

fn fd(slot: usize) -> i64 {
    100 + slot as i64
}

fn base(at: &At) -> i64 {
    at.0.map_or(CWD, fd)
}

/// Moves a slot's descriptor to the start of its file.
fn rewound(slot: usize) -> i64 {
    syscall!(SYS_lseek, fd(slot), 0, libc::SEEK_SET);
    fd(slot)
}

impl Machine<'_> {
    fn run(&self, program: &Program) {
        for (step, succeeds) in program {
            let result = self.perform(step);
            assert_eq!(result >= 0, *succeeds, "{:?}: {step:?}: {}", self.root, std::io::Error::last_os_error());
        }
    }

    fn path(&self, path: &Path) -> i64 {
        path.strip_prefix("/").map_or_else(|_| text(path), |inside| text(self.root.join(inside)))
    }

    fn perform(&self, step: &Step) -> i64 {
        let mut bytes = fastrand::u64(..).to_le_bytes();
        let (buffer, size) = (bytes.as_mut_ptr(), bytes.len());
        let vector = libc::iovec { iov_base: buffer.cast(), iov_len: size };
        let vector = &raw const vector;
        match *step {
            Step::Open { slot, ref at, flags } => {
                let opened = syscall!(SYS_openat, base(at), self.path(&at.1), flags, 0o644);
                if opened >= 0 {
                    call!(SYS_dup3, opened, fd(slot), 0);
                    call!(SYS_close, opened);
                }
                opened
            }
            Step::Close(slot) => syscall!(SYS_close, fd(slot)),
            Step::Dup { from, to } => syscall!(SYS_dup3, fd(from), fd(to), 0),
            Step::Read { slot, form } => match form % 4 {
                0 => syscall!(SYS_read, rewound(slot), buffer, size),
                1 => syscall!(SYS_pread64, fd(slot), buffer, size, 0),
                2 => syscall!(SYS_readv, rewound(slot), vector, 1),
                _ => syscall!(SYS_preadv2, fd(slot), vector, 1, 0, 0, 0),
            },
            Step::Write { slot, form } => match form % 4 {
                0 => syscall!(SYS_write, fd(slot), buffer, size),
                1 => syscall!(SYS_pwrite64, fd(slot), buffer, size, 1),
                2 => syscall!(SYS_writev, fd(slot), vector, 1),
                _ => syscall!(SYS_pwritev2, fd(slot), vector, 1, 1, 0, 0),
            },
            Step::Copy { from, to, form } => match form % 2 {
                0 => syscall!(SYS_copy_file_range, rewound(from), 0, fd(to), 0, size, 0),
                _ => syscall!(SYS_sendfile, fd(to), rewound(from), 0, size),
            },
            Step::Map { slot, shared } => {
                let sharing = if shared { libc::MAP_SHARED } else { libc::MAP_PRIVATE };
                let page = syscall!(SYS_mmap, 0, 1, libc::PROT_READ | libc::PROT_WRITE, sharing, fd(slot), 0);
                if page >= 0 {
                    unsafe { *(page as *mut u8) ^= 1 };
                    call!(SYS_munmap, page, 1);
                }
                page
            }
            Step::Resize { slot, length } => syscall!(SYS_ftruncate, fd(slot), length),
            Step::Truncate { ref path, length } => syscall!(SYS_truncate, self.path(path), length),
            Step::Rename { ref from, ref to, flags } => {
                syscall!(SYS_renameat2, base(from), self.path(&from.1), base(to), self.path(&to.1), flags)
            }
            Step::Link { ref from, ref to, follow } => {
                let flags = if follow { libc::AT_SYMLINK_FOLLOW } else { 0 };
                syscall!(SYS_linkat, base(from), self.path(&from.1), base(to), self.path(&to.1), flags)
            }
            Step::LinkOpen { slot, ref to } => {
                let from = text(format!("/proc/self/fd/{}", fd(slot)));
                syscall!(SYS_linkat, CWD, from, base(to), self.path(&to.1), libc::AT_SYMLINK_FOLLOW)
            }
            Step::Symlink { ref target, ref at } => {
                syscall!(SYS_symlinkat, self.path(target), base(at), self.path(&at.1))
            }
            Step::Unlink(ref at) => syscall!(SYS_unlinkat, base(at), self.path(&at.1), 0),
            Step::Mkdir(ref at) => syscall!(SYS_mkdirat, base(at), self.path(&at.1), 0o755),
            Step::Rmdir(ref at) => syscall!(SYS_unlinkat, base(at), self.path(&at.1), libc::AT_REMOVEDIR),
            Step::Chmod(ref at) => syscall!(SYS_fchmodat, base(at), self.path(&at.1), 0o750),
            Step::Chdir(ref path) => syscall!(SYS_chdir, self.path(path)),
            Step::Send => syscall!(SYS_write, self.pipe.1, buffer, size),
            Step::Receive => take(self.pipe.0).len() as i64,
            Step::Fork(ref child) => -i64::from(status_of(spawn(|| self.run(child)))),
        }
    }
}
