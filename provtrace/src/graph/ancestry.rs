//! Possible ancestry: what could have flowed into a version or a process, along paths that move forward in time.

use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::flows::{Direction, Edge, NodeId};
use super::{ChannelId, Graph, PathId, ProcessId, VersionId};
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Process(ProcessId),
    Version(VersionId),
    Channel(ChannelId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowKind {
    /// From a version or channel to the process that read or executed it.
    Read,
    /// From a process to a version or channel.
    Write,
    /// From a version or channel straight to another, moved by this process inside the kernel.
    Copy(ProcessId),
    /// From a parent to its child, as of the fork.
    Fork,
    /// From a version to the one that appends to it or partly overwrites it.
    Extend,
}

/// One edge of the graph.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub from: Node,
    pub to: Node,
    pub at: Time,
    pub kind: FlowKind,
    /// If `from` is a version, the name that it had then.
    pub name: Option<PathId>,
}

/// The nodes that a walk reached, each with the step that reached it.
pub struct Ancestry<'a> {
    graph: &'a Graph,
    direction: Direction,
    order: Vec<Edge>,
    reached: HashMap<NodeId, Option<Edge>>,
}

impl Graph {
    /// Everything that could have flowed into `starts` by the time `until`, over steps that `follow` accepts.
    /// The walk reaches the client's processes but does not pass through them.
    pub fn ancestry(
        &self,
        starts: impl IntoIterator<Item = Node>,
        until: Time,
        follow: impl FnMut(&Step) -> bool,
    ) -> Ancestry<'_> {
        self.walk(starts, until, Direction::Incoming, follow)
    }

    /// Everything that `starts` could have flowed into from the time `since` on.
    pub fn descendants(
        &self,
        starts: impl IntoIterator<Item = Node>,
        since: Time,
        follow: impl FnMut(&Step) -> bool,
    ) -> Ancestry<'_> {
        self.walk(starts, since, Direction::Outgoing, follow)
    }

    /// The steps into a node, newest first.
    pub fn steps_into(&self, node: Node) -> impl Iterator<Item = Step> {
        self.flows.edges(self.node_id(node), Direction::Incoming).map(|edge| self.step(edge))
    }

    /// The steps out of a node, newest first.
    pub fn steps_from(&self, node: Node) -> impl Iterator<Item = Step> {
        self.flows.edges(self.node_id(node), Direction::Outgoing).map(|edge| self.step(edge))
    }

    /// Every step, oldest first.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let mut edges = self.edges_from_each(|_| true);
        edges.sort_unstable_by_key(|&edge| self.flows.rank(edge));
        edges.into_iter().map(|edge| self.step(edge))
    }

    /// The steps out of the nodes that `picks` accepts, oldest first. The other nodes' steps cost nothing.
    pub(crate) fn steps_from_each(&self, picks: impl Fn(Node) -> bool) -> Vec<Step> {
        let mut edges = self.edges_from_each(picks);
        edges.sort_by_cached_key(|&edge| (self.step(edge).at, self.flows.rank(edge)));
        edges.into_iter().map(|edge| self.step(edge)).collect()
    }

    fn edges_from_each(&self, picks: impl Fn(Node) -> bool) -> Vec<Edge> {
        let nodes = self.flows.nodes().filter(|&(_, node)| picks(node));
        nodes.flat_map(|(id, _)| self.flows.edges(id, Direction::Outgoing)).collect()
    }

    fn walk(
        &self,
        starts: impl IntoIterator<Item = Node>,
        limit: Time,
        direction: Direction,
        mut follow: impl FnMut(&Step) -> bool,
    ) -> Ancestry<'_> {
        // Taking the loosest limit first means that no node needs a second visit.
        let looseness = |time: Time| if direction == Direction::Incoming { time.0 } else { !time.0 };
        let mut queue: BinaryHeap<(i64, NodeId, Option<Edge>)> =
            starts.into_iter().map(|node| (looseness(limit), self.node_id(node), None)).collect();
        let mut found = Ancestry { graph: self, direction, order: Vec::new(), reached: HashMap::default() };
        while let Some((limit, node, via)) = queue.pop() {
            if found.reached.contains_key(&node) {
                continue;
            }
            found.reached.insert(node, via);
            found.order.extend(via);
            if via.is_some() && matches!(self.flows.node(node), Node::Process(process) if self.is_client(process)) {
                continue;
            }
            for edge in self.flows.edges(node, direction) {
                let step = self.step(edge);
                let next = if direction == Direction::Incoming { step.from } else { step.to };
                let carries = !matches!(next, Node::Channel(channel) if self[channel].passes_tokens);
                let (next, next_limit) = (self.node_id(next), looseness(step.at));
                if next_limit <= limit && carries && !found.reached.contains_key(&next) && follow(&step) {
                    queue.push((next_limit, next, Some(edge)));
                }
            }
        }
        found
    }
}

impl Ancestry<'_> {
    /// Whether the walk began at, or reached, this node.
    pub fn contains(&self, node: Node) -> bool {
        self.reached.contains_key(&self.graph.node_id(node))
    }

    /// For each node reached, the step that reached it, nearest in time first.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.order.iter().map(|&edge| self.graph.step(edge))
    }

    /// The versions reached, each with the step that reached it.
    pub fn versions(&self) -> impl Iterator<Item = (VersionId, Step)> {
        self.steps().filter_map(|step| match self.ends(&step).0 {
            Node::Version(version) => Some((version, step)),
            _ => None,
        })
    }

    /// The steps between a node and the start that it was reached from, beginning at the node.
    pub fn route(&self, node: Node) -> Vec<Step> {
        let step_to = |node| Some(self.graph.step((*self.reached.get(&self.graph.node_id(node))?)?));
        std::iter::successors(step_to(node), |step| step_to(self.ends(step).1)).collect()
    }

    /// A step's end that is further from the start, then the nearer one.
    fn ends(&self, step: &Step) -> (Node, Node) {
        if self.direction == Direction::Incoming { (step.from, step.to) } else { (step.to, step.from) }
    }
}
