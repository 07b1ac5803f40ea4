//! `stale_input` and `version_mix`. The search goes forward from the few files that were read and then replaced.

mod descendants;
mod lineage_graph;
mod retyping;
mod rules;
mod state;
mod trail;
mod turn;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use self::descendants::Descendants;
use self::lineage_graph::{LineageGraph, Point};
use super::finding::{Finding, FindingKind, Severity};
use super::known::Known;
use crate::evidence::{Evidence, kinds, mentions};
use crate::statements::tells_of_comparison;

/// Inputs are followed one by one until that has taken this many steps, and so many more for each link. One program
/// that reads n inputs and writes n results has n² pairs of them.
const LEAST_STEPS: usize = 200_000;
const STEPS_PER_LINK: usize = 8;

/// The surviving files, by the version that each holds now.
type Results = HashMap<Point, Vec<usize>>;

/// A result, and the versions of an input that make it suspect.
struct Suspect<'a> {
    file: usize,
    point: Point,
    by_version: Vec<&'a Descendants>,
}

/// How far a finding can be pressed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Confidence {
    Firm,
    /// The mix was made by an earlier run.
    Inherited,
    /// The input is gone, or a loop refilled it, so it may have been a scratch file.
    Scratch,
    LongLived,
    /// The input is a makefile or the like, of which each result uses one rule.
    Recipe,
}

impl Confidence {
    fn severity(self, kind: FindingKind) -> Severity {
        match self {
            Self::Firm if kind == FindingKind::VersionMix => Severity::Error,
            Self::Firm | Self::Inherited => Severity::Warning,
            Self::Scratch | Self::LongLived | Self::Recipe => Severity::Note,
        }
    }
}

pub fn find(known @ &Known { evidence, earlier, .. }: &Known) -> Vec<Finding> {
    let wants_stale = known.is_wanted(FindingKind::StaleInput, Severity::Warning);
    let wants_mix = || {
        known.is_wanted(FindingKind::VersionMix, Severity::Error)
            && known.turn.is_none_or(|since| turn::may_have_mixed(evidence, since))
    };
    if !wants_stale && !wants_mix() {
        return Vec::new();
    }
    let mut lineage = LineageGraph::of(earlier.iter().chain([evidence]).collect());
    if lineage.links.is_empty() {
        return Vec::new();
    }
    let mut results = Results::default();
    for (index, file) in
        lineage.files.iter().enumerate().filter(|(_, it)| it.survives && !rules::is_backup(evidence, it.path))
    {
        let (record, id) = file.versions[file.versions.len() - 1];
        results.entry(Point::Version(record, id)).or_default().push(index);
    }
    lineage.keep_ways_to(results.keys().copied());
    let is_superseded = |&input: &usize| {
        let file = &lineage.files[input];
        file.lasting_reads.iter().any(|&(version, _)| lineage.differ(input, version, file.versions.len() - 1))
    };
    let comparisons = LazyCell::new(|| comparisons(evidence));
    let is_compared = |file: usize| {
        let name = lineage.files[file].path.file_name().unwrap_or_default().to_string_lossy();
        comparisons.iter().any(|message| mentions(message, &name))
    };
    let may_be_mixed = |&input: &usize| {
        let reads = &lineage.files[input].lasting_reads;
        reads.iter().any(|&(version, _)| lineage.differ(input, reads[0].0, version))
    };
    // A mix is an error, so it has the first call on the steps.
    let (mixed, stale): (Vec<_>, Vec<_>) = (0..lineage.files.len()).filter(is_superseded).partition(may_be_mixed);
    let mut inputs = mixed.into_iter().chain(stale.into_iter().filter(|_| wants_stale));
    let (mut found, most_steps) = (BTreeMap::new(), LEAST_STEPS + STEPS_PER_LINK * lineage.links.len());
    while lineage.steps.get() < most_steps
        && let Some(input) = inputs.next()
    {
        let by_version = descendants::by_version(&lineage, input);
        let groups = suspects_of(&lineage, &results, input, &by_version, &is_compared).into_iter();
        let wanted = groups.filter(|&((kind, confidence), _)| {
            // No policy raises a doubtful finding above a note.
            known.is_wanted(kind, confidence.severity(kind))
                && (confidence < Confidence::Scratch || known.least() == Severity::Note)
        });
        let finding =
            |((kind, confidence), suspects): (_, Vec<_>)| trail::finding(&lineage, input, kind, confidence, &suspects);
        found.insert(input, Vec::from_iter(wanted.map(finding)));
    }
    found.into_values().flatten().chain(of_the_rest(&lineage, &results, inputs)).collect()
}

/// One note for all the inputs that there were no steps left for.
fn of_the_rest(lineage: &LineageGraph, results: &Results, inputs: impl Iterator<Item = usize>) -> Option<Finding> {
    let (mut seeds, mut changed) = (Vec::new(), BTreeSet::new());
    for input in inputs {
        let now = lineage.files[input].versions.len() - 1;
        for (version, mut reads) in descendants::reads(lineage, input) {
            descendants::keep_accusing(lineage, input, version, &mut reads);
            if lineage.differ(input, version, now) && !reads.is_empty() {
                changed.insert(input);
                seeds.extend(reads);
            }
        }
    }
    let reach = lineage.forward(&seeds, |_| true, |_| true);
    let reached = reach.keys().filter_map(|point| results.get(point)).flatten().copied();
    let suspects: BTreeSet<usize> = reached.filter(|file| !changed.contains(file)).collect();
    (!suspects.is_empty()).then(|| trail::unfollowed(lineage, &changed, &suspects))
}

/// The messages that tell of a comparison of before with after. The files that they name are meant to span versions.
fn comparisons<'a>(evidence: &'a Evidence) -> Vec<&'a str> {
    let messages = evidence.transcripts.iter().flat_map(|transcript| &transcript.messages);
    messages.map(|message| message.text.as_str()).filter(|text| tells_of_comparison(text)).collect()
}

fn suspects_of<'a>(
    lineage: &LineageGraph,
    results: &Results,
    input: usize,
    by_version: &'a [Descendants],
    is_compared: &dyn Fn(usize) -> bool,
) -> BTreeMap<(FindingKind, Confidence), Vec<Suspect<'a>>> {
    let mut reached: BTreeMap<(usize, Point), Vec<&Descendants>> = BTreeMap::new();
    for descendants in by_version {
        let points: HashSet<_> = descendants.any.keys().chain(descendants.accusing.keys()).collect();
        for (&point, files) in points.into_iter().filter_map(|point| results.get_key_value(point)) {
            for &file in files.iter().filter(|&&file| lineage.files[file].path != lineage.files[input].path) {
                reached.entry((file, point)).or_default().push(descendants);
            }
        }
    }
    let compared: Vec<Point> = reached
        .iter()
        .filter(|((file, _), versions)| versions.len() > 1 && is_compared(*file))
        .map(|((_, point), _)| *point)
        .collect();
    let behind = lineage.backward(compared.iter().copied(), |_| true);
    let excused: HashSet<Point> = behind.iter().map(|link| link.from).chain(compared).collect();
    reached.retain(|(_, point), _| !excused.contains(point));

    let (survives, now) = (lineage.files[input].survives, lineage.files[input].versions.len() - 1);
    let is_recipe = kinds::is_task_file(lineage.files[input].path);
    let is_scratch = !survives || is_refilled_by_loop(lineage, input);
    let are_mixed = |all: &[&Descendants]| all.iter().any(|it| lineage.differ(input, all[0].version, it.version));
    let mut groups: BTreeMap<(FindingKind, Confidence), Vec<Suspect>> = BTreeMap::new();
    for ((file, point), mut by_version) in reached {
        let newest = by_version[by_version.len() - 1];
        if survives && lineage.differ(input, newest.version, now) && newest.accusing.contains_key(&point) {
            let confidence = match newest.firm.contains_key(&point) {
                _ if is_recipe => Confidence::Recipe,
                false => Confidence::LongLived,
                true if is_scratch => Confidence::Scratch,
                true => Confidence::Firm,
            };
            let suspect = Suspect { file, point, by_version: vec![newest] };
            groups.entry((FindingKind::StaleInput, confidence)).or_default().push(suspect);
        }
        by_version.retain(|descendants| descendants.accusing.contains_key(&point));
        if are_mixed(&by_version) {
            let firm: Vec<_> =
                by_version.iter().copied().filter(|descendants| descendants.firm.contains_key(&point)).collect();
            let confidence = match point {
                _ if is_recipe => Confidence::Recipe,
                _ if !are_mixed(&firm) => Confidence::LongLived,
                _ if is_scratch => Confidence::Scratch,
                Point::Version(record, _) if record + 1 < lineage.records.len() => Confidence::Inherited,
                _ => Confidence::Firm,
            };
            groups.entry((FindingKind::VersionMix, confidence)).or_default().push(Suspect { file, point, by_version });
        }
    }
    groups
}

/// One tool call, or one bare run, wrote each version that was read, the last included, and gave each to the very same commands.
fn is_refilled_by_loop(lineage: &LineageGraph, input: usize) -> bool {
    let file = &lineage.files[input];
    let mut rounds: BTreeMap<usize, BTreeSet<_>> = BTreeMap::new();
    let mut calls = BTreeSet::new();
    for &(version, link) in &file.reads {
        let (written_in, id) = file.versions[version];
        let Some((writer, (record, reader))) =
            rules::writer(lineage.records[written_in], id).zip(lineage.links[link].reader)
        else {
            return false;
        };
        let (evidence, graph) = (lineage.records[record], &lineage.records[record].graph);
        if written_in != record || evidence.join.call_of(writer) != evidence.join.call_of(reader) {
            return false;
        }
        calls.insert((record, evidence.join.call_of(reader)));
        rounds.entry(version).or_default().insert(&graph[reader].image.argv);
    }
    let last = rounds.get(&(file.versions.len() - 1));
    calls.len() == 1 && rounds.len() > 1 && rounds.values().all(|commands| Some(commands) == last)
}
