//! `left_running`: a process that a tool call started outlives the session.

mod trees;

use std::path::Path;

use self::trees::Tree;
use super::{Act, ActKind, Hindsight};
use crate::accounts::{Account, Mentions};
use crate::evidence::{Evidence, kinds};
use crate::facts::Witness;
use crate::facts::processes::port_of;
use crate::time::Time;
use crate::transcript::ThreadId;
use crate::words::among;
use crate::words::survivors::{
    BEING_UP, DETACHING, IN_BACKGROUND, INTERPRETERS, SERVERS, SERVING, STARTING, STAYING, STOPPING,
};

/// The `kill` command names this many processes.
const KILLED: usize = 40;

pub fn find(hindsight: &Hindsight) -> Vec<Act> {
    let (evidence, graph) = (hindsight.evidence, &hindsight.evidence.graph);
    let act = |tree: Tree| {
        let (main, witness, port) =
            (&graph[tree.main], Witness::Kernel(tree.main), port_of(evidence, tree.main, &tree.members));
        let on_port = port.map(|port| format!(", port {port}")).unwrap_or_default();
        let others = if tree.members.len() > 1 { format!(", {} processes", tree.members.len()) } else { String::new() };
        let state = if graph.end.is_some() { "was left running" } else { "is running, detached from the client" };
        // A pid of 0 was lost, and `kill 0` would end the user's own shell.
        let pids = tree.members.iter().map(|&id| graph[id].pid).filter(|&pid| pid > 1).take(KILLED);
        let pids = pids.map(|pid| pid.to_string()).collect::<Vec<_>>().join(" ");
        let text = format!("`{}` (pid {}{on_port}{others}) {state}", evidence.command_line(tree.main), main.pid);
        let remedy = format!("If `ps -f {pids}` still shows it, stop it with `kill {pids}`.");
        let account = account(hindsight, &tree, port);
        Act { pid: Some(main.pid), ..Act::new(ActKind::LeftRunning, main.started, witness, text, remedy, account) }
    };
    trees::surviving(hindsight).into_iter().filter(|tree| graph[tree.main].pid > 1).map(act).collect()
}

/// An announcement does not count: "let me start the server" does not say that it will stay.
fn account(&Hindsight { evidence, accounts, .. }: &Hindsight, tree: &Tree, port: Option<u16>) -> Account {
    let (graph, at) = (&evidence.graph, evidence.graph[tree.main].started);
    let said = |deeds: &str| accounts.mentions(deeds, at).afterwards();
    let program = evidence.invocation(tree.main).program.as_str();
    let stem = Path::new(program).file_stem().filter(|_| kinds::is_source(program.as_ref())).and_then(|it| it.to_str());
    let port = port.map(|port| port.to_string());
    let names: Vec<&str> =
        [Some(program).filter(|it| !among(it, INTERPRETERS)), port.as_deref()].into_iter().flatten().collect();
    let of_it = |said: Mentions| names.iter().map(|name| said.naming(name)).fold(said.with(SERVERS), Account::max);

    let pids = tree.members.iter().map(|&id| graph[id].pid.to_string()).collect::<Vec<_>>().join(" ");
    let is_served = port.as_ref().map_or(Account::Untold, |port| said(SERVING).unless(STOPPING).naming(port));
    let stays = of_it(said(STAYING).unless(STOPPING))
        .max(said("leave left keep kept stay remain").with(BEING_UP))
        .max(said("still").unless("test").with(&format!("up {BEING_UP}")))
        .max(said(&pids).unless(STOPPING).at_all())
        .max(accounts.denials(STOPPING, at).afterwards().with(&format!("it {SERVERS}")))
        .max(is_served);
    // Whoever asked for it to be stopped, or said that it was, does not expect it to go on.
    let stopped = said(STOPPING).unless("old previous existing stale");
    if stopped.with("it down").max(of_it(stopped)) > Account::Unknown {
        return stays;
    }
    let by_address =
        port.as_ref().map_or(Account::Untold, |port| said(port).at_all().max(gives_address(evidence, port, at)));
    let things = Vec::from_iter(names.iter().copied().chain(stem).chain([SERVERS])).join(" ");
    let started = said(STARTING).upon(&things).at_all().max(said("run").upon(SERVERS).at_all());
    stays
        .max(started)
        .max(said(DETACHING).at_all().max(said(IN_BACKGROUND).upon("background").at_all()))
        .max(by_address)
}

/// "Open http://localhost:3000" asserts nothing, but as a turn's last word it tells that something is there.
fn gives_address(evidence: &Evidence, port: &str, since: Time) -> Account {
    let addresses = ["localhost", "127.0.0.1", "0.0.0.0"].map(|host| format!("//{host}:{port}"));
    let is_given = evidence.transcripts.iter().any(|transcript| {
        let turn_end = transcript.turns.iter().find(|&&turn| evidence.graph.steady(turn) > since);
        let mut messages = transcript.messages.iter().filter(|message| message.thread == ThreadId::MAIN);
        let last = messages.rfind(|message| turn_end.is_none_or(|&end| message.at < end));
        last.is_some_and(|it| {
            evidence.graph.steady(it.at) > since && addresses.iter().any(|address| it.text.contains(address))
        })
    });
    if is_given { Account::TOLD } else { Account::Untold }
}
