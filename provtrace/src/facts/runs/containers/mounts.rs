//! Which of this machine's folders a container's folders stand for.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::compose::Service;
use super::container::Container;
use super::orders::Order;
use crate::evidence::joined;
use crate::facts::Facts;
use crate::words::among;

const ID_LENGTH: usize = 64;

#[derive(Clone)]
pub struct Mount {
    pub source: PathBuf,
    pub target: PathBuf,
    pub is_writable: bool,
}

impl Container {
    pub(super) fn mount(&mut self, facts: &Facts, order: &Order, service: &Service) {
        let options = &order.request.options;
        let long = service.long_volumes().into_iter().map(|(source, target)| (source, target, true));
        let described = service.values("volumes").map(short_mount).chain(long);
        let given = options.values("-v --volume").map(short_mount).chain(options.values("--mount").map(long_mount));
        let empty = service.values("tmpfs").chain(options.values("--tmpfs"));
        let given = given.chain(empty.map(|it| ("", it.split(':').next().unwrap_or(it), true)));
        let all = described.map(|it| (&service.folder, it)).chain(given.map(|it| (&order.folder, it)));
        for (folder, (source, target, is_writable)) in all {
            let target = PathBuf::from(target);
            self.mounts.retain(|earlier| earlier.target != target);
            self.volumes.retain(|earlier| *earlier != target);
            // Any other source is the name of a volume.
            let is_bound = source.starts_with(['.', '/', '$', '`']) && !order.request.is_remote;
            match order.place(folder, source).filter(|_| is_bound) {
                Some(source) => self.mounts.push(Mount { source: facts.as_recorded(&source), target, is_writable }),
                None => self.volumes.push(target),
            }
        }
    }

    /// Where a path of its command leads inside it, if that is known.
    pub(super) fn inner(&self, path: &Path) -> Option<PathBuf> {
        let inner = joined(self.workdir.as_deref().unwrap_or(Path::new("")), path);
        Some(inner).filter(|inner| inner.is_absolute() && !is_computed(inner))
    }

    /// The mounts that its command works in, or finds in their own place below it. Any other is for data or results.
    pub(super) fn mounts_in_use(&self) -> impl Iterator<Item = &Mount> {
        let inner = self.inner(&self.moved);
        self.mounts.iter().filter(move |Mount { source, target, .. }| {
            let Some(inner) = &inner else { return false };
            let home = self.workdir.as_ref().filter(|workdir| inner.starts_with(workdir));
            let is_in_place = |folder: &PathBuf| target.strip_prefix(folder).is_ok_and(|part| source.ends_with(part));
            inner.starts_with(target) || is_in_place(inner) || home.is_some_and(is_in_place)
        })
    }

    /// Whether its command stayed where a build of its image would have put the project.
    pub(super) fn is_in_copy(&self) -> bool {
        let stage = self.image.stage.as_ref();
        let mut homes = Vec::from_iter(stage.into_iter().flat_map(|it| it.copies.iter().chain(&it.workdir)));
        homes.retain(|home| home.is_absolute());
        if homes.is_empty() {
            homes.extend(&self.workdir);
        }
        match self.inner(&self.moved) {
            Some(inner) => homes.iter().any(|home| inner.starts_with(home)),
            None => !self.moved.starts_with("..") && !is_computed(&self.moved),
        }
    }

    /// The paths of this machine that its command would have found, but for another mount over them.
    pub(super) fn shadowed(&self) -> Vec<PathBuf> {
        let mut views = Vec::from_iter(self.mounts_in_use().map(|mount| (&mount.target, &mount.source)));
        if let Some((stage, build)) = self.image.stage.as_ref().zip(self.image.build.as_ref()) {
            views.extend(stage.copies.iter().filter(|it| it.is_absolute()).map(|copy| (copy, &build.context)));
        }
        let bound = self.mounts.iter().map(|mount| (&mount.target, Some(&mount.source)));
        let hidden = |(target, source): (&PathBuf, Option<&PathBuf>)| {
            let around = views.iter().filter(|(outer, _)| target.starts_with(outer));
            // A mount of the project's whole code takes the copy's place, and hides nothing.
            let (outer, folder) = around.filter(|(outer, _)| source.is_none() || *outer != target).max()?;
            Some(joined(folder, target.strip_prefix(outer).ok()?)).filter(|path| Some(path) != source)
        };
        bound.chain(self.volumes.iter().map(|target| (target, None))).filter_map(hidden).collect()
    }

    /// The folder of this machine that stands for the one in which its command ran.
    pub(super) fn folder(&self, facts: &Facts) -> PathBuf {
        let inner = joined(self.workdir.as_deref().unwrap_or(Path::new("")), &self.moved);
        let around = self.mounts.iter().filter_map(|mount| Some((mount, inner.strip_prefix(&mount.target).ok()?)));
        if let Some((mount, rest)) = around.max_by_key(|(mount, _)| &mount.target) {
            return joined(&mount.source, rest);
        }
        match self.image.workdir().and_then(|home| Some(inner.strip_prefix(home).ok()?.to_owned())) {
            Some(rest) => joined(self.top(), &rest),
            None if inner.is_relative() => joined(self.top(), &self.moved),
            None => self.copied_from(facts, &inner),
        }
    }

    /// The same for a folder that the kernel saw. That is a mount's, or lies in the engine's store.
    pub fn folder_seen(&self, facts: &Facts, seen: &Path) -> PathBuf {
        match self.mounts.iter().any(|mount| seen.starts_with(&mount.source)) {
            true => seen.to_owned(),
            false => self.copied_from(facts, &below_store(seen)),
        }
    }

    fn copied_from(&self, facts: &Facts, inner: &Path) -> PathBuf {
        let top = self.top();
        // Only the image knows where its copy lies, so `/app/web` is taken for `web` if there is such a folder.
        let mut ends =
            (2..inner.iter().count()).map(|skipped| top.join(PathBuf::from_iter(inner.iter().skip(skipped))));
        ends.find(|folder| facts.evidence.disk.changed_at(folder).is_some()).unwrap_or(top.to_owned())
    }

    /// What its own folder is taken to hold: `./src:/app/src` is a part of the client's, and `./web:/app` is not.
    fn top(&self) -> &Path {
        let is_in_place = |Mount { source, target, .. }: &Mount| match source.strip_prefix(&self.client_folder) {
            Ok(part) => target.ends_with(part),
            Err(_) => self.client_folder.starts_with(source),
        };
        let context = self.image.build.as_ref().map(|build| &build.context);
        match self.mounts_in_use().next() {
            Some(mount) if context.is_none() && !self.mounts_in_use().any(is_in_place) => &mount.source,
            _ => context.unwrap_or(&self.client_folder),
        }
    }
}

fn is_computed(path: &Path) -> bool {
    path.to_string_lossy().contains(['$', '~', '`'])
}

/// An engine keeps a container's root under a long id, and overlayfs one folder further down.
fn below_store(path: &Path) -> PathBuf {
    let is_id = |name: &OsStr| name.len() == ID_LENGTH && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit);
    let below = path.iter().position(is_id).map_or(0, |at| at + 1);
    Path::new("/").join(PathBuf::from_iter(path.iter().skip(below).skip_while(|name| *name == "merged")))
}

/// The source, the target, and whether it can be written.
fn short_mount(text: &str) -> (&str, &str, bool) {
    match Vec::from_iter(text.split(':'))[..] {
        [source, target, ref modes @ ..] => {
            (source, target, !modes.iter().any(|it| it.split(',').any(|it| it == "ro")))
        }
        _ => ("", text, true),
    }
}

fn long_mount(text: &str) -> (&str, &str, bool) {
    let fields = text.split(',').map(|field| field.split_once('=').unwrap_or((field, "true")));
    let value = |names| fields.clone().find(|(name, _)| among(name, names)).map_or("", |(_, value)| value);
    (value("source src"), value("target dst destination"), value("readonly ro") != "true")
}
