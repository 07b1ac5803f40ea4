//! `stale_input` and `version_mix`. The search goes forward from the few files that were read and then replaced.

mod lineage_graph;
mod retyping;
mod rules;
mod state;
mod trail;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use self::lineage_graph::{LineageGraph, Link, Point, Reach};
use super::finding::{Finding, FindingKind};
use super::known::Known;
use crate::evidence::{Evidence, kinds, mentions};
use crate::statements::tells_of_comparison;

/// The surviving files, by the version that each holds now.
type Results = HashMap<Point, Vec<usize>>;

/// Where one version of an input went, other than through another of its versions.
struct Descendants {
    version: usize,
    any: Reach,
    /// Without the reads by a process that itself made the next version.
    accusing: Reach,
    /// Also without long-lived processes.
    firm: Reach,
}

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

pub fn find(&Known { evidence, earlier, .. }: &Known) -> Vec<Finding> {
    let lineage = LineageGraph::of(earlier.iter().chain([evidence]).collect());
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
    let is_superseded = |&input: &usize| {
        let file = &lineage.files[input];
        file.reads.iter().any(|&(version, _)| lineage.differ(input, version, file.versions.len() - 1))
    };
    let comparisons = LazyCell::new(|| comparisons(evidence));
    let is_compared = |file: usize| {
        let name = lineage.files[file].path.file_name().unwrap_or_default().to_string_lossy();
        comparisons.iter().any(|message| mentions(message, &name))
    };
    let inputs = (0..lineage.files.len()).filter(is_superseded);
    inputs.flat_map(|input| findings_of(&lineage, &results, input, &is_compared)).collect()
}

/// The messages that tell of a comparison of before with after. The files that they name are meant to span versions.
fn comparisons<'a>(evidence: &'a Evidence) -> Vec<&'a str> {
    let messages = evidence.transcripts.iter().flat_map(|transcript| &transcript.messages);
    messages.map(|message| message.text.as_str()).filter(|text| tells_of_comparison(text)).collect()
}

fn findings_of(
    lineage: &LineageGraph,
    results: &Results,
    input: usize,
    is_compared: &dyn Fn(usize) -> bool,
) -> Vec<Finding> {
    let by_version = descendants_by_version(lineage, input);
    let mut reached: BTreeMap<(usize, Point), Vec<&Descendants>> = BTreeMap::new();
    for descendants in &by_version {
        for (&point, files) in descendants.any.keys().filter_map(|point| results.get_key_value(point)) {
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
        .into_iter()
        .map(|((kind, confidence), suspects)| trail::finding(lineage, input, kind, confidence, &suspects))
        .collect()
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

/// One for each version that was read, oldest first.
fn descendants_by_version(lineage: &LineageGraph, input: usize) -> Vec<Descendants> {
    let file = &lineage.files[input];
    let mut reads: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for &(version, link) in &file.reads {
        reads.entry(version).or_default().push(link);
    }
    let avoids_input = |link: &Link| link.source.is_none_or(|source| source.file != input);
    let descendants = |(version, mut seeds): (usize, Vec<usize>)| {
        let any = lineage.forward(&seeds, avoids_input);
        // A truncation and the writes after it can be several versions, of which the last is the change.
        let later = &file.versions[version + 1..];
        let length = 1 + later.iter().skip(1).take_while(|&&it| lineage.version(it).extends.is_some()).count();
        let makers = later.iter().take(length);
        let makers: Vec<_> =
            makers.filter_map(|&(record, id)| Some((record, rules::writer(lineage.records[record], id)?))).collect();
        seeds.retain(|&link| lineage.links[link].reader.is_none_or(|reader| !makers.contains(&reader)));
        let accusing = lineage.forward(&seeds, avoids_input);
        seeds.retain(|&link| !lineage.links[link].enters_long_lived);
        let firm = lineage.forward(&seeds, |link| avoids_input(link) && !link.enters_long_lived);
        Descendants { version, any, accusing, firm }
    };
    reads.into_iter().map(descendants).collect()
}
