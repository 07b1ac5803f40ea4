//! Every command that the session gave to a container engine.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::evidence::{Actor, Invocation, joined, plain};
use crate::facts::runs::recorded::step_behind;
use crate::facts::runs::{printed, typed};
use crate::facts::{Call, Facts, Witness};
use crate::graph::{Process, ProcessId};
use crate::record::Status;
use crate::shell::{EngineRequest, Step};
use crate::time::Time;
use crate::transcript::Outcome;
use crate::words::containers::OWN_FOLDER;

pub struct Order {
    pub request: EngineRequest,
    pub invocation: Invocation,
    /// The client's process, or else its call.
    pub witness: Witness,
    pub at: Time,
    pub folder: PathBuf,
    /// The step of its call's command that started it.
    pub step: Option<usize>,
    /// `None` if that is not known.
    pub has_succeeded: Option<bool>,
    /// A `$` in its words may stand for `$(pwd)`.
    asks_for_folder: bool,
}

impl Order {
    /// A path of this machine in its arguments. `None` if the shell worked it out.
    pub fn place(&self, folder: &Path, spelled: &str) -> Option<PathBuf> {
        let own = OWN_FOLDER.split(' ').chain(self.asks_for_folder.then_some("$"));
        let mut rests = own.filter_map(|own| spelled.strip_prefix(own));
        match rests.find(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => Some(joined(&self.folder, Path::new(rest.trim_start_matches('/')))),
            None => (!spelled.contains(['$', '~', '`'])).then(|| joined(folder, Path::new(spelled))),
        }
    }
}

/// Oldest first.
pub fn all(facts: &Facts) -> Vec<Order> {
    let (evidence, mut clients) = (facts.evidence, HashSet::default());
    let mut orders = Vec::new();
    for (id, process) in evidence.graph.processes().filter(|(_, process)| process.execed) {
        // A client may start a plugin, or itself again, with the same words.
        let is_own = |_: &Order| {
            matches!(evidence.join.actor(id), Actor::Call(_) | Actor::Command)
                && !evidence.graph.forebears(id).any(|above| clients.contains(&above))
        };
        if let Some(order) = recorded(facts, id, process).filter(is_own) {
            clients.insert(id);
            orders.push(order);
        }
    }
    for call in facts.calls.iter().filter(|call| !call.is_recorded) {
        orders.extend(call.steps().iter().enumerate().filter_map(|(index, step)| of_step(facts, call, index, step)));
    }
    orders.sort_by_key(|order| order.at);
    orders
}

fn recorded(facts: &Facts, id: ProcessId, process: &Process) -> Option<Order> {
    let (invocation, witness) = (Invocation::of(&process.image.argv), Witness::Kernel(id));
    let request = EngineRequest::of(&invocation.program, &invocation.arguments).filter(|_| !process.image.argv_cut)?;
    Some(Order {
        request,
        invocation,
        witness,
        at: process.started,
        folder: process.image.cwd.clone(),
        step: facts.call_behind_run(witness).and_then(|call| step_behind(facts, call, id)),
        has_succeeded: process.status.map(Status::is_success),
        asks_for_folder: false,
    })
}

fn of_step(facts: &Facts, call: &Call, index: usize, step: &Step) -> Option<Order> {
    let invocation = Invocation::of(&step.words);
    let request = EngineRequest::of(&invocation.program, &invocation.arguments)?;
    let has_ended = matches!(call.outcome(), Some(Outcome::Succeeded | Outcome::Exited(_)));
    let status = || printed::status(facts, &call.steps()[index..], &plain(call.output().printed()));
    Some(Order {
        request,
        invocation,
        witness: Witness::Transcript(call.id),
        at: typed::moment(call, index),
        folder: typed::place(call, step, ""),
        step: Some(index),
        has_succeeded: has_ended.then(status).flatten(),
        asks_for_folder: call.command().contains("$(pwd)"),
    })
}
