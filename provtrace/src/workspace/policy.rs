//! Reads a policy file.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

pub const POLICY_FILE: &str = "provtrace.toml";
const POLICY_LIMIT: u64 = 256 << 10;

/// The text of a policy, or `None` if there is no such file.
pub fn read_policy(path: &Path) -> io::Result<Option<String>> {
    // A named pipe in its place must not hang the run.
    let file = match File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    let mut bytes = Vec::new();
    if file.take(POLICY_LIMIT + 1).read_to_end(&mut bytes)? as u64 > POLICY_LIMIT {
        return Err(io::Error::other(format!("it is larger than {} KB", POLICY_LIMIT >> 10)));
    }
    String::from_utf8(bytes).map(Some).map_err(|_| io::Error::other("it is not UTF-8 text"))
}
