//! What the kernel saw, in the order in which it happened.
//!
//! These types are the stored format. Any change to them needs a new `FORMAT_VERSION`.

use serde::{Deserialize, Serialize};

use super::{Bytes, Status};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub at: Time,
    /// The kernel's own id of the process. It means the same process from its `Fork` to its `Exit`.
    pub process: u32,
    pub action: Action,
}

/// The identity of a file, pipe or one direction of a socket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileKey {
    pub device: u32,
    pub inode: u64,
    pub generation: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    Regular,
    Folder,
    Pipe,
    Socket,
    /// A device, a terminal, or a file of `/proc` or `/sys`: it carries no lineage.
    Other,
}

/// A file as one call found it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub kind: FileKind,
    pub key: FileKey,
    /// By the wall clock; zero for all but regular files.
    pub ctime: Time,
}

/// A name that an `Action::Name` or `Action::Root` has defined. Zero is no name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NameId(pub u64);

/// A name as seen through one mount.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub mount: u32,
    pub name: NameId,
}

/// A path that a call took as a string, with what is needed to resolve it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operand {
    /// The mount table in force.
    pub table: u64,
    pub root: Place,
    /// Where a relative `text` starts. If `text` is empty, the file itself.
    pub base: Place,
    /// The identity of `base`, if `text` is empty.
    pub file: Option<FileKey>,
    pub text: Bytes,
}

/// How a file came to be named in the record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opening {
    /// No call opened it: the descriptor was inherited or passed, or the kernel opened it for `exec`.
    pub held: bool,
    pub writable: bool,
    pub created: bool,
    pub truncated: bool,
    /// The name no longer leads to the file, or never did.
    pub unlinked: bool,
}

/// A range of a process's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    pub start: u64,
    pub length: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub exe: FileKey,
    pub cwd: NameId,
    pub argv: Vec<Bytes>,
    /// `argv` is only the start of what was passed.
    pub argv_cut: bool,
    /// The `#!` script that `exe` interprets.
    pub script: Option<Operand>,
    /// `NAME=value` for the few variables that tie a process to a tool call.
    pub environment: Vec<Bytes>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// The command's first process enrolled. `table` and `root` are the recorder's view of the file system.
    Start {
        pid: u32,
        table: u64,
        root: Place,
    },
    /// `pid` is as the recorder's pid namespace numbers the child.
    Fork {
        child: u32,
        pid: u32,
    },
    Exec(Box<Program>),
    Exit(Status),

    /// Defines `id` as `name` inside `parent`, which may itself be defined just after.
    Name {
        id: NameId,
        parent: NameId,
        name: Bytes,
    },
    /// Defines `id` as the top of a file system. A `layered` one copies a file up when it is opened for writing.
    Root {
        id: NameId,
        key: FileKey,
        pseudo: bool,
        layered: bool,
    },
    /// One row of a mount table: `root` is mounted, as `id`, on `point`.
    Mount {
        table: u64,
        id: u32,
        root: NameId,
        point: Place,
    },

    Open {
        object: Object,
        folder: NameId,
        name: Bytes,
        how: Opening,
    },
    /// `single` marks a transfer of exactly one byte, which is how job servers pass tokens.
    Read {
        object: Object,
        single: bool,
    },
    /// Stamped as the call begins, so that no reader seems to come first.
    Write {
        object: Object,
        single: bool,
    },
    /// Data moved inside the kernel, without passing through the process.
    Copy {
        from: Object,
        to: Object,
    },
    Truncate {
        object: Object,
        emptied: bool,
    },
    /// The `Write`, `Copy` or `Truncate` that this process began at `began` failed.
    Retract {
        began: Time,
    },
    BrokenPipe(FileKey),
    List(Object),
    Metadata(Object),

    /// A shared mapping: of a file, or on device 0 of anonymous memory. Private mappings are plain reads.
    Map {
        object: Object,
        region: Region,
        writable: bool,
    },
    /// Mappings within the region became writable.
    Protect(Region),
    Remap {
        from: u64,
        to: Region,
    },
    Unmap(Region),

    Rename {
        from: Box<Operand>,
        to: Box<Operand>,
        exchange: bool,
    },
    Link {
        from: Box<Operand>,
        to: Box<Operand>,
        follow: bool,
    },
    Symlink {
        at: Box<Operand>,
        target: Bytes,
    },
    Unlink {
        at: Box<Operand>,
        folder: bool,
    },
    /// `mkdir` or `mknod`.
    Make {
        at: Box<Operand>,
        folder: bool,
    },
    TruncatePath {
        at: Box<Operand>,
        emptied: bool,
    },
    MetadataPath {
        at: Box<Operand>,
        follow: bool,
    },

    /// A new pair of sockets, or with an `address` a connection. The keys are its two directions.
    Connect {
        sends: FileKey,
        receives: FileKey,
        address: Option<String>,
    },
    Accept {
        sends: FileKey,
        receives: FileKey,
    },
}
