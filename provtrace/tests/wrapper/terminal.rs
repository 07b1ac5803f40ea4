//! A full-screen program under an interactive shell, on a real pseudo-terminal.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Child;

use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::pty::{PtyMaster, Winsize, grantpt, posix_openpt, ptsname_r, unlockpt};

use crate::stage::{PATIENCE, Stage, Way, wait_for, wait_until};

/// Reports signals and obeys lines. `suspend` is how programs in raw mode answer Ctrl-Z.
const PROGRAM: &str = r"
import os, select, signal, sys, time
interrupts = 0
def say(text): os.write(1, f'<{text}>\n'.encode())
def interrupted(*_):
    global interrupts
    interrupts += 1
    say(f'interrupt {interrupts}')
signal.signal(signal.SIGINT, interrupted)
signal.signal(signal.SIGCONT, lambda *_: say('continued'))
signal.signal(signal.SIGWINCH, lambda *_: say(f'columns {os.get_terminal_size().columns}'))
signal.signal(signal.SIGHUP, lambda *_: (open('hung-up', 'w'), os._exit(1)))
# When its terminal goes, sudo follows SIGHUP with SIGTERM at once.
signal.signal(signal.SIGTERM, signal.SIG_IGN)
say('ready')
while True:
    # Python runs a handler only between calls, so none may block for long.
    if not select.select([0], [], [], 0.05)[0]: continue
    try: line = os.read(0, 99).decode().strip()
    except OSError: line = ''
    if line == 'count': say(f'{interrupts} in all')
    elif line == 'suspend': os.kill(0, signal.SIGSTOP)
    elif line == 'quit': sys.exit(9)
    elif not line: time.sleep(0.05)
";

struct Terminal {
    master: PtyMaster,
    shell: Child,
    unread: String,
}

impl Terminal {
    /// Starts a shell, and in it the program under provtrace.
    fn running_program(stage: &Stage) -> Self {
        fs::write(stage.project.join("program.py"), PROGRAM).unwrap();
        let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname_r(&master).unwrap();
        let slave = || File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(&name).unwrap();
        let mut command = stage.command(&["setsid", "--ctty", "bash", "--norc", "--noediting", "-i"]);
        let shell = command.env("PS1", "<prompt>").stdin(slave()).stdout(slave()).stderr(slave()).spawn().unwrap();
        let mut terminal = Self { master, shell, unread: String::new() };
        terminal.expect("<prompt>");
        terminal.answer("$RUN python3 program.py\n", "<ready>");
        terminal
    }

    fn answer(&mut self, keys: &str, wanted: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
        self.expect(wanted);
    }

    fn expect(&mut self, wanted: &str) {
        while !self.unread.contains(wanted) {
            let mut watched = [PollFd::new(self.master.as_fd(), PollFlags::POLLIN)];
            let is_ready = poll(&mut watched, PollTimeout::try_from(PATIENCE).unwrap()).unwrap() > 0;
            let mut bytes = [0; 4096];
            let count = if is_ready { self.master.read(&mut bytes).unwrap_or(0) } else { 0 };
            assert!(count > 0, "wanted {wanted:?}, but the terminal shows {:?}", self.unread);
            self.unread += &String::from_utf8_lossy(&bytes[..count]);
        }
        self.unread = self.unread.split_once(wanted).unwrap().1.to_owned();
    }

    fn resize(&self, columns: u16) {
        let size = Winsize { ws_row: 30, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: the request takes a pointer to a `winsize`.
        assert_eq!(unsafe { libc::ioctl(self.master.as_raw_fd(), libc::TIOCSWINSZ, &size) }, 0);
    }

    fn hang_up(mut self) {
        drop(self.master);
        self.shell.wait().unwrap();
    }
}

fn behaves_as_if_unwrapped(way: Way) {
    let stage = Stage::new(way);
    let mut terminal = Terminal::running_program(&stage);
    terminal.answer("\x03", "<interrupt 1>");
    terminal.answer("\x03", "<interrupt 2>");
    terminal.resize(111);
    terminal.expect("<columns 111>");
    for stop in ["\x1a", "suspend\n", "\x1a"] {
        terminal.answer(stop, "Stopped");
        terminal.expect("<prompt>");
        terminal.answer("fg\n", "<continued>");
        terminal.answer("count\n", "<2 in all>");
        // sudo passes the SIGCONT on a second time, and no person types the next Ctrl-Z before it has.
        std::thread::sleep(std::time::Duration::from_millis(500));
    }
    terminal.answer("quit\n", "Record: ");
    terminal.expect("<prompt>");
    terminal.answer("echo \"<status $?>\"\n", "<status 9>");
    assert_eq!(stage.ask("ps")["complete"], true);

    terminal.answer("$RUN python3 program.py\n", "<ready>");
    terminal.hang_up();
    wait_for(&stage.project.join("hung-up"));
    wait_until("the record has its end", || stage.ask("list")["records"][0]["exit_code"] == 1);
}

#[test]
fn as_root() {
    behaves_as_if_unwrapped(Way::Root);
}

#[test]
fn under_sudo_with_its_own_pty() {
    behaves_as_if_unwrapped(Way::Sudo { use_pty: true });
}

#[test]
fn under_sudo_on_the_users_terminal() {
    behaves_as_if_unwrapped(Way::Sudo { use_pty: false });
}

#[test]
fn calling_sudo_itself() {
    behaves_as_if_unwrapped(Way::Unaided { use_pty: true });
}

#[test]
fn under_ptrace() {
    behaves_as_if_unwrapped(Way::Ptrace);
}
