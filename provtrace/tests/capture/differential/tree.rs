//! The model's file system: names, and what they lead to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::model::Refusal::{self, Fails, Unmodelled};

/// The original files whose content could have reached something.
pub type Sources = BTreeSet<String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    File,
    Folder,
    Link(PathBuf),
}

#[derive(Default)]
pub struct Inode {
    pub kind: Kind,
    pub sources: Sources,
    pub has_content: bool,
    pub written: bool,
    /// A read of it may show under any of its names.
    pub aliased: bool,
    /// Every name that it has had.
    pub history: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub struct Tree {
    pub names: BTreeMap<PathBuf, usize>,
    pub nodes: Vec<Inode>,
}

impl Tree {
    pub fn is_folder(&self, node: usize) -> bool {
        self.nodes[node].kind == Kind::Folder
    }

    pub fn is_file(&self, node: usize) -> bool {
        self.nodes[node].kind == Kind::File
    }

    pub fn add(&mut self, kind: Kind, sources: Sources) -> usize {
        self.nodes.push(Inode { kind, sources, ..Inode::default() });
        self.nodes.len() - 1
    }

    pub fn bind(&mut self, path: &Path, node: usize) {
        self.names.insert(path.into(), node);
        self.nodes[node].history.insert(path.into());
    }

    pub fn names_of(&self, node: usize) -> Vec<PathBuf> {
        self.names.iter().filter(|(_, it)| **it == node).map(|(name, _)| name.clone()).collect()
    }

    pub fn has_children(&self, folder: &Path) -> bool {
        self.names.keys().any(|name| name.parent() == Some(folder))
    }

    /// Takes out a name and all below it.
    pub fn detach(&mut self, top: &Path) -> Vec<(PathBuf, usize)> {
        self.names.extract_if(.., |name, _| name.starts_with(top)).collect()
    }

    /// The path without links, whose last name need not exist.
    pub fn walk(&self, mut here: PathBuf, path: &Path, follow: bool, depth: usize) -> Result<PathBuf, Refusal> {
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            if !self.names.get(&here).is_some_and(|&node| self.is_folder(node)) {
                return Err(Fails);
            }
            if part == Component::ParentDir {
                here = here.parent().ok_or(Unmodelled)?.into();
                continue;
            }
            let next = here.join(part);
            here = match self.names.get(&next).map(|&node| &self.nodes[node].kind) {
                Some(Kind::Link(_)) if depth > 4 => return Err(Unmodelled),
                Some(Kind::Link(target)) if follow || parts.peek().is_some() => {
                    self.walk(here, target, true, depth + 1)?
                }
                _ => next,
            };
        }
        Ok(here)
    }
}
