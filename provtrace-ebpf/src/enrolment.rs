//! The tree's first process: the one that presents the ticket, or an ancestor of that one.

use provtrace_common::layout::Field;
use provtrace_common::wire::{self, Head, message};
use provtrace_common::{ENROL_CALL_FAILS, Member};

use crate::emit::{Outcome, send_headed};
use crate::kernel::{Address, current_task, now};
use crate::maps::{ancestry, setting, state};
use crate::mounts::{place, task_path};
use crate::process::{can_see_more, visible_pid};
use crate::{mounts, tree};

/// Shells and sudo lie between a recorder and its client.
const MOST_GENERATIONS: usize = 16;

/// Whether an outsider's call is the one that the recorder or its child makes to enrol. The cheapest test comes first.
#[inline(always)]
pub fn is_asked(registers: Address, result: i64) -> bool {
    result == ENROL_CALL_FAILS
        && state().is_some_and(|state| state.enrolled == 0)
        && registers.get::<u64>(Field::FirstArgument) == setting!(ticket)
}

#[inline(always)]
pub fn enrol() -> Outcome {
    let Some(state) = state() else { return Ok(()) };
    state.pid_level = current_task().follow(Field::TaskPid).get(Field::PidLevel);
    let is_attaching = ancestry!(pid) != 0;
    let task = if is_attaching { Address(find_ancestor(state.pid_level.into())) } else { current_task() };
    if task.is_null() || (is_attaching && has_our_rights(task.0) == 0) {
        return Ok(());
    }
    let (table, root) = (mounts::table()?, place(task_path(Field::FsRoot))?);
    let (process, at) = (task.get(Field::TaskTgid), now());
    send_headed(
        || Head { kind: message::START, marks: 0, process, at },
        |start| {
            *start = wire::Start { pid: visible_pid(task), table, root };
            Ok(())
        },
    )?;
    tree::join(process, Member { born: at, inputs: at, mapped_from: 0, mapped_to: 0 })?;
    // It may have gained privilege meanwhile. From here on, its `exec` would be seen.
    if is_attaching && has_our_rights(task.0) == 0 {
        tree::leave(process);
    } else {
        state.enrolled = 1;
    }
    Ok(())
}

/// The first thread of the ancestor that the recorder named, or null. `level` is that of the recorder's pid namespace.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn find_ancestor(level: u64) -> u64 {
    let mut task = current_task();
    for _ in (0..MOST_GENERATIONS).take_while(|_| ancestry!(pid) != 0) {
        task = Address(Address(task.plus(ancestry!(parent)).load()).plus(ancestry!(leader)).load());
        if u64::from(task.follow(Field::TaskPid).get::<u32>(Field::PidLevel)) < level {
            break;
        } else if visible_pid(task) == ancestry!(pid) {
            return task.0;
        }
    }
    0
}

/// Whether every id of a task is the recorder's effective one, which is its user's, and it can do no more than they.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn has_our_rights(task: u64) -> u64 {
    if ancestry!(pid) == 0 {
        return 0;
    }
    let (ours, theirs) = (current_task().follow(Field::TaskCredentials), Address(task).follow(Field::TaskCredentials));
    let are_ours = |real, effective, saved| {
        let id: u32 = ours.get(effective);
        theirs.get::<u32>(real) == id && theirs.get::<u32>(effective) == id && theirs.plus(saved).load::<u32>() == id
    };
    let is_same = are_ours(Field::UserId, Field::EffectiveUserId, ancestry!(saved_user))
        && are_ours(Field::GroupId, Field::EffectiveGroupId, ancestry!(saved_group))
        && theirs.follow(Field::UserNamespace) == ours.follow(Field::UserNamespace);
    (is_same && (ours.get::<u32>(Field::EffectiveUserId) == 0 || !can_see_more(theirs))).into()
}
