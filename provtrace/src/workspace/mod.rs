//! Measures files and reads back from disk and git. Never privileged.

mod git;
mod layout;

pub use layout::{is_cache, is_cache_folder, root};
