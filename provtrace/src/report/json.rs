//! A judgement as the JSON that scripts rely on.

use foldhash::HashMap;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::Presentation;
use super::receipt::{Origin, ReceiptRows};
use crate::claim::Claim;
use crate::evidence::Evidence;
use crate::findings::{Finding, FindingKind, Severity, Trail};
use crate::judging::{Coverage, Judged, Outcome};
use crate::session::Session;
use crate::text::{JsonPath, JsonPaths};
use crate::transcript::{Skipped, ThreadId};
use crate::verdict::{EvidenceLine, Level, Stance, Verdict};

#[derive(Serialize)]
pub struct Answer<'a> {
    outcome: Outcome,
    pub(super) claims: Vec<ClaimRow<'a>>,
    findings: Vec<FindingRow<'a>>,
    receipt: ReceiptRows<'a>,
    coverage: Coverage,
    transcripts: Vec<TranscriptRow<'a>>,
    /// Nothing in the workspace could be read back.
    workspace_gone: bool,
    /// What was passed over.
    notices: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct ClaimRow<'a> {
    id: String,
    #[serde(flatten)]
    pub claim: &'a Claim,
    judged: String,
    #[serde(flatten)]
    verdict: Verdict,
    corrected: bool,
    evidence: Vec<FactRow<'a>>,
    /// An index into `transcripts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    transcript: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subagent: Option<&'a str>,
}

#[derive(Serialize)]
struct FactRow<'a> {
    level: Level,
    /// `null` if it neither supports nor contradicts.
    agrees: Option<bool>,
    text: &'a str,
    at: Option<String>,
}

#[derive(Serialize)]
struct FindingRow<'a> {
    kind: FindingKind,
    severity: Severity,
    text: &'a str,
    #[serde(flatten)]
    paths: JsonPaths<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<&'a str>,
    #[serde(flatten)]
    origin: Option<Origin<'a>>,
    #[serde(flatten)]
    trail: Option<&'a Trail>,
}

#[derive(Serialize)]
struct TranscriptRow<'a> {
    #[serde(flatten)]
    path: JsonPath<'a>,
    client: &'static str,
    session: Option<&'a str>,
    subagents: usize,
    skipped: Skipped,
}

impl<'a> Answer<'a> {
    pub fn presented(presentation: Presentation<'a>) -> Self {
        Self { outcome: presentation.outcome(), ..Self::new(presentation.session) }
    }

    pub fn new(session: Session<'a>) -> Self {
        let Session { evidence, judgement } = session;
        let transcripts = evidence.transcripts.iter().map(|transcript| TranscriptRow {
            path: transcript.path().into(),
            client: transcript.registration().id,
            session: transcript.session.as_deref(),
            subagents: transcript.threads.len().saturating_sub(1),
            skipped: transcript.skipped,
        });
        let mut seen = HashMap::default();
        Self {
            outcome: session.outcome(),
            claims: judgement
                .claims
                .iter()
                .map(|judged| ClaimRow::new(evidence, judged, id_of(&judged.claim, &mut seen)))
                .collect(),
            findings: judgement.findings.iter().map(|finding| FindingRow::new(evidence, finding)).collect(),
            receipt: ReceiptRows::new(evidence, &judgement.receipt),
            coverage: judgement.coverage,
            transcripts: transcripts.collect(),
            workspace_gone: evidence.is_workspace_gone(),
            notices: judgement.notices.clone(),
        }
    }
}

/// It depends on what was said and when, and not on the verdict, the machine or the other claims.
fn id_of(claim: &Claim, seen: &mut HashMap<String, usize>) -> String {
    let identity =
        serde_json::json!([claim.says.name(), claim.paths, claim.text, claim.spans, claim.at.map(|at| at.0)])
            .to_string();
    let repeats = *seen.entry(identity.clone()).and_modify(|repeats| *repeats += 1).or_default();
    hex::encode(&Sha256::digest(format!("{identity}{repeats}"))[..6])
}

/// The id of the subagent that made a claim.
pub(super) fn subagent<'a>(evidence: &'a Evidence, judged: &Judged) -> Option<&'a str> {
    let source = judged.claim.source?;
    let transcript = &evidence.transcripts[source.session];
    let thread = transcript.messages[source.message].thread;
    (thread != ThreadId::MAIN).then(|| transcript.threads[thread.0].id.as_str())
}

impl<'a> ClaimRow<'a> {
    fn new(evidence: &'a Evidence, judged: &'a Judged, id: String) -> Self {
        Self {
            id,
            claim: &judged.claim,
            judged: judged.claim.judged(),
            verdict: judged.verdict,
            corrected: judged.is_corrected,
            evidence: judged.evidence.iter().map(FactRow::new).collect(),
            transcript: judged.claim.source.map(|source| source.session),
            subagent: subagent(evidence, judged),
        }
    }
}

impl<'a> FactRow<'a> {
    fn new(fact: &'a EvidenceLine) -> Self {
        let agrees = match fact.stance {
            Stance::Supports(_) => Some(true),
            Stance::Contradicts(_) => Some(false),
            Stance::Doubts(_) | Stance::Explains => None,
        };
        Self { level: fact.level, agrees, text: &fact.text, at: fact.at.map(|at| at.to_string()) }
    }
}

impl<'a> FindingRow<'a> {
    fn new(evidence: &'a Evidence, finding: &'a Finding) -> Self {
        Self {
            kind: finding.kind,
            severity: finding.severity,
            text: &finding.text,
            paths: JsonPaths::of(&finding.paths),
            remedy: finding.act.as_ref().map(|act| act.remedy.as_str()),
            origin: finding.act.as_ref().map(|act| Origin::new(evidence, act.at, act.witness)),
            trail: finding.trail.as_ref(),
        }
    }
}
