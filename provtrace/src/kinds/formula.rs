//! Reads the set phrases in which a state is told, such as "the working tree is clean".
//!
//! A formula is a row of elements. Each is words that `|` parts, or a `<class>`. `?` after one makes it optional, and
//! `*` repeats it. `~` before one keeps its words out of the claim's spans.

use crate::claim::Statement;
use crate::statements::clause::Actor;
use crate::statements::frame::Frame;
use crate::statements::names::is_url;
use crate::statements::phrase::{ends_phrase, path_list, plain_words};
use crate::statements::token::{Kind, Token, Tokens};
use crate::statements::verbs::is_past_verb;
use crate::statements::{Sentence, Spans};
use crate::words::git::{BRANCH_PREFIXES, USUAL_NAMES};
use crate::words::grammar::{AUXILIARIES, DETERMINERS, EARLIER, NEGATIONS, PREPOSITIONS};
use crate::words::stance::MODALS;
use crate::words::state::*;

/// `*` takes at most this many words.
const MOST_REPEATS: usize = 4;

/// Where a formula fits.
pub struct Fit<'a> {
    sentence: &'a Sentence<'a>,
    start: usize,
    end: usize,
    /// Each element that took a token, and that token's place.
    taken: Vec<(&'static str, usize)>,
}

/// At each place where a statement may start, the first formula that fits.
pub fn fits<'a, T: Copy>(sentence: &'a Sentence<'a>, formulas: &[(T, &'static str)]) -> Vec<(T, Fit<'a>)> {
    let (tokens, mut found) = (sentence.tokens, Vec::<(T, Fit)>::new());
    for start in (0..tokens.len()).filter(|&at| at == 0 || tokens.is_before(at, JOINTS)) {
        if found.last().is_some_and(|(_, last)| start < last.end) {
            continue;
        }
        found.extend(formulas.iter().find_map(|&(meaning, formula)| {
            let mut taken = Vec::new();
            let end = fit(formula, tokens, start, 0, &mut taken)?;
            Some(Fit { sentence, start: taken.first()?.1, end, taken }).filter(Fit::is_stated).map(|it| (meaning, it))
        }));
    }
    found
}

fn fit(
    formula: &'static str,
    tokens: &[Token],
    at: usize,
    repeats: usize,
    taken: &mut Vec<(&'static str, usize)>,
) -> Option<usize> {
    if formula.is_empty() {
        let ends = ends_phrase(tokens, at) || [JOINTS, HARMLESS, CONDITIONS].iter().any(|it| tokens.is_at(at, it));
        return ends.then_some(at);
    }
    let (element, rest) = formula.split_once(' ').unwrap_or((formula, ""));
    let (next, before) = (tokens.past(at, PASSING), taken.len());
    let choices = element.trim_start_matches('~').trim_end_matches(['?', '*']);
    if let Some(end) = choices.split('|').find_map(|choice| take(choice, tokens, next)) {
        taken.extend((next..end).map(|place| (element, place)));
        let is_repeated = element.ends_with('*') && repeats + 1 < MOST_REPEATS;
        let (formula, repeats) = if is_repeated { (formula, repeats + 1) } else { (rest, 0) };
        if let Some(end) = fit(formula, tokens, end, repeats, taken) {
            return Some(end);
        }
        taken.truncate(before);
    }
    element.ends_with(['?', '*']).then(|| fit(rest, tokens, at, 0, taken))?
}

/// The place after what one choice takes.
fn take(choice: &str, tokens: &[Token], at: usize) -> Option<usize> {
    let token = tokens.get(at)?;
    let is_taken = match choice {
        _ if !choice.starts_with('<') => token.word == choice,
        "<paths>" => {
            let end = at + path_list(&tokens[at..], 0)?.end;
            return Some(end - usize::from(tokens[end - 1].kind == Kind::Aside));
        }
        "<path>" => token.name.is_some(),
        "<n>" => token.count().is_some(),
        "<code>" => token.kind == Kind::Code,
        "<aside>" => matches!(&token.inner[..], [only] if only.kind == Kind::Code),
        "<remark>" => token.kind == Kind::Aside,
        "<ref>" => is_ref(token),
        "<request>" => request_number(token).is_some(),
        "<version>" => is_version(token),
        "<url>" => is_url(&token.text) || token.text.starts_with("localhost:"),
        "<word>" => plain_words(&tokens[at..=at]) == 1 && !token.is(JOINTS),
        "<be>" => token.is(BE),
        "<been>" => token.is(BEEN),
        "<the>" => token.is(THE),
        "<work>" => token.is(WORK),
        "<tree>" => token.is(TREES),
        "<green>" => token.is(GREEN),
        "<checks>" => token.is(CHECKS),
        "<service>" => token.is(SERVICES),
        "<edited>" => token.is(EDITING),
        _ => unreachable!("{choice} is no class"),
    };
    is_taken.then_some(at + 1)
}

fn is_ref(token: &Token) -> bool {
    let is_spelled_so = || BRANCH_PREFIXES.split(' ').any(|start| token.text.starts_with(start));
    let is_code = token.kind == Kind::Code && !token.text.contains([' ', '(', '*']);
    !token.is_file() && (is_code || token.is(USUAL_NAMES) || is_spelled_so())
}

/// `1.2.0`, `v2`, `pkg@1.2.0`.
pub fn is_version(token: &Token) -> bool {
    let name = token.text.rsplit('@').next().unwrap_or_default();
    let number = name.strip_prefix('v');
    number.unwrap_or(name).starts_with(|c: char| c.is_ascii_digit())
        && (number.is_some() || name.contains('.'))
        && !token.text.contains([' ', ':'])
        && !name.contains("..")
}

/// Of `#48`, or of a pull request's address.
pub fn request_number(token: &Token) -> Option<&str> {
    let token = if let [only] = &token.inner[..] { only } else { token };
    let in_address = || ["/pull/", "/merge_requests/"].iter().find_map(|it| Some(token.text.split_once(it)?.1));
    let number = token.text.strip_prefix('#').or_else(in_address)?;
    number.parse::<u64>().is_ok().then_some(number)
}

impl<'a> Fit<'a> {
    /// The tokens that the elements which offer this class took.
    pub fn all(&self, class: &'static str) -> impl Iterator<Item = &'a Token> {
        let tokens = self.sentence.tokens;
        let is_of = move |&&(element, at): &&(&str, usize)| {
            element.contains(class) && (class == "<paths>" || take(class, tokens, at).is_some())
        };
        self.taken.iter().filter(is_of).map(move |&(_, at)| &tokens[at])
    }

    pub fn count(&self) -> Option<u64> {
        self.all("<n>").next()?.count()
    }

    pub fn words(&self) -> &'a [Token] {
        &self.sentence.tokens[self.start..self.end]
    }

    pub fn before(&self) -> &'a [Token] {
        &self.sentence.tokens[..self.start]
    }

    /// All that follows it in the sentence.
    pub fn after(&self) -> &'a [Token] {
        self.sentence.tokens.tail(self.end)
    }

    /// What follows it and goes with it.
    pub fn tail(&self) -> &'a [Token] {
        let is_apart = |token: &Token| token.is(JOINTS) || !token.is_asserted;
        self.after().split(is_apart).next().unwrap_or_default()
    }

    /// Whether words follow that may narrow it.
    pub fn is_qualified(&self) -> bool {
        !self.tail().iter().all(|token| token.is(HARMLESS))
    }

    /// Whether its last noun may be the first of several: "3 files and the manual".
    pub fn is_continued(&self) -> bool {
        let after = self.after();
        let next = after.past(0, ", and plus &");
        let is_noun = after.is_at(next, DETERMINERS) || after.get(next).is_some_and(|it| it.count().is_some());
        let rest = after.tail(next).split(|token| token.is(JOINTS)).next().unwrap_or_default();
        next > 0 && (is_noun || after.get(next).is_some_and(Token::is_literal)) && !rest.has(AUXILIARIES)
    }

    /// It is unsure where its place leaves room for a description, of a program or of another's work.
    pub fn stating<K>(&self, says: K) -> Statement<K> {
        let tokens = self.sentence.tokens;
        let is_left_out = |at: usize| self.taken.iter().any(|&(element, own)| own == at && element.starts_with('~'));
        let is_marked = |&at: &usize| !is_left_out(at) && !tokens[at].is(EARLIER);
        let spans = Spans::of((self.start..self.end).filter(is_marked).map(|at| &tokens[at]));
        let names: Vec<_> = self.all("<paths>").chain(self.all("<path>")).filter_map(|it| it.name.as_ref()).collect();
        let statement = Statement::new(says, names.iter().map(|name| name.path.clone()).collect(), spans);
        let is_dated = self.words().has(EARLIER) || self.tail().has(EARLIER);
        statement.unsure_if(is_dated || !self.is_report() || names.iter().any(|name| name.is_unsure))
    }

    fn is_stated(&self) -> bool {
        let (before, after) = (self.before(), self.after());
        // "You're on `main`" is no advice.
        let is_addressed = self.sentence.tokens[..self.end].split(|it| it.is_asserted).next_back().is_some_and(|run| {
            run.is_at(0, "you") && run.is_at(run.past(2, PASSING), "on") && !run.has(MODALS) && !run.has(CONDITIONS)
        }) && !after.has("?")
            && *self.sentence.frame != Frame::NotAsserted;
        let takes_back = |token: &Token| token.is(EXCEPTIONS) || token.inner.has(EXCEPTIONS);
        let is_shared_denial = self.is_bare_verb() && before.is_before(before.len(), "and") && {
            before.rsplit(|token| token.is(", ; : — but")).next().is_some_and(|clause| clause.has(NEGATIONS))
        };
        (is_addressed || self.words().iter().all(|token| token.is_asserted))
            && !self.sentence.tokens.iter().any(takes_back)
            && !(after.is_at(0, CONDITIONS) && !(after.is_at(0, "if") && after.is_at(1, "you")))
            && !(after.is_at(0, ": — |") && after.is_at(1, "no not false ✗ pending failed"))
            && !self.tail().has("by")
            && !is_shared_denial
            && !self.is_rule()
    }

    /// "On error, nothing is committed" tells how a program works.
    fn is_rule(&self) -> bool {
        let lead = self.before().rsplit(|token| token.is(": |")).next().unwrap_or_default();
        let reports = |token: &Token| token.is(REPORTING) || token.word.ends_with("ed") || is_past_verb(&token.word);
        !self.words().is_at(0, "i")
            && lead.iter().any(|token| token.kind == Kind::Word && !token.is(JOINTS) && !token.is(PASSING))
            && (!lead.iter().any(reports) || (lead.is_at(0, PREPOSITIONS) && !lead.has("i requested asked")))
    }

    fn is_bare_verb(&self) -> bool {
        self.words()[0].word.ends_with("ed")
    }

    fn is_report(&self) -> bool {
        let (sentence, first) = (self.sentence, &self.words()[0]);
        let label = self.before().iter().position(|token| token.is(": |")).map(|end| &sentence.tokens[..end]);
        let clause = sentence.clauses.iter().rfind(|it| it.tokens[0].origin.start <= first.origin.start);
        let is_anothers = self.is_bare_verb() && self.start > 0 && clause.is_some_and(|it| it.actor == Actor::Other);
        let is_announced = |lead: &[Token]| lead.has(STATUS_LABELS) && !lead.has(OTHER_TIMES);
        let lead_in = sentence.governing.first().filter(|_| sentence.is_entry);
        first.is("i")
            || (!is_anothers
                && !sentence.is_aside
                && !self.before().has(OTHER_TIMES)
                && label.or(lead_in.copied()).is_none_or(is_announced))
    }
}
