//! Keeps a live record replayed from turn to turn, so that each turn costs only its own events.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use foldhash::HashSet;

use super::live::{self, Marker, PAUSE};
use crate::graph::{Graph, Growing, TooLate};
use crate::record::{Action, Note, Tail};
use crate::time::Time;

/// A note nearly always reaches the record within this time of its events. One that does not costs a replay.
pub const NOTES_DELAY: Duration = Duration::from_millis(250);
/// After this the hook does its own waiting.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Follower {
    path: PathBuf,
    tail: Tail,
    growing: Growing,
    /// One hook's marker may be read while another is answered.
    markers: HashSet<Vec<u8>>,
}

impl Follower {
    pub fn open(path: &Path) -> Result<Self> {
        let tail = Tail::open(File::open(path)?)?;
        Ok(Self {
            path: path.to_owned(),
            growing: Growing::new(tail.header.clone()),
            tail,
            markers: HashSet::default(),
        })
    }

    /// Reads on until the record shows a marker of this name being opened. False if it does not in good time.
    pub fn await_marker(&mut self, marker: &[u8]) -> Result<bool> {
        self.read_on()?;
        let began = Instant::now();
        while !self.markers.contains(marker) && began.elapsed() < PATIENCE {
            std::thread::sleep(began.elapsed().min(PAUSE));
            self.read_on()?;
        }
        Ok(self.markers.remove(marker))
    }

    /// Takes in what has been written since the last call.
    pub fn read_on(&mut self) -> Result<()> {
        let now = self.tail.header.clock.now();
        let (notes, events) = self.tail.poll_notes()?;
        ensure!(!notes.iter().any(|note| matches!(note, Note::End { .. })), "the run has ended");
        let mut taken = notes.into_iter().try_for_each(|note| self.growing.note(note));
        self.growing.allow(self.tail.allowance());
        self.growing.settle(now - NOTES_DELAY);
        self.tail.unpack(events, |event| {
            if let Action::Open { name, .. } = &event.action
                && name.0.starts_with(Marker::PREFIX.as_bytes())
            {
                self.markers.insert(name.0.clone());
            }
            taken = taken.and_then(|()| self.growing.event(event));
        })?;
        if let Err(TooLate) = taken {
            *self = Self::open(&self.path)?;
            return self.read_on();
        }
        self.growing.hurry();
        Ok(())
    }

    /// It lacks the latest events.
    pub fn so_far(&self) -> &Graph {
        self.growing.so_far()
    }

    /// As of the wall-clock time `now`.
    pub fn into_graph(self, now: Time) -> Option<Graph> {
        Some(live::as_of(self.growing.into_graph()?, now))
    }
}
