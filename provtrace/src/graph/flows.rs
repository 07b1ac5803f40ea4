//! The edges between processes, versions and channels.
//!
//! Nearly all are reads of a named file, which a `Touch` already describes. Such an edge is only that touch's index.

use smallvec::SmallVec;

use super::{FlowKind, Graph, Node, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(u32);

/// An index into the touches, or with `STORED` into the other steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge(u32);

const STORED: u32 = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Incoming,
    Outgoing,
}

#[derive(Debug, Default)]
pub(super) struct Flows {
    /// Each with its edges in either `Direction`, in the order of adding.
    nodes: Vec<(Node, [SmallVec<[Edge; 4]>; 2])>,
    /// Each with the number of touches that came before it.
    stored: Vec<(Step, u32)>,
    pub edge_count: usize,
}

impl Flows {
    pub fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
    }

    pub fn add_node(&mut self, node: Node) -> NodeId {
        self.nodes.push((node, Default::default()));
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, Node)> {
        self.nodes.iter().enumerate().map(|(index, (node, _))| (NodeId(index as u32), *node))
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id.0 as usize].0
    }

    /// Newest first.
    pub fn edges(&self, node: NodeId, direction: Direction) -> impl Iterator<Item = Edge> {
        self.nodes[node.0 as usize].1[direction as usize].iter().rev().copied()
    }

    /// Sorts edges into the order of adding.
    pub fn rank(&self, Edge(edge): Edge) -> (u32, u32) {
        if edge < STORED { (edge + 1, 0) } else { (self.stored[(edge - STORED) as usize].1, edge) }
    }
}

impl Graph {
    pub(super) fn add_step(&mut self, step: Step) {
        self.flows.stored.push((step, self.touches.len() as u32));
        self.connect(Edge(STORED + self.flows.stored.len() as u32 - 1));
    }

    /// The latest touch must be one that took in a version.
    pub(super) fn add_step_of_last_touch(&mut self) {
        self.connect(Edge(self.touches.len() as u32 - 1));
    }

    fn connect(&mut self, edge: Edge) {
        let step = self.step(edge);
        for (node, direction) in [(step.from, Direction::Outgoing), (step.to, Direction::Incoming)] {
            let NodeId(node) = self.node_id(node);
            self.flows.nodes[node as usize].1[direction as usize].push(edge);
        }
        self.flows.edge_count += 1;
    }

    pub(super) fn node_id(&self, node: Node) -> NodeId {
        match node {
            Node::Process(id) => self[id].node,
            Node::Version(id) => self[id].node,
            Node::Channel(id) => self[id].node,
        }
    }

    pub(super) fn step(&self, Edge(edge): Edge) -> Step {
        if edge >= STORED {
            return self.flows.stored[(edge - STORED) as usize].0;
        }
        let touch = &self.touches[edge as usize];
        let from = Node::Version(touch.version.expect("it took in a version"));
        Step { from, to: Node::Process(touch.process), at: touch.at, kind: FlowKind::Read, name: Some(touch.path) }
    }
}
