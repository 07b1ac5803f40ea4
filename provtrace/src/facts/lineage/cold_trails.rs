//! Where an output's ancestry ends at a file from before the run, behind which an input may lie.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::ancestors::Ancestors;
use crate::evidence::{Evidence, kinds, mentions};
use crate::facts::files::{FileId, Place};
use crate::text::list;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::workspace::{are_separate_parts, digest_of};

/// How many older files are dated, and how many scripts are read, for one input.
const MOST_DATED: usize = 50;
const MOST_SCRIPTS: usize = 2000;
/// A checkout writes the files of one commit within about this time.
const ONE_CHECKOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Age {
    /// By its last commit, else by its modification time.
    made: Time,
    modified: Option<Time>,
    /// By its first commit. A modification time is renewed by a download.
    born: Option<Time>,
}

impl Age {
    fn is_after(self, other: Self) -> bool {
        let is_written_later = self.modified.zip(other.modified).is_some_and(|(own, it)| own > it + ONE_CHECKOUT);
        self.made > other.made || is_written_later
    }

    /// It was finished before the other began.
    fn precedes(self, other: Self) -> bool {
        self.born.and(other.born).is_some_and(|born| self.made + ONE_CHECKOUT < born) && !self.is_after(other)
    }

    fn is_with(self, other: Self) -> bool {
        let is_near = |(one, other): (Time, Time)| one.max(other) <= one.min(other) + ONE_CHECKOUT;
        is_near((self.made, other.made)) && self.modified.zip(other.modified).is_none_or(is_near)
    }
}

impl Ancestors<'_> {
    /// Why the input's absence from the ancestry shows nothing. A file that the claim names is a source by its own word.
    pub fn cold_trail(&self, input: &Place, named: &[Place]) -> Option<EvidenceLine> {
        let unnamed = self.cold_ends().into_iter().filter(|file| named.iter().all(|it| !it.files.contains(file)));
        Some(self.cold_at(self.may_stem_from(input, unnamed).next()?, input))
    }

    /// Those of these older files that are not shown to be sources. Equal ages show nothing, as an input is often
    /// committed together with what was made from it.
    pub fn may_stem_from<'s>(
        &'s self,
        input: &'s Place,
        candidates: impl Iterator<Item = FileId> + 's,
    ) -> impl Iterator<Item = FileId> + 's {
        let older: Vec<FileId> = self.older_files_of(input).collect();
        // An input that is nowhere to be seen may have been removed before the run.
        let is_new = older.is_empty() && input.has(|file| self.files().was_edited(file));
        let is_source = move |number: usize, file: FileId| {
            (1..=MOST_DATED).contains(&((number + 1) * older.len()))
                && older.iter().all(|&it| self.is_apart_from(it, file))
                && !self.has_maker(input, file)
        };
        candidates.enumerate().filter(move |&(number, file)| !is_new && !is_source(number, file)).map(|(_, file)| file)
    }

    fn cold_at(&self, cold: FileId, input: &Place) -> EvidenceLine {
        let files = self.files();
        let (name, input) = (files.name(cold), files.show(&input.path));
        let ends = self.trail.cold_ends_behind(files.path(cold));
        let ends = (!ends.is_empty()).then(|| format!("; earlier records go cold at {}", list(ends)));
        let text = format!("it came from {name}, which may have been made from {input} before the run");
        EvidenceLine::doubts(Reason::BeforeRecord, Level::Checked, text + &ends.unwrap_or_default())
    }

    fn older_files_of<'s>(&'s self, input: &'s Place) -> impl Iterator<Item = FileId> + 's {
        input.files.iter().copied().filter(|&it| self.files().is_older(it) && !self.files().is_folder(it))
    }

    fn is_apart_from(&self, input: FileId, cold: FileId) -> bool {
        let is_older = || self.age(cold).zip(self.age(input)).is_some_and(|(own, it)| own.precedes(it));
        are_of_other_dates(self.files().path(input), self.files().path(cold))
            || self.are_siblings(input, cold)
            || is_older()
    }

    /// Whether two tables came into one folder together, as separate parts of the same data.
    fn are_siblings(&self, input: FileId, cold: FileId) -> bool {
        let [first, second] = [input, cold].map(|file| self.files().path(file));
        let are_parts =
            || Some(are_separate_parts((first, &self.first_text(input)?), (second, &self.first_text(cold)?)));
        let are_coeval = || self.age(input).zip(self.age(cold)).is_some_and(|(a, b)| a.is_with(b));
        first.parent() == second.parent() && are_parts() == Some(true) && are_coeval()
    }

    /// All that a file held when the run began, if it still does.
    fn first_text(&self, file: FileId) -> Option<String> {
        let Evidence { graph, disk, .. } = self.evidence();
        let history = &graph[self.files().recorded(file)?];
        let digest = graph[history.version_at(Time::MIN)?].content.as_ref()?.digest;
        disk.text(&history.path).filter(|text| digest_of(text.as_bytes()) == digest)
    }

    fn has_maker(&self, input: &Place, cold: FileId) -> bool {
        self.trail.has_made(self.files().path(cold)) || self.is_scripted(input, cold)
    }

    fn age(&self, file: FileId) -> Option<Age> {
        let (files, evidence) = (self.files(), self.evidence());
        let repository = files
            .recorded(file)
            .filter(|&it| evidence.graph[it].tracked)
            .and_then(|_| evidence.disk.repository(files.root()));
        let committed =
            repository.and_then(|it| it.committed_between(files.inner(file), evidence.graph.header.started));
        let modified = evidence.disk.modified_at(files.path(file));
        let (born, last) = committed.unzip();
        Some(Age { made: last.or(modified)?, modified, born })
    }

    /// Whether an older script that had no part in the output names both.
    fn is_scripted(&self, input: &Place, cold: FileId) -> bool {
        let (files, evidence) = (self.files(), self.evidence());
        let names =
            [input.base_name(), files.path(cold).file_name().unwrap_or_default().to_string_lossy().into_owned()];
        let is_script = |&file: &FileId| {
            files.in_workspace(file) && kinds::is_source(files.path(file)) && files.is_older(file) && !self.has(file)
        };
        let scripts = evidence.graph.paths().map(|(id, _)| FileId::from(id)).filter(is_script).take(MOST_SCRIPTS);
        scripts
            .filter_map(|file| evidence.disk.text(files.path(file)))
            .any(|text| names.iter().all(|it| mentions(&text, it)))
    }
}

/// Whether two paths differ in a year or a date alone, as `sales_2024.csv` and `sales_2025.csv` do.
fn are_of_other_dates(first: &Path, second: &Path) -> bool {
    static DATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(19|20)\d\d([-_]?[qQ]?\d\d?){0,2}").expect("a valid pattern"));
    let undated = |path: &Path| DATE.replace_all(&path.to_string_lossy(), "/").into_owned();
    first != second && undated(first) == undated(second)
}
