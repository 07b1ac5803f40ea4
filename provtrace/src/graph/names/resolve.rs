//! Resolves the strings that calls took.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::mounts::Spot;
use super::placing::child_path;
use super::{EntryId, Names, Shape};
use crate::record::Operand;

/// The kernel's own limit on links in one path.
const MOST_LINKS: usize = 40;
/// The kernel takes no longer path, and makes no link with a longer target.
const PATH_MAX: usize = libc::PATH_MAX as usize;
/// The links of `/proc/PID` that lead wherever that process says.
const MAGIC_LINKS: [&[u8]; 5] = [b"fd", b"cwd", b"root", b"exe", b"map_files"];

/// Knows the symbolic links that the tree did not make.
pub trait Links {
    fn target(&mut self, path: &Path) -> Option<Vec<u8>>;
}

fn components(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|&byte| byte == b'/').filter(|name| !name.is_empty())
}

impl Names {
    /// The entry that a successful call meant. `follow` says whether a link in last place is followed.
    pub fn resolve(&mut self, operand: &Operand, follow: bool, links: &mut impl Links) -> Option<EntryId> {
        let (table, root) = (operand.table, self.spot(operand.root).filter(|_| operand.text.0.len() <= PATH_MAX)?);
        let mut spot = if operand.text.0.starts_with(b"/") { root } else { self.spot(operand.base)? };
        let mut rest: Vec<Vec<u8>> = components(&operand.text.0).rev().map(<[u8]>::to_vec).collect();
        let mut followed = 0;
        while let Some(name) = rest.pop() {
            if self.room.is_spent() {
                return None;
            }
            let is_pseudo = self.file_system(spot.entry).pseudo;
            match &name[..] {
                b"." => continue,
                b".." => {
                    spot = self.ascend(table, root, spot);
                    continue;
                }
                name if is_pseudo && MAGIC_LINKS.contains(&name) => return None,
                _ => {}
            }
            let child = Spot { entry: self.child(spot.entry, &name), ..spot };
            if rest.is_empty() && !follow {
                return Some(child.entry);
            }
            let next = self.descend(table, child);
            if next == child && !is_pseudo {
                self.examine(child.entry, rest.is_empty(), links);
            }
            let Shape::Link(target) = self.shape(next.entry) else {
                spot = next;
                continue;
            };
            followed += 1;
            if followed > MOST_LINKS || target.len() > PATH_MAX {
                return None;
            } else if target.starts_with(b"/") {
                spot = root;
            }
            rest.extend(components(target).rev().map(<[u8]>::to_vec));
        }
        Some(spot.entry)
    }

    /// Finds out whether an entry that a path went through is a link, unless that is known.
    fn examine(&mut self, entry: EntryId, is_last: bool, links: &mut impl Links) {
        if !matches!(self.shape(entry), Shape::Unknown | Shape::Absent) {
            return;
        }
        match links.target(&self.path(entry)) {
            Some(target) => self.set_shape(entry, Shape::Link(target.into())),
            None if !is_last => self.set_shape(entry, Shape::PresumedFolder),
            None => {}
        }
    }

    pub fn at_workspace_path(&mut self, relative: &Path) -> Option<EntryId> {
        self.at_path(&child_path(&self.workspace, relative.as_os_str()))
    }

    /// The entry at an absolute path in the recorder's view. Its links must be resolved already.
    pub fn at_path(&mut self, path: &Path) -> Option<EntryId> {
        let (table, root) = self.view?;
        let (path, mut last) = (path.as_os_str().as_bytes(), self.last_folder.take());
        let (folder, name) = path.split_at(memchr::memrchr(b'/', path).unwrap_or(0));
        let mut step = |spot: Spot, name| {
            let entry = (!self.room.is_spent()).then(|| self.child(spot.entry, name))?;
            Some(self.descend(table, Spot { entry, ..spot }))
        };
        last.take_if(|(known, _)| known != folder);
        let last = last.or_else(|| Some((folder.to_vec(), components(folder).try_fold(root, &mut step)?)))?;
        let found = components(name).try_fold(last.1, step);
        self.last_folder = Some(last);
        Some(found?.entry)
    }
}
