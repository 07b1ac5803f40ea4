//! The lines of a JSON Lines file, in bounded memory.

use std::io::{self, BufRead, Read};

/// Files that were joined have one at the start of any line.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A longer line is skipped.
pub const LINE_LIMIT: usize = 32 << 20;

/// Markdown's, around a transcript that was pasted from an issue or a chat.
pub const FENCE: &[u8] = b"```";

pub struct Lines<R> {
    input: R,
    line: Vec<u8>,
    offset: u64,
    /// How many lines were past the limit.
    pub too_long: usize,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Self {
        Self::from(input, 0)
    }

    /// `input` begins at this offset of its file.
    pub(crate) fn from(input: R, offset: u64) -> Self {
        Self { input, line: Vec::new(), offset, too_long: 0 }
    }

    /// The next line that is not blank or a fence, and its offset in the file.
    pub fn next_line(&mut self) -> io::Result<Option<(u64, &[u8])>> {
        loop {
            let start = self.offset;
            self.line.clear();
            let length = self.input.by_ref().take(LINE_LIMIT as u64 + 1).read_until(b'\n', &mut self.line)?;
            self.offset += length as u64;
            let mark = if self.line.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            if length == 0 {
                return Ok(None);
            } else if start == 0 && length > LINE_LIMIT && self.line.ends_with(&[0; 4]) {
                return Err(io::Error::other("it is not text: it holds NUL bytes"));
            } else if length > LINE_LIMIT && !self.line.ends_with(b"\n") {
                self.offset += self.input.skip_until(b'\n')? as u64;
                self.too_long += 1;
            } else if !is_blank(&self.line[mark..]) {
                return Ok(Some((start + mark as u64, &self.line[mark..])));
            }
        }
    }
}

fn is_blank(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.is_empty() || line.strip_prefix(FENCE).is_some_and(|language| language.iter().all(u8::is_ascii_alphabetic))
}
