//! The files that may differ from the record's notes, by what the lookout has seen.

use std::sync::mpsc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::lookout::{self, Sighting};
use super::walk::Tree;
use crate::record::{Bytes, Stat};
use crate::time::{Clock, Time};

/// By then the record holds the call that made a change, if the tree made it.
const SETTLING: Duration = Duration::from_millis(100);

pub struct Suspects {
    tree: Tree,
    clock: Clock,
    sightings: mpsc::Receiver<(Sighting, Time)>,
    /// What each was last seen as, and when.
    seen: HashMap<Bytes, (Option<Stat>, Time)>,
}

impl Suspects {
    pub fn start(tree: &Tree, clock: Clock, skipped: &[Bytes]) -> Self {
        let sightings = lookout::start(tree.clone(), clock, skipped.iter().cloned().collect());
        Self { tree: tree.clone(), clock, sightings, seen: HashMap::default() }
    }

    /// `known` gives the files that the notes have, each with its stat if that is known.
    pub fn listen<'a, I>(&mut self, known: impl FnOnce() -> I)
    where
        I: Iterator<Item = (&'a Bytes, Option<Stat>)>,
    {
        let (mut tops, mut skipped, mut found) = (HashMap::default(), HashSet::default(), HashMap::default());
        for (sighting, at) in self.sightings.try_iter() {
            match sighting {
                Sighting::File(path, stat) => _ = self.seen.insert(path, (stat, at)),
                Sighting::Folder(top, listing) => {
                    tops.insert(top.0, at);
                    skipped.extend(listing.skipped.into_iter().map(|folder| folder.0));
                    found.extend(listing.files.into_iter().map(|file| (file.path, (Some(file.stat), at))));
                }
            }
        }
        // A folder that was moved away cannot be read, and so counts as skipped too.
        skipped.retain(|folder| !tops.contains_key(folder));
        for (path, noted) in (!tops.is_empty()).then(known).into_iter().flatten() {
            let folders = || std::iter::once(0).chain(memchr::memchr_iter(b'/', &path.0)).map(|end| &path.0[..end]);
            let listed = folders().find_map(|it| tops.get(it)).filter(|_| !folders().any(|it| skipped.contains(it)));
            match listed.map(|&at| found.remove(path).unwrap_or((None, at))) {
                Some((stat, at)) if stat.is_none() || stat != noted => _ = self.seen.insert(path.clone(), (stat, at)),
                _ => {}
            }
        }
        self.seen.extend(found);
    }

    /// Those that have stayed as they were seen for so long that the record, read up to `time`, would explain them.
    pub fn take_settled(&mut self, time: Time) -> Vec<(Bytes, Option<Stat>)> {
        let due: Vec<_> = self.seen.extract_if(|_, (_, at)| *at + SETTLING <= time).collect();
        let mut settled = Vec::new();
        for (path, (then, _)) in due {
            match self.tree.stat(&path) {
                now if now == then => settled.push((path, now)),
                now => _ = self.seen.insert(path, (now, self.clock.now())),
            }
        }
        settled
    }
}
