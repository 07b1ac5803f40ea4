//! The few things that judging reads back after the run.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::time::Time;
use crate::transcript::{Output, ToolCall, Transcript};

/// Of a longer file, only this many bytes are compared with what the model received.
pub(super) const TEXT_LIMIT: usize = 1 << 20;

/// Every answer is about now, not about the time of the run.
pub trait ReadBack {
    /// The start of a regular file.
    fn text(&self, path: &Path) -> Option<String>;

    /// A path's ctime, if it exists.
    fn changed_at(&self, path: &Path) -> Option<Time>;

    /// An absolute path with its links resolved, as far as it exists.
    fn resolve(&self, path: &Path) -> PathBuf;

    fn output(&self, transcript: &Transcript, call: &ToolCall) -> Option<Output> {
        transcript.output(call)
    }
}

pub struct Disk;

impl ReadBack for Disk {
    fn text(&self, path: &Path) -> Option<String> {
        let mut bytes = Vec::new();
        // Opening a named pipe or a device could block.
        let file = path.is_file().then(|| File::open(path).ok())??;
        file.take(TEXT_LIMIT as u64).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn changed_at(&self, path: &Path) -> Option<Time> {
        let metadata = path.symlink_metadata().ok()?;
        Some(Time(metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec())))
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        let resolved = path.ancestors().find_map(|start| {
            let mut resolved = fs::canonicalize(start).ok()?;
            resolved.extend(path.strip_prefix(start).ok()?);
            Some(resolved)
        });
        resolved.unwrap_or_else(|| path.to_owned())
    }
}
