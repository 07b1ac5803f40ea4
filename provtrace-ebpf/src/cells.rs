//! What the probes remember of earlier events, found by hash and without locks.
//!
//! A collision evicts, which costs only a further message. The tables are plain statics: a map's lookup would have
//! to be checked for null, and rewritten by the verifier at each use.

const CELLS: usize = 1 << 16;
const THREAD_CELLS: usize = 1 << 13;

static mut REPEATS: [u64; CELLS] = [0; _];
static mut NAMES: [u64; CELLS] = [0; _];
/// The words of one file lie together, so that they cost one miss of the cache.
static mut FILES: [[u64; 3]; CELLS] = [[0; _]; _];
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
    fn cell(self, hash: u64) -> *mut u64 {
        let index = (hash >> 32) as usize % CELLS;
        // SAFETY: only addresses are taken.
        unsafe {
            match self {
                Self::Repeats => &raw mut REPEATS[index],
                Self::Names => &raw mut NAMES[index],
                Self::NamedFiles => &raw mut FILES[index][0],
                Self::LastWrites => &raw mut FILES[index][1],
                Self::LastReads => &raw mut FILES[index][2],
            }
        }
    }

    #[inline(always)]
    pub fn get(self, hash: u64) -> u64 {
        // SAFETY: an aligned word of a static.
        unsafe { self.cell(hash).read_volatile() }
    }

    #[inline(always)]
    pub fn set(self, hash: u64, value: u64) {
        // SAFETY: as in `get`.
        unsafe { self.cell(hash).write_volatile(value) }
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
