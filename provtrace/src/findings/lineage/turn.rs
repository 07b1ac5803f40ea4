//! A look back from one turn's results, which spares most turns the search of the whole session.

use crate::evidence::Evidence;
use crate::graph::{FlowKind, Node, PathId, VersionId};
use crate::time::Time;

/// Whether two versions of one file were read on the way to any file that was changed since. It goes by the looser
/// ancestry, so it misses no mix.
pub fn may_have_mixed(evidence: &Evidence, since: Time) -> bool {
    let graph = &evidence.graph;
    let mut changed = Vec::from_iter(graph.mutations().rev().take_while(|it| it.at >= since).map(|it| it.path));
    changed.sort_unstable();
    changed.dedup();
    let is_result = |&path: &PathId| evidence.in_workspace(path) && !evidence.is_by_product(path);
    let results = changed.into_iter().filter(is_result).filter_map(|path| graph[path].version_at(Time::MAX));
    let behind = graph.ancestry(results.map(Node::Version), Time::MAX, |_| true);
    let was_used = |&version: &VersionId| {
        let node = Node::Version(version);
        behind.contains(node) && graph.steps_from(node).any(|step| step.kind != FlowKind::Extend)
    };
    let mut replaced = graph.paths().filter(|(path, it)| it.states.len() > 1 && evidence.in_workspace(*path));
    replaced.any(|(_, history)| history.versions().filter(was_used).nth(1).is_some())
}
