//! One offline HTML page. Whatever came from the run travels as JSON, and the script shows it only as text.

mod layout;
mod lineage;
mod timeline;

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::Answer;
use crate::check::{Fact, Judgement, Level};
use crate::evidence::Evidence;
use crate::graph::{Access, Change};
use crate::text::{command_line, printable};
use crate::time::Time;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("dom.js"),
    include_str!("verdicts.js"),
    include_str!("lineage.js"),
    include_str!("lists.js"),
    include_str!("main.js"),
);
const COMMAND_WIDTH: usize = 200;

/// `Page` in `types.d.ts` is its other half.
#[derive(Serialize)]
struct Page<'a> {
    command: String,
    started: String,
    fails: bool,
    answer: Answer<'a>,
    /// For each finding, its paths as `files` names them.
    concerned: Vec<Vec<String>>,
    /// For each fact of each claim, whether it rests on an absence from an incomplete record.
    unproven: Vec<Vec<bool>>,
    lineage: lineage::Lineage,
    timeline: timeline::Timeline,
    files: Vec<(String, BTreeSet<Access>, Change)>,
    gaps: Vec<String>,
}

pub fn render(evidence: &Evidence, judgement: &Judgement) -> serde_json::Result<String> {
    let graph = &evidence.graph;
    let concerned = judgement.findings.iter().map(|it| it.paths.iter().map(|path| evidence.show(path)).collect());
    let is_unproven = |fact: &Fact| fact.level == Level::Proven && fact.is_absence && !graph.is_complete();
    let page = Page {
        command: command_line(graph.header.command.iter().map(|word| word.as_path()), COMMAND_WIDTH),
        started: graph.header.started.to_string(),
        fails: judgement.has_errors(),
        answer: Answer::new(evidence, judgement),
        concerned: concerned.collect(),
        unproven: judgement.claims.iter().map(|it| it.facts.iter().map(is_unproven).collect()).collect(),
        lineage: lineage::draw(evidence, &judgement.findings),
        timeline: timeline::list(evidence),
        files: files(evidence),
        gaps: graph.gaps.iter().map(|gap| printable(&gap.detail).into_owned()).collect(),
    };
    // With no `<`, nothing in the data can end its element.
    let data = serde_json::to_string(&page)?.replace('<', "\\u003c");
    let hash = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
    Ok(format!(
        include_str!("page.html"),
        style_hash = hash(STYLE),
        script_hash = hash(SCRIPT),
        style = STYLE,
        script = SCRIPT,
        data = data
    ))
}

/// The workspace's files that were touched or changed, by name.
fn files(evidence: &Evidence) -> Vec<(String, BTreeSet<Access>, Change)> {
    let graph = &evidence.graph;
    let inside = graph.paths().filter(|(id, history)| !history.is_folder && evidence.in_workspace(*id));
    let rows = inside.filter_map(|(id, _)| {
        let access: BTreeSet<Access> = graph.touches_of(id).map(|touch| touch.access).collect();
        let change = graph.change(id, Time::MIN, Time::MAX);
        (!access.is_empty() || change.is_net()).then(|| (evidence.name(id), access, change))
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    rows
}
