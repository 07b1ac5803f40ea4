//! The pipeline for one turn of a session that goes on.

use std::mem::ManuallyDrop;

use anyhow::Result;

use super::Session;
use super::gathering::{gather_knowing, policy_for};
use crate::evidence::{Commands, clock};
use crate::graph::Graph;
use crate::judging::{self, Readings};
use crate::policy::Policy;
use crate::time::Time;
use crate::transcript::Transcript;

/// What it has read ahead makes its judgement quicker, and never different.
pub struct TurnJudge {
    policy: Policy,
    readings: Readings,
    commands: Commands,
}

impl TurnJudge {
    pub fn of(graph: &Graph) -> Result<Self> {
        Ok(Self { policy: policy_for(graph, None)?, readings: Readings::default(), commands: Commands::default() })
    }

    /// `graph` may lack the latest events. A resumed session can hold seconds of reading, so messages are read only
    /// while `is_idle` holds.
    pub fn read_ahead(&mut self, graph: &Graph, transcript: &Transcript, is_idle: impl Fn() -> bool) {
        self.commands.read_ahead(graph, transcript);
        // These tables are built when first used, which in a fork would be in every turn.
        self.policy.runners();
        crate::acts::prepare();
        self.readings.read_ahead(transcript.messages.iter().rev().map(|message| &*message.text), is_idle);
    }

    /// Judges what a hook may object to in the turn that ended at `at`, by the wall clock. `tell` is also told when it
    /// began. All is left for the process's exit to free.
    pub fn judge<T>(self, graph: Graph, transcript: Transcript, at: Time, tell: impl FnOnce(Session, Time) -> T) -> T {
        let since = clock::turn_at(&graph, &transcript, at).unwrap_or(graph.header.started);
        let mut this = ManuallyDrop::new(self);
        let commands = std::mem::take(&mut this.commands);
        let evidence = ManuallyDrop::new(gather_knowing(commands, graph, vec![transcript], &this.policy));
        let judgement = judging::judge_turn(&this.policy, &evidence, &this.readings, since);
        tell(Session { evidence: &evidence, judgement: &judgement }, since)
    }
}
