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

#[derive(Clone, Copy, Default)]
struct Tally {
    most_lost: u64,
    by_lasts: u64,
}

impl Tally {
    /// An event that the first copy missed may be on its way to the next, so it is lost only once the last misses one.
    fn after(self, Reading { rescued, by_lasts, by_firsts }: Reading) -> Self {
        let most_lost = by_firsts.saturating_sub(rescued).min(self.most_lost + by_lasts.saturating_sub(self.by_lasts));
        Self { most_lost, by_lasts }
    }
}

impl Skips {
    pub fn new(firsts: Vec<OwnedFd>, lasts: Vec<OwnedFd>, rescued: Array<MapData, u64>) -> Self {
        let mut skips = Self { firsts, lasts, rescued, tally: Tally::default() };
        // Nobody was traced while the copies were being attached.
        let reading = skips.read();
        skips.tally =
            Tally { most_lost: reading.by_firsts.saturating_sub(reading.rescued), by_lasts: reading.by_lasts };
        skips
    }

    /// How many may have been lost since the last call.
    pub fn take(&mut self) -> u64 {
        let before = self.tally.most_lost;
        self.tally = self.tally.after(self.read());
        // A thread that this one displaced may be between two copies, so it gets a while to reach the next.
        for _ in 0..SETTLING_PAUSES {
            if self.tally.most_lost <= before {
                break;
            }
            std::thread::sleep(SETTLING_PAUSE);
            self.tally = self.tally.after(self.read());
        }
        self.tally.most_lost.saturating_sub(before)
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
    fn the_tally_is_never_below_the_loss_and_meets_it_when_all_is_still() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut kernel, mut tally, mut lost) = (Reading::default(), Tally::default(), 0);
            // Each thread's next copy, and whether an earlier one saw its event.
            let mut threads = [(0, false); 4];
            for _ in 0..400 {
                let (copy, is_seen) = &mut threads[random.usize(..4)];
                let is_skipped = random.u8(..3) == 0;
                kernel.by_firsts += u64::from(is_skipped && *copy == 0);
                kernel.by_lasts += u64::from(is_skipped && *copy == 2);
                kernel.rescued += u64::from(!is_skipped && !*is_seen && *copy > 0);
                lost += u64::from(is_skipped && !*is_seen && *copy == 2);
                (*copy, *is_seen) = if *copy == 2 { (0, false) } else { (*copy + 1, *is_seen || !is_skipped) };
                if random.bool() {
                    tally = tally.after(kernel);
                    let is_still = threads.iter().all(|&(copy, is_seen)| copy == 0 || is_seen);
                    assert!(tally.most_lost >= lost && (tally.most_lost == lost || !is_still), "seed {seed}");
                }
            }
        }
    }
}
