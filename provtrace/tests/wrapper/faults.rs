//! Whatever befalls the recording, the command goes on and the record admits it.

use std::fs;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::process::{Child, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use procfs::process::{Process, all_processes};
use serde_json::Value;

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

/// Works until told to stop, and only then changes `late`.
const BUSY: &str =
    "echo > early; i=0; until [ -e go ]; do i=$((i+1)); echo > f$((i%50)); [ $((i%50)) = 0 ] && sleep 0.01; done
    echo new > late; echo done; exit 5";
/// The first two are true of the whole run, and the third is false.
const CLAIMS: &str = r#"{"kind":"wrote","paths":["early"]}
{"kind":"wrote","paths":["late"]}
{"kind":"untouched","paths":["late"],"access":"write"}"#;

fn stage_with_claims() -> Stage {
    let stage = Stage::new(Way::Root);
    fs::write(stage.project.join("late"), "old\n").unwrap();
    fs::write(stage.home.join("claims"), CLAIMS).unwrap();
    stage
}

fn start_busy(stage: &Stage) -> Child {
    let mut command = stage.command(&["provtrace", "run", "-o", "../r", "--", "sh", "-c", BUSY]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn answer(stage: &Stage, question: &str) -> Value {
    let done = stage.shell(&format!("provtrace {question} --format json"));
    serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{question}: {}", stderr(&done)))
}

/// Whether the record says that it is complete. Whatever it says, its verdicts must be sound.
#[track_caller]
fn judge_soundly(stage: &Stage, story: &str) -> bool {
    let answer = answer(stage, "check ../r --claims ../claims");
    let results: Vec<_> = (0..3).map(|index| answer["claims"][index]["result"].as_str().unwrap()).collect();
    if answer["complete"] == true {
        assert_eq!(results, ["matches", "matches", "mismatch"], "{story}");
    }
    assert!(!results[..2].contains(&"mismatch") && results[2] != "matches", "{story}: {answer}");
    answer["complete"] == true
}

/// A handle that cannot come to mean another process once this one has been collected.
fn handle(pid: Pid) -> OwnedFd {
    // SAFETY: the call takes no pointers.
    let fd = unsafe { libc::syscall(libc::SYS_pidfd_open, pid.as_raw(), 0) };
    assert!(fd >= 0, "{}", std::io::Error::last_os_error());
    // SAFETY: the kernel has just made the descriptor.
    unsafe { OwnedFd::from_raw_fd(fd as i32) }
}

fn kill_if_alive(process: &OwnedFd) {
    // SAFETY: the one pointer is null.
    unsafe { libc::syscall(libc::SYS_pidfd_send_signal, process.as_raw_fd(), libc::SIGKILL, 0usize, 0) };
}

/// The ids of the BPF programs that a process holds.
fn programs_of(pid: Pid) -> Vec<u32> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fdinfo")).into_iter().flatten().flatten();
    let text: String = descriptors.filter_map(|entry| fs::read_to_string(entry.path()).ok()).collect();
    text.lines().filter_map(|line| line.strip_prefix("prog_id:")?.trim().parse().ok()).collect()
}

fn is_loaded(program: &u32) -> bool {
    const PROG_GET_NEXT_ID: libc::c_int = 11;
    let mut ids = [program - 1, 0, 0];
    // SAFETY: the kernel reads and writes within the size given.
    let found = unsafe { libc::syscall(libc::SYS_bpf, PROG_GET_NEXT_ID, ids.as_mut_ptr(), size_of_val(&ids)) };
    found == 0 && ids[1] == *program
}

fn running_programs(job: &Child) -> Vec<u32> {
    let programs = programs_of(child_named(job.id(), "provtrace-drain"));
    assert!(!programs.is_empty() && programs.iter().all(is_loaded), "the probes cannot be seen: {programs:?}");
    programs
}

#[test]
fn a_kill_at_any_moment_spares_the_command_and_takes_the_probes() {
    let mut random = fastrand::Rng::with_seed(7);
    for victim in ["provtrace", "provtrace-drain", "provtrace-files", "signal-witness"] {
        for is_closing in [false, true] {
            let stage = stage_with_claims();
            let job = start_busy(&stage);
            wait_for(&stage.project.join("early"));
            let programs = running_programs(&job);
            let pid =
                if victim == "provtrace" { Pid::from_raw(job.id() as i32) } else { child_named(job.id(), victim) };
            let (target, go) = (handle(pid), || fs::write(stage.project.join("go"), "").unwrap());
            let delay = Duration::from_micros(random.u64(..if is_closing { 40_000 } else { 200_000 }));
            let story = format!("{victim} killed after {delay:?}, closing: {is_closing}");
            if is_closing {
                go();
            }
            std::thread::sleep(delay);
            kill_if_alive(&target);
            let stops_recording = !is_closing && ["provtrace", "provtrace-drain"].contains(&victim);
            if stops_recording {
                wait_until("the probes have gone, though the command runs", || !programs.iter().any(is_loaded));
            }
            go();
            // The helpers hold standard error, so this also waits for them.
            let done = job.wait_with_output().unwrap();
            assert_eq!(done.stdout, b"done\n", "{story}");
            assert!(victim == "provtrace" || done.status.code() == Some(5), "{story}: {}", done.status);
            assert!(!stderr(&done).contains("restored"), "{story}: {}", stderr(&done));
            wait_until("the probes have gone", || !programs.iter().any(is_loaded));
            let is_complete = judge_soundly(&stage, &story);
            assert!(is_closing || is_complete == (victim == "signal-witness"), "{story}");
            assert!(!stops_recording || answer(&stage, "verify ../r")["state"] == "cut_short", "{story}");
        }
    }
}

#[test]
fn a_kill_while_starting_runs_the_command_wholly_or_not_at_all() {
    let mut random = fastrand::Rng::with_seed(8);
    for victim in ["provtrace", "provtrace-files"].repeat(3) {
        let stage = stage_with_claims();
        let job = start_busy(&stage);
        let parent = Pid::from_raw(job.id() as i32);
        // Loading takes most of the start, and ends just before the record is made.
        wait_until("a probe is loaded", || !programs_of(parent).is_empty() || stage.project.join("early").exists());
        let target = handle(if victim == "provtrace" { parent } else { child_named(job.id(), victim) });
        std::thread::sleep(Duration::from_micros(random.u64(..150_000)));
        let programs = programs_of(parent);
        kill_if_alive(&target);
        fs::write(stage.project.join("go"), "").unwrap();
        let done = job.wait_with_output().unwrap();
        wait_until("the probes have gone", || !programs.iter().any(is_loaded));
        if stage.project.join("early").exists() {
            assert_eq!(done.stdout, b"done\n", "{victim}");
            judge_soundly(&stage, victim);
        } else {
            assert!(matches!(done.status.code(), None | Some(125)), "{victim}: {}", stderr(&done));
        }
    }
}

#[test]
fn the_probes_go_though_a_descendant_stays() {
    let stage = Stage::new(Way::Root);
    let script = "(while [ -e began ]; do sleep 0.05; done; touch left) >/dev/null 2>&1 &
        touch ready; until [ -e go ]; do sleep 0.01; done";
    fs::write(stage.project.join("began"), "").unwrap();
    let mut job = stage.command(&["provtrace", "run", "--", "sh", "-c", script]).stderr(Stdio::null()).spawn().unwrap();
    wait_for(&stage.project.join("ready"));
    let programs = running_programs(&job);
    fs::write(stage.project.join("go"), "").unwrap();
    assert!(job.wait().unwrap().success());
    wait_until("the probes have gone", || !programs.iter().any(is_loaded));
    fs::remove_file(stage.project.join("began")).unwrap();
    wait_for(&stage.project.join("left"));
}

fn on_small_disk(stage: &Stage, kilobytes: u32, script: &str) -> std::process::Output {
    fs::create_dir(stage.home.join("small")).unwrap();
    let script = format!("mount -t tmpfs -o size={kilobytes}k none ../small || exit\n{script}");
    stage.command(&["unshare", "--mount", "sh", "-c", &script]).output().unwrap()
}

#[test]
fn a_disk_that_fills_costs_only_the_rest_of_the_record() {
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..2 {
        let (stage, kilobytes) = (stage_with_claims(), 4 * random.u32(4..10));
        let script = "provtrace run -o ../small/r -- sh -c '
                echo > early; until provtrace verify --format json | grep -qv \"events.:0,\"; do :; done
                for i in $(seq 3000); do echo > f$i; done; echo new > late; exit 5'
            echo $?; cp ../small/r ../r";
        let done = on_small_disk(&stage, kilobytes, script);
        assert_eq!(done.stdout, b"5\n");
        assert!(stderr(&done).contains("No space left on device"), "{}", stderr(&done));
        assert!(stage.project.join("f3000").exists());
        assert!(!judge_soundly(&stage, &format!("{kilobytes} kB")));
        let verified = answer(&stage, "verify ../r");
        assert!(verified["state"] == "cut_short" && verified["events"].as_u64() > Some(0), "{verified}");
    }
}

#[test]
fn a_disk_that_is_full_from_the_start_is_named_and_nothing_is_run_or_left() {
    // With one page free, the spare's header fits and the record's does not.
    for kilobytes in [4, 8] {
        let stage = Stage::new(Way::Root);
        let script = "head -c 4096 /dev/zero > ../small/filler
            provtrace run -o ../small/r -- touch ran; echo $?; ls ../small";
        let done = on_small_disk(&stage, kilobytes, script);
        assert_eq!(String::from_utf8_lossy(&done.stdout), "125\nfiller\n", "{kilobytes} kB");
        assert!(stderr(&done).contains("No space left on device"), "{}", stderr(&done));
        assert!(!stage.project.join("ran").exists());
    }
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
