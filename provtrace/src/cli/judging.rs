//! The options that say what to judge, which several commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::input;
use crate::claim::Claim;
use crate::graph::Opens;
use crate::judging::Outcome;
use crate::kinds;
use crate::record::last_turn::LastTurn;
use crate::report::Presentation;
use crate::session::{DEFAULT_EARLIER, Inputs, Session};
use crate::transcript::Transcript;

/// The largest `--claims` file, in bytes.
const CLAIMS_LIMIT: u64 = 64 << 20;

/// The session.
#[derive(clap::Args)]
pub struct Subject {
    /// The record [default: the live one, else this workspace's newest]
    pub record: Option<PathBuf>,
    /// Use this transcript, not those that the run wrote
    #[arg(long, value_name = "FILE")]
    pub transcript: Vec<PathBuf>,
    /// Judge by this policy, not by the provtrace.toml that the run began with
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Judging {
    #[command(flatten)]
    pub subject: Subject,
    /// Also judge these claims, given as JSON Lines; `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub claims: Option<PathBuf>,
    /// Each of those claims must quote the agent in whole sentences, and is judged as of that message
    #[arg(long, requires = "claims")]
    quoted: bool,
    /// Follow lineage and refuted claims through this many of the workspace's earlier records; 0 for none
    #[arg(long, value_name = "COUNT", default_value_t = DEFAULT_EARLIER)]
    earlier: usize,
}

/// What fails a check, beside a mismatch or an error.
#[derive(clap::Args)]
pub struct Demands {
    /// Also fail if a claim can't be checked, or the record is incomplete
    #[arg(long)]
    strict: bool,
    /// Also exit 1 on these outcomes, with commas between
    #[arg(long, value_name = "OUTCOMES", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Outcome>,
}

impl Demands {
    pub fn of<'a>(&'a self, session: Session<'a>, all: bool) -> Presentation<'a> {
        Presentation { session, strict: self.strict, fail_on: &self.fail_on, all }
    }
}

impl Subject {
    /// With transcripts named and no record, none is used.
    pub fn inputs(&self) -> Result<Inputs> {
        if let Some(transcript) = self.latest_unrecorded() {
            return Self { record: None, transcript: vec![transcript], policy: self.policy.clone() }.inputs();
        }
        self.read(self.record.is_some() || self.transcript.is_empty(), Opens::Folded)
    }

    fn names_nothing(&self) -> bool {
        self.record.is_none() && self.transcript.is_empty()
    }

    fn latest_unrecorded(&self) -> Option<PathBuf> {
        let here = std::env::current_dir().ok().filter(|_| self.names_nothing())?;
        LastTurn::unrecorded(&crate::workspace::root(&here))
    }

    /// Names a fault in the transcripts before it looks for a record.
    fn read(&self, has_record: bool, opens: Opens) -> Result<Inputs> {
        let named = self.transcript.iter().map(|path| Ok(Transcript::open(&std::path::absolute(path)?)?));
        let transcripts = named.collect::<Result<_>>()?;
        let (record, graph) = has_record.then(|| input::load_with(self.record.as_deref(), opens)).transpose()?.unzip();
        Ok(Inputs {
            graph: graph.unwrap_or_default(),
            record,
            transcripts,
            policy: self.policy.clone(),
            stands_for_newest: self.names_nothing(),
            ..Inputs::default()
        })
    }
}

impl Judging {
    pub fn inputs(&self) -> Result<Inputs> {
        self.with(|| self.subject.inputs())
    }

    /// With every touch of the record.
    pub fn inputs_with_record(&self) -> Result<Inputs> {
        self.with(|| self.subject.read(true, Opens::Apart))
    }

    /// Names a fault in the claims first.
    fn with(&self, subject: impl FnOnce() -> Result<Inputs>) -> Result<Inputs> {
        let rows = self.claims.as_deref().map(read_claims).transpose()?.unwrap_or_default();
        Ok(Inputs { rows, are_rows_quoted: self.quoted, earlier: self.earlier, ..subject()? })
    }
}

pub(super) fn read_claims(path: &Path) -> Result<Vec<Claim>> {
    let read = || -> Result<Vec<Claim>> {
        let bytes = crate::input::read_at_most(crate::input::open_or_stdin(path)?, CLAIMS_LIMIT)?;
        let text = crate::input::decode(&bytes)?;
        // An empty file is more often a script that failed than a wish to check nothing.
        ensure!(!text.trim().is_empty(), "it is empty");
        Ok(kinds::parse_rows(&text)?)
    };
    read().with_context(|| format!("cannot read the claims in {}", path.display()))
}
