//! Whatever befalls the recording, the command goes on and the record admits it.

use std::fs;
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use procfs::process::{Process, all_processes};

use crate::stage::{Stage, Way, stderr, wait_for, wait_until};

const PATIENT: &str = "exec $RUN sh -c 'touch began; until [ -e go ]; do sleep 0.01; done; echo done > out; exit 5'";

fn child_named(parent: u32, name: &str) -> Pid {
    let mut stats = all_processes().unwrap().flatten().filter_map(|process| process.stat().ok());
    Pid::from_raw(stats.find(|stat| stat.ppid == parent as i32 && stat.comm == name).expect(name).pid)
}

#[test]
fn a_killed_helper_costs_only_the_record() {
    for (helper, message) in [("provtrace-drain", "recording stopped early"), ("provtrace-files", "no verdict")] {
        let stage = Stage::new(Way::Root);
        let job = stage.command(&["sh", "-c", PATIENT]).stderr(Stdio::piped()).spawn().unwrap();
        wait_for(&stage.project.join("began"));
        kill(child_named(job.id(), helper), Signal::SIGKILL).unwrap();
        fs::write(stage.project.join("go"), "").unwrap();
        let done = job.wait_with_output().unwrap();
        assert_eq!(done.status.code(), Some(5));
        assert!(stderr(&done).contains(message), "{}", stderr(&done));
        assert_eq!(stage.ask("ps")["complete"], false, "{helper}");
    }
}

#[test]
fn killing_provtrace_spares_the_command_and_ends_the_helpers() {
    let stage = Stage::new(Way::Root);
    let mut job = stage.command(&["sh", "-c", PATIENT]).spawn().unwrap();
    wait_for(&stage.project.join("began"));
    let helpers = ["provtrace-drain", "provtrace-files", "signal-witness"].map(|name| child_named(job.id(), name));
    job.kill().and_then(|()| job.wait()).unwrap();
    let is_gone =
        |pid: &Pid| Process::new(pid.as_raw()).and_then(|found| found.stat()).map_or(true, |stat| stat.state == 'Z');
    wait_until("the helpers have ended", || helpers.iter().all(is_gone));
    fs::write(stage.project.join("go"), "").unwrap();
    wait_for(&stage.project.join("out"));
    assert_eq!(stage.ask("ps")["complete"], false);
}

#[test]
fn a_full_disk_costs_only_the_record() {
    let stage = Stage::new(Way::Root);
    let script = "mount -t tmpfs -o size=8k none ../small
        provtrace run -o ../small/r -- sh -c 'for i in $(seq 3000); do echo > f$i; done; exit 5'
        echo $?; cp ../small/r ../r";
    fs::create_dir(stage.home.join("small")).unwrap();
    let done = stage.command(&["unshare", "--mount", "sh", "-c", script]).output().unwrap();
    assert_eq!(done.stdout, b"5\n");
    assert!(stderr(&done).contains("No space left on device"), "{}", stderr(&done));
    assert!(stage.project.join("f3000").exists());
    assert_eq!(stage.ask("ps ../r")["complete"], false);
}

#[test]
fn without_the_kernels_leave_the_command_is_not_run_and_an_old_record_is_kept() {
    let stage = Stage::new(Way::Root);
    stage.printed("provtrace run -o ../r -- true");
    let before = fs::read(stage.home.join("r")).unwrap();
    let done = stage.shell("setpriv --bounding-set=-all provtrace run -o ../r -- touch ran");
    assert_eq!(done.status.code(), Some(125), "{}", stderr(&done));
    assert!(!stage.project.join("ran").exists());
    assert_eq!(fs::read(stage.home.join("r")).unwrap(), before);
}
