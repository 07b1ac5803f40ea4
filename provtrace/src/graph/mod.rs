//! Names over time, file versions, processes and ancestry, replayed from a record. No I/O.

mod ancestry;
mod background;
mod flows;
mod model;
pub mod names;
mod queries;
mod replay;
pub mod testing;

use std::time::Duration;

pub use ancestry::*;
pub use model::*;
pub(crate) use replay::{Growing, TooLate};

/// The kernel drops a repeated read or write for at most this long after one that it reported.
pub const REPEAT_WINDOW: Duration = Duration::from_nanos(1 << provtrace_common::REPEAT_WINDOW_LOG);
