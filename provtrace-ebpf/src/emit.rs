//! Sending messages, and owning up to those that could not be sent.

use core::intrinsics::{AtomicOrdering, atomic_xadd};

use provtrace_common::wire::{Head, Numbers, loss, message};

use crate::kernel::{current_process, now};
use crate::maps::{EVENTS, state};

/// `SENT`, or one of `wire::loss`: the form in which an outcome crosses a global function.
pub type Code = u64;
pub const SENT: Code = 0;

/// An event is sent whole or counted as lost once, however many messages it takes.
pub type Outcome<T = ()> = Result<T, Code>;

#[inline(always)]
pub fn outcome(code: Code) -> Outcome {
    if code == SENT { Ok(()) } else { Err(code) }
}

#[inline(always)]
pub fn code(steps: impl FnOnce() -> Outcome) -> Code {
    steps().err().unwrap_or(SENT)
}

#[repr(C)]
struct Message<Body> {
    head: Head,
    body: Body,
}

#[repr(C)]
struct WithText<Body, const N: usize> {
    body: Body,
    length: u64,
    text: [u8; N],
}

/// Sends a message whose body `fill` writes in place, unless that fails.
#[inline(always)]
pub fn send_with<Body: 'static>(kind: u16, marks: u16, at: u64, fill: impl FnOnce(&mut Body) -> Outcome) -> Outcome {
    send_headed(|| Head { kind, marks, process: current_process(), at }, fill)
}

#[inline(always)]
pub fn send_headed<Body: 'static>(head: impl FnOnce() -> Head, fill: impl FnOnce(&mut Body) -> Outcome) -> Outcome {
    let mut entry = EVENTS.reserve::<Message<Body>>(0).ok_or(loss::RING_FULL)?;
    // SAFETY: messages are plain integers, for which the ring's old bytes are valid values.
    let message = unsafe { entry.assume_init_mut() };
    message.head = head();
    match fill(&mut message.body) {
        Ok(()) => entry.submit(0),
        Err(code) => {
            entry.discard(0);
            return Err(code);
        }
    }
    Ok(())
}

#[inline(always)]
pub fn send<Body: 'static>(kind: u16, marks: u16, at: u64, body: Body) -> Outcome {
    send_with(kind, marks, at, |place| {
        *place = body;
        Ok(())
    })
}

/// Sends a message with room for `N` bytes of text, which `copy` writes and counts.
#[inline(always)]
pub fn send_text<Body: 'static, const N: usize>(
    kind: u16,
    marks: u16,
    body: impl FnOnce() -> Body,
    copy: impl FnOnce(&mut [u8; N]) -> Outcome<u64>,
) -> Outcome {
    send_with(kind, marks, now(), |place: &mut WithText<Body, N>| {
        place.body = body();
        place.length = copy(&mut place.text)?;
        Ok(())
    })
}

#[inline(always)]
pub fn send_numbers(kind: u16, first: u64, second: u64, third: u64) -> Outcome {
    outcome(emit_numbers(kind.into(), first, second, third))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn emit_numbers(kind: u64, first: u64, second: u64, third: u64) -> Code {
    code(|| send(kind as u16, 0, now(), Numbers { first, second, third }))
}

/// Ends a program: if its event was lost, says why. `number` is the call's or the operation's.
#[inline(always)]
pub fn account(number: u64, outcome: Outcome) -> i32 {
    let Err(cause) = outcome else { return 0 };
    if (cause == loss::RING_FULL || send_numbers(message::LOSS, cause, number, 0).is_err())
        && let Some(state) = state()
    {
        state.last_dropped_at = now();
        // SAFETY: an aligned word of a map.
        unsafe { atomic_xadd::<u64, u64, { AtomicOrdering::Relaxed }>(&raw mut state.dropped, 1) };
    }
    0
}

/// Inside a global function, the value behind a pointer argument. The verifier insists on the check for null.
macro_rules! lent {
    ($pointer:ident) => {
        // SAFETY: callers pass a local of their own, and the verifier holds them to it.
        match unsafe { $pointer.as_mut() } {
            Some(value) => value,
            None => return $crate::emit::SENT,
        }
    };
}
pub(crate) use lent;
