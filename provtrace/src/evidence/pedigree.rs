//! A file's ancestors, or its descendants, as a tree of the files that a person would know.

use foldhash::HashSet;

use super::Evidence;
use crate::graph::{FlowKind, Node, Origin, PathId, ProcessId, Step, VersionId};
use crate::time::Time;

#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// Towards what a file fed, not what fed it.
    pub forward: bool,
    pub depth: usize,
    /// Show caches and files outside the workspace, rather than looking through them.
    pub all: bool,
}

/// One line of the tree, which lists parents before their children.
#[derive(Clone, Debug)]
pub struct Branch {
    pub depth: usize,
    pub path: PathId,
    pub version: VersionId,
    /// The processes that carried data between it and its parent in the tree, in the order of the flow.
    pub through: Vec<ProcessId>,
    /// It has appeared before, with whatever lies beyond it.
    pub is_repeat: bool,
    /// More lies beyond it than the depth allowed.
    pub is_cut: bool,
}

impl Evidence<'_> {
    pub fn pedigree(&self, path: PathId, version: VersionId, reach: Reach) -> Vec<Branch> {
        let last_names = if reach.forward { self.last_names() } else { Default::default() };
        let top = Branch { depth: 0, path, version, through: Vec::new(), is_repeat: false, is_cut: false };
        let mut pending = vec![(top, if reach.forward { Time::MIN } else { Time::MAX })];
        let (mut tree, mut seen) = (Vec::new(), HashSet::default());
        while let Some((mut branch, limit)) = pending.pop() {
            branch.is_repeat = seen.contains(&branch.version);
            let next = if branch.is_repeat { Vec::new() } else { self.next_of_kin(&branch, limit, reach, &last_names) };
            branch.is_cut = branch.depth == reach.depth && !next.is_empty();
            if !branch.is_cut && !next.is_empty() {
                seen.insert(branch.version);
                pending.extend(next.into_iter().rev());
            }
            tree.push(branch);
        }
        tree
    }

    /// For each version, the name that it was last given.
    pub fn last_names(&self) -> foldhash::HashMap<VersionId, PathId> {
        let held =
            self.graph.paths().flat_map(|(id, history)| history.states.iter().map(move |&(at, it)| (at, it, id)));
        let mut held: Vec<_> = held.filter_map(|(at, version, path)| Some((at, version?, path))).collect();
        held.sort_unstable();
        held.into_iter().map(|(_, version, path)| (version, path)).collect()
    }

    /// The nearest files that are shown, each with the time limit for going on from it.
    fn next_of_kin(
        &self,
        from: &Branch,
        limit: Time,
        reach: Reach,
        last_names: &foldhash::HashMap<VersionId, PathId>,
    ) -> Vec<(Branch, Time)> {
        let graph = &self.graph;
        // The far end of a step, if it is a file to show.
        let shown = |step: &Step| {
            let Node::Version(version) = (if reach.forward { step.to } else { step.from }) else { return None };
            let path = if reach.forward { *last_names.get(&version)? } else { step.name? };
            // A file that grows by many writes is shown once, as its last version.
            let is_draft = match reach.forward {
                true => self.is_extended(version),
                false => step.kind == FlowKind::Extend && matches!(graph[version].origin, Origin::Tree(_)),
            };
            let is_known = reach.all || (self.in_workspace(path) && !self.is_cache(&graph[path].path));
            (is_known && !is_draft).then_some((version, path))
        };
        let mut ends = HashSet::default();
        let follow = |step: &Step| {
            let near = if reach.forward { step.from } else { step.to };
            let goes_on = !matches!(near, Node::Version(version) if ends.contains(&version));
            ends.extend(shown(step).filter(|_| goes_on).map(|(version, _)| version));
            goes_on
        };
        let start = [Node::Version(from.version)];
        let walk =
            if reach.forward { graph.descendants(start, limit, follow) } else { graph.ancestry(start, limit, follow) };
        let reached = walk.versions().filter(|(version, _)| ends.contains(version));
        let mut next: Vec<(Branch, Time)> = reached
            .filter_map(|(version, step)| {
                let path = shown(&step).map(|(_, path)| path).or(step.name)?;
                let mut route = walk.route(Node::Version(version));
                if reach.forward {
                    route.reverse();
                }
                let mut through: Vec<ProcessId> = route.iter().filter_map(carrier).collect();
                through.dedup();
                Some((
                    Branch { depth: from.depth + 1, path, version, through, is_repeat: false, is_cut: false },
                    step.at,
                ))
            })
            .collect();
        next.sort_by_key(|(branch, _)| (&graph[branch.path].path, branch.version));
        next
    }

    fn is_extended(&self, version: VersionId) -> bool {
        self.graph.steps_from(Node::Version(version)).any(|step| step.kind == FlowKind::Extend)
    }
}

fn carrier(step: &Step) -> Option<ProcessId> {
    match (step.kind, step.from) {
        (FlowKind::Copy(process), _) | (_, Node::Process(process)) => Some(process),
        _ => None,
    }
}
