//! Processes outside the tree: they are never traced, and what they change is never the tree's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use provtrace::graph::{Access, Graph, Origin};
use provtrace::record::Record;

use crate::stage::{ACTING, Played, Stage, await_measure, await_survey, binary, play, play_on, this_test};
use crate::sys::*;

/// Lets the outsider act, and waits until it has.
fn outsiders_turn() {
    fs::write("../go", "").unwrap();
    wait_for("../done");
}

/// Plays `act` beside an outsider, which is given the workspace and acts at `outsiders_turn`.
fn play_beside(outsider: fn(PathBuf), act: impl FnOnce()) -> Played {
    let start = move |workspace: PathBuf| {
        wait_for(workspace.with_file_name("go"));
        // File times are no finer than a timer tick.
        pause(20);
        outsider(workspace.clone());
        fs::write(workspace.with_file_name("done"), "").unwrap();
    };
    let prepare = |stage: &mut Stage| {
        let workspace = stage.workspace.clone();
        thread::spawn(move || start(workspace));
    };
    play_on(prepare, act).complete()
}

#[test]
fn every_kind_of_outside_change_is_found() {
    let edit = |workspace: PathBuf| {
        fs::write(workspace.join("new"), fs::read(workspace.join("a")).unwrap()).unwrap();
        fs::remove_file(workspace.join("b")).unwrap();
        fs::write(workspace.join("c.swp"), "saved by an editor").unwrap();
        fs::rename(workspace.join("c.swp"), workspace.join("c")).unwrap();
    };
    let run = play_beside(edit, || {
        await_survey();
        outsiders_turn();
    });
    assert_eq!(run.changed_outside(), "b c new");
    assert_eq!(["a", "b", "c", "new"].map(|name| run.access(name)), [""; 4]);
}

#[test]
fn changes_in_new_and_moved_folders_are_noted_while_the_run_goes_on() {
    let edit = |workspace: PathBuf| {
        fs::rename(workspace.join("d"), workspace.join("moved")).unwrap();
        pause(200);
        fs::create_dir_all(workspace.join("moved/new/deep")).unwrap();
        fs::write(workspace.join("moved/new/deep/last"), "last").unwrap();
        append(workspace.join("a"), "the user's");
    };
    let run = play_beside(edit, || {
        fs::create_dir("d").unwrap();
        derive("b", "d/f");
        // Past the start of the lookout.
        pause(1200);
        outsiders_turn();
        ["a", "moved/f", "moved/new/deep/last"].into_iter().for_each(await_measure);
        fs::write("a", "overwritten unread").unwrap();
    });
    assert_eq!(run.changed_outside(), "a d/f moved/f moved/new/deep/last");
}

#[test]
fn a_change_between_two_reads_is_another_version() {
    let run = play_beside(
        |workspace| append(workspace.join("a"), "more"),
        || {
            let file = reading("a");
            take(file);
            outsiders_turn();
            take(file);
        },
    );
    let path = run.graph.find(&run.workspace.join("a")).unwrap();
    let reads = run.graph.touches_of(path).filter(|touch| touch.access == Access::Read);
    assert_eq!(
        reads.map(|read| run.graph[read.version.unwrap()].origin).collect::<Vec<_>>(),
        [Origin::Initial, Origin::Outside]
    );
    assert_eq!(run.changed_outside(), "a");
}

#[test]
fn a_change_that_is_undone_after_being_read_is_found() {
    let flip = |workspace: PathBuf| {
        fs::write(workspace.join("a"), "other\n").unwrap();
        thread::spawn(move || {
            wait_for(workspace.join("out"));
            fs::write(workspace.join("a"), "alpha\n").unwrap();
            fs::write(workspace.with_file_name("undone"), "").unwrap();
        });
    };
    let run = play_beside(flip, || {
        outsiders_turn();
        derive("a", "out");
        wait_for("../undone");
    });
    assert_eq!(run.changed_outside(), "a");
}

#[test]
fn a_write_just_after_the_trees_is_not_the_trees() {
    let run = play_beside(
        |workspace| append(workspace.join("out"), "theirs"),
        || {
            derive("a", "out");
            outsiders_turn();
        },
    );
    assert_eq!((run.origin("out"), run.changed_outside().as_str()), (Origin::Outside, "out"));
}

#[test]
fn a_write_just_before_the_trees_is_still_found() {
    let run = play_beside(
        |workspace| append(workspace.join("a"), "theirs"),
        || {
            outsiders_turn();
            append("a", "ours");
        },
    );
    assert_eq!([run.changed_outside(), run.access("a")], ["a", "wrote"]);
}

#[test]
fn a_write_just_before_the_tree_renames_the_file_is_not_the_trees() {
    let run = play_beside(
        |workspace| fs::write(workspace.join("tmp"), "theirs").unwrap(),
        || {
            derive("a", "tmp");
            await_measure("tmp");
            outsiders_turn();
            apart(|| fs::rename("tmp", "out").unwrap());
        },
    );
    assert_eq!((run.origin("out"), run.sources("out").as_str()), (Origin::Outside, ""));
}

#[test]
fn the_same_bytes_from_outside_change_nothing() {
    let run = play_beside(
        |workspace| fs::write(workspace.join("out"), "alpha\n").unwrap(),
        || {
            derive("a", "out");
            await_measure("out");
            outsiders_turn();
            derive("out", "last");
        },
    );
    assert_eq!([run.changed_outside(), run.sources("last")], ["", "a out"]);
    assert!(matches!(run.origin("out"), Origin::Tree(_)));
}

/// Records, with a recorder of its own, this test deriving one file from another.
fn second_recorder(workspace: &Path, test: Vec<OsString>) {
    let mut recorder = Command::new(binary());
    recorder.args(["run", "-o", "../second", "--"]).args(test).current_dir(workspace);
    assert!(
        recorder
            .env("XDG_STATE_HOME", workspace.with_file_name("state"))
            .env(ACTING, "1")
            .env("SECOND", "1")
            .output()
            .unwrap()
            .status
            .success()
    );
}

fn written_in_second(run: &Played) -> Vec<String> {
    let graph = Graph::replay(&Record::open(&run.workspace.with_file_name("second")).unwrap());
    assert_eq!(graph.gaps, []);
    let written = graph.touches.iter().filter(|touch| touch.access == Access::Wrote);
    let mut names: Vec<_> = written
        .filter_map(|touch| Some(graph[touch.path].path.strip_prefix(&run.workspace).ok()?.display().to_string()))
        .collect();
    names.dedup();
    names
}

#[test]
fn two_recorders_at_once_stay_apart() {
    let (test, mut second) = (this_test(), None);
    let run = play_on(
        |stage| {
            let workspace = stage.workspace.clone();
            second = Some(thread::spawn(move || second_recorder(&workspace, test)));
        },
        || {
            let (input, output, other) =
                if env::var_os("SECOND").is_some() { ("b", "y", "x") } else { ("a", "x", "y") };
            fs::write(format!("../{output}"), "").unwrap();
            wait_for(format!("../{other}"));
            derive(input, output);
            wait_for(other);
        },
    )
    .complete();
    second.unwrap().join().unwrap();
    assert_eq!([run.access("x"), run.access("y"), run.access("b")], ["wrote created", "", ""]);
    assert_eq!(written_in_second(&run), ["y"]);
}

#[test]
fn a_recorder_inside_another_sees_only_its_own_command() {
    let test = this_test();
    let run = play(|| {
        if env::var_os("SECOND").is_some() {
            return derive("b", "y");
        }
        derive("a", "x");
        second_recorder(&env::current_dir().unwrap(), test);
    });
    assert_eq!([run.access("x"), run.sources("x")], ["read wrote created", "a"]);
    assert!(run.access("y").contains("wrote"));
    assert_eq!(written_in_second(&run), ["y"]);
}

/// Runs `act` in a child that has the given pid, which must be free.
fn with_pid(pid: i32, act: impl FnOnce()) {
    let arguments = [0, 0, 0, 0, libc::SIGCHLD as u64, 0, 0, 0, &raw const pid as u64, 1];
    match call!(SYS_clone3, arguments.as_ptr(), size_of_val(&arguments)) {
        0 => {
            act();
            unsafe { libc::_exit(0) }
        }
        child => join(child as i32),
    }
}

#[test]
fn a_reused_pid_is_another_process_inside_the_tree_and_out() {
    let reuse = |workspace: PathBuf| {
        let (pid, theirs) =
            (fs::read_to_string(workspace.join("pid")).unwrap().parse().unwrap(), text(workspace.join("theirs")));
        with_pid(pid, || _ = call!(SYS_openat, CWD, theirs, libc::O_CREAT | libc::O_WRONLY, 0o600));
    };
    let run = play_beside(reuse, || {
        let first = spawn(|| fs::write("x", fs::read("a").unwrap()).unwrap());
        join(first);
        with_pid(first, || fs::write("y", "fresh").unwrap());
        fs::write("pid", first.to_string()).unwrap();
        outsiders_turn();
    });
    assert_eq!(run.writer("x").pid, run.writer("y").pid);
    assert_eq!([run.sources("y"), run.access("theirs"), run.changed_outside()], ["", "", "theirs"]);
}
