//! Reads what a message says was done to files, for `wrote`, `deleted`, `renamed` and `read`.

mod active;
mod authorship;
mod implied;
mod lists;
mod mention;
mod moves;
mod passive;
mod places;
mod reads;
mod remarks;

pub use self::authorship::Authorship;
pub use self::mention::{Deed, Detail, Mention, Voice, perhaps_edited};
use crate::claim::Statement;
use crate::statements::Sentence;
use crate::statements::frame::Frame;
use crate::statements::token::Token;

pub fn in_clause(sentence: &Sentence, index: usize) -> Vec<Mention> {
    let may_name_files = has_name(sentence.tokens) || has_name(sentence.previous);
    if may_name_files { [active::find(sentence, index), implied::find(sentence, index)].concat() } else { Vec::new() }
}

pub fn in_layout(sentence: &Sentence) -> Vec<Mention> {
    let may_name_files = has_name(sentence.tokens) || matches!(sentence.frame, Frame::About(_));
    if may_name_files { lists::find(sentence) } else { Vec::new() }
}

/// Settles whose work each of a message's statements of one kind tells of.
pub fn settle_authorship<K>(statements: &mut [Statement<K>], message: &[Sentence], of: fn(&mut K) -> &mut Authorship) {
    authorship::settle(statements, message, of, || message.iter().flat_map(in_layout).collect());
}

fn has_name(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.name.is_some() || has_name(&token.inner))
}

/// "`a.py`, `b.py`".
pub fn listed(paths: &[String]) -> String {
    paths.iter().map(|path| format!("`{path}`")).collect::<Vec<_>>().join(", ")
}
