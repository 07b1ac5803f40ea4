//! The launches by program. One that is handed another's name, as `xargs` and `valgrind` are, is listed under that too.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::launches::{Launch, key};
use super::run::{Run, RunEnding};
use super::typed;
use crate::evidence::{Actor, Evidence, Invocation, kinds};
use crate::facts::{Facts, Witness};
use crate::graph::ProcessId;
use crate::record;
use crate::shell::Status;
use crate::words::among;
use crate::words::runners::BUILTINS;

#[derive(Default)]
pub(super) struct LaunchIndex(HashMap<String, Listed>);

#[derive(Default)]
struct Listed {
    processes: Vec<ProcessId>,
    unrecorded: Vec<Launch>,
    /// Both together, once a claim asks.
    all: OnceCell<Vec<Launch>>,
}

impl LaunchIndex {
    pub fn of(facts: &Facts) -> Self {
        let (evidence, mut index) = (facts.evidence, Self::default());
        let is_agents = |id| !matches!(evidence.join.actor(id), Actor::Client | Actor::Helper);
        let may_hand_on = evidence.commands.by_program(|program| may_start_others(&program.name));
        for (id, _) in evidence.graph.processes().filter(|&(id, it)| it.execed && is_agents(id)) {
            names(evidence.invocation(id), may_hand_on(id)).for_each(|name| index.list(name).processes.push(id));
        }
        for launch in unrecorded(facts) {
            let names = names(&launch.invocation, may_start_others(&launch.invocation.program));
            names.for_each(|name| index.list(name).unrecorded.push(launch.clone()));
        }
        index
    }

    /// Oldest first.
    pub fn under(&self, evidence: &Evidence, program: &str) -> &[Launch] {
        let Some(Listed { processes, unrecorded, all }) = self.0.get(key(program)) else { return &[] };
        all.get_or_init(|| {
            let mut all = Vec::from_iter(processes.iter().map(|&id| recorded(evidence, id)));
            all.extend_from_slice(unrecorded);
            all.sort_by_key(|launch| launch.at);
            all
        })
    }

    fn list(&mut self, name: &str) -> &mut Listed {
        if !self.0.contains_key(name) {
            self.0.insert(name.to_owned(), Listed::default());
        }
        self.0.get_mut(name).expect("it has just been put there")
    }
}

fn may_start_others(program: &str) -> bool {
    !kinds::only_inspects(program) && !among(program, BUILTINS)
}

fn names(Invocation { program, arguments }: &Invocation, may_hand_on: bool) -> impl Iterator<Item = &str> {
    let is_name = move |word: &&String| !word.starts_with('-') && !word.contains([' ', '/']) && *word != program;
    let handed = arguments.iter().take(if may_hand_on { 3 } else { 0 }).filter(is_name);
    handed.chain([program]).map(|name| key(name))
}

fn recorded(evidence: &Evidence, id: ProcessId) -> Launch {
    let process = &evidence.graph[id];
    Launch {
        witness: Witness::Kernel(id),
        at: process.started,
        is_sure: true,
        end: match process.status {
            Some(record::Status::Exited(code)) if code == 0 || process.broken_pipe.is_none() => {
                process.ended.zip(Some(code == 0))
            }
            _ => None,
        },
        invocation: evidence.invocation(id).clone(),
        is_cut: process.image.argv_cut,
        step: 0,
        contained: None,
    }
}

fn unrecorded(facts: &Facts) -> impl Iterator<Item = Launch> {
    let typed = facts.calls.iter().filter(|call| !call.is_recorded).flat_map(|call| {
        call.steps().iter().enumerate().map(|(index, step)| Launch {
            witness: Witness::Transcript(call.id),
            at: typed::moment(call, index),
            is_sure: step.status != Status::Unknown,
            end: matches!(step.status, Status::Succeeded | Status::Failed)
                .then(|| (typed::moment(call, index), step.status == Status::Succeeded)),
            invocation: Invocation::of(&step.words).into(),
            is_cut: step.is_computed,
            step: index,
            contained: None,
        })
    });
    let has_ended = |run: &&Rc<Run>| run.unseen.is_some() && run.is_recognised() && run.ending.is_conclusive();
    let contained = facts.all_runs().iter().filter(has_ended).map(|run| Launch {
        witness: run.witness,
        at: run.started,
        is_sure: true,
        end: run.ended.zip(Some(run.ending == RunEnding::Passed)).filter(|_| run.ending != RunEnding::Empty),
        invocation: run.invocation.clone().into(),
        is_cut: false,
        step: 0,
        contained: Some(run.clone()),
    });
    typed.chain(contained)
}
