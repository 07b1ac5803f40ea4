//! A system call or an io_uring operation: arguments in a block of memory, and a table row that says where.

use provtrace_common::calls::{COMPAT, Call, IMPLIED_SHIFT, NO_SLOT, RING, Slot, kind};
use provtrace_common::layout::Field;
use provtrace_common::wire::{mark, message, part};

use crate::emit::{Outcome, send_numbers};
use crate::kernel::Address;
use crate::operand::{AT_FDCWD, send_base, send_operand, send_plain_string};
use crate::{mounts, transfer};

const SOCKET_FAMILY_BYTES: u64 = 2;
const FALLOC_FL_KEEP_SIZE: u32 = 1;
const FALLOC_FL_UNSHARE_RANGE: u32 = 0x40;

/// `calls::NATIVE`, `COMPAT` or `RING` is the table's part, which also says how to read an argument.
#[derive(Clone, Copy)]
pub struct Request {
    pub arguments: Address,
    /// Within the table.
    pub row: usize,
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn read_argument(arguments: u64, row: u64, slot: u64, default: u64) -> u64 {
    if slot == NO_SLOT.into() {
        return default;
    }
    let value: u64 = Address(arguments).plus(slot * 4).load();
    let is_compat = (COMPAT..RING).contains(&(row as usize));
    if is_compat { value & u64::from(u32::MAX) } else { value }
}

impl Request {
    #[inline(always)]
    pub fn call(self) -> &'static Call {
        crate::maps::call(self.row)
    }

    #[inline(always)]
    pub fn argument(self, slot: Slot, default: u64) -> u64 {
        read_argument(self.arguments.0, self.row as u64, slot.into(), default)
    }

    #[inline(always)]
    pub fn descriptor(self, slot: Slot) -> i32 {
        self.argument(slot, AT_FDCWD as u64) as i32
    }

    #[inline(always)]
    pub fn flags(self) -> u32 {
        self.argument(self.call().flags, 0) as u32 | u32::from(self.call().implied) << IMPLIED_SHIFT
    }

    /// The address of a string argument. io_uring has copied its strings into the kernel.
    #[inline(always)]
    fn text(self, slot: Slot) -> u64 {
        let address = self.argument(slot, 0);
        match self.call().kind {
            _ if self.row >= RING => Address(address).get(Field::FilenameText),
            kind::BIND => address + SOCKET_FAMILY_BYTES,
            _ => address,
        }
    }

    #[inline(always)]
    fn empties(self) -> bool {
        self.argument(self.call().size, 0) | u64::from(self.flags()) == 0
    }

    #[inline(always)]
    pub fn truncate(self, file: Address) -> Outcome {
        transfer::touch(message::TRUNCATE, if self.empties() { mark::EMPTIED } else { 0 }, file)
    }

    #[inline(always)]
    pub fn allocate(self, file: Address) -> Outcome {
        let only_reserves = self.flags() & !FALLOC_FL_UNSHARE_RANGE == FALLOC_FL_KEEP_SIZE;
        if only_reserves { Ok(()) } else { transfer::write(file, 0) }
    }

    /// A rename may move the very folders that its paths start from, so they are named before it.
    #[inline(always)]
    pub fn send_early_bases(self, tag: u64) -> Outcome {
        send_base(tag, part::EARLY_BASE, 0, self.descriptor(self.call().fd))?;
        send_base(tag, part::SECOND_EARLY_BASE, 0, self.descriptor(self.call().fd2))
    }

    /// Sends the paths of a call that takes some, ahead of `report_path_call`.
    #[inline(always)]
    pub fn send_paths(self, tag: u64) -> Outcome {
        let table = mounts::table()?;
        send_operand(tag, part::PATH, table, self.descriptor(self.call().fd), self.text(self.call().path))?;
        let second = self.text(self.call().path2);
        match self.call().kind {
            kind::RENAME | kind::LINK => {
                send_operand(tag, part::SECOND_PATH, table, self.descriptor(self.call().fd2), second)
            }
            kind::SYMLINK => send_plain_string(tag, part::SECOND_PATH, second),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub fn report_path_call(self, tag: u64) -> Outcome {
        let kind = self.call().kind;
        let flags = if kind == kind::TRUNCATE_PATH { self.empties().into() } else { self.flags().into() };
        send_numbers(message::PATH_CALL, tag, kind.into(), flags)
    }
}
