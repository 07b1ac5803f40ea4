//! The policy that applies to a run, and the evidence about it.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::evidence::{self, Commands, Copies, Disk, Evidence};
use crate::graph::Graph;
use crate::policy::Policy;
use crate::transcript::Transcript;
use crate::workspace;

/// The named policy; else the one that the run began with; else, with no record, this workspace's.
pub fn policy_for(graph: &Graph, named: Option<&Path>) -> Result<Policy> {
    let path = match named {
        None if graph.header != Default::default() => {
            return Policy::parse(graph.header.policy.as_deref().unwrap_or_default())
                .context("cannot use the record's policy");
        }
        None => workspace::root(&std::env::current_dir()?).join(workspace::POLICY_FILE),
        Some(path) => path.to_owned(),
    };
    let read = || match workspace::read_policy(&path)? {
        None if named.is_some() => bail!("there is no such file"),
        text => Ok(Policy::parse(&text.unwrap_or_default())?),
    };
    read().with_context(|| format!("cannot use the policy {}", path.display()))
}

/// With no transcripts named, takes those that the run wrote, or the copies kept beside `record`.
pub fn gather<'a>(
    record: Option<&Path>,
    mut graph: Graph,
    mut transcripts: Vec<Transcript>,
    policy: &'a Policy,
) -> Evidence<'a> {
    if transcripts.is_empty() {
        let found = match record.and_then(|record| Copies::beside(record).ok()) {
            Some(copies) => evidence::discover_at(&graph, &|file| copies.or_original(file, &graph)),
            None => evidence::discover(&graph),
        };
        graph.gaps.extend(found.gaps);
        transcripts = found.transcripts;
    }
    gather_knowing(Commands::default(), graph, transcripts, policy)
}

pub(super) fn gather_knowing(
    commands: Commands,
    graph: Graph,
    transcripts: Vec<Transcript>,
    policy: &Policy,
) -> Evidence<'_> {
    let evidence = Evidence::gather_knowing(commands, graph, transcripts, policy.runners(), &Disk);
    evidence.ignoring(policy.ignore.clone()).wherever_read()
}
