//! Which files were read, and whether the model got their text.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{FileId, Files, Place, Way};
use crate::evidence::{self, CallId, TEXT_LIMIT, mentions};
use crate::facts::{Call, Witness, calls};
use crate::graph::Access;
use crate::matcher::Seen;
use crate::shell::{Effect, Status, Step};
use crate::time::Time;
use crate::transcript::{ThreadId, Tool};
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::words::among;
use crate::words::file_programs::{ARCHIVERS, GIT_UNPACKERS};

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub file: FileId,
    pub way: Way,
    pub at: Time,
    /// `None` for an attachment that only the transcript tells of.
    pub witness: Option<Witness>,
    pub call: Option<CallId>,
    /// The speaker answers for it.
    pub is_own: bool,
    /// The agent's own call named the file.
    pub is_named: bool,
    /// The command prints all of a file.
    is_whole: bool,
}

impl Reading {
    pub fn level(&self) -> Level {
        self.witness.map_or(Level::Claimed, Witness::level)
    }
}

impl Files<'_> {
    /// The reads of a file from `since` up to the claim.
    pub fn readings(self, file: FileId, since: Time) -> Vec<Reading> {
        let seen = self.recorded(file).into_iter().flat_map(|path| self.evidence.readings(path, since, self.view.at));
        let seen = seen.map(|evidence::Reading { way, at, process, call, thread, is_named, .. }| {
            let (witness, is_own) = (Some(Witness::Kernel(process)), thread.is_none_or(|it| self.answers_for(it)));
            Reading { file, way, at, witness, call, is_own, is_named, is_whole: false }
        });
        let reported = self.reported(file, since).filter(|it| !it.effect.is_change() && it.status == Status::Succeeded);
        let reported = reported.map(|report| Reading {
            file,
            way: if report.effect == Effect::Scanned { Way::Scanned } else { Way::Shown },
            at: report.at,
            witness: Some(Witness::Transcript(report.call)),
            call: Some(report.call),
            is_own: self.answers_for((report.call.session, self.evidence.call(report.call).thread)),
            // A search's pattern cannot be told from its files.
            is_named: report.effect != Effect::Scanned,
            is_whole: report.effect == Effect::Shown { is_whole: true },
        });
        let attached = self.reports().attached.get(&file).into_iter().flatten().map(|&(session, index)| {
            let attachment = &self.evidence.transcripts[session].attachments[index];
            let way = if attachment.is_unasked { Way::Supplied } else { Way::Shown };
            let (at, is_own) = (self.graph.steady(attachment.at), self.answers_for((session, attachment.thread)));
            Reading { file, way, at, witness: None, call: None, is_own, is_named: true, is_whole: false }
        });
        reported.chain(attached.filter(|it| (since..=self.view.at).contains(&it.at))).chain(seen).collect()
    }

    /// Whether anything but the client's housekeeping had read the file.
    pub fn was_read(self, file: FileId) -> bool {
        self.readings(file, Time::MIN).iter().any(|reading| reading.way > Way::Housekeeping)
    }

    /// The workspace's files that may have been read from `since` on, and any other that a file tool fetched.
    pub fn files_read(self, since: Time) -> BTreeSet<FileId> {
        let reported = self.reports().files().filter(|&file| self.in_workspace(file) && !self.is_by_product(file));
        self.evidence.files_read(since, self.view.at).into_iter().map(FileId::from).chain(reported).collect()
    }

    pub fn reader(self, reading: &Reading) -> String {
        match (reading.witness, reading.call) {
            (Some(Witness::Kernel(process)), Some(call)) if self.graph.is_client(process) => {
                self.evidence.describe_call(call)
            }
            (Some(witness), _) => self.facts.doer(witness),
            (None, _) => "the client".to_owned(),
        }
    }

    /// The other names that its content got by a move or a link, each with the time.
    pub fn later_names(self, file: FileId) -> Vec<(FileId, Time)> {
        let graph = self.graph;
        let names = self.facts.files.later_names.get_or_init(|| {
            let mut names = HashMap::<FileId, Vec<_>>::default();
            for touch in graph.mutations().filter(|it| matches!(it.access, Access::RenamedTo | Access::Created)) {
                let first = touch.version.and_then(|version| graph[version].path).filter(|&first| first != touch.path);
                first
                    .into_iter()
                    .for_each(|it| names.entry(it.into()).or_default().push((touch.path.into(), touch.at)));
            }
            names
        });
        names.get(&file).cloned().unwrap_or_default()
    }

    pub fn describe(self, reading: &Reading) -> String {
        let (name, who) = (self.name(reading.file), self.reader(reading));
        match reading.way {
            Way::Shown if self.evidence.transcripts.is_empty() => format!("{who} read {name}"),
            Way::Shown if reading.call.is_some() => format!("{who} read {name}, and the model got its text"),
            Way::Shown | Way::Supplied => format!("the client read {name} and attached it for the model"),
            Way::Scanned => format!("{who} read {name}, with no sign that the model got its text"),
            Way::Housekeeping => format!("{who} read {name} for the client's own ends"),
        }
    }

    /// The share of a file's text that these readings showed; `None` if that cannot be told.
    pub fn share_shown(self, file: FileId, readings: &[Reading]) -> Option<f64> {
        let outputs = || readings.iter().filter_map(|reading| Some((reading, self.evidence.output(reading.call?)?)));
        if outputs()
            .any(|(it, output)| it.is_whole && output.spilled.is_none() && !output.received.contains("truncated"))
        {
            return Some(1.0);
        }
        self.recorded(file)?;
        let text = self.evidence.disk.text(self.path(file)).filter(|text| text.len() < TEXT_LIMIT)?;
        let received: Vec<String> = outputs().map(|(_, output)| output.received.clone()).collect();
        (!received.is_empty()).then(|| Seen::new(&received.join("\n")).share_of(&text))
    }

    /// Whether the outputs of these readings hold all that they showed of the text that is on disk now.
    pub fn is_all_that_was_shown(self, file: FileId, readings: &[Reading]) -> bool {
        let changed = self.evidence.disk.changed_at(self.path(file)).map(|at| self.graph.steady(at));
        // A program may have copied the text to a file that the model then read.
        let is_kept = |reading: &Reading| {
            let output = reading.call.and_then(|call| self.evidence.output(call));
            reading.way == Way::Housekeeping
                || (reading.way == Way::Shown && output.is_some_and(|output| output.spilled.is_none()))
        };
        let is_unchanged = self.recorded(file).is_some_and(|path| self.graph[path].states.len() == 1);
        is_unchanged && changed.is_some_and(|at| at <= self.graph.header.started) && readings.iter().all(is_kept)
    }

    /// Who listed the folder, if a tool call did.
    pub fn lister(self, place: &Place) -> Option<String> {
        let touches = place.files.iter().filter_map(|&file| self.recorded(file));
        let mut touches = touches.flat_map(|path| self.graph.touches_of(path)).filter(|it| self.is_past(it.at));
        let touch = touches.find(|it| it.access == Access::Listed && self.evidence.call_behind(it).is_some())?;
        Some(self.evidence.doer(touch))
    }

    /// A doubt if history, an archive or a web page may have given the file's text without opening it.
    pub fn fetched_otherwise(self, place: &Place) -> Option<EvidenceLine> {
        let name = place.base_name();
        let unpacks = |step: &Step| {
            step.git().is_some_and(|(subcommand, _)| among(subcommand, GIT_UNPACKERS))
                || among(step.program(), ARCHIVERS)
        };
        let calls = &self.facts.calls;
        let may_fetch = |call: &Call| matches!(call.asked.tool, Tool::Fetch { .. }) || call.steps().iter().any(unpacks);
        let fetches =
            self.facts.files.fetches.get_or_init(|| (0..calls.len()).filter(|&at| may_fetch(&calls[at])).collect());
        let past = fetches.iter().map(|&at| &calls[at]).take_while(|call| self.is_past(call.at));
        let call = past.filter(|call| self.view.is_of_session(call.id)).find(|call| match &call.asked.tool {
            Tool::Fetch { target } => mentions(target, &name),
            _ => self.names_or_prints(call.id, &name),
        })?;
        let (who, name) = (calls::describe(self.evidence, call.id), self.show(&place.path));
        let text = format!("{who} may have got the text of {name} from history, an archive or the web");
        Some(EvidenceLine::doubts(Reason::Scanned, Level::Claimed, text))
    }

    fn answers_for(self, (session, thread): (usize, ThreadId)) -> bool {
        self.view.source.is_none_or(|source| source.session == session)
            && [ThreadId::MAIN, thread].contains(&self.view.thread)
    }
}
