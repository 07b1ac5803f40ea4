//! A project with one test, and a user who exists only in a private mount namespace.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const USER: u32 = 54325;
const TEST: &str = "import unittest, calc\nclass T(unittest.TestCase):\n  def test(self): assert calc.add(1, 2) == 3\n";

/// `$0` is the scratch folder. What is bound at `/run` keeps its own name, which must say that it does not last.
const ENTER: &str = r#"set -e
for file in passwd group subuid subgid; do mount --bind "$0/etc/$file" /etc/$file; done
mount --bind "$0/tmp" /run
exec setpriv --reuid=tester --regid=tester --init-groups --inh-caps=+bpf,+perfmon --ambient-caps=+bpf,+perfmon "$@""#;

pub struct Project {
    _folder: TempDir,
    top: PathBuf,
}

impl Project {
    pub fn new() -> Self {
        assert!(nix::unistd::geteuid().is_root(), "this test loads probes, so it needs root: run scripts/test");
        let folder = tempfile::tempdir().unwrap();
        let project = Self { top: folder.path().canonicalize().unwrap(), _folder: folder };
        let home = project.path("home");
        project
            .put("etc/passwd", &format!("root:*:0:0::/:/bin/sh\ntester:*:{USER}:{USER}::{}:/bin/sh\n", home.display()));
        project.put("etc/group", &format!("root:*:0:\ntester:*:{USER}:\n"));
        project.put("etc/subuid", "tester:300000:65536\n").put("etc/subgid", "tester:300000:65536\n");
        project.put("home/work/calc.py", "def add(a, b):\n    return a + b\n").put("home/work/test_calc.py", TEST);
        project.put("home/work/README.md", "Adds.\n").put("home/tests.jsonl", r#"{"kind": "tests"}"#);
        // Copied by another process: a descriptor that one of our forks still held would make `exec` fail.
        let script = format!(
            r#"mkdir -p bin tmp/user/{USER}; cp "$0" bin; chmod -R a+rX .; chown -R {USER}:{USER} home tmp/user/{USER}"#
        );
        let mut prepare = Command::new("sh");
        prepare.args(["-ec", &script, env!("CARGO_BIN_EXE_provtrace")]).current_dir(&project.top);
        assert!(prepare.status().unwrap().success());
        project
    }

    pub fn path(&self, inner: impl AsRef<Path>) -> PathBuf {
        self.top.join(inner)
    }

    pub fn put(&self, path: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
        self
    }

    /// As the user, in the workspace.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-c", ENTER]).arg(&self.top).args(words);
        command.current_dir(self.path("home/work")).stdin(Stdio::null()).env_clear();
        command.env("HOME", self.path("home")).env("XDG_RUNTIME_DIR", format!("/run/user/{USER}"));
        command.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        command
    }

    pub fn succeed(&self, words: &[&str]) {
        let done = self.command(words).output().unwrap();
        assert!(done.status.success(), "{words:?}: {}", String::from_utf8_lossy(&done.stderr));
    }

    /// What `check` says of "the tests pass" after a script.
    fn judge(&self, script: &str) -> Value {
        self.succeed(&["provtrace", "run", "--", "sh", "-ec", script]);
        let check = ["provtrace", "check", "--claims", "../tests.jsonl", "--format", "json"];
        serde_json::from_slice(&self.command(&check).output().unwrap().stdout).unwrap()
    }

    /// `expected` is a result, a level and a reason.
    #[track_caller]
    pub fn expect(&self, script: &str, expected: &str) -> Value {
        let answer = self.judge(script);
        let found = ["result", "level", "reason"].map(|key| answer["claims"][0][key].as_str().unwrap());
        assert_eq!(found.join(" "), expected, "{script}: {answer:#}");
        answer
    }
}
