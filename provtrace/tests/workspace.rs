//! The survey and the last comparison, held against real git. These need no privilege.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use provtrace::record::{Content, Note};
use provtrace::time::{Clock, Time};
use provtrace::workspace::Tracker;

/// Longer than a tick of the clock that stamps files.
const TICK: &str = "sleep 0.03";

struct Project {
    _folder: tempfile::TempDir,
    root: PathBuf,
}

struct Run {
    tracker: Tracker,
    notes: mpsc::Receiver<Vec<Note>>,
    /// Whether each starting file is tracked, and its content by the survey's end.
    initial: BTreeMap<String, (bool, Option<Content>)>,
    skipped: Vec<String>,
}

impl Project {
    fn new(setup: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let project = Self { root: folder.path().canonicalize().unwrap(), _folder: folder };
        project.shell(setup);
        project
    }

    fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("bash");
        shell.args(["-ec", &format!("{script}\n{TICK}")]).current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let done = shell.output().unwrap();
        assert!(done.status.success(), "{script}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    }

    fn survey(&self, started: Time) -> Run {
        let (sink, notes) = mpsc::channel();
        let sink = Arc::new(move |batch| drop(sink.send(batch)));
        let tracker = Tracker::start(&self.root, Clock::start(), started, &[self.root.join("own")], sink);
        let mut initial = BTreeMap::new();
        loop {
            for note in notes.recv().unwrap() {
                match note {
                    Note::Initial { path, tracked, content, .. } => {
                        drop(initial.insert(name(&path), (tracked, content)))
                    }
                    Note::Surveyed { skipped } => {
                        let mut skipped: Vec<String> = skipped.iter().map(name).collect();
                        skipped.sort();
                        return Run { tracker, notes, initial, skipped };
                    }
                    other => panic!("{other:?}"),
                }
            }
        }
    }

    /// Returns the files whose digest came from the index, once every file's is found to be right.
    fn indexed(&self) -> Vec<String> {
        let mut run = self.survey(Time::now());
        let indexed =
            run.initial.iter().filter(|(_, (_, content))| content.is_some()).map(|(path, _)| path.clone()).collect();
        while run.initial.values().any(|(_, content)| content.is_none()) {
            for note in run.notes.recv_timeout(Duration::from_secs(60)).expect("a file was never hashed") {
                let Note::Initial { path, tracked, content, .. } = note else { panic!("{note:?}") };
                run.initial.insert(name(&path), (tracked, content));
            }
        }
        for (path, (_, content)) in run.initial {
            let expected = self.shell(&format!("(cd /; git hash-object --no-filters --stdin) < {path}"));
            assert_eq!(content.unwrap().digest.to_string(), expected.trim(), "{path}");
        }
        indexed
    }
}

impl Run {
    /// The notes since the last call, other than the survey's.
    fn news(&self) -> Vec<String> {
        let describe = |note| match note {
            Note::Measured { path, content, .. } => {
                Some(format!("{} {:?}", name(&path), content.map(|found| found.bytes)))
            }
            Note::Missing { path, .. } => Some(format!("{} missing", name(&path))),
            _ => None,
        };
        let mut news: Vec<String> = self.notes.try_iter().flatten().filter_map(describe).collect();
        news.sort();
        news
    }
}

fn name(path: &provtrace::record::Bytes) -> String {
    path.as_path().to_str().unwrap().to_owned()
}

#[test]
fn the_index_gives_the_digests_of_clean_files_in_each_of_its_forms() {
    let long = format!("d/{}", "n".repeat(200));
    let files =
        format!("git init -q; mkdir d; for f in clean dirty {long} d/other; do echo $f > $f; done; {TICK}; git add .");
    for form in ["true", "git add -N new", "git update-index --index-version 4", "git update-index --split-index"] {
        let project = Project::new(&format!(
            "{files}; echo new > new; {form}; touch -r dirty .git/t; echo DIRTY > dirty; touch -r .git/t dirty"
        ));
        assert_eq!(project.indexed(), ["clean", &long, "d/other"], "{form}");
    }
}

#[test]
fn the_index_is_not_believed_where_it_could_be_wrong() {
    let files = format!(r"git init -q $FORMAT; printf 'a\r\n' | tee a.txt > b.bin; {TICK}");
    let cases = [
        (format!("{files}; git add .; touch -d 2001-01-01 .git/index"), vec![]),
        (format!("FORMAT=--object-format=sha256; {files}; git add ."), vec![]),
        (format!("{files}; git config core.autocrlf input; git add ."), vec![]),
        (format!("{files}; echo '*.txt text' > .gitattributes; git add a.txt b.bin"), vec!["b.bin"]),
        (format!("{files}; git add .; truncate -s 70 .git/index"), vec![]),
    ];
    for (setup, believed) in cases {
        assert_eq!(Project::new(&setup).indexed(), believed, "{setup}");
    }
}

#[test]
fn tracking_is_read_from_nested_and_sha256_repositories() {
    let project = Project::new(&format!(
        "git init -q --object-format=sha256; git init -q in; echo x | tee a b in/c > in/d; {TICK}; git add a; git -C in add c"
    ));
    let initial = project.survey(Time::now()).initial;
    let tracked: Vec<_> = initial.iter().filter(|(_, (tracked, _))| *tracked).map(|(path, _)| path).collect();
    assert_eq!(tracked, ["a", "in/c"]);
    assert_eq!(project.indexed(), ["in/c"]);
}

#[test]
fn caches_special_files_and_our_own_are_left_out() {
    let project = Project::new(
        "git init -q; mkdir -p a/node_modules target conf.d; mkfifo fifo; ln -s a link
        touch a/node_modules/x target/CACHEDIR.TAG target/y conf.d/z own",
    );
    let mut run = project.survey(Time::now());
    assert_eq!(run.initial.keys().collect::<Vec<_>>(), ["conf.d/z", "link"]);
    assert_eq!(run.skipped, [".git", "a/node_modules", "target"]);
    project.shell("echo | tee own target/y > a/node_modules/x");
    run.tracker.finish(["own", "fifo", "target/y", "a/node_modules/x"].map(|path| project.root.join(path)).into());
    assert_eq!(run.news(), [""; 0]);
}

#[test]
fn what_changed_before_the_survey_came_is_not_taken_for_the_start() {
    let project = Project::new("git init -q; mkdir old; echo 1 | tee edited moved > old/f; git add edited");
    let started = Time::now();
    project.shell(&format!("{TICK}; echo 2 >> edited; echo 3 > created; mv moved here; mv old new"));
    let mut run = project.survey(started);
    run.tracker.finish(Vec::new());
    assert_eq!(Vec::from_iter(run.initial.clone()), [("edited".to_owned(), (true, None))]);
    assert_eq!(run.skipped, [".git", "new"]);
    assert_eq!(run.news(), ["created Some(2)", "edited Some(4)", "here Some(2)"]);
}

#[test]
fn the_last_comparison_notes_each_difference_once() {
    let project = Project::new("mkdir d; echo 1 | tee same edited removed settled > d/f");
    let mut run = project.survey(Time::now());
    project.shell("echo 22 | tee settled > brief; mv d e");
    run.tracker.measure(["settled", "brief", "e"].map(|path| project.root.join(path)).into());
    assert_eq!(run.news(), ["brief Some(3)", "e/f Some(2)", "settled Some(3)"]);

    project.shell("echo 333 | tee edited > added; rm removed brief; ln -s e d; truncate -s 1G huge");
    run.tracker.finish(Vec::new());
    let differences = [
        "added Some(4)",
        "brief missing",
        "d Some(1)",
        "d/f missing",
        "edited Some(4)",
        "huge None",
        "removed missing",
    ];
    assert_eq!(run.news(), differences);
}
