//! W3C PROV-JSON. Versions and channels are entities; the run, its tool calls and its processes are activities.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde_json::{Map, Value, json};

use super::{Run, call_name, fields, node_name, rows, write_line};
use crate::graph::{Access, FlowKind, Node, Origin};
use crate::text::command_line;
use crate::time::Time;

const RUN: &str = "run:run";

#[derive(Default)]
struct Document {
    sections: BTreeMap<&'static str, Map<String, Value>>,
    relations: usize,
}

impl Document {
    fn declare(&mut self, section: &'static str, id: &str, kind: &str, label: &str, row: Value) {
        let mut attributes: Value = fields(row).map(attribute).collect();
        attributes["prov:type"] = json!({"$": kind, "type": "xsd:QName"});
        attributes["prov:label"] = label.into();
        self.sections.entry(section).or_default().insert(id.to_owned(), attributes);
    }

    fn relate(&mut self, section: &'static str, ends: Value) {
        self.relations += 1;
        self.sections.entry(section).or_default().insert(format!("_:r{}", self.relations), ends);
    }

    fn event(&mut self, section: &'static str, activity: Node, entity: Node, at: Time) {
        let ends = json!({"prov:activity": name(activity), "prov:entity": name(entity), "prov:time": at.to_string()});
        self.relate(section, ends);
    }

    fn informed(&mut self, informed: &str, informant: &str) {
        self.relate("wasInformedBy", json!({"prov:informed": informed, "prov:informant": informant}));
    }

    fn associated(&mut self, activity: &str, session: usize) {
        self.relate("wasAssociatedWith", json!({"prov:activity": activity, "prov:agent": agent(session)}));
    }
}

pub fn write(out: &mut impl Write, run: &Run) -> io::Result<()> {
    let mut document = Document::default();
    let prefixes = json!({"provtrace": "urn:provtrace:term:", "run": format!("urn:provtrace:run:{}:", run.id)});
    document.sections.insert("prefix", fields(prefixes).collect());
    add_activities(&mut document, run);
    add_entities(&mut document, run);
    add_flows(&mut document, run);
    write_line(out, &document.sections)
}

fn add_activities(document: &mut Document, run: &Run) {
    let mut summary = run.summary_row();
    if !run.graph.is_complete() {
        summary["gap"] = run.graph.gaps.iter().map(|gap| format!("{}: {}", gap.kind, gap.detail)).collect();
    }
    document.declare("activity", RUN, "provtrace:Run", "run", summary);
    for session in 0..run.evidence.transcripts.len() {
        let row = run.session_row(session);
        let client = row["client"].as_str().unwrap_or_default().to_owned();
        document.declare("agent", &agent(session), "prov:SoftwareAgent", &client, row);
        document.associated(RUN, session);
    }
    for (moment, tool) in run.calls() {
        let activity = format!("run:{}", call_name(tool.id));
        document.declare("activity", &activity, "provtrace:ToolCall", &tool.call.name, rows::tool_call(moment, tool));
        document.associated(&activity, moment.session);
    }
    for (id, process) in run.graph.processes() {
        let activity = name(Node::Process(id));
        document.declare("activity", &activity, "provtrace:Process", &run.evidence.program(id), run.process_row(id));
        if process.parent.is_none() {
            document.informed(&activity, RUN);
        }
        if let Some(call) = run.call_of(id) {
            document.informed(&activity, &format!("run:{}", call_name(call)));
            document.associated(&activity, call.session);
        }
    }
}

fn add_entities(document: &mut Document, run: &Run) {
    let graph = run.graph;
    for &id in run.versions.keys() {
        let label = run.path_of(id).map_or("(unnamed)".to_owned(), |path| run.evidence.show(path));
        document.declare("entity", &name(Node::Version(id)), "provtrace:FileVersion", &label, run.version_row(id));
        if let Origin::Tree(writer) = graph[id].origin {
            document.event("wasGeneratedBy", Node::Process(writer), Node::Version(id), graph[id].written);
        }
    }
    let ends = graph.steps().flat_map(|step| [step.from, step.to]);
    let channels = ends.filter_map(|node| if let Node::Channel(channel) = node { Some(channel) } else { None });
    for id in channels.collect::<BTreeSet<_>>() {
        let label = if graph[id].is_socket { "socket" } else { "pipe" };
        document.declare("entity", &name(Node::Channel(id)), "provtrace:Channel", label, Value::Null);
    }
    for touch in graph.touches.iter().filter(|touch| touch.access == Access::Deleted) {
        let Some(version) = touch.version else { continue };
        // A version lives on under any other name that it has.
        if run.versions[&version].iter().all(|&path| graph[path].version_at(touch.at) != Some(version)) {
            document.event("wasInvalidatedBy", Node::Process(touch.process), Node::Version(version), touch.at);
        }
    }
}

fn add_flows(document: &mut Document, run: &Run) {
    let mut seen = foldhash::HashSet::default();
    for step in run.graph.steps() {
        let (from, to) = (step.from, step.to);
        let mover = if let FlowKind::Copy(process) = step.kind { Some(Node::Process(process)) } else { None };
        if !seen.insert((from, to, mover)) {
            continue;
        }
        match step.kind {
            FlowKind::Read => document.event("used", to, from, step.at),
            FlowKind::Fork => document.informed(&name(to), &name(from)),
            // PROV has one moment of generation for an entity, so a version's other writers only influence it.
            FlowKind::Write => {
                let is_author = matches!((from, to), (Node::Process(writer), Node::Version(version))
                    if run.graph[version].origin == Origin::Tree(writer));
                if !is_author {
                    let ends = json!({"prov:influencee": name(to), "prov:influencer": name(from)});
                    document.relate("wasInfluencedBy", ends);
                }
            }
            FlowKind::Copy(_) | FlowKind::Extend => {
                let ends = json!({"prov:generatedEntity": name(to), "prov:usedEntity": name(from)});
                document.relate("wasDerivedFrom", ends);
                if let Some(mover) = mover {
                    document.event("used", mover, from, step.at);
                }
            }
        }
    }
}

fn attribute((column, value): (String, Value)) -> (String, Value) {
    match (column.as_str(), value) {
        ("started", value) => ("prov:startTime".to_owned(), value),
        ("ended", value) => ("prov:endTime".to_owned(), value),
        // PROV reads a list as a set, which would lose the words' order.
        ("argv", Value::Array(words)) => {
            ("provtrace:command".to_owned(), command_line(words.iter().filter_map(Value::as_str), usize::MAX).into())
        }
        (_, Value::Number(it)) => (format!("provtrace:{column}"), json!({"$": it.to_string(), "type": "xsd:long"})),
        (_, value) => (format!("provtrace:{column}"), value),
    }
}

fn name(node: Node) -> String {
    format!("run:{}", node_name(node))
}

fn agent(session: usize) -> String {
    format!("run:agent{session}")
}
