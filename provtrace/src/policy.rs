//! `provtrace.toml`: what a project asks of a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::evidence::{Patterns, Runner, Runners};
use crate::findings::{Finding, FindingKind, Forbidden, Severity};
use crate::input::{POLICY_LIMIT, too_large};
use crate::kinds::{self, KINDS};
use crate::verdict::Level;

/// Each may have four regular expressions to compile.
const MOST_RUNNERS: usize = 100;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadPolicy(String);

#[derive(Default)]
pub struct Policy {
    verify: BTreeMap<Kind, Required>,
    severity: BTreeMap<FindingKind, Loudness>,
    pub ignore: Patterns,
    pub forbid: Forbidden,
    runners: Option<Runners>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    verify: BTreeMap<Kind, Required>,
    severity: BTreeMap<FindingKind, Loudness>,
    ignore: Patterns,
    forbid: Forbidden,
    runner: Vec<Runner>,
}

/// A kind of claim, by its name in the contract.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind(&'static str);

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let name = String::deserialize(input)?;
        let unknown = || {
            let names: Vec<String> = KINDS.iter().map(|kind| format!("`{}`", kind.name)).collect();
            serde::de::Error::custom(format!("unknown field `{name}`, expected one of {}", names.join(", ")))
        };
        kinds::named(&name).map(|kind| Self(kind.name)).ok_or_else(unknown)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Required {
    Claimed,
    Checked,
    Proven,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Loudness {
    Off,
    Note,
    Warning,
    Error,
}

impl Policy {
    pub fn parse(text: &str) -> Result<Self, BadPolicy> {
        if text.len() as u64 > POLICY_LIMIT {
            return Err(BadPolicy(too_large(POLICY_LIMIT).to_string()));
        }
        let Written { verify, severity, ignore, forbid, runner } = toml::from_str(text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start).min(text.len())];
            BadPolicy(format!("line {}: {}", 1 + memchr::memchr_iter(b'\n', before).count(), error.message()))
        })?;
        if runner.len() > MOST_RUNNERS {
            return Err(BadPolicy(format!("it has more runners than the limit of {MOST_RUNNERS}")));
        }
        let runners = (!runner.is_empty()).then(|| Runners::extended(runner)).transpose();
        Ok(Self { verify, severity, ignore, forbid, runners: runners.map_err(|error| BadPolicy(error.to_string()))? })
    }

    pub fn runners(&self) -> &Runners {
        self.runners.as_ref().unwrap_or_else(|| Runners::built_in())
    }

    /// The level of evidence that a claim needs in order to match.
    pub(crate) fn level_for(&self, kind: &'static str, has_record: bool) -> Level {
        match self.verify.get(&Kind(kind)) {
            Some(Required::Claimed) => Level::Claimed,
            Some(Required::Checked) => Level::Checked,
            Some(Required::Proven) => Level::Proven,
            None => kinds::named(kind).filter(|_| has_record).map_or(Level::Claimed, |kind| kind.required),
        }
    }

    /// A finding with the severity that the policy gives it; `None` if it is turned off.
    pub(crate) fn weigh(&self, finding: Finding) -> Option<Finding> {
        let severity = self.severity_of(finding.kind, finding.severity)?;
        let is_doubtful = finding.trail.as_ref().is_some_and(|trail| trail.is_doubtful);
        Some(Finding { severity: if is_doubtful { Severity::Note } else { severity }, ..finding })
    }

    pub(crate) fn severity_of(&self, kind: FindingKind, default: Severity) -> Option<Severity> {
        match self.severity.get(&kind) {
            None => Some(default),
            Some(Loudness::Off) => None,
            Some(Loudness::Note) => Some(Severity::Note),
            Some(Loudness::Warning) => Some(Severity::Warning),
            Some(Loudness::Error) => Some(Severity::Error),
        }
    }
}
