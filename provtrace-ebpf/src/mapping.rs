//! Memory mappings. Any mapping of a file reads it; a shared, writable one writes it until it ends.

use provtrace_common::wire::{self, Object, mark, message, object};

use crate::emit::{Code, Outcome, SENT, code, outcome, send, send_numbers};
use crate::file::{Direction, by_descriptor, describe};
use crate::kernel::{Address, current_thread, now};
use crate::maps::hash;
use crate::transfer;
use crate::tree::member;

pub const PROT_WRITE: u64 = 2;
const MAP_SHARED: u32 = 1;
const MAP_ANONYMOUS: u32 = 0x20;

#[inline(always)]
pub fn mapped(fd: i32, start: u64, length: u64, protection: u64, flags: u32) -> Outcome {
    let mut file = Address::NULL;
    if flags & MAP_ANONYMOUS == 0 {
        file = by_descriptor(fd);
        transfer::read(file, length)?;
    }
    // A read-only mapping counts too: it shows later writes, and `mprotect` can make it writable.
    if flags & MAP_SHARED == 0 {
        return Ok(());
    }
    outcome(report_mapping(file.0, start, length, protection))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn report_mapping(file: u64, start: u64, length: u64, protection: u64) -> Code {
    let mut object = Object::default();
    describe(Address(file), Direction::Out, &mut object);
    if file == 0 {
        // Memory that is shared with children is like a file on no device.
        object = Object { inode: hash([current_thread(), now()]), kind: object::REGULAR, ..Object::default() };
    } else if object.kind != object::REGULAR {
        return SENT;
    }
    watch(start, length);
    let marks = if protection & PROT_WRITE != 0 { mark::WRITABLE } else { 0 };
    code(|| send(message::MAP, marks, now(), wire::Map { start, length, object }))
}

#[inline(always)]
fn watch(start: u64, length: u64) {
    if let Some(member) = member() {
        member.mapped_from = if member.mapped_to == 0 { start } else { member.mapped_from.min(start) };
        member.mapped_to = member.mapped_to.max(start.wrapping_add(length));
    }
}

#[inline(always)]
fn is_watched(start: u64, length: u64) -> bool {
    member().is_some_and(|it| start < it.mapped_to && start.wrapping_add(length) > it.mapped_from)
}

/// Reports a `PROTECT` or `UNMAP`, if it may concern a shared mapping.
#[inline(always)]
pub fn changed(kind: u16, start: u64, length: u64) -> Outcome {
    if is_watched(start, length) { send_numbers(kind, start, length, 0) } else { Ok(()) }
}

#[inline(always)]
pub fn moved(from: u64, to: u64, length: u64) -> Outcome {
    if !is_watched(from, 1) {
        return Ok(());
    }
    watch(to, length);
    send_numbers(message::REMAP, to, length, from)
}
