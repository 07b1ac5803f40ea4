//! Finds a run's transcripts among the files that its tree wrote.

use std::path::Path;

use super::is_mutation;
use super::join::recorded_span;
use crate::graph::Graph;
use crate::record::Gap;
use crate::transcript::{Error, Role, Transcript};

#[derive(Default)]
pub struct Discovered {
    pub transcripts: Vec<Transcript>,
    /// One for each session whose file can no longer be read.
    pub gaps: Vec<Gap>,
}

pub fn discover(graph: &Graph) -> Discovered {
    let mut written: Vec<_> = graph
        .paths()
        .filter(|(_, history)| Role::of(&history.path) == Some(Role::Session))
        .filter_map(|(id, history)| Some((graph.touches_of(id).find(|touch| is_mutation(touch))?.at, history)))
        .filter(|(_, history)| history.version_at(graph.last).is_some())
        .collect();
    written.sort_by_key(|(at, _)| *at);

    let mut found = Discovered::default();
    for (at, history) in written {
        match Transcript::open(&history.path) {
            Ok(transcript) => {
                // The tree may also copy a transcript, this run's or an old one.
                let is_copy = transcript.session.is_some()
                    && found.transcripts.iter().any(|other| other.session == transcript.session);
                if !is_copy && overlaps(graph, &transcript) {
                    found.transcripts.push(transcript);
                }
            }
            Err(error) if is_named_like_a_session(&history.path) && !matches!(error, Error::Empty { .. }) => {
                let (kind, detail) = ("transcript_unreadable".to_owned(), error.to_string());
                found.gaps.push(Gap { kind, detail, count: 1, from: at, to: graph.last });
            }
            Err(_) => {}
        }
    }
    found
}

fn overlaps(graph: &Graph, transcript: &Transcript) -> bool {
    let messages = transcript.messages.iter().map(|message| message.at);
    let mut times = messages.chain(transcript.calls.iter().map(|call| call.at)).chain(transcript.turns.iter().copied());
    times.any(|at| recorded_span(graph).contains(&graph.steady(at)))
}

/// A project may keep JSON Lines of its own in a folder of the same shape, but will hardly name them by UUID.
fn is_named_like_a_session(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
    stem.len() == 36 && stem.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}
