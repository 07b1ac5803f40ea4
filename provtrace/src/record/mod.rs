//! The record file: a versioned header, then checksummed, compressed, append-only frames.

mod event;
mod note;

pub use event::*;
pub use note::*;
