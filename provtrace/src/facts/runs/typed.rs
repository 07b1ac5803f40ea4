//! Runs that are known only from the words and output of a tool call.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::run::Run;
use super::{containers, printed};
use crate::evidence::{Asked, Filter, Invocation, Job, Runner, Runners, Summary, joined};
use crate::facts::calls::quote;
use crate::facts::{Call, Facts, Witness};
use crate::shell::{Link, Step};
use crate::time::Time;
use crate::words::among;
use crate::words::runners::PACKAGE_MANAGERS;

/// `contained` are the runs that the call asked containers for.
pub fn of_call(facts: &Facts, call: &Call, contained: Vec<Run>) -> Vec<Run> {
    let own = |index| recognised(facts, call.steps(), index, |invocation| of_step(call, index, invocation));
    let mut runs: Vec<Run> = (0..call.steps().len()).filter_map(own).chain(contained).collect();
    runs.sort_by_key(|run| run.started);
    let mut tests: Vec<&mut Run> = runs.iter_mut().filter(|run| run.job == Job::Tests).collect();
    let count = tests.len();
    let is_all_alike = tests.windows(2).all(|pair| pair[0].suite() == pair[1].suite());
    for (place, run) in tests.iter_mut().enumerate() {
        let (mut found, is_task) = (summaries(facts, call, run), run.is_task());
        run.shares_output = count > 1;
        run.summary = match count {
            1 if is_task && found.len() > 1 => Summary::sum(&found),
            1 => found.pop(),
            _ if is_all_alike && found.len() == count => Some(found.swap_remove(place)),
            _ if !is_all_alike && !is_task && found.len() == 1 => found.pop(),
            _ => None,
        };
    }
    runs.retain(|run| !run.lacks_needed_summary());
    runs.into_iter().map(|run| ended(facts, call, run)).collect()
}

/// A step that is a run only because a claim names it.
pub fn named(facts: &Facts, call: &Call, index: usize) -> Run {
    let mut run = of_step(call, index, Invocation::of(&call.steps()[index].words));
    run.summary = Summary::sum(&summaries(facts, call, &run));
    ended(facts, call, run)
}

pub fn recognised(facts: &Facts, steps: &[Step], index: usize, new: impl FnOnce(Invocation) -> Run) -> Option<Run> {
    let runners = facts.evidence.runners;
    let (invocation, runner, asked) = recognise(runners, &steps[index])?;
    let mut run = new(invocation);
    (run.job, run.filters) = match asked {
        Asked::Run(filters) => (runner.job, filters),
        Asked::Idle if runner.only_builds(&run.invocation) => (Job::Build, Vec::new()),
        Asked::Idle => return None,
    };
    run.filters.extend(variable_filters(runner, steps, Some(index)));
    run.also = [runner.also.clone(), runners.goals_of(&run.invocation)].concat();
    run.runner = Some(facts.shared_runner(runner));
    Some(run)
}

pub fn recognise<'r>(runners: &'r Runners, step: &Step) -> Option<(Invocation, &'r Runner, Asked)> {
    let known = |words: &[String]| {
        let invocation = Invocation::of(words);
        let (runner, asked) = runners.recognise(&invocation)?;
        Some((invocation, runner, asked))
    };
    let started = || {
        let rest = step.words.get(1..).filter(|_| among(step.program(), PACKAGE_MANAGERS))?;
        let run = rest.first().filter(|word| *word == "run").map(|_| 0);
        known(&rest[rest.iter().position(|word| word == "exec").or(run).map_or(0, |at| at + 1)..])
    };
    known(&step.words).filter(|(.., asked)| *asked != Asked::Idle).or_else(started).or_else(|| known(&step.words))
}

fn of_step(call: &Call, index: usize, invocation: Invocation) -> Run {
    let step = &call.steps()[index];
    let mut run = Run::new(Witness::Transcript(call.id), moment(call, index), invocation, quote(&step.words.join(" ")));
    (run.folder, run.step) = (place(call, step, ""), Some(index));
    run
}

pub fn summaries(facts: &Facts, call: &Call, run: &Run) -> Vec<Summary> {
    let is_piped = run.among_steps(call).is_some_and(|(steps, index)| steps[index].link == Link::Pipe);
    let output = call.output();
    match run.runner.as_ref().filter(|runner| !runner.is_task) {
        Some(runner) => runner.summaries(output.printed(), is_piped),
        None => facts.evidence.runners.any_summaries(output.printed(), is_piped),
    }
}

fn ended(facts: &Facts, call: &Call, mut run: Run) -> Run {
    match run.unseen {
        Some(_) => containers::end(facts, &mut run),
        None => run.ending = printed::ending(facts, call, &run),
    }
    run.ended = Some(run.started);
    run
}

/// A time for a step that keeps a command's steps in order, and after any message that bears the call's own time.
pub fn moment(call: &Call, index: usize) -> Time {
    call.at + Duration::from_nanos(1 + index as u64)
}

/// Where a step's path leads, by spelling alone: the folder may be on another machine.
pub fn place(call: &Call, step: &Step, path: impl AsRef<Path>) -> PathBuf {
    joined(call.asked.cwd.as_deref().unwrap_or(Path::new("")), &step.folder.join(path))
}

/// What the variables that a command set for a step, or exported before it, leave out.
pub fn variable_filters(runner: &Runner, steps: &[Step], index: Option<usize>) -> Vec<Filter> {
    let (before, own) = index.map_or((steps, steps), |index| (&steps[..index], &steps[index..=index]));
    let exports = before.iter().filter(|step| step.program() == "export");
    let exported = exports.flat_map(|step| &step.words).filter_map(|word| word.split_once('='));
    let setters = before.iter().filter(|step| step.words.is_empty() || step.program() == "export").chain(own);
    let set = setters.flat_map(|step| &step.settings).map(|(name, value)| (name.as_str(), value.as_str()));
    exported.chain(set).flat_map(|(name, value)| runner.filters_in(name, value)).collect()
}
