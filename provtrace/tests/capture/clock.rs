//! The record's clock against real ones: a time namespace, and in a guest a stepped clock and a suspend.

use std::path::Path;
use std::time::Duration;
use std::{env, fs, thread};

use nix::sys::time::TimeSpec;
use nix::time::{ClockId, clock_settime};
use provtrace::graph::Access;
use provtrace::time::Time;

use crate::stage::{Played, play_on};

/// Writes a file, and its wall times before and after into another.
fn stamp(name: &str) {
    let before = Time::now();
    fs::write(name, "x").unwrap();
    fs::write(format!("{name}.times"), format!("{} {}", before.0, Time::now().0)).unwrap();
}

/// The write lies between its two wall times once they are converted. Gives its steady time.
#[track_caller]
fn placed(played: &Played, name: &str) -> Time {
    let (graph, error) = (&played.graph, Duration::from_millis(6));
    let times = fs::read_to_string(played.workspace.join(format!("{name}.times"))).unwrap();
    let times: Vec<Time> = times.split(' ').map(|it| graph.steady(Time(it.parse().unwrap()))).collect();
    let mut touches = graph.touches_of(graph.find(&played.workspace.join(name)).unwrap());
    let wrote = touches.find(|touch| touch.access == Access::Wrote).unwrap().at;
    assert!((times[0] - error..=times[1] + error).contains(&wrote), "{name}: {wrote:?} is not within {times:?}");
    wrote
}

#[test]
fn a_time_namespace_shifts_nothing() {
    let enter = || {
        assert_eq!(unsafe { libc::unshare(libc::CLONE_NEWTIME) }, 0);
        fs::write("/proc/self/timens_offsets", "boottime 86400 500\nmonotonic 5000 0").unwrap();
    };
    let played = play_on(|stage| stage.before_recorder(enter), || stamp("out")).complete();
    let (wrote, (ended, _)) = (placed(&played, "out"), played.graph.end.unwrap());
    assert!(wrote < ended && ended < Time::now());
    assert_eq!((played.graph.clock_steps.0.len(), played.changed_outside().as_str()), (0, ""));
}

/// The guest of `cargo xtask vm` has a clock of its own.
fn insist_on_the_guest() {
    let is_guest = env::var_os("PROVTRACE_TEST_BINARY").is_some()
        && ["/moved", "/arguments"].iter().all(|it| Path::new(it).exists());
    assert!(is_guest, "this test sets the clock: run `cargo xtask vm -- --ignored --test-threads=1 clock::`");
}

#[test]
#[ignore = "it sets the clock, so it runs alone in a guest"]
fn a_stepped_clock_reorders_nothing() {
    insist_on_the_guest();
    let steps = [("forward", 3600), ("back", -10_800), ("home", 18_000)];
    let act = || {
        stamp("first");
        for (name, seconds) in steps {
            let wall = Duration::from_nanos((Time::now().0 + seconds * 1_000_000_000) as u64);
            clock_settime(ClockId::CLOCK_REALTIME, TimeSpec::from(wall)).unwrap();
            stamp(name);
            thread::sleep(Duration::from_secs(1));
        }
    };
    let played = play_on(|_| (), act).complete();
    assert_eq!(played.graph.clock_steps.0.len(), 3);
    assert!(["first", "forward", "back", "home"].map(|name| placed(&played, name)).is_sorted());
    assert_eq!(played.changed_outside(), "");
}

#[test]
#[ignore = "it suspends the machine, so it runs alone in a guest"]
fn a_suspend_reorders_nothing() {
    insist_on_the_guest();
    let act = || {
        stamp("before");
        fs::write("/sys/class/rtc/rtc0/wakealarm", "+6").unwrap();
        fs::write("/sys/power/state", "mem").unwrap();
        stamp("after");
    };
    let played = play_on(|_| (), act).complete();
    assert!(placed(&played, "after").since(placed(&played, "before")) > Duration::from_secs(3));
    assert_eq!(played.changed_outside(), "");
}
