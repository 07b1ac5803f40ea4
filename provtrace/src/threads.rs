//! Work that threads share.

use std::thread;

use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;

const THIS_THREAD: Pid = Pid::from_raw(0);

/// Runs `work` once for each core, up to `most` times. It runs at least once, even if no thread can be started.
pub(crate) fn on_each_core<T: Send>(most: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    let (threads, home) = (thread::available_parallelism().map_or(1, usize::from).min(most), sched_getcpu());
    let elsewhere = |steps| {
        let _ = home.and_then(|home| move_from(home, steps));
        work()
    };
    thread::scope(|scope| {
        let start = |steps| thread::Builder::new().spawn_scoped(scope, move || elsewhere(steps)).ok();
        let others: Vec<_> = (1..threads).filter_map(start).collect();
        thread::yield_now();
        let own = work();
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        std::iter::once(own).chain(joined).collect()
    })
}

/// The scheduler may leave a new thread on its parent's core for longer than such work lasts. It stays free to move.
fn move_from(home: usize, steps: usize) -> nix::Result<()> {
    let (allowed, mut one) = (sched_getaffinity(THIS_THREAD)?, CpuSet::new());
    let cores = (1..=CpuSet::count()).map(|step| (home + step) % CpuSet::count());
    one.set(cores.filter(|&core| allowed.is_set(core) == Ok(true)).nth(steps - 1).unwrap_or(home))?;
    sched_setaffinity(THIS_THREAD, &one)?;
    sched_setaffinity(THIS_THREAD, &allowed)
}
