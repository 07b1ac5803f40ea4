//! Lists a workspace's files, on several threads.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::UNIX_EPOCH;

use nix::sys::statfs::{PROC_SUPER_MAGIC, SYSFS_MAGIC, Statfs, statfs};

use super::content::{is_measurable, stat_of, time_of};
use super::layout::is_cache_folder;
use crate::record::{Bytes, Stat};
use crate::time::Time;

/// Folders met after this many files are skipped, so that a run in a home folder still ends promptly.
const MOST_FILES: usize = 500_000;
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
    /// The folders below the top that hold a `.git`.
    pub repositories: Vec<Bytes>,
}

/// A workspace, less provtrace's own files.
#[derive(Clone)]
pub struct Tree {
    pub root: PathBuf,
    pub excluded: Vec<Bytes>,
}

/// The folders yet to be read, shared between the threads.
struct Queue {
    folders: Vec<Bytes>,
    being_read: usize,
    files: usize,
}

impl Tree {
    /// Lists everything under `top`, apart from caches and the folders for which `skips` holds.
    pub fn list(&self, top: &Bytes, skips: &(dyn Fn(&Bytes, &Metadata) -> bool + Sync)) -> Listing {
        let queue = (Mutex::new(Queue { folders: vec![top.clone()], being_read: 0, files: 0 }), Condvar::new());
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, || self.work(&queue, skips)).ok();
            let others: Vec<_> = (1..threads).filter_map(spawn).collect();
            let mut listing = self.work(&queue, skips);
            for part in others.into_iter().map(|other| other.join().expect("a walker panicked")) {
                listing.files.extend(part.files);
                listing.skipped.extend(part.skipped);
                listing.repositories.extend(part.repositories);
            }
            listing
        })
    }

    fn work(&self, (queue, changed): &(Mutex<Queue>, Condvar), skips: &dyn Fn(&Bytes, &Metadata) -> bool) -> Listing {
        const POISONED: &str = "a walker panicked";
        let mut listing = Listing::default();
        let mut state = queue.lock().expect(POISONED);
        loop {
            state =
                changed.wait_while(state, |state| state.folders.is_empty() && state.being_read > 0).expect(POISONED);
            let Some(folder) = state.folders.pop() else { return listing };
            let (has_room, before) = (state.files < MOST_FILES, listing.files.len());
            state.being_read += 1;
            drop(state);
            let below = has_room.then(|| self.read_folder(&folder, skips, &mut listing)).flatten();
            state = queue.lock().expect(POISONED);
            match below {
                Some(below) => state.folders.extend(below),
                None => listing.skipped.push(folder),
            }
            state.files += listing.files.len() - before;
            state.being_read -= 1;
            changed.notify_all();
        }
    }

    /// Adds a folder's files and returns its folders, or `None` if it is a cache or cannot be read.
    fn read_folder(
        &self,
        folder: &Bytes,
        skips: &dyn Fn(&Bytes, &Metadata) -> bool,
        listing: &mut Listing,
    ) -> Option<Vec<Bytes>> {
        let (path, is_top) = (self.root.join(folder.as_path()), folder.0.is_empty());
        let is_kernels = |found: Statfs| [PROC_SUPER_MAGIC, SYSFS_MAGIC].contains(&found.filesystem_type());
        if !is_top && (path.join(CACHE_TAG).symlink_metadata().is_ok() || statfs(&path).is_ok_and(is_kernels)) {
            return None;
        }
        let entries: Vec<DirEntry> = fs::read_dir(&path).ok()?.collect::<Result<_, _>>().ok()?;
        let mut below = Vec::new();
        for entry in entries {
            let name = entry.file_name();
            let Ok(found) = entry.metadata() else { continue };
            let path = joined(folder, &name);
            if name == ".git" && !is_top {
                listing.repositories.push(folder.clone());
            }
            let is_excluded = self.excluded.contains(&path);
            if !found.is_dir() {
                listing.files.extend((is_measurable(&found) && !is_excluded).then(|| file(path, &found)));
            } else if is_excluded || is_cache_folder(&name) || skips(&path, &found) {
                listing.skipped.push(path);
            } else {
                below.push(path);
            }
        }
        Some(below)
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
