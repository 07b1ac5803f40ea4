//! A user's entry in the system's directory.
//!
//! A static binary cannot safely load the plug-ins that know of LDAP's or systemd's users, so it asks the system's
//! own programs, and failing those reads `/etc` alone.

use std::ffi::CString;
use std::path::PathBuf;
use std::process::Command;

use nix::unistd::{Gid, Uid, User, getgrouplist};

const IS_STATIC: bool = cfg!(target_feature = "crt-static");

#[derive(Debug, PartialEq)]
pub struct Account {
    pub name: String,
    pub gid: Gid,
    pub home: PathBuf,
    pub groups: Vec<Gid>,
}

impl Account {
    pub fn of(uid: Uid) -> Option<Self> {
        IS_STATIC.then(|| Self::from_programs(uid)).flatten().or_else(|| Self::from_library(uid))
    }

    fn from_library(uid: Uid) -> Option<Self> {
        #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
        for database in [c"passwd", c"group", c"initgroups"] {
            unsafe extern "C" {
                fn __nss_configure_lookup(database: *const libc::c_char, services: *const libc::c_char) -> libc::c_int;
            }
            // SAFETY: both are C strings.
            unsafe { __nss_configure_lookup(database.as_ptr(), c"files".as_ptr()) };
        }
        let User { name, gid, dir, .. } = User::from_uid(uid).ok()??;
        let groups = getgrouplist(&CString::new(name.as_str()).ok()?, gid).ok()?;
        Some(Self { name, gid, home: dir, groups })
    }

    fn from_programs(uid: Uid) -> Option<Self> {
        let ask = |program: &str, words: &[&str]| {
            let done = Command::new(program).args(words).env_clear().current_dir("/").output().ok()?;
            String::from_utf8(done.stdout).ok().filter(|_| done.status.success())
        };
        let gid = |text: &str| text.parse().ok().map(Gid::from_raw);
        let entry = ask("/usr/bin/getent", &["passwd", &uid.to_string()])?;
        let [name, _, _, own_group, _, home, _] = entry.split(':').collect::<Vec<_>>()[..] else { return None };
        let groups = ask("/usr/bin/id", &["-G", "--", name])?.split_whitespace().map(gid).collect::<Option<_>>()?;
        Some(Self { name: name.to_owned(), gid: gid(own_group)?, home: home.into(), groups })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_programs_and_the_library_agree() {
        assert_eq!(Account::from_programs(Uid::from_raw(0)).unwrap().name, "root");
        for uid in [0, 1, 65534, 54320].map(Uid::from_raw) {
            assert_eq!(Account::from_programs(uid), Account::from_library(uid));
        }
    }
}
