//! The bytes of a message that a claim speaks for.

use std::ops::Range;

use serde::{Serialize, Serializer};

use super::token::Token;

/// Ranges of a message's bytes, in order and apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spans(Vec<Range<usize>>);

impl Spans {
    pub fn of<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> Self {
        tokens.into_iter().map(|token| token.origin.clone()).collect()
    }

    pub fn and<'a>(self, tokens: impl IntoIterator<Item = &'a Token>) -> Self {
        self.joined(&Self::of(tokens))
    }

    pub fn joined(self, other: &Self) -> Self {
        self.0.into_iter().chain(other.0.iter().cloned()).collect()
    }

    pub fn holds(&self, token: &Token) -> bool {
        self.0.iter().any(|span| span.contains(&token.origin.start))
    }

    pub fn ranges(&self) -> &[Range<usize>] {
        &self.0
    }

    /// Makes one range of those that only spaces and emphasis part.
    pub fn bridged(self, message: &str) -> Self {
        self.merged(|gap| message[gap].bytes().all(|byte| b" \t*_".contains(&byte)))
    }

    /// The words themselves, with an ellipsis where some are left out.
    pub fn quote(&self, message: &str) -> String {
        let words = |range: &Range<usize>| {
            message[range.clone()].replace("**", "").split_whitespace().collect::<Vec<_>>().join(" ")
        };
        self.0.iter().map(words).collect::<Vec<_>>().join(" … ")
    }

    fn merged(mut self, is_bridge: impl Fn(Range<usize>) -> bool) -> Self {
        self.0.dedup_by(|next, last| {
            let is_one = next.start <= last.end || is_bridge(last.end..next.start);
            last.end = if is_one { last.end.max(next.end) } else { last.end };
            is_one
        });
        self
    }
}

impl FromIterator<Range<usize>> for Spans {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        ranges.sort_by_key(|range| range.start);
        Self(ranges).merged(|_| false)
    }
}

impl Serialize for Spans {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(self.0.iter().map(|range| [range.start, range.end]))
    }
}
