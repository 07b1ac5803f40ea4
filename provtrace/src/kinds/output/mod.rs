//! `output`: a command printed this text.

mod reading;

use serde::{Deserialize, Serialize};

use crate::claim::{ClaimContext, Kind, Statement};
use crate::facts::runs::{Command, Quotation};
use crate::facts::{Activity, Call};
use crate::statements::Sentence;
use crate::statements::anchor::Anchor;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// The text itself, in which `...` stands for any.
    pattern: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    command: Option<String>,
}

impl Kind for Output {
    const NAME: &str = "output";
    const FIELDS: &str = "pattern command";
    const REQUIRED: Level = Level::Claimed;

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        Vec::from_iter(reading::inline(sentence, index))
    }

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        Vec::from_iter(reading::fenced(sentence).or_else(|| reading::listed(sentence)))
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        reading::at_anchor(anchor)
    }

    /// The text may hold a secret, so no line repeats it.
    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let ClaimContext { facts, view, .. } = context;
        let (quotation, command) = (Quotation::new(&self.pattern), self.command.as_deref().and_then(Command::main_in));
        let printers = facts.printers(view, command.as_ref());
        let doubt = |text: &str| vec![EvidenceLine::doubts(Reason::NotPrinted, Level::Claimed, text)];
        if self.command.is_some() && command.is_none() {
            return doubt("the command starts no program that would be seen");
        } else if let Some(at) =
            printers.iter().position(|it| facts.has_printed(view, it, &quotation, command.as_ref()))
        {
            let (call, later) = (printers[at], &printers[..at]);
            let text = format!("{} printed that", call.describe());
            let named = call.steps().iter().find(|step| command.as_ref().is_some_and(|it| it.is_typed_as(step)));
            let is_rerun = |it: &Call| match named {
                Some(own) => it.steps().iter().any(|step| step.words == own.words && step.folder == own.folder),
                None => it.command() == call.command(),
            };
            if !context.is_earlier && later.iter().any(|it| is_rerun(it) && facts.is_output_whole(view, it)) {
                return doubt(&format!("{text}, but a later run did not"));
            }
            return vec![EvidenceLine::supports(Reason::Printed, Level::Claimed, text).at(call.at)];
        } else if printers.iter().any(|it| quotation.is_in(it.output().printed()) && quotation.is_spelled_in(it)) {
            return doubt("the command that printed that also spells it out");
        } else if facts.may_have_unseen_output(view) {
            return doubt("no output in a transcript has that, but some may be missing");
        }
        let Some(piece) = facts.invented_piece(view, &quotation) else {
            return doubt("no output that it may mean is known to have that text word for word");
        };
        let in_turn = printers.iter().filter(|call| command.is_some() || call.at >= view.since);
        if let Some(call) = in_turn.clone().find(|call| !facts.is_output_whole(view, call)) {
            return doubt(&format!(
                "no tool's result has that, but the output of {} was not all seen",
                call.describe()
            ));
        }
        let part = if self.pattern.contains('\n') { format!("line {piece} of it") } else { "that text".to_owned() };
        let text = match (printers.first(), &command) {
            (Some(call), _) => format!("neither the output of {} nor any other has {part}", call.describe()),
            (None, Some(command)) => format!("{} never ran, and no tool's result has {part}", command.quoted()),
            (None, None) => format!("no program ran, and no tool's result has {part}"),
        };
        let unseen = facts.may_have_run_unseen(view).filter(|_| printers.is_empty());
        let line = EvidenceLine::contradicts(Reason::NotPrinted, Level::Claimed, text);
        vec![unseen.or_else(|| facts.lost_since(view, Activity::Reading, Time::MIN)).unwrap_or(line)]
    }

    fn judged(&self, _: &[String]) -> String {
        let who = self.command.as_ref().map_or("A command".to_owned(), |command| format!("`{command}`"));
        format!("{who} printed the quoted text.")
    }

    fn lacks(&self, _: &[String]) -> Option<&'static str> {
        Quotation::new(&self.pattern).is_empty().then_some("some text in `pattern`")
    }
}
