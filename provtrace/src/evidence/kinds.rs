//! What the name of a file or a program says about it.

use std::path::Path;

use crate::words::among;
use crate::words::file_programs::OUTPUT_FOLDERS;
use crate::words::file_sorts::{
    LOG_EXTENSIONS, PROSE_EXTENSIONS, PROSE_NAMES, SETTINGS_EXTENSIONS, SETTINGS_NAMES, SOURCE_EXTENSIONS, SWEEPERS,
    TASK_FILES, TEXT_TOOLS, WRITE_UP_NAMES,
};
use crate::words::programs::PRINTERS;

/// A file's name and extension, in lower case.
fn parts(path: &Path) -> (String, String) {
    let lower = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().to_lowercase();
    (lower(path.file_name()), lower(path.extension()))
}

/// Documents and logs.
pub fn is_prose(path: &Path) -> bool {
    let (name, extension) = parts(path);
    (among(&extension, PROSE_EXTENSIONS) || among(&name, PROSE_NAMES)) && !is_settings(path)
}

pub fn is_log(path: &Path) -> bool {
    among(&parts(path).1, LOG_EXTENSIONS)
}

/// Whether it is named like a review or release notes.
pub fn is_write_up(path: &Path) -> bool {
    !is_source(path) && parts(path).0.split(['_', '.', '-']).any(|word| among(word, WRITE_UP_NAMES))
}

/// `extensions` are in lower case.
pub fn has_extension(path: &Path, extensions: &str) -> bool {
    among(&parts(path).1, extensions)
}

pub fn is_source(path: &Path) -> bool {
    among(&parts(path).1, SOURCE_EXTENSIONS)
}

pub fn is_settings(path: &Path) -> bool {
    let (name, extension) = parts(path);
    among(&extension, SETTINGS_EXTENSIONS)
        || among(&name, SETTINGS_NAMES)
        || (extension == "json" && name.contains("config"))
        || (extension == "txt" && (name.starts_with("requirements") || name.starts_with("constraints")))
}

/// A makefile or the like.
pub(crate) fn is_task_file(path: &Path) -> bool {
    among(&parts(path).0, TASK_FILES)
}

/// Whether a path, relative to the workspace, is a source file of tests.
pub fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_test_word = |word: &str| among(word, "test tests spec specs __tests__");
    let in_folder = path.iter().any(|part| part.to_str().is_some_and(is_test_word));
    let by_name = stem.split(['_', '.', '-']).any(is_test_word) || stem.ends_with("Test") || stem.ends_with("Tests");
    is_source(path) && (in_folder || by_name)
}

/// Whether a path, relative to the workspace, lies where builds and test runners put their output.
pub(crate) fn is_output(path: &Path) -> bool {
    path.parent().into_iter().flatten().any(|folder| among(&folder.to_string_lossy(), OUTPUT_FOLDERS))
}

pub fn is_sweeper(program: &str) -> bool {
    among(program, SWEEPERS)
}

pub fn is_viewer(program: &str) -> bool {
    among(program, PRINTERS)
}

/// Whether a program that reads source code is known not to run it.
pub fn only_inspects(program: &str) -> bool {
    is_sweeper(program) || is_viewer(program) || among(program, TEXT_TOOLS)
}
