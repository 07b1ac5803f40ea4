//! From a descriptor to a file's identity and name.

use provtrace_common::REPEAT_WINDOW_LOG;
use provtrace_common::calls::flag::O_TRUNC;
use provtrace_common::layout::Field;
use provtrace_common::wire::{self, Object, loss, mark, message, object};

use crate::cells::Cells;
use crate::emit::{Code, Outcome, SENT, code, lent, outcome};
use crate::kernel::{Address, current_task, now};
use crate::maps::hash;
use crate::names::{name, send_name};
use crate::tree::member;
use crate::{mounts, socket};

const FMODE_READ: u32 = 1;
const FMODE_WRITE: u32 = 2;
const FMODE_PATH: u32 = 1 << 14;
const FMODE_CREATED: u32 = 1 << 20;
const O_TMPFILE: u32 = 0x40_0000;

mod magic {
    pub const PIPE: u32 = 0x5049_5045;
    pub const BTRFS: u32 = 0x9123_683e;
    pub const OVERLAY: u32 = 0x794c_7630;

    /// Anonymous inodes, pidfs, nsfs.
    #[inline(always)]
    pub fn is_nameless(magic: u32) -> bool {
        matches!(magic, 0x0904_1934 | 0x5049_4446 | 0x6e73_6673)
    }

    /// proc, sysfs, cgroup, cgroup2, debugfs, tracefs, securityfs, selinuxfs.
    #[inline(always)]
    pub fn is_pseudo(magic: u32) -> bool {
        matches!(
            magic,
            0x9fa0 | 0x6265_6572 | 0x27_e0eb | 0x6367_7270 | 0x6462_6720 | 0x7472_6163 | 0x7363_6673 | 0xf97c_ff8c
        )
    }
}

/// Which way data goes through a descriptor. It matters for sockets, whose two directions are two objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In = 0,
    Out = 1,
}

/// The current task's open file, or null.
#[inline(always)]
pub fn by_descriptor(fd: i32) -> Address {
    Address(find_file(fd as u32))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn find_file(fd: u32) -> u64 {
    let table = current_task().follow(Field::TaskFiles).follow(Field::FilesTable);
    if fd >= table.get(Field::TableSize) {
        return 0;
    }
    table.follow(Field::TableFiles).plus(u64::from(fd) * 8).load()
}

#[inline(always)]
pub fn allows(file: Address, direction: Direction) -> bool {
    file.get::<u32>(Field::FileMode) & if direction == Direction::In { FMODE_READ } else { FMODE_WRITE } != 0
}

#[inline(always)]
pub fn identify(inode: Address, into: &mut Object) {
    identify_inode(inode.0, into);
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn identify_inode(inode: u64, into: *mut Object) -> Code {
    let (inode, into) = (Address(inode), lent!(into));
    let file_system = inode.follow(Field::InodeSuper);
    let magic: u32 = file_system.get(Field::SuperMagic);
    into.kind = match inode.get::<u16>(Field::InodeMode) >> 12 {
        0o14 => object::SOCKET,
        0o01 if magic == magic::PIPE => object::PIPE,
        0o01 => object::NAMED_PIPE,
        _ if magic::is_nameless(magic) => object::NONE,
        _ if magic::is_pseudo(magic) => object::PSEUDO,
        0o10 | 0o12 => object::REGULAR,
        0o04 => object::FOLDER,
        0o02 | 0o06 => object::DEVICE,
        _ => object::NONE,
    };
    into.device = file_system.get(Field::SuperDevice);
    into.inode = inode.get(Field::InodeNumber);
    into.generation = inode.get(Field::InodeGeneration);
    into.ctime = 0;
    if into.kind == object::REGULAR {
        // Subvolumes and layers repeat inode numbers on one device; the inode's address tells them apart.
        if magic == magic::BTRFS || magic == magic::OVERLAY {
            into.generation ^= (hash([inode.0]) >> 32) as u32;
        }
        // From Linux 6.13 the top bit of the nanoseconds is a flag.
        let nanoseconds = inode.get::<u32>(Field::InodeCtimeNanoseconds) & (u32::MAX >> 1);
        let seconds: u64 = inode.get(Field::InodeCtimeSeconds);
        into.ctime = seconds.wrapping_mul(1_000_000_000).wrapping_add(nanoseconds.into());
    }
    SENT
}

#[inline(always)]
pub fn describe(file: Address, direction: Direction, into: &mut Object) {
    describe_file(file.0, direction as u64, into);
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn describe_file(file: u64, direction: u64, into: *mut Object) -> Code {
    let into = lent!(into);
    identify(Address(file).follow(Field::FileInode), into);
    if into.kind == object::SOCKET {
        let direction = if direction == Direction::In as u64 { Direction::In } else { Direction::Out };
        let channel = socket::channel(Address(file), direction);
        *into = Object {
            inode: channel,
            kind: if channel == 0 { object::NONE } else { object::SOCKET },
            ..Object::default()
        };
    }
    SENT
}

#[inline(always)]
pub fn key(object: &Object) -> u64 {
    hash([object.inode, u64::from(object.device) << 32 | u64::from(object.generation)])
}

#[inline(always)]
fn has_name(object: &Object) -> bool {
    !matches!(object.kind, object::NONE | object::PIPE | object::SOCKET)
}

#[inline(always)]
fn dentry_of(file: Address) -> Address {
    file.at(Field::FilePath).follow(Field::PathDentry)
}

/// Reports a successful open, whose flags were `flags`.
#[inline(always)]
pub fn opened(file: Address, flags: u32) -> Outcome {
    let mode: u32 = file.get(Field::FileMode);
    if file.is_null() {
        return Err(loss::DESCRIPTOR_GONE);
    } else if mode & FMODE_PATH != 0 {
        return Ok(());
    }
    let mut marks = if mode & FMODE_WRITE != 0 { mark::WRITABLE } else { 0 };
    marks |= if mode & FMODE_CREATED != 0 { mark::CREATED } else { 0 };
    marks |= if flags & O_TRUNC != 0 { mark::EMPTIED } else { 0 };
    if file.get::<u32>(Field::FileFlags) & O_TMPFILE != 0 {
        return outcome(send_open(file.0, 0, (marks | mark::CREATED).into()));
    }
    let folder = name(dentry_of(file).follow(Field::DentryParent))?;
    if folder.new_file_system {
        mounts::table()?;
    }
    outcome(send_open(file.0, folder.id, marks.into()))
}

/// Names a file that the tree may not have opened itself, unless the recorder knows it.
#[inline(always)]
pub fn introduce(file: Address, object: &Object) -> Outcome {
    if !has_name(object) || Cells::NamedFiles.has(key(object)) { Ok(()) } else { held(file) }
}

/// Inlined, since a frame of its own would not fit in the stack of kernels that round each up to 32 bytes.
#[inline(always)]
pub fn held(file: Address) -> Outcome {
    let parent = Address(find_parent(file.0));
    let folder = if parent.is_null() { 0 } else { name(parent)?.id };
    outcome(send_open(file.0, folder, mark::HELD.into()))
}

/// The dentry of the folder that holds a file, or null if it never had a name in one.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn find_parent(file: u64) -> u64 {
    let dentry = dentry_of(Address(file));
    let parent = dentry.follow(Field::DentryParent);
    let is_nameless = Address(file).get::<u32>(Field::FileFlags) & O_TMPFILE != 0 || is_detached(dentry, parent);
    if is_nameless { 0 } else { parent.0 }
}

/// A memfd's dentry is its own parent, like the top of a file system, but has a name of its own.
#[inline(always)]
fn is_detached(dentry: Address, parent: Address) -> bool {
    dentry == parent && dentry.follow(Field::DentryName).load::<u16>() != u16::from_ne_bytes(*b"/\0")
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn send_open(file: u64, folder: u64, marks: u64) -> Code {
    let mut object = Object::default();
    describe(Address(file), Direction::In, &mut object);
    let (true, Some(member)) = (has_name(&object), member()) else { return SENT };
    let (dentry, key, at) = (dentry_of(Address(file)), key(&object), now());
    let name = dentry.get(Field::DentryHashAndLength);
    let fingerprint = hash([key, member.born, folder, name, object.ctime, at >> REPEAT_WINDOW_LOG]);
    if marks == 0 && Cells::Repeats.has(fingerprint) {
        return SENT;
    }
    let is_unlinked = dentry.follow(Field::DentryHashed).is_null() && object.kind != object::FOLDER;
    let all_marks = marks as u16 | if is_unlinked { mark::UNLINKED } else { 0 };
    code(|| {
        send_name(message::OPEN, all_marks, dentry, || wire::Open { folder, object })?;
        if marks == 0 {
            Cells::Repeats.add(fingerprint);
        }
        Cells::NamedFiles.add(key);
        // Whatever follows an open is news: it may be under another name, or of another content.
        Cells::LastWrites.set(key, at);
        Cells::LastReads.set(key, at);
        Ok(())
    })
}
