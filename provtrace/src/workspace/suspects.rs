//! The files that may differ from the record's notes, by what the lookout has heard.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::lookout::{self, Sighting};
use super::walk::Tree;
use crate::record::{Bytes, Stat};
use crate::time::Time;

/// By then the record holds the call that made a change, if the tree made it.
const SETTLING: Duration = Duration::from_millis(20);

pub struct Suspects {
    sightings: mpsc::Receiver<Sighting>,
    /// When each was last heard of.
    heard: HashMap<Bytes, Time>,
}

impl Suspects {
    pub fn start(tree: &Tree, skipped: &[Bytes]) -> Self {
        let sightings = lookout::start(tree.clone(), Arc::new(skipped.iter().cloned().collect()));
        Self { sightings, heard: HashMap::default() }
    }

    /// `known` gives the files that the notes have, each with its stat if that is known.
    pub fn listen<'a, I>(&mut self, now: Time, known: impl Fn() -> I)
    where
        I: Iterator<Item = (&'a Bytes, Option<Stat>)>,
    {
        let (mut tops, mut skipped, mut found) = (HashSet::default(), HashSet::default(), HashMap::default());
        for sighting in self.sightings.try_iter() {
            match sighting {
                Sighting::File(path) => _ = self.heard.insert(path, now),
                Sighting::Folder(top, listing) => {
                    tops.insert(top.0);
                    skipped.extend(listing.skipped.into_iter().map(|folder| folder.0));
                    found.extend(listing.files.into_iter().map(|file| (file.path, file.stat)));
                }
            }
        }
        // A folder that was moved away cannot be read, and so counts as skipped too.
        skipped.retain(|folder| !tops.contains(folder));
        for (path, stat) in (!tops.is_empty()).then(known).into_iter().flatten() {
            let folders = || std::iter::once(0).chain(memchr::memchr_iter(b'/', &path.0)).map(|end| &path.0[..end]);
            let is_listed = folders().any(|it| tops.contains(it)) && !folders().any(|it| skipped.contains(it));
            if is_listed && found.remove(path).is_none_or(|found| stat.is_some_and(|stat| stat != found)) {
                self.heard.insert(path.clone(), now);
            }
        }
        self.heard.extend(found.into_keys().map(|path| (path, now)));
    }

    /// The record must have been read up to `time`.
    pub fn take_settled(&mut self, time: Time) -> Vec<Bytes> {
        self.heard.extract_if(|_, heard| *heard + SETTLING <= time).map(|(path, _)| path).collect()
    }
}
