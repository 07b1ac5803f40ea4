//! What a heading, a lead-in or an outer list item makes of the lines under it.

use super::change::participle;
use super::clause::{Actor, Clause, clauses};
use super::names::{Name, is_commit_hash};
use super::phrase::{only_paths, path_list};
use super::token::{Kind, Token, Tokens};
use super::verbs::{FileDeed, deed_of};
use super::{Access, WriteVerb};
use crate::words::frames::{
    CHANGE_COLUMNS, CHANGE_HEADINGS, FILE_HEADINGS, HEADING_FILLERS, LISTED_FILES, OPEN_WORK, OTHERS_WORK, OWN_DOERS,
    PARTS_OF_FILES, PASSING_WORDS, PLANNING_COLUMNS, SOURCE_HEADINGS, SUMMARY_FILLERS, TASK_VERBS, UNREAL_WORDS,
    VAGUE_VERBS, VERIFYING_LINKS,
};
use crate::words::grammar::{DELETE_VERBS, MOVE_VERBS, NEGATIONS, PREPOSITIONS, RUN_VERBS};
use crate::words::phrases::CHANGE_NOUNS;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Frame {
    #[default]
    Plain,
    /// Plans, advice, examples, or what somebody else did.
    NotAsserted,
    /// A heading that names a task, "Add a cache": what follows is a plan, unless it is in the past tense.
    Task,
    /// Things that the agent did: "What I did".
    Done,
    /// Files that this was done to: "Files changed". With `is_unsure`, a row may be about something else.
    Files {
        deed: FileDeed,
        is_unsure: bool,
    },
    /// Files under their old and new names.
    Moved,
    /// Files that were left alone.
    Spared(Access),
    /// Remarks on these files.
    About(Vec<Name>),
    Ran,
    /// Checks that passed.
    Passed,
    Sources,
}

/// More paths than this in a label are a list of their own, and nothing under it speaks of them all.
const MOST_SUBJECTS: usize = 8;

impl Frame {
    /// Remarks on some work, whose files were probably changed.
    pub const CHANGES: Self = Self::Files { deed: FileDeed::Wrote(WriteVerb::Edited), is_unsure: true };
    const CHANGED_FILES: Self = Self::Files { deed: FileDeed::Wrote(WriteVerb::Edited), is_unsure: false };

    /// The frame that a line's last sentence sets, within the frame that the line itself stands in.
    pub fn set_by(sentence: &[Token], outer: &Self, introduces: bool) -> Self {
        let clauses = clauses(sentence);
        let (Some(first), Some(last)) = (clauses.first(), clauses.last()) else { return outer.clone() };
        let is_own = last.actor == Actor::Speaker && last.deed().is_some();
        // Advice has sources too.
        if introduces && Self::named_by(last) == Some(Self::Sources) {
            return Self::Sources;
        }
        if *outer == Self::NotAsserted && !is_own {
            return Self::NotAsserted;
        }
        // "`a.py`:", "Parser (`a.py`)", "Changes to `a.py`".
        let label = only_paths(first.tokens)
            .or_else(|| only_paths(&first.tokens.last()?.inner))
            .or_else(|| {
                only_paths(last.tokens).filter(|_| introduces && clauses.len() == 2 && first.tokens.is_at(0, "fix"))
            })
            .or_else(|| {
                path_list(first.tokens, 0).filter(|list| first.tokens.is_at(list.end, "changes updates edits fixes"))
            })
            .or_else(|| {
                first
                    .tokens
                    .is_at(0, "changes")
                    .then(|| only_paths(first.tokens.tail(first.tokens.past(1, "made to"))))
                    .flatten()
            });
        let label = label.filter(|_| *outer != Self::Task);
        if let Some(list) = label.filter(|list| list.names.len() <= MOST_SUBJECTS && !is_unreal(last)) {
            return Self::About(list.names.into_iter().cloned().collect());
        }
        if *outer == Self::Task && !is_own {
            return Self::Task;
        }
        if !introduces {
            return Self::Plain;
        }
        if is_unreal(last) {
            let is_task = last.tokens.is_at(0, TASK_VERBS) && !sentence.has(UNREAL_WORDS);
            return if is_task { Self::Task } else { Self::NotAsserted };
        }
        // "Changed files in the PR", "Without this fix".
        if !is_own && (last.tokens.is_at(0, "without") || (last.tokens.has("files") && last.tokens.has("pr"))) {
            return Self::NotAsserted;
        }
        clauses.iter().rev().take(2).find_map(Self::named_by).unwrap_or(match outer {
            // A sub-heading groups the files of its section: "Backend", "Tests".
            Self::Files { .. } | Self::Done if last.tokens.len() <= 3 => outer.clone(),
            Self::About(_) if last.tokens.is_at(0, "line lines") => outer.clone(),
            _ => Self::Plain,
        })
    }

    /// A table's head names its columns; only "File | Change" says more than its lead-in.
    pub fn set_by_table(head: &[Token], outer: &Self) -> Self {
        match outer {
            _ if head.has(PLANNING_COLUMNS) => Self::NotAsserted,
            Self::Plain | Self::Done | &Self::CHANGES if head.has("file files path") && head.has(CHANGE_COLUMNS) => {
                Self::CHANGED_FILES
            }
            Self::Plain if head.has("file files path") && head.has("fix action") => Self::CHANGES,
            _ => outer.clone(),
        }
    }

    pub fn named_by(clause: &Clause) -> Option<Self> {
        let tokens = clause.tokens;
        let words: Vec<&Token> = tokens.iter().filter(|token| token.kind == Kind::Word).collect();
        let last = words.last()?;
        let is_short = words.len() <= 4;
        if is_short && last.is(SOURCE_HEADINGS) && (last.is_asserted || words.len() == 1) {
            return Some(Self::Sources);
        }
        if !last.is_asserted && !tokens.has("summarize summarise recap summary") {
            return None;
        }
        if is_short && (tokens.has("untouched unchanged") || tokens.has("not") && last.is("changed modified touched")) {
            return Some(Self::Spared(Access::Write));
        }
        if tokens.has(NEGATIONS) {
            return None;
        }

        if last.is(PASSING_WORDS) || (last.is("with") && tokens.has("passed passes pass")) {
            return Some(Self::Passed);
        }
        if is_short && tokens.has(MOVE_VERBS) {
            return Some(Self::Moved);
        }
        let is_verified =
            tokens.has("verified re-verified validated tested") && (last.is(VERIFYING_LINKS) || words.len() == 1);
        if last.is(RUN_VERBS)
            || (clause.actor == Actor::Speaker
                && clause.deed().is_some_and(|(verb, object)| verb.is(RUN_VERBS) && !object.has("into out")))
            || (last.is("was were") && tokens.has(RUN_VERBS))
            || is_verified
            || (is_short && last.is("run") && words.len() > 1)
        {
            return Some(Self::Ran);
        }
        // "Docs were also added for the rewrite:"
        let verb = tokens.past(2, "also been");
        if tokens.is_at(0, "docs files tests")
            && tokens.is_at(1, "were have")
            && tokens.is_at(verb, "added created updated")
            && !tokens.has("by")
        {
            return Some(Self::Files { deed: FileDeed::Wrote(WriteVerb::Saved), is_unsure: true });
        }
        Self::of_files(clause, &words).or((tokens.has("did done") && tokens.has("what")).then_some(Self::Done))
    }

    fn of_files(clause: &Clause, words: &[&Token]) -> Option<Self> {
        let tokens = clause.tokens;
        let files = |deed, is_unsure| Some(Self::Files { deed, is_unsure });
        let edited = FileDeed::Wrote(WriteVerb::Edited);
        // What a pull request, another branch or the working tree holds is not the agent's own report.
        if clause.actor != Actor::Speaker && tokens.has(OTHERS_WORK) {
            return None;
        }
        if let Some((verb, object)) = clause.deed() {
            let makes_changes = verb.is("made applied") && object.has(CHANGE_NOUNS);
            let deed = deed_of(verb).or(makes_changes.then_some(edited))?;
            if object.iter().any(|token| token.is_file()) {
                return Some(Self::Done);
            }
            let object = &object[..object.iter().position(|token| token.is(PREPOSITIONS)).unwrap_or(object.len())];
            let names_files = object.has(LISTED_FILES);
            let has_object = object.iter().any(|token| token.kind != Kind::Aside);
            return match deed {
                // "Added to `.gitignore`:" lists entries, not files that were written.
                _ if !has_object && tokens.has("to") => Some(Self::Done),
                _ if names_files && !tokens.has("from") || !has_object => {
                    files(deed, !names_files && verb.is(VAGUE_VERBS))
                }
                FileDeed::Read => Some(Self::Done),
                _ if makes_changes => files(edited, false),
                _ if verb.is(DELETE_VERBS) && !tokens.has(PARTS_OF_FILES) => Some(Self::Done),
                _ => files(edited, true),
            };
        }
        // "Files changed", "Files created/modified", "What I changed", "The following files were deleted".
        let subject = words.iter().position(|word| word.is(FILE_HEADINGS));
        if let Some(subject) = subject.filter(|_| !tokens.has("by that")) {
            let rest = &words[subject + 1..];
            let verb = rest.iter().position(|word| !word.is(HEADING_FILLERS));
            if let Some(verb) = verb.filter(|&verb| rest.len() - verb <= 4) {
                let is_mixed = rest[verb].word.contains('/') || rest.len() - verb > 1 && tokens.has("and or / &");
                let is_vague = tokens.has(PREPOSITIONS)
                    || (words[subject].is("what tests") && !tokens.has("i we") && !rest[verb].is("changed"));
                match deed_of(rest[verb]) {
                    Some(FileDeed::Read) => return files(FileDeed::Read, !rest[verb].is("read opened")),
                    Some(_) if is_mixed => return files(edited, false),
                    Some(FileDeed::Deleted) if is_vague => return Some(Self::Done),
                    Some(deed) => return files(deed, is_vague),
                    None if is_mixed && rest[verb].word.contains("ed/") => return files(edited, false),
                    None => {}
                }
            }
            if words.len() <= 3 && tokens.is_at(0, "new") && words[subject].is("file files") {
                return files(FileDeed::Wrote(WriteVerb::Created), false);
            }
        }
        if matches!(tokens, [only] if only.is("new")) {
            return files(FileDeed::Wrote(WriteVerb::Created), true);
        }
        // "Cross-references added", "All four updated to 2.0", "What landed".
        let is_changed = participle(tokens).is_some_and(|verb| {
            !tokens[verb].is("deleted removed moved") || tokens.is_before(tokens.len(), "from in across")
        });
        let names_doer =
            tokens.iter().any(|token| token.is_file() || token.is("commit") || is_commit_hash(&token.text));
        if (is_changed && !names_doer) || (tokens.has("what") && words.last()?.is("landed")) {
            return Some(Self::CHANGES);
        }
        let names_changes = tokens.has("changes edits fixes modifications");
        if names_changes && tokens.has("made applied") {
            return files(edited, tokens.has(PREPOSITIONS) && !tokens.has("i we"));
        }
        let is_summary = words.len() <= 3 || tokens.has("summary");
        // "Breaking changes" and "Possible fixes" are no lists of files that were changed.
        let is_plain = words.iter().all(|word| word.is(CHANGE_HEADINGS) || word.count().is_some());
        (names_changes && is_summary).then_some(if is_plain { Self::CHANGED_FILES } else { Self::CHANGES })
    }
}

/// "Summary:", "Here is what I did:".
pub fn sums_up(lead_in: &[Token]) -> bool {
    let is_filler = |token: &Token| token.is(SUMMARY_FILLERS);
    let mut rest = lead_in.iter().filter(|token| !is_filler(token)).peekable();
    rest.peek().is_some() && rest.all(|token| token.is("summary recap did done"))
}

/// Whether a lead-in or a label announces something other than facts about this run.
pub fn is_unreal(clause: &Clause) -> bool {
    let tokens = clause.tokens;
    if tokens.has("summarize summarise recap summary") && !tokens.has("plan proposed") {
        return false;
    }
    if clause.deed().is_some_and(|(verb, _)| !verb.is(UNREAL_WORDS)) && !tokens.has("plan") {
        return false;
    }
    let is_open_work = |pair: &[Token]| {
        (pair[0].is("next remaining") && pair[1].is("step steps work tasks"))
            || (pair[0].is(OPEN_WORK) && pair[1].is("to"))
            || (pair[0].is("how") && pair[1].is("it") && !tokens.has("was went"))
    };
    // "What Dana did", "Last session".
    let is_anothers = (tokens.is_at(0, "what")
        && tokens.is_at(tokens.len() - 1, "did changed")
        && tokens.len() > 2
        && !tokens.has(OWN_DOERS))
        || (tokens.len() <= 3 && clause.is_earlier() && !tokens.has("already") && !tokens.has("i we"));
    is_anothers
        || tokens.last().is_some_and(|last| !last.is_asserted)
        || (tokens.len() <= 8 && tokens.has(UNREAL_WORDS) && !tokens.has("passed passes pass"))
        || tokens.windows(2).any(is_open_work)
        || tokens.iter().any(|token| token.text.starts_with("git status") || token.text.starts_with("git log"))
        || matches!(tokens, [only] if only.is("next steps remaining before"))
}
