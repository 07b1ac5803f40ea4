//! The person on whose behalf provtrace runs.

use std::env;
use std::ffi::{CString, OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Context, Result, ensure};
use nix::errno::Errno;
use nix::sys::stat::{Mode, umask};
use nix::unistd::{self, Gid, Uid, User};
use procfs::process::{Process, Status};

type Environment = Vec<(OsString, OsString)>;

/// Whoever typed the command: the user behind sudo, or else this process's own.
pub struct Invoker {
    pub uid: Uid,
    gid: Gid,
    /// These three are `None` where this process already has the right ones.
    groups: Option<Vec<Gid>>,
    environment: Option<Environment>,
    umask: Option<u32>,
}

impl Invoker {
    pub fn find() -> Result<Self> {
        let myself = Self { uid: Uid::current(), gid: Gid::current(), groups: None, environment: None, umask: None };
        let Some(uid) = id_in("SUDO_UID").filter(|_| myself.uid.is_root()) else { return Ok(myself) };
        let uid = Uid::from_raw(uid?);
        let account = User::from_uid(uid).ok().flatten();
        let gid = id_in("SUDO_GID").transpose()?.map(Gid::from_raw).or(account.as_ref().map(|account| account.gid));
        let gid = gid.with_context(|| format!("SUDO_UID is {uid}, which has no account, and SUDO_GID is not set"))?;
        let groups = match &account {
            Some(account) => unistd::getgrouplist(&CString::new(account.name.as_str())?, account.gid)?,
            None => Vec::new(),
        };
        let sudo = sudo_above();
        let environment = sudo.as_ref().and_then(environment_before).or_else(|| without_roots_home(account?));
        let umask = sudo.and_then(|sudo| umask_before(&sudo, uid));
        Ok(Self { uid, gid, groups: Some(groups), environment, umask })
    }

    /// Becomes this user for good, environment included. The process must have one thread.
    pub fn assume(&self) -> Result<()> {
        self.take_ids().with_context(|| format!("cannot become user {}", self.uid))?;
        if let Some(mask) = self.umask {
            umask(Mode::from_bits_truncate(mask));
        }
        if let Some(environment) = &self.environment {
            // SAFETY: no other thread can be reading the environment.
            unsafe {
                libc::clearenv();
                environment.iter().for_each(|(name, value)| env::set_var(name, value));
            }
        }
        Ok(())
    }

    fn take_ids(&self) -> nix::Result<()> {
        if let Some(groups) = &self.groups {
            unistd::setgroups(groups)?;
        }
        unistd::setresgid(self.gid, self.gid, self.gid)?;
        unistd::setresuid(self.uid, self.uid, self.uid)?;
        if self.uid.is_root() { Ok(()) } else { drop_capabilities() }
    }
}

/// Empties the permitted and inheritable sets, and with them the ambient one.
fn drop_capabilities() -> nix::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let (mut header, sets) = ([VERSION_3, 0], [0u32; 6]);
    // SAFETY: the arrays have the layout of one `cap_user_header_t` and two `cap_user_data_t`.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()) }).map(drop)
}

fn id_in(variable: &str) -> Option<Result<u32>> {
    let parse = |text: OsString| {
        let id = text.to_str().and_then(|text| text.parse().ok());
        // To the kernel, the highest id means "keep the present one", which would be root.
        ensure!(id.is_some_and(|id| id != u32::MAX), "{variable} is {text:?}, which is not an id");
        Ok(id.unwrap_or_default())
    };
    env::var_os(variable).map(parse)
}

/// The sudo that started this very process. One further up started something else, which chose our environment.
fn sudo_above() -> Option<Process> {
    let parent = Process::new(Process::myself().ok()?.stat().ok()?.ppid).ok()?;
    is_sudo(&parent.status().ok()?).then_some(parent)
}

fn is_sudo(process: &Status) -> bool {
    process.euid == 0 && matches!(process.name.as_str(), "sudo" | "sudo-rs")
}

/// sudo adds 022 to the umask and keeps no copy. That of the user's shell stands in, if it explains ours.
fn umask_before(sudo: &Process, user: Uid) -> Option<u32> {
    let parent = |child: &Status| Process::new(child.ppid).ok()?.status().ok();
    let shell = std::iter::successors(sudo.status().ok(), parent).find(|process| !is_sudo(process))?;
    let own = Process::myself().ok()?.status().ok()?.umask?;
    shell.umask.filter(|mask| shell.ruid == user.as_raw() && mask | 0o022 == own)
}

/// The environment that sudo was given, with the assignments on its command line.
fn environment_before(sudo: &Process) -> Option<Environment> {
    let words = |file: &str| {
        let mut bytes = Vec::new();
        sudo.open_relative(file).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes.split(|&byte| byte == 0).filter_map(assignment).collect::<Environment>())
    };
    let mut environment = words("environ")?;
    environment.extend(words("cmdline")?.into_iter().filter(|(name, value)| env::var_os(name).as_ref() == Some(value)));
    Some(environment)
}

fn assignment(word: &[u8]) -> Option<(OsString, OsString)> {
    let equals = memchr::memchr(b'=', word).filter(|&at| at > 0)?;
    Some((OsString::from_vec(word[..equals].to_vec()), OsString::from_vec(word[equals + 1..].to_vec())))
}

/// In a `sudo -s` shell the environment names root, whose home the user cannot enter.
fn without_roots_home(account: User) -> Option<Environment> {
    let root = User::from_uid(Uid::from_raw(0)).ok()??;
    (env::var_os("HOME")? == root.dir).then(|| {
        let name = OsStr::from_bytes(account.name.as_bytes());
        let own = [("HOME", account.dir.as_os_str()), ("USER", name), ("LOGNAME", name)];
        env::vars_os().chain(own.map(|(name, value)| (name.into(), value.into()))).collect()
    })
}
