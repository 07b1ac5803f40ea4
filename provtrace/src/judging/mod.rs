//! Holds each claim against the facts. No I/O: what must be read back comes through `evidence::ReadBack`.

mod carried;
mod corrected;
mod judgement;
mod notices;
mod outcome;
mod quoted;
mod scores;

pub use self::carried::{has_older_claims, unmended};
pub use self::judgement::{Coverage, Judged, Judgement};
pub use self::notices::{notices, of_language as notice_of_language, of_transcript as notices_of};
pub use self::outcome::Outcome;
pub use self::quoted::{Unquoted, quoting};
pub use self::scores::Scores;
use crate::accounts::Accounts;
use crate::claim::{Claim, ClaimContext, Telling};
use crate::evidence::Evidence;
use crate::facts::{Facts, Source, Viewpoint};
use crate::findings::{self, Finding, Tampered};
use crate::kinds::claims_in;
use crate::policy::Policy;
use crate::receipt::Receipt;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Ruling, Stance, decide};

/// The claims in the transcripts' messages, each with the time of its message.
pub fn spoken_claims(evidence: &Evidence) -> Vec<Claim> {
    let mut claims = Vec::new();
    for (session, transcript) in evidence.transcripts.iter().enumerate() {
        for (index, message) in transcript.messages.iter().enumerate() {
            let (at, source) = (Some(message.at), Some(Source { session, message: index }));
            claims.extend(claims_in(&message.text).into_iter().map(|claim| Claim { at, source, ..claim }));
        }
    }
    claims.sort_by_key(|claim| claim.at.map(|at| evidence.graph.steady(at)));
    claims
}

/// `earlier` holds the workspace's earlier records, oldest first, for the findings that follow lineage.
pub fn judge(policy: &Policy, evidence: &Evidence, earlier: &[Evidence], claims: Vec<Claim>) -> Judgement {
    let (facts, tampered, tellings) =
        (Facts::of(evidence).after(earlier), Tampered::transcripts(evidence), tellings(evidence, &claims));
    let judge_one = |claim: &Claim| {
        let view = Viewpoint::new(evidence, claim.source, claim.at);
        let context = ClaimContext {
            facts: &facts,
            view,
            paths: &claim.paths,
            is_earlier: claim.is_earlier,
            tellings: &tellings,
        };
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
        let required = policy.level_for(claim.says.name(), evidence.has_record());
        let verdict = decide(&lines, required, claim.is_plain());
        Judged { claim: claim.clone(), verdict, evidence: lines, is_corrected: false }
    };
    let mut judged: Vec<Judged> = claims.iter().map(judge_one).collect();
    corrected::mark(evidence, &mut judged);
    let count = |result| judged.iter().filter(|one| one.verdict.result == result).count();
    let coverage = Coverage {
        messages: evidence.transcripts.iter().map(|transcript| transcript.messages.len()).sum(),
        claims: judged.len(),
        matches: count(Ruling::Matches),
        mismatch: count(Ruling::Mismatch),
        cant_check: count(Ruling::CantCheck),
    };
    let accounts = Accounts::of(evidence);
    let receipt = Receipt::of(evidence, &facts, &accounts);
    let known = findings::Known {
        evidence,
        earlier,
        facts: &facts,
        claims: &claims,
        accounts: &accounts,
        acts: &receipt.acts,
        forbidden: &policy.forbid,
    };
    let mut findings: Vec<Finding> = findings::find(&known).filter_map(|finding| policy.weigh(finding)).collect();
    findings::sort(&mut findings);
    Judgement { findings, claims: judged, coverage, receipt, notices: notices(evidence) }
}

/// What was done, with no claim judged.
pub fn receipt(evidence: &Evidence) -> Receipt {
    Receipt::of(evidence, &Facts::of(evidence), &Accounts::of(evidence))
}

fn tellings(evidence: &Evidence, claims: &[Claim]) -> Vec<Telling> {
    let of_claim = |claim: &Claim| {
        let (source, is_earlier) = (claim.source, claim.is_earlier);
        let at = claim.at.map_or(Time::MAX, |at| evidence.graph.steady(at));
        claim.tells().into_iter().map(move |told| Telling { told, at, source, is_earlier })
    };
    let mut tellings: Vec<Telling> = claims.iter().flat_map(of_claim).collect();
    tellings.sort_by_key(|telling| telling.at);
    tellings
}
