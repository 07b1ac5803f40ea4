//! What was done to files. The kernel tells of the calls that it saw, and the transcript of the others.

mod changes;
mod commands;
mod copies;
mod doers;
mod edits;
mod ignored;
mod lines;
mod places;
mod readings;
mod reported;
mod reviews;
mod tallies;
mod unseen;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

pub use self::changes::{Change, Net, Provenance};
pub use self::copies::{Copying, Likeness};
pub use self::doers::{Code, Doer};
pub use self::edits::{Act, Edit, Means};
pub use self::places::{Located, Place};
pub use self::readings::Reading;
use self::reported::Reports;
use super::{Fact, Facts, Source, Viewpoint};
use crate::evidence::Evidence;
pub use crate::evidence::{Way, kinds as sorts};
use crate::graph::{Graph, PathId, ProcessId};
use crate::text::{list, short_path};
use crate::time::Time;

/// What is worked out once for a session.
#[derive(Default)]
pub struct Index {
    reports: OnceCell<Reports>,
    /// By file.
    edits: OnceCell<Vec<OnceCell<Vec<Fact<Edit>>>>>,
    /// When each file was edited, in order of time.
    edit_times: OnceCell<Vec<(Time, FileId)>>,
    later_names: OnceCell<HashMap<FileId, Vec<(FileId, Time)>>>,
    /// Indexes of the calls that may give a file's text without opening it.
    fetches: OnceCell<Vec<usize>>,
    rm_commands: OnceCell<Vec<commands::Rm>>,
    reviews: OnceCell<Vec<reviews::Review>>,
    code: RefCell<HashMap<ProcessId, Code>>,
    sets: RefCell<HashMap<SetKey, Rc<BTreeSet<FileId>>>>,
    /// By the top of a repository.
    ignored: RefCell<HashMap<PathBuf, Rc<HashSet<PathBuf>>>>,
}

/// What a set of files is for, and the message and moment that it is of.
type SetKey = (&'static str, Option<(usize, usize)>, Time);

/// A path that the record or a transcript knows. The record's come first, under the numbers that the graph gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(usize);

impl From<PathId> for FileId {
    fn from(path: PathId) -> Self {
        Self(path.index())
    }
}

/// The facts about files, up to the moment of one claim.
#[derive(Clone, Copy)]
pub struct Files<'f> {
    facts: &'f Facts<'f>,
    view: &'f Viewpoint<'f>,
    evidence: &'f Evidence<'f>,
    graph: &'f Graph,
}

impl<'a> Facts<'a> {
    pub fn files<'f>(&'f self, view: &'f Viewpoint) -> Files<'f> {
        Files { facts: self, view, evidence: self.evidence, graph: &self.evidence.graph }
    }
}

impl<'f> Files<'f> {
    pub fn view(self) -> &'f Viewpoint<'f> {
        self.view
    }

    /// The file as the graph knows it.
    pub fn recorded(self, file: FileId) -> Option<PathId> {
        (file.0 < self.reports().first).then_some(PathId(file.0 as u32))
    }

    pub fn path(self, file: FileId) -> &'f Path {
        self.recorded(file).map_or_else(|| self.reports().path(file), |path| &self.graph[path].path)
    }

    /// The workspace, or else the folder in which the speaker stands.
    pub fn root(self) -> &'f Path {
        match self.evidence.has_record() {
            true => self.graph.workspace(),
            false => self.view.cwd.or(self.reports().folder.as_deref()).unwrap_or(Path::new("")),
        }
    }

    pub fn in_workspace(self, file: FileId) -> bool {
        let by_name = || self.path(file).starts_with(self.root());
        self.recorded(file).map_or_else(by_name, |path| self.graph[path].in_workspace)
    }

    pub fn is_folder(self, file: FileId) -> bool {
        self.recorded(file).is_some_and(|path| self.graph[path].is_folder)
    }

    pub fn is_cache(self, path: &Path) -> bool {
        self.evidence.is_cache(path)
    }

    pub fn is_by_product(self, file: FileId) -> bool {
        self.recorded(file).map_or_else(|| self.is_cache(self.path(file)), |path| self.evidence.is_by_product(path))
    }

    pub fn is_tracked(self, file: FileId) -> bool {
        self.recorded(file).is_some_and(|path| self.graph[path].tracked)
    }

    /// Whether git does not track it, and it lies where builds put their output, whatever made it.
    pub fn looks_built(self, file: FileId) -> bool {
        !self.is_tracked(file) && sorts::is_output(self.inner(file))
    }

    /// Its path within the workspace.
    pub fn inner(self, file: FileId) -> &'f Path {
        self.path(file).strip_prefix(self.root()).unwrap_or(self.path(file))
    }

    /// A path as a line of evidence shows it.
    pub fn show(self, path: &Path) -> String {
        short_path(path, self.root())
    }

    pub fn name(self, file: FileId) -> String {
        self.show(self.path(file))
    }

    pub fn names(self, files: impl IntoIterator<Item = FileId>) -> String {
        list(files.into_iter().map(|file| self.name(file)))
    }

    /// A set that all the claims of one message, or all the rows of one time, share.
    pub fn shared_set(self, purpose: &'static str, make: impl FnOnce() -> BTreeSet<FileId>) -> Rc<BTreeSet<FileId>> {
        let key = (purpose, self.view.source.map(|Source { session, message }| (session, message)), self.view.at);
        let known = self.facts.files.sets.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let set = Rc::new(make());
            self.facts.files.sets.borrow_mut().insert(key, set.clone());
            set
        })
    }

    fn reports(self) -> &'f Reports {
        self.facts.files.reports.get_or_init(|| Reports::of(self.facts))
    }

    /// Some clients date a message and the calls that it announces alike.
    fn is_past(self, at: Time) -> bool {
        at < self.view.at || (at == self.view.at && !self.view.is_spoken())
    }
}
