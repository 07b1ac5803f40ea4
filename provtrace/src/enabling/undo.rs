//! What a file was before `enable`, so that `disable` can put back the very bytes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::record::Bytes;
use crate::record::store::Store;

#[derive(Default, Serialize, Deserialize)]
pub struct Undo {
    /// `None` if there was no such file.
    pub before: Option<String>,
    /// The folders that were made for it, innermost first.
    pub made: Vec<Bytes>,
    /// The digest of what `enable` left.
    after: String,
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// In the user's private folder, since settings may hold secrets.
fn place(file: &Path) -> Result<PathBuf> {
    Ok(Store::of_user()?.part("settings")?.join(digest(file.as_os_str().as_encoded_bytes())))
}

impl Undo {
    pub fn of(file: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(place(file).ok()?).ok()?).ok()
    }

    /// Whether nobody has changed the file since.
    pub fn fits(&self, text: &str) -> bool {
        self.after == digest(text.as_bytes())
    }

    pub fn keep(file: &Path, before: Option<String>, made: Vec<Bytes>, after: &str) -> Result<()> {
        Ok(fs::write(place(file)?, serde_json::to_vec(&Self { before, made, after: digest(after.as_bytes()) })?)?)
    }

    pub fn forget(file: &Path) {
        let _ = place(file).map(fs::remove_file);
    }
}
