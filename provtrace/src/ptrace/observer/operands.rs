//! Calls that take paths as strings. Each path is sent with the folder where it starts, as the probes send it.

use nix::errno::Errno;
use provtrace_common::calls::{Slot, kind};

use super::procfs::Link;
use super::state::{Begun, Observer, on_success};
use crate::lull::UnderWay;
use crate::probe::calls::by_path;
use crate::ptrace::calls::Request;
use crate::record::{Bytes, Operand};

/// The descriptor that a path begins by naming, as `/proc/self/fd/3/x` does, and the rest of the path.
pub fn under_descriptor(path: &[u8]) -> Option<(i32, &[u8])> {
    let folders: [&[u8]; 3] = [b"/proc/self/fd/", b"/dev/fd/", b"/proc/thread-self/fd/"];
    let rest = folders.iter().find_map(|folder| path.strip_prefix(*folder))?;
    let (number, rest) = rest.split_at(memchr::memchr(b'/', rest).unwrap_or(rest.len()));
    let slashes = rest.iter().take_while(|&&byte| byte == b'/').count();
    Some((str::from_utf8(number).ok()?.parse().ok()?, &rest[slashes..]))
}

impl Observer {
    /// The paths are taken as the call begins, since a rename may move the very folders that they start from.
    pub(super) fn names_paths(&mut self, request: Request) -> Begun {
        let call = request.call;
        let at = self.operand_at(request, call.fd, call.path)?;
        let (to, target) = match call.kind {
            kind::RENAME | kind::LINK => (Some(self.operand_at(request, call.fd2, call.path2)?), Vec::new()),
            kind::SYMLINK => (None, self.tracee.read_path(request.argument(call.path2).unwrap_or(0))?),
            _ => (None, Vec::new()),
        };
        let flags = if call.kind == kind::TRUNCATE_PATH { request.empties().into() } else { request.flags() };
        let action = by_path(call.kind, flags, at, to, target).ok_or(Errno::EINVAL)?;
        let under_way = UnderWay::begin();
        on_success(move |observer, _| {
            observer.report(action);
            drop(under_way);
            Ok(())
        })
    }

    fn operand_at(&mut self, request: Request, fd: Slot, path: Slot) -> nix::Result<Box<Operand>> {
        let path = self.tracee.read_path(request.argument(path).unwrap_or(0))?;
        self.operand(request.descriptor(fd), &path)
    }

    pub(super) fn operand(&mut self, fd: i32, path: &[u8]) -> nix::Result<Box<Operand>> {
        let (fd, text) = under_descriptor(path).unwrap_or((fd, path));
        // An absolute path ignores the descriptor, which may then be anything.
        let fd = if text.starts_with(b"/") { libc::AT_FDCWD } else { fd };
        let start = self.file(Link::base(self.tracee, fd))?.ok_or(Errno::ENOTDIR)?;
        let (base, view) = (self.place(start)?, self.view()?);
        let file = text.is_empty().then_some(start.object.key);
        Ok(Box::new(Operand { table: view.table, root: view.root, base, file, text: Bytes(text.to_vec()) }))
    }
}
