//! Reads a record, whole or up to where it is damaged.

use std::borrow::Borrow;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};

use super::frame::{
    Chain, FORMAT_VERSION, FRAME_LIMIT, HEAD_BYTES, Kind, MAGIC, PREAMBLE_BYTES, Parsed, Unpacker, decode, preamble,
};
use super::{Event, Header, Note};

/// In bytes of a record.
const WORTH_A_THREAD: usize = 256 << 10;
const READ_BYTES: usize = 1 << 20;
const BATCH: usize = 1024;
const BATCHES_AHEAD: usize = 8;

#[derive(Debug, thiserror::Error)]
#[error("cannot read the record {}: {problem}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("it is not a provtrace record")]
    Foreign,
    #[error("it is in format {0}, and this provtrace reads up to format {FORMAT_VERSION}; install a newer one")]
    Newer(u16),
    #[error("it is cut short inside its header")]
    CutHeader,
    #[error("its header is damaged")]
    BadHeader,
}

/// Where reading had to stop, as an offset in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("the record ends inside the frame at byte {0}")]
    Cut(usize),
    #[error("the frame at byte {0} is damaged, and nothing after it can be read")]
    Corrupt(usize),
    #[error("bytes were added after the record's end, at byte {0}")]
    Appended(usize),
}

impl Damage {
    pub fn offset(self) -> usize {
        let (Self::Cut(offset) | Self::Corrupt(offset) | Self::Appended(offset)) = self;
        offset
    }
}

/// A record in memory. Its events stay packed until they are replayed.
pub struct Record {
    pub header: Header,
    pub notes: Vec<Note>,
    pub damage: Option<Damage>,
    /// The head of the hash chain over the whole frames.
    pub head: String,
    /// How many frames are whole, the header's included.
    pub frames: usize,
    bytes: usize,
    event_frames: Vec<Frame>,
}

struct Frame {
    /// Where it begins in the file.
    offset: usize,
    /// What was read with it. Large blocks go back to the system when they are freed, and small ones do not.
    block: Arc<Vec<u8>>,
    payload: Range<usize>,
}

impl Frame {
    fn end(&self) -> usize {
        self.offset + HEAD_BYTES + self.payload.len()
    }
}

/// A record's header, and where to go on from.
pub(super) struct Opened {
    pub header: Header,
    pub chain: Chain,
    /// Bytes read beyond the header.
    pub rest: Vec<u8>,
    offset: usize,
}

pub(super) fn read_header(source: &mut impl Read) -> Result<Opened, Problem> {
    let (mut found, expected) = (Vec::new(), preamble());
    source.by_ref().take(PREAMBLE_BYTES as u64).read_to_end(&mut found)?;
    let opened = read_first_frame(source);
    match found.strip_prefix(MAGIC) {
        _ if found == expected => opened,
        _ if found.is_empty() => Err(Problem::Empty),
        _ if expected.starts_with(&found) => Err(Problem::CutHeader),
        // The chain starts from the preamble, so a frame that passes was written after this format's.
        _ if opened.is_ok() => Err(Problem::BadHeader),
        Some(&[low, high]) if [low, high] != [0, 0] => Err(Problem::Newer(u16::from_le_bytes([low, high]))),
        Some(_) => Err(Problem::BadHeader),
        None => Err(Problem::Foreign),
    }
}

fn read_first_frame(source: &mut impl Read) -> Result<Opened, Problem> {
    let (mut bytes, mut chain) = (Vec::new(), Chain::default());
    while source.by_ref().take(4096).read_to_end(&mut bytes)? > 0 {
        match chain.parse(&bytes) {
            Parsed::Frame { kind: Kind::Header, payload, length } => {
                let (header, _) = decode(payload).ok_or(Problem::BadHeader)?;
                return Ok(Opened { header, chain, rest: bytes.split_off(length), offset: PREAMBLE_BYTES + length });
            }
            Parsed::Short => {}
            _ => return Err(Problem::BadHeader),
        }
    }
    Err(Problem::CutHeader)
}

impl Record {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let record = with_file(path, Self::read)?;
        Ok(Self { bytes: record.bytes.max(path.metadata().map_or(0, |file| file.len() as usize)), ..record })
    }

    /// How much memory its replay may take. Bytes that hold no events, such as a sparse tail, earn none.
    pub(crate) fn allowance(&self) -> usize {
        super::allowance::in_all(self.end_of_events())
    }

    fn end_of_events(&self) -> usize {
        self.event_frames.last().map_or(0, Frame::end)
    }

    /// Reads no further than the header.
    pub fn header_of(path: &Path) -> Result<Header, Error> {
        with_file(path, |mut file| Ok(read_header(&mut file)?.header))
    }

    pub fn read(mut source: impl Read) -> Result<Self, Problem> {
        let Opened { header, mut chain, rest, offset: mut body_offset } = read_header(&mut source)?;
        let (mut notes, mut event_frames, mut damage) = (Vec::new(), Vec::new(), None);
        let mut unpacker = Unpacker::new();
        let (mut at, mut frames, mut has_ended) = (0, 1, false);
        let (mut source, mut body) = (Some(source), Arc::new(rest));
        while at < body.len() || source.is_some() {
            let (mut next, known) = (chain.clone(), notes.len());
            let read = match next.parse(&body[at..]) {
                Parsed::Short if source.is_some() => {
                    (body, body_offset, at) = (Arc::new(with_more(&mut source, &body[at..])?), body_offset + at, 0);
                    continue;
                }
                // Anyone can continue the chain, so not even a sound frame counts after the end.
                _ if has_ended => Err(Damage::Appended(body_offset + at)),
                Parsed::Frame { kind: Kind::Events, payload, length } => {
                    let payload = at + HEAD_BYTES..at + HEAD_BYTES + payload.len();
                    event_frames.push(Frame { offset: body_offset + at, block: body.clone(), payload });
                    Ok(length)
                }
                Parsed::Frame { kind: Kind::Notes, payload, length }
                    if unpacker.values(payload, |note| notes.push(note)).is_some() =>
                {
                    has_ended = notes[known..].iter().any(is_end);
                    Ok(length)
                }
                Parsed::Short => Err(Damage::Cut(body_offset + at)),
                _ => Err(Damage::Corrupt(body_offset + at)),
            };
            match read {
                Ok(length) => (at, frames, chain) = (at + length, frames + 1, next),
                Err(found) => {
                    notes.truncate(known);
                    damage = Some(found);
                    // The rest is only counted, and may have any size.
                    let rest = source.map(|rest| io::copy(&mut rest.take(2 * FRAME_LIMIT as u64), &mut io::sink()));
                    body_offset += rest.transpose()?.unwrap_or(0) as usize;
                    break;
                }
            }
        }
        Ok(Self { header, notes, damage, head: chain.head(), frames, bytes: body_offset + body.len(), event_frames })
    }

    /// The size of the file, damage included.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn has_ended(&self) -> bool {
        self.notes.iter().any(is_end)
    }

    /// Passes on each event in order. An error means that those after it were unreadable.
    pub fn events(&self, take: impl FnMut(Event)) -> Result<(), Damage> {
        self.events_with_progress(take, |_, _| ())
    }

    /// `progress` is told how many of how many bytes have been read.
    pub fn events_with_progress(
        &self,
        mut take: impl FnMut(Event),
        progress: impl FnMut(usize, usize),
    ) -> Result<(), Damage> {
        let keep = |event| {
            take(event);
            None
        };
        pass_on(self.event_frames.iter(), self.end_of_events(), keep, progress)
    }

    /// The same, but frees each frame once it is read. `take` gives back an event that it is done with, since freeing
    /// one on another thread than made it takes as long as replaying it.
    pub(crate) fn into_events(
        self,
        take: impl FnMut(Event) -> Option<Event>,
        progress: impl FnMut(usize, usize),
    ) -> Result<(), Damage> {
        let end = self.end_of_events();
        pass_on(self.event_frames.into_iter(), end, take, progress)
    }
}

fn pass_on(
    frames: impl Iterator<Item = impl Borrow<Frame>> + Send,
    bytes: usize,
    mut take: impl FnMut(Event) -> Option<Event>,
    mut progress: impl FnMut(usize, usize),
) -> Result<(), Damage> {
    let frames = Mutex::new(frames);
    let frames = || frames.lock().expect("one thread reads");
    let mut pass_on = |end, events: Vec<Event>| -> Vec<Event> {
        progress(end, bytes);
        events.into_iter().filter_map(&mut take).collect()
    };
    // Decoding is half of a replay, so another thread does it meanwhile.
    std::thread::scope(|scope| {
        let ((decoded, batches), (give_back, spent)) = (mpsc::sync_channel(BATCHES_AHEAD), mpsc::channel());
        let exchange = move |end, events| {
            let _ = decoded.send((end, events));
            spent.try_recv().unwrap_or_default()
        };
        let decode = move || each_batch(&mut *frames(), exchange);
        let decoder = (bytes >= WORTH_A_THREAD).then(|| std::thread::Builder::new().spawn_scoped(scope, decode));
        let Some(Ok(decoder)) = decoder else {
            return each_batch(&mut *frames(), pass_on);
        };
        batches.into_iter().for_each(|(end, events)| _ = give_back.send(pass_on(end, events)));
        decoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Gives the events in batches, each with where its frame ends. `take` gives a list to use again.
fn each_batch(
    mut frames: impl Iterator<Item = impl Borrow<Frame>>,
    mut take: impl FnMut(usize, Vec<Event>) -> Vec<Event>,
) -> Result<(), Damage> {
    let (mut unpacker, mut events, mut end) = (Unpacker::new(), Vec::new(), 0);
    let read = frames.try_for_each(|frame| {
        let frame: &Frame = frame.borrow();
        end = frame.end();
        let add = |event| {
            events.push(event);
            if events.len() == BATCH {
                events = take(end, std::mem::take(&mut events));
                events.clear();
            }
        };
        unpacker.events(&frame.block[frame.payload.clone()], add).ok_or(Damage::Corrupt(frame.offset))
    });
    take(end, events);
    read
}

fn is_end(note: &Note) -> bool {
    matches!(note, Note::End { .. })
}

/// Only a frame that is short asks for more, since what follows damage may have any size.
fn with_more(source: &mut Option<impl Read>, start: &[u8]) -> io::Result<Vec<u8>> {
    let mut block = Vec::with_capacity(start.len() + READ_BYTES);
    block.extend(start);
    // The first end counts, or a live record would be followed for as long as it grows.
    if let Some(open) = source
        && open.take(READ_BYTES as u64).read_to_end(&mut block)? < READ_BYTES
    {
        *source = None;
    }
    Ok(block)
}

fn with_file<T>(path: &Path, read: impl FnOnce(BufReader<File>) -> Result<T, Problem>) -> Result<T, Error> {
    crate::input::open(path)
        .map_err(Problem::Io)
        .and_then(read)
        .map_err(|problem| Error { path: path.to_owned(), problem })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Action, Status, Writer};
    use crate::time::Time;

    /// A record of several frames, and the events in it.
    fn sample() -> (Vec<u8>, Vec<Event>) {
        let mut random = fastrand::Rng::with_seed(1);
        let events: Vec<Event> = (0..40)
            .map(|child| Event {
                at: Time(random.i64(..)),
                process: 7,
                action: Action::Fork { child, pid: random.u32(..) },
            })
            .collect();
        let mut bytes = Vec::new();
        let mut writer = Writer::create(&mut bytes, &Header { host: "h".into(), ..Header::default() }).unwrap();
        for batch in events.chunks(10) {
            batch.iter().for_each(|event| writer.event(event));
            writer.flush().unwrap();
        }
        writer.note(&Note::End { at: Time(9), status: Status::Exited(0) });
        writer.flush().unwrap();
        (bytes, events)
    }

    fn events_of(record: &Record) -> Vec<Event> {
        let mut events = Vec::new();
        record.events(|event| events.push(event)).unwrap();
        events
    }

    #[test]
    fn what_is_written_is_read() {
        let (bytes, events) = sample();
        let record = Record::read(&bytes[..]).unwrap();
        assert_eq!((record.header.host.as_str(), record.damage, record.notes.len()), ("h", None, 1));
        assert_eq!(events_of(&record), events);
    }

    #[test]
    fn large_batches_span_frames() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut bytes = Vec::new();
        let mut writer = Writer::create(&mut bytes, &Header::default()).unwrap();
        for at in 0..100_000 {
            writer.event(&Event { at: Time(at), process: random.u32(..), action: Action::Exit(Status::Exited(0)) });
        }
        writer.flush().unwrap();
        let record = Record::read(&bytes[..]).unwrap();
        assert!(record.event_frames.len() > 1 && bytes.len() > WORTH_A_THREAD);
        assert!(events_of(&record).iter().map(|event| event.at.0).eq(0..100_000));
    }

    #[test]
    fn any_cut_or_flipped_bit_keeps_a_true_prefix_and_loses_the_end() {
        let (bytes, events) = sample();
        let flipped = |bit: usize| {
            let mut bytes = bytes.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        };
        let cuts = (0..bytes.len()).map(|length| bytes[..length].to_vec());
        let mut longest = 0;
        for damaged in cuts.chain((0..bytes.len() * 8).map(flipped)) {
            if let Ok(record) = Record::read(&damaged[..]) {
                let found = events_of(&record);
                assert!(events.starts_with(&found));
                assert!(record.notes.is_empty());
                longest = longest.max(found.len());
            }
        }
        assert_eq!(longest, events.len());
    }

    #[test]
    fn what_follows_damage_counts_towards_the_size() {
        let bytes = [sample().0, vec![7; 3 * READ_BYTES]].concat();
        assert_eq!(Record::read(&bytes[..]).unwrap().bytes(), bytes.len());
    }

    #[test]
    fn other_files_are_told_apart() {
        let problem = |bytes: &[u8]| Record::read(bytes).err().unwrap();
        assert!(matches!(problem(b""), Problem::Empty));
        assert!(matches!(problem(b"{\"type\": \"user\"}\n"), Problem::Foreign));
        assert!(matches!(problem(b"\x89provtrace\n\x02\x00H"), Problem::Newer(2)));
        assert!(matches!(problem(b"\x89provtrace\n\x01\x00H"), Problem::CutHeader));
    }
}
