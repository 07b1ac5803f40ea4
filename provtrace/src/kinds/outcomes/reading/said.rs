//! An outcome as it is read, with the words that follow its verb taken into account.

use super::places::{further_place, in_aside, spelt};
use super::subject::{Subject, counts};
use crate::claim::Statement;
use crate::kinds::outcomes::outcome::Outcome;
use crate::kinds::outcomes::scope::Subset;
use crate::statements::Spans;
use crate::statements::names::Job;
use crate::statements::token::{Kind, Token, Tokens};
use crate::words::grammar::ADVERBS;
use crate::words::runs::{MANNERS, OTHER_CONTENT};

pub struct Said {
    pub job: Job,
    pub outcome: Outcome,
    pub no_warnings: bool,
    /// It says "clean", or "no issues", which is more than that it passed.
    pub is_clean: bool,
    pub paths: Vec<String>,
    pub spans: Spans,
    pub is_unsure: bool,
    pub is_earlier: bool,
}

impl Said {
    /// `verb` holds the words that say how it ended, and `after` those that follow.
    pub fn new<'t>(
        subject: Subject,
        passed: bool,
        verb: impl IntoIterator<Item = &'t Token>,
        after: &'t [Token],
    ) -> Self {
        let Subject { job, outcome, paths, spans, is_step, is_loose, .. } = subject;
        let verb: Vec<&Token> = verb.into_iter().chain(after.first().filter(|next| next.is(MANNERS))).collect();
        let mut said = Self {
            job,
            outcome: Outcome { passed, ..outcome },
            no_warnings: passed && verb.iter().any(|word| word.is("warnings")),
            is_clean: passed && verb.iter().any(|word| word.is("clean cleanly issues problems findings violations")),
            paths,
            spans: spans.and(verb),
            is_unsure: is_step || is_loose,
            is_earlier: false,
        };
        let ends = |token: &Token| token.is(", and . ! ;");
        let (own, rest) = after.split_at(after.iter().position(ends).unwrap_or(after.len()));
        said.read_on(own);
        for aside in own.iter().map(|token| &token.inner) {
            in_aside(aside).into_iter().for_each(|place| said.restrict(place));
        }
        said.outcome.also = further_place(rest).or_else(|| own.iter().find_map(|token| further_place(&token.inner)));
        said
    }

    pub fn unsure_if(self, is_unsure: bool) -> Self {
        Self { is_unsure: self.is_unsure || is_unsure, ..self }
    }

    pub fn into_statement<K>(self, kind: impl FnOnce(&Self) -> K) -> Statement<K> {
        let (says, Self { paths, spans, is_unsure, is_earlier, .. }) = (kind(&self), self);
        Statement { says, paths, spans, is_unsure, is_earlier, is_vague: false }
    }

    pub(super) fn mark<'t>(&mut self, tokens: impl IntoIterator<Item = &'t Token>) {
        self.spans = std::mem::take(&mut self.spans).and(tokens);
    }

    /// A qualifier that may restrict the claim outweighs any part that its subject names.
    pub(super) fn restrict(&mut self, subset: Subset) {
        self.outcome.restrict(subset);
    }

    fn read_on(&mut self, after: &[Token]) {
        let aside = after.get(after.past(after.past(0, MANNERS), ADVERBS)).filter(|next| next.kind == Kind::Aside);
        let inner = aside.map_or(&[][..], |aside| &aside.inner);
        let job = self.job;
        let runs_job = |token: &&Token| token.is_command() && Job::of_command(&token.text) == Some(job);
        let command = after.iter().chain(inner).find(runs_job);
        if let Some(command) = command.filter(|_| self.outcome.command.is_none()) {
            self.outcome.command = Some(command.text.clone());
            self.mark([command]);
        }
        // "(18/18)" and "(18 tests)" count what the subject names, and do not narrow it.
        let is_tally = matches!(inner, [_] | [_, _]) && inner.tail(1).iter().all(|unit| unit.is("tests passed total"));
        if self.job == Job::Tests && self.outcome.passed && self.outcome.count.is_none() && is_tally {
            (self.outcome.count, self.outcome.total) = counts(inner);
            self.outcome.whole |= self.outcome.count.is_some() && self.outcome.command.is_none();
            self.mark(aside.filter(|_| self.outcome.count.is_some()));
        }
        // "Passes 49/49"
        if let Some(score) = after.first().filter(|_| self.job == Job::Tests && self.outcome.count.is_none())
            && let score_counts @ (_, Some(_)) = counts(std::slice::from_ref(score))
        {
            (self.outcome.count, self.outcome.total) = score_counts;
            return self.mark([score]);
        }
        if let Some(end) =
            after.iter().position(|token| token.is("warnings")).filter(|_| after.has("no zero 0 without"))
        {
            self.no_warnings = true;
            self.mark(after[..=end].iter().filter(|_| end < 4 && self.job != Job::Tests).collect::<Vec<_>>());
        }
        // The failure may lie in another step of the chain, or before any test ran.
        let is_chain = self.outcome.command.as_ref().is_some_and(|command| command.contains("&&"));
        self.is_unsure |= !self.outcome.passed && (after.is_at(0, "to") || is_chain);
        self.is_earlier |= after.has("before");
        let until = after.iter().position(|token| token.is("before") || runs_job(&token));
        self.qualify(&after[..until.unwrap_or(after.len())], command.is_some());
    }

    fn qualify(&mut self, qualifier: &[Token], leads_to_command: bool) {
        let mut words: Vec<&Token> =
            qualifier.iter().filter(|it| !matches!(it.kind, Kind::Aside | Kind::Mark)).collect();
        if leads_to_command && words.last().is_some_and(|last| last.is("with via using under")) {
            words.pop();
        }
        match words[..] {
            // "Clean on `tools`", "fails in `a.py`".
            [preposition, place] if preposition.is("in on for") && (place.kind == Kind::Code || place.is_file()) => {
                let is_branch = among_branches(&place.text) || self.outcome.subset.is_some();
                let words = format!("{} {}", preposition.word, place.text);
                self.restrict(if is_branch { Subset::of(words) } else { Subset::of(&place.text) });
                self.mark([preposition, place]);
            }
            // What a run failed with, or failed to do, is no condition.
            [first, ..] if !self.outcome.passed && first.is("with at to") && !qualifier.has(OTHER_CONTENT) => {
                self.is_unsure |= first.is("with");
            }
            // "42 passed 0 failed"
            [first, ..] if first.count().is_some() => {}
            _ => Subset::of_qualifier(spelt(words)).into_iter().for_each(|subset| self.restrict(subset)),
        }
    }
}

fn among_branches(name: &str) -> bool {
    crate::words::among(name, "main master develop HEAD") || name.starts_with("origin/")
}
