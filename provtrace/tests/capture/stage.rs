//! Plays a closure under `provtrace run`, by running this test again as the recorded command.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs, thread};

use provtrace::graph::{Graph, Node, Origin, Process};
use provtrace::record::{Note, Record};
use provtrace::time::Time;
use tempfile::TempDir;

use crate::sys;

pub const ACTING: &str = "PROVTRACE_TEST_ACTING";

/// A workspace that starts with the files `a`, `b` and `c`. A test may play on one stage, once.
pub struct Stage {
    folder: TempDir,
    pub workspace: PathBuf,
    recorder: Command,
}

pub fn binary() -> PathBuf {
    env::var_os("PROVTRACE_TEST_BINARY").map_or(env!("CARGO_BIN_EXE_provtrace").into(), PathBuf::from)
}

/// `ptrace.rs` plays the other tests again with this set.
pub const UNDER_PTRACE: &str = "PROVTRACE_TEST_PTRACE";

/// So is any test with `ptrace` in its name.
pub fn is_under_ptrace() -> bool {
    env::var_os(UNDER_PTRACE).is_some() || thread::current().name().is_some_and(|name| name.contains("ptrace"))
}

/// Whether this process is the recorded command.
pub fn is_acting() -> bool {
    env::var_os(ACTING).is_some()
}

/// The command that runs the current test again.
pub fn this_test() -> Vec<OsString> {
    let name = thread::current().name().expect("a test's thread bears its name").into();
    vec![env::current_exe().unwrap().into(), name, "--exact".into(), "--nocapture".into(), "--include-ignored".into()]
}

/// The survey runs beside the command, and this waits until it has hashed every file.
pub fn await_survey() {
    await_notes("the survey is done", |notes| {
        let mut is_hashed = BTreeMap::new();
        for note in notes {
            if let Note::Initial { path, content, .. } = note {
                is_hashed.insert(path, content.is_some());
            }
        }
        notes.iter().any(|note| matches!(note, Note::Surveyed { .. })) && is_hashed.values().all(|&it| it)
    });
}

pub fn await_measure(name: &str) {
    let is_it = |note: &Note| matches!(note, Note::Measured { path, content: Some(_), .. } if path.as_os_str() == name);
    await_notes(&format!("{name} is measured"), |notes| notes.iter().any(is_it));
}

/// In a process apart, so that nothing descends from the record.
fn await_notes(what: &str, holds: impl Fn(&[Note]) -> bool) {
    sys::apart(|| sys::wait_until(what, || holds(&Record::open(Path::new("../record")).unwrap().notes)));
}

/// Records `act`, and insists that the record is complete.
pub fn play(act: impl FnOnce()) -> Played {
    play_on(|_| (), act).complete()
}

/// `prepare` runs before the recorder starts, and only once.
pub fn play_on(prepare: impl FnOnce(&mut Stage), act: impl FnOnce()) -> Played {
    if is_acting() {
        // A process of one thread, which some calls need.
        std::process::exit(sys::status_of(sys::spawn(act)));
    }
    let mut stage = Stage::new();
    prepare(&mut stage);
    stage.run()
}

impl Stage {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("provtrace-").tempdir().unwrap();
        let workspace = folder.path().canonicalize().unwrap().join("project");
        fs::create_dir(&workspace).unwrap();
        let mut recorder = Command::new(binary());
        recorder
            .args(["run", "--backend", if is_under_ptrace() { "ptrace" } else { "ebpf" }, "-o"])
            .arg(workspace.with_file_name("record"))
            .arg("--")
            .args(this_test());
        recorder.current_dir(&workspace).env(ACTING, "1").env("XDG_STATE_HOME", folder.path()).stdin(Stdio::null());
        recorder.env_remove("SUDO_UID").env_remove("SUDO_GID").env_remove("PROVTRACE_RECORD");
        let stage = Self { folder, workspace, recorder };
        stage.file("a", "alpha\n").file("b", "beta\n").file("c", "gamma\n");
        stage
    }

    pub fn file(&self, name: &str, text: &str) -> &Self {
        let path = self.workspace.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.workspace.join(name)).unwrap();
        self
    }

    pub fn recorder(&mut self) -> &mut Command {
        &mut self.recorder
    }

    /// Runs `step` in the recorder's process, just before it starts.
    pub fn before_recorder(&mut self, step: impl Fn() + Send + Sync + 'static) {
        let step = move || {
            step();
            Ok(())
        };
        unsafe { self.recorder.pre_exec(step) };
    }

    fn run(mut self) -> Played {
        let output = self.recorder.output().unwrap();
        assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
        let record = Record::open(&self.workspace.with_file_name("record")).unwrap();
        Played { graph: Graph::replay(&record), record, workspace: self.workspace, _folder: self.folder }
    }
}

pub struct Played {
    pub graph: Graph,
    pub record: Record,
    pub workspace: PathBuf,
    _folder: TempDir,
}

impl Played {
    #[track_caller]
    pub fn complete(self) -> Self {
        assert_eq!(self.graph.gaps, []);
        self
    }

    pub fn gap_kinds(&self) -> Vec<&str> {
        self.graph.gaps.iter().map(|gap| gap.kind.as_str()).collect()
    }

    /// A path's access words in the contract's order, without `opened` unless it is the only one.
    pub fn access(&self, name: impl AsRef<Path>) -> String {
        let touches =
            self.graph.find(&self.workspace.join(name)).into_iter().flat_map(|path| self.graph.touches_of(path));
        let words: Vec<_> =
            touches.map(|touch| touch.access).collect::<BTreeSet<_>>().iter().map(|it| it.word()).collect();
        words.iter().copied().filter(|&word| word != "opened" || words.len() == 1).collect::<Vec<_>>().join(" ")
    }

    /// The workspace files that a file's last version descends from, by name and in order.
    #[track_caller]
    pub fn sources(&self, name: impl AsRef<Path>) -> String {
        let path = self.graph.find(&self.workspace.join(name)).expect("the record knows the path");
        let start = Node::Version(self.graph[path].last_version().expect("the path held a file"));
        let ancestry = self.graph.ancestry([start], Time::MAX, |_| true);
        let paths = ancestry.versions().filter_map(|(_, step)| step.name).filter(|&source| source != path);
        self.listed(paths)
    }

    pub fn changed_outside(&self) -> String {
        self.listed(self.graph.outside_changes.iter().map(|change| change.path))
    }

    /// Who made what a path holds at the end.
    #[track_caller]
    pub fn origin(&self, name: &str) -> Origin {
        let path = self.graph.find(&self.workspace.join(name)).expect("the record knows the path");
        self.graph[self.graph[path].version_at(Time::MAX).expect("the path holds a file")].origin
    }

    /// The process that last wrote a file.
    #[track_caller]
    pub fn writer(&self, name: &str) -> &Process {
        let Origin::Tree(writer) = self.origin(name) else { panic!("the tree did not write {name}") };
        &self.graph[writer]
    }

    /// Runs another command of `provtrace` on the record.
    pub fn ask(&self, words: &[&str]) -> Output {
        let mut command = Command::new(binary());
        command.args(words).current_dir(&self.workspace).env_remove("SUDO_UID");
        command.env("PROVTRACE_RECORD", self.workspace.with_file_name("record")).output().unwrap()
    }

    fn listed(&self, paths: impl Iterator<Item = provtrace::graph::PathId>) -> String {
        let names = paths.filter_map(|path| self.graph[path].path.strip_prefix(&self.workspace).ok());
        names.map(Path::to_string_lossy).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
    }
}
