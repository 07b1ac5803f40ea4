//! Follows a run's events to learn which workspace files to measure, and when.

use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::content::time_of;
use crate::graph::REPEAT_WINDOW;
use crate::graph::names::{EntryId, Links, Names, Scripts, Shape, interpreter_link};
use crate::record::{Action, Bytes, Event, FileKey, FileKind, Header, Note, Object, Operand};
use crate::time::{StepWatch, Time};

/// A file has settled once the repeats that the kernel drops must have landed.
const SETTLING: Duration = REPEAT_WINDOW.saturating_add(Duration::from_millis(6));
/// File times lag by up to a timer tick, so a link must be this much older than a call to have been there for it.
const LINK_MARGIN: Duration = Duration::from_millis(20);

pub struct Watch {
    names: Names,
    workspace: PathBuf,
    started: Time,
    links: DiskLinks,
    /// Files that may be written or have changed: their name, and the ctime last seen.
    files: HashMap<FileKey, (EntryId, Time)>,
    /// The same, by name.
    keys: HashMap<EntryId, FileKey>,
    /// Each changed entry's writers that may not be done, with the time of each one's last write.
    changed: HashMap<EntryId, Vec<(u32, Time)>>,
    /// What each living process has changed or mapped.
    changed_by: HashMap<u32, Vec<EntryId>>,
    mapped_by: HashMap<u32, Vec<FileKey>>,
}

/// Asks the disk about links that the tree did not make, and notes them for the replay.
struct DiskLinks {
    wall: StepWatch,
    older_than: Time,
    notes: Vec<Note>,
}

impl Links for DiskLinks {
    fn target(&mut self, path: &Path) -> Option<Vec<u8>> {
        let link = fs::symlink_metadata(path).ok().filter(|it| it.is_symlink())?;
        if self.wall.steady(time_of(link.ctime(), link.ctime_nsec())) >= self.older_than {
            return None;
        }
        let target = fs::read_link(path).ok()?.into_os_string().into_vec();
        self.notes.push(Note::Link { path: path.into(), target: Bytes(target.clone()) });
        Some(target)
    }
}

impl Scripts for DiskLinks {
    fn is_run_by(&mut self, script: &Path, interpreter: &[u8]) -> bool {
        let is_so = super::shebang::interpreter_of(script).is_some_and(|named| named == interpreter);
        let note = || Note::Link { path: (&interpreter_link(script, interpreter)).into(), target: "#!".into() };
        self.notes.extend(is_so.then(note));
        is_so
    }
}

impl Watch {
    pub fn new(header: &Header) -> Self {
        let (files, keys, changed, changed_by, mapped_by) = Default::default();
        let (workspace, started) = (header.workspace.as_path().to_owned(), header.started);
        let wall = StepWatch::new(header.clock, started);
        let links = DiskLinks { wall, older_than: started, notes: Vec::new() };
        Self { names: Names::new(header), workspace, started, links, files, keys, changed, changed_by, mapped_by }
    }

    /// Call it before each batch of events, since their ctimes are by the wall clock.
    pub fn look_at_clock(&mut self) {
        self.links.wall.look();
    }

    pub fn feed(&mut self, event: &Event) {
        self.names.learn(&event.action);
        self.links.older_than = self.started.max(event.at - LINK_MARGIN);
        match event.action {
            Action::Open { object, folder, ref name, how } if object.kind == FileKind::Regular => {
                let may_change = how.writable || how.held || how.truncated || how.created;
                if (may_change || self.is_changed(object))
                    && let Some(entry) = self.names.inside(folder, &name.0).filter(|_| !how.unlinked)
                {
                    self.names.set_shape(entry, Shape::Other);
                    self.name_file(object.key, entry);
                }
                if how.created || how.truncated { self.wrote(event, object.key) } else { self.saw(object) }
            }
            Action::Read { object, .. } => self.saw(object),
            Action::Write { object, .. } | Action::Copy { to: object, .. } | Action::Truncate { object, .. } => {
                self.wrote(event, object.key);
            }
            Action::Map { object, .. } => self.mapped_by.entry(event.process).or_default().push(object.key),
            Action::Unmap(_) => self.wrote_mappings(event),
            Action::Exec(ref program) => {
                self.wrote_mappings(event);
                self.mapped_by.remove(&event.process);
                self.names.scripts(program, &mut self.links);
            }
            Action::Exit(_) => self.exited(event),
            ref by_path => _ = self.feed_by_path(by_path),
        }
    }

    /// Facts about links that the replay will need.
    pub fn take_links(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.links.notes)
    }

    /// Paths to measure: files, or a renamed folder. The record must have been read up to `now`.
    pub fn take_settled(&mut self, now: Time) -> Vec<PathBuf> {
        let settled = self.changed.extract_if(|_, writers| writers.iter().all(|&(_, at)| at + SETTLING <= now));
        let mut entries: Vec<EntryId> = settled.map(|(entry, _)| entry).collect();
        entries.sort();
        entries.into_iter().map(|entry| self.names.path(entry).to_path_buf()).collect()
    }

    /// The paths that `take_settled` has yet to give.
    pub(crate) fn unsettled(&mut self) -> HashSet<PathBuf> {
        self.changed.keys().map(|&entry| self.names.path(entry).to_path_buf()).collect()
    }

    pub fn take_all(&mut self) -> Vec<PathBuf> {
        self.take_settled(Time::MAX)
    }

    /// Resolves each path as the replay will, so that the same links are asked about.
    fn feed_by_path(&mut self, action: &Action) -> Option<()> {
        match *action {
            Action::Rename { ref from, ref to, exchange } => {
                let (from, to) = (self.resolve(from, false)?, self.resolve(to, false)?);
                for (from, to) in self.names.rename(from, to, exchange) {
                    let (moved, replaced) = (self.keys.remove(&from), self.keys.remove(&to));
                    replaced
                        .inspect(|&key| if exchange { self.name_file(key, from) } else { _ = self.files.remove(&key) });
                    moved.inspect(|&key| self.name_file(key, to));
                    if let Some(writers) = self.changed.remove(&from) {
                        self.carry_writers(writers, to);
                    }
                }
                self.mark(to);
                if exchange {
                    self.mark(from);
                }
            }
            Action::Link { ref from, ref to, follow } => {
                let shape = self.resolve(from, follow).map(|from| self.names.shape(from).clone());
                self.made(to, shape.filter(|_| from.file.is_none()).unwrap_or(Shape::Other))?;
            }
            Action::Symlink { ref at, ref target } => self.made(at, Shape::Link(target.0[..].into()))?,
            Action::Make { ref at, folder } => {
                let entry = self.resolve(at, false)?;
                self.names.set_shape(entry, if folder { Shape::Folder } else { Shape::Other });
            }
            Action::Unlink { ref at, .. } => {
                let entry = self.resolve(at, false)?;
                self.names.set_shape(entry, Shape::Absent);
                self.changed.remove(&entry);
                self.keys.remove(&entry).and_then(|key| self.files.remove(&key));
            }
            Action::TruncatePath { ref at, .. } => {
                let entry = self.resolve(at, true)?;
                self.mark(entry);
            }
            Action::MetadataPath { ref at, follow } => _ = self.resolve(at, follow),
            _ => {}
        }
        Some(())
    }

    fn resolve(&mut self, operand: &Operand, follow: bool) -> Option<EntryId> {
        self.names.resolve(operand, follow, &mut self.links)
    }

    fn made(&mut self, at: &Operand, shape: Shape) -> Option<()> {
        let entry = self.resolve(at, false)?;
        self.names.set_shape(entry, shape);
        self.mark(entry);
        Some(())
    }

    /// A file that is renamed while it settles goes on settling under its new name.
    fn carry_writers(&mut self, writers: Vec<(u32, Time)>, to: EntryId) {
        writers.iter().for_each(|(writer, _)| self.changed_by.entry(*writer).or_default().push(to));
        if let Some(carried) = self.mark(to) {
            *carried = writers;
        }
    }

    fn name_file(&mut self, key: FileKey, entry: EntryId) {
        self.files.entry(key).or_insert((entry, Time::MIN)).0 = entry;
        self.keys.insert(entry, key);
    }

    fn is_changed(&self, object: Object) -> bool {
        self.links.wall.steady(object.ctime) >= self.started
    }

    /// A reader found a ctime that has not been seen, so it may be reading another's change.
    fn saw(&mut self, object: Object) {
        if self.is_changed(object)
            && let Some((entry, ctime)) = self.files.get_mut(&object.key)
            && std::mem::replace(ctime, object.ctime) != object.ctime
        {
            let entry = *entry;
            self.mark(entry);
        }
    }

    fn wrote(&mut self, event: &Event, key: FileKey) {
        let Some(&(entry, _)) = self.files.get(&key) else { return };
        let Some(writers) = self.mark(entry) else { return };
        match writers.iter_mut().find(|(writer, _)| *writer == event.process) {
            Some((_, at)) => *at = event.at,
            None => {
                writers.push((event.process, event.at));
                self.changed_by.entry(event.process).or_default().push(entry);
            }
        }
    }

    fn wrote_mappings(&mut self, event: &Event) {
        for key in self.mapped_by.get(&event.process).cloned().unwrap_or_default() {
            self.wrote(event, key);
        }
    }

    /// What a process wrote has settled once it exits.
    fn exited(&mut self, event: &Event) {
        self.wrote_mappings(event);
        self.mapped_by.remove(&event.process);
        for entry in self.changed_by.remove(&event.process).unwrap_or_default() {
            if let Some(writers) = self.changed.get_mut(&entry) {
                writers.retain(|(writer, _)| *writer != event.process);
            }
        }
    }

    /// Marks an entry as changed if it is in the workspace, and gives its writers.
    fn mark(&mut self, entry: EntryId) -> Option<&mut Vec<(u32, Time)>> {
        self.names.path(entry).starts_with(&self.workspace).then(|| self.changed.entry(entry).or_default())
    }
}
