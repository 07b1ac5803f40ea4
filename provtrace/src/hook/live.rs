//! Reads a record that is still being written.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::graph::Graph;
use crate::record::{Damage, Gap, Method, Record, Tail, is_live_at};
use crate::time::Time;

const PATIENCE: Duration = Duration::from_secs(3);
/// A client may outlive its run, so a wait this long is worth a look for the record's end.
const SUSPICION: Duration = Duration::from_millis(250);
pub(super) const PAUSE: Duration = Duration::from_millis(2);

/// Everything up to now. Events are stored in order, so once the record shows this process opening a marker, it
/// holds all that came before.
pub fn caught_up(path: &Path) -> Result<Graph> {
    let now = Time::now();
    await_marker(path).with_context(|| format!("cannot follow the record {}", path.display()))?;
    let mut record = Record::open(path)?;
    // A frame that is being written holds only later events.
    record.damage.take_if(|damage| matches!(damage, Damage::Cut(_)));
    Ok(as_of(Graph::replay(&record), now))
}

/// Any record, read from outside its tree. An enabled session is mostly looked at while its client is still open.
pub(crate) fn so_far(path: &Path, replay: impl FnOnce(Record) -> Graph) -> Result<Graph> {
    let mut record = Record::open(path)?;
    let is_open = record.header.method() == Method::Attached && is_live_at(path);
    record.damage.take_if(|damage| is_open && matches!(damage, Damage::Cut(_)));
    let mut graph = replay(record);
    if let Some(gap) = graph.gaps.iter_mut().find(|gap| is_open && gap.kind == "unfinished") {
        (gap.kind, gap.detail) = (Gap::STILL_RUNNING.into(), "the client is still running".into());
    }
    Ok(graph)
}

/// A live record is whole up to the wall-clock time at which it was caught up with.
pub(super) fn as_of(mut graph: Graph, now: Time) -> Graph {
    graph.gaps.retain(|gap| gap.kind != "unfinished");
    graph.last = graph.last.max(graph.steady(now));
    graph
}

/// A file whose name no earlier event can hold.
pub(super) struct Marker(tempfile::NamedTempFile);

impl Marker {
    pub const PREFIX: &str = "provtrace-marker-";

    pub fn open() -> Result<Self> {
        Ok(Self(tempfile::Builder::new().prefix(Self::PREFIX).rand_bytes(12).tempfile()?))
    }

    pub fn name(&self) -> &[u8] {
        self.0.path().file_name().unwrap_or_default().as_bytes()
    }
}

fn await_marker(path: &Path) -> Result<()> {
    let mut tail = Tail::open(File::open(path)?)?;
    let marker = Marker::open()?;
    let (began, mut has_looked) = (Instant::now(), false);
    loop {
        if tail.mentions(marker.name())? {
            return Ok(());
        }
        if !has_looked && began.elapsed() > SUSPICION {
            has_looked = true;
            ensure!(!Record::open(path)?.has_ended(), "its run has ended, and this process outlived it");
        }
        ensure!(began.elapsed() < PATIENCE, "it did not catch up: recording has stopped, or the hook runs outside it");
        std::thread::sleep(PAUSE);
    }
}
