//! Which files git may store as other bytes than the work tree has: line endings, LFS and other filters.
//!
//! The index's digest is of the stored bytes, so for these it says nothing. Erring towards "may" only costs hashing.

use std::env;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};

use super::settings;
use crate::workspace::content::read_regular;

const CONVERTING: [&str; 6] = ["text", "eol", "crlf", "filter", "ident", "working-tree-encoding"];

/// `None` stands for every file.
pub struct Conversions(Option<GlobSet>);

impl Conversions {
    pub fn find<'a>(
        work_tree: &Path,
        git_folder: &Path,
        config: &[u8],
        tracked: impl Iterator<Item = &'a Path>,
    ) -> Self {
        let home = env::home_dir().unwrap_or_default();
        let user_folder = env::var_os("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from).join("git");
        let configs = [PathBuf::from("/etc/gitconfig"), user_folder.join("config"), home.join(".gitconfig")];
        let mut configs: Vec<Vec<u8>> = configs.iter().filter_map(|path| read_regular(path)).collect();
        configs.push(config.to_vec());
        let last = |key| configs.iter().flat_map(|config| settings(config, key)).last();
        if last("autocrlf").is_some_and(|value| value != "false") || last("attributesfile").is_some() {
            return Self(None);
        }

        let is_attributes = |path: &&Path| path.as_os_str().as_encoded_bytes().ends_with(b"/.gitattributes");
        let nested = tracked.filter(is_attributes).map(|path| work_tree.join(path));
        let files =
            [work_tree.join(".gitattributes"), git_folder.join("info/attributes"), user_folder.join("attributes")];
        let texts = files.into_iter().chain(nested).filter_map(|path| read_regular(&path));
        let globs: Option<Vec<Glob>> =
            texts.flat_map(|text| converted_patterns(&String::from_utf8_lossy(&text))).collect();
        Self(globs.and_then(|globs| GlobSet::new(globs).ok()))
    }

    pub fn apply_to(&self, path: &Path) -> bool {
        self.0.as_ref().is_none_or(|globs| globs.is_match(path))
    }
}

/// Each pattern that turns a conversion on, widened to any folder; `None` for one that is not understood.
fn converted_patterns(attributes: &str) -> Vec<Option<Glob>> {
    let converted = |line: &str| {
        let mut words = line.split_whitespace();
        let pattern = words.next().filter(|pattern| !pattern.starts_with('#'))?;
        let converts = words.any(|word| CONVERTING.contains(&word.split('=').next().unwrap_or(word)));
        let is_plain = !pattern.starts_with('"') && !pattern.starts_with("[attr]") && !pattern.contains("[[:");
        // To git a brace is a letter.
        let glob = || Glob::new(&format!("**/{}", pattern.trim_start_matches('/'))).ok();
        converts.then(|| (is_plain && !pattern.contains('{')).then(glob).flatten())
    };
    attributes.lines().filter_map(converted).collect()
}
