//! Names over time, file versions, processes and ancestry, replayed from a record. No I/O.

mod ancestry;
mod model;

pub use ancestry::*;
pub use model::*;
