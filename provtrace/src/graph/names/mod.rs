//! A replayed model of names: one tree for each file system, the mounts over them, and symbolic links.
//!
//! An entry is a path, not a file: it never moves. A rename moves what is known about it.

mod mounts;
mod placing;
mod resolve;
mod room;
mod scripts;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use self::mounts::{Spot, Table};
pub use self::placing::LONGEST_PATH;
pub use self::resolve::Links;
pub(crate) use self::room::Room;
pub(crate) use self::scripts::{Scripts, interpreter_link};
use crate::record::{Action, Bytes, FileKey, Header, NameId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(u32);

impl EntryId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What is known to be at an entry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Unknown,
    Absent,
    Folder,
    /// A path went through it, and nothing said that it was a link.
    PresumedFolder,
    Link(Arc<[u8]>),
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct FileSystem {
    device: u32,
    pseudo: bool,
    pub layered: bool,
}

struct Entry {
    parent: Option<EntryId>,
    name: Arc<[u8]>,
    /// Most names fit in the table itself, which spares each open a miss of the cache.
    children: HashMap<SmallVec<[u8; 24]>, EntryId>,
    shape: Shape,
    file_system: FileSystem,
    path: Option<Arc<Path>>,
}

/// What an entry comes to, apart from its name and path, with its row in each table of a replay.
const ENTRY_BYTES: usize = 4 * size_of::<Entry>();

pub struct Names {
    /// Once it is spent, no path is resolved and no rename is carried further.
    pub(crate) room: Room,
    entries: Vec<Entry>,
    defined: HashMap<NameId, EntryId>,
    /// Names whose parent may not be defined yet: the kernel sends a path from its last name up.
    awaiting: HashMap<NameId, (NameId, Bytes)>,
    tops: HashMap<FileKey, EntryId>,
    tables: HashMap<u64, Table>,
    /// The recorder's mount table and root, through which paths are shown.
    view: Option<(u64, Spot)>,
    /// Where the recorder sees each mounted folder.
    mounted_at: HashMap<EntryId, Vec<PathBuf>>,
    /// Where the tree first mounted a folder, for those that the recorder does not see.
    first_mounted_on: HashMap<EntryId, EntryId>,
    /// Where `at_path` last looked, since a survey names a folder's files together.
    last_folder: Option<(Vec<u8>, Spot)>,
    workspace: PathBuf,
    home: PathBuf,
}

impl Names {
    pub fn new(header: &Header) -> Self {
        Self {
            room: Room::ENDLESS,
            entries: Vec::new(),
            defined: HashMap::default(),
            awaiting: HashMap::default(),
            tops: HashMap::default(),
            tables: HashMap::default(),
            view: None,
            mounted_at: HashMap::default(),
            first_mounted_on: HashMap::default(),
            last_folder: None,
            workspace: header.workspace.as_path().to_owned(),
            home: header.home.as_path().to_owned(),
        }
    }

    pub(crate) fn reserve(&mut self, entries: usize) {
        self.entries.reserve(entries);
    }

    /// Takes in what defines a name, a mount or the recorder's view. Other actions are ignored.
    pub fn learn(&mut self, action: &Action) {
        match *action {
            Action::Name { id, parent, ref name } => {
                self.defined.remove(&id);
                self.awaiting.insert(id, (parent, name.clone()));
            }
            Action::Root { id, key, pseudo, layered } => {
                let file_system = FileSystem { device: key.device, pseudo, layered };
                let top = self.tops.get(&key).copied().unwrap_or_else(|| self.add(None, Arc::default(), file_system));
                self.tops.insert(key, top);
                self.defined.insert(id, top);
            }
            Action::Mount { table, id, root, point } => {
                self.last_folder = None;
                self.add_mount(table, id, root, point);
            }
            Action::Start { table, root, .. } => self.set_view(table, root),
            _ => {}
        }
    }

    /// The entry that the kernel meant; `None` if part of its path was lost.
    pub fn entry(&mut self, id: NameId) -> Option<EntryId> {
        let mut below = Vec::new();
        let mut id = id;
        let mut entry = loop {
            if let Some(&entry) = self.defined.get(&id) {
                break entry;
            }
            let (parent, name) = self.awaiting.remove(&id)?;
            below.push((id, name));
            id = parent;
        };
        for (id, name) in below.into_iter().rev() {
            self.set_shape(entry, Shape::Folder);
            entry = self.child(entry, &name.0);
            self.defined.insert(id, entry);
        }
        Some(entry)
    }

    /// The entry of a file that the kernel found in a folder.
    pub fn inside(&mut self, folder: NameId, name: &[u8]) -> Option<EntryId> {
        let folder = self.entry(folder)?;
        self.set_shape(folder, Shape::Folder);
        // The top of a file system is its own parent.
        Some(if name == b"/" { folder } else { self.child(folder, name) })
    }

    pub fn child(&mut self, parent: EntryId, name: &[u8]) -> EntryId {
        if let Some(&child) = self.entries[parent.index()].children.get(name) {
            return child;
        }
        let child = self.add(Some(parent), name.into(), self.file_system(parent));
        self.entries[parent.index()].children.insert(name.into(), child);
        child
    }

    pub fn parent(&self, entry: EntryId) -> Option<EntryId> {
        self.entries[entry.index()].parent
    }

    pub fn is_within(&self, inner: EntryId, outer: EntryId) -> bool {
        std::iter::successors(Some(inner), |&it| self.parent(it)).any(|it| it == outer)
    }

    pub fn file_system(&self, entry: EntryId) -> FileSystem {
        self.entries[entry.index()].file_system
    }

    pub fn shape(&self, entry: EntryId) -> &Shape {
        &self.entries[entry.index()].shape
    }

    pub fn set_shape(&mut self, entry: EntryId, shape: Shape) {
        self.entries[entry.index()].shape = shape;
    }

    /// Moves, or with `exchange` swaps, all that is known at and below two entries.
    /// Gives each pair of entries concerned, as (under `from`, under `to`), these two first.
    pub fn rename(&mut self, from: EntryId, to: EntryId, exchange: bool) -> Vec<(EntryId, EntryId)> {
        if self.is_within(from, to) || self.is_within(to, from) {
            return Vec::new();
        }
        let mut pairs = vec![(from, to)];
        let mut next = 0;
        while let Some(&(from, to)) = pairs.get(next).filter(|_| !self.room.is_spent()) {
            let present = |entry: EntryId| {
                let children = self.entries[entry.index()].children.iter();
                children.filter(|(_, child)| *self.shape(**child) != Shape::Absent).map(|(name, _)| name.clone())
            };
            let mut names: Vec<_> = present(from).chain(present(to)).collect();
            names.sort();
            names.dedup();
            for name in names {
                if !self.room.is_spent() {
                    pairs.push((self.child(from, &name), self.child(to, &name)));
                }
            }
            let moved = std::mem::replace(&mut self.entries[from.index()].shape, Shape::Absent);
            let replaced = std::mem::replace(&mut self.entries[to.index()].shape, moved);
            if exchange {
                self.set_shape(from, replaced);
            }
            next += 1;
        }
        pairs
    }

    fn add(&mut self, parent: Option<EntryId>, name: Arc<[u8]>, file_system: FileSystem) -> EntryId {
        self.room.take(ENTRY_BYTES + 2 * name.len());
        let shape = if parent.is_none() { Shape::Folder } else { Shape::Unknown };
        self.entries.push(Entry { parent, name, children: HashMap::default(), shape, file_system, path: None });
        EntryId(self.entries.len() as u32 - 1)
    }
}
