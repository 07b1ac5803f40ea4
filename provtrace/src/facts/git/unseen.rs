//! Where something may have been done in git with no attempt to show for it.

use foldhash::HashSet;

use super::recorded::{is_storing, ref_at};
use super::request::Request;
use crate::evidence::{Invocation, mentions};
use crate::facts::calls::is_understood;
use crate::facts::{Activity, BlindSpot, Cause, Fact, Facts, Viewpoint, Witness};
use crate::graph::ProcessId;
use crate::shell::{Step, git_subcommand};
use crate::statements::GitAction::{self, Branch, Commit, Merge, Push, Tag};
use crate::time::Time;
use crate::words::among;
use crate::words::git::{LOOKING_WORDS, OTHER_CLIENTS, PLAIN_SUBCOMMANDS, TREE_MOVING};
use crate::words::state::FORGES;

/// A program that may have done these without a git command that says so: another client, or a library.
pub struct Bypass {
    pub shown: String,
    pub(super) actions: Vec<GitAction>,
}

impl Facts<'_> {
    /// The first program that may have done an action in its own way.
    pub fn git_bypass(&self, view: &Viewpoint, action: GitAction) -> Option<&Fact<Bypass>> {
        let mut past = self.bypasses().iter().take_while(|bypass| bypass.at <= view.at);
        past.find(|bypass| bypass.what.actions.contains(&action) && self.is_of_session(view, bypass.witness))
    }

    pub(super) fn bypasses(&self) -> &[Fact<Bypass>] {
        self.git.bypasses.get_or_init(|| {
            let graph = &self.evidence.graph;
            let refs = graph.mutated_paths().filter(|(_, it)| it.path.to_str().and_then(ref_at).is_some());
            let movers = HashSet::from_iter(refs.flat_map(|(id, _)| graph.mutations_of(id)).map(|touch| touch.process));
            let is_client = self.evidence.commands.by_program(|program| among(&program.name, OTHER_CLIENTS));
            let suspects = self.own_programs(|id| is_client(id) || movers.contains(&id));
            suspects.filter_map(|id| self.bypass_by(id)).collect()
        })
    }

    fn bypass_by(&self, id: ProcessId) -> Option<Fact<Bypass>> {
        let (evidence, process) = (self.evidence, &self.evidence.graph[id]);
        let Invocation { program, arguments } = &**evidence.invocation(id);
        let has = |words: &str| arguments.iter().any(|word| among(word, words));
        let is_request = || Request::of(&[std::slice::from_ref(program), arguments].concat()).is_some();
        let actions: Vec<GitAction> = if among(program, OTHER_CLIENTS) {
            match arguments.get(1).filter(|_| among(program, FORGES)) {
                _ if has(LOOKING_WORDS) => Vec::new(),
                // It may push a branch or make a tag for a request or a release.
                Some(verb) if verb == "create" => vec![Push, Branch, Tag],
                _ => vec![Commit, Push, Branch, Merge, Tag],
            }
        } else if program.starts_with("git") && !has("checkout switch update-ref fetch reset") {
            // An alias runs git again.
            Vec::new()
        } else {
            let stored = evidence.graph.mutations_by(id).filter(|touch| is_storing(touch));
            let refs = stored.filter_map(|touch| ref_at(evidence.graph[touch.path].path.to_str()?));
            let actions = refs.flat_map(|name| match name.split('/').nth(1) {
                Some("heads") if program == "git" && !has("update-ref") => &[Branch, Merge][..],
                Some("heads") => &[Commit, Branch, Merge],
                _ if has("fetch") => &[],
                Some("tags") => &[Tag],
                _ => &[Push],
            });
            actions.copied().collect()
        };
        (!actions.is_empty() && !is_request()).then(|| {
            let what = Bypass { shown: format!("`{}`", evidence.command_line(id)), actions };
            Fact { what, at: process.started, witness: Witness::Kernel(id) }
        })
    }

    /// The first blind spot that could hide an action, from `since` on. A loss counts whenever it was.
    pub fn git_blind_spot<'f>(&'f self, view: &'f Viewpoint, action: GitAction, since: Time) -> Option<&'f BlindSpot> {
        self.blind_spots(view, Activity::Git, Time::MIN).find(|spot| match spot.cause {
            Cause::Loss => true,
            _ if *spot.during.end() < since => false,
            Cause::Handover(process) if self.is_gits_own(process) => false,
            Cause::Handover(process) | Cause::Privilege(process) => self.may_reach_git(view, action, spot, process),
            Cause::OpaqueCall => {
                let steps = spot.call.and_then(|id| self.call_with(id)).map_or(&[][..], |call| call.steps());
                steps.is_empty() || !steps.iter().all(says_all)
            }
            _ => true,
        })
    }

    /// The first loss of evidence about git or about changes to files, from `since` on.
    pub fn git_loss<'f>(&'f self, view: &'f Viewpoint, since: Time) -> Option<&'f BlindSpot> {
        let spots = [Activity::Git, Activity::Changing].into_iter().flat_map(|it| self.blind_spots(view, it, since));
        spots.into_iter().find(|spot| spot.cause == Cause::Loss)
    }

    /// Whether what a process wrote is some commit's content, and no edit.
    pub fn moves_work_tree(&self, process: ProcessId) -> bool {
        let Invocation { program, arguments } = &**self.evidence.invocation(process);
        let moves =
            |(subcommand, rest): (&str, &[String])| among(subcommand, TREE_MOVING) && !rest.iter().any(|it| it == "--");
        program == "git" && git_subcommand(arguments).is_some_and(moves)
    }

    /// Git reaches its remote and its signing agent, and asks nothing else of them.
    fn is_gits_own(&self, process: ProcessId) -> bool {
        self.evidence.graph.forebears(process).chain([process]).any(|id| self.evidence.program(id) == "git")
    }

    /// The reflog bounds what was done here, and a command that works elsewhere has to name git. Tags leave no line.
    fn may_reach_git(&self, view: &Viewpoint, action: GitAction, spot: &BlindSpot, process: ProcessId) -> bool {
        let words = self.evidence.graph[process].image.argv.iter().map(|word| word.to_string_lossy());
        let words: Vec<_> = words.collect();
        let is_attempt = self.git_attempts(view).any(|attempt| attempt.witness == Witness::Kernel(process));
        let is_still =
            || self.history_of(view).is_some_and(|history| history.was_still(&(*spot.during.start()..=view.at)));
        let is_remote_shell = among(&self.evidence.program(process), "ssh mosh");
        !is_attempt
            && (action == Tag || is_remote_shell || words.iter().any(|word| mentions(word, "git")) || !is_still())
    }
}

/// Whether a step does in git only what its words say.
fn says_all(step: &Step) -> bool {
    is_understood(step)
        || (!step.is_computed && step.git().is_some_and(|(subcommand, _)| among(subcommand, PLAIN_SUBCOMMANDS)))
}
