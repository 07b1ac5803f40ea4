//! The pipe from the tracer to the drain, which stands in for the probes' ring. When it is full the tree waits, so
//! nothing is lost.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, RawFd};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use serde::{Deserialize, Serialize};

use crate::probe::DRAIN_LIMIT;
use crate::record::{Action, Event, Gap, Note, Writer, decode, encode};
use crate::time::{Clock, Time};

/// The most that an ordinary user may ask for.
const PIPE_BYTES: i32 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub enum Message {
    Event(Event),
    Gap(Gap),
}

pub struct Outlet {
    /// `None` once the record is closed.
    pipe: Option<PipeWriter>,
    waiting: Vec<u8>,
}

pub struct Stream {
    pipe: PipeReader,
    partial: Vec<u8>,
    living: usize,
    clock: Clock,
}

pub fn pair(clock: Clock) -> io::Result<(Outlet, Stream)> {
    let (reader, writer) = io::pipe()?;
    fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    // A smaller one only makes the tree wait sooner.
    let _ = fcntl(&reader, FcntlArg::F_SETPIPE_SZ(PIPE_BYTES));
    let stream = Stream { pipe: reader, partial: Vec::new(), living: 0, clock };
    Ok((Outlet { pipe: Some(writer), waiting: Vec::new() }, stream))
}

impl Outlet {
    pub fn push(&mut self, message: &Message) {
        encode(message, &mut self.waiting);
    }

    pub fn flush(&mut self) {
        self.pipe.take_if(|pipe| pipe.write_all(&self.waiting).is_err());
        self.waiting.clear();
    }

    pub fn is_open(&self) -> bool {
        self.pipe.is_some()
    }
}

impl Stream {
    /// How many traced processes have not exited.
    pub fn living(&self) -> usize {
        self.living
    }

    /// As `Probe::drain`.
    pub fn drain(&mut self, writer: &mut Writer) -> usize {
        let (mut taken, mut gaps, mut chunk) = (0, Vec::new(), [0; 64 << 10]);
        while taken < DRAIN_LIMIT
            && let Ok(count) = self.pipe.read(&mut chunk)
        {
            if count == 0 {
                gaps.extend((std::mem::take(&mut self.living) > 0).then(|| self.tracer_lost()));
                break;
            }
            self.partial.extend(&chunk[..count]);
            let mut used = 0;
            while let Some((message, length)) = decode(&self.partial[used..]) {
                (used, taken) = (used + length, taken + 1);
                match message {
                    Message::Event(event) => self.take(&event, writer),
                    Message::Gap(gap) => gap.merge_into(&mut gaps),
                }
            }
            self.partial.drain(..used);
        }
        gaps.into_iter().for_each(|gap| writer.note(&Note::Gap(gap)));
        taken
    }

    fn take(&mut self, event: &Event, writer: &mut Writer) {
        match event.action {
            Action::Start { .. } | Action::Fork { .. } => self.living += 1,
            Action::Exit(_) => self.living = self.living.saturating_sub(1),
            _ => {}
        }
        writer.event(event);
    }

    fn tracer_lost(&self) -> Gap {
        let detail = "the tracer died, and the command with it".to_owned();
        Gap { kind: "tracer_lost".to_owned(), detail, count: 1, from: self.clock.now(), to: Time::MAX }
    }
}

impl AsRawFd for Stream {
    fn as_raw_fd(&self) -> RawFd {
        self.pipe.as_raw_fd()
    }
}
