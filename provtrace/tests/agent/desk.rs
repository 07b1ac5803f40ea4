//! One user's home and project, across several sessions.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use super::*;

pub struct Desk {
    folder: tempfile::TempDir,
    paths: [PathBuf; 4],
}

impl Desk {
    pub fn new() -> Self {
        let (folder, paths) = lay_out("");
        fs::create_dir_all(folder.path().join("project.run/home")).unwrap();
        let mut chown = Command::new("chown");
        chown.args(["-R", &format!("{USER}:{USER}"), "project", "project.run"]).current_dir(&folder);
        assert!(chown.status().unwrap().success());
        Self { folder, paths }
    }

    /// What the client and its wrapper printed on standard error.
    pub fn play(&self, client: &str, is_recorded: bool, flags: &[&str], replies: Value) -> String {
        let [project, script, _, binary] = &self.paths;
        fs::write(script, json!({"prompt": "Do the task.", "threads": {"main": replies}}).to_string()).unwrap();
        let _ = fs::remove_file(self.folder.path().join("project.run/requests.jsonl"));
        let ran = agent(client, script, project)
            .args(flags)
            .envs(is_recorded.then(|| ("WRAP", format!("{} run --", binary.display()))))
            .status();
        let stderr = self.log("stderr.txt");
        assert!(ran.unwrap().success(), "{stderr}");
        stderr
    }

    /// One session of Claude Code through `editor.py`, with no wrapper. Gives what the user's commands printed.
    pub fn converse(&self, steps: &[&str], replies: Value) -> String {
        let [project, script, ..] = &self.paths;
        fs::write(script, json!({"prompt": "", "threads": {"main": replies}}).to_string()).unwrap();
        fs::write(self.folder.path().join("editor.py"), include_str!("editor.py")).unwrap();
        let steps = shlex::try_join(steps.iter().copied()).unwrap();
        let line =
            format!(r#"exec setpriv --reuid {USER} --regid {USER} --clear-groups python3 ../editor.py "$1" {steps}"#);
        fs::write(self.folder.path().join("editor"), format!("unset SUDO_UID SUDO_GID; {line}")).unwrap();
        let ran = agent("claude", script, project).env("WRAP", "bash ../editor").status();
        assert!(ran.unwrap().success(), "{}", self.log("stderr.txt"));
        self.log("stderr.txt")
    }

    /// One of the files that `run_agent.sh` leaves.
    pub fn log(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join("project.run").join(name)).unwrap()
    }

    pub fn give_capabilities(&self) {
        assert!(Command::new("setcap").arg("cap_bpf,cap_perfmon=p").arg(&self.paths[3]).status().unwrap().success());
    }

    pub fn ask(&self, line: &str) -> (Option<i32>, String) {
        let ([project, .., binary], home) = (&self.paths, self.folder.path().join("project.run/home"));
        let mut command = Command::new(binary);
        command.args(line.split(' ')).current_dir(project).env_clear().env("HOME", home).env("PATH", "/usr/bin:/bin");
        let done = command.uid(USER.parse().unwrap()).gid(USER.parse().unwrap()).output().unwrap();
        (done.status.code(), String::from_utf8(done.stdout).unwrap())
    }

    pub fn answer(&self, line: &str) -> Value {
        serde_json::from_str(&self.ask(&format!("{line} --format json")).1).unwrap()
    }
}
