//! What the observer keeps between stops, and how it reports.

use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use nix::errno::Errno;

use super::mounts::{Mounts, View};
use super::names::Names;
use super::procfs::Procfs;
use super::sockets::Sockets;
use super::transfers::Repeats;
use crate::probe::loss;
use crate::ptrace::stream::{Message, Outlet};
use crate::ptrace::tracee::Tracee;
use crate::record::{Action, Event, FileKey, Gap};
use crate::time::{Clock, Time};

/// What is left to do once a call returns, given its result.
pub type Then = Box<dyn FnOnce(&mut Observer, i64) -> nix::Result<()>>;
/// `None` spares the thread its second stop.
pub(super) type Begun = nix::Result<Option<Then>>;

pub struct Observer {
    pub outlet: Outlet,
    pub(super) clock: Clock,
    pub(super) procfs: Procfs,
    /// The thread that is stopped, and its process.
    pub(super) tracee: Tracee,
    pub(super) pid: u32,
    pub(super) threads: HashMap<Tracee, Thread>,
    pub(super) processes: HashMap<u32, Process>,
    /// Threads that showed themselves before their parent's fork was reported.
    pub(super) early: HashSet<Tracee>,
    pub(super) files: HashMap<FileKey, Known>,
    pub(super) names: Names,
    pub(super) mounts: Mounts,
    pub(super) repeats: Repeats,
    pub(super) sockets: Sockets,
}

#[derive(Clone)]
pub(super) struct Thread {
    pub pid: u32,
    pub view: Option<Rc<View>>,
}

#[derive(Clone, Default)]
pub(super) struct Process {
    /// Tells its present program from all others.
    pub born: Time,
    /// When it last read something new.
    pub inputs: Time,
    /// Bounds on its shared mappings.
    pub mapped: Range<u64>,
    pub has_ring_at_work: bool,
}

/// A file that the record has a name for.
#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    /// The tree has had it open for writing.
    pub may_change: bool,
    /// When, and a hash of its path then.
    pub created: Option<(Time, u64)>,
}

pub(super) fn then(rest: impl FnOnce(&mut Observer, i64) -> nix::Result<()> + 'static) -> Begun {
    Ok(Some(Box::new(rest)))
}

pub(super) fn on_success(rest: impl FnOnce(&mut Observer, u64) -> nix::Result<()> + 'static) -> Begun {
    then(|observer, result| u64::try_from(result).map_or(Ok(()), |result| rest(observer, result)))
}

pub(super) fn report_on_success(action: Action) -> Begun {
    on_success(|observer, _| {
        observer.report(action);
        Ok(())
    })
}

impl Observer {
    pub(super) fn process(&mut self) -> &mut Process {
        self.processes.entry(self.pid).or_default()
    }

    pub(super) fn report(&mut self, action: Action) -> Time {
        let at = self.clock.now();
        self.outlet.push(&Message::Event(Event { at, process: self.pid, action }));
        at
    }

    pub(super) fn gap(&mut self, kind: &str, detail: &str) {
        self.gap_until(kind, detail, self.clock.now());
    }

    pub fn gap_from_now(&mut self, kind: &str, detail: &str) {
        self.gap_until(kind, detail, Time::MAX);
    }

    fn gap_until(&mut self, kind: &str, detail: &str, to: Time) {
        let (kind, detail, from) = (kind.to_owned(), detail.to_owned(), self.clock.now().min(to));
        self.outlet.push(&Message::Gap(Gap { kind, detail, count: 1, from, to }));
    }

    /// `cause` is one of `wire::loss`.
    pub(super) fn lost(&mut self, cause: u64, number: u64) {
        let (kind, detail) = loss::describe(cause, number);
        self.gap(kind, &detail);
    }

    /// A call succeeded, but what it was about could not be seen.
    pub(super) fn could_not_see(&mut self, cause: Errno) {
        use provtrace_common::wire::loss::{DESCRIPTOR_GONE, UNREADABLE_NAME};
        match cause {
            // A thread that is killed while it is stopped never learns the call's result.
            _ if self.tracee.result() == Err(Errno::ESRCH) => {}
            Errno::EACCES | Errno::EPERM => self.gap("unreadable_name", "a process made itself unreadable to ptrace"),
            Errno::ENAMETOOLONG => self.gap("path_cut", "a path was longer than /proc shows"),
            Errno::ENOENT => self.lost(DESCRIPTOR_GONE, 0),
            _ => self.lost(UNREADABLE_NAME, 0),
        }
    }
}
