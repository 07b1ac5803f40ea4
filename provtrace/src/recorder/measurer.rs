//! The unprivileged half of the recorder.

use std::fs;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, bail};

use super::messages::{Opened, Order, Report};
use super::plan::{Closed, Plan};
use crate::channel::Channel;
use crate::launch::Invoker;
use crate::policy::Policy;
use crate::record::{self, Bytes, Header, Mended, Record, Spare, Tail, store};
use crate::text::printable;
use crate::time::{Clock, Time};
use crate::workspace::watch::Watch;
use crate::workspace::{self, Tracker};

/// Returns the process's exit code: zero if it had the last word.
pub fn run(plan: &Plan<'_>, invoker: &Invoker, clock: Clock, started: Time, channel: Channel) -> u8 {
    let channel = Arc::new(channel);
    let measurer = invoker
        .assume_apart(|| plan.places())
        .and_then(|()| Measurer::open(plan, header(plan, invoker, clock, started)?, &channel));
    let outcome = match measurer {
        Ok(measurer) => measurer.serve(plan),
        Err(error) => {
            let _ = channel.send(&Err::<Opened, _>(format!("{error:#}")));
            Err(error)
        }
    };
    outcome.inspect_err(|error| log::debug!("measuring stopped: {error:#}")).map_or(1, |()| 0)
}

fn header(plan: &Plan<'_>, invoker: &Invoker, clock: Clock, started: Time) -> Result<Header> {
    let cwd = std::env::current_dir().context("cannot find the current folder")?;
    let mut command: Vec<Bytes> = plan.command.iter().map(Bytes::from).collect();
    record::mask_arguments(&mut command);
    let home = std::env::home_dir().unwrap_or_default();
    let root = workspace::root(&cwd);
    let policy = root.join(workspace::POLICY_FILE);
    let policy = read_valid_policy(&policy).with_context(|| format!("cannot use the policy {}", policy.display()))?;
    Ok(Header {
        recorder: env!("CARGO_PKG_VERSION").to_owned(),
        kernel: crate::probe::kernel_release(),
        host: nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned(),
        command,
        task: plan.task.map(|task| record::mask_secrets(task).into_owned()),
        workspace: Bytes::from(&root),
        policy,
        cwd: Bytes::from(&cwd),
        home: Bytes::from(&home.canonicalize().unwrap_or(home)),
        uid: invoker.uid.as_raw(),
        clock,
        started,
        path: Bytes::default(),
    })
}

/// A fault in the policy is better found before the run than after it.
fn read_valid_policy(path: &Path) -> Result<Option<String>> {
    let text = workspace::read_policy(path)?;
    text.as_deref().map(Policy::parse).transpose()?;
    Ok(text)
}

enum Ending {
    Closed { head: String, has_survivors: bool },
    Discarded,
}

struct Measurer {
    orders: Arc<Channel>,
    reports: mpsc::Sender<Report>,
    path: PathBuf,
    spare: Spare,
    watch: Watch,
    tracker: Tracker,
}

impl Measurer {
    /// Starts the survey at once, and creates the record when told to.
    fn open(plan: &Plan<'_>, header: Header, channel: &Arc<Channel>) -> Result<Self> {
        let (reports, queue) = mpsc::channel();
        let sink = reports.clone();
        let sink = Arc::new(move |notes| drop(sink.send(Report::Notes(notes))));
        let tracker = Tracker::start(
            header.workspace.as_path(),
            header.clock,
            header.started,
            &store::own_paths(plan.output),
            sink,
        );
        let watch = Watch::new(&header);

        let Order::Open(method) = channel.receive()? else { bail!("the recorder spoke out of turn") };
        let (path, file) = store::create(plan.output, &header)?;
        record::mark_live(&file);
        let header = Header { path: Bytes::from(&path), ..header.made_by(method) };
        let hand_over = || -> Result<Spare> {
            let spare = Spare::create(&header).with_context(|| format!("cannot write to {}", path.display()))?;
            channel.send(&Ok::<_, String>(Opened { path: Bytes::from(&path), header }))?;
            channel.send_descriptor(file.as_fd())?;
            channel.send_descriptor(spare.as_fd())?;
            Ok(spare)
        };
        // The other side hangs up as soon as it fails to write the header.
        let spare = hand_over().inspect_err(|_| drop(fs::remove_file(&path)))?;

        let outgoing = Arc::clone(channel);
        thread::spawn(move || queue.iter().try_for_each(|report| outgoing.send(&report)));
        Ok(Self { orders: Arc::clone(channel), reports, path, spare, watch, tracker })
    }

    fn serve(mut self, plan: &Plan<'_>) -> Result<()> {
        match self.follow() {
            Ok(Ending::Closed { head, has_survivors }) => {
                self.mend(true);
                (plan.last_word)(&Closed { path: &self.path, head: &head, has_survivors });
                // The user waits for this process's exit, which frees a large survey sooner.
                std::mem::forget(self.tracker);
                Ok(())
            }
            Ok(Ending::Discarded) => Ok(fs::remove_file(&self.path)?),
            Err(error) => {
                self.mend(false);
                Err(error)
            }
        }
    }

    /// Puts the record back if it is not as it was written, and tells the user.
    fn mend(&mut self, is_closed: bool) {
        let show = |path: &Path| printable(&path.to_string_lossy()).into_owned();
        let news = match self.spare.mend(is_closed) {
            Ok(None) => return,
            Ok(Some(Mended { harm, path, displaced })) => {
                let place = if path == self.path { String::new() } else { format!(" as {}", show(&path)) };
                let aside = displaced.map(|it| format!("\n  What had taken its place is now {}.", show(&it)));
                self.path = path;
                format!(
                    "the record was {harm} during the run, and has been restored{place}.{}",
                    aside.unwrap_or_default()
                )
            }
            Err(error) => format!("the record is not as it was written, and cannot be restored: {error}"),
        };
        let _ = writeln!(io::stderr(), "provtrace: {news}");
    }

    fn follow(&mut self) -> Result<Ending> {
        let mut tail = self.spare.tail()?;
        // The drain speaks only once the header is on disk. If it never does, there may be no record to keep.
        let mut order = match self.orders.receive() {
            Err(_) if Record::header_of(&self.path).is_err() => Order::Discard,
            order => order?,
        };
        loop {
            match order {
                Order::Flushed(time) => {
                    self.catch_up(&mut tail)?;
                    self.tracker.measure(self.watch.take_settled(time));
                    self.tracker.mind_others(time, || self.watch.unsettled());
                }
                Order::Finish => {
                    self.catch_up(&mut tail)?;
                    self.tracker.finish(self.watch.take_all());
                    self.reports.send(Report::Finished)?;
                }
                Order::Closed { head, has_survivors } => return Ok(Ending::Closed { head, has_survivors }),
                Order::Discard => return Ok(Ending::Discarded),
                Order::Open(_) => bail!("the recorder spoke out of turn"),
            }
            order = self.orders.receive()?;
        }
    }

    fn catch_up(&mut self, tail: &mut Tail) -> Result<()> {
        self.watch.look_at_clock();
        tail.poll(|event| self.watch.feed(&event))?;
        let links = self.watch.take_links();
        if !links.is_empty() {
            self.reports.send(Report::Notes(links))?;
        }
        Ok(())
    }
}
