//! Reads, writes and copies, with repeats dropped by the probes' rules.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, HashSet};
use provtrace_common::REPEAT_WINDOW_LOG;

use super::files::File;
use super::sockets::Direction;
use super::state::{Begun, Observer, Process, on_success, then};
use crate::record::{Action, FileKey, FileKind, Object};
use crate::time::Time;

const BROKEN_PIPE: i64 = -libc::EPIPE as i64;

/// What has been reported within the present span of time.
#[derive(Default)]
pub struct Repeats {
    span: i64,
    fingerprints: HashSet<u64>,
    last_writes: HashMap<FileKey, Time>,
    last_reads: HashMap<FileKey, Time>,
}

/// A change that was reported as its call began.
#[derive(Clone, Copy)]
struct Announced {
    at: Time,
    fingerprint: u64,
}

impl Repeats {
    /// Whatever follows an open is news: it may be under another name, or of another content.
    pub fn opened(&mut self, key: FileKey, at: Time) {
        self.move_to(at);
        self.last_writes.insert(key, at);
        self.last_reads.insert(key, at);
    }

    fn move_to(&mut self, now: Time) {
        if self.span != now.0 >> REPEAT_WINDOW_LOG {
            *self = Self { span: now.0 >> REPEAT_WINDOW_LOG, ..Self::default() };
        }
    }

    /// The fingerprint of all that makes an event news, unless it has been seen.
    fn news(&mut self, traits: impl Hash) -> Option<u64> {
        let fingerprint = self.fingerprints.hasher().hash_one(traits);
        self.fingerprints.insert(fingerprint).then_some(fingerprint)
    }

    /// A reader ends a file's version, so the next write is news. A pipe has no versions.
    fn readers_of(&self, object: Object) -> Option<Time> {
        self.last_reads.get(&object.key).copied().filter(|_| object.kind == FileKind::Regular)
    }
}

impl Observer {
    /// What data passes through when the stopped thread uses a descriptor. The record knows its name.
    pub(super) fn conduit(&mut self, fd: i32, direction: Direction) -> nix::Result<Option<File>> {
        let Some(file) = self.descriptor(fd)? else { return Ok(None) };
        self.introduce(file)?;
        self.repeats.move_to(self.clock.now());
        let object = match file.object.kind {
            FileKind::Socket => self.sockets.channel(file.object.key.inode, direction),
            _ => Some(file.object),
        };
        Ok(object.map(|object| file.with(object)))
    }

    pub(super) fn reads(&mut self, fd: i32) -> Begun {
        let Some(file) = self.conduit(fd, Direction::In)? else { return Ok(None) };
        // Such a read neither waits nor fails, nor can the tree write meanwhile. That halves the commonest stops.
        if file.object.kind == FileKind::Regular && self.files.get(&file.object.key).is_some_and(|it| !it.may_change) {
            self.report_read(file.object, 0);
            return Ok(None);
        }
        on_success(move |observer, bytes| {
            let object = observer.as_it_is_now(file);
            observer.report_read(object, bytes);
            Ok(())
        })
    }

    pub(super) fn report_read(&mut self, object: Object, bytes: u64) {
        let is_regular = object.kind == FileKind::Regular;
        let (single, born) = (!is_regular && bytes == 1, self.process().born);
        self.repeats.move_to(self.clock.now());
        let traits =
            ("read", object.key, object.ctime, single, born, self.repeats.last_writes.get(&object.key).copied());
        // Reading an empty file is reading it; the end of a pipe carries nothing.
        if (is_regular || bytes > 0) && self.repeats.news(traits).is_some() {
            let at = self.report(Action::Read { object, single });
            self.repeats.last_reads.insert(object.key, at);
            if object.kind != FileKind::Other {
                self.process().inputs = at;
            }
        }
    }

    /// Reported now, so that no reader seems to come first. `took_effect` judges the call's result.
    pub(super) fn writes(&mut self, fd: i32, is_single: bool, took_effect: fn(i64) -> bool) -> Begun {
        let Some(file) = self.conduit(fd, Direction::Out)? else { return Ok(None) };
        let announced = self.report_write(file, is_single)?;
        match (file.object.kind, announced) {
            (FileKind::Regular, Some(announced)) => self.see_through(file, announced, took_effect),
            (FileKind::Pipe | FileKind::Socket, _) => then(move |observer, result| {
                observer.mind_broken_pipe(file.object, result);
                Ok(())
            }),
            _ => Ok(None),
        }
    }

    fn report_write(&mut self, file: File, is_single: bool) -> nix::Result<Option<Announced>> {
        let (object, &mut Process { born, inputs, .. }) = (file.object, self.process());
        let single = is_single && object.kind != FileKind::Regular;
        let traits = ("write", object.key, single, born, inputs, self.repeats.readers_of(object));
        let Some(fingerprint) = self.repeats.news(traits) else { return Ok(None) };
        if !self.procfs.is_writable(file.link)? {
            self.repeats.fingerprints.remove(&fingerprint);
            return Ok(None);
        }
        let at = self.report(Action::Write { object, single });
        self.repeats.last_writes.insert(object.key, at);
        Ok(Some(Announced { at, fingerprint }))
    }

    /// Data moves between two files inside the kernel.
    pub(super) fn copies(&mut self, from: i32, to: i32) -> Begun {
        let (from, to) = (self.conduit(from, Direction::In)?, self.conduit(to, Direction::Out)?);
        let nowhere = Object { kind: FileKind::Other, key: FileKey::default(), ctime: Time(0) };
        let [source, target] = [from, to].map(|file| file.map_or(nowhere, |file| file.object));
        let announced = self.report_copy(source, target);
        then(move |observer, result| {
            if result >= 0 {
                // While it waited on a pipe, more may have been written there.
                observer.report_copy(source, target);
            } else if let Some(announced) = announced {
                observer.retract(announced);
            }
            observer.mind_broken_pipe(target, result);
            Ok(())
        })
    }

    fn report_copy(&mut self, from: Object, to: Object) -> Option<Announced> {
        self.repeats.move_to(self.clock.now());
        let source = (from.key, from.ctime, self.repeats.last_writes.get(&from.key).copied());
        let traits = ("copy", source, to.key, self.process().born, self.repeats.readers_of(to));
        let fingerprint = self.repeats.news(traits)?;
        let at = self.report(Action::Copy { from, to });
        self.repeats.last_reads.insert(from.key, at);
        self.repeats.last_writes.insert(to.key, at);
        Some(Announced { at, fingerprint })
    }

    pub(super) fn truncates(&mut self, fd: i32, emptied: bool) -> Begun {
        let Some(file) = self.conduit(fd, Direction::Out)? else { return Ok(None) };
        let at = self.report(Action::Truncate { object: file.object, emptied });
        self.repeats.opened(file.object.key, at);
        self.see_through(file, Announced { at, fingerprint: 0 }, |result| result >= 0)
    }

    /// A listing, or a change of metadata.
    pub(super) fn touches(&mut self, fd: i32, action: fn(Object) -> Action) -> Begun {
        let Some(file) = self.conduit(fd, Direction::Out)? else { return Ok(None) };
        on_success(move |observer, _| {
            let object = observer.as_it_is_now(file);
            let action = action(object);
            let traits = (std::mem::discriminant(&action), object.key, object.ctime, observer.process().born);
            if observer.repeats.news(traits).is_some() {
                observer.report(action);
            }
            Ok(())
        })
    }

    /// Takes the report back if the call changed nothing, and repeats it if the call took so long that it no longer
    /// dates the change.
    fn see_through(&self, file: File, announced: Announced, took_effect: fn(i64) -> bool) -> Begun {
        then(move |observer, result| {
            if !took_effect(result) {
                observer.retract(announced);
            } else if (observer.clock.now().0 - announced.at.0) >> REPEAT_WINDOW_LOG > 0 {
                observer.report(Action::Write { object: file.object, single: false });
            }
            Ok(())
        })
    }

    fn retract(&mut self, Announced { at, fingerprint }: Announced) {
        self.repeats.fingerprints.remove(&fingerprint);
        self.report(Action::Retract { began: at });
    }

    fn mind_broken_pipe(&mut self, object: Object, result: i64) {
        if result == BROKEN_PIPE {
            self.report(Action::BrokenPipe(object.key));
        }
    }

    /// With its present ctime, unless another thread has closed the descriptor.
    fn as_it_is_now(&mut self, file: File) -> Object {
        let now = (file.object.kind == FileKind::Regular).then(|| self.file(file.link).ok().flatten()).flatten();
        now.map(|now| now.object).filter(|now| now.key == file.object.key).unwrap_or(file.object)
    }
}
