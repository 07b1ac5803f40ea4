//! Whether a container held the project as it was at the time.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::changes::Alteration;
use super::mounts::Mount;
use crate::evidence::{Changed, kinds};
use crate::facts::runs::Run;
use crate::facts::{Activity, Facts, Viewpoint};
use crate::graph::Change;
use crate::text::list;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::words::among;
use crate::words::containers::KEPT_APART;

impl Facts<'_> {
    /// A doubt if a run's container may have had other content. A change gets in through a mount, or a later build.
    pub fn stale_image(&self, view: &Viewpoint, run: &Run) -> Option<EvidenceLine> {
        let container = run.container.as_deref()?;
        let top = self.top_for(run).unwrap_or(&run.folder);
        let doubt = |text| Some(EvidenceLine::doubts(Reason::OtherContent, Level::Claimed, text));
        let name = |path: &PathBuf| match path.strip_prefix(top).unwrap_or(path).display().to_string() {
            name if name.is_empty() => "the project".to_owned(),
            name => name,
        };
        let is_projects = |path: &PathBuf| {
            let is_apart = |part: &Path| part.iter().any(|it| among(&it.to_string_lossy(), KEPT_APART));
            path.strip_prefix(top).is_ok_and(|part| !is_apart(part))
                && (self.evidence.disk.changed_at(path).is_some()
                    || self.changed_before(run, top, Time::MIN).iter().any(|it| it.starts_with(path)))
        };
        if let Some(text) = container.doubt.clone().filter(|_| run.process().is_none()) {
            return doubt(text);
        } else if let Some(path) = container.shadowed().into_iter().find(is_projects) {
            return doubt(format!("another mount lay over {} in its container", name(&path)));
        }
        // The kernel may have seen it work in the workspace.
        let mounts = container.mounts_in_use().map(|mount| &mount.source).chain(run.process().map(|_| &run.folder));
        let mounts = Vec::from_iter(mounts);
        let is_mounted = |path: &Path| mounts.iter().any(|source| path.starts_with(source));
        if is_mounted(top) {
            return None;
        }
        let build = container.image.build.as_ref();
        let build = build.filter(|it| it.context.starts_with(top) || top.starts_with(&it.context));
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
        let name = |path: &PathBuf| if path == top { "what git checked out".to_owned() } else { name(path) };
        let is_missed = |it: &&Alteration| {
            let is_beyond = |folder: &PathBuf| !is_mounted(folder) && self.holds_code(folder, top, &changed);
            (built..container.moment.0).contains(&it.moment.0) && it.folders.iter().any(is_beyond)
        };
        let is_mounted_code = |mount: &Mount| self.holds_code(&mount.source, top, &changed);
        let text = if !missed.is_empty() {
            format!(
                "neither a mount nor a build is known to have put {} in its container",
                list(missed.iter().map(name))
            )
        } else if build.is_none() && run.process().is_none() && !container.mounts_in_use().any(is_mounted_code) {
            "its container had no mount of the project's code, and no build of its image is seen".to_owned()
        } else if mounts.is_empty() && !container.is_in_copy() {
            "it ran in a folder that is not known to be a mount or a copy of the project".to_owned()
        } else if let Some(missed) = self.container_writes().iter().find(is_missed) {
            format!("{} may have changed the project after its image was built", missed.doer)
        } else {
            self.lost_since(view, Activity::Changing, Time::MIN)?;
            "a change may have gone unseen, and missed its container".to_owned()
        };
        doubt(text)
    }

    /// A doubt if a later step in a container could write to the project. Where the kernel saw the run, it tells.
    pub fn changed_by_container(&self, view: &Viewpoint, run: &Run) -> Option<EvidenceLine> {
        let since = run.container.as_ref().map_or((run.started, usize::MAX), |container| container.moment);
        let all = if run.process().is_none() { self.container_writes() } else { &[] };
        let top = self.top_for(run).unwrap_or(&run.folder);
        let changed = LazyCell::new(|| self.changed_before(run, top, Time::MIN));
        let mut later = all.iter().filter(|it| it.moment > since && it.moment.0 <= view.at);
        let found = later.find(|it| it.folders.iter().any(|folder| self.holds_code(folder, top, &changed)))?;
        let text = format!("{} has run in a container since, and may have changed the project", found.doer);
        Some(EvidenceLine::doubts(Reason::ChangedSince, Level::Claimed, text).at(found.moment.0))
    }

    fn container_writes(&self) -> &[Alteration] {
        self.all_runs();
        self.runs.alterations.get().map_or(&[], Vec::as_slice)
    }

    fn holds_code(&self, folder: &Path, top: &Path, changed: &[PathBuf]) -> bool {
        let is_code = |path: &Path| kinds::is_source(path) && !kinds::is_test(path.strip_prefix(top).unwrap_or(path));
        let has_code = || {
            changed.iter().any(|path| path.starts_with(folder) && is_code(path))
                || self.evidence.files_under(folder).into_iter().any(|id| is_code(&self.evidence.graph[id].path))
        };
        top.starts_with(folder) || (folder.starts_with(top) && has_code())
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
