//! Reads a policy file.

use std::io;
use std::path::Path;

use crate::input::{self, POLICY_LIMIT};

pub const POLICY_FILE: &str = "provtrace.toml";

/// The text of a policy, or `None` if there is no such file.
pub fn read_policy(path: &Path) -> io::Result<Option<String>> {
    // A named pipe in the workspace's place must not hang the run.
    if path.ends_with(POLICY_FILE) && path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let bytes = match input::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => input::read_at_most(file?, POLICY_LIMIT)?,
    };
    let text = input::decode(&bytes)?;
    // TOML allows no carriage return by itself, so one can only end a line.
    Ok(Some(text.replace("\r\n", "\n").replace('\r', "\n")))
}
