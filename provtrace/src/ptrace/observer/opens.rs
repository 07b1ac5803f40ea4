//! Opens. The kernel does not say whether one created its file, so the path is looked at first.

use std::time::Duration;

use nix::errno::Errno;
use provtrace_common::calls::kind;

use super::files::File;
use super::operands::under_descriptor;
use super::state::{Begun, Observer, on_success};
use crate::ptrace::calls::Request;
use crate::record::{FileKey, Opening};
use crate::time::Time;

/// File times lag by up to a timer tick.
const TICK: Duration = Duration::from_millis(10);

/// What a path led to just before a call that might create it.
struct Before {
    found: nix::Result<FileKey>,
    steady: Time,
    wall: Time,
}

impl Observer {
    pub(super) fn opens(&mut self, request: Request) -> Begun {
        let flags: i32 = match request.argument(request.call.path2) {
            Some(how) if request.call.kind == kind::OPEN_HOW => self.tracee.read(how)?,
            // `creat` has no argument for them.
            _ if request.argument(request.call.flags).is_none() => libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC,
            _ => request.flags() as i32,
        };
        let has = move |flag: i32| flags & flag == flag;
        if has(libc::O_PATH) {
            return Ok(None);
        }
        let surely_creates = has(libc::O_CREAT | libc::O_EXCL) || has(libc::O_TMPFILE);
        let before = (has(libc::O_CREAT) && !surely_creates).then(|| self.look_before(request)).transpose()?;
        on_success(move |observer, fd| {
            let Some(file) = observer.descriptor(fd as i32)? else { return Ok(()) };
            let created = surely_creates || before.is_some_and(|before| observer.was_created(file, &before));
            let writable = matches!(flags & libc::O_ACCMODE, libc::O_WRONLY | libc::O_RDWR);
            observer
                .report_open(file, Opening { writable, created, truncated: has(libc::O_TRUNC), ..Opening::default() })
        })
    }

    fn look_before(&mut self, request: Request) -> nix::Result<Before> {
        let path = self.tracee.read_path(request.address())?;
        let (fd, path) = under_descriptor(&path).unwrap_or((request.fd(), &path));
        let found = if path.is_empty() { Err(Errno::ELOOP) } else { self.key_at(fd, path) };
        Ok(Before { found, steady: self.clock.now(), wall: Time::now() })
    }

    fn was_created(&mut self, file: File, before: &Before) -> bool {
        // Two threads may both have found the path free.
        if self.was_created_since(file, before.steady) {
            return false;
        }
        let known = self.files.get(&file.object.key);
        let is_young = file.born.map(|born| born + TICK >= before.wall);
        match before.found {
            // A link with an absolute target leads elsewhere for a thread with another root.
            Err(Errno::ENOENT) => is_young != Some(false) || known.is_none(),
            // Copying a file up from a lower layer gives it a new birth.
            Ok(key) => key.inode != file.object.key.inode && is_young == Some(true),
            Err(_) => is_young == Some(true) && known.is_none(),
        }
    }
}
