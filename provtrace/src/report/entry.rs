//! Claims and findings in the one shape that the formats for CI share.

use std::collections::BTreeSet;
use std::io;
use std::path::{Component, Path, PathBuf};

use anstream::adapter::strip_str;
use serde::Serialize;
use serde_json::{Value, json};

use super::text::{quote, tally, wholeness, write_claim, write_finding};
use crate::findings::{Finding, Severity};
use crate::judging::{Judged, Outcome};
use crate::session::Session;
use crate::verdict::Ruling;

/// A judgement, and the options that decide how it is told.
#[derive(Clone, Copy)]
pub struct Presentation<'a> {
    pub session: Session<'a>,
    /// What can't be checked fails too.
    pub strict: bool,
    /// These outcomes exit 1 too.
    pub fail_on: &'a [Outcome],
    /// List the claims that match too.
    pub all: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Claim(Ruling),
    /// A mismatch that the agent put right.
    Corrected,
    Finding(Severity),
    IncompleteRecord,
    /// The outcome itself, where no other entry would show it.
    Outcome,
}

pub(super) struct Entry<'a> {
    pub sort: Sort,
    /// The kind of claim or finding, as JSON names it.
    pub kind: String,
    /// One printable line.
    pub title: String,
    /// The text format's lines, without colour.
    pub detail: String,
    /// The workspace's files that it concerns, relative to the workspace.
    pub files: Vec<&'a Path>,
    /// What it is about, without what a rerun would change: wording, times, numbers and the workspace's place.
    pub subject: Value,
    pub fails: bool,
}

impl<'a> Presentation<'a> {
    /// With no option given.
    pub fn plain(session: Session<'a>) -> Self {
        Self { session, strict: false, fail_on: &[], all: false }
    }

    pub fn outcome(&self) -> Outcome {
        let is_unproven = self.session.judgement.coverage.cant_check > 0 || !self.session.evidence.graph.is_complete();
        if self.strict && is_unproven { Outcome::Failed } else { self.session.outcome() }
    }

    pub fn fails(&self) -> bool {
        self.outcome() == Outcome::Failed || self.fail_on.contains(&self.outcome())
    }

    pub(super) fn entries(&self) -> io::Result<Vec<Entry<'a>>> {
        let claims = self.session.judgement.claims.iter().map(|judged| self.claim(judged));
        let findings = self.session.judgement.findings.iter().map(|finding| self.finding(finding));
        claims
            .chain(findings)
            .chain([self.incomplete_record(), self.unshown_outcome()].into_iter().flatten().map(Ok))
            .collect()
    }

    fn claim(&self, judged: &Judged) -> io::Result<Entry<'a>> {
        let (graph, claim, result) = (&self.session.evidence.graph, &judged.claim, judged.verdict.result);
        let said_in = claim.source.and_then(|source| {
            self.session.evidence.transcripts[source.session].messages[source.message].cwd.as_deref()
        });
        let files = claim.paths.iter().filter_map(|spelled| {
            let id = said_in.into_iter().chain([graph.workspace()]).find_map(|base| graph.find(&base.join(spelled)))?;
            self.inside(&graph[id].path)
        });
        let mut fields = claim.says.fields();
        fields.retain(|_, value| !value.is_number());
        let base = said_in.unwrap_or(graph.workspace());
        let names: Vec<_> = claim.paths.iter().map(|spelled| self.portable_name(&base.join(spelled))).collect();
        Ok(Entry {
            sort: if judged.is_corrected { Sort::Corrected } else { Sort::Claim(result) },
            kind: claim.says.name().to_owned(),
            title: quote(claim),
            detail: plain(|out| write_claim(out, self.session.evidence, judged))?,
            files: files.collect(),
            subject: json!([names, fields]),
            fails: judged.fails() || (self.strict && result == Ruling::CantCheck),
        })
    }

    fn finding(&self, finding: &'a Finding) -> io::Result<Entry<'a>> {
        let names: BTreeSet<_> = finding.paths.iter().map(|path| self.portable_name(path)).collect();
        Ok(Entry {
            sort: Sort::Finding(finding.severity),
            kind: word(finding.kind),
            title: finding.text.clone(),
            detail: plain(|out| write_finding(out, self.session.evidence, finding))?,
            files: finding.paths.iter().filter_map(|path| self.inside(path)).collect(),
            subject: json!(names),
            fails: finding.severity == Severity::Error,
        })
    }

    fn incomplete_record(&self) -> Option<Entry<'a>> {
        let graph = &self.session.evidence.graph;
        let gaps = &graph.gaps;
        (!if self.strict { graph.is_complete() } else { graph.is_unbroken() }).then(|| Entry {
            sort: Sort::IncompleteRecord,
            kind: "incomplete".to_owned(),
            title: "The record is incomplete".to_owned(),
            detail: gaps.iter().map(|gap| format!("gap: {}\n", crate::text::printable(&gap.detail))).collect(),
            files: Vec::new(),
            subject: Value::Null,
            fails: self.strict,
        })
    }

    fn unshown_outcome(&self) -> Option<Entry<'a>> {
        let (outcome, Session { evidence, judgement }) = (self.outcome(), self.session);
        let fails = outcome != Outcome::Failed && self.fails();
        (fails || outcome == Outcome::Unchecked).then(|| Entry {
            sort: Sort::Outcome,
            kind: outcome.word().to_owned(),
            title: format!("The outcome is {}", outcome.word()),
            detail: format!("The outcome is {}. {}{}", outcome.word(), tally(judgement), wholeness(evidence)),
            files: Vec::new(),
            subject: Value::Null,
            fails,
        })
    }

    fn portable_name(&self, path: &Path) -> String {
        let relative = path.strip_prefix(self.session.evidence.graph.workspace()).unwrap_or(path);
        relative.components().collect::<PathBuf>().to_string_lossy().into_owned()
    }

    fn inside(&self, path: &'a Path) -> Option<&'a Path> {
        let relative = path.strip_prefix(self.session.evidence.graph.workspace()).ok()?;
        let is_plain = relative.components().all(|part| matches!(part, Component::Normal(_)));
        (is_plain && !relative.as_os_str().is_empty()).then_some(relative)
    }
}

impl Entry<'_> {
    /// `claim`, `finding`, `record` or `outcome`.
    pub fn group(&self) -> &'static str {
        match self.sort {
            Sort::Claim(_) | Sort::Corrected => "claim",
            Sort::Finding(_) => "finding",
            Sort::IncompleteRecord => "record",
            Sort::Outcome => "outcome",
        }
    }
}

/// What `write` writes, without colour.
pub(super) fn plain(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<String> {
    let mut out = Vec::new();
    write(&mut out)?;
    Ok(strip_str(&String::from_utf8_lossy(&out)).to_string())
}

/// The name that JSON gives a variant.
pub(super) fn word(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}
