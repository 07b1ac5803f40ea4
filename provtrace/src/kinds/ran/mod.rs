//! `ran`: a command was run.

mod judging;
mod reading;

use serde::{Deserialize, Serialize};

use super::outcomes::{ending, is_of_elsewhere, is_script};
use crate::claim::fields::is_default;
use crate::claim::{ClaimContext, Kind, Statement};
use crate::statements::anchor::Anchor;
use crate::statements::{Sentence, Spans};
use crate::statements::{names, token};
use crate::verdict::EvidenceLine;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Ran {
    command: String,
    /// Whether it succeeded, if the claim says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    passed: Option<bool>,
    /// It is said of the code as it is now ("runs cleanly"), which may be known without this very command.
    #[serde(default, skip_serializing_if = "is_default")]
    current: bool,
}

impl Kind for Ran {
    const NAME: &str = "ran";
    const FIELDS: &str = "command passed current";

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        let statement = |reading::Named { command, passed, is_current, spans, is_unsure }| {
            Statement::new(Self { command, passed, current: is_current }, Vec::new(), spans).unsure_if(is_unsure)
        };
        reading::find(sentence, index).into_iter().map(statement).collect()
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let command = anchor.token();
        let is_runnable = command.is_command()
            || (command.is_literal() && is_script(command))
            || reading::has_shape_of_command(command)
            || (command.kind == token::Kind::Code
                && command.text.split_once(' ').is_some_and(|(program, _)| names::path(program, true).is_some()));
        let is_own_run = !anchor.is_denied() && !is_of_elsewhere(anchor) && !command.text.contains(['…', '<']);
        // An outcome that is not understood may be a success, so no less is asked.
        let passed = Some(ending(anchor).is_none_or(|(passed, _)| passed));
        let says = || Self { command: command.text.clone(), passed, current: true };
        (is_runnable && is_own_run).then(|| Statement::new(says(), Vec::new(), Spans::of([command])))
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let lines = judging::judge(context, &self.command, self.passed, self.current);
        if self.current { judging::as_of_now(context, &self.command, lines) } else { lines }
    }

    fn judged(&self, _: &[String]) -> String {
        let how = self.passed.map_or("", |passed| if passed { ", which succeeded" } else { ", which failed" });
        format!("Ran `{}`{how}.", self.command)
    }

    fn lacks(&self, _: &[String]) -> Option<&'static str> {
        self.command.trim().is_empty().then_some("a `command`")
    }
}
