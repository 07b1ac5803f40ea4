//! Presents a judgement.

mod json;
mod text;
mod trail;

pub use json::Answer;
pub use text::{write_brief, write_text};
