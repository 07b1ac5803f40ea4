//! The session whose turn ended last in a workspace. Enabled sessions overlap, and some are opened and never used,
//! so the one that began last need not be the one that the user means.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::store::{self, Kept, Store, workspace_mark};
use super::{Bytes, Method, Note, Record};
use crate::time::Time;

const PART: &str = "turns";

#[derive(Serialize, Deserialize)]
pub struct LastTurn {
    pub at: Time,
    pub record: Option<Bytes>,
    pub transcript: Option<Bytes>,
}

impl LastTurn {
    /// Also for the checkout that `workspace` is a worktree within, since the user started the client there.
    pub fn keep(&self, workspace: &Path) -> Result<()> {
        let is_worktree = workspace.join(".git").is_file();
        let around = workspace.ancestors().skip(1).find(|folder| is_worktree && folder.join(".git").exists());
        let (folder, text) = (Store::of_user()?.part(PART)?, serde_json::to_vec(self)?);
        Ok([workspace]
            .into_iter()
            .chain(around)
            .try_for_each(|it| fs::write(folder.join(workspace_mark(it)), &text))?)
    }

    fn of(workspace: &Path) -> Option<Self> {
        let note = Store::of_user().ok()?.folder().join(PART).join(workspace_mark(workspace));
        serde_json::from_slice(&fs::read(note).ok()?).ok()
    }

    /// Its record, unless a later one of those `kept`, newest first, was made by hand or has changed a file.
    pub(super) fn choose(kept: Vec<Kept>, workspace: &Path) -> Option<PathBuf> {
        let last = Self::of(workspace);
        let later = last.as_ref().and_then(|last| kept.iter().find(|it| last.is_overtaken_by(it)));
        let own = last.and_then(|last| Some(last.record?.as_path().to_owned())).filter(|record| record.is_file());
        later.map(|it| it.path.clone()).or(own).or_else(|| Some(kept.into_iter().next()?.path))
    }

    /// Its transcript, if it had no record and none is newer.
    pub fn unrecorded(workspace: &Path) -> Option<PathBuf> {
        let last = Self::of(workspace).filter(|last| last.record.is_none() && store::live(workspace).is_none())?;
        let is_overtaken = Store::of_user().ok()?.kept(Some(workspace)).ok()?.iter().any(|it| last.is_overtaken_by(it));
        Some(last.transcript?.as_path().to_owned()).filter(|path| !is_overtaken && path.is_file())
    }

    fn is_overtaken_by(&self, kept: &Kept) -> bool {
        let is_change = |note: &Note| matches!(note, Note::Measured { .. } | Note::Missing { .. });
        let has_worked = || Record::open(&kept.path).is_ok_and(|record| record.notes.iter().any(is_change));
        kept.header.as_ref().is_ok_and(|header| match header.method() {
            Method::Attached => header.started > self.at && has_worked(),
            _ => header.started > self.at,
        })
    }
}
