//! Counts what the probes could not report, and turns it into gaps.

use std::collections::BTreeMap;

use provtrace_common::wire::loss;

use crate::record::Gap;
use crate::time::Time;

/// Causes that user space finds, beside those of `wire::loss`.
pub const SKIPPED_PROGRAM: u64 = u64::MAX;
pub const UNREADABLE_MESSAGE: u64 = u64::MAX - 1;

/// Losses since they were last taken, by cause and call.
#[derive(Default)]
pub struct Losses(BTreeMap<(u64, u64), Gap>);

impl Losses {
    pub fn add(&mut self, cause: u64, number: u64, count: u64, from: Time, to: Time) {
        if count == 0 {
            return;
        }
        let (key, describe) = ((cause, number), || describe(cause, number));
        let gap = self.0.entry(key).or_insert_with(|| {
            let (kind, detail) = describe();
            Gap { kind: kind.to_owned(), detail, count: 0, from, to }
        });
        (gap.count, gap.to) = (gap.count + count, to);
    }

    pub fn take(&mut self) -> impl Iterator<Item = Gap> + use<> {
        std::mem::take(&mut self.0).into_values()
    }
}

pub fn describe(cause: u64, number: u64) -> (&'static str, String) {
    let plain = |kind, detail: &str| (kind, detail.to_owned());
    match cause {
        loss::RING_FULL => plain("ring_full", "events came faster than they could be stored"),
        loss::TREE_FULL => plain("map_full", "too many processes were alive at once, so some were not traced"),
        loss::UNREADABLE_NAME => plain("unreadable_name", "a file's name could not be read"),
        loss::PATH_TOO_DEEP => plain("path_cut", "a path was more than 4,096 folders deep"),
        loss::TOO_MANY_MOUNTS => plain("path_cut", "a mount table was too long to read"),
        loss::DESCRIPTOR_GONE => plain("descriptor_gone", "a descriptor was closed while a call was using it"),
        loss::UNDECODED_CALL => {
            ("undecoded_call", format!("system call {number} may use files in ways that are not followed"))
        }
        loss::UNDECODED_COMPAT_CALL => ("undecoded_call", format!("32-bit system call {number} is not followed")),
        loss::UNDECODED_RING_OPERATION => {
            ("io_uring", format!("io_uring operation {number} was used in a way that is not followed"))
        }
        loss::RING_OVERFLOW => plain("io_uring", "an io_uring completion queue overflowed"),
        SKIPPED_PROGRAM => plain("program_skipped", "the kernel skipped a probe while another run of it was preempted"),
        _ => plain("unreadable_event", "an event arrived without all its parts"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipped_programs_are_counted_and_placed_in_time() {
        let mut losses = Losses::default();
        for (count, from) in [(0, 0), (2, 10), (3, 20), (0, 30)] {
            losses.add(SKIPPED_PROGRAM, 0, count, Time(from), Time(from + 10));
        }
        let gaps: Vec<_> = losses.take().map(|gap| (gap.kind, gap.count, gap.from, gap.to)).collect();
        assert_eq!(gaps, [("program_skipped".to_owned(), 5, Time(10), Time(30))]);
        assert_eq!(losses.take().count(), 0);
    }
}
