//! Runs a parser in a fresh copy of this program, so that a file can cost only so much memory and time, and cannot
//! crash a check. A bare fork would inherit the locks of the caller's other threads.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::panic::catch_unwind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal};
use nix::unistd::alarm;

use super::{Contents, Fault, Parser, parser_for};

/// In bytes, beyond what the process has at its start.
const MEMORY: u64 = 512 << 20;
const PROCESSOR_SECONDS: u64 = 10;
/// For a child that waits, and so uses no processor time.
const WAITING_SECONDS: u32 = 60;
const LONGEST_ANSWER: u64 = 16 << 20;

static OPTION: OnceLock<&str> = OnceLock::new();

/// Says that this program calls `serve` when it is given `option` and a path. Another program that links the
/// library has no such option, and parses in its own process.
pub fn confine_to(option: &'static str) {
    OPTION.get_or_init(|| option);
}

/// `parser` is the one for `path`, which the child finds for itself.
pub fn parse(parser: Parser, file: File, path: &Path) -> Result<Contents, Fault> {
    let Some(option) = OPTION.get() else { return caught(parser, file, path) };
    let mut command = Command::new("/proc/self/exe");
    command.arg0("provtrace").arg(option).arg(path).env_remove("SUDO_UID");
    let mut child =
        command.stdin(file).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().or(Err(Fault::NoParser))?;
    let answer = child.stdout.take().map(|out| serde_json::from_reader(io::BufReader::new(out.take(LONGEST_ANSWER))));
    let _ = child.wait();
    answer.and_then(Result::ok).unwrap_or(Err(Fault::PastLimit))
}

/// The child's side. The file is its standard input.
pub fn serve(path: &Path) -> anyhow::Result<()> {
    SigSet::from(Signal::SIGALRM).thread_unblock()?;
    alarm::set(WAITING_SECONDS);
    nix::sys::prctl::set_dumpable(false)?;
    let held = procfs::process::Process::myself()?.statm()?.size * procfs::page_size();
    for (resource, most) in [(Resource::RLIMIT_AS, held + MEMORY), (Resource::RLIMIT_CPU, PROCESSOR_SECONDS)] {
        let most = most.min(getrlimit(resource)?.0);
        setrlimit(resource, most, most)?;
    }
    let file = io::stdin().as_fd().try_clone_to_owned()?.into();
    let answer = parser_for(path).ok_or(Fault::Damaged).and_then(|parser| caught(parser, file, path));
    Ok(serde_json::to_writer(io::stdout().lock(), &answer)?)
}

fn caught(parser: Parser, file: File, path: &Path) -> Result<Contents, Fault> {
    catch_unwind(|| parser(file, path)).unwrap_or(Err(Fault::Damaged))
}
