//! A scratch project, and a user who exists only in a private mount namespace.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const USER: u32 = 54322;
pub const EXTRA_GROUP: u32 = 54323;
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Who types the command, and how provtrace comes by its privilege.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Root,
    /// The user types `sudo provtrace`.
    Sudo {
        use_pty: bool,
    },
    /// The user types `provtrace`, which calls sudo.
    Unaided {
        use_pty: bool,
    },
    /// The user types `sudo provtrace`, and has only the sudoers line that docs/security.md gives.
    OnlyProvtrace,
    /// The user may run anything through doas and pkexec.
    OtherElevators,
    Capabilities,
    /// The user has no leave to use sudo.
    Refused,
    /// Nor any need of it: they type `--backend ptrace`.
    Ptrace,
    /// Nor any need of it: the binary has capabilities.
    FileCapabilities,
}

pub const THROUGH_SUDO: [Way; 4] = [
    Way::Sudo { use_pty: true },
    Way::Sudo { use_pty: false },
    Way::Unaided { use_pty: true },
    Way::Unaided { use_pty: false },
];

pub struct Stage {
    _folder: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    top: PathBuf,
    way: Way,
    has_own_pids: bool,
}

impl Stage {
    pub fn new(way: Way) -> Self {
        assert!(nix::unistd::geteuid().is_root(), "this test loads probes, so it needs root: run scripts/test");
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (home, project) = (top.join("home"), top.join("home/project"));
        for folder in [&project, &home.join(".local/bin"), &top.join("bin"), &top.join("etc")] {
            fs::create_dir_all(folder).unwrap();
        }
        // Copied by another process: a descriptor that one of our forks still held would make `exec` fail.
        succeed(Command::new("cp").arg(env!("CARGO_BIN_EXE_provtrace")).arg(top.join("bin")));
        succeed(Command::new("chmod").args(["-R", "a+rX"]).arg(&top));
        let stage = Self { _folder: folder, home, project, top, way, has_own_pids: false };
        if way == Way::FileCapabilities {
            succeed(Command::new("setcap").arg("cap_bpf,cap_perfmon=p").arg(stage.top.join("bin/provtrace")));
        }
        if way != Way::Root {
            stage.write_accounts();
            succeed(Command::new("chown").args(["-R", &format!("{USER}:{USER}")]).arg(&stage.home));
        }
        stage
    }

    /// Each command is the first process of a pid namespace, and so can name no process that it did not start.
    pub fn apart(way: Way) -> Self {
        Self { has_own_pids: true, ..Self::new(way) }
    }

    fn write_accounts(&self) {
        let write = |name: &str, text: String| fs::write(self.top.join("etc").join(name), text).unwrap();
        let (home, bin) = (self.home.display(), self.top.join("bin"));
        write("passwd", format!("root:*:0:0::/root:/bin/sh\ntester:*:{USER}:{USER}::{home}:/bin/sh\n"));
        write("group", format!("root:*:0:\ntester:*:{USER}:\nextra:*:{EXTRA_GROUP}:tester\n"));
        let no_pty = matches!(self.way, Way::Sudo { use_pty: false } | Way::Unaided { use_pty: false });
        let (pty, bin) = (if no_pty { "!use_pty" } else { "use_pty" }, bin.display());
        let allowed = match self.way {
            Way::Refused | Way::Ptrace | Way::FileCapabilities => "SETENV: /usr/bin/true".into(),
            Way::OnlyProvtrace => format!("NOSETENV: {bin}/provtrace"),
            _ => format!("SETENV: {bin}/provtrace, /bin/sh"),
        };
        let defaults = format!("Defaults env_reset, !fqdn, !syslog, {pty}, secure_path=\"{bin}:/usr/bin:/bin\"");
        write("sudoers", format!("{defaults}\nroot ALL=(ALL) ALL\ntester ALL=(root) NOPASSWD:{allowed}\n"));
        for (name, mode) in [("passwd", 0o644), ("group", 0o644), ("sudoers", 0o440)] {
            fs::set_permissions(self.top.join("etc").join(name), fs::Permissions::from_mode(mode)).unwrap();
        }
    }

    /// `words` as this stage's user would run them. `$RUN` holds what they would type before a command.
    pub fn command(&self, words: &[&str]) -> Command {
        self.command_after(&[], words)
    }

    /// As `command`, but `as_root` starts the user's part.
    pub fn command_after(&self, as_root: &[&str], words: &[&str]) -> Command {
        let mut command = Command::new("env");
        if self.has_own_pids {
            command.args(["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]);
        }
        command.args(as_root);
        if self.way != Way::Root {
            command.arg("unshare");
            let bind = r#"for f in passwd group sudoers; do mount --bind "$0/$f" /etc/$f || exit; done; exec "$@""#;
            match self.way {
                Way::OtherElevators => {
                    command.args(["--net", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c"]);
                    command.arg(include_str!("elevators.sh"))
                }
                _ => command.args(["--mount", "sh", "-c", bind]),
            };
            command.arg(self.top.join("etc"));
            command.args(["setpriv", "--reuid=tester", "--regid=tester", "--init-groups"]);
        }
        if self.way == Way::Capabilities {
            command.args(["--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon"]);
        }
        let path = format!("{}/.local/bin:{}/bin:/usr/bin:/bin", self.home.display(), self.top.display());
        let run = match self.way {
            Way::Sudo { .. } | Way::OnlyProvtrace => "sudo provtrace run --",
            Way::Ptrace => "provtrace run --backend ptrace --",
            _ => "provtrace run --",
        };
        command.args(words).current_dir(&self.project).stdin(Stdio::null()).env_clear();
        // SAFETY: the closure makes one system call. It keeps the test runner's descriptors from the command.
        unsafe {
            command.pre_exec(|| {
                libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC);
                Ok(())
            })
        };
        command.env("HOME", &self.home).envs([("PATH", path.as_str()), ("RUN", run), ("TERM", "dumb")]);
        command
    }

    pub fn shell(&self, script: &str) -> Output {
        self.command(&["bash", "-c", script]).output().unwrap()
    }

    /// What a script that must succeed prints.
    pub fn printed(&self, script: &str) -> String {
        let done = self.shell(script);
        assert!(done.status.success(), "{:?}: {script}: {}", self.way, stderr(&done));
        String::from_utf8(done.stdout).unwrap()
    }

    pub fn ask(&self, question: &str) -> Value {
        serde_json::from_str(&self.printed(&format!("provtrace {question} --format json"))).unwrap()
    }

    /// Whether the newest record shows that one file of the project came from another.
    pub fn shows_lineage(&self, output: &str, input: &str) -> bool {
        let why = self.ask(&format!("why {output}"));
        why["sources"]
            .as_array()
            .unwrap()
            .iter()
            .any(|source| source["path"].as_str() == self.project.join(input).to_str())
    }

    pub fn newest_record(&self) -> PathBuf {
        self.ask("list")["records"][0]["path"].as_str().expect("there is a record").into()
    }
}

pub fn stderr(done: &Output) -> String {
    String::from_utf8_lossy(&done.stderr).into_owned()
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn wait_for(file: &Path) {
    wait_until(&format!("{} exists", file.display()), || file.exists());
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}
