//! What the words of each process and of each shell call come to. Nothing else bears on that, so it can be kept from
//! turn to turn.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Invocation;
use super::shell_text::{named_call, skeleton};
use crate::clients::Script;
use crate::graph::{Graph, Image, ProcessId};
use crate::record::mask_secrets;
use crate::text::printable;
use crate::transcript::{Tool, Transcript};

/// The names that a process goes by. A run has few such sets, so a search asks about each only once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub exe: PathBuf,
    /// The first of its arguments.
    pub first_word: OsString,
    /// The file name by which it was called, made safe to print.
    pub called: String,
    /// See `Invocation::program`.
    pub name: String,
}

#[derive(Default)]
pub(crate) struct Commands {
    /// For each process.
    parsed: Vec<Parsed>,
    programs: Vec<Program>,
    places: HashMap<Program, usize>,
    /// A command that is run again and again is kept once.
    invocations: HashSet<Rc<Invocation>>,
    /// By a shell call's command.
    skeletons: HashMap<String, String>,
}

#[derive(Clone)]
struct Parsed {
    /// What the rest was read from. A process gets another when it calls `exec`.
    image: Arc<Image>,
    invocation: Rc<Invocation>,
    program: usize,
    names_a_call: bool,
    script: OnceCell<Option<Box<Script>>>,
}

impl Commands {
    /// Makes it hold for this graph, whichever it was made for.
    pub fn fit_to(&mut self, graph: &Graph) {
        self.parsed.truncate(graph.processes().count());
        for (id, process) in graph.processes() {
            let known = |id: ProcessId| self.parsed.get(id.index()).filter(|it| Arc::ptr_eq(&it.image, &process.image));
            if known(id).is_none() {
                let parsed = process.parent.and_then(known).cloned().unwrap_or_else(|| self.parse(&process.image));
                match self.parsed.get_mut(id.index()) {
                    Some(outdated) => *outdated = parsed,
                    None => self.parsed.push(parsed),
                }
            }
        }
    }

    /// Does now what a later join of more of the same session would.
    pub fn read_ahead(&mut self, graph: &Graph, transcript: &Transcript) {
        self.fit_to(graph);
        graph.processes().for_each(|(id, _)| _ = self.script(id));
        for call in &transcript.calls {
            if let Tool::Shell { command } = &call.tool
                && let Cow::Owned(skeleton) = self.skeleton(command)
            {
                self.skeletons.insert(command.clone(), skeleton);
            }
        }
    }

    fn parse(&mut self, image: &Arc<Image>) -> Parsed {
        let (invocation, first_word) = (Rc::new(Invocation::of(&image.argv)), image.argv.first());
        let invocation = self.invocations.get(&invocation).cloned().unwrap_or(invocation);
        self.invocations.insert(invocation.clone());
        let called = first_word.map_or(image.exe.as_path(), Path::new).file_name().unwrap_or_default();
        let program = Program {
            exe: image.exe.clone(),
            first_word: first_word.cloned().unwrap_or_default(),
            called: printable(&called.to_string_lossy()).into_owned(),
            name: invocation.program.clone(),
        };
        let program = *self.places.entry(program).or_insert_with_key(|program| {
            self.programs.push(program.clone());
            self.programs.len() - 1
        });
        let names_a_call = named_call(image).is_some();
        Parsed { image: image.clone(), invocation, program, names_a_call, script: OnceCell::new() }
    }

    pub fn invocation(&self, process: ProcessId) -> &Rc<Invocation> {
        &self.parsed[process.index()].invocation
    }

    pub fn program(&self, process: ProcessId) -> &Program {
        &self.programs[self.parsed[process.index()].program]
    }

    /// Gives the answer for any process, and asks about each program once.
    pub fn by_program<T: Copy>(&self, question: impl Fn(&Program) -> T) -> impl Fn(ProcessId) -> T {
        let answers = Vec::from_iter(self.programs.iter().map(question));
        move |process| answers[self.parsed[process.index()].program]
    }

    pub fn script(&self, process: ProcessId) -> Option<&Script> {
        let Parsed { image, script, .. } = &self.parsed[process.index()];
        script.get_or_init(|| Script::of(image).map(Box::new)).as_deref()
    }

    /// The id of the tool call that a process's environment names.
    pub fn named_call(&self, process: ProcessId) -> Option<&str> {
        let Parsed { image, names_a_call, .. } = &self.parsed[process.index()];
        names_a_call.then(|| named_call(image)).flatten()
    }

    /// Of a shell call's command, as the record would have it.
    pub fn skeleton(&self, command: &str) -> Cow<'_, str> {
        self.skeletons.get(command).map_or_else(|| skeleton(&mask_secrets(command)).into(), Cow::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Growing;
    use crate::graph::testing::Scene;
    use crate::time::Time;

    fn outline(commands: &Commands, graph: &Graph) -> Vec<String> {
        let is_git = commands.by_program(|program| program.name == "git");
        let of = |id| {
            let script = commands.script(id).map(|script| &script.whole);
            format!("{:?} {} {} {script:?}", commands.invocation(id), commands.program(id).called, is_git(id))
        };
        graph.processes().map(|(id, _)| of(id)).collect()
    }

    #[test]
    fn what_is_kept_through_any_earlier_graphs_is_what_a_fresh_reading_gives() {
        const LINES: [&[&str]; 4] = [&["git", "push"], &["sh", "-c", "a b"], &["sh", "-c", "c"], &["python3", "git"]];
        let (mut random, mut kept) = (fastrand::Rng::with_seed(4), Commands::default());
        for _ in 0..30 {
            let (mut scene, mut living) = (Scene::new(), vec![Scene::ROOT]);
            for _ in 0..random.usize(1..12) {
                let parent = living[random.usize(..living.len())];
                living.push(scene.spawn(parent, LINES[random.usize(..LINES.len())]));
            }
            let mut growing = Growing::new(scene.header.clone());
            growing.settle(Time::MAX);
            for event in &scene.events {
                growing.event(event.clone()).unwrap();
                growing.hurry();
                kept.read_ahead(growing.so_far(), &Transcript::default());
            }
            let (graph, mut fresh) = (growing.into_graph().unwrap(), Commands::default());
            kept.fit_to(&graph);
            fresh.fit_to(&graph);
            assert_eq!(outline(&kept, &graph), outline(&fresh, &graph));
            assert_eq!(graph.processes().count(), living.len());
        }
    }
}
