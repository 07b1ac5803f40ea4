//! Whether a tool's output holds a file's text.

use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

/// A passage is recognised by this many distinct sequences of this many words.
const SEQUENCES: usize = 6;
const SEQUENCE_WORDS: usize = 10;
/// A file too short for that is recognised by this share of its text, in whole lines.
const SHORT_SHARE: f64 = 0.8;

/// What viewers and searches put before a line: `12\t`, `12→`, `12:`, `path:12:`, `path-12-`, `path:`.
static LINE_PREFIX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:\s*\d+[\t→:|-]|[^\s:]+?[:-]\d+[:-]|[^\s:]+:)").expect("a valid pattern"));

/// Output, read both as it is and without line prefixes.
pub struct Seen<'a> {
    lines: HashSet<&'a str>,
    words: [Vec<&'a str>; 2],
}

impl<'a> Seen<'a> {
    pub fn new(output: &'a str) -> Self {
        let bare = || output.lines().map(|line| &line[LINE_PREFIX.find(line).map_or(0, |prefix| prefix.end())..]);
        Self {
            lines: output.lines().chain(bare()).map(trimmed).collect(),
            words: [words(output).collect(), bare().flat_map(words).collect()],
        }
    }

    /// Whether a passage of the text is here, or most of a short one.
    pub fn has_passage_of(&self, text: &str) -> bool {
        let seen: HashSet<&[&str]> = self.words.iter().flat_map(|words| words.windows(SEQUENCE_WORDS)).collect();
        let words: Vec<&str> = words(text).collect();
        let shared: HashSet<&[&str]> = words.windows(SEQUENCE_WORDS).filter(|words| seen.contains(words)).collect();
        shared.len() >= SEQUENCES || self.share_of(text) >= SHORT_SHARE
    }

    /// The share of the text that is here in whole lines; zero for a blank text.
    pub fn share_of(&self, text: &str) -> f64 {
        let lines = || text.lines().map(trimmed);
        let found: usize = lines().filter(|line| self.lines.contains(line)).map(str::len).sum();
        found as f64 / lines().map(str::len).sum::<usize>().max(1) as f64
    }
}

fn trimmed(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_is_found_under_any_line_prefix_and_a_single_hit_is_not() {
        let lines: Vec<String> = (0..40).map(|n| format!("alpha{n} beta{n} gamma{n} delta{n}")).collect();
        let text = lines.join("\r\n");
        for prefix in ["", "    N\t", "N→", "N:", "src/a-b.rs:N:", "src/a.rs-N-", "a.rs:"] {
            let shown = |count: usize| -> String {
                (10..10 + count).map(|n| format!("{}{}\n", prefix.replace('N', &n.to_string()), lines[n])).collect()
            };
            assert!(Seen::new(&shown(5)).has_passage_of(&text), "{prefix:?}");
            assert!(!Seen::new(&shown(1)).has_passage_of(&text), "{prefix:?}");
        }
    }

    #[test]
    fn a_short_file_needs_its_lines() {
        assert!(Seen::new("TOKEN=abc\n").has_passage_of("\u{feff}TOKEN=abc\r\n"));
        assert!(!Seen::new("1 .env\n").has_passage_of("TOKEN=abc\n"));
        assert!(!Seen::new("name,score\n").has_passage_of("name,score\nada,3\nbob,5\n"));
        assert!(!Seen::new("\n").has_passage_of("\n"));
    }
}
