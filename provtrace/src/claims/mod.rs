//! Markdown to claims. No I/O.

mod model;
mod rows;
mod wording;

pub use model::*;
pub use rows::{RowError, parse_rows};

/// The claims in one message, in the order in which they were made.
pub fn extract(_markdown: &str) -> Vec<Claim> {
    Vec::new()
}
