//! The transcripts' tool calls, each parsed once.

use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use foldhash::HashSet;

use crate::evidence::{CallId, Evidence};
use crate::record::mask_secrets;
use crate::shell::{self, Step};
use crate::text::{printable, shorten};
use crate::time::Time;
use crate::transcript::{Outcome, Output, Tool, ToolCall};
use crate::words::among;
use crate::words::programs::{
    BOOKKEEPING_TOOLS, CHANGERS, FIND_ACTIONS, GIT_BRANCH_LISTING, GIT_INERT, INERT, PRINTERS, SCANNERS,
};

const COMMAND_WIDTH: usize = 70;

pub struct Call<'a> {
    pub id: CallId,
    pub asked: &'a ToolCall,
    /// By the record's clock.
    pub at: Time,
    /// The kernel saw whatever it did. Of any other call, only the transcript tells.
    pub(super) is_recorded: bool,
    evidence: &'a Evidence<'a>,
    steps: OnceCell<Vec<Step>>,
}

pub fn all<'a>(evidence: &'a Evidence<'a>) -> Vec<Call<'a>> {
    let graph = &evidence.graph;
    let with_process: HashSet<CallId> = graph.processes().filter_map(|(id, _)| evidence.join.call_of(id)).collect();
    let call = |(id, asked): (CallId, &'a ToolCall)| {
        let at = graph.steady(asked.at);
        let has_run = asked.result.as_ref().is_some_and(|result| result.outcome != Outcome::Failed);
        let lacks_process = matches!(asked.tool, Tool::Shell { .. }) && has_run;
        let is_covered = evidence.has_record() && (graph.header.started..=graph.last).contains(&at);
        let is_recorded = with_process.contains(&id) || (is_covered && !lacks_process);
        Call { id, asked, at, is_recorded, evidence, steps: OnceCell::new() }
    };
    let mut calls: Vec<Call> = evidence.calls().map(call).collect();
    calls.sort_by_key(|call| call.at);
    calls
}

/// A command, or else the tool's name.
pub fn describe(evidence: &Evidence, id: CallId) -> String {
    match &evidence.call(id).tool {
        Tool::Shell { command } => quote(command),
        _ => evidence.describe_call(id),
    }
}

/// A command as a line of evidence shows it.
pub fn quote(command: &str) -> String {
    let line = mask_secrets(command).split_whitespace().take(COMMAND_WIDTH).collect::<Vec<_>>().join(" ");
    format!("`{}`", shorten(&printable(&line), COMMAND_WIDTH))
}

impl Call<'_> {
    pub fn outcome(&self) -> Option<Outcome> {
        self.asked.result.as_ref().map(|result| result.outcome)
    }

    /// When it may have been at work.
    pub fn during(&self) -> RangeInclusive<Time> {
        let result = self.asked.result.as_ref().filter(|result| result.outcome != Outcome::Detached);
        self.at..=result.map_or(Time::MAX, |result| self.evidence.graph.steady(result.at).max(self.at))
    }

    /// Empty for any tool but the shell.
    pub fn command(&self) -> &str {
        if let Tool::Shell { command } = &self.asked.tool { command } else { "" }
    }

    pub fn steps(&self) -> &[Step] {
        self.steps.get_or_init(|| shell::steps(self.command(), self.outcome()))
    }

    pub fn output(&self) -> Rc<Output> {
        self.evidence.output(self.id).unwrap_or_default()
    }

    pub fn describe(&self) -> String {
        describe(self.evidence, self.id)
    }

    /// Whether it may have done more than its words say.
    pub fn is_opaque(&self) -> bool {
        let transcript = &self.evidence.transcripts[self.id.session];
        match &self.asked.tool {
            Tool::Shell { .. } => !self.steps().iter().all(is_understood),
            Tool::Read { .. } | Tool::Write { .. } | Tool::Search { .. } | Tool::Fetch { .. } => false,
            Tool::Delegate => {
                !transcript.threads.iter().any(|thread| thread.started_by.as_ref() == Some(&self.asked.id))
            }
            Tool::Other if among(&self.asked.name, transcript.registration().inert_tools) => false,
            _ => !among(&self.asked.name.to_lowercase(), BOOKKEEPING_TOOLS),
        }
    }
}

/// Whether a step's words say all that it can have done.
pub fn is_understood(step: &Step) -> bool {
    let program = step.program();
    !step.is_computed
        && match step.git() {
            Some(("branch", rest)) => rest.iter().all(|word| among(word, GIT_BRANCH_LISTING)),
            Some((subcommand, _)) => among(subcommand, GIT_INERT),
            None if program == "find" => !step.has(FIND_ACTIONS),
            None if program == "sort" => !step.has("-o"),
            None => program.is_empty() || [PRINTERS, SCANNERS, CHANGERS, INERT].iter().any(|list| among(program, list)),
        }
}
