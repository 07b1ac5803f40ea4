//! The attempts that the kernel saw.

use foldhash::HashSet;

use super::attempt::{Attempt, Ending, is_hash, is_same_commit};
use super::request::Request;
use super::{printed, reflog};
use crate::evidence::{Actor, Program};
use crate::facts::{Fact, Facts, Witness};
use crate::graph::{Access, ProcessId, Touch};
use crate::shell::Preamble;
use crate::statements::GitAction;
use crate::time::Time;
use crate::words::among;
use crate::words::programs::ELEVATORS;

/// What a command and its children stored in any repository.
#[derive(Default)]
pub(super) struct Stored {
    pub objects: Vec<String>,
    refs: Vec<String>,
    /// A detached `HEAD` or a reftable, which names no ref.
    has_moved_unnamed: bool,
}

impl Facts<'_> {
    pub(super) fn recorded_attempts(&self) -> Vec<Fact<Attempt>> {
        let graph = &self.evidence.graph;
        let mut found: Vec<Fact<Attempt>> = Vec::new();
        let mut outer = HashSet::default();
        let may_ask =
            |program: &Program| Request::is_program(&program.first_word.to_string_lossy()) || elevates(program);
        for id in self.own_programs(self.evidence.commands.by_program(may_ask)) {
            let Some(request) = self.request_of(id) else { continue };
            // A pull runs a merge, and a rebase commits.
            let is_push = request.action == GitAction::Push;
            if is_push || !graph.forebears(id).any(|above| outer.contains(&above)) {
                outer.extend((!is_push).then_some(id));
                found.push(Fact {
                    what: self.attempt_by(id, request),
                    at: graph[id].started,
                    witness: Witness::Kernel(id),
                });
            }
        }
        found
    }

    /// The programs that were started for the agent, other than by test suites, which make repositories of their own.
    pub(super) fn own_programs(&self, is_wanted: impl Fn(ProcessId) -> bool) -> impl Iterator<Item = ProcessId> {
        let (evidence, graph) = (self.evidence, &self.evidence.graph);
        let mut testing: HashSet<ProcessId> = evidence.test_runs(Time::MAX).iter().map(|run| run.process).collect();
        graph.processes().filter_map(move |(id, process)| {
            testing.extend(process.parent.filter(|parent| testing.contains(parent)).map(|_| id));
            let is_clients = matches!(evidence.join.actor(id), Actor::Client | Actor::Helper);
            (process.execed && is_wanted(id) && !is_clients && !testing.contains(&id)).then_some(id)
        })
    }

    /// Of `sudo git commit` only sudo is seen, and it ends as git does.
    fn request_of(&self, id: ProcessId) -> Option<Request> {
        let process = &self.evidence.graph[id];
        let words: Vec<String> = process.image.argv.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let is_unfollowed = process.children.is_empty() && self.is_unfollowed(id);
        Request::of(&words[if is_unfollowed { Preamble::of(&words).length } else { 0 }..])
    }

    pub(super) fn is_unfollowed(&self, id: ProcessId) -> bool {
        elevates(self.evidence.commands.program(id))
    }

    fn attempt_by(&self, id: ProcessId, request: Request) -> Attempt {
        let (evidence, process) = (self.evidence, &self.evidence.graph[id]);
        let ending = match process.status {
            None => Ending::Running,
            Some(status) if status.is_success() => Ending::Succeeded,
            Some(_) if process.broken_pipe.is_some() => Ending::Cut,
            Some(_) => Ending::Failed,
        };
        let history = self.history_at(&process.image.cwd.join(&request.folder));
        let shown = format!("`{}`", evidence.command_line(id));
        let mut attempt = Attempt::new(request, shown, ending, process.ended.unwrap_or(Time::MAX));
        let output = evidence.join.call_of(id).and_then(|call| evidence.output(call)).unwrap_or_default();
        let (stored, during) = (self.stored_by(id), process.started..=attempt.ended);
        let is_watched = !self.is_unfollowed(id) && !attempt.request.is_on_forge;
        let has_moved = stored.has_moved_unnamed || !stored.refs.is_empty();
        match attempt.request.action {
            GitAction::Push => {
                stored.refs.iter().filter_map(|name| reflog::update_of(name)).for_each(|it| attempt.note(it));
                // The call may hold other pushes, whose lines are not this one's.
                let tracks = |remote: &str| history.as_ref().is_some_and(|history| history.tracks(remote));
                let leaves_mark = is_watched && tracks(attempt.request.operands.first().map_or("origin", |it| it));
                for update in printed::updates(output.printed()) {
                    if !leaves_mark || update.is_tag || attempt.updates.iter().any(|it| it.name == update.name) {
                        attempt.note(update);
                    }
                }
                history
                    .iter()
                    .filter(|_| has_moved || !is_watched)
                    .for_each(|it| reflog::add_updates(&mut attempt, it, &during));
                let is_tag = |name: &String| {
                    let full = history.as_ref().and_then(|history| history.full_name(name));
                    name.contains("refs/") || full.is_some_and(|full| full.starts_with("refs/tags/"))
                };
                let may_be_unmarked = attempt.request.sends_tags || attempt.request.operands.iter().any(is_tag);
                attempt.is_idle = attempt.updates.is_empty()
                    && (printed::is_idle("push", output.printed()) || (leaves_mark && !has_moved && !may_be_unmarked));
            }
            GitAction::Commit | GitAction::Merge => {
                let branch = stored.refs.iter().find_map(|name| name.strip_prefix("refs/heads/"));
                attempt.branch = branch.map(str::to_owned);
                match &history {
                    Some(history) if is_watched => {
                        stored.objects.iter().for_each(|hash| reflog::add_commit(&mut attempt, history, hash));
                    }
                    Some(history) if ending == Ending::Succeeded => reflog::add_by_time(&mut attempt, history, &during),
                    _ => {}
                }
                // An object may as well be a tree, so something must also call it a commit.
                let said = printed::new_commits(output.printed()).into_iter().map(|commit| commit.hash.to_owned());
                let head = evidence.join.call_of(id).and_then(|call| self.head_shown_after(call, 0));
                for hash in said.chain(head.map(|head| head.hash)) {
                    let object = stored.objects.iter().find(|object| is_same_commit(object, &hash));
                    attempt.commits.extend(object.filter(|_| attempt.commit_named(&hash).is_none()).cloned());
                }
                let is_said_idle = printed::is_idle(&attempt.request.subcommand, output.printed());
                attempt.is_idle = if is_watched { !has_moved } else { is_said_idle };
            }
            GitAction::Branch | GitAction::Tag => {}
        }
        Attempt { history, ..attempt }
    }

    pub(super) fn stored_by(&self, id: ProcessId) -> Stored {
        let (graph, mut stored) = (&self.evidence.graph, Stored::default());
        let mut touches: Vec<&Touch> = graph.subtree(id).into_iter().flat_map(|id| graph.touches_by(id)).collect();
        touches.sort_by_key(|touch| touch.at);
        let mut seen = HashSet::default();
        for touch in touches.into_iter().filter(|touch| is_storing(touch) && seen.insert(touch.path)) {
            let path = graph[touch.path].path.to_string_lossy();
            let object = path.rsplit_once("/objects/").map(|(_, name)| name.replacen('/', "", 1));
            stored.objects.extend(object.filter(|name| is_hash(name)));
            stored.refs.extend(ref_at(&path).filter(|_| !graph[touch.path].is_folder).map(str::to_owned));
            stored.has_moved_unnamed |= path.contains("/reftable/") || path.ends_with("/HEAD");
        }
        stored
    }
}

fn elevates(program: &Program) -> bool {
    program.exe.file_name().is_some_and(|name| among(&name.to_string_lossy(), ELEVATORS))
}

pub(super) fn is_storing(touch: &Touch) -> bool {
    matches!(touch.access, Access::Wrote | Access::Created | Access::RenamedTo)
}

/// The ref that a file holds. Git takes a ref's lock even when it then changes nothing.
pub(super) fn ref_at(path: &str) -> Option<&str> {
    let is_ref =
        |at: &usize| ["/refs/heads/", "/refs/tags/", "/refs/remotes/"].iter().any(|it| path[*at..].starts_with(it));
    let start = memchr::memchr_iter(b'/', path.as_bytes()).find(is_ref)?;
    (!path.ends_with(".lock") && !path[..start].ends_with("/logs")).then(|| &path[start + 1..])
}
