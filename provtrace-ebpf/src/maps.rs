//! The constants that the recorder sets, and the state that the probes share.

use aya_ebpf::Global;
use aya_ebpf::macros::map;
use aya_ebpf::maps::{Array, RingBuf};
use provtrace_common::calls::{Call, Table};
use provtrace_common::{Ancestry, Settings, State};

#[unsafe(no_mangle)]
static SETTINGS: Global<Settings> = Global::new(zeroed());
#[unsafe(no_mangle)]
static ANCESTOR: Global<Ancestry> = Global::new(zeroed());
#[unsafe(no_mangle)]
static CALLS: Global<Table> = Global::new(zeroed());

/// The recorder sets its size.
#[map]
pub static EVENTS: RingBuf = RingBuf::with_byte_size(4096, 0);
#[map]
static STATE: Array<State> = Array::with_max_entries(1, 0);

const fn zeroed<T: bytemuck::Zeroable>() -> T {
    // SAFETY: `Zeroable` promises that this is a value.
    unsafe { core::mem::zeroed() }
}

/// Reads part of a constant. The read is volatile, since the compiler sees only the zeros above.
#[inline(always)]
fn constant<T, Part>(global: &Global<T>, offset: usize) -> Part {
    // SAFETY: `Global` is transparent, and each caller passes the offset of a `Part` within `T`.
    unsafe { core::ptr::from_ref(global).byte_add(offset).cast::<Part>().read_volatile() }
}

#[inline(always)]
pub fn setting_at<Part>(offset: usize, _: fn(Settings) -> Part) -> Part {
    constant(&SETTINGS, offset)
}

macro_rules! setting {
    ($field:ident) => {
        $crate::maps::setting_at(core::mem::offset_of!(provtrace_common::Settings, $field), |all| all.$field)
    };
}
pub(crate) use setting;

#[inline(always)]
pub fn ancestry_at(offset: usize) -> u64 {
    constant::<_, u32>(&ANCESTOR, offset).into()
}

macro_rules! ancestry {
    ($field:ident) => {
        $crate::maps::ancestry_at(core::mem::offset_of!(provtrace_common::Ancestry, $field))
    };
}
pub(crate) use ancestry;

/// Hides a value from the compiler, at no cost.
#[inline(always)]
pub fn hidden(mut value: u64) -> u64 {
    // SAFETY: no instruction is made.
    unsafe { core::arch::asm!("# {0}", inout(reg) value, options(nomem, nostack)) };
    value
}

/// What the recorder put in one of `provtrace_common::blank`.
#[inline(always)]
pub fn filled(blank: u32) -> u64 {
    hidden(blank.into())
}

/// `row` must be within the table.
#[inline(always)]
pub fn call(row: usize) -> &'static Call {
    let mut table = core::ptr::from_ref(&CALLS).cast::<Call>();
    // SAFETY: `Global` is transparent, and the table never changes. The compiler must not take it for zeros.
    unsafe {
        core::arch::asm!("# {0}", inout(reg) table, options(pure, readonly, nostack));
        &*table.add(row)
    }
}

#[inline(always)]
pub fn state() -> Option<&'static mut State> {
    // SAFETY: the map outlives the program. Racing writers store whole words, or add atomically.
    STATE.get_ptr_mut(0).map(|state| unsafe { &mut *state })
}

#[inline(always)]
pub fn hash<const N: usize>(words: [u64; N]) -> u64 {
    let mut state: u64 = setting!(salt);
    for word in words {
        state = (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        state ^= state >> 29;
    }
    state.wrapping_mul(0xbf58_476d_1ce4_e5b9)
}
