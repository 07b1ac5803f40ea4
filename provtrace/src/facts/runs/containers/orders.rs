//! Every command that the session gave to a container engine.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

use crate::evidence::{Actor, Invocation, joined, plain};
use crate::facts::runs::recorded::step_behind;
use crate::facts::runs::{printed, typed};
use crate::facts::{Call, Facts, Witness};
use crate::graph::{Process, ProcessId};
use crate::record::Status;
use crate::shell::{self, EngineRequest, Step, Verb};
use crate::time::Time;
use crate::transcript::Outcome;
use crate::words::among;
use crate::words::containers::{COMPOSERS, ENGINES, OWN_FOLDER, REMOTE_VARIABLES};

/// How many lines of one output are parsed as commands.
const MOST_ECHOED: usize = 20;

/// The last words of a build, from BuildKit, the older builder and Podman, and Compose.
static BUILT: LazyLock<Regex> = LazyLock::new(|| {
    printed::pattern(r"\bnaming to \S+ .*\b(done|\d+\.\ds)\s*$|^Successfully tagged |\sBuilt(\s+[\d.]+s)?\s*$")
});
static NOT_BUILT: LazyLock<Regex> =
    LazyLock::new(|| printed::pattern(r"^(#\d+ )?(ERROR|Error):|failed to (solve|build)|\bCANCELED\b"));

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
    /// It is known only from a line that the task of that step printed.
    pub is_echoed: bool,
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
    let is_client = evidence.commands.by_program(|program| EngineRequest::is_program(&program.name));
    for (id, process) in evidence.graph.processes().filter(|&(id, process)| process.execed && is_client(id)) {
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
        let typed = call.steps().iter().enumerate().filter_map(|(index, step)| of_step(facts, call, index, step));
        let mut own = Vec::from_iter(typed.chain(echoed(facts, call)));
        let mut builds =
            own.iter_mut().filter(|it| it.request.verb == Verb::Build || it.request.options.has("--build"));
        // A pipe hides its status, but the output can be no other build's.
        if let (Some(build), None) = (builds.next(), builds.next())
            && build.has_succeeded.is_none()
        {
            let output = call.output();
            let text = plain(output.printed());
            build.has_succeeded = (BUILT.is_match(&text) && !NOT_BUILT.is_match(&text)).then_some(true);
        }
        orders.extend(own);
    }
    orders.sort_by_key(|order| order.at);
    mark_remote(facts, &mut orders);
    orders
}

/// Marks those that a variable, or an earlier choice of context, may have sent to another machine.
fn mark_remote(facts: &Facts, orders: &mut [Order]) {
    let is_remote = |(name, value): (&str, &str)| {
        among(name, REMOTE_VARIABLES) && !value.starts_with("unix:") && !matches!(value, "" | "default")
    };
    let sets = |step: &Step| step.settings.iter().any(|(name, value)| is_remote((name, value)));
    let lasts = |step: &Step| match (step.program(), &step.operands()[..]) {
        ("export", words) => sets(step) || words.iter().filter_map(|word| word.split_once('=')).any(is_remote),
        (program, ["context", "use", name]) => among(program, ENGINES) && *name != "default",
        _ => false,
    };
    let switched = LazyCell::new(|| facts.calls.iter().find(|call| call.steps().iter().any(lasts)).map(|it| it.at));
    for order in orders {
        order.request.is_remote |= switched.is_some_and(|at| at <= order.at)
            || facts.call_behind_run(order.witness).is_some_and(|call| call.steps().iter().any(sets));
    }
}

/// Those that a task printed as it gave them, as `make` and `npm` do.
fn echoed(facts: &Facts, call: &Call) -> Vec<Order> {
    let is_task = |step: &Step| typed::recognise(facts.evidence.runners, step).is_some_and(|(_, it, _)| it.is_task);
    let Some(index) = call.steps().iter().rposition(is_task) else { return Vec::new() };
    let (output, task) = (call.output(), &call.steps()[index]);
    let text = plain(output.printed());
    let names_client = |line: &&str| line.split(' ').any(|word| among(word, ENGINES) || among(word, COMPOSERS));
    let of_line = |line: &str| {
        let order = |step: Step| {
            let step = Step { folder: task.folder.join(&step.folder), ..step };
            let order = of_step(facts, call, index, &step)?;
            Some(Order { is_echoed: true, asks_for_folder: line.contains("$(pwd)"), ..order })
        };
        Vec::from_iter(shell::steps(line.trim_start_matches(['>', '$', '+', ' ']), None).into_iter().filter_map(order))
    };
    text.lines().filter(names_client).take(MOST_ECHOED).flat_map(of_line).collect()
}

fn recorded(facts: &Facts, id: ProcessId, process: &Process) -> Option<Order> {
    let (invocation, witness) = (facts.evidence.invocation(id), Witness::Kernel(id));
    let request = EngineRequest::of(&invocation.program, &invocation.arguments).filter(|_| !process.image.argv_cut)?;
    Some(Order {
        request,
        invocation: Invocation::clone(invocation),
        witness,
        at: process.started,
        folder: process.image.cwd.clone(),
        step: facts.call_behind_run(witness).and_then(|call| step_behind(facts, call, id)),
        has_succeeded: process.status.map(Status::is_success),
        is_echoed: false,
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
        is_echoed: false,
        asks_for_folder: call.command().contains("$(pwd)"),
    })
}
