//! Shows an entry as the path that the user's shell would name, however the tree reached it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{EntryId, Names};
use crate::record::Place;

/// How many private file systems, one mounted in the next, are followed back to the recorder's view.
const MOST_NESTED: usize = 8;

/// In bytes. Each entry keeps its whole path, so without a limit a chain of folders would take the square of its room.
pub const LONGEST_PATH: usize = 16 << 10;

impl Names {
    pub(super) fn set_view(&mut self, table: u64, root: Place) {
        let Some(root) = self.spot(root).filter(|_| self.view.is_none()) else { return };
        self.view = Some((table, root));
        let mut placed = HashMap::from_iter([(root.mount, (root.entry, PathBuf::from("/")))]);
        self.mounted_at.insert(root.entry, vec!["/".into()]);
        for mount in self.tables.get(&table).map(|table| table.mounts.clone()).unwrap_or_default() {
            let Some(point) = mount.point else { continue };
            let Some(path) = placed.get(&point.mount).and_then(|(top, path)| self.below(*top, path, point.entry))
            else {
                continue;
            };
            // A later mount may hide it.
            if self.at_path(&path) == Some(mount.root) {
                self.mounted_at.entry(mount.root).or_default().push(path.clone());
            }
            placed.insert(mount.id, (mount.root, path));
        }
    }

    /// The path of `entry`, if it lies under `top`, whose path is `base`.
    fn below(&self, top: EntryId, base: &Path, entry: EntryId) -> Option<PathBuf> {
        let mut names = Vec::new();
        let mut at = entry;
        while at != top {
            names.push(self.name(at));
            at = self.parent(at)?;
        }
        Some(names.into_iter().rev().fold(base.to_owned(), |path, name| path.join(name)))
    }

    fn name(&self, entry: EntryId) -> &OsStr {
        OsStr::from_bytes(&self.entries[entry.index()].name)
    }

    /// An entry's absolute path. A file system that was never seen mounted shows as `/[major:minor]`.
    pub fn path(&mut self, entry: EntryId) -> Arc<Path> {
        self.placed(entry, MOST_NESTED).unwrap_or_else(|| {
            let top = std::iter::successors(Some(entry), |&it| self.parent(it)).last().unwrap_or(entry);
            let device = self.file_system(entry).device;
            let base = PathBuf::from(format!("/[{}:{}]", device >> 20, device & 0xf_ffff));
            let path = self.below(top, &base, entry).unwrap_or(base);
            self.room.take(path.as_os_str().len());
            path.into()
        })
    }

    fn placed(&mut self, entry: EntryId, nesting: usize) -> Option<Arc<Path>> {
        let unplaced = |&it: &EntryId| self.entries[it.index()].path.is_none();
        let chain: SmallVec<[EntryId; 4]> =
            std::iter::successors(Some(entry), |&it| self.parent(it)).take_while(unplaced).collect();
        for &link in chain.iter().rev() {
            let above = self.parent(link).and_then(|parent| self.entries[parent.index()].path.as_ref());
            if let Some(cut) = above.filter(|path| path.as_os_str().len() > LONGEST_PATH).cloned() {
                self.entries[link.index()].path = Some(cut);
                continue;
            }
            let inherited = above.map(|path| child_path(path, self.name(link)));
            let seen = match self.mounted_at.get(&link) {
                Some(mounted) => inherited.iter().chain(mounted).min_by_key(|path| self.remoteness(path)).cloned(),
                None => inherited,
            };
            self.room.take(seen.as_ref().map_or(0, |path| path.as_os_str().len()));
            self.entries[link.index()].path = seen.map(Arc::from).or_else(|| {
                let point = *self.first_mounted_on.get(&link)?;
                self.placed(point, nesting.checked_sub(1)?)
            });
        }
        self.entries[entry.index()].path.clone()
    }

    /// By its bytes, since a path that was placed has no empty or dotted part.
    pub fn is_in_workspace(&self, placed: &Path) -> bool {
        let top = self.workspace.as_os_str().as_bytes();
        let rest = placed.as_os_str().as_bytes().strip_prefix(top.strip_suffix(b"/").unwrap_or(top));
        rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
    }

    /// Of the paths to one folder, the user means the one that leads to their workspace, or else to their home.
    fn remoteness(&self, path: &Path) -> u8 {
        let leads_to = |folder: &Path| folder.starts_with(path) || path.starts_with(folder);
        match () {
            () if self.workspace.starts_with(path) => 0,
            () if leads_to(&self.workspace) => 1,
            () if leads_to(&self.home) => 2,
            () => 3,
        }
    }
}

/// As `Path::join`, which allocates twice.
pub(super) fn child_path(folder: &Path, name: &OsStr) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
    path.extend([folder.as_os_str(), name]);
    path
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Header;

    #[test]
    fn a_path_is_in_the_workspace_as_the_library_has_it() {
        for workspace in ["/", "/a", "/a/", "/a/b"] {
            let names = Names::new(&Header { workspace: workspace.into(), ..Header::default() });
            for path in ["/", "/a", "/ab", "/a/b", "/a/bc", "/a/b/c", "/b"].map(Path::new) {
                assert_eq!(names.is_in_workspace(path), path.starts_with(workspace), "{path:?} in {workspace}");
            }
        }
    }
}
