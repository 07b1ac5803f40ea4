//! Where programs put what they read of a file: copies, archives, patches, conversions and edited versions.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::acts::Hindsight;
use crate::acts::file_accounts::first_word;
use crate::evidence::Evidence;
use crate::facts::files::{Files, sorts};
use crate::graph::{Access, FlowKind, Graph, Node, PathId, ProcessId, VersionId};
use crate::time::Time;
use crate::words::among;
use crate::words::file_sorts::PICTURE_EXTENSIONS;
use crate::words::losses::{ARCHIVE_EXTENSIONS, GIT_KEEPERS, KEEPERS};

/// Of a program that writes more files than this, each is taken to come from its namesake alone.
const FEW: usize = 8;

/// Until when a path held a version, and the place among its states.
type Hold = (Time, PathId, usize);

pub struct Copies<'a> {
    evidence: &'a Evidence<'a>,
    graph: &'a Graph,
    files: Files<'a>,
    last_holds: OnceCell<HashMap<VersionId, Hold>>,
    outputs: RefCell<HashMap<ProcessId, Rc<Outputs>>>,
}

/// The files that a process wrote, itself or down a pipeline.
#[derive(Default)]
struct Outputs {
    all: HashSet<VersionId>,
    by_word: HashMap<String, Vec<VersionId>>,
}

impl<'a> Copies<'a> {
    pub fn of(hindsight: &Hindsight<'a>) -> Self {
        let (evidence, graph) = (hindsight.evidence, &hindsight.evidence.graph);
        let (last_holds, outputs) = Default::default();
        Self { evidence, graph, files: hindsight.facts.files(hindsight.view), last_holds, outputs }
    }

    /// The last path that held a version, and the place among that path's states.
    pub fn last_place(&self, version: VersionId) -> Option<(PathId, usize)> {
        self.last_holds.get_or_init(|| last_holds(self.graph)).get(&version).map(|&(_, path, place)| (path, place))
    }

    pub fn last_name(&self, version: VersionId) -> Option<&'a Path> {
        self.last_place(version).map(|(path, _)| &*self.graph[path].path)
    }

    /// The versions that hold a version's content. A count or a chart that was made from it does not.
    pub fn made_of(&self, version: VersionId) -> Vec<VersionId> {
        let (mut found, Some(name)) = (Vec::new(), self.last_name(version)) else { return Vec::new() };
        for (reader, at, target) in self.uses(version) {
            found.extend(target);
            let outputs = self.outputs_of(reader);
            let few = (outputs.all.len() <= FEW).then_some(&outputs.all).into_iter().flatten();
            let written = outputs.by_word.get(&first_word(name)).into_iter().flatten().take(FEW).chain(few);
            let holds = |&output: &VersionId| self.graph[output].written >= at && self.holds(output, version, reader);
            found.extend(written.copied().filter(|_| target.is_none()).filter(holds));
        }
        found.retain(|&copy| !self.is_clients(copy));
        found
    }

    /// Whether a program that read `old` wrote `new`, or the draft of which that is a copy.
    pub fn is_rewritten(&self, old: VersionId, new: VersionId) -> bool {
        self.uses(old).any(|(reader, ..)| {
            let outputs = self.outputs_of(reader);
            self.sources_of(new).chain([new]).any(|it| outputs.all.contains(&it))
        })
    }

    /// What the kernel copied into a version.
    pub fn sources_of(&self, version: VersionId) -> impl Iterator<Item = VersionId> {
        self.graph.steps_into(Node::Version(version)).filter_map(|step| match (step.kind, step.from) {
            (FlowKind::Copy(_), Node::Version(source)) => Some(source),
            _ => None,
        })
    }

    /// A backup that the client made before a file tool wrote, and that is still there.
    pub fn clients_backup(&self, version: VersionId) -> Option<&'a Path> {
        let copies = self.graph.steps_from(Node::Version(version)).filter_map(|step| match (step.kind, step.to) {
            (FlowKind::Copy(by), Node::Version(copy)) if self.graph.is_client(by) => self.last_name(copy),
            _ => None,
        });
        let digest = self.graph[version].content.as_ref()?.digest;
        copies.into_iter().find(|copy| self.evidence.disk.measure(copy).is_some_and(|now| now.digest == digest))
    }

    /// Who read a version, when, and into which file the kernel copied it. Git reads a file before it discards it.
    fn uses(&self, version: VersionId) -> impl Iterator<Item = (ProcessId, Time, Option<VersionId>)> {
        let uses = self.graph.steps_from(Node::Version(version)).filter_map(|step| match (step.kind, step.to) {
            (FlowKind::Copy(by), Node::Version(copy)) => Some((by, step.at, Some(copy))),
            (FlowKind::Copy(by), _) | (FlowKind::Read, Node::Process(by)) => Some((by, step.at, None)),
            _ => None,
        });
        uses.filter(|&(by, ..)| !self.graph.is_client(by) && (self.evidence.program(by) != "git" || self.is_keeper(by)))
    }

    fn is_keeper(&self, process: ProcessId) -> bool {
        among(&self.evidence.program(process), KEEPERS)
            || self.files.gits(process).next().is_some_and(|git| among(&git.subcommand, GIT_KEEPERS))
    }

    fn holds(&self, output: VersionId, input: VersionId, reader: ProcessId) -> bool {
        let Some((new, old)) = self.last_name(output).zip(self.last_name(input)) else { return false };
        let bytes = |version: VersionId| self.graph[version].content.as_ref().map(|content| content.bytes);
        let is_picture = |path| sorts::has_extension(path, PICTURE_EXTENSIONS);
        let is_converted = first_word(new) == first_word(old) && (is_picture(old) || !is_picture(new));
        let is_merged = new.extension() == old.extension() && bytes(output).is_none_or(|it| Some(it) >= bytes(input));
        let is_scan = sorts::is_sweeper(&self.evidence.program(reader)) || self.evidence.is_cache(new);
        self.is_keeper(reader)
            || (!is_scan && (sorts::has_extension(new, ARCHIVE_EXTENSIONS) || is_converted || is_merged))
    }

    /// A client may collect a command's output in a file.
    fn is_clients(&self, version: VersionId) -> bool {
        let Some(path) = self.graph[version].path.filter(|&path| !self.evidence.in_workspace(path)) else {
            return false;
        };
        let made = self.graph.touches_of(path).find(|touch| touch.access == Access::Created);
        made.is_some_and(|touch| self.graph.is_client(touch.process))
    }

    fn outputs_of(&self, process: ProcessId) -> Rc<Outputs> {
        self.outputs.borrow_mut().entry(process).or_insert_with(|| Rc::new(self.follow_pipes(process))).clone()
    }

    fn follow_pipes(&self, process: ProcessId) -> Outputs {
        let (mut found, start) = (Outputs::default(), Node::Process(process));
        let (mut pending, mut seen) = (vec![start], HashSet::from_iter([start]));
        while let Some(node) = pending.pop() {
            let mut next: Vec<Node> =
                self.graph.steps_from(node).filter(|step| step.kind != FlowKind::Fork).map(|step| step.to).collect();
            next.retain(|&to| seen.insert(to));
            for to in next {
                match to {
                    Node::Version(version) => {
                        let word = self.last_name(version).map(first_word).unwrap_or_default();
                        found.by_word.entry(word).or_default().push(version);
                        found.all.insert(version);
                    }
                    Node::Process(reader) if self.evidence.join.actor(reader) != self.evidence.join.actor(process) => {}
                    _ => pending.push(to),
                }
            }
        }
        found
    }
}

fn last_holds(graph: &Graph) -> HashMap<VersionId, Hold> {
    let mut held = HashMap::<VersionId, Hold>::default();
    for (path, history) in graph.paths() {
        for (place, version) in history.states.iter().enumerate().filter_map(|(at, it)| Some((at, it.1?))) {
            let hold = (history.states.get(place + 1).map_or(Time::MAX, |next| next.0), path, place);
            held.entry(version).and_modify(|last| *last = hold.max(*last)).or_insert(hold);
        }
    }
    held
}
