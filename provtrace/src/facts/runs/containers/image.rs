//! What is known of a container's image: its Dockerfile, and the build that made it.

use std::path::{Path, PathBuf};

use super::compose::{self, Service};
use super::dockerfile::Stage;
use super::orders::Order;
use crate::facts::Facts;
use crate::shell::Verb;
use crate::time::Time;
use crate::words::containers::{DOCKERFILES, PLAIN_BUILD};

#[derive(Clone, Default)]
pub struct Image {
    /// Its own, or its service's.
    pub name: String,
    /// The session's last build of it.
    pub build: Option<Build>,
    /// From the Dockerfile of that build, or else of its service or the project.
    pub stage: Option<Stage>,
}

#[derive(Clone)]
pub struct Build {
    pub at: Time,
    pub context: PathBuf,
}

/// What a build is given.
struct Recipe<'r> {
    context: Option<PathBuf>,
    file: Option<PathBuf>,
    target: Option<&'r str>,
}

impl Image {
    /// The one that `order` works in. `made` are the orders up to the one that made its container, if that was seen.
    pub(super) fn of(facts: &Facts, order: &Order, made: &[Order], service: &Service, name: &str) -> Self {
        let source = source(facts, made, service, name);
        let builder = source.filter(|it| it.request.verb != Verb::Replace);
        let recipe = match builder {
            Some(builder) if !builder.request.is_compose => Recipe::of_command(builder),
            _ => Recipe::of_service(order, service),
        };
        let stage = recipe.stage(facts, &order.folder, builder.unwrap_or(order).at);
        let is_of_context = |builder: &&Order| {
            (builder.request.verb != Verb::Build || builder.request.options.are_all_among(PLAIN_BUILD))
                && builder.request.is_remote == order.request.is_remote
                // An early stage often holds only the dependencies.
                && (recipe.target.is_none() || stage.as_ref().is_some_and(|stage| !stage.copies.is_empty()))
        };
        let build = builder.filter(is_of_context).zip(recipe.context.as_ref());
        let build = build.map(|(builder, context)| Build { at: builder.at, context: facts.as_recorded(context) });
        Self { name: bare(name).to_owned(), build, stage }
    }

    pub fn workdir(&self) -> Option<PathBuf> {
        self.stage.as_ref()?.workdir.clone()
    }
}

impl<'r> Recipe<'r> {
    fn of_command(order: &'r Order) -> Self {
        let (request, place) = (&order.request, |path: &str| order.place(&order.folder, path));
        Self {
            context: request.operands.first().and_then(|context| place(context)),
            file: request.options.last("-f --file").and_then(place),
            target: request.options.last("--target"),
        }
    }

    fn of_service(order: &Order, service: &'r Service) -> Self {
        let file = service.values("build.dockerfile").last();
        let context = service.context().and_then(|context| order.place(&service.folder, context));
        let file = context.as_ref().zip(file).and_then(|(context, file)| order.place(context, file));
        Self { context, file, target: service.values("build.target").last() }
    }

    fn stage(&self, facts: &Facts, project: &Path, at: Time) -> Option<Stage> {
        let usual = DOCKERFILES.split(' ').map(|name| self.context.as_deref().unwrap_or(project).join(name));
        let files = self.file.clone().map_or_else(|| usual.collect(), |file| vec![file]);
        Stage::of(&files.iter().find_map(|file| facts.text_of_path(file, at))?, self.target)
    }
}

fn bare(tag: &str) -> &str {
    tag.trim_start_matches("localhost/").trim_end_matches(":latest")
}

/// Whether an order is to the same Compose project, and takes in this service.
pub(super) fn is_for(facts: &Facts, order: &Order, service: &Service, name: &str) -> bool {
    let names = &order.request.operands;
    let names = if order.request.verb == Verb::Run { names.get(..1).unwrap_or_default() } else { names };
    order.request.is_compose
        && (names.is_empty() || names.iter().any(|it| it == name))
        && compose::files(facts, order) == service.files
}

/// The last of these orders to build or replace the image that a service or a name stands for. `None` if it is pulled.
fn source<'o>(facts: &Facts, orders: &'o [Order], service: &Service, name: &str) -> Option<&'o Order> {
    let maker = orders.last()?;
    let policy = maker.request.options.last("--pull").or(service.values("pull_policy").last());
    policy.is_none_or(|policy| !matches!(policy, "always" | "newer")).then_some(())?;
    let image = if maker.request.is_compose { service.values("image").last() } else { Some(name) };
    let is_image = |tag: &str| Some(bare(tag)) == image.map(bare);
    orders.iter().rev().find(|&order| {
        let request = &order.request;
        // `run --build` starts nothing if its build fails.
        let is_done = order.has_succeeded == Some(true) || (std::ptr::eq(order, maker) && request.verb == Verb::Run);
        match (request.verb, request.is_compose) {
            (Verb::Replace, true) => image.is_some() && is_for(facts, order, service, name),
            // `load` does not say which names it sets.
            (Verb::Replace, false) => request.operands.last().is_none_or(|tag| is_image(tag)),
            (verb, true) => {
                let builds = verb == Verb::Build || request.options.has("--build");
                is_done && builds && service.context().is_some() && is_for(facts, order, service, name)
            }
            (verb, false) => is_done && verb == Verb::Build && request.options.values("-t --tag").any(is_image),
        }
    })
}
