//! What Compose's files say of one service.

use std::path::{Path, PathBuf};

use super::orders::Order;
use crate::facts::Facts;
use crate::settings::{Format, Setting, normal};
use crate::words::containers::{COMPOSE_FILES, COMPOSE_OVERRIDES};

#[derive(Default)]
pub struct Service {
    /// Its paths start here.
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    /// For each file, with keys that start below the service's own.
    settings: Vec<Vec<Setting>>,
}

impl Service {
    /// It has no settings unless every file can be read back as it was.
    pub fn of(facts: &Facts, order: &Order, name: &str) -> Self {
        let (files, prefix) = (files(facts, order), format!("services.{}.", normal(name)));
        let of_service = |it: Setting| Some(Setting { key: it.key.strip_prefix(&prefix)?.to_owned(), value: it.value });
        let read = |file: &PathBuf| {
            let settings = Format::Yaml.parse(&facts.text_of_path(file, order.at)?)?;
            Some(settings.into_iter().filter_map(of_service).collect())
        };
        let given = order.request.project.last("--project-directory").and_then(|it| order.place(&order.folder, it));
        Self {
            folder: given.or_else(|| Some(files.first()?.parent()?.to_owned())).unwrap_or_default(),
            settings: files.iter().map(read).collect::<Option<_>>().unwrap_or_default(),
            files,
        }
    }

    /// Every file's values, in order.
    pub fn values<'s>(&'s self, key: &'s str) -> impl Iterator<Item = &'s str> {
        self.settings.iter().flat_map(move |file| values_in(file, key))
    }

    /// A command, given as a list or a line. A later file replaces it.
    pub fn words(&self, key: &str) -> Option<Vec<String>> {
        let mut lists = self.settings.iter().rev().map(|file| Vec::from_iter(values_in(file, key)));
        match lists.find(|list| !list.is_empty())?[..] {
            [line] => shlex::split(line),
            ref words => Some(words.iter().map(|&word| word.to_owned()).collect()),
        }
    }

    /// Sources and targets, of volumes in the long form.
    pub fn long_volumes(&self) -> Vec<(&str, &str)> {
        let sources = Vec::from_iter(self.values("volumes.source"));
        let targets = Vec::from_iter(self.values("volumes.target"));
        // The items of a list cannot be told apart, so one with no source spoils the pairs.
        let sources = if sources.len() == targets.len() { sources } else { vec![""; targets.len()] };
        sources.into_iter().zip(targets).collect()
    }

    /// The folder that its image is built from.
    pub fn context(&self) -> Option<&str> {
        let context = self.values("build").chain(self.values("build.context")).last();
        context.or(self.values("build.dockerfile").chain(self.values("build.target")).next().map(|_| "."))
    }

    /// Each as `NAME=value`.
    pub fn variables(&self) -> impl Iterator<Item = String> {
        self.settings.iter().flatten().filter_map(|Setting { key, value }| match key.strip_prefix("environment")? {
            "" => value.clone(),
            name => Some(format!("{}={}", name.strip_prefix('.')?.to_uppercase(), value.as_ref()?)),
        })
    }
}

fn values_in<'s>(file: &'s [Setting], key: &'s str) -> impl Iterator<Item = &'s str> {
    file.iter().filter(move |it| it.key == key).filter_map(|it| it.value.as_deref())
}

/// Those that the command names, or else the nearest of the usual names.
pub fn files(facts: &Facts, order: &Order) -> Vec<PathBuf> {
    let steps = facts.call_behind_run(order.witness).map_or(&[][..], |call| call.steps());
    let exported = steps.iter().flat_map(|step| &step.words).filter_map(|word| word.strip_prefix("COMPOSE_FILE="));
    let set = steps.iter().flat_map(|step| &step.settings).filter(|it| it.0 == "COMPOSE_FILE").map(|it| &*it.1);
    let mut named = Vec::from_iter(order.request.project.values("-f --file"));
    if named.is_empty() {
        named.extend(exported.chain(set).flat_map(|list| list.split(':')));
    }
    let find = |folder: &Path, names: &str| {
        names.split(' ').map(|name| folder.join(name)).find(|file| facts.text_of_path(file, order.at).is_some())
    };
    let usual = |folder: &Path| {
        Some([find(folder, COMPOSE_FILES)?].into_iter().chain(find(folder, COMPOSE_OVERRIDES)).collect())
    };
    match named.is_empty() {
        true => order.folder.ancestors().filter(|folder| folder.is_absolute()).find_map(usual),
        false => named.iter().map(|file| order.place(&order.folder, file)).collect(),
    }
    .unwrap_or_default()
}
