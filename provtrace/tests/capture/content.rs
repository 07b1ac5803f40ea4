//! Reads, writes and copies, and the lineage that they make.

use std::fs::{self, File};
use std::io::Write;

use provtrace::graph::{Change, REPEAT_WINDOW};
use provtrace::record::Action;
use provtrace::time::Time;

use crate::stage::{await_survey, play, play_on};
use crate::sys::*;

#[test]
fn opening_is_not_reading_and_failed_calls_count_for_nothing() {
    let run = play(|| {
        let (read_only, writable) = (reading("a"), updating("b"));
        assert!(attempt(libc::SYS_write, &[read_only.into(), text("x"), 1]) < 0);
        assert!(attempt(libc::SYS_write, &[writable.into(), 0, 1]) < 0);
        assert!(attempt(libc::SYS_ftruncate, &[writable.into(), -1]) < 0);
        assert!(attempt(libc::SYS_ioctl, &[writable.into(), libc::FICLONE as i64, pipe().0.into()]) < 0);
        call!(SYS_write, writable, text("x"), 0);
        call!(SYS_openat, CWD, text("c"), libc::O_PATH);
        assert!(
            fs::rename("missing", "x").is_err() && fs::remove_file("missing").is_err() && fs::read("missing").is_err()
        );
    });
    assert_eq!(["a", "b", "c", "missing", "x"].map(|name| run.access(name)), ["opened", "opened", "", "", ""]);
}

#[test]
fn a_write_that_succeeds_after_one_that_failed_is_kept() {
    let run = play(|| {
        let file = updating("b");
        assert!(attempt(libc::SYS_write, &[file.into(), 0, 1]) < 0);
        put(file, b"x");
    });
    assert_eq!(run.access("b"), "wrote");
}

#[test]
fn vectored_and_positioned_calls() {
    use libc::*;
    const CALLS: [(c_long, c_long, bool); 4] = [
        (SYS_pread64, SYS_pwrite64, false),
        (SYS_readv, SYS_writev, true),
        (SYS_preadv, SYS_pwritev, true),
        (SYS_preadv2, SYS_pwritev2, true),
    ];
    let run = play(|| {
        for (index, (read, write, is_vectored)) in CALLS.into_iter().enumerate() {
            apart(|| {
                let mut bytes = [0_u8; 4];
                let vector = iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: 4 };
                let (address, count) =
                    if is_vectored { (&raw const vector as i64, 1) } else { (vector.iov_base as i64, 4) };
                assert_eq!(attempt(read, &[reading("a").into(), address, count]), 4);
                assert_eq!(attempt(write, &[creating(&index.to_string()).into(), address, count]), 4);
            });
        }
    });
    for name in ["0", "1", "2", "3"] {
        assert_eq!([run.access(name), run.sources(name)], ["wrote created", "a"]);
    }
}

#[test]
fn copies_inside_the_kernel_go_from_source_to_target_alone() {
    let run = play(|| {
        call!(SYS_copy_file_range, reading("a"), 0, creating("x"), 0, 99, 0);
        call!(SYS_sendfile, creating("y"), reading("b"), 0, 99);
        let (first, second) = (pipe(), pipe());
        call!(SYS_splice, reading("c"), 0, first.1, 0, 99, 0);
        call!(SYS_tee, first.0, second.1, 99, 0);
        call!(SYS_splice, second.0, 0, creating("z"), 0, 99, 0);
    });
    assert_eq!(["x", "y", "z"].map(|name| run.sources(name)), ["a", "b", "c"]);
    assert_eq!([run.access("a"), run.access("x")], ["read", "wrote created"]);
}

#[test]
fn truncating_and_allocating_write_but_reserving_does_not() {
    let run = play_on(
        |stage| _ = stage.file("d", "delta").file("e", "epsilon"),
        || {
            creating("a");
            call!(SYS_ftruncate, updating("b"), 1);
            call!(SYS_truncate, text("c"), 0);
            call!(SYS_fallocate, updating("d"), 0, 0, 4096);
            call!(SYS_fallocate, updating("e"), libc::FALLOC_FL_KEEP_SIZE, 0, 4096);
        },
    )
    .complete();
    assert_eq!(["a", "b", "c", "d", "e"].map(|name| run.access(name)), ["wrote", "wrote", "wrote", "wrote", "opened"]);
    assert_eq!(run.changed_outside(), "");
}

#[test]
fn the_kernels_own_files_can_be_truncated_and_mapped() {
    let run = play(|| {
        call!(SYS_ftruncate, updating("/proc/self/coredump_filter"), 0);
        call!(SYS_truncate, text("/proc/self/coredump_filter"), 0);
        crate::mappings::map(updating("/dev/zero"), libc::PROT_WRITE, libc::MAP_SHARED);
    });
    assert_eq!(run.access("/dev/zero"), "read");
}

#[test]
fn only_what_was_read_before_a_write_feeds_it() {
    let run = play(|| {
        let mut out = File::create("out").unwrap();
        out.write_all(b"x").unwrap();
        out.write_all(&fs::read("a").unwrap()).unwrap();
        fs::read("b").unwrap();
    });
    assert_eq!(run.sources("out"), "a");
}

#[test]
fn overwriting_forgets_and_appending_remembers() {
    let run = play(|| {
        derive("a", "x");
        derive("b", "x");
        derive("a", "y");
        apart(|| append("y", fs::read("b").unwrap()));
    });
    assert_eq!([run.sources("x"), run.sources("y")], ["b", "a b"]);
}

#[test]
fn an_empty_file_can_be_read() {
    let run = play_on(|stage| _ = stage.file("empty", ""), || derive("empty", "out")).complete();
    assert_eq!([run.access("empty"), run.sources("out")], ["read", "empty"]);
}

#[test]
fn repeats_are_dropped_in_the_kernel() {
    let run = play(|| {
        let (from, to) = (reading("a"), creating("out"));
        for _ in 0..20_000 {
            call!(SYS_pread64, from, [0_u8].as_mut_ptr(), 1, 0);
            put(to, b"x");
        }
    });
    let mut transfers = 0;
    run.record
        .events(|event| transfers += usize::from(matches!(event.action, Action::Read { .. } | Action::Write { .. })))
        .unwrap();
    // A read and a write get through in each window, and a slow machine needs many.
    let windows = run.graph.last.since(run.graph.header.started).div_duration_f64(REPEAT_WINDOW) as usize;
    assert!(transfers < 1000 + 2 * windows, "{transfers} of 40,000 were recorded in {windows} windows");
    assert_eq!(run.sources("out"), "a");
}

#[test]
fn a_change_is_a_change_of_content() {
    let run = play(|| {
        await_survey();
        fs::write("a", "alpha\n").unwrap();
        fs::write("b", "other\n").unwrap();
        fs::write("new", "").unwrap();
        fs::remove_file("c").unwrap();
    });
    let change = |name| run.graph.change(run.graph.find(&run.workspace.join(name)).unwrap(), Time::MIN, Time::MAX);
    assert_eq!(["a", "b", "new", "c"].map(change), [Change::Same, Change::Edited, Change::Created, Change::Removed]);
}

#[test]
fn descriptors_opened_before_the_recorder_are_named() {
    let run = play_on(
        |stage| {
            let (from, to) = (text(stage.workspace.join("a")), text(stage.workspace.join("b")));
            stage.before_recorder(move || {
                call!(SYS_dup3, call!(SYS_openat, CWD, from, libc::O_RDONLY), 70, 0);
                call!(SYS_dup3, call!(SYS_openat, CWD, to, libc::O_WRONLY), 71, 0);
            });
        },
        || put(71, &take(70)),
    )
    .complete();
    assert_eq!([run.access("a"), run.access("b"), run.sources("b")], ["read", "wrote", "a"]);
}

#[test]
fn a_redirected_write_belongs_to_the_process_that_made_it() {
    let run = play(|| {
        call!(SYS_dup3, creating("out"), 9, 0);
        apart(|| put(9, &fs::read("a").unwrap()));
    });
    assert_eq!(run.sources("out"), "a");
    assert!(run.writer("out").children.is_empty());
}

#[test]
fn metadata_and_listings_are_neither_reads_nor_writes() {
    let run = play_on(
        |stage| _ = stage.file("d/f", "").file("e", "").link("l", "e"),
        || {
            call!(SYS_fchmodat, CWD, text("a"), 0o600);
            call!(SYS_utimensat, reading("b"), 0, 0, 0);
            call!(SYS_fchown, reading("c"), 1, 1);
            call!(SYS_fchownat, CWD, text("l"), 1, 1, 0);
            fs::read_dir("d").unwrap().for_each(drop);
        },
    )
    .complete();
    assert_eq!(
        ["a", "b", "c", "e", "l", "d"].map(|name| run.access(name)),
        ["metadata", "metadata", "metadata", "metadata", "", "listed"]
    );
    assert_eq!(run.changed_outside(), "");
}
