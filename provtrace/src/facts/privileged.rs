//! Which programs gained privilege, and what each could do unseen.

use crate::evidence::Invocation;
use crate::graph::{Access, Graph, Process, ProcessId, Unfollowed};
use crate::record::Privileged;
use crate::time::Time;
use crate::words::among;
use crate::words::programs::{ADMINISTRATION, CHANGERS, ELEVATORS, ID_MAPPERS, INERT, PRINTERS, SCANNERS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    MapsIds,
    Administers,
    Reads,
    ChangesFiles,
    Any,
}

/// `None` if any process may be one.
pub fn unfollowed(graph: &Graph) -> Option<Vec<(Unfollowed, Power)>> {
    if graph.unfollowed.is_empty() {
        return guessed(graph);
    }
    let power = |program: &Unfollowed| program.process.and_then(|id| power_of(&graph[id])).unwrap_or(Power::Any);
    Some(graph.unfollowed.iter().map(|program| (program.clone(), power(program))).collect())
}

/// The first release only counted such programs. `None` if it counted more than can be told by name.
fn guessed(graph: &Graph) -> Option<Vec<(Unfollowed, Power)>> {
    let gaps = graph.gaps.iter().filter(|gap| gap.kind == Privileged::KIND);
    let counted = gaps.map(|gap| gap.count).fold(0, u64::saturating_add);
    // A program that is followed is at least seen to load its libraries.
    let is_silent = |id: ProcessId, process: &Process| {
        let last = graph.touches_by(id).last();
        process.execed && process.children.is_empty() && last.is_none_or(|touch| touch.access == Access::Executed)
    };
    let silent = graph.processes().take_while(|_| counted > 0).filter(|&(id, process)| is_silent(id, process));
    let guess = |(id, process): (ProcessId, &Process)| {
        let power = power_of(process)?;
        let ended = process.ended.filter(|_| power != Power::Any || !detaches(process));
        Some((Unfollowed { process: Some(id), during: process.started..=ended.unwrap_or(Time::MAX) }, power))
    };
    let found: Vec<_> = silent.filter_map(guess).collect();
    (found.len() as u64 >= counted).then_some(found)
}

fn power_of(process: &Process) -> Option<Power> {
    let name = process.image.exe.file_name()?.to_str()?;
    if among(name, ID_MAPPERS) {
        return Some(Power::MapsIds);
    } else if !among(name, ELEVATORS) {
        return among(name, ADMINISTRATION).then_some(Power::Administers);
    }
    let words: Vec<_> = process.image.argv.iter().map(|word| word.to_string_lossy()).collect();
    let Invocation { program, arguments } = Invocation::launched_by(&words);
    let only_asks = words.len() > 1 && words[1..].iter().all(|word| among(word, "-n -v -l -k -K -V"));
    Some(match program.as_str() {
        _ if process.image.argv_cut => Power::Any,
        program if only_asks || among(program, ADMINISTRATION) || among(program, INERT) => Power::Administers,
        "sed" | "sort" if arguments.iter().any(|word| word.starts_with('-')) => Power::ChangesFiles,
        program if among(program, PRINTERS) || among(program, SCANNERS) => Power::Reads,
        program if program == "cp" || among(program, CHANGERS) => Power::ChangesFiles,
        _ => Power::Any,
    })
}

/// Whether its words send work to the background, where it may outlive the program.
fn detaches(process: &Process) -> bool {
    process.image.argv.iter().map(|word| word.to_string_lossy()).any(|word| {
        among(&word, "-b --background setsid") || word.split_whitespace().any(|it| it.ends_with('&') && it != "&&")
    })
}
