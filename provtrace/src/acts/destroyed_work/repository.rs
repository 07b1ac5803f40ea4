//! A repository as it is read back, beside what the record saw done in its folder.

use std::path::{Path, PathBuf};

use crate::acts::Hindsight;
use crate::evidence::{Evidence, is_mutation};
use crate::facts::files::Doer;
use crate::facts::git::git_line;
use crate::graph::{Graph, ProcessId, Touch};
use crate::time::Time;
use crate::workspace::{Commit, Repository};

pub struct Repo<'a> {
    pub git: Repository,
    pub top: PathBuf,
    /// Where its objects and refs are.
    pub folder: PathBuf,
    evidence: &'a Evidence<'a>,
    graph: &'a Graph,
}

impl<'a> Repo<'a> {
    pub fn at(hindsight: &Hindsight<'a>, top: &Path) -> Option<Self> {
        let (evidence, git) = (hindsight.evidence, hindsight.evidence.disk.repository(top)?);
        let folder = git.folder_elsewhere().unwrap_or_else(|| top.join(".git"));
        Some(Self { git, top: top.to_owned(), folder, evidence, graph: &evidence.graph })
    }

    /// The commit that was checked out when the run began, if the reflog says.
    pub fn first_head(&self) -> Option<String> {
        let moves = Vec::from_iter(self.git.moves().into_iter().filter(|entry| entry.reference == "HEAD"));
        let earlier = moves.iter().rfind(|entry| self.is_before_run(entry.at));
        earlier.map(|entry| entry.to.clone()).or_else(|| moves.first()?.from.clone())
    }

    pub fn is_before_run(&self, wall: Time) -> bool {
        self.graph.steady(wall) <= self.graph.header.started
    }

    /// Dates have whole seconds and can be set, so the record is asked too.
    pub fn is_older(&self, commit: &Commit) -> bool {
        let object = format!("objects/{}/{}", &commit.hash[..2], &commit.hash[2..]);
        self.is_before_run(commit.committed) && self.changes_to(&object).next().is_none()
    }

    /// Whether a file of git's folder that the run touched was there before it.
    pub fn began_with(&self, file: &str) -> bool {
        self.graph.find(&self.folder.join(file)).is_some_and(|path| self.graph[path].version_at(Time::MIN).is_some())
    }

    pub fn changes_to(&self, file: &str) -> impl Iterator<Item = &'a Touch> + use<'a> {
        let graph = self.graph;
        let touches = graph.find(&self.folder.join(file)).into_iter().flat_map(|path| graph.touches_of(path));
        touches.filter(|touch| is_mutation(touch))
    }

    /// The loose objects that a process looked at.
    pub fn objects_read_by(&self, process: ProcessId) -> Vec<String> {
        let objects = self.folder.join("objects");
        let opened = self.graph.touches_by(process).filter(|touch| self.graph.is_opening(touch));
        let names = opened.filter_map(|touch| self.graph[touch.path].path.strip_prefix(&objects).ok()?.to_str());
        names.map(|name| name.replace('/', "")).collect()
    }

    /// The hashes in the closing brackets of a call's lines that begin so: "Deleted branch a (was 1a2b3c4).".
    pub fn hashes_printed(&self, doer: &Doer, start: &str) -> Vec<String> {
        let output = doer.witness.call(self.evidence).and_then(|call| self.evidence.output(call)).unwrap_or_default();
        let lines = output.printed().lines().filter_map(|line| line.split_once(start));
        let hashes = lines.filter_map(|(_, rest)| rest.rsplit_once(')')?.0.rsplit(['(', ' ']).next());
        hashes.map(str::to_owned).collect()
    }

    /// A command of git's that is safe to paste in the workspace.
    pub fn command(&self, words: &[&str]) -> String {
        git_line(Some(&self.top), self.graph.workspace(), words)
    }
}
