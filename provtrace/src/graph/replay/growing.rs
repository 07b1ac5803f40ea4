//! Replays a record while it is written, to the same graph as if it were replayed afterwards.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use super::{Replay, overflow};
use crate::graph::{Graph, Opens};
use crate::record::{Action, Event, Header, Note};
use crate::time::Time;

pub struct Growing {
    replay: Replay,
    /// Events whose notes may be still to come.
    unsettled: VecDeque<Event>,
    settled: Time,
    /// The latest event that was replayed without waiting to see whether it is taken back.
    hurried: Time,
}

/// A note or a write's failure came after the events that it bears on were replayed. Only starting again mends that.
#[derive(Clone, Copy, Debug)]
pub struct TooLate;

impl Growing {
    pub fn new(header: Header) -> Self {
        Self {
            replay: Replay::new(header, Opens::Folded),
            unsettled: VecDeque::new(),
            settled: Time::MIN,
            hurried: Time::MIN,
        }
    }

    pub fn note(&mut self, note: Note) -> Result<(), TooLate> {
        if self.replay.is_too_late(&note) {
            return Err(TooLate);
        }
        self.replay.note(note);
        Ok(())
    }

    pub fn event(&mut self, event: Event) -> Result<(), TooLate> {
        match event.action {
            Action::Retract { began } if began <= self.hurried => return Err(TooLate),
            _ if self.unsettled.is_empty() && event.at <= self.settled => _ = self.replay.push(event),
            _ => self.unsettled.push_back(event),
        }
        Ok(())
    }

    /// The notes on all events up to this time are expected to be in.
    pub fn settle(&mut self, until: Time) {
        self.settled = until;
        while let Some(event) = self.unsettled.pop_front_if(|event| event.at <= until) {
            self.replay.push(event);
        }
        self.unsettled.shrink_to(2 * self.unsettled.len());
    }

    /// Replays the settled events to their last, but for writes that are known to be taken back.
    pub fn hurry(&mut self) {
        let retracted = |event: &Event| if let Action::Retract { began } = event.action { Some(began) } else { None };
        let first_retracted = self.unsettled.iter().filter_map(retracted).min().unwrap_or(Time::MAX);
        while let Some(event) = self.replay.waiting.pop_front_if(|event| event.at < first_retracted) {
            self.hurried = self.hurried.max(event.at);
            self.replay.apply(&event);
        }
    }

    /// Of the events that have been replayed, and with nothing that is added at the end.
    pub fn so_far(&self) -> &Graph {
        &self.replay.graph
    }

    /// How much memory the replay may take, for the record's size so far.
    pub fn allow(&mut self, bytes: usize) {
        self.replay.names.room.set_limit(bytes);
    }

    /// `None` if it ran out of room, since the whole record is allowed more than its beginning was. The rest is left
    /// for the process's exit to free: in a fork, freeing it would copy each page.
    pub fn into_graph(mut self) -> Option<Graph> {
        self.settle(Time::MAX);
        let graph = ManuallyDrop::new(self).replay.finish(None);
        graph.gaps.iter().all(|gap| gap.kind != overflow::GAP).then_some(graph)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Access;
    use crate::graph::testing::Scene;

    #[test]
    fn a_write_that_fails_late_is_taken_back_or_said_to_be_too_late() {
        let mut scene = Scene::new();
        scene.file("a", "1");
        scene.append(Scene::ROOT, "a", "2");
        let write = scene.events.iter().rfind(|it| matches!(it.action, Action::Write { .. })).unwrap().clone();
        let failure = Event { at: Time::MAX, action: Action::Retract { began: write.at }, ..write };
        let mut replayed = || {
            let mut growing = Growing::new(scene.header.clone());
            growing.settle(scene.now());
            scene.events.iter().for_each(|event| growing.event(event.clone()).unwrap());
            growing
        };
        let (mut early, mut late) = (replayed(), replayed());
        late.hurry();
        assert!(late.event(failure.clone()).is_err());
        early.event(failure).unwrap();
        early.hurry();
        assert!(early.into_graph().unwrap().touches.iter().all(|touch| touch.access != Access::Wrote));
    }
}
