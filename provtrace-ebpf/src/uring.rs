//! io_uring, by opcode. Its worker and polling threads belong to the submitting process (Linux 5.12).
//!
//! An operation's strings are freed before it completes, so they are sent as it is submitted.

use provtrace_common::calls::{RING, kind};
use provtrace_common::layout::Field;
use provtrace_common::wire::{Object, loss, message, object};

use crate::emit::{Outcome, account};
use crate::file::{Direction, by_descriptor, describe};
use crate::kernel::Address;
use crate::maps::{hash, setting};
use crate::request::Request;
use crate::tree::is_traced;
use crate::{file, socket, transfer};

const EPIPE: i32 = 32;
const SPLICE_F_FD_IN_FIXED: u32 = 1 << 31;

/// The operation's opcode and request, if it is the tree's.
#[inline(always)]
fn traced(operation: u64) -> Option<(u64, Request)> {
    if operation == 0 || !is_traced() {
        return None;
    }
    let opcode: u8 = Address(operation).get(Field::RequestOpcode);
    Some((opcode.into(), Request { arguments: Address(operation), row: RING + usize::from(opcode) }))
}

#[inline(always)]
pub fn took(operation: u64) -> i32 {
    let Some((opcode, request)) = traced(operation) else { return 0 };
    account(opcode, submitted(request))
}

#[inline(always)]
pub fn answered(operation: u64) -> i32 {
    let Some((opcode, request)) = traced(operation) else { return 0 };
    account(opcode, completed(request))
}

/// A completion that finds its queue full skips the tracepoint of the function above.
#[inline(always)]
pub fn overflowed() -> i32 {
    if is_traced() { account(0, Err(loss::RING_OVERFLOW)) } else { 0 }
}

#[inline(always)]
fn submitted(request: Request) -> Outcome {
    let (kind, flags) = (request.call().kind, request.arguments.get::<u32>(Field::RequestFlags));
    let unseen = setting!(ring_skips_completion) | if kind == kind::READ { setting!(ring_multishot) } else { 0 };
    match kind {
        kind::IGNORED => Ok(()),
        kind::UNDECODED => Err(loss::UNDECODED_RING_OPERATION),
        _ if flags & unseen != 0 => Err(loss::UNDECODED_RING_OPERATION),
        kind::FIRST_WITH_PATH.. => request.send_paths(hash([request.arguments.0])),
        // The reader of a pipe may be done before the write is seen to complete.
        kind::WRITE if flags & setting!(ring_fixed_file) == 0 => {
            let (file, mut target) = (by_descriptor(request.arguments.get(Field::RequestFd)), Object::default());
            describe(file, Direction::Out, &mut target);
            if target.kind == object::REGULAR { Ok(()) } else { transfer::write(file, 0) }
        }
        _ => Ok(()),
    }
}

#[inline(always)]
fn completed(request: Request) -> Outcome {
    let call = request.call();
    let (file, result) =
        (request.arguments.follow(Field::RequestFile), request.arguments.get::<i32>(Field::RequestResult));
    match call.kind {
        kind::WRITE if result == -EPIPE => transfer::touch(message::BROKEN_PIPE, 0, file),
        _ if result < 0 => Ok(()),
        kind::READ => transfer::read(file, result as u64),
        kind::WRITE if result > 0 => transfer::write(file, result as u64),
        kind::COPY if request.flags() & SPLICE_F_FD_IN_FIXED != 0 => Err(loss::UNDECODED_RING_OPERATION),
        kind::COPY => transfer::copy(by_descriptor(request.descriptor(call.fd)), file),
        kind::TRUNCATE => request.truncate(file),
        kind::ALLOCATE => request.allocate(file),
        kind::METADATA => transfer::touch(message::METADATA, 0, file),
        // `size` is the slot of a file that goes into the ring's own table, and so has no descriptor.
        kind::OPEN if request.argument(call.size, 0) as u32 != 0 => Err(loss::UNDECODED_RING_OPERATION),
        kind::OPEN => file::opened(by_descriptor(result), request.flags()),
        kind::CONNECT => socket::connected(file),
        kind::ACCEPT => socket::accepted(by_descriptor(result)),
        kind::FIRST_WITH_PATH.. => request.report_path_call(hash([request.arguments.0])),
        _ => Ok(()),
    }
}
