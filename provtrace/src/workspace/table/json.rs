//! A JSON array, or one JSON value a line.

use std::fmt;

use foldhash::HashSet;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{SAMPLE_ROWS, grid, keyed};
use crate::record::Table;

pub fn shape_of_array(text: &str) -> Option<Table> {
    shape(&serde_json::from_str::<Vec<&RawValue>>(text).ok()?)
}

pub fn shape_of_lines(text: &str) -> Option<Table> {
    shape(&serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<&RawValue>, _>>().ok()?)
}

fn shape(rows: &[&RawValue]) -> Option<Table> {
    let all_begin_with = |mark: char| rows.iter().all(|row| row.get().starts_with(mark));
    let count = rows.len() as u64;
    if all_begin_with('{') {
        let (mut names, mut seen) = (Vec::new(), HashSet::default());
        for row in rows {
            let Keys(keys) = serde_json::from_str(row.get()).ok()?;
            names.extend(keys.into_iter().filter(|key| !seen.contains(key) && seen.insert(key.clone())));
        }
        Some(keyed(&names, count))
    } else if all_begin_with('[') {
        let text_of = |cell: &RawValue| serde_json::from_str(cell.get()).unwrap_or_else(|_| cell.get().to_owned());
        let cells = |row: &&RawValue| {
            Some(serde_json::from_str::<Vec<&RawValue>>(row.get()).ok()?.into_iter().map(text_of).collect())
        };
        Some(grid(&rows.iter().take(SAMPLE_ROWS).map(cells).collect::<Option<Vec<_>>>()?, count))
    } else {
        Some(Table { columns: 1, ..keyed(&[], count) })
    }
}

/// An object's keys in the order written, which `serde_json::Value` forgets.
struct Keys(Vec<String>);

impl<'de> Deserialize<'de> for Keys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Keys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, IgnoredAny)) = map.next_entry()? {
            self.0.push(key);
        }
        Ok(self)
    }
}
