//! What `/proc` shows of a stopped thread.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::os::fd::{AsRawFd, OwnedFd};

use nix::errno::Errno;
use rustix::fs::{self, AtFlags, Mode, OFlags, ResolveFlags, Statx, StatxFlags};

use crate::ptrace::tracee::Tracee;

/// One of the links in `/proc` that lead to an open file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Descriptor(Tracee, i32),
    Named(Tracee, &'static str),
}

impl Link {
    /// Where a relative path starts.
    pub fn base(tracee: Tracee, fd: i32) -> Self {
        if fd == libc::AT_FDCWD { Self::Named(tracee, "cwd") } else { Self::Descriptor(tracee, fd) }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Descriptor(Tracee(thread), fd) => write!(out, "{thread}/fd/{fd}"),
            Self::Named(Tracee(thread), name) => write!(out, "{thread}/{name}"),
        }
    }
}

pub struct Procfs(OwnedFd);

fn errno(error: rustix::io::Errno) -> Errno {
    Errno::from_raw(error.raw_os_error())
}

impl Procfs {
    pub fn open() -> nix::Result<Self> {
        fs::open("/proc", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).map(Self).map_err(errno)
    }

    /// From the kernel's cache, since the server of a FUSE file system may be a stopped thread of the tree.
    pub fn stat(&self, link: Link) -> nix::Result<Statx> {
        let wanted = StatxFlags::BASIC_STATS | StatxFlags::BTIME | StatxFlags::MNT_ID;
        let found = fs::statx(&self.0, link.to_string(), AtFlags::STATX_DONT_SYNC, wanted).map_err(errno)?;
        if found.stx_mask & StatxFlags::MNT_ID.bits() == 0 { Err(Errno::ENOSYS) } else { Ok(found) }
    }

    /// The path within the file's mount namespace, or a name such as `pipe:[7]`.
    pub fn target(&self, link: Link) -> nix::Result<Vec<u8>> {
        Ok(fs::readlinkat(&self.0, link.to_string(), Vec::new()).map_err(errno)?.into_bytes())
    }

    /// A descriptor's link has the mode in which it was opened.
    pub fn is_writable(&self, link: Link) -> nix::Result<bool> {
        let found = fs::statat(&self.0, link.to_string(), AtFlags::SYMLINK_NOFOLLOW).map_err(errno)?;
        Ok(matches!(link, Link::Descriptor(..)) && found.st_mode & libc::S_IWUSR != 0)
    }

    /// Such as `TCPv6` or `UNIX-STREAM`.
    pub fn protocol(&self, link: Link) -> nix::Result<Vec<u8>> {
        let mut name = [0_u8; 32];
        let length = fs::getxattr(format!("/proc/{link}"), "system.sockprotoname", &mut name).map_err(errno)?;
        Ok(name[..length.saturating_sub(1)].to_vec())
    }

    /// The start of one of the thread's files.
    pub fn read(&self, Tracee(thread): Tracee, name: &str, limit: u64) -> nix::Result<Vec<u8>> {
        let file = fs::openat(&self.0, format!("{thread}/{name}"), OFlags::CLOEXEC, Mode::empty()).map_err(errno)?;
        let mut bytes = Vec::with_capacity(8 << 10);
        File::from(file).take(limit).read_to_end(&mut bytes).map_err(|_| Errno::EIO)?;
        Ok(bytes)
    }

    /// Follows a path as the thread would, and lends the file that it leads to. A path that depends on who follows
    /// it fails with `ELOOP`. With `must_not_wait`, only what the kernel has cached is used.
    pub fn follow<T>(
        &self,
        start: Link,
        path: &[u8],
        must_not_wait: bool,
        look: impl FnOnce(Link) -> nix::Result<T>,
    ) -> nix::Result<T> {
        if path.starts_with(b"/proc/") || (path.starts_with(b"/dev/") && !path.starts_with(b"/dev/shm/")) {
            return Err(Errno::ELOOP);
        }
        let (Link::Descriptor(tracee, _) | Link::Named(tracee, _)) = start;
        let mut rules = ResolveFlags::NO_MAGICLINKS;
        rules.set(ResolveFlags::IN_ROOT, path.starts_with(b"/"));
        rules.set(ResolveFlags::CACHED, must_not_wait);
        let start = if path.starts_with(b"/") { Link::Named(tracee, "root") } else { start };
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let start = fs::openat(&self.0, start.to_string(), flags, Mode::empty()).map_err(errno)?;
        let file = fs::openat2(start, path, flags, Mode::empty(), rules).map_err(errno)?;
        look(Link::Descriptor(Tracee(std::process::id() as i32), file.as_raw_fd()))
    }
}
