//! Reads what git already knows about the workspace. No program is run, so no setting of a repository can run one.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The git folder of the work tree whose top is `top`.
pub fn folder_of(top: &Path) -> Option<PathBuf> {
    let mut folder = top.join(".git");
    if folder.is_file() {
        let pointer = fs::read(&folder).ok()?;
        folder = top.join(OsStr::from_bytes(pointer.strip_prefix(b"gitdir:")?.trim_ascii()));
    }
    folder.join("HEAD").symlink_metadata().is_ok().then_some(folder)
}
