//! Lists a workspace's files, on several threads.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex};
use std::time::UNIX_EPOCH;

use nix::sys::statfs::{PROC_SUPER_MAGIC, SYSFS_MAGIC, Statfs, statfs};

use super::content::{is_measurable, stat_of, time_of};
use super::layout::is_cache_folder;
use crate::record::{Bytes, Stat};
use crate::time::Time;

/// Folders that would take it past this many files are skipped, so that a run in a home folder still ends promptly.
pub const MOST_FILES: usize = 500_000;
const MOST_THREADS: usize = 8;
pub const CACHE_TAG: &str = "CACHEDIR.TAG";

/// A regular file or symbolic link. Paths here are relative to the workspace.
pub struct Found {
    pub path: Bytes,
    pub stat: Stat,
    pub modified: Time,
    /// `Time::MAX` if the file system does not say.
    pub born: Time,
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<Found>,
    /// The folders that were not entered.
    pub skipped: Vec<Bytes>,
    /// Those of them that there was no room for.
    pub past_limit: Vec<Bytes>,
    /// The folders below the top that hold a `.git`.
    pub repositories: Vec<Bytes>,
}

/// A workspace, less provtrace's own files.
#[derive(Clone)]
pub struct Tree {
    pub root: PathBuf,
    pub excluded: Vec<Bytes>,
    pub most_files: usize,
}

/// The folders yet to be read, shared between the threads.
struct Queue {
    folders: Vec<Bytes>,
    being_read: usize,
    files: usize,
}

type Skips<'a> = &'a (dyn Fn(&Bytes, &Metadata) -> bool + Sync);
type Keeps<'a> = &'a (dyn Fn(&Bytes, &Stat) -> bool + Sync);

impl Tree {
    /// Lists everything under `top`, apart from caches and the folders for which `skips` holds.
    pub fn list(&self, top: &Bytes, skips: Skips) -> Listing {
        self.list_some(top, skips, &|_, _| true)
    }

    /// The same, but of the files it gives only those for which `keeps` holds.
    pub fn list_some(&self, top: &Bytes, skips: Skips, keeps: Keeps) -> Listing {
        let queue = (Mutex::new(Queue { folders: vec![top.clone()], being_read: 0, files: 0 }), Condvar::new());
        let mut parts = crate::threads::on_each_core(MOST_THREADS, || self.work(&queue, skips, keeps));
        let mut listing = parts.swap_remove(0);
        for part in parts {
            listing.files.extend(part.files);
            listing.skipped.extend(part.skipped);
            listing.past_limit.extend(part.past_limit);
            listing.repositories.extend(part.repositories);
        }
        listing
    }

    /// `None` if there is no such file.
    pub fn stat(&self, path: &Bytes) -> Option<Stat> {
        self.root.join(path.as_path()).symlink_metadata().ok().filter(is_measurable).map(|found| stat_of(&found))
    }

    fn work(&self, (queue, changed): &(Mutex<Queue>, Condvar), skips: Skips, keeps: Keeps) -> Listing {
        const POISONED: &str = "a walker panicked";
        let mut listing = Listing::default();
        let mut state = queue.lock().expect(POISONED);
        loop {
            state =
                changed.wait_while(state, |state| state.folders.is_empty() && state.being_read > 0).expect(POISONED);
            let Some(folder) = state.folders.pop() else { return listing };
            let room = self.most_files.saturating_sub(state.files);
            state.being_read += 1;
            drop(state);
            let read = self.read_folder(&folder, room, skips, keeps, &mut listing);
            state = queue.lock().expect(POISONED);
            match read {
                Some((files, below)) => {
                    state.files += files;
                    state.folders.extend(below);
                }
                None => listing.skipped.push(folder),
            }
            state.being_read -= 1;
            changed.notify_all();
        }
    }

    /// Adds a folder's files, and returns their number and its folders. `None` if it is a cache, cannot be read, or
    /// has more entries than there is `room` for.
    fn read_folder(
        &self,
        folder: &Bytes,
        room: usize,
        skips: Skips,
        keeps: Keeps,
        listing: &mut Listing,
    ) -> Option<(usize, Vec<Bytes>)> {
        let (path, is_top) = (self.root.join(folder.as_path()), folder.0.is_empty());
        let is_kernels = |found: Statfs| [PROC_SUPER_MAGIC, SYSFS_MAGIC].contains(&found.filesystem_type());
        if !is_top && (path.join(CACHE_TAG).symlink_metadata().is_ok() || statfs(&path).is_ok_and(is_kernels)) {
            return None;
        }
        let entries: Vec<DirEntry> = fs::read_dir(&path).ok()?.take(room + 1).collect::<Result<_, _>>().ok()?;
        if entries.len() > room {
            listing.past_limit.push(folder.clone());
            return None;
        }
        let (mut files, mut below) = (0, Vec::new());
        // Unsorted, since searches visit files in this order, and a replay of theirs then misses the cache less.
        for entry in entries {
            let name = entry.file_name();
            let Ok(found) = entry.metadata() else { continue };
            let path = joined(folder, &name);
            if name == ".git" && !is_top {
                listing.repositories.push(folder.clone());
            }
            let is_excluded = self.excluded.contains(&path);
            if is_measurable(&found) && !is_excluded {
                files += 1;
                listing.files.extend(keeps(&path, &stat_of(&found)).then(|| file(path, &found)));
            } else if found.is_dir() {
                let is_skipped = is_excluded || is_cache_folder(&name) || skips(&path, &found);
                if is_skipped { &mut listing.skipped } else { &mut below }.push(path);
            }
        }
        Some((files, below))
    }
}

fn file(path: Bytes, found: &Metadata) -> Found {
    let born = found.created().ok().and_then(|born| born.duration_since(UNIX_EPOCH).ok());
    let (modified, born) = (time_of(found.mtime(), found.mtime_nsec()), born.map_or(Time::MAX, |born| Time(0) + born));
    Found { path, stat: stat_of(found), modified, born }
}

pub fn joined(folder: &Bytes, name: &OsStr) -> Bytes {
    let separator: &[u8] = if folder.0.is_empty() { b"" } else { b"/" };
    Bytes([&folder.0, separator, name.as_encoded_bytes()].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_past_the_limit_is_named_and_a_cache_is_not() {
        let root = tempfile::tempdir().unwrap();
        for (folder, files) in [("small", 2), ("large", 30), ("node_modules", 30)] {
            fs::create_dir(root.path().join(folder)).unwrap();
            (0..files).for_each(|name| fs::write(root.path().join(format!("{folder}/{name}")), "").unwrap());
        }
        let tree = Tree { root: root.path().to_owned(), excluded: Vec::new(), most_files: 10 };
        let listing = tree.list(&Bytes::default(), &|_, _| false);
        assert_eq!((listing.files.len(), listing.skipped.len()), (2, 2));
        assert_eq!(listing.past_limit, [Bytes::from("large")]);
    }
}
