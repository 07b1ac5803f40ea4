//! The processes that are traced.
//!
//! Every system call on the machine asks whether its process is one, so a bit for each pid answers that.

use core::intrinsics::{AtomicOrdering, atomic_xadd};

use aya_ebpf::macros::map;
use aya_ebpf::maps::HashMap;
use provtrace_common::Member;
use provtrace_common::wire::loss;

use crate::emit::Outcome;
use crate::kernel::current_process;

const PIDS: usize = provtrace_common::PIDS as usize;

/// The recorder sets its size.
#[map]
static TREE: HashMap<u32, Member> = HashMap::with_max_entries(1, 0);
/// A mangled name would depend on the folder that it was built in.
#[unsafe(no_mangle)]
static mut IN_TREE: [u64; PIDS / 64] = [0; _];

#[inline(always)]
fn word(process: u32) -> *mut u64 {
    // SAFETY: only an address is taken.
    unsafe { &raw mut IN_TREE[process as usize % PIDS / 64] }
}

#[inline(always)]
pub fn contains(process: u32) -> bool {
    // SAFETY: an aligned word of a static.
    unsafe { word(process).read_volatile() >> (process % 64) & 1 != 0 }
}

#[inline(always)]
pub fn is_traced() -> bool {
    contains(current_process())
}

/// Only the fork, exec and exit of a process change its bit. They never race, so adding is as good as setting.
#[inline(always)]
fn mark(process: u32, is_member: bool) {
    let change = u64::from(is_member).wrapping_sub(contains(process).into()) << (process % 64);
    // SAFETY: as in `contains`.
    unsafe { atomic_xadd::<u64, u64, { AtomicOrdering::Relaxed }>(word(process), change) };
}

#[inline(always)]
pub fn join(process: u32, member: Member) -> Outcome {
    TREE.insert(process, member, 0).map_err(|_| loss::TREE_FULL)?;
    mark(process, true);
    Ok(())
}

/// From here on only the process's exit is reported.
#[inline(always)]
pub fn look_away(process: u32) {
    mark(process, false);
}

#[inline(always)]
pub fn awaits_exit(process: u32) -> bool {
    TREE.get_ptr(process).is_some()
}

/// Of several threads that try at once, one succeeds.
#[inline(always)]
pub fn leave(process: u32) -> bool {
    let has_left = TREE.remove(process).is_ok();
    if has_left {
        mark(process, false);
    }
    has_left
}

/// What is kept of the current process, if it is in the tree.
#[inline(always)]
pub fn member() -> Option<&'static mut Member> {
    // SAFETY: the entry is removed only after the process's last thread has left its last call.
    TREE.get_ptr_mut(current_process()).map(|member| unsafe { &mut *member })
}
