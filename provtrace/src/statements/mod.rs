//! Prose in Markdown, as far as claims need it: a message cut into sentences, clauses and tokens, each token with
//! its place in the message and whether it is asserted. No I/O.

pub mod anchor;
mod attribution;
mod block;
pub mod change;
pub mod clause;
mod comparison;
pub mod frame;
mod language;
mod markdown;
mod mood;
pub mod names;
mod periphrasis;
pub mod phrase;
mod prose;
mod scripts;
mod sentence;
mod source;
mod spans;
mod terms;
pub mod token;
mod translation;
pub mod verbs;

pub use block::Block;
pub use comparison::tells_of_comparison;
pub use language::unread_language;
pub use prose::{MESSAGE_LIMIT, Prose, readable};
pub use sentence::Sentence;
pub use spans::Spans;
pub use terms::{Access, BuildStep, GitAction, PathShape, WriteVerb};
