//! Puts the hook into a client's settings for good, and takes it out again.

mod command;
mod edit;
mod entries;
mod undo;

pub use self::command::{Behaviour, Rights};
pub use self::edit::{Change, Target};
