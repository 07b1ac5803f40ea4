//! Agents' transcripts: one reader for each client, all giving one neutral model.

mod atif;
mod builder;
mod claude;
mod codex;
mod form;
mod gemini;
mod json;
mod lines;
mod model;
mod opencode;
mod resaved;
mod tools;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

pub use lines::{LINE_LIMIT, Lines};
pub use model::*;
pub use opencode::database::owning as database_owning;

use self::builder::Builder;
use self::form::Form;
use crate::input;
use crate::time::Time;

/// A file with this many lines, and none of them a known row, is something else: no need to read it all.
const FOREIGN_AFTER: usize = 1000;

/// Of a spilled output, this many bytes are read from each end.
const SPILL_END: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the transcript {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("the transcript {} is empty", path.display())]
    Empty { path: PathBuf },
    #[error("{} is not a transcript of a known form: Claude Code, Codex, Gemini CLI, OpenCode or ATIF", path.display())]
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
        let database = || database_owning(path).map(|_| Self::Session);
        codex::role_of(path).or_else(|| gemini::role_of(path)).or_else(|| claude::role_of(path)).or_else(database)
    }
}

/// Where the bytes being read stand to the file that is named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// They are the file, so a row can be read again at its offset.
    File,
    /// They are a tidied copy of it. Its subagents' files still lie beside it.
    Copy,
    /// There is no such file.
    Stream,
}

trait Source: BufRead + Seek {}

impl<T: BufRead + Seek> Source for T {}

impl Transcript {
    /// Streams a transcript, and the files of its subagents if they lie beside it. A database gives its newest session.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut input = input::open(path).map_err(unreadable(path))?;
        if input.rewind().is_ok() { Self::read(path, &mut input, Origin::File) } else { Self::from_pipe(path, input) }
    }

    /// `name` stands for it in messages.
    pub fn from_pipe(name: &Path, input: impl BufRead) -> Result<Self, Error> {
        Self::read(name, &mut resaved::from_pipe(input).map_err(unreadable(name))?, Origin::Stream)
    }

    /// Like `open`, but a database gives each session that was active after `since` in a folder that `is_wanted`.
    pub fn open_all(path: &Path, since: Time, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<Self>, Error> {
        match database_owning(path) {
            Some(path) => Self::from_database(&path, since, usize::MAX, is_wanted),
            None => Ok(vec![Self::open(path)?]),
        }
    }

    /// Reads a transcript that is already in memory; `name` stands for it in messages.
    pub fn parse(name: &Path, text: &(impl AsRef<[u8]> + ?Sized)) -> Result<Self, Error> {
        Self::read(name, &mut Cursor::new(text.as_ref()), Origin::Stream)
    }

    fn from_database(
        path: &Path,
        since: Time,
        most: usize,
        is_wanted: &dyn Fn(&Path) -> bool,
    ) -> Result<Vec<Self>, Error> {
        // SQLite would wait for ever on a named pipe.
        if !path.metadata().map_err(unreadable(path))?.is_file() {
            return Err(unreadable(path)(io::Error::other("it is not a regular file")));
        }
        opencode::database::sessions(path, since, most, is_wanted).map_err(io::Error::other).map_err(unreadable(path))
    }

    fn read(path: &Path, input: &mut dyn Source, origin: Origin) -> Result<Self, Error> {
        let of_copy = if origin == Origin::Stream { origin } else { Origin::Copy };
        if let Some(unit) = input::utf16_order(input.fill_buf().map_err(unreadable(path))?) {
            return Self::read(path, &mut resaved::from_utf16(input, unit).map_err(unreadable(path))?, of_copy);
        }
        let form = Form::of(&mut &mut *input).map_err(unreadable(path))?;
        if form != Form::Reflowed {
            return Self::read_as(form, path, input, origin);
        }
        let mut copy = resaved::reflowed(input).map_err(unreadable(path))?;
        Self::read_as(Form::of(&mut copy).map_err(unreadable(path))?, path, &mut copy, of_copy)
    }

    fn read_as(form: Form, path: &Path, input: &mut dyn BufRead, origin: Origin) -> Result<Self, Error> {
        let is_on_disk = origin != Origin::Stream;
        let client = match form {
            Form::Claude | Form::Reflowed => return claude::read(path, input, origin),
            Form::OpenCodeDatabase if origin != Origin::File => {
                return Err(unreadable(path)(io::Error::other("a database must be given as a file")));
            }
            Form::OpenCodeDatabase => {
                let newest = Self::from_database(path, Time::MIN, 1, &|_| true)?.pop();
                return newest.ok_or_else(|| Error::Empty { path: path.to_owned() });
            }
            Form::CodexRollout | Form::CodexStream => Client::Codex,
            Form::GeminiDocument | Form::GeminiLog | Form::GeminiStream => Client::GeminiCli,
            Form::OpenCodeExport | Form::OpenCodeStream => Client::OpenCode,
            Form::Atif => Client::Atif,
        };
        let mut out = Builder::new(client, path);
        let read = match form {
            Form::CodexRollout => codex::read(&mut out, input).inspect(|_| {
                if is_on_disk {
                    codex::read_subagents(&mut out, path);
                }
            }),
            Form::CodexStream => json::each_row(input, |row| codex::stream::take(&mut out, row)),
            Form::OpenCodeStream => json::each_row(input, |row| opencode::take_streamed(&mut out, row)),
            Form::OpenCodeExport | Form::Atif => json::each_item(input, |head, item| {
                let take = if form == Form::Atif { atif::take_step } else { opencode::take_exported };
                take(&mut out, head, item);
                true
            }),
            _ => gemini::read(&mut out, form, input, is_on_disk.then_some(path)),
        };
        out.transcript.skipped.add(read.map_err(unreadable(path))?);
        out.finish().map_err(unreadable(path))
    }

    /// Notes a subagent's file, and how reading it went.
    fn add_file(&mut self, path: PathBuf, read: io::Result<Skipped>) {
        self.files.push(path);
        self.skipped.unreadable_files += usize::from(read.is_err());
        self.skipped.add(read.unwrap_or_default());
    }

    /// What a call gave back, with its spilled output. `None` if it has no result, or the file has since changed.
    pub fn output(&self, call: &ToolCall) -> Option<Output> {
        let mut output = self.stored_output(call)?;
        if let Some(spilled) = output.spilled.as_deref().and_then(|path| self.read_spilled(path)) {
            output.returned = Some(spilled);
        }
        Some(output)
    }

    fn stored_output(&self, call: &ToolCall) -> Option<Output> {
        let bytes_at = |file: &File, offset, length| {
            let mut bytes = vec![0; length];
            file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
        };
        match &call.result.as_ref()?.body {
            Body::Kept(output) => Some(Output::clone(output)),
            &Body::Row { file, offset, length } => {
                claude::output_in(&bytes_at(&File::open(&self.files[file]).ok()?, offset, length)?, &call.id)
            }
            &Body::Spooled { offset, length } => {
                let bytes = bytes_at(self.spool.as_ref()?, offset, length)?;
                Some(bincode::serde::decode_from_slice(&bytes, bincode::config::standard()).ok()?.0)
            }
        }
    }

    /// The files that hold outputs too long for the model.
    pub fn side_files(&self) -> impl Iterator<Item = PathBuf> {
        self.calls.iter().filter_map(|call| self.side_file(&self.stored_output(call)?.spilled?))
    }

    /// A transcript may come from anyone, so the side file is looked for only in the session's own folder.
    fn side_file(&self, named: &Path) -> Option<PathBuf> {
        let folder = match self.client {
            Client::ClaudeCode => claude::spill_folder(self.path()),
            Client::GeminiCli => {
                self.path().parent()?.with_file_name("tool-outputs").join(named.parent()?.file_name()?)
            }
            Client::OpenCode => self.path().with_file_name("tool-output"),
            Client::Codex | Client::Atif => return None,
        };
        Some(folder.join(named.file_name()?)).filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file()))
    }

    fn read_spilled(&self, named: &Path) -> Option<String> {
        let file = File::open(self.side_file(named)?).ok()?;
        let size = file.metadata().ok()?.len();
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

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::Unreadable { path: path.to_owned(), cause }
}

fn open_buffered(path: &Path) -> io::Result<BufReader<File>> {
    File::open(path).map(BufReader::new)
}

/// The JSON Lines files in a folder, by name.
fn logs_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl") && path.is_file());
    paths.sort();
    paths
}
