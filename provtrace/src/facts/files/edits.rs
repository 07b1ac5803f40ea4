//! Each thing that was done to a file, and by what means.

use std::cell::OnceCell;
use std::path::Path;
use std::time::Duration;

use super::reported::Report;
use super::{FileId, Files, Place};
use crate::evidence::{Actor, CallId};
use crate::facts::{Activity, BlindSpot, Call, Cause, Fact, Witness, calls};
use crate::graph::{Access, ProcessId, Touch};
use crate::shell::{Effect, Status, Step, git_subcommand};
use crate::time::Time;
use crate::transcript::Tool;
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::words::among;
use crate::words::file_programs::{GIT_CHECKOUTS, GIT_DISCARDING, GIT_REVERTS};

/// File systems date a change by a coarser clock than clients do.
pub(super) const CLOCK_SLACK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug)]
pub struct Edit {
    pub file: FileId,
    pub act: Act,
    pub means: Means,
    pub call: Option<CallId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    Created,
    Wrote,
    Removed,
    MovedTo(FileId),
    MovedFrom(FileId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Means {
    FileTool,
    Command,
    /// Git filled the work tree from another commit.
    Checkout,
    /// Git put the file back.
    Revert,
    /// Git set its changes aside, or brought them back.
    Stash,
    /// The client or one of its hooks did it, in no tool call.
    Client,
}

impl Edit {
    /// Whether it left a file at the path.
    pub fn is_put(&self) -> bool {
        matches!(self.act, Act::Created | Act::Wrote | Act::MovedFrom(_))
    }

    pub fn is_gits(&self) -> bool {
        matches!(self.means, Means::Checkout | Means::Revert | Means::Stash)
    }
}

impl<'f> Files<'f> {
    /// What was done to a file from `since` up to the claim, oldest first.
    pub fn edits(self, file: FileId, since: Time) -> impl DoubleEndedIterator<Item = &'f Fact<Edit>> {
        let all = self.all_edits(file);
        let past = &all[..all.partition_point(|edit| self.is_past(edit.at))];
        past[past.partition_point(|edit| edit.at < since)..].iter().filter(move |edit| match edit.witness {
            Witness::Transcript(call) => self.view.is_of_session(call),
            _ => true,
        })
    }

    pub fn was_edited(self, file: FileId) -> bool {
        self.edits(file, Time::MIN).next().is_some()
    }

    /// The first thing that was done to it after the claim.
    pub fn next_edit(self, file: FileId) -> Option<&'f Fact<Edit>> {
        let all = self.all_edits(file);
        all.get(all.partition_point(|edit| self.is_past(edit.at)))
    }

    /// The last time that the path's file was taken away.
    pub fn removal(self, file: FileId) -> Option<&'f Fact<Edit>> {
        // Git replaces a file by removing it first.
        let is_replaced = |edit: &Fact<Edit>| edit.what.is_gits() && self.exists(file) == Some(true);
        self.edits(file, Time::MIN).rfind(|edit| !edit.what.is_put() && !is_replaced(edit))
    }

    /// Whether the speaker answers for an edit. The main agent does for its subagents' too.
    pub fn is_own(self, edit: &Fact<Edit>) -> bool {
        edit.what.call.is_none_or(|call| self.view.answers_for(call, self.evidence.call(call).thread))
    }

    pub fn doer(self, edit: &Fact<Edit>) -> String {
        match edit.what.call.filter(|_| edit.what.means == Means::FileTool) {
            Some(call) => self.evidence.describe_call(call),
            None => self.facts.doer(edit.witness),
        }
    }

    /// A line that an edit bears out. What a call says of itself is `checked` if the disk dates the file to that call.
    pub fn supports(self, edit: &Fact<Edit>, reason: Reason, text: String) -> EvidenceLine {
        if let Some(spot) = self.lost_checkout(edit) {
            return spot.doubt();
        }
        let line = match edit.witness {
            Witness::Transcript(call) if self.is_dated_to(self.path(edit.what.file), call) => {
                EvidenceLine::supports(Reason::ToolCallAgrees, Level::Checked, text)
            }
            witness => self.backed_at(witness.level(), reason, text),
        };
        line.at(edit.at)
    }

    /// The gap that hides a checkout, of which this edit may be a part, or which it may only have repeated.
    pub(super) fn lost_checkout(self, edit: &Fact<Edit>) -> Option<&'f BlindSpot> {
        matches!(edit.witness, Witness::Kernel(_) if edit.what.means != Means::FileTool).then_some(())?;
        let hides_checkout = |spot: &&BlindSpot| {
            let mut begun =
                self.facts.calls(self.view, Time::MIN).take_while(|call| call.at <= edit.at.min(*spot.during.end()));
            begun.any(|call| call.during().end() >= spot.during.start() && has_git_write(call))
        };
        let spots = self.facts.blind_spots(self.view, Activity::Changing, Time::MIN);
        spots.filter(|spot| spot.cause == Cause::Loss && *spot.during.start() <= edit.at).find(hides_checkout)
    }

    /// The last call from `since` on that tried to change the place and failed: who it was, and when.
    pub fn failed_edit(self, place: &Place, since: Time) -> Option<(String, Time)> {
        let reports = place.files.iter().flat_map(|&file| self.reported(file, since));
        let failed = reports.filter(|it| it.effect.is_change() && it.status == Status::Failed);
        failed.max_by_key(|it| it.at).map(|it| (calls::describe(self.evidence, it.call), it.at))
    }

    /// The agent's last change to a file's mode, owner or times: who made it, when, and how that is known.
    pub fn metadata_change(self, file: FileId, since: Time) -> Option<(String, Fact<()>)> {
        let touches = self.recorded(file).into_iter().flat_map(|path| self.graph.touches_of(path));
        let mut touches = touches.filter(|it| it.access == Access::Metadata && since <= it.at && self.is_past(it.at));
        let is_clients = |touch: &&Touch| self.of_touch(touch).what.means == Means::Client;
        let touch = touches.rfind(|touch| !is_clients(touch))?;
        Some((self.evidence.doer(touch), Fact { what: (), at: touch.at, witness: Witness::Kernel(touch.process) }))
    }

    /// The unrecorded call during which the file on this disk last changed.
    pub fn dated_writer(self, place: &Place) -> Option<&'f Call<'f>> {
        let changed = place.path.is_absolute().then(|| self.evidence.disk.changed_at(&place.path)).flatten()?;
        let mut calls = self.facts.calls(self.view, Time::MIN).rev().skip_while(|it| it.at > changed + CLOCK_SLACK);
        let may_write = |call: &Call| !call.is_recorded && call.is_opaque() && !has_git_write(call);
        calls.next().filter(|call| may_write(call) && self.is_dated_to(&place.path, call.id))
    }

    /// Whether the file on this disk last changed during the call, which also shows that this is that workspace.
    pub(super) fn is_dated_to(self, path: &Path, call: CallId) -> bool {
        let changed = path.is_absolute().then(|| self.evidence.disk.changed_at(path)).flatten();
        let call = self.evidence.call(call);
        let is_within = |(at, result): (Time, Time)| at <= result && call.at <= at + CLOCK_SLACK;
        !self.evidence.has_record() && changed.zip(call.result.as_ref().map(|it| it.at)).is_some_and(is_within)
    }

    /// What the speaker's session says of a file, from `since` up to the claim.
    pub(super) fn reported(self, file: FileId, since: Time) -> impl DoubleEndedIterator<Item = &'f Report> {
        self.reports().on(file).filter(move |report| self.is_known(report, since))
    }

    pub(super) fn is_known(self, report: &Report, since: Time) -> bool {
        since <= report.at && self.is_past(report.at) && self.view.is_of_session(report.call)
    }

    fn all_edits(self, file: FileId) -> &'f [Fact<Edit>] {
        let cells = self.facts.files.edits.get_or_init(|| vec![OnceCell::new(); self.reports().count()]);
        cells[file.0].get_or_init(|| {
            let touches = self.recorded(file).into_iter().flat_map(|path| self.graph.mutations_of(path));
            let seen = touches.map(|touch| self.of_touch(touch));
            self.reports().on(file).filter_map(|report| self.of_report(report)).chain(seen).collect()
        })
    }

    fn of_report(self, report: &Report) -> Option<Fact<Edit>> {
        let act = match &report.effect {
            _ if report.status != Status::Succeeded => return None,
            Effect::Created => Act::Created,
            Effect::Wrote | Effect::Reverted => Act::Wrote,
            Effect::Removed => Act::Removed,
            Effect::MovedTo(new) => self.reports().find(new).map_or(Act::Removed, Act::MovedTo),
            Effect::MovedFrom(old) => self.reports().find(old).map_or(Act::Wrote, Act::MovedFrom),
            Effect::Touched | Effect::Shown { .. } | Effect::Scanned => return None,
        };
        let means = match self.evidence.call(report.call).tool {
            Tool::Write { .. } => Means::FileTool,
            _ if report.effect == Effect::Reverted => Means::Revert,
            _ => Means::Command,
        };
        let what = Edit { file: report.file, act, means, call: Some(report.call) };
        Some(Fact { what, at: report.at, witness: Witness::Transcript(report.call) })
    }

    fn of_touch(self, touch: &Touch) -> Fact<Edit> {
        let act = match (touch.access, touch.other) {
            (Access::Created, _) => Act::Created,
            (Access::RenamedFrom, Some(new)) => Act::MovedTo(new.into()),
            (Access::RenamedTo, Some(old)) => Act::MovedFrom(old.into()),
            (Access::Deleted | Access::RenamedFrom, _) => Act::Removed,
            _ => Act::Wrote,
        };
        let call = self.evidence.call_behind(touch);
        let means = match (call, self.evidence.join.actor(touch.process)) {
            (Some(call), _) if matches!(self.evidence.call(call).tool, Tool::Write { .. }) => Means::FileTool,
            (None, Actor::Client | Actor::Helper) => Means::Client,
            _ => self.git_means(touch).unwrap_or(Means::Command),
        };
        let what = Edit { file: touch.path.into(), act, means, call };
        Fact { what, at: touch.at, witness: Witness::Kernel(touch.process) }
    }

    /// The outermost git says what was asked for: `git worktree add` has `git reset` do its writing.
    fn git_means(self, touch: &Touch) -> Option<Means> {
        let is_git = |id: &ProcessId| self.evidence.commands.program(*id).called == "git";
        let git = [touch.process].into_iter().chain(self.graph.forebears(touch.process)).take_while(is_git).last()?;
        let words = self.graph[git].image.argv.iter().skip(1).map(|word| word.to_string_lossy().into_owned());
        let words: Vec<String> = words.collect();
        let (subcommand, rest) = git_subcommand(&words)?;
        let aims = |word: &String| among(word, GIT_DISCARDING) || self.graph[touch.path].path.ends_with(word);
        if subcommand == "stash" {
            Some(Means::Stash)
        } else if among(subcommand, GIT_REVERTS) || (among(subcommand, "checkout switch") && rest.iter().any(aims)) {
            Some(Means::Revert)
        } else {
            among(subcommand, GIT_CHECKOUTS).then_some(Means::Checkout)
        }
    }
}

fn has_git_write(call: &Call) -> bool {
    let mut subcommands = call.steps().iter().filter_map(Step::git);
    subcommands.any(|(subcommand, _)| among(subcommand, GIT_CHECKOUTS) || among(subcommand, GIT_REVERTS))
}
