//! Runs inside containers. Where the engine is a daemon, only its client's words, status and output tell of them.

mod changes;
mod compose;
mod container;
mod content;
mod dockerfile;
mod image;
mod mounts;
mod orders;

use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

use foldhash::HashMap;
use regex::Regex;

pub use self::changes::Alteration;
pub use self::container::Container;
use self::orders::Order;
use super::printed::{self, TEST_FAILURE, filters_after, pattern};
use super::run::{Run, RunEnding};
use super::{recorded, typed};
use crate::evidence::{CallId, Job, plain};
use crate::facts::calls::quote;
use crate::facts::{Call, Facts, Witness};
use crate::graph::ProcessId;
use crate::shell::{self, EngineRequest, Link, Status, Step};
use crate::transcript::Outcome;
use crate::words::among;
use crate::words::containers::RUNTIMES;

/// A compiler's or a linter's word on a place in a source.
static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(--> )?[\w./-]+\.[a-z]+(:\d+:|\(\d+,\d+\))"));

#[derive(Default)]
pub struct Contained {
    /// The runs that nobody saw, with no summary or ending yet.
    pub runs: Vec<Run>,
    /// The containers in which the kernel saw what ran, by their client.
    pub followed: HashMap<ProcessId, Rc<Container>>,
    /// The containers that a task says it used, by its call, each with the job that was done there.
    pub echoed: HashMap<CallId, Vec<(Job, Rc<Container>)>>,
    /// Oldest first.
    pub alterations: Vec<Alteration>,
}

pub fn all(facts: &Facts) -> Contained {
    let (orders, mut found) = (orders::all(facts), Contained::default());
    for (place, order) in orders.iter().enumerate().filter(|(_, order)| order.request.awaits_command()) {
        let Some(container) = Container::of(facts, &orders[..=place]) else { continue };
        if let Witness::Kernel(client) = order.witness
            && is_followed(facts, client)
        {
            found.followed.insert(client, Rc::new(container));
            continue;
        }
        let steps = own_steps(order, &container);
        found.alterations.extend(changes::alterations(facts, &container, &steps));
        let runs = runs_in(facts, order, &container, &steps);
        match facts.call_of(order.witness).filter(|_| order.is_echoed) {
            Some(call) => {
                let used = found.echoed.entry(call).or_default();
                used.push((Job::Other, Rc::new(container)));
                used.extend(runs.into_iter().filter_map(|run| Some((run.job, run.container?))));
            }
            None => found.runs.extend(runs),
        }
    }
    found
}

fn is_followed(facts: &Facts, client: ProcessId) -> bool {
    let evidence = facts.evidence;
    let is_inside = |id| among(&evidence.program(id), RUNTIMES) || evidence.is_recognised(id);
    evidence.graph.subtree(client).into_iter().any(is_inside)
}

fn runs_in(facts: &Facts, order: &Order, container: &Container, own: &[Step]) -> Vec<Run> {
    let call = facts.call_behind_run(order.witness);
    let steps = lay_out(order, container, call, own.to_vec());
    let client = if let Witness::Kernel(id) = order.witness { Some(&facts.evidence.graph[id]) } else { None };
    let of_step = |index: usize| {
        // A transcript's steps are a nanosecond apart already.
        let started = order.at + Duration::from_nanos(client.map_or(0, |_| index as u64));
        let new = |invocation| Run::new(order.witness, started, invocation, quote(&steps[index].words.join(" ")));
        let mut run = match container.command.is_empty() {
            // What the image starts by itself is a run of tests if it sums up like one.
            true => Run { job: Job::Tests, ..new(order.invocation.clone()) },
            false => typed::recognised(facts, &steps, index, new)?,
        };
        if let Some((call, runner)) = call.zip(run.runner.as_deref()) {
            // `-e NAME` hands on the client's own.
            run.filters.extend(typed::variable_filters(runner, call.steps(), order.step));
        }
        run.ended = client.map_or(Some(started), |client| client.ended);
        let ends_client = matches!(steps[index].status, Status::Succeeded | Status::Failed);
        run.status = client.and_then(|client| client.status).filter(|_| ends_client);
        let container = Container {
            doubt: container.doubt.clone().or_else(|| changes::doubt_after(facts, &own[..index])),
            moved: steps[index].folder.clone(),
            moment: (order.at, index),
            ..container.clone()
        };
        (run.folder, run.step) = (container.folder(facts), order.step);
        (run.container, run.unseen) = (Some(Rc::new(container)), Some((steps.clone(), index)));
        Some(run)
    };
    (0..own.len()).filter_map(of_step).collect()
}

/// The steps of a container's command. The client's own words stand for a command that the image decides.
fn own_steps(order: &Order, container: &Container) -> Vec<Step> {
    let own = [std::slice::from_ref(&order.invocation.program), &order.invocation.arguments].concat();
    let words = if container.command.is_empty() { &own } else { &container.command };
    let line = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    shell::steps(&line, order.has_succeeded.map(|is_so| if is_so { Outcome::Succeeded } else { Outcome::Exited(1) }))
}

/// Those steps as their client gave them, and then the filters after it.
fn lay_out(order: &Order, container: &Container, call: Option<&Call>, mut steps: Vec<Step>) -> Rc<[Step]> {
    let outer = call.zip(order.step).map_or(&[][..], |(call, step)| &call.steps()[step..]);
    for step in &mut steps {
        step.settings.splice(..0, container.variables.iter().cloned());
        step.outputs.extend(outer.iter().take(1).flat_map(|client| client.outputs.clone()));
        // A client also fails where it starts nothing.
        if step.status == Status::Hidden && order.has_succeeded != Some(true) {
            step.status = Status::Unknown;
        }
    }
    if let Some((last, client)) = steps.last_mut().zip(outer.first().filter(|it| it.link != Link::And)) {
        last.link = client.link;
    }
    steps.extend(filters_after(outer).map(|filter| Step { status: Status::Unknown, ..filter.clone() }));
    steps.into()
}

/// Puts the tasks among a call's runs in the containers that they say they used.
pub fn place_tasks(runs: &mut [Run], used: &[(Job, Rc<Container>)]) {
    for task in runs.iter_mut().filter(|run| run.is_task() && !run.is_in_container()) {
        let own = used.iter().rfind(|(job, _)| *job == task.job).or(used.last());
        task.container = own.map(|(_, container)| container.clone());
    }
}

/// Gives a run that nobody saw its ending, once it has its summary.
pub fn end(facts: &Facts, run: &mut Run) {
    let Some((steps, index)) = run.unseen.clone() else { return };
    let call = facts.call_behind_run(run.witness);
    let counts = run.summary.as_ref().map(|summary| &summary.counts);
    let ending = match call {
        Some(call) => printed::ending(facts, call, run),
        None if steps[index].status == Status::Succeeded => RunEnding::Passed,
        None => RunEnding::Unknown,
    };
    // The status may be the engine's own, or that of a script round the runner in the image.
    let is_runners_failure = |call: &Call| {
        let output = call.output();
        let text = plain(output.printed());
        match (counts, run.job) {
            (Some(counts), _) if counts.failed > 0 => true,
            (_, Job::Tests) => !run.shares_output && TEST_FAILURE.is_match(&text),
            _ => is_all_that_ran(run, call) && DIAGNOSTIC.is_match(&text),
        }
    };
    let is_summary = |step: &Step| {
        step.is_trivial() && !facts.evidence.runners.any_summaries(&step.operands().join(" "), true).is_empty()
    };
    // One step of a transcript may be a loop over images, and only its last summary is taken for its own.
    let has_failed_round = |call: &Call| {
        run.job == Job::Tests
            && !run.shares_output
            && typed::summaries(facts, call, run).iter().any(|summary| summary.counts.failed > 0)
    };
    run.ending = match ending {
        // The command printed a summary of its own.
        _ if steps.iter().chain(call.into_iter().flat_map(Call::steps)).any(is_summary) => RunEnding::Unknown,
        RunEnding::Passed if counts.is_some_and(|counts| counts.failed > 0) => RunEnding::Failed,
        RunEnding::Passed if call.is_some_and(has_failed_round) => RunEnding::Unknown,
        RunEnding::Failed if call.is_some_and(is_runners_failure) => RunEnding::Failed,
        RunEnding::Failed if counts.is_some_and(|counts| counts.is_zero()) => RunEnding::Empty,
        RunEnding::Failed => RunEnding::Unknown,
        ending => ending,
    };
    if run.ending == RunEnding::Failed {
        run.status.take_if(|status| status.is_success());
        run.mask = call.and_then(|call| recorded::mask(call, run));
    }
}

/// Whether nothing else in its call, or in its container, can have printed a fault.
fn is_all_that_ran(run: &Run, call: &Call) -> bool {
    let is_work = |step: &Step| {
        let request = step.words.split_first().and_then(|(program, rest)| EngineRequest::of(program, rest));
        !step.is_trivial() && request.is_none_or(|request| request.awaits_command())
    };
    let is_one = |steps: &[Step]| {
        let pipelines = steps.split_inclusive(|step| step.link != Link::Pipe);
        pipelines.filter(|pipeline| is_work(&pipeline[0])).count() == 1
    };
    is_one(call.steps()) && run.unseen.as_ref().is_some_and(|(steps, _)| is_one(steps))
}
