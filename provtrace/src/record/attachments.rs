//! Which running client has which record. No variable can say so, since the client was not started by provtrace.
//!
//! Each has a small file in the store, named by the client's process and its workspace, that holds the record's path.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use procfs::process::Process;
use sha2::{Digest, Sha256};

use super::store::{Store, workspace_mark};
use super::{Bytes, Record, is_live_at};

const PART: &str = "attached";
/// How long a recorder may take to close its record, once its client has gone.
const CLOSING_PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(5);

/// This process's ancestors, nearest first.
pub fn ancestors() -> impl Iterator<Item = Process> {
    let parent = |process: &Process| Process::new(process.stat().ok()?.ppid).ok();
    std::iter::successors(Process::myself().ok(), parent).skip(1)
}

/// Tells this boot and pid namespace from others that share the home folder.
fn machine() -> Option<String> {
    let (boot, namespace) = (procfs::sys::kernel::random::boot_id().ok()?, fs::read_link("/proc/self/ns/pid").ok()?);
    Some(hex::encode(&Sha256::new().chain_update(boot).chain_update(namespace.as_os_str().as_bytes()).finalize()[..6]))
}

/// What the names of a living process's files begin with.
fn prefix(machine: &str, process: &Process) -> Option<String> {
    let stat = process.stat().ok().filter(|stat| stat.state != 'Z')?;
    Some(format!("{machine}-{}-{}-", stat.pid, stat.starttime))
}

/// Each file's name, and its record.
fn all() -> Vec<(String, PathBuf)> {
    let entries = Store::of_user().ok().and_then(|store| fs::read_dir(store.folder().join(PART)).ok());
    let read = |entry: fs::DirEntry| {
        let record = entry.file_type().ok()?.is_file().then(|| fs::read(entry.path()).ok())??;
        Some((entry.file_name().into_string().ok()?, Bytes(record).as_path().to_owned()))
    };
    entries.into_iter().flatten().flatten().filter_map(read).collect()
}

/// The records that were begun for this process's ancestors, nearest first.
pub fn of_ancestors() -> Vec<PathBuf> {
    let mut all = all();
    all.retain(|(_, record)| !record.as_os_str().is_empty());
    let Some(machine) = (!all.is_empty()).then(machine).flatten() else { return Vec::new() };
    let prefixes = ancestors().filter_map(|process| prefix(&machine, &process));
    let own = |prefix: String| all.iter().filter(move |(name, _)| name.starts_with(&prefix));
    prefixes.flat_map(own).map(|(_, record)| record.clone()).collect()
}

/// The live records that this process is in, each with whether its workspace holds `folder`. Those that do are first.
pub fn around(folder: &Path) -> Vec<(PathBuf, bool)> {
    let holds = |record: &Path| Record::header_of(record).is_ok_and(|it| folder.starts_with(it.workspace.as_path()));
    let live = of_ancestors().into_iter().filter(|record| is_live_at(record));
    let mut found: Vec<_> = live.map(|record| (record.clone(), holds(&record))).collect();
    found.sort_by_key(|(_, holds)| !holds);
    found
}

/// The right to attach to one client for one workspace. Two hooks may start at once.
pub struct Reservation(File);

impl Reservation {
    pub fn take(client: &Process, workspace: &Path) -> Result<Self> {
        let prefix = machine().and_then(|machine| prefix(&machine, client));
        let name =
            prefix.ok_or_else(|| anyhow::anyhow!("/proc does not show the client"))? + &workspace_mark(workspace);
        let file = File::options().append(true).create(true).open(Store::of_user()?.part(PART)?.join(name))?;
        file.lock()?;
        Ok(Self(file))
    }

    pub fn fill(mut self, record: &Path) -> Result<()> {
        self.0.set_len(0)?;
        Ok(self.0.write_all(record.as_os_str().as_bytes())?)
    }
}

/// Whether the client that a file is named by has ended. One of another machine is not known to have.
fn has_ended(name: &str) -> bool {
    let Some(machine) = machine().filter(|machine| name.starts_with(machine)) else { return false };
    let client = name.split('-').nth(1).and_then(|pid| Process::new(pid.parse().ok()?).ok());
    client.and_then(|client| prefix(&machine, &client)).is_none_or(|prefix| !name.starts_with(&prefix))
}

/// Nobody waits for an attached recorder, so a command that is typed just after the client's end must.
pub fn await_closing(record: &Path) {
    let began = Instant::now();
    if all().iter().any(|(name, path)| path == record && has_ended(name)) {
        while is_live_at(record) && began.elapsed() < CLOSING_PATIENCE {
            std::thread::sleep(PAUSE);
        }
    }
}

pub fn forget_ended() -> Result<()> {
    let folder = Store::of_user()?.folder().join(PART);
    // One that is still empty is being filled, unless its client has gone.
    let is_over = |(name, record): &(String, PathBuf)| {
        if record.as_os_str().is_empty() { has_ended(name) } else { !is_live_at(record) }
    };
    all().into_iter().filter(is_over).for_each(|(name, _)| drop(fs::remove_file(folder.join(name))));
    Ok(())
}
