//! Loads the embedded probes, fitted to the running kernel, and attaches them.

use std::collections::HashMap;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Mutex;
use std::{io, thread};

use anyhow::Context;
use aya::maps::{Map, MapData};
use provtrace_common::{PIDS, SHARED_PROGRAM, cookie_of};

use super::fit::{Enrolment, Fit, Point};
use super::object::{Blanks, DIRECT, Linked, Object, PORTABLE};
use super::{BTF_PATH, Options, commands, kernel_release, kernel_types};

/// Puts loading ahead of the workspace's survey, if this process may raise a priority.
const LOADING_NICENESS: i32 = -15;
const MOST_THREADS: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot read the kernel's types from {BTF_PATH}: {0}\n\
         Use a kernel built with CONFIG_DEBUG_INFO_BTF=y, as those of current distributions are; in a container, mount /sys."
    )]
    NoBtf(io::Error),
    #[error("kernel {release} has no {0}\nprovtrace needs the features of Linux 5.15; if this kernel is newer, look for a newer provtrace.", release = kernel_release())]
    UnknownKernel(String),
    #[error(
        "the kernel does not allow this process to load eBPF programs\n\
         Run it with sudo, or with CAP_BPF and CAP_PERFMON. A container must be given both, and may not be in a user namespace."
    )]
    NotPermitted,
    #[error("kernel {release} refused the probes: {0}\nprovtrace needs the features of Linux 5.15. Add -v for the verifier's log.", release = kernel_release())]
    Refused(String),
}

impl Error {
    pub(super) fn refusal(error: impl Into<anyhow::Error>) -> Self {
        let error = error.into();
        let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
        if causes.any(|cause| cause.raw_os_error() == Some(libc::EPERM)) {
            return Self::NotPermitted;
        }
        let text = format!("{error:#}");
        log::debug!("{text}");
        Self::Refused(text.lines().next().unwrap_or_default().to_owned())
    }
}

/// The probes, which stay attached until this is dropped.
pub(super) struct Attached {
    maps: HashMap<String, MapData>,
    /// The first copy of each program, and the last.
    pub outer_copies: [Vec<OwnedFd>; 2],
    _links: Vec<OwnedFd>,
}

impl Attached {
    pub fn take_map<T: TryFrom<Map, Error = aya::maps::MapError>>(&mut self, name: &str) -> Result<T, Error> {
        let map = self.maps.remove(name).expect("the object has this map");
        Map::from_map_data(map).and_then(T::try_from).map_err(Error::refusal)
    }
}

/// One copy of one program, and where it is to run.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    name: &'static str,
    points: &'a [Point],
    copy: u32,
}

impl Wanted<'_> {
    fn copies(&self) -> u32 {
        self.points[0].copies
    }

    fn cookie_at(&self, point: &Point) -> u64 {
        if self.name == point.program { 0 } else { cookie_of(point.program) }
    }
}

type Program<'a> = (Wanted<'a>, OwnedFd);

/// Loads and attaches every program. The probes trace nobody until a process presents the ticket.
pub(super) fn load(options: &Options, enrolment: Enrolment) -> Result<Attached, Error> {
    let hurried = || {
        // SAFETY: the call takes no pointers. It concerns this thread and those that it starts, not the command.
        unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, LOADING_NICENESS) };
        attached(options, enrolment)
    };
    thread::scope(|scope| match thread::Builder::new().spawn_scoped(scope, hurried) {
        Ok(thread) => thread.join().expect("loading does not panic"),
        Err(_) => attached(options, enrolment),
    })
}

fn attached(options: &Options, enrolment: Enrolment) -> Result<Attached, Error> {
    let fit = kernel_types::with_bytes(|types| Fit::of(types, enrolment)).map_err(Error::NoBtf)??;
    let (linked, mut programs) = match fit.cast.map(|_| verified(&DIRECT, &fit, options)) {
        None | Some(Err(Error::Refused(_))) => verified(&PORTABLE, &fit, options)?,
        Some(loaded) => loaded?,
    };
    // The kernel runs the copies in the order in which they were attached.
    programs.sort_by_key(|(program, _)| program.copy);
    let mut _links = Vec::new();
    for (program, fd) in &programs {
        for point @ Point { tracepoint, .. } in program.points {
            log::debug!("attaching {} to {tracepoint}", program.name);
            let link = commands::attach(fd.as_fd(), tracepoint, program.cookie_at(point));
            _links.push(link.with_context(|| format!("cannot attach to {tracepoint}")).map_err(Error::refusal)?);
        }
    }
    let those = |is_it: fn(&Wanted) -> bool| {
        let copies = programs.iter().filter(|(program, _)| is_it(program)).map(|(_, fd)| fd.try_clone());
        copies.collect::<io::Result<_>>().map_err(Error::refusal)
    };
    let outer_copies = [those(|it| it.copy == 0)?, those(|it| it.copy + 1 == it.copies())?];
    Ok(Attached { maps: linked.maps, outer_copies, _links })
}

fn wanted<'a>(linked: &Linked, fit: &'a Fit) -> Vec<Wanted<'a>> {
    if fit.cookie.is_some() && linked.has(SHARED_PROGRAM) {
        return vec![Wanted { name: SHARED_PROGRAM, points: &fit.points, copy: 0 }];
    }
    let copies = |point: &'a Point| {
        (0..point.copies).map(|copy| Wanted { name: point.program, points: std::slice::from_ref(point), copy })
    };
    fit.points.iter().flat_map(copies).collect()
}

/// The verifier takes most of the time before a command starts, so threads share the programs, longest first.
fn verified<'a>(object: &Object, fit: &'a Fit, options: &Options) -> Result<(Linked, Vec<Program<'a>>), Error> {
    log::debug!("loading the {} probes", object.name);
    let constants = [
        ("SETTINGS", bytemuck::bytes_of(&fit.settings)),
        ("ANCESTOR", bytemuck::bytes_of(&fit.ancestor)),
        ("CALLS", bytemuck::cast_slice(&fit.table[..])),
    ];
    let last_runs = if fit.points.iter().any(|point| point.copies > 1) { PIDS / 8 } else { 1 };
    let sizes = [("EVENTS", options.ring_bytes), ("TREE", options.most_processes), ("LAST_RUNS", last_runs)];
    let linked = object.link(&constants, &sizes).map_err(Error::refusal)?;

    let mut waiting = wanted(&linked, fit);
    waiting.sort_by_key(|program| linked.length(program.name));
    let (threads, waiting) = (waiting.len().min(MOST_THREADS), Mutex::new(waiting));
    let next = || waiting.lock().expect("nothing panics under this lock").pop();
    let load = |program @ Wanted { name, copy, .. }| {
        let [cast, cookie] = [fit.cast, fit.cookie].map(Option::unwrap_or_default);
        let blanks = Blanks { layout: &fit.layout, cast, cookie, copies: program.copies(), copy };
        Ok((program, linked.load(name, blanks).map_err(Error::refusal)?))
    };
    let shares = crate::threads::on_each_core(threads, || std::iter::from_fn(next).map(load).collect::<Vec<_>>());
    let programs = shares.into_iter().flatten().collect::<Result<_, _>>()?;
    Ok((linked, programs))
}
