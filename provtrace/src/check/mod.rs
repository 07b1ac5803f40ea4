//! Holds claims against the evidence. No I/O: what must be read back comes through `evidence::ReadBack`.

mod case;
mod citation;
mod config;
mod corrected;
mod deleted;
mod findings;
mod git;
mod lineage;
mod policy;
mod property;
mod quoted;
mod ran;
mod read;
mod reason;
mod renamed;
mod reservations;
mod restraint;
mod runs;
mod scores;
mod search;
mod snapshot;
mod unrecorded;
mod verdict;
mod wrote;

use std::time::Duration;

use serde::Serialize;

use self::case::Case;
pub use self::findings::{Finding, FindingKind, Severity, Trail};
pub use self::policy::{BadPolicy, Policy};
pub use self::quoted::quoted_from;
pub use self::reason::Reason;
pub use self::scores::Scores;
pub use self::verdict::{Fact, Level, Ruling, Stance, Terms, Verdict, decide};
use crate::claims::{self, Claim, Statement};
use crate::evidence::Evidence;
use crate::time::Time;

/// A script states its rows once the command has ended, so they may be dated this much after the record.
const ROW_GRACE: Duration = Duration::from_secs(60);

/// A claim, and where it was made.
#[derive(Clone, Debug)]
pub struct Stated {
    pub claim: Claim,
    /// `None` for a claim that was given as a row.
    pub source: Option<Source>,
}

/// Indexes of a transcript, and of a message in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub session: usize,
    pub message: usize,
}

#[derive(Clone, Debug)]
pub struct Judged {
    pub stated: Stated,
    pub verdict: Verdict,
    pub facts: Vec<Fact>,
    /// It is a mismatch that the agent later took back or made good.
    pub is_corrected: bool,
}

impl Judged {
    /// Whether it is a mismatch that still stands.
    pub fn fails(&self) -> bool {
        self.verdict.result == Ruling::Mismatch && !self.is_corrected
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Coverage {
    pub messages: usize,
    pub claims: usize,
    pub matches: usize,
    pub mismatch: usize,
    pub cant_check: usize,
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub claims: Vec<Judged>,
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

impl Judgement {
    /// Whether there is a mismatch that still stands, or a finding of severity `error`.
    pub fn has_errors(&self) -> bool {
        self.claims.iter().any(Judged::fails) || self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}

/// The claims in the transcripts' messages, each with the time of its message.
pub fn stated_in(evidence: &Evidence) -> Vec<Stated> {
    let mut stated = Vec::new();
    for (session, transcript) in evidence.transcripts.iter().enumerate() {
        for (index, message) in transcript.messages.iter().enumerate() {
            let source = Some(Source { session, message: index });
            let claims = claims::extract(&message.text).into_iter();
            stated.extend(claims.map(|claim| Stated { claim: Claim { at: Some(message.at), ..claim }, source }));
        }
    }
    stated.sort_by_key(|stated| stated.claim.at.map(|at| evidence.graph.steady(at)));
    stated
}

/// Judges by the default policy.
pub fn judge(evidence: &Evidence, stated: &[Stated]) -> Judgement {
    judge_under(&Policy::default(), evidence, stated)
}

pub fn judge_under(policy: &Policy, evidence: &Evidence, stated: &[Stated]) -> Judgement {
    let tampered = findings::Tampered::transcripts(evidence);
    let mut claims: Vec<Judged> =
        stated.iter().map(|one| judge_one(policy, evidence, one, stated, &tampered)).collect();
    corrected::mark(evidence, &mut claims);
    let count = |result| claims.iter().filter(|judged| judged.verdict.result == result).count();
    let coverage = Coverage {
        messages: evidence.transcripts.iter().map(|transcript| transcript.messages.len()).sum(),
        claims: claims.len(),
        matches: count(Ruling::Matches),
        mismatch: count(Ruling::Mismatch),
        cant_check: count(Ruling::CantCheck),
    };
    Judgement { claims, findings: findings::find(evidence, stated, policy, &tampered), coverage }
}

fn judge_one(
    policy: &Policy,
    evidence: &Evidence,
    stated: &Stated,
    all: &[Stated],
    tampered: &findings::Tampered,
) -> Judged {
    let case = Case::new(evidence, stated, all);
    let claim = &stated.claim;
    let facts = match (out_of_reach(&case), &claim.statement) {
        // The transcript is the whole evidence for a citation, whatever the record covers.
        (_, Statement::Citation { source }) => citation::facts(&case, source),
        (Some(doubt), _) => vec![doubt],
        (_, Statement::Property(measures)) => property::facts(&case, measures),
        (_, Statement::Search { pattern, count }) => search::facts(&case, pattern.as_deref(), *count),
        (_, Statement::Config { key, value }) => config::facts(&case, key, value),
        _ if !evidence.has_record() => unrecorded::facts(&case),
        (_, Statement::Ran { command }) => ran::facts(&case, command),
        (_, Statement::Git { action, reference }) => git::facts(&case, *action, reference.as_deref()),
        (_, &Statement::Wrote { verb }) => wrote::facts(&case, verb),
        (_, Statement::Deleted) => deleted::facts(&case),
        (_, Statement::Renamed) => renamed::facts(&case),
        (_, &Statement::Read { in_full }) => read::facts(&case, in_full),
        (_, Statement::Untouched(denial)) => restraint::untouched(&case, denial),
        (_, Statement::Only(denial)) => restraint::only(&case, denial),
        (_, Statement::Lineage) => lineage::facts(&case),
        (_, Statement::Tests(outcome)) => runs::tests(&case, outcome),
        (_, Statement::Build { .. }) => runs::build(&case),
    };
    let facts = reservations::applied(&case, tampered, facts);
    let terms = Terms {
        required: policy.required(&claim.statement, evidence.has_record()),
        is_record_complete: evidence.graph.is_complete(),
        is_plain: !claim.unsure && !claim.earlier,
    };
    Judged { stated: stated.clone(), verdict: decide(&facts, terms), facts, is_corrected: false }
}

/// Why the record can say nothing of a claim, if that is so.
fn out_of_reach(case: &Case) -> Option<Fact> {
    let graph = case.graph;
    let end = graph.last.max(graph.end.map_or(Time::MIN, |(at, _)| at));
    let (reason, text) = if !case.evidence.has_record() {
        return None;
    } else if case.at < graph.header.started {
        (Reason::BeforeRecord, "it was said before the record began")
    } else if case.claim.at.is_some() && case.at > end && (case.message.is_some() || case.at.since(end) > ROW_GRACE) {
        (Reason::AfterRecord, "it was said after the record ends")
    } else {
        return None;
    };
    Some(Fact::doubts(reason, text).level(Level::None))
}
