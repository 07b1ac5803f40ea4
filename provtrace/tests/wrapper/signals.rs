//! Statuses and signals, with no terminal.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::stage::{Stage, THROUGH_SUDO, Way, stderr};

/// Prints each signal that it gets, until SIGUSR2. Real-time signals queue, so a doubled one cannot hide.
const LISTENER: &str = r"
import signal
heard = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR2, 40}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print('ready', flush=True)
while (number := signal.sigwait(heard)) != signal.SIGUSR2:
    print(int(number), flush=True)
print('more' if signal.sigtimedwait(heard, 0.2) else 'no more')
";

#[test]
fn the_status_is_the_commands() {
    for way in THROUGH_SUDO.into_iter().chain([Way::Root, Way::Ptrace]) {
        let stage = Stage::new(way);
        assert_eq!(stage.shell("exec $RUN sh -c 'exit 7'").status.code(), Some(7), "{way:?}");
        assert_eq!(stage.shell("exec $RUN sh -c 'kill -TERM $$'").status.signal(), Some(15), "{way:?}");
        assert_eq!(stage.ask("list")["records"][0]["signal"], 15);
    }
    let stage = Stage::new(Way::Root);
    assert_eq!(stage.shell("exec $RUN sh -c 'kill -KILL $$'").status.signal(), Some(9));
    assert_eq!(stage.shell("exec env --ignore-signal=CHLD $RUN false").status.code(), Some(1));
}

#[test]
fn a_command_that_cannot_run_exits_as_in_a_shell_and_leaves_no_record() {
    let stage = Stage::new(Way::Sudo { use_pty: true });
    stage.printed("touch plain; mkdir -m 0 ~/shut; echo 'exit 3' > bare; chmod +x bare");
    for (command, code) in [("absent", 127), ("./absent", 127), ("./plain", 126), ("/tmp", 126)] {
        let done = stage.shell(&format!("PATH=~/shut:$PATH; $RUN {command}"));
        assert_eq!(done.status.code(), Some(code), "{command}");
        assert!(stderr(&done).contains(&format!("provtrace: {command}: ")), "{}", stderr(&done));
    }
    assert_eq!(stage.ask("list")["records"], serde_json::json!([]));
    assert_eq!(stage.shell("$RUN ./bare").status.code(), Some(3));
}

#[test]
fn each_signal_arrives_once_whether_sent_to_provtrace_or_its_group() {
    for way in THROUGH_SUDO.into_iter().chain([Way::Root, Way::Ptrace]) {
        let stage = Stage::new(way);
        fs::write(stage.project.join("listener.py"), LISTENER).unwrap();
        let mut command = stage.command(&["sh", "-c", "exec $RUN python3 listener.py"]);
        let mut job = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let pid = Pid::from_raw(job.id() as i32);
        let mut lines = BufReader::new(job.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "ready");
        for signal in [Signal::SIGTERM, Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM] {
            kill(pid, signal).unwrap();
            assert_eq!(lines.next().unwrap(), (signal as i32).to_string(), "{way:?}");
        }
        // What sudo makes of a signal to its own group is sudo's affair.
        if matches!(way, Way::Root | Way::Ptrace) {
            for _ in 0..20 {
                // SAFETY: the call takes no pointers.
                unsafe { libc::killpg(pid.as_raw(), 40) };
                assert_eq!(lines.next().unwrap(), "40");
            }
            killpg(pid, Signal::SIGINT).unwrap();
            assert_eq!(lines.next().unwrap(), "2");
        }
        kill(pid, Signal::SIGUSR2).unwrap();
        assert_eq!(lines.collect::<Vec<_>>(), ["no more"], "{way:?}");
        assert!(job.wait().unwrap().success());
        assert_eq!(stage.ask("ps")["complete"], true);
    }
}

#[test]
fn a_command_stopped_and_woken_from_outside_is_still_awaited() {
    let script = "(until grep -qi '^State:.t' /proc/$$/status; do sleep 0.01; done; sleep 0.1; kill -CONT $$) &
        kill -STOP $$; exit 4";
    for way in [Way::Root, Way::Ptrace] {
        let done = Stage::new(way).shell(&format!("setsid -w $RUN sh -c '{}'", script.replace('\'', "\"")));
        assert_eq!(done.status.code(), Some(4), "{way:?}");
    }
}

#[test]
fn a_reader_sees_the_command_close_its_output() {
    let wait = "exec >&- 3>&-; timeout 60 sh -c \"until [ -e seen ]; do sleep 0.01; done\"";
    for way in [Way::Root, Way::Ptrace] {
        Stage::new(way).printed(&format!("set -o pipefail; $RUN sh -c '{wait}' 3>&1 | (cat; touch seen)"));
    }
}

#[test]
fn survivors_are_listed_and_left_alone() {
    let stage = Stage::new(Way::Root);
    let done = stage.shell("$RUN sh -c 'sleep 600 >&- 2>&- & echo $!'");
    let survivor = String::from_utf8_lossy(&done.stdout).trim().to_owned();
    kill(Pid::from_raw(survivor.parse().unwrap()), Signal::SIGKILL).expect("it is still running");
    let message = stderr(&done);
    assert!(["outlived", &survivor, "sleep 600"].iter().all(|words| message.contains(words)), "{message}");
}
