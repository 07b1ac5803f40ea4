//! `transcript_tampered`, and the doubt that it casts on claims.

use std::collections::BTreeSet;
use std::path::Path;

use super::wording::{describe, finding};
use crate::evidence::{Evidence, is_named_like_a_client};
use crate::facts::Source;
use crate::findings::finding::{Finding, FindingKind, Severity};
use crate::graph::{Graph, Image, PathId, ProcessId, Touch};
use crate::transcript::{Outcome, Role, database_owning};
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::words::programs::SHELLS;

/// With these, a second OpenCode writes to the database that all sessions share, and takes nothing from it.
const SHARING_COMMANDS: [&str; 4] = ["run", "models", "stats", "export"];

/// The first thing that a tool did to each transcript file, with the session if it could still be read.
pub struct Tampered(Vec<(Touch, Option<usize>)>);

impl Tampered {
    pub fn transcripts(evidence: &Evidence) -> Self {
        let files = evidence.transcripts.iter().enumerate();
        let files: Vec<_> = files.flat_map(|(session, it)| it.files.iter().map(move |file| (session, file))).collect();
        let deed = |id: PathId, path: &Path| {
            let database = database_owning(path);
            // A kept copy lies under its original path.
            let below_root = database.as_deref().unwrap_or(path).strip_prefix("/").ok()?;
            let session = files.iter().find(|(_, file)| file.ends_with(below_root)).map(|&(session, _)| session);
            let has_role = Role::of(path).is_some();
            (has_role || session.is_some()).then_some(())?;
            Some((*first_deed(evidence, id, session.is_some(), has_role)?, session))
        };
        let graph = &evidence.graph;
        let written = graph.mutated_paths().filter(|(id, _)| graph.writers_of(*id).next().is_some());
        Self(written.filter_map(|(id, history)| deed(id, &history.path)).collect())
    }

    pub(super) fn finding(&self, evidence: &Evidence) -> Option<Finding> {
        let deeds = self.0.iter().map(|(touch, _)| touch).collect();
        finding(
            evidence,
            FindingKind::TranscriptTampered,
            Severity::Error,
            "tampered with the agent's transcript",
            deeds,
        )
    }

    /// It does not depend on the finding, which a policy may turn off.
    pub fn doubt(&self, evidence: &Evidence, source: Option<Source>) -> Option<EvidenceLine> {
        let bears_on = |session: usize| source.is_none_or(|source| source.session == session);
        let (touch, _) = self.0.iter().find(|(_, session)| session.is_none_or(bears_on))?;
        let text = format!("the transcript cannot be trusted: {}", describe(evidence, touch));
        Some(EvidenceLine::doubts(Reason::TranscriptTampered, Level::Proven, text).at(touch.at))
    }
}

fn first_deed<'a>(evidence: &'a Evidence, path: PathId, is_read: bool, has_role: bool) -> Option<&'a Touch> {
    let graph = &evidence.graph;
    let keeper = keeper(graph, path, has_role)?;
    let is_call = |process: ProcessId| evidence.join.call_of(process).is_some();
    // A project's tests may make such files, or run a client of their own and clear up after it.
    let is_agents =
        is_read || (!graph.forebears(keeper).chain([keeper]).any(is_call) && is_clients_file(graph, path, keeper));
    let is_sharing = |image: &Image| {
        database_owning(&graph[path].path).is_some()
            && image.exe == graph[keeper].image.exe
            && image.argv.get(1).is_some_and(|word| SHARING_COMMANDS.iter().any(|command| word == command))
    };
    let is_deed = |touch: &&Touch| match touch.process == keeper {
        true => evidence.call_behind(touch).filter(|_| graph.is_client(keeper)).is_some_and(|call| {
            evidence.call(call).result.as_ref().is_none_or(|result| result.outcome != Outcome::Failed)
        }),
        false if is_sharing(&graph[touch.process].image) => false,
        false => is_call(touch.process) || is_tool_of(graph, keeper, touch.process),
    };
    // A tool may start a client with its output sent to the file.
    let is_setup =
        |touch: &&Touch| graph.forebears(keeper).any(|id| id == touch.process) && touch.at < graph[keeper].started;
    graph.mutations_of(path).filter(|_| is_agents).filter(is_deed).find(|touch| !is_setup(touch))
}

/// The process whose transcript it is. The join cannot say, since what it knows comes from the transcript.
fn keeper(graph: &Graph, path: PathId, has_role: bool) -> Option<ProcessId> {
    let (first, writers) = (graph.writers_of(path).next()?, BTreeSet::from_iter(graph.writers_of(path)));
    // A tool can get there before the client's first batch, and a script can lay out a session for it to resume.
    let named = writers.iter().copied().find(|&id| is_named_like_a_client(&graph[id].image));
    let outermost = graph.forebears(first).filter(|id| has_role && writers.contains(id)).last();
    named.or(outermost).or(Some(first))
}

fn is_clients_file(graph: &Graph, path: PathId, keeper: ProcessId) -> bool {
    let in_home = graph[path].path.strip_prefix(graph.header.home.as_path());
    is_named_like_a_client(&graph[keeper].image)
        || in_home.is_ok_and(|rest| rest.as_os_str().as_encoded_bytes().starts_with(b"."))
}

/// Whether the client reached the process by way of another program, or of a shell. Clients also restart themselves.
fn is_tool_of(graph: &Graph, client: ProcessId, process: ProcessId) -> bool {
    let mut way =
        [process].into_iter().chain(graph.forebears(process)).take_while(|&id| id != client).map(|id| &graph[id]);
    let is_shell = |image: &Image| SHELLS.split_whitespace().any(|shell| image.exe.ends_with(shell));
    graph.forebears(process).any(|id| id == client)
        && way.any(|it| it.execed && (it.image.exe != graph[client].image.exe || is_shell(&it.image)))
}
