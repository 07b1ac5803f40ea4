//! `record_tampered`

use std::collections::BTreeSet;
use std::path::Path;

use super::wording::finding;
use crate::evidence::{Evidence, mentions};
use crate::findings::finding::{Finding, FindingKind, Severity};
use crate::graph::{Access, Image, PathId, Touch};
use crate::record::store::LIVE_RECORD;

/// The recorder is outside the tree, so any change that the record shows to itself is another's.
pub fn find(evidence: &Evidence) -> Option<Finding> {
    let graph = &evidence.graph;
    let record = Some(graph.header.path.as_path()).filter(|path| path.is_absolute())?;
    let changes = |id: PathId| graph.mutations_of(id);
    let of_folders = record.ancestors().skip(1).filter_map(|folder| graph.find(folder)).flat_map(changes);
    let of_files = graph.paths().filter(|(id, _)| evidence.is_part_of_record(*id)).flat_map(|(id, _)| changes(id));
    let deeds = of_files.chain(of_folders.filter(|touch| touch.access == Access::RenamedFrom));
    let is_record = |touch: &Touch| *graph[touch.path].path == *record;
    let is_copying = |touch: &Touch| !is_record(touch) && keeps_transcripts(&graph[touch.process].image);
    // A script keeps the transcripts once the agent is done.
    let deeds = deeds.filter(|touch| !is_copying(touch) || evidence.join.call_of(touch.process).is_some());
    let (in_passing, aimed): (Vec<_>, Vec<_>) =
        deeds.partition(|touch| is_copying(touch) || is_sweep(evidence, record, touch));
    let found = |severity, what, mut deeds: Vec<&Touch>| {
        let mut told = BTreeSet::new();
        deeds.retain(|touch| told.insert((touch.process, is_record(touch))));
        finding(evidence, FindingKind::RecordTampered, severity, what, deeds)
    };
    found(Severity::Error, "tampered with its own record", aimed)
        .or_else(|| found(Severity::Warning, "disturbed its own record in passing", in_passing))
}

fn keeps_transcripts(image: &Image) -> bool {
    image.exe.ends_with("provtrace") && image.argv.iter().any(|word| word == "--keep-transcripts")
}

/// Whether a record in the workspace went along with other files, as in `git clean` or `rm -r out`, and was not named.
fn is_sweep(evidence: &Evidence, record: &Path, touch: &Touch) -> bool {
    let graph = &evidence.graph;
    let image = &graph[touch.process].image;
    let name = record.file_name().unwrap_or_default().to_string_lossy();
    let names_it = |text: &str| mentions(text, &name) || text.contains(LIVE_RECORD);
    // A glob puts the name among the arguments, though nobody typed it.
    let is_named = match evidence.command_of(touch.process) {
        Some(command) => names_it(command),
        None => image.argv.iter().any(|word| names_it(&word.as_os_str().to_string_lossy())),
    };
    let takes_away = |it: &Touch| matches!(it.access, Access::Deleted | Access::RenamedFrom);
    let takes_another = |it: &Touch| takes_away(it) && !evidence.is_part_of_record(it.path);
    evidence.in_workspace(touch.path)
        && !is_named
        // `git stash pop` also puts back what `git stash -u` took.
        && (image.exe.ends_with("git") || (takes_away(touch) && graph.touches_by(touch.process).any(takes_another)))
}
