//! The workspace as the run found it.
//!
//! The survey races the command, so it trusts only files whose ctime is before the start.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::Sink;
use super::content::{Depth, measure, stat_of, time_of};
use super::git::Tracked;
use super::walk::{Found, Tree};
use crate::record::{Bytes, Content, Note, Stat};
use crate::time::{Clock, StepWatch, Time};

const NOTES_PER_BATCH: usize = 512;
const LONGEST_BATCH: Duration = Duration::from_millis(5);
/// The budget for hashing what git has no digest of.
const MOST_BYTES: u64 = 512 << 20;
const LARGEST_FILE: u64 = 64 << 20;
/// What opening a file costs, in bytes hashed.
const OPENING: u64 = 4096;

/// What the record says of the workspace's start.
pub struct Survey {
    pub files: HashMap<Bytes, Initial>,
    pub skipped: Vec<Bytes>,
}

pub struct Initial {
    /// `None` for a file that was there, but had changed by the time the survey reached it.
    pub stat: Option<Stat>,
    /// The closing listing has come upon it.
    pub is_listed: AtomicBool,
}

/// A starting file whose digest has yet to be taken.
pub struct Unhashed {
    path: Bytes,
    stat: Stat,
    tracked: bool,
}

/// Notes every file, with the digests that git has.
pub fn take(tree: &Tree, clock: Clock, started: Time, sink: &Sink) -> (Survey, Vec<Unhashed>) {
    // The index is read first, since the command may soon stage something.
    let mut index = Tracked::default();
    index.add(&tree.root, &Bytes::default());
    let listing = tree.list(&Bytes::default(), &|_, folder| may_have_moved(folder, started));
    for repository in &listing.repositories {
        index.add(&tree.root, repository);
    }

    let mut wall = StepWatch::new(clock, started);
    wall.look();
    let (mut files, mut unhashed, mut notes) = (HashMap::default(), Vec::new(), Vec::new());
    files.reserve(listing.files.len());
    for file in listing.files {
        let (tracked, is_untouched) = (index.contains(&file.path), wall.steady(file.stat.ctime) < started);
        if !is_untouched && !tracked && !was_written_in_place(&file, &wall, started) {
            continue;
        }
        let digest = index.digest_of(&file).filter(|_| is_untouched);
        let Found { path, stat, .. } = file;
        if digest.is_none() && is_untouched && stat.bytes <= LARGEST_FILE {
            unhashed.push(Unhashed { path: path.clone(), stat, tracked });
        }
        let content =
            digest.map(|digest| Content { digest, bytes: stat.bytes, sha256: None, lines: None, table: None });
        files.insert(path.clone(), Initial { stat: is_untouched.then_some(stat), is_listed: false.into() });
        notes.push(Note::Initial { path, stat, tracked, content });
        if notes.len() == NOTES_PER_BATCH {
            sink(std::mem::take(&mut notes));
        }
    }
    notes.extend((!listing.past_limit.is_empty()).then_some(Note::Surveyed { skipped: listing.past_limit }));
    notes.push(Note::Surveyed { skipped: listing.skipped.clone() });
    sink(notes);
    (Survey { files, skipped: listing.skipped }, unhashed)
}

/// Supplies the missing digests, of tracked and small files first, until the budget is spent or the run is over.
/// It is not paced: a file that is rewritten before its turn counts as changed, even to the same bytes.
pub fn hash(root: &Path, mut files: Vec<Unhashed>, is_over: &AtomicBool, sink: &Sink) {
    files.sort_unstable_by_key(|file| (!file.tracked, file.stat.bytes));
    let (mut budget, mut notes, mut last_sent) = (MOST_BYTES, Vec::new(), Instant::now());
    for Unhashed { path, stat, tracked } in files.into_iter().take_while(|_| !is_over.load(Ordering::Relaxed)) {
        let Some(left) = budget.checked_sub(stat.bytes + OPENING) else { continue };
        budget = left;
        let measured = measure(&root.join(path.as_path()), Depth::Digest).filter(|measured| measured.stat == stat);
        if let content @ Some(_) = measured.and_then(|measured| measured.content) {
            notes.push(Note::Initial { path, stat, tracked, content });
        }
        if last_sent.elapsed() > LONGEST_BATCH {
            sink(std::mem::take(&mut notes));
            last_sent = Instant::now();
        }
    }
    sink(notes);
}

/// Renaming a folder sets its ctime alone, and leaves its files looking as if they had always been there.
fn may_have_moved(folder: &Metadata, started: Time) -> bool {
    let changed = stat_of(folder).ctime;
    changed >= started && changed != time_of(folder.mtime(), folder.mtime_nsec())
}

/// An old file that was merely renamed since the start was not at this path then.
fn was_written_in_place(file: &Found, wall: &StepWatch, started: Time) -> bool {
    wall.steady(file.born) < started && file.modified == file.stat.ctime
}
