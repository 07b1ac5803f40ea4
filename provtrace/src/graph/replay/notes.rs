//! Takes in what user space saw. A note is written some time after the events that it bears on.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::Replay;
use crate::graph::names::Links;
use crate::record::{Gap, Note, Privileged};
use crate::time::Time;

#[derive(Default)]
pub(super) struct Notes {
    /// The workspace's files, until the command's start is replayed.
    pub initial: Vec<Note>,
    /// Measures not yet applied, by their time and their place in the record.
    pub observations: BTreeMap<(Time, usize), Note>,
    count: usize,
    /// The time up to which they have been. `None` before the first event.
    pub observed: Option<Time>,
    pub links: NotedLinks,
    pub gaps: Vec<Gap>,
    pub privileged: Vec<Privileged>,
}

#[derive(Default)]
pub(super) struct NotedLinks {
    targets: HashMap<PathBuf, Vec<u8>>,
    /// Hashes of paths. A collision costs only a fresh replay.
    asked: HashSet<u64>,
}

impl Links for NotedLinks {
    fn target(&mut self, path: &Path) -> Option<Vec<u8>> {
        self.asked.insert(self.targets.hasher().hash_one(path));
        self.targets.get(path).cloned()
    }
}

impl Replay {
    /// Whether events have been replayed that this note would have changed.
    pub(super) fn is_too_late(&self, note: &Note) -> bool {
        let Notes { observed, links, .. } = &self.notes;
        match note {
            Note::Initial { .. } | Note::Surveyed { .. } | Note::ClockStep(_) => observed.is_some(),
            Note::Measured { at, .. } | Note::Missing { at, .. } => Some(*at) <= *observed,
            Note::Link { path, target } => {
                links.asked.contains(&links.targets.hasher().hash_one(path.as_path()))
                    && links.targets.get(path.as_path()) != Some(&target.0)
            }
            Note::Gap(_) | Note::End { .. } => false,
        }
    }

    pub(super) fn note(&mut self, note: Note) {
        let Notes { initial, observations, count, links, gaps, privileged, .. } = &mut self.notes;
        *count += 1;
        match note {
            Note::Initial { .. } => initial.push(note),
            Note::Measured { at, .. } | Note::Missing { at, .. } => _ = observations.insert((at, *count), note),
            Note::Link { path, target } => _ = links.targets.insert(path.as_path().to_owned(), target.0),
            Note::Surveyed { skipped } => {
                let workspace = self.graph.workspace();
                let skipped = skipped.iter().map(|path| workspace.join(path.as_path())).collect();
                self.graph.past_limit = self.graph.unsurveyed.replace(skipped).unwrap_or_default();
            }
            Note::ClockStep(step) => self.graph.clock_steps.0.push(step),
            Note::Gap(gap) => match Privileged::of(&gap) {
                Some(program) => privileged.push(program),
                None => gap.merge_into(gaps),
            },
            Note::End { at, status } => self.graph.end = Some((at, status)),
        }
    }
}
