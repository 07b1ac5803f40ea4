//! Mount tables, and moving through them as the kernel does.

use foldhash::HashMap;

use super::{EntryId, Names};
use crate::record::{NameId, Place};

/// An entry as seen through one mount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Spot {
    pub mount: u32,
    pub entry: EntryId,
}

#[derive(Clone, Copy)]
pub(super) struct Mount {
    pub id: u32,
    pub root: EntryId,
    pub point: Option<Spot>,
}

#[derive(Default)]
pub(super) struct Table {
    /// Parents first.
    pub mounts: Vec<Mount>,
    by_id: HashMap<u32, usize>,
    by_point: HashMap<Spot, usize>,
}

impl Names {
    pub(super) fn spot(&mut self, place: Place) -> Option<Spot> {
        Some(Spot { mount: place.mount, entry: self.entry(place.name)? })
    }

    pub(super) fn add_mount(&mut self, table: u64, id: u32, root: NameId, point: Place) {
        let (Some(root), point) = (self.entry(root), self.spot(point)) else { return };
        let table = self.tables.entry(table).or_default();
        if table.by_id.contains_key(&id) {
            return;
        }
        table.by_id.insert(id, table.mounts.len());
        if let Some(point) = point {
            table.by_point.insert(point, table.mounts.len());
            self.first_mounted_on.entry(root).or_insert(point.entry);
        }
        table.mounts.push(Mount { id, root, point });
    }

    /// The top of whatever is mounted on a spot, else the spot.
    pub(super) fn descend(&self, table: u64, spot: Spot) -> Spot {
        let Some(table) = self.tables.get(&table) else { return spot };
        let over = |spot: &Spot| {
            table.by_point.get(spot).map(|&at| Spot { mount: table.mounts[at].id, entry: table.mounts[at].root })
        };
        std::iter::successors(Some(spot), over).take(table.mounts.len() + 1).last().unwrap_or(spot)
    }

    /// Where `..` leads.
    pub(super) fn ascend(&self, table: u64, root: Spot, from: Spot) -> Spot {
        let mut spot = from;
        if let Some(table) = self.tables.get(&table) {
            for _ in 0..table.mounts.len() {
                match table.by_id.get(&spot.mount).map(|&at| table.mounts[at]) {
                    Some(mount) if spot != root && mount.root == spot.entry => match mount.point {
                        Some(point) => spot = point,
                        None => return from,
                    },
                    _ => break,
                }
            }
        }
        match self.parent(spot.entry) {
            Some(entry) if spot != root => self.descend(table, Spot { entry, ..spot }),
            _ => from,
        }
    }
}
