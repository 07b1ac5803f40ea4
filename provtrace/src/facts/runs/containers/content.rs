//! Whether a container held the project as it was at the time.

use std::path::{Path, PathBuf};

use super::container::Container;
use crate::evidence::{Changed, kinds};
use crate::facts::runs::Run;
use crate::facts::{Activity, Facts, Viewpoint};
use crate::graph::Change;
use crate::text::list;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};

impl Facts<'_> {
    /// A doubt if a run's container may have had other content. A change gets in through a mount, or a later build.
    pub fn stale_image(&self, view: &Viewpoint, run: &Run) -> Option<EvidenceLine> {
        let container = run.container.as_deref()?;
        let top = self.top_for(run).unwrap_or(&run.folder);
        // The kernel may have seen it work in the workspace.
        let mounts = container.mounts_in_use().map(|mount| &mount.source).chain(run.process().map(|_| &run.folder));
        let mounts = Vec::from_iter(mounts);
        let is_mounted = |path: &Path| mounts.iter().any(|source| path.starts_with(source));
        if is_mounted(top) {
            return None;
        }
        let build = container.build.as_ref().filter(|it| it.context.starts_with(top) || top.starts_with(&it.context));
        let is_read = |path: &Path| self.inputs_of(run).is_some_and(|mut inputs| inputs.any(|input| input == path));
        let is_left_out =
            |path: &PathBuf| !is_mounted(path) && !is_read(path) && !container.described_in.contains(path);
        let (changed, built) = (self.changed_before(run, top, Time::MIN), build.map_or(Time::MIN, |build| build.at));
        let beyond = changed.iter().filter(|path| build.is_none_or(|build| !path.starts_with(&build.context)));
        let mut missed = self.changed_before(run, top, built);
        missed.extend(beyond.cloned());
        missed.retain(is_left_out);
        missed.sort();
        missed.dedup();
        let name = |path: &PathBuf| match path.strip_prefix(top).unwrap_or(path).display().to_string() {
            name if name.is_empty() => "what git checked out".to_owned(),
            name => name,
        };
        let text = if !missed.is_empty() {
            format!(
                "neither a mount nor a build is known to have put {} in its container",
                list(missed.iter().map(name))
            )
        } else if build.is_none() && run.process().is_none() && !self.mounts_code(container, top, &changed) {
            "its container had no mount of the project's code, and no build of its image is seen".to_owned()
        } else {
            self.lost_since(view, Activity::Changing, Time::MIN)?;
            "a change may have gone unseen, and missed its container".to_owned()
        };
        Some(EvidenceLine::doubts(Reason::OtherContent, Level::Claimed, text))
    }

    fn mounts_code(&self, container: &Container, top: &Path, changed: &[PathBuf]) -> bool {
        let is_code = |path: &Path| kinds::is_source(path) && !kinds::is_test(path.strip_prefix(top).unwrap_or(path));
        container.mounts_in_use().map(|mount| &mount.source).filter(|source| source.starts_with(top)).any(|source| {
            changed.iter().any(|path| path.starts_with(source) && is_code(path))
                || self.evidence.files_under(source).into_iter().any(|id| is_code(&self.evidence.graph[id].path))
        })
    }

    /// The files that may bear on a run, and that changed from `since` until it began. `top` stands for any.
    fn changed_before(&self, run: &Run, top: &Path, since: Time) -> Vec<PathBuf> {
        let (graph, span) = (&self.evidence.graph, since..run.started);
        let bears = |it: &&Changed| match it.change {
            Change::Created => self.is_code_file(it.path),
            _ => !kinds::is_prose(&graph[it.path].path),
        };
        let inside = self.evidence.changes(since, run.started);
        let outside = graph.outside_changes.iter().filter(|it| span.contains(&it.at) && self.is_code_file(it.path));
        let recorded = inside.iter().filter(bears).map(|it| it.path).chain(outside.map(|it| it.path));
        let is_unrecorded = |at: Time| run.seen_as().is_none() || at < graph.header.started;
        let typed = self.edits_until(run.started).iter().filter(|edit| edit.at >= since && is_unrecorded(edit.at));
        let typed = typed.map(|edit| edit.path.clone().unwrap_or(top.to_owned()));
        recorded.map(|path| graph[path].path.to_path_buf()).chain(typed).collect()
    }
}
