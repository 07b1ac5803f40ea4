//! Why a transcript could not be read.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the transcript {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("the transcript {} is empty", path.display())]
    Empty { path: PathBuf },
    #[error("{} is not a transcript of a known form: Claude Code, Codex, Gemini CLI, OpenCode, Copilot CLI, pi or ATIF", path.display())]
    UnknownForm { path: PathBuf },
}

pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::Unreadable { path: path.to_owned(), cause }
}
