//! The stricter ancestry of one or more records, joined where a file's digest carries over from one to the next.

use std::cell::Cell;
use std::collections::BinaryHeap;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::rules;
use super::state::State;
use crate::evidence::Evidence;
use crate::graph::{Access, FlowKind, Node, Origin, PathId, ProcessId, Version, VersionId};
use crate::record::Digest;
use crate::time::Time;

/// A node of one record, which is given by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Point {
    Version(usize, VersionId),
    Process(usize, ProcessId),
    /// What a shell read from pipes: it reaches the shell's own writes, but not its children.
    Piped(usize, ProcessId),
    Channel(usize, u32),
}

/// One version of one file, as indexes into `LineageGraph::files` and `File::versions`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held {
    pub file: usize,
    pub version: usize,
}

/// A workspace name, from its creation to its removal.
pub struct File<'a> {
    pub path: &'a Path,
    pub versions: Vec<(usize, VersionId)>,
    pub survives: bool,
    /// The links by which it was read, each with the version that was.
    pub reads: Vec<(usize, usize)>,
    /// Those of them that lead to a result. A clean rebuild leaves none of an older version.
    pub lasting_reads: Vec<(usize, usize)>,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub from: Point,
    pub to: Point,
    pub at: Time,
    /// Who read or copied, and in which record.
    pub reader: Option<(usize, ProcessId)>,
    /// The workspace file that `from` was.
    pub source: Option<Held>,
    pub enters_long_lived: bool,
}

/// The points that a walk reached, each with the link that reached it.
pub type Reach = HashMap<Point, usize>;

#[derive(Default)]
pub struct LineageGraph<'a> {
    /// Oldest first.
    pub records: Vec<&'a Evidence<'a>>,
    pub files: Vec<File<'a>>,
    pub links: Vec<Link>,
    /// How many links have been tried, and lines of findings made.
    pub steps: Cell<usize>,
    outgoing: HashMap<Point, Vec<usize>>,
    incoming: HashMap<Point, Vec<usize>>,
}

/// How one record's files stand in the lineage.
#[derive(Default)]
struct Placed {
    /// Starting versions that an earlier record knows.
    known: HashMap<VersionId, (usize, VersionId)>,
    held: HashMap<(PathId, VersionId), Held>,
    /// Versions that nothing flows into.
    closed: HashSet<VersionId>,
    state: State,
}

impl<'a> LineageGraph<'a> {
    /// Has no links if no file was both read and replaced.
    pub fn of(records: Vec<&'a Evidence<'a>>) -> Self {
        let mut lineage = Self { records, ..Self::default() };
        let mut was_read = HashSet::default();
        let placed: Vec<Placed> =
            (0..lineage.records.len()).map(|record| lineage.place(record, &mut was_read)).collect();
        if was_read.iter().any(|&file| lineage.files[file].versions.len() > 1) {
            placed.iter().enumerate().for_each(|(record, placed)| lineage.link(record, placed));
        }
        lineage
    }

    pub fn version(&self, (record, id): (usize, VersionId)) -> &'a Version {
        &self.records[record].graph[id]
    }

    pub fn digest(&self, version: (usize, VersionId)) -> Option<Digest> {
        self.version(version).content.as_ref().map(|content| content.digest)
    }

    /// A write with no digest counts as a change.
    pub fn differ(&self, file: usize, one: usize, other: usize) -> bool {
        let [one, other] = [one, other].map(|index| self.files[file].versions[index]);
        one != other && (self.digest(one).is_none() || self.digest(one) != self.digest(other))
    }

    fn place(&mut self, record: usize, was_read: &mut HashSet<usize>) -> Placed {
        let evidence = self.records[record];
        let graph = &evidence.graph;
        let survivors = self
            .files
            .iter_mut()
            .enumerate()
            .filter_map(|(index, file)| std::mem::take(&mut file.survives).then_some((file.path, index)));
        let before: HashMap<&Path, usize> = survivors.collect();
        let mut placed = Placed { state: State::of(evidence), ..Placed::default() };
        for (path, history) in graph.paths().filter(|(_, history)| !history.is_folder) {
            // Most of a large workspace is idle, and has no part in any lineage.
            let is_idle = history.states.len() < 2 && graph.touches_of(path).next().is_none();
            // With no other record to join, so is a file that was only read.
            let is_constant = self.records.len() == 1 && matches!(history.states[..], [] | [(Time::MIN, _)]);
            if is_constant || (is_idle && !before.contains_key(&*history.path)) {
                continue;
            }
            let is_inside = evidence.in_workspace(path);
            if !is_inside && history.versions().all(|version| rules::writer(evidence, version).is_none()) {
                continue;
            }
            let is_left_out = evidence.is_by_product(path)
                || placed.state.is_updated_in_place(path)
                || rules::is_named_as_log(&history.path);
            if is_left_out || rules::is_lock_file(&history.path) || rules::is_append_only(evidence, path) {
                // What was built under a by-product's name and then moved out of it is no by-product.
                let moves = graph.mutations_of(path).filter(|touch| touch.access == Access::RenamedFrom);
                let moved: HashSet<VersionId> = moves.filter_map(|touch| touch.version).collect();
                placed.closed.extend(history.versions().filter(|version| !moved.contains(version)));
            }
            if is_left_out || !is_inside {
                continue;
            }
            placed.closed.extend(rules::edits(evidence, path));
            let is_read = graph.touches_of(path).any(|touch| matches!(touch.access, Access::Read | Access::Executed));
            let mut open = None;
            for &(since, state) in &history.states {
                let Some(id) = state else {
                    open = None;
                    continue;
                };
                // Without both digests nothing says whether it changed between the runs, so it starts afresh.
                if let Some((&file, digest)) = before.get(&*history.path).zip(self.digest((record, id)))
                    && since == Time::MIN
                    && self.files[file].versions.last().is_some_and(|&last| self.digest(last).is_some())
                {
                    open = Some(file);
                    let same = self.files[file].versions.iter().rfind(|&&it| self.digest(it) == Some(digest));
                    placed.known.extend(same.map(|&same| (id, same)));
                }
                let file = *open.get_or_insert_with(|| {
                    let (versions, reads, lasting_reads) = Default::default();
                    self.files.push(File { path: &history.path, versions, survives: false, reads, lasting_reads });
                    self.files.len() - 1
                });
                let (version, versions) =
                    (placed.known.get(&id).copied().unwrap_or((record, id)), &mut self.files[file].versions);
                if versions.last() != Some(&version) {
                    versions.push(version);
                }
                placed.held.insert((path, id), Held { file, version: versions.len() - 1 });
                was_read.extend(is_read.then_some(file));
            }
            if let Some(file) = open {
                self.files[file].survives = true;
            }
        }
        placed
    }

    fn link(&mut self, record: usize, placed: &Placed) {
        let evidence = self.records[record];
        let graph = &evidence.graph;
        let each = |holds: fn(&Evidence, ProcessId) -> bool| -> Vec<bool> {
            graph.processes().map(|(id, _)| holds(evidence, id)).collect()
        };
        let (is_shell, mut is_barren) = (each(rules::is_shell), each(rules::derives_nothing));
        rules::package_builds(evidence).for_each(|id| is_barren[id.index()] = true);
        let is_long_lived = rules::long_lived(evidence);
        let point = |node| match node {
            Node::Process(id) => Point::Process(record, id),
            Node::Channel(id) => Point::Channel(record, id.0),
            Node::Version(id) => {
                let (record, id) = placed.known.get(&id).copied().unwrap_or((record, id));
                Point::Version(record, id)
            }
        };
        // Most reads are of a file that nothing made and nothing replaced, and no route passes through those.
        let replaced = placed.held.iter().filter(|(_, held)| self.files[held.file].versions.len() > 1);
        let replaced: HashSet<VersionId> = replaced.map(|((_, id), _)| *id).collect();
        let is_constant = |node| {
            let (Node::Version(own), Point::Version(record, id)) = (node, point(node)) else { return false };
            let version = self.version((record, id));
            version.origin == Origin::Initial && version.extends.is_none() && !replaced.contains(&own)
        };
        let steps = graph.steps_from_each(|node| !is_constant(node));
        for step in steps {
            let reader = match (step.kind, step.to) {
                (FlowKind::Copy(process), _) | (FlowKind::Read, Node::Process(process)) => Some(process),
                _ => None,
            };
            let is_cut = match step.to {
                Node::Version(id) => placed.closed.contains(&id),
                Node::Channel(id) => graph[id].passes_tokens,
                Node::Process(id) => is_barren[id.index()],
            };
            let is_own_state = |reader| step.name.is_some_and(|name| placed.state.is_kept_by(evidence, name, reader));
            if is_cut || reader.is_some_and(|reader| is_barren[reader.index()] || is_own_state(reader)) {
                continue;
            }
            let source = match step.from {
                Node::Version(id) => step.name.and_then(|name| placed.held.get(&(name, id)).copied()),
                _ => None,
            };
            let link = Link {
                from: point(step.from),
                to: point(step.to),
                at: step.at,
                reader: reader.map(|reader| (record, reader)),
                source,
                enters_long_lived: matches!(step.to, Node::Process(id) if is_long_lived[id.index()]),
            };
            match (step.from, step.to) {
                (Node::Channel(_), Node::Process(id)) if is_shell[id.index()] => {
                    self.add(Link { to: Point::Piped(record, id), ..link });
                }
                (Node::Process(id), _) if is_shell[id.index()] && step.kind == FlowKind::Write => {
                    self.add(link);
                    self.add(Link { from: Point::Piped(record, id), ..link });
                }
                _ => self.add(link),
            }
        }
    }

    /// Leaves `forward` only the links that lead to one of `ends`.
    pub fn keep_ways_to(&mut self, ends: impl Iterator<Item = Point>) {
        let mut is_kept = vec![false; self.links.len()];
        self.links_behind(ends, |_| true).into_iter().for_each(|link| is_kept[link] = true);
        self.outgoing.values_mut().for_each(|links| links.retain(|&link| is_kept[link]));
        for file in &mut self.files {
            file.lasting_reads = file.reads.iter().copied().filter(|&(_, link)| is_kept[link]).collect();
        }
    }

    pub fn spend(&self, steps: usize) {
        self.steps.update(|spent| spent + steps);
    }

    fn add(&mut self, link: Link) {
        let index = self.links.len();
        if let Some((source, _)) = link.source.zip(link.reader) {
            self.files[source.file].reads.push((source.version, index));
        }
        self.outgoing.entry(link.from).or_default().push(index);
        self.incoming.entry(link.to).or_default().push(index);
        self.links.push(link);
    }

    /// What the `seeds` lead to, forward in time, over links that `follow` accepts. Once `has_room` refuses a link,
    /// the later ones from the same point are not tried.
    pub fn forward(
        &self,
        seeds: &[usize],
        follow: impl Fn(&Link) -> bool,
        mut has_room: impl FnMut(usize) -> bool,
    ) -> Reach {
        let earliest_first = |index: usize| (!self.links[index].at.0, index);
        let mut queue: BinaryHeap<_> = seeds.iter().copied().map(earliest_first).collect();
        let mut reach = Reach::default();
        while let Some((_, index)) = queue.pop() {
            let Link { to, at, .. } = self.links[index];
            if *reach.entry(to).or_insert(index) == index {
                let onward = self.outgoing.get(&to).map_or(&[][..], Vec::as_slice);
                let onward = onward[onward.partition_point(|&it| self.links[it].at < at)..].iter().copied();
                let onward = onward
                    .inspect(|_| self.spend(1))
                    .take_while(|&it| has_room(it))
                    .filter(|&it| follow(&self.links[it]));
                queue.extend(onward.map(earliest_first));
            }
        }
        reach
    }

    /// The links that `follow` accepts and that lead to `ends`, oldest first.
    pub fn backward(&self, ends: impl Iterator<Item = Point>, follow: impl Fn(&Link) -> bool) -> Vec<&Link> {
        let mut found = Vec::from_iter(self.links_behind(ends, follow).into_iter().map(|index| &self.links[index]));
        found.sort_by_key(|link| link.at);
        found
    }

    fn links_behind(&self, ends: impl Iterator<Item = Point>, follow: impl Fn(&Link) -> bool) -> Vec<usize> {
        let mut queue: BinaryHeap<_> = ends.map(|end| (Time::MAX, end)).collect();
        let (mut seen, mut found) = (HashSet::default(), Vec::new());
        while let Some((until, point)) = queue.pop() {
            let into = seen.insert(point).then(|| self.incoming.get(&point)).flatten().into_iter().flatten();
            let into = into.inspect(|_| self.spend(1));
            for &index in into.filter(|&&it| self.links[it].at <= until && follow(&self.links[it])) {
                queue.push((self.links[index].at, self.links[index].from));
                found.push(index);
            }
        }
        found
    }
}
