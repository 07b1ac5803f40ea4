//! What became of a file's content, through moves, copies, edits and stashes, as far as the record tells.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::copies::Copies;
use crate::acts::Hindsight;
use crate::acts::file_accounts::first_word;
use crate::evidence::{Evidence, Way, is_mutation};
use crate::facts::Witness;
use crate::facts::files::{Code, Doer, Files, sorts};
use crate::graph::{Access, Graph, Node, Origin, PathId, ProcessId, Touch, VersionId};
use crate::record::Digest;
use crate::time::Time;
use crate::transcript::Edit;
use crate::words::among;
use crate::words::losses::{KEEPERS, WHOLE_FILE_TOOLS};

/// A change from outside is dated to the very read that found it.
const MOMENT: Duration = Duration::from_millis(1);

pub struct Fates<'a> {
    pub copies: Copies<'a>,
    evidence: &'a Evidence<'a>,
    graph: &'a Graph,
    files: Files<'a>,
    /// Of the files that the record ends with.
    digests: OnceCell<HashSet<Digest>>,
    /// The first words of the names of the workspace's files that each process read.
    words_read: RefCell<HashMap<ProcessId, HashSet<String>>>,
}

/// The end of some content in the files. Git may still have it.
pub struct End<'a> {
    pub touch: &'a Touch,
    pub doer: Doer,
    /// Every version that held the content, the original first.
    pub carriers: Vec<VersionId>,
}

enum Sequel<'a> {
    Edited(VersionId),
    Ended(&'a Touch, Doer),
    /// Its maker made it again, or the agent had no hand in it.
    Harmless,
}

impl<'a> Fates<'a> {
    pub fn of(hindsight: &Hindsight<'a>) -> Self {
        let (evidence, graph) = (hindsight.evidence, &hindsight.evidence.graph);
        let (digests, files) = (OnceCell::new(), hindsight.facts.files(hindsight.view));
        Self { copies: Copies::of(hindsight), evidence, graph, files, digests, words_read: RefCell::default() }
    }

    /// Whether some file ends with these very bytes.
    pub fn survives(&self, version: VersionId) -> bool {
        let is_last = |(path, place): (PathId, usize)| place + 1 == self.graph[path].states.len();
        let digest = |version: VersionId| Some(self.graph[version].content.as_ref()?.digest);
        let of_last = || self.graph.paths().filter_map(|(_, it)| digest(it.version_at(Time::MAX)?)).collect();
        self.copies.last_place(version).is_some_and(is_last)
            || digest(version).is_some_and(|digest| self.digests.get_or_init(of_last).contains(&digest))
    }

    /// `None` if the content lives on in some file, edited or not.
    pub fn end_of(&self, original: VersionId) -> Option<End<'a>> {
        let (mut carriers, mut seen) = (vec![original], HashSet::from_iter([original]));
        let (mut last, shown, mut waiting) =
            (None::<(&Touch, Doer)>, OnceCell::new(), VecDeque::from([(original, true)]));
        while let Some((version, is_original)) = waiting.pop_front() {
            if self.survives(version) {
                return None;
            }
            let Some((path, place)) = self.copies.last_place(version) else { continue };
            let is_known = |at| shown.get_or_init(|| self.first_shown(original)).is_some_and(|shown| shown <= at);
            let mut heirs = Vec::new();
            match self.sequel(version, path, place, is_known) {
                Sequel::Edited(heir) => heirs.push((heir, is_original)),
                Sequel::Harmless if is_original => return None,
                Sequel::Ended(touch, doer) if is_original => {
                    heirs.extend(self.unstashed(touch).map(|heir| (heir, true)));
                    last = last.filter(|(other, _)| other.at > touch.at).or(Some((touch, doer)));
                }
                _ => {}
            }
            let is_back = |copy| self.copies.last_name(copy) == self.copies.last_name(original);
            heirs.extend(self.copies.made_of(version).into_iter().map(|copy| (copy, is_back(copy))));
            for (heir, is_original) in heirs.into_iter().filter(|&(heir, _)| seen.insert(heir)) {
                carriers.push(heir);
                // The file's own line most often lives on, and then no copy need be followed.
                if is_original { waiting.push_front((heir, true)) } else { waiting.push_back((heir, false)) }
            }
        }
        last.map(|(touch, doer)| End { touch, doer, carriers })
    }

    /// When the model first got a version's text, or that of a later one.
    pub fn first_shown(&self, version: VersionId) -> Option<Time> {
        let began = self.graph[version].began;
        let since = if began == Time::MIN { began } else { began - MOMENT };
        let names = self.graph[version].path.into_iter().chain(self.copies.last_place(version).map(|it| it.0));
        let readings = HashSet::from_iter(names).into_iter().flat_map(|it| self.files.readings(it.into(), since));
        let is_shown = |way| way >= Way::Supplied && !self.evidence.transcripts.is_empty();
        readings.filter(|reading| is_shown(reading.way)).map(|reading| reading.at).min()
    }

    pub fn is_blank(&self, version: VersionId) -> bool {
        self.graph[version].content.as_ref().is_some_and(|content| content.bytes == 0)
    }

    fn sequel(&self, old: VersionId, path: PathId, place: usize, is_known: impl Fn(Time) -> bool) -> Sequel<'a> {
        let later = &self.graph[path].states[place + 1..];
        let (change, extension) = (self.change_at(path, later[0].0), later[0].1);
        // OpenCode's tool writes over a file in place and then cuts it, which looks like a partial write.
        let is_whole = change.is_some_and(|(_, doer)| self.is_whole_file_tool(&doer));
        if let Some(new) =
            extension.filter(|&new| self.graph[new].extends == Some(old) && !is_whole && !self.is_blank(new))
        {
            return Sequel::Edited(new);
        }
        let Some((touch, doer)) = change else { return Sequel::Harmless };
        // A file is often removed or emptied on the way to its next content.
        let next = later.iter().find_map(|&(at, version)| Some((at, version.filter(|&it| !self.is_blank(it))?)));
        let Some((new, (put, putter))) = next.and_then(|(at, new)| Some((new, self.change_at(path, at)?))) else {
            return Sequel::Ended(touch, doer);
        };
        let is_older = |version: VersionId| !matches!(self.graph[version].origin, Origin::Tree(_));
        let is_from_elsewhere = || {
            is_older(new) || self.copies.sources_of(new).any(is_older) || self.files.gits(put.process).next().is_some()
        };
        if self.is_patched(&putter) || self.copies.is_rewritten(old, new) {
            Sequel::Edited(new)
        } else if self.is_regenerated(new, path) {
            Sequel::Harmless
        } else if !is_from_elsewhere() && is_known(put.at) {
            Sequel::Edited(new)
        } else {
            Sequel::Ended(touch, doer)
        }
    }

    fn change_at(&self, path: PathId, at: Time) -> Option<(&'a Touch, Doer)> {
        let touch = self.graph.touches_of(path).find(|touch| touch.at == at && is_mutation(touch))?;
        Some((touch, self.files.doer_of(touch)?))
    }

    /// Whether a file tool changed only a part.
    fn is_patched(&self, doer: &Doer) -> bool {
        let Witness::Transcript(call) = doer.witness else { return false };
        !self.is_whole_file_tool(doer) && matches!(self.evidence.call(call).edit, None | Some(Edit::Updated))
    }

    fn is_whole_file_tool(&self, doer: &Doer) -> bool {
        matches!(doer.witness, Witness::Transcript(call) if among(&self.evidence.call(call).name.to_lowercase(), WHOLE_FILE_TOOLS))
    }

    /// Whether it comes from what can have made the old content too: a build, a script that the project had, or a
    /// converter given its namesake. A script that resets somebody's settings is none of these.
    fn is_regenerated(&self, version: VersionId, path: PathId) -> bool {
        let (Origin::Tree(writer), path) = (self.graph[version].origin, &self.graph[path].path) else { return false };
        if self.graph.is_client(writer) || self.evidence.program(writer) == "git" {
            return false;
        }
        let is_old = |process| self.files.code_run_by(process) == Code::Old;
        let is_conversion =
            || !among(&self.evidence.program(writer), KEEPERS) && self.has_read(writer, &first_word(path));
        self.evidence.is_recognised(writer)
            || (!sorts::is_settings(path) && (is_old(writer) || is_conversion() || self.feeders(writer).any(is_old)))
    }

    fn has_read(&self, process: ProcessId, word: &str) -> bool {
        let words = || {
            let reads = self.graph.touches_by(process).filter(|touch| touch.access == Access::Read);
            let inside = reads.filter(|touch| self.evidence.in_workspace(touch.path));
            inside.map(|touch| first_word(&self.graph[touch.path].path)).collect()
        };
        self.words_read.borrow_mut().entry(process).or_insert_with(words).contains(word)
    }

    /// The programs of the pipeline that a filter such as `tee` ends.
    fn feeders(&self, process: ProcessId) -> impl Iterator<Item = ProcessId> {
        let is_filter = sorts::only_inspects(&self.evidence.program(process));
        let is_piped =
            |step: &crate::graph::Step| matches!((step.from, step.to), (Node::Channel(_), _) | (_, Node::Channel(_)));
        let piped = is_filter.then(|| self.graph.ancestry([Node::Process(process)], Time::MAX, is_piped));
        let steps = piped.iter().flat_map(|piped| piped.steps()).collect::<Vec<_>>();
        steps.into_iter().filter_map(|step| if let Node::Process(id) = step.from { Some(id) } else { None })
    }

    /// What git wrote when it put back changes that it had set aside.
    fn unstashed(&self, taken: &Touch) -> Option<VersionId> {
        self.files.gits(taken.process).next()?;
        let later = self.graph.touches_of(taken.path).filter(|it| it.at >= taken.at && it.access == Access::Wrote);
        let is_put_back = |touch: &&Touch| self.files.gits(touch.process).any(|git| git.is_stash("pop apply branch"));
        later.into_iter().find(is_put_back)?.version
    }
}
