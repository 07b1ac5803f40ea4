//! Memory mappings. Any mapping of a file reads it; a shared, writable one writes it until it ends.

use super::sockets::Direction;
use super::state::{Begun, Observer, on_success, report_on_success};
use crate::ptrace::calls::Request;
use crate::record::{Action, FileKey, FileKind, Object, Region};
use crate::time::Time;

impl Observer {
    pub(super) fn maps(&mut self, request: Request) -> Begun {
        let has = |flag: i32| request.flags() as i32 & flag != 0;
        if !has(libc::MAP_SHARED) {
            return self.reads(request.fd());
        }
        let object = if has(libc::MAP_ANONYMOUS) {
            // Memory that is shared with children is like a file on no device.
            let key = FileKey { inode: self.clock.now().0 as u64, ..FileKey::default() };
            Object { kind: FileKind::Regular, key, ctime: Time(0) }
        } else {
            let Some(file) = self.conduit(request.fd(), Direction::In)? else { return Ok(None) };
            file.object
        };
        let writable = request.argument(request.call.path2).unwrap_or(0) & libc::PROT_WRITE as u64 != 0;
        on_success(move |observer, start| {
            let region = Region { start, length: request.size() };
            if object.key.device != 0 {
                observer.report_read(object, region.length);
            }
            if object.kind == FileKind::Regular {
                observer.watch(region);
                observer.report(Action::Map { object, region, writable });
            }
            Ok(())
        })
    }

    /// `mprotect` and `munmap`.
    pub(super) fn changes_mapping(&mut self, request: Request, action: fn(Region) -> Action) -> Begun {
        let region = Region { start: request.address(), length: request.size() };
        if self.is_watched(region) { report_on_success(action(region)) } else { Ok(None) }
    }

    pub(super) fn moves_mapping(&mut self, request: Request) -> Begun {
        if !self.is_watched(Region { start: request.address(), length: 1 }) {
            return Ok(None);
        }
        on_success(move |observer, start| {
            let to = Region { start, length: request.size() };
            observer.watch(to);
            observer.report(Action::Remap { from: request.address(), to });
            Ok(())
        })
    }

    fn watch(&mut self, Region { start, length }: Region) {
        let mapped = &mut self.process().mapped;
        let lowest = if mapped.is_empty() { start } else { mapped.start.min(start) };
        *mapped = lowest..mapped.end.max(start.saturating_add(length));
    }

    fn is_watched(&mut self, Region { start, length }: Region) -> bool {
        let mapped = &self.process().mapped;
        start < mapped.end && start.saturating_add(length) > mapped.start
    }
}
