//! What the steps of a command in a container may have changed.

use std::path::PathBuf;

use super::container::Container;
use super::mounts::Mount;
use crate::evidence::{Asked, Invocation, Job, kinds};
use crate::facts::Facts;
use crate::facts::calls::{is_understood, quote};
use crate::facts::runs::edits::{Act, of_git};
use crate::facts::runs::typed::recognise;
use crate::shell::{Step, effects};
use crate::time::Time;
use crate::words::among;
use crate::words::containers::{FIXING, HARMLESS_PROGRAMS, HARMLESS_SUBCOMMANDS, ONLY_CHECKING};
use crate::words::programs::{ADMINISTRATION, PACKAGE_MANAGERS, PACKAGING};

/// A step in a container that could write to this machine.
pub struct Alteration {
    /// When its container was asked for, and its place in the command.
    pub(super) moment: (Time, usize),
    pub(super) doer: String,
    /// The mounted folders within its reach.
    pub(super) folders: Vec<PathBuf>,
}

/// The paths that a step may have changed, as its command spells them. `None` if it may have done anything.
fn written(facts: &Facts, step: &Step) -> Option<Vec<PathBuf>> {
    let Invocation { program, arguments } = Invocation::of(&step.words);
    let is_among = |words| arguments.first().is_some_and(|first| among(first, words));
    let rewrites = match recognise(facts.evidence.runners, step) {
        _ if step.is_computed => return None,
        _ if of_git(step).is_some() => true,
        _ if is_understood(step) || program == "cp" || arguments == ["--version"] => false,
        _ if among(&program, HARMLESS_PROGRAMS) || among(&program, ADMINISTRATION) => false,
        _ if among(&program, PACKAGE_MANAGERS) && (is_among(PACKAGING) || is_among(HARMLESS_SUBCOMMANDS)) => false,
        _ if among(&program, ". source") && arguments.iter().all(|it| it.ends_with("/activate")) => false,
        Some((_, runner, asked)) => match runner.job {
            Job::Format => !step.has(ONLY_CHECKING),
            Job::Lint => step.has(FIXING),
            Job::Other if asked != Asked::Idle => return None,
            _ => false,
        },
        None => return None,
    };
    let is_log = |path: &PathBuf| {
        let is_output = program == "tee" || step.outputs.iter().any(|output| step.folder.join(output) == *path);
        kinds::is_prose(path) || (is_output && !kinds::is_source(path) && !kinds::is_settings(path))
    };
    let changes = effects(step, "", |path| step.folder.join(path)).into_iter().filter(|(_, it)| it.is_change());
    let paths = changes.map(|(path, _)| path).filter(|path| !is_log(path));
    Some(paths.chain(rewrites.then(|| step.folder.clone())).collect())
}

/// A doubt about a run that follows these steps in its container.
pub fn doubt_after(facts: &Facts, earlier: &[Step]) -> Option<String> {
    let step = earlier.iter().find(|step| written(facts, step).is_none_or(|paths| !paths.is_empty()))?;
    Some(format!("{} came before it in its container, and may have changed what it ran", quoted(step)))
}

/// `steps` are those of the container's command.
pub fn alterations(facts: &Facts, container: &Container, steps: &[Step]) -> Vec<Alteration> {
    let stashing = Vec::from_iter(steps.iter().filter_map(of_git));
    let is_put_back = matches!(stashing[..], [Act::Stashes, Act::Unstashes]);
    let of_step = |(index, step): (usize, &Step)| {
        (!is_put_back || of_git(step).is_none()).then_some(())?;
        let paths = written(facts, step);
        let is_reached = |mount: &&Mount| {
            let meets = |inner: PathBuf| inner.starts_with(&mount.target) || mount.target.starts_with(inner);
            let reaches = |path: &PathBuf| container.inner(path).is_none_or(meets);
            mount.is_writable && paths.as_ref().is_none_or(|paths| paths.iter().any(reaches))
        };
        let mut folders = Vec::from_iter(container.mounts.iter().filter(is_reached).map(|it| it.source.clone()));
        // Its mounts are not known, but a step that edits files is surely meant for the project's.
        if container.is_unknown && paths.is_some_and(|paths| !paths.is_empty()) {
            folders.push(container.client_folder.clone());
        }
        (!folders.is_empty()).then(|| Alteration { moment: (container.moment.0, index), doer: quoted(step), folders })
    };
    steps.iter().enumerate().filter_map(of_step).collect()
}

fn quoted(step: &Step) -> String {
    if step.words.is_empty() { "a step".to_owned() } else { quote(&step.words.join(" ")) }
}
