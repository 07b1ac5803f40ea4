//! Sessions in a workspace that came after its newest record.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::clients::CLIENTS;
use crate::evidence::{Disk, ReadBack};
use crate::graph::Graph;
use crate::record::store::Store;
use crate::text::command_line;
use crate::time::Time;
use crate::transcript::{Message, Role, Transcript};

/// Some clients keep all projects' sessions together, and only a file's rows tell whose it is.
const MOST_OPENED: usize = 8;
/// Codex's lie deepest, under a year, a month and a day.
const DEPTH: usize = 4;

/// A printable sentence that names the newest, if there is one.
pub fn newer_than(graph: &Graph) -> Option<String> {
    let workspace = graph.workspace();
    // An older record may have gone on for longer.
    let kept = Store::of_user().and_then(|store| store.kept(Some(workspace))).unwrap_or_default();
    let since = kept.iter().filter_map(|kept| Disk.modified_at(&kept.path)).fold(graph.end?.0, Time::max);
    let is_here = |folder: &Path| folder.starts_with(workspace);
    let is_newer = |message: &&Message| message.at > since && message.cwd.as_deref().is_some_and(is_here);
    let files = written_since(since, workspace).into_iter().take(MOST_OPENED);
    let mut transcripts = files.flat_map(|file| Transcript::open_all(&file, since, &is_here).unwrap_or_default());
    transcripts.find_map(|transcript| {
        Some(format!(
            "A newer {} session here, of {}, went unrecorded and is not judged. To judge its transcript alone: {}",
            transcript.registration().name,
            transcript.messages.iter().rfind(is_newer)?.at.local("%F %T"),
            command_line(
                ["provtrace".as_ref(), "check".as_ref(), "--transcript".as_ref(), transcript.path()],
                usize::MAX
            )
        ))
    })
}

/// Newest first.
fn written_since(since: Time, workspace: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for client in CLIENTS {
        let entries =
            (client.session_folders)(workspace).into_iter().flat_map(|top| WalkDir::new(top).max_depth(DEPTH));
        let files = entries.flatten().map(walkdir::DirEntry::into_path);
        let files = files.filter(|file| (client.role_of)(file) == Some(Role::Session));
        found.extend(files.filter_map(|file| Some((Disk.modified_at(&file).filter(|&at| at > since)?, file))));
    }
    found.sort();
    found.into_iter().rev().map(|(_, file)| file).collect()
}
