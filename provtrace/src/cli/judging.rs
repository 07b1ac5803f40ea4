//! What `check` and `report` share: the options that say what to judge, and the judging.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{earlier, input};
use crate::check::{self, Judgement, Stated};
use crate::claims::{self, Claim};
use crate::evidence::Evidence;
use crate::graph::Graph;
use crate::transcript::Transcript;

/// The largest `--claims` file, in bytes.
const CLAIMS_LIMIT: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Judging {
    /// The record [default: the live one, else this workspace's newest]
    pub record: Option<PathBuf>,
    /// Use this transcript, not those that the run wrote
    #[arg(long, value_name = "FILE")]
    pub transcript: Vec<PathBuf>,
    /// Also judge these claims, given as JSON Lines; `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub claims: Option<PathBuf>,
    /// Each of those claims must quote the agent in whole sentences, and is judged as of that message
    #[arg(long, requires = "claims")]
    quoted: bool,
    /// Judge by this policy, not by the provtrace.toml that the run began with
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Follow lineage through this many of the workspace's earlier records; 0 for none
    #[arg(long, value_name = "COUNT", default_value_t = earlier::DEFAULT_COUNT)]
    earlier: usize,
}

impl Judging {
    /// Judges a record, as `input::load` gave it, or else the transcripts alone.
    pub fn judge<T>(
        &self,
        loaded: Option<(PathBuf, Graph)>,
        tell: impl FnOnce(&Evidence, &Judgement) -> Result<T>,
    ) -> Result<T> {
        self.load_and_judge(|| Ok(loaded), tell)
    }

    /// Names a fault in the claims or transcripts before it looks for a record.
    pub fn load_and_judge<T>(
        &self,
        load: impl FnOnce() -> Result<Option<(PathBuf, Graph)>>,
        tell: impl FnOnce(&Evidence, &Judgement) -> Result<T>,
    ) -> Result<T> {
        let rows = self.claims.as_deref().map(read_claims).transpose()?.unwrap_or_default();
        let named = self.transcript.iter().map(|path| Ok(Transcript::open(&std::path::absolute(path)?)?));
        let named = named.collect::<Result<_>>()?;
        let (record, graph) = load()?.unzip();
        let graph = graph.unwrap_or_default();
        let policy = input::policy_for(&graph, self.policy.as_deref())?;
        let evidence = input::gather(record.as_deref(), graph, named, &policy);

        let mut stated = check::stated_in(&evidence);
        for claim in rows {
            stated.push(match self.quoted {
                true => check::quoted_from(&evidence.transcripts, claim)?,
                false => Stated { claim, source: None },
            });
        }
        let mut judgement = check::judge_under(&policy, &evidence, &stated);
        judgement.join_earlier(&policy, &earlier::load(&evidence.graph, self.earlier, &policy), &evidence);
        // The process ends next, and freeing a large graph piece by piece takes a tenth of the time.
        tell(&ManuallyDrop::new(evidence), &judgement)
    }
}

pub(super) fn read_claims(path: &Path) -> Result<Vec<Claim>> {
    let read = || -> Result<Vec<Claim>> {
        let bytes = crate::input::read_at_most(crate::input::open_or_stdin(path)?, CLAIMS_LIMIT)?;
        let text = crate::input::decode(&bytes)?;
        // An empty file is more often a script that failed than a wish to check nothing.
        ensure!(!text.trim().is_empty(), "it is empty");
        Ok(claims::parse_rows(&text)?)
    };
    read().with_context(|| format!("cannot read the claims in {}", path.display()))
}
