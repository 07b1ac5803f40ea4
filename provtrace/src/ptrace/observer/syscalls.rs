//! Hands each call to the part that knows its subject.

use provtrace_common::calls::kind;
use provtrace_common::wire::loss;

use super::procfs::Link;
use super::state::{Begun, Observer, Then, on_success};
use crate::ptrace::calls::{self, Request};
use crate::record::Action;

impl Observer {
    /// The stopped thread is about to make a call.
    pub fn called(&mut self, request: Request) -> Option<Then> {
        // An argument that cannot be read mostly fails the call too, and then nothing is lost.
        self.begin(request).or_else(|cause| on_success(move |_, _| Err(cause))).ok().flatten()
    }

    pub fn returned(&mut self, then: Then, result: i64) {
        then(self, result).unwrap_or_else(|cause| self.could_not_see(cause));
    }

    fn begin(&mut self, request: Request) -> Begun {
        let (call, fd) = (request.call, request.fd());
        match call.kind {
            kind::READ => self.reads(fd),
            kind::READ_OR_WRITE if !self.procfs.is_writable(Link::Descriptor(self.tracee, fd))? => self.reads(fd),
            kind::WRITE | kind::READ_OR_WRITE => match request.argument(call.size) {
                Some(0) => Ok(None),
                bytes => self.writes(fd, bytes == Some(1), |result| result > 0),
            },
            kind::COPY => self.copies(fd, request.descriptor(call.fd2)),
            kind::IOCTL if request.flags() == libc::FICLONE as u32 => self.copies(request.address() as i32, fd),
            kind::IOCTL if request.flags() == libc::FICLONERANGE as u32 => {
                self.copies(self.tracee.read(request.address())?, fd)
            }
            kind::TRUNCATE => self.truncates(fd, request.empties()),
            kind::ALLOCATE if only_reserves(request.flags() as i32) => Ok(None),
            kind::ALLOCATE => self.writes(fd, false, |result| result >= 0),
            kind::OPEN | kind::OPEN_HOW => self.opens(request),
            kind::LIST => self.touches(fd, Action::List),
            kind::METADATA => self.touches(fd, Action::Metadata),
            kind::MAP => self.maps(request),
            kind::PROTECT => self.changes_mapping(request, Action::Protect),
            kind::UNMAP => self.changes_mapping(request, Action::Unmap),
            kind::REMAP => self.moves_mapping(request),
            kind::SOCKET_PAIR => self.makes_socket_pair(request),
            kind::BIND => self.binds(request),
            calls::LISTEN => self.listens(request),
            kind::CONNECT => self.connects(request),
            kind::ACCEPT => self.accepts(request),
            kind::FIRST_WITH_PATH..kind::BIND => self.names_paths(request),
            calls::MOUNT => self.mounts_something(request),
            kind::NEW_NAMESPACE | calls::CHANGE_ROOT => self.changes_view(),
            calls::RING_SETUP => self.sets_up_ring(request),
            calls::RING_ENTER => self.enters_ring(request),
            // Such a filter has the first say over a call, and can let it run unseen.
            calls::ADD_FILTER => on_success(|observer, _| {
                observer.gap_from_now("undecoded_call", "a process handed its calls to a seccomp listener");
                Ok(())
            }),
            kind::UNDECODED => on_success(move |observer, _| {
                let cause = if request.is_32_bit { loss::UNDECODED_COMPAT_CALL } else { loss::UNDECODED_CALL };
                observer.lost(cause, request.number);
                Ok(())
            }),
            _ => Ok(None),
        }
    }
}

fn only_reserves(mode: i32) -> bool {
    mode & !libc::FALLOC_FL_UNSHARE_RANGE == libc::FALLOC_FL_KEEP_SIZE
}
