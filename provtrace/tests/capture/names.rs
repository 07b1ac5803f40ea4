//! Names: renames, links, and paths of every shape.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use crate::stage::{await_survey, play, play_on};
use crate::sys::*;

#[test]
fn written_follows_a_rename_but_a_rename_is_no_write() {
    let run = play(|| {
        derive("a", "tmp");
        fs::rename("tmp", "out").unwrap();
        fs::rename("b", "z").unwrap();
    });
    assert_eq!(
        ["tmp", "out", "b", "z"].map(|name| run.access(name)),
        ["wrote created renamed_from", "wrote renamed_to", "renamed_from", "renamed_to"]
    );
    assert_eq!([run.sources("out"), run.changed_outside()], ["a", ""]);
}

#[test]
fn a_renamed_folder_carries_its_files() {
    let run = play_on(
        |stage| _ = stage.file("d/old", "x"),
        || {
            derive("a", "d/out");
            fs::rename("d", "e").unwrap();
            fs::create_dir("d").unwrap();
            derive("e/out", "d/out");
        },
    )
    .complete();
    assert_eq!(
        [run.access("e/out"), run.access("e/old"), run.access("d/old")],
        ["read wrote renamed_to", "renamed_to", "renamed_from"]
    );
    assert_eq!([run.sources("d/out"), run.changed_outside()], ["a e/out", ""]);
}

#[test]
fn an_exchange_swaps_files_and_folders() {
    let run = play(|| {
        ["d", "e"].into_iter().try_for_each(fs::create_dir).unwrap();
        for (from, to) in [("a", "x"), ("b", "y"), ("a", "d/f"), ("b", "e/g")] {
            derive(from, to);
        }
        call!(SYS_renameat2, CWD, text("x"), CWD, text("y"), libc::RENAME_EXCHANGE);
        call!(SYS_renameat2, CWD, text("d"), CWD, text("e"), libc::RENAME_EXCHANGE);
    });
    assert_eq!(["x", "y", "e/f", "d/g"].map(|name| run.sources(name)), ["b", "a", "a", "b"]);
    assert_eq!([run.access("x"), run.changed_outside()], ["wrote created renamed_from renamed_to", ""]);
}

#[test]
fn a_write_reaches_every_hard_link_and_outlives_one() {
    let run = play_on(
        |stage| fs::hard_link(stage.workspace.join("b"), stage.workspace.join("older")).unwrap(),
        || {
            await_survey();
            fs::hard_link("a", "h").unwrap();
            append("h", "more");
            append("older", "more");
            fs::remove_file("a").unwrap();
            apart(|| append("h", fs::read("c").unwrap()));
        },
    )
    .complete();
    assert_eq!([run.access("a"), run.access("h"), run.access("b")], ["wrote deleted", "wrote created", "wrote"]);
    assert_eq!([run.sources("h"), run.changed_outside()], ["c", ""]);
}

#[test]
fn symbolic_links_old_and_new_resolve() {
    let run = play_on(
        |stage| _ = stage.file("d/e/f", "x").file("d/g", "x").file("d/h", "x").link("la", "a").link("old", "d/e"),
        || {
            derive("la", "old/out");
            fs::remove_file("old/f").unwrap();
            fs::remove_file("old/../g").unwrap();
            symlink(std::env::current_dir().unwrap().join("d"), "new").unwrap();
            fs::rename("new/h", "new/e/i").unwrap();
            fs::remove_file("new").unwrap();
        },
    )
    .complete();
    assert_eq!(
        ["d/e/f", "d/g", "d/h", "d/e/i"].map(|name| run.access(name)),
        ["deleted", "deleted", "renamed_from", "renamed_to"]
    );
    assert_eq!(
        [run.access("la"), run.access("new"), run.sources("d/e/out"), run.changed_outside()],
        ["", "created deleted", "a", ""]
    );
}

#[test]
fn an_old_link_that_vanishes_at_once_is_resolved_or_a_gap() {
    let run = play_on(
        |stage| _ = stage.file("d/f", "x").link("old", "d"),
        || ["old/f", "old"].into_iter().try_for_each(fs::remove_file).unwrap(),
    );
    assert!(run.access("d/f") == "deleted" || run.gap_kinds() == ["unresolved_name"], "{:?}", run.graph.gaps);
}

#[test]
fn an_unnamed_files_writes_belong_to_the_name_that_it_gets() {
    let run = play(|| {
        for (input, output) in [("a", "x"), ("b", "y")] {
            apart(|| {
                let file = call!(SYS_openat, CWD, text("."), libc::O_TMPFILE | libc::O_WRONLY, 0o600);
                put(file as i32, &fs::read(input).unwrap());
                match output {
                    "x" => call!(
                        SYS_linkat,
                        CWD,
                        text(format!("/proc/self/fd/{file}")),
                        CWD,
                        text("x"),
                        libc::AT_SYMLINK_FOLLOW
                    ),
                    _ => call!(SYS_linkat, file, text(""), CWD, text("y"), libc::AT_EMPTY_PATH),
                };
            });
        }
    });
    assert_eq!(
        [run.access("x"), run.sources("x"), run.access("y"), run.sources("y")],
        ["wrote created", "a", "wrote created", "b"]
    );
}

#[test]
fn paths_under_a_descriptor_resolve() {
    let run = play_on(
        |stage| _ = stage.file("d/f", "x").file("d/g", "x").file("d/h", "x"),
        || {
            let folder = call!(SYS_openat, CWD, text("d"), libc::O_PATH);
            take(call!(SYS_openat2, folder, text("f"), [0_u64; 3].as_ptr(), 24) as i32);
            call!(SYS_openat2, folder, text("h"), [(libc::O_WRONLY | libc::O_TRUNC) as u64, 0, 0].as_ptr(), 24);
            derive("a", format!("/proc/self/fd/{folder}/tmp"));
            fs::rename(format!("/proc/self/fd/{folder}/tmp"), format!("/proc/thread-self/fd/{folder}//out")).unwrap();
            call!(SYS_unlinkat, folder, text("g"), 0);
            call!(SYS_mkdirat, 12_345, text(std::env::current_dir().unwrap().join("made")), 0o700);
        },
    )
    .complete();
    assert_eq!(["d/f", "d/g", "d/h", "made"].map(|name| run.access(name)), ["read", "deleted", "wrote", "created"]);
    assert_eq!(run.sources("d/out"), "a d/f");
}

#[test]
fn a_path_through_another_process_is_a_gap() {
    let run = play_on(|_| (), || fs::remove_file(format!("/proc/{}/cwd/a", std::process::id())).unwrap());
    assert_eq!(run.gap_kinds(), ["unresolved_name"]);
}

#[test]
fn a_reused_inode_is_another_file() {
    let run = play(|| {
        derive("a", "x");
        fs::remove_file("x").unwrap();
        fs::write("y", "fresh").unwrap();
    });
    assert_eq!([run.access("x"), run.access("y"), run.sources("y")], ["wrote created deleted", "wrote created", ""]);
}

#[test]
fn deletion_is_no_part_of_a_name() {
    let run = play(|| {
        derive("a", "x (deleted)");
        let file = updating("b");
        fs::remove_file("b").unwrap();
        fs::write("b", "another").unwrap();
        apart(|| put(file, &fs::read("c").unwrap()));
        derive(format!("/proc/self/fd/{file}"), "out");
    });
    assert_eq!([run.access("x"), run.access("x (deleted)"), run.sources("b")], ["", "wrote created", ""]);
    assert_eq!([run.sources("out"), run.changed_outside()], ["b c", ""]);
}

#[test]
fn odd_long_and_deep_names_are_exact() {
    let long = "x".repeat(255);
    let names = [OsStr::new("résumé 日本"), OsStr::new("two\nlines"), OsStr::from_bytes(b"bad\xff"), OsStr::new(&long)];
    let run = play(|| {
        for name in names {
            derive("a", "tmp");
            fs::rename("tmp", name).unwrap();
            fs::read(name).unwrap();
        }
        let top = reading(".");
        for _ in 0..200 {
            fs::create_dir(&long[..30]).unwrap();
            std::env::set_current_dir(&long[..30]).unwrap();
        }
        derive(format!("/proc/self/fd/{top}/b"), "f");
        call!(SYS_renameat2, CWD, text("f"), top, text("surfaced"), 0);
    });
    names.into_iter().for_each(|name| assert_eq!(run.access(name), "read wrote renamed_to"));
    assert_eq!(run.access(format!("{}/", &long[..30]).repeat(200) + "f"), "wrote created renamed_from");
    assert!(run.sources("surfaced").split(' ').any(|name| name == "b"));
}

#[test]
fn a_name_in_memory_that_was_never_touched_is_read() {
    let run = play_on(
        |stage| _ = stage.file("name", "b\0"),
        || _ = call!(SYS_unlinkat, CWD, crate::mappings::map(reading("name"), libc::PROT_READ, libc::MAP_PRIVATE), 0),
    )
    .complete();
    assert_eq!(run.access("b"), "deleted");
}

#[test]
fn identity_survives_a_folder_that_is_renamed_all_the_while() {
    let run = play(|| {
        fs::create_dir("d").unwrap();
        let folder = reading("d");
        let renamer =
            spawn(|| (0..1000).try_for_each(|_| fs::rename("d", "e").and_then(|()| fs::rename("e", "d"))).unwrap());
        apart(|| {
            let file = call!(SYS_openat, folder, text("f"), libc::O_WRONLY | libc::O_CREAT, 0o600) as i32;
            (0..1000).for_each(|_| put(file, &fs::read("a").unwrap()));
        });
        join(renamer);
        derive("d/f", "out");
    });
    assert!(run.sources("out").starts_with("a d/f"), "{}", run.sources("out"));
}

#[test]
fn a_write_through_a_hard_link_outside_the_workspace_is_the_trees() {
    let link =
        |workspace: &std::path::Path| fs::hard_link(workspace.join("a"), workspace.with_file_name("store")).unwrap();
    let run = play_on(
        |stage| link(&stage.workspace),
        || {
            await_survey();
            append("../store", "more")
        },
    )
    .complete();
    assert_eq!([run.access("a"), run.changed_outside()], ["wrote", ""]);
}

#[test]
fn a_folder_moved_into_the_workspace_brings_its_files() {
    let run = play_on(|stage| _ = stage.file("../away/f", "x"), || fs::rename("../away", "here").unwrap()).complete();
    assert_eq!([run.access("here/f"), run.changed_outside()], ["renamed_to", ""]);
    assert!(run.graph[run.graph.find(&run.workspace.join("here")).unwrap()].is_folder);
}
