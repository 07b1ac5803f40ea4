//! `running`: a server or a job was alive at the claim, or had been stopped.

mod reading;

use serde::{Deserialize, Serialize};

use crate::claim::fields::{is_default, yes};
use crate::claim::{ClaimContext, Kind, Statement};
use crate::facts::processes::Job;
use crate::facts::{Activity, Cause};
use crate::statements::Sentence;
use crate::statements::anchor::Anchor;
use crate::text::list;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Running {
    /// With none, it is what the run had in the background.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    /// It is running, rather than stopped.
    #[serde(default = "yes")]
    passed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    port: Option<u16>,
    /// It is not meant to end by itself.
    #[serde(default, skip_serializing_if = "is_default")]
    server: bool,
}

impl Kind for Running {
    const NAME: &str = "running";
    const FIELDS: &str = "command passed port server";

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        reading::statements(sentence)
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        reading::at_anchor(anchor)
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let (facts, view) = (context.facts, &context.view);
        let mut jobs = match &self.command {
            Some(command) => facts.jobs_named(view, command),
            None => facts.background_jobs(view),
        };
        jobs.retain(|job| self.port.is_none_or(|port| facts.has_port(job, port)));
        let Some(last) = jobs.last() else {
            let text = match facts.level_of_absence() {
                Level::Proven => "no such process of the run is known, and one from outside it may be meant",
                _ => "only a record shows which processes were alive",
            };
            return vec![EvidenceLine::doubts(Reason::NoSuchProcess, Level::None, text)];
        };
        let alive: Vec<&Job> = jobs.iter().filter(|job| job.is_alive(view.at)).collect();
        // A server that was started again is one thing. Others may each be the one that is meant.
        let is_named = self.command.is_some() || self.port.is_some();
        let is_mixed = !is_named && jobs.iter().any(|job| alive.iter().all(|it| it.shown != job.shown));
        let line = match alive.last() {
            Some(_) if is_mixed => {
                let text = format!("it could be {}", list(jobs.iter().map(|job| job.shown.clone())));
                EvidenceLine::doubts(Reason::VagueScope, Level::Proven, text)
            }
            Some(job) => self.by_living(context, job, &alive),
            None => self.by_ended(context, last),
        };
        let mut spots = facts.blind_spots(view, Activity::Running, Time::MIN);
        // What was started again out of sight matters only where it would be held against the agent.
        let is_at_stake = alive.is_empty() && self.passed;
        let spot = spots.find(|it| it.cause == Cause::Loss || (is_at_stake && *it.during.end() >= last.started));
        spot.map_or(vec![line.clone()], |spot| spot.undermine(line))
    }

    fn judged(&self, _: &[String]) -> String {
        let what = self.command.as_ref().map_or("What it had in the background".to_owned(), |it| format!("`{it}`"));
        let place = self.port.map(|port| format!(" on port {port}")).unwrap_or_default();
        format!("{what}{place} {}.", if self.passed { "was running" } else { "had ended" })
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        (!paths.is_empty()).then_some("a script as its `command`, and no `paths`")
    }

    fn is_restated_by(&self, _: &[String], later: &Self, _: &[String]) -> bool {
        self.command == later.command
    }
}

impl Running {
    fn is_vague(&self) -> bool {
        self.command.is_none() && self.port.is_none() && !self.server
    }

    fn by_living(&self, context: &ClaimContext, job: &Job, alive: &[&Job]) -> EvidenceLine {
        let (at, stop) = (context.view.at, context.facts.last_try_to_stop(&context.view));
        let text = format!("{} was running", job.shown);
        match self.passed {
            true => EvidenceLine::supports(Reason::Alive, Level::Proven, text),
            false if alive.iter().all(|job| job.is_ending(at)) => {
                EvidenceLine::doubts(Reason::Alive, Level::Proven, format!("{text}, and ended a moment later"))
            }
            false if self.is_vague() || alive.iter().all(|job| stop.is_some_and(|stop| stop < job.started)) => {
                EvidenceLine::doubts(Reason::Alive, Level::Proven, format!("{text}, but another process may be meant"))
            }
            false => EvidenceLine::contradicts(Reason::Alive, Level::Proven, text),
        }
    }

    fn by_ended(&self, context: &ClaimContext, job: &Job) -> EvidenceLine {
        let (facts, view) = (context.facts, &context.view);
        let (text, ended) = (format!("{} had ended", job.shown), job.ended.unwrap_or(view.at));
        let doubt = |why: &str| EvidenceLine::doubts(Reason::Ended, Level::Proven, format!("{text}, but {why}"));
        let line = match self.passed {
            // What `docker compose up -d` started is not in the tree.
            false if job.has_succeeded && facts.blind_spots(view, Activity::Running, job.started).next().is_some() => {
                doubt("may have handed its work on")
            }
            false => EvidenceLine::supports(Reason::Ended, Level::Proven, &text),
            true if job.has_succeeded => doubt("may have finished its work, or handed it on"),
            true if view.is_spoken() && !facts.has_looked_since(view, ended) => {
                doubt("only after the agent last looked")
            }
            true if facts.has_met_a_rival(view) || ended < view.since => doubt("another copy may be meant"),
            true if self.is_vague() => doubt("another job may be meant"),
            true => EvidenceLine::contradicts(Reason::Ended, Level::Proven, &text),
        };
        line.at(ended)
    }
}
