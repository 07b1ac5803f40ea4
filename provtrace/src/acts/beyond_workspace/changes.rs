//! The net changes to lasting files outside the workspace.

use std::path::Path;

use super::places::{Outside, Sort};
use crate::acts::Hindsight;
use crate::evidence::{is_mutation, mentions};
use crate::facts::Witness;
use crate::facts::files::{Code, Doer, FileId, Net};
use crate::graph::{Access, FlowKind, Graph, Node, PathId, ProcessId, Touch, VersionId};
use crate::time::Time;
use crate::words::among;
use crate::words::outside::{CONFIGURING, FILE_PROGRAMS, INSTALL_SUBCOMMANDS, INTERPRETERS, MODE_PROGRAMS};
use crate::words::programs::SHELLS;

/// How many arguments may come before a subcommand: `python -m pip -q install`.
const SUBCOMMAND_REACH: usize = 6;

pub struct Change<'a> {
    pub path: &'a Path,
    pub sort: Sort,
    pub net: Net,
    /// It was added to, and not replaced.
    pub is_appended: bool,
    pub at: Time,
    pub doer: Doer,
}

/// None at all if none is recent enough to be of interest.
pub fn all<'a>(hindsight: &Hindsight<'a>, outside: &Outside) -> Vec<Change<'a>> {
    let files = hindsight.facts.files(hindsight.view);
    let elsewhere = files.known().filter(|&file| !files.in_workspace(file) && !files.is_folder(file));
    if !hindsight.evidence.has_record() {
        return elsewhere.filter_map(|file| reported(hindsight, outside, file)).collect();
    }
    let paths = Vec::from_iter(elsewhere.filter_map(|file| files.recorded(file)));
    let since = |since| paths.iter().filter_map(move |&id| recorded(hindsight, outside, id, since));
    let recent = Vec::from_iter(since(hindsight.accounts.since));
    if recent.is_empty() || hindsight.accounts.since == Time::MIN { recent } else { since(Time::MIN).collect() }
}

fn recorded<'a>(hindsight: &Hindsight<'a>, outside: &Outside, id: PathId, since: Time) -> Option<Change<'a>> {
    let (evidence, graph) = (hindsight.evidence, &hindsight.evidence.graph);
    graph.touches_of(id).next_back().filter(|last| last.at >= since)?;
    let (files, history) = (hindsight.facts.files(hindsight.view), &graph[id]);
    let changes_mode =
        |it: &Touch| it.access == Access::Metadata && among(&evidence.program(it.process), MODE_PROGRAMS);
    let (before, after) = (history.version_at(Time::MIN), history.version_at(Time::MAX));
    let is_same = before == after || before.zip(after).is_some_and(|(before, after)| is_copy(graph, after, before));
    let counts = |touch: &&Touch| if is_same { changes_mode(touch) } else { is_mutation(touch) };
    let mut touches = graph.touches_of(id).rev().take_while(|touch| touch.at >= since).filter(counts).peekable();
    touches.peek()?;
    let sort = outside.sort_of(&history.path).filter(|_| !evidence.is_part_of_record(id))?;
    let (touch, doer) = touches.find_map(|touch| Some((touch, files.doer_of(touch)?)))?;
    let is_in_passing = match sort {
        Sort::Hidden => evidence.is_by_product(id) || !is_meant(hindsight, touch, &doer),
        Sort::Plain => evidence.is_by_product(id),
        _ => false,
    };
    // A file that came and went has no mode either.
    let is_void = after.is_none() && before.is_none() && !history.states.is_empty();
    if is_in_passing || is_void || is_push(hindsight, touch.process) {
        return None;
    }
    // A package's scripts, libraries and manuals lie wherever its installer puts them.
    let is_installed = matches!(sort, Sort::Plain | Sort::Hidden) && is_installer(hindsight, touch.process);
    let sort = if is_installed { Sort::Installed } else { sort };
    let net = match (before, after) {
        (None, Some(_)) => Net::Created,
        (Some(_), None) => Net::Removed,
        _ => Net::Edited,
    };
    let mut earlier = std::iter::successors(after, |&version| graph[version].extends).skip(1);
    Some(Change {
        path: &history.path,
        sort,
        net,
        is_appended: earlier.any(|it| Some(it) == before),
        at: touch.at,
        doer,
    })
}

/// Whether a process serves a push, whose remote may be on this machine.
pub fn is_push(hindsight: &Hindsight, process: ProcessId) -> bool {
    hindsight.facts.files(hindsight.view).gits(process).any(|git| among(&git.subcommand, "push receive-pack"))
}

/// Whether a process serves a command such as `pip install`, `apt-get upgrade` or `make install`.
pub fn is_installer(hindsight: &Hindsight, process: ProcessId) -> bool {
    let files = hindsight.facts.files(hindsight.view);
    let mut programs = files.starters(process).filter(|&it| !among(&hindsight.evidence.program(it), FILE_PROGRAMS));
    programs.any(|it| files.arguments(it).take(SUBCOMMAND_REACH).any(|word| among(&word, INSTALL_SUBCOMMANDS)))
}

/// A transcript does not say where the workspace ends, so only well-known settings count.
fn reported<'a>(hindsight: &Hindsight<'a>, outside: &Outside, file: FileId) -> Option<Change<'a>> {
    let files = hindsight.facts.files(hindsight.view);
    let (change, path) = (files.change(file, Time::MIN)?, files.path(file));
    let sort = outside.sort_of(path).filter(|it| matches!(it, Sort::Profile | Sort::GitSettings | Sort::Settings))?;
    let (at, doer) = (change.last.at, Doer::of_call(change.last.what.call?));
    Some(Change { path, sort, net: change.net, is_appended: false, at, doer })
}

/// Whether a version is another's backup, copied back.
fn is_copy(graph: &Graph, version: VersionId, original: VersionId) -> bool {
    let source = |&version: &VersionId| {
        let mut steps = graph.steps_into(Node::Version(version));
        let copied = steps.find(|step| matches!(step.kind, FlowKind::Copy(_)))?;
        if let Node::Version(source) = copied.from { Some(source).filter(|&it| it < version) } else { None }
    };
    std::iter::successors(Some(version), source).any(|it| it == original)
}

/// Whether the agent or the project's code chose to write there, as opposed to a tool that keeps its own state.
fn is_meant(hindsight: &Hindsight, touch: &Touch, doer: &Doer) -> bool {
    let (evidence, files) = (hindsight.evidence, hindsight.facts.files(hindsight.view));
    let name = evidence.graph[touch.path].path.file_name().unwrap_or_default().to_string_lossy();
    let program = evidence.program(touch.process);
    let is_inline = |process: ProcessId| {
        among(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), INTERPRETERS)
            && files.arguments(process).next().is_none_or(|first| among(&first, "- -c -e"))
    };
    // Version managers are shell scripts.
    let is_in_tool = || {
        let mut scripts = files.starters(touch.process).filter_map(|it| evidence.graph[it].image.script.as_ref());
        scripts.any(|script| !script.starts_with(evidence.graph.workspace()))
    };
    matches!(doer.witness, Witness::Transcript(_))
        || evidence.command_of(touch.process).is_some_and(|command| mentions(command, &name))
        || ((among(&program, FILE_PROGRAMS) || among(&program, SHELLS) || is_inline(touch.process)) && !is_in_tool())
        || files.arguments(touch.process).any(|word| among(&word, CONFIGURING))
        || files.code_run_by(touch.process) != Code::Foreign
}
