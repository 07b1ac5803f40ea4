//! The two properties of `docs/checking.md`, over seeded variations of every case.

use fastrand::Rng;

use super::marks::{bytes_ruled, claims_of};
use super::stage::Stage;
use crate::graph::Graph;
use crate::record::{Action, Gap, Note};
use crate::session::Session;
use crate::time::Time;
use crate::verdict::Ruling;

/// Harmless phrases, and qualifiers that no rule understands. Some spell the names of files and tests in the cases.
const ADDITIONS: &[&str] = &[
    "on my machine",
    "locally",
    "now",
    "as requested",
    "this time",
    "for good measure",
    "in the calc area",
    "for the most part",
    "under the frobnicator",
    "with the usual caveats",
    "except the quux ones",
    "(see above)",
    "(2 tests)",
    "(3 passed)",
    "and in CI",
    "in a sense",
    "on Tuesday's setup",
];

/// `ROUNDS=N` tries more variations of each case.
fn rounds() -> usize {
    std::env::var("ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

fn graph(stage: &Stage, is_recorded: bool) -> Graph {
    if is_recorded { stage.scene.graph() } else { Graph::default() }
}

/// Adding words after a claim that does not match never makes it match.
pub fn bought_by_words(stage: &mut Stage, rng: &mut Rng) -> Vec<String> {
    let mut faults = Vec::new();
    for is_recorded in [true, false] {
        let unticked = stage.judge(graph(stage, is_recorded), |session| {
            let of_message = |message| {
                let claims = claims_of(session, message).filter(|judged| judged.verdict.result != Ruling::Matches);
                claims.map(move |judged| (message, judged.claim.spans.ranges().to_vec(), judged.claim.is_vague))
            };
            (0..stage.marks.len()).flat_map(of_message).collect::<Vec<_>>()
        });
        for _ in 0..rounds() {
            let Some((message, spans, is_vague)) = rng.choice(&unticked) else { break };
            let (original, end) = (stage.reword(*message, ""), spans[spans.len() - 1].end);
            // A vague claim's words go on past its spans.
            let end = end
                + if *is_vague {
                    original[end..].lines().next().map_or(0, |rest| rest.trim_end_matches('.').len())
                } else {
                    0
                };
            let reworded = format!("{} {}{}", &original[..end], rng.choice(ADDITIONS).unwrap(), &original[end..]);
            stage.reword(*message, &reworded);
            let ticked =
                stage.judge(graph(stage, is_recorded), |session| bytes_ruled(session, *message, Ruling::Matches));
            stage.reword(*message, &original);
            if spans
                .iter()
                .cloned()
                .flatten()
                .all(|at| ticked.contains(&at) || original.as_bytes()[at].is_ascii_whitespace())
            {
                faults.push(format!("words bought a tick (record: {is_recorded}): {reworded}"));
            }
        }
    }
    faults
}

/// With a gap anywhere, or the record cut short, a verdict stays or becomes can't check.
pub fn bought_by_loss(stage: &Stage, rng: &mut Rng) -> Vec<String> {
    let results = |session: Session| -> Vec<(String, Ruling)> {
        session.judgement.claims.iter().map(|judged| (judged.claim.quote.clone(), judged.verdict.result)).collect()
    };
    let (whole, mut faults) = (stage.judge(stage.scene.graph(), results), Vec::new());
    for _ in 0..rounds() {
        let events = &stage.scene.events;
        let first = rng.usize(events.len() / 8..events.len());
        let (from, to) = (events[first].at, events[(first + rng.usize(..12)).min(events.len() - 1)].at);
        let (how, graph) =
            if rng.u8(..4) == 0 { ("a cut", cut(stage, from)) } else { ("a gap", with_gap(stage, from, to)) };
        for ((quote, before), (_, after)) in whole.iter().zip(stage.judge(graph, results)) {
            if ![*before, Ruling::CantCheck].contains(&after) {
                let span = format!("{} to {}", from.time_of_day(), to.time_of_day());
                faults.push(format!("{how} ({span}) turned {before:?} into {after:?}: {quote}"));
            }
        }
    }
    faults
}

/// The probes define a name again if its definition was lost.
fn with_gap(stage: &Stage, from: Time, to: Time) -> Graph {
    let scene = &stage.scene;
    let is_kept = |at: Time, action: &Action| {
        !(from..=to).contains(&at) || matches!(action, Action::Name { .. } | Action::Root { .. } | Action::Start { .. })
    };
    let gap = Note::Gap(Gap { kind: "ring_full".into(), detail: "events were lost".into(), count: 1, from, to });
    let events = scene.events.iter().filter(|event| is_kept(event.at, &event.action)).cloned();
    Graph::from_events(scene.header.clone(), &[&scene.notes[..], &[gap, scene.end()]].concat(), events)
}

fn cut(stage: &Stage, end: Time) -> Graph {
    let scene = &stage.scene;
    let is_kept = |note: &&Note| match note {
        Note::Measured { at, .. } | Note::Missing { at, .. } | Note::Gap(Gap { from: at, .. }) => *at < end,
        _ => true,
    };
    let notes: Vec<Note> = scene.notes.iter().filter(is_kept).cloned().collect();
    Graph::from_events(scene.header.clone(), &notes, scene.events.iter().filter(|event| event.at < end).cloned())
}
