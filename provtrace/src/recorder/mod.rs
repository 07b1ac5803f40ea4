//! Records a command's process tree.
//!
//! ```text
//! provtrace run   loads the probes, then only stands in for the command (`launch::Relay`)
//! ├─ measurer     creates the record, measures the workspace, has the last word
//! ├─ resident     answers the hooks, if there are any
//! ├─ tracer       only with ptrace, in place of the probes
//! ├─ drain        copies their events and the measurer's notes into the record
//! └─ COMMAND
//! ```
//!
//! The drain is a process of its own so that it keeps up while the job is stopped, and so that its death
//! costs the command nothing. None of them is root (`Invoker::shed_root`), and each keeps only the
//! capabilities that it still needs. `attach` starts the same helpers for a client that is already running.

pub(crate) mod attach;
mod drain;
mod helpers;
mod measurer;
mod messages;
mod plan;
mod run;
pub mod self_test;
mod source;

pub use self::plan::{Closed, Plan};
pub(crate) use self::run::{Backend, record_with};
pub use self::run::{Outcome, record};
