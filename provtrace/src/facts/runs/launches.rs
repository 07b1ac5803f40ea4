//! Every program that was started, and the commands that claims name.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::circumstances::Circumstances;
use super::launch_index::LaunchIndex;
use super::run::Run;
use super::{RECENT_RUNS, recorded, typed};
use crate::evidence::{self, Asked, Filter, Invocation, glob_matcher, mentions};
use crate::facts::calls::quote;
use crate::facts::{Call, Facts, Viewpoint, Witness};
use crate::shell::{self, Link, Step};
use crate::time::Time;
use crate::verdict::Level;
use crate::words::among;
use crate::words::runners::{BUILTINS, PACKAGE_MANAGERS, REHEARSALS, REHEARSE_BY_N};

/// One program of a command line that a claim names. It may leave out options, and spell paths loosely.
#[derive(Clone, Debug)]
pub struct Command {
    invocation: Invocation,
    circumstances: Circumstances,
    is_piped_into: bool,
}

#[derive(Clone)]
pub struct Launch {
    pub witness: Witness,
    pub at: Time,
    /// If not, the command may have ended before it got there.
    pub is_sure: bool,
    /// When it ended by itself, and whether well; `None` if that is not known.
    pub(super) end: Option<(Time, bool)>,
    pub(super) invocation: Rc<Invocation>,
    /// Its arguments are not all known.
    pub(super) is_cut: bool,
    pub(super) step: usize,
    /// The run in a container by which alone it is known.
    pub contained: Option<Rc<Run>>,
}

impl Command {
    /// Without what the shell does itself, and the words whose expansion is not known.
    pub fn all_in(line: &str) -> Vec<Self> {
        let steps = shell::steps(line.trim_start_matches("$ "), None);
        let of = |(index, step): (usize, &Step)| {
            step.words.first().filter(|first| !first.contains('$') && !among(first, BUILTINS))?;
            let known: Vec<&String> =
                step.words.iter().filter(|it| !it.is_empty() && !it.contains(['$', '~', '{'])).collect();
            let is_piped_into = index > 0 && steps[index - 1].link == Link::Pipe;
            Some(Self { invocation: Invocation::of(&known), circumstances: Circumstances::of(step), is_piped_into })
                .filter(|it| !it.invocation.program.is_empty())
        };
        let commands: Vec<Self> = steps.iter().enumerate().filter_map(of).collect();
        // Of `sh -c 'exit 3'`, only the shell is seen.
        let shell = || {
            Some(Self {
                invocation: Invocation::of(
                    &shlex::split(line).filter(|_| steps.iter().any(|it| !it.wrappers.is_empty()))?,
                ),
                circumstances: Circumstances::default(),
                is_piped_into: false,
            })
        };
        if commands.is_empty() { Vec::from_iter(shell()) } else { commands }
    }

    /// The one whose status is that of the line's work.
    pub fn main_in(line: &str) -> Option<Self> {
        Self::all_in(line).into_iter().rfind(|command| !command.is_piped_into)
    }

    pub fn program(&self) -> &str {
        &self.invocation.program
    }

    /// It is only the name of a tool: "jest", "clippy".
    pub fn is_bare(&self) -> bool {
        self.invocation.arguments.is_empty()
    }

    pub fn quoted(&self) -> String {
        quote(&format!("{} {}", self.invocation.program, self.invocation.arguments.join(" ")))
    }

    /// Options that no one would abbreviate or run together, without their values.
    pub fn long_options(&self) -> impl Iterator<Item = &str> {
        let options = self.invocation.arguments.iter().filter_map(|word| word.split('=').next());
        options.filter(|word| word.starts_with('-') && word.len() > 4)
    }

    fn fits(&self, own: &Invocation) -> bool {
        let is_it = |own: &str, word: &str| {
            let fits_glob = || glob_matcher(word, false).is_some_and(|glob| glob.is_match(own));
            own == word
                || (!matches!(word, "." | "./") && Path::new(own).ends_with(word.trim_start_matches("./")))
                || (word.contains(['*', '?']) && fits_glob())
        };
        // `npm run test` is `npm test`.
        let is_said = |word: &&String| *word != "run" || !among(self.program(), PACKAGE_MANAGERS);
        let (options, operands): (Vec<_>, Vec<_>) =
            self.invocation.arguments.iter().filter(is_said).partition(|word| word.starts_with('-'));
        // `cp a b` is not `cp b a`.
        let mut rest = own.arguments.iter();
        key(&own.program) == key(self.program())
            && options.iter().all(|word| own.arguments.iter().any(|own| is_it(own, word)))
            && operands.iter().all(|word| rest.any(|own| is_it(own, word)))
            && is_rehearsal(own) == is_rehearsal(&self.invocation)
    }

    pub fn is(&self, launch: &Launch) -> bool {
        self.fits(&launch.invocation)
    }

    pub fn is_typed_as(&self, step: &Step) -> bool {
        self.fits(&Invocation::of(&step.words))
    }

    /// Options and paths are often quoted loosely; a subcommand or a target is not.
    pub fn resembles(&self, launch: &Launch) -> bool {
        let subcommand = self.invocation.arguments.first().filter(|word| word.chars().all(char::is_alphabetic));
        let is_abbreviated = |word: &String| {
            launch.invocation.arguments.iter().any(|own| word.starts_with(own.as_str()) || own.starts_with(word))
        };
        launch.is_cut || subcommand.is_none_or(is_abbreviated)
    }

    /// Whether the run is this command, or this tool under any command.
    pub fn is_run(&self, run: &Run) -> bool {
        let is_tool =
            |name: &str| name.rsplit(' ').next().is_some_and(|last| last.eq_ignore_ascii_case(self.program()));
        // `pnpm vitest` names the runner second.
        let started = || Self { invocation: Invocation::of(&self.invocation.arguments), ..self.clone() };
        self.fits(&run.invocation)
            || run.container.as_ref().is_some_and(|it| run.unseen.is_some() && self.fits(&it.client))
            || (self.is_bare() && run.runner.as_ref().is_some_and(|runner| is_tool(&runner.name)))
            || (among(self.program(), PACKAGE_MANAGERS) && started().fits(&run.invocation))
    }
}

impl Launch {
    pub fn level(&self) -> Level {
        self.contained.as_ref().map_or(self.witness.level(), |run| run.level())
    }

    pub fn is_repeat_of(&self, other: &Self) -> bool {
        self.invocation == other.invocation
    }

    /// `None` if it had not ended by the claim, was stopped, or its status is hidden.
    pub fn has_succeeded(&self, view: &Viewpoint) -> Option<bool> {
        self.end.filter(|&(at, _)| at <= view.at).map(|(_, is_success)| is_success)
    }

    pub fn may_have_option(&self, option: &str) -> bool {
        self.is_cut || self.invocation.arguments.iter().any(|word| word.starts_with(option))
    }
}

pub(super) fn key(program: &str) -> &str {
    program.trim_end_matches(".js").trim_end_matches(".cjs").trim_end_matches("-cli")
}

fn is_rehearsal(invocation: &Invocation) -> bool {
    let has_short_form = among(&invocation.program, REHEARSE_BY_N);
    invocation.arguments.iter().any(|word| among(word, REHEARSALS) || (has_short_form && word == "-n"))
}

impl Facts<'_> {
    /// What the agent had started by the claim that is, or was given, this command's program. Oldest first.
    pub fn launches<'f>(
        &'f self,
        view: &'f Viewpoint,
        command: &Command,
    ) -> impl DoubleEndedIterator<Item = &'f Launch> + use<'f> {
        let all = self.runs.launches.get_or_init(|| LaunchIndex::of(self)).under(self.evidence, command.program());
        let past = all[..all.partition_point(|launch| launch.at <= view.at)].iter();
        past.filter(|launch| self.call_of(launch.witness).is_none_or(|call| view.is_of_session(call)))
    }

    /// Whether it started in the folder, and with the variables, that the command gives.
    pub fn is_set_up_as(&self, view: &Viewpoint, launch: &Launch, command: &Command) -> bool {
        let typed = |call: &Call| typed::place(call, &call.steps()[launch.step], "");
        let folder: PathBuf = match launch.witness {
            _ if let Some(run) = &launch.contained => run.folder.clone(),
            Witness::Kernel(process) => self.evidence.graph[process].image.cwd.clone(),
            witness => self.call_behind_run(witness).map(typed).unwrap_or_default(),
        };
        command.circumstances.held_for(self, view, launch.witness, &folder)
    }

    pub fn quote_launch(&self, launch: &Launch) -> String {
        match launch.witness {
            _ if let Some(run) = &launch.contained => format!("{} in a container", run.quoted),
            Witness::Kernel(process) => format!("`{}`", self.evidence.command_line(process)),
            witness => self.doer(witness),
        }
    }

    /// The outermost runs of a command that a claim names, oldest first. An unknown program is its own runner.
    pub fn runs_named(&self, view: &Viewpoint, command: &Command) -> Vec<Rc<Run>> {
        let mut runs = self.recent_runs(view, |run| command.is_run(run));
        let launches = self.launches(view, command).rev().filter(|it| command.is(it)).take(RECENT_RUNS);
        runs.extend(launches.filter_map(|launch| self.as_own_runner(launch)));
        runs.retain(|run| command.circumstances.held_for(self, view, run.witness, &run.folder));
        runs.sort_by_key(|run| run.started);
        let mut outermost: Vec<Rc<Run>> = Vec::new();
        for run in runs {
            if !outermost.last().is_some_and(|outer| self.is_inside(&run, outer)) {
                outermost.push(run);
            }
        }
        outermost
    }

    /// Whether a task that nobody saw inside says in its output that it started this tool.
    pub fn has_started(&self, task: &Run, tool: &Command) -> bool {
        task.stands_for_runner()
            && !tool.is_run(task)
            && self.in_output(task, |text| mentions(text, tool.program()).then_some(())).is_some()
    }

    /// What the command's own arguments leave out.
    pub fn filters_of(&self, command: &Command) -> Vec<Filter> {
        let step = Step {
            words: [&[command.program().to_owned()], &*command.invocation.arguments].concat(),
            ..Step::default()
        };
        match typed::recognise(self.evidence.runners, &step) {
            Some((.., Asked::Run(filters))) => filters,
            _ => Vec::new(),
        }
    }

    fn as_own_runner(&self, launch: &Launch) -> Option<Rc<Run>> {
        let runs = self.all_runs();
        let is_listed = runs[runs.partition_point(|run| run.started < launch.at)..].first();
        let is_idle = matches!(self.evidence.runners.recognise(&launch.invocation), Some((_, Asked::Idle)));
        if is_idle
            || launch.contained.is_some()
            || is_listed.is_some_and(|run| run.started == launch.at && run.witness == launch.witness)
        {
            return None;
        }
        let Witness::Kernel(process) = launch.witness else {
            return Some(Rc::new(typed::named(self, self.call_behind_run(launch.witness)?, launch.step)));
        };
        let run = || Rc::new(recorded::of(self, &evidence::Run::new(process, None, Vec::new())));
        (!self.evidence.is_recognised(process))
            .then(|| self.runs.named.borrow_mut().entry(process).or_insert_with(run).clone())
    }
}
