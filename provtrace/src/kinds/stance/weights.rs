//! The classifier's weights, which `scripts/stance/train.py` writes.

use std::sync::LazyLock;

use foldhash::HashMap;

/// A row has a kind of claim, or `*` for any; a cue; and its weight in hundredths of a log-odd.
const TABLE: &str = include_str!("weights.tsv");

static WEIGHTS: LazyLock<HashMap<(&str, &str), i32>> =
    LazyLock::new(|| TABLE.lines().map(|line| row(line).expect("a kind, a cue and a weight")).collect());

fn row(line: &str) -> Option<((&str, &str), i32)> {
    let (key, weight) = line.rsplit_once('\t')?;
    Some((key.split_once('\t')?, weight.parse().ok()?))
}

/// In whole numbers, so that every machine gives the same.
pub fn score(kind: &str, cues: &[String]) -> i32 {
    cues.iter().flat_map(|cue| [(kind, cue.as_str()), ("*", cue)]).filter_map(|key| WEIGHTS.get(&key)).sum()
}
