//! Markdown to claims. No I/O.

mod model;
mod wording;

pub use model::*;
use serde::Deserialize;
use serde_json::json;

pub use crate::kinds::RowError;
pub use crate::statements::{Access, BuildStep, GitAction, MESSAGE_LIMIT, PathShape, WriteVerb};
use crate::{claim, kinds};

/// The claims in one message, in the order in which they were made, each once.
pub fn extract(markdown: &str) -> Vec<Claim> {
    kinds::claims_in(markdown).iter().filter_map(Claim::of).collect()
}

/// Reads claims, one a line or indented. A JSON list, or a whole answer of `claims` or `check`, stands for its rows.
pub fn parse_rows(text: &str) -> Result<Vec<Claim>, RowError> {
    // Without a field that came later, a weaker claim would be judged, and might match.
    let no_place =
        |name: &str| format!("`{name}` has no place in this `Claim`; give the row to `provtrace check --claims`");
    let fits = |claim: &claim::Claim| {
        let kept = Claim::of(claim).map(|view| view.current().says.fields()).unwrap_or_default();
        match claim.says.fields().into_iter().find(|(name, value)| kept.get(name) != Some(value)) {
            Some((name, _)) => Err(no_place(&name)),
            None if claim.is_vague => Err(no_place("vague")),
            None => Ok(()),
        }
    };
    Ok(kinds::parse_rows_that(text, &fits)?.iter().filter_map(Claim::of).collect())
}

// Both sorts of claim keep to the contract's row, so that is the way between them.
impl Claim {
    pub(crate) fn of(claim: &claim::Claim) -> Option<Self> {
        // Without these fields it would say something else, not merely less.
        let fields = claim.says.fields();
        let is_denial = fields.get("mode").is_some_and(|mode| mode == "not");
        let has_released_measure =
            ["rows", "columns", "lines", "bytes", "headers"].iter().any(|it| fields.contains_key(*it));
        let is_emptied = claim.says.name() == "property" && !has_released_measure;
        if claim.is_vague
            || is_denial
            || is_emptied
            || ["table", "exists"].iter().any(|name| fields.contains_key(*name))
        {
            return None;
        }
        let view = Self::deserialize(json!(claim::Claim { at: None, ..claim.clone() })).ok()?;
        Some(Self { at: claim.at, unsure: view.unsure || fields.contains_key("standing"), ..view })
    }

    pub(crate) fn current(&self) -> claim::Claim {
        let row = kinds::claim_of_row(&json!(Self { at: None, ..self.clone() }));
        claim::Claim { at: self.at, ..row.expect("every released row is still read") }
    }
}
