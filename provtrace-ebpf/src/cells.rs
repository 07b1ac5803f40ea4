//! What the probes remember of earlier events, found by hash and without locks.
//!
//! A collision evicts, which costs only a further message.

use aya_ebpf::macros::map;
use aya_ebpf::maps::Array;

const CELLS: u32 = 1 << 16;
const THREAD_CELLS: usize = 1 << 13;

#[map]
static REPEATS: Array<u64> = Array::with_max_entries(CELLS, 0);
#[map]
static NAMES: Array<u64> = Array::with_max_entries(CELLS, 0);
/// The words of one file lie together, so that they cost one miss of the cache.
#[map]
static FILES: Array<[u64; 3]> = Array::with_max_entries(CELLS, 0);
/// A static is quicker to reach than a map, but slower to load, since its zeros are copied in.
#[unsafe(no_mangle)]
static mut BEGUN: [Begun; THREAD_CELLS] = [Begun { thread: 0, at: 0, fingerprint: 0 }; _];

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
        let index = (hash >> 32) as u32 % CELLS;
        let of_file = |word| FILES.get_ptr_mut(index).map(|words| words.cast::<u64>().wrapping_add(word));
        match self {
            Self::Repeats => REPEATS.get_ptr_mut(index),
            Self::Names => NAMES.get_ptr_mut(index),
            Self::NamedFiles => of_file(0),
            Self::LastWrites => of_file(1),
            Self::LastReads => of_file(2),
        }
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
#[derive(Clone, Copy)]
pub struct Begun {
    pub thread: u64,
    pub at: u64,
    pub fingerprint: u64,
}

#[inline(always)]
pub fn begun(thread: u64) -> &'static mut Begun {
    // SAFETY: a reader checks `thread` before it trusts the rest.
    unsafe { &mut BEGUN[thread as usize % THREAD_CELLS] }
}
