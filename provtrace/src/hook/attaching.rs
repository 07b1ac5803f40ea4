//! Has a recorder attach to the client that ran this hook.

use std::io::{BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use nix::poll::{PollFd, PollFlags, poll};
use procfs::process::Process;

use crate::enabling::Behaviour;
use crate::record::Bytes;
use crate::record::attachments::{self, Reservation};
use crate::words::among;

/// The session waits this long at most. A recorder that is later finds nobody listening, and gives up.
const PATIENCE_MS: u16 = 5000;
/// What a client may put between itself and a hook.
const GO_BETWEENS: &str = "sh bash dash zsh ksh mksh ash busybox fish tcsh csh nu env timeout";

/// Does nothing if this process is in a record of the workspace already, as after `/clear`.
pub fn attach(folder: &Path, by_sudo: bool, behaviour: Behaviour) -> Result<()> {
    let is_recorded = || attachments::around(folder).first().is_some_and(|(_, is_here)| *is_here);
    if is_recorded() {
        return Ok(());
    }
    let client = attachments::ancestors().find(|process| !is_go_between(process)).context("/proc shows no client")?;
    let reservation = Reservation::take(&client, &crate::workspace::root(folder))?;
    if is_recorded() {
        return Ok(());
    }
    let own = std::env::current_exe()?;
    let mut recorder = Command::new(if by_sudo { "sudo".as_ref() } else { own.as_os_str() });
    if by_sudo {
        recorder.args(["-n", "--"]).arg(&own);
    }
    recorder.arg("attach").args(behaviour.arguments()).arg(client.pid.to_string()).current_dir(folder);
    reservation.fill(start(&mut recorder)?.as_path())
}

fn is_go_between(process: &Process) -> bool {
    let exe = process.exe().unwrap_or_default();
    exe.file_name().is_some_and(|name| among(&name.to_string_lossy(), GO_BETWEENS))
}

/// Gives the record's path, which the recorder prints once it follows the client.
fn start(recorder: &mut Command) -> Result<Bytes> {
    // SAFETY: the closure makes one system call. In a session of its own, the recorder is beyond the terminal's reach.
    unsafe { recorder.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
    let recorder = recorder.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut recorder = recorder.context("cannot start the recorder")?;
    let (printed, complaints) = recorder.stdout.take().zip(recorder.stderr.take()).expect("both are piped");
    let has_answered = poll(&mut [PollFd::new(printed.as_fd(), PollFlags::POLLIN)], PATIENCE_MS)? > 0;
    ensure!(has_answered, "the recorder took too long to start");
    let mut path = Vec::new();
    BufReader::new(printed).read_until(0, &mut path)?;
    if path.pop() != Some(0) {
        let mut complaint = String::new();
        complaints.take(4096).read_to_string(&mut complaint)?;
        bail!("{}", complaint.lines().next().unwrap_or("the recorder ended").trim_start_matches("provtrace: "));
    }
    Ok(Bytes(path))
}
