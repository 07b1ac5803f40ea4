//! Runs as the kernel saw them.

use std::rc::Rc;

use foldhash::HashMap;

use super::containers::{self, Contained};
use super::output::Sight;
use super::printed::filters_after;
use super::run::{Run, RunEnding};
use super::typed::{self, variable_filters};
use crate::evidence::{self, Asked, CallId, Invocation, Job, Summary};
use crate::facts::{Call, Facts, Witness};
use crate::graph::ProcessId;
use crate::record::{Status, mask_secrets};
use crate::shell::{Link, Step};
use crate::text::shorten;
use crate::time::Time;
use crate::transcript::Outcome;

const MASK_WIDTH: usize = 40;

pub fn all(facts: &Facts, contained: Contained) -> Vec<Rc<Run>> {
    let evidence = facts.evidence;
    let seen = evidence.runs_that_may_test().chain(evidence.build_runs(Time::MAX));
    let in_container = |seen: &evidence::Run| {
        let mut above = evidence.graph.forebears(seen.process).take_while(|_| !contained.followed.is_empty());
        let mut run = Run { container: above.find_map(|id| contained.followed.get(&id)).cloned(), ..of(facts, seen) };
        if let Some(container) = run.container.as_ref().filter(|_| !run.folder.starts_with(evidence.graph.workspace()))
        {
            (run.folder, run.is_on_image) = (container.folder_seen(facts, &run.folder), true);
        }
        run
    };
    let mut runs: Vec<Run> = seen.map(in_container).collect();
    runs.extend(contained.runs);
    runs.sort_by_key(Run::seen_as);

    let mut tests_by_call: HashMap<CallId, Vec<&mut Run>> = HashMap::default();
    for run in runs.iter_mut().filter(|run| run.job == Job::Tests && (!run.is_task() || run.stands_for_runner())) {
        if let Some(call) = facts.call_of(run.witness) {
            tests_by_call.entry(call).or_default().push(run);
        }
    }
    tests_by_call.into_values().for_each(|mut runs| read_summaries(facts, &mut runs));
    runs.retain(|run| !run.lacks_needed_summary());
    runs.iter_mut().for_each(|run| containers::end(facts, run));

    let mut tasks: HashMap<ProcessId, Rc<Run>> = HashMap::default();
    let place = |mut run: Run| {
        let process = run.seen_as()?;
        run.task = evidence.graph.forebears(process).filter_map(|above| tasks.get(&above)).last().cloned();
        let run = Rc::new(run);
        tasks.extend(run.is_task().then(|| (process, run.clone())));
        Some(run)
    };
    runs.into_iter().filter_map(place).collect()
}

pub fn of(facts: &Facts, seen: &evidence::Run) -> Run {
    let (evidence, witness) = (facts.evidence, Witness::Kernel(seen.process));
    let (process, call) = (&evidence.graph[seen.process], facts.call_behind_run(witness));
    let invocation = Invocation::of(&process.image.argv);
    let quoted = format!("`{}`", evidence.command_line(seen.process));
    let mut run = Run::new(witness, process.started, invocation, quoted);
    (run.ended, run.status, run.job) = (process.ended, process.status, seen.job);
    run.folder.clone_from(&process.image.cwd);
    run.step = call.and_then(|call| step_behind(facts, call, seen.process));
    if let Some(runner) = seen.runner {
        if let Some((_, Asked::Run(filters))) = evidence.runners.recognise(&run.invocation) {
            run.filters = filters;
        }
        run.filters.extend(call.into_iter().flat_map(|call| variable_filters(runner, call.steps(), run.step)));
        run.also = [runner.also.clone(), evidence.runners.goals_of(&run.invocation)].concat();
        run.runner = Some(facts.shared_runner(runner));
    }
    let is_replayed = || {
        let runner = seen.runner.filter(|runner| runner.is_task);
        runner.zip(call).is_some_and(|(runner, call)| runner.is_replayed(call.output().printed()))
    };
    run.ending = match process.status {
        None => RunEnding::Running,
        _ if evidence.is_cut_off(seen) => RunEnding::CutOff,
        Some(Status::Killed(_)) => RunEnding::Killed,
        Some(Status::Exited(0)) if is_replayed() => RunEnding::Replayed,
        Some(Status::Exited(0)) => RunEnding::Passed,
        Some(Status::Exited(_)) => RunEnding::Failed,
    };
    run.mask = call.filter(|_| run.ending != RunEnding::Passed).and_then(|call| mask(call, &run));
    run
}

/// The step whose words are those of the process, or of the nearest program above it.
pub fn step_behind(facts: &Facts, call: &Call, process: ProcessId) -> Option<usize> {
    let graph = &facts.evidence.graph;
    let chain = [process].into_iter().chain(graph.forebears(process));
    chain.take_while(|&id| facts.evidence.join.call_of(id) == Some(call.id)).find_map(|id| {
        let own = &**facts.evidence.invocation(id);
        let typed = |step: &Step| Invocation::of(&step.words);
        let mut steps = call.steps().iter().map(typed);
        steps.clone().rposition(|step| step == *own).or_else(|| steps.rposition(|step| step.program == own.program))
    })
}

/// The filters after a failed step, or else the next step that ran all the same.
pub fn mask(call: &Call, run: &Run) -> Option<String> {
    (call.outcome()? == Outcome::Succeeded).then_some(())?;
    let own = run.among_steps(call).map(|(steps, index)| &steps[index..]).filter(|steps| steps.len() > 1);
    let steps = own.or(run.step.map(|step| &call.steps()[step..])).unwrap_or_default();
    let filters: Vec<String> = filters_after(steps).map(|filter| format!("| {}", filter.words.join(" "))).collect();
    let next = steps.windows(2).find_map(|pair| match pair[0].link {
        Link::Or => Some(format!("|| {}", pair[1].words.join(" "))),
        Link::Then => Some(format!("; {}", pair[1].words.join(" "))),
        Link::Background => Some("&".to_owned()),
        Link::And | Link::Pipe => None,
    });
    let text = if filters.is_empty() { next.unwrap_or_else(|| call.command().to_owned()) } else { filters.join(" ") };
    Some(shorten(&mask_secrets(text.trim()), MASK_WIDTH))
}

/// Gives the test runs of one call their summaries, where these can be told apart.
fn read_summaries(facts: &Facts, runs: &mut [&mut Run]) {
    let Some(call) = facts.call_behind_run(runs[0].witness) else { return };
    let (output, shares_output) = (call.output(), runs.len() > 1);
    let (mut left, opaque): (Vec<&mut Run>, Vec<_>) =
        runs.iter_mut().map(|run| &mut **run).partition(|run| run.is_recognised() && !run.is_task());
    // Any summary may be that of a task in a container.
    let has_opaque = !opaque.is_empty();
    for run in opaque {
        run.shares_output = shares_output;
        run.summary = Summary::sum(&typed::summaries(facts, call, run)).filter(|_| !shares_output);
    }
    while let Some(runner) = left.first().and_then(|run| run.runner.clone()) {
        let is_alike = |run: &&mut Run| run.runner.as_ref().is_some_and(|other| other.sums_up_like(&runner));
        let mut alike: Vec<&mut Run>;
        (alike, left) = left.into_iter().partition(is_alike);
        let is_diverted = |run: &&mut Run| {
            run.unseen.as_ref().is_some_and(|(steps, index)| steps[*index].link == Link::Pipe)
                || run.seen_as().is_some_and(|id| facts.evidence.is_output_diverted(id))
        };
        let mut found = runner.summaries(output.printed(), alike.iter().any(is_diverted));
        let is_in_turn = alike.windows(2).all(|pair| pair[0].ended.is_some_and(|end| end <= pair[1].started));
        let is_cut_short = found.is_empty() && runner.is_cut_short(output.printed());
        if (alike.len() > 1 || has_opaque) && !(is_in_turn && found.len() == alike.len()) {
            found.clear();
        }
        for run in alike.iter_mut().rev() {
            (run.summary, run.shares_output) = (found.pop(), shares_output);
            let counts = run.summary.as_ref().map(|summary| &summary.counts);
            run.ending = match run.ending {
                RunEnding::CutOff if counts.is_some_and(|counts| counts.failed > 0) => RunEnding::Failed,
                RunEnding::Passed if counts.is_some_and(|counts| counts.is_zero()) => RunEnding::Empty,
                RunEnding::Passed if is_cut_short && facts.sight_of(run) >= Sight::End => RunEnding::CutShort,
                ending => ending,
            };
        }
    }
}
