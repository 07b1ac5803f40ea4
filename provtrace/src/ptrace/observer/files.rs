//! From a descriptor to a file's identity and name.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use nix::errno::Errno;
use rustix::fs::{FileType, Statx, StatxFlags, StatxTimestamp};

use super::mounts::device_number;
use super::names::{FileSystem, split};
use super::procfs::Link;
use super::state::Observer;
use crate::record::{Action, Bytes, FileKey, FileKind, NameId, Object, Opening, Place};
use crate::time::Time;

const DELETED: &[u8] = b" (deleted)";
/// Past this all are forgotten, which costs only naming them again.
const MOST_KNOWN: usize = 1 << 20;

/// An open file of the stopped thread.
#[derive(Clone, Copy)]
pub struct File {
    pub link: Link,
    /// A socket's key is that of its inode.
    pub object: Object,
    pub born: Option<Time>,
    has_name: bool,
    mount: u32,
    links: u32,
}

/// Where a file lies.
struct Location {
    file_system: FileSystem,
    path: Vec<u8>,
    is_unlinked: bool,
    /// It never had a name in a folder.
    is_detached: bool,
}

fn time_of(stamp: StatxTimestamp) -> Time {
    Time(stamp.tv_sec.saturating_mul(1_000_000_000).saturating_add(stamp.tv_nsec.into()))
}

fn birth_of(found: &Statx) -> Option<Time> {
    (found.stx_mask & StatxFlags::BTIME.bits() != 0).then(|| time_of(found.stx_btime))
}

/// The time of birth stands in for the inode's generation, which only the kernel sees.
pub fn key_of(found: &Statx) -> FileKey {
    let generation = birth_of(found).map_or(0, |Time(born)| (born ^ born >> 32) as u32);
    FileKey { device: device_number(found.stx_dev_major, found.stx_dev_minor), inode: found.stx_ino, generation }
}

impl Observer {
    /// `None` for what is worth no event: an event counter, a timer, a namespace.
    pub(super) fn descriptor(&mut self, fd: i32) -> nix::Result<Option<File>> {
        self.file(Link::Descriptor(self.tracee, fd))
    }

    pub(super) fn file(&mut self, link: Link) -> nix::Result<Option<File>> {
        let found = self.procfs.stat(link)?;
        let mount = found.stx_mnt_id as u32;
        let (kind, has_name) = match FileType::from_raw_mode(found.stx_mode.into()) {
            FileType::Socket => (FileKind::Socket, false),
            FileType::Fifo => (FileKind::Pipe, self.view().map(|_| self.mounts.listed(mount).is_some())?),
            FileType::Unknown => return Ok(None),
            sort => match (sort, self.mount(mount, |_| true)?) {
                (_, None) if !self.procfs.target(link)?.starts_with(b"/") => return Ok(None),
                (_, Some(mount)) if mount.file_system.pseudo => (FileKind::Other, true),
                (FileType::RegularFile | FileType::Symlink, _) => (FileKind::Regular, true),
                (FileType::Directory, _) => (FileKind::Folder, true),
                _ => (FileKind::Other, true),
            },
        };
        let ctime = if kind == FileKind::Regular { time_of(found.stx_ctime) } else { Time(0) };
        let object = Object { kind, key: key_of(&found), ctime };
        Ok(Some(File { link, object, born: birth_of(&found), has_name, mount, links: found.stx_nlink }))
    }

    /// Names a file that the tree may not have opened itself, unless the record knows it.
    pub(super) fn introduce(&mut self, file: File) -> nix::Result<()> {
        if file.has_name && !self.files.contains_key(&file.object.key) {
            self.report_open(file, Opening { held: true, ..Opening::default() })?;
            let may_change = self.procfs.is_writable(file.link)?;
            self.files.entry(file.object.key).or_default().may_change = may_change;
        }
        Ok(())
    }

    pub(super) fn report_open(&mut self, file: File, how: Opening) -> nix::Result<()> {
        if !file.has_name {
            return Ok(());
        }
        let Location { file_system, path, is_unlinked, is_detached } = self.locate(file)?;
        // The top of a file system is its own parent.
        let (folder, name) = split(&path).unwrap_or((b"", b"/"));
        let folder = if is_detached { NameId::default() } else { self.name(file_system, folder) };
        let how = Opening { unlinked: is_unlinked && file.object.kind != FileKind::Folder, ..how };
        let at = self.report(Action::Open { object: file.object, folder, name: Bytes(name.to_vec()), how });
        self.repeats.opened(file.object.key, at);
        if self.files.len() >= MOST_KNOWN {
            self.files.clear();
        }
        let known = self.files.entry(file.object.key).or_default();
        known.may_change |= how.writable;
        known.created = how.created.then(|| (at, FixedState::default().hash_one(&path))).or(known.created);
        Ok(())
    }

    /// Whether the tree has created this file since a time, under the name that it has now. A file that is made within
    /// a tick of another's removal can have its key.
    pub(super) fn was_created_since(&mut self, file: File, since: Time) -> bool {
        let created = self.files.get(&file.object.key).and_then(|known| known.created).filter(|&(at, _)| at >= since);
        let is_named = |now: Location, path| FixedState::default().hash_one(&now.path) == path;
        created.is_some_and(|(_, path)| self.locate(file).is_ok_and(|now| is_named(now, path)))
    }

    pub(super) fn place(&mut self, file: File) -> nix::Result<Place> {
        let Location { file_system, path, .. } = self.locate(file)?;
        Ok(Place { mount: file.mount, name: self.name(file_system, &path) })
    }

    fn locate(&mut self, file: File) -> nix::Result<Location> {
        let shown = self.procfs.target(file.link)?;
        let stem = shown.strip_suffix(DELETED).filter(|_| file.links == 0 || !self.leads_to(&shown, file));
        let (is_unlinked, shown) = (stem.is_some(), stem.unwrap_or(&shown));
        let mount = self.mount(file.mount, |mount| mount.within(shown).is_some())?;
        if let Some((file_system, path)) = mount.and_then(|mount| Some((mount.file_system, mount.within(shown)?))) {
            // What `O_TMPFILE` makes is named by its inode.
            let is_detached = is_unlinked && path.ends_with(format!("/#{}", file.object.key.inode).as_bytes());
            return Ok(Location { file_system, path, is_unlinked, is_detached });
        }
        // Where a file with a name lies cannot be told once its mount has left every table.
        if file.has_name && !is_unlinked && file.object.kind != FileKind::Other {
            return Err(Errno::ESTALE);
        }
        let file_system = FileSystem { device: file.object.key.device, ..FileSystem::default() };
        let path = [b"/", shown.strip_prefix(b"/").unwrap_or(shown)].concat();
        Ok(Location { file_system, path, is_unlinked, is_detached: true })
    }

    /// Tells a name that ends in "(deleted)" from the mark of a removed one.
    fn leads_to(&mut self, shown: &[u8], file: File) -> bool {
        let root = self.procfs.target(Link::Named(self.tracee, "root")).unwrap_or_default();
        let path = shown.strip_prefix(&root[..]).filter(|_| root != b"/").unwrap_or(shown);
        self.key_at(libc::AT_FDCWD, path) == Ok(file.object.key)
    }

    /// The file that a path of the stopped thread's leads to.
    pub(super) fn key_at(&mut self, fd: i32, path: &[u8]) -> nix::Result<FileKey> {
        let must_not_wait = self.view()?.may_wait_for_tree;
        let key = |link| Ok(key_of(&self.procfs.stat(link)?));
        self.procfs.follow(Link::base(self.tracee, fd), path, must_not_wait, key)
    }
}

impl File {
    pub fn with(self, object: Object) -> Self {
        Self { object, ..self }
    }
}
