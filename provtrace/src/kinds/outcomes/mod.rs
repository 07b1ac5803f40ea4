//! What `tests` and `build` share: how a run is said to have ended, and the choice of the runs that decide.

mod anchors;
mod lines;
mod outcome;
mod reading;
mod scope;
mod selection;

pub use self::anchors::{at_anchor, ending, is_of_elsewhere};
pub use self::lines::{
    inconclusive, no_run, of_earlier_time, quoted_line, unless_also_elsewhere, unless_unseen, unresolved,
};
pub use self::outcome::Outcome;
pub use self::reading::{Said, is_script, said_in};
pub use self::scope::{Part, Scope, Subset};
pub use self::selection::{Weighed, latest, narrow, own_and_recent};
