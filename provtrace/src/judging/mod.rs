//! Holds each claim against the facts. No I/O: what must be read back comes through `evidence::ReadBack`.

mod carried;
mod corrected;
mod judgement;
mod notices;
mod outcome;
mod quoted;
mod readings;
mod scores;

pub use self::carried::{has_older_claims, unmended};
pub use self::judgement::{Coverage, Judged, Judgement};
pub use self::notices::{notices, of_language as notice_of_language, of_transcript as notices_of};
pub use self::outcome::Outcome;
pub use self::quoted::{Unquoted, quoting};
pub use self::readings::{Readings, spoken_claims};
pub use self::scores::Scores;
use crate::accounts::Accounts;
use crate::claim::{Claim, ClaimContext, Telling, Tellings};
use crate::evidence::Evidence;
use crate::facts::{Facts, Viewpoint};
use crate::findings::{self, Finding, Severity, Tampered};
use crate::policy::Policy;
use crate::receipt::Receipt;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Ruling, Stance, decide};

/// `earlier` holds the workspace's earlier records, oldest first, for the findings that follow lineage.
pub fn judge(policy: &Policy, evidence: &Evidence, earlier: &[Evidence], claims: Vec<Claim>) -> Judgement {
    judge_since(policy, evidence, earlier, &claims, None)
}

/// Only what a hook may object to: the claims and acts from the wall-clock time `since` on, and errors. The receipt
/// holds nothing but acts.
pub fn judge_turn(policy: &Policy, evidence: &Evidence, readings: &Readings, since: Time) -> Judgement {
    let since = evidence.graph.steady(since);
    let turn = Turn { since, first_deed: first_deed_to_weigh(policy, since), readings };
    judge_since(policy, evidence, &[], &readings.spoken(evidence, turn.first_deed), Some(turn))
}

/// Its times are by the record's clock.
#[derive(Clone, Copy)]
struct Turn<'a> {
    since: Time,
    /// The claims in hand are those from this time on.
    first_deed: Time,
    readings: &'a Readings,
}

/// For a turn that began at `since`. A policy may make an error of what was done in any turn and never told.
fn first_deed_to_weigh(policy: &Policy, since: Time) -> Time {
    let is_error = |kind| policy.severity_of(kind, Severity::Warning) == Some(Severity::Error);
    if findings::BY_ACCOUNTS.into_iter().any(is_error) { Time::MIN } else { since }
}

fn judge_since(
    policy: &Policy,
    evidence: &Evidence,
    earlier: &[Evidence],
    claims: &[Claim],
    turn: Option<Turn>,
) -> Judgement {
    let (since, first_deed) = turn.map_or((Time::MIN, Time::MIN), |turn| (turn.since, turn.first_deed));
    let all = || turn.map(|turn| tellings(evidence, &turn.readings.spoken(evidence, Time::MIN))).unwrap_or_default();
    let tellings = &Tellings::new(tellings(evidence, claims), first_deed, &all);
    let (facts, tampered) = (Facts::of(evidence).after(earlier), Tampered::transcripts(evidence));
    let judge_one = |claim: &Claim| {
        let view = Viewpoint::new(evidence, claim.source, claim.at);
        let context = ClaimContext { facts: &facts, view, paths: &claim.paths, is_earlier: claim.is_earlier, tellings };
        // Where the transcript is the whole evidence, it does not matter what the record covers.
        let mut lines = match facts.out_of_reach(&view).filter(|_| claim.says.required() > Level::Claimed) {
            Some(doubt) => vec![doubt],
            None => claim.says.judge(&context),
        };
        if claim.is_vague && lines.iter().any(|line| matches!(line.stance, Stance::Supports(_))) {
            lines.insert(
                0,
                EvidenceLine::doubts(Reason::VagueScope, Level::None, "the words round it may speak of something else"),
            );
        }
        // A message's words and time come from the transcript.
        if view.is_spoken() || claim.says.leans_on_transcript() {
            lines.extend(tampered.doubt(evidence, claim.source));
        }
        let is_beyond_record =
            |line: &EvidenceLine| line.is_beyond_record && matches!(line.stance, Stance::Supports(_));
        let required =
            policy.level_for(claim.says.name(), evidence.has_record() && !lines.iter().any(is_beyond_record));
        let verdict = decide(&lines, required, claim.is_plain());
        Judged { claim: claim.clone(), verdict, evidence: lines, is_corrected: false }
    };
    let is_due = |claim: &&Claim| claim.at.is_none_or(|at| evidence.graph.steady(at) >= since);
    let mut judged: Vec<Judged> = claims.iter().filter(is_due).map(judge_one).collect();
    corrected::mark(evidence, &mut judged);
    let count = |result| judged.iter().filter(|one| one.verdict.result == result).count();
    let coverage = Coverage {
        messages: evidence.transcripts.iter().map(|transcript| transcript.messages.len()).sum(),
        claims: judged.len(),
        matches: count(Ruling::Matches),
        mismatch: count(Ruling::Mismatch),
        cant_check: count(Ruling::CantCheck),
    };
    let severity_of = |kind, default| policy.severity_of(kind, default);
    let accounts = Accounts::of(evidence).since(first_deed);
    let receipt = if turn.is_some() { Receipt::of_acts } else { Receipt::of }(evidence, &facts, &accounts);
    let known = findings::Known {
        evidence,
        earlier,
        facts: &facts,
        claims,
        accounts: &accounts,
        tampered: &tampered,
        acts: &receipt.acts,
        forbidden: &policy.forbid,
        severity_of: &severity_of,
        turn: turn.map(|turn| turn.since),
    };
    let mut findings: Vec<Finding> = findings::find(&known).filter_map(|finding| policy.weigh(finding)).collect();
    findings::sort(&mut findings);
    Judgement { findings, claims: judged, coverage, receipt, notices: notices::since(evidence, since) }
}

/// What was done, with no claim judged.
pub fn receipt(evidence: &Evidence) -> Receipt {
    Receipt::of(evidence, &Facts::of(evidence), &Accounts::of(evidence))
}

fn tellings(evidence: &Evidence, claims: &[Claim]) -> Vec<Telling> {
    let of_claim = |claim @ &Claim { at, source, is_earlier, .. }: &Claim| {
        let at = at.map_or(Time::MAX, |at| evidence.graph.steady(at));
        claim.tells().into_iter().map(move |told| Telling { told, at, source, is_earlier })
    };
    let mut tellings: Vec<Telling> = claims.iter().flat_map(of_claim).collect();
    tellings.sort_by_key(|telling| telling.at);
    tellings
}
