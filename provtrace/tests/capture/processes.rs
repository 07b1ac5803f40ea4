//! Who is in the tree, what each ran, and how each ended.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs, thread};

use provtrace::graph::Process;
use provtrace::record::Status;

use crate::stage::{Played, binary, play, play_on};
use crate::sys::*;

/// A program that every machine has: `provtrace` itself, which exits 2 on these arguments.
fn program(marker: &str) -> Command {
    let mut command = Command::new(binary());
    command.arg(marker).stderr(std::process::Stdio::null());
    command
}

#[track_caller]
fn marked<'a>(run: &'a Played, marker: &str) -> &'a Process {
    let mut found =
        run.graph.processes().map(|(_, process)| process).filter(|it| it.image.argv.iter().any(|word| word == marker));
    let process = found.next().expect("it was recorded");
    assert!(found.next().is_none(), "a fork and its exec are one row");
    process
}

#[test]
fn exec_gives_arguments_folder_and_status_but_no_secrets() {
    let long = "x".repeat(100_000);
    let run = play(|| {
        fs::create_dir("d").unwrap();
        let mut command = program("marker");
        command.args(["", &long, "--password", "hunter2"]).current_dir("d");
        command.env("API_KEY", "hunter2").env("CODEX_TOOL_CALL_ID", "call-1").status().unwrap();
    });
    let process = marked(&run, "marker");
    assert_eq!(process.image.argv[1..], ["marker", "", &long, "--password", "***"]);
    assert_eq!((&process.image.cwd, process.image.argv_cut), (&run.workspace.join("d"), false));
    assert_eq!((&process.image.exe, process.status), (&binary().canonicalize().unwrap(), Some(Status::Exited(2))));
    assert!(process.image.environment.contains(&("CODEX_TOOL_CALL_ID".into(), "call-1".into())));
    run.record.events(|event| assert!(!format!("{event:?}").contains("hunter2"))).unwrap();
}

#[test]
fn arguments_past_the_limit_are_marked_as_cut() {
    let run = play(|| _ = program("marker").args(vec!["x".repeat(100_000); 3]).status().unwrap());
    assert!(marked(&run, "marker").image.argv_cut);
}

#[test]
fn a_script_is_executed_through_a_link() {
    let run = play_on(
        |stage| {
            stage.file("job", &format!("#!{} marker\n", binary().display())).link("bin", "job");
            fs::set_permissions(stage.workspace.join("job"), fs::Permissions::from_mode(0o755)).unwrap();
        },
        || _ = Command::new("./bin").output().unwrap(),
    )
    .complete();
    assert_eq!(run.access("job"), "executed");
    assert_eq!(marked(&run, "marker").image.script, Some(run.workspace.join("job")));
}

#[test]
fn an_interpreter_that_is_a_script_is_executed_and_an_argument_is_not() {
    let run = play(|| {
        let here = env::current_dir().unwrap();
        std::os::unix::fs::symlink("inner", "link").unwrap();
        for (name, line) in [
            ("job", format!("{}/middle a", here.display())),
            ("middle", " link".to_owned()),
            ("inner", "/bin/cat -u".to_owned()),
            ("shower", "/bin/cat shown".to_owned()),
            ("shown", "/bin/cat".to_owned()),
        ] {
            fs::write(name, format!("#!{line}\n")).unwrap();
            fs::set_permissions(name, fs::Permissions::from_mode(0o755)).unwrap();
        }
        assert!(Command::new("./job").arg("b").output().unwrap().status.success());
        assert!(Command::new("./shower").output().unwrap().status.success());
    });
    let executed =
        ["job", "middle", "inner", "shower", "shown", "a", "b"].map(|it| run.access(it).contains("executed"));
    assert_eq!(executed, [true, true, true, true, false, false, false]);
    assert_eq!(marked(&run, "./job").image.script, Some(run.workspace.join("job")));
}

#[test]
fn a_program_in_memory_carries_its_lineage() {
    let run = play(|| {
        let memory = call!(SYS_memfd_create, text("tool"), 0);
        apart(|| {
            fs::write(format!("/proc/self/fd/{memory}"), [fs::read(binary()).unwrap(), fs::read("a").unwrap()].concat())
                .unwrap()
        });
        let out = fs::File::create("out").unwrap();
        Command::new(format!("/proc/self/fd/{memory}")).arg("--version").stdout(out).status().unwrap();
    });
    assert_eq!(run.sources("out"), "a");
}

#[test]
fn exec_from_a_second_thread_stays_in_the_tree() {
    let run = play(|| {
        let child = spawn(|| {
            thread::spawn(|| program("marker").exec());
            pause(60_000);
        });
        assert_eq!(status_of(child), 2);
    });
    assert_eq!(marked(&run, "marker").status, Some(Status::Exited(2)));
}

#[test]
fn a_process_ends_once_with_its_last_thread() {
    let run = play(|| {
        let child = spawn(|| {
            for _ in 0..8 {
                thread::spawn(|| pause(60_000));
            }
            thread::spawn(|| {
                pause(100);
                fs::write("out", "x").unwrap();
                call!(SYS_exit_group, 7);
            });
            call!(SYS_exit, 3);
        });
        assert_eq!(status_of(child), 7);
    });
    assert_eq!(run.writer("out").status, Some(Status::Exited(7)));
    assert_eq!(run.graph.processes().count(), 3);
}

#[test]
fn a_death_by_signal_is_recorded() {
    let run = play(|| {
        status_of(spawn(|| {
            fs::write("out", "x").unwrap();
            call!(SYS_kill, std::process::id(), libc::SIGKILL);
        }));
    });
    assert_eq!(run.writer("out").status, Some(Status::Killed(9)));
}

#[test]
fn an_orphan_keeps_its_true_parent() {
    let run = play(|| {
        apart(|| {
            fs::write("parent", "x").unwrap();
            spawn(|| {
                call!(SYS_setsid);
                pause(100);
                fs::write("tmp", fs::read("a").unwrap()).unwrap();
                fs::rename("tmp", "out").unwrap();
            });
        });
        wait_for("out");
    });
    assert_eq!(run.graph[run.writer("out").parent.unwrap()].pid, run.writer("parent").pid);
    assert_eq!(run.sources("out"), "a");
}

#[test]
fn pids_are_the_ones_that_the_user_sees() {
    let run = play(|| fs::write("out", std::process::id().to_string()).unwrap());
    assert_eq!(run.writer("out").pid.to_string(), fs::read_to_string(run.workspace.join("out")).unwrap());
}

#[test]
fn preempted_processes_never_mix_their_paths() {
    let folder = |process: usize| format!("{process}/").repeat(12);
    let crowd = || {
        call!(SYS_sched_setaffinity, 0, 8, [1_u64].as_ptr());
        thread::spawn(|| {
            loop {
                thread::sleep(std::time::Duration::from_micros(100))
            }
        });
        let work = |process| {
            fs::create_dir_all(folder(process)).unwrap();
            env::set_current_dir(folder(process)).unwrap();
            (0..20).for_each(|file| fs::write(format!("{process}-{file}"), "x").unwrap());
        };
        (0..32).map(|process| spawn(|| work(process))).collect::<Vec<_>>().into_iter().for_each(join);
    };
    let run = play_on(|_| (), crowd);
    let written = run
        .graph
        .paths()
        .filter(|(_, it)| run.access(&it.path) == "wrote created" && it.path.starts_with(&run.workspace));
    let mut written: Vec<_> = written.map(|(_, it)| it.path.to_path_buf()).collect();
    let mut wanted: Vec<_> =
        (0..640).map(|n| run.workspace.join(folder(n / 20)).join(format!("{}-{}", n / 20, n % 20))).collect();
    written.sort();
    wanted.sort();
    // So many can lie preempted in every copy of a probe, on a kernel that then skips it.
    if run.gap_kinds().contains(&"program_skipped") {
        assert!(written.len() > 100 && written.iter().all(|path| wanted.contains(path)), "{written:?}");
    } else {
        assert_eq!(written, wanted);
        assert_eq!(run.complete().changed_outside(), "");
    }
}
