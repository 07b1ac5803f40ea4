//! The constants that the recorder sets, and the state that the probes share.

use aya_ebpf::Global;
use aya_ebpf::macros::map;
use aya_ebpf::maps::{Array, HashMap, RingBuf};
use provtrace_common::calls::{Call, Table};
use provtrace_common::layout::{Field, Layout};
use provtrace_common::{Member, Settings, State};

#[unsafe(no_mangle)]
static SETTINGS: Global<Settings> = Global::new(zeroed());
#[unsafe(no_mangle)]
static LAYOUT: Global<Layout> = Global::new(zeroed());
#[unsafe(no_mangle)]
static CALLS: Global<Table> = Global::new(zeroed());

/// The recorder sets the sizes of these two.
#[map]
pub static EVENTS: RingBuf = RingBuf::with_byte_size(4096, 0);
#[map]
pub static TREE: HashMap<u32, Member> = HashMap::with_max_entries(1, 0);
#[map]
static STATE: Array<State> = Array::with_max_entries(1, 0);

const CELLS: u32 = 1 << 16;

#[map]
static REPEATS: Array<u64> = Array::with_max_entries(CELLS, 0);
#[map]
static NAMES: Array<u64> = Array::with_max_entries(CELLS, 0);
#[map]
static NAMED_FILES: Array<u64> = Array::with_max_entries(CELLS, 0);
#[map]
static LAST_WRITES: Array<u64> = Array::with_max_entries(CELLS, 0);
#[map]
static LAST_READS: Array<u64> = Array::with_max_entries(CELLS, 0);
#[map]
static BEGUN: Array<Begun> = Array::with_max_entries(THREAD_CELLS, 0);

const THREAD_CELLS: u32 = 1 << 13;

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
pub fn offset(field: Field) -> u64 {
    constant::<_, u32>(&LAYOUT, field as usize * size_of::<u32>()).into()
}

/// `row` must be within the table.
#[inline(always)]
pub fn call(row: usize) -> Call {
    bytemuck::cast(constant::<_, [u8; size_of::<Call>()]>(&CALLS, row * size_of::<Call>()))
}

#[inline(always)]
pub fn state() -> Option<&'static mut State> {
    // SAFETY: the map outlives the program. Racing writers store whole words, or add atomically.
    STATE.get_ptr_mut(0).map(|state| unsafe { &mut *state })
}

#[inline(always)]
pub fn member(process: u32) -> Option<&'static mut Member> {
    // SAFETY: the entry is removed only after the process's last thread has left its last call.
    TREE.get_ptr_mut(process).map(|member| unsafe { &mut *member })
}

/// A table of words, found by hash and without locks. A collision evicts, which costs only a further message.
#[derive(Clone, Copy)]
pub enum Cells {
    /// Fingerprints of events that need not be sent again.
    Repeats,
    /// Names and mount tables that the recorder knows.
    Names,
    NamedFiles,
    /// For each file, when a write and when a read was last sent.
    LastWrites,
    LastReads,
}

impl Cells {
    #[inline(always)]
    fn cell(self, hash: u64) -> Option<*mut u64> {
        let table = match self {
            Self::Repeats => &REPEATS,
            Self::Names => &NAMES,
            Self::NamedFiles => &NAMED_FILES,
            Self::LastWrites => &LAST_WRITES,
            Self::LastReads => &LAST_READS,
        };
        table.get_ptr_mut((hash >> 32) as u32 % CELLS)
    }

    #[inline(always)]
    pub fn get(self, hash: u64) -> u64 {
        // SAFETY: an aligned word of a map that outlives the program.
        self.cell(hash).map_or(0, |cell| unsafe { cell.read_volatile() })
    }

    #[inline(always)]
    pub fn set(self, hash: u64, value: u64) {
        if let Some(cell) = self.cell(hash) {
            // SAFETY: as in `get`.
            unsafe { cell.write_volatile(value) }
        }
    }

    #[inline(always)]
    pub fn has(self, hash: u64) -> bool {
        self.get(hash) == hash
    }

    /// Call this only once the message is in the ring.
    #[inline(always)]
    pub fn add(self, hash: u64) {
        self.set(hash, hash);
    }
}

/// The write that a thread announced as its current call began.
#[repr(C)]
pub struct Begun {
    pub thread: u64,
    pub at: u64,
    pub fingerprint: u64,
}

#[inline(always)]
pub fn begun(thread: u64) -> Option<&'static mut Begun> {
    // SAFETY: the map outlives the program, and a reader checks `thread` before it trusts the rest.
    BEGUN.get_ptr_mut(thread as u32 % THREAD_CELLS).map(|begun| unsafe { &mut *begun })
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
