//! Blanks in the probes' code, which the recorder fills in before the kernel sees it.
//!
//! Each is the operand of a `mov` or an `add`. That spares the verifier, and every run, a read from a map.

use crate::layout::Field;

/// `mov` and `add` of a constant, in 64 and in 32 bits.
pub const OPCODES: [u8; 4] = [0xb7, 0xb4, 0x07, 0x04];
/// No other operand in the probes has these upper bits.
const MARK: u32 = 0x7ca6_0000;

/// The BTF id of a kernel structure that begins with an integer of eight bytes.
pub const CAST_TYPE: u32 = MARK;
/// How many copies of the program are attached, and this one's place among them, from zero.
pub const COPIES: u32 = MARK + 1;
pub const COPY: u32 = MARK + 2;
/// The offset in a task of the pointer to its program's context, and from there that of the cookie.
pub const RUN_CONTEXT: u32 = MARK + 0x8000;
pub const COOKIE: u32 = MARK + 0x8001;
const OFFSETS: u32 = MARK + 3;

pub const fn offset(field: Field) -> u32 {
    OFFSETS + field as u32
}

/// The place in a `Layout` of the offset that an operand stands for.
pub fn layout_index(operand: u32) -> Option<usize> {
    Some(operand.checked_sub(OFFSETS)? as usize).filter(|&index| index < Field::ALL.len())
}
