//! The unprivileged half of the recorder.

use std::fs::{self, File};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, bail};

use super::messages::{Opened, Order, Report};
use super::{Closed, Plan};
use crate::channel::Channel;
use crate::check::Policy;
use crate::launch::Invoker;
use crate::record::{self, Bytes, Header, Tail, store};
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

struct Measurer {
    orders: Arc<Channel>,
    reports: mpsc::Sender<Report>,
    path: PathBuf,
    /// Opened before the command starts, which may then move the record or remove it.
    reading: File,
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

        let Order::Open = channel.receive()? else { bail!("the recorder spoke out of turn") };
        let (path, file) = store::create(plan.output, &header)?;
        let reading = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        record::mark_live(&file);
        let header = Header { path: Bytes::from(&path), ..header };
        channel.send(&Ok::<_, String>(Opened { path: Bytes::from(&path), header }))?;
        channel.send_descriptor(file.as_fd())?;

        let outgoing = Arc::clone(channel);
        thread::spawn(move || queue.iter().try_for_each(|report| outgoing.send(&report)));
        Ok(Self { orders: Arc::clone(channel), reports, path, reading, watch, tracker })
    }

    fn serve(mut self, plan: &Plan<'_>) -> Result<()> {
        // The header is on disk once the drain speaks.
        let mut order = self.orders.receive()?;
        let mut tail = Tail::open(self.reading.try_clone()?)?;
        loop {
            match order {
                Order::Flushed(time) => {
                    self.catch_up(&mut tail)?;
                    self.tracker.measure(self.watch.take_settled(time));
                }
                Order::Finish => {
                    self.catch_up(&mut tail)?;
                    self.tracker.finish(self.watch.take_all());
                    self.reports.send(Report::Finished)?;
                }
                Order::Closed { head, has_survivors } => {
                    (plan.last_word)(&Closed { path: &self.path, head: &head, has_survivors });
                    return Ok(());
                }
                Order::Discard => return Ok(fs::remove_file(&self.path)?),
                Order::Open => bail!("the recorder spoke out of turn"),
            }
            order = self.orders.receive()?;
        }
    }

    fn catch_up(&mut self, tail: &mut Tail) -> Result<()> {
        tail.poll(|event| self.watch.feed(&event))?;
        let links = self.watch.take_links();
        if !links.is_empty() {
            self.reports.send(Report::Notes(links))?;
        }
        Ok(())
    }
}
