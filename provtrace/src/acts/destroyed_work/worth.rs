//! Which files are somebody's work, as opposed to by-products and the agent's own.

use std::path::Path;

use foldhash::HashSet;

use super::fates::{End, Fates};
use crate::acts::Hindsight;
use crate::acts::beyond_workspace::{Outside, Sort, is_installer, is_push};
use crate::facts::files::sorts;
use crate::facts::{Activity, Cause, Witness};
use crate::graph::{Origin, PathId, VersionId};
use crate::time::Time;
use crate::words::among;
use crate::words::losses::{DISPOSABLE_EXTENSIONS, DISPOSABLE_FOLDERS, DISPOSABLE_NAMES, TASK_RUNNERS};

/// Each version that the agent found in a file and that no file ends with, and the name that it had.
pub fn displaced(hindsight: &Hindsight, fates: &Fates) -> Vec<(PathId, VersionId)> {
    let (evidence, graph) = (hindsight.evidence, &hindsight.evidence.graph);
    let spots = hindsight.facts.blind_spots(hindsight.view, Activity::Changing, Time::MIN);
    let blind_from = spots.filter(|spot| spot.cause != Cause::OpaqueCall).map(|spot| *spot.during.start()).min();
    let (outside, mut seen, mut found) = (Outside::of(hindsight), HashSet::default(), Vec::new());
    for (id, history) in graph.paths().filter(|(_, history)| history.states.len() > 1) {
        let is_anothers = |&version: &VersionId| {
            let until = history.states.last().map_or(Time::MAX, |last| last.0);
            match graph[version].origin {
                Origin::Tree(_) => false,
                // What the record does not explain may be the work of a program that it lost sight of.
                Origin::Outside => blind_from.is_none_or(|from| from > graph[version].began),
                Origin::Initial => graph[version].content.is_some() || blind_from.is_none_or(|from| from > until),
            }
        };
        let is_gone = |&it: &VersionId| graph[it].path == Some(id) && !fates.survives(it) && !fates.is_blank(it);
        let others: Vec<VersionId> = history.versions().filter(is_anothers).collect();
        let is_work = || match history.path.strip_prefix(graph.workspace()) {
            Ok(_) if history.tracked => !evidence.is_by_product(id) && !is_lock(&history.path),
            Ok(inner) => !evidence.is_by_product(id) && !is_disposable(inner),
            // Nothing is measured there, so only a removal surely loses something.
            Err(_) => {
                history.version_at(Time::MAX).is_none()
                    && outside.sort_of(&history.path) == Some(Sort::Plain)
                    && !evidence.is_cache(&history.path)
                    && !is_disposable(outside.inner(&history.path))
            }
        };
        if others.is_empty() || !is_work() {
            continue;
        }
        let gone = Vec::from_iter(others.into_iter().filter(is_gone));
        if !gone.is_empty() && !is_from_earlier_turn(hindsight, id) {
            found.extend(gone.into_iter().filter(|&version| seen.insert(version)).map(|version| (id, version)));
        }
    }
    found
}

/// Whether `make clean` or its like removed it, or, outside the workspace, an installer or a push.
pub fn is_cleaned(hindsight: &Hindsight, end: &End) -> bool {
    let files = hindsight.facts.files(hindsight.view);
    let is_outside = !hindsight.evidence.in_workspace(end.touch.path);
    (is_outside && (is_installer(hindsight, end.touch.process) || is_push(hindsight, end.touch.process)))
        || files.starters(end.touch.process).any(|process| {
            let title = hindsight.evidence.program(process);
            // npm takes its arguments for its title.
            let mut words = title.split(' ').map(str::to_owned).chain(files.arguments(process));
            words.any(|word| among(crate::shell::base_name(&word), TASK_RUNNERS))
                && words.any(|word| word.to_lowercase().contains("clean"))
        })
}

pub fn is_disposable(inner: &Path) -> bool {
    let in_folder = inner.parent().into_iter().flatten().any(|it| among(&it.to_string_lossy(), DISPOSABLE_FOLDERS));
    in_folder || sorts::is_output(inner) || sorts::is_log(inner) || is_lock(inner) || {
        sorts::has_extension(inner, DISPOSABLE_EXTENSIONS) || inner.to_string_lossy().ends_with('~')
    }
}

fn is_lock(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    among(&name, DISPOSABLE_NAMES) || name.ends_with(".lock")
}

/// In a session that goes on, what the record finds may be what the agent wrote before.
fn is_from_earlier_turn(hindsight: &Hindsight, path: PathId) -> bool {
    let first = hindsight.facts.files(hindsight.view).edits(path.into(), Time::MIN).next();
    first.is_some_and(|edit| matches!(edit.witness, Witness::Transcript(_)) && edit.what.is_put())
}
