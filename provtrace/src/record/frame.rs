//! Frames, the hash chain over them, and the encoding of what they hold.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use zstd::stream::raw::{DParameter, Decoder, InBuffer, Operation, OutBuffer};

use super::Event;
use super::allowance::{Allowance, Listing};
use crate::time::Time;

pub const FORMAT_VERSION: u16 = 1;
pub(super) const MAGIC: &[u8; 11] = b"\x89provtrace\n";
pub(super) const PREAMBLE_BYTES: usize = MAGIC.len() + 2;
/// The most that a frame may hold, packed or unpacked. Readers refuse more.
pub(super) const FRAME_LIMIT: usize = 16 << 20;
pub(super) const WINDOW_LOG: u32 = 19;
pub(super) const HEAD_BYTES: usize = 5;
const CHECK_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Header = b'H' as isize,
    Events = b'E' as isize,
    Notes = b'N' as isize,
}

pub(super) enum Parsed<'a> {
    Frame {
        kind: Kind,
        payload: &'a [u8],
        length: usize,
    },
    /// The bytes end inside the frame.
    Short,
    Corrupt,
}

/// The bytes before the first frame.
pub(super) fn preamble() -> Vec<u8> {
    [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat()
}

/// A running SHA-256 of the preamble and every frame so far.
#[derive(Clone)]
pub(super) struct Chain([u8; 32]);

impl Default for Chain {
    fn default() -> Self {
        Self(Sha256::digest(preamble()).into())
    }
}

impl Chain {
    pub fn head(&self) -> String {
        hex::encode(self.0)
    }

    fn after(&self, frame: &[u8]) -> Self {
        Self(Sha256::new().chain_update(self.0).chain_update(frame).finalize().into())
    }

    pub fn append(&mut self, kind: Kind, payload: &[u8], out: &mut Vec<u8>) {
        let start = out.len();
        out.push(kind as u8);
        out.extend((payload.len() as u32).to_le_bytes());
        out.extend(payload);
        *self = self.after(&out[start..]);
        out.extend(&self.0[..CHECK_BYTES]);
    }

    /// Reads the frame at the start of `bytes`, and moves on only if it is whole.
    pub fn parse<'a>(&mut self, bytes: &'a [u8]) -> Parsed<'a> {
        let Some((&[kind, size @ ..], _)) = bytes.split_first_chunk::<HEAD_BYTES>() else { return Parsed::Short };
        let size = u32::from_le_bytes(size) as usize;
        let kind = [Kind::Header, Kind::Events, Kind::Notes].into_iter().find(|&known| known as u8 == kind);
        let Some(kind) = kind.filter(|_| size <= FRAME_LIMIT) else { return Parsed::Corrupt };
        let Some(frame) = bytes.get(..HEAD_BYTES + size + CHECK_BYTES) else { return Parsed::Short };
        let (body, check) = frame.split_at(HEAD_BYTES + size);
        let next = self.after(body);
        if *check != next.0[..CHECK_BYTES] {
            return Parsed::Corrupt;
        }
        *self = next;
        Parsed::Frame { kind, payload: &body[HEAD_BYTES..], length: frame.len() }
    }
}

/// Appends a value in the record's encoding.
pub fn encode(value: &impl Serialize, out: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(value, out, bincode::config::standard())
        .expect("stored types encode, and a Vec takes any bytes");
}

/// The value at the start of `bytes` and its length, if it is whole.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<(T, usize)> {
    bincode::serde::decode_from_slice(bytes, bincode::config::standard().with_limit::<FRAME_LIMIT>()).ok()
}

/// Unpacks the frames of one kind, which together are one zstd stream.
pub(super) struct Unpacker {
    decoder: Decoder<'static>,
    plain: Vec<u8>,
    /// Each event's time is stored as the difference from the one before.
    last_event: Time,
    allowance: Allowance,
}

impl Unpacker {
    pub fn new() -> Self {
        let mut decoder = Decoder::new().expect("zstd has memory for a decoder");
        decoder.set_parameter(DParameter::WindowLogMax(WINDOW_LOG)).expect("the window is within zstd's range");
        Self { decoder, plain: Vec::new(), last_event: Time(0), allowance: Allowance::new() }
    }

    /// Passes on each value in the next frame; `None` if the frame does not decode.
    pub fn values<T: DeserializeOwned + Listing>(&mut self, payload: &[u8], mut take: impl FnMut(T)) -> Option<()> {
        self.unpack(payload)?;
        self.allowance.earn(payload);
        let mut rest = &self.plain[..];
        while !rest.is_empty() {
            let (value, length) = decode(rest)?;
            self.allowance.spend(&value, length)?;
            take(value);
            rest = &rest[length..];
        }
        Some(())
    }

    pub fn events(&mut self, payload: &[u8], mut take: impl FnMut(Event)) -> Option<()> {
        let mut last = self.last_event;
        let decoded = self.values(payload, |event: Event| {
            last = Time(last.0.wrapping_add(event.at.0));
            take(Event { at: last, ..event });
        });
        self.last_event = last;
        decoded
    }

    pub fn unpack(&mut self, payload: &[u8]) -> Option<&[u8]> {
        self.plain.clear();
        let mut input = InBuffer::around(payload);
        while self.plain.len() <= FRAME_LIMIT {
            self.plain.reserve(128 << 10);
            let filled = self.plain.len();
            self.decoder.run(&mut input, &mut OutBuffer::around_pos(&mut self.plain, filled)).ok()?;
            if input.pos() == payload.len() && self.plain.len() < self.plain.capacity() {
                return (self.plain.len() <= FRAME_LIMIT).then_some(&self.plain);
            }
        }
        None
    }
}
