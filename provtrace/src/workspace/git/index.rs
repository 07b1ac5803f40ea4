//! git's index, versions 2 to 4: see `gitformat-index(5)`.

use std::path::Path;

use crate::record::{Bytes, Digest};
use crate::time::Time;
use crate::workspace::content::{read_regular, time_of};

/// Version 4 stores only what each path adds to the last, so a small index could hold paths of any total length.
const LONGEST_PATH: usize = 4096;
const EXTENDED: u16 = 0x4000;
const STAGE: u16 = 0x3000;

pub struct Entry {
    pub path: Bytes,
    /// Absent if the entry has no SHA-1 of the work tree's file.
    pub cached: Option<Cached>,
}

/// A digest, and the file as it was when git took it.
pub struct Cached {
    pub digest: Digest,
    pub ctime: Time,
    /// These two are cut to 32 bits.
    pub inode: u32,
    pub bytes: u32,
}

/// The entries of the index in a git folder. Of two for one path, the later is the newer.
pub fn read(git_folder: &Path, hash_length: usize) -> Option<Vec<Entry>> {
    let bytes = read_regular(&git_folder.join("index"))?;
    let (entries, extensions) = parse(&bytes, hash_length)?;
    let Some(shared) = shared_index(extensions, hash_length) else { return Some(entries) };
    let shared = read_regular(&git_folder.join(format!("sharedindex.{}", hex::encode(shared)))).unwrap_or_default();
    Some(parse(&shared, hash_length).into_iter().flat_map(|(older, _)| older).chain(entries).collect())
}

/// Returns the entries, and the bytes after them.
pub fn parse(bytes: &[u8], hash_length: usize) -> Option<(Vec<Entry>, &[u8])> {
    let mut rest = Cursor(bytes.strip_prefix(b"DIRC")?);
    let (version, count) = (rest.word().filter(|version| (2..=4).contains(version))?, rest.word()?);
    let (mut entries, mut path) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let start = rest.0.len();
        let ctime = time_of(rest.word()?.into(), rest.word()?.into());
        let (_mtime_and_device, inode, _mode_and_owner) = (rest.take(12)?, rest.word()?, rest.take(12)?);
        let (bytes, hash) = (rest.word()?, rest.take(hash_length)?);
        let flags = u16::from_be_bytes(rest.take(2)?.try_into().ok()?);
        if flags & EXTENDED != 0 {
            rest.take(2)?;
        }
        path.truncate(if version == 4 { path.len().checked_sub(rest.varint()?)? } else { 0 });
        path.extend(rest.take(memchr::memchr(0, rest.0)?)?);
        (path.len() <= LONGEST_PATH).then_some(())?;
        rest.take(if version == 4 { 1 } else { 8 - (start - rest.0.len()) % 8 })?;

        // git sets the size to zero in an entry that it distrusts, and an empty file costs nothing to hash.
        let digest = hash.try_into().ok().filter(|_| flags & STAGE == 0 && bytes != 0).map(Digest);
        entries.push(Entry {
            path: Bytes(path.clone()),
            cached: digest.map(|digest| Cached { digest, ctime, inode, bytes }),
        });
    }
    Some((entries, rest.0))
}

/// The hash that names the other half of a split index.
fn shared_index(extensions: &[u8], hash_length: usize) -> Option<&[u8]> {
    let mut rest = Cursor(extensions);
    loop {
        let (name, length) = (rest.take(4)?, rest.word()?);
        let body = rest.take(length as usize)?;
        if name == b"link" {
            return body.get(..hash_length);
        }
    }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn word(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(self.take(4)?.try_into().ok()?))
    }

    fn varint(&mut self) -> Option<usize> {
        let mut value = 0usize;
        loop {
            let byte = self.take(1)?[0];
            value |= usize::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                return Some(value);
            }
            value = value.checked_add(1)?.checked_mul(0x80)?;
        }
    }
}
