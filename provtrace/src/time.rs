//! Moments of a run.

use std::cell::Cell;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, fs, iter, process};

use nix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

const SMALLEST_STEP: u64 = 5_000_000;

/// Nanoseconds since the Unix epoch.
///
/// A record's times are *steady*: the wall clock at its start plus the time elapsed since, so they never step.
/// Times from elsewhere (a transcript, a file's ctime) are wall times; `Graph::steady` converts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    pub const MIN: Self = Self(i64::MIN);
    pub const MAX: Self = Self(i64::MAX);

    /// The wall clock.
    pub fn now() -> Self {
        Self(read(ClockId::CLOCK_REALTIME))
    }

    /// The time from `earlier` to this, or zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0).max(0) as u64)
    }

    /// The local time of day, such as `14:02:47`.
    pub fn time_of_day(self) -> String {
        self.local("%H:%M:%S")
    }

    /// The local date and time in a `strftime` format.
    pub fn local(self, format: &str) -> String {
        self.timestamp().to_zoned(jiff::tz::TimeZone::system()).strftime(format).to_string()
    }

    fn timestamp(self) -> jiff::Timestamp {
        jiff::Timestamp::from_nanosecond(self.0.into()).expect("64 bits of nanoseconds are within range")
    }
}

/// RFC 3339 in UTC, to the millisecond.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.timestamp())
    }
}

impl FromStr for Time {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let nanoseconds = text.parse::<jiff::Timestamp>()?.as_nanosecond();
        Ok(Self(nanoseconds.clamp(i64::MIN.into(), i64::MAX.into()) as i64))
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.as_nanos().try_into().unwrap_or(i64::MAX)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span.as_nanos().try_into().unwrap_or(i64::MAX)))
    }
}

/// A run's steady clock. It counts through suspends, as the probes' does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clock {
    booted: Time,
}

impl Clock {
    /// A clock that agrees with the wall clock now.
    pub fn start() -> Self {
        // Being preempted between the two readings makes the difference too small, so the largest is right.
        let booted = (0..5).map(|_| Time(Time::now().0 - since_boot()));
        Self { booted: booted.max().unwrap_or_default() }
    }

    pub fn now(self) -> Time {
        self.after_boot(since_boot() as u64)
    }

    pub fn after_boot(self, nanoseconds: u64) -> Time {
        self.booted + Duration::from_nanos(nanoseconds)
    }
}

/// The wall clock was set at some moment between two steady times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub after: Time,
    pub by: Time,
    /// How many nanoseconds it was then ahead of the steady clock.
    pub ahead: i64,
}

/// A run's steps, in order.
#[derive(Clone, Debug, Default)]
pub struct Steps(pub Vec<Step>);

impl Steps {
    /// Each steady time at which the wall clock may have shown `wall`. After a step back, some were shown twice.
    pub fn moments(&self, wall: Time) -> impl Iterator<Item = Time> {
        let starts = iter::once((Time::MIN, 0)).chain(self.0.iter().map(|step| (step.after, step.ahead)));
        let ends = self.0.iter().map(|step| step.by).chain([Time::MAX]);
        starts.zip(ends).filter_map(move |((start, ahead), end)| {
            Some(Time(wall.0.saturating_sub(ahead))).filter(|moment| (start..=end).contains(moment))
        })
    }

    /// The last such moment up to `until`, else the first. A time that a step skipped is put at that step.
    pub fn steady(&self, wall: Time, until: Time) -> Time {
        if self.0.is_empty() || wall == Time::MIN || wall == Time::MAX {
            return wall;
        }
        let skipped = || self.0.iter().find(|step| wall.0.saturating_sub(step.ahead) < step.after.0);
        let last = self.moments(wall).filter(|&moment| moment <= until).max();
        last.or_else(|| self.moments(wall).min()).or_else(|| Some(skipped()?.by)).unwrap_or(wall)
    }
}

/// Finds the wall clock's steps while a run lasts.
#[derive(Debug)]
pub struct StepWatch {
    clock: Clock,
    last_look: Time,
    steps: Steps,
}

impl StepWatch {
    /// The two clocks agreed at `started`.
    pub fn new(clock: Clock, started: Time) -> Self {
        Self { clock, last_look: started, steps: Steps::default() }
    }

    /// The step since the last look, if there was one.
    pub fn look(&mut self) -> Option<Step> {
        let (at, ahead) = self.lead()?;
        let after = std::mem::replace(&mut self.last_look, at);
        let noted = self.steps.0.last().map_or(0, |step| step.ahead);
        let step = (ahead.abs_diff(noted) > SMALLEST_STEP).then(|| Step { after, by: self.clock.now(), ahead })?;
        self.steps.0.push(step);
        Some(step)
    }

    /// The latest steady time so far that a file's time can mean.
    pub fn steady(&self, wall: Time) -> Time {
        if self.steps.0.is_empty() { wall } else { self.steps.steady(wall, self.clock.now()) }
    }

    /// The steady time and the wall clock's lead over it, unless the process was preempted between the readings.
    fn lead(&self) -> Option<(Time, i64)> {
        (0..3).find_map(|_| {
            let (before, wall, after) = (self.clock.now(), Time::now(), self.clock.now());
            (after.0.abs_diff(before.0) <= SMALLEST_STEP / 4).then_some((before, wall.0 - after.0))
        })
    }
}

/// By the kernel's own clock, which the probes read. A time namespace shifts the one that processes see.
fn since_boot() -> i64 {
    thread_local! {
        /// With the process that found it, since a fork can enter another namespace.
        static OFFSET: Cell<(u32, i64)> = const { Cell::new((0, 0)) };
    }
    let pid = process::id();
    if OFFSET.get().0 != pid {
        OFFSET.set((pid, namespace_offset().unwrap_or(0)));
    }
    read(ClockId::CLOCK_BOOTTIME) - OFFSET.get().1
}

fn namespace_offset() -> Option<i64> {
    // The file describes the children's namespace, which before Linux 6.2 `exec` does not enter.
    let namespace = |name| fs::read_link(format!("/proc/self/ns/{name}")).ok();
    if namespace("time")? != namespace("time_for_children")? {
        return None;
    }
    let offsets = fs::read_to_string("/proc/self/timens_offsets").ok()?;
    let mut numbers = offsets.lines().find_map(|line| line.strip_prefix("boottime"))?.split_whitespace();
    let mut next = || numbers.next()?.parse::<i64>().ok();
    next()?.checked_mul(1_000_000_000)?.checked_add(next()?)
}

fn read(clock: ClockId) -> i64 {
    Duration::from(clock_gettime(clock).expect("Linux has this clock")).as_nanos() as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_written_after_a_step_back_is_newer_than_the_start() {
        let (hour, minute) = (Duration::from_secs(3600), Duration::from_secs(60));
        // This clock is an hour ahead, as if the wall clock had been set back since it started.
        let clock = Clock { booted: Clock::start().booted + hour };
        let started = clock.now() - minute;
        let mut watch = StepWatch::new(clock, started);
        assert_eq!((0..100).filter_map(|_| watch.look()).count(), 1);
        let just_written = Time::now() - Duration::from_secs(1);
        assert!(just_written < started && watch.steady(just_written) > started);
        assert!(watch.steady(started - minute) < started);
    }

    #[test]
    fn a_clock_that_was_left_alone_has_no_step() {
        let clock = Clock::start();
        let mut watch = StepWatch::new(clock, clock.now());
        assert_eq!((0..100).find_map(|_| watch.look()), None);
    }
}
