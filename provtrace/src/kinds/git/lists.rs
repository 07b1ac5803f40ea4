//! The files that are listed under "Committed:".

use super::says::Git;
use crate::claim::Statement;
use crate::statements::phrase::only_paths;
use crate::statements::token::Tokens;
use crate::statements::{GitAction, Sentence, Spans};

/// Each row that is a file's name, with or without a remark, says that the commit holds that file.
pub fn rows_under(statement: &Statement<Git>, message: &[Sentence]) -> Vec<Statement<Git>> {
    let Some(span) = statement.spans.ranges().last().filter(|_| statement.says.action == GitAction::Commit) else {
        return Vec::new();
    };
    let after = message.partition_point(|it| it.tokens[0].origin.start < span.end);
    let is_lead_in = |it: &Sentence| {
        let rest = it.tokens.tail(it.tokens.iter().take_while(|token| token.origin.start < span.end).count());
        rest.is_at(rest.past(0, "the following these files file changes"), ":")
            && it.tokens.is_before(it.tokens.len(), ":")
    };
    if !message[..after].last().is_some_and(is_lead_in) {
        return Vec::new();
    }
    let row = |sentence: &Sentence| {
        let label = sentence.clauses.first().filter(|_| sentence.is_entry)?.tokens;
        let list = only_paths(label).filter(|list| list.names.iter().all(|name| name.is_file))?;
        let names = label.iter().filter(|token| token.is_file());
        let says = Git { work: None, count: None, ..statement.says.clone() };
        let row = Statement { says, paths: list.paths(), spans: Spans::of(names), ..statement.clone() };
        Some(row.unsure_if(list.is_unsure() || sentence.tokens.has("not")))
    };
    message[after..].iter().filter(|it| !it.is_aside).map_while(row).collect()
}
