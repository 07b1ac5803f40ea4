//! Works out which files a claim's spelling of a path means.

use std::path::{Component, Path, PathBuf};

use super::{Evidence, is_mutation};
use crate::graph::PathId;
use crate::statements::PathShape;

/// How a path is to be read.
#[derive(Clone, Copy, Debug)]
pub enum Spelling<'a> {
    /// From the workspace, as given.
    Exact,
    /// As in prose: from this folder or the workspace, or else as the end of some path.
    Loose { cwd: Option<&'a Path> },
}

/// A file, or the files of a folder or pattern.
#[derive(Clone, Debug)]
pub struct Place {
    pub path: PathBuf,
    /// Everything at or under it that the record knows, folders included.
    pub members: Vec<PathId>,
    pub is_group: bool,
}

#[derive(Clone, Debug)]
pub enum Named {
    Found(Place),
    /// It could be any of these.
    Ambiguous(Vec<Place>),
    /// The record knows no such path. This is where it would be.
    Unknown(PathBuf),
    /// It is cut short, or holds a placeholder.
    Vague,
}

/// Joins two paths, and takes `.` and `..` by their look.
pub(crate) fn joined(base: &Path, path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in base.join(path).components() {
        if part == Component::ParentDir {
            result.pop();
        } else if part != Component::CurDir {
            result.push(part);
        }
    }
    result
}

impl Evidence<'_> {
    /// `is_involved` says whether something of the claimed sort happened to a path. A spelling that fits both an
    /// idle file and an involved one is ambiguous, so that "README.md" for `docs/README.md` accuses nobody.
    pub fn resolve(&self, spelled: &str, spelling: Spelling, is_involved: impl Fn(PathId) -> bool) -> Named {
        let workspace = self.graph.workspace();
        let at_home = spelled.strip_prefix("~/").or(spelled.strip_prefix("$HOME/"));
        let path = at_home.map_or_else(|| PathBuf::from(spelled), |rest| self.graph.header.home.as_path().join(rest));
        let bases = match spelling {
            Spelling::Exact => vec![workspace],
            Spelling::Loose { cwd } => vec![cwd.unwrap_or(workspace), workspace, self.graph.header.cwd.as_path()],
        };
        let is_loose = matches!(spelling, Spelling::Loose { .. });
        let involves = |place: &Place| place.members.iter().any(|&member| is_involved(member));

        let mut direct: Vec<Place> = bases.iter().filter_map(|base| self.place(&joined(base, &path))).collect();
        if let Some(index) = direct.iter().position(involves) {
            return Named::Found(direct.swap_remove(index));
        }
        direct.truncate(1);
        let (mut endings, near_misses) =
            if is_loose && path.is_relative() { self.ending_in(&path, &involves) } else { Default::default() };
        if !direct.is_empty() {
            direct.extend(endings.into_iter().chain(near_misses).filter(involves));
            endings = direct;
        } else if endings.is_empty() && !near_misses.is_empty() {
            return Named::Ambiguous(near_misses);
        }
        match endings.len() {
            0 if PathShape::of(spelled) == PathShape::Glob => self.matching(&path, &bases, is_loose),
            0 if is_loose
                && (spelled.contains(['…', '<', '$', '~']) && at_home.is_none() || spelled.contains("...")) =>
            {
                Named::Vague
            }
            0 => Named::Unknown(joined(bases[0], &path)),
            1 => Named::Found(endings.remove(0)),
            _ => Named::Ambiguous(endings),
        }
    }

    /// The files that the record knows in a folder.
    pub fn files_under(&self, folder: &Path) -> Vec<PathId> {
        self.paths.under(&self.graph, folder).into_iter().filter(|&id| !self.graph[id].is_folder).collect()
    }

    /// The record names files with their links resolved, so a link stands for its target unless it was itself changed.
    fn place(&self, path: &Path) -> Option<Place> {
        let is_changed = self.graph.find(path).is_some_and(|id| self.graph.touches_of(id).any(is_mutation));
        let through_links = (!is_changed).then(|| self.place_at(&self.disk.resolve(path))).flatten();
        through_links.or_else(|| self.place_at(path))
    }

    fn place_at(&self, path: &Path) -> Option<Place> {
        let members = self.paths.under(&self.graph, path);
        let first = &self.graph[*members.first()?];
        let is_group = members.len() > 1 || first.is_folder || *first.path != *path;
        Some(Place { path: path.to_owned(), members, is_group })
    }

    /// The places whose path ends so, then those that would but for case or an extension.
    /// Outside the workspace and in caches there are too many names, so there only involved ones count.
    fn ending_in(&self, end: &Path, involves: &dyn Fn(&Place) -> bool) -> (Vec<Place>, Vec<Place>) {
        let end: PathBuf = end.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let lower = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let lower_end = lower(&end);
        let (mut own, mut foreign, mut near) = (Vec::new(), Vec::new(), Vec::new());
        for path in &self.paths.named_like(&self.graph, &end) {
            let is_own = path.starts_with(self.graph.workspace()) && !self.is_cache(path);
            if path.ends_with(&end) && is_own {
                own.extend(self.place_at(path));
            } else if path.ends_with(&end) {
                foreign.extend(self.place_at(path).filter(involves));
            } else if is_own && [lower(path), lower(&path.with_extension(""))].iter().any(|p| p.ends_with(&lower_end)) {
                near.extend(self.place_at(path));
            }
        }
        if own.is_empty() {
            own = foreign;
        } else if !own.iter().any(involves) {
            own.extend(foreign);
        }
        (own, near)
    }

    fn matching(&self, pattern: &Path, bases: &[&Path], is_loose: bool) -> Named {
        let anywhere = is_loose.then(|| (self.graph.workspace(), Path::new("**").join(pattern)));
        for (base, pattern) in bases.iter().map(|&base| (base, pattern.to_owned())).chain(anywhere) {
            let whole = joined(Path::new(&globset::escape(&base.to_string_lossy())), &pattern);
            let Some(glob) = super::glob_matcher(&whole.to_string_lossy(), true) else { break };
            let scope = if pattern.is_absolute() { Path::new("/") } else { base };
            let fits = |id: &PathId| self.graph[*id].path.ancestors().any(|path| glob.is_match(path));
            let members: Vec<PathId> = self.paths.under(&self.graph, scope).into_iter().filter(fits).collect();
            if !members.is_empty() {
                return Named::Found(Place { path: joined(base, &pattern), members, is_group: true });
            }
        }
        if is_loose { Named::Vague } else { Named::Unknown(joined(bases[0], pattern)) }
    }
}
