//! Records a small script, and looks for what it is known to do.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::wait::{WaitStatus, waitpid};

use crate::graph::{Access, Graph};
use crate::launch::{Inherited, Invoker, Launch, Relay};
use crate::record::{Bytes, Header, Note, Record, Status, Writer};
use crate::time::Clock;

const SCRIPT: &str = r#"PATH=$PATH:/usr/bin:/bin; folder=$(mktemp -d) && cd "$folder" || exit
echo text > self-test.in; sort self-test.in | sort > self-test.tmp; mv self-test.tmp self-test.out
rm -r "$folder"; exit 7"#;
const EXPECTED: [(&str, Access); 5] = [
    ("self-test.in", Access::Created),
    ("self-test.in", Access::Read),
    ("self-test.tmp", Access::Wrote),
    ("self-test.out", Access::RenamedTo),
    ("self-test.out", Access::Deleted),
];

/// Returns how many processes were recorded. The script runs as the user, and the record stays in memory.
pub fn run() -> Result<usize> {
    examine(&record_script()?)
}

/// The same through `run --backend ptrace`. This process becomes the user for good.
pub fn run_with_ptrace() -> Result<usize> {
    Invoker::find()?.assume()?;
    let folder = tempfile::tempdir()?;
    let mut run = Command::new(std::env::current_exe()?);
    run.args(["run", "--backend", "ptrace", "-o", "record", "--", "/bin/sh", "-c", SCRIPT]).current_dir(&folder);
    let done = run.env("XDG_STATE_HOME", folder.path()).output()?;
    let complaint = String::from_utf8_lossy(&done.stderr);
    ensure!(done.status.code() == Some(7), "{}", complaint.trim_end().trim_start_matches("provtrace: "));
    examine(&Graph::replay(&Record::open(&folder.path().join("record"))?))
}

fn examine(graph: &Graph) -> Result<usize> {
    if let Some(gap) = graph.gaps.first() {
        anyhow::bail!("the record has a gap: {}", gap.detail);
    }
    for (name, access) in EXPECTED {
        let is_seen =
            graph.touches.iter().any(|touch| touch.access == access && graph[touch.path].path.ends_with(name));
        ensure!(is_seen, "the record lacks {access:?} of {name}");
    }
    let (_, shell) = graph.processes().next().context("the record has no process")?;
    ensure!(shell.status == Some(Status::Exited(7)), "the record has the wrong exit status");
    Ok(graph.processes().count())
}

fn record_script() -> Result<Graph> {
    let (invoker, inherited, clock) = (Invoker::find()?, Inherited::capture(), Clock::start());
    Relay::expect_children();
    let header = Header { clock, started: clock.now(), workspace: Bytes::from("/"), ..Header::default() };
    let mut probe = super::source::load_probe(clock)?;
    let file = File::from(memfd_create("self-test", MFdFlags::MFD_CLOEXEC)?);
    let mut writer = Writer::create(file.try_clone()?, &header)?;

    let argv = ["/bin/sh", "-c", SCRIPT].map(OsString::from);
    let launch = Launch { argv: &argv, variables: &[], invoker, inherited: &inherited, handover: None };
    let shell = super::run::enrol(&launch, &probe)?.release(&argv[0])?;
    ensure!(waitpid(shell, None)? == WaitStatus::Exited(shell, 7), "the script could not make a temporary folder");
    for _ in (0..100).take_while(|_| probe.living() > 0) {
        sleep(Duration::from_millis(1));
    }
    while probe.drain(&mut writer) > 0 {}
    writer.note(&Note::End { at: clock.now(), status: Status::Exited(7) });
    writer.flush()?;
    Ok(Graph::replay(&Record::open(Path::new(&format!("/proc/self/fd/{}", file.as_raw_fd())))?))
}
