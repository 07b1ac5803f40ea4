//! What a guest's console says of its tests.

use std::fmt;

#[derive(Default)]
pub struct Tally {
    /// Passed and failed, as the test program counts them: a test that reports itself skipped has passed.
    counts: Option<(usize, usize)>,
    skipped: Vec<String>,
    ended_well: bool,
}

impl Tally {
    pub fn read(&mut self, line: &str) {
        let count = |label| line.split_once(label)?.0.rsplit(' ').next()?.parse().ok();
        // A failure quotes the output of the test program that it recorded, so the last result is the real one.
        if line.starts_with("test result: ") {
            self.counts = count(" passed;").zip(count(" failed;"));
        } else if let Some((_, why)) = line.split_once("skipped: ") {
            self.skipped.push(why.to_owned());
        }
        self.ended_well |= line == "guest status: 0";
    }

    pub fn is_success(&self) -> bool {
        self.ended_well && self.counts.is_some_and(|(passed, failed)| passed > self.skipped.len() && failed == 0)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some((passed, failed)) = self.counts else { return write!(out, "the tests did not run to their end") };
        let skipped = self.skipped.len();
        write!(out, "{} passed, {failed} failed, {skipped} skipped", passed.saturating_sub(skipped))?;
        self.skipped.iter().try_for_each(|why| write!(out, "\n  skipped: {why}"))
    }
}

#[test]
fn success_needs_a_test_that_ran_and_a_clean_end() {
    let succeeds = |console: &str| {
        let mut tally = Tally::default();
        console.lines().for_each(|line| tally.read(line));
        tally.is_success()
    };
    assert!(succeeds("test result: ok. 1 passed; 0 failed;\nguest status: 0"));
    assert!(!succeeds("test result: ok. 1 passed; 0 failed;\nKernel panic"));
    assert!(!succeeds("test result: ok. 0 passed; 0 failed;\nguest status: 0"));
    assert!(!succeeds("skipped: xfs\ntest result: ok. 1 passed; 0 failed;\nguest status: 0"));
    assert!(!succeeds("test result: FAILED. 1 passed; 1 failed;\nguest status: 101"));
    assert!(!succeeds("guest status: 0"));
}
