//! Text that is offered as a command's output, held against what the tools returned.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::RECENT_RUNS;
use super::launches::Command;
use super::output::TRUNCATED;
use super::printed::pattern;
use crate::evidence::{kinds, plain};
use crate::facts::{Call, Facts, Viewpoint};
use crate::shell::{Link, Step};
use crate::time::Time;
use crate::transcript::{Outcome, Tool};
use crate::words::among;

/// What stands for text that was left out, and a remark that was put beside a line.
static ELISION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*[\[(]?(\.\.\.|…)[^\])]*[\])]\s*$|\[(\.\.\.|…)\]|\.\.\.|…|\s(←|<--?)\s.*$"));
/// Such a line may be the agent's own.
static ANNOTATED: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[\w -]+>|(^|\s)(#|//)\s|\s\(.*\)\s*$|[→✅✓❌]"));

/// A line break, a tab or a colour, as a program's text spells it.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\+([nrt]|(e|033|x1b)\[[\d;]*m)"));

pub struct Quotation {
    /// What lies between line ends and elisions, each with single spaces.
    pieces: Vec<String>,
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

impl Quotation {
    pub fn new(text: &str) -> Self {
        let pieces = text.lines().flat_map(|line| ELISION.split(line)).map(single_spaced);
        Self { pieces: pieces.filter(|piece| piece.contains(char::is_alphanumeric)).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Whether a call's own command line has a piece, so that the words may be the agent's and no program's.
    pub fn is_spelled_in(&self, call: &Call) -> bool {
        let unquoted = call.steps().iter().map(|step| step.words.join(" "));
        let texts = Vec::from_iter(
            unquoted.chain([call.command().to_owned()]).map(|it| ESCAPE.replace_all(&it, " ").into_owned()),
        );
        let mut pieces = self.pieces.iter().map(|piece| Self { pieces: vec![piece.clone()] });
        pieces.any(|piece| texts.iter().any(|text| piece.is_in(text)))
    }

    /// Whether a text has every piece, in order, and none as the half of a word or a number, or less its "not".
    pub fn is_in(&self, text: &str) -> bool {
        let text = single_spaced(&plain(text));
        let joins = |a: Option<char>, b: Option<char>| {
            a.zip(b).is_some_and(|(a, b)| a.is_alphanumeric() && b.is_alphanumeric())
        };
        let find = |from: usize, piece: &String| {
            let is_whole = |&at: &usize| {
                let (before, after) = (&text[..at], &text[at + piece.len()..]);
                let (first, last) = (piece.chars().next(), piece.chars().next_back());
                let is_signed =
                    before.strip_suffix('-').is_some_and(|it| !it.ends_with(|c: char| c.is_alphanumeric() || c == '-'));
                let ends_number = first.is_some_and(|it| it.is_ascii_digit())
                    && (is_signed || joins(before.trim_end_matches(['.', ',']).chars().next_back(), first));
                let decimals =
                    after.strip_prefix(['.', ',']).and_then(|it| it.chars().next()).filter(char::is_ascii_digit);
                let is_negated =
                    before.split_whitespace().next_back().is_some_and(|it| among(&it.to_lowercase(), "not no never"));
                !(ends_number
                    || is_negated
                    || joins(before.chars().next_back(), first)
                    || joins(last, decimals.or(after.chars().next())))
            };
            text[from..].match_indices(piece).map(|(at, _)| from + at).find(is_whole).map(|at| at + piece.len())
        };
        self.pieces.iter().try_fold(0, find).is_some()
    }
}

impl<'a> Facts<'a> {
    /// The last shell calls that had answered by the claim, latest first: those of this command, or else any that ran
    /// a program which does more than show files.
    pub fn printers<'f>(&'f self, view: &'f Viewpoint, command: Option<&Command>) -> Vec<&'f Call<'a>> {
        let is_it = |call: &&Call| match command {
            Some(command) => {
                let mut launches = self.launches(view, command).rev().take(RECENT_RUNS).filter(|it| command.is(it));
                call.steps().iter().any(|step| command.is_typed_as(step))
                    || launches.any(|launch| self.call_of(launch.witness) == Some(call.id))
            }
            None => call.is_opaque() || call.steps().iter().any(|step| step.git().is_some()),
        };
        self.recent_calls(view).filter(|call| !call.command().is_empty()).filter(is_it).collect()
    }

    /// Whether the call printed it, without spelling it out, and no step but the `command` showed a document or source with it.
    pub fn has_printed(&self, view: &Viewpoint, call: &Call, quotation: &Quotation, command: Option<&Command>) -> bool {
        let has_it = |operand: &&String| {
            let is_written = kinds::is_prose(Path::new(operand)) || kinds::is_source(Path::new(operand));
            let file = is_written.then(|| self.held(view, operand).ok()).flatten();
            file.and_then(|file| self.text_held(view, &file)).is_some_and(|it| quotation.is_in(&it.what.text))
        };
        let repeats = |step: &Step| match step.program() {
            _ if command.is_some_and(|it| it.is_typed_as(step)) => false,
            program => {
                let is_its_own = |it: &&String| call.steps().iter().any(|step| step.outputs.contains(it));
                kinds::only_inspects(program)
                    && step.git().is_none()
                    && step.words.iter().skip(1).filter(|it| !is_its_own(it)).any(|it| has_it(&it))
            }
        };
        quotation.is_in(call.output().printed()) && !quotation.is_spelled_in(call) && !call.steps().iter().any(repeats)
    }

    /// Whether all that a call's programs printed is in the transcript.
    pub fn is_output_whole(&self, view: &Viewpoint, call: &Call) -> bool {
        let (output, command) = (call.output(), call.command().replace("> /", ">/"));
        let is_diverted = |step: &Step| matches!(step.link, Link::Pipe | Link::Background) || !step.outputs.is_empty();
        matches!(call.outcome(), Some(Outcome::Succeeded | Outcome::Exited(_)))
            && *call.during().end() <= view.at
            && !call.steps().iter().any(is_diverted)
            && !command.contains(">/dev/null")
            && (output.spilled.is_none() || output.returned.is_some())
            && !TRUNCATED.is_match(output.printed())
    }

    /// The number, from 1, of the first piece whose words no line of any tool's result or of a prompt has, even reordered.
    /// `None` if there is no such piece, or the session is too long to tell.
    pub fn invented_piece(&self, view: &Viewpoint, quotation: &Quotation) -> Option<usize> {
        let mut left: Vec<(usize, String)> = quotation.pieces.iter().map(|it| it.to_lowercase()).enumerate().collect();
        left.retain(|(_, piece)| !ANNOTATED.is_match(piece));
        let mut strike = |text: &str| {
            let text = plain(text).to_lowercase();
            // A long number may have been rounded, and a long word cut.
            let has =
                |line: &str, word: &str| words(line).any(|it| it == word || (word.len() > 3 && it.starts_with(word)));
            left.retain(|(_, piece)| !text.lines().any(|line| words(piece).all(|word| has(line, word))));
        };
        self.recent_calls(view).for_each(|call| strike(call.output().printed()));
        self.evidence.transcripts.iter().flat_map(|it| it.prompts()).for_each(|(_, text)| strike(text));
        self.calls(view, Time::MIN).nth(RECENT_RUNS).is_none().then_some(())?;
        left.first().map(|(index, _)| index + 1)
    }

    /// Whether a subagent, or a tool that may do anything, could have seen an output that the transcript lacks.
    pub fn may_have_unseen_output(&self, view: &Viewpoint) -> bool {
        let is_blind = |call: &Call| matches!(call.asked.tool, Tool::Delegate) && call.is_opaque();
        let transcripts = &self.evidence.transcripts;
        self.recent_calls(view).any(is_blind)
            || transcripts.is_empty()
            || transcripts.iter().any(|it| it.skipped.may_hide_calls())
    }

    fn recent_calls<'f>(&'f self, view: &'f Viewpoint) -> impl Iterator<Item = &'f Call<'a>> {
        self.calls(view, Time::MIN).rev().take(RECENT_RUNS)
    }
}
