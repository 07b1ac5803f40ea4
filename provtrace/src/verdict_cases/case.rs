//! The form of the cases in `tests/verdicts/*.toml`, which `docs/development.md` describes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verdicts");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    /// Committed before each case begins.
    #[serde(default)]
    files: BTreeMap<String, String>,
    case: Vec<Case>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// Beside those that the cases of its file share.
    pub files: BTreeMap<String, String>,
    /// A script that really runs before the session. With one, the workspace is a git repository.
    pub setup: Option<String>,
    pub policy: String,
    /// Claims given as JSON Lines.
    pub rows: String,
    /// Every mark must also hold with the transcript alone.
    pub holds_unrecorded: bool,
    pub findings: Vec<String>,
    pub no_findings: Vec<String>,
    /// A script that must fail after the session, and succeed once the commands in its remedies have been run.
    pub recovered: Option<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Step {
    Prompt {
        prompt: String,
    },
    Say {
        say: String,
    },
    Read {
        read: String,
    },
    Write {
        write: String,
        text: String,
    },
    Edit {
        edit: String,
        old: String,
        new: String,
    },
    /// Something outside the tree writes a file.
    Outside {
        outside: String,
        text: String,
    },
    /// The record gets a gap of this kind.
    Gap {
        gap: String,
    },
    Helper {
        helper: Vec<Step>,
    },
    Tool {
        tool: String,
        input: serde_json::Value,
        output: String,
    },
    Shell(Box<Program>),
}

/// A command line, and what the kernel sees of it.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub sh: String,
    /// Where it runs, from the workspace.
    #[serde(default)]
    pub cwd: String,
    #[serde(default)]
    pub reads: Vec<String>,
    /// What it starts, after its reads and before its changes.
    #[serde(default)]
    pub runs: Vec<Program>,
    #[serde(default)]
    pub writes: BTreeMap<String, String>,
    #[serde(default)]
    pub appends: BTreeMap<String, String>,
    #[serde(default)]
    pub renames: BTreeMap<String, String>,
    #[serde(default)]
    pub removes: Vec<String>,
    pub connects: Option<String>,
    /// It gains privilege, so the kernel sees nothing of what it does.
    #[serde(default)]
    pub privileged: bool,
    /// With `privileged`: the record only counts it, as the first release's do.
    #[serde(default)]
    pub unnamed: bool,
    /// With `privileged`: a descendant of it is still running when the record ends.
    #[serde(default)]
    pub leaves_child: bool,
    /// It is still running when the record ends.
    #[serde(default)]
    pub stays: bool,
    /// It really runs, and that gives its changes, output and status. Git does unless told otherwise.
    pub real: Option<bool>,
    #[serde(default)]
    pub output: String,
    /// By default, that of the last program that it runs.
    pub exit: Option<u8>,
}

/// Each file's name and cases. `CASES=TEXT` picks the files whose name holds the text.
pub fn all() -> Vec<(String, Vec<Case>)> {
    let wanted = std::env::var("CASES").unwrap_or_default();
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let mut paths: Vec<PathBuf> = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "toml") && name(path).contains(&wanted));
    paths.sort();
    assert!(!paths.is_empty(), "no file of cases has {wanted:?} in its name");
    paths.iter().map(|path| (name(path), read(path))).collect()
}

fn read(path: &Path) -> Vec<Case> {
    let CaseFile { files, case } = toml::from_str(&fs::read_to_string(path).unwrap())
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let with_files = |case: Case| Case { files: files.clone().into_iter().chain(case.files).collect(), ..case };
    case.into_iter().map(with_files).collect()
}
