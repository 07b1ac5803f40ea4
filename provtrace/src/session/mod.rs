//! The pipeline, put together once for every command: record and transcripts, claims, facts, judgement.

mod earlier;
mod gathering;
mod masking;
mod turn;
mod unrecorded;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::earlier::{DEFAULT_COUNT as DEFAULT_EARLIER, load as earlier_records};
pub use self::gathering::{gather, policy_for};
pub use self::turn::TurnJudge;
use crate::claim::Claim;
use crate::evidence::Evidence;
use crate::graph::Graph;
use crate::judging::{self, Judgement, Outcome};
use crate::record::Record;
use crate::transcript::Transcript;

/// What to judge. The default is nothing, by the policy that the run began with.
#[derive(Default)]
pub struct Inputs {
    /// Empty if the transcripts are judged alone.
    pub graph: Graph,
    /// Where the record lies, for the copies of transcripts beside it.
    pub record: Option<PathBuf>,
    /// With none, those that the run wrote.
    pub transcripts: Vec<Transcript>,
    pub policy: Option<PathBuf>,
    /// Claims to judge beside those in the messages.
    pub rows: Vec<Claim>,
    /// Each row must quote the agent, and is judged as of that message.
    pub are_rows_quoted: bool,
    /// The user named no record, and so means the workspace's newest session.
    pub stands_for_newest: bool,
    /// How many of the workspace's earlier records lineage and refuted claims are followed through.
    pub earlier: usize,
    /// The process goes on to other runs. Otherwise the evidence is left for its exit to free, which is faster.
    pub is_one_of_many: bool,
}

impl Inputs {
    /// As `check RECORD` takes it.
    pub fn of_record(record: &Path) -> Result<Self> {
        Ok(Self::of_graph(record, Graph::for_judging(Record::open(record)?)))
    }

    pub fn of_graph(record: &Path, graph: Graph) -> Self {
        Self { graph, record: Some(record.to_owned()), earlier: DEFAULT_EARLIER, ..Self::default() }
    }
}

#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub evidence: &'a Evidence<'a>,
    pub judgement: &'a Judgement,
}

impl Session<'_> {
    /// Judges the inputs, and lends the result to `tell`.
    pub fn judge<T>(inputs: Inputs, tell: impl FnOnce(Session) -> Result<T>) -> Result<T> {
        let policy = policy_for(&inputs.graph, inputs.policy.as_deref())?;
        let mut evidence = gather(inputs.record.as_deref(), inputs.graph, inputs.transcripts, &policy);
        let mut claims = judging::spoken_claims(&evidence);
        for row in inputs.rows {
            claims.push(if inputs.are_rows_quoted { judging::quoting(&evidence.transcripts, row)? } else { row });
        }
        let earlier = earlier::load(&evidence.graph, inputs.earlier, &policy);
        let mut judgement = judging::judge(&policy, &evidence, &earlier, claims);
        earlier::carry_mismatches(&evidence, inputs.earlier, &policy, &mut judgement);
        if inputs.stands_for_newest {
            judgement.notices.extend(unrecorded::newer_than(&evidence.graph));
        }
        masking::hide_secrets(&mut evidence.transcripts, &mut judgement);
        let told = tell(Session { evidence: &evidence, judgement: &judgement });
        if !inputs.is_one_of_many {
            std::mem::forget(evidence);
        }
        told
    }

    pub fn outcome(self) -> Outcome {
        Outcome::of(self.evidence, self.judgement)
    }
}
