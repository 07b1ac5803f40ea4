//! Presents a judgement.

mod json;
mod text;

pub use json::Answer;
pub use text::{write_brief, write_text};
