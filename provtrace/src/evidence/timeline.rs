//! A run as a sequence of model calls and tool calls, with what each really did.
//! `timeline`, `eval`, the page and the exports all take a run's calls from here.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::{CallId, Evidence, is_mutation};
use crate::graph::{Access, PathId, ProcessId};
use crate::record::{Status, mask_secrets};
use crate::text::{counted, printable, shorten};
use crate::time::Time;
use crate::transcript::{ModelCall, Outcome, ThreadId, Tool, ToolCall, Usage};

/// Up to this many files are named in a call's summary, and more are counted.
const FILES_NAMED: usize = 3;

pub struct Timeline<'a> {
    /// In the order in which they began.
    pub moments: Vec<Moment<'a>>,
    pub totals: Totals,
    /// For each tool call of this run, the one that stands for it.
    heads: HashMap<CallId, CallId>,
}

/// One call. Its times are by the record's clock.
pub struct Moment<'a> {
    pub id: &'a str,
    pub session: usize,
    pub thread: ThreadId,
    pub subagent: Option<&'a str>,
    pub started: Time,
    /// Absent for a tool call that never returned.
    pub ended: Option<Time>,
    pub act: Act<'a>,
}

pub enum Act<'a> {
    Model(&'a ModelCall),
    Tool(ToolUse<'a>),
}

/// A tool call. A transcript has a patch as one call for each file, and the first stands for them all.
pub struct ToolUse<'a> {
    pub id: CallId,
    pub call: &'a ToolCall,
    /// Its command, pattern or files, with secrets masked.
    pub subject: String,
    pub effects: Effects,
}

/// What the kernel saw of one tool call.
#[derive(Debug, Default)]
pub struct Effects {
    /// How the call's outermost process ended, if it had one that did.
    pub status: Option<Status>,
    /// Test runs and builds within it that failed, whatever the call reported.
    pub failed_runs: Vec<ProcessId>,
    pub processes: usize,
    /// Workspace files, by-products aside.
    pub read: BTreeSet<PathId>,
    pub changed: BTreeSet<PathId>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub model_calls: usize,
    pub model_milliseconds: u128,
    pub tokens: Usage,
    pub tool_calls: usize,
    pub tool_milliseconds: u128,
    /// The calls that a resumed session made in other runs. They count towards nothing else.
    pub left_out: usize,
}

impl Timeline<'_> {
    pub fn head_of(&self, call: CallId) -> Option<CallId> {
        self.heads.get(&call).copied()
    }
}

impl Moment<'_> {
    pub fn milliseconds(&self) -> Option<u128> {
        self.ended.map(|ended| ended.since(self.started).as_millis())
    }
}

impl ToolUse<'_> {
    /// How it ended, as the client saw it.
    pub fn reported(&self) -> Option<&'static str> {
        self.call.result.as_ref().map(|result| match result.outcome {
            Outcome::Succeeded => "succeeded",
            Outcome::Exited(_) | Outcome::Failed => "failed",
            Outcome::Detached => "detached",
        })
    }

    /// By the kernel's word, or by the client's if no process ended.
    pub fn has_failed(&self) -> bool {
        let has_failed = self.effects.status.map_or(self.reported() == Some("failed"), |it| !it.is_success());
        has_failed || !self.effects.failed_runs.is_empty()
    }
}

impl Totals {
    /// `moments` are in order of starting.
    fn of(moments: &[Moment], left_out: usize) -> Self {
        let mut totals = Self { left_out, ..Self::default() };
        let (mut models_until, mut tools_until) = (Time::MIN, Time::MIN);
        for moment in moments {
            let (count, time, until) = match moment.act {
                Act::Model(call) => {
                    totals.tokens = [totals.tokens, call.usage].into_iter().sum();
                    (&mut totals.model_calls, &mut totals.model_milliseconds, &mut models_until)
                }
                Act::Tool(_) => (&mut totals.tool_calls, &mut totals.tool_milliseconds, &mut tools_until),
            };
            // Calls nest, in a subagent or a script, so time that they share counts once.
            let from = moment.started.max(*until);
            *until = moment.ended.unwrap_or(from).max(from);
            (*count, *time) = (*count + 1, *time + until.since(from).as_millis());
        }
        totals
    }

    /// One sentence for each sort of call that there was.
    pub fn sentences(&self) -> Vec<String> {
        let spent = |count, sort: &str, milliseconds: u128| {
            let calls = counted(count, &format!("{sort} call"), &format!("{sort} calls"));
            (count > 0).then(|| format!("{calls} in {:.1} s", milliseconds as f64 / 1e3))
        };
        let others = counted(self.left_out, "call was", "calls were");
        let sentences = [
            spent(self.model_calls, "model", self.model_milliseconds).map(|it| format!("{it}: {}.", self.tokens)),
            spent(self.tool_calls, "tool", self.tool_milliseconds).map(|it| format!("{it}.")),
            (self.left_out > 0).then(|| format!("{others} made outside this run, and left out.")),
        ];
        sentences.into_iter().flatten().collect()
    }
}

impl Evidence<'_> {
    pub fn timeline(&self) -> Timeline<'_> {
        let mut left_out = 0;
        let heads = self.heads();
        let mut effects = self.effects(&heads);
        let joined: HashSet<_> = effects.iter().filter(|(_, it)| it.processes > 0).map(|(&call, _)| call).collect();
        let is_ours = |call: CallId| joined.contains(&call) || self.is_during(self.call(call).at);
        let mut subjects: HashMap<CallId, Vec<String>> = HashMap::default();
        for (id, call) in self.calls() {
            subjects.entry(heads[&id]).or_default().push(self.subject(call));
        }

        let moment = |id, session: usize, thread: ThreadId, started, ended: Option<Time>, act| Moment {
            id,
            session,
            thread,
            subagent: (thread != ThreadId::MAIN).then(|| self.transcripts[session].threads[thread.0].id.as_str()),
            started: self.graph.steady(started),
            ended: ended.map(|ended| self.graph.steady(ended)),
            act,
        };
        let mut moments = Vec::new();
        for (session, transcript) in self.transcripts.iter().enumerate() {
            for call in &transcript.model_calls {
                if self.is_during(call.ended) {
                    let (id, act) = (call.id.as_str(), Act::Model(call));
                    moments.push(moment(id, session, call.thread, call.started, Some(call.ended), act));
                } else {
                    left_out += 1;
                }
            }
        }
        for (id, call) in self.calls().filter(|(id, _)| heads[id] == *id) {
            if is_ours(id) {
                let (subject, effects) = (subjects[&id].join(", "), effects.remove(&id).unwrap_or_default());
                let (ended, act) = (call.result.as_ref().map(|it| it.at), ToolUse { id, call, subject, effects });
                moments.push(moment(call.id.as_str(), id.session, call.thread, call.at, ended, Act::Tool(act)));
            } else {
                left_out += 1;
            }
        }
        moments.sort_by_key(|moment| moment.started);
        let totals = Totals::of(&moments, left_out);
        Timeline { moments, totals, heads: heads.into_iter().filter(|&(_, head)| is_ours(head)).collect() }
    }

    /// How a tool call ended and what it did to files, on one printable line.
    pub fn summary_of(&self, tool: &ToolUse) -> String {
        let Effects { status, failed_runs, read, changed, .. } = &tool.effects;
        let ending = match (status, tool.call.result.as_ref().map(|result| result.outcome)) {
            (Some(Status::Exited(code)), _) => Some(format!("exit {code}")),
            (Some(Status::Killed(signal)), _) => Some(format!("signal {signal}")),
            (None, Some(Outcome::Exited(code))) => Some(format!("reported exit {code}")),
            (None, Some(Outcome::Failed)) => Some("failed or refused".to_owned()),
            (None, Some(Outcome::Detached) | None) => Some("no end recorded".to_owned()),
            (None, Some(Outcome::Succeeded)) => None,
        };
        let failures = failed_runs.first().map(|&run| match failed_runs.len() - 1 {
            0 => format!("`{}` failed", self.command_line(run)),
            more => format!("`{}` and {more} more failed", self.command_line(run)),
        });
        let files = [("read", read), ("changed", changed)].map(|(verb, paths)| match paths.len() {
            0 => None,
            1..=FILES_NAMED => {
                let names: BTreeSet<_> = paths.iter().map(|&path| self.name(path)).collect();
                Some(format!("{verb} {}", Vec::from_iter(names).join(", ")))
            }
            count => Some(format!("{verb} {count} files")),
        });
        [ending, failures].into_iter().chain(files).flatten().collect::<Vec<_>>().join("; ")
    }

    /// A call's name and subject, on one printable line.
    pub fn title_of(&self, moment: &Moment, width: usize) -> String {
        let title = match &moment.act {
            Act::Model(call) => call.model.clone(),
            Act::Tool(tool) => format!("{} {}", tool.call.name, tool.subject.trim()),
        };
        shorten(&printable(title.trim_end()), width)
    }

    fn subject(&self, call: &ToolCall) -> String {
        match &call.tool {
            Tool::Shell { command: text } | Tool::Search { pattern: text, .. } | Tool::Fetch { target: text } => {
                mask_secrets(text).into_owned()
            }
            Tool::Read { path } | Tool::Write { path } => self.show(path),
            Tool::Delegate | Tool::External | Tool::Other => String::new(),
        }
    }

    /// A resumed session's transcript also holds the calls of other runs.
    fn is_during(&self, wall: Time) -> bool {
        let graph = &self.graph;
        let end = graph.end.map_or(Time::MAX, |(at, _)| at.max(graph.last));
        (graph.header.started..=end).contains(&graph.steady(wall))
    }

    /// For each call, the first that has its id.
    fn heads(&self) -> HashMap<CallId, CallId> {
        let mut firsts = HashMap::default();
        let heads = self.calls().map(|(id, call)| match call.id.as_str() {
            "" => (id, id),
            name => (id, *firsts.entry((id.session, name)).or_insert(id)),
        });
        heads.collect()
    }

    fn effects(&self, heads: &HashMap<CallId, CallId>) -> HashMap<CallId, Effects> {
        let mut all: HashMap<CallId, Effects> = HashMap::default();
        if heads.is_empty() {
            return all;
        }
        for (id, process) in self.graph.processes() {
            let Some(call) = self.join.call_of(id) else { continue };
            let effects = all.entry(heads[&call]).or_default();
            // Of several, the last is the command: a sandbox first tries itself out on `true`.
            if process.parent.and_then(|parent| self.join.call_of(parent)) != Some(call) {
                effects.status = process.status;
            }
            effects.processes += 1;
        }
        let runs = [self.test_runs(Time::MAX), self.build_runs(Time::MAX)].concat();
        for process in runs.iter().map(|run| run.process).collect::<BTreeSet<_>>() {
            let has_failed = self.graph[process].status.is_some_and(|status| !status.is_success());
            if let Some(call) = self.join.call_of(process).filter(|_| has_failed) {
                all.entry(heads[&call]).or_default().failed_runs.push(process);
            }
        }
        for (path, history) in self.graph.paths() {
            let touches = || self.graph.touches_of(path);
            if history.is_folder || touches().next().is_none() || !self.in_workspace(path) || self.is_by_product(path) {
                continue;
            }
            for touch in touches().filter(|it| is_mutation(it) || it.access == Access::Read) {
                if let Some(effects) = self.call_behind(touch).map(|call| all.entry(heads[&call]).or_default()) {
                    if is_mutation(touch) { &mut effects.changed } else { &mut effects.read }.insert(path);
                }
            }
            // A file tool that only reads starts no process.
            let by_tools = self.by_file_tools(path).into_iter().filter_map(|reading| reading.call);
            for call in by_tools.filter(|&call| matches!(self.call(call).tool, Tool::Read { .. })) {
                all.entry(heads[&call]).or_default().read.insert(path);
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::{Disk, Runners};
    use crate::graph::Graph;
    use crate::transcript::Transcript;

    #[test]
    fn time_that_calls_share_counts_once() {
        let at = |milliseconds: i64| Time(milliseconds * 1_000_000);
        let model_calls = [(0, 100), (10, 20), (90, 150), (200, 210)].map(|(started, ended)| ModelCall {
            id: started.to_string(),
            thread: ThreadId::MAIN,
            model: String::new(),
            started: at(started),
            ended: at(ended),
            usage: Usage::default(),
        });
        let transcript = Transcript { model_calls: model_calls.into(), ..Transcript::default() };
        let evidence = Evidence::gather(Graph::default(), vec![transcript], Runners::built_in(), &Disk);
        assert_eq!(evidence.timeline().totals.model_milliseconds, 160);
    }

    #[test]
    fn a_patch_is_one_call_and_calls_with_no_id_stay_apart() {
        let patch = |id: &str| {
            let call = |name: &str| ToolCall {
                id: id.to_owned(),
                thread: ThreadId::MAIN,
                name: "apply_patch".to_owned(),
                tool: Tool::Write { path: name.into() },
                edit: None,
                at: Time(1),
                cwd: None,
                result: None,
            };
            [call("a"), call("b")]
        };
        let transcript = Transcript { calls: [patch("one"), patch("")].concat(), ..Transcript::default() };
        let evidence = Evidence::gather(Graph::default(), vec![transcript], Runners::built_in(), &Disk);
        let titles: Vec<_> = evidence.timeline().moments.iter().map(|it| evidence.title_of(it, 80)).collect();
        assert_eq!(titles, ["apply_patch a, b", "apply_patch a", "apply_patch b"]);
    }
}
