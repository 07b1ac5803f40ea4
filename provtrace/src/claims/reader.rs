//! Walks a message line by line, and hands each sentence to the families.

use std::collections::HashMap;

use super::families::{self, Scene};
use super::frame::{Frame, is_unreal, sums_up};
use super::prose::clause::{Actor, clauses, sentences};
use super::prose::markdown::{Line, Role, lines};
use super::prose::names::Name;
use super::prose::token::{Token, Tokens, tokens};
use super::{Claim, Statement};
use crate::text::shorten;

const LONGEST_TEXT: usize = 400;

/// In bytes: far more than a model writes at once. Reading takes up to 300 times the room of the text.
pub const MESSAGE_LIMIT: usize = 1 << 20;

/// The claims in one message, in the order in which they were made, each once.
pub fn extract(markdown: &str) -> Vec<Claim> {
    let mut reader = Reader::default();
    let mut frames: Vec<Frame> = Vec::new();
    // Half a paragraph could lack the words that take a claim back.
    let end = match markdown.len() {
        whole @ ..=MESSAGE_LIMIT => whole,
        _ => markdown[..markdown.floor_char_boundary(MESSAGE_LIMIT)].rfind("\n\n").unwrap_or(0),
    };
    let lines = lines(&markdown[..end]);
    for line in &lines {
        let outer = line.parent.map_or(&Frame::Plain, |parent| &frames[parent]);
        let frame = reader.read_line(line, outer);
        frames.push(frame);
    }
    if reader.admits_failures {
        reader.claims.iter_mut().for_each(narrow_to_the_rest);
    }
    reader.claims
}

/// Beside "the two failures are pre-existing", "tests pass" speaks of the others.
fn narrow_to_the_rest(claim: &mut Claim) {
    if let Statement::Tests(outcome) = &mut claim.statement
        && outcome.passed
    {
        outcome.subset.get_or_insert_with(|| "all but the known failures".to_owned());
    }
}

#[derive(Default)]
struct Reader {
    claims: Vec<Claim>,
    /// Where each claim is in `claims`.
    seen: HashMap<String, usize>,
    /// The files of the last sentence, for "it" and "those".
    topic: Vec<Name>,
    /// The commands of the last sentence, for "both passed".
    commands: Vec<Token>,
    /// The message owns up to failures that it does not count as its own.
    admits_failures: bool,
    /// The last line was "Example output:".
    awaits_example: bool,
    /// The message has said "Done" or the like, so its summary is one of changes.
    reports_work: bool,
}

impl Reader {
    /// Returns the frame that the line sets for those under it.
    fn read_line(&mut self, line: &Line, outer: &Frame) -> Frame {
        let mut sentences = sentences(tokens(line));
        let introduces = line.is_title() || line.text.trim_end().ends_with(':');
        let is_prose = line.role == Role::Paragraph && !introduces;
        let shows_example = introduces
            && sentences.last().is_some_and(|last| {
                last.len() <= 4 && last.has("example sample expected") && last.has("output message response")
            });
        let is_example = std::mem::replace(&mut self.awaits_example, shows_example) && is_prose;
        // A section's closing paragraph is often about something else.
        let frame = match outer {
            _ if line.is_to_do || is_example => &Frame::Unreal,
            Frame::Unreal | Frame::Task | Frame::Done | Frame::Ran | Frame::Passed | Frame::Spared(_) if is_prose => {
                &Frame::Plain
            }
            _ => outer,
        };
        if line.role == Role::TableHead {
            return Frame::set_by_table(sentences.first().map_or(&[], Vec::as_slice), frame);
        }
        for (index, sentence) in sentences.iter_mut().enumerate() {
            retract_unreal(sentence, frame);
            let text =
                line.text[sentence[0].span.start..sentence[sentence.len() - 1].span.end].trim_matches([' ', '|']);
            let frame = if index == 0 || matches!(frame, Frame::Sources | Frame::Task) { frame } else { &Frame::Plain };
            self.read_sentence(sentence, text, frame, !is_prose || line.is_title());
        }
        let introduces = introduces || line.is_bold_item() || (line.role == Role::Paragraph && sentences.len() == 1);
        let Some(last) = sentences.last() else { return frame.clone() };
        match Frame::set_by(last, frame, introduces) {
            Frame::Plain | Frame::Done if introduces && self.reports_work && sums_up(last) => Frame::CHANGES,
            frame => frame,
        }
    }

    fn read_sentence(&mut self, sentence: &[Token], text: &str, frame: &Frame, is_entry: bool) {
        let asides = sentence.iter().map(|token| token.inner.as_slice()).filter(|inner| inner.len() > 1);
        let mut shortened = None;
        for (index, tokens) in std::iter::once(sentence).chain(asides).enumerate() {
            let is_aside = index > 0;
            let scene = Scene {
                tokens,
                clauses: clauses(tokens),
                frame: if is_aside { &Frame::Plain } else { frame },
                is_entry: is_entry && !is_aside,
                is_aside,
                topic: &self.topic,
                commands: &self.commands,
            };
            for mut claim in families::find(&scene) {
                claim.unsure |= *frame == Frame::Task;
                claim.text.clone_from(shortened.get_or_insert_with(|| shorten(text, LONGEST_TEXT)));
                let place = *self.seen.entry(identity(&claim)).or_insert(self.claims.len());
                match self.claims.get_mut(place) {
                    None => self.claims.push(claim),
                    Some(first) if (first.unsure || first.earlier) && !claim.unsure && !claim.earlier => *first = claim,
                    Some(_) => {}
                }
            }
        }
        self.reports_work |= sentence.is_at(sentence.past(0, "✓ all"), "done fixed implemented")
            || self
                .claims
                .last()
                .is_some_and(|claim| matches!(claim.statement, Statement::Wrote { .. }) && !claim.unsure);
        self.admits_failures |= sentence.has("pre-existing preexisting unrelated")
            && sentence.has("fail fails failing failure failures")
            && !sentence.has("no fixed lint linter");
        self.topic = sentence.iter().filter(|token| token.is_file()).filter_map(|token| token.name.clone()).collect();
        self.commands = sentence.iter().filter(|token| token.is_asserted && token.is_command()).cloned().collect();
    }
}

/// Under a plan, or after a label such as "Expected:", only "I did it" is still a claim.
fn retract_unreal(sentence: &mut [Token], frame: &Frame) {
    let clauses = clauses(sentence);
    let has_unreal_label = matches!(&clauses[..], [label, next, ..]
        if next.is_description && label.tokens.len() <= 3 && is_unreal(label));
    let is_own = clauses.iter().any(|clause| clause.actor == Actor::Speaker && clause.deed().is_some());
    let reports = clauses.iter().take(2).any(|clause| clause.deed().is_some_and(|(_, object)| !object.is_empty()));
    let is_under_plan = *frame == Frame::Unreal || (*frame == Frame::Task && !reports);
    if (is_under_plan || has_unreal_label) && !is_own {
        for token in sentence {
            token.is_asserted = false;
            token.inner.iter_mut().for_each(|inner| inner.is_asserted = false);
        }
    }
}

fn identity(claim: &Claim) -> String {
    match claim.statement {
        Statement::Wrote { .. } => format!("wrote {:?}", claim.paths),
        _ => format!("{:?} {:?}", claim.statement, claim.paths),
    }
}
