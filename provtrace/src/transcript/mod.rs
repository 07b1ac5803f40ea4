//! Agents' transcripts: one reader for each client, all giving one neutral model.

mod claude;
mod lines;
mod model;

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

pub use lines::{LINE_LIMIT, Lines};
pub use model::*;

/// Of a spilled output, this many bytes are read from each end.
const SPILL_END: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the transcript {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("the transcript {} is empty", path.display())]
    Empty { path: PathBuf },
    #[error("{} is not a transcript of a known form: it has no row of a Claude Code session", path.display())]
    UnknownForm { path: PathBuf },
}

/// What a client uses a file for, going by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Session,
    /// It is read along with its session.
    Subagent,
}

impl Role {
    /// Whether a client would keep a transcript at this path. Only its content can confirm that.
    pub fn of(path: &Path) -> Option<Self> {
        claude::role_of(path)
    }
}

impl Transcript {
    /// Streams a transcript, and the files of its subagents if they lie beside it.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let unreadable = |cause| Error::Unreadable { path: path.to_owned(), cause };
        let mut reader = claude::Reader::default();
        reader.read(path, BufReader::new(File::open(path).map_err(unreadable)?), None).map_err(unreadable)?;
        reader.confirm(path)?;
        reader.read_subagents(path);
        Ok(reader.finish())
    }

    /// Reads a transcript that is already in memory; `name` stands for it in messages.
    pub fn parse(name: &Path, text: &str) -> Result<Self, Error> {
        let mut reader = claude::Reader::default();
        reader.read(name, text.as_bytes(), None).map_err(|cause| Error::Unreadable { path: name.to_owned(), cause })?;
        reader.confirm(name)?;
        Ok(reader.finish())
    }

    /// What a call gave back, with its spilled output. `None` if it has no result, or the file has since changed.
    pub fn output(&self, call: &ToolCall) -> Option<Output> {
        let mut output = match &call.result.as_ref()?.body {
            Body::Kept(output) => Output::clone(output),
            &Body::Row { file, offset, length } => {
                let mut line = vec![0; length];
                File::open(&self.files[file]).ok()?.read_exact_at(&mut line, offset).ok()?;
                match self.client {
                    Client::ClaudeCode => claude::output_in(&line, &call.id)?,
                }
            }
        };
        if let Some(spilled) = output.spilled.as_deref().and_then(|path| self.read_spilled(path)) {
            output.returned = Some(spilled);
        }
        Some(output)
    }

    /// A transcript may come from anyone, so the side file is looked for only in the session's own folder.
    fn read_spilled(&self, named: &Path) -> Option<String> {
        let path = claude::spill_folder(self.path()).join(named.file_name()?);
        let size = path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?.len();
        let file = File::open(path).ok()?;
        let mut bytes = Vec::new();
        if size <= 2 * SPILL_END {
            file.take(2 * SPILL_END).read_to_end(&mut bytes).ok()?;
        } else {
            bytes.resize(2 * SPILL_END as usize + 1, b'\n');
            file.read_exact_at(&mut bytes[..SPILL_END as usize], 0).ok()?;
            file.read_exact_at(&mut bytes[SPILL_END as usize + 1..], size - SPILL_END).ok()?;
        }
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
