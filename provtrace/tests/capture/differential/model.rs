//! What each step does, and what the manual then promises of the record. It shares no code with the replay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use self::Refusal::{Fails, Unmodelled};
use super::program::{At, ORIGINALS, SLOTS, Step};
use super::tree::{Kind, Sources, Tree};

pub enum Refusal {
    Fails,
    /// The step would leave the folder, block, move no bytes, or meet a known fault.
    Unmodelled,
}

type Outcome<T = ()> = Result<T, Refusal>;
pub type Words = BTreeMap<PathBuf, BTreeSet<&'static str>>;

#[derive(Clone, Copy)]
pub struct Descriptor {
    pub node: usize,
    flags: i32,
}

#[derive(Clone, Default)]
pub struct Process {
    pub cwd: usize,
    pub slots: [Option<Descriptor>; SLOTS],
    sources: Sources,
}

#[derive(Default)]
pub struct Model {
    pub tree: Tree,
    pub required: Words,
    /// Words on which the manual is silent.
    pub allowed: Words,
    /// For each read of a file that has several names or none, the names of which one must show it.
    pub read_somewhere: Vec<BTreeSet<PathBuf>>,
    piped: Sources,
    pipe_has_content: bool,
}

fn require(condition: bool, otherwise: Refusal) -> Outcome {
    condition.then_some(()).ok_or(otherwise)
}

impl Model {
    pub fn new() -> Self {
        let mut tree = Tree::default();
        for folder in ["/", "/d", "/d/e", "/e"] {
            let node = tree.add(Kind::Folder, Sources::new());
            tree.bind(folder.as_ref(), node);
        }
        for name in ORIGINALS {
            let node = tree.add(Kind::File, [name.to_owned()].into());
            tree.nodes[node].has_content = true;
            tree.bind(&Path::new("/").join(name), node);
        }
        Self { tree, ..Self::default() }
    }

    /// A step that is refused changes nothing.
    pub fn apply(&mut self, process: &mut Process, step: &Step) -> Outcome {
        match *step {
            Step::Open { slot, ref at, flags } => {
                process.slots[slot] = Some(Descriptor { node: self.open(process, at, flags)?, flags });
            }
            Step::Close(slot) => _ = process.slots[slot].take().ok_or(Fails)?,
            Step::Dup { from, to } => {
                process.slots[to] = Some(process.slots[from].filter(|_| from != to).ok_or(Fails)?)
            }
            Step::Read { slot, .. } => process.sources.extend(self.read(self.readable(process, slot)?)),
            Step::Write { slot, .. } => self.write(process, self.writable(process, slot)?, true),
            Step::Copy { from, to: slot, .. } => {
                let (from, to) = (self.readable(process, from)?, self.writable(process, slot)?);
                require(from != to, Unmodelled)?;
                require(process.slots[slot].is_some_and(|it| it.flags & libc::O_APPEND == 0), Fails)?;
                let copied = self.read(from);
                self.write(process, to, true);
                self.tree.nodes[to].sources.extend(copied);
            }
            Step::Map { slot, shared } => {
                let node = self.readable(process, slot)?;
                require(!shared || self.writable(process, slot).is_ok(), Fails)?;
                process.sources.extend(self.read(node));
                if shared {
                    self.write(process, node, true);
                }
            }
            Step::Resize { slot, length } => self.write(process, self.writable(process, slot)?, length > 0),
            Step::Truncate { ref path, length } => {
                let (_, node) = self.existing(process, &At(None, path.clone()), true)?;
                require(self.tree.is_file(node), Fails)?;
                self.write(process, node, length > 0);
            }
            Step::Rename { ref from, ref to, flags } => self.rename(process, from, to, flags)?,
            Step::Link { ref from, ref to, follow } => {
                self.link(process, self.existing(process, from, follow)?.1, to)?
            }
            Step::LinkOpen { slot, ref to } => {
                let node = process.slots[slot].ok_or(Fails)?.node;
                require(self.tree.nodes[node].history.is_empty() || !self.tree.names_of(node).is_empty(), Fails)?;
                self.link(process, node, to)?;
            }
            Step::Symlink { ref target, ref at } => {
                self.create(process, &self.vacant(process, at)?, Kind::Link(target.clone()));
            }
            Step::Mkdir(ref at) => _ = self.create(process, &self.vacant(process, at)?, Kind::Folder),
            Step::Unlink(ref at) | Step::Rmdir(ref at) => {
                let (path, node) = self.existing(process, at, false)?;
                require(self.tree.is_folder(node) == matches!(step, Step::Rmdir(_)), Fails)?;
                require(!self.tree.has_children(&path), Fails)?;
                self.tree.detach(&path);
                self.note(&path, "deleted");
            }
            Step::Chmod(ref at) => {
                let (path, _) = self.existing(process, at, true)?;
                self.note(&path, "metadata");
            }
            Step::Chdir(ref path) => {
                let (_, node) = self.existing(process, &At(None, path.clone()), true)?;
                require(self.tree.is_folder(node), Fails)?;
                process.cwd = node;
            }
            Step::Send => {
                self.piped.extend(process.sources.clone());
                self.pipe_has_content = true;
            }
            Step::Receive => {
                require(std::mem::take(&mut self.pipe_has_content), Unmodelled)?;
                process.sources.extend(self.piped.clone());
            }
            Step::Fork(_) => return Err(Unmodelled),
        }
        Ok(())
    }

    fn note(&mut self, path: &Path, word: &'static str) {
        self.required.entry(path.into()).or_default().insert(word);
    }

    fn allow(&mut self, path: &Path, word: &'static str) {
        self.allowed.entry(path.into()).or_default().insert(word);
    }

    /// The folder where a path starts, unless that has been removed.
    fn base(&self, process: &Process, at: &At) -> Option<PathBuf> {
        let base = at.0.and_then(|slot| process.slots[slot]).map_or(process.cwd, |open| open.node);
        if at.1.is_absolute() { Some("/".into()) } else { self.tree.names_of(base).pop() }
    }

    fn find(&self, process: &Process, at: &At, follow: bool) -> Outcome<(PathBuf, Option<usize>)> {
        let path = self.tree.walk(self.base(process, at).ok_or(Unmodelled)?, &at.1, follow, 0)?;
        let node = self.tree.names.get(&path).copied();
        Ok((path, node))
    }

    fn existing(&self, process: &Process, at: &At, follow: bool) -> Outcome<(PathBuf, usize)> {
        let (path, node) = self.find(process, at, follow)?;
        Ok((path, node.ok_or(Fails)?))
    }

    fn vacant(&self, process: &Process, at: &At) -> Outcome<PathBuf> {
        let (path, node) = self.find(process, at, false)?;
        require(node.is_none(), Fails).map(|()| path)
    }

    fn usable(&self, process: &Process, slot: usize, wrong_mode: i32) -> Outcome<usize> {
        let open = process.slots[slot].ok_or(Fails)?;
        require(open.flags & libc::O_ACCMODE != wrong_mode && self.tree.is_file(open.node), Fails).map(|()| open.node)
    }

    fn readable(&self, process: &Process, slot: usize) -> Outcome<usize> {
        let node = self.usable(process, slot, libc::O_WRONLY)?;
        require(self.tree.nodes[node].has_content, Unmodelled).map(|()| node)
    }

    fn writable(&self, process: &Process, slot: usize) -> Outcome<usize> {
        self.usable(process, slot, libc::O_RDONLY)
    }

    fn open(&mut self, process: &Process, at: &At, flags: i32) -> Outcome<usize> {
        let has = |flag| flags & flag == flag;
        let (path, found) = self.find(process, at, !has(libc::O_EXCL))?;
        let node = match found {
            None if has(libc::O_CREAT) => self.create(process, &path, Kind::File),
            Some(node) if self.tree.is_folder(node) && has(libc::O_TMPFILE) => {
                return Ok(self.tree.add(Kind::File, process.sources.clone()));
            }
            Some(node) if self.tree.is_folder(node) && flags & libc::O_ACCMODE == libc::O_RDONLY => node,
            Some(node) if self.tree.is_file(node) && !has(libc::O_EXCL) && !has(libc::O_DIRECTORY) => {
                if has(libc::O_TRUNC) {
                    self.write(process, node, false);
                }
                node
            }
            _ => return Err(Fails),
        };
        self.note(&path, "opened");
        Ok(node)
    }

    fn create(&mut self, process: &Process, path: &Path, kind: Kind) -> usize {
        let node = self.tree.add(kind, process.sources.clone());
        self.give_name(path, node, "created");
        node
    }

    fn give_name(&mut self, path: &Path, node: usize, word: &'static str) {
        self.tree.bind(path, node);
        self.note(path, word);
        if self.tree.nodes[node].written {
            self.note(path, "wrote");
        }
    }

    fn read(&mut self, node: usize) -> Sources {
        let history = self.tree.nodes[node].history.clone();
        match &self.tree.names_of(node)[..] {
            [name] if !self.tree.nodes[node].aliased => self.note(name, "read"),
            [] => history.iter().for_each(|name| self.allow(name, "read")),
            _ => {
                history.iter().for_each(|name| self.allow(name, "read"));
                self.read_somewhere.push(history);
            }
        }
        self.tree.nodes[node].sources.clone()
    }

    /// A write that leaves no content is a truncation to nothing, which forgets the file's sources.
    fn write(&mut self, process: &Process, node: usize, leaves_content: bool) {
        let file = &mut self.tree.nodes[node];
        file.sources.retain(|_| leaves_content);
        file.sources.extend(process.sources.clone());
        (file.written, file.has_content) = (true, leaves_content);
        self.tree.names_of(node).iter().for_each(|name| self.note(name, "wrote"));
    }

    fn link(&mut self, process: &Process, node: usize, to: &At) -> Outcome {
        let path = self.vacant(process, to)?;
        require(!self.tree.is_folder(node), Fails)?;
        self.tree.nodes[node].aliased = true;
        self.give_name(&path, node, "created");
        Ok(())
    }

    fn rename(&mut self, process: &Process, from: &At, to: &At, flags: u32) -> Outcome {
        let ((from, node), (to, replaced)) = (self.existing(process, from, false)?, self.find(process, to, false)?);
        let exchange = flags == libc::RENAME_EXCHANGE;
        require(if replaced.is_some() { flags != libc::RENAME_NOREPLACE } else { !exchange }, Fails)?;
        if replaced == Some(node) {
            // Between two names of one file, the call succeeds and does nothing.
            return Ok(());
        }
        require(!from.starts_with(&to) && !to.starts_with(&from), Fails)?;
        let fits = |old| self.tree.is_folder(old) == self.tree.is_folder(node) && !self.tree.has_children(&to);
        require(exchange || replaced.is_none_or(fits), Fails)?;
        let (forth, back) = (self.tree.detach(&from), self.tree.detach(&to));
        self.carry(forth, &from, &to);
        if exchange {
            self.carry(back, &to, &from);
        }
        Ok(())
    }

    fn carry(&mut self, moved: Vec<(PathBuf, usize)>, from: &Path, to: &Path) {
        for (old, node) in moved {
            let new: PathBuf = to.join(old.strip_prefix(from).unwrap()).components().collect();
            if self.tree.is_folder(node) && old != from {
                self.tree.bind(&new, node);
                self.allow(&old, "renamed_from");
                self.allow(&new, "renamed_to");
            } else {
                // The kernel drops a read that repeats one made under the old name.
                self.tree.nodes[node].aliased |= self.required.get(&old).is_some_and(|words| words.contains("read"));
                self.note(&old, "renamed_from");
                self.give_name(&new, node, "renamed_to");
            }
        }
    }
}
