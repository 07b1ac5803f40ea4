//! What the recorder is asked to do.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::record::store;

/// What to record, and where.
pub struct Plan<'a> {
    pub command: &'a [OsString],
    pub output: Option<&'a Path>,
    pub task: Option<&'a str>,
    pub handover: Option<&'a str>,
    /// Called as the user, in another process, once the record is closed.
    pub last_word: fn(&Closed<'_>),
}

impl Plan<'_> {
    /// Where the measurer reads and writes: the workspace, the clients' transcripts and the record.
    pub(super) fn places(&self) -> Vec<PathBuf> {
        let workspace = std::env::current_dir().map(|cwd| crate::workspace::root(&cwd));
        workspace.into_iter().chain(std::env::home_dir()).chain(store::own_paths(self.output)).collect()
    }
}

/// A record that has its end.
pub struct Closed<'a> {
    pub path: &'a Path,
    /// The head of its hash chain.
    pub head: &'a str,
    pub has_survivors: bool,
}
