//! Judges the turn that has just ended.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Input, feedback, is_review};
use crate::graph::Graph;
use crate::judging::Coverage;
use crate::session::TurnJudge;
use crate::time::Time;
use crate::transcript::{Error, Transcript};

#[derive(Default, Serialize, Deserialize)]
pub struct Review {
    pub objections: Option<String>,
    pub notices: Vec<String>,
    /// How many of the turn's claims match, do not, and can't be checked.
    pub results: [usize; 3],
    /// The transcript on disk lacked the turn's last words.
    pub is_behind: bool,
}

/// A session whose last turn has ended.
pub struct Ended {
    transcript: Transcript,
    /// By the wall clock.
    at: Time,
    is_behind: bool,
    /// It is `/provtrace:check`'s, and not the agent's.
    is_review: bool,
}

impl Ended {
    pub fn read(input: &Input, at: Time, open: impl FnOnce(&Path) -> Result<Transcript, Error>) -> Result<Self> {
        let path = input.transcript_path.as_deref().context("the client keeps no transcript")?;
        let of_database = input.session_id.as_deref().and_then(|id| Transcript::open_session(path, id));
        let mut transcript = of_database.unwrap_or_else(|| open(path))?;
        let is_review = is_review(&transcript);
        let is_behind = !is_review && input.complete(&mut transcript, at);
        // The client is still writing, so a last line that is cut short is no loss.
        transcript.skipped.half_written = 0;
        Ok(Self { transcript, at, is_behind, is_review })
    }

    pub fn into_transcript(self) -> Transcript {
        self.transcript
    }

    pub fn review(self, graph: Graph, judge: TurnJudge) -> Review {
        let Self { transcript, at, is_behind, is_review } = self;
        if is_review {
            return Review::default();
        }
        judge.judge(graph, transcript, at, |session, since| Review {
            objections: feedback::objections(session, since),
            notices: session.judgement.notices.clone(),
            results: {
                let Coverage { matches, mismatch, cant_check, .. } = session.judgement.coverage;
                [matches, mismatch, cant_check]
            },
            is_behind,
        })
    }
}
