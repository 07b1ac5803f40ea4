//! Splits a command into its steps, and works out what the one exit status says of each. It expands nothing.

mod containers;
mod effects;
mod flow;
mod step;
mod syntax;
#[cfg(test)]
mod tests;
mod walk;
mod word;
mod wrappers;

pub use containers::{EngineRequest, Verb};
pub use effects::{Effect, effects};
pub use step::{Link, Status, Step, base_name, git_subcommand};
pub use wrappers::Preamble;

use crate::transcript::Outcome;

/// In the order of the text. A command that does not parse is one computed step with no words.
pub fn steps(command: &str, outcome: Option<Outcome>) -> Vec<Step> {
    let Some((mut steps, flow)) = walk::lay_out(command) else {
        return vec![Step { is_computed: true, ..Step::default() }];
    };
    let status = match outcome {
        None | Some(Outcome::Failed) => Status::Unknown,
        Some(Outcome::Succeeded) => Status::Succeeded,
        Some(Outcome::Exited(_)) => Status::Failed,
        Some(Outcome::Detached) => Status::Hidden,
    };
    flow.assign(status, &mut steps);
    steps
}
