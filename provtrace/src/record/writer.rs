//! Appends to a record.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use zstd::stream::write::Encoder;

use super::frame::{Chain, Kind, WINDOW_LOG, encode, preamble};
use super::{Event, Header, Note};
use crate::time::Time;

/// A frame is closed at this size, so that damage costs little and readers need little memory.
const FRAME_TARGET: usize = 256 << 10;

/// Nothing reaches the file until `flush`, which writes whole frames.
pub struct Writer<W = File> {
    file: W,
    spare: Option<File>,
    /// How many bytes have been flushed.
    length: u64,
    started: Time,
    chain: Chain,
    events: Stream,
    notes: Stream,
    last_event: Time,
    framed: Vec<u8>,
    /// Frames after a failed write could never be read, so none is tried.
    failed: Option<io::ErrorKind>,
}

struct Stream {
    kind: Kind,
    plain: Vec<u8>,
    encoder: Encoder<'static, Vec<u8>>,
}

impl Stream {
    fn new(kind: Kind) -> io::Result<Self> {
        let mut encoder = Encoder::new(Vec::new(), 1)?;
        encoder.window_log(WINDOW_LOG)?;
        Ok(Self { kind, plain: Vec::new(), encoder })
    }

    fn close_frame(&mut self, at_least: usize, chain: &mut Chain, out: &mut Vec<u8>) {
        if self.plain.len() >= at_least {
            let packed = self.encoder.write_all(&self.plain).and_then(|()| self.encoder.flush());
            packed.expect("compressing into memory cannot fail");
            chain.append(self.kind, self.encoder.get_ref(), out);
            self.encoder.get_mut().clear();
            self.plain.clear();
        }
    }
}

impl<W: Write> Writer<W> {
    pub fn create(file: W, header: &Header) -> io::Result<Self> {
        let mut writer = Self {
            file,
            spare: None,
            length: 0,
            started: header.started,
            chain: Chain::default(),
            events: Stream::new(Kind::Events)?,
            notes: Stream::new(Kind::Notes)?,
            last_event: Time(0),
            framed: preamble(),
            failed: None,
        };
        let mut payload = Vec::new();
        encode(header, &mut payload);
        writer.chain.append(Kind::Header, &payload, &mut writer.framed);
        writer.flush()?;
        Ok(writer)
    }

    /// Also writes to `spare` from now on. It must hold what has been flushed so far; its offset is left alone.
    pub fn keep_spare(&mut self, spare: File) {
        self.spare = Some(spare);
    }

    pub fn started(&self) -> Time {
        self.started
    }

    pub fn event(&mut self, event: &Event) {
        let elapsed = Time(event.at.0.wrapping_sub(self.last_event.0));
        self.last_event = event.at;
        encode(&(elapsed, event.process, &event.action), &mut self.events.plain);
        self.events.close_frame(FRAME_TARGET, &mut self.chain, &mut self.framed);
    }

    pub fn note(&mut self, note: &Note) {
        encode(note, &mut self.notes.plain);
        // A note, `End` above all, must not reach the file before the events that came first.
        if self.notes.plain.len() >= FRAME_TARGET {
            self.close_frames();
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.close_frames();
        let written = match self.failed {
            Some(kind) => Err(kind.into()),
            None => self.file.write_all(&self.framed).and_then(|()| {
                self.spare.as_ref().map_or(Ok(()), |spare| spare.write_all_at(&self.framed, self.length))
            }),
        };
        self.length += self.framed.len() as u64;
        self.framed.clear();
        written.inspect_err(|error| self.failed = Some(error.kind()))
    }

    /// The head of the hash chain, as of the last flush.
    pub fn head(&self) -> String {
        self.chain.head()
    }

    fn close_frames(&mut self) {
        self.events.close_frame(1, &mut self.chain, &mut self.framed);
        self.notes.close_frame(1, &mut self.chain, &mut self.framed);
    }
}
