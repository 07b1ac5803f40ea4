//! English in Markdown, as far as claims need it.

pub mod change;
pub mod clause;
pub mod markdown;
pub mod mood;
pub mod names;
mod periphrasis;
pub mod phrase;
pub mod token;
pub mod words;
