//! What becomes of a replay that has used up its room: it goes on with processes alone.

use super::Replay;
use crate::graph::Touch;
use crate::record::{Action, Gap};
use crate::time::Time;

pub(super) const GAP: &str = "too_large";

/// Each is held in several lists, which grow by doubling.
const LINE_BYTES: usize = 3 * size_of::<Touch>();

#[derive(Default)]
pub(super) struct Overflow {
    /// The touches and flows whose room has been taken.
    counted: usize,
    has_begun: bool,
}

impl Replay {
    /// Whether there is room for what an event would add.
    pub(super) fn admits(&mut self, action: &Action) -> bool {
        self.has_room() || matches!(action, Action::Fork { .. } | Action::Exec(_) | Action::Exit(_))
    }

    pub(super) fn has_room(&mut self) -> bool {
        let lines = self.graph.touches.len() + self.graph.flows.edge_count;
        self.names.room.take(lines.saturating_sub(self.overflow.counted) * LINE_BYTES);
        self.overflow.counted = lines;
        if self.names.room.is_spent() && !self.overflow.has_begun {
            self.overflow.has_begun = true;
            // Held against half a model, every measure would look like a change from outside.
            self.notes.observations.clear();
            self.live.values_mut().for_each(|live| live.mappings.clear());
            let detail = "following its files further would take too much memory for a record of its size".to_owned();
            Gap { kind: GAP.to_owned(), detail, count: 1, from: self.now, to: Time::MAX }
                .merge_into(&mut self.graph.gaps);
        }
        !self.overflow.has_begun
    }
}
