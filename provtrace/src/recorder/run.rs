//! Starts a command under the recorder, and stands in for it until it ends.

use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::helpers::{CLOSING_PATIENCE, Helpers};
use super::messages::Ended;
use super::plan::Plan;
use super::source::{Source, load_probe};
use crate::launch::{Inherited, Invoker, Launch, Need, NotExecuted, Relay, Waiting, let_go_of};
use crate::probe::Probe;
use crate::ptrace::Tracer;
use crate::record::store::LIVE_RECORD;
use crate::record::{Method, Status};

#[derive(Clone, Copy)]
pub enum Backend {
    Probes,
    Ptrace,
    /// The probes if they load. The function is told why they did not, or that they did.
    Either(fn(Option<&str>)),
}

pub enum Outcome {
    /// The command ran. If the last word was not had, `trouble` says why.
    Ran {
        status: Status,
        trouble: Option<anyhow::Error>,
    },
    NotExecuted(NotExecuted),
}

/// Runs the plan. An error means that the command was not run.
pub fn record(plan: &Plan<'_>) -> Result<Outcome> {
    record_with(plan, Backend::Probes)
}

pub fn record_with(plan: &Plan<'_>, backend: Backend) -> Result<Outcome> {
    let (invoker, inherited) = (Invoker::find()?, Inherited::capture());
    let helpers = Helpers::start(plan, invoker, &inherited.descriptors)?;
    let clock = helpers.clock;
    let probe = match backend {
        Backend::Probes => Some(load_probe(clock)?),
        Backend::Ptrace => None,
        Backend::Either(tell) => {
            load_probe(clock).inspect(|_| tell(None)).inspect_err(|error| tell(Some(&error.to_string()))).ok()
        }
    };
    invoker.keep_only(if probe.is_some() { Need::Draining } else { Need::Nothing })?;
    let (mut source, tracer, method) = match probe {
        Some(probe) => (Source::Probes(Box::new(probe)), None, Method::Probes),
        None => {
            let (tracer, stream) = Tracer::start(invoker, clock, &helpers.descriptors())?;
            (Source::Tracer(stream), Some(tracer), Method::Ptrace)
        }
    };
    let recording = helpers.open(method, &mut source, tracer.as_ref().map(Tracer::descriptor))?;

    let launch = Launch {
        argv: plan.command,
        variables: &[(LIVE_RECORD, recording.path.as_os_str())],
        invoker,
        inherited: &inherited,
        handover: plan.handover,
    };
    let waiting = match (source, tracer) {
        (Source::Probes(probe), _) => enrol(&launch, &probe),
        (_, tracer) => tracer.expect("it was started with its stream").enrol(&launch),
    };
    let waiting = waiting.and_then(|waiting| invoker.keep_only(Need::Nothing).map(|()| waiting));
    let waiting = waiting.inspect_err(|_| recording.end(&Ended::NeverRan))?;
    let channels = [recording.to_resident.as_raw_fd(), recording.to_drain.as_raw_fd()];
    let mut relay = Relay::new(&waiting, &[&inherited.descriptors[..], &channels].concat())?;
    let command = match waiting.release(&plan.command[0]) {
        Ok(command) => command,
        Err(failure) => {
            recording.end(&Ended::NeverRan);
            relay.collect(recording.measurer, CLOSING_PATIENCE);
            return Ok(Outcome::NotExecuted(failure));
        }
    };
    let_go_of(&[0, 1]);
    let_go_of(&inherited.descriptors);

    let status = relay.attend(command);
    recording.end(&Ended::Ran { at: clock.now(), status: Some(status) });
    let has_spoken = relay.collect(recording.measurer, CLOSING_PATIENCE).is_success();
    let drained = relay.collect(recording.drain, CLOSING_PATIENCE);
    Ok(Outcome::Ran { status, trouble: (!has_spoken).then(|| trouble(&recording.path, drained)) })
}

pub(super) fn enrol(launch: &Launch<'_>, probe: &Probe) -> Result<Waiting> {
    let ticket = probe.ticket();
    let waiting = launch.prepare(|| ticket.enrol())?;
    ensure!(
        probe.has_enrolled(),
        "the probes loaded, but did not see the command start\na seccomp filter may be in the way"
    );
    Ok(waiting)
}

fn trouble(record: &Path, drained: Status) -> anyhow::Error {
    let cause = match drained {
        Status::Exited(0) => {
            return anyhow!("the run ended with no verdict\n`provtrace check {}` gives one", record.display());
        }
        Status::Exited(errno) => io::Error::from_raw_os_error(errno.into()).to_string(),
        Status::Killed(signal) => format!("the recorder was killed by signal {signal}"),
    };
    anyhow!("recording stopped early: {cause}\n{} is incomplete", record.display())
}
