//! The flow of data, in Graphviz's language.

use std::io::{self, Write};

use foldhash::HashSet;

use super::{Run, node_name};
use crate::graph::{FlowKind, Node, Origin, Step};
use crate::text::{printable, shorten};
use crate::time::Time;

/// Graphviz refuses very long strings.
const LABEL_WIDTH: usize = 200;

pub fn write(out: &mut impl Write, run: &Run, all: bool) -> io::Result<()> {
    let graph = run.graph;
    writeln!(out, "digraph provtrace {{\n  rankdir=LR;")?;
    if !graph.is_complete() {
        writeln!(out, "  label=\"The record is incomplete, so more may have happened.\";")?;
    }
    let is_used = |step: &Step| !matches!(step.to, Node::Process(reader) if graph.is_client(reader));
    let used: HashSet<Node> = graph.steps().filter(is_used).map(|step| step.from).collect();
    let is_drawn = |node: Node| match node {
        _ if all => true,
        Node::Version(id) => {
            let mut inside = run.versions[&id].iter().filter(|&&path| run.evidence.in_workspace(path)).peekable();
            if inside.peek().is_some() {
                return inside.any(|&path| !run.evidence.is_cache(&graph[path].path));
            }
            // A file outside the workspace matters if it carried data from one command to another.
            used.contains(&node) && matches!(graph[id].origin, Origin::Tree(writer) if !graph.is_client(writer))
        }
        Node::Process(id) => !graph.is_client(id),
        Node::Channel(_) => true,
    };
    let (mut nodes, mut edges) = (HashSet::default(), HashSet::default());
    for step in graph.steps() {
        // The client's edits are drawn, but not all that it reads.
        let is_edit = matches!((step.from, step.to), (Node::Process(_), Node::Version(_)));
        if !is_drawn(step.to) || !(is_edit || is_drawn(step.from)) || !edges.insert((step.from, step.to)) {
            continue;
        }
        for node in [step.from, step.to].into_iter().filter(|&node| nodes.insert(node)) {
            write_node(out, run, node)?;
        }
        let style = match step.kind {
            FlowKind::Read | FlowKind::Write => String::new(),
            FlowKind::Fork => " [style=dotted]".to_owned(),
            FlowKind::Extend => " [style=dashed]".to_owned(),
            FlowKind::Copy(process) => format!(" [label={}]", quoted(&run.evidence.program(process))),
        };
        writeln!(out, "  {} -> {}{style};", node_name(step.from), node_name(step.to))?;
    }
    writeln!(out, "}}")
}

fn write_node(out: &mut impl Write, run: &Run, node: Node) -> io::Result<()> {
    let (label, shape, colour) = match node {
        Node::Process(id) => {
            let has_failed = run.graph[id].status.is_some_and(|status| !status.is_success());
            (run.evidence.command_line(id), "box", if has_failed { "red" } else { "black" })
        }
        Node::Version(id) => {
            let name = run.path_of(id).map_or("(unnamed)".to_owned(), |path| run.evidence.show(path));
            let is_current = run.versions[&id].iter().any(|&path| run.graph[path].version_at(Time::MAX) == Some(id));
            (name, if is_current { "note" } else { "note, style=dashed" }, "black")
        }
        Node::Channel(id) => (if run.graph[id].is_socket { "socket" } else { "pipe" }.to_owned(), "ellipse", "gray"),
    };
    writeln!(out, "  {} [label={}, shape={shape}, color={colour}];", node_name(node), quoted(&label))
}

/// Graphviz acts on backslashes and on HTML's entities in a label.
fn quoted(text: &str) -> String {
    let text = shorten(&printable(text), LABEL_WIDTH);
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;"))
}
