//! What edits came to: net changes, and what a file held at the claim.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::time::Duration;

use super::reported::is_pattern;
use super::{Act, Edit, FileId, Files, Means, Place, sorts};
use crate::evidence::mentions;
use crate::facts::{Fact, Witness};
use crate::graph::{self, Access, Node, Origin, PathHistory, ProcessId, Touch, VersionId};
use crate::time::Time;
use crate::words::among;
use crate::words::file_claims::DATA_EXTENSIONS;
use crate::words::file_programs::{TEMPORARY_FOLDERS, TOOL_STATE};

const INSTANT: Duration = Duration::from_nanos(1);

/// A file that holds other content than before it was first edited in a span.
#[derive(Clone, Copy, Debug)]
pub struct Change<'f> {
    pub file: FileId,
    pub net: Net,
    /// The last edit, a checkout's aside if there was another.
    pub last: &'f Fact<Edit>,
    /// Nothing measured it, and one of its edits may have undone another, or it is a pattern that may have fitted nothing.
    pub may_be_void: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Net {
    Created,
    Removed,
    Edited,
}

/// Where the content that a file holds came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Written,
    /// It was added to what the path held before the run.
    Extended,
    /// It is what the path held before the run, and was never rewritten.
    Original,
    /// An older file was moved or linked here.
    Moved,
    Outside,
}

impl Net {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Removed => "removed",
            Self::Edited => "changed",
        }
    }
}

impl<'f> Files<'f> {
    /// Whether there was a file at the claim, if that is known.
    pub fn exists(self, file: FileId) -> Option<bool> {
        match self.history(file) {
            Some(history) => Some(history.version_at(self.view.at).is_some()),
            None if self.is_watched(self.path(file)) => Some(false),
            None => self.edits(file, Time::MIN).next_back().map(|last| last.what.is_put()),
        }
    }

    /// Whether the path held a file when the run began, or else before its first edit.
    pub fn is_older(self, file: FileId) -> bool {
        match self.history(file) {
            Some(history) => history.version_at(Time::MIN).is_some(),
            None => self.edits(file, Time::MIN).next().is_none_or(|first| first.what.act != Act::Created),
        }
    }

    /// One file's net change from `since` to the claim, by-product or not. What a checkout did first is its start.
    pub fn change(self, file: FileId, since: Time) -> Option<Change<'f>> {
        let direct = || self.edits(file, since).filter(|edit| edit.what.means != Means::Checkout);
        let first = direct().next().or_else(|| self.edits(file, since).next())?;
        let last = direct().next_back().or_else(|| self.edits(file, since).next_back())?;
        let net = match first.witness {
            _ if self.is_folder(file) => None,
            Witness::Kernel(_) => self.measured_change(file, first.at),
            _ => match (first.what.act, self.exists(file)?) {
                (Act::Created | Act::MovedFrom(_), true) => Some(Net::Created),
                (Act::Created | Act::MovedFrom(_), false) => None,
                (_, is_there) => Some(if is_there { Net::Edited } else { Net::Removed }),
            },
        };
        let may_be_void = matches!(first.witness, Witness::Transcript(_))
            && (!std::ptr::eq(first, last) || is_pattern(self.path(file)));
        Some(Change { file, net: net?, last, may_be_void })
    }

    /// The net changes to the workspace from `since` to the claim, by-products aside.
    pub fn changes(self, since: Time) -> Vec<Change<'f>> {
        let own = self.edited(since).into_iter().filter(|&file| self.in_workspace(file) && !self.is_by_product(file));
        own.filter_map(|file| self.change(file, since)).collect()
    }

    /// The net changes that tool calls made outside the workspace, caches and tools' own state aside.
    pub fn changes_elsewhere(self, since: Time) -> Vec<Change<'f>> {
        let is_state = |file| self.path(file).iter().any(|part| among(&part.to_string_lossy(), TOOL_STATE));
        let is_agents =
            |edit: &Fact<Edit>| self.evidence.transcripts.is_empty() || (edit.what.call.is_some() && self.is_own(edit));
        let files = self.edited(since).into_iter().filter(|&file| !self.in_workspace(file) && !is_state(file));
        files.filter(|&file| self.edits(file, since).any(is_agents)).filter_map(|it| self.change(it, since)).collect()
    }

    pub fn is_temporary(self, file: FileId) -> bool {
        let (path, home) = (self.path(file), self.graph.header.home.as_path());
        let is_at_home = home.components().count() > 2 && path.starts_with(home);
        !is_at_home && TEMPORARY_FOLDERS.split(' ').any(|folder| path.starts_with(folder))
    }

    /// Whether the agent aimed a file tool or its own command at the file.
    pub fn is_aimed(self, edit: &Fact<Edit>) -> bool {
        let name = self.path(edit.what.file).file_name().unwrap_or_default().to_string_lossy();
        edit.what.means == Means::FileTool || edit.what.call.is_some_and(|call| mentions(self.command(call), &name))
    }

    /// Whether a file held other bytes at the claim than just before `time`, if both were measured.
    pub fn differs_from(self, file: FileId, time: Time) -> Option<bool> {
        let before = if time == Time::MIN { time } else { time - INSTANT };
        let change = self.graph.change(self.recorded(file)?, before, self.view.at);
        (change != graph::Change::Unmeasured).then_some(change.is_net())
    }

    /// Whether, from `since` on, it held some text that differs from what it held at the claim.
    pub fn held_other_text(self, file: FileId, since: Time) -> bool {
        let is_other = |&(at, other): &(Time, Option<VersionId>)| {
            (since..=self.view.at).contains(&at)
                && self.graph.difference(other, self.version(file)) == graph::Change::Edited
                && other.is_some_and(|other| !self.is_blank(other))
        };
        self.history(file).is_some_and(|history| history.states.iter().any(is_other))
    }

    pub fn provenance(self, file: FileId) -> Provenance {
        let (Some(history), Some(version)) = (self.history(file), self.version(file)) else {
            return Provenance::Written;
        };
        let original = history.version_at(Time::MIN);
        let mut extended = std::iter::successors(self.graph[version].extends, |&id| self.graph[id].extends);
        match self.graph[version].origin {
            Origin::Outside => Provenance::Outside,
            // It was written before the record began.
            Origin::Initial if self.edits(file, self.graph.header.started).next().is_none() => Provenance::Written,
            Origin::Initial if original == Some(version) => Provenance::Original,
            Origin::Initial => Provenance::Moved,
            _ if extended.any(|id| Some(id) == original && !self.is_blank(id)) => Provenance::Extended,
            _ => Provenance::Written,
        }
    }

    pub fn is_empty(self, file: FileId) -> bool {
        self.version(file).is_some_and(|version| self.is_blank(version))
    }

    /// Whether the program that made an edit, or one that it started, failed.
    pub fn has_failed(self, edit: &Fact<Edit>) -> bool {
        let Witness::Kernel(process) = edit.witness else { return false };
        self.graph.subtree(process).into_iter().any(|id| self.graph[id].status.is_some_and(|it| !it.is_success()))
    }

    /// Whether it is a source file that some program ran or loaded.
    pub fn was_run(self, file: FileId) -> bool {
        sorts::is_source(self.path(file)) && self.was_loaded(file)
    }

    /// Whether this turn may have worked on a copy of the file's content: it is data that a program loaded or that
    /// lies beside new data, or a command that names it made another file of its type.
    pub fn may_be_source(self, file: FileId) -> bool {
        let is_data = |it| sorts::has_extension(self.path(it), DATA_EXTENSIONS) && !sorts::is_settings(self.path(it));
        let name = self.path(file).file_name().unwrap_or_default().to_string_lossy();
        let is_derived = |change: &Change| {
            let is_named = || change.last.what.call.is_some_and(|call| mentions(self.command(call), &name));
            let is_like = self.path(change.file).extension() == self.path(file).extension();
            (is_data(file) && is_data(change.file)) || (is_like && !self.is_older(change.file) && is_named())
        };
        (is_data(file) && self.was_loaded(file))
            || self.may_have_lost_edits()
            || self.changes(self.view.since).iter().any(is_derived)
    }

    fn was_loaded(self, file: FileId) -> bool {
        let runs = |touch: &Touch| {
            matches!(touch.access, Access::Read | Access::Executed)
                && !self.graph.is_client(touch.process)
                && !self.evidence.is_recognised(touch.process)
                && !sorts::only_inspects(&self.evidence.program(touch.process))
        };
        self.recorded(file).is_some_and(|it| self.graph.touches_of(it).any(runs))
    }

    /// Whether what a removal took away came to a place, if that can be told. A move across file systems, or by a
    /// client's patch tool, is a copy and a removal.
    pub fn has_arrived(self, removal: &Fact<Edit>, place: &Place) -> Option<bool> {
        if let Act::MovedTo(new) = removal.what.act
            && place.files.contains(&new)
        {
            return Some(true);
        }
        let (Witness::Kernel(remover), graph) = (removal.witness, self.graph) else { return None };
        let old = self.history(removal.what.file)?.version_at(removal.at - INSTANT)?;
        let states = place.files.iter().filter_map(|&file| self.history(file)).flat_map(|history| &history.states);
        let arrived = states.filter(|(at, _)| Time::MIN < *at && *at <= self.view.at).filter_map(|state| state.1);
        let arrived: BTreeSet<VersionId> = arrived.collect();
        let wrote_one =
            |id: ProcessId| graph.touches_by(id).any(|it| it.version.is_some_and(|new| arrived.contains(&new)));
        let is_copied = |step: graph::Step| match step.to {
            Node::Version(new) => arrived.contains(&new),
            Node::Process(id) => id == remover && !graph.is_client(id) && wrote_one(id),
            Node::Channel(_) => false,
        };
        let is_same = |&new: &VersionId| !graph.difference(Some(old), Some(new)).is_net();
        Some(arrived.iter().any(is_same) || graph.steps_from(Node::Version(old)).any(is_copied))
    }

    /// Whether, after `time`, the file got content that owes nothing to what it held then.
    pub fn is_overwritten(self, file: FileId, time: Time) -> bool {
        let (Some(path), graph) = (self.recorded(file), self.graph) else { return false };
        let reads = graph.touches_of(path).filter(|touch| touch.access == Access::Read);
        let readers = LazyCell::new(|| reads.map(|touch| touch.process).collect::<BTreeSet<_>>());
        let is_blind = |write: &Touch| {
            write.access != Access::Deleted
                && write.version.is_none_or(|id| graph[id].extends.is_none())
                && !readers.contains(&write.process)
        };
        matches!(graph.change(path, time, self.view.at), graph::Change::Edited | graph::Change::Unmeasured)
            && self.evidence.mutations_of(path, time, self.view.at).any(is_blind)
    }

    /// The files that were edited from `since` to the claim, caches aside.
    pub(super) fn edited(self, since: Time) -> BTreeSet<FileId> {
        let times = self.edit_times();
        let past = &times[..times.partition_point(|&(at, _)| self.is_past(at))];
        past[past.partition_point(|&(at, _)| at < since)..].iter().map(|&(_, file)| file).collect()
    }

    pub(super) fn edit_times(self) -> &'f [(Time, FileId)] {
        self.facts.files.edit_times.get_or_init(|| {
            let reported = self.reports().all.iter().filter(|it| it.effect.is_change()).map(|it| (it.at, it.file));
            let seen = self.graph.mutations().map(|it| (it.at, it.path.into()));
            let mut is_cache = vec![None; self.reports().count()];
            let is_own = |&(_, file): &(Time, FileId)| {
                let is_tracked = || self.history(file).is_some_and(|history| history.tracked);
                !*is_cache[file.0].get_or_insert_with(|| self.is_cache(self.path(file)) && !is_tracked())
            };
            let mut times: Vec<_> = reported.chain(seen).filter(is_own).collect();
            times.sort();
            times
        })
    }

    fn measured_change(self, file: FileId, first: Time) -> Option<Net> {
        let now = self.version(file);
        // A file that was kept open is one version, however much is added to it.
        let has_grown =
            |id: VersionId| matches!(self.graph[id].origin, Origin::Tree(_)) && self.graph[id].written >= first;
        match self.graph.difference(self.history(file)?.version_at(first - INSTANT), now) {
            graph::Change::Created => Some(Net::Created),
            graph::Change::Removed => Some(Net::Removed),
            graph::Change::Edited | graph::Change::Unmeasured => Some(Net::Edited),
            graph::Change::None if now.is_some_and(has_grown) => Some(Net::Edited),
            graph::Change::None | graph::Change::Same => None,
        }
    }

    fn history(self, file: FileId) -> Option<&'f PathHistory> {
        self.recorded(file).map(|path| &self.graph[path])
    }

    fn version(self, file: FileId) -> Option<VersionId> {
        self.history(file)?.version_at(self.view.at)
    }

    fn is_blank(self, version: VersionId) -> bool {
        self.graph[version].content.as_ref().is_some_and(|content| content.bytes == 0)
    }
}
