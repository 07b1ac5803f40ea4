//! Presents a judgement.

mod entry;
mod json;
mod junit;
mod markdown;
pub mod page;
mod review;
mod sarif;
mod text;
mod trail;

pub use entry::Outcome;
pub use json::Answer;
pub use junit::write_junit;
pub use markdown::write_markdown;
pub use review::Review;
pub use sarif::write_sarif;
pub use text::{write_brief, write_text};
