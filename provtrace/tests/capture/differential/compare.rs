//! Holds one program's part of the record against its model, and against its folder before and after.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use provtrace::graph::{Change, Graph, Node, Origin, PathId, VersionId};
use provtrace::time::Time;
use sha1::{Digest, Sha1};

use super::model::{Model, Words};
use super::program::ORIGINALS;
use super::tree::Sources;
use crate::stage::Played;

pub struct Recorded<'a> {
    graph: &'a Graph,
    /// The paths of each seed's folder, as the model names them.
    folders: BTreeMap<u64, Vec<PathBuf>>,
}

fn split(graph: &Graph, path: PathId) -> Option<(u64, &Path)> {
    let mut parts = graph[path].path.strip_prefix(graph.workspace()).ok()?.iter();
    Some((parts.next()?.to_str()?.parse().ok()?, parts.as_path()))
}

/// A file's bytes or a link's target.
fn on_disk(path: &Path) -> Option<Vec<u8>> {
    let folder = path.parent()?;
    folder.canonicalize().ok().filter(|real| real == folder)?;
    fs::read_link(path).map(|target| target.into_os_string().into_vec()).or_else(|_| fs::read(path)).ok()
}

fn git_digest(bytes: &[u8]) -> [u8; 20] {
    Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().into()
}

impl<'a> Recorded<'a> {
    pub fn new(run: &'a Played) -> Self {
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for (seed, name) in run.graph.paths().filter_map(|(path, _)| split(&run.graph, path)) {
            folders.entry(seed).or_default().push(Path::new("/").join(name));
        }
        Self { graph: &run.graph, folders }
    }

    pub fn faults(&self, seed: u64, model: &Model) -> Vec<String> {
        let (graph, root) = (self.graph, self.graph.workspace().join(seed.to_string()));
        let recorded = self.folders.get(&seed).into_iter().flatten();
        let names: BTreeSet<_> = recorded.chain(model.required.keys()).chain(model.tree.names.keys()).collect();
        let (mut faults, mut read) = (Vec::new(), BTreeSet::new());
        for name in names {
            let inside = name.strip_prefix("/").unwrap();
            let (path, mut fault) = (root.join(inside), |text: String| faults.push(format!("{name:?}: {text}")));
            let id = graph.find(&path);
            let words: BTreeSet<_> =
                id.into_iter().flat_map(|id| graph.touches_of(id)).map(|touch| touch.access.word()).collect();
            let [required, allowed] =
                [&model.required, &model.allowed].map(|words: &Words| words.get(name).cloned().unwrap_or_default());
            if !required.is_subset(&words) || !words.is_subset(&(&required | &allowed)) {
                fault(format!("access is {words:?}, not {required:?}"));
            }
            read.extend(words.contains("read").then(|| name.clone()));

            let before = ORIGINALS.iter().find(|it| Path::new(it) == inside).map(|it| it.as_bytes());
            let after = on_disk(&path);
            let change = id.map_or(Change::None, |id| graph.change(id, Time::MIN, Time::MAX));
            let expected = match (before, after.as_deref()) {
                (before, after) if before == after && change == Change::Same => Change::Same,
                (before, after) if before == after => Change::None,
                (None, _) => Change::Created,
                (_, None) => Change::Removed,
                _ => Change::Edited,
            };
            if change != expected {
                fault(format!("change is {change:?}, not {expected:?}"));
            }
            if let Some(change) = graph.outside_changes.iter().find(|change| Some(change.path) == id) {
                let offset = |at: Time| (at.0 - change.at.0) / 1000;
                let touches: Vec<_> = graph.touches_of(change.path).map(|it| (it.access, offset(it.at))).collect();
                let seen = change.version.map(|version| offset(graph[version].began));
                fault(format!("changed outside; in µs from then, seen at {seen:?} and touched at {touches:?}"));
            }

            let Some(version) = id.and_then(|id| graph[id].version_at(Time::MAX)) else { continue };
            let digest = graph[version].content.as_ref().map(|content| content.digest.0);
            if digest != after.as_deref().map(git_digest) {
                fault(format!("the last digest is {}", if digest.is_some() { "wrong" } else { "missing" }));
            }
            if let Some(&node) = model.tree.names.get(name).filter(|&&node| model.tree.is_file(node)) {
                let (sources, expected) = (self.originals(version), &model.tree.nodes[node].sources);
                if sources != *expected {
                    fault(format!("sources are {sources:?}, not {expected:?}"));
                }
            }
        }
        let unread = model.read_somewhere.iter().filter(|names| names.is_disjoint(&read));
        faults.extend(unread.map(|names| format!("none of {names:?} was read")));
        faults
    }

    /// The original files among a version and its ancestors.
    fn originals(&self, version: VersionId) -> Sources {
        let graph = self.graph;
        let ancestry = graph.ancestry([Node::Version(version)], Time::MAX, |_| true);
        let versions = ancestry.versions().map(|(it, _)| it).chain([version]).map(|it| &graph[it]);
        let paths = versions.filter(|it| it.origin == Origin::Initial).filter_map(|it| split(graph, it.path?));
        paths.map(|(_, name)| name.display().to_string()).collect()
    }
}
