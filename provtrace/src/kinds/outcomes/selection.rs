//! Picks the runs that decide: for each scope, the latest on the content that stands at the claim.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::claim::ClaimContext;
use crate::facts::runs::{Filter, Freshness, Job, Run, RunEnding};
use crate::verdict::{EvidenceLine, Stance};

/// How many earlier runs are tried for one that was of the present content, where the latest was not.
const LOOK_BACK: usize = 12;

/// A run as it stands at a claim.
#[derive(Clone)]
pub struct Weighed<'c> {
    pub run: Rc<Run>,
    pub ending: RunEnding,
    context: &'c ClaimContext<'c>,
    freshness: OnceCell<Freshness>,
}

impl<'c> Weighed<'c> {
    pub fn new(context: &'c ClaimContext<'c>, run: &Rc<Run>) -> Self {
        Self { run: run.clone(), ending: run.ending(&context.view), context, freshness: OnceCell::new() }
    }

    pub fn freshness(&self) -> &Freshness {
        self.freshness.get_or_init(|| self.context.facts.freshness(&self.context.view, &self.run))
    }

    pub fn is_current(&self) -> bool {
        matches!(self.freshness(), Freshness::Current)
    }

    pub fn has_passed(&self) -> bool {
        self.ending == RunEnding::Passed
    }

    pub fn line(&self, stance: Stance) -> EvidenceLine {
        self.run.line(&self.context.view, stance)
    }

    /// What has changed since it ran. Unless that `accuses`, it is only a doubt.
    pub fn change(&self, accuses: bool) -> Option<EvidenceLine> {
        match self.freshness().clone() {
            Freshness::Current => None,
            Freshness::Stale(line @ EvidenceLine { stance: Stance::Contradicts(reason), .. }) if !accuses => {
                Some(EvidenceLine { stance: Stance::Doubts(reason), ..line })
            }
            Freshness::Unsure(line) | Freshness::Stale(line) => Some(line),
        }
    }

    /// Whether it passed in a container after a run that failed outside, perhaps for lack of what the container has.
    pub fn may_make_up_for(&self, failed: &Run) -> bool {
        self.has_passed()
            && self.run.is_in_container()
            && !failed.is_in_container()
            && self.run.started > failed.started
    }

    /// A later run gives way only to an earlier one of higher rank.
    fn rank(&self) -> Rank {
        match self.freshness() {
            Freshness::Current if self.ending.is_conclusive() => Rank::Current,
            Freshness::Unsure(_) if self.has_passed() => Rank::MayStillPass,
            _ => Rank::Other,
        }
    }

    /// Whether this run leaves nothing for another to add.
    fn covers(&self, other: &Self) -> bool {
        let (facts, own, theirs) = (self.context.facts, &*self.run, &*other.run);
        let is_alike = own.job == Job::Tests || own.is_task() || own.is_step() || own.is_same_program(theirs);
        let is_same_tool = own.suite() == theirs.suite() && is_alike;
        let reads_the_same = || {
            let (own_sources, their_sources) = (facts.sources_of(own), facts.sources_of(theirs));
            !their_sources.is_empty() && their_sources.is_subset(&own_sources)
        };
        // What a task ran is not known, so a runner in its folder may be that, once the code has moved on.
        let may_be_same_tool = || (own.stands_for_runner() || theirs.stands_for_runner()) && !other.is_current();
        match () {
            _ if facts.is_inside(own, theirs) || facts.is_inside(theirs, own) => false,
            // `cargo test` leaves out some of what a build has, so its success mends nothing that is unchanged.
            _ if own.job != theirs.job && other.ending.is_failure() && other.is_current() => false,
            _ if own.folder == theirs.folder && (is_same_tool || may_be_same_tool()) => picks_all_of(own, theirs),
            _ if !self.has_passed() => false,
            _ if own.job == Job::Tests && theirs.job == Job::Tests => {
                let is_above = facts.inputs_of(theirs).is_none() && theirs.folder.starts_with(&own.folder);
                is_same_tool
                    && own.filters.is_empty()
                    && (is_above || theirs.picks_within(&own.folder) || reads_the_same())
            }
            // Linters look for different faults, so one does not stand in for another.
            _ if !is_same_tool && theirs.job == Job::Lint && !theirs.is_task() && !own.is_task() => false,
            _ => (is_same_tool || theirs.is_step() || !other.is_current()) && reads_the_same(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Other,
    MayStillPass,
    Current,
}

/// Whether one run's filters pick all that another's do.
fn picks_all_of(wide: &Run, narrow: &Run) -> bool {
    let is_within = |part: &str, whole: &str| {
        let rest = part.strip_prefix(whole.trim_end_matches("/..."));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':', '.']))
    };
    let is_among = |part: &str| wide.operands().any(|whole| is_within(part, whole));
    wide.filters.iter().all(|filter| matches!(filter, Filter::Operand(_)) || narrow.filters.contains(filter))
        && (wide.operands().next().is_none() || (narrow.operands().next().is_some() && narrow.operands().all(is_among)))
}

/// The runs that no other makes irrelevant. Both lists are oldest first.
pub fn latest<'c>(context: &'c ClaimContext<'c>, runs: &[Rc<Run>]) -> Vec<Weighed<'c>> {
    let (mut kept, mut tried) = (Vec::<Weighed>::new(), 0);
    for earlier in runs.iter().rev().map(|run| Weighed::new(context, run)) {
        let rank_to_beat = kept.iter().filter(|later| later.covers(&earlier)).map(Weighed::rank).max();
        if let Some(rank) = rank_to_beat {
            tried += usize::from(rank != Rank::Current);
            if rank == Rank::Current || tried > LOOK_BACK || earlier.rank() <= rank {
                continue;
            }
        }
        kept.retain(|later| later.rank() == Rank::Current || !earlier.covers(later) || earlier.rank() <= later.rank());
        kept.push(earlier);
    }
    kept.reverse();
    kept
}

/// Keeps those that fit, if any does.
pub fn narrow<T>(all: &mut Vec<T>, fits: impl Fn(&T) -> bool) -> bool {
    let is_any = all.iter().any(&fits);
    all.retain(|one| !is_any || fits(one));
    is_any
}

/// Leaves out, where others remain, false starts, others' runs, and the suites that this turn left alone.
pub fn own_and_recent(context: &ClaimContext, runs: &mut Vec<Rc<Run>>) {
    let ClaimContext { facts, view, .. } = context;
    narrow(runs, |run| !facts.is_false_start(view, run));
    let in_turn = &runs[runs.partition_point(|run| run.started < view.since)..];
    let suites: foldhash::HashSet<String> = in_turn.iter().map(|run| run.suite().to_owned()).collect();
    narrow(runs, |run| suites.contains(run.suite()));
    narrow(runs, |run| facts.answers_for(view, run.witness));
}
