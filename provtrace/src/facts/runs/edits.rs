//! The workspace's content over time, as far as the words of tool calls tell it.

use std::path::{Path, PathBuf};

use super::typed::{moment, place};
use crate::evidence::{joined, kinds};
use crate::facts::{Call, Facts};
use crate::shell::{Status, Step, effects};
use crate::time::Time;
use crate::transcript::{Outcome, Tool};
use crate::words::among;

use crate::words::runners::GIT_REWRITING;

pub struct TypedEdit {
    pub at: Time,
    /// `None` where git changed files that its words do not name.
    pub path: Option<PathBuf>,
    pub doer: String,
    /// The content that stands after it. Popping a stash brings an earlier number back.
    pub content: usize,
    /// Changes are set aside in a stash.
    pub is_stashed: bool,
}

pub(super) enum Act {
    Changes(Option<PathBuf>),
    Stashes,
    Unstashes,
}

impl Facts<'_> {
    /// Oldest first.
    pub(super) fn edits_until(&self, until: Time) -> &[TypedEdit] {
        let edits = self.runs.edits.get_or_init(|| all(&self.calls));
        &edits[..edits.partition_point(|edit| edit.at <= until)]
    }
}

fn all(calls: &[Call]) -> Vec<TypedEdit> {
    // For each stash, the content before it and after it.
    let (mut edits, mut stashes) = (Vec::<TypedEdit>::new(), Vec::new());
    for call in calls {
        for (at, act) in acts(call) {
            let (before, new) = (edits.last().map_or(0, |edit| edit.content), edits.len() + 1);
            let (path, content) = match act {
                Act::Changes(path) => (path, new),
                Act::Stashes => {
                    stashes.push((before, new));
                    (None, new)
                }
                Act::Unstashes => (None, stashes.pop().filter(|&(_, after)| after == before).map_or(new, |it| it.0)),
            };
            edits.push(TypedEdit { at, path, doer: call.describe(), content, is_stashed: !stashes.is_empty() });
        }
    }
    edits.sort_by_key(|edit| edit.at);
    edits
}

fn acts(call: &Call) -> Vec<(Time, Act)> {
    let cwd = call.asked.cwd.as_deref().unwrap_or(Path::new(""));
    let bears = |path: &PathBuf| {
        let is_scratch = !path.starts_with(cwd) && (path.starts_with("/tmp") || !kinds::is_source(path));
        !is_scratch && path.extension().is_some() && !kinds::is_prose(path) && !path.to_string_lossy().contains('$')
    };
    if let Tool::Write { path } = &call.asked.tool {
        let path = Some(joined(cwd, path)).filter(|path| bears(path) && call.outcome() == Some(Outcome::Succeeded));
        return Vec::from_iter(path.map(|path| (moment(call, 0), Act::Changes(Some(path)))));
    }
    let of_step = |(index, step): (usize, &Step)| {
        let effects = effects(step, call.command(), |path| place(call, step, path)).into_iter();
        let paths = effects.filter(|(_, effect)| effect.is_change()).map(|(path, _)| path).filter(bears);
        // What a run's own output is sent to is no source.
        let paths = paths.filter(|path| kinds::is_source(path) || kinds::is_settings(path) || step.outputs.is_empty());
        let acts: Vec<Act> = paths.map(|path| Act::Changes(Some(path))).chain(of_git(step)).collect();
        acts.into_iter().map(move |act| (moment(call, index), act))
    };
    let steps = call.steps().iter().enumerate().filter(|(_, step)| step.status != Status::Failed);
    steps.filter(|_| call.outcome() != Some(Outcome::Failed)).flat_map(of_step).collect()
}

pub(super) fn of_git(step: &Step) -> Option<Act> {
    let (subcommand, rest) = step.git()?;
    match (subcommand, rest.iter().map(String::as_str).find(|word| !word.starts_with('-'))) {
        ("stash", Some("pop" | "apply")) => Some(Act::Unstashes),
        ("stash", Some("list" | "show" | "drop" | "clear")) => None,
        ("stash", _) => Some(Act::Stashes),
        ("reset", _) if !step.has("--hard") => None,
        _ if step.has("-b -B -c -qb -qc") || step.has("--cached --staged") => None,
        _ => among(subcommand, GIT_REWRITING).then_some(Act::Changes(None)),
    }
}
