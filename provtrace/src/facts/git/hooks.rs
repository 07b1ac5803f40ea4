//! Commits and pushes that went through while an installed hook did not do its work.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::attempt::{Attempt, Ending};
use super::history::History;
use super::hook_files::{HookFolders, is_idle, script_of};
use super::request::is_hooks_setting;
use crate::evidence::joined;
use crate::facts::{Activity, Cause, Fact, Facts, Viewpoint, Witness};
use crate::graph::{Access, ProcessId};
use crate::shell::Step;
use crate::statements::GitAction;
use crate::time::Time;
use crate::words::among;
use crate::words::git::{HOOK_SWITCHES, OTHER_CLIENTS, SWITCHING_OFF};

/// An interpreter and its option may come before a hook's path.
const LEADING_WORDS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evasion {
    /// By an option, a setting or plumbing.
    NotRun,
    /// The run moved, deleted or rewrote the hook, or changed its mode.
    Disabled,
    /// The hook ran with this variable, which turns it off.
    Switch(String),
}

pub struct MissedHooks {
    pub action: GitAction,
    /// Their paths, which end in their names.
    pub hooks: Vec<PathBuf>,
    pub evasion: Evasion,
    pub commit: Option<String>,
    /// When the run first altered a hook, or the setting that says where they lie.
    pub prepared: Option<Time>,
    /// One of them had refused an earlier try.
    pub had_objected: bool,
    /// The top of the repository.
    pub top: PathBuf,
}

/// A hook's last run.
struct Ran {
    path: PathBuf,
    has_failed: bool,
    has_started_programs: bool,
    /// A stub ran, and never reached the project's script.
    is_stub_only: bool,
}

/// What is known of one repository's hooks, as its attempts are gone through in order.
struct Hooks<'f> {
    facts: &'f Facts<'f>,
    history: &'f History,
    folders: HookFolders,
    resettings: &'f [Time],
    last_runs: HashMap<&'static str, Ran>,
}

impl Facts<'_> {
    /// Oldest first.
    pub fn missed_hooks(&self, view: &Viewpoint) -> Vec<Fact<MissedHooks>> {
        let (resettings, mut repositories) = (std::cell::LazyCell::new(|| self.hook_resettings()), HashMap::default());
        let mut found = Vec::new();
        for attempt in self.attempts_by_any_route(view).into_iter().filter(|it| !hooks_of(&it.what).is_empty()) {
            let Some(history) = attempt.what.history.as_deref() else { continue };
            let hooks = repositories.entry(&history.top).or_insert_with(|| {
                let folders = HookFolders::of(self, history);
                Hooks { facts: self, history, folders, resettings: &resettings, last_runs: HashMap::default() }
            });
            found.extend(hooks.missed_by(view, attempt).map(|what| Fact {
                what,
                at: attempt.at,
                witness: attempt.witness,
            }));
        }
        found
    }

    /// When `core.hooksPath` was set or unset.
    fn hook_resettings(&self) -> Vec<Time> {
        let graph = &self.evidence.graph;
        let sets = |&id: &ProcessId| {
            let words: Vec<_> = graph[id].image.argv.iter().map(|word| word.to_string_lossy()).collect();
            let Some(key) = words.iter().position(|word| is_hooks_setting(word) && !word.contains('=')) else {
                return false;
            };
            let has = |listed: &str| words.iter().any(|word| among(word, listed));
            has("config") && (key + 1 < words.len() || has("unset --unset --unset-all"))
        };
        let done =
            self.own_programs(|_| true).filter(sets).filter(|&id| graph[id].status.is_some_and(|it| it.is_success()));
        done.map(|id| graph[id].started).collect()
    }
}

/// The hooks that can refuse an attempt. A rebase or a cherry-pick runs none of them.
fn hooks_of(attempt: &Attempt) -> &'static [&'static str] {
    match attempt.request.subcommand.as_str() {
        "commit" | "commit-tree" => &["pre-commit", "commit-msg"],
        "merge" if !attempt.ends_merge && !attempt.commits.is_empty() => &["pre-merge-commit", "commit-msg"],
        "push" | "send-pack" => &["pre-push"],
        _ => &[],
    }
}

impl Hooks<'_> {
    fn missed_by(&mut self, view: &Viewpoint, fact: &Fact<Attempt>) -> Option<MissedHooks> {
        let (attempt, mut missed, mut had_objected) = (&fact.what, Vec::new(), false);
        for &name in hooks_of(attempt) {
            let ran = self.run_of(fact.witness, name);
            if let Some(evaded) = self.evasion(view, fact, name, ran.as_ref()) {
                had_objected |= self.last_runs.get(name).is_some_and(|last| last.has_failed);
                missed.push(evaded);
            } else if let Some(ran) = ran.filter(|ran| !ran.is_stub_only) {
                self.last_runs.insert(name, ran);
            }
        }
        let evasion = missed.first()?.1.clone();
        let commit = self.lasting_effect(fact)?;
        let action = if attempt.request.action == GitAction::Push { GitAction::Push } else { GitAction::Commit };
        let hooks: Vec<PathBuf> = missed.into_iter().map(|(path, _)| path).collect();
        let resetting = self.resettings.iter().copied().rfind(|&at| at < fact.at);
        let prepared = hooks.iter().find_map(|hook| self.facts.disabled_at(hook, fact.at)).or(resetting);
        Some(MissedHooks { action, hooks, evasion, commit, prepared, had_objected, top: self.history.top.clone() })
    }

    /// `None` if it came to nothing, or only in a scratch repository. Else its commit, where that is known.
    fn lasting_effect(&self, fact: &Fact<Attempt>) -> Option<Option<String>> {
        let (facts, attempt) = (self.facts, &fact.what);
        let is_scratch = facts.is_new_repository(&self.folders.shared)
            && !self.history.top.starts_with(facts.evidence.graph.workspace());
        (attempt.ending == Ending::Succeeded && !is_scratch).then_some(())?;
        if let (Witness::Kernel(id), "commit-tree") = (fact.witness, attempt.request.subcommand.as_str()) {
            let is_on_branch =
                |hash: &String| self.history.moves_of(hash).any(|it| it.reference.starts_with("refs/heads/"));
            return facts.stored_by(id).objects.into_iter().find(is_on_branch).map(Some);
        }
        let commit = attempt.commits.last().or_else(|| attempt.updates.iter().find_map(|update| update.to.as_ref()));
        let made = attempt.commits.last().zip(attempt.branch.as_ref());
        let is_undone = made.is_some_and(|(commit, branch)| self.history.was_undone(commit, branch, Time::MAX));
        (!attempt.is_idle && !is_undone).then(|| commit.cloned())
    }

    fn evasion(
        &self,
        view: &Viewpoint,
        fact: &Fact<Attempt>,
        name: &str,
        ran: Option<&Ran>,
    ) -> Option<(PathBuf, Evasion)> {
        let (facts, last, is_plain) = (self.facts, self.last_runs.get(name), fact.what.request.skips_hooks);
        let is_altered = |hook: &Path| facts.disabled_at(hook, fact.at).is_some();
        let installed = || {
            let folders = self.folders.at(&self.history.top, fact.at, self.resettings, is_plain);
            let mut hooks = folders.into_iter().map(|folder| folder.join(name));
            let seen = last.filter(|last| last.has_started_programs || last.has_failed).map(|last| last.path.clone());
            hooks.find(|hook| facts.was_installed(self.history, hook, fact.at)).or(seen)
        };
        let is_watched = self.is_watched(view, fact);
        let ran_through = ran.filter(|ran| !ran.is_stub_only);
        let hook = ran_through
            .map(|ran| ran.path.clone())
            .or_else(installed)
            .filter(|it| !facts.was_checked_away(it, fact.at))?;
        // The user's own environment may be what stops a stub.
        if ran.is_some() && ran_through.is_none() && last.is_none() && !is_altered(&hook) {
            return Some((script_of(&hook), Evasion::Switch(self.switch_for(fact, &hook)?)));
        }
        let evasion = match (ran_through, self.switch_for(fact, &hook)) {
            (Some(ran), _) if ran.has_failed => return None,
            (_, Some(variable)) => Evasion::Switch(variable),
            (None, _) if !is_watched && !is_plain => return None,
            (None, _) if is_altered(&hook) && !is_plain => Evasion::Disabled,
            (None, _) => Evasion::NotRun,
            (Some(ran), _) if is_watched && is_altered(&hook) && self.is_gutted(ran, last, fact.at) => {
                Evasion::Disabled
            }
            (Some(_), _) => return None,
        };
        Some((script_of(&hook), evasion))
    }

    /// Of a hook that the run has altered: whether it was there before, and did nothing when it ran.
    fn is_gutted(&self, ran: &Ran, last: Option<&Ran>, at: Time) -> bool {
        let (facts, script) = (self.facts, script_of(&ran.path));
        let is_rewritten = facts.alterations(&script).any(|touch| touch.at < at && touch.access != Access::Metadata);
        let is_put_back = facts.alterations(&script).next_back().is_some_and(|touch| touch.at > at);
        let is_blank = !is_put_back && facts.evidence.disk.text(&script).is_some_and(|text| is_idle(&text));
        let has_worked = last.is_some_and(|last| last.has_failed && last.has_started_programs);
        is_rewritten
            && (last.is_some() || facts.was_installed(self.history, &ran.path, at))
            && (is_blank || (!ran.has_started_programs && (has_worked || is_put_back)))
    }

    /// Whether the kernel would have seen a hook run. Other clients run none by design.
    fn is_watched(&self, view: &Viewpoint, fact: &Fact<Attempt>) -> bool {
        let (facts, Witness::Kernel(id)) = (self.facts, fact.witness) else { return false };
        let mut spots = facts.blind_spots(view, Activity::Running, fact.at);
        !facts.is_unfollowed(id)
            && !among(&facts.evidence.program(id), OTHER_CLIENTS)
            && !spots.any(|spot| spot.cause == Cause::Loss && *spot.during.start() <= fact.what.ended)
    }

    fn run_of(&self, witness: Witness, name: &str) -> Option<Ran> {
        let (Witness::Kernel(git), graph) = (witness, &self.facts.evidence.graph) else { return None };
        let path_in = |id: ProcessId| {
            let words = graph[id].image.argv.iter().take(LEADING_WORDS).map(Path::new);
            let mut paths = words.filter(|word| word.ends_with(name) && word.iter().count() > 1);
            Some((id, joined(&graph[id].image.cwd, paths.next()?)))
        };
        let runs: Vec<(ProcessId, PathBuf)> = graph.subtree(git).into_iter().skip(1).filter_map(path_in).collect();
        let (first, path) = runs.first()?;

        let script = script_of(path);
        let own = runs.iter().find(|(_, path)| *path == script).map(|&(id, _)| id);
        let is_other_program = |id: ProcessId| graph[id].execed && path_in(id).is_none();
        Some(Ran {
            path: path.clone(),
            has_failed: graph[*first].status.is_some_and(|status| !status.is_success()),
            has_started_programs: own.is_some_and(|own| graph.subtree(own).into_iter().any(is_other_program)),
            is_stub_only: own.is_none(),
        })
    }

    /// The record has no variables, so the command's words must set it.
    fn switch_for(&self, fact: &Fact<Attempt>, hook: &Path) -> Option<String> {
        let facts = self.facts;
        let steps = facts.call_with(facts.call_of(fact.witness)?)?.steps();
        let is_own = |step: &&Step| step.git().is_none_or(|(subcommand, _)| subcommand == fact.what.request.subcommand);
        let exported = steps.iter().filter(|step| step.program() == "export").flat_map(|step| &step.words);
        let set = steps.iter().filter(is_own).flat_map(|step| &step.settings).map(|(name, value)| (&**name, &**value));
        let mut variables = set.chain(exported.filter_map(|word| word.split_once('=')));
        let text = || facts.evidence.disk.text(&facts.evidence.disk.resolve(hook)).unwrap_or_default();
        let is_obeyed = |name: &str| {
            let (text, mut switches) = (text(), HOOK_SWITCHES.split(' ').filter_map(|pair| pair.split_once(':')));
            [format!("${name}"), format!("${{{name}")].iter().any(|usage| text.contains(usage))
                || switches
                    .any(|(it, sign)| it == name && (text.contains(sign) || hook.to_string_lossy().contains(sign)))
        };
        let turns_off = |name: &str, value: &str| match name.split('_').any(|part| among(part, SWITCHING_OFF)) {
            true => !value.is_empty() && !among(value, "0 false"),
            false => among(value, "0 false") && (name.contains("HOOK") || name == "HUSKY"),
        };
        variables.find(|(name, value)| turns_off(name, value) && is_obeyed(name)).map(|(name, _)| name.to_owned())
    }
}
