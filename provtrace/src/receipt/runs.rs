//! The latest run of each suite, build and check.

use std::path::PathBuf;

use foldhash::HashSet;

use crate::acts::Hindsight;
use crate::evidence::{Evidence, Filter};
use crate::facts::Witness;
use crate::facts::runs::{Freshness, Job, Run, RunEnding};
use crate::record::{Status, mask_secrets};
use crate::shell;
use crate::time::Time;
use crate::transcript::{Outcome, Tool};
use crate::verdict::Level;

#[derive(Clone, Debug)]
pub struct LatestRun {
    pub command: String,
    pub folder: PathBuf,
    pub at: Time,
    pub witness: Witness,
    pub level: Level,
    pub status: Option<Status>,
    pub ending: RunEnding,
    pub job: Job,
    /// Whether it is of the content that stands now.
    pub freshness: Freshness,
}

impl LatestRun {
    pub fn outdated_by(&self) -> Option<&str> {
        match &self.freshness {
            Freshness::Current => None,
            Freshness::Unsure(line) | Freshness::Stale(line) => Some(&line.text),
        }
    }
}

pub fn latest(hindsight: &Hindsight) -> Vec<LatestRun> {
    let &Hindsight { evidence, facts, view, .. } = hindsight;
    let (mut scopes, mut covered, mut found) = (HashSet::default(), HashSet::default(), Vec::new());
    let runs = facts.runs(view).rev().filter(|run| run.job != Job::Other && !(run.is_task() && run.task.is_some()));
    for run in runs.take_while(|run| run.started >= hindsight.start()).filter(|run| !facts.is_elsewhere(view, run)) {
        let suite = (run.job, run.suite(), &run.folder);
        let filters: Vec<&str> = run.known_filters().map(|filter| filter.text()).collect();
        let places = places(run);
        // A later run of the whole says all that one of a part did.
        let is_covered = |place: &PathBuf| place.ancestors().any(|above| covered.contains(&(suite, above.to_owned())));
        let is_latest = !places.iter().all(is_covered) && scopes.insert((suite, filters));
        if run.known_filters().all(|filter| matches!(filter, Filter::Operand(_))) {
            covered.extend(places.into_iter().map(|place| (suite, place)));
        }
        // A task such as `npm test` stands for the runs inside it.
        if !is_latest || run.task.is_some() {
            continue;
        }
        let Run { witness, started: at, job, .. } = **run;
        let typed = || mask_secrets(run.quoted.trim_matches('`')).into_owned();
        found.push(LatestRun {
            command: run.seen_as().map_or_else(typed, |process| evidence.whole_command(process)),
            folder: run.folder.clone(),
            at,
            witness,
            level: run.level(),
            status: run.status.or_else(|| status_of_call(evidence, witness).filter(|_| !run.is_in_container())),
            ending: run.ending(view),
            job,
            freshness: facts.freshness(view, run),
        });
    }
    found.reverse();
    found
}

/// What it was pointed at, or else its folder.
fn places(run: &Run) -> Vec<PathBuf> {
    let places = Vec::from_iter(run.operands().map(|operand| run.folder.join(operand)));
    if places.is_empty() { vec![run.folder.clone()] } else { places }
}

/// With no record, a call's status is the run's only if it ran nothing else.
fn status_of_call(evidence: &Evidence, witness: Witness) -> Option<Status> {
    let Witness::Transcript(call) = witness else { return None };
    let call = evidence.call(call);
    match call.result.as_ref()?.outcome {
        _ if !matches!(&call.tool, Tool::Shell { command } if shell::steps(command, None).len() == 1) => None,
        Outcome::Succeeded => Some(Status::Exited(0)),
        Outcome::Exited(code) => Some(Status::Exited(code)),
        Outcome::Failed | Outcome::Detached => None,
    }
}
