//! One pass over the processes, which tells the runs from what they start.

use super::table::{Asked, texts};
use super::{Invocation, Job, Run, Runner, Runners};
use crate::evidence::Commands;
use crate::graph::{Graph, ProcessId};

#[derive(Default)]
pub struct Runs<'a> {
    pub(super) tests: Vec<Run<'a>>,
    pub(super) builds: Vec<Run<'a>>,
    /// The outermost tasks whose goal is to test, such as `npm test`.
    pub(super) test_tasks: Vec<Run<'a>>,
    /// For each process, the job of the innermost recognised program at or above it.
    pub(super) jobs: Vec<Option<Job>>,
}

/// What a process inherits from the programs above it.
#[derive(Clone, Copy, Default)]
struct Above {
    job: Option<Job>,
    is_in_tests: bool,
    is_in_build: bool,
    is_in_test_task: bool,
    task: Option<Job>,
}

impl<'a> Runs<'a> {
    pub fn find(graph: &Graph, runners: &'a Runners, commands: &Commands) -> Self {
        let is_listed = commands.by_program(|program| runners.lists(&program.name));
        let (mut found, mut all) = (Self::default(), Vec::<Above>::new());
        for (id, process) in graph.processes() {
            let mut above = process.parent.map_or_else(Above::default, |parent| all[parent.index()]);
            if process.execed && !above.is_in_tests && is_listed(id) {
                let invocation = commands.invocation(id);
                match runners.recognise(invocation) {
                    Some((runner, Asked::Run(filters))) => {
                        found.add(Run::new(id, Some(runner), texts(&filters)), runner, &mut above)
                    }
                    Some((runner, Asked::Idle)) => found.add_idle(id, runner, invocation, &mut above),
                    None => {}
                }
            }
            found.jobs.push(above.job);
            all.push(above);
        }
        found
    }

    fn add(&mut self, run: Run<'a>, runner: &Runner, above: &mut Above) {
        match run.job {
            // What a task or the project's own program writes is no by-product, so neither sets the job.
            Job::Tests if runner.is_task => {
                if !std::mem::replace(&mut above.is_in_test_task, true) {
                    self.test_tasks.push(run);
                }
            }
            job if runner.is_task => {
                if !above.is_in_build && above.task.replace(job) != Some(job) {
                    self.builds.push(run);
                }
            }
            Job::Tests => {
                // What is a runner only by its name may be a script that starts the real one.
                if !runner.needs_summary {
                    (above.job, above.is_in_tests) = (Some(Job::Tests), true);
                }
                self.tests.push(run);
            }
            job => {
                if job != Job::Other {
                    above.job = Some(job);
                } else if runner.is_step {
                    above.job = Some(Job::Build);
                }
                if !std::mem::replace(&mut above.is_in_build, true) {
                    self.builds.push(run);
                }
            }
        }
    }

    fn add_idle(&mut self, id: ProcessId, runner: &'a Runner, invocation: &Invocation, above: &mut Above) {
        if runner.only_builds(invocation) {
            self.add(Run { job: Job::Build, ..Run::new(id, Some(runner), Vec::new()) }, runner, above);
        } else if !runner.is_task && runner.job != Job::Other {
            above.job = Some(if runner.job == Job::Tests { Job::Build } else { runner.job });
        }
    }
}
