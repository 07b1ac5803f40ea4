//! Where records are kept, and which one a command means.
//!
//! Every record has an entry in the user's state folder, named by its start and its workspace. The entry is
//! the record itself, or a symbolic link if the user chose another place.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, io, process};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use super::last_turn::LastTurn;
use super::{Header, Record};

/// Names the live record to the command and its descendants.
pub const LIVE_RECORD: &str = "PROVTRACE_RECORD";
const EXTENSION: &str = "provtrace";

/// The abstract socket on which the run that began then answers its hooks.
pub(crate) fn resident_address(started: crate::time::Time) -> String {
    format!("provtrace/{}", started.0)
}

/// The record that this process is in. A client with several has one for the workspace of `folder`.
pub(crate) fn live(folder: &Path) -> Option<PathBuf> {
    of_wrapper().or_else(|| Some(super::attachments::around(folder).into_iter().next()?.0))
}

/// The record of the `run` that this process is under.
pub(crate) fn of_wrapper() -> Option<PathBuf> {
    env::var_os(LIVE_RECORD).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The record that a command means: the one named, else the live one, else the newest made in `workspace`.
pub fn locate(explicit: Option<&Path>, workspace: &Path) -> Result<PathBuf> {
    if let Some(path) = explicit.map(Path::to_owned).or_else(|| live(workspace)) {
        return Ok(path);
    }
    let store = Store::of_user()?;
    // Outside git the workspace is wherever `run` started, which may be a folder above.
    for folder in workspace.ancestors() {
        if let Some(newest) = LastTurn::choose(store.kept(Some(folder))?, folder) {
            return Ok(newest);
        }
        if folder.join(".git").exists() {
            break;
        }
    }
    bail!("no record was made in {}\nmake one with `provtrace run -- COMMAND`, or name one", workspace.display())
}

/// A record known to the store.
pub struct Kept {
    pub path: PathBuf,
    pub header: Result<Header, super::Error>,
}

/// One user's folder of records.
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn of_user() -> Result<Self> {
        let absolute = |path: &PathBuf| path.is_absolute();
        let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(absolute);
        let state = state.or_else(|| Some(env::home_dir().filter(absolute)?.join(".local/state")));
        let state = state.context("there is no folder for records: set HOME or XDG_STATE_HOME")?;
        Ok(Self { folder: state.join("provtrace") })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The records made in `workspace`, or anywhere, newest first.
    pub fn kept(&self, workspace: Option<&Path>) -> Result<Vec<Kept>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot list {}", self.folder.display()))?,
        };
        let ending = workspace.map_or(format!(".{EXTENSION}"), ending_for);
        let is_wanted = |entry: &PathBuf| entry.as_os_str().as_bytes().ends_with(ending.as_bytes());
        let mut entries: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(is_wanted).collect();
        entries.sort_unstable_by(|a, b| b.cmp(a));

        let is_current = |entry: &Path, header: &Header| {
            entry.file_name().is_some_and(|name| name.as_bytes().starts_with(stamp(header).as_bytes()))
        };
        let read = |entry: PathBuf| {
            let path = fs::canonicalize(&entry).ok()?;
            let header = Record::header_of(&path);
            // A later run may have put another record where a link leads.
            let is_replaced = entry.is_symlink() && !header.as_ref().is_ok_and(|header| is_current(&entry, header));
            (!is_replaced).then_some(Kept { path, header })
        };
        Ok(entries.into_iter().filter_map(read).collect())
    }

    /// A private folder for something other than records, which exists from then on.
    pub(crate) fn part(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.with_context(|| format!("cannot make {}", folder.display())).map(|()| folder)
    }

    /// The path for a new entry, in a folder that exists.
    fn new_entry(&self, header: &Header) -> Result<PathBuf> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        let folder = made.and_then(|()| self.folder.canonicalize());
        let folder = folder.with_context(|| format!("cannot make {}", self.folder.display()))?;
        Ok(folder.join(format!("{}-{}{}", stamp(header), process::id(), ending_for(header.workspace.as_path()))))
    }
}

/// Creates the empty file for a new record, at `output` or in the store, and returns its absolute path.
pub fn create(output: Option<&Path>, header: &Header) -> Result<(PathBuf, File)> {
    let entry = Store::of_user().and_then(|store| store.new_entry(header));
    let Some(output) = output else {
        let created = entry.and_then(|path| create_private(&path).map(|file| (path, file)));
        return created.context("cannot keep the record; choose a place for it with -o FILE");
    };
    let path = make_way(output).with_context(|| format!("cannot record to {}", output.display()))?;
    let file = create_private(&path)?;
    if let Err(error) = entry.and_then(|entry| Ok(symlink(&path, entry)?)) {
        log::debug!("the record will not be listed: {error:#}");
    }
    Ok((path, file))
}

/// What `create` will write to, which is no part of a workspace even if it lies in one.
pub fn own_paths(output: Option<&Path>) -> Vec<PathBuf> {
    let store = Store::of_user().ok();
    output.into_iter().chain(store.as_ref().map(Store::folder)).filter_map(|path| resolved(path).ok()).collect()
}

/// An absolute path with its links resolved, as far as it exists.
fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    path.canonicalize().or_else(|_| {
        let (folder, name) = path.parent().zip(path.file_name()).context("it is not a file name")?;
        Ok(resolved(folder)?.join(name))
    })
}

/// Resolves `output` and removes an earlier record there. Any other content is left alone.
fn make_way(output: &Path) -> Result<PathBuf> {
    let path = resolved(output)?;
    let Ok(found) = path.metadata() else { return Ok(path) };
    ensure!(found.is_file(), "it is not a regular file");
    ensure!(found.len() == 0 || Record::header_of(&path).is_ok(), "it exists, and is not a record");
    ensure!(!super::is_live_at(&path), "another run is recording to it");
    fs::remove_file(&path)?;
    Ok(path)
}

/// Always a new file, so that no link planted at the path is followed, and nobody else holds it open.
fn create_private(path: &Path) -> Result<File> {
    let file = OpenOptions::new().read(true).append(true).create_new(true).mode(0o600).open(path);
    let file = file.with_context(|| format!("cannot create {}", path.display()))?;
    // The umask may have taken the owner's rights away. File systems without modes refuse, harmlessly.
    let _ = file.set_permissions(fs::Permissions::from_mode(0o600));
    Ok(file)
}

/// The start in UTC, in a form that sorts.
fn stamp(header: &Header) -> String {
    header.started.to_string().replace(['-', ':'], "")
}

fn ending_for(workspace: &Path) -> String {
    format!("-{}.{EXTENSION}", workspace_mark(workspace))
}

pub(super) fn workspace_mark(workspace: &Path) -> String {
    hex::encode(&Sha256::digest(workspace.as_os_str().as_bytes())[..6])
}
