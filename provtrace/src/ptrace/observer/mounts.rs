//! Mount tables, which turn the paths that `/proc` shows into paths within a file system.

use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use nix::errno::Errno;
use rustix::fs::Statx;

use super::names::FileSystem;
use super::procfs::Link;
use super::state::{Begun, Observer, on_success};
use crate::ptrace::calls::Request;
use crate::record::{Action, Place};

const PSEUDO: [&[u8]; 8] =
    [b"proc", b"sysfs", b"cgroup", b"cgroup2", b"debugfs", b"tracefs", b"securityfs", b"selinuxfs"];

/// Paths here have no slash at their end, so the top's is empty.
pub struct Mount {
    id: u32,
    parent: u32,
    pub file_system: FileSystem,
    is_fuse: bool,
    root: Vec<u8>,
    point: Vec<u8>,
}

/// The file systems as some threads see them.
pub struct View {
    epoch: u64,
    pub namespace: u64,
    pub table: u64,
    pub root: Place,
    devices: HashSet<u32>,
    /// It has a FUSE mount that the tree may serve, so a lookup could wait for a stopped thread.
    pub may_wait_for_tree: bool,
}

#[derive(Default)]
pub struct Mounts {
    /// Rises whenever a view may have changed.
    epoch: u64,
    /// By namespace, and the mount and inode of the root.
    views: HashMap<[u64; 3], Rc<View>>,
    /// As last listed in any namespace, since a file may have been opened in another.
    by_id: HashMap<u32, Rc<Mount>>,
    /// Those that no table lists, such as the kernel's own for memfd.
    unlisted: HashSet<u32>,
    sent: HashSet<u64>,
    first_devices: Option<HashSet<u32>>,
}

impl Mounts {
    pub fn may_have_changed(&mut self) {
        self.epoch += 1;
        self.views.clear();
    }

    pub fn listed(&self, id: u32) -> Option<&Rc<Mount>> {
        self.by_id.get(&id)
    }
}

impl Mount {
    /// A row of `mountinfo`, whose paths start at `root`.
    fn parse(row: &[u8], root: &[u8]) -> Option<Self> {
        let fields: Vec<&[u8]> = row.split(|&byte| byte == b' ').collect();
        let text = |index: usize| str::from_utf8(fields.get(index)?).ok();
        let (major, minor) = text(2)?.split_once(':')?;
        let kind = *fields.iter().skip(6).skip_while(|field| **field != b"-").nth(1)?;
        let device = device_number(major.parse().ok()?, minor.parse().ok()?);
        Some(Self {
            id: text(0)?.parse().ok()?,
            parent: text(1)?.parse().ok()?,
            file_system: FileSystem { device, pseudo: PSEUDO.contains(&kind), layered: kind == b"overlay" },
            is_fuse: kind.starts_with(b"fuse"),
            root: trimmed(&unescaped(fields[3])).to_vec(),
            point: [root, trimmed(&unescaped(fields[4]))].concat(),
        })
    }

    /// The path within its file system of one that `/proc` shows.
    pub fn within(&self, shown: &[u8]) -> Option<Vec<u8>> {
        let rest = trimmed(shown).strip_prefix(&self.point[..]).filter(|rest| matches!(rest, [] | [b'/', ..]))?;
        Some([&self.root, rest].concat())
    }
}

/// As the kernel has it.
pub fn device_number(major: u32, minor: u32) -> u32 {
    major << 20 | minor
}

fn trimmed(path: &[u8]) -> &[u8] {
    path.strip_suffix(b"/").unwrap_or(path)
}

/// The kernel writes white space and backslashes in octal.
fn unescaped(field: &[u8]) -> Vec<u8> {
    let mut pieces = field.split(|&byte| byte == b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte: u8, digit| byte << 3 | digit & 7));
        path.extend(rest);
    }
    path
}

impl Observer {
    /// The stopped thread's, made known to the record.
    pub(super) fn view(&mut self) -> nix::Result<Rc<View>> {
        let kept = self.threads.get(&self.tracee).and_then(|thread| thread.view.clone());
        if let Some(view) = kept.filter(|view| view.epoch == self.mounts.epoch) {
            return Ok(view);
        }
        let namespace = self.procfs.stat(Link::Named(self.tracee, "ns/mnt"))?.stx_ino;
        let root = self.procfs.stat(Link::Named(self.tracee, "root"))?;
        let key = [namespace, root.stx_mnt_id, root.stx_ino];
        let view = self.mounts.views.get(&key).cloned().map_or_else(|| self.read_view(namespace, &root), Ok)?;
        self.mounts.views.insert(key, view.clone());
        self.threads.entry(self.tracee).and_modify(|thread| thread.view = Some(view.clone()));
        Ok(view)
    }

    /// The mount of this id that `fits`. One that does not may have been replaced from outside the tree.
    pub(super) fn mount(&mut self, id: u32, fits: impl Fn(&Mount) -> bool) -> nix::Result<Option<Rc<Mount>>> {
        let fitting = |mounts: &Mounts| mounts.listed(id).filter(|mount| fits(mount)).cloned();
        self.view()?;
        if fitting(&self.mounts).is_none() && self.mounts.unlisted.insert(id) {
            self.mounts.may_have_changed();
            self.view()?;
        }
        Ok(fitting(&self.mounts))
    }

    /// `mount` and `move_mount`. A new file system may have the number of one that is gone.
    pub(super) fn mounts_something(&mut self, request: Request) -> Begun {
        let may_be_new = u64::from(request.flags()) & (libc::MS_BIND | libc::MS_REMOUNT) == 0;
        let before = may_be_new.then(|| self.view()).transpose()?;
        on_success(|observer, _| {
            observer.mounts.may_have_changed();
            let Some(before) = before else { return Ok(()) };
            for mount in observer.read_mounts(b"")? {
                let device = mount.file_system.device;
                if !before.devices.contains(&device) && observer.is_new_device(device) {
                    observer.names.forget(device);
                }
            }
            Ok(())
        })
    }

    /// Any other call that changes a view. Afterwards the thread's table may lack the mount that holds its root.
    pub(super) fn changes_view(&mut self) -> Begun {
        self.view()?;
        on_success(|observer, _| {
            observer.mounts.may_have_changed();
            Ok(())
        })
    }

    fn is_new_device(&self, device: u32) -> bool {
        self.mounts.first_devices.as_ref().is_some_and(|first| !first.contains(&device))
    }

    fn read_mounts(&self, root: &[u8]) -> nix::Result<Vec<Rc<Mount>>> {
        let rows = self.procfs.read(self.tracee, "mountinfo", u64::MAX)?;
        Ok(rows.split(|&byte| byte == b'\n').filter_map(|row| Mount::parse(row, root)).map(Rc::new).collect())
    }

    fn read_view(&mut self, namespace: u64, root: &Statx) -> nix::Result<Rc<View>> {
        let shown = self.procfs.target(Link::Named(self.tracee, "root"))?;
        let mut listed = self.read_mounts(trimmed(&shown))?;
        for mount in &listed {
            self.mounts.unlisted.remove(&mount.id);
            self.mounts.by_id.insert(mount.id, mount.clone());
        }
        let id = root.stx_mnt_id as u32;
        if listed.iter().all(|mount| mount.id != id) {
            // If the recorder itself is in a chroot, the root has to stand for the top of its file system.
            let device = device_number(root.stx_dev_major, root.stx_dev_minor);
            let (file_system, point) = (FileSystem { device, ..FileSystem::default() }, trimmed(&shown).to_vec());
            let top = Mount { id, parent: id, file_system, is_fuse: false, root: Vec::new(), point };
            listed.push(self.mounts.by_id.entry(id).or_insert(Rc::new(top)).clone());
        }
        let devices: HashSet<u32> = listed.iter().map(|mount| mount.file_system.device).collect();
        self.mounts.first_devices.get_or_insert_with(|| devices.clone());
        Ok(Rc::new(View {
            epoch: self.mounts.epoch,
            namespace,
            table: self.send_table(&listed, id),
            root: self.place_in(id, &shown).ok_or(Errno::ESTALE)?,
            devices,
            may_wait_for_tree: listed.iter().any(|it| it.is_fuse && self.is_new_device(it.file_system.device)),
        }))
    }

    /// Sends the mounts from `top` down, parents first, unless the record has the very same.
    fn send_table(&mut self, listed: &[Rc<Mount>], top: u32) -> u64 {
        let mut children: HashMap<Option<u32>, Vec<&Mount>> = HashMap::default();
        listed.iter().for_each(|it| children.entry((it.id != top).then_some(it.parent)).or_default().push(it));
        let (mut rows, mut waiting) = (Vec::new(), children.remove(&None).unwrap_or_default());
        while let Some(mount) = waiting.pop() {
            let point = if mount.id == top { None } else { self.place_in(mount.parent, &mount.point) };
            let Place { mount: parent, name } = point.unwrap_or_default();
            rows.push((mount.id, self.name(mount.file_system, &mount.root), parent, name));
            waiting.extend(children.remove(&Some(mount.id)).unwrap_or_default());
        }
        let table = self.mounts.sent.hasher().hash_one(&rows);
        if self.mounts.sent.insert(table) {
            for (id, root, mount, name) in rows {
                self.report(Action::Mount { table, id, root, point: Place { mount, name } });
            }
        }
        table
    }

    fn place_in(&mut self, mount: u32, shown: &[u8]) -> Option<Place> {
        let holder = self.mounts.listed(mount)?;
        let (file_system, path) = (holder.file_system, holder.within(shown)?);
        Some(Place { mount, name: self.name(file_system, &path) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shown_path_is_placed_within_its_file_system() {
        let row = b"36 35 8:1 /home/a\\040b\xff /mnt/c\\134d rw shared:1 - overlay /dev/sda1 rw";
        let mount = Mount::parse(row, b"/jail").unwrap();
        assert_eq!((mount.id, mount.parent, mount.file_system.device), (36, 35, 8 << 20 | 1));
        assert_eq!(mount.within(b"/jail/mnt/c\\d/e").unwrap(), b"/home/a b\xff/e");
        assert_eq!(mount.within(b"/jail/mnt/c\\d").unwrap(), b"/home/a b\xff");
        assert_eq!(mount.within(b"/jail/mnt/c\\de"), None);
    }
}
