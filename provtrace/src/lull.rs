//! Moments at which no traced call is changing a name.
//!
//! The tracer reports a rename only once it has been told of the call's return, which on a busy machine is long after
//! the effect. A measure that was timed between the two would be taken for the file that had the name before.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::time::{Clock, Time};

/// A call may hang, and the tracer may die during one.
const PATIENCE: Duration = Duration::from_millis(100);
const PAUSE: Duration = Duration::from_micros(50);
const BEGUN: u64 = 1 << 32;

/// How many calls have begun, and in the lower half how many are under way.
static CALLS: OnceLock<&AtomicU64> = OnceLock::new();

/// Call it before forking the processes that are to share the count.
pub fn prepare() {
    let (access, sharing) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping is aligned and zeroed, and this one is never unmapped.
    unsafe {
        let page = libc::mmap(std::ptr::null_mut(), size_of::<AtomicU64>(), access, sharing, -1, 0);
        if page != libc::MAP_FAILED {
            let _ = CALLS.set(AtomicU64::from_ptr(page.cast()));
        }
    }
}

/// Lasts from before a call until it has been reported.
pub struct UnderWay(());

impl UnderWay {
    pub fn begin() -> Self {
        CALLS.get().inspect(|calls| _ = calls.fetch_add(BEGUN + 1, Ordering::SeqCst));
        Self(())
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        CALLS.get().inspect(|calls| _ = calls.fetch_sub(1, Ordering::SeqCst));
    }
}

/// Waits for such a moment, and gives its time.
pub fn next(clock: Clock) -> Time {
    // Once waiting has failed, it is not tried again until fewer calls are under way.
    static STUCK: AtomicU64 = AtomicU64::new(0);
    let Some(calls) = CALLS.get() else { return clock.now() };
    let began = Instant::now();
    loop {
        let (before, at) = (calls.load(Ordering::SeqCst), clock.now());
        let under_way = before % BEGUN;
        if began.elapsed() > PATIENCE {
            STUCK.store(under_way, Ordering::Relaxed);
            return at;
        } else if under_way <= STUCK.fetch_min(under_way, Ordering::Relaxed) && calls.load(Ordering::SeqCst) == before {
            return at;
        }
        std::thread::sleep(PAUSE);
    }
}
