//! Turns the stops of the tree's threads into events. One file a subject, as in the probes.

mod files;
mod mappings;
mod mounts;
mod names;
mod opens;
mod operands;
mod processes;
mod procfs;
mod rings;
mod sockets;
mod state;
mod syscalls;
mod transfers;

pub use self::state::{Observer, Then};
