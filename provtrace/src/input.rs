//! Opens and decodes the files that users name, without hanging or filling memory. `docs/limits.md` has the limits.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use encoding_rs::UTF_8;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use serde::Deserialize;
use serde_json::value::RawValue;

/// In bytes, whether it comes from a file or from a record.
pub const POLICY_LIMIT: u64 = 256 << 10;

/// How long a named pipe may be without a writer, which a script may start just after us.
const WRITER_WAIT_MS: u16 = 2000;

/// Opens a file, a terminal or a pipe. Refuses a pipe that nothing writes to, and a device that may never end.
pub fn open(path: &Path) -> io::Result<BufReader<File>> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    let kind = file.metadata()?.file_type();
    let is_device = (kind.is_char_device() || kind.is_block_device()) && !file.is_terminal();
    let is_silent = kind.is_fifo() && poll(&mut [PollFd::new(file.as_fd(), PollFlags::POLLIN)], WRITER_WAIT_MS)? == 0;
    let mut input = BufReader::new(file);
    let mut is_at_end = || input.fill_buf().is_ok_and(<[u8]>::is_empty);
    if is_silent && is_at_end() {
        return Err(io::Error::other("it is a named pipe that nothing writes to"));
    } else if is_device && !is_at_end() {
        return Err(io::Error::other("it is a device, not a file"));
    }
    fcntl(input.get_ref(), FcntlArg::F_SETFL(OFlag::empty()))?;
    Ok(input)
}

/// As `open`, but `-` is standard input.
pub fn open_or_stdin(path: &Path) -> io::Result<Box<dyn BufRead>> {
    Ok(if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(open(path)?) })
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino()));
    identity(one).is_some_and(|it| identity(other) == Some(it))
}

pub fn read_at_most(input: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if input.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

pub fn too_large(limit: u64) -> io::Error {
    let size = if limit < 1 << 20 { format!("{} KiB", limit >> 10) } else { format!("{} MiB", limit >> 20) };
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {size}"))
}

/// UTF-8, or what a byte order mark names. Any other encoding would be a guess at file names.
pub fn decode(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    let (text, encoding, has_errors) = UTF_8.decode(bytes);
    // A newline that a shell adds to UTF-16 is half a character, and loses nothing.
    let whole = text.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(&text);
    match whole.find(char::REPLACEMENT_CHARACTER) {
        _ if !has_errors => Ok(text),
        None => Ok(whole.to_owned().into()),
        Some(at) => {
            let (line, name) = (line_at(text.as_bytes(), at), encoding.name());
            Err(io::Error::other(format!("line {line} is not {name} text; save the file as UTF-8")))
        }
    }
}

/// As `decode`, with U+FFFD for what cannot be read.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// The number of the line that holds an offset, whether lines end in LF, CRLF or CR.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    let ends = memchr::memchr2_iter(b'\n', b'\r', &text[..offset]);
    1 + ends.filter(|&at| !text[at..].starts_with(b"\r\n")).count()
}

/// The JSON value at the start of `text`, unbuilt, and what follows it.
pub fn first_json(text: &str) -> serde_json::Result<(&RawValue, &str)> {
    let text = text.trim_ascii_start();
    let value = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(text))?;
    Ok((value, &text[value.get().len()..]))
}

/// The items of a JSON list, one at a time: collected, they could take many times the room of their text.
pub fn json_items(list: &RawValue) -> Option<impl Iterator<Item = &RawValue> + Clone> {
    let mut rest = list.get().strip_prefix('[')?;
    Some(std::iter::from_fn(move || {
        let (item, after) = first_json(rest).ok()?;
        rest = after.trim_ascii_start().strip_prefix(',').unwrap_or_default();
        Some(item)
    }))
}
