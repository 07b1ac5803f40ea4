//! Files and their versions, as reads and writes make them.

use smallvec::SmallVec;

use super::Replay;
use super::observing::Watched;
use crate::graph::names::{EntryId, Shape};
use crate::graph::{Access, FlowKind, Node, Origin, PathId, ProcessId, Version, VersionId};
use crate::record::{FileKey, FileKind, NameId, Object, Opening};
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FileId(pub usize);

/// A regular file or a symbolic link, under any number of names.
pub(super) struct File {
    key: Option<FileKey>,
    pub names: SmallVec<[EntryId; 4]>,
    /// The name by which it was last reached, even if that is gone.
    pub name: Option<EntryId>,
    pub version: VersionId,
    /// The version has been read, measured or opened anew, so a write starts another.
    pub sealed: bool,
    /// The tree wrote or truncated it; creating it is not enough.
    pub written: bool,
    /// Processes with a shared, writable mapping of it.
    pub mappers: Vec<u32>,
    pub watched: Watched,
}

impl Replay {
    pub(super) fn open(&mut self, process: ProcessId, object: Object, folder: NameId, name: &[u8], how: Opening) {
        let entry = self.names.inside(folder, name);
        if entry.is_none() && folder != NameId::default() {
            self.gap("unresolved_name", "part of a file's path was lost");
        }
        if object.kind != FileKind::Regular {
            let Some(entry) = entry else { return };
            let is_folder = object.kind == FileKind::Folder;
            self.names.set_shape(entry, if is_folder { Shape::Folder } else { Shape::Other });
            self.history(entry).is_folder = is_folder;
            self.other_names.insert(object.key, entry);
            if !how.held {
                self.touch(process, entry, Access::Opened, None);
            }
            return;
        }
        let file = if how.created {
            self.create(process, entry.filter(|_| !how.unlinked))
        } else {
            self.identify(object, entry, how)
        };
        self.by_key.insert(object.key, file);
        let opened = &mut self.files[file.0];
        opened.key = Some(object.key);
        if !how.unlinked || opened.name.is_none() {
            opened.name = entry.or(opened.name);
        }
        if how.held {
            return;
        }
        self.touch_file(process, file, Access::Opened);
        if how.created {
            self.touch_file(process, file, Access::Created);
        } else if how.truncated {
            entry.inspect(|&entry| self.acquit(entry));
            self.truncate(process, file, true);
        } else if how.writable {
            self.files[file.0].sealed = true;
        }
    }

    /// A creation is always a new file, since some file systems reuse both inode number and generation.
    pub(super) fn create(&mut self, process: ProcessId, entry: Option<EntryId>) -> FileId {
        if let Some(entry) = entry {
            self.acquit(entry);
            self.names.set_shape(entry, Shape::Other);
        }
        let file = self.add_file(entry, Origin::Tree(process), self.now);
        self.flow(Node::Process(process), Node::Version(self.files[file.0].version), FlowKind::Write, None);
        self.may_change(process, file);
        self.files[file.0].sealed = false;
        file
    }

    /// Which file an open found. Where that is not what the replay expects, something outside has been at work.
    fn identify(&mut self, object: Object, entry: Option<EntryId>, how: Opening) -> FileId {
        let surveyed =
            || self.hard_links.get(&(object.key.device, object.key.inode)).filter(|it| self.files[it.0].key.is_none());
        let known = self.by_key.get(&object.key).or_else(surveyed).copied();
        let Some(entry) = entry.filter(|_| !how.unlinked) else {
            let removed_here =
                entry.and_then(|entry| self.slot(entry).file).filter(|it| self.files[it.0].key.is_none());
            return known.or(removed_here).unwrap_or_else(|| self.add_file(None, Origin::Initial, Time::MIN));
        };
        self.names.set_shape(entry, Shape::Other);
        // The open itself changes ctime if it truncates, or copies the file up from a lower layer.
        let changes_ctime = how.truncated || (how.writable && self.names.file_system(entry).layered);
        let ctime = (!changes_ctime).then_some(object.ctime);
        // A file whose names are all gone has left its key to another.
        let known = known.filter(|file| !self.files[file.0].names.is_empty() || self.files[file.0].name.is_none());
        let is_same_inode = |file: &File| file.key.is_none_or(|key| key.inode == object.key.inode);
        let file = match (known, self.slot(entry).file) {
            (Some(known), expected) if Some(known) == expected => known,
            (Some(known), expected) => self.found_under_new_name(known, entry, expected),
            (None, Some(expected)) if is_same_inode(&self.files[expected.0]) => expected,
            (None, _) => self.discover(entry, ctime),
        };
        match ctime {
            Some(ctime) => self.observe(file, ctime, None),
            None => self.files[file.0].watched.changed_by_call(self.now),
        }
        file
    }

    pub(super) fn read(&mut self, process: ProcessId, object: Object, single: bool) {
        let Some((source, name)) = self.source(process, object) else { return };
        self.flow_into(process, source, name);
        if let (true, Node::Channel(channel)) = (single, source) {
            self.took_one_byte(process, channel);
        }
    }

    pub(super) fn write(&mut self, process: ProcessId, object: Object, single: bool) {
        if let Some(Node::Channel(channel)) = self.target(process, object) {
            self.gave_bytes(process, channel, single);
        }
    }

    /// The source does not pass through the process, so `cp a b dir/` keeps its two copies apart.
    pub(super) fn copy(&mut self, process: ProcessId, from: Object, to: Object) {
        if let (Some((source, name)), Some(target)) = (self.source(process, from), self.target(process, to)) {
            self.flow(source, target, FlowKind::Copy(process), name);
        }
    }

    pub(super) fn execute(&mut self, process: ProcessId, file: FileId) {
        self.take_in(process, file, Access::Executed);
    }

    pub(super) fn read_file(&mut self, process: ProcessId, file: FileId) {
        self.take_in(process, file, Access::Read);
    }

    fn take_in(&mut self, process: ProcessId, file: FileId, access: Access) {
        let name = self.touch_file(process, file, access);
        self.files[file.0].sealed = true;
        self.flow_into(process, Node::Version(self.files[file.0].version), name);
    }

    /// What has a name has just been touched.
    fn flow_into(&mut self, process: ProcessId, source: Node, name: Option<PathId>) {
        match name {
            Some(_) => self.graph.add_step_of_last_touch(),
            None => self.flow(source, Node::Process(process), FlowKind::Read, None),
        }
    }

    /// Notes that a process reads an object, and gives what it reads with its name, if that carries lineage.
    fn source(&mut self, process: ProcessId, object: Object) -> Option<(Node, Option<PathId>)> {
        if object.kind != FileKind::Regular {
            return Some((self.through_other(process, object, Access::Read)?, None));
        }
        let file = self.file_by_key(object.key);
        self.flush_mappers(file, process);
        self.observe(file, object.ctime, None);
        self.files[file.0].sealed = true;
        Some((Node::Version(self.files[file.0].version), self.touch_file(process, file, Access::Read)))
    }

    /// Notes that a process writes an object, and gives what it writes, if that carries lineage.
    fn target(&mut self, process: ProcessId, object: Object) -> Option<Node> {
        if object.kind == FileKind::Regular {
            let file = self.file_by_key(object.key);
            return Some(Node::Version(self.write_file(process, file)));
        }
        let channel = self.through_other(process, object, Access::Wrote)?;
        self.flow(Node::Process(process), channel, FlowKind::Write, None);
        Some(channel)
    }

    fn through_other(&mut self, process: ProcessId, object: Object, access: Access) -> Option<Node> {
        self.touch_other(process, object.key, access);
        matches!(object.kind, FileKind::Pipe | FileKind::Socket).then(|| Node::Channel(self.channel(object)))
    }

    pub(super) fn truncate(&mut self, process: ProcessId, file: FileId, emptied: bool) {
        if emptied {
            self.add_version(file, Origin::Tree(process), None);
        }
        self.write_file(process, file);
    }

    pub(super) fn write_file(&mut self, process: ProcessId, file: FileId) -> VersionId {
        let File { mut version, sealed, .. } = self.files[file.0];
        if sealed {
            version = self.add_version(file, Origin::Tree(process), Some(version));
        }
        let row = &mut self.graph.versions[version.index()];
        (row.origin, row.written) = (Origin::Tree(process), self.now);
        self.flow(Node::Process(process), Node::Version(version), FlowKind::Write, None);
        self.may_change(process, file);
        let written = &mut self.files[file.0];
        written.written = true;
        // A removed file's last name is no longer its own.
        for index in 0..written.names.len() {
            self.touch(process, self.files[file.0].names[index], Access::Wrote, Some(version));
        }
        version
    }

    pub(super) fn change_metadata_of(&mut self, process: ProcessId, key: FileKey) {
        match self.by_key.get(&key).map(|file| &self.files[file.0]) {
            Some(File { name: Some(entry), names, .. }) if names.contains(entry) => {
                self.change_metadata(process, *entry)
            }
            Some(_) => {}
            None => self.touch_other(process, key, Access::Metadata),
        }
    }

    pub(super) fn known_file(&self, key: FileKey) -> Option<FileId> {
        self.by_key.get(&key).copied()
    }

    /// The probes name a file before they report on it, so it is unknown only if that was lost.
    pub(super) fn file_by_key(&mut self, key: FileKey) -> FileId {
        self.known_file(key).unwrap_or_else(|| {
            self.gap("unresolved_name", "a file was used whose name was lost");
            let file = self.add_file(None, Origin::Initial, Time::MIN);
            self.by_key.insert(key, file);
            file
        })
    }

    fn touch_file(&mut self, process: ProcessId, file: FileId, access: Access) -> Option<PathId> {
        let File { name, version, .. } = self.files[file.0];
        Some(self.touch(process, name?, access, Some(version)).path)
    }

    /// A file with one version, which `entry` holds from the time `since`.
    pub(super) fn add_file(&mut self, entry: Option<EntryId>, origin: Origin, since: Time) -> FileId {
        let began = if origin == Origin::Initial { Time::MIN } else { since };
        let version = self.push_version(entry, origin, began, None);
        let (names, mappers, watched) = Default::default();
        self.files.push(File {
            key: None,
            names,
            name: entry,
            version,
            sealed: true,
            written: false,
            mappers,
            watched,
        });
        let file = FileId(self.files.len() - 1);
        entry.inspect(|&entry| self.bind(entry, Some(file), since));
        file
    }

    pub(super) fn add_version(&mut self, file: FileId, origin: Origin, extends: Option<VersionId>) -> VersionId {
        self.drop_doubtful_measure(file);
        let name = self.files[file.0].name;
        let version = self.push_version(name, origin, self.now, extends);
        if let Some(previous) = extends {
            let name = self.graph[version].path;
            self.flow(Node::Version(previous), Node::Version(version), FlowKind::Extend, name);
        }
        (self.files[file.0].version, self.files[file.0].sealed) = (version, origin == Origin::Outside);
        for index in 0..self.files[file.0].names.len() {
            self.set_state(self.files[file.0].names[index], self.now, Some(version));
        }
        version
    }

    fn push_version(
        &mut self,
        entry: Option<EntryId>,
        origin: Origin,
        began: Time,
        extends: Option<VersionId>,
    ) -> VersionId {
        let id = VersionId(self.graph.versions.len() as u32);
        let (path, node) = (entry.map(|entry| self.path_id(entry)), self.graph.flows.add_node(Node::Version(id)));
        self.graph.versions.push(Version { path, origin, began, written: began, extends, content: None, node });
        id
    }

    /// Makes an entry a name of a file, or of none, from the time `since`.
    pub(super) fn bind(&mut self, entry: EntryId, file: Option<FileId>, since: Time) {
        self.rebind(entry, file);
        self.set_state(entry, since, file.map(|file| self.files[file.0].version));
    }

    pub(super) fn rebind(&mut self, entry: EntryId, file: Option<FileId>) {
        if let Some(old) = std::mem::replace(&mut self.slot(entry).file, file) {
            let old = &mut self.files[old.0];
            old.names.retain(|name| *name != entry);
            if old.name == Some(entry) {
                old.name = old.names.last().copied().or(old.name);
            }
        }
        if let Some(file) = file {
            self.files[file.0].names.push(entry);
        }
    }

    fn set_state(&mut self, entry: EntryId, since: Time, version: Option<VersionId>) {
        let history = self.history(entry);
        let (last_since, last) = history.states.last().copied().unwrap_or((Time::MIN, None));
        if last != version {
            history.is_folder &= version.is_none();
            history.states.push((since.max(last_since), version));
            self.names.room.take(2 * size_of::<(Time, Option<VersionId>)>());
        }
    }
}
