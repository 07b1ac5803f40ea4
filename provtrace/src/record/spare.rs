//! A nameless copy of a live record. The command runs as the record's owner, so it can harm the record, but it has no
//! path to the copy.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Seek};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{Header, Problem, Tail, Writer};

const CHUNK: usize = 256 << 10;

pub struct Spare {
    copy: File,
    /// Held open, so that no other file can take its inode number.
    record: File,
    path: PathBuf,
}

/// What had become of a record, and where it is now.
pub struct Mended {
    pub harm: &'static str,
    pub path: PathBuf,
    /// The new name of a file that stood in the record's place.
    pub displaced: Option<PathBuf>,
}

impl Spare {
    /// Starts the copy with the header, on the record's own file system. `Writer::keep_spare` continues it.
    pub fn create(header: &Header) -> io::Result<Self> {
        let path = header.path.as_path().to_owned();
        let copy = tempfile::tempfile_in(folder_of(&path))?;
        Writer::create(&copy, header)?;
        Ok(Self { copy, record: File::open(&path)?, path })
    }

    pub fn tail(&self) -> Result<Tail, Problem> {
        (&self.copy).rewind()?;
        Tail::open(self.copy.try_clone()?)
    }

    /// Restores the record unless it is in its place and as it was written.
    pub fn mend(&self, is_closed: bool) -> io::Result<Option<Mended>> {
        let (ours, found) = (self.record.metadata()?, self.path.symlink_metadata().ok());
        let is_taken = found.as_ref().is_some_and(|it| (it.dev(), it.ino()) != (ours.dev(), ours.ino()));
        let harm = match found {
            Some(_) if is_taken => "replaced",
            Some(found) if found.mode() & 0o400 == 0 => "made unreadable",
            Some(_) if self.agrees(is_closed)? => return Ok(None),
            Some(_) => "altered",
            None if ours.nlink() == 0 => "removed",
            None => "moved",
        };
        let (path, displaced) = match self.put_back(is_taken) {
            Ok(displaced) => (self.path.clone(), displaced),
            Err(_) => (self.copy_into(&std::env::temp_dir())?.keep()?.1, None),
        };
        Ok(Some(Mended { harm, path, displaced }))
    }

    /// The record is written first, so one whose writer died may be the longer.
    fn agrees(&self, is_closed: bool) -> io::Result<bool> {
        let (length, found) = (self.copy.metadata()?.len(), self.record.metadata()?.len());
        if found < length || (is_closed && found > length) {
            return Ok(false);
        }
        let (mut ours, mut theirs) = (vec![0; CHUNK], vec![0; CHUNK]);
        for offset in (0..length).step_by(CHUNK) {
            let size = (length - offset).min(CHUNK as u64) as usize;
            self.copy.read_exact_at(&mut ours[..size], offset)?;
            if self.record.read_exact_at(&mut theirs[..size], offset).is_err() || ours[..size] != theirs[..size] {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn put_back(&self, is_taken: bool) -> io::Result<Option<PathBuf>> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder_of(&self.path))?;
        let restored = self.copy_into(folder_of(&self.path))?;
        let displaced = is_taken.then(|| self.set_aside()).transpose()?;
        restored.persist(&self.path)?;
        Ok(displaced)
    }

    /// It may be a forgery, which `check` must not find, or the user's only copy of something.
    fn set_aside(&self) -> io::Result<PathBuf> {
        let named = |number: u32| {
            let mut name = self.path.clone().into_os_string();
            name.push(format!(".displaced-{number}"));
            PathBuf::from(name)
        };
        let free = (1..1000).map(named).find(|name| name.symlink_metadata().is_err());
        let free = free.ok_or(io::ErrorKind::AlreadyExists)?;
        fs::rename(&self.path, &free).map(|()| free)
    }

    fn copy_into(&self, folder: &Path) -> io::Result<NamedTempFile> {
        let mut file = tempfile::Builder::new().prefix("restored-").suffix(".provtrace").tempfile_in(folder)?;
        (&self.copy).rewind()?;
        io::copy(&mut &self.copy, file.as_file_mut())?;
        Ok(file)
    }
}

impl AsFd for Spare {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.copy.as_fd()
    }
}

fn folder_of(record: &Path) -> &Path {
    record.parent().unwrap_or(Path::new("/"))
}
