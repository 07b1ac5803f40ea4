//! Paths that calls take as strings: the text, and the folder where it starts. The recorder resolves the rest.

use provtrace_common::layout::Field;
use provtrace_common::wire::{Anchor, Text, loss, mark, message};

use crate::emit::{Code, Outcome, code, outcome, send_text, send_with};
use crate::file::{by_descriptor, identify};
use crate::kernel::{Address, Memory, now};
use crate::mounts::{place, task_path};

pub const AT_FDCWD: i32 = -100;
const PATH_MAX: usize = 4096;
const SHORT_PATH: usize = 192;

/// Sends the string at `text`, which may be null, as relative to the descriptor `fd`.
#[inline(always)]
pub fn send_operand(tag: u64, part: u64, table: u64, fd: i32, text: u64) -> Outcome {
    let start = find_start(text);
    let (fd, marks) = if start == 0 { (fd, 0) } else { ((start >> 8) as i32, mark::UNDER_DESCRIPTOR) };
    outcome(send_string(tag, part, text + (start & 0xff), marks.into()))?;
    send_base(tag, part, table, fd)
}

#[inline(always)]
pub fn send_base(tag: u64, part: u64, table: u64, fd: i32) -> Outcome {
    // An absolute path ignores the descriptor, which may then be anything.
    let base = match by_descriptor(fd) {
        file if fd != AT_FDCWD && !file.is_null() => file.at(Field::FilePath),
        _ if fd == AT_FDCWD => task_path(Field::FsCwd),
        _ => Address::NULL,
    };
    outcome(send_anchor(tag, part, table, base.0))
}

/// If the text begins with a descriptor's name, gives the descriptor above the low byte and the name's length in it.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn find_start(text: u64) -> u64 {
    let mut start = [0_u64; 4];
    Memory::of(text).copy_string::<32>(bytemuck::cast_mut(&mut start), text);

    /// The eight bytes after a prefix, and its length. Whole words are compared, which the verifier checks faster.
    #[inline(always)]
    fn after<const N: usize>(text: &[u64; 4], prefix: &[u8; N]) -> Option<(u64, u64)> {
        let word = |at: usize| match at % 8 * 8 {
            0 => text[at / 8],
            bits => text[at / 8] >> bits | text[at / 8 + 1] << (64 - bits),
        };
        let differs = |at: usize| word(at) ^ u64::from_le_bytes(core::array::from_fn(|index| prefix[at + index]));
        (differs(0) | differs(N / 2 - 4) | differs(N - 8) == 0).then(|| (word(N), N as u64))
    }
    let found = after(&start, b"/proc/self/fd/")
        .or_else(|| after(&start, b"/dev/fd/"))
        .or_else(|| after(&start, b"/proc/thread-self/fd/"));
    let Some((mut digits, mut length)) = found else { return 0 };
    let mut fd = 0;
    for _ in 0..8 {
        let digit = (digits & 0xff).wrapping_sub(b'0'.into());
        if digit > 9 {
            break;
        }
        (fd, digits, length) = (fd * 10 + digit, digits >> 8, length + 1);
    }
    fd << 8 | length
}

#[inline(always)]
pub fn send_plain_string(tag: u64, part: u64, text: u64) -> Outcome {
    outcome(send_string(tag, part, text, 0))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn send_string(tag: u64, part: u64, text: u64, marks: u64) -> Code {
    #[inline(always)]
    fn attempt<const N: usize>(body: Text, text: u64, marks: u16) -> Outcome {
        send_text::<_, N>(
            message::TEXT,
            marks,
            || body,
            |to| match Memory::of(text).copy_string(to, text) {
                _ if text == 0 => Ok(0),
                Some(length) if length < N as u64 - 1 || N == PATH_MAX => Ok(length),
                _ => Err(loss::UNREADABLE_NAME),
            },
        )
    }
    let (body, marks) = (Text { tag, part }, marks as u16);
    code(|| attempt::<SHORT_PATH>(body, text, marks).or_else(|_| attempt::<PATH_MAX>(body, text, marks)))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn send_anchor(tag: u64, part: u64, table: u64, base: u64) -> Code {
    let base = Address(base);
    code(|| {
        let root = place(task_path(Field::FsRoot))?;
        let from = if base.is_null() { Default::default() } else { place(base)? };
        send_with(message::ANCHOR, 0, now(), |anchor: &mut Anchor| {
            (anchor.text, anchor.table, anchor.root, anchor.base) = (Text { tag, part }, table, root, from);
            identify(base.follow(Field::PathDentry).follow(Field::DentryInode), &mut anchor.file);
            Ok(())
        })
    })
}
