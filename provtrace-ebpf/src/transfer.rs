//! Reads, writes and copies, with repeats dropped.
//!
//! An event's fingerprint covers all that would make it news, and the current span of time. So no dependency is
//! lost, and the last of a long series of writes still has a time.

use provtrace_common::REPEAT_WINDOW_LOG;
use provtrace_common::wire::{Object, Pair, loss, mark, message, object};

use crate::cells::{Begun, Cells, begun};
use crate::emit::{Code, Outcome, SENT, code, outcome, send, send_numbers, send_with};
use crate::file::{Direction, allows, describe, introduce, key};
use crate::kernel::{Address, current_thread, now};
use crate::maps::hash;
use crate::tree::member;

#[inline(always)]
fn single(bytes: u64) -> u64 {
    if bytes == 1 { mark::SINGLE.into() } else { 0 }
}

/// Reports a read that has succeeded.
#[inline(always)]
pub fn read(file: Address, bytes: u64) -> Outcome {
    outcome(report_read(file.0, bytes))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn report_read(file: u64, bytes: u64) -> Code {
    if file == 0 {
        return loss::DESCRIPTOR_GONE;
    }
    let mut object = Object::default();
    describe(Address(file), Direction::In, &mut object);
    // Reading an empty file is reading it; the end of a pipe carries nothing.
    if object.kind == object::NONE || (bytes == 0 && object.kind != object::REGULAR) {
        return SENT;
    }
    let Some(member) = member() else { return SENT };
    let (key, at) = (key(&object), now());
    let marks = if object.kind == object::REGULAR { 0 } else { single(bytes) };
    let fingerprint =
        hash([key ^ marks, member.born, Cells::LastWrites.get(key), object.ctime, at >> REPEAT_WINDOW_LOG]);
    if Cells::Repeats.has(fingerprint) {
        return SENT;
    }
    code(|| {
        introduce(Address(file), &object)?;
        send(message::READ, marks as u16, at, object)?;
        if object.kind != object::DEVICE && object.kind != object::PSEUDO {
            member.inputs = at;
        }
        Cells::LastReads.set(key, at);
        Cells::Repeats.add(fingerprint);
        Ok(())
    })
}

/// Reports a write of `bytes`, which may be about to begin.
#[inline(always)]
pub fn write(file: Address, bytes: u64) -> Outcome {
    outcome(report_write(file.0, single(bytes)))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn report_write(file: u64, marks: u64) -> Code {
    let mut object = Object::default();
    describe(Address(file), Direction::Out, &mut object);
    let Some(member) = member().filter(|_| object.kind != object::NONE) else { return SENT };
    let (key, at) = (key(&object), now());
    // A reader ends a file's version, so the next write is news. A pipe has no versions.
    let (marks, readers) = if object.kind == object::REGULAR { (0, Cells::LastReads.get(key)) } else { (marks, 0) };
    let fingerprint = hash([!key ^ marks, member.born, member.inputs, readers, at >> REPEAT_WINDOW_LOG]);
    if Cells::Repeats.has(fingerprint) || !allows(Address(file), Direction::Out) {
        return SENT;
    }
    code(|| {
        introduce(Address(file), &object)?;
        send(message::WRITE, marks as u16, at, object)?;
        Cells::LastWrites.set(key, at);
        Cells::Repeats.add(fingerprint);
        if object.kind == object::REGULAR {
            begin(at, fingerprint);
        }
        Ok(())
    })
}

/// Reports data moving between two files inside the kernel.
#[inline(always)]
pub fn copy(from: Address, to: Address) -> Outcome {
    if allows(from, Direction::In) && allows(to, Direction::Out) { outcome(report_copy(from.0, to.0)) } else { Ok(()) }
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn report_copy(from: u64, to: u64) -> Code {
    let mut pair = Pair::default();
    describe(Address(from), Direction::In, &mut pair.from);
    describe(Address(to), Direction::Out, &mut pair.to);
    let Some(member) = member() else { return SENT };
    let (source, target, at) = (key(&pair.from), key(&pair.to), now());
    let readers = if pair.to.kind == object::REGULAR { Cells::LastReads.get(target) } else { 0 };
    let news = Cells::LastWrites.get(source) ^ pair.from.ctime;
    let fingerprint = hash([source, target, member.born, news, readers, at >> REPEAT_WINDOW_LOG]);
    if Cells::Repeats.has(fingerprint) {
        return SENT;
    }
    code(|| {
        introduce(Address(from), &pair.from)?;
        introduce(Address(to), &pair.to)?;
        send(message::COPY, 0, at, pair)?;
        Cells::LastReads.set(source, at);
        Cells::LastWrites.set(target, at);
        Cells::Repeats.add(fingerprint);
        begin(at, fingerprint);
        Ok(())
    })
}

/// Reports a `TRUNCATE`, `LIST`, `METADATA` or `BROKEN_PIPE`.
#[inline(always)]
pub fn touch(kind: u16, marks: u16, file: Address) -> Outcome {
    outcome(report_touch(kind.into(), marks.into(), file.0))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn report_touch(kind: u64, marks: u64, file: u64) -> Code {
    if file == 0 {
        return loss::DESCRIPTOR_GONE;
    }
    let mut object = Object::default();
    describe(Address(file), Direction::Out, &mut object);
    let Some(member) = member().filter(|_| object.kind != object::NONE) else { return SENT };
    let (kind, key, at) = (kind as u16, key(&object), now());
    let fingerprint = hash([key, member.born, kind.into(), object.ctime, at >> REPEAT_WINDOW_LOG]);
    if kind != message::TRUNCATE && Cells::Repeats.has(fingerprint) {
        return SENT;
    }
    code(|| {
        introduce(Address(file), &object)?;
        send_with(kind, marks as u16, at, |place| {
            *place = object;
            Ok(())
        })?;
        Cells::Repeats.add(fingerprint);
        if kind == message::TRUNCATE {
            Cells::LastWrites.set(key, at);
            Cells::LastReads.set(key, at);
            begin(at, fingerprint);
        }
        Ok(())
    })
}

#[inline(always)]
fn begin(at: u64, fingerprint: u64) {
    let thread = current_thread();
    *begun(thread) = Begun { thread, at, fingerprint };
}

/// Whether the write that this thread announced has taken so long that its report no longer dates it.
#[inline(always)]
pub fn is_late() -> bool {
    has_taken_long() != 0
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn has_taken_long() -> u64 {
    let thread = current_thread();
    let begun = begun(thread);
    if begun.thread == thread { now().wrapping_sub(begun.at) >> REPEAT_WINDOW_LOG } else { 0 }
}

/// Ends a call that may have been reported as it began, and takes the report back if it changed nothing.
#[inline(always)]
pub fn finish(took_effect: bool) -> Outcome {
    outcome(finish_write(took_effect.into()))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn finish_write(took_effect: u64) -> Code {
    let thread = current_thread();
    let begun = begun(thread);
    if begun.thread != thread {
        return SENT;
    }
    begun.thread = 0;
    if took_effect != 0 {
        return SENT;
    }
    Cells::Repeats.set(begun.fingerprint, 0);
    code(|| send_numbers(message::RETRACT, begun.at, 0, 0))
}
