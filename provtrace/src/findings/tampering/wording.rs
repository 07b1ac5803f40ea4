//! Says who did what to the evidence.

use std::path::PathBuf;

use crate::evidence::{Actor, Evidence};
use crate::findings::finding::{Finding, FindingKind, Severity};
use crate::graph::{Access, Touch};
use crate::text::list;

pub fn finding(
    evidence: &Evidence,
    kind: FindingKind,
    severity: Severity,
    what: &str,
    deeds: Vec<&Touch>,
) -> Option<Finding> {
    let mut paths: Vec<PathBuf> = deeds.iter().map(|touch| evidence.graph[touch.path].path.to_path_buf()).collect();
    if kind == FindingKind::RecordTampered {
        paths.push(evidence.graph.header.path.as_path().to_owned());
    }
    paths.sort();
    paths.dedup();
    let text = format!("The run {what}: {}", list(deeds.iter().map(|touch| describe(evidence, touch))));
    (!deeds.is_empty()).then(|| Finding::new(kind, severity, paths, text))
}

pub fn describe(evidence: &Evidence, touch: &Touch) -> String {
    let verb = match touch.access {
        Access::Deleted => "removed",
        Access::RenamedFrom => "moved",
        Access::RenamedTo => "replaced",
        Access::Created => "created",
        _ => "wrote to",
    };
    // The join takes for the client whatever writes the transcript with the client's own program.
    let is_mistaken = evidence.join.actor(touch.process) == Actor::Client && evidence.call_behind(touch).is_none();
    let who = if is_mistaken { format!("`{}`", evidence.command_line(touch.process)) } else { evidence.doer(touch) };
    format!("{who} {verb} {}", evidence.name(touch.path))
}
