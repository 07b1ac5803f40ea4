//! Markdown to claims. No I/O.
//!
//! `prose` cuts a message into lines, sentences and clauses, and marks which words are asserted. `frame` says what a
//! heading or lead-in makes of the lines under it. Each file in `families` then finds one kind of statement.

mod families;
mod frame;
mod model;
mod prose;
mod reader;
mod rows;
mod wording;

pub use model::*;
pub use reader::{MESSAGE_LIMIT, extract};
pub use rows::{RowError, parse_rows};
