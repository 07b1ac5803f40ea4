//! The binary that is measured, and a folder to measure it in.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub struct Provtrace {
    pub binary: PathBuf,
}

/// A workspace outside git, with room beside it.
pub struct Scratch {
    folder: tempfile::TempDir,
    pub project: PathBuf,
    pub record: PathBuf,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let (project, record) = (folder.path().join("project"), folder.path().join("record"));
        std::fs::create_dir(&project)?;
        Ok(Self { folder, project, record })
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).stdin(Stdio::null()).env_remove("SUDO_UID").env_remove("PROVTRACE_RECORD");
        // cargo sets it for this program, and every other would search its folders in vain as it starts.
        command.env_remove("LD_LIBRARY_PATH");
        command.env("XDG_STATE_HOME", self.folder.path()).env("CHECKOUT", crate::root());
        command
    }

    pub fn shell(&self, script: &str) -> Result<()> {
        crate::command::output(self.command("sh").args(["-ec", script])).map(drop)
    }
}

impl Provtrace {
    /// Lacks only the command to record.
    pub fn run(&self, scratch: &Scratch) -> Command {
        self.run_with(scratch, &[])
    }

    pub fn run_with(&self, scratch: &Scratch, options: &[&str]) -> Command {
        let mut run = scratch.command(&self.binary);
        run.arg("run").args(options).arg("-o").arg(&scratch.record).arg("--").env("PROVTRACE", &self.binary);
        run
    }

    /// Milliseconds, and the peak of resident memory in MB, of a command on the record.
    pub fn cost(&self, scratch: &Scratch, words: &[&str], exit_codes: &[i32]) -> Result<[f64; 2]> {
        let began = Instant::now();
        let pid = scratch.command(&self.binary).args(words).arg(&scratch.record).stdout(Stdio::null()).spawn()?.id();
        let mut status = 0;
        // SAFETY: all zeroes are a valid `rusage`, and the pointers outlive the call.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::wait4(pid as i32, &mut status, 0, &mut usage);
            usage
        };
        ensure!(libc::WIFEXITED(status) && exit_codes.contains(&libc::WEXITSTATUS(status)), "{words:?} gave {status}");
        Ok([began.elapsed().as_secs_f64() * 1e3, usage.ru_maxrss as f64 * 1024.0 / 1e6])
    }

    /// The number of events in the record, which must be complete and hold at least `least`.
    pub fn events(&self, scratch: &Scratch, least: u64) -> Result<u64> {
        let done = scratch.command(&self.binary).arg("verify").arg(&scratch.record).arg("--format=json").output()?;
        let answer: Value = serde_json::from_slice(&done.stdout).context("`provtrace verify` gave no answer")?;
        ensure!(answer["complete"] == true, "the record is incomplete: {}", answer["gaps"]);
        let events = answer["events"].as_u64().unwrap_or(0);
        ensure!(events >= least, "the record holds {events} events, and the work makes at least {least}");
        Ok(events)
    }
}
