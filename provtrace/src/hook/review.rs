//! Judges the turn that has just ended.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::follower::NOTES_DELAY;
use super::{Input, feedback, is_review};
use crate::graph::Graph;
use crate::judging::Coverage;
use crate::session::TurnJudge;
use crate::time::Time;
use crate::transcript::{Error, Transcript};
use crate::workspace::is_cache;

#[derive(Default, Serialize, Deserialize)]
pub struct Review {
    pub objections: Option<String>,
    pub notices: Vec<String>,
    /// How many of the turn's claims match, do not, and can't be checked.
    pub results: [usize; 3],
    /// The transcript on disk lacked the turn's last words.
    pub is_behind: bool,
    /// The record lacked the measure of a file that the turn had only just written.
    pub awaits_measure: bool,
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
        let awaits_measure = awaits_measure(&graph, graph.steady(at));
        judge.judge(graph, transcript, at, |session, since| Review {
            objections: feedback::objections(session, since),
            notices: session.judgement.notices.clone(),
            results: {
                let Coverage { matches, mismatch, cant_check, .. } = session.judgement.coverage;
                [matches, mismatch, cant_check]
            },
            is_behind,
            awaits_measure,
        })
    }
}

/// A file that has been written again since `at` is not waited for, or a busy log would hold up every turn.
fn awaits_measure(graph: &Graph, at: Time) -> bool {
    let recent = graph.mutations().rev().take_while(|touch| touch.at + NOTES_DELAY > at);
    recent.filter(|touch| touch.at <= at).map(|touch| &graph[touch.path]).any(|file| {
        let version = file.version_at(Time::MAX).map(|version| &graph[version]);
        version.is_some_and(|version| version.content.is_none() && version.written <= at)
            && file.path.strip_prefix(graph.workspace()).is_ok_and(|path| !is_cache(path))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::testing::Scene;
    use crate::record::Note;

    fn is_awaited(path: &str, is_measured: bool, after_the_end: fn(&mut Scene, &mut Time)) -> bool {
        let mut scene = Scene::new();
        let mut end = scene.write(Scene::ROOT, path, "1").events.last().unwrap().at + NOTES_DELAY / 2;
        after_the_end(&mut scene, &mut end);
        scene.notes.retain(|note| is_measured || !matches!(note, Note::Measured { .. }));
        awaits_measure(&scene.graph(), end)
    }

    #[test]
    fn only_a_measure_that_is_on_its_way_is_awaited() {
        assert!(is_awaited("a.txt", false, |_, _| ()));
        assert!(!is_awaited("a.txt", true, |_, _| ()));
        for never_measured in ["/tmp/a.txt", "node_modules/a.txt"] {
            assert!(!is_awaited(never_measured, false, |_, _| ()), "{never_measured}");
        }
        assert!(!is_awaited("a.txt", false, |_, end| *end = *end + NOTES_DELAY));
        assert!(!is_awaited("a.txt", false, |scene, _| _ = scene.append(Scene::ROOT, "a.txt", "2")));
        assert!(!is_awaited("a.txt", false, |scene, _| _ = scene.remove(Scene::ROOT, "a.txt")));
    }
}
