//! Loads the probes and drains the ring. The only privileged part.

mod ancestor;
pub mod btf;
pub(crate) mod calls;
mod commands;
mod decode;
mod fit;
mod kernel_types;
mod load;
pub(crate) mod loss;
mod object;
mod skips;
mod uring;

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::os::fd::{AsRawFd, RawFd};
use std::time::Duration;

use aya::maps::{Array, HashMap, MapData, RingBuf};
use provtrace_common::{Member, State, wire};

pub(crate) use self::ancestor::Ancestor;
use self::decode::{Decoded, Decoder};
use self::fit::Enrolment;
use self::load::Attached;
pub use self::load::Error;
use self::loss::Losses;
use self::skips::Skips;
use crate::record::{Note, Status, Writer};
use crate::time::{Clock, Time};

pub const BTF_PATH: &str = "/sys/kernel/btf/vmlinux";

/// One `drain` takes no more messages than this, so that its caller gets to flush and to see signals.
pub const DRAIN_LIMIT: usize = 32_768;
/// How often a busy run asks the kernel whether it skipped a program.
const SKIP_CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub fn kernel_release() -> String {
    nix::sys::utsname::uname().map(|name| name.release().to_string_lossy().into_owned()).unwrap_or_default()
}

#[derive(Clone, Debug)]
pub struct Options {
    /// Log each event that the probes could not report.
    pub verbose: bool,
    /// A power of two, and at least a page.
    pub ring_bytes: u32,
    /// How many of the tree's processes may be alive at once.
    pub most_processes: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { verbose: false, ring_bytes: 16 << 20, most_processes: 32_768 }
    }
}

/// Lets one process enrol itself, and so all its descendants.
#[derive(Clone, Copy)]
pub struct Ticket(u64);

impl Ticket {
    /// Async-signal-safe. The kernel sees who calls, so this works from inside any pid namespace.
    pub fn enrol(self) {
        // SAFETY: as a descriptor the ticket is negative, so the call only fails.
        unsafe { libc::syscall(libc::SYS_close, self.0) };
    }
}

/// The attached probes. They go when this is dropped, or when the process ends.
pub struct Probe {
    _attached: Attached,
    ring: RingBuf<MapData>,
    state: Array<MapData, [u8; size_of::<State>()]>,
    tree: HashMap<MapData, u32, [u8; size_of::<Member>()]>,
    is_verbose: bool,
    ticket: Ticket,
    clock: Clock,
    decoder: Decoder,
    losses: Losses,
    dropped: Counter,
    skips: Skips,
    skips_read_at: Time,
    ancestor: Option<Ancestor>,
}

/// A kernel counter, as it last stood.
#[derive(Clone, Copy)]
struct Counter {
    value: u64,
    read_at: Time,
}

impl Counter {
    /// How much it has risen, and since when.
    fn advance(&mut self, value: u64, now: Time) -> (u64, Time) {
        let before = std::mem::replace(self, Self { value, read_at: now });
        (value.saturating_sub(before.value), before.read_at)
    }
}

impl Probe {
    pub fn load(clock: Clock, options: Options) -> Result<Self, Error> {
        Self::load_for(None, clock, options)
    }

    /// Follows an ancestor of this process from now on, and whatever that starts.
    pub(crate) fn attach(clock: Clock, ancestor: Ancestor) -> anyhow::Result<Self> {
        let pid = ancestor.pid;
        let probe = Self::load_for(Some(ancestor), clock, Options::default())?;
        probe.ticket.enrol();
        anyhow::ensure!(probe.has_enrolled(), "process {pid} is not an ancestor of this one with the same rights");
        Ok(probe)
    }

    pub(crate) fn ancestor_status(&self) -> Option<Status> {
        self.ancestor.as_ref()?.status
    }

    fn load_for(ancestor: Option<Ancestor>, clock: Clock, options: Options) -> Result<Self, Error> {
        let random = RandomState::new();
        let ticket = Ticket(random.hash_one("ticket") | 1 << 31);
        let mut attached = load::load(
            &options,
            Enrolment {
                ticket: ticket.0,
                salt: random.hash_one("salt"),
                ancestor: ancestor.as_ref().map_or(0, |it| it.pid),
            },
        )?;
        let [firsts, lasts] = std::mem::take(&mut attached.outer_copies);
        Ok(Self {
            ring: attached.take_map("EVENTS")?,
            state: attached.take_map("STATE")?,
            tree: attached.take_map("TREE")?,
            skips: Skips::new(firsts, lasts, attached.take_map("RESCUED")?),
            skips_read_at: clock.now(),
            _attached: attached,
            ancestor,
            is_verbose: options.verbose,
            ticket,
            clock,
            decoder: Decoder::new(clock),
            losses: Losses::default(),
            dropped: Counter { value: 0, read_at: clock.now() },
        })
    }

    pub fn ticket(&self) -> Ticket {
        self.ticket
    }

    pub fn has_enrolled(&self) -> bool {
        self.state().enrolled != 0
    }

    /// How many enrolled processes have not exited.
    pub fn living(&self) -> usize {
        self.tree.keys().count()
    }

    /// Moves events and gaps into the record, and gives the number of messages taken: under `DRAIN_LIMIT` if that
    /// emptied the ring.
    pub fn drain(&mut self, writer: &mut Writer<impl Write>) -> usize {
        let mut taken = 0;
        while taken < DRAIN_LIMIT
            && let Some(message) = self.ring.next()
        {
            taken += 1;
            match self.decoder.decode(&message) {
                Decoded::Event(event) => {
                    writer.event(&event);
                    if let Some(ancestor) = &mut self.ancestor {
                        ancestor.follow(&event, self.clock, writer);
                    }
                }
                Decoded::Nothing => {}
                Decoded::Loss { at, process, cause, number } => {
                    if self.is_verbose {
                        log::warn!("process {process} lost an event: cause {cause}, call {number}");
                    }
                    self.losses.add(cause, number, 1, at, at)
                }
                Decoded::Privileged(program) => writer.note(&Note::Gap(program.gap())),
                Decoded::Unreadable => {
                    self.losses.add(loss::UNREADABLE_MESSAGE, 0, 1, self.dropped.read_at, self.clock.now())
                }
            }
        }
        self.read_counters(taken < DRAIN_LIMIT);
        self.losses.take().for_each(|gap| writer.note(&Note::Gap(gap)));
        taken
    }

    fn read_counters(&mut self, is_emptied: bool) {
        let (now, state) = (self.clock.now(), self.state());
        let (count, since) = self.dropped.advance(state.dropped, now);
        self.losses.add(
            wire::loss::RING_FULL,
            0,
            count,
            since,
            self.clock.after_boot(state.last_dropped_at).max(since),
        );
        if is_emptied || now.since(self.skips_read_at) >= SKIP_CHECK_INTERVAL {
            let (count, since) = (self.skips.take(), std::mem::replace(&mut self.skips_read_at, now));
            self.losses.add(loss::SKIPPED_PROGRAM, 0, count, since, self.clock.now());
        }
    }

    fn state(&self) -> State {
        bytemuck::cast(self.state.get(&0, 0).expect("an array always has its entries"))
    }
}

/// Readable when the ring holds messages.
impl AsRawFd for Probe {
    fn as_raw_fd(&self) -> RawFd {
        self.ring.as_raw_fd()
    }
}
