//! A message as sentences, each with the frame that it stands in.

use std::rc::Rc;

use super::attribution::{names_source, quotes_after_colon};
use super::change::new_behaviour;
use super::clause::{Actor, Clause, clauses, sentences};
use super::frame::{Frame, is_unreal, sums_up};
use super::markdown::{Line, Role, lines};
use super::token::{Token, Tokens};
use super::translation::Translator;
use super::verbs::{FileDeed, deed_of};
use super::{Block, Sentence};
use crate::text::shorten;
use crate::words::frames::FINISHED;
use crate::words::grammar::PREPOSITIONS;

const LONGEST_TEXT: usize = 400;

/// In bytes: far more than a model writes at once. Reading takes up to 300 times the room of the text.
pub const MESSAGE_LIMIT: usize = 1 << 20;

/// How many sentences after one count as going on from it.
const FOLLOWING: usize = 4;

/// How many headings and lead-ins above a sentence are kept with it.
const GOVERNING: usize = 6;

#[derive(Default)]
pub struct Prose {
    paragraphs: Vec<Paragraph>,
    translator: Translator,
    /// The last line was "Example output:" or "The subagent said:".
    awaits_quotation: bool,
    /// The last line announced a goal, a plan or a draft, which the next paragraph may be.
    awaits_unreal: bool,
    /// A quotation began with a heading, so nothing tells where it ends.
    may_be_quoting: bool,
    /// The head of the last table.
    columns: Rc<[Token]>,
    /// The message has said "Done" or the like, so its summary is one of changes.
    reports_work: bool,
}

/// A paragraph, heading, list item or table row.
struct Paragraph {
    sentences: Vec<Vec<Token>>,
    texts: Vec<String>,
    frame: Frame,
    is_entry: bool,
    is_doubtful: bool,
    /// The place of the paragraph that it stands under.
    governor: Option<usize>,
    columns: Rc<[Token]>,
    block: Option<Block>,
}

/// The start of a message that is read. Half a paragraph could lack the words that take a claim back.
pub fn readable(message: &str) -> &str {
    match message.len() {
        ..=MESSAGE_LIMIT => message,
        _ => &message[..message[..message.floor_char_boundary(MESSAGE_LIMIT)].rfind("\n\n").unwrap_or(0)],
    }
}

impl Prose {
    pub fn of(message: &str) -> Self {
        let mut prose = Self { translator: Translator::for_message(readable(message)), ..Self::default() };
        // For each line, the frame that it sets; or none, if what it governs is another's words.
        let mut frames = Vec::<Option<Frame>>::new();
        // For each line, the nearest paragraph at or above it; and the last, if it introduces the next.
        let (mut places, mut lead_in) = (Vec::<Option<usize>>::new(), None);
        for line in lines(readable(message)) {
            let is_led_in = line.role == Role::Paragraph && !line.is_title() && !line.follows_block;
            let governor = lead_in.filter(|_| is_led_in).or(line.parent.and_then(|parent| places[parent]));
            let place = prose.paragraphs.len();
            let outer = line.parent.map_or(Some(&Frame::Plain), |parent| frames[parent].as_ref());
            // A quotation's list ends before the next paragraph.
            let outer = outer.or((line.role == Role::Paragraph).then_some(&Frame::Plain));
            let frame = outer.and_then(|outer| prose.add(&line, outer, governor));
            let place = (place < prose.paragraphs.len()).then_some(place);
            lead_in = place.filter(|_| line.role == Role::Paragraph && (line.is_title() || line.ends_in_colon()));
            places.push(place.or(governor));
            prose.awaits_quotation &= outer.is_some();
            frames.push(frame);
        }
        prose
    }

    /// Every sentence, each followed by its asides.
    pub fn sentences(&self) -> Vec<Sentence<'_>> {
        let (mut found, mut previous) = (Vec::new(), &[][..]);
        for Paragraph { sentences, texts, frame, is_entry, is_doubtful, governor, columns, block } in &self.paragraphs {
            let above = std::iter::successors(*governor, |&place| self.paragraphs[place].governor).take(GOVERNING);
            let governing: Vec<&[Token]> =
                above.filter_map(|place| self.paragraphs[place].sentences.last().map(Vec::as_slice)).collect();
            for (index, whole) in sentences.iter().enumerate() {
                let is_framed = index == 0 || matches!(frame, Frame::Sources | Frame::Task);
                // Under a plain "Changes", a verb needs no tense.
                let is_guessed = whole.iter().any(|token| token.is_guessed)
                    && !matches!(frame, Frame::Files { is_unsure: false, .. });
                let following = &sentences[index + 1..sentences.len().min(index + 1 + FOLLOWING)];
                let asides = whole.iter().map(|token| token.inner.as_slice()).filter(|inner| inner.len() > 1);
                for (number, tokens) in std::iter::once(whole.as_slice()).chain(asides).enumerate() {
                    let is_aside = number > 0;
                    found.push(Sentence {
                        tokens,
                        clauses: clauses(tokens),
                        text: &texts[index],
                        frame: if is_framed && !is_aside { frame } else { &Frame::Plain },
                        is_entry: *is_entry && !is_aside,
                        is_aside,
                        is_doubtful: *frame == Frame::Task
                            || is_guessed
                            || (*is_doubtful && !has_own_deed(&clauses(whole))),
                        is_in_report: self.reports_work,
                        governing: governing.clone(),
                        columns: if index == 0 && !is_aside { columns } else { &[] },
                        previous,
                        following,
                        block: block.as_ref().filter(|_| index + 1 == sentences.len() && !is_aside),
                    });
                }
                previous = whole;
            }
        }
        found
    }

    /// Returns the frame that the line sets for those under it.
    fn add(&mut self, line: &Line, outer: &Frame, governor: Option<usize>) -> Option<Frame> {
        let mut sentences = sentences(self.translator.tokens(line));
        let introduces = line.is_title() || line.ends_in_colon();
        let is_prose = line.role == Role::Paragraph && !introduces;
        let shows_example = introduces
            && sentences.last().is_some_and(|last| {
                last.len() <= 4 && last.has("example sample expected") && last.has("output message response")
            });
        let quoting = sentences.iter().position(|sentence| quotes_after_colon(sentence));
        let quotes_next = introduces && quoting.is_some();
        let is_quoted =
            std::mem::replace(&mut self.awaits_quotation, shows_example || quotes_next) && !line.follows_block;
        self.may_be_quoting |= is_quoted && line.role == Role::Heading;
        let is_doubtful =
            (std::mem::take(&mut self.awaits_unreal) && is_prose && !line.follows_block) || self.may_be_quoting;
        if is_quoted && is_prose {
            return Some(Frame::NotAsserted);
        }
        // Without quotation marks to end it, the account takes the rest of its paragraph.
        let is_enclosed = |sentence: &[Token]| sentence.windows(2).any(|pair| pair[0].is(":") && pair[1].is_literal());
        if let Some(first) = quoting.filter(|&at| !is_enclosed(&sentences[at])) {
            sentences.truncate(first + 1);
        }
        // A section's closing paragraph is often about something else.
        let frame = match outer {
            _ if line.is_to_do => &Frame::NotAsserted,
            Frame::NotAsserted | Frame::Task | Frame::Done | Frame::Ran | Frame::Passed | Frame::Spared(_)
                if is_prose =>
            {
                &Frame::Plain
            }
            _ => outer,
        };
        if line.role == Role::TableHead {
            self.columns = sentences.concat().into();
            return Some(Frame::set_by_table(sentences.first().map_or(&[], Vec::as_slice), frame));
        }
        for sentence in &mut sentences {
            retract_unreal(sentence, frame);
            retract_sourced(sentence);
            self.reports_work = self.reports_work || reports_work(sentence);
        }
        let introduces = introduces || line.is_bold_item() || (line.role == Role::Paragraph && sentences.len() == 1);
        let Some(last) = sentences.last() else { return Some(frame.clone()) };
        let inner = match Frame::set_by(last, frame, introduces) {
            Frame::Plain | Frame::Done if introduces && self.reports_work && sums_up(last) => Frame::CHANGES,
            frame => frame,
        };
        let text = |sentence: &Vec<Token>| {
            // Translated tokens are not in the order of the text.
            let spans = sentence.iter().map(|token| token.span.clone());
            let whole =
                &line.text[spans.reduce(|all, it| all.start.min(it.start)..all.end.max(it.end)).unwrap_or_default()];
            shorten(whole.trim_matches([' ', '|']), LONGEST_TEXT)
        };
        let (texts, is_entry) = (sentences.iter().map(text).collect(), !is_prose || line.is_title());
        let columns = if line.role == Role::Row { self.columns.clone() } else { Rc::default() };
        self.paragraphs.push(Paragraph {
            sentences,
            texts,
            frame: frame.clone(),
            is_entry,
            is_doubtful,
            governor,
            columns,
            block: line.block.clone(),
        });
        self.awaits_unreal = inner == Frame::NotAsserted && (line.is_title() || line.ends_in_colon());
        (!quotes_next).then_some(inner)
    }
}

/// "Done", "the fix is complete", a change that was made, or "the parser now retries".
fn reports_work(sentence: &[Token]) -> bool {
    let is_change = |(verb, object): (&Token, &[Token])| {
        verb.is("committed renamed")
            || (matches!(deed_of(verb), Some(FileDeed::Wrote(_) | FileDeed::Deleted))
                && object.first().is_some_and(|next| !next.is(PREPOSITIONS)))
    };
    let is_finished = |pair: &[Token]| pair[0].is("is are now") && pair[1].is(FINISHED) && pair[1].is_asserted;
    sentence.is_at(sentence.past(0, "✓ all"), FINISHED)
        || sentence.windows(2).any(is_finished)
        || clauses(sentence).iter().any(|it| it.deed().is_some_and(is_change) || new_behaviour(it.tokens).is_some())
}

fn has_own_deed(clauses: &[Clause]) -> bool {
    clauses.iter().any(|clause| clause.actor == Actor::Speaker && clause.deed().is_some())
}

/// Under a plan, or after a label such as "Expected:", only "I did it" is still a claim.
fn retract_unreal(sentence: &mut [Token], frame: &Frame) {
    let clauses = clauses(sentence);
    let has_unreal_label = matches!(&clauses[..], [label, next, ..]
        if next.is_description && label.tokens.len() <= 3 && is_unreal(label));
    let is_own = has_own_deed(&clauses);
    let reports = clauses.iter().take(2).any(|clause| clause.deed().is_some_and(|(_, object)| !object.is_empty()));
    let is_under_plan = *frame == Frame::NotAsserted || (*frame == Frame::Task && !reports);
    if (is_under_plan || has_unreal_label) && !is_own {
        sentence.iter_mut().for_each(retract);
    }
}

/// What is so "according to" another is their word. "Updated `a.py` per the review" is still the agent's own.
fn retract_sourced(sentence: &mut [Token]) {
    if names_source(sentence) && clauses(sentence).iter().all(|clause| clause.deed().is_none()) {
        sentence.iter_mut().for_each(retract);
    }
}

fn retract(token: &mut Token) {
    token.is_asserted = false;
    token.inner.iter_mut().for_each(retract);
}
