//! Frames any payloads as a record, so that they get past the hash chain and zstd to what decodes them.

use std::io::Write;

use provtrace::record::FORMAT_VERSION;
use sha2::{Digest, Sha256};
use zstd::stream::write::Encoder;

pub struct Framer {
    pub bytes: Vec<u8>,
    chain: [u8; 32],
}

impl Framer {
    pub fn new(header: &[u8]) -> Self {
        let bytes = [&b"\x89provtrace\n"[..], &FORMAT_VERSION.to_le_bytes()].concat();
        let mut framer = Self { chain: Sha256::digest(&bytes).into(), bytes };
        framer.frame(b'H', header);
        framer
    }

    /// Adds a frame for each payload, all of one zstd stream.
    pub fn stream<'a>(mut self, kind: u8, payloads: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut encoder = Encoder::new(Vec::new(), 1).expect("zstd has memory");
        encoder.window_log(17).expect("the window is within zstd's range");
        for payload in payloads {
            encoder.write_all(payload).and_then(|()| encoder.flush()).expect("a Vec takes any bytes");
            self.frame(kind, &std::mem::take(encoder.get_mut()));
        }
        self
    }

    fn frame(&mut self, kind: u8, payload: &[u8]) {
        let frame = [&[kind][..], &(payload.len() as u32).to_le_bytes(), payload].concat();
        self.chain = Sha256::new().chain_update(self.chain).chain_update(&frame).finalize().into();
        self.bytes.extend(frame.iter().chain(&self.chain[..8]));
    }
}
