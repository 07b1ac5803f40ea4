//! What the stricter ancestry leaves out of one record, and which of its processes are long-lived.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use crate::evidence::{Actor, Evidence, Invocation, Job, kinds};
use crate::graph::{Access, Node, Origin, PathId, ProcessId, Touch, VersionId};
use crate::time::Time;
use crate::words::among;
use crate::words::programs::{
    DOC_BUILDERS, PACKAGE_BUILDERS, PACKAGE_MANAGERS, PACKAGING, SHELLS, TOOLCHAINS_WITH_DOC,
};

/// Words in the arguments of programs that wait for more work.
const RESIDENTS: &[&str] = &["ipykernel", "ipykernel_launcher", "IRkernel::main()", "--watch", "--watchAll"];

pub fn is_shell(evidence: &Evidence, process: ProcessId) -> bool {
    let program = evidence.program(process);
    among(&program, SHELLS) || among(&program, "make gmake")
}

/// The client, git and formatters derive no file from another, and a comparison is meant to span versions.
pub fn derives_nothing(evidence: &Evidence, process: ProcessId) -> bool {
    evidence.graph.is_client(process)
        || evidence.is_formatting(process)
        || ["git", "diff", "cmp"].contains(&evidence.program(process).as_str())
}

/// The processes of `npm run build`, `pip install`, `go doc` and their kin, whose output is as good as a compiler's: they read
/// the whole project, whatever they write. Make also drives analyses.
pub fn package_builds(evidence: &Evidence) -> impl Iterator<Item = ProcessId> {
    let tasks = evidence.build_runs(Time::MAX).into_iter().filter(|run| run.is_task() && run.job == Job::Build);
    let tasks = tasks.map(|run| run.process).filter(|&process| !is_shell(evidence, process));
    let packagers = evidence.graph.processes().filter(|&(id, _)| is_packaging(evidence.invocation(id)));
    tasks.chain(packagers.map(|(id, _)| id)).flat_map(|process| evidence.graph.subtree(process))
}

fn is_packaging(Invocation { program, arguments }: &Invocation) -> bool {
    let subcommand = arguments.iter().find(|word| !word.starts_with('-'));
    among(program, PACKAGE_BUILDERS)
        || among(program, DOC_BUILDERS)
        || (among(program, TOOLCHAINS_WITH_DOC) && subcommand.is_some_and(|word| word == "doc"))
        || (among(program, PACKAGE_MANAGERS) && subcommand.is_some_and(|word| among(word, PACKAGING)))
}

/// A package manager keeps it, and most edits of a manifest leave it as it is.
pub fn is_lock_file(path: &Path) -> bool {
    [".lock", "-lock.json", "-lock.yaml", "/go.sum"].iter().any(|ending| path.to_string_lossy().ends_with(ending))
}

pub fn is_named_as_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "log") || path.ends_with("nohup.out")
}

/// A backup is meant to hold what its original no longer does.
pub fn is_backup(evidence: &Evidence, path: &Path) -> bool {
    let path = path.strip_prefix(evidence.graph.workspace()).unwrap_or(path).to_string_lossy().to_lowercase();
    let mut words = path.split(|c: char| !c.is_alphabetic());
    ["~", ".old"].iter().any(|ending| path.ends_with(ending))
        || words.any(|word| among(word, "backup backups bak orig"))
}

pub fn writer(evidence: &Evidence, version: VersionId) -> Option<ProcessId> {
    match evidence.graph[version].origin {
        Origin::Tree(process) => Some(process),
        _ => None,
    }
}

/// A file that separate commands added to, and none replaced.
pub fn is_append_only(evidence: &Evidence, path: PathId) -> bool {
    let graph = &evidence.graph;
    let versions: Vec<VersionId> = graph[path].versions().collect();
    let command = |version| writer(evidence, version).map(|it| evidence.join.call_of(it).ok_or(it));
    // The empty file that a redirection leaves is not yet anyone's entry.
    let has_entry = |version: VersionId| graph[version].content.as_ref().is_none_or(|content| content.bytes > 0);
    versions.iter().skip(1).all(|&version| graph[version].extends.is_some())
        && versions.windows(2).any(|pair| has_entry(pair[0]) && command(pair[0]) != command(pair[1]))
}

/// Versions of source code that their writer made from the one before: edits, not results.
pub fn edits(evidence: &Evidence, path: PathId) -> Vec<VersionId> {
    let history = &evidence.graph[path];
    if history.states.len() < 2 || !kinds::is_source(&history.path) {
        return Vec::new();
    }
    let reads = evidence.graph.touches_of(path).filter(|touch| touch.access == Access::Read);
    let reads: HashSet<_> = reads.map(|touch| (Some(touch.process), touch.version)).collect();
    let pairs = history.versions().zip(history.versions().skip(1));
    pairs.filter(|&(old, new)| reads.contains(&(writer(evidence, new), Some(old)))).map(|(_, new)| new).collect()
}

/// For each process, whether it served more than one piece of work, so that its reads say little of any one write.
pub fn long_lived(evidence: &Evidence) -> Vec<bool> {
    let graph = &evidence.graph;
    let mut calls = HashMap::default();
    for (id, process) in graph.processes() {
        evidence.join.call_of(id).inspect(|&call| _ = calls.entry(call).or_insert(process.started));
    }
    let mut call_starts: Vec<Time> = calls.into_values().collect();
    call_starts.sort_unstable();
    let calls_by = |time: Time| call_starts.partition_point(|&start| start <= time);

    let last_output = |id: ProcessId| graph.steps_from(Node::Process(id)).map(|step| step.at).max();
    let last_outputs: Vec<Option<Time>> = graph.processes().map(|(id, _)| last_output(id)).collect();
    let has_outlived = |touch: &&Touch| {
        let Some(last) = last_outputs[touch.process.index()].filter(|&last| touch.at < last) else { return false };
        let held = graph[touch.path].version_at(last);
        touch.access == Access::Read
            && held.is_some_and(|held| Some(held) != touch.version && writer(evidence, held) != Some(touch.process))
            && graph.difference(touch.version, held).is_net()
    };
    let changing = graph.paths().filter(|(id, it)| it.states.len() > 1 && evidence.in_workspace(*id));
    let touches = changing.filter(|(id, _)| !evidence.is_by_product(*id)).flat_map(|(id, _)| graph.touches_of(id));
    let outlived_an_input: HashSet<ProcessId> = touches.filter(has_outlived).map(|touch| touch.process).collect();

    let judge = |id: ProcessId| {
        let Some(last) = last_outputs[id.index()] else { return false };
        outlived_an_input.contains(&id)
            || calls_by(last) > calls_by(graph[id].started)
            || matches!(evidence.join.actor(id), Actor::Server)
            || graph[id].image.argv.iter().any(|word| RESIDENTS.iter().any(|known| word == known))
    };
    graph.processes().map(|(id, _)| judge(id)).collect()
}
