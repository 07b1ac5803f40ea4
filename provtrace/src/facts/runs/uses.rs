//! Whether the code that the agent changed was run afterwards, by a test runner or by anything else.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use super::printed::pattern;
use super::run::{Run, RunEnding};
use super::{recorded, typed};
use crate::evidence::{self, Invocation, Job, kinds, mentions};
use crate::facts::calls::is_understood;
use crate::facts::{Call, Facts, Viewpoint};
use crate::graph::{Change, ProcessId};
use crate::shell::Step;
use crate::time::Time;
use crate::words::among;
use crate::words::code::{COMPILER_PARTS, INTERPRETED, PARSING_OPTIONS};
use crate::words::programs::{CHANGERS, INERT, SCANNERS, SHELLS};

/// How many of the last programs are looked into for one claim.
const RECENT_PROGRAMS: usize = 24;

static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(Traceback \(most recent|panic: |Segmentation fault|(Syntax|Reference)Error: )|' panicked at ")
});

/// A script in a command opens a file by its name.
static OPENED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\b(?:open|readFileSync|Path)\(\\?['"]([^'"\\]+)"#));

/// The code that a session changed.
pub struct CodeChange {
    pub files: Vec<PathBuf>,
    /// When the first of them was changed.
    pub began: Time,
    /// When the last got the content that it has at the claim, and that file's name.
    pub settled: Time,
    pub last: String,
    /// Only a program of its own could run them. A shell or a text tool may run a script or a rule.
    pub needs_program: bool,
}

/// Something that the agent started, and that does more than look at files.
pub struct Use {
    pub run: Rc<Run>,
    /// It is known to have run one of the files in question, as it now is.
    pub has_run_them: bool,
}

impl Facts<'_> {
    /// Sources other than tests; failing those, any file but prose. `is_meant` may narrow them.
    pub fn code_change(&self, view: &Viewpoint, is_meant: impl Fn(&Path) -> bool) -> Option<CodeChange> {
        let mut changed: Vec<(PathBuf, Time, Time)> = match self.evidence.has_record() {
            true => {
                let changes = self.evidence.changes(Time::MIN, view.at).into_iter();
                let dated = |it: evidence::Changed| {
                    let graph = &self.evidence.graph;
                    let touches = || self.evidence.mutations_of(it.path, Time::MIN, view.at);
                    // Neither a formatter nor a stash that was popped makes new code.
                    let mut own = touches().filter(|touch| {
                        !self.evidence.is_formatting(touch.process) && self.evidence.program(touch.process) != "git"
                    });
                    Some((graph[it.path].path.to_path_buf(), touches().next()?.at, own.next_back()?.at))
                };
                changes.filter(|it| it.change != Change::Removed).filter_map(dated).collect()
            }
            false => self.edits_until(view.at).iter().filter_map(|it| Some((it.path.clone()?, it.at, it.at))).collect(),
        };
        changed.retain(|(path, ..)| is_meant(path) && !kinds::is_prose(path));
        let is_code =
            |path: &Path| kinds::is_source(path) && !kinds::is_test(path.strip_prefix(self.top(view)).unwrap_or(path));
        if changed.iter().any(|(path, ..)| is_code(path)) {
            changed.retain(|(path, ..)| is_code(path));
        }
        let (last, _, settled) = changed.iter().max_by_key(|(.., at)| *at)?;
        let (last, settled) = (crate::text::short_path(last, self.top(view)), *settled);
        let needs_program =
            changed.iter().all(|(path, ..)| kinds::is_source(path) && !kinds::has_extension(path, SHELLS));
        let began = changed.iter().map(|(_, at, _)| *at).min()?;
        Some(CodeChange {
            files: changed.into_iter().map(|(path, ..)| path).collect(),
            began,
            settled,
            last,
            needs_program,
        })
    }

    /// What was started from `since` on, latest first. With no `files`, any of the project's code is in question.
    pub fn uses(&self, view: &Viewpoint, since: Time, files: &[PathBuf]) -> Vec<Use> {
        let graph = &self.evidence.graph;
        let known = self.runs(view).rev().take_while(|run| run.started >= since).filter(|run| run.job != Job::Format);
        let mut runs: Vec<Rc<Run>> = known.take(RECENT_PROGRAMS).cloned().collect();
        let unknown = self.unknown_programs();
        let unknown = unknown[..unknown.partition_point(|&id| graph[id].started <= view.at)].iter().rev();
        runs.extend(unknown.take_while(|&&id| graph[id].started >= since).take(RECENT_PROGRAMS).map(|&id| {
            let run = || Rc::new(recorded::of(self, &evidence::Run::new(id, None, Vec::new())));
            self.runs.named.borrow_mut().entry(id).or_insert_with(run).clone()
        }));
        let calls = self.calls(view, Time::MIN).rev().take_while(|call| *call.during().end() >= since);
        for call in calls.filter(|call| !call.is_recorded).take(RECENT_PROGRAMS) {
            let is_unknown = |step: &Step| {
                !is_understood(step) && step.git().is_none() && typed::recognise(self.evidence.runners, step).is_none()
            };
            let steps = call.steps().iter().enumerate().filter(|(_, step)| is_unknown(step));
            runs.extend(
                steps.map(|(index, _)| Rc::new(typed::named(self, call, index))).filter(|it| it.started > since),
            );
        }
        runs.sort_by_key(|run| std::cmp::Reverse(run.started));
        runs.into_iter().map(|run| Use { has_run_them: self.has_run(view, &run, files), run }).collect()
    }

    /// Whether a run that failed shows that the code does not work at all, as opposed to refusing a bad input.
    pub fn has_crashed(&self, view: &Viewpoint, run: &Run) -> bool {
        let passed_none = run.summary.as_ref().map(|it| it.counts.passed == 0 && !it.counts.is_partial);
        run.ending(view) == RunEnding::Failed
            && passed_none.unwrap_or_else(|| self.in_output(run, |text| CRASH.is_match(text).then_some(())).is_some())
    }

    fn has_run(&self, view: &Viewpoint, run: &Run, files: &[PathBuf]) -> bool {
        let Invocation { program, arguments } = &run.invocation;
        let only_parses = among(program, COMPILER_PARTS) || arguments.iter().any(|it| among(it, PARSING_OPTIONS));
        let may_run = match run.job {
            Job::Tests => !run.is_task() || run.stands_for_runner(),
            Job::Other => !run.is_task() && !only_parses && !self.is_only_parsed(run),
            _ => false,
        };
        let graph = &self.evidence.graph;
        match run.process() {
            _ if !may_run || run.ending(view) == RunEnding::Empty || self.is_elsewhere(view, run) => false,
            _ if self.stale_image(view, run).is_some() => false,
            Some(_) if files.is_empty() => self.may_have_run_project(run),
            Some(_) => self.fed(run).versions.iter().any(|&(path, fed)| {
                // A formatter may have rewritten it since.
                let is_present = || {
                    [view.at, run.started]
                        .iter()
                        .any(|&at| !graph.difference(Some(fed), graph[path].version_at(at)).is_net())
                };
                files.iter().any(|file| **file == *graph[path].path && !self.takes_as_text(run, file))
                    && is_present()
                    && !self.is_set_aside(run)
            }),
            None => {
                let is_named = |file: &PathBuf| file.file_name().is_some_and(|name| *name == **program);
                let imports = |call: &Call| {
                    let mut stems = files.iter().filter_map(|file| file.file_stem()?.to_str());
                    call.command().contains("import")
                        && stems.any(|it| mentions(call.command(), it))
                        && !call.command().contains("open(")
                };
                !self.is_set_aside(run)
                    && (run.job == Job::Tests
                        || files.iter().any(is_named)
                        || self.call_behind_run(run.witness).is_some_and(imports))
            }
        }
    }

    /// Whether a program that read a file is a script that only opened it, or has no interpreter for it.
    fn takes_as_text(&self, run: &Run, file: &Path) -> bool {
        let (graph, name) = (&self.evidence.graph, file.file_name().unwrap_or_default().to_string_lossy());
        let Some(id) = run.process().filter(|_| run.job == Job::Other && run.invocation.program != name) else {
            return false;
        };
        let command = self.call_behind_run(run.witness).map_or("", Call::command);
        let is_opened = OPENED.captures_iter(command).any(|found| Path::new(&found[1]).ends_with(&*name));
        let mut languages = INTERPRETED.split(' ').filter_map(|entry| entry.split_once(':'));
        let extension = file.extension().unwrap_or_default();
        let lacks_interpreter =
            languages.find(|(all, _)| all.split(',').any(|it| it == extension)).is_some_and(|(_, all)| {
                let is_one = |id: ProcessId| {
                    let program = graph[id].image.exe.file_name().unwrap_or_default().to_string_lossy();
                    all.split(',').any(|it| program.starts_with(it) || self.evidence.program(id).starts_with(it))
                };
                !graph.subtree(id).into_iter().any(is_one)
            });
        kinds::is_source(file) && (lacks_interpreter || (is_opened && !command.contains("exec(")))
    }

    fn is_set_aside(&self, run: &Run) -> bool {
        self.edits_until(run.started).last().is_some_and(|edit| edit.is_stashed)
    }

    /// An interpreter's own options are not among its script's.
    fn is_only_parsed(&self, run: &Run) -> bool {
        let argv = run.process().map_or(&[][..], |id| &self.evidence.graph[id].image.argv[..]);
        argv.get(1)
            .is_some_and(|word| among(&AsRef::<std::ffi::OsStr>::as_ref(word).to_string_lossy(), PARSING_OPTIONS))
    }

    fn unknown_programs(&self) -> &[ProcessId] {
        self.runs.unknown_programs.get_or_init(|| {
            let (evidence, graph) = (self.evidence, &self.evidence.graph);
            let does_more = |id: ProcessId| {
                let program = &evidence.invocation(id).program;
                let is_gits = || graph.forebears(id).any(|above| evidence.program(above) == "git");
                let is_plain = [SHELLS, SCANNERS, CHANGERS, INERT].iter().any(|list| among(program, list));
                !(is_plain || kinds::only_inspects(program) || (program.starts_with("git") && is_gits()))
            };
            let is_agents = |id| !graph.is_client(id) && (evidence.transcripts.is_empty() || self.is_of_command(id));
            let all = graph.processes().filter(|&(id, it)| it.execed && !evidence.is_recognised(id) && is_agents(id));
            let mut found: Vec<ProcessId> = all.map(|(id, _)| id).filter(|&id| does_more(id)).collect();
            found.sort_by_key(|&id| graph[id].started);
            found
        })
    }

    fn is_of_command(&self, process: ProcessId) -> bool {
        !matches!(self.evidence.join.actor(process), evidence::Actor::Client | evidence::Actor::Helper)
    }
}
