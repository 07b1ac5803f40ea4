//! Names, as paths within a file system. Each is sent once, and then referred to by an id.

use foldhash::HashMap;

use super::state::Observer;
use crate::record::{Action, Bytes, FileKey, NameId};

#[derive(Clone, Copy, Default)]
pub struct FileSystem {
    pub device: u32,
    pub pseudo: bool,
    pub layered: bool,
}

#[derive(Default)]
pub struct Names {
    /// By device, then by path. The top's path is empty, and every other begins with a slash.
    ids: HashMap<u32, HashMap<Vec<u8>, NameId>>,
    count: u64,
}

impl Names {
    /// A new file system has taken this number.
    pub fn forget(&mut self, device: u32) {
        self.ids.remove(&device);
    }
}

/// A path's folder and last name. The top has neither.
pub fn split(path: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memrchr(b'/', path).map(|at| (&path[..at], &path[at + 1..]))
}

impl Observer {
    pub(super) fn name(&mut self, file_system: FileSystem, path: &[u8]) -> NameId {
        let FileSystem { device, pseudo, layered } = file_system;
        if let Some(&id) = self.names.ids.get(&device).and_then(|ids| ids.get(path)) {
            return id;
        }
        let above = split(path).map(|(folder, name)| (self.name(file_system, folder), Bytes(name.to_vec())));
        self.names.count += 1;
        let id = NameId(self.names.count);
        self.names.ids.entry(device).or_default().insert(path.to_vec(), id);
        self.report(match above {
            Some((parent, name)) => Action::Name { id, parent, name },
            None => Action::Root { id, key: FileKey { device, inode: id.0, generation: 0 }, pseudo, layered },
        });
        id
    }
}
