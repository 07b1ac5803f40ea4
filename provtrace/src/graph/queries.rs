//! The questions that a replayed run answers.

use std::path::Path;

use super::{Access, Change, Graph, PathHistory, PathId, Process, ProcessId, Touch, VersionId};
use crate::record::Gap;
use crate::time::Time;

impl Graph {
    pub fn workspace(&self) -> &Path {
        self.header.workspace.as_path()
    }

    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }

    /// Complete, but perhaps for the time before an attachment and after the present.
    pub(crate) fn is_unbroken(&self) -> bool {
        self.gaps.iter().all(Gap::is_an_edge)
    }

    pub fn processes(&self) -> impl DoubleEndedIterator<Item = (ProcessId, &Process)> {
        self.processes.iter().enumerate().map(|(index, process)| (ProcessId(index as u32), process))
    }

    /// Every path that the tree touched or the workspace began with.
    pub fn paths(&self) -> impl Iterator<Item = (PathId, &PathHistory)> {
        self.paths.iter().enumerate().map(|(index, history)| (PathId(index as u32), history))
    }

    /// Those that the tree wrote, made, moved or removed, which in a large workspace are few.
    pub(crate) fn mutated_paths(&self) -> impl Iterator<Item = (PathId, &PathHistory)> {
        self.paths().filter(|(_, history)| !history.mutations.is_empty())
    }

    /// Looks up an absolute path whose links are resolved.
    pub fn find(&self, path: &Path) -> Option<PathId> {
        self.path_ids.get(path).copied()
    }

    pub fn touches_of(&self, path: PathId) -> impl DoubleEndedIterator<Item = &Touch> {
        self[path].touches.iter().map(|&index| &self.touches[index as usize])
    }

    /// The touches that changed a path, in order. Most touches are reads, which this need not pass over.
    pub(crate) fn mutations(&self) -> impl DoubleEndedIterator<Item = &Touch> {
        self.mutations.iter().map(|&index| &self.touches[index as usize])
    }

    pub(crate) fn mutations_of(&self, path: PathId) -> impl DoubleEndedIterator<Item = &Touch> {
        self[path].mutations.iter().map(|&index| &self.touches[index as usize])
    }

    /// In the order of their writes. One that wrote again before any other did is given once.
    pub(crate) fn writers_of(&self, path: PathId) -> impl Iterator<Item = ProcessId> {
        let (writes, mut last) = (self.mutations_of(path).filter(|touch| touch.access == Access::Wrote), None);
        writes.map(|touch| touch.process).filter(move |&writer| last.replace(writer) != Some(writer))
    }

    pub(crate) fn mutations_by(&self, process: ProcessId) -> impl DoubleEndedIterator<Item = &Touch> {
        self[process].mutations.iter().map(|&index| &self.touches[index as usize])
    }

    pub fn touches_by(&self, process: ProcessId) -> impl DoubleEndedIterator<Item = &Touch> {
        self[process].touches.iter().map(|&index| &self.touches[index as usize])
    }

    /// Whether the process opened the file with this touch of the graph's.
    pub(crate) fn is_opening(&self, touch: &Touch) -> bool {
        touch.access == Access::Opened
            || self.touches.element_offset(touch).is_some_and(|at| self.has_open_folded_in[at])
    }

    /// The process's parent, then that one's, up to the command.
    pub fn forebears(&self, process: ProcessId) -> impl Iterator<Item = ProcessId> {
        std::iter::successors(self[process].parent, |&parent| self[parent].parent)
    }

    /// The process and all its descendants, parents first.
    pub fn subtree(&self, process: ProcessId) -> Vec<ProcessId> {
        let mut found = vec![process];
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            found.extend(&self[parent].children);
            next += 1;
        }
        found
    }

    /// Compares what a path held at two times. `Time::MIN` is the run's start.
    pub fn change(&self, path: PathId, before: Time, after: Time) -> Change {
        self.difference(self[path].version_at(before), self[path].version_at(after))
    }

    pub fn difference(&self, before: Option<VersionId>, after: Option<VersionId>) -> Change {
        match (before, after) {
            _ if before == after => Change::None,
            (None, _) => Change::Created,
            (_, None) => Change::Removed,
            (Some(before), Some(after)) => match (&self[before].content, &self[after].content) {
                (Some(before), Some(after)) if before.digest == after.digest => Change::Same,
                (Some(_), Some(_)) => Change::Edited,
                _ => Change::Unmeasured,
            },
        }
    }

    /// Converts a wall-clock time, such as a transcript's, to the record's steady clock.
    pub fn steady(&self, wall: Time) -> Time {
        self.clock_steps.steady(wall, self.last)
    }

    /// Names the agent client's own processes. They read everything, so ancestry stops at them.
    pub fn set_client(&mut self, processes: impl IntoIterator<Item = ProcessId>) {
        self.is_client = vec![false; self.processes.len()];
        for process in processes {
            self.is_client[process.index()] = true;
        }
    }

    pub fn is_client(&self, process: ProcessId) -> bool {
        self.is_client.get(process.index()) == Some(&true)
    }
}
