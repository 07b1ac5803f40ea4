//! Copies of a run's transcripts, kept beside its record so that the two can travel together.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::{Disk, ReadBack};
use crate::graph::Graph;
use crate::transcript::Transcript;

/// The folder `RECORD.transcripts`. Each file lies under its original path, so a session still finds its subagents.
pub struct Copies(PathBuf);

impl Copies {
    pub fn beside(record: &Path) -> std::io::Result<Self> {
        let mut folder = std::path::absolute(record)?.into_os_string();
        folder.push(".transcripts");
        Ok(Self(folder.into()))
    }

    /// The copy of a file if there is one, else the file. A copy from before the run's end, such as that of a session
    /// that was since resumed, yields to the file.
    pub fn or_original(&self, file: &Path, graph: &Graph) -> PathBuf {
        let copy = self.place_of(file);
        let is_stale = || file.is_file() && Disk.changed_at(&copy).is_some_and(|at| graph.steady(at) < graph.last);
        if copy.is_file() && !is_stale() { copy } else { file.to_owned() }
    }

    pub fn keep(&self, transcripts: &[Transcript]) -> Result<()> {
        for transcript in transcripts {
            // A subagent's role, and a database's latest rows.
            let companions =
                transcript.files.iter().flat_map(|it| ["meta.json", "db-wal"].map(|end| it.with_extension(end)));
            let companions = companions.filter(|it| it.is_file()).chain(transcript.side_files());
            for file in companions.chain(transcript.files.iter().cloned()) {
                let copy = self.place_of(&file);
                let folder = DirBuilder::new().recursive(true).mode(0o700).create(copy.parent().unwrap_or(&self.0));
                folder
                    .and_then(|()| fs::copy(&file, &copy))
                    .with_context(|| format!("cannot copy {} to {}", file.display(), self.0.display()))?;
            }
        }
        Ok(())
    }

    fn place_of(&self, file: &Path) -> PathBuf {
        self.0.join(file.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    }
}
