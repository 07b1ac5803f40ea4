//! An in-toto statement with the runtime-trace predicate.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Run, fields, rows, write_line};
use crate::graph::{Origin, PathId, VersionId};
use crate::time::Time;

pub fn write(out: &mut impl Write, run: &Run, record_sha256: &str) -> io::Result<()> {
    let graph = run.graph;
    // The record is always a subject, since a statement needs one and a run may change nothing.
    let record = json!({"name": format!("urn:provtrace:run:{}", run.id), "digest": {"sha256": record_sha256}});
    let subjects: Vec<_> = products(run).chain([record]).collect();
    let processes: Vec<_> = graph.processes().map(|(id, _)| run.process_row(id)).collect();
    let network: Vec<_> = graph.connections.iter().map(rows::connection).collect();
    let gaps: Vec<_> = graph.gaps.iter().map(rows::gap).collect();
    let times = json!({
        "buildStartedOn": graph.header.started.to_string(),
        "buildFinishedOn": graph.end.map(|(at, _)| at.to_string()),
    });
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": subjects,
        "predicateType": "https://in-toto.io/attestation/runtime-trace/v0.1",
        "predicate": {
            "monitor": {
                "type": format!("urn:provtrace:monitor:{}", graph.header.recorder),
                "tracePolicy": {"complete": graph.is_complete(), "gaps": gaps},
            },
            "monitoredProcess": {
                "hostID": format!("urn:provtrace:host:{}", graph.header.host),
                "type": "urn:provtrace:term:Run",
                "event": crate::text::command_line(run.command(), usize::MAX),
            },
            "monitorLog": {"process": processes, "network": network, "fileAccess": accesses(run)},
            "metadata": fields(times).collect::<Value>(),
        },
    });
    write_line(out, &statement)
}

/// The workspace's files that the run left new or changed, where their content was measured.
fn products(run: &Run) -> impl Iterator<Item = Value> {
    let graph = run.graph;
    graph.paths().filter_map(move |(path, history)| {
        let name = history.path.strip_prefix(graph.workspace()).ok()?;
        let version = history.version_at(Time::MAX).filter(|&it| graph[it].origin != Origin::Outside)?;
        let is_product = graph.touches_of(path).next().is_some() && graph.change(path, Time::MIN, Time::MAX).is_net();
        let digest = digests(run, version).filter(|_| is_product)?;
        Some(json!({"name": name.to_string_lossy(), "digest": digest}))
    })
}

/// One descriptor for each version under each name.
fn accesses(run: &Run) -> Vec<Value> {
    let mut words = BTreeMap::<(PathId, Option<VersionId>), BTreeSet<_>>::new();
    for touch in &run.graph.touches {
        words.entry((touch.path, touch.version)).or_default().insert(touch.access);
    }
    let descriptors = words.into_iter().map(|((path, version), access)| {
        let path = &run.graph[path].path;
        let descriptor = json!({
            "name": path.to_string_lossy(),
            "digest": version.and_then(|version| digests(run, version)),
            "annotations": run.with_path(json!({"access": access, "version": version}), path),
        });
        fields(descriptor).collect()
    });
    descriptors.collect()
}

fn digests(run: &Run, version: VersionId) -> Option<Value> {
    let content = run.graph[version].content.as_deref()?;
    Some(fields(json!({"gitBlob": content.digest.to_string(), "sha256": content.sha256.map(hex::encode)})).collect())
}
