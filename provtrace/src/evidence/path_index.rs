//! Finds a record's paths by their folder or their name.

use std::cell::{Cell, LazyCell, OnceCell};
use std::cmp::Ordering;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use crate::graph::{Graph, PathId};

/// Looking at a path costs about this many times less than indexing it.
const LOOKS_PER_ENTRY: usize = 16;

/// A turn asks about few paths, so each question indexes only those that could answer it, until that has cost as much
/// as indexing all.
#[derive(Default)]
pub struct PathIndex {
    all: OnceCell<Names>,
    spent: Cell<usize>,
}

impl PathIndex {
    /// Everything at or under a path, in order.
    pub fn under(&self, graph: &Graph, folder: &Path) -> Vec<PathId> {
        let plain = PathBuf::from_iter(folder.components());
        let may_fit = |own: &[u8]| own.starts_with(plain.as_os_str().as_encoded_bytes());
        self.ask(graph, may_fit, |names| names.under(graph, folder).collect())
    }

    /// The files and folders whose name is the same, but for its case and extensions.
    pub fn named_like(&self, graph: &Graph, path: &Path) -> Vec<Arc<Path>> {
        let finder = LazyCell::new(|| AhoCorasick::builder().ascii_case_insensitive(true).build([key(path)]).ok());
        let may_fit = |own: &[u8]| !own.is_ascii() || finder.as_ref().is_none_or(|finder| finder.is_match(own));
        self.ask(graph, may_fit, |names| names.named_like(graph, path).to_vec())
    }

    fn ask<T>(&self, graph: &Graph, may_fit: impl Fn(&[u8]) -> bool, question: impl FnOnce(&Names) -> T) -> T {
        let count = graph.paths().count();
        if self.spent.get() >= count {
            return question(self.all.get_or_init(|| Names::of(graph, |_| true)));
        }
        let some = Names::of(graph, |path| may_fit(path.as_os_str().as_encoded_bytes()));
        self.spent.update(|spent| spent + count.div_ceil(LOOKS_PER_ENTRY) + some.sorted.len());
        question(&some)
    }
}

struct Names {
    /// Sorted, so that a folder's files are together.
    sorted: Vec<PathId>,
    /// Files and folders, by `key`. A path that is spelled in full never needs it.
    by_name: OnceCell<HashMap<String, Vec<Arc<Path>>>>,
}

/// A name in lower case without its extensions, so that near misses are found too.
fn key(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The order of `Path`, for paths with no empty or dotted part, at a fraction of the cost.
fn compare(one: &Path, other: &Path) -> Ordering {
    let (one, other) = (one.as_os_str().as_encoded_bytes(), other.as_os_str().as_encoded_bytes());
    let words = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0).take_while(|(one, other)| one == other);
    let same = 8 * words.count();
    let same = same + one[same..].iter().zip(&other[same..]).take_while(|(one, other)| one == other).count();
    let rank = |path: &[u8]| path.get(same).map(|&byte| if byte == b'/' { 0 } else { byte });
    rank(one).cmp(&rank(other))
}

impl Names {
    fn of(graph: &Graph, keeps: impl Fn(&Path) -> bool) -> Self {
        let mut sorted: Vec<PathId> = graph.paths().filter(|(_, it)| keeps(&it.path)).map(|(id, _)| id).collect();
        sorted.sort_unstable_by(|&one, &other| compare(&graph[one].path, &graph[other].path));
        Self { sorted, by_name: OnceCell::new() }
    }

    fn named_like(&self, graph: &Graph, path: &Path) -> &[Arc<Path>] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::with_capacity(self.sorted.len());
            let mut seen = HashSet::<&OsStr>::with_capacity(self.sorted.len());
            for own in self.sorted.iter().map(|&id| &graph[id].path) {
                for (height, path) in own.ancestors().take_while(|path| seen.insert(path.as_os_str())).enumerate() {
                    by_name.entry(key(path)).or_default().push(if height == 0 { own.clone() } else { path.into() });
                }
            }
            by_name
        });
        by_name.get(&key(path)).map_or(&[], Vec::as_slice)
    }

    fn under<'a>(&'a self, graph: &'a Graph, folder: &'a Path) -> impl Iterator<Item = PathId> + 'a {
        let first = self.sorted.partition_point(|&id| *graph[id].path < *folder);
        self.sorted[first..].iter().copied().take_while(move |&id| graph[id].path.starts_with(folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::testing::Scene;

    #[test]
    fn paths_compare_as_the_library_has_them() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut path = || -> PathBuf {
            let parts = (0..random.usize(..4)).map(|_| random.choice(["a", "a.b", "a-", "ab", "b", " "]).unwrap());
            std::iter::once("/").chain(parts).collect()
        };
        for (one, other) in (0..2000).map(|_| (path(), path())) {
            assert_eq!(compare(&one, &other), one.cmp(&other), "{one:?} {other:?}");
        }
    }

    #[test]
    fn a_first_question_gets_the_answer_of_the_whole_index() {
        const PARTS: [&str; 8] = ["a", "A.b", "a.tar.gz", "ab", ".a", "É", "é.c", "\u{212a}"];
        let (mut random, mut scene) = (fastrand::Rng::with_seed(6), Scene::new());
        let mut path = || -> PathBuf { (0..random.usize(1..4)).map(|_| random.choice(PARTS).unwrap()).collect() };
        (0..40).for_each(|_| _ = scene.file(path().to_str().unwrap(), ""));
        let (graph, mut found) = (scene.graph(), 0);
        let whole = Names::of(&graph, |_| true);
        for path in (0..200).map(|_| path()).chain(["k", "", "..", "a/"].map(PathBuf::from)) {
            let (folder, first) = (graph.workspace().join(&path), PathIndex::default);
            assert_eq!(first().under(&graph, &folder), Vec::from_iter(whole.under(&graph, &folder)), "{path:?}");
            assert_eq!(first().named_like(&graph, &path), whole.named_like(&graph, &path), "{path:?}");
            found += first().under(&graph, &folder).len().min(first().named_like(&graph, &path).len());
        }
        assert!(found > 200, "{found}");
    }
}
