//! What a replayed run is made of.

use std::ffi::OsString;
use std::ops::{Index, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;

use super::flows::{Flows, NodeId};
use crate::record::{Content, Gap, Header, Status};
use crate::time::Time;

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident => $list:ident: $item:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Graph {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }
    )*};
}

ids! {
    /// Ids rise with the time of starting, so a parent's is below its children's.
    ProcessId => processes: Process;
    PathId => paths: PathHistory;
    VersionId => versions: Version;
    ChannelId => channels: Channel;
}

/// One program in one process. A second `exec` in the same process starts a child of the first.
#[derive(Clone, Debug)]
pub struct Process {
    pub parent: Option<ProcessId>,
    pub children: Vec<ProcessId>,
    /// As the recorder's pid namespace numbers it.
    pub pid: u32,
    /// Its parent's, if it never called `exec`.
    pub image: Arc<Image>,
    pub execed: bool,
    pub started: Time,
    /// When the process ended, or `None` if it outlived the record.
    pub ended: Option<Time>,
    /// The process's final status, shared by every program that it ran.
    pub status: Option<Status>,
    /// When it first wrote to a pipe or socket that nobody read any more.
    pub broken_pipe: Option<Time>,
    pub(super) touches: Vec<u32>,
    pub(super) mutations: Vec<u32>,
    pub(super) node: NodeId,
}

/// What `exec` loaded.
#[derive(Clone, Debug, Default)]
pub struct Image {
    pub exe: PathBuf,
    /// The `#!` script, with links resolved. `argv` is then the interpreter's.
    pub script: Option<PathBuf>,
    pub argv: Vec<OsString>,
    pub argv_cut: bool,
    pub cwd: PathBuf,
    /// The allow-listed variables that were set.
    pub environment: Vec<(String, String)>,
}

/// One absolute path, and what it held over time.
#[derive(Clone, Debug)]
pub struct PathHistory {
    pub path: Arc<Path>,
    pub is_folder: bool,
    /// Git tracked it when the run began.
    pub tracked: bool,
    /// Oldest first; `None` is no file. What the run found there dates from `Time::MIN`.
    pub states: Vec<(Time, Option<VersionId>)>,
    pub(crate) in_workspace: bool,
    pub(super) opens: u32,
    pub(super) touches: Vec<u32>,
    pub(super) mutations: Vec<u32>,
}

impl PathHistory {
    /// The version that the path held at `time`.
    pub fn version_at(&self, time: Time) -> Option<VersionId> {
        self.states[..self.states.partition_point(|(since, _)| *since <= time)].last()?.1
    }

    /// The version that the path held last, even if it has since been removed.
    pub fn last_version(&self) -> Option<VersionId> {
        self.versions().next_back()
    }

    pub fn versions(&self) -> impl DoubleEndedIterator<Item = VersionId> + '_ {
        self.states.iter().filter_map(|(_, version)| *version)
    }
}

/// Who made a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It was there before the run.
    Initial,
    /// The tree wrote it; this process wrote last.
    Tree(ProcessId),
    Outside,
}

/// One content of one file. It keeps its identity through renames and links.
#[derive(Clone, Debug)]
pub struct Version {
    /// The name under which it was made or first seen; `None` for an unnamed file.
    pub path: Option<PathId>,
    pub origin: Origin,
    pub began: Time,
    /// The last write. Repeats are dropped in the kernel, so the true one may be up to `REPEAT_WINDOW` later.
    pub written: Time,
    /// The version that it extends or partly overwrites; `None` if it replaced all content.
    pub extends: Option<VersionId>,
    /// Absent if it was never measured.
    pub content: Option<Box<Content>>,
    pub(super) node: NodeId,
}

/// A pipe, or one direction of a socket.
#[derive(Clone, Debug)]
pub struct Channel {
    pub is_socket: bool,
    /// It passes a job server's tokens, and so carries no lineage.
    pub passes_tokens: bool,
    pub(super) node: NodeId,
}

/// The access words of the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Opened,
    Read,
    Wrote,
    Created,
    Deleted,
    RenamedFrom,
    RenamedTo,
    Executed,
    Listed,
    Metadata,
}

impl Access {
    pub(crate) fn is_mutation(self) -> bool {
        matches!(self, Self::Wrote | Self::Created | Self::Deleted | Self::RenamedFrom | Self::RenamedTo)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Opened => "opened",
            Self::Read => "read",
            Self::Wrote => "wrote",
            Self::Created => "created",
            Self::Deleted => "deleted",
            Self::RenamedFrom => "renamed_from",
            Self::RenamedTo => "renamed_to",
            Self::Executed => "executed",
            Self::Listed => "listed",
            Self::Metadata => "metadata",
        }
    }
}

/// One thing that the tree did to one path.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub at: Time,
    pub process: ProcessId,
    pub path: PathId,
    pub access: Access,
    /// The version read, written, moved or removed.
    pub version: Option<VersionId>,
    /// The other name of a rename.
    pub other: Option<PathId>,
}

/// A workspace path that something outside the tree wrote, created or removed.
#[derive(Clone, Copy, Debug)]
pub struct OutsideChange {
    pub path: PathId,
    /// The file's ctime; for a removal, when it was noticed.
    pub at: Time,
    /// `None` for a removal.
    pub version: Option<VersionId>,
}

/// A connection that a process of the tree made.
#[derive(Clone, Debug)]
pub struct Connection {
    pub at: Time,
    pub process: ProcessId,
    /// A socket's path, `@name`, or `address:port`.
    pub address: String,
    /// A process of the tree held the other end.
    pub inside: bool,
}

/// A program that gained privilege, with all its descendants.
#[derive(Clone, Debug)]
pub(crate) struct Unfollowed {
    /// `None` if its start was lost.
    pub process: Option<ProcessId>,
    /// To `Time::MAX` if one of them outlived the record.
    pub during: RangeInclusive<Time>,
}

/// Whether a path holds other content at one time than at another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The same version, or no file both times.
    None,
    /// Written again, to the same bytes.
    Same,
    Created,
    Removed,
    /// Other bytes.
    Edited,
    /// Written, but one side has no digest. It counts as a change.
    Unmeasured,
}

impl Change {
    pub fn is_net(self) -> bool {
        !matches!(self, Self::None | Self::Same)
    }
}

/// How a replay keeps an open that a read follows at once, of a file that was opened before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opens {
    /// As a touch of its own.
    Apart,
    /// Within the read's, which halves the memory of a long run. Judging asks `Graph::is_opening`, and needs no more.
    Folded,
}

/// A replayed record. Its times are steady and, among kernel events, strictly increasing.
#[derive(Debug, Default)]
pub struct Graph {
    pub header: Header,
    /// When the command ended and how; `None` while the record is live, or if it was cut short.
    pub end: Option<(Time, Status)>,
    /// The time of the last thing recorded.
    pub last: Time,
    pub gaps: Vec<Gap>,
    /// In order of time.
    pub touches: Vec<Touch>,
    /// Changes of content only: a rewrite to the same bytes is left out.
    pub outside_changes: Vec<OutsideChange>,
    pub connections: Vec<Connection>,
    /// The workspace's folders whose files were not noted at the start; `None` if the survey did not finish.
    pub unsurveyed: Option<Vec<PathBuf>>,
    /// Those of them that were left out for the number of files.
    pub(crate) past_limit: Vec<PathBuf>,
    /// For each touch, whether it is a read that also stands for the open just before it.
    pub(super) has_open_folded_in: Vec<bool>,
    /// Indexes into `touches`.
    pub(super) mutations: Vec<u32>,
    /// In order of time. The first release's records have only a gap to count them.
    pub(crate) unfollowed: Vec<Unfollowed>,
    pub(super) processes: Vec<Process>,
    pub(super) paths: Vec<PathHistory>,
    pub(super) versions: Vec<Version>,
    pub(super) channels: Vec<Channel>,
    pub(super) path_ids: HashMap<Arc<Path>, PathId>,
    pub clock_steps: crate::time::Steps,
    pub(super) flows: Flows,
    pub(super) is_client: Vec<bool>,
}
