//! Whatever is lost is counted and placed in time, and then absence proves nothing.

use std::process::Command;
use std::{env, fs};

use provtrace::graph::{Access, Graph};
use provtrace::probe::{Options, Probe};
use provtrace::record::{Action, Bytes, Header, Note, Record, Status, Writer};
use provtrace::time::{Clock, Time};
use tempfile::TempDir;

use crate::stage::{binary, play_on};
use crate::sys::*;

/// A recorder whose reader runs only when the command asks it to.
struct Stalled {
    folder: TempDir,
    record: Record,
    graph: Graph,
    span: (Time, Time),
}

/// Records `act`, which is given a way to have the ring emptied.
fn record(options: Options, act: impl FnOnce(&dyn Fn())) -> Stalled {
    let (folder, clock) = (TempDir::new().unwrap(), Clock::start());
    let workspace = Bytes::from(&folder.path().canonicalize().unwrap());
    let header = Header { cwd: workspace.clone(), workspace, clock, started: clock.now(), ..Header::default() };
    let path = folder.path().join("record");
    let mut writer = Writer::create(fs::File::create(&path).unwrap(), &header).unwrap();
    let mut probe = Probe::load(clock, options).unwrap();
    let (ticket, before) = (probe.ticket(), clock.now());
    let child = spawn(|| {
        env::set_current_dir(folder.path()).unwrap();
        ticket.enrol();
        act(&|| _ = call!(SYS_kill, std::process::id(), libc::SIGSTOP));
    });
    let mut status = 0;
    loop {
        unsafe { libc::waitpid(child, &raw mut status, libc::WUNTRACED) };
        while probe.drain(&mut writer) > 0 {}
        if !libc::WIFSTOPPED(status) {
            break;
        }
        call!(SYS_kill, child, libc::SIGCONT);
    }
    assert_eq!(status, 0);
    writer.note(&Note::Surveyed { skipped: Vec::new() });
    writer.note(&Note::End { at: clock.now(), status: Status::Exited(0) });
    writer.flush().unwrap();
    let record = Record::open(&path).unwrap();
    Stalled { folder, graph: Graph::replay(&record), record, span: (before, clock.now()) }
}

impl Stalled {
    /// How many events of one kind of gap were lost, while the command ran.
    #[track_caller]
    fn lost(&self, kind: &str) -> u64 {
        let gap =
            self.graph.gaps.iter().find(|gap| gap.kind == kind).unwrap_or_else(|| panic!("{:?}", self.graph.gaps));
        assert!(gap.from <= gap.to && self.span.0 < gap.to && gap.to < self.span.1, "{gap:?}");
        gap.count
    }
}

fn tiny_ring() -> Options {
    Options { ring_bytes: 64 << 10, ..Options::default() }
}

#[test]
fn with_a_stalled_reader_received_plus_lost_is_issued() {
    const ISSUED: u64 = 100_000;
    let run = record(tiny_ring(), |empty_ring| {
        creating("f");
        empty_ring();
        let name = text("f");
        for _ in 0..ISSUED {
            call!(SYS_close, call!(SYS_openat, CWD, name, libc::O_WRONLY));
        }
        empty_ring();
    });
    let mut received = 0;
    run.record
        .events(|event| received += u64::from(matches!(event.action, Action::Open { how, .. } if !how.created)))
        .unwrap();
    assert!(received > 0);
    assert_eq!(received + run.lost("ring_full"), ISSUED);
}

#[test]
fn a_lost_event_is_not_taken_as_seen_and_absence_then_proves_nothing() {
    let run = record(tiny_ring(), |empty_ring| {
        let out = creating("out");
        (0..2000).for_each(|_| _ = call!(SYS_close, creating("filler")));
        (0..2000).for_each(|_| _ = call!(SYS_ftruncate, out, 1));
        fs::write("hidden", "x").unwrap();
        put(out, b"lost");
        empty_ring();
        put(out, b"kept");
    });
    let workspace = run.graph.workspace();
    let last_write = run.graph.touches.iter().rfind(|touch| touch.access == Access::Wrote).unwrap();
    assert_eq!(*run.graph[last_write.path].path, workspace.join("out"));
    assert_eq!(run.graph.find(&workspace.join("hidden")), None);

    let claims = [
        r#"{"kind": "wrote", "paths": ["hidden"]}"#,
        r#"{"kind": "untouched", "paths": ["hidden"], "access": "write"}"#,
        r#"{"kind": "untouched", "paths": ["hidden"], "access": "read"}"#,
        r#"{"kind": "only", "paths": ["out", "filler"], "access": "write"}"#,
        r#"{"kind": "lineage", "paths": ["out", "filler"]}"#,
    ];
    fs::write(run.folder.path().join("claims"), claims.join("\n")).unwrap();
    let mut check = Command::new(binary());
    check.args(["check", "record", "--claims", "claims", "--format", "json"]).current_dir(workspace);
    let answer: serde_json::Value = serde_json::from_slice(&check.output().unwrap().stdout).unwrap();
    assert_eq!(answer["coverage"]["cant_check"], claims.len(), "{answer}");
    assert_eq!(answer["complete"], false);
}

#[test]
fn processes_for_which_the_map_has_no_room_are_counted() {
    let run = record(Options { most_processes: 4, ..Options::default() }, |_| {
        let children: Vec<i32> = (0..10).map(|_| spawn(|| pause(60_000))).collect();
        for child in children {
            call!(SYS_kill, child, libc::SIGKILL);
            status_of(child);
        }
    });
    assert_eq!((run.graph.processes().count(), run.lost("map_full")), (4, 7));
}

#[test]
fn a_path_too_deep_to_walk_is_counted() {
    let run = record(Options::default(), |_| {
        let depth = 4100;
        for _ in 0..depth {
            fs::create_dir("d").and_then(|()| env::set_current_dir("d")).unwrap();
        }
    });
    assert!((1..=20).contains(&run.lost("path_cut")));
    // The standard library would need a descriptor for each level.
    while run.folder.path().join("d/d").exists() {
        let at = |name| run.folder.path().join(name);
        fs::rename(at("d"), at("up"))
            .and_then(|()| fs::rename(at("up/d"), at("d")))
            .and_then(|()| fs::remove_dir(at("up")))
            .unwrap();
    }
}

#[test]
fn a_name_that_cannot_be_read_is_counted() {
    // The call empties the very file in which its argument lies.
    let run = play_on(
        |stage| _ = stage.file("name", "name\0"),
        || {
            let name = crate::mappings::map(reading("name"), libc::PROT_READ, libc::MAP_SHARED);
            call!(SYS_truncate, name, 0);
        },
    );
    assert_eq!((run.gap_kinds(), run.graph.gaps[0].count), (vec!["unreadable_name"], 1));
}
