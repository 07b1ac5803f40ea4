//! Records what a process tree really did, and holds an agent's claims against that record.
//!
//! Data flows one way, and so do imports: see `docs/architecture.md`.

mod accounts;
mod acts;
mod channel;
mod claim;
pub mod cli;
mod clients;
mod enabling;
pub mod evidence;
pub mod export;
mod facts;
mod findings;
pub mod graph;
pub mod hook;
mod input;
mod judging;
mod kinds;
pub mod launch;
mod lull;
pub mod matcher;
mod policy;
pub mod probe;
mod ptrace;
mod receipt;
pub mod record;
pub mod recorder;
mod released;
pub mod report;
mod session;
mod settings;
mod shell;
pub mod sources;
mod statements;
pub mod text;
mod threads;
pub mod time;
pub mod transcript;
mod verdict;
#[cfg(test)]
mod verdict_cases;
mod words;
pub mod workspace;

pub use released::{check, claims};
