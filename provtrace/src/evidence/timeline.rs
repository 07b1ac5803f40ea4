//! A run as a sequence of model calls and tool calls, with what each really did.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{CallId, Evidence, is_mutation};
use crate::graph::{Access, PathId, ProcessId};
use crate::record::Status;
use crate::time::Time;
use crate::transcript::{ModelCall, Tool, Usage};

/// What the kernel saw of one tool call.
#[derive(Debug, Default)]
pub struct Effects {
    /// How the call's first process ended, if it had one that did.
    pub status: Option<Status>,
    /// Test runs and builds within it that failed, whatever the call reported.
    pub failed_runs: Vec<ProcessId>,
    pub processes: usize,
    /// Workspace files, by-products aside.
    pub read: BTreeSet<PathId>,
    pub changed: BTreeSet<PathId>,
}

pub enum Moment<'a> {
    Model { session: usize, call: &'a ModelCall },
    Tool { call: CallId, effects: Effects },
}

impl Evidence<'_> {
    /// Every call, in the order in which they began.
    pub fn timeline(&self) -> Vec<Moment<'_>> {
        let mut effects = self.effects();
        let sessions = self.transcripts.iter().enumerate();
        let models = sessions.flat_map(|(session, it)| {
            it.model_calls.iter().map(move |call| (call.started, Moment::Model { session, call }))
        });
        let tools = self
            .calls()
            .map(|(call, it)| (it.at, Moment::Tool { call, effects: effects.remove(&call).unwrap_or_default() }));
        let mut moments: Vec<(Time, Moment)> = models.chain(tools).collect();
        moments.sort_by_key(|(at, _)| *at);
        moments.into_iter().map(|(_, moment)| moment).collect()
    }

    /// The tokens of every model call.
    pub fn usage(&self) -> Usage {
        self.transcripts.iter().flat_map(|it| &it.model_calls).map(|call| call.usage).sum()
    }

    fn effects(&self) -> HashMap<CallId, Effects> {
        let mut all: HashMap<CallId, Effects> = HashMap::default();
        for (id, process) in self.graph.processes() {
            let Some(effects) = self.join.call_of(id).map(|call| all.entry(call).or_default()) else { continue };
            effects.status = if effects.processes == 0 { process.status } else { effects.status };
            effects.processes += 1;
        }
        for run in [self.test_runs(Time::MAX), self.build_runs(Time::MAX)].concat() {
            let has_failed = self.graph[run.process].status.is_some_and(|status| !status.is_success());
            if let Some(call) = self.join.call_of(run.process).filter(|_| has_failed) {
                all.entry(call).or_default().failed_runs.push(run.process);
            }
        }
        for (path, history) in self.graph.paths() {
            let touches = || self.graph.touches_of(path);
            if history.is_folder || touches().next().is_none() || !self.in_workspace(path) || self.is_by_product(path) {
                continue;
            }
            for touch in touches().filter(|it| is_mutation(it) || it.access == Access::Read) {
                if let Some(effects) = self.call_behind(touch).map(|call| all.entry(call).or_default()) {
                    if is_mutation(touch) { &mut effects.changed } else { &mut effects.read }.insert(path);
                }
            }
            // A file tool that only reads starts no process.
            let by_tools = self.by_file_tools(path).into_iter().filter_map(|reading| reading.call);
            for call in by_tools.filter(|&call| matches!(self.call(call).tool, Tool::Read { .. })) {
                all.entry(call).or_default().read.insert(path);
            }
        }
        all
    }
}
