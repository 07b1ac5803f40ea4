//! io_uring, whose operations make no calls that could be stopped. A ring that does more than wait is a gap.

use super::state::{Begun, Observer, on_success, then};
use crate::ptrace::calls::Request;
use crate::words::among;

const KIND: &str = "io_uring";
const DETAIL: &str = "a process used io_uring, which ptrace cannot follow";
const SETUP_SQPOLL: u32 = 2;
const ENTER_REGISTERED_RING: u32 = 1 << 4;
/// Operations that touch no content and no name, as `fdinfo` calls them. Node polls through a ring.
const HARMLESS: &str = "NOP EPOLL EPOLL_CTL EPOLL_WAIT POLL_ADD POLL_REMOVE TIMEOUT TIMEOUT_REMOVE LINK_TIMEOUT \
    ASYNC_CANCEL CLOSE FSYNC STATX";

impl Observer {
    /// A ring with a polling thread needs no further call.
    pub(super) fn sets_up_ring(&mut self, request: Request) -> Begun {
        let [_, _, flags]: [u32; 3] = self.tracee.read(request.address())?;
        on_success(move |observer, _| {
            if flags & SETUP_SQPOLL != 0 {
                observer.gap_from_now(KIND, DETAIL);
            }
            Ok(())
        })
    }

    pub(super) fn enters_ring(&mut self, request: Request) -> Begun {
        let has_descriptor = request.flags() & ENTER_REGISTERED_RING == 0;
        let is_harmless = request.size() as u32 == 0 || (has_descriptor && self.submits_nothing_of_note(request.fd()));
        if is_harmless && !self.process().has_ring_at_work {
            return Ok(None);
        }
        self.process().has_ring_at_work = true;
        self.mind_ring();
        then(|observer, _| {
            observer.mind_ring();
            Ok(())
        })
    }

    /// An operation may complete at any time until its process ends. The gaps are merged into one span.
    pub(super) fn mind_ring(&mut self) {
        if self.process().has_ring_at_work {
            self.gap(KIND, DETAIL);
        }
    }

    /// From Linux 5.17, `fdinfo` lists the entries that wait.
    fn submits_nothing_of_note(&self, fd: i32) -> bool {
        let info = self.procfs.read(self.tracee, &format!("fdinfo/{fd}"), u64::MAX).unwrap_or_default();
        let info = String::from_utf8_lossy(&info);
        let mut operations = info.split(" opcode:").skip(1).filter_map(|rest| rest.split(',').next()).peekable();
        operations.peek().is_some() && operations.all(|name| among(name, HARMLESS))
    }
}
