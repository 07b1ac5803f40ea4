//! Tells a record that is being written from one whose recorder died: the kernel drops a lock with its holder.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::Path;

/// The mark lasts until every copy of this descriptor is closed. Without locks, a live record seems cut short.
pub fn mark_live(file: &File) {
    lock(file, libc::F_OFD_SETLK, libc::F_WRLCK);
}

pub fn is_live(file: &File) -> bool {
    lock(file, libc::F_OFD_GETLK, libc::F_RDLCK) == Some(libc::F_WRLCK)
}

/// The same by its path. Opening anything but a regular file could wait.
pub(crate) fn is_live_at(record: &Path) -> bool {
    record.is_file() && File::open(record).is_ok_and(|file| is_live(&file))
}

/// Applies a command to the whole file, and returns the kind of lock that it reports.
fn lock(file: &File, command: libc::c_int, kind: libc::c_int) -> Option<libc::c_int> {
    // SAFETY: `flock` is plain data, and all zeros is the whole file.
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    range.l_type = kind as _;
    // SAFETY: the descriptor is open, and `range` outlives the call.
    (unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut range) } == 0).then_some(range.l_type.into())
}
