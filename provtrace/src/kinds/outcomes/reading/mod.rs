//! Finds the statements of how tests, a build or a check ended.

mod antecedents;
mod implied;
mod labels;
mod nominal;
mod places;
mod predicate;
mod qualifiers;
mod said;
mod subject;

pub use self::said::Said;
use crate::statements::Sentence;
use crate::statements::token::{Token, Tokens};
use crate::words::among;
use crate::words::containers::LOCAL_PLACES;
use crate::words::runs::SCRIPT_EXTENSIONS;

/// A file that is run by its name.
pub fn is_script(token: &Token) -> bool {
    token.is_file() && token.text.rsplit_once('.').is_some_and(|(_, extension)| among(extension, SCRIPT_EXTENSIONS))
}

pub fn said_in(sentence: &Sentence, index: usize) -> Vec<Said> {
    let mut found = predicate::find(sentence, index);
    found.extend(nominal::find(sentence, index));
    for said in &mut found {
        labels::apply(said, sentence, index);
        qualifiers::apply(said, sentence, index);
        said.outcome.is_local = sentence.tokens.has(LOCAL_PLACES);
        let is_of_part = said.outcome.subset.as_ref().is_some_and(|subset| !subset.scope.is_remainder());
        said.outcome.whole &= said.outcome.count.is_some() && !is_of_part;
    }
    found
}
