//! Builds a graph from a record's events and notes.

mod channels;
mod files;
mod growing;
mod mappings;
mod notes;
mod observing;
mod overflow;
mod processes;
mod renaming;
mod unfollowed;

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;

use self::channels::Channels;
use self::files::{File, FileId};
pub use self::growing::{Growing, TooLate};
use self::notes::Notes;
use self::observing::Suspicion;
use self::processes::Live;
use super::names::{EntryId, LONGEST_PATH, Names, Room};
use super::{Access, FlowKind, Graph, Node, Opens, PathHistory, PathId, ProcessId, Step, Touch, VersionId};
use crate::record::{Action, Event, FileKey, FileKind, Gap, Header, Note, Record};
use crate::time::Time;

/// A write is reported as it begins. Its failure is honoured if it is reported within this many events.
const LOOKAHEAD: usize = 16_384;

impl Graph {
    pub fn replay(record: &Record) -> Self {
        Self::replay_with_progress(record, |_, _| ())
    }

    /// `progress` is told how many of how many parts have been read.
    pub fn replay_with_progress(record: &Record, progress: impl FnMut(usize, usize)) -> Self {
        let mut replay = Replay::of(record, record.notes.clone(), Opens::Apart);
        let unreadable = record.events_with_progress(|event| _ = replay.push(event), progress).err();
        replay.finish(unreadable.or(record.damage).map(|damage| damage.to_string()))
    }

    /// Frees the record as it goes.
    pub(crate) fn use_up(mut record: Record, opens: Opens, progress: impl FnMut(usize, usize)) -> Self {
        let (notes, damage) = (std::mem::take(&mut record.notes), record.damage);
        let mut replay = Replay::of(&record, notes, opens);
        let unreadable = record.into_events(|event| replay.push(event), progress).err();
        replay.finish(unreadable.or(damage).map(|damage| damage.to_string()))
    }

    pub(crate) fn for_judging(record: Record) -> Self {
        Self::use_up(record, Opens::Folded, |_, _| ())
    }

    pub fn from_events(header: Header, notes: &[Note], events: impl IntoIterator<Item = Event>) -> Self {
        Self::of_events(header, notes, events, Opens::Apart)
    }

    pub(crate) fn of_events(
        header: Header,
        notes: &[Note],
        events: impl IntoIterator<Item = Event>,
        opens: Opens,
    ) -> Self {
        let mut replay = Replay::new(header, opens);
        notes.iter().for_each(|note| replay.note(note.clone()));
        events.into_iter().for_each(|event| _ = replay.push(event));
        replay.finish(None)
    }
}

/// What the replay knows of an entry, beside its shape.
#[derive(Clone, Copy, Default)]
struct Slot {
    file: Option<FileId>,
    path: Option<PathId>,
    /// When and by whom a folder was renamed to here, with files that the record may not know.
    arrived: Option<(Time, ProcessId)>,
    /// When the tree last changed the metadata of a file here that the record does not know yet.
    metadata_changed: Option<Time>,
}

struct Replay {
    graph: Graph,
    opens: Opens,
    notes: Notes,
    waiting: VecDeque<Event>,
    names: Names,
    slots: Vec<Slot>,
    files: Vec<File>,
    by_key: HashMap<FileKey, FileId>,
    /// The workspace's files that began with several names, by device and inode as the kernel numbers them.
    hard_links: HashMap<(u32, u64), FileId>,
    /// The names of folders, named pipes and devices.
    other_names: HashMap<FileKey, EntryId>,
    channels: Channels,
    live: HashMap<u32, Live>,
    suspicions: Vec<Suspicion>,
    overflow: overflow::Overflow,
    now: Time,
    /// The acting process's event before this one. The current call began after it.
    call_began: Time,
}

impl Replay {
    fn of(record: &Record, mut notes: Vec<Note>, opens: Opens) -> Self {
        let mut replay = Self::new(record.header.clone(), opens);
        // Nearly all are of this kind, and stay where they are.
        notes.extract_if(.., |note| !matches!(note, Note::Initial { .. })).for_each(|note| replay.note(note));
        replay.notes.initial = notes;
        replay.names.room = Room::of(record.allowance());
        replay
    }

    fn new(header: Header, opens: Opens) -> Self {
        Self {
            opens,
            notes: Notes::default(),
            waiting: VecDeque::new(),
            names: Names::new(&header),
            slots: Vec::new(),
            files: Vec::new(),
            by_key: HashMap::default(),
            hard_links: HashMap::default(),
            other_names: HashMap::default(),
            channels: Channels::default(),
            live: HashMap::default(),
            suspicions: Vec::new(),
            overflow: Default::default(),
            now: header.started,
            call_began: header.started,
            graph: Graph { header, ..Graph::default() },
        }
    }

    /// Returns the event that this one made due, once it is applied.
    fn push(&mut self, event: Event) -> Option<Event> {
        if let Action::Retract { began } = event.action {
            let mut recent = self.waiting.iter().rev().take_while(|it| it.at + Duration::from_secs(1) > began);
            let is_it = |it: &Event| {
                (it.at, it.process) == (began, event.process)
                    && matches!(it.action, Action::Write { .. } | Action::Copy { .. } | Action::Truncate { .. })
            };
            if let Some(distance) = recent.position(is_it) {
                self.waiting.remove(self.waiting.len() - 1 - distance);
            }
            return None;
        }
        let due = if self.waiting.len() == LOOKAHEAD { self.waiting.pop_front() } else { None };
        self.waiting.push_back(event);
        due.inspect(|event| self.apply(event))
    }

    fn finish(&mut self, damage: Option<String>) -> Graph {
        while let Some(event) = self.waiting.pop_front() {
            self.apply(&event);
        }
        self.observe_until(Time::MAX);
        let found = std::mem::replace(&mut self.graph.gaps, std::mem::take(&mut self.notes.gaps));
        found.into_iter().for_each(|gap| gap.merge_into(&mut self.graph.gaps));
        self.graph.last = self.graph.end.map_or(self.now, |(ended, _)| ended.max(self.now));
        let unfinished =
            self.graph.end.is_none().then(|| "the run is still going, or its recorder was stopped".to_owned());
        if let Some((kind, detail)) = damage.map(|it| ("damaged", it)).or(unfinished.map(|it| ("unfinished", it))) {
            Gap { kind: kind.to_owned(), detail, count: 1, from: self.now, to: Time::MAX }
                .merge_into(&mut self.graph.gaps);
        } else if self.graph.processes.is_empty() {
            self.gap("not_traced", "the kernel never reported the command");
        }
        self.close_connections();
        self.place_unfollowed();
        self.graph.gaps.extend(self.graph.background_gaps());
        self.graph.outside_changes = self.outside_changes();
        std::mem::take(&mut self.graph)
    }

    fn apply(&mut self, &Event { at, process, ref action }: &Event) {
        self.names.learn(action);
        if !self.admits(action) || matches!(action, Action::Name { .. } | Action::Root { .. } | Action::Mount { .. }) {
            return;
        }
        if let Action::Start { pid, .. } = *action {
            self.note_initial_files();
            self.now = self.now.max(at);
            return self.start(process, pid);
        }
        self.observe_until(at);
        self.now = at.max(self.now + Duration::from_nanos(1));
        let actor = self.actor(process);
        if matches!(action, Action::Write { .. } | Action::Fork { .. }) {
            self.read_mappings(process);
        }
        match *action {
            Action::Fork { child, pid } => self.fork(process, child, pid),
            Action::Exec(ref program) => self.exec(process, program),
            Action::Exit(status) => self.exit(process, status),
            Action::Open { object, folder, ref name, how } => self.open(actor, object, folder, &name.0, how),
            Action::Read { object, single } => self.read(actor, object, single),
            Action::Write { object, single } => self.write(actor, object, single),
            Action::Copy { from, to } => self.copy(actor, from, to),
            Action::Truncate { object, .. } if object.kind != FileKind::Regular => {
                self.touch_other(actor, object.key, Access::Wrote)
            }
            Action::Truncate { object, emptied } => {
                let file = self.file_by_key(object.key);
                self.truncate(actor, file, emptied);
            }
            Action::BrokenPipe(_) => _ = self.graph.processes[actor.index()].broken_pipe.get_or_insert(self.now),
            Action::List(object) => self.touch_other(actor, object.key, Access::Listed),
            Action::Metadata(object) => self.change_metadata_of(actor, object.key),
            Action::Map { object, region, writable } => self.map(process, object, region, writable),
            Action::Protect(region) => self.protect(process, region),
            Action::Remap { from, to } => self.remap(process, from, to),
            Action::Unmap(region) => self.unmap(process, region),
            Action::Connect { sends, receives, ref address } => self.connect(actor, [sends, receives], address.clone()),
            Action::Accept { sends, receives } => self.accept([receives, sends]),
            ref by_path => {
                if self.apply_by_path(actor, by_path).is_none() {
                    self.gap("unresolved_name", "a path that a call took could not be followed to its file");
                }
            }
        }
    }

    fn gap(&mut self, kind: &str, detail: &str) {
        Gap { kind: kind.to_owned(), detail: detail.to_owned(), count: 1, from: self.now, to: self.now }
            .merge_into(&mut self.graph.gaps);
    }

    /// For so many more files, since growing each table step by step would copy it.
    fn reserve(&mut self, files: usize) {
        self.names.reserve(files);
        self.slots.reserve(files);
        self.files.reserve(files);
        self.graph.paths.reserve(files);
        self.graph.path_ids.reserve(files);
        self.graph.versions.reserve(files);
        self.graph.flows.reserve(files);
    }

    fn slot(&mut self, entry: EntryId) -> &mut Slot {
        if self.slots.len() <= entry.index() {
            self.slots.resize(entry.index() + 1, Slot::default());
        }
        &mut self.slots[entry.index()]
    }

    fn path_id(&mut self, entry: EntryId) -> PathId {
        if let Some(id) = self.slot(entry).path {
            return id;
        }
        let path = self.names.path(entry);
        if path.as_os_str().len() > LONGEST_PATH {
            self.gap("path_cut", "a path was too long to keep");
        }
        let in_workspace = self.names.is_in_workspace(&path);
        let Graph { paths, path_ids, .. } = &mut self.graph;
        let id = *path_ids.entry(path.clone()).or_insert_with(|| {
            paths.push(PathHistory {
                path,
                is_folder: false,
                tracked: false,
                states: Vec::with_capacity(1),
                in_workspace,
                opens: 0,
                touches: Vec::new(),
                mutations: Vec::new(),
            });
            PathId(paths.len() as u32 - 1)
        });
        *self.slot(entry).path.insert(id)
    }

    fn history(&mut self, entry: EntryId) -> &mut PathHistory {
        let id = self.path_id(entry);
        &mut self.graph.paths[id.index()]
    }

    fn in_workspace(&mut self, entry: EntryId) -> bool {
        self.history(entry).in_workspace
    }

    fn touch(&mut self, process: ProcessId, entry: EntryId, access: Access, version: Option<VersionId>) -> &mut Touch {
        let (path, index) = (self.path_id(entry), self.graph.touches.len());
        let touch = Touch { at: self.now, process, path, access, version, other: None };
        if self.opens == Opens::Folded && self.follows_its_open(&touch) {
            (self.graph.touches[index - 1], self.graph.has_open_folded_in[index - 1]) = (touch, true);
            return &mut self.graph.touches[index - 1];
        }
        self.graph.paths[path.index()].touches.push(index as u32);
        self.graph.processes[process.index()].touches.push(index as u32);
        self.graph.paths[path.index()].opens += u32::from(access == Access::Opened);
        if access.is_mutation() {
            self.graph.mutations.push(index as u32);
            self.graph.paths[path.index()].mutations.push(index as u32);
            self.graph.processes[process.index()].mutations.push(index as u32);
        }
        self.graph.touches.push(touch);
        self.graph.has_open_folded_in.push(false);
        &mut self.graph.touches[index]
    }

    /// A path's first open stays, so that what was ever done to it can be listed.
    fn follows_its_open(&self, touch: &Touch) -> bool {
        let is_its_open = |last: &Touch| {
            (last.access, last.process, last.path, last.version)
                == (Access::Opened, touch.process, touch.path, touch.version)
        };
        let history = &self.graph[touch.path];
        touch.access == Access::Read && self.graph.touches.last().is_some_and(is_its_open) && history.opens > 1
    }

    fn touch_other(&mut self, process: ProcessId, key: FileKey, access: Access) {
        if let Some(&entry) = self.other_names.get(&key) {
            self.touch(process, entry, access, None);
        }
    }

    fn flow(&mut self, from: Node, to: Node, kind: FlowKind, name: Option<PathId>) {
        self.flow_at(self.now, from, to, kind, name);
    }

    fn flow_at(&mut self, at: Time, from: Node, to: Node, kind: FlowKind, name: Option<PathId>) {
        self.graph.add_step(Step { from, to, at, kind, name });
    }
}
