//! What a container was given: this machine's folders, an image, and a command.

use std::path::{Path, PathBuf};

use super::compose::Service;
use super::image::{Image, is_for};
use super::mounts::Mount;
use super::orders::Order;
use crate::evidence::Invocation;
use crate::facts::Facts;
use crate::shell::Verb;
use crate::time::Time;
use crate::words::containers::OBSCURING;

/// How many earlier commands are searched for the one that made a container or its image.
const LOOK_BACK: usize = 200;

#[derive(Clone, Default)]
pub struct Container {
    /// The command that asked for it.
    pub client: Invocation,
    /// Empty if the image decides.
    pub(super) command: Vec<String>,
    pub(super) variables: Vec<(String, String)>,
    pub(super) mounts: Vec<Mount>,
    /// The targets of its other mounts, such as volumes.
    pub(super) volumes: Vec<PathBuf>,
    pub(super) image: Image,
    /// It was entered by name, and nobody saw it made.
    pub(super) is_unknown: bool,
    /// Compose's files, which have their effect from outside.
    pub(super) described_in: Vec<PathBuf>,
    pub(super) workdir: Option<PathBuf>,
    pub(super) client_folder: PathBuf,
    /// Why a run in it may be of something else than the project, whatever it has mounted.
    pub(super) doubt: Option<String>,
    /// Where its command's own `cd` had gone by the step in question.
    pub(super) moved: PathBuf,
    /// When it was asked for, and which step of its command is in question.
    pub(super) moment: (Time, usize),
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
            _ => Self {
                image: Image::of(facts, order, made.unwrap_or_default(), &service, name),
                is_unknown: made.is_none() && !request.is_compose,
                ..Self::default()
            },
        };
        container.mount(facts, order, &service);
        let workdir = request.options.last("-w --workdir").or(service.values("working_dir").last());
        container.workdir = workdir.map(PathBuf::from).or(container.workdir).or(container.image.workdir());
        container.set_variables(facts, order, &service);
        if request.options.has(OBSCURING) || service.values("volumes_from").next().is_some() {
            container.doubt = Some("its container was given files or variables that are not seen".to_owned());
        }
        container.moment = (order.at, 0);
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

    pub fn image_name(&self) -> &str {
        &self.image.name
    }

    /// Takes in those of `--env-file` and `env_file`, and then those that are given one by one.
    fn set_variables(&mut self, facts: &Facts, order: &Order, service: &Service) {
        let options = &order.request.options;
        let described = service.values("env_file").chain(service.values("env_file.path"));
        let given = options.values("--env-file").map(|file| (&order.folder, file));
        let mut lines = Vec::new();
        for (folder, file) in described.map(|file| (&service.folder, file)).chain(given) {
            match order.place(folder, file).and_then(|path| facts.text_of_path(&path, order.at)) {
                Some(text) => lines.extend(text.lines().map(|line| line.trim_start_matches("export ").to_owned())),
                None => self.doubt = Some(format!("its container took variables from {file}, which cannot be read")),
            }
        }
        lines.extend(service.variables().chain(options.values("-e --env").map(str::to_owned)));
        let unquoted = |(name, value): (&str, &str)| (name.trim().into(), value.trim_matches(['"', '\'']).into());
        self.variables.extend(lines.iter().filter_map(|line| line.split_once('=').map(unquoted)));
    }
}

impl Facts<'_> {
    /// A record's paths have their links resolved, and a transcript's do not.
    pub(super) fn as_recorded(&self, path: &Path) -> PathBuf {
        if self.evidence.has_record() { self.evidence.disk.resolve(path) } else { path.to_owned() }
    }
}
