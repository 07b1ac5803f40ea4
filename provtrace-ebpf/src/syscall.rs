//! The entry and return of every system call. For a process outside the tree nothing more is done.

use provtrace_common::calls::{COMPAT, NATIVE, ROWS, kind};
use provtrace_common::layout::Field;
use provtrace_common::wire::{loss, message};

use crate::copies::{Point, is_first_at};
use crate::emit::{Outcome, account};
use crate::file::{Direction, allows, by_descriptor};
use crate::kernel::{Address, current_task, current_thread, load_user, opaque};
use crate::mapping::PROT_WRITE;
use crate::maps::setting;
use crate::request::Request;
use crate::tree::is_traced;
use crate::{enrolment, file, mapping, mounts, socket, transfer};

const AF_UNIX: u8 = 1;
const EPIPE: i64 = 32;
const EINPROGRESS: i64 = 115;
const FICLONE: u32 = 0x4004_9409;
const FICLONERANGE: u32 = 0x4020_940d;

/// The last row of each part of the table stands for every call beyond it.
#[inline(always)]
fn request(registers: Address, number: u32) -> Request {
    let is_compat = current_task().get::<u32>(Field::ThreadMode) & setting!(compat_mask) != 0;
    let row = (opaque(number.into()) as usize).min(ROWS - 1);
    Request { arguments: registers, row: if is_compat { COMPAT + row } else { NATIVE + row } }
}

#[inline(always)]
pub fn called(registers: u64, number: u64) -> i32 {
    if !is_first_at(Point::Call) || !is_traced() {
        return 0;
    }
    let number = number as u32;
    account(number.into(), begin(request(Address(registers), number)))
}

#[inline(always)]
pub fn returned(registers: u64, result: u64) -> i32 {
    let (registers, result) = (Address(registers), result as i64);
    if !is_first_at(Point::Return) {
        return 0;
    } else if !is_traced() {
        return if enrolment::is_asked(registers, result) { account(0, enrolment::enrol()) } else { 0 };
    }
    // A return from a signal handler leaves no number.
    let Ok(number) = u32::try_from(registers.get::<i32>(Field::CallNumber)) else { return 0 };
    account(number.into(), end(request(registers, number), result))
}

/// Writes are reported here, so that they come before any read of what they wrote.
#[inline(always)]
fn begin(request: Request) -> Outcome {
    let call = request.call();
    if call.kind == kind::RENAME {
        return request.send_early_bases(current_thread());
    } else if call.kind == kind::IGNORED || call.kind > kind::LAST_AT_ENTRY {
        return Ok(());
    }
    transfer::finish(true)?;
    let file = by_descriptor(request.descriptor(call.fd));
    match call.kind {
        kind::WRITE | kind::READ_OR_WRITE => match request.argument(call.size, u64::MAX) {
            0 => Ok(()),
            bytes => transfer::write(file, bytes),
        },
        kind::COPY => transfer::copy(file, by_descriptor(request.descriptor(call.fd2))),
        kind::IOCTL => match (request.flags(), request.argument(call.path, 0)) {
            (FICLONE, source) => transfer::copy(by_descriptor(source as i32), file),
            (FICLONERANGE, range) => transfer::copy(by_descriptor(load_user(range).ok_or(loss::UNDECODED_CALL)?), file),
            _ => Ok(()),
        },
        kind::TRUNCATE if allows(file, Direction::Out) => request.truncate(file),
        kind::ALLOCATE => request.allocate(file),
        _ => Ok(()),
    }
}

#[inline(always)]
fn end(request: Request, result: i64) -> Outcome {
    let call = request.call();
    let subject = || by_descriptor(request.descriptor(call.fd));
    let target = || by_descriptor(request.descriptor(call.fd2));
    match call.kind {
        kind::IGNORED => return Ok(()),
        // A copy is reported again below in any case.
        kind::WRITE | kind::IOCTL | kind::TRUNCATE | kind::ALLOCATE if result >= 0 && transfer::is_late() => {
            return transfer::write(subject(), 0);
        }
        kind::WRITE..=kind::LAST_AT_ENTRY => transfer::finish(result > 0 || (result == 0 && call.kind != kind::WRITE))?,
        _ => {}
    }
    if result < 0 {
        return match (call.kind, -result) {
            (kind::WRITE | kind::READ_OR_WRITE, EPIPE) => transfer::touch(message::BROKEN_PIPE, 0, subject()),
            (kind::COPY, EPIPE) => transfer::touch(message::BROKEN_PIPE, 0, target()),
            (kind::CONNECT, EINPROGRESS) => socket::connected(subject()),
            _ => Ok(()),
        };
    }
    let result = result as u64;
    let (address, size) = (|| request.argument(call.path, 0), || request.argument(call.size, 0));
    match call.kind {
        kind::READ => transfer::read(subject(), result),
        kind::READ_OR_WRITE if !allows(subject(), Direction::Out) => transfer::read(subject(), result),
        // While it waited on a pipe, more may have been written there.
        kind::COPY => transfer::copy(subject(), target()).and_then(|()| transfer::finish(true)),
        kind::OPEN | kind::OPEN_HOW => {
            let flags = match call.kind {
                kind::OPEN => request.flags(),
                _ => load_user(request.argument(call.path2, 0)).ok_or(loss::UNDECODED_CALL)?,
            };
            file::opened(by_descriptor(result as i32), flags)
        }
        kind::LIST => transfer::touch(message::LIST, 0, subject()),
        kind::METADATA => transfer::touch(message::METADATA, 0, subject()),
        kind::MAP => mapping::mapped(
            request.descriptor(call.fd),
            result,
            size(),
            request.argument(call.path2, 0),
            request.flags(),
        ),
        kind::PROTECT if u64::from(request.flags()) & PROT_WRITE != 0 => {
            mapping::changed(message::PROTECT, address(), size())
        }
        kind::UNMAP => mapping::changed(message::UNMAP, address(), size()),
        kind::REMAP => mapping::moved(address(), result, size()),
        kind::CONNECT => socket::connected(subject()),
        kind::ACCEPT => socket::accepted(by_descriptor(result as i32)),
        kind::SOCKET_PAIR => socket::connected(by_descriptor(load_user(address()).ok_or(loss::UNDECODED_CALL)?)),
        kind::NEW_NAMESPACE => {
            mounts::entered_namespace();
            Ok(())
        }
        kind::UNDECODED => Err(if request.row < COMPAT { loss::UNDECODED_CALL } else { loss::UNDECODED_COMPAT_CALL }),
        // Only a Unix socket with a path makes a file.
        kind::BIND if size() <= 2 || !matches!(load_user::<[u8; 3]>(address()), Some([AF_UNIX, 0, 1..=255])) => Ok(()),
        kind::FIRST_WITH_PATH.. => {
            request.send_paths(current_thread())?;
            request.report_path_call(current_thread())
        }
        _ => Ok(()),
    }
}
