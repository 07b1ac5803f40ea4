//! The counts in a runner's summary.
//!
//! A runner's pattern captures `total`, `passed`, `failed`, `errors`, `skipped` or `planned`, and as `words` any
//! text of the form "3 passed, 1 failed" or "failures=1".

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

use super::Runner;

static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*[A-Za-z]|\r").expect("a valid pattern"));
static COUNTED_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?<count>\d+) (?<word>[a-z]+)|(?<key>[a-z][a-z ]*)=(?<value>\d+)").expect("a valid pattern")
});

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    /// How many passed in each part, where the runner reports in parts.
    pub parts: Vec<u64>,
    /// Summaries of other parts may have been cut from the output, so the counts are lower bounds.
    pub is_partial: bool,
}

fn pattern(text: &str) -> Option<Regex> {
    RegexBuilder::new(text).multi_line(true).build().ok()
}

/// A runner's pattern is compiled once, not for each output.
fn compiled(text: &str) -> Option<Rc<Regex>> {
    thread_local!(static COMPILED: RefCell<HashMap<String, Option<Rc<Regex>>>> = RefCell::default());
    COMPILED.with_borrow_mut(|known| known.entry(text.to_owned()).or_insert_with(|| pattern(text).map(Rc::new)).clone())
}

/// A warning as compilers and linters print one, or a count of them above zero.
pub(super) const WARNING: &str = concat!(
    r"(?:^|: |\d +)warning(?:\[[\w-]+\]| [A-Z]+\d+)?(?::|  )|^\[WARNING\] \S+:\[\d|^WARNING in ",
    r"|\b[1-9]\d* [Ww]arning(?:s|\(s\))?(?:[).,]| generated| emitted|$)"
);

/// The first line of an output in which a pattern occurs.
pub(super) fn line_with(text: &str, output: &str) -> Option<String> {
    let (output, pattern) = (COLOUR.replace_all(output, ""), compiled(text)?);
    output.lines().find(|line| pattern.is_match(line)).map(|line| line.trim().to_owned())
}

impl Counts {
    /// `is_filtered` says that the output went through a pipe or a file on its way.
    pub fn read(runner: &Runner, output: &str, is_filtered: bool) -> Option<Self> {
        let output = COLOUR.replace_all(output, "");
        let occurs = |text: &Option<String>| text.as_deref().and_then(compiled).is_some_and(|p| p.is_match(&output));
        if !is_filtered && occurs(&runner.nothing_ran) && !occurs(&runner.something_ran) {
            return Some(Self::default());
        }
        let summary = compiled(runner.summary.as_deref()?)?;
        let mut parts = summary.captures_iter(&output).map(|found| Self::of_one(&found));
        if !runner.adds_up {
            return parts.last();
        }
        let mut sum = parts.next()?;
        sum.parts.push(sum.passed);
        for part in parts {
            sum.passed += part.passed;
            sum.failed += part.failed;
            sum.skipped += part.skipped;
            sum.parts.push(part.passed);
        }
        Some(Self { is_partial: is_filtered, ..sum })
    }

    fn of_one(found: &Captures) -> Self {
        // No suite is this large, and sums of such counts cannot overflow.
        let number = |found: &Captures, name| found.name(name)?.as_str().parse::<u32>().ok().map(u64::from);
        let mut passed = number(found, "passed");
        let mut failed = number(found, "failed").unwrap_or(0) + number(found, "errors").unwrap_or(0);
        let mut skipped = number(found, "skipped").unwrap_or(0);
        for each in COUNTED_WORD.captures_iter(found.name("words").map_or("", |words| words.as_str())) {
            let count = number(&each, "count").or(number(&each, "value")).unwrap_or(0);
            match each.name("word").or(each.name("key")).map_or("", |word| word.as_str()) {
                "passed" | "passing" | "pass" => passed = Some(count),
                "failed" | "failing" | "fail" | "failure" | "failures" | "error" | "errors" => failed += count,
                "skipped" | "skip" | "skips" | "ignored" | "pending" | "todo" | "xfailed" => skipped += count,
                _ => {}
            }
        }
        let total = number(found, "total").or(number(found, "planned")).unwrap_or(0);
        Self { passed: passed.unwrap_or(total.saturating_sub(failed + skipped)), failed, skipped, ..Self::default() }
    }

    /// Whether no test passed or failed.
    pub fn is_zero(&self) -> bool {
        self.passed + self.failed == 0 && !self.is_partial
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::{Invocation, Runners};

    fn read(command: &str, output: &str, is_filtered: bool) -> Option<Counts> {
        let (runner, _) = Runners::built_in().recognise(&Invocation::of(&shlex::split(command).unwrap())).unwrap();
        Counts::read(runner, output, is_filtered)
    }

    #[test]
    fn each_summary_gives_its_passed_failed_and_skipped() {
        let cargo = "test result: ok. 3 passed; 0 failed; 1 ignored; 0 measured; 9 filtered out; finished in 0.0s\n\
                     test result: FAILED. 2 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out";
        for (command, output, expected) in [
            ("cargo test", cargo, (5, 1, 1)),
            ("cargo nextest run", "  Summary [   0.1s] 6 tests run: 5 passed (1 slow), 1 failed, 2 skipped", (5, 1, 2)),
            ("pytest", "\x1b[31m=== 1 failed, 5 passed, 2 skipped, 3 warnings in 0.12s ===\x1b[0m", (5, 1, 2)),
            ("pytest -q", "no tests ran in 0.01s", (0, 0, 0)),
            ("python3 -m unittest", "Ran 8 tests in 0.0s\r\n\r\nFAILED (failures=1, errors=1, skipped=1)", (5, 2, 1)),
            ("python3 -m unittest", "Ran 2 tests in 0.0s\n\nOK (expected failures=1)", (2, 0, 0)),
            ("jest", "Test Suites: 2 passed, 2 total\nTests:       1 failed, 5 passed, 6 total", (5, 1, 0)),
            ("vitest", " Test Files  2 passed (2)\n      Tests  1 failed | 5 passed (6)", (5, 1, 0)),
            ("mocha", "  5 passing (8ms)\n  2 pending\n  1 failing", (5, 1, 2)),
            ("node --test", "# tests 6\n# suites 0\n# pass 5\n# fail 1", (5, 1, 0)),
            ("bun test", " 5 pass\n 1 fail\n 9 expect() calls", (5, 1, 0)),
            ("deno test", "FAILED | 5 passed | 1 failed (9ms)", (5, 1, 0)),
            ("go test", "?   \tx/a\t[no test files]\nok  \tx/b\t0.1s [no tests to run]", (0, 0, 0)),
            ("gotestsum", "DONE 8 tests, 2 skipped, 1 failure in 0.3s", (5, 1, 2)),
            ("mvn test", "[ERROR] Tests run: 8, Failures: 1, Errors: 1, Skipped: 1", (5, 2, 1)),
            ("ctest", "83% tests passed, 1 tests failed out of 6", (5, 1, 0)),
            ("./a_test", "[==========] 5 tests from 1 test suite ran. (0 ms)\n[  PASSED  ] 5 tests.", (5, 0, 0)),
            ("rspec", "8 examples, 1 failure, 2 pending", (5, 1, 2)),
            ("rake test", "8 runs, 20 assertions, 1 failures, 0 errors, 2 skips", (5, 1, 2)),
            ("dotnet test", "Failed!  - Failed:     1, Passed:     5, Skipped:     2, Total:     8", (5, 1, 2)),
            ("bats t", "6 tests, 1 failure", (5, 1, 0)),
        ] {
            let counts = read(command, output, false).unwrap_or_else(|| panic!("no summary for {command}"));
            assert_eq!((counts.passed, counts.failed, counts.skipped), expected, "{command}");
        }
    }

    #[test]
    fn warnings_are_told_from_talk_of_them() {
        for line in [
            "\x1b[33mwarning\x1b[0m: unused variable: `x`",
            "main.c:1:22: warning: unused variable 'x'",
            "  3:7  warning  'a' is never used  no-unused-vars",
            "A.cs(3,9): warning CS0168: never used",
            "[WARNING] /w/A.java:[3,9] unchecked call",
            "✖ 2 problems (0 errors, 2 warnings)",
            "    10 Warning(s)",
        ] {
            assert!(line_with(WARNING, line).is_some(), "{line}");
        }
        for line in ["    0 Warning(s)", "npm warn deprecated", "cc -c warning.c", "> eslint --max-warnings 0"] {
            assert_eq!(line_with(WARNING, line), None);
        }
    }

    #[test]
    fn an_empty_part_is_not_an_empty_run() {
        let doc_tests = "test result: ok. 0 passed; 0 failed; 0 ignored";
        assert!(read("cargo test", doc_tests, false).unwrap().is_zero());
        assert!(!read("cargo test", doc_tests, true).unwrap().is_zero());
        assert_eq!(read("go test", "?   \tx/a\t[no test files]\nok  \tx/b\t(cached)", false), None);
    }
}
