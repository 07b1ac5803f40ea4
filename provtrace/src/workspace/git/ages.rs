//! How old a file is by its history.

use std::path::Path;

use super::Repository;
use super::plumbing::{git, output};
use crate::time::Time;

const SECOND: i64 = 1_000_000_000;

impl Repository {
    /// When the first and the last commit up to `until` changed a path, which is relative to the top.
    pub(crate) fn committed_between(&self, path: &Path, until: Time) -> Option<(Time, Time)> {
        let until = format!("--min-age={}", until.0 / SECOND);
        let arguments = ["--literal-pathspecs", "rev-list", "--timestamp", &until, "HEAD", "--", path.to_str()?];
        let answer = git(&self.top, &arguments, &[]).and_then(output).ok()?;
        let time = |line: &str| Some(Time(line.split(' ').next()?.parse::<i64>().ok()?.checked_mul(SECOND)?));
        let answer = str::from_utf8(&answer).ok()?;
        time(answer.lines().last()?).zip(time(answer.lines().next()?))
    }
}
