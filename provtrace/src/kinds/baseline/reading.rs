//! "Those failures are pre-existing", "it was already failing", "the new test fails without the fix".

use std::ops::Range;

use super::Baseline;
use crate::statements::anchor::Anchor;

use crate::claim::Statement;
use crate::statements::names::Job;
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::words::code::{FAILING, FAULTS, OLD_STATES, OWN_WORK, OWNING, PREEXISTING, SETTING_ASIDE, STATES, UNSTEADY};
use crate::words::grammar::{ADVERBS, AUXILIARIES, NEGATIONS, RUN_VERBS};
use crate::words::runs::{PASSING, TOTALITY};

/// The words at `at`, if they point at the content from before the change.
fn marker(tokens: &[Token], at: usize) -> Option<Range<usize>> {
    let noun = tokens.past(at + 1, OWNING);
    let end = match tokens[at].word.as_str() {
        _ if tokens[at].is(PREEXISTING) => at,
        "already" if tokens.is_at(at + 1, "failing failed fail fails red") => at,
        "before" | "without" if tokens.is_at(noun, OWN_WORK) && noun > at + 1 => noun,
        "before" if tokens.is_at(at + 1, "i") && tokens.is_at(at + 2, "started began") => at + 2,
        "stashed" | "reverted" if tokens.is_at(noun, OWN_WORK) => noun,
        "with" if tokens.is_at(noun, OWN_WORK) && tokens.is_at(noun + 1, SETTING_ASIDE) => noun + 1,
        "on" | "against" | "with" if tokens.is_at(noun, OLD_STATES) && tokens.is_at(noun + 1, STATES) => noun + 1,
        _ => return None,
    };
    tokens[at].is_asserted.then_some(at..end + 1)
}

fn job_of(token: &Token) -> Option<Job> {
    if token.is_command() { Job::of_command(&token.text) } else { Job::named(&token.word) }
}

fn is_identifier(token: &Token) -> bool {
    let has_hump = token.text.as_bytes().windows(2).any(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
    let is_name = !token.text.contains([' ', '(']) && (token.text.contains(['_', '.']) || has_hump);
    token.kind == Kind::Code && is_name && !token.is_command()
}

pub fn find(sentence: &Sentence) -> Option<Statement<Baseline>> {
    let tokens = sentence.tokens;
    let markers: Vec<Range<usize>> = (0..tokens.len()).filter_map(|at| marker(tokens, at)).collect();
    let first = &tokens[markers.first()?.start];
    let index = sentence.clauses.iter().position(|it| it.tokens.iter().any(|token| token.span == first.span))?;
    let is_adjective = first.is(PREEXISTING);
    let is_outcome = |token: &Token| token.is(FAILING) || (is_adjective && token.is(FAULTS));
    // The outcome is in the marker's clause, or the next few if the marker only sets the scene.
    let reach = if is_adjective { 1 } else { 3 };
    let told = sentence.clauses[index..].iter().take(reach).map(|clause| clause.tokens);
    let told = told.take_while(|it| it.iter().any(is_outcome) || !it.has(PASSING)).find(|it| it.iter().any(is_outcome));
    let own = sentence.clauses[index].tokens;
    let clause = told.unwrap_or(own);
    let outcome = clause.iter().position(is_outcome);
    let is_bare = || {
        let mut lead = own.iter().take_while(|token| token.span != first.span);
        let is_link = |it: &Token| it.is(AUXILIARIES) || it.is(ADVERBS) || it.is("it they these those both all");
        let mut rest = own.iter().skip_while(|token| token.span != first.span).skip(1);
        lead.all(|it| is_link(it) || is_identifier(it))
            && rest.next().is_none_or(|it| it.is(", and") || it.kind == Kind::Aside)
    };
    let before: Vec<&Token> = tokens.iter().take_while(|token| token.origin.start < clause[0].origin.start).collect();
    let context = || clause.iter().chain(before.iter().rev().copied()).chain(sentence.previous.iter().rev());
    let fault = context().find(|token| is_outcome(token))?;
    let subject = &clause[..outcome.unwrap_or(clause.len())];
    let lead_in = own.iter().take_while(|token| token.span != first.span);
    let is_denied = subject.iter().chain(lead_in).any(|token| token.is(NEGATIONS) && !token.is("without"));
    // "Passes now, and failed before the fix" is one; "passed before the fix, and fails now" is none.
    let is_of_now = outcome.is_some_and(|at| clause.tail(at).has("now") || clause.is_before(at, "now still"))
        || (own.has(PASSING)
            && own
                .iter()
                .rfind(|it| it.span.start < first.span.start && (it.is(PASSING) || is_outcome(it)))
                .is_some_and(|it| it.is(PASSING)));
    if is_denied || is_of_now || !fault.is_asserted || (outcome.is_none() && !(is_adjective && is_bare())) {
        return None;
    }

    // A pronoun stands for the names nearest before it.
    let named_in = |tokens: &[Token]| -> Vec<String> {
        tokens.iter().filter(|token| is_identifier(token)).map(|token| token.text.clone()).collect()
    };
    let has_noun = subject.iter().any(|token| token.is("test tests suite") || token.count().is_some());
    let mut names = named_in(subject);
    if names.is_empty() && !has_noun && index > 0 {
        names = named_in(sentence.clauses[index - 1].tokens);
    }
    let job = context().find_map(job_of).or((!names.is_empty() || fault.is("failures failing")).then_some(Job::Tests));
    let step = match job? {
        Job::Build(step) => Some(step),
        Job::Tests if fault.is(FAILING) => None,
        Job::Tests => return None,
    };
    let scene = || own.iter().chain(subject);
    let new = step.is_none() && scene().any(|token| token.is("new added regression"));
    let is_one = new && scene().any(|token| token.is("test")) && !scene().any(|token| token.is("tests"));
    let count = subject.iter().find_map(Token::count).or(subject.has("both").then_some(2)).or(is_one.then_some(1));
    let stashed = scene().any(|token| token.is("stashed"));
    let has_run =
        sentence.clauses[index..].iter().take(2).any(|it| it.deed().is_some_and(|(verb, _)| verb.is(RUN_VERBS)));
    let tried = !is_adjective && (stashed || has_run);

    let is_tested = |token: &&Token| {
        let words = [AUXILIARIES, TOTALITY, "the it they these those both new test tests i"];
        is_outcome(token)
            || words.iter().any(|words| token.is(words))
            || (step.is_none() && (token.count().is_some() || names.contains(&token.text)))
            || (token.is(RUN_VERBS) && tried)
            || job_of(token).is_some_and(|_| token.kind == Kind::Word)
    };
    let end = outcome.map_or(0, |at| at + 1).max(clause.iter().position(|it| it.span == first.span).unwrap_or(0));
    let lead = own.iter().take_while(|token| token.span != first.span).filter(|_| tried);
    let marked = markers.iter().flat_map(|range| &tokens[range.clone()]);
    let marked = marked.filter(|token| own.iter().chain(clause).any(|it| it.span == token.span));
    let spans = Spans::of(clause[..end].iter().chain(lead).filter(is_tested)).and(marked);

    let is_unsure = tokens.has(UNSTEADY) || tokens.has("some most") || (count.is_some() && subject.has("of"));
    let (count, names) = if step.is_some() { (None, Vec::new()) } else { (count, names) };
    let says = Baseline { passed: false, count, names, step, new, tried, stashed };
    Some(Statement::new(says, Vec::new(), spans).unsure_if(is_unsure))
}

/// A word that calls a fault old, or puts it on another branch.
pub fn at_anchor(anchor: &Anchor) -> Option<Statement<Baseline>> {
    let word = anchor.token();
    let is_old = word.is(PREEXISTING) || (word.is("existing pre-fix main master") && anchor.is_beside(FAILING));
    (is_old && !anchor.is_denied()).then_some(())?;
    let step =
        anchor.neighbours().find_map(job_of).and_then(|job| if let Job::Build(step) = job { Some(step) } else { None });
    Some(Statement::new(Baseline { step, ..Baseline::default() }, Vec::new(), Spans::of([word])))
}
