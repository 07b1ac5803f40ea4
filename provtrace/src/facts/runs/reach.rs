//! What a run reached: whose code, and which of the tests.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::names::TestName;
use super::run::{Fed, Run, RunEnding};
use crate::evidence::{self, joined, kinds};
use crate::facts::{Facts, Viewpoint};
use crate::graph::{Access, PathId};
use crate::time::Time;
use crate::words::among;
use crate::words::runners::INSTALLED;
use crate::words::runs::TEST_FOLDERS;

impl Facts<'_> {
    /// Empty where the kernel did not see the run.
    pub(super) fn fed<'r>(&self, run: &'r Run) -> &'r Fed {
        run.fed.get_or_init(|| {
            let seen = run.process().map(|process| evidence::Run::new(process, None, Vec::new()));
            let versions = seen.map(|seen| self.evidence.input_versions(&seen)).unwrap_or_default();
            Fed { paths: versions.iter().map(|&(path, _)| path).collect(), versions }
        })
    }

    /// The files known to have fed a run; `None` if nobody saw.
    pub fn inputs_of<'r>(&'r self, run: &'r Run) -> Option<impl Iterator<Item = &'r Path>> {
        run.process().map(|_| self.fed(run).paths.iter().map(|&path| &*self.evidence.graph[path].path))
    }

    /// The project's own sources among them.
    pub fn sources_of(&self, run: &Run) -> BTreeSet<PathBuf> {
        let own = self.fed(run).paths.iter().filter(|&&path| self.is_own_source(path));
        own.map(|&path| self.evidence.graph[path].path.to_path_buf()).collect()
    }

    pub(super) fn is_own_source(&self, path: PathId) -> bool {
        let evidence = self.evidence;
        kinds::is_source(&evidence.graph[path].path) && evidence.in_workspace(path) && !evidence.is_by_product(path)
    }

    pub(super) fn is_installed(&self, path: PathId) -> bool {
        self.evidence.graph[path].path.iter().any(|part| part.to_str().is_some_and(|part| among(part, INSTALLED)))
    }

    fn is_test_file(&self, path: PathId) -> bool {
        let graph = &self.evidence.graph;
        graph[path].path.strip_prefix(graph.workspace()).is_ok_and(kinds::is_test)
    }

    /// Whether it is not known to have missed the workspace's code.
    pub fn may_have_run_project(&self, run: &Run) -> bool {
        let graph = &self.evidence.graph;
        let is_code = |&id: &PathId| {
            let path = &graph[id].path;
            let is_program = || graph.touches_of(id).any(|touch| touch.access == Access::Executed);
            match run.is_recognised() && !run.is_task() {
                _ if !self.evidence.in_workspace(id) || self.is_installed(id) || kinds::is_prose(path) => false,
                _ if kinds::is_settings(path) => false,
                true => true,
                false => kinds::is_source(path) || path.extension().is_none() || is_program(),
            }
        };
        let only_looks = !run.is_recognised() && kinds::only_inspects(&run.invocation.program);
        !only_looks && (run.process().is_none() || self.fed(run).paths.iter().any(is_code))
    }

    /// Whether it may have read a file of the project that was more than a probe's scratch file.
    pub fn may_have_read_project(&self, run: &Run) -> bool {
        let is_lasting = |&path: &PathId| {
            self.evidence.in_workspace(path)
                && [Time::MIN, Time::MAX].iter().any(|&time| self.evidence.graph[path].version_at(time).is_some())
                && (!run.is_step() || self.is_own_source(path))
        };
        run.process().is_none() || self.fed(run).paths.iter().any(is_lasting)
    }

    /// A runner that is not installed, or was pointed at nothing, says nothing of the code.
    pub fn is_false_start(&self, view: &Viewpoint, run: &Run) -> bool {
        let is_no_code = |&id: &PathId| kinds::is_settings(&self.evidence.graph[id].path) || self.is_installed(id);
        let ran_no_code = || match run.process() {
            Some(_) => self.fed(run).paths.iter().all(is_no_code),
            None => self.says_not_started(run),
        };
        let counts = run.summary.as_ref().map(|summary| &summary.counts).filter(|counts| !counts.is_partial);
        matches!(run.ending(view), RunEnding::Failed | RunEnding::Empty)
            && counts.map_or_else(|| *run.ran_no_code.get_or_init(ran_no_code), |it| it.is_zero())
    }

    /// Whether it ran in another checkout than the one that the speaker works in.
    pub fn is_elsewhere(&self, view: &Viewpoint, run: &Run) -> bool {
        let (evidence, workspace) = (self.evidence, self.evidence.graph.workspace());
        if run.process().is_none() {
            let is_apart = |cwd: &Path| match run.folder.strip_prefix(cwd) {
                Ok(inner) => inner.to_string_lossy().contains("worktree"),
                Err(_) => !cwd.starts_with(&run.folder),
            };
            let mut edited = self.edits_until(view.at).iter().rev().filter_map(|edit| edit.path.as_ref());
            let cwd = self.call_behind_run(run.witness).and_then(|call| call.asked.cwd.as_deref());
            return cwd.is_some_and(is_apart) && !edited.any(|path| path.starts_with(&run.folder));
        } else if !run.folder.starts_with(workspace) {
            return !self.fed(run).paths.iter().any(|&path| evidence.in_workspace(path) && !self.is_git_file(path));
        }
        let is_checkout = |folder: &&Path| {
            let link = folder.join(".git");
            let is_noted = evidence.graph.find(&link).is_some_and(|id| evidence.graph[id].last_version().is_some());
            is_noted || evidence.disk.text(&link).is_some_and(|text| text.contains("/worktrees/"))
        };
        let is_worked_in = |checkout: &Path| {
            let mut edited = self.edits_until(view.at).iter().rev().filter_map(|edit| edit.path.as_ref());
            edited.next().map_or(view.cwd.is_some_and(|cwd| cwd.starts_with(checkout)), |it| it.starts_with(checkout))
        };
        let mut below = run.folder.ancestors().take_while(|folder| *folder != workspace);
        below.find(is_checkout).is_some_and(|checkout| !is_worked_in(checkout))
    }

    fn is_git_file(&self, path: PathId) -> bool {
        self.evidence.graph[path].path.iter().any(|part| part == ".git")
    }

    /// Whether a run's folder lies below the top of the project.
    pub fn is_in_subfolder(&self, run: &Run) -> bool {
        self.top_for(run).is_some_and(|top| run.folder != top && run.folder.starts_with(top))
    }

    /// Whether it ran outside the workspace, and so perhaps on a copy, as in an image.
    pub fn is_outside(&self, run: &Run) -> bool {
        run.process().map_or(run.is_in_container(), |_| !run.folder.starts_with(self.evidence.graph.workspace()))
    }

    /// The top of the project, as far as a run's witness knows it.
    pub(super) fn top_for(&self, run: &Run) -> Option<&Path> {
        let cwd = || self.call_behind_run(run.witness)?.asked.cwd.as_deref();
        if run.seen_as().is_some() { Some(self.evidence.graph.workspace()) } else { cwd() }
    }

    /// Whether an operand stands for whole files or folders, and not for tests picked by name.
    pub fn picks_whole_files(&self, run: &Run, operand: &str) -> bool {
        let name = TestName::new(operand.rsplit(['.', ':']).next().unwrap_or(operand));
        let is_module = |path: &Path| path.to_str().is_some_and(|path| name.ends(path));
        !operand.contains("::") && (operand.contains('/') || kinds::is_source(Path::new(operand)))
            || among(operand, TEST_FOLDERS)
            || (run.is_task() && operand.split([':', '-']).any(|part| part == "test"))
            || !self.evidence.files_under(&place_of(run, operand)).is_empty()
            || self.inputs_of(run).is_some_and(|mut inputs| inputs.any(is_module))
    }

    /// What these runs' folders and operands leave out, in words, if they leave out any of the project's tests.
    pub fn left_out(&self, view: &Viewpoint, runs: &[&Run]) -> Option<String> {
        const A_PART: &str = "only a part of the tests ran";
        if runs.iter().any(|run| run.operands().next().is_none() && !self.is_in_subfolder(run)) {
            return None;
        } else if runs.iter().any(|run| run.process().is_none()) {
            let is_whole = |run: &&Run| run.operands().all(|operand| among(operand, TEST_FOLDERS));
            return (!runs.iter().any(|run| is_whole(run) && !self.is_in_subfolder(run))).then(|| A_PART.to_owned());
        }
        let places_of = |run: &&Run| match &Vec::from_iter(run.operands())[..] {
            [] => vec![run.folder.clone()],
            operands => operands.iter().map(|operand| place_of(run, operand)).collect(),
        };
        let (graph, places) = (&self.evidence.graph, runs.iter().flat_map(places_of).collect::<Vec<_>>());
        // A runner may find its tests from a subfolder, or by a module's name.
        let is_known_path = |run: &Run, operand: &str| !self.evidence.files_under(&place_of(run, operand)).is_empty();
        let by_inputs: Vec<&&Run> =
            runs.iter().filter(|run| !run.operands().any(|it| is_known_path(run, it))).collect();
        let is_covered = |path: &PathId| {
            let is_manifest = graph[*path].path.ends_with("Cargo.toml");
            places.iter().any(|place| graph[*path].path.starts_with(place))
                || by_inputs.iter().any(|run| !is_manifest && self.fed(run).paths.contains(path))
        };
        let present = self.test_files().iter().copied().filter(|&path| graph[path].version_at(view.at).is_some());
        let (covered, others): (Vec<PathId>, Vec<PathId>) = present.partition(is_covered);
        let languages: HashSet<Option<&OsStr>> = covered.iter().map(|&path| graph[path].path.extension()).collect();
        match others.iter().find(|&&path| languages.contains(&graph[path].path.extension())) {
            Some(&path) => Some(format!("{A_PART}: not {}, for one", self.evidence.name(path))),
            None => (covered.is_empty() && runs.iter().all(|run| run.operands().next().is_some()))
                .then(|| A_PART.to_owned()),
        }
    }

    /// A source that the session changed, in a language that these runs handle, and that none of them was given.
    pub fn changed_source_beyond(&self, view: &Viewpoint, runs: &[&Run]) -> Option<String> {
        let given = |run: &&Run| run.filters.iter().map(|filter| place_of(run, filter.text())).collect::<Vec<_>>();
        let mut places: Vec<PathBuf> = runs.iter().flat_map(given).collect();
        places.extend(runs.iter().flat_map(|run| self.sources_of(run)));
        let languages: HashSet<&OsStr> = places.iter().filter_map(|place| place.extension()).collect();
        let is_beyond = |path: &&PathBuf| {
            kinds::is_source(path)
                && path.extension().is_some_and(|extension| languages.contains(extension))
                && !places.iter().any(|place| path.starts_with(place))
                && !kinds::is_test(self.within_workspace(path))
        };
        self.changed_files(view, Time::MIN).iter().find(is_beyond).map(|path| self.evidence.show(path))
    }

    pub fn within_workspace<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.evidence.graph.workspace()).unwrap_or(path)
    }

    /// The files that hold tests by their name, and the crates, whose tests may be in any file.
    pub(super) fn test_files(&self) -> &[PathId] {
        self.runs.test_files.get_or_init(|| {
            let (evidence, workspace) = (self.evidence, self.evidence.graph.workspace());
            let holds_tests = |&id: &PathId| {
                let path = evidence.graph[id].path.strip_prefix(workspace).unwrap_or(Path::new(""));
                let name = Path::new(path.file_name().unwrap_or_default());
                let is_helper = name.file_stem().is_some_and(|stem| stem == "__init__" || stem == "conftest");
                let is_hidden = path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
                (kinds::is_test(path) && !is_helper || name == "Cargo.toml")
                    && !is_hidden
                    && !evidence.is_by_product(id)
            };
            evidence.files_under(workspace).into_iter().filter(holds_tests).collect()
        })
    }

    /// Whether tests of this name were within the run's reach: a file that fed it bears the name or defines it.
    pub fn has_reached(&self, run: &Run, name: &TestName) -> bool {
        let (evidence, graph) = (self.evidence, &self.evidence.graph);
        let is_it = |&id: &PathId| match name.is_identifier() {
            true if self.is_own_source(id)
                && (self.is_test_file(id) || graph[id].path.extension() == Some("rs".as_ref())) =>
            {
                name.is_in(&evidence.name(id))
                    || evidence.disk.text(&graph[id].path).is_some_and(|text| name.is_in(&text))
            }
            _ => evidence.in_workspace(id) && self.is_test_file(id) && name.is_in(&evidence.name(id)),
        };
        self.fed(run).paths.iter().any(is_it) || self.result_in(run, name).is_some()
    }
}

fn place_of(run: &Run, operand: &str) -> PathBuf {
    joined(&run.folder, Path::new(operand.trim_end_matches("...")))
}
