//! Reads a transcript again and again as it grows, and parses each row once.

use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use foldhash::quality::RandomState;

use super::opening::follower_of;
use super::registration::Unfinished;
use crate::input;
use crate::transcript::{Error, LINE_LIMIT, Transcript};

const PART_BYTES: u64 = 1 << 20;
/// The whole file is read again in each turn, to see that its old rows stand.
const READ_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Following(Option<Followed>);

struct Followed {
    path: PathBuf,
    reader: Box<dyn Unfinished>,
    /// A copy of it, for the next reading to use up.
    spare: Option<Box<dyn Unfinished>>,
    /// The length and hash of each run of whole lines that the reader has had.
    parts: Vec<(u64, u64)>,
    hasher: RandomState,
}

impl Following {
    /// Gives what `Transcript::open` would.
    pub fn open(&mut self, path: &Path) -> Result<Transcript, Error> {
        match self.up_to_the_end(path) {
            Ok(Some(reader)) => reader.finish(),
            Ok(None) | Err(_) => Transcript::open(path),
        }
    }

    /// Does what it can of the next `open`, while nobody waits.
    pub fn prepare(&mut self) {
        if let Some(followed) = &mut self.0 {
            followed.spare = followed.reader.try_clone().ok();
        }
    }

    /// `None` if the file is of a form that can only be read whole.
    fn up_to_the_end(&mut self, path: &Path) -> io::Result<Option<Box<dyn Unfinished>>> {
        let mut input = BufReader::with_capacity(READ_BYTES, input::open(path)?);
        let mut followed = match self.0.take().filter(|it| it.path == path && it.is_start_of(&mut input)) {
            Some(followed) => followed,
            None => {
                input.rewind()?;
                let Some(follow) = follower_of(&mut input)? else { return Ok(None) };
                Followed {
                    path: path.to_owned(),
                    reader: follow(path),
                    spare: None,
                    parts: Vec::new(),
                    hasher: RandomState::default(),
                }
            }
        };
        let end = followed.read_whole_lines(&mut input)?;
        // The last line may be half written, so only a copy reads it.
        let mut reader = followed.spare.take().map_or_else(|| followed.reader.try_clone(), Ok)?;
        input.seek(SeekFrom::Start(end))?;
        reader.read_on(&mut input, end)?;
        self.0 = Some(followed);
        Ok(Some(reader))
    }
}

impl Followed {
    fn is_start_of(&self, input: &mut impl Read) -> bool {
        let mut part = Vec::new();
        self.parts.iter().all(|&(length, hash)| {
            part.resize(length as usize, 0);
            input.read_exact(&mut part).is_ok() && self.hasher.hash_one(&part) == hash
        })
    }

    /// Returns where they end.
    fn read_whole_lines(&mut self, input: &mut impl BufRead) -> io::Result<u64> {
        let mut end = self.parts.iter().map(|(length, _)| length).sum();
        loop {
            let mut part = Vec::new();
            input.take(PART_BYTES).read_to_end(&mut part)?;
            input.take(LINE_LIMIT as u64).read_until(b'\n', &mut part)?;
            let is_last = !part.ends_with(b"\n");
            part.truncate(memchr::memrchr(b'\n', &part).map_or(0, |at| at + 1));
            for reader in [&mut self.reader].into_iter().chain(&mut self.spare) {
                reader.read_on(&mut &part[..], end)?;
            }
            self.parts.extend((!part.is_empty()).then(|| (part.len() as u64, self.hasher.hash_one(&part))));
            end += part.len() as u64;
            if is_last {
                return Ok(end);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn shown(read: Result<Transcript, Error>) -> String {
        format!("{:?}", read.map_err(|error| error.to_string()))
    }

    #[test]
    fn however_a_session_grows_or_is_rewritten_it_reads_as_it_does_whole() {
        let (mut random, folder) = (fastrand::Rng::with_seed(3), tempfile::tempdir().unwrap());
        let (path, mut followed) = (folder.path().join("session.jsonl"), std::collections::BTreeSet::new());
        let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/transcripts");
        let mut following = Following::default();
        let logs_of = |client| crate::transcript::logs_in(&Path::new(fixtures).join(client));
        for fixture in ["", "codex", "gemini"].into_iter().flat_map(logs_of) {
            let mut bytes = fs::read(&fixture).unwrap();
            let mut ends: Vec<usize> = (0..12).map(|_| random.usize(..bytes.len())).chain([bytes.len()]).collect();
            ends.sort();
            for end in ends {
                if random.u8(..4) == 0 {
                    bytes[random.usize(..=end / 2)] = b'"';
                }
                if random.bool() {
                    following.prepare();
                }
                fs::write(&path, &bytes[..end]).unwrap();
                let whole = Transcript::open(&path);
                let name = whole.as_ref().ok().map(|it| it.registration().name);
                assert_eq!(shown(following.open(&path)), shown(whole), "{fixture:?} up to {end}");
                followed.extend(name.filter(|_| following.0.as_ref().is_some_and(|it| it.parts.len() > 1)));
            }
        }
        assert_eq!(Vec::from_iter(followed), ["Claude Code", "Codex"]);
    }
}
