//! What a record holds beside the kernel's events: its header, and what user space observed.
//!
//! These types are the stored format. Any change to them needs a new `FORMAT_VERSION`.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::time::{Clock, Step, Time};

/// A path, name or argument, which need not be UTF-8.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bytes(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl Bytes {
    pub fn as_os_str(&self) -> &OsStr {
        OsStr::from_bytes(&self.0)
    }

    pub fn as_path(&self) -> &Path {
        Path::new(self.as_os_str())
    }

    pub fn to_os_string(&self) -> OsString {
        self.as_os_str().to_owned()
    }
}

impl<T: AsRef<OsStr> + ?Sized> From<&T> for Bytes {
    fn from(text: &T) -> Self {
        Self(text.as_ref().as_bytes().to_vec())
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_os_str().fmt(f)
    }
}

/// What was run, where and when.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The release of provtrace that wrote the record.
    pub recorder: String,
    pub kernel: String,
    pub host: String,
    pub command: Vec<Bytes>,
    pub task: Option<String>,
    pub cwd: Bytes,
    /// The git top level of `cwd`, else `cwd`. Absolute, with links resolved.
    pub workspace: Bytes,
    pub home: Bytes,
    pub uid: u32,
    /// The workspace's policy as the run began, so that the run cannot loosen it.
    pub policy: Option<String>,
    pub clock: Clock,
    /// Taken before the probes load. A file whose ctime is earlier still has its starting content.
    pub started: Time,
    /// Where the record was made: absolute, with links resolved. It is how the tree's changes to it are known.
    pub path: Bytes,
}

/// An observation made in user space. Notes are not stored in order of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Note {
    /// A workspace file as the run found it. `path` is relative to the workspace. `content` is absent if
    /// the file was not measured in time; a later `Initial` note for the same path may supply it.
    Initial {
        path: Bytes,
        stat: Stat,
        tracked: bool,
        content: Option<Content>,
    },
    /// The `Initial` notes name every file of the workspace, apart from those under these folders (caches, `.git`).
    /// If there are two of these, the first names only the folders that there were too many files for.
    Surveyed {
        skipped: Vec<Bytes>,
    },
    /// A workspace file as it was at `at`: a settled version, or a difference found at the end.
    /// `path` is relative to the workspace; `content` is absent if the budget did not allow measuring it.
    Measured {
        at: Time,
        path: Bytes,
        stat: Stat,
        content: Option<Content>,
    },
    /// A workspace file that the run began with, or measured, was gone at `at`.
    Missing {
        at: Time,
        path: Bytes,
    },
    /// A symbolic link older than the run. `path` is absolute. With a NUL in it, it is a script and its interpreter.
    Link {
        path: Bytes,
        target: Bytes,
    },
    ClockStep(Step),
    Gap(Gap),
    /// The command ended. A record without this note is live, or was cut short.
    End {
        at: Time,
        status: Status,
    },
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Exited(u8),
    Killed(u8),
}

impl Status {
    /// From a status as `wait` reports it.
    pub fn from_wait(status: i32) -> Self {
        match status & 0x7f {
            0 => Self::Exited((status >> 8) as u8),
            signal => Self::Killed(signal as u8),
        }
    }

    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }
}

/// Something that the record lacks. Any gap makes it incomplete.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// A stable snake_case word, listed in the manual.
    pub kind: String,
    pub detail: String,
    pub count: u64,
    /// The span within which it happened.
    pub from: Time,
    pub to: Time,
}

impl Gap {
    pub(crate) const BEFORE_ATTACHMENT: &str = "before_attachment";
    pub(crate) const STILL_RUNNING: &str = "still_running";

    /// Whether it only marks where the record of an enabled session begins or has got to. Nothing was lost.
    pub(crate) fn is_an_edge(&self) -> bool {
        [Self::BEFORE_ATTACHMENT, Self::STILL_RUNNING].contains(&self.kind.as_str())
    }

    /// Gaps of one cause become one, which spans them all.
    pub(crate) fn merge_into(self, gaps: &mut Vec<Self>) {
        match gaps.iter_mut().find(|it| it.kind == self.kind && it.detail == self.detail) {
            Some(it) => {
                it.count = it.count.saturating_add(self.count);
                (it.from, it.to) = (it.from.min(self.from), it.to.max(self.to));
            }
            None => gaps.push(self),
        }
    }
}

/// What `lstat` said of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub device: u64,
    pub inode: u64,
    pub links: u32,
    pub bytes: u64,
    /// By the wall clock.
    pub ctime: Time,
}

/// The git blob id of some content, so that the index gives the digest of every clean file for free.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 20]);

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The measure of one version of a file. All but the digest and size are absent if they came from git's index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub digest: Digest,
    pub bytes: u64,
    pub sha256: Option<[u8; 32]>,
    /// For text. A last line without a line break counts.
    pub lines: Option<u64>,
    pub table: Option<Table>,
}

/// The shape of a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    /// Rows that are not blank, a header row included.
    pub rows: u64,
    pub columns: u32,
    pub header: HeaderRow,
    /// Digests of the column names, in order: a record holds no content.
    pub names: Vec<u64>,
}

/// Whether the first of a table's rows names its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HeaderRow {
    Present,
    Absent,
    Unsure,
}
