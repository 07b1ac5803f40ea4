//! Mount tables. A path that a call took as a string means something only beside one.

use provtrace_common::layout::Field;
use provtrace_common::wire::{self, Place, loss, message};

use crate::cells::Cells;
use crate::emit::{Code, Outcome, SENT, code, lent, outcome, send_with};
use crate::kernel::{Address, current_task, now};
use crate::maps::{hash, state};
use crate::names::{MORE, name, repeat};

#[repr(C)]
pub struct Tour {
    table: u64,
    top: u64,
    mount: u64,
    /// The mount's children have been visited.
    returning: u64,
}

/// The `struct path` of the current task's root or working folder.
#[inline(always)]
pub fn task_path(which: Field) -> Address {
    current_task().follow(Field::TaskFs).at(which)
}

#[inline(always)]
fn mount_of(path: Address) -> Address {
    path.follow(Field::PathMount).container(Field::MountVfs)
}

#[inline(always)]
fn mount_id(mount: Address) -> u64 {
    hash([mount.0]) >> 32
}

/// Names a `struct path`.
#[inline(always)]
pub fn place(path: Address) -> Outcome<Place> {
    Ok(Place { name: name(path.follow(Field::PathDentry))?.id, mount: mount_id(mount_of(path)) })
}

/// Makes the mounts under the current task's root known to the recorder, and gives the table's id.
#[inline(always)]
pub fn table() -> Outcome<u64> {
    let top = mount_of(task_path(Field::FsRoot));
    let table = table_id(top.0);
    if !Cells::Names.has(table) {
        let mut tour = Tour { table, top: top.0, mount: top.0, returning: 0 };
        match repeat(|| visit_mounts(&raw mut tour)) {
            MORE => return Err(loss::TOO_MANY_MOUNTS),
            code => outcome(code)?,
        }
        Cells::Names.add(table);
    }
    Ok(table)
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn table_id(top: u64) -> u64 {
    let namespace = current_task().follow(Field::TaskNamespaces).follow(Field::NamespacesMount);
    // Each change gives a namespace a number that no other has had, but a fresh copy starts from zero.
    let change: u64 = namespace.get(Field::MountNamespaceEvent);
    let epoch = if change == 0 { state().map_or(0, |state| state.namespace_epoch) } else { 0 };
    hash([top, change, epoch])
}

#[inline(always)]
pub fn entered_namespace() {
    if let Some(state) = state() {
        state.namespace_epoch = now();
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn visit_mounts(tour: *mut Tour) -> Code {
    let tour = lent!(tour);
    repeat(|| visit_mount(tour))
}

/// One step of a walk through the mount tree, parents first.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn visit_mount(tour: *mut Tour) -> Code {
    let tour = lent!(tour);
    let mount = Address(tour.mount);
    if tour.returning == 0 {
        let sent = code(|| send_mount(tour));
        if sent != SENT {
            return sent;
        }
        let first_child = mount.follow(Field::MountChildren);
        if first_child != mount.at(Field::MountChildren) {
            tour.mount = first_child.container(Field::MountSibling).0;
            return MORE;
        }
    }
    if tour.mount == tour.top {
        return SENT;
    }
    let (parent, next) = (mount.follow(Field::MountParent), mount.follow(Field::MountSibling));
    let is_last = next == parent.at(Field::MountChildren);
    tour.mount = if is_last { parent.0 } else { next.container(Field::MountSibling).0 };
    tour.returning = is_last.into();
    MORE
}

#[inline(always)]
fn send_mount(tour: &Tour) -> Outcome {
    let mount = Address(tour.mount);
    let root = name(mount.follow(Field::MountRoot))?.id;
    let point = if tour.mount == tour.top { 0 } else { name(mount.follow(Field::MountPoint))?.id };
    send_with(message::MOUNT, 0, now(), |row: &mut wire::Mount| {
        (row.table, row.id, row.root, row.point.name) = (tour.table, mount_id(mount), root, point);
        row.point.mount = mount_id(mount.follow(Field::MountParent));
        Ok(())
    })
}
