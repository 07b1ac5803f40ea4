//! Hears of changes to the workspace as they happen, whoever makes them. The user edits it between an agent's turns.

use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify, WatchDescriptor};

use super::layout::is_cache_folder;
use super::walk::{Listing, Tree, joined};
use crate::record::{Bytes, Stat};
use crate::time::{Clock, Time};

/// Not each write, which would slow the writer: a file is heard of when it is closed.
const HEARD: Flags = Flags::IN_CLOSE_WRITE
    .union(Flags::IN_MOVE)
    .union(Flags::IN_CREATE)
    .union(Flags::IN_DELETE)
    .union(Flags::IN_ONLYDIR)
    .union(Flags::IN_DONT_FOLLOW);
/// Events gather for this long, by when a new cache folder has its tag.
const PAUSE: Duration = Duration::from_millis(30);
/// Editors and the agent's own tools draw on the same allowance of watches, so it takes only this part of it.
const SHARE: usize = 16;

/// Paths are relative to the workspace.
pub enum Sighting {
    File(Bytes, Option<Stat>),
    /// All that a folder holds.
    Folder(Bytes, Listing),
}

struct Lookout {
    tree: Tree,
    clock: Clock,
    skipped: HashSet<Bytes>,
    inotify: Inotify,
    folders: Mutex<HashMap<WatchDescriptor, Bytes>>,
    most_folders: usize,
}

/// Each sighting comes with its time, and the first is of the whole workspace. If the kernel refuses, there are none.
pub fn start(tree: Tree, clock: Clock, skipped: HashSet<Bytes>) -> mpsc::Receiver<(Sighting, Time)> {
    let (sender, sightings) = mpsc::channel();
    thread::spawn(move || {
        let allowance = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
        let most_folders = allowance.trim().parse::<usize>().ok()? / SHARE;
        let inotify = Inotify::init(InitFlags::IN_CLOEXEC).ok()?;
        Lookout { tree, clock, skipped, inotify, folders: Mutex::default(), most_folders }.report(&sender)
    });
    sightings
}

impl Lookout {
    fn report(&self, sender: &mpsc::Sender<(Sighting, Time)>) -> Option<()> {
        sender.send((self.look_into(Bytes::default()), self.clock.now())).ok()?;
        loop {
            let events = self.inotify.read_events().ok()?;
            // One read takes some hundred events, so a flood of them must not wait.
            if events.iter().any(|event| event.mask.contains(Flags::IN_ISDIR)) && events.len() < 64 {
                thread::sleep(PAUSE);
            }
            for event in events {
                let folder = match event.mask.contains(Flags::IN_IGNORED) {
                    true => self.folders().remove(&event.wd),
                    false => self.folders().get(&event.wd).cloned(),
                };
                let sighting = match folder.zip(event.name) {
                    _ if event.mask.contains(Flags::IN_Q_OVERFLOW) => self.look_into(Bytes::default()),
                    Some((folder, name)) if !event.mask.contains(Flags::IN_ISDIR) => {
                        let path = joined(&folder, &name);
                        let stat = self.tree.stat(&path);
                        Sighting::File(path, stat)
                    }
                    // A folder that is removed was emptied first.
                    Some((folder, name)) if !is_cache_folder(&name) && !event.mask.contains(Flags::IN_DELETE) => {
                        self.look_into(joined(&folder, &name))
                    }
                    _ => continue,
                };
                sender.send((sighting, self.clock.now())).ok()?;
            }
        }
    }

    /// Each folder is watched before it is read, so that nothing falls between the two.
    fn look_into(&self, top: Bytes) -> Sighting {
        let is_left_alone = |folder: &Bytes| self.skipped.contains(folder) || !self.watch(folder);
        let listing = match is_left_alone(&top) {
            true => Listing { skipped: vec![top.clone()], ..Listing::default() },
            false => self.tree.list(&top, &|folder, _| is_left_alone(folder)),
        };
        Sighting::Folder(top, listing)
    }

    /// False if there is no room for it.
    fn watch(&self, folder: &Bytes) -> bool {
        let mut folders = self.folders();
        let has_room = folders.len() < self.most_folders;
        let watch = has_room.then(|| self.inotify.add_watch(&self.tree.root.join(folder.as_path()), HEARD));
        folders.extend(watch.and_then(Result::ok).map(|watch| (watch, folder.clone())));
        has_room
    }

    fn folders(&self) -> std::sync::MutexGuard<'_, HashMap<WatchDescriptor, Bytes>> {
        self.folders.lock().expect("a walker panicked")
    }
}
