//! Ways of leaving tests out that the session wrote into the files of a run.

use std::path::Path;

use super::edits::TypedEdit;
use super::run::{Exclusions, Run};
use crate::evidence::{TEXT_LIMIT, kinds};
use crate::facts::Facts;
use crate::graph::PathId;
use crate::time::Time;
use crate::words::runners::{FOCUS_MARKERS, SKIP_MARKERS};

impl Facts<'_> {
    pub fn exclusions<'r>(&self, run: &'r Run) -> &'r Exclusions {
        run.exclusions.get_or_init(|| match run.process() {
            Some(_) => self.written_exclusions(run),
            None => {
                let [test, settings] = self.last_edits_before(run);
                let deselecting = settings.filter(|edit| self.has_lost_tests_since(run, edit.at));
                let name = |edit: Option<&TypedEdit>| Some(self.evidence.show(edit?.path.as_deref()?));
                Exclusions { deselecting: name(deselecting), may_skip: name(test), ..Exclusions::default() }
            }
        })
    }

    /// The last to a file of tests, and the last to a settings file.
    fn last_edits_before(&self, run: &Run) -> [Option<&TypedEdit>; 2] {
        let places = self.runs.excluding_edits.get_or_init(|| {
            let is_test = |path: &Path| path.file_name().is_some_and(|name| kinds::is_test(Path::new(name)));
            [is_test, is_settings].map(|fits: fn(&Path) -> bool| {
                let edits = self.edits_until(Time::MAX).iter().enumerate();
                edits.filter(|(_, edit)| edit.path.as_deref().is_some_and(fits)).map(|(place, _)| place).collect()
            })
        });
        let edits = self.edits_until(run.started);
        places.each_ref().map(|places| Some(&edits[*places[..places.partition_point(|&it| it < edits.len())].last()?]))
    }

    fn written_exclusions(&self, run: &Run) -> Exclusions {
        let (evidence, graph, mut found) = (self.evidence, &self.evidence.graph, Exclusions::default());
        let is_changed = |&path: &PathId| {
            graph.change(path, Time::MIN, run.started).is_net()
                && evidence.in_workspace(path)
                && !evidence.is_by_product(path)
        };
        for path in self.fed(run).paths.iter().copied().filter(is_changed) {
            let (is_settings, is_source) = (is_settings(&graph[path].path), kinds::is_source(&graph[path].path));
            if !is_settings && !is_source {
                continue;
            }
            let name = || Some(evidence.name(path));
            let Some(then) = self.text_at(path, run.started) else {
                found.unread_settings = found.unread_settings.or_else(|| name().filter(|_| is_settings));
                found.may_skip = found.may_skip.or_else(name);
                continue;
            };
            let first = std::cell::LazyCell::new(|| self.text_at(path, Time::MIN).unwrap_or_default());
            let has_gained = |count: &dyn Fn(&str) -> usize| count(&then) > 0 && count(&then) > count(&first);
            let deselections = |text: &str| run.deselections_in(text);
            let is_test = kinds::is_test(self.within_workspace(&graph[path].path));
            if (is_settings && has_gained(&deselections))
                || (is_test && has_gained(&|text| occurrences(FOCUS_MARKERS, text)))
            {
                found.deselecting = name();
            } else if is_source && has_gained(&|text| occurrences(SKIP_MARKERS, text)) {
                found.may_skip = name();
                found.skipping = found.skipping.or_else(|| name().filter(|_| is_test));
            }
        }
        found
    }

    /// An edit's text is not known, but there may be fewer tests than before it.
    fn has_lost_tests_since(&self, run: &Run, edited: Time) -> bool {
        let total = |run: &Run| run.summary.as_ref().map(|it| it.counts.passed + it.counts.failed + it.counts.skipped);
        let earlier = &self.all_runs()[..self.all_runs().partition_point(|it| it.started < edited)];
        let before = earlier.iter().rfind(|it| it.suite() == run.suite() && it.filters == run.filters);
        total(run).zip(before.and_then(|it| total(it))).is_some_and(|(now, before)| now < before)
    }

    /// The same of any path. Where the record does not know the file, no later call may have edited it.
    pub(super) fn text_of_path(&self, path: &Path, at: Time) -> Option<String> {
        let is_later = |edit: &TypedEdit| edit.at > at && edit.path.as_deref() == Some(path);
        match self.evidence.graph.find(path) {
            Some(id) => self.text_at(id, at),
            None => self.evidence.disk.text(path).filter(|_| !self.edits_until(Time::MAX).iter().any(is_later)),
        }
    }

    /// From the disk if the file has not changed since, else from git.
    fn text_at(&self, path: PathId, at: Time) -> Option<String> {
        let (disk, graph) = (&self.evidence.disk, &self.evidence.graph);
        if !graph.change(path, at, Time::MAX).is_net() {
            return disk.text(&graph[path].path);
        }
        let digest = graph[graph[path].version_at(at)?].content.as_ref()?.digest;
        disk.repository(graph.workspace())?.text_of(&digest.to_string(), TEXT_LIMIT as u64)
    }
}

fn is_settings(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    kinds::is_settings(path) || name == "conftest.py" || name.contains(".config.") || name.starts_with(".mocharc")
}

fn occurrences(markers: &str, text: &str) -> usize {
    let text = text.to_lowercase();
    markers.split(' ').map(|marker| text.matches(marker).count()).sum()
}
