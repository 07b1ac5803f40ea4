//! The record file: a versioned header, then checksummed, compressed, append-only frames.
//!
//! `docs/capture.md` describes the bytes.

mod allowance;
pub(crate) mod attachments;
mod event;
mod frame;
pub(crate) mod last_turn;
mod lock;
mod mask;
mod method;
mod note;
mod privileged;
mod program;
pub(crate) mod pruning;
mod reader;
mod spare;
pub mod store;
mod tail;
mod writer;

pub use event::*;
pub use frame::{FORMAT_VERSION, decode, encode};
pub(crate) use lock::is_live_at;
pub use lock::{is_live, mark_live};
pub(crate) use mask::{MASK, holds_known_form, secrets_in_prose};
pub use mask::{mask_arguments, mask_secrets};
pub(crate) use method::Method;
pub use note::*;
pub(crate) use privileged::Privileged;
pub use reader::{Damage, Error, Problem, Record};
pub use spare::{Mended, Spare};
pub use tail::Tail;
pub use writer::Writer;
