//! The privileged loop: from the ring and the measurer into the record, and nothing else.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixDatagram;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::time::{sleep, sleep_until};

use super::messages::{Ended, Order, Report};
use super::source::Source;
use crate::channel::Channel;
use crate::probe::DRAIN_LIMIT;
use crate::record::{Gap, Note, Status, Writer};
use crate::time::{Clock, StepWatch, Time};

/// Events gather for this long between passes, so that the kernel seldom has to wake anyone.
const BUSY_PAUSE: Duration = Duration::from_millis(10);
const IDLE_PAUSE: Duration = Duration::from_millis(500);
/// Passes go on for this long after the last event, since the measurer tells time by them.
const BUSY_SPELL: Duration = Duration::from_millis(250);
/// A pass gives way to the measurer's notes after this long, even if the ring is not empty.
const LONGEST_PASS: Duration = Duration::from_millis(50);
/// How long the command's descendants get to follow it out.
const SURVIVOR_GRACE: Duration = Duration::from_millis(100);
const MEASURER_PATIENCE: Duration = Duration::from_secs(60);
const NICENESS: i32 = -10;

/// Returns the process's exit code: zero, or the `errno` that ended the recording. Any datagram on `nudges` asks for
/// a pass at once.
pub fn run(
    source: &mut Source,
    mut writer: Writer,
    clock: Clock,
    measurer: Channel,
    parent: Channel,
    nudges: UnixDatagram,
) -> u8 {
    // SAFETY: the call takes no pointers. Without CAP_SYS_NICE it fails, and the usual priority has to do.
    unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, NICENESS) };
    let work = async {
        // Without it the measurer is gone, which the first pass notes.
        if let Ok(spare) = measurer.receive_descriptor() {
            writer.keep_spare(spare.into());
        }
        let wall = StepWatch::new(clock, writer.started());
        let (measurer, parent) = (Some(Peer::new(measurer)?), Peer::new(parent)?);
        let nudges = tokio::net::UnixDatagram::from_std(nudges)?;
        Drain { source, writer, clock, measurer, nudges, wall, last_pass: clock.now() }.serve(parent).await
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime
        .and_then(|runtime| runtime.block_on(work))
        .map_or_else(|error| error.raw_os_error().unwrap_or(libc::EIO) as u8, |()| 0)
}

struct Drain<'a> {
    source: &'a mut Source,
    writer: Writer,
    clock: Clock,
    /// `None` once it is lost.
    measurer: Option<Peer>,
    nudges: tokio::net::UnixDatagram,
    wall: StepWatch,
    last_pass: Time,
}

impl Drain<'_> {
    async fn serve(mut self, mut parent: Peer) -> io::Result<()> {
        match self.follow(&mut parent).await? {
            Some(Ended::Ran { at, status }) => self.close(at, status).await,
            Some(Ended::NeverRan) => {
                self.order(&Order::Discard);
                Ok(())
            }
            // The parent was killed. The record stays without an end, and the probes go with this process.
            None => self.pass().map(drop),
        }
    }

    /// Records until the command ends.
    async fn follow(&mut self, parent: &mut Peer) -> io::Result<Option<Ended>> {
        let (mut last_event, mut next_pass) = (Instant::now(), Instant::now());
        loop {
            let is_idle = last_event.elapsed() > BUSY_SPELL;
            tokio::select! {
                ended = parent.receive() => return Ok(ended.ok().and_then(|mut ended| ended.pop())),
                reports = reports_of(&mut self.measurer) => {
                    self.store(reports);
                    continue;
                }
                () = sleep_until(next_pass.into()) => {}
                Ok(_) = self.nudges.recv(&mut []) => {}
                woken = readable(self.source), if is_idle => woken?,
            }
            let pass = self.pass()?;
            if pass.events > 0 {
                last_event = Instant::now();
            }
            let pause = if last_event.elapsed() > BUSY_SPELL { IDLE_PAUSE } else { BUSY_PAUSE };
            next_pass = Instant::now() + if pass.emptied { pause } else { Duration::ZERO };
        }
    }

    async fn close(&mut self, at: Time, status: Option<Status>) -> io::Result<()> {
        let began = Instant::now();
        while (!self.pass()?.emptied || self.source.living() > 0) && began.elapsed() < SURVIVOR_GRACE {
            sleep(Duration::from_millis(1)).await;
        }
        self.pass()?;
        // Survivors are still recorded meanwhile, or their writes would seem to come from outside.
        let mut is_told = false;
        while self.measurer.is_some() {
            is_told = is_told || self.order(&Order::Finish);
            tokio::select! {
                reports = reports_of(&mut self.measurer) => if self.store(reports) { break },
                () = sleep(BUSY_PAUSE) => {}
            }
            self.empty_ring();
            if began.elapsed() > MEASURER_PATIENCE {
                self.lose_measurer();
            }
        }
        let has_survivors = self.source.living() > 0;
        if !self.empty_ring().emptied {
            self.note_gap("lost_events", "processes that outlived the command were still busy when the record closed");
        }
        self.note_clock_step();
        // If the command's exit was lost, a gap says so.
        let status = status.or(self.source.command_status()).unwrap_or(Status::Killed(0));
        self.writer.note(&Note::End { at, status });
        self.writer.flush()?;
        self.order(&Order::Closed { head: self.writer.head(), has_survivors });
        Ok(())
    }

    /// Moves what the ring holds to the disk, and tells the measurer how far the record now goes.
    fn pass(&mut self) -> io::Result<Pass> {
        let began = self.clock.now();
        self.note_clock_step();
        let pass = self.empty_ring();
        self.writer.flush()?;
        if pass.emptied {
            self.order(&Order::Flushed(began));
        }
        self.last_pass = began;
        Ok(pass)
    }

    fn empty_ring(&mut self) -> Pass {
        let (began, mut events) = (Instant::now(), 0);
        loop {
            let more = self.source.drain(&mut self.writer);
            events += more;
            // Chasing each new event would keep a core busy, and make the probes wake it for every one.
            let emptied = more < DRAIN_LIMIT;
            if emptied || began.elapsed() > LONGEST_PASS {
                return Pass { events, emptied };
            }
        }
    }

    fn note_clock_step(&mut self) {
        if let Some(step) = self.wall.look() {
            self.writer.note(&Note::ClockStep(step));
        }
    }

    /// Returns whether the measurer has finished.
    fn store(&mut self, reports: io::Result<Vec<Report>>) -> bool {
        let Ok(reports) = reports else {
            self.lose_measurer();
            return false;
        };
        for report in reports {
            match report {
                Report::Notes(notes) => notes.iter().for_each(|note| self.writer.note(note)),
                Report::Finished => return true,
            }
        }
        false
    }

    /// Never waits: returns whether the order was sent.
    fn order(&self, order: &Order) -> bool {
        self.measurer.as_ref().is_some_and(|measurer| measurer.channel.get_ref().try_send(order).is_ok())
    }

    fn lose_measurer(&mut self) {
        self.measurer = None;
        self.note_gap("measurer_lost", "the process that measures the workspace ended early");
    }

    fn note_gap(&mut self, kind: &str, detail: &str) {
        let (from, to) = (self.last_pass, Time::MAX);
        self.writer.note(&Note::Gap(Gap { kind: kind.into(), detail: detail.into(), count: 1, from, to }));
    }
}

struct Pass {
    events: usize,
    emptied: bool,
}

/// A channel that is read without blocking.
struct Peer {
    channel: AsyncFd<Channel>,
    partial: Vec<u8>,
}

impl Peer {
    fn new(channel: Channel) -> io::Result<Self> {
        // SAFETY: the channel owns its descriptor.
        let channel = unsafe { AsyncFd::register_with_interest(channel, Interest::READABLE) }?;
        Ok(Self { channel, partial: Vec::new() })
    }

    /// At least one message. Nothing is lost if the future is dropped.
    async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<Vec<T>> {
        loop {
            let messages =
                self.channel.async_io(Interest::READABLE, |channel| channel.try_receive(&mut self.partial)).await?;
            if !messages.is_empty() {
                return Ok(messages);
            }
        }
    }
}

async fn reports_of(measurer: &mut Option<Peer>) -> io::Result<Vec<Report>> {
    match measurer {
        Some(measurer) => measurer.receive().await,
        None => std::future::pending().await,
    }
}

/// The ring is registered only while it is waited for, so that in a busy spell its events wake nobody.
async fn readable(source: &Source) -> io::Result<()> {
    // SAFETY: the borrow keeps the descriptor open.
    let ring = unsafe { AsyncFd::register_with_interest(source.as_raw_fd(), Interest::READABLE) }?;
    ring.readable().await.map(drop)
}
