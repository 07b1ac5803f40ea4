//! What the tree changed, net, within a span of time.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Evidence;
use crate::graph::{Change, Origin, PathId, Touch, VersionId};
use crate::time::Time;

/// A file that holds other content than before the tree first touched it in the span.
#[derive(Clone, Copy, Debug)]
pub struct Changed {
    pub path: PathId,
    pub change: Change,
    /// The last thing that the tree did to it.
    pub touch: Touch,
}

impl Changed {
    pub fn verb(&self) -> &'static str {
        match self.change {
            Change::Created => "created",
            Change::Removed => "removed",
            _ => "changed",
        }
    }
}

pub fn is_mutation(touch: &Touch) -> bool {
    touch.access.is_mutation()
}

impl Evidence<'_> {
    /// What the tree did to change a path after `since`, up to `until`.
    pub fn mutations_of(&self, path: PathId, since: Time, until: Time) -> impl DoubleEndedIterator<Item = &Touch> {
        self.graph.mutations_of(path).filter(move |touch| since < touch.at && touch.at <= until)
    }

    /// The tree's net change to one file, by-product or not.
    pub fn change_of(&self, path: PathId, since: Time, until: Time) -> Option<Changed> {
        let mut touches = self.mutations_of(path, since, until);
        let first = touches.next()?;
        self.net_change(first, touches.next_back().unwrap_or(first), until)
    }

    /// The tree's net changes to the workspace, by-products aside.
    pub fn changes(&self, since: Time, until: Time) -> Vec<Changed> {
        let all = self.mutations.get_or_init(|| {
            let mut counts: Vec<Option<bool>> = vec![None; self.graph.paths().count()];
            let mut is_counted = |path: PathId| {
                *counts[path.index()].get_or_insert_with(|| self.in_workspace(path) && !self.is_by_product(path))
            };
            self.graph.mutations().filter(|touch| is_counted(touch.path)).copied().collect()
        });
        let after = |time: Time| all.partition_point(|touch| touch.at <= time);
        let mut spans: BTreeMap<PathId, (&Touch, &Touch)> = BTreeMap::new();
        for touch in &all[after(since.min(until))..after(until)] {
            spans.entry(touch.path).or_insert((touch, touch)).1 = touch;
        }
        spans.into_values().filter_map(|(first, last)| self.net_change(first, last, until)).collect()
    }

    fn net_change(&self, first: &Touch, last: &Touch, until: Time) -> Option<Changed> {
        let history = &self.graph[first.path];
        let (before, after) = (history.version_at(first.at - Duration::from_nanos(1)), history.version_at(until));
        let change = match self.graph.difference(before, after) {
            // A file that was kept open is one version, however much is added to it.
            Change::None if after.is_some_and(|id| self.is_written_after(id, first.at)) => Change::Unmeasured,
            change => change,
        };
        (change.is_net() && !history.is_folder).then_some(Changed { path: first.path, change, touch: *last })
    }

    fn is_written_after(&self, version: VersionId, time: Time) -> bool {
        matches!(self.graph[version].origin, Origin::Tree(_)) && self.graph[version].written >= time
    }
}
