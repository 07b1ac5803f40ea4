//! Whether a PNG holds all the pixels that its header promises. They are counted as they unpack, and never kept.

use std::io::{self, Read, Write};

use flate2::CrcReader;
use flate2::write::ZlibDecoder;

/// The passes of an interlaced image: the first column and row of each, and the steps to the next.
const PASSES: [[u64; 4]; 7] =
    [[0, 0, 8, 8], [4, 0, 8, 8], [0, 4, 4, 8], [2, 0, 4, 4], [0, 2, 2, 4], [1, 0, 2, 2], [0, 1, 1, 2]];

/// `None` if a chunk is missing or fails its checksum, or the pixels are too few or too many.
pub fn verify(mut input: impl Read) -> Option<()> {
    let _signature: [u8; 8] = next(&mut input)?;
    let mut pixels = ZlibDecoder::new(Due(0));
    let mut has_header = false;
    loop {
        let length = u64::from(u32::from_be_bytes(next(&mut input)?));
        let mut chunk = CrcReader::new(input.by_ref().take(4 + length));
        let name: [u8; 4] = next(&mut chunk)?;
        match &name {
            b"IHDR" => (pixels.get_mut().0, has_header) = (unpacked_bytes(next(&mut chunk)?)?, true),
            b"IDAT" => _ = io::copy(&mut chunk, &mut pixels).ok()?,
            _ => _ = io::copy(&mut chunk, &mut io::sink()).ok()?,
        }
        let sum = chunk.crc().sum();
        (sum == u32::from_be_bytes(next(&mut input)?)).then_some(())?;
        if &name == b"IEND" {
            return (has_header && pixels.finish().ok()?.0 == 0).then_some(());
        }
    }
}

fn next<const LENGTH: usize>(input: &mut impl Read) -> Option<[u8; LENGTH]> {
    let mut bytes = [0; LENGTH];
    input.read_exact(&mut bytes).ok().map(|()| bytes)
}

fn unpacked_bytes(header: [u8; 13]) -> Option<u64> {
    let [a, b, c, d, e, f, g, h, depth, colours, _, _, interlace] = header;
    let [width, height] = [[a, b, c, d], [e, f, g, h]].map(|bytes| u64::from(u32::from_be_bytes(bytes)));
    let channels = match colours {
        0 | 3 => 1,
        4 => 2,
        2 => 3,
        6 => 4,
        _ => return None,
    };
    let passes = if interlace == 0 { &[[0, 0, 1, 1]][..] } else { &PASSES };
    passes.iter().try_fold(0_u64, |bytes, &[left, top, across, down]| {
        let (columns, rows) = (width.saturating_sub(left).div_ceil(across), height.saturating_sub(top).div_ceil(down));
        // Each row begins with the number of its filter.
        let row = (columns * channels * u64::from(depth)).div_ceil(8) + u64::from(columns > 0);
        bytes.checked_add(row.checked_mul(rows)?)
    })
}

/// How many more bytes are to come.
struct Due(u64);

impl Write for Due {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::InvalidData)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
