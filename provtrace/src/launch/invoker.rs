//! The person on whose behalf provtrace runs.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use nix::errno::Errno;
use nix::sys::prctl::{set_dumpable, set_keepcaps};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{self, Gid, Uid};
use procfs::process::{MountInfo, Process};

use super::account::Account;
use super::caller::{Caller, Environment, own_before_libc};
use super::elevator::Elevator;
use super::privilege::{Need, Privilege, keep_only};

/// The recorder's real and saved uid, which decide who may signal it. No account has it: it is -1 in 16 bits.
const NO_ONE: Uid = Uid::from_raw(65535);

/// Whoever typed the command: the user behind sudo, doas or pkexec, or else this process's own.
pub struct Invoker {
    pub uid: Uid,
    gid: Gid,
    /// These are `None` where this process already has the right ones.
    groups: Option<Vec<Gid>>,
    environment: Option<Environment>,
    umask: Option<u32>,
    folder: Option<PathBuf>,
}

impl Invoker {
    /// Looks only once, since it can no longer be told after `shed_root`.
    pub fn find() -> Result<&'static Self> {
        static FOUND: OnceLock<Invoker> = OnceLock::new();
        match FOUND.get() {
            Some(found) => Ok(found),
            None => Self::look().map(|found| FOUND.get_or_init(|| found)),
        }
    }

    fn look() -> Result<Self> {
        let (uid, gid) = (Uid::current(), Gid::current());
        let named = if uid.is_root() { Elevator::named() } else { Vec::new() };
        let Some(&first) = named.first() else {
            return Ok(Self { uid, gid, groups: None, environment: own_before_libc(), umask: None, folder: None });
        };
        // A variable only says that root is not wanted. Where the kernel knows the user, it must agree.
        let caller = Caller::above();
        let witness = caller.as_ref().filter(|caller| !caller.uid.is_root());
        let agrees = |elevator: &Elevator| elevator.user().is_ok_and(|uid| witness.is_some_and(|it| it.uid == uid));
        let elevator = named.into_iter().find(agrees).unwrap_or(first);
        let (variable, uid) = (elevator.variable(), elevator.user()?);
        if let Some(witness) = witness {
            ensure!(uid == witness.uid, "{variable} names user {uid}, but user {} asked for root", witness.uid);
        }
        let account = Account::of(uid);
        let gid = elevator.group()?.or(witness.map(|it| it.gid)).or(account.as_ref().map(|account| account.gid));
        let gid = gid.with_context(|| format!("{variable} is {uid}, which has no account, and SUDO_GID is not set"))?;
        let groups = account.as_ref().map(|account| account.groups.clone()).unwrap_or_default();
        let is_own_group = witness.is_none_or(|witness| gid == witness.gid || groups.contains(&gid));
        ensure!(is_own_group, "SUDO_GID is {gid}, which is no group of user {uid}");

        // The environment of a sudo that someone else ran is theirs.
        let caller = caller.filter(|caller| caller.uid == uid);
        let environment = match caller.as_ref().and_then(|it| Some((it.is_elevator, it.environment_before()?))) {
            Some((true, whole)) => Some(whole),
            Some((false, most)) => {
                Some(account.and_then(without_roots_home).into_iter().flatten().chain(most).collect())
            }
            None => account.and_then(without_roots_home),
        };
        let by = |wanted| caller.as_ref().filter(|_| elevator == wanted);
        let umask = by(Elevator::Sudo).filter(|caller| caller.is_elevator).and_then(Caller::umask_before);
        let folder = by(Elevator::Pkexec).filter(|_| is_in_roots_home()).and_then(Caller::folder);
        Ok(Self { uid, gid, groups: Some(groups), environment, umask, folder })
    }

    /// Undoes pkexec's move to root's home as well as can be, and gives the folder if it did. Call it after
    /// `shed_root`, so that the user's own rights decide.
    pub(crate) fn return_to_folder(&self) -> Result<Option<&Path>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        env::set_current_dir(folder).with_context(|| format!("cannot return to {}", folder.display()))?;
        Ok(Some(folder))
    }

    /// Trades root for this user's rights, and the capabilities that load the probes. From here on the user can
    /// neither trace this process and its forks nor, if it was root, signal them.
    pub fn shed_root(&self) -> Result<()> {
        if Privilege::held() == Privilege::None || self.uid.is_root() {
            return Ok(());
        }
        let shed = || {
            if Uid::effective().is_root() {
                self.take_groups()?;
                set_keepcaps(true)?;
                // A user namespace may lack that id.
                match unistd::setresuid(NO_ONE, self.uid, NO_ONE) {
                    Err(Errno::EINVAL) => unistd::setresuid(self.uid, self.uid, self.uid),
                    other => other,
                }?;
                set_keepcaps(false)?;
            }
            set_dumpable(false)?;
            keep_only(Need::Loading)
        };
        shed().with_context(|| self.refusal())
    }

    /// Gives up the capabilities that are no longer needed. Root, recording for itself, keeps all.
    pub fn keep_only(&self, need: Need) -> Result<()> {
        if self.uid.is_root() { Ok(()) } else { keep_only(need).context("cannot give up capabilities") }
    }

    /// Becomes this user for good, environment included. The process must have one thread.
    pub fn assume(&self) -> Result<()> {
        self.take_ids().with_context(|| self.refusal())?;
        self.take_settings()
    }

    /// As `assume`, but stays out of reach of the user's signals, unless that would shut it out of `places`.
    pub fn assume_apart(&self, places: impl FnOnce() -> Vec<PathBuf>) -> Result<()> {
        if Uid::current() != NO_ONE {
            return self.assume();
        }
        self.take_settings()?;
        let places = places();
        let mounts = Process::myself().and_then(|me| me.mountinfo()).map(|mounts| mounts.0).unwrap_or_default();
        let is_shut = |place: &PathBuf| {
            place.metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
                || mounts.iter().any(|mount| wants_every_id(mount, self.uid, place))
        };
        if places.iter().any(is_shut) { self.take_ids().with_context(|| self.refusal()) } else { Ok(()) }
    }

    fn take_groups(&self) -> nix::Result<()> {
        if let Some(groups) = self.groups.as_ref().filter(|_| Uid::effective().is_root()) {
            unistd::setgroups(groups)?;
        }
        unistd::setresgid(self.gid, self.gid, self.gid)
    }

    fn take_ids(&self) -> nix::Result<()> {
        self.take_groups()?;
        unistd::setresuid(self.uid, self.uid, self.uid)
    }

    fn take_settings(&self) -> Result<()> {
        self.keep_only(Need::Nothing)?;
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

    fn refusal(&self) -> String {
        format!("cannot become user {}", self.uid)
    }
}

/// A variable as the user has it, which under sudo this process may not yet.
pub(crate) fn user_variable(name: &str) -> Option<OsString> {
    match Invoker::find().ok().and_then(|invoker| invoker.environment.as_ref()) {
        Some(environment) => environment.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone()),
        None => env::var_os(name),
    }
}

/// A user's own FUSE mount admits only processes whose real and saved ids are that user's too.
fn wants_every_id(mount: &MountInfo, user: Uid, place: &Path) -> bool {
    let point = PathBuf::from(mount.mount_point.to_string_lossy().replace(r"\040", " "));
    mount.super_options.get("user_id") == Some(&Some(user.to_string()))
        && !mount.super_options.contains_key("allow_other")
        && (place.starts_with(&point) || point.starts_with(place))
}

fn is_in_roots_home() -> bool {
    let home = env::var_os("HOME").and_then(|home| Path::new(&home).canonicalize().ok());
    home.is_some() && home == env::current_dir().ok()
}

/// In a `sudo -s` shell the environment names root, whose home the user cannot enter.
fn without_roots_home(account: Account) -> Option<Environment> {
    let root = Account::of(Uid::from_raw(0))?;
    (env::var_os("HOME")? == root.home).then(|| {
        let name = OsStr::from_bytes(account.name.as_bytes());
        let own = [("HOME", account.home.as_os_str()), ("USER", name), ("LOGNAME", name)];
        env::vars_os().chain(own.map(|(name, value)| (name.into(), value.into()))).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_private_fuse_mount_above_or_below_a_place_counts() {
        let wants = |options: &str, place: &str| {
            let line = format!(r"9 1 0:5 / /home/a\040b/far rw - fuse.sshfs host: rw,{options}");
            wants_every_id(&MountInfo::from_line(&line).unwrap(), Uid::from_raw(7), Path::new(place))
        };
        assert!(wants("user_id=7", "/home/a b/far/project") && wants("user_id=7", "/home/a b"));
        assert!(!wants("user_id=7", "/home/a b/near"));
        assert!(!wants("user_id=7,allow_other", "/home/a b") && !wants("user_id=8", "/home/a b"));
    }
}
