//! Which places outside the workspace hold lasting files, and of what sort.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::acts::Hindsight;
use crate::evidence::Evidence;
use crate::facts::files::{Files, sorts};
use crate::graph::Access;
use crate::time::Time;
use crate::words::among;
use crate::words::file_programs::TEMPORARY_FOLDERS;
use crate::words::outside::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Profile,
    GitSettings,
    Settings,
    /// A package or a program.
    Installed,
    /// Another repository's branches, settings or hooks.
    Repository,
    /// Under a hidden name in the home folder, where programs also keep their own state.
    Hidden,
    Plain,
}

pub struct Outside<'a> {
    evidence: &'a Evidence<'a>,
    files: Files<'a>,
    made: OnceCell<Made>,
    is_checkout: RefCell<HashMap<PathBuf, bool>>,
}

struct Made {
    /// The workspace's git folder, and the work trees that the run added.
    own: Vec<PathBuf>,
    /// The tops of all the checkouts that the run made.
    checkouts: HashSet<PathBuf>,
}

impl<'a> Outside<'a> {
    pub fn of(hindsight: &Hindsight<'a>) -> Self {
        let (files, made, is_checkout) = (hindsight.facts.files(hindsight.view), OnceCell::new(), RefCell::default());
        Self { evidence: hindsight.evidence, files, made, is_checkout }
    }

    /// `None` for whatever does not last, or belongs to the workspace's repository.
    pub fn sort_of(&self, path: &Path) -> Option<Sort> {
        let (inner, at_home) = (self.inner(path), self.at_home(path));
        let is_in = |places: &str| at_home.is_some_and(|it| is_under(it, places));
        let mut folders = inner.parent().into_iter().flatten().map(lower);
        // `mktemp` names its folders so, wherever `TMPDIR` points.
        let is_passing = folders.any(|name| among(&name, PASSING_FOLDERS) || name.starts_with("tmp"));
        if sorts::has_extension(path, PASSING_EXTENSIONS) || is_passing || self.is_temporary(path) {
            return None;
        }
        if is_in(CLIENT_STORES) || self.made().own.iter().any(|own| path.starts_with(own)) {
            return None;
        }
        if let Some(entry) = at_home.and_then(|it| CLIENT_FOLDERS.split(' ').find_map(|own| it.strip_prefix(own).ok()))
        {
            return among(&lower(entry.iter().next()?), CLIENT_SETTINGS).then_some(Sort::Settings);
        }
        // A bare repository is a remote.
        if path.ancestors().skip(1).any(|folder| folder.extension().is_some_and(|it| it == "git")) {
            return None;
        }
        if let Some(folder) = path.ancestors().find(|folder| folder.ends_with(".git")) {
            let part = path.strip_prefix(folder).ok().filter(|part| !sorts::has_extension(part, "sample"))?;
            let is_older = !self.made().checkouts.contains(folder.parent()?);
            // An image may hold a copy of a repository.
            return (is_older && !is_in(STORES) && is_under(part, REPOSITORY_PARTS)).then_some(Sort::Repository);
        }
        let is_store =
            is_in(STORES) && !at_home.is_some_and(|it| SETTINGS.split(' ').any(|file| it == Path::new(file)));
        match package_folder(path) {
            _ if is_store => None,
            _ if is_in(SHELL_PROFILES) => Some(Sort::Profile),
            _ if is_in(GIT_SETTINGS) => Some(Sort::GitSettings),
            _ if is_in(SETTINGS) => Some(Sort::Settings),
            _ if is_in(PROGRAM_FOLDERS) => Some(Sort::Installed),
            Some(folder) => {
                let is_bytecode = path.iter().any(|part| part == "__pycache__");
                (!is_bytecode && !self.evidence.is_cache(folder.parent()?)).then_some(Sort::Installed)
            }
            None if self.evidence.is_cache(path) || is_history(inner) => None,
            None if at_home.is_some_and(|it| it.as_os_str().as_encoded_bytes().starts_with(b".")) => Some(Sort::Hidden),
            None => Some(Sort::Plain),
        }
    }

    /// A path less the home folder, `/tmp` or the folders that it shares with the workspace.
    pub fn inner<'p>(&self, path: &'p Path) -> &'p Path {
        let shared = || self.files.root().ancestors().find_map(|folder| path.strip_prefix(folder).ok());
        let temporary = || TEMPORARY_FOLDERS.split(' ').find_map(|root| path.strip_prefix(root).ok());
        let outside = || shared().into_iter().chain(temporary()).min_by_key(|inner| inner.as_os_str().len());
        self.at_home(path).or_else(outside).unwrap_or(path)
    }

    /// A transcript alone does not say where the home folder is.
    fn at_home<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let is_home = |folder: &&Path| match self.evidence.has_record() {
            true => *folder == self.evidence.graph.header.home.as_path() && !is_temporary_root(folder),
            false => *folder == Path::new("/root") || folder.parent().is_some_and(|it| it.ends_with("home")),
        };
        path.strip_prefix(path.ancestors().filter(|folder| folder.parent().is_some()).find(is_home)?).ok()
    }

    /// A home folder, a checkout, and the workspace's neighbours last even under `/tmp`.
    fn is_temporary(&self, path: &Path) -> bool {
        if !is_under(path, TEMPORARY_FOLDERS) || self.at_home(path).is_some() {
            return false;
        }
        let mut folders = path.ancestors().skip(1).take_while(|folder| !is_temporary_root(folder));
        !folders.any(|folder| self.files.root().starts_with(folder) || self.is_older_checkout(folder))
    }

    fn is_older_checkout(&self, folder: &Path) -> bool {
        let look = || !self.made().checkouts.contains(folder) && self.evidence.disk.repository(folder).is_some();
        *self.is_checkout.borrow_mut().entry(folder.to_owned()).or_insert_with(look)
    }

    fn made(&self) -> &Made {
        self.made.get_or_init(|| {
            let (graph, disk) = (&self.evidence.graph, &self.evidence.disk);
            let own = disk.repository(graph.workspace()).and_then(|it| it.folder_elsewhere());
            let mut made = Made { own: own.into_iter().collect(), checkouts: HashSet::default() };
            // A linked work tree's `.git` is a file.
            let is_mark = |path: &Path| path.ends_with(".git") || path.ends_with(".git/HEAD");
            let marks = graph.mutated_paths().filter(|(_, it)| is_mark(&it.path) && it.version_at(Time::MIN).is_none());
            for (id, history) in marks {
                let making = graph.touches_of(id).find(|it| it.access == Access::Created);
                let Some((touch, top)) =
                    making.zip(history.path.ancestors().find(|it| it.ends_with(".git")).and_then(Path::parent))
                else {
                    continue;
                };
                made.checkouts.insert(top.to_owned());
                made.own
                    .extend(self.files.gits(touch.process).any(|git| git.subcommand == "worktree").then(|| top.into()));
            }
            made
        })
    }
}

/// The folder of installed packages that a path lies in: Python's, or Node's global one.
pub fn package_folder(path: &Path) -> Option<&Path> {
    let holds_packages = |folder: &&Path| {
        folder.ends_with("lib/node_modules") || folder.file_name().is_some_and(|it| among(&lower(it), PACKAGE_FOLDERS))
    };
    path.ancestors().skip(1).filter(holds_packages).last()
}

fn is_under(path: &Path, places: &str) -> bool {
    places.split(' ').any(|place| path.starts_with(place))
}

fn is_temporary_root(folder: &Path) -> bool {
    TEMPORARY_FOLDERS.split(' ').any(|root| folder == Path::new(root)) || folder == Path::new("/dev/shm")
}

/// `.bash_history`, `.python_history`.
fn is_history(inner: &Path) -> bool {
    inner.iter().next().map(lower).is_some_and(|name| name.starts_with('.') && name.ends_with("history"))
}

fn lower(name: &std::ffi::OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}
