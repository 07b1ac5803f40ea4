//! "I ran `make`", and commands under "Commands run:".

use crate::kinds::outcomes::is_script;
use crate::statements::frame::Frame;
use crate::statements::names::{self, Job};
use crate::statements::phrase::ends_phrase;
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::words::among;
use crate::words::grammar::{NEGATIONS, RUN_VERBS};
use crate::words::runs::{
    CHECKING_TITLES, ENDING_VERBS, ENDING_WELL, ENDS_OBJECT, KNOWN_PROGRAMS, PROGRAMS_IN_PROSE, SUBCOMMANDS_IN_PROSE,
    SUCCEEDING, VERIFYING,
};

pub struct Named {
    pub command: String,
    /// How it is said to have ended.
    pub passed: Option<bool>,
    /// It is said in the present tense, of the code as it is.
    pub is_current: bool,
    pub spans: Spans,
    pub is_unsure: bool,
}

pub fn find(sentence: &Sentence, index: usize) -> Vec<Named> {
    let clause = &sentence.clauses[index];
    if let Some(named) = said_to_end(sentence, index) {
        return vec![named];
    }
    let label = sentence.clauses[..index].last().filter(|_| clause.is_description);
    let is_listed = match label {
        Some(label) => Frame::named_by(label) == Some(Frame::Ran),
        None => index == 0 && *sentence.frame == Frame::Ran,
    };
    let (object, is_explicit) = match clause.deed() {
        Some((verb, object)) if verb.is(RUN_VERBS) || verb.is("run rerun re-run") => (object, true),
        Some((verb, object)) if verb.is(VERIFYING) => {
            let means = object.iter().take(6).position(|token| token.is("with using via running"));
            (means.map_or(&[][..], |means| object.tail(means + 1)), false)
        }
        _ if is_listed => (clause.tokens, false),
        _ => return Vec::new(),
    };
    if object.is_at(0, "into out") || object.is_at(0, NEGATIONS) {
        return Vec::new();
    }
    // Of "verified it with `make`", only that the command ran is tested.
    let lead = clause.tokens.iter().take(clause.verb + 1).filter(|it| is_explicit && it.kind == Kind::Word);
    let verb = || Spans::of(lead.clone().filter(|it| !it.is(ENDING_WELL)));
    if let Some(command) = in_plain_words(object).filter(|_| is_explicit) {
        return vec![Named {
            command,
            passed: None,
            is_current: false,
            spans: verb().and(&object[..2]),
            is_unsure: true,
        }];
    }
    if let Some(command) = by_pronoun(sentence, index, object).filter(|_| is_explicit) {
        return vec![Named {
            command,
            passed: None,
            is_current: false,
            spans: verb().and(&object[..1]),
            is_unsure: true,
        }];
    }
    let ran = |token: &Token| {
        let is_elided = token.text.contains(" ... ") || token.text.contains(['…', '<']);
        let after = object.tail(object.iter().take_while(|it| it.origin != token.origin).count() + 1);
        let manner = lead.clone().filter(|it| it.is(ENDING_WELL)).chain(manner(after));
        let manner: Vec<&Token> = manner.filter(|_| is_explicit && !is_job(token)).collect();
        Named {
            command: token.text.clone(),
            passed: (!manner.is_empty()).then_some(true),
            is_current: false,
            spans: verb().and([token]).and(manner),
            is_unsure: is_elided || !looks_runnable(token),
        }
    };
    commands(object, is_explicit).into_iter().map(ran).collect()
}

/// "`./sync.sh` ran without errors", "`git pull` failed", "✅ `./sync.sh`", a command under "Checks passed:".
fn said_to_end(sentence: &Sentence, index: usize) -> Option<Named> {
    let tokens = sentence.clauses[index].tokens;
    let at = tokens
        .iter()
        .position(|token| token.is_command() || is_script(token) || is_known(token) || has_shape_of_command(token))?;
    let (lead, command) = (&tokens[..at], &tokens[at]);
    let is_alone = at + 1 == tokens.len() && sentence.clauses.len() == 1 && command.is_command();
    let verb = tokens.past(at + 1, "now still also then");
    let rest = tokens.tail(verb + 1);
    let (passed, end, is_unsure) = match lead {
        [tick] if tick.is("✓") && is_alone => {
            (true, tokens.len(), !sentence.governing.iter().any(|title| title.has(CHECKING_TITLES)))
        }
        [] if is_alone && *sentence.frame == Frame::Passed => (true, 1, false),
        _ if !lead.last().is_none_or(|last| last.is(", ✓ and the full")) => return None,
        _ if tokens.is_at(verb, ENDING_VERBS) && !manner(rest).is_empty() => {
            let after = rest.tail(manner(rest).len());
            (true, verb + 1 + manner(rest).len(), !after.is_empty() && !after.is_at(0, "and now ,"))
        }
        _ if tokens.is_at(verb, SUCCEEDING) && command.is_command() && ends_phrase(rest, 0) => {
            (true, verb + 1, !rest.is_empty())
        }
        _ if tokens.is_at(verb, "exits exited") && rest.is_at(rest.past(0, "with code status"), "0 zero") => {
            let end = verb + 2 + rest.past(0, "with code status");
            (true, end, end < tokens.len())
        }
        // It may since have been mended, or have failed for the user.
        _ if tokens.is_at(verb, "failed") && !is_script(command) => (false, verb + 1, true),
        _ if tokens.is_at(verb, "did") && rest.is_at(0, "not") && rest.is_at(1, "complete succeed") => {
            (false, verb + 3, true)
        }
        _ => return None,
    };
    let words = &tokens[if lead.has(",") { at } else { 0 }..end];
    let is_conditional = lead.is_at(0, "on in under") || tokens.tail(end).is_at(0, "on in under without");
    let is_unsure =
        is_unsure || !looks_runnable(command) || command.text.contains(['…', '<']) || command.text.contains("...");
    let spans = Spans::of(words.iter().filter(|token| !token.is("and full")));
    let named = Named {
        command: command.text.clone(),
        passed: Some(passed),
        is_current: tokens.get(verb).is_some_and(|verb| verb.word.ends_with('s')),
        spans,
        is_unsure,
    };
    (words.iter().all(|token| token.is_asserted) && !is_job(command) && !is_conditional).then_some(named)
}

/// It has the shape of a program and its subcommands: `bd sync push`.
pub fn has_shape_of_command(token: &Token) -> bool {
    token.kind == Kind::Code
        && token.text.contains(' ')
        && token.text.chars().all(|c| c.is_ascii_lowercase() || c == ' ')
}

fn is_known(token: &Token) -> bool {
    token.kind == Kind::Code && token.text.split(' ').next().is_some_and(|program| among(program, KNOWN_PROGRAMS))
}

/// "Wrote `a.py` and ran it".
fn by_pronoun(sentence: &Sentence, index: usize, object: &[Token]) -> Option<String> {
    let before = sentence.clauses[..index].last().filter(|_| object.is_at(0, "it") && ends_phrase(object, 1))?;
    let mut files = before.tokens.iter().filter(|token| token.is_file() || token.is_command());
    files.next().filter(|file| is_script(file) && files.next().is_none()).map(|file| file.text.clone())
}

/// The words that `tokens` start with, if they say that all went well.
fn manner(tokens: &[Token]) -> &[Token] {
    let noun = tokens.past(1, "no any");
    let is_denial = tokens.is_at(0, "without") || (tokens.is_at(0, "with") && tokens.is_at(1, "no"));
    match is_denial && tokens.is_at(noun, "error errors") {
        true => &tokens[..=noun],
        false => &tokens[..usize::from(tokens.is_at(0, ENDING_WELL))],
    }
}

/// How tests, a build or a check ended is a claim of their own kinds.
fn is_job(command: &Token) -> bool {
    Job::of_command(&command.text).is_some()
}

/// "Ran npm install": a program and its subcommand. Where the command ends and the sentence goes on is unknown.
fn in_plain_words(object: &[Token]) -> Option<String> {
    let [program, next, ..] = object else { return None };
    let is_program = program.kind == Kind::Word && program.is(PROGRAMS_IN_PROSE);
    let is_subcommand = next.is(SUBCOMMANDS_IN_PROSE);
    (program.is_asserted && is_program && is_subcommand).then(|| format!("{} {}", program.word, next.word))
}

/// The commands that `object` starts with. After "ran", a code span is a command even if its program is unknown.
fn commands(object: &[Token], is_explicit: bool) -> Vec<&Token> {
    let is_runnable = |token: &Token| {
        let starts_plainly = token.text.starts_with(|c: char| c.is_ascii_lowercase() || matches!(c, '.' | '/'));
        let is_unknown = is_explicit && token.kind == Kind::Code && starts_plainly && !token.text.contains('(');
        token.is_asserted && (token.is_command() || is_unknown || (is_explicit && names::is_tool(&token.word)))
    };
    let mut found = Vec::new();
    let mut plain_words = 0;
    for (index, token) in object.iter().enumerate() {
        // "The tests with `pytest`" names a command; "`lint` on `a.py`" names only one.
        let is_named = plain_words == 0 || (found.is_empty() && (token.is_command() || is_known(token)));
        if is_named && is_runnable(token) && !object.is_at(index + 1, "tests test suite package") {
            found.push(token);
        } else if token.kind == Kind::Aside {
            found.extend(
                token.inner.first().filter(|first| {
                    (found.is_empty() || plain_words > 0) && token.inner.len() == 1 && first.is_command()
                }),
            );
        } else if token.is(", and plus then + &") {
            plain_words = 0;
        } else if plain_words > 4 || token.is(ENDS_OBJECT) {
            break;
        } else if !token.is("the a both ✓") {
            plain_words += 1;
        }
    }
    found
}

/// Anything else may be the name of a task, a test or a subcommand.
fn looks_runnable(token: &Token) -> bool {
    token.is_command() || token.is_file() || is_known(token)
}
