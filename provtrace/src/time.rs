//! Moments of a run.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use nix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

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
        let booted = (0..5).map(|_| Time(Time::now().0 - read(ClockId::CLOCK_BOOTTIME)));
        Self { booted: booted.max().unwrap_or_default() }
    }

    pub fn now(self) -> Time {
        self.after_boot(read(ClockId::CLOCK_BOOTTIME) as u64)
    }

    pub fn after_boot(self, nanoseconds: u64) -> Time {
        self.booted + Duration::from_nanos(nanoseconds)
    }
}

fn read(clock: ClockId) -> i64 {
    Duration::from(clock_gettime(clock).expect("Linux has this clock")).as_nanos() as i64
}
