//! What a container was given: this machine's folders, an image, and a command.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::compose::{self, Service};
use super::orders::Order;
use crate::evidence::{Invocation, joined};
use crate::facts::Facts;
use crate::shell::Verb;
use crate::time::Time;
use crate::words::among;

/// How many earlier commands are searched for the one that made a container or its image.
const LOOK_BACK: usize = 200;
const ID_LENGTH: usize = 64;

#[derive(Default)]
pub struct Container {
    /// The command that asked for it.
    pub client: Invocation,
    /// Empty if the image decides.
    pub(super) command: Vec<String>,
    pub(super) variables: Vec<(String, String)>,
    pub(super) mounts: Vec<Mount>,
    /// The session's last build of its image.
    pub(super) build: Option<Build>,
    /// Compose's files, which have their effect from outside.
    pub(super) described_in: Vec<PathBuf>,
    workdir: Option<PathBuf>,
    client_folder: PathBuf,
}

pub struct Mount {
    pub source: PathBuf,
    target: PathBuf,
}

pub struct Build {
    pub at: Time,
    pub context: PathBuf,
}

impl Container {
    /// That of the last of these orders, which is a `run` or an `exec`.
    pub(super) fn of(facts: &Facts, orders: &[Order]) -> Option<Self> {
        let orders = &orders[orders.len().saturating_sub(LOOK_BACK)..];
        let (order, request) = orders.last().map(|order| (order, &order.request))?;
        let (name, arguments) = request.operands.split_first()?;
        let service = if request.is_compose { Service::of(facts, order, name) } else { Service::default() };
        let is_maker = |other: &Order| match (request.verb, request.is_compose) {
            (Verb::Exec, _) if other.has_succeeded == Some(false) => false,
            (Verb::Exec, true) => {
                other.request.verb == Verb::Up
                    && !other.request.options.has("--no-recreate")
                    && is_for(facts, other, &service, name)
            }
            (Verb::Exec, false) => {
                other.request.verb == Verb::Run && other.request.options.last("--name") == Some(name)
            }
            _ => true,
        };
        // `exec` enters a container that an earlier order made, from the image of that time.
        let made = orders.iter().rposition(is_maker).map(|at| &orders[..=at]);
        let mut container = match made {
            Some(made) if request.verb == Verb::Exec && !request.is_compose => Self::of(facts, made)?,
            _ => Self { build: made.and_then(|made| build(facts, made, &service, name)), ..Self::default() },
        };
        container.mount(facts, order, &service);
        let workdir = request.options.last("-w --workdir").or(service.values("working_dir").last());
        container.workdir = workdir.map(PathBuf::from).or(container.workdir);
        let variables = service.variables().chain(request.options.values("-e --env").map(str::to_owned));
        container.variables.extend(variables.filter_map(|it| it.split_once('=').map(|(a, b)| (a.into(), b.into()))));
        container.command = match request.verb {
            Verb::Run => {
                let entry = request.options.last("--entrypoint").map_or(service.words("entrypoint"), shlex::split);
                let own = Some(arguments.to_vec()).filter(|it| !it.is_empty() || request.options.has("--entrypoint"));
                [entry, own.or(service.words("command"))].into_iter().flatten().flatten().collect()
            }
            _ => arguments.to_vec(),
        };
        container.described_in.extend(service.files);
        Some(Self { client: order.invocation.clone(), client_folder: order.folder.clone(), ..container })
    }

    fn mount(&mut self, facts: &Facts, order: &Order, service: &Service) {
        let options = &order.request.options;
        let described = service.values("volumes").map(short_mount).chain(service.long_volumes());
        let given = options.values("-v --volume").map(short_mount).chain(options.values("--mount").map(long_mount));
        let all = described.map(|it| (&service.folder, it)).chain(given.map(|it| (&order.folder, it)));
        for (folder, (source, target)) in all {
            self.mounts.retain(|earlier| earlier.target != Path::new(target));
            // Any other source is the name of a volume.
            let is_bound = source.starts_with(['.', '/', '$', '`']) && !order.request.is_remote;
            let source = order.place(folder, source).filter(|_| is_bound).map(|path| facts.as_recorded(&path));
            self.mounts.extend(source.map(|source| Mount { source, target: target.into() }));
        }
    }

    /// The mounts that its command may work in. One that lies aside from its folder is for data or results.
    pub(super) fn mounts_in_use(&self) -> impl Iterator<Item = &Mount> {
        self.mounts.iter().filter(|Mount { target, .. }| {
            self.workdir.as_ref().is_none_or(|workdir| workdir.starts_with(target) || target.starts_with(workdir))
        })
    }

    /// The folder of this machine that stands for the one in which a command ran, after this `cd`.
    pub(super) fn folder(&self, facts: &Facts, moved: &Path) -> PathBuf {
        let inner = joined(self.workdir.as_deref().unwrap_or(Path::new("")), moved);
        let around = self.mounts.iter().filter_map(|mount| Some((mount, inner.strip_prefix(&mount.target).ok()?)));
        if let Some((mount, rest)) = around.max_by_key(|(mount, _)| &mount.target) {
            return joined(&mount.source, rest);
        }
        match self.workdir.is_none() && moved.is_relative() {
            true => joined(self.top(), moved),
            false => self.copied_from(facts, &inner),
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
        let is_in_place = |Mount { source, target }: &Mount| match source.strip_prefix(&self.client_folder) {
            Ok(part) => target.ends_with(part),
            Err(_) => self.client_folder.starts_with(source),
        };
        let context = self.build.as_ref().map(|build| &build.context);
        match self.mounts_in_use().next() {
            Some(mount) if context.is_none() && !self.mounts_in_use().any(is_in_place) => &mount.source,
            _ => context.unwrap_or(&self.client_folder),
        }
    }
}

/// An engine keeps a container's root under a long id, and overlayfs one folder further down.
fn below_store(path: &Path) -> PathBuf {
    let is_id = |name: &OsStr| name.len() == ID_LENGTH && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit);
    let below = path.iter().position(is_id).map_or(0, |at| at + 1);
    Path::new("/").join(PathBuf::from_iter(path.iter().skip(below).skip_while(|name| *name == "merged")))
}

fn short_mount(text: &str) -> (&str, &str) {
    text.split_once(':').map_or(("", text), |(source, rest)| (source, rest.split(':').next().unwrap_or(rest)))
}

fn long_mount(text: &str) -> (&str, &str) {
    let fields = text.split(',').filter_map(|field| field.split_once('='));
    let value = |names| fields.clone().find(|(name, _)| among(name, names)).map_or("", |(_, value)| value);
    (value("source src"), value("target dst destination"))
}

/// Whether an order is to the same Compose project, and takes in this service.
fn is_for(facts: &Facts, order: &Order, service: &Service, name: &str) -> bool {
    let names = &order.request.operands;
    let names = if order.request.verb == Verb::Run { names.get(..1).unwrap_or_default() } else { names };
    order.request.is_compose
        && (names.is_empty() || names.iter().any(|it| it == name))
        && compose::files(facts, order) == service.files
}

/// The last build, by these orders, of the image that a service or a name stands for.
fn build(facts: &Facts, orders: &[Order], service: &Service, name: &str) -> Option<Build> {
    let maker = orders.last()?;
    let image = if maker.request.is_compose { service.values("image").last() } else { Some(name) };
    let bare = |tag| str::trim_start_matches(tag, "localhost/").trim_end_matches(":latest");
    orders.iter().rev().find_map(|order| {
        let request = &order.request;
        let context = if request.is_compose {
            let builds = request.verb == Verb::Build || request.options.has("--build");
            let context = service.values("build").chain(service.values("build.context")).last();
            let context = context.or(service.values("build.dockerfile").next().map(|_| "."))?;
            (builds && is_for(facts, order, service, name)).then(|| order.place(&service.folder, context))?
        } else {
            let mut tags = request.options.values("-t --tag").filter(|_| request.verb == Verb::Build);
            tags.any(|tag| Some(bare(tag)) == image.map(bare)).then_some(())?;
            order.place(&order.folder, request.operands.first()?)
        };
        // `run --build` starts nothing if its build fails.
        let is_built = order.has_succeeded == Some(true) || (std::ptr::eq(order, maker) && request.verb == Verb::Run);
        Some(Build { at: order.at, context: facts.as_recorded(&context.filter(|_| is_built)?) })
    })
}

impl Facts<'_> {
    /// A record's paths have their links resolved, and a transcript's do not.
    fn as_recorded(&self, path: &Path) -> PathBuf {
        if self.evidence.has_record() { self.evidence.disk.resolve(path) } else { path.to_owned() }
    }
}
