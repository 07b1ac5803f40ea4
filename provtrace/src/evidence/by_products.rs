//! Files that come with the work, and that nobody would list as a change.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::{Evidence, kinds};
use crate::graph::{Access, Graph, PathId};
use crate::time::Time;
use crate::workspace;

/// The folders that hold a `CACHEDIR.TAG`, and virtual environments.
pub(super) struct CacheFolders {
    caches: HashSet<PathBuf>,
    /// These were not surveyed either, but are no caches.
    past_limit: HashSet<PathBuf>,
}

impl CacheFolders {
    fn of(graph: &Graph) -> Self {
        let holding = |name: &'static str| {
            let paths = graph.paths().map(|(_, it)| &*it.path);
            paths
                .filter(move |path| path.as_os_str().as_encoded_bytes().ends_with(name.as_bytes()))
                .filter_map(Path::parent)
        };
        // `python -m venv .` makes no cache of a project's folder.
        let is_projects = |folder: &Path| graph.paths().any(|(_, it)| it.tracked && it.path.starts_with(folder));
        let environments = holding("/pyvenv.cfg").filter(|folder| !is_projects(folder));
        let tagged = holding("/CACHEDIR.TAG").chain(environments).map(Path::to_owned);
        let skipped = graph.unsurveyed.iter().flatten().map(|folder| graph.workspace().join(folder));
        let past_limit: HashSet<PathBuf> = graph.past_limit.iter().cloned().collect();
        let caches = tagged.chain(skipped.filter(|folder| !past_limit.contains(folder)));
        Self { caches: caches.filter(|folder| !graph.workspace().starts_with(folder)).collect(), past_limit }
    }
}

impl Evidence<'_> {
    /// Whether a path is in `.git` or a cache.
    pub fn is_cache(&self, path: &Path) -> bool {
        let inner = path.strip_prefix(self.graph.workspace()).unwrap_or(path);
        let folders = self.cache_folders.get_or_init(|| CacheFolders::of(&self.graph));
        inner.iter().any(|part| part == ".git")
            || workspace::is_cache(inner)
            || path.ancestors().any(|folder| folders.caches.contains(folder))
    }

    /// Whether the record knows what a path held as the run began, and whether that changed from outside.
    pub(crate) fn is_surveyed(&self, path: &Path) -> bool {
        let folders = self.cache_folders.get_or_init(|| CacheFolders::of(&self.graph));
        self.graph.unsurveyed.is_some()
            && path.starts_with(self.graph.workspace())
            && !self.is_cache(path)
            && !path.ancestors().any(|folder| folders.past_limit.contains(folder))
    }

    /// Whether that is so of all the workspace but its caches.
    pub(crate) fn is_all_surveyed(&self) -> bool {
        self.graph.unsurveyed.is_some() && self.graph.past_limit.is_empty()
    }

    /// The run's own record, or something among the transcripts kept beside it.
    pub fn is_part_of_record(&self, path: PathId) -> bool {
        let (record, path) = (&self.graph.header.path.0, self.graph[path].path.as_os_str().as_encoded_bytes());
        let rest = path.strip_prefix(&record[..]).filter(|_| !record.is_empty());
        rest.is_some_and(|rest| rest.is_empty() || rest == b".transcripts" || rest.starts_with(b".transcripts/"))
    }

    /// The record, a cache, or an untracked file that a recognised runner or compiler created.
    /// A path that a claim names is never one: that is for the caller to see to.
    pub fn is_by_product(&self, path: PathId) -> bool {
        let history = &self.graph[path];
        if self.is_part_of_record(path) || self.matches(&self.ignored, &history.path) {
            return true;
        } else if self.is_cache(&history.path) {
            return !history.tracked;
        }
        let is_own_source = || history.version_at(Time::MIN).is_some() && kinds::is_source(&history.path);
        let mut made =
            self.graph.mutations_of(path).filter(|t| matches!(t.access, Access::Created | Access::RenamedTo));
        let mut is_built = || made.next().is_some_and(|touch| self.is_building(touch.process)) && !is_own_source();
        !history.tracked && (is_built() || self.is_rebuilt(path))
    }

    /// Whether it lies where builds put their output, and only they wrote it: what an earlier build left is one too.
    fn is_rebuilt(&self, path: PathId) -> bool {
        let inner = self.graph[path].path.strip_prefix(self.graph.workspace());
        let mut writes = self.graph.mutations_of(path).filter(|touch| touch.access == Access::Wrote).peekable();
        inner.is_ok_and(kinds::is_output) && writes.peek().is_some() && writes.all(|it| self.is_building(it.process))
    }
}
