//! Counts the events that the kernel kept from every copy of a program.

use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use aya::maps::{Array, MapData};

use super::commands;

const SETTLING_PAUSE: Duration = Duration::from_millis(2);
const SETTLING_PAUSES: usize = 10;

pub struct Skips {
    /// The first and the last copy of each program, which may be one.
    firsts: Vec<OwnedFd>,
    lasts: Vec<OwnedFd>,
    rescued: Array<MapData, u64>,
    tally: Tally,
}

/// The kernel's counters. Read in this order, they never show too little.
#[derive(Clone, Copy, Default)]
struct Reading {
    rescued: u64,
    by_lasts: u64,
    by_firsts: u64,
}

impl Reading {
    /// Events that were lost, or are still on their way to a later copy.
    fn unaccounted(self) -> u64 {
        self.by_firsts.saturating_sub(self.rescued)
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    last: Reading,
    /// What was unaccounted for while the copies were being attached, when nobody was traced.
    harmless: u64,
    has_lost: bool,
}

impl Tally {
    /// The most events that can have been lost between the last reading and this one.
    fn loss(&self, now: Reading) -> u64 {
        let by_lasts = now.by_lasts.saturating_sub(self.last.by_lasts);
        // After a loss a thread may take a new event for one that was reported, and then no last copy misses it.
        let mistaken = if self.has_lost { now.unaccounted().saturating_sub(self.last.unaccounted()) } else { 0 };
        by_lasts.min(now.unaccounted().saturating_sub(self.harmless)).max(mistaken)
    }

    fn take(&mut self, now: Reading) -> u64 {
        let loss = self.loss(now);
        *self = Self { last: now, harmless: self.harmless.min(now.unaccounted()), has_lost: self.has_lost || loss > 0 };
        loss
    }
}

impl Skips {
    pub fn new(firsts: Vec<OwnedFd>, lasts: Vec<OwnedFd>, rescued: Array<MapData, u64>) -> Self {
        let mut skips = Self { firsts, lasts, rescued, tally: Tally::default() };
        let last = skips.read();
        skips.tally = Tally { last, harmless: last.unaccounted(), has_lost: false };
        skips
    }

    /// How many may have been lost since the last call.
    pub fn take(&mut self) -> u64 {
        let mut now = self.read();
        // A thread that this one displaced may be between two copies. A whole record is worth a wait for it.
        for _ in 0..SETTLING_PAUSES {
            if self.tally.has_lost || self.tally.loss(now) == 0 {
                break;
            }
            std::thread::sleep(SETTLING_PAUSE);
            now = self.read();
        }
        self.tally.take(now)
    }

    fn read(&self) -> Reading {
        let sum = |programs: &[OwnedFd]| programs.iter().map(|program| commands::skips(program.as_fd())).sum();
        let rescued = self.rescued.get(&0, 0).expect("an array always has its entries");
        Reading { rescued, by_lasts: sum(&self.lasts), by_firsts: sum(&self.firsts) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_loss_is_told_in_its_own_span_and_a_rescued_event_is_none() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut kernel, mut tally, mut lost) = (Reading::default(), Tally::default(), 0);
            // Each thread's next copy, and whether an earlier one saw its event.
            let mut threads = [(0, false); 4];
            for _ in 0..400 {
                let (copy, is_seen) = &mut threads[random.usize(..4)];
                let is_skipped = random.u64(..3 + seed / 8) == 0;
                kernel.by_firsts += u64::from(is_skipped && *copy == 0);
                kernel.by_lasts += u64::from(is_skipped && *copy == 2);
                kernel.rescued += u64::from(!is_skipped && !*is_seen && *copy > 0);
                lost += u64::from(is_skipped && !*is_seen && *copy == 2);
                (*copy, *is_seen) = if *copy == 2 { (0, false) } else { (*copy + 1, *is_seen || !is_skipped) };
                if random.bool() {
                    let is_still = threads.iter().all(|&(copy, is_seen)| copy == 0 || is_seen);
                    let is_clean = is_still && lost == 0 && !tally.has_lost;
                    let told = tally.take(kernel);
                    assert!(told >= std::mem::take(&mut lost) && (told == 0 || !is_clean), "seed {seed}");
                }
            }
        }
    }
}
