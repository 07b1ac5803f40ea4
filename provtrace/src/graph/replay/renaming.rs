//! Calls that take paths as strings: rename, link, unlink, mkdir and their like.

use super::Replay;
use super::files::FileId;
use crate::graph::names::{EntryId, Shape};
use crate::graph::{Access, Origin, ProcessId};
use crate::record::{Action, Operand};

impl Replay {
    /// `None` if a path could not be resolved.
    pub(super) fn apply_by_path(&mut self, process: ProcessId, action: &Action) -> Option<()> {
        match *action {
            Action::Rename { ref from, ref to, exchange } => {
                let (from, to) = (self.resolve(from, false)?, self.resolve(to, false)?);
                self.rename(process, from, to, exchange);
            }
            Action::Link { ref from, ref to, follow } => {
                let (file, shape) = match from.file.and_then(|key| self.known_file(key)) {
                    Some(file) => (Some(file), Shape::Other),
                    None => {
                        let from = self.resolve(from, follow)?;
                        (self.file_that_must_exist(from), self.names.shape(from).clone())
                    }
                };
                let to = self.resolve(to, false)?;
                self.link(process, file, to, shape);
            }
            Action::Symlink { ref at, ref target } => {
                let entry = self.resolve(at, false)?;
                let file = self.create(process, Some(entry));
                self.names.set_shape(entry, Shape::Link(target.0[..].into()));
                self.touch(process, entry, Access::Created, Some(self.files[file.0].version));
            }
            Action::Unlink { ref at, folder } => {
                let entry = self.resolve(at, false)?;
                // It was a link after all, and gone before anyone could ask where it led.
                let misled = !folder && *self.names.shape(entry) == Shape::PresumedFolder;
                self.unlink(process, entry, folder);
                return (!misled).then_some(());
            }
            Action::Make { ref at, folder } => {
                let entry = self.resolve(at, false)?;
                self.names.set_shape(entry, if folder { Shape::Folder } else { Shape::Other });
                self.bind(entry, None, self.now);
                self.history(entry).is_folder = folder;
                self.slot(entry).arrived = None;
                self.touch(process, entry, Access::Created, None);
            }
            Action::TruncatePath { ref at, emptied } => {
                let file = match at.file.and_then(|key| self.known_file(key)) {
                    Some(file) => file,
                    None => match self.resolve(at, true).map(|entry| self.file_that_must_exist(entry))? {
                        Some(file) => file,
                        None => return Some(()),
                    },
                };
                self.truncate(process, file, emptied);
            }
            Action::MetadataPath { ref at, follow } => match at.file.filter(|&key| self.known_file(key).is_some()) {
                Some(key) => self.change_metadata_of(process, key),
                None => {
                    let entry = self.resolve(at, follow)?;
                    self.change_metadata(process, entry);
                }
            },
            _ => {}
        }
        Some(())
    }

    fn resolve(&mut self, operand: &Operand, follow: bool) -> Option<EntryId> {
        let entry = self.names.resolve(operand, follow, &mut self.notes.links)?;
        self.acquit(entry);
        Some(entry)
    }

    /// The file at an entry on which a call succeeded; `None` for a folder, named pipe or device.
    fn file_that_must_exist(&mut self, entry: EntryId) -> Option<FileId> {
        let is_unseen = matches!(self.names.shape(entry), Shape::Unknown | Shape::Absent | Shape::Link(_));
        self.slot(entry).file.or_else(|| is_unseen.then(|| self.discover(entry, None)))
    }

    pub(super) fn change_metadata(&mut self, process: ProcessId, entry: EntryId) {
        self.acquit(entry);
        let (now, file) = (self.now, self.slot(entry).file);
        match file {
            Some(file) => self.files[file.0].watched.changed_by_call(now),
            None => self.slot(entry).metadata_changed = Some(now),
        }
        self.touch(process, entry, Access::Metadata, file.map(|file| self.files[file.0].version));
    }

    fn link(&mut self, process: ProcessId, file: Option<FileId>, to: EntryId, shape: Shape) {
        self.names.set_shape(to, shape);
        self.touch(process, to, Access::Created, file.map(|file| self.files[file.0].version));
        if let Some(file) = file {
            self.files[file.0].watched.changed_by_call(self.now);
            self.give_name(process, file, to);
        }
    }

    fn unlink(&mut self, process: ProcessId, entry: EntryId, folder: bool) {
        let file = if folder { None } else { self.file_that_must_exist(entry) };
        self.touch(process, entry, Access::Deleted, file.map(|file| self.files[file.0].version));
        self.history(entry).is_folder = folder;
        self.remove_name(entry);
        self.names.set_shape(entry, Shape::Absent);
    }

    fn rename(&mut self, process: ProcessId, from: EntryId, to: EntryId, exchange: bool) {
        let file = self.file_that_must_exist(from);
        // Between two names of one file, the call succeeds and does nothing.
        if file.is_some() && file == self.slot(to).file {
            return;
        }
        if exchange {
            self.file_that_must_exist(to);
        }
        // Judging passes over each folder above each file, so depth counts for more than its bytes.
        let depth = self.names.path(to).components().count();
        for (index, (from, to)) in self.names.rename(from, to, exchange).into_iter().enumerate() {
            self.names.room.take(depth * depth);
            if !self.has_room() {
                break;
            }
            let (moved, other) = (self.slot(from).file, self.slot(to).file);
            let is_named = index == 0;
            if is_named {
                // It may be a folder with files that the record does not know.
                self.slot(to).arrived = Some((self.now, process));
                for file in [moved, other].into_iter().flatten() {
                    self.files[file.0].watched.changed_by_call(self.now);
                }
            } else if moved.is_none() && (other.is_none() || !exchange) {
                // A folder that is renamed over is empty, so a file seen there came with this rename.
                continue;
            }
            self.carry(process, moved, from, to, is_named);
            if exchange {
                self.carry(process, other, to, from, is_named);
            } else {
                self.bind(from, None, self.now);
            }
        }
    }

    /// Puts what was at `from`, a file or not, at `to`.
    fn carry(&mut self, process: ProcessId, file: Option<FileId>, from: EntryId, to: EntryId, is_named: bool) {
        if file.is_some() || is_named {
            let version = file.map(|file| self.files[file.0].version);
            self.touch(process, from, Access::RenamedFrom, version).other = Some(self.path_id(to));
            self.touch(process, to, Access::RenamedTo, version).other = Some(self.path_id(from));
        }
        match file {
            Some(file) => self.give_name(process, file, to),
            None => {
                self.bind(to, None, self.now);
                if matches!(self.names.shape(to), Shape::Folder | Shape::PresumedFolder) {
                    (self.history(from).is_folder, self.history(to).is_folder) = (true, true);
                }
            }
        }
    }

    /// What the tree wrote counts as written under each name that it gets.
    fn give_name(&mut self, process: ProcessId, file: FileId, entry: EntryId) {
        self.bind(entry, Some(file), self.now);
        let named = &mut self.files[file.0];
        named.name = Some(entry);
        let (version, written) = (named.version, named.written);
        if written && matches!(self.graph[version].origin, Origin::Tree(_)) {
            self.touch(process, entry, Access::Wrote, Some(version));
        }
    }

    fn remove_name(&mut self, entry: EntryId) {
        let now = self.now;
        if let Some(file) = self.slot(entry).file {
            self.files[file.0].watched.changed_by_call(now);
        }
        self.bind(entry, None, now);
    }
}
