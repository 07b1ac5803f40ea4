//! Changes one client's file, whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::command::MARK;
use super::entries;
use super::undo::Undo;
use crate::clients::{HookForm, Hooks};
use crate::input;
use crate::record::Bytes;

const SETTINGS_LIMIT: u64 = 4 << 20;
const HOOKS_OFF: &str = r#""disableAllHooks":true"#;

/// The file in which a client looks for hooks.
pub struct Target {
    pub path: PathBuf,
    form: &'static HookForm,
}

/// A file's text, or `None` where there is no file.
pub struct Change {
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    pub fn turns_hooks_off(&self) -> bool {
        self.after.as_deref().is_some_and(|text| text.split_whitespace().collect::<String>().contains(HOOKS_OFF))
    }
}

impl Target {
    /// The user's own, or that of a workspace.
    pub fn of(hooks: &'static Hooks, workspace: Option<&Path>) -> Self {
        Self {
            path: workspace
                .map_or_else(|| (hooks.folder)().join(hooks.users_file), |top| top.join(hooks.projects_file)),
            form: &hooks.form,
        }
    }

    pub fn is_ours_alone(&self) -> bool {
        matches!(self.form, HookForm::File(_))
    }

    /// The hook's options, and whatever follows them, if the file has it.
    pub fn options(&self) -> Option<String> {
        Some(self.read().ok()??.split_once(MARK)?.1.split('|').next()?.to_owned())
    }

    pub fn enable(&self, command: &str) -> Result<Change> {
        let change = || {
            let (before, undo) = (self.read()?, Undo::of(&self.path));
            let bare = before.as_deref().map(|text| self.bare(text, undo.as_ref())).transpose()?.flatten();
            let after = match *self.form {
                HookForm::Entries { events, timeout } => keeping_mark(bare.as_deref().unwrap_or_default(), |text| {
                    entries::with(text, events, command, timeout)
                })?,
                HookForm::File(text) => {
                    ensure!(bare.is_none(), "it is there already, and `enable` did not write it");
                    text(command)
                }
            };
            // The client may have laid the file out anew, with the same entries.
            if before.as_ref().is_some_and(|before| *before == after || is_same_json(before, &after)) {
                return Ok(Change { after: before.clone(), before });
            }
            let missing = self.path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Bytes::from);
            let made = missing.chain(undo.into_iter().flat_map(|undo| undo.made)).collect();
            self.write(&after)?;
            // Without it, `disable` still takes the entries out.
            let _ = Undo::keep(&self.path, bare, made, &after);
            Ok(Change { before, after: Some(after) })
        };
        change().with_context(|| self.refusal())
    }

    pub fn disable(&self) -> Result<Change> {
        let change = || -> Result<Change> {
            let before = self.read()?;
            let Some(text) = before.as_deref().filter(|text| text.contains(MARK)) else {
                return Ok(Change { after: before.clone(), before });
            };
            let undo = Undo::of(&self.path);
            let after = self.bare(text, undo.as_ref())?;
            after.as_deref().map_or_else(|| Ok(fs::remove_file(&self.path)?), |text| self.write(text))?;
            // One that has gained a file stays.
            undo.iter().flat_map(|undo| &undo.made).for_each(|folder| drop(fs::remove_dir(folder.as_path())));
            Undo::forget(&self.path);
            Ok(Change { before, after })
        };
        change().with_context(|| self.refusal())
    }

    /// What the file would be had it never been enabled.
    fn bare(&self, text: &str, undo: Option<&Undo>) -> Result<Option<String>> {
        Ok(match undo.filter(|undo| undo.fits(text)) {
            _ if !text.contains(MARK) => Some(text.to_owned()),
            Some(undo) => undo.before.clone(),
            None if self.is_ours_alone() => None,
            None => Some(keeping_mark(text, entries::without)?),
        })
    }

    fn read(&self) -> Result<Option<String>> {
        match self.path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            found => ensure!(found?.is_file(), "it is not a regular file"),
        }
        let bytes = input::read_at_most(fs::File::open(&self.path)?, SETTINGS_LIMIT)?;
        Ok(Some(String::from_utf8(bytes).context("it is not UTF-8 text")?))
    }

    /// A running client never sees half of it. A link, as to a repository of dotfiles, stays a link.
    fn write(&self, text: &str) -> Result<()> {
        ensure!(self.path.exists() || !self.path.is_symlink(), "it is a link that leads nowhere");
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let (folder, mode) = (path.parent().unwrap_or(&path), path.metadata().map(|it| it.permissions()).ok());
        ensure!(mode.as_ref().is_none_or(|mode| !mode.readonly()), "it is read-only");
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o600)).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        mode.map(|mode| file.as_file().set_permissions(mode)).transpose()?;
        file.as_file().sync_all()?;
        Ok(file.persist(path).map(drop)?)
    }

    fn refusal(&self) -> String {
        format!("{} is left as it was", self.path.display())
    }
}

/// Edits the text after any byte order mark.
fn keeping_mark(text: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let rest = input::decode(text.as_bytes())?;
    Ok([&text[..text.len() - rest.len()], &edit(&rest)?].concat())
}

fn is_same_json(one: &str, other: &str) -> bool {
    let value = |text| serde_json::from_str::<serde_json::Value>(text).ok();
    value(one).is_some_and(|one| value(other) == Some(one))
}
