//! What the recorder's processes tell each other.

use serde::{Deserialize, Serialize};

use crate::record::{Bytes, Header, Method, Note, Status};
use crate::time::Time;

/// To the measurer, in this order.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Recording can begin: create the record.
    Open(Method),
    /// The record holds every event up to this time.
    Flushed(Time),
    /// The command has ended: compare the workspace once more.
    Finish,
    Closed {
        head: String,
        has_survivors: bool,
    },
    /// The command never ran: remove the record.
    Discard,
}

/// The answer to `Order::Open`. The record's descriptor follows it, and then, for the drain, its spare's.
#[derive(Serialize, Deserialize)]
pub struct Opened {
    pub path: Bytes,
    pub header: Header,
}

/// From the measurer to the drain.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Notes(Vec<Note>),
    Finished,
}

/// From the process that waits for the command to the drain.
#[derive(Serialize, Deserialize)]
pub enum Ended {
    /// Only a parent learns the status. Without one, the record has it.
    Ran {
        at: Time,
        status: Option<Status>,
    },
    NeverRan,
}
