//! Where the evidence does not reach: when, and what could have gone unseen there.

use std::ops::RangeInclusive;

use super::calls::Call;
use super::privileged::{self, Power};
use crate::evidence::{CallId, Evidence};
use crate::graph::{Connection, ProcessId, Unfollowed};
use crate::record::{Gap, Privileged};
use crate::text::printable;
use crate::time::Time;
use crate::transcript::{Outcome, Tool};
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Reading a file, or fetching a source.
    Reading,
    /// Changing the workspace's files.
    Changing,
    ChangingElsewhere,
    /// Running tests, builds or the project's own programs.
    Running,
    /// Committing, pushing and the like.
    Git,
}

use Activity::{Changing, ChangingElsewhere, Git, Reading, Running};

const EVERYTHING: &[Activity] = &[Reading, Changing, ChangingElsewhere, Running, Git];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The record or the transcript lacks a part.
    Loss,
    /// This program gained privilege, and was not followed.
    Privilege(ProcessId),
    /// This process reached a daemon or another machine, other than over the web.
    Handover(ProcessId),
    /// An MCP tool may work anywhere.
    ExternalTool,
    /// No record covers a call whose words do not say all that it did.
    OpaqueCall,
}

#[derive(Clone, Debug)]
pub struct BlindSpot {
    pub during: RangeInclusive<Time>,
    pub hides: &'static [Activity],
    pub cause: Cause,
    pub call: Option<CallId>,
    reason: Reason,
    level: Level,
    text: String,
}

impl BlindSpot {
    pub fn doubt(&self) -> EvidenceLine {
        let at = Some(*self.during.start()).filter(|&at| at > Time::MIN);
        EvidenceLine { at, ..EvidenceLine::doubts(self.reason, self.level, &self.text) }
    }

    /// What is left of a line that held only if nothing happened here.
    pub fn undermine(&self, line: EvidenceLine) -> Vec<EvidenceLine> {
        match line.stance {
            Stance::Doubts(_) | Stance::Explains => vec![line],
            _ => vec![EvidenceLine::explains(Level::None, format!("as far as was seen, {}", line.text)), self.doubt()],
        }
    }

    fn of_loss(during: RangeInclusive<Time>, hides: &'static [Activity], text: String) -> Self {
        Self {
            during,
            hides,
            cause: Cause::Loss,
            call: None,
            reason: Reason::IncompleteRecord,
            level: Level::None,
            text,
        }
    }
}

pub fn all(evidence: &Evidence, calls: &[Call]) -> Vec<BlindSpot> {
    let unfollowed = of_unfollowed(evidence);
    let gaps = evidence.graph.gaps.iter().filter(|gap| gap.kind != Privileged::KIND || unfollowed.is_none());
    let mut spots: Vec<BlindSpot> = gaps.filter_map(of_gap).collect();
    spots.extend(unfollowed.into_iter().flatten());
    spots.extend(calls.iter().filter_map(|call| of_call(evidence, call)));
    spots.extend(handovers(evidence));
    if !evidence.has_record() && evidence.transcripts.iter().any(|transcript| transcript.skipped.may_hide_calls()) {
        let text = "the transcript has lines that could not be read".to_owned();
        spots.push(BlindSpot {
            reason: Reason::NoToolCall,
            ..BlindSpot::of_loss(Time::MIN..=Time::MAX, EVERYTHING, text)
        });
    }
    spots.sort_by_key(|spot| *spot.during.start());
    spots
}

/// A kind that is not known here hides everything from its start on.
fn of_gap(gap: &Gap) -> Option<BlindSpot> {
    let (during, hides): (_, &[Activity]) = match gap.kind.as_str() {
        // Each call that these concern is a blind spot of its own.
        "call_without_process" | Gap::BEFORE_ATTACHMENT => return None,
        // The kernel saw what those calls did, but not what the model was shown.
        "transcript_rows_lost" | "transcript_unreadable" => (Time::MIN..=Time::MAX, &[Reading]),
        "measurer_lost" => (gap.from..=Time::MAX, &[Changing]),
        // Programs are seen to start and end by other means than these calls.
        "unreadable_name" | "unresolved_name" | "path_cut" | "descriptor_gone" | "undecoded_call" | "io_uring" => {
            (gap.from..=gap.to, &[Reading, Changing, ChangingElsewhere])
        }
        "ring_full" | "program_skipped" | "unreadable_event" | "lost_events" => (gap.from..=gap.to, EVERYTHING),
        "not_traced" => (Time::MIN..=Time::MAX, EVERYTHING),
        _ => (gap.from..=Time::MAX, EVERYTHING),
    };
    Some(BlindSpot::of_loss(during, hides, format!("the record has a gap: {}", gap.detail)))
}

fn of_unfollowed(evidence: &Evidence) -> Option<Vec<BlindSpot>> {
    let spot = |(Unfollowed { process, during }, power)| {
        let Some(id) = process else {
            return BlindSpot::of_loss(during, EVERYTHING, "a program gained privilege, and was not followed".into());
        };
        let hides: &[Activity] = match power {
            Power::MapsIds => &[],
            Power::Administers => &[ChangingElsewhere],
            Power::Reads => &[Reading],
            Power::ChangesFiles => &[Reading, Changing, ChangingElsewhere],
            Power::Any => EVERYTHING,
        };
        let text = format!("`{}` gained privilege, and was not followed", evidence.command_line(id));
        let loss = BlindSpot::of_loss(during, hides, text);
        BlindSpot { cause: Cause::Privilege(id), call: evidence.join.call_of(id), ..loss }
    };
    Some(privileged::unfollowed(&evidence.graph)?.into_iter().map(spot).collect())
}

fn of_call(evidence: &Evidence, call: &Call) -> Option<BlindSpot> {
    let doer = || call.describe();
    let (cause, reason, text) = if call.is_recorded {
        let has_answered = call.outcome().is_some_and(|outcome| outcome != Outcome::Failed);
        (call.asked.tool == Tool::External && has_answered).then_some(())?;
        let text = format!("the MCP tool {} may have done it where nothing is recorded", printable(&call.asked.name));
        (Cause::ExternalTool, Reason::OutsideTree, text)
    } else if !evidence.has_record() {
        call.is_opaque().then_some(())?;
        (
            Cause::OpaqueCall,
            Reason::ShellMayHave,
            format!("{} may have done so, which only a record would show", doer()),
        )
    } else if call.at < evidence.graph.header.started {
        call.is_opaque().then_some(())?;
        (
            Cause::OpaqueCall,
            Reason::BeforeRecord,
            format!("{} ran before the record began, and may have done it", doer()),
        )
    } else {
        // It ran somewhere, so its words may not even be about this machine's files.
        (Cause::Loss, Reason::IncompleteRecord, format!("the record has no process for {}", doer()))
    };
    let level = if cause == Cause::Loss { Level::None } else { Level::Claimed };
    Some(BlindSpot { during: call.during(), hides: EVERYTHING, cause, call: Some(call.id), reason, level, text })
}

/// One for each process and address.
fn handovers(evidence: &Evidence) -> impl Iterator<Item = BlindSpot> {
    let mut seen = foldhash::HashSet::default();
    let exits = evidence.exits(Time::MIN, Time::MAX).filter(|exit| !is_web(exit));
    exits.filter(move |exit| seen.insert((exit.process, &exit.address))).map(|exit| BlindSpot {
        during: exit.at..=evidence.graph[exit.process].ended.unwrap_or(Time::MAX),
        hides: EVERYTHING,
        cause: Cause::Handover(exit.process),
        call: evidence.join.call_of(exit.process),
        reason: Reason::OutsideTree,
        level: Level::Proven,
        text: format!("{} reached {}, where nothing is recorded", evidence.describe(exit.process), exit.address),
    })
}

/// Downloads and package registries, as opposed to a daemon or a shell that acts for its caller.
pub fn is_web(exit: &Connection) -> bool {
    exit.address.ends_with(":443") || exit.address.ends_with(":80")
}
