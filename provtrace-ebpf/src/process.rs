//! Who is in the tree: fork, exec and exit.

use provtrace_common::Member;
use provtrace_common::layout::Field;
use provtrace_common::wire::{self, Text, loss, mark, message, part};

use crate::copies::{Point, is_first_at};
use crate::emit::{Code, Outcome, SENT, account, code, lent, outcome, send_numbers, send_text, send_with};
use crate::file::identify;
use crate::kernel::{Address, Memory, current_process, current_task, current_thread, now};
use crate::maps::state;
use crate::mounts::task_path;
use crate::names::{MORE, name, repeat};
use crate::operand::{AT_FDCWD, send_operand};
use crate::tree::{is_traced, member};
use crate::{file, mounts, tree, unfollowed};

const SIGNAL_GROUP_EXIT: u32 = 4;
/// `CAP_BPF`, `CAP_PERFMON` and `CAP_SYS_NICE`.
const RECORDERS_CAPABILITIES: u64 = 1 << 39 | 1 << 38 | 1 << 23;
const UPID_BYTES: u64 = 16;
/// Arguments and the environment are sent in pieces; `names::repeat` allows 64 of them, or 256 KB.
const PIECE: usize = 4096;
const SMALL_PIECE: usize = 256;

/// A task's pid as the recorder's namespace numbers it.
#[inline(always)]
pub fn visible_pid(task: Address) -> u64 {
    let level = state().map_or(0, |state| state.pid_level);
    task.follow(Field::TaskPid).at(Field::PidNumbers).plus(u64::from(level) * UPID_BYTES).load::<u32>().into()
}

#[inline(always)]
pub fn forked(task: u64) -> i32 {
    let task = Address(task);
    let child: u32 = task.get(Field::TaskTgid);
    if !is_first_at(Point::Fork) || child == current_process() {
        return 0;
    }
    unfollowed::forked(current_process(), child);
    let Some(parent) = member().filter(|_| is_traced()) else {
        // If the kernel skipped a member's exit, an outsider that gets its pid must still not be traced.
        if tree::awaits_exit(child) {
            tree::leave(child);
        }
        return 0;
    };
    if task.follow(Field::TaskNamespaces) != current_task().follow(Field::TaskNamespaces) {
        mounts::entered_namespace();
    }
    let forked = tree::join(child, Member { born: now(), ..*parent })
        .and_then(|()| send_numbers(message::FORK, child.into(), visible_pid(task), 0));
    account(0, forked)
}

#[inline(always)]
pub fn exited() -> i32 {
    let (process, task) = (current_process(), current_task());
    if !is_first_at(Point::Exit) || !(tree::awaits_exit(process) || unfollowed::contains(process)) {
        return 0;
    }
    let group = task.follow(Field::TaskSignal);
    if group.get::<u32>(Field::SignalLive) != 0 {
        return 0;
    }
    // Several threads may each find that none is left; only one can remove the entry.
    if tree::leave(process) {
        let exits_together = group.get::<u32>(Field::SignalFlags) & SIGNAL_GROUP_EXIT != 0;
        let status: u32 = if exits_together { group.get(Field::SignalExitCode) } else { task.get(Field::TaskExitCode) };
        account(0, send_numbers(message::EXIT, status.into(), 0, 0));
    }
    account(0, unfollowed::exited(process))
}

#[inline(always)]
pub fn loaded(program: u64) -> i32 {
    let (true, Some(member)) = (is_first_at(Point::Exec) && is_traced(), member()) else { return 0 };
    // A new program repeats nothing that the old one did.
    let at = now();
    *member = Member { born: at, inputs: at, mapped_from: 0, mapped_to: 0 };
    account(0, execed(Address(program)));
    if !has_gained_privilege() {
        return 0;
    }
    tree::look_away(current_process());
    account(0, unfollowed::begin(current_process(), visible_pid(current_task())))
}

/// A record is its user's, and must not show them what a set-id program does. Privilege within a user namespace of
/// the tree's own making is no gain.
#[inline(always)]
fn has_gained_privilege() -> bool {
    let Some(state) = state() else { return false };
    let credentials = current_task().follow(Field::TaskCredentials);
    let (id, namespace) = (|field| credentials.get::<u32>(field), credentials.get(Field::UserNamespace));
    if state.user_namespace == 0 {
        (state.user_namespace, state.user) = (namespace, id(Field::UserId).into());
    }
    let ids = (id(Field::UserId) ^ id(Field::EffectiveUserId)) | (id(Field::GroupId) ^ id(Field::EffectiveGroupId));
    let has_capabilities = namespace == state.user_namespace && can_see_more(credentials);
    state.user != 0 && (ids != 0 || has_capabilities)
}

/// Whether it has capabilities beyond provtrace's own. Those open no file, and the hook of a binary that was granted
/// them must be followed.
#[inline(always)]
pub fn can_see_more(credentials: Address) -> bool {
    credentials.get::<u64>(Field::Capabilities) & !RECORDERS_CAPABILITIES != 0
}

#[inline(always)]
fn execed(loaded: Address) -> Outcome {
    let (memory, tag) = (current_task().follow(Field::TaskMemory), current_thread());
    let mut marks = 0;
    let named: u64 = loaded.get(Field::ExecFilename);
    if named != loaded.get(Field::ExecInterpreter) {
        send_operand(tag, part::PATH, mounts::table()?, AT_FDCWD, named)?;
        marks |= mark::SCRIPT;
    }
    if !send_block(part::ARGUMENTS, memory.get(Field::MemoryArgStart), memory.get(Field::MemoryArgEnd))? {
        marks |= mark::CUT;
    }
    // The recorder keeps a few named variables and drops the rest.
    send_block(part::ENVIRONMENT, memory.get(Field::MemoryEnvStart), memory.get(Field::MemoryEnvEnd))?;
    let exe = memory.follow(Field::MemoryExe);
    file::held(exe)?;
    let cwd = name(task_path(Field::FsCwd).follow(Field::PathDentry))?.id;
    send_with(message::EXEC, marks, now(), |exec: &mut wire::Exec| {
        (exec.tag, exec.cwd) = (tag, cwd);
        identify(exe.follow(Field::FileInode), &mut exec.exe);
        Ok(())
    })
}

#[repr(C)]
pub struct Block {
    part: u64,
    next: u64,
    end: u64,
    marks: u64,
}

/// Sends a range of the process's memory, and tells whether all of it went.
#[inline(always)]
fn send_block(part: u64, start: u64, end: u64) -> Outcome<bool> {
    let mut block = Block { part, next: start, end, marks: 0 };
    match repeat(|| send_piece(&raw mut block)) {
        MORE | loss::UNREADABLE_NAME => Ok(false),
        code => outcome(code).map(|()| true),
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn send_piece(block: *mut Block) -> Code {
    #[inline(always)]
    fn send_up_to<const N: usize>(block: &mut Block) -> Outcome {
        let (body, left) = (Text { tag: current_thread(), part: block.part }, block.end.wrapping_sub(block.next));
        let copy = |to: &mut [u8; N]| Memory::User.copy(to, block.next, left).ok_or(loss::UNREADABLE_NAME);
        send_text(message::TEXT, block.marks as u16, || body, copy)?;
        (block.next, block.marks) = (block.next + N as u64, mark::CONTINUES.into());
        Ok(())
    }
    let block = lent!(block);
    let is_small = block.end.wrapping_sub(block.next) <= SMALL_PIECE as u64;
    match code(|| if is_small { send_up_to::<SMALL_PIECE>(block) } else { send_up_to::<PIECE>(block) }) {
        SENT if block.next < block.end => MORE,
        code => code,
    }
}
