//! Measures files and reads back from disk and git. Never privileged.

mod content;
mod contents;
mod git;
mod layout;
mod lookout;
mod policy;
mod shebang;
mod survey;
mod suspects;
mod table;
mod tracker;
mod walk;
pub mod watch;

pub(crate) use content::digest_of;
pub use content::{Depth, Measurement, measure};
pub use contents::Contents;
pub(crate) use contents::{confine_to, serve as serve_contents};
pub(crate) use git::{Commit, Patch, RefMove, Seal};
pub use git::{RefUpdate, Repository, index, revisions};
pub use layout::{is_cache, is_cache_folder, root};
pub use policy::{POLICY_FILE, read_policy};
pub(crate) use table::{Count as TableCount, Readings as TableReadings, UNREADABLE_NAME, are_separate_parts};
pub use table::{Format as TableFormat, name_digest, parquet_shape};
pub use tracker::{Sink, Tracker};
