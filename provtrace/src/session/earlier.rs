//! The workspace's earlier records, for lineage and sessions that span runs.

use std::path::PathBuf;

use super::gathering::gather;
use crate::evidence::Evidence;
use crate::findings;
use crate::graph::Graph;
use crate::judging::{self, Judgement};
use crate::policy::Policy;
use crate::record::Record;
use crate::record::store::Store;

/// How many are read unless the user says otherwise.
pub const DEFAULT_COUNT: usize = 10;
/// The most bytes of earlier records that one check reads.
const BYTES_LIMIT: u64 = 32 << 20;

/// Those of the `count` records before `graph` that are whole, oldest first.
pub fn load<'a>(graph: &Graph, count: usize, policy: &'a Policy) -> Vec<Evidence<'a>> {
    let (mut found, mut next_start) = (Vec::new(), graph.header.started);
    for path in before(graph, count) {
        let Ok(record) = Record::open(&path) else { continue };
        let evidence = gather(Some(&path), Graph::for_judging(record), Vec::new(), policy);
        // Runs that overlap have no order, and a gap may hide the very rebuild that clears a result.
        if evidence.graph.is_unbroken() && evidence.graph.end.is_some_and(|(at, _)| at <= next_start) {
            next_start = evidence.graph.header.started;
            found.push(evidence);
        }
    }
    found.reverse();
    found
}

/// Judges the older part of a resumed session by its own records, and adds what still stands.
pub fn carry_mismatches(evidence: &Evidence, count: usize, policy: &Policy, judgement: &mut Judgement) {
    if !judging::has_older_claims(judgement) {
        return;
    }
    let first_said = judgement.claims.iter().filter_map(|judged| judged.claim.at).min();
    let mut verdicts = Vec::new();
    for path in before(&evidence.graph, count) {
        let Ok(record) = Record::open(&path) else { continue };
        let older = gather(Some(&path), Graph::for_judging(record), Vec::new(), policy);
        verdicts.extend(judging::judge(policy, &older, &[], judging::spoken_claims(&older)).claims);
        if Some(older.graph.header.started) <= first_said {
            break;
        }
    }
    let unmended = judging::unmended(judgement, &verdicts);
    judgement.findings.extend(unmended.into_iter().filter_map(|finding| policy.weigh(finding)));
    findings::sort(&mut judgement.findings);
}

/// Newest first, as many as fit the limit.
fn before(graph: &Graph, count: usize) -> Vec<PathBuf> {
    let ours = &graph.header;
    if count == 0 || *ours == Default::default() {
        return Vec::new();
    }
    let kept = Store::of_user().and_then(|store| store.kept(Some(graph.workspace()))).unwrap_or_default();
    let before = kept.into_iter().filter(|kept| {
        let header = kept.header.as_ref();
        header.is_ok_and(|it| it.workspace == ours.workspace && it.host == ours.host && it.started < ours.started)
    });
    let mut budget = BYTES_LIMIT;
    let fits = |path: &PathBuf| {
        path.metadata().ok().and_then(|it| budget.checked_sub(it.len())).map(|left| budget = left).is_some()
    };
    before.take(count).map(|kept| kept.path).filter(fits).collect()
}
