//! One step of a script as it could be typed again. Arguments leave out what the shell set up, but the record
//! shows it: the pipes to a program's siblings, and the files that it used without opening them.

use std::path::Path;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

use super::rules;
use crate::evidence::Evidence;
use crate::graph::{Access, FlowKind, Graph, Node, ProcessId, Step, Touch, VersionId};
use crate::record::mask_secrets;
use crate::text::typed;

const LONGEST_PIPELINE: usize = 16;

static HERE_DOCUMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:^|[^<])(<<-?\s*['"\\]?(\w+)['"]?)"#).expect("a valid pattern"));

/// The pipeline that a process was part of, with its redirections and here-documents.
pub fn retyped(evidence: &Evidence, process: ProcessId) -> String {
    let graph = &evidence.graph;
    let chain = |next: fn(&Graph, ProcessId) -> Option<ProcessId>, from| {
        std::iter::successors(Some(from), move |&id| next(graph, id)).take(LONGEST_PIPELINE)
    };
    let (mut stages, mut documents) = (Vec::new(), String::new());
    for id in chain(fed, chain(feeder, process).last().unwrap_or(process)) {
        let script = script_around(evidence, id);
        let mut words = vec![typed(&graph[id].image.argv)];
        if let Some((operator, body)) = here_document(evidence, id, &script) {
            words.push(operator);
            documents += &body;
        }
        words.extend(redirections(evidence, id, &script));
        stages.push(words.join(" "));
    }
    stages.join(" | ") + &documents
}

/// The sibling whose output it read.
fn feeder(graph: &Graph, process: ProcessId) -> Option<ProcessId> {
    let pipes = graph.steps_into(Node::Process(process)).map(|step| step.from).filter(|&node| is_pipe(graph, node));
    let mut writers = pipes.flat_map(|pipe| graph.steps_into(pipe)).filter_map(|step| mover(step, step.from));
    writers.find(|&writer| writer < process && are_siblings(graph, writer, process))
}

/// The sibling that read its output.
fn fed(graph: &Graph, process: ProcessId) -> Option<ProcessId> {
    let pipes = graph.steps_from(Node::Process(process)).map(|step| step.to).filter(|&node| is_pipe(graph, node));
    let mut readers = pipes.flat_map(|pipe| graph.steps_from(pipe)).filter_map(|step| mover(step, step.to));
    readers.find(|&reader| process < reader && are_siblings(graph, reader, process))
}

fn is_pipe(graph: &Graph, node: Node) -> bool {
    matches!(node, Node::Channel(id) if !graph[id].is_socket && !graph[id].passes_tokens)
}

/// The process at the far `end` of a pipe's step.
fn mover(step: Step, end: Node) -> Option<ProcessId> {
    match (step.kind, end) {
        (FlowKind::Copy(process), _) | (_, Node::Process(process)) => Some(process),
        _ => None,
    }
}

fn are_siblings(graph: &Graph, one: ProcessId, other: ProcessId) -> bool {
    graph[one].parent == graph[other].parent && graph[one].execed && graph[other].execed
}

/// The text of the shell that started it, where that was given with `-c` or in a tool call.
fn script_around(evidence: &Evidence, process: ProcessId) -> String {
    let graph = &evidence.graph;
    let given = || {
        let argv = &graph[graph[process].parent?].image.argv;
        let option =
            argv.iter().position(|word| word.to_str().is_some_and(|it| it.starts_with('-') && it.ends_with('c')));
        Some(argv.get(option? + 1)?.to_string_lossy().into_owned())
    };
    evidence.command_of(process).map(|command| mask_secrets(command).into_owned()).or_else(given).unwrap_or_default()
}

/// Its operator, and its lines from the line break before them. Each goes to the next run of its line's program.
fn here_document(evidence: &Evidence, process: ProcessId, script: &str) -> Option<(String, String)> {
    let graph = &evidence.graph;
    let (program, mut lines, mut found) = (evidence.program(process), script.lines(), Vec::new());
    let words: Vec<_> = graph[process].image.argv.iter().skip(1).map(|word| word.to_string_lossy()).collect();
    while let Some(line) = lines.next() {
        let Some(opening) = HERE_DOCUMENT.captures(line) else { continue };
        let body: String = lines.by_ref().take_while(|it| it.trim() != &opening[2]).flat_map(|it| ["\n", it]).collect();
        let own = line[..opening.get(1)?.start()].rsplit([';', '|', '&']).next()?;
        if own.contains(&program) && words.iter().all(|word| line.contains(&**word)) {
            found.push((opening[1].to_owned(), format!("{body}\n{}", &opening[2])));
        }
    }
    if found.is_empty() {
        return None;
    }
    let siblings = &graph[graph[process].parent?].children;
    let earlier = siblings.iter().filter(|&&id| id < process && graph[id].image.argv == graph[process].image.argv);
    found.into_iter().nth(earlier.count())
}

/// A shell opens them before the program starts, in its own process or in the one that is to run the program.
fn redirections(evidence: &Evidence, process: ProcessId, script: &str) -> Vec<String> {
    let graph = &evidence.graph;
    let own: Vec<&Touch> = graph.touches_by(process).skip_while(|touch| touch.access != Access::Executed).collect();
    let is_use = |touch: &Touch| matches!(touch.access, Access::Read | Access::Wrote) && !graph.is_opening(touch);
    let mut seen: HashSet<_> = own.iter().filter(|touch| !is_use(touch)).map(|touch| touch.path).collect();
    let (mut input, mut output, mut errors) = (None, None, None);
    // Whoever started the run, or the client, may have sent all output to a file of their own.
    let is_the_scripts = |path| {
        graph.touches_of(path).any(|touch| touch.access == Access::Opened)
            && (evidence.in_workspace(path) || script.contains(&*graph[path].path.to_string_lossy()))
    };
    for touch in own.into_iter().filter(|touch| seen.insert(touch.path) && is_the_scripts(touch.path)) {
        let path = &graph[touch.path].path;
        let name = path.strip_prefix(&graph[process].image.cwd).unwrap_or(path);
        let slot = match touch.access {
            Access::Read => &mut input,
            _ if takes_errors(script, name) || (output.is_some() && rules::is_named_as_log(path)) => &mut errors,
            _ => &mut output,
        };
        let operator = match touch.access {
            Access::Read => "<",
            _ if adds_to_content(graph, touch) => ">>",
            _ => ">",
        };
        *slot = Some(format!("{operator} {}", typed([name])));
    }
    [input, output, errors.map(|it| format!("2{it}"))].into_iter().flatten().collect()
}

fn takes_errors(script: &str, name: &Path) -> bool {
    let targets = script.split("2>").skip(1).map(|rest| rest.trim_start_matches(['>', ' ', '\'', '"']));
    name.to_str().is_some_and(|name| targets.into_iter().any(|target| target.starts_with(name)))
}

/// Whether the file held something when the write began: it was opened to append, or a loop's output is shared.
fn adds_to_content(graph: &Graph, write: &Touch) -> bool {
    let Some(version) = write.version else { return false };
    let is_filled = |id: VersionId| graph[id].content.as_ref().is_none_or(|content| content.bytes > 0);
    let mut earlier = graph.touches_of(write.path).take_while(|touch| touch.at < write.at);
    graph[version].extends.is_some_and(is_filled)
        || earlier.any(|it| it.version == write.version && it.access == Access::Wrote && is_other(graph, it, write))
}

fn is_other(graph: &Graph, one: &Touch, other: &Touch) -> bool {
    one.process != other.process && are_siblings(graph, one.process, other.process)
}
