//! Names, from the dentry cache.
//!
//! A name's id is the sum of a hash of each dentry from it up to the top of its file system. So one cheap walk
//! tells whether the recorder already knows a whole path, and a parent's id follows by subtraction.

use provtrace_common::layout::Field;
use provtrace_common::wire::{self, loss, message};

use crate::cells::Cells;
use crate::emit::{Code, Outcome, SENT, code, lent, send_text, send_with};
use crate::file::identify;
use crate::kernel::{Address, Memory, now};
use crate::maps::hash;

/// Loops are nested, since the verifier follows every round. Together they allow a depth of 4,096.
const ROUNDS: usize = 64;

/// Ids are multiples of this, which leaves their low bits for a `Named` to report with.
const ID_STEP: u64 = 32;
const NEW_FILE_SYSTEM: u64 = ID_STEP / 2;

/// What a step of a walk returns, beside a `Code`.
pub const MORE: Code = u64::MAX;
const REACHED_TOP: Code = u64::MAX - 1;

#[derive(Clone, Copy)]
pub struct Named {
    pub id: u64,
    /// The walk came upon a file system that the recorder may not be able to place.
    pub new_file_system: bool,
}

/// Makes a dentry's path known to the recorder.
#[inline(always)]
pub fn name(dentry: Address) -> Outcome<Named> {
    match name_dentry(dentry.0) {
        cause @ ..ID_STEP => Err(cause),
        id => Ok(Named { id: id & !(ID_STEP - 1), new_file_system: id & NEW_FILE_SYSTEM != 0 }),
    }
}

#[repr(C)]
pub struct Walk {
    dentry: u64,
    id: u64,
}

/// A dentry's parent, and its share of an id. The top of a file system is its own parent.
#[inline(always)]
fn link(dentry: Address) -> (Address, u64) {
    // Each rename changes this, so an id under which a torn name was sent never comes up again.
    let sequence: u32 = dentry.get(Field::DentrySequence);
    let parent = dentry.follow(Field::DentryParent);
    let name = if parent == dentry { top_identity(dentry.0) } else { dentry.get(Field::DentryHashAndLength) };
    (parent, hash([dentry.0, parent.0 ^ u64::from(sequence), name]) & !(ID_STEP - 1))
}

/// Tells a file system from an earlier one whose top had the same address.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn top_identity(dentry: u64) -> u64 {
    let inode = Address(dentry).follow(Field::DentryInode);
    let device: u32 = inode.follow(Field::InodeSuper).get(Field::SuperDevice);
    u64::from(device) << 32 | u64::from(inode.get::<u32>(Field::InodeGeneration))
}

#[inline(always)]
pub fn repeat(mut step: impl FnMut() -> Code) -> Code {
    for _ in 0..ROUNDS {
        let code = step();
        if code != MORE {
            return code;
        }
    }
    MORE
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn name_dentry(dentry: u64) -> u64 {
    let mut walk = Walk { dentry, id: 0 };
    if repeat(|| sum_links(&raw mut walk)) == MORE {
        return loss::PATH_TOO_DEEP;
    }
    let id = walk.id;
    if Cells::Names.has(id) {
        return id;
    }
    walk.dentry = dentry;
    let found = match repeat(|| send_links(&raw mut walk)) {
        SENT => 0,
        REACHED_TOP => NEW_FILE_SYSTEM,
        MORE => return loss::PATH_TOO_DEEP,
        cause => return cause,
    };
    // Anything left over means that a rename came between the two walks: the path is usable once, but not again.
    if walk.id == 0 {
        Cells::Names.add(id);
    }
    id | found
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn sum_links(walk: *mut Walk) -> Code {
    let walk = lent!(walk);
    repeat(|| sum_link(walk))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn sum_link(walk: *mut Walk) -> Code {
    let walk = lent!(walk);
    let (parent, share) = link(Address(walk.dentry));
    walk.id = walk.id.wrapping_add(share);
    if core::mem::replace(&mut walk.dentry, parent.0) == parent.0 { SENT } else { MORE }
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn send_links(walk: *mut Walk) -> Code {
    let walk = lent!(walk);
    repeat(|| send_link(walk))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn send_link(walk: *mut Walk) -> Code {
    let walk = lent!(walk);
    let (dentry, id) = (Address(walk.dentry), walk.id);
    if Cells::Names.has(id) {
        walk.id = 0;
        return SENT;
    }
    let (parent, share) = link(dentry);
    *walk = Walk { dentry: parent.0, id: id.wrapping_sub(share) };
    let (sent, next) = if parent == dentry {
        (send_top(dentry.0, id), REACHED_TOP)
    } else {
        (code(|| send_name(message::NAME, 0, dentry, || wire::Name { id, parent: walk.id })), MORE)
    };
    if sent == SENT { next } else { sent }
}

#[inline(always)]
fn send_top(dentry: u64, id: u64) -> Code {
    code(|| {
        send_with(message::ROOT, 0, now(), |root: &mut wire::Root| {
            let inode = Address(dentry).follow(Field::DentryInode);
            (root.id, root.magic) = (id, inode.follow(Field::InodeSuper).get(Field::SuperMagic));
            identify(inode, &mut root.object);
            Ok(())
        })
    })
}

/// Sends a message that ends in a dentry's own name. Most names are short, and get a short message.
#[inline(always)]
pub fn send_name<Body: 'static>(kind: u16, marks: u16, dentry: Address, body: impl FnOnce() -> Body) -> Outcome {
    #[inline(always)]
    fn copy<const N: usize>(to: &mut [u8; N], dentry: Address) -> Outcome<u64> {
        Memory::Kernel.copy_string(to, dentry.get(Field::DentryName)).ok_or(loss::UNREADABLE_NAME)
    }
    // File systems that count a name's length in characters allow 255 of up to four bytes each.
    match dentry.get::<u64>(Field::DentryHashAndLength) >> 32 {
        ..48 => send_text::<_, 48>(kind, marks, body, |to| copy(to, dentry)),
        _ => send_text::<_, 1024>(kind, marks, body, |to| copy(to, dentry)),
    }
}
