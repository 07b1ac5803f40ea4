//! Where the drain gets its events.

use std::os::fd::{AsRawFd, RawFd};

use anyhow::Result;

use crate::probe::{self, Probe};
use crate::ptrace::Stream;
use crate::record::{Status, Writer};
use crate::time::Clock;

pub enum Source {
    Probes(Box<Probe>),
    Tracer(Stream),
}

pub fn load_probe(clock: Clock) -> Result<Probe> {
    let verbose = log::log_enabled!(log::Level::Debug);
    Ok(Probe::load(clock, probe::Options { verbose, ..Default::default() })?)
}

impl Source {
    pub fn drain(&mut self, writer: &mut Writer) -> usize {
        match self {
            Self::Probes(probe) => probe.drain(writer),
            Self::Tracer(stream) => stream.drain(writer),
        }
    }

    pub fn living(&self) -> usize {
        match self {
            Self::Probes(probe) => probe.living(),
            Self::Tracer(stream) => stream.living(),
        }
    }

    /// How the process that was attached to has ended.
    pub fn command_status(&self) -> Option<Status> {
        match self {
            Self::Probes(probe) => probe.ancestor_status(),
            Self::Tracer(_) => None,
        }
    }
}

impl AsRawFd for Source {
    fn as_raw_fd(&self) -> RawFd {
        match self {
            Self::Probes(probe) => probe.as_raw_fd(),
            Self::Tracer(stream) => stream.as_raw_fd(),
        }
    }
}
