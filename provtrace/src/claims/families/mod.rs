//! One file for each family of statements. Each looks at one sentence.

mod citation;
mod config;
mod file_lists;
mod files;
mod git;
mod implied_edits;
mod implied_outcomes;
mod lineage;
mod moves;
mod named_outcomes;
mod outcomes;
mod passive;
mod property;
mod ran;
mod restraint;
mod run_subject;
mod search;

pub use files::{FileDeed, deed_of};

use super::frame::Frame;
use super::prose::clause::Clause;
use super::prose::names::Name;
use super::prose::token::Token;
use super::{Claim, Statement};

/// A sentence, or an aside within one, and what surrounds it.
pub struct Scene<'a> {
    pub tokens: &'a [Token],
    pub clauses: Vec<Clause<'a>>,
    pub frame: &'a Frame,
    /// It is a heading, a list item or a table row.
    pub is_entry: bool,
    pub is_aside: bool,
    /// The files that the sentence before named.
    pub topic: &'a [Name],
    /// The commands that the sentence before named.
    pub commands: &'a [Token],
}

impl<'a> Scene<'a> {
    /// The files that a pronoun in the clause at `index` may stand for.
    fn antecedents(&self, index: usize) -> Vec<&'a Name> {
        let files = |clause: &Clause<'a>| -> Vec<&'a Name> {
            clause.tokens.iter().filter(|token| token.is_file()).filter_map(|token| token.name.as_ref()).collect()
        };
        let nearest = self.clauses[..index].iter().rev().take(2).map(files).find(|files| !files.is_empty());
        nearest.unwrap_or_else(|| self.topic.iter().collect())
    }
}

/// The sentence's claims, without their text.
pub fn find(scene: &Scene) -> Vec<Claim> {
    let mut claims = file_lists::find(scene);
    let families = [
        files::find,
        implied_edits::find,
        lineage::find,
        restraint::find,
        ran::find,
        outcomes::find,
        named_outcomes::find,
        git::find,
        property::find,
        search::find,
        config::find,
        citation::find,
    ];
    for (index, clause) in scene.clauses.iter().enumerate() {
        for mut claim in families.iter().flat_map(|find| find(scene, index)) {
            claim.earlier |= clause.is_earlier();
            claims.push(claim);
        }
    }
    claims
}

fn claim(statement: Statement, paths: Vec<String>, unsure: bool) -> Claim {
    Claim { statement, text: String::new(), paths, at: None, unsure, earlier: false }
}
