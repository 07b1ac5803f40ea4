//! Says whose each process is: the client's, a tool call's, or neither.

use std::cell::LazyCell;
use std::ops::RangeInclusive;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::Commands;
use super::discover::{clients, launcher};
use crate::clients::Script;
use crate::graph::{Graph, ProcessId};
use crate::record::{Bytes, Gap, mask_arguments, mask_secrets};
use crate::text::{counted, printable, shorten};
use crate::time::Time;
use crate::transcript::{Outcome, Tool, ToolCall, Transcript};

/// Tools start while the reply still streams, so a process may be this much older than its call's row.
const EARLY: Duration = Duration::from_secs(2);
/// A transcript's times are cut to the millisecond, and taken beside the act.
const JITTER: Duration = Duration::from_millis(20);
/// A command sent to the background may start this long after its call has returned.
const LATE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId {
    /// An index into the transcripts.
    pub session: usize,
    /// An index into that transcript's calls.
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// It writes a transcript.
    Client,
    /// The client started it for itself: `git status`, a hook.
    Helper,
    /// An MCP server, or one of its descendants.
    Server,
    /// A tool call owns the processes that it started, however long they live.
    Call(CallId),
    /// No client is above it, or it is a command that no call accounts for.
    Command,
}

/// For each process, whose it is if that is not as for its parent.
type Starts = Vec<Option<Actor>>;

pub struct Join {
    actors: Vec<Actor>,
}

impl Join {
    /// Also tells the graph which processes are the client's, and adds a gap for shell calls that have no process.
    pub fn new(graph: &mut Graph, transcripts: &[Transcript]) -> Self {
        let mut commands = Commands::default();
        commands.fit_to(graph);
        Self::of(graph, transcripts, &commands)
    }

    /// The same, with `commands` fitted to the graph.
    pub(super) fn of(graph: &mut Graph, transcripts: &[Transcript], commands: &Commands) -> Self {
        if graph.processes().next().is_none() {
            return Self { actors: Vec::new() };
        }
        let clients = clients(graph, transcripts);
        let mut starts = match_shells(graph, transcripts, &clients, commands);
        graph.gaps.extend(unjoined(graph, transcripts, &starts));
        graph.gaps.extend(lost_rows(graph, transcripts));
        match_others(graph, transcripts, &clients, &mut starts);
        let launchers = clients.iter().flat_map(|&client| launcher(graph, client));
        launchers.for_each(|id| starts[id.index()] = Some(Actor::Helper));
        clients.iter().for_each(|client| starts[client.index()] = Some(Actor::Client));

        let mut actors: Vec<Actor> = Vec::with_capacity(starts.len());
        for (id, process) in graph.processes() {
            let inherited = match process.parent.map_or(Actor::Command, |parent| actors[parent.index()]) {
                Actor::Client => Actor::Helper,
                actor => actor,
            };
            actors.push(starts[id.index()].unwrap_or(inherited));
        }
        let ids = graph.processes().map(|(id, _)| id);
        let own: Vec<_> = ids.filter(|id| matches!(actors[id.index()], Actor::Client | Actor::Helper)).collect();
        graph.set_client(own);
        Self { actors }
    }

    pub fn actor(&self, process: ProcessId) -> Actor {
        self.actors[process.index()]
    }

    pub fn call_of(&self, process: ProcessId) -> Option<CallId> {
        match self.actor(process) {
            Actor::Call(call) => Some(call),
            _ => None,
        }
    }
}

pub(super) fn calls(transcripts: &[Transcript]) -> impl Iterator<Item = (CallId, &ToolCall)> {
    transcripts.iter().enumerate().flat_map(|(session, transcript)| {
        transcript.calls.iter().enumerate().map(move |(index, call)| (CallId { session, index }, call))
    })
}

/// The time that a record covers.
pub(super) fn recorded_span(graph: &Graph) -> RangeInclusive<Time> {
    graph.header.started..=graph.last
}

/// When a call's work can have begun, by the record's clock.
pub(super) fn window(graph: &Graph, call: &ToolCall) -> RangeInclusive<Time> {
    let end = call.result.as_ref().map_or(Time::MAX, |result| {
        graph.steady(result.at) + if result.outcome == Outcome::Detached { LATE } else { JITTER }
    });
    graph.steady(call.at) - EARLY..=end
}

/// The outermost programs whose environment names a call. The sandbox around them is the client's own.
fn match_named(graph: &Graph, transcripts: &[Transcript], clients: &HashSet<ProcessId>, commands: &Commands) -> Starts {
    let ids = LazyCell::new(|| HashMap::from_iter(calls(transcripts).map(|(id, call)| (call.id.as_str(), id))));
    let mut starts = vec![None; graph.processes().count()];
    // For each process, the client that is nearest above it, unless a program that names a call lies between.
    let mut above: Vec<Option<ProcessId>> = Vec::with_capacity(starts.len());
    for (id, process) in graph.processes() {
        let client = process.parent.and_then(|parent| above[parent.index()]);
        let is_own = |&(client, name): &(ProcessId, &str)| {
            let exe = &process.image.exe;
            let is_sandbox =
                *exe == graph[client].image.exe || exe.ends_with("bwrap") || exe.ends_with("codex-linux-sandbox");
            !is_sandbox && Some(name) != commands.named_call(client)
        };
        above.push(match client.zip(commands.named_call(id)).filter(is_own) {
            _ if clients.contains(&id) => Some(id),
            Some((_, name)) => {
                starts[id.index()] = Some(ids.get(name).map_or(Actor::Command, |&call| Actor::Call(call)));
                None
            }
            None => client,
        });
    }
    starts
}

/// The calls that own no process yet.
fn calls_without<'t>(starts: &Starts, transcripts: &'t [Transcript]) -> Vec<(CallId, &'t ToolCall)> {
    let mut is_joined = Vec::from_iter(transcripts.iter().map(|transcript| vec![false; transcript.calls.len()]));
    for actor in starts {
        if let Some(Actor::Call(id)) = actor {
            is_joined[id.session][id.index] = true;
        }
    }
    calls(transcripts).filter(|(id, _)| !is_joined[id.session][id.index]).collect()
}

struct Shell<'c> {
    process: ProcessId,
    started: Time,
    script: &'c Script,
}

/// The outermost shells below the clients, in order of starting.
fn shells<'c>(graph: &Graph, clients: &HashSet<ProcessId>, commands: &'c Commands) -> Vec<Shell<'c>> {
    let (mut found, mut may_start_one) = (Vec::new(), Vec::<bool>::new());
    for (id, process) in graph.processes() {
        let is_client = clients.contains(&id);
        let is_below = !is_client && process.parent.is_some_and(|parent| may_start_one[parent.index()]);
        let script = (is_below && process.execed).then(|| commands.script(id)).flatten();
        found.extend(script.map(|script| Shell { process: id, started: process.started, script }));
        may_start_one.push(is_client || (is_below && script.is_none()));
    }
    found
}

fn surely_ran(call: &ToolCall) -> bool {
    call.result.as_ref().is_some_and(|result| result.outcome != Outcome::Failed)
}

fn match_shells(
    graph: &Graph,
    transcripts: &[Transcript],
    clients: &HashSet<ProcessId>,
    commands: &Commands,
) -> Starts {
    let shells = shells(graph, clients, commands);
    let mut starts = match_named(graph, transcripts, clients, commands);
    let mut waiting: Vec<_> = calls_without(&starts, transcripts)
        .into_iter()
        .filter_map(|(id, call)| match &call.tool {
            Tool::Shell { command } => Some((id, call, commands.skeleton(command))),
            _ => None,
        })
        .collect();
    // A refused call must not take the process of the same command tried again.
    waiting.sort_by_key(|(_, call, _)| (!surely_ran(call), call.at));

    // Quoting can change what is masked, so a call that no text matches then takes a spare wrapper of its time.
    for by_text in [true, false] {
        waiting.retain(|(id, call, command)| {
            let window = window(graph, call);
            let begun = &shells[..shells.partition_point(|shell| shell.started <= *window.end())];
            let from = |time| begun.partition_point(|shell| shell.started < time);
            let (first, asked) = (from(*window.start()), from(graph.steady(call.at) - JITTER));
            let best = (begun[asked..].iter().chain(&begun[first..asked]))
                .filter(|shell| starts[shell.process.index()].is_none_or(|actor| actor == Actor::Command))
                .find(|shell| if by_text { shell.script.runs(command) } else { shell.script.is_wrapper() });
            best.inspect(|shell| starts[shell.process.index()] = Some(Actor::Call(*id))).is_none()
        });
    }
    // What the user typed, or a call that the transcript lacks: either way it is not the client's housekeeping.
    for shell in &shells {
        let start = &mut starts[shell.process.index()];
        *start = start.or_else(|| shell.script.is_wrapper().then_some(Actor::Command));
    }
    starts
}

fn unjoined(graph: &Graph, transcripts: &[Transcript], starts: &Starts) -> Option<Gap> {
    let missing: Vec<(&ToolCall, &String)> = calls_without(starts, transcripts)
        .into_iter()
        .filter(|(_, call)| surely_ran(call))
        .filter(|(_, call)| recorded_span(graph).contains(&graph.steady(call.at)))
        .filter_map(|(_, call)| if let Tool::Shell { command } = &call.tool { Some((call, command)) } else { None })
        .collect();
    let (first, command) = missing.iter().min_by_key(|(call, _)| call.at)?;
    let count = counted(missing.len(), "shell call has", "shell calls have");
    let command = mask_secrets(command);
    Some(Gap {
        kind: "call_without_process".to_owned(),
        detail: format!("{count} no process in the record, first `{}`", shorten(&printable(&command), 60)),
        count: missing.len() as u64,
        from: graph.steady(first.at),
        to: graph.last,
    })
}

fn lost_rows(graph: &Graph, transcripts: &[Transcript]) -> Vec<Gap> {
    let gap = |transcript: &Transcript| Gap {
        kind: "transcript_rows_lost".to_owned(),
        detail: format!("part of {} could not be read, and may hold tool calls", transcript.path().display()),
        count: 1,
        from: graph.header.started,
        to: graph.header.started,
    };
    transcripts.iter().filter(|transcript| transcript.skipped.may_hide_calls()).map(gap).collect()
}

/// Finds, among the clients' other children, the programs of search tools and MCP servers.
fn match_others(graph: &Graph, transcripts: &[Transcript], clients: &HashSet<ProcessId>, starts: &mut Starts) {
    let mut children: Vec<ProcessId> = clients.iter().flat_map(|&client| &graph[client].children).copied().collect();
    children.retain(|child| starts[child.index()].is_none());
    children.sort();
    for (id, call) in calls(transcripts).filter(|(_, call)| matches!(call.tool, Tool::Search { .. } | Tool::External)) {
        let window = window(graph, call);
        let begun = &children[..children.partition_point(|&child| graph[child].started <= *window.end())];
        match &call.tool {
            Tool::Search { pattern, .. } => {
                let mut masked = [Bytes::from(pattern), Bytes::from(&format!("--glob={pattern}"))];
                masked.chunks_mut(1).for_each(mask_arguments);
                let recent = begun.iter().rev().take_while(|&&child| graph[child].started >= *window.start());
                let searches = |child: &&ProcessId| {
                    graph[**child].image.argv.iter().any(|word| masked.iter().any(|it| it.as_os_str() == word))
                };
                if let Some(&child) = recent.filter(searches).filter(|child| starts[child.index()].is_none()).last() {
                    starts[child.index()] = Some(Actor::Call(id));
                }
            }
            Tool::External => {
                let answered = graph.steady(call.result.as_ref().map_or(call.at, |result| result.at));
                let serving = begun.iter().filter(|&&child| graph[child].started <= graph.steady(call.at));
                for &child in serving.filter(|&&child| graph[child].ended.is_none_or(|ended| ended >= answered)) {
                    starts[child.index()].get_or_insert(Actor::Server);
                }
            }
            _ => {}
        }
    }
}
