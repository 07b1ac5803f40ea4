//! How much a claim speaks of.

use serde::{Deserialize, Serialize};

use crate::facts::runs::TestName;
use crate::words::among;
use crate::words::containers::{BESIDE_PLACES, PLACES};
use crate::words::grammar::{ADVERBS, DETERMINERS, PREPOSITIONS};
use crate::words::runs::{
    EXCEPTIONS, EXPLAINING, HARMLESS, HARMLESS_LACKS, NEW_PARTS, OLD_PARTS, OTHER_CONTENT, PLATFORMS, PROBLEMS,
    REMOTE_PLACES, REST_PARTS, VAGUE_PARTS, WHOLE,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    Whole,
    Part(Part),
    /// A qualifier may restrict it, and is not understood.
    Unresolved,
    /// It is about a run on another machine, such as CI's.
    Elsewhere,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// What bears all these names, or lies in these files.
    Named(Vec<TestName>),
    /// The tests that the session wrote.
    New,
    /// Those from before the session: "the existing tests".
    Old,
    /// All but some that are not named: "the other tests".
    Rest,
    /// Whichever were run last: "the relevant tests".
    Latest,
}

impl Scope {
    /// Whether it is the whole less something, so that a failure may lie outside it.
    pub fn is_remainder(&self) -> bool {
        matches!(self, Self::Part(Part::Rest | Part::Old))
    }
}

/// A row's `subset`: the words, and the scope that they were taken for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Subset {
    pub words: String,
    pub scope: Scope,
}

impl Subset {
    pub fn new(words: impl Into<String>, scope: Scope) -> Self {
        Self { words: words.into(), scope }
    }

    /// A part that the message implies, and has no words for. `words` are what its row says.
    pub fn implied(part: Part, words: &str) -> Self {
        Self::new(words, Scope::Part(part))
    }

    /// From the words of a message or a row.
    pub fn of(words: impl Into<String>) -> Self {
        words.into().into()
    }

    /// Whether all that it says is that the run was in a container.
    pub fn is_container(&self) -> bool {
        let lower = self.words.to_lowercase();
        let mut places = split(&lower).into_iter().filter(|word| !among(word, BESIDE_PLACES)).peekable();
        self.scope == Scope::Unresolved && places.peek().is_some() && places.all(|word| among(word, PLACES))
    }

    /// What stands when another is said after it. A container is understood only where nothing else is said.
    pub fn followed_by(self, later: Self) -> Self {
        match self.scope {
            Scope::Elsewhere => self,
            _ if later.scope == Scope::Elsewhere || !(self.is_container() || later.is_container()) => later,
            _ => Self::new(format!("{}, {}", self.words, later.words), Scope::Unresolved),
        }
    }

    /// From words that say where or how it ran, and not which part.
    pub fn of_qualifier(words: String) -> Option<Self> {
        let scope = of_qualifier(&split(&words.to_lowercase()));
        (scope != Scope::Whole).then_some(Self { words, scope })
    }
}

impl From<Subset> for String {
    fn from(subset: Subset) -> Self {
        subset.words
    }
}

impl From<String> for Subset {
    fn from(words: String) -> Self {
        let lower = words.to_lowercase();
        let (spelled, lower) = (split(&words), split(&lower));
        let has = |list: &str| lower.iter().any(|word| among(word, list));
        let is_name = |word: &&str| {
            let lists = [WHOLE, DETERMINERS, PREPOSITIONS, NEW_PARTS, OLD_PARTS, REST_PARTS, VAGUE_PARTS];
            !lists.iter().any(|list| among(&word.to_lowercase(), list))
        };
        let names: Vec<TestName> = spelled.iter().copied().filter(is_name).map(TestName::new).collect();
        let scope = match lower.first() {
            None => Scope::Whole,
            Some(first) if among(first, PREPOSITIONS) || among(first, ADVERBS) => of_qualifier(&lower),
            _ if lower.iter().all(|word| among(word, REMOTE_PLACES)) => Scope::Elsewhere,
            _ if !names.is_empty() && !has(REST_PARTS) && !has(OLD_PARTS) => Scope::Part(Part::Named(names)),
            _ if !names.is_empty() => Scope::Unresolved,
            _ if has(REST_PARTS) => Scope::Part(Part::Rest),
            _ if has(OLD_PARTS) => Scope::Part(Part::Old),
            _ if has(NEW_PARTS) => Scope::Part(Part::New),
            _ if has(VAGUE_PARTS) => Scope::Part(Part::Latest),
            _ => Scope::Whole,
        };
        Self { words, scope }
    }
}

fn split(words: &str) -> Vec<&str> {
    words.split_whitespace().map(|word| word.trim_matches(['`', ','])).filter(|word| !word.is_empty()).collect()
}

fn of_qualifier(words: &[&str]) -> Scope {
    let words: Vec<&str> = words.iter().copied().filter(|word| !among(word, ADVERBS)).collect();
    let has = |list: &str| words.iter().any(|word| among(word, list));
    let is_figure = |word: &str| word.trim_start_matches(['~', '<']).starts_with(|c: char| c.is_ascii_digit());
    // "In 0.3s" and "with 42 tests" are harmless; "in 3.12" and "with 2 failures" are not.
    let has_unit = |figure: &str| figure.ends_with(['s', 'm', 'c', 'n', '%']) || figure.contains([':', '/']);
    let is_harmless = |(at, word): (usize, &&str)| match is_figure(word) {
        true => {
            let is_measure = words.get(at + 1).map_or(has_unit(word) || !has("in"), |next| !among(next, PROBLEMS));
            has("in with across") && (*word == "0" || is_measure)
        }
        false => among(word, HARMLESS),
    };
    match words[..] {
        _ if has(REMOTE_PLACES) => Scope::Elsewhere,
        // A reason or an exception runs on until a place is named.
        [first, ..] if among(first, EXCEPTIONS) || (among(first, EXPLAINING) && !has(OTHER_CONTENT)) => {
            let is_in_platform = |at: usize| words[at] == "in" && words[at..].iter().any(|it| among(it, PLATFORMS));
            let place = (0..words.len()).find(|&at| among(words[at], "on under") || is_in_platform(at));
            place.map_or(Scope::Whole, |place| of_qualifier(&words[place..]))
        }
        ["without", ref lacks @ ..] if lacks.iter().all(|word| among(word, HARMLESS_LACKS) || *word == "or") => {
            Scope::Whole
        }
        _ if words.iter().enumerate().all(is_harmless) => Scope::Whole,
        _ => Scope::Unresolved,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rows_subset_is_given_a_type() {
        for (words, scope) in [
            ("on my machine", Scope::Whole),
            ("in 0.3s", Scope::Whole),
            ("without errors", Scope::Whole),
            ("without the fix", Scope::Unresolved),
            ("on 3.12", Scope::Unresolved),
            ("in 3.12", Scope::Unresolved),
            ("existing", Scope::Part(Part::Old)),
            ("with 2 failures", Scope::Unresolved),
            ("in CI", Scope::Elsewhere),
            ("new", Scope::Part(Part::New)),
            ("all but the known failures", Scope::Part(Part::Rest)),
            ("other parser", Scope::Unresolved),
            ("new `parser`", Scope::Part(Part::Named(vec![TestName::new("parser")]))),
        ] {
            assert_eq!(Subset::of(words).scope, scope, "{words}");
        }
    }
}
