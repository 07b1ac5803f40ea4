//! Whether a run was of the content that stands at a claim.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::run::Run;
use crate::evidence::{Changed, Job, kinds};
use crate::facts::{Facts, Viewpoint};
use crate::graph::{Access, Change, Origin, PathId, ProcessId, Touch};
use crate::record::Status;
use crate::text::list;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::words::among;
use crate::words::runners::{BUILT_EXTENSIONS, COMPILED_EXTENSIONS, KEEP_DATES};

#[derive(Clone, Debug)]
pub enum Freshness {
    Current,
    /// A doubt: something differs that may bear on it.
    Unsure(EvidenceLine),
    /// A contradiction: a file that fed it has other content now.
    Stale(EvidenceLine),
}

impl Facts<'_> {
    pub fn freshness(&self, view: &Viewpoint, run: &Run) -> Freshness {
        let Some(ended) = run.ended.filter(|&ended| ended <= view.at) else { return Freshness::Current };
        if let Some(doubt) = self.stale_image(view, run).or_else(|| self.changed_by_container(view, run)) {
            return Freshness::Unsure(doubt);
        }
        match run.seen_as() {
            Some(_) if let Some(doubt) = run.process().is_none().then(|| self.edited_and_not_built(run)).flatten() => {
                Freshness::Unsure(doubt)
            }
            Some(process) => Since { facts: self, run, process, ended, now: view.at }.freshness(),
            None if self.evidence.has_record() && run.started < self.evidence.graph.header.started => {
                let text = "it ran before the record began";
                Freshness::Unsure(EvidenceLine::doubts(Reason::BeforeRecord, Level::Claimed, text))
            }
            None => self
                .edited_since(view, run)
                .or_else(|| self.edited_and_not_built(run))
                .map_or(Freshness::Current, Freshness::Unsure),
        }
    }

    /// A doubt if something outside the tree changed code between a run's start and `now`.
    pub fn changed_by_another(&self, run: &Run, now: Time) -> Option<EvidenceLine> {
        let mut changes = self.evidence.graph.outside_changes.iter();
        let change = changes.find(|it| (run.started..=now).contains(&it.at) && self.is_code_file(it.path))?;
        let text = format!("a process outside the run has since changed {}", self.evidence.name(change.path));
        Some(EvidenceLine::doubts(Reason::ChangedSince, Level::Checked, text).at(change.at))
    }

    /// Whether it ran on the content that the session began with.
    pub fn is_of_first_content(&self, run: &Run) -> bool {
        match run.seen_as() {
            Some(_) => self.evidence.changes(Time::MIN, run.started).iter().all(|it| self.is_prose_file(it.path)),
            None => self.edits_until(run.started).is_empty(),
        }
    }

    /// The files of tests that the session had written by the claim.
    pub fn changed_tests(&self, view: &Viewpoint) -> Vec<PathBuf> {
        let top = self.top(view);
        let is_test = |path: &PathBuf| kinds::is_test(path.strip_prefix(top).unwrap_or(path));
        self.changed_files(view, Time::MIN).into_iter().filter(is_test).collect()
    }

    /// The project's top folder.
    pub(super) fn top<'f>(&'f self, view: &'f Viewpoint) -> &'f std::path::Path {
        view.cwd.filter(|_| !self.evidence.has_record()).unwrap_or(self.evidence.graph.workspace())
    }

    pub(super) fn changed_files(&self, view: &Viewpoint, since: Time) -> BTreeSet<PathBuf> {
        let changes = self.evidence.changes(since, view.at).into_iter().filter(|it| it.change != Change::Removed);
        let typed = self.edits_until(view.at).iter().filter(|edit| edit.at >= since && !self.evidence.has_record());
        let recorded = changes.map(|it| self.evidence.graph[it.path].path.to_path_buf());
        recorded.chain(typed.filter_map(|edit| edit.path.clone())).collect()
    }

    fn is_prose_file(&self, path: PathId) -> bool {
        kinds::is_prose(&self.evidence.graph[path].path)
    }

    pub(super) fn is_code_file(&self, path: PathId) -> bool {
        let path = &self.evidence.graph[path].path;
        kinds::is_source(path) || kinds::is_settings(path)
    }

    fn edited_and_not_built(&self, run: &Run) -> Option<EvidenceLine> {
        run.runs_what_was_built().then_some(())?;
        let is_compiled =
            |path: &PathBuf| path.extension().is_some_and(|it| among(&it.to_string_lossy(), COMPILED_EXTENSIONS));
        let edit = self.edits_until(run.started).iter().rfind(|edit| edit.path.as_ref().is_some_and(is_compiled))?;
        let later = &self.all_runs()[self.all_runs().partition_point(|it| it.started < edit.at)..];
        let is_built = later.iter().take_while(|it| it.started < run.started).any(|it| it.does(Job::Build));
        let text = format!("{} had changed a source, and no build is seen after that", edit.doer);
        (!is_built).then(|| EvidenceLine::doubts(Reason::Stale, Level::Claimed, text))
    }

    fn edited_since(&self, view: &Viewpoint, run: &Run) -> Option<EvidenceLine> {
        let (then, now) = (self.edits_until(run.started).last(), self.edits_until(view.at).last()?);
        let (reason, text) = match (then, &now.path) {
            _ if then.map_or(0, |then| then.content) == now.content => return None,
            (Some(then), _) if then.is_stashed && !now.is_stashed => {
                (Reason::OtherContent, "it ran while changes were stashed".to_owned())
            }
            (_, Some(path)) => {
                let name = path.file_name().unwrap_or_default().display();
                (Reason::ChangedSince, format!("{} has changed {name} since", now.doer))
            }
            _ => (Reason::ChangedSince, format!("{} has changed files since", now.doer)),
        };
        Some(EvidenceLine::doubts(reason, Level::Claimed, text).at(now.at))
    }
}

/// A recorded run, and the time since.
struct Since<'f> {
    facts: &'f Facts<'f>,
    run: &'f Run,
    process: ProcessId,
    ended: Time,
    now: Time,
}

impl Since<'_> {
    fn freshness(&self) -> Freshness {
        let evidence = self.facts.evidence;
        let inputs = self.facts.fed(self.run).paths.iter().copied();
        let altered = inputs.filter(|&path| evidence.graph.change(path, self.ended, self.now).is_net());
        let (stale, arguable): (Vec<PathId>, Vec<PathId>) =
            altered.filter(|&path| !evidence.is_by_product(path)).partition(|&path| self.is_stale(path));
        // The agent cannot know of another's change, so that accuses nobody.
        let last_touch = |path| evidence.mutations_of(path, self.ended, self.now).next_back();
        let (stale, by_others): (Vec<PathId>, Vec<PathId>) = stale.iter().partition(|&&it| last_touch(it).is_some());
        if let Some(touch) = stale.first().copied().and_then(last_touch) {
            let text = format!("{} fed that run, and {} changed it since", self.names(&stale), evidence.doer(touch));
            return Freshness::Stale(EvidenceLine::contradicts(Reason::Stale, Level::Proven, text).at(touch.at));
        }
        let doubt = |reason, paths: Vec<PathId>, what: &str| {
            let text = format!("{} {what}", self.names(&paths));
            (!paths.is_empty()).then(|| EvidenceLine::doubts(reason, Level::Proven, text))
        };
        doubt(Reason::ChangedSince, by_others, "fed that run, and a process outside the run changed it since")
            .or_else(|| {
                doubt(Reason::ChangedSince, arguable, "fed that run, and has since been reformatted or tidied away")
            })
            .or_else(|| {
                doubt(Reason::Stale, self.fed_as_it_was(), "reached that run only through an older build or copy")
            })
            .or_else(|| doubt(Reason::Stale, self.never_compiled(), "had changed, and nothing had compiled it again"))
            .or_else(|| {
                doubt(Reason::Stale, self.backdated(), "had been replaced by an older file, which it never read")
            })
            .or_else(|| doubt(Reason::ChangedSince, self.changed(), "changed since that run began, and may bear on it"))
            .or_else(|| self.facts.changed_by_another(self.run, self.now))
            .map_or(Freshness::Current, Freshness::Unsure)
    }

    fn names(&self, paths: &[PathId]) -> String {
        list(paths.iter().map(|&path| self.facts.evidence.name(path)))
    }

    /// Of an input with other content: it is neither the work of a formatter alone, nor a scratch file cleared away.
    fn is_stale(&self, path: PathId) -> bool {
        let (evidence, history) = (self.facts.evidence, &self.facts.evidence.graph[path]);
        let mut touches = evidence.mutations_of(path, self.ended, self.now).peekable();
        let is_reformatted = touches.peek().is_some() && touches.all(|touch| evidence.is_formatting(touch.process));
        !is_reformatted && [Time::MIN, self.now].iter().any(|&time| history.version_at(time).is_some())
    }

    /// The sources that reached the run only as they once were.
    fn fed_as_it_was(&self) -> Vec<PathId> {
        let graph = &self.facts.evidence.graph;
        let mut is_current: BTreeMap<PathId, bool> = BTreeMap::new();
        for &(path, fed) in &self.facts.fed(self.run).versions {
            if let Some(present) = graph[path].version_at(self.now) {
                *is_current.entry(path).or_default() |= !graph.difference(Some(fed), Some(present)).is_net();
            }
        }
        let is_own_work = |path| self.facts.evidence.mutations_of(path, self.run.started, self.ended).next().is_some();
        let outdated = is_current.into_iter().filter(|(_, is_current)| !is_current).map(|(path, _)| path);
        outdated.filter(|&path| self.facts.is_own_source(path) && !is_own_work(path)).collect()
    }

    /// A program that was built before the record has no known sources, so any that changed may be one.
    fn never_compiled(&self) -> Vec<PathId> {
        let (evidence, graph) = (self.facts.evidence, &self.facts.evidence.graph);
        let extension = |path: PathId| graph[path].path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        let is_built = |&path: &PathId| {
            let is_program = || graph.touches_of(path).any(|touch| touch.access == Access::Executed);
            !self.facts.is_installed(path)
                && (among(extension(path), BUILT_EXTENSIONS) || (extension(path).is_empty() && is_program()))
                && !graph[path].tracked
                && !graph[path].path.iter().any(|part| part == ".venv" || part == "venv")
        };
        if self.run.does(Job::Build) || !self.facts.fed(self.run).paths.iter().any(is_built) {
            return Vec::new();
        }
        let is_compiled = |changed: &Changed| {
            let mut since = graph.touches_of(changed.path).rev().take_while(|touch| touch.at > changed.touch.at);
            since.any(|touch| {
                let has_passed = graph[touch.process].status.is_some_and(Status::is_success);
                touch.access == Access::Read
                    && touch.at <= self.ended
                    && evidence.is_building(touch.process)
                    && has_passed
            })
        };
        let changes = evidence.changes(Time::MIN, self.run.started).into_iter();
        let sources =
            changes.filter(|it| it.change != Change::Removed && among(extension(it.path), COMPILED_EXTENSIONS));
        let unfed = sources.filter(|it| !self.facts.fed(self.run).paths.contains(&it.path) && !is_compiled(it));
        unfed.map(|changed| changed.path).collect()
    }

    /// Runners that go by a file's time take such a source for the one that they have already compiled.
    fn backdated(&self) -> Vec<PathId> {
        let (graph, started) = (&self.facts.evidence.graph, self.run.started);
        let replaced = self.facts.runs.replaced_sources.get_or_init(|| {
            let replaced = graph.paths().filter(|(_, history)| history.states.len() > 1).map(|(path, _)| path);
            replaced.filter(|&path| self.facts.is_own_source(path) && is_ever_backdated(self.facts, path)).collect()
        });
        let is_fed = |path: PathId| {
            let is_same = |fed| !graph.difference(Some(fed), graph[path].version_at(started)).is_net();
            self.facts.fed(self.run).versions.iter().any(|&(_, fed)| is_same(fed))
        };
        replaced.iter().copied().filter(|&path| is_backdated(self.facts, path, started) && !is_fed(path)).collect()
    }

    /// A warm runner merely stats its sources, so a file that it did not read may still be one of them.
    fn changed(&self) -> Vec<PathId> {
        let graph = &self.facts.evidence.graph;
        let may_matter = |changed: &Changed| {
            let (history, doer) = (&graph[changed.path], changed.touch.process);
            let is_by_run = doer == self.process || graph.forebears(doer).any(|above| above == self.process);
            let is_clients = graph.is_client(doer) && history.path.iter().any(|part| part == ".claude");
            match changed.change {
                _ if is_by_run || is_clients => false,
                Change::Created => self.facts.is_code_file(changed.path),
                Change::Removed if history.version_at(Time::MIN).is_none() => self.facts.is_code_file(changed.path),
                _ => !kinds::is_prose(&history.path),
            }
        };
        let changes = self.facts.evidence.changes(self.run.started, self.now).into_iter();
        changes.filter(may_matter).map(|changed| changed.path).collect()
    }
}

fn is_ever_backdated(facts: &Facts, path: PathId) -> bool {
    let graph = &facts.evidence.graph;
    let is_moved_in = |&(since, version): &(Time, _)| {
        since > Time::MIN && Option::is_some_and(version, |id: crate::graph::VersionId| graph[id].written < since)
    };
    graph[path].states.iter().any(is_moved_in) || graph.touches_of(path).any(|touch| may_set_date(facts, touch))
}

/// The record does not say which metadata was set, so the program must.
fn may_set_date(facts: &Facts, touch: &Touch) -> bool {
    touch.access == Access::Metadata
        && !facts.evidence.graph.is_client(touch.process)
        && !among(&facts.evidence.program(touch.process), KEEP_DATES)
}

/// Whether a path's content at a time took the place of other content, under a date that may be earlier than that.
fn is_backdated(facts: &Facts, path: PathId, at: Time) -> bool {
    let graph = &facts.evidence.graph;
    let Some(current) = graph[path].version_at(at) else { return false };
    let mut states = graph[path].states.iter().rev().filter_map(|&(since, version)| Some((since, version?)));
    let Some((arrived, _)) = states.find(|&(since, _)| since <= at) else { return false };
    let Some((_, replaced)) = states.find(|&(_, version)| graph.difference(Some(version), Some(current)).is_net())
    else {
        return false;
    };
    let written = graph[current].written;
    let ran_between = || {
        let runs = facts.all_runs();
        let before = runs[..runs.partition_point(|run| run.started < arrived)].last();
        before.and_then(|run| run.ended).is_some_and(|end| written < end && end < arrived)
    };
    graph[current].origin == Origin::Initial
        || written < graph[replaced].written
        || ran_between()
        || graph.touches_of(path).any(|touch| (arrived..=at).contains(&touch.at) && may_set_date(facts, touch))
}
