//! Finds a run's transcripts among the files that its tree wrote, and the processes that wrote them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::join::recorded_span;
use super::{Evidence, is_mutation};
use crate::clients::{CLIENTS, Registration, database_owning, started_as};
use crate::graph::{Access, Graph, Image, ProcessId, Touch};
use crate::record::{Gap, Method};
use crate::text::printable;
use crate::transcript::{Error, Role, Transcript};
use crate::words::programs::UNREAD_AGENTS;

const UNREADABLE: &str = "transcript_unreadable";

#[derive(Default)]
pub struct Discovered {
    pub transcripts: Vec<Transcript>,
    /// One for each session whose file can no longer be read.
    pub gaps: Vec<Gap>,
}

pub fn discover(graph: &Graph) -> Discovered {
    discover_at(graph, &Path::to_owned)
}

/// `locate` says where a file that the run wrote is now.
pub fn discover_at(graph: &Graph, locate: &dyn Fn(&Path) -> PathBuf) -> Discovered {
    let mut written: Vec<_> = graph
        .mutated_paths()
        .filter(|(_, history)| Role::of(&history.path) == Some(Role::Session))
        .filter_map(|(id, history)| Some((graph.touches_of(id).find(|touch| is_mutation(touch))?.at, history)))
        .filter(|(_, history)| history.version_at(graph.last).is_some() || database_owning(&history.path).is_some())
        .collect();
    written.sort_by_key(|(at, _)| *at);

    let mut found = Discovered::default();
    // One database holds the sessions of every project.
    let is_here = |folder: &Path| {
        folder.starts_with(graph.workspace()) || graph.processes().any(|(_, process)| process.image.cwd == folder)
    };
    for (at, history) in written {
        // It may be a subagent's, read with its session.
        let file = locate(database_owning(&history.path).as_deref().unwrap_or(&history.path));
        if found.transcripts.iter().any(|transcript| transcript.files.contains(&file)) {
            continue;
        }
        match Transcript::open_all(&file, graph.header.started, &is_here) {
            Ok(transcripts) => {
                for transcript in transcripts.into_iter().rev() {
                    // The tree may also copy a transcript, this run's or an old one.
                    let is_copy = transcript.session.is_some()
                        && found.transcripts.iter().any(|other| other.session == transcript.session);
                    if !is_copy && overlaps(graph, &transcript) && !is_another_workspaces(graph, &transcript) {
                        found.transcripts.push(transcript);
                    }
                }
            }
            Err(error) if is_named_like_a_session(&history.path) && !matches!(error, Error::Empty { .. }) => {
                let (kind, detail) = (UNREADABLE.to_owned(), error.to_string());
                found.gaps.push(Gap { kind, detail, count: 1, from: at, to: graph.last });
            }
            Err(_) => {}
        }
    }
    found
}

impl Evidence<'_> {
    /// One sentence for each sign of a session that was not read.
    pub(crate) fn unread_sessions(&self) -> Vec<String> {
        let gaps = self.graph.gaps.iter().filter(|gap| gap.kind == UNREADABLE);
        let mut notices: Vec<String> =
            gaps.map(|gap| format!("A session was not checked: {}.", printable(&gap.detail))).collect();
        if notices.is_empty() && self.transcripts.is_empty() {
            let client = self.graph.processes().find(|(_, it)| it.execed && is_named_like_an_agent(&it.image));
            notices.extend(client.map(|(id, process)| {
                let hint = names_of(&process.image).find_map(client_named).map_or("", |client| client.if_silent);
                let name = self.program(id);
                format!("`{name}` wrote no transcript of a known form, so nothing that it said was checked.{hint}")
            }));
        }
        notices
    }
}

fn overlaps(graph: &Graph, transcript: &Transcript) -> bool {
    let messages = transcript.messages.iter().map(|message| message.at);
    let mut times = messages.chain(transcript.calls.iter().map(|call| call.at)).chain(transcript.turns.iter().copied());
    times.any(|at| recorded_span(graph).contains(&graph.steady(at)))
}

/// A client that serves several workspaces is attached to once for each.
fn is_another_workspaces(graph: &Graph, transcript: &Transcript) -> bool {
    let is_here = |folder: &Path| {
        folder.starts_with(graph.workspace()) || folder.canonicalize().is_ok_and(|it| it.starts_with(graph.workspace()))
    };
    let of_calls = transcript.calls.iter().map(|call| call.cwd.as_deref());
    let mut folders = transcript.messages.iter().map(|it| it.cwd.as_deref()).chain(of_calls).flatten().peekable();
    graph.header.method() == Method::Attached && folders.peek().is_some() && !folders.any(is_here)
}

fn is_named_like_a_session(path: &Path) -> bool {
    CLIENTS.iter().any(|client| (client.role_of)(path).is_some() && (client.is_surely_own)(path))
}

/// The processes that wrote the transcripts.
pub(super) fn clients(graph: &Graph, transcripts: &[Transcript]) -> HashSet<ProcessId> {
    // A transcript that the user names may be a copy, so the file's name is enough.
    let names: HashSet<_> =
        transcripts.iter().flat_map(|each| &each.files).filter_map(|file| file.file_name()).collect();
    let mut clients = HashSet::default();
    let mut first_writes: HashMap<_, Vec<&Touch>> = HashMap::default();
    for (id, history) in graph.mutated_paths() {
        let database =
            history.path.extension().filter(|end| *end == "db-wal").and_then(|_| database_owning(&history.path));
        if let Some(&name) = database.as_deref().unwrap_or(&history.path).file_name().and_then(|name| names.get(name)) {
            first_writes.entry(name).or_default().extend(graph.mutations_of(id).find(|t| t.access == Access::Wrote));
        }
    }
    for firsts in first_writes.values() {
        let Some(first) = firsts.iter().min_by_key(|touch| touch.at) else { continue };
        let is_same_file = |other: &&&Touch| graph[other.path].path.parent() == graph[first.path].path.parent();
        let writers = firsts.iter().filter(is_same_file).flat_map(|each| graph.writers_of(each.path));
        // A resumed session has several writers, but a tool that appends to the transcript is no client.
        let is_client = |id: &ProcessId| graph[*id].image.exe == graph[first.process].image.exe;
        clients.extend(writers.filter(is_client));
    }
    if clients.is_empty() && !transcripts.is_empty() {
        // The user may be called as a client is.
        let home = graph.header.home.as_path();
        let runs_client =
            |exe: &Path| exe.strip_prefix(home).unwrap_or(exe).iter().any(|it| client_named(it).is_some());
        let named = graph.processes().find(|(_, process)| process.execed && runs_client(&process.image.exe));
        clients.extend(named.or(graph.processes().next()).map(|(id, _)| id));
    }
    clients
}

/// The script that started a client as its child. It reads settings, `.env` among them, for the client.
pub(super) fn launcher(graph: &Graph, client: ProcessId) -> Option<ProcessId> {
    let mut ancestors = std::iter::successors(graph[client].parent, |&id| graph[id].parent);
    let parent = ancestors.find(|&id| graph[id].execed)?;
    let image = &graph[parent].image;
    let script = Path::new(image.argv.iter().skip(1).find(|word| !word.as_encoded_bytes().starts_with(b"-"))?);
    (image.exe.ends_with("node") && script.file_stem().and_then(OsStr::to_str).and_then(started_as).is_some())
        .then_some(parent)
}

/// Whether a file's name is a program's, perhaps with a version, a platform or an extension.
fn is_called(name: &OsStr, programs: &str) -> bool {
    let is_it = |program: &str| name.as_encoded_bytes().strip_prefix(program.as_bytes());
    programs.split_whitespace().filter_map(is_it).any(|rest| !rest.first().is_some_and(u8::is_ascii_alphabetic))
}

fn client_named(name: &OsStr) -> Option<&'static Registration> {
    CLIENTS.iter().find(|client| is_called(name, client.programs))
}

fn names_of(image: &Image) -> impl Iterator<Item = &OsStr> {
    let is_interpreted = image.exe.ends_with("node");
    let script = image.argv.iter().skip(1).find(|word| !word.as_encoded_bytes().starts_with(b"-") && is_interpreted);
    let names = image.argv.first().into_iter().chain(script).map(Path::new).chain(image.script.as_deref());
    names.chain([image.exe.as_path()]).filter_map(Path::file_name)
}

pub(crate) fn is_named_like_a_client(image: &Image) -> bool {
    names_of(image).any(|name| client_named(name).is_some())
}

fn is_named_like_an_agent(image: &Image) -> bool {
    is_named_like_a_client(image) || names_of(image).any(|name| is_called(name, UNREAD_AGENTS))
}
