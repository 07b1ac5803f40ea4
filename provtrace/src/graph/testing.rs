//! Scripts a run without a kernel, for tests of whatever reads a graph.
//!
//! ```
//! # use provtrace::graph::testing::Scene;
//! let mut scene = Scene::new();
//! scene.file("a.csv", "b\na\n");
//! let sort = scene.spawn(Scene::ROOT, &["sort", "a.csv"]);
//! scene.read(sort, "a.csv").write(sort, "out.csv", "a\nb\n").exit(sort, 0);
//! assert!(scene.graph().is_complete());
//! ```

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha1::{Digest as _, Sha1};

use super::{Graph, Opens};
use crate::record::*;
use crate::time::Time;

/// A process of a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor(u32);

/// Each step takes a second. Relative paths start at the workspace, `/w`.
pub struct Scene {
    pub header: Header,
    pub notes: Vec<Note>,
    pub events: Vec<Event>,
    now: Time,
    last_id: u32,
    names: HashMap<PathBuf, NameId>,
    files: HashMap<PathBuf, (Object, String)>,
}

const TOP: Place = Place { mount: 1, name: NameId(1) };

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene {
    pub const WORKSPACE: &str = "/w";
    /// The command, `sh`.
    pub const ROOT: Actor = Actor(2);

    pub fn new() -> Self {
        let (now, workspace) = (Time(1_800_000_000_000_000_000), Bytes::from(Self::WORKSPACE));
        let header =
            Header { cwd: workspace.clone(), workspace, home: "/home/u".into(), started: now, ..Header::default() };
        let names = HashMap::from([("/".into(), TOP.name)]);
        let notes = vec![Note::Surveyed { skipped: Vec::new() }];
        let mut scene =
            Self { header, notes, events: Vec::new(), now, last_id: Self::ROOT.0, names, files: HashMap::new() };
        scene.act(Self::ROOT, Action::Root { id: TOP.name, key: FileKey::default(), pseudo: false, layered: false });
        scene.act(Self::ROOT, Action::Start { pid: Self::ROOT.0, table: 1, root: TOP });
        scene.exec(Self::ROOT, &["sh"]);
        scene
    }

    /// Lets a second pass, and gives a time between the steps before and after.
    pub fn now(&mut self) -> Time {
        self.now = self.now + Duration::from_secs(1);
        self.now
    }

    /// Ends the run, and replays it.
    pub fn graph(&self) -> Graph {
        self.replayed(Opens::Apart)
    }

    pub(crate) fn replayed(&self, opens: Opens) -> Graph {
        Graph::of_events(self.header.clone(), &[&self.notes[..], &[self.end()]].concat(), self.events.clone(), opens)
    }

    pub(crate) fn end(&self) -> Note {
        Note::End { at: self.now + Duration::from_secs(1), status: Status::Exited(0) }
    }

    /// A tracked file that the run begins with.
    pub fn file(&mut self, path: &str, text: &str) -> &mut Self {
        let object = self.fresh(FileKind::Regular, Time(0));
        self.files.insert(absolute(path), (object, text.to_owned()));
        self.notes.push(Note::Initial {
            path: path.into(),
            stat: stat(object),
            tracked: true,
            content: Some(content(text)),
        });
        self
    }

    /// A file that the run begins with, and that no survey notes.
    #[cfg(test)]
    pub(crate) fn existing(&mut self, path: &str, text: &str) {
        let object = self.fresh(FileKind::Regular, Time(0));
        self.files.insert(absolute(path), (object, text.to_owned()));
    }

    pub fn spawn(&mut self, parent: Actor, argv: &[&str]) -> Actor {
        let child = self.fork(parent);
        self.exec(child, argv);
        child
    }

    pub fn fork(&mut self, parent: Actor) -> Actor {
        let child = self.next_id();
        self.act(parent, Action::Fork { child, pid: child });
        Actor(child)
    }

    /// The program is `argv[0]`, under `/usr/bin` if that has no slash.
    pub fn exec(&mut self, actor: Actor, argv: &[&str]) -> &mut Self {
        self.exec_in(actor, "", argv)
    }

    pub(crate) fn exec_in(&mut self, actor: Actor, folder: &str, argv: &[&str]) -> &mut Self {
        let path = if argv[0].contains('/') { argv[0].to_owned() } else { format!("/usr/bin/{}", argv[0]) };
        let exe = self.open(actor, &path, Opening { held: true, ..Opening::default() }).key;
        let (cwd, argv) = (self.name(actor, &absolute(folder)), argv.iter().map(Bytes::from).collect());
        let program = Program { exe, cwd, argv, argv_cut: false, script: None, environment: Vec::new() };
        self.act(actor, Action::Exec(Box::new(program)))
    }

    pub fn exit(&mut self, actor: Actor, code: u8) -> &mut Self {
        self.act(actor, Action::Exit(Status::Exited(code)))
    }

    pub fn read(&mut self, actor: Actor, path: &str) -> &mut Self {
        let object = self.open(actor, path, Opening::default());
        self.act(actor, Action::Read { object, single: false })
    }

    /// Replaces a file's content, creating the file if need be.
    pub fn write(&mut self, actor: Actor, path: &str, text: &str) -> &mut Self {
        self.change(actor, path, text, true)
    }

    pub fn append(&mut self, actor: Actor, path: &str, text: &str) -> &mut Self {
        let whole = self.files.get(&absolute(path)).map_or("", |(_, before)| before).to_owned() + text;
        self.change(actor, path, &whole, false)
    }

    /// A write by something outside the tree.
    pub fn write_outside(&mut self, path: &str, text: &str) -> &mut Self {
        self.now();
        self.object(path);
        self.settle(path, text)
    }

    pub fn rename(&mut self, actor: Actor, from: &str, to: &str) -> &mut Self {
        let moved: Vec<_> = self.files.extract_if(|path, _| path.starts_with(absolute(from))).collect();
        for (path, file) in moved {
            let below = path.components().skip(absolute(from).components().count());
            self.files.insert(absolute(to).components().chain(below).collect(), file);
        }
        self.act(actor, Action::Rename { from: operand(from), to: operand(to), exchange: false })
    }

    pub fn remove(&mut self, actor: Actor, path: &str) -> &mut Self {
        self.files.remove(&absolute(path));
        self.act(actor, Action::Unlink { at: operand(path), folder: false })
    }

    /// Sends data through a new pipe.
    pub fn pipe(&mut self, from: Actor, to: Actor) -> &mut Self {
        let object = self.fresh(FileKind::Pipe, Time(0));
        self.act(from, Action::Write { object, single: false }).act(to, Action::Read { object, single: false })
    }

    /// Connects to something outside the tree.
    pub fn connect(&mut self, actor: Actor, address: &str) -> &mut Self {
        let [sends, receives] = [(); 2].map(|()| self.fresh(FileKind::Socket, Time(0)).key);
        self.act(actor, Action::Connect { sends, receives, address: Some(address.to_owned()) })
    }

    /// Makes the record incomplete.
    pub fn lose_events(&mut self) -> &mut Self {
        let at = self.now();
        self.notes.push(Note::Gap(Gap {
            kind: "ring_full".into(),
            detail: "scripted".into(),
            count: 1,
            from: at,
            to: at,
        }));
        self
    }

    #[cfg(test)]
    pub(crate) fn gain_privilege(&mut self, actor: Actor) -> Privileged {
        let program = Privileged { pid: actor.0, since: self.now(), until: Time::MAX };
        self.notes.push(Note::Gap(program.gap()));
        program
    }

    /// The program's last descendant exited along with the last step.
    #[cfg(test)]
    pub(crate) fn end_subtree(&mut self, program: Privileged) {
        self.notes.push(Note::Gap(Privileged { until: self.now, ..program }.gap()));
    }

    pub fn act(&mut self, actor: Actor, action: Action) -> &mut Self {
        let at = self.now();
        self.events.push(Event { at, process: actor.0, action });
        self
    }

    pub fn open(&mut self, actor: Actor, path: &str, how: Opening) -> Object {
        let (object, path) = (self.object(path), absolute(path));
        let folder = self.name(actor, path.parent().unwrap_or(&path));
        self.act(actor, Action::Open { object, folder, name: path.file_name().unwrap_or_default().into(), how });
        object
    }

    fn change(&mut self, actor: Actor, path: &str, text: &str, truncated: bool) -> &mut Self {
        let created = !self.files.contains_key(&absolute(path));
        let object = self.open(actor, path, Opening { writable: true, created, truncated, ..Opening::default() });
        self.act(actor, Action::Write { object, single: false }).settle(path, text)
    }

    /// Gives a file new content as of now, and measures it.
    fn settle(&mut self, path: &str, text: &str) -> &mut Self {
        let object = Object { ctime: self.now, ..self.object(path) };
        self.files.insert(absolute(path), (object, text.to_owned()));
        if let Ok(path) = absolute(path).strip_prefix(Self::WORKSPACE) {
            let at = self.now();
            self.notes.push(Note::Measured { at, path: path.into(), stat: stat(object), content: Some(content(text)) });
        }
        self
    }

    fn object(&mut self, path: &str) -> Object {
        let fresh = self.fresh(FileKind::Regular, Time(0));
        self.files.entry(absolute(path)).or_insert((fresh, String::new())).0
    }

    fn name(&mut self, actor: Actor, folder: &Path) -> NameId {
        if let Some(&id) = self.names.get(folder) {
            return id;
        }
        let (parent, id) = (self.name(actor, folder.parent().unwrap_or(folder)), NameId(self.next_id().into()));
        self.act(actor, Action::Name { id, parent, name: folder.file_name().unwrap_or_default().into() });
        self.names.insert(folder.to_owned(), id);
        id
    }

    fn fresh(&mut self, kind: FileKind, ctime: Time) -> Object {
        Object { kind, key: FileKey { device: 1, inode: self.next_id().into(), generation: 0 }, ctime }
    }

    fn next_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }
}

fn absolute(path: &str) -> PathBuf {
    Path::new(Scene::WORKSPACE).join(path).components().collect()
}

fn operand(path: &str) -> Box<Operand> {
    Box::new(Operand { table: 1, root: TOP, base: TOP, file: None, text: Bytes::from(&absolute(path)) })
}

fn stat(object: Object) -> Stat {
    Stat { device: 1, inode: object.key.inode, links: 1, bytes: 0, ctime: object.ctime }
}

fn content(text: &str) -> Content {
    let digest = Digest(Sha1::digest(format!("blob {}\0{text}", text.len())).into());
    Content { digest, bytes: text.len() as u64, sha256: None, lines: Some(text.lines().count() as u64), table: None }
}
