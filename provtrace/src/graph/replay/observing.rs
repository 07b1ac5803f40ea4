//! Holds what was observed of workspace files (ctimes, measures) against what the tree did to them.
//! A change that the tree cannot account for was made outside it.

use std::time::Duration;

use super::Replay;
use super::files::FileId;
use crate::graph::names::{EntryId, Shape};
use crate::graph::{Access, Change, FlowKind, Node, Origin, OutsideChange, ProcessId, REPEAT_WINDOW, VersionId};
use crate::record::{Content, Note};
use crate::time::Time;

/// How long after its last reported write a living process may still change a file unreported:
/// the repeats that are dropped, and time to be scheduled.
const WRITE_SLACK: Duration = Duration::from_millis(120);
/// File times come from a clock that lags by up to one timer tick.
const TICK: Duration = Duration::from_millis(10);
/// How far the steady clock may be from the wall clock with no step noted.
const CLOCK_ERROR: Duration = Duration::from_millis(1);
/// Some calls are reported only as they return. Their effect can be seen up to this long before.
const LONGEST_CALL: Duration = Duration::from_millis(500);
/// A measure taken too soon after a write is taken again within this time, unless the file's stat is the same.
const REMEASURED_WITHIN: Duration = Duration::from_millis(150);

/// What is needed to tell the tree's changes of one file from others'.
#[derive(Default)]
pub(super) struct Watched {
    /// The last one observed.
    ctime: Option<Time>,
    /// Its size at the start, which tells a change even if the survey took no digest.
    initial_bytes: Option<u64>,
    /// When a call of the tree last changed its ctime.
    changed: Time,
    /// Recent writers, with the time of each one's last reported write.
    writers: Vec<(ProcessId, Time)>,
    /// When its version was measured, if a write may then still have been under way.
    measured_early: Option<Time>,
}

impl Watched {
    pub fn changed_by_call(&mut self, at: Time) {
        self.changed = at;
    }
}

/// A change that seems to have been made outside the tree.
pub(super) struct Suspicion {
    entry: EntryId,
    seen: Time,
    happened: Time,
    before: Option<(FileId, VersionId)>,
    after: Option<VersionId>,
}

impl Replay {
    pub(super) fn note_initial_files(&mut self) {
        self.notes.observed = self.notes.observed.max(Some(Time::MIN));
        // Their folders and the run's own files need room too.
        self.reserve(self.notes.initial.len() * 5 / 4);
        for note in std::mem::take(&mut self.notes.initial) {
            let Note::Initial { path, stat, tracked, content } = note else { continue };
            let Some(entry) = self.names.at_workspace_path(path.as_path()) else { continue };
            let identity = (libc::major(stat.device) << 20 | libc::minor(stat.device), stat.inode);
            let linked = self.hard_links.get(&identity).copied();
            let file =
                self.slot(entry).file.or(linked).unwrap_or_else(|| self.add_file(None, Origin::Initial, Time::MIN));
            self.bind(entry, Some(file), Time::MIN);
            if stat.links > 1 {
                self.hard_links.insert(identity, file);
            }
            self.history(entry).tracked = tracked;
            let mut folder = self.names.parent(entry);
            while let Some(unmarked) = folder.filter(|&it| *self.names.shape(it) != Shape::Folder) {
                self.names.set_shape(unmarked, Shape::Folder);
                folder = self.names.parent(unmarked);
            }
            let path = self.path_id(entry);
            let found = &mut self.files[file.0];
            found.name = Some(entry);
            found.watched.ctime = Some(stat.ctime).filter(|&ctime| ctime < self.graph.header.started);
            found.watched.initial_bytes = found.watched.ctime.map(|_| stat.bytes);
            let version = &mut self.graph.versions[found.version.index()];
            version.path = version.path.or(Some(path));
            version.content = content.map(Box::new).or(version.content.take());
        }
    }

    /// Applies the measures taken up to a time.
    pub(super) fn observe_until(&mut self, time: Time) {
        self.notes.observed = self.notes.observed.max(Some(time));
        while let Some(due) = self.notes.observations.first_entry().filter(|first| first.key().0 <= time) {
            let ((at, _), ref note) = due.remove_entry();
            self.now = at.max(self.now + Duration::from_nanos(1));
            let (Note::Measured { path, .. } | Note::Missing { path, .. }) = note else { continue };
            let Some(entry) = self.names.at_workspace_path(path.as_path()) else { continue };
            match (note, self.slot(entry).file) {
                (Note::Measured { stat, content, .. }, known) => {
                    let file = known.unwrap_or_else(|| self.discover(entry, Some(stat.ctime)));
                    self.observe(file, stat.ctime, content.as_ref());
                }
                // What the tree renamed unseen may be a folder or a socket, which is never measured.
                (_, Some(file)) if self.files[file.0].watched.ctime.is_none() && self.slot(entry).arrived.is_some() => {
                }
                (_, Some(_)) => self.suspect(entry, self.now, |replay| replay.bind(entry, None, replay.now)),
                (_, None) => {}
            }
        }
    }

    /// A process wrote a file, and may go on doing so unreported for a while.
    pub(super) fn may_change(&mut self, process: ProcessId, file: FileId) {
        let (now, watched) = (self.now, &mut self.files[file.0].watched);
        watched.writers.retain(|&(writer, at)| writer != process && at + WRITE_SLACK > now);
        watched.writers.push((process, now));
    }

    /// The time by which the tree's writes so far have all landed, allowing each writer `slack`.
    fn quiet_since(&self, file: FileId, slack: Duration) -> Time {
        let file = &self.files[file.0];
        let quiet = |&(writer, at): &(ProcessId, Time)| self.graph[writer].ended.unwrap_or(Time::MAX).min(at + slack);
        if file.mappers.is_empty() {
            file.watched.writers.iter().map(quiet).max().unwrap_or(Time::MIN)
        } else {
            Time::MAX
        }
    }

    /// Takes in a file's ctime, and its content if it was measured.
    pub(super) fn observe(&mut self, file: FileId, ctime: Time, content: Option<&Content>) {
        let is_new = self.files[file.0].watched.ctime.replace(ctime) != Some(ctime);
        if !is_new && content.is_none() {
            return;
        }
        let names = self.files[file.0].names.clone();
        let Some(entry) = names.into_iter().rfind(|&entry| self.in_workspace(entry)) else { return };
        if is_new && self.files[file.0].watched.measured_early.take().is_some() {
            self.graph.versions[self.files[file.0].version.index()].content = None;
        }
        let differs = content.and_then(|content| self.differs(file, content));
        // A truncation changes the size before the ctime, so this is the next version, caught as it is made.
        if !is_new && differs == Some(true) && self.files[file.0].watched.measured_early.is_none() {
            return;
        }
        let is_unexplained = self.is_unexplained(file, ctime);
        if is_new && differs.unwrap_or(is_unexplained) && self.files[file.0].mappers.is_empty() {
            // A ctime that the tree explains does not date this change.
            let happened =
                if is_unexplained { self.graph.clock_steps.steady(ctime, self.now + TICK) } else { self.now };
            self.suspect(entry, happened, |replay| _ = replay.add_version(file, Origin::Outside, None));
        }
        if let Some(content) = content.filter(|_| self.files[file.0].mappers.is_empty()) {
            let is_early = self.now < self.quiet_since(file, REPEAT_WINDOW);
            let measured = &mut self.files[file.0];
            (measured.watched.measured_early, measured.sealed) = (is_early.then_some(self.now), true);
            self.graph.versions[measured.version.index()].content = Some(Box::new(content.clone()));
        }
    }

    /// Whether a measure is of other content than the file's version, if that can be told.
    fn differs(&self, file: FileId, content: &Content) -> Option<bool> {
        let (file, version) = (&self.files[file.0], &self.graph[self.files[file.0].version]);
        let was_resized =
            version.origin == Origin::Initial && file.watched.initial_bytes.is_some_and(|bytes| bytes != content.bytes);
        version.content.as_ref().map(|before| before.digest != content.digest).or(was_resized.then_some(true))
    }

    fn is_unexplained(&self, file: FileId, ctime: Time) -> bool {
        let by_tree = self.quiet_since(file, WRITE_SLACK).max(self.files[file.0].watched.changed);
        self.is_later(ctime, by_tree)
    }

    /// A ctime in the future comes from another machine's clock, and proves nothing.
    fn is_later(&self, ctime: Time, than: Time) -> bool {
        let changed = self.graph.clock_steps.steady(ctime, self.now + TICK);
        changed > than.max(self.graph.header.started) + CLOCK_ERROR && changed <= self.now + TICK
    }

    /// As a version is superseded: a measure that may have caught it half written must not stand.
    pub(super) fn drop_doubtful_measure(&mut self, file: FileId) {
        let file = &mut self.files[file.0];
        if file.watched.measured_early.take().is_some_and(|at| self.now < at + REMEASURED_WITHIN) {
            self.graph.versions[file.version.index()].content = None;
        }
    }

    /// A file at an entry where the replay knows none, or another.
    pub(super) fn discover(&mut self, entry: EntryId, ctime: Option<Time>) -> FileId {
        let last_state = self.history(entry).states.last().map(|(since, _)| *since);
        let folders = std::iter::successors(self.names.parent(entry), |&it| self.names.parent(it));
        let arrived = folders.filter_map(|folder| Some((self.slots.get(folder.index())?.arrived?, folder))).max();
        let arrived = arrived.filter(|&((arrived, _), _)| last_state.is_none_or(|since| since <= arrived));
        let touched = self.slot(entry).metadata_changed.unwrap_or(Time::MIN);
        let is_fresh = ctime.is_some_and(|ctime| self.is_later(ctime, touched));
        let file = if self.in_workspace(entry) && (is_fresh || (last_state.is_some() && arrived.is_none())) {
            let happened =
                ctime.map_or(self.now, |ctime| self.graph.clock_steps.steady(ctime, self.now + TICK).min(self.now));
            let file = FileId(self.files.len());
            self.suspect(entry, happened, |replay| _ = replay.add_file(Some(entry), Origin::Outside, replay.now));
            file
        } else {
            let since = arrived.map(|((at, _), _)| at).or(last_state.map(|_| self.now)).unwrap_or(Time::MIN);
            let file = self.add_file(Some(entry), Origin::Initial, since);
            if let Some(((_, mover), folder)) = arrived {
                self.touch(mover, entry, Access::RenamedTo, Some(self.files[file.0].version));
                self.turned_out_a_folder(folder);
            }
            file
        };
        self.files[file.0].watched.ctime = ctime;
        file
    }

    /// Something that is renamed unseen is taken for a file until a file is found inside it.
    fn turned_out_a_folder(&mut self, entry: EntryId) {
        if let Some(presumed) = self.slot(entry).file.map(|file| self.files[file.0].version) {
            self.rebind(entry, None);
            self.history(entry).states.retain(|(_, version)| *version != Some(presumed));
        }
        self.history(entry).is_folder = true;
    }

    /// A known file at a name that the tree did not give it: a hard link older than the run, or an outside rename.
    pub(super) fn found_under_new_name(&mut self, file: FileId, entry: EntryId, expected: Option<FileId>) -> FileId {
        let bind = |replay: &mut Self| replay.bind(entry, Some(file), replay.now);
        let path = self.names.path(entry);
        let was_surveyed =
            self.graph.unsurveyed.as_ref().is_some_and(|skipped| !skipped.iter().any(|it| path.starts_with(it)));
        let is_unchanged = self.graph[self.files[file.0].version].origin == Origin::Initial;
        match expected {
            // The survey saw only this name of it.
            Some(surveyed) if is_unchanged && self.graph[self.files[surveyed.0].version].origin == Origin::Initial => {
                return surveyed;
            }
            _ if self.in_workspace(entry) && was_surveyed => self.suspect(entry, self.now, bind),
            _ if is_unchanged && self.history(entry).states.is_empty() => self.bind(entry, Some(file), Time::MIN),
            _ => bind(self),
        }
        file
    }

    fn suspect(&mut self, entry: EntryId, happened: Time, change: impl FnOnce(&mut Self)) {
        let held = |replay: &mut Self| replay.slot(entry).file.map(|file| (file, replay.files[file.0].version));
        let before = held(self);
        change(self);
        let after = held(self).map(|(_, version)| version);
        self.suspicions.push(Suspicion { entry, seen: self.now, happened, before, after });
    }

    /// Takes back suspicions, at or under an entry, of what may be the effect of the call now reported,
    /// seen before that call returned.
    pub(super) fn acquit(&mut self, entry: EntryId) {
        let (began, file) = (self.call_began.max(self.now - LONGEST_CALL), self.slot(entry).file);
        for index in (self.suspicions.partition_point(|it| it.seen <= began)..self.suspicions.len()).rev() {
            let suspicion = &self.suspicions[index];
            let is_of_the_file = file.is_some() && suspicion.before.map(|(file, _)| file) == file;
            if suspicion.happened + TICK >= began && (is_of_the_file || self.names.is_within(suspicion.entry, entry)) {
                self.withdraw(index);
            }
        }
    }

    fn withdraw(&mut self, suspicion: usize) {
        let Suspicion { entry, seen, before, .. } = self.suspicions.remove(suspicion);
        self.rebind(entry, before.map(|(file, _)| file));
        let mut names = vec![entry];
        if let Some((file, version)) = before {
            (self.files[file.0].version, self.files[file.0].sealed) = (version, true);
            names = self.files[file.0].names.to_vec();
        }
        for name in names {
            self.history(name).states.retain(|(since, _)| *since < seen);
        }
    }

    /// The suspicions that stand. A file touched or rewritten to the same bytes is still its earlier author's.
    pub(super) fn outside_changes(&mut self) -> Vec<OutsideChange> {
        let mut changes = Vec::new();
        for Suspicion { entry, seen, happened, before, after } in std::mem::take(&mut self.suspicions) {
            let (path, before) = (self.path_id(entry), before.map(|(_, version)| version));
            match (before, after) {
                (Some(before), Some(after)) if self.graph.difference(Some(before), Some(after)) == Change::Same => {
                    if self.graph[after].origin == Origin::Outside {
                        let (origin, written) = (self.graph[before].origin, self.graph[before].written);
                        let same = &mut self.graph.versions[after.index()];
                        (same.origin, same.written, same.extends) = (origin, written, Some(before));
                        self.flow_at(seen, Node::Version(before), Node::Version(after), FlowKind::Extend, Some(path));
                    }
                }
                _ => changes.push(OutsideChange { path, at: happened, version: after }),
            }
        }
        changes
    }
}
