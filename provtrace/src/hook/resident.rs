//! The process of a run that answers its hooks. It keeps the record replayed and the old messages read, in memory
//! that the agent cannot reach. A hook that gets no answer from it works out the same by itself.

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Uid;
use procfs::process::Process;
use serde::{Deserialize, Serialize};

use super::Input;
use super::follower::{Follower, NOTES_DELAY};
use super::live::Marker;
use super::review::{Ended, Review};
use crate::channel::Channel;
use crate::clients::Following;
use crate::launch::fork_helper;
use crate::record::store::resident_address;
use crate::record::{Bytes, Header, Method, Record, attachments};
use crate::session::TurnJudge;
use crate::time::Time;

/// A hook sends its question at once.
const QUESTION_PATIENCE: Duration = Duration::from_secs(1);
/// The first turn may have hours of events.
const ANSWER_PATIENCE: Duration = Duration::from_secs(30);
/// A fork that takes longer loses little to the resident's own work.
const FORK_PATIENCE: Duration = Duration::from_millis(250);

/// The transcript's descriptor follows it, to show that the hook sees that very file and may read it.
#[derive(Serialize, Deserialize)]
struct Question {
    /// The hook may be of another release than the run.
    version: String,
    input: Bytes,
    at: Time,
    /// Only a process of the tree can get it into the record.
    marker: Bytes,
}

/// A hook knows the answer for a true one by the process that called this.
pub fn listen(started: Time) -> std::io::Result<UnixListener> {
    UnixListener::bind_addr(&SocketAddr::from_abstract_name(resident_address(started))?)
}

/// `input` is the client's JSON, and names `transcript`.
pub fn ask(record: &Path, input: &[u8], transcript: &Path, at: Time) -> Result<Review> {
    let header = Record::header_of(record)?;
    let stream = UnixStream::connect_addr(&SocketAddr::from_abstract_name(resident_address(header.started))?)?;
    let listener = getsockopt(&stream, PeerCredentials)?.pid();
    ensure!(listener > 0 && is_not_the_agents(listener, &header), "another process has the resident's address");
    stream.set_read_timeout(Some(ANSWER_PATIENCE))?;
    stream.set_write_timeout(Some(ANSWER_PATIENCE))?;
    let (channel, transcript, marker) = (Channel::from(stream), crate::input::open(transcript)?, Marker::open()?);
    let version = env!("CARGO_PKG_VERSION").to_owned();
    channel.send(&Question { version, input: Bytes(input.to_vec()), at, marker: Bytes(marker.name().to_vec()) })?;
    channel.send_descriptor(transcript.get_ref().as_fd())?;
    Ok(channel.receive()?)
}

/// Once the resident is gone anyone may take its address. An ancestor could as well have skipped the hook. An attached
/// recorder is none, but began before its record, as nothing that the agent started since can have.
fn is_not_the_agents(listener: i32, header: &Header) -> bool {
    let ticks = || Process::new(listener).and_then(|process| process.stat()).map(|stat| stat.starttime);
    let began = |ticks| header.clock.after_boot(ticks * (1_000_000_000 / procfs::ticks_per_second()));
    attachments::ancestors().any(|ancestor| ancestor.pid == listener)
        || (header.method() == Method::Attached && ticks().is_ok_and(|ticks| began(ticks) <= header.started))
}

/// Answers hooks until `parent` closes. It does no work before the first.
pub fn serve(listener: &UnixListener, record: &Path, parent: BorrowedFd, drain: &UnixDatagram) -> Result<()> {
    let mut resident =
        Resident { listener, record, parent, drain, follower: None, transcript: Following::default(), judge: None };
    let mut is_settled = true;
    loop {
        let [is_asked, is_over] = await_input([listener.as_fd(), parent], (!is_settled).then_some(2 * NOTES_DELAY))?;
        while waitpid(None, Some(WaitPidFlag::WNOHANG)).is_ok_and(|child| child != WaitStatus::StillAlive) {}
        if is_over {
            return Ok(());
        } else if is_asked {
            let answered = listener.accept().map_err(Into::into).and_then(|(hook, _)| resident.answer(hook));
            answered.unwrap_or_else(|error| log::debug!("a hook is left to itself: {error:#}"));
        } else {
            // The end of this turn must not be left for the next to replay.
            resident.follower.take_if(|follower| follower.read_on().is_err());
        }
        is_settled = !is_asked;
    }
}

struct Resident<'a> {
    listener: &'a UnixListener,
    record: &'a Path,
    parent: BorrowedFd<'a>,
    drain: &'a UnixDatagram,
    follower: Option<Follower>,
    transcript: Following,
    judge: Option<TurnJudge>,
}

impl Resident<'_> {
    fn answer(&mut self, hook: UnixStream) -> Result<()> {
        ensure!(getsockopt(&hook, PeerCredentials)?.uid() == Uid::effective().as_raw(), "it is another user's");
        hook.set_read_timeout(Some(QUESTION_PATIENCE))?;
        let hook = Channel::from(hook);
        let (Question { version, input, at, marker }, shown) = (hook.receive()?, hook.receive_descriptor()?.into());
        ensure!(version == env!("CARGO_PKG_VERSION"), "it is of version {version}");
        let input = Input::parse(&input.0)?;
        ensure!(
            is_readable_as(&shown, input.transcript_path.as_deref().context("no transcript")?),
            "it sees other files"
        );

        // The marker gets to the record while the transcript is read. Without the nudge it only takes longer.
        let _ = self.drain.send(&[]);
        let ended = Ended::read(&input, at, |path| self.transcript.open(path))?;
        let mut follower = self.follower.take().map_or_else(|| Follower::open(self.record), Ok)?;
        let is_caught_up = follower.await_marker(&marker.0)?;
        self.follower = Some(follower);
        ensure!(is_caught_up, "its marker is not in the record");
        let ((gone, alive), mut ended) = (std::io::pipe()?, Some(ended));
        // Judging uses the graph up, so a fork does it on its copy.
        fork_helper(c"provtrace-turn", &[self.listener.as_raw_fd()], || {
            let _ = nix::sys::prctl::set_pdeathsig(Signal::SIGKILL);
            let graph = self.follower.take().and_then(|follower| follower.into_graph(Time::now()));
            let mut judge = |graph: &_| self.judge.take().or_else(|| TurnJudge::of(graph).ok());
            let review =
                graph.and_then(|graph| judge(&graph).zip(ended.take()).map(|(judge, it)| it.review(graph, judge)));
            review.is_none_or(|review| hook.send(&review).is_err()).into()
        })?;
        drop((hook, alive));
        // Until the fork has ended, more work here would take its core and copy each page that the two share.
        await_input([gone.as_fd(), self.listener.as_fd()], Some(FORK_PATIENCE))?;
        ended.map_or(Ok(()), |ended| self.prepare(ended))
    }

    /// Does what it can of the next turn's work, while nobody waits.
    fn prepare(&mut self, last: Ended) -> Result<()> {
        let graph = self.follower.as_ref().context("the record is not followed")?.so_far();
        let judge = self.judge.take().map_or_else(|| TurnJudge::of(graph), Ok)?;
        let callers = [self.listener.as_fd(), self.parent];
        let is_idle = || await_input(callers, Some(Duration::ZERO)).is_ok_and(|has_input| has_input == [false; 2]);
        self.judge.insert(judge).read_ahead(graph, &last.into_transcript(), is_idle);
        self.transcript.prepare();
        Ok(())
    }
}

/// Which of the two have input or are closed, once one is or patience runs out.
fn await_input(sources: [BorrowedFd; 2], patience: Option<Duration>) -> Result<[bool; 2]> {
    let mut waited = sources.map(|fd| PollFd::new(fd, PollFlags::POLLIN));
    poll(&mut waited, patience.map_or(Ok(PollTimeout::NONE), PollTimeout::try_from)?)?;
    Ok(waited.map(|it| it.any() == Some(true)))
}

fn is_readable_as(shown: &File, path: &Path) -> bool {
    let identities = [shown.metadata(), path.metadata()].map(|it| it.ok().map(|it| (it.dev(), it.ino())));
    path.is_absolute()
        && identities[0].is_some()
        && identities[0] == identities[1]
        && shown.read_at(&mut [0], 0).is_ok()
}
