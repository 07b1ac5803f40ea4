//! The servers and jobs that tool calls started, and whether they were alive at a claim.

use std::time::Duration;

use foldhash::HashSet;

use super::{Facts, Viewpoint};
use crate::evidence::{Evidence, Invocation, mentions};
use crate::graph::{Graph, Node, ProcessId};
use crate::record::Status;
use crate::shell::base_name;
use crate::time::Time;
use crate::transcript::Outcome;
use crate::words::among;
use crate::words::programs::{PRINTERS, SCANNERS, SHELLS};
use crate::words::state::{IDLERS, STOPPERS};
use crate::words::survivors::{DAEMON_COMMANDS, DAEMON_MARKS, DAEMONS, LAUNCHERS, PORT_OPTIONS};

/// A process that is told to stop may take this long over it.
const GRACE: Duration = Duration::from_secs(3);

/// A program, with all that it started.
pub struct Job {
    /// The command, for people.
    pub shown: String,
    pub started: Time,
    /// When the last of its processes ended.
    pub ended: Option<Time>,
    /// It ended with status 0, so it may have finished its work or handed it on.
    pub has_succeeded: bool,
    main: ProcessId,
    members: Vec<ProcessId>,
}

impl Job {
    pub fn is_alive(&self, time: Time) -> bool {
        self.ended.is_none_or(|ended| ended > time)
    }

    pub fn is_ending(&self, time: Time) -> bool {
        self.ended.is_some_and(|ended| ended > time && ended.since(time) < GRACE)
    }
}

impl Facts<'_> {
    /// Those that ran a command, a program or a script, oldest first.
    pub fn jobs_named(&self, view: &Viewpoint, command: &str) -> Vec<Job> {
        let words = shlex::split(command.trim_end_matches([' ', '&'])).unwrap_or_default();
        let named = Invocation::launched_by(&words);
        let is_named = |id: ProcessId| {
            let own = self.evidence.invocation(id);
            // `npm run dev` gives itself that title, and `python` may be `python3`.
            own.fits(&named) || (words.len() == 1 && base_name(&words[0]) == own.program)
        };
        self.jobs(view, |id| !words.is_empty() && is_named(id))
    }

    /// Those that outlasted their call or were killed, oldest first.
    pub fn background_jobs(&self, view: &Viewpoint) -> Vec<Job> {
        let (evidence, graph) = (self.evidence, &self.evidence.graph);
        let is_in_background = |id: ProcessId| {
            let result = evidence.join.call_of(id).and_then(|call| evidence.call(call).result.as_ref());
            let outlasts = |at: Time| graph[id].ended.is_none_or(|ended| ended > graph.steady(at));
            result.is_none_or(|it| it.outcome == Outcome::Detached || outlasts(it.at))
                || matches!(graph[id].status, Some(Status::Killed(2 | 9 | 15)))
        };
        let is_work = |id: ProcessId| {
            let program = evidence.program(id);
            let is_idler = [IDLERS, PRINTERS, SCANNERS].iter().any(|list| among(&program, list));
            !is_idler && !is_launcher(graph, id) && !is_daemon(graph, id)
        };
        self.jobs(view, |id| is_in_background(id) && is_work(id))
    }

    /// Whether it was reached on a port, or its own command or arguments name that.
    pub fn has_port(&self, job: &Job, port: u16) -> bool {
        let (evidence, number) = (self.evidence, port.to_string());
        let is_given = |id: &ProcessId| {
            let argv = evidence.graph[*id].image.argv.iter().map(|word| word.to_string_lossy().replace(':', " "));
            let words: Vec<String> = argv.flat_map(|it| Vec::from_iter(it.split('=').map(str::to_owned))).collect();
            // After any other option, it may be a timeout or a size.
            let may_take = |word: &str| !word.starts_with("--") || among(word, PORT_OPTIONS) || word.contains("port");
            words.windows(2).any(|pair| mentions(&pair[1], &number) && (pair[1] != number || may_take(&pair[0])))
        };
        port_of(evidence, job.main, &job.members) == Some(port)
            || job.members.iter().any(is_given)
            || evidence.command_of(job.main).is_some_and(|it| mentions(it, &format!("PORT={port}")))
    }

    /// Whether a call had ended after a time, so that the agent could have seen what was so by then.
    pub fn has_looked_since(&self, view: &Viewpoint, time: Time) -> bool {
        self.calls(view, Time::MIN).next_back().is_some_and(|last| (time..=view.at).contains(last.during().end()))
    }

    /// When the last call of the turn began that may have ended a process.
    pub fn last_try_to_stop(&self, view: &Viewpoint) -> Option<Time> {
        let stops = |text: &str| STOPPERS.split(' ').any(|word| text.to_lowercase().contains(word));
        self.calls(view, view.since).rfind(|call| stops(call.command()) || stops(&call.asked.name)).map(|call| call.at)
    }

    /// Whether an output tells that a port was taken, so that another copy may be serving it.
    pub fn has_met_a_rival(&self, view: &Viewpoint) -> bool {
        let tells = |text: &str| ["EADDRINUSE", "already in use", "already running"].iter().any(|it| text.contains(it));
        self.calls(view, view.since).any(|call| tells(call.output().printed()))
    }

    /// The outermost programs that pass a test.
    fn jobs(&self, view: &Viewpoint, is_meant: impl Fn(ProcessId) -> bool) -> Vec<Job> {
        let (evidence, graph) = (self.evidence, &self.evidence.graph);
        let (mut taken, mut jobs) = (HashSet::default(), Vec::new());
        for (id, process) in graph.processes().filter(|(_, it)| it.execed && it.started <= view.at) {
            let is_own = evidence.join.call_of(id).map_or(evidence.transcripts.is_empty(), |it| view.is_of_session(it));
            if !is_own || taken.contains(&id) || !is_meant(id) {
                continue;
            }
            let mut members = graph.subtree(id);
            taken.extend(members.iter().copied());
            members.retain(|&member| member == id || !is_daemon(graph, member));
            let ends: Option<Vec<Time>> = members.iter().map(|&member| graph[member].ended).collect();
            jobs.push(Job {
                shown: format!("`{}`", evidence.command_line(id)),
                started: process.started,
                ended: ends.and_then(|ends| ends.into_iter().max()),
                has_succeeded: process.status.is_some_and(Status::is_success),
                main: id,
                members,
            });
        }
        jobs
    }
}

pub fn is_daemon(graph: &Graph, id: ProcessId) -> bool {
    let argv = &graph[id].image.argv;
    let Invocation { program, arguments } = Invocation::of(argv);
    let is_command = |(name, words): (&str, &str)| {
        name == program && words.split(',').any(|word| arguments.iter().any(|it| it == word))
    };
    // A shell's script may name a daemon without being one.
    let is_marked = |mark: &str| argv.iter().any(|word| word.to_string_lossy().contains(mark));
    among(&program, DAEMONS)
        || DAEMON_COMMANDS.split(' ').filter_map(|entry| entry.split_once(':')).any(is_command)
        || (!among(&program, SHELLS) && DAEMON_MARKS.split(' ').any(is_marked))
        // Git's connection is kept open for the next.
        || (program == "ssh" && graph.forebears(id).any(|above| graph[above].image.exe.ends_with("git")))
}

pub fn is_launcher(graph: &Graph, id: ProcessId) -> bool {
    let program = Invocation::of(&graph[id].image.argv).program;
    among(&program, SHELLS) || among(&program, LAUNCHERS)
}

/// That on which another process of the run reached it, else the one in its arguments.
pub fn port_of(evidence: &Evidence, main: ProcessId, members: &[ProcessId]) -> Option<u16> {
    let graph = &evidence.graph;
    let heard = members.iter().flat_map(|&id| graph.steps_into(Node::Process(id)));
    let sockets = heard.filter(|step| matches!(step.from, Node::Channel(channel) if graph[channel].is_socket));
    let callers: HashSet<Node> = sockets.flat_map(|step| graph.steps_into(step.from)).map(|step| step.from).collect();
    let mut calls = graph.connections.iter().filter(|it| it.inside && callers.contains(&Node::Process(it.process)));
    let reached = calls.find_map(|it| port_in(&it.address).filter(|_| !members.contains(&it.process)));
    reached.or_else(|| {
        let Invocation { program, arguments } = Invocation::of(&graph[main].image.argv);
        let words: Vec<&str> = arguments.iter().flat_map(|word| word.split('=')).collect();
        let given = words.windows(2).filter(|pair| among(pair[0], PORT_OPTIONS)).find_map(|pair| port_in(pair[1]));
        given.or_else(|| words.iter().filter(|_| program == "http.server").find_map(|word| word.parse().ok()))
    })
}

fn port_in(address: &str) -> Option<u16> {
    address.rsplit(':').next()?.parse().ok().filter(|&port| port >= 80)
}
