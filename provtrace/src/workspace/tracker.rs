//! Keeps the record's picture of the workspace current, from the start of a run to its end.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::content::{Depth, is_measurable, measure, stat_of};
use super::layout::is_cache_folder;
use super::survey::{self, Survey};
use super::suspects::Suspects;
use super::walk::{CACHE_TAG, MOST_FILES, Tree};
use crate::lull;
use crate::record::{Bytes, Note, Stat};
use crate::time::{Clock, Time};

/// The budget for content: this much at once, and what is spent comes back at this rate.
const MOST_BYTES: u64 = 256 << 20;
const BYTES_PER_SECOND: f64 = (16 << 20) as f64;
/// Files up to this size are measured whatever larger ones have spent.
const SMALL_FILE: u64 = 64 << 10;
/// For how long content is still read once the command has ended.
const CLOSING_TIME: Duration = Duration::from_millis(500);
/// Others' changes are listened for only in a run that lasts longer, since the kernel is slow to end that.
const BRIEF_RUN: Duration = Duration::from_millis(500);
const NOTES_PER_BATCH: usize = 256;
const BACKGROUND_NICENESS: i32 = 10;

/// Takes notes for the record, from any thread.
pub type Sink = Arc<dyn Fn(Vec<Note>) + Send + Sync>;

pub struct Tracker {
    tree: Tree,
    clock: Clock,
    sink: Sink,
    surveyor: mpsc::Receiver<Survey>,
    /// Once it has been asked for.
    survey: Option<Survey>,
    started: Time,
    suspects: Option<Suspects>,
    is_over: Arc<AtomicBool>,
    /// What the latest note since the survey says of each path.
    noted: HashMap<Bytes, Noted>,
    budget: u64,
    refilled: Instant,
}

enum Noted {
    Measured(Stat),
    /// Noted without its content, or found changing.
    Owed,
    Missing,
}

impl Tracker {
    /// Begins the survey in the background. `excluded` are absolute paths that are never noted.
    pub fn start(root: &Path, clock: Clock, started: Time, excluded: &[PathBuf], sink: Sink) -> Self {
        let excluded = excluded.iter().filter_map(|path| path.strip_prefix(root).ok()).map(Bytes::from).collect();
        let (done, surveyor) = mpsc::channel();
        let tracker = Self {
            tree: Tree { root: root.to_owned(), excluded, most_files: MOST_FILES },
            clock,
            sink,
            surveyor,
            survey: None,
            started,
            suspects: None,
            is_over: Arc::default(),
            noted: HashMap::default(),
            budget: MOST_BYTES,
            refilled: Instant::now(),
        };
        let (tree, sink, is_over) = (tracker.tree.clone(), tracker.sink.clone(), tracker.is_over.clone());
        thread::spawn(move || {
            let (survey, unhashed) = survey::take(&tree, clock, started, &sink);
            let _ = done.send(survey);
            // SAFETY: the call takes no pointers. On Linux it slows this thread alone.
            unsafe { libc::nice(BACKGROUND_NICENESS) };
            survey::hash(&tree.root, unhashed, &is_over, &sink);
        });
        tracker
    }

    /// Measures the files at these absolute paths, and those in any folder among them.
    pub fn measure(&mut self, settled: Vec<PathBuf>) {
        let files = self.files_at(settled);
        self.note_files(files, None);
    }

    /// Notes the changes that the tree's events have not led to. The record must have been read up to `time`, and
    /// `unsettled` gives the absolute paths that are yet to be measured for those events.
    pub(crate) fn mind_others(&mut self, time: Time, unsettled: impl FnOnce() -> HashSet<PathBuf>) {
        self.survey = self.survey.take().or_else(|| self.surveyor.try_recv().ok());
        let Some(survey) = self.survey.as_ref().filter(|_| time > self.started + BRIEF_RUN) else { return };
        let (noted, root) = (&self.noted, &self.tree.root);
        // `None` if the notes have no such file, and `Some(None)` if they lack its stat.
        let as_noted = |path: &Bytes| match noted.get(path) {
            Some(Noted::Measured(stat)) => Some(Some(*stat)),
            Some(Noted::Owed) => Some(None),
            Some(Noted::Missing) => None,
            None => survey.files.get(path).map(|initial| initial.stat),
        };
        let suspects = self.suspects.get_or_insert_with(|| Suspects::start(&self.tree, self.clock, &survey.skipped));
        suspects.listen(|| {
            let added = noted.keys().filter(|path| !survey.files.contains_key(path));
            survey.files.keys().chain(added).filter_map(|path| Some((path, as_noted(path)?)))
        });
        let mut differing = suspects.take_settled(time);
        differing.retain(|(path, stat)| stat.map(Some) != as_noted(path));
        let unsettled = if differing.is_empty() { return } else { unsettled() };
        differing.retain(|(path, _)| !root.join(path.as_path()).ancestors().any(|it| unsettled.contains(it)));
        let absolute = differing.iter().map(|(path, _)| root.join(path.as_path())).collect();
        // So that one of the survey's is noted as missing too.
        let gone = differing.into_iter().filter(|(_, stat)| stat.is_none());
        self.noted.extend(gone.map(|(path, _)| (path, Noted::Owed)));
        self.measure(absolute);
    }

    /// Measures the last versions, and notes every difference between the workspace and the notes so far.
    pub fn finish(&mut self, unsettled: Vec<PathBuf>) {
        // A write through a mapping need not change what `lstat` says.
        let unsettled = self.files_at(unsettled);
        self.noted.extend(unsettled.into_iter().map(|(path, _)| (path, Noted::Owed)));
        self.is_over.store(true, Ordering::Relaxed);
        self.survey = self.survey.take().or_else(|| self.surveyor.recv().ok());
        let Some(Survey { files: initial, skipped }) = &self.survey else { return };

        let (skipped, noted) = (HashSet::from_iter(skipped), &self.noted);
        // Marks the file as listed, and says whether it may differ from the notes.
        let compare = |path: &Bytes, stat: &Stat| {
            let initial = initial.get(path).inspect(|it| it.is_listed.store(true, Ordering::Relaxed));
            initial.is_none_or(|it| it.stat != Some(*stat)) || noted.contains_key(path)
        };
        let (top, is_skipped) = (Bytes::default(), |folder: &Bytes, _: &_| skipped.contains(folder));
        let listing = (!skipped.contains(&top)).then(|| self.tree.list_some(&top, &is_skipped, &compare));
        let mut differing = Vec::new();
        for file in listing.unwrap_or_default().files {
            if !matches!(self.noted.remove(&file.path), Some(Noted::Measured(stat)) if stat == file.stat) {
                differing.push((file.path, file.stat.bytes));
            }
        }

        // What is left was not listed. It is gone, or lies in a folder that the listing skipped.
        let unlisted = initial.iter().filter(|(_, it)| !it.is_listed.load(Ordering::Relaxed));
        let mut unlisted = HashMap::from_iter(unlisted.map(|(path, _)| (path.clone(), Noted::Owed)));
        unlisted.extend(self.noted.drain());
        let mut missing = Vec::new();
        for (path, noted) in unlisted {
            match (self.tree.root.join(path.as_path()).symlink_metadata(), noted) {
                (_, Noted::Missing) => {}
                (Ok(found), Noted::Owed) if is_measurable(&found) && self.is_reached(&path) => {
                    differing.push((path, found.len()))
                }
                (Ok(found), _) if is_measurable(&found) && self.is_reached(&path) => {}
                (Err(error), _) if error.kind() == std::io::ErrorKind::PermissionDenied => {}
                _ => missing.extend(self.still_missing(path)),
            }
        }
        missing.chunks(NOTES_PER_BATCH).for_each(|notes| (self.sink)(notes.to_vec()));
        self.budget = MOST_BYTES;
        self.note_files(differing, Some(Instant::now() + CLOSING_TIME));
    }

    /// The measurable files at or under these paths, with their sizes. Those that have gone are noted as missing.
    fn files_at(&mut self, paths: Vec<PathBuf>) -> Vec<(Bytes, u64)> {
        let (mut files, mut missing, mut tagged) = (Vec::new(), Vec::new(), HashMap::default());
        for absolute in &paths {
            let Ok(relative) = absolute.strip_prefix(&self.tree.root) else { continue };
            if self.is_left_out(relative, &mut tagged) {
                continue;
            }
            let path = Bytes::from(relative);
            match absolute.symlink_metadata() {
                Ok(found) if is_measurable(&found) => files.push((path, found.len())),
                Ok(found) if found.is_dir() => {
                    let inside = self.tree.list(&path, &|_, _| false).files;
                    files.extend(inside.into_iter().map(|file| (file.path, file.stat.bytes)));
                }
                _ => {
                    if let Some(noted @ (Noted::Measured(_) | Noted::Owed)) = self.noted.get_mut(&path) {
                        *noted = Noted::Missing;
                        missing.extend(self.still_missing(path));
                    }
                }
            }
        }
        self.send(missing);
        files
    }

    /// Looks again at a path that held no file, so that the note's time lies between two looks.
    fn still_missing(&self, path: Bytes) -> Option<Note> {
        let (at, found) = (lull::next(self.clock), self.tree.root.join(path.as_path()).symlink_metadata());
        let is_back = found.is_ok_and(|found| is_measurable(&found) && self.is_reached(&path));
        (!is_back).then_some(Note::Missing { at, path })
    }

    /// Whether a path is provtrace's own or lies in a cache. `tagged` remembers the folders looked at.
    fn is_left_out<'a>(&self, path: &'a Path, tagged: &mut HashMap<&'a Path, bool>) -> bool {
        let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        let has_tag = |folder: &Path| self.tree.root.join(folder).join(CACHE_TAG).symlink_metadata().is_ok();
        path.iter().any(is_cache_folder)
            || self.tree.excluded.iter().any(|excluded| path.starts_with(excluded.as_path()))
            || folders.any(|folder| *tagged.entry(folder).or_insert_with(|| has_tag(folder)))
    }

    /// Whether the way to a path has no link on it, as it would if one had replaced a folder.
    fn is_reached(&self, path: &Bytes) -> bool {
        let absolute = self.tree.root.join(path.as_path());
        absolute.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder))
    }

    fn note_files(&mut self, mut files: Vec<(Bytes, u64)>, deadline: Option<Instant>) {
        let refill = std::mem::replace(&mut self.refilled, Instant::now()).elapsed().as_secs_f64() * BYTES_PER_SECOND;
        self.budget = MOST_BYTES.min(self.budget + refill as u64);
        files.sort_unstable_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)));
        files.dedup();
        let mut notes = Vec::new();
        for (path, bytes) in files {
            let is_in_time = deadline.is_none_or(|deadline| Instant::now() < deadline);
            let depth = if is_in_time && self.spend(bytes) { Depth::Full } else { Depth::Stat };
            let absolute = self.tree.root.join(path.as_path());
            let (measured, at) = (measure(&absolute, depth), lull::next(self.clock));
            // With the same stat on both sides of it, `at` is a time at which the file really was so.
            let is_as_measured = |stat| absolute.symlink_metadata().is_ok_and(|now| stat_of(&now) == stat);
            let measured = measured.filter(|it| self.is_reached(&path) && is_as_measured(it.stat));
            let stat = measured.as_ref().filter(|measured| measured.content.is_some()).map(|measured| measured.stat);
            self.noted.insert(path.clone(), stat.map_or(Noted::Owed, Noted::Measured));
            notes.extend(measured.map(|found| Note::Measured { at, path, stat: found.stat, content: found.content }));
            if notes.len() == NOTES_PER_BATCH || bytes > SMALL_FILE {
                self.send(std::mem::take(&mut notes));
            }
        }
        self.send(notes);
    }

    fn spend(&mut self, bytes: u64) -> bool {
        bytes <= SMALL_FILE || self.budget.checked_sub(bytes).map(|left| self.budget = left).is_some()
    }

    fn send(&self, notes: Vec<Note>) {
        if !notes.is_empty() {
            (self.sink)(notes);
        }
    }
}
