//! A transcript's order by the record's clock, which differs from the wall clock's once that is set back.

use crate::graph::Graph;
use crate::time::Time;
use crate::transcript::Transcript;

/// The times stay wall times. `turns` keeps their order, which `Transcript::turn_at` relies on.
pub(super) fn in_order(graph: &Graph, mut transcripts: Vec<Transcript>) -> Vec<Transcript> {
    for transcript in transcripts.iter_mut().filter(|_| !graph.clock_steps.0.is_empty()) {
        transcript.messages.sort_by_cached_key(|message| graph.steady(message.at));
        transcript.model_calls.sort_by_cached_key(|call| graph.steady(call.started));
        transcript.calls.sort_by_cached_key(|call| graph.steady(call.at));
        transcript.attachments.sort_by_cached_key(|attachment| graph.steady(attachment.at));
    }
    transcripts
}

/// When the turn that was under way at `wall` began, by the wall clock.
pub fn turn_at(graph: &Graph, transcript: &Transcript, wall: Time) -> Option<Time> {
    let at = graph.steady(wall);
    transcript.turns.iter().copied().filter(|&began| graph.steady(began) <= at).max_by_key(|&began| graph.steady(began))
}
