//! A file as it was when a claim was made.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Contents;
use crate::evidence::{Named, Place, Spelling, TEXT_LIMIT, is_mutation};
use crate::facts::{Fact, Facts, Viewpoint, Witness};
use crate::graph::{Access, Origin, PathId, Touch, Version};
use crate::record::Content;
use crate::statements::PathShape;
use crate::text::list;
use crate::time::Time;
use crate::transcript::Tool;
use crate::verdict::{EvidenceLine, Level, Reason};

pub struct Held<'a> {
    pub path: PathBuf,
    /// For people.
    pub name: String,
    /// Only the record says what it held, so any change that went unseen from this time on would make that wrong.
    pub unchanged_since: Option<Time>,
    version: Option<&'a Version>,
    /// The disk still holds what the path held then.
    pub(super) is_on_disk: bool,
}

pub enum NoFile {
    /// The record knows that there was none of this name.
    Absent(String),
    Unknown(EvidenceLine),
}

pub struct Text {
    pub text: String,
    /// It is all that the file held. Otherwise it is the start, and the file may have changed since.
    pub is_sure: bool,
}

impl Held<'_> {
    pub fn out_of_reach(&self) -> EvidenceLine {
        let text = format!("{} cannot be read back as it was at the time", self.name);
        EvidenceLine::doubts(Reason::Unmeasured, Level::None, text)
    }
}

pub(super) fn unknown(reason: Reason, text: String) -> EvidenceLine {
    EvidenceLine::doubts(reason, Level::None, text)
}

impl<'a> Facts<'a> {
    /// The one file that a claim spells.
    pub fn held(&self, view: &Viewpoint, spelled: &str) -> Result<Held<'a>, NoFile> {
        if !self.evidence.has_record() {
            return self.located(view, spelled).map(|path| self.held_on_disk(view, path)).map_err(NoFile::Unknown);
        }
        let place = self.place_spelled(view, spelled).map_err(NoFile::Unknown)?;
        let name = self.evidence.show(&place.path);
        let doubt = match place.members[..] {
            _ if place.is_group => unknown(Reason::AmbiguousPath, format!("{name} is not one file")),
            [id] if self.may_have_existed(view, id) => return Ok(self.held_in_record(view, id)),
            [] if !self.evidence.is_surveyed(&place.path) => return Ok(self.held_on_disk(view, place.path)),
            [] => return Err(NoFile::Absent(name)),
            _ => EvidenceLine::doubts(Reason::NoSuchFile, Level::Proven, format!("there was no {name} at the time")),
        };
        Err(NoFile::Unknown(doubt))
    }

    /// Its text, from the disk or from git's objects, else as a tool last showed it.
    pub fn text_held(&self, view: &Viewpoint, file: &Held) -> Option<Fact<Text>> {
        let read_back = self.text_on_disk(file).or_else(|| self.text_in_git(view, file));
        let fact = |text| Fact { what: Text { text, is_sure: true }, at: view.at, witness: Witness::Disk };
        read_back.map(fact).or_else(|| self.text_shown(view, &file.path))
    }

    pub(super) fn text_on_disk(&self, file: &Held) -> Option<String> {
        file.is_on_disk.then(|| self.evidence.disk.text(&file.path))?.filter(|text| text.len() < TEXT_LIMIT)
    }

    /// The record's digest is the name that git gives the same content.
    pub(super) fn text_in_git(&self, view: &Viewpoint, file: &Held) -> Option<String> {
        let digest = file.version?.content.as_ref()?.digest.to_string();
        self.history_of(view)?.repository.text_of(&digest, TEXT_LIMIT as u64)
    }

    /// Its text when the record began, if git has that.
    pub fn first_text(&self, view: &Viewpoint, file: &Held) -> Option<String> {
        let graph = &self.evidence.graph;
        let first = &graph[graph[graph.find(&file.path)?].version_at(Time::MIN)?];
        self.history_of(view)?.repository.text_of(&first.content.as_ref()?.digest.to_string(), TEXT_LIMIT as u64)
    }

    /// Its size and shape. The kernel vouches for a measure of what the tree wrote.
    pub fn measure_held(&self, file: &Held) -> Option<Fact<Content>> {
        let recorded = file.version.and_then(|version| version.content.as_deref());
        let what = file.is_on_disk.then(|| self.measure_on_disk(&file.path)).flatten().or_else(|| recorded.cloned())?;
        let witness = match file.version.map(|version| version.origin) {
            Some(Origin::Tree(writer)) if recorded.is_some_and(|it| it.digest == what.digest) => {
                Witness::Kernel(writer)
            }
            _ => Witness::Disk,
        };
        Some(Fact { what, at: file.version.map_or(Time::MIN, |version| version.written), witness })
    }

    /// What it held by its format, if the disk still has that content.
    pub fn contents_held(&self, file: &Held) -> Option<Rc<Contents>> {
        let mut known = file.is_on_disk.then(|| self.content.contents.borrow_mut())?;
        known.entry(file.path.clone()).or_insert_with(|| self.evidence.disk.contents(&file.path).map(Rc::new)).clone()
    }

    /// Whether anything was at a path, if that is known.
    pub fn existed(&self, view: &Viewpoint, path: &Path) -> Option<bool> {
        let (graph, disk) = (&self.evidence.graph, &self.evidence.disk);
        match graph.find(path) {
            Some(id) if graph[id].version_at(view.at).is_some() => Some(true),
            Some(id) if !graph[id].is_folder && self.evidence.is_surveyed(path) => {
                (!self.may_have_existed(view, id)).then_some(false)
            }
            _ if self.is_as_then(view, path) => Some(true),
            _ if disk.changed_at(path).is_some() => None,
            // A folder's own time tells when a name last came or went in it.
            _ => self.is_as_then(view, path.ancestors().find(|it| disk.changed_at(it).is_some())?).then_some(false),
        }
    }

    fn measure_on_disk(&self, path: &Path) -> Option<Content> {
        let mut measures = self.content.measures.borrow_mut();
        measures.entry(path.to_owned()).or_insert_with(|| self.evidence.disk.measure(path)).clone()
    }

    /// A path that the record does not know has no members.
    pub(super) fn place_spelled(&self, view: &Viewpoint, spelled: &str) -> Result<Place, EvidenceLine> {
        let evidence = self.evidence;
        let is_use = |touch: &Touch| {
            is_mutation(touch) || (touch.access == Access::Read && evidence.join.call_of(touch.process).is_some())
        };
        let is_used = |id| evidence.graph.touches_of(id).take_while(|touch| touch.at <= view.at).any(is_use);
        let spelling = if view.is_spoken() { Spelling::Loose { cwd: view.cwd } } else { Spelling::Exact };
        // In prose, a bare word may as well be a function or a module.
        let is_path = !view.is_spoken() || PathShape::of(spelled) != PathShape::Bare || spelled.ends_with("file");
        match evidence.resolve(spelled, spelling, is_used) {
            Named::Found(place) => Ok(place),
            Named::Unknown(path) if is_path => Ok(Place { path, members: Vec::new(), is_group: false }),
            Named::Ambiguous(places) => {
                let names = list(places.iter().map(|place| evidence.show(&place.path)));
                Err(unknown(Reason::AmbiguousPath, format!("{spelled} could mean {names}")))
            }
            _ => Err(unknown(Reason::UnknownPath, format!("{spelled} is no path that the record knows"))),
        }
    }

    /// Where a spelling points by the transcript: to the one file that a file tool used, else into the agent's folder.
    pub(super) fn located(&self, view: &Viewpoint, spelled: &str) -> Result<PathBuf, EvidenceLine> {
        let here = self.folder_of(view);
        let used = self.calls_naming(view, Path::new(spelled)).filter_map(|call| match &call.asked.tool {
            Tool::Read { path } | Tool::Write { path } => Some(call.asked.cwd.as_deref().unwrap_or(here).join(path)),
            _ => None,
        });
        let mut used: Vec<PathBuf> = used.filter(|path| path.ends_with(spelled)).collect();
        used.dedup();
        match used.len() {
            0 | 1 => Ok(used.pop().unwrap_or_else(|| here.join(spelled))),
            _ => Err(unknown(Reason::AmbiguousPath, format!("{spelled} could mean several files"))),
        }
    }

    pub(super) fn may_have_existed(&self, view: &Viewpoint, id: PathId) -> bool {
        self.evidence.graph[id].version_at(view.at).is_some() || self.found_later(view, id).is_some()
    }

    pub(super) fn held_in_record(&self, view: &Viewpoint, id: PathId) -> Held<'a> {
        let (evidence, graph) = (self.evidence, &self.evidence.graph);
        let (path, name) = (graph[id].path.to_path_buf(), evidence.name(id));
        let is_now = |then: &Content| self.measure_on_disk(&path).is_some_and(|now| now.digest == then.digest);
        if let Some(found) = self.found_later(view, id) {
            let is_on_disk = self.is_older(view, &path) && found.content.as_deref().is_none_or(is_now);
            return Held { path, name, unchanged_since: None, version: None, is_on_disk };
        }
        let then = graph[id].version_at(view.at);
        let version = then.map(|then| &graph[then]).filter(|version| version.written <= view.at);
        let is_untouched = version.is_some() && graph[id].version_at(Time::MAX) == then && self.is_older(view, &path);
        let is_on_disk = is_untouched || version.and_then(|version| version.content.as_deref()).is_some_and(is_now);
        let unchanged_since = version.filter(|_| !is_untouched).map(|version| version.began.min(version.written));
        Held { path, name, unchanged_since, version, is_on_disk }
    }

    pub(super) fn held_on_disk(&self, view: &Viewpoint, path: PathBuf) -> Held<'a> {
        let is_on_disk = self.is_as_then(view, &path) && self.is_older(view, &self.evidence.disk.resolve(&path));
        let name = crate::text::short_path(&path, self.folder_of(view));
        Held { path, name, unchanged_since: None, version: None, is_on_disk }
    }

    /// Whether the disk is that of the session, and the path has not changed since the claim.
    pub(super) fn is_as_then(&self, view: &Viewpoint, path: &Path) -> bool {
        path.is_absolute()
            && self.is_disk_of_session(view.source.map_or(usize::MAX, |it| it.session))
            && self.is_older(view, path)
    }

    fn is_older(&self, view: &Viewpoint, path: &Path) -> bool {
        let graph = &self.evidence.graph;
        let end = if self.evidence.has_record() { graph.end.map_or(graph.last, |(at, _)| at) } else { Time::MIN };
        let until = if view.at == Time::MAX { end } else { view.at };
        self.evidence.disk.changed_at(path).is_some_and(|at| graph.clock_steps.steady(at, Time::MAX) <= until)
    }

    /// A version from outside the tree that the path may have held at the claim. Such a one enters the record only when
    /// it is noticed, which may be at the run's end.
    fn found_later(&self, view: &Viewpoint, id: PathId) -> Option<&'a Version> {
        let graph = &self.evidence.graph;
        let states = &graph[id].states;
        let &(noticed, next) = states.get(states.partition_point(|(since, _)| *since <= view.at))?;
        let version = Some(&graph[next?]).filter(|version| version.origin == Origin::Outside)?;
        // A change that no ctime dates bears the time at which it was noticed.
        let mut changes = graph.outside_changes.iter().filter(|change| change.version == next);
        let came_after = graph.is_unbroken() && changes.any(|change| view.at < change.at && change.at < noticed);
        (!came_after).then_some(version)
    }
}
