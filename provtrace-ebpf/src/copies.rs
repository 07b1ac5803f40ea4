//! Which copy of a program reports an event.
//!
//! Early Linux 7 skips a program on a core where another run of it lies preempted. There the recorder attaches
//! copies, which run one after another, and the first that is not skipped reports.

use core::intrinsics::{AtomicOrdering, atomic_xadd};

use aya_ebpf::macros::map;
use aya_ebpf::maps::Array;
use provtrace_common::{PIDS, blank};

use crate::kernel::current_thread;
use crate::maps::filled;

/// For each thread, a byte: the tracepoint and the copy that it last ran. The recorder sets its size.
#[map]
static LAST_RUNS: Array<[u8; 8]> = Array::with_max_entries(1, 0);
/// Events that the first copy missed and a later one got.
#[map]
static RESCUED: Array<u64> = Array::with_max_entries(1, 0);

/// None of these can interrupt another in a thread, as io_uring's tracepoints can.
#[derive(Clone, Copy)]
pub enum Point {
    Exit = 0x10,
    Fork = 0x20,
    Exec = 0x30,
    Call = 0x40,
    Return = 0x50,
}

/// Every thread on the machine takes part, since the kernel counts skips in all of them.
#[inline(always)]
pub fn is_first_at(point: Point) -> bool {
    if filled(blank::COPIES) == 1 {
        return true;
    }
    // An odd factor keeps threads apart, and puts neighbours on different lines of the cache.
    let place = (current_thread() as u32).wrapping_mul(0x9e37_79b1) % PIDS;
    let Some(runs) = LAST_RUNS.get_ptr_mut(place / 8) else { return true };
    let copy = filled(blank::COPY) as u8;
    // SAFETY: the byte lies within the map's value, and only this thread uses it.
    let last = unsafe { runs.cast::<u8>().add(place as usize % 8).replace(point as u8 + copy) };
    let is_first = last.wrapping_sub(point as u8) >= copy;
    if let (true, 1.., Some(rescued)) = (is_first, copy, RESCUED.get_ptr_mut(0)) {
        // SAFETY: an aligned word of a map.
        unsafe { atomic_xadd::<u64, u64, { AtomicOrdering::Relaxed }>(rescued, 1) };
    }
    is_first
}
