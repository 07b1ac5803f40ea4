//! What the kernel and the process above this one know of the user who asked for root.

use std::env;
use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use nix::unistd::{Gid, Uid};
use procfs::process::{Process, Status};

use crate::words::among;

pub(super) type Environment = Vec<(OsString, OsString)>;

/// These are set for root, so their present values say nothing of the user.
const SET_FOR_ROOT: &str = "HOME USER LOGNAME SHELL PATH";

/// The parent of this very process. A sudo further up started something else, which chose our environment.
pub(super) struct Caller {
    process: Process,
    /// As the kernel has them. No variable alters these.
    pub uid: Uid,
    pub gid: Gid,
    /// It is sudo or doas itself, which waits for us. Otherwise it is the user's own program, whose child became
    /// provtrace: pkexec does not fork, nor does a doas without PAM.
    pub is_elevator: bool,
}

impl Caller {
    /// `None` if the parent is some other program of root's. Takes root, since sudo's `/proc` files are root's.
    pub fn above() -> Option<Self> {
        let process = Process::new(Process::myself().ok()?.stat().ok()?.ppid).ok()?;
        let now = process.status().ok()?;
        if now.ruid != 0 && now.euid == now.ruid && now.suid == now.ruid {
            return Some(Self { process, uid: now.ruid.into(), gid: now.rgid.into(), is_elevator: false });
        }
        let at_exec = process.auxv().ok()?;
        let id = |key| at_exec.get(&key).map(|&id| id as u32);
        let (uid, gid) = (Uid::from_raw(id(libc::AT_UID)?), Gid::from_raw(id(libc::AT_GID)?));
        // Its name is the user's to choose, by a link.
        let was_raised = id(libc::AT_EUID)? == 0 && !uid.is_root();
        (was_raised || is_sudo(&now)).then_some(Self { process, uid, gid, is_elevator: true })
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.process.cwd().ok()
    }

    /// sudo adds 022 to the umask and keeps no copy. That of the user's shell stands in, if it explains ours.
    pub fn umask_before(&self) -> Option<u32> {
        let parent = |child: &Status| Process::new(child.ppid).ok()?.status().ok();
        let shell = std::iter::successors(self.process.status().ok(), parent).find(|process| !is_sudo(process))?;
        let own = Process::myself().ok()?.status().ok()?.umask?;
        shell.umask.filter(|mask| shell.ruid == self.uid.as_raw() && mask | 0o022 == own)
    }

    /// The environment that the elevator was given, with the assignments on its command line. If it is gone, that
    /// with which the user's program started has to do, under whatever the elevator let through.
    pub fn environment_before(&self) -> Option<Environment> {
        let words = |file: &str| {
            let mut bytes = Vec::new();
            self.process.open_relative(file).ok()?.read_to_end(&mut bytes).ok()?;
            Some(bytes.split(|&byte| byte == 0).filter_map(assignment).collect::<Environment>())
        };
        let is_in_force = |(name, value): &(OsString, OsString)| env::var_os(name).as_ref() == Some(value);
        let mut environment = words("environ")?;
        if self.is_elevator {
            environment.extend(words("cmdline")?.into_iter().filter(is_in_force));
        } else {
            environment.extend(env::vars_os().filter(|(name, _)| !among(&name.to_string_lossy(), SET_FOR_ROOT)));
        }
        Some(environment)
    }
}

/// This process's environment as it was given, if the binary has capabilities. libc then hides `TMPDIR`,
/// `LD_LIBRARY_PATH` and their like, which the command must still get.
pub(super) fn own_before_libc() -> Option<Environment> {
    // SAFETY: the call takes no pointers.
    (unsafe { libc::getauxval(libc::AT_SECURE) } != 0).then_some(())?;
    let stat = Process::myself().ok()?.stat().ok()?;
    let (start, end) = stat.env_start.zip(stat.env_end).filter(|&(start, end)| 0 < start && start <= end)?;
    // SAFETY: the kernel put the strings in this range of the stack, and libc drops only pointers to them.
    let strings = unsafe { std::slice::from_raw_parts(start as *const u8, (end - start) as usize) };
    Some(strings.split(|&byte| byte == 0).filter_map(assignment).collect())
}

fn is_sudo(process: &Status) -> bool {
    process.euid == 0 && matches!(process.name.as_str(), "sudo" | "sudo-rs")
}

fn assignment(word: &[u8]) -> Option<(OsString, OsString)> {
    let equals = memchr::memchr(b'=', word).filter(|&at| at > 0)?;
    Some((OsString::from_vec(word[..equals].to_vec()), OsString::from_vec(word[equals + 1..].to_vec())))
}
