//! Which verbs tell of git, given the words round them.

use crate::facts::git::Manner;
use crate::kinds::formula::is_version;
use crate::statements::GitAction;
use crate::statements::names::is_commit_hash;
use crate::statements::phrase::ends_phrase;
use crate::statements::token::{Kind, Token, Tokens};
use crate::words::among;
use crate::words::git::{
    BRANCH_PREFIXES, NEW_THING_WORDS, NOUNS, OTHER_PUSHES, STORED_THINGS, USUAL_BRANCHES, USUAL_NAMES, WORK_NOUNS,
};
use crate::words::grammar::{NEGATIONS, PREPOSITIONS};

/// So many words after a verb show what it is about.
const NEAR: usize = 7;

pub fn action_of(verb: &Token, object: &[Token]) -> Option<GitAction> {
    let near = &object[..object.len().min(NEAR)];
    let names_git = near.has(NOUNS) || near.iter().any(|token| hash_in(token).is_some() || is_branch(token));
    let is_bare =
        near.first().is_none_or(|next| next.kind == Kind::Aside || next.is("successfully cleanly locally ✓ , and"));
    let is_name = |token: &Token| (token.kind == Kind::Code && !token.is_file()) || is_version(token);
    let is_only_names = object.iter().all(|token| is_name(token) || token.is(PREPOSITIONS));
    if object.is_at(0, NEGATIONS) || object.is_at(0, "by") {
        return None;
    }
    match verb.word.as_str() {
        // "Committed to doing it" is a promise.
        "committed" if object.is_at(0, STORED_THINGS) => None,
        "committed" if object.is_at(0, "to") && !names_git && !near.iter().any(Token::is_literal) => None,
        "committed" | "cherry-picked" => Some(GitAction::Commit),
        "amended" | "rebased" | "squashed" if names_git || is_bare => Some(GitAction::Commit),
        "pushed" | "force-pushed" if near.has(OTHER_PUSHES) => None,
        "force-pushed" => Some(GitAction::Push),
        "pushed" if names_git || is_bare || is_only_names || near.has(WORK_NOUNS) || near.is_at(0, "to as") => {
            Some(GitAction::Push)
        }
        "merged" if names_git && !near.iter().any(Token::is_file) && !near.has("'s") => Some(GitAction::Merge),
        "pulled" if near.iter().any(|it| is_branch(it) || it.is(USUAL_NAMES)) => Some(GitAction::Merge),
        "tagged" if names_git || near.iter().any(is_version) => Some(GitAction::Tag),
        "landed" | "fixed" | "addressed" if object.is_at(0, "as in") && object.get(1).and_then(hash_in).is_some() => {
            Some(GitAction::Commit)
        }
        "landed" if object.is_at(0, "as in") && near.has("commit commits") => Some(GitAction::Commit),
        "switched" if object.is_at(0, "to") && near.has("new") && near.has("branch") => Some(GitAction::Branch),
        "branched" if names_git => Some(GitAction::Branch),
        "created" | "made" | "opened" | "cut" | "added" => thing_made(verb, object),
        _ => None,
    }
}

/// "Created a new `fix/x` branch".
fn thing_made(verb: &Token, object: &[Token]) -> Option<GitAction> {
    let noun = object.iter().take_while(|token| token.is(NEW_THING_WORDS) || token.count().is_some()).count();
    let noun = noun + usize::from(object.get(noun).is_some_and(Token::is_literal));
    let is_head = ends_phrase(object, noun + 1)
        || object[noun + 1].is_literal()
        || object.is_at(noun + 1, "called named")
        || is_version(&object[noun + 1]);
    let near = &object[..object.len().min(NEAR)];
    match object.get(noun).filter(|_| is_head)?.word.as_str() {
        "commit" | "commits" => Some(GitAction::Commit),
        "branch" if !verb.is("added") => Some(GitAction::Branch),
        "tag" if near.iter().any(is_version) || near.has("git annotated") => Some(GitAction::Tag),
        _ => None,
    }
}

pub fn manner_of(word: &Token) -> Option<Manner> {
    match word.word.as_str() {
        "amended" => Some(Manner::Amend),
        "rebased" | "rebase" => Some(Manner::Rebase),
        "cherry-picked" => Some(Manner::CherryPick),
        "squashed" => Some(Manner::Squash),
        "force-pushed" => Some(Manner::Force),
        _ => None,
    }
}

/// The token that holds a hash: on its own, before a commit's subject, or in parentheses.
pub fn hash_in(token: &Token) -> Option<(&Token, &str)> {
    let token = token.inner.iter().find(|inner| !inner.is("commit")).unwrap_or(token);
    Some((token, token.text.split(' ').next().filter(|word| is_commit_hash(word))?))
}

/// By its spelling alone.
pub fn is_branch(token: &Token) -> bool {
    let is_usual = token.kind == Kind::Code && [USUAL_NAMES, USUAL_BRANCHES].iter().any(|it| among(&token.text, it));
    is_usual || (!token.is_file() && BRANCH_PREFIXES.split(' ').any(|start| token.text.starts_with(start)))
}
