//! Copies of a run's transcripts, kept beside its record so that the two can travel together.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::transcript::Transcript;

/// The folder `RECORD.transcripts`. Each file lies under its original path, so a session still finds its subagents.
pub struct Copies(PathBuf);

impl Copies {
    pub fn beside(record: &Path) -> std::io::Result<Self> {
        let mut folder = std::path::absolute(record)?.into_os_string();
        folder.push(".transcripts");
        Ok(Self(folder.into()))
    }

    pub fn exist(&self) -> bool {
        self.0.is_dir()
    }

    /// The copy of a file if there is one, else the file.
    pub fn or_original(&self, file: &Path) -> PathBuf {
        Some(self.place_of(file)).filter(|copy| copy.is_file()).unwrap_or_else(|| file.to_owned())
    }

    pub fn keep(&self, transcripts: &[Transcript]) -> Result<()> {
        for file in transcripts.iter().flat_map(|transcript| &transcript.files) {
            // A subagent's role, and a database's latest rows.
            let companions = ["meta.json", "db-wal"].map(|extension| file.with_extension(extension));
            for file in companions.iter().filter(|it| it.is_file()).chain([file]) {
                let copy = self.place_of(file);
                let folder = DirBuilder::new().recursive(true).mode(0o700).create(copy.parent().unwrap_or(&self.0));
                folder
                    .and_then(|()| fs::copy(file, &copy))
                    .with_context(|| format!("cannot copy {} to {}", file.display(), self.0.display()))?;
            }
        }
        Ok(())
    }

    fn place_of(&self, file: &Path) -> PathBuf {
        self.0.join(file.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    }
}
