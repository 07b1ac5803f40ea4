//! A JSON array, or one JSON value a line.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashSet;
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{MOST_COLUMNS, grid, keyed, row_of, sample};
use crate::input::json_items;
use crate::record::Table;

/// Python writes `NaN` and `Infinity`, which JSON lacks. Each becomes a number, and strings stay as they are.
pub fn standard(text: &str) -> Cow<'_, str> {
    const WORDS: [&str; 2] = ["NaN", "Infinity"];
    if !WORDS.iter().any(|word| text.contains(word)) {
        return text.into();
    }
    let (mut out, mut rest, mut in_string) = (String::with_capacity(text.len()), text, false);
    while let Some(at) = rest.find(['"', '\\', 'N', 'I']) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let word = WORDS.iter().find(|word| !in_string && rest.starts_with(**word));
        let length =
            word.map_or(if rest.starts_with('\\') { rest.ceil_char_boundary(2) } else { 1 }, |word| word.len());
        in_string ^= rest.starts_with('"');
        out.push_str(if word.is_some() { "0" } else { &rest[..length] });
        rest = &rest[length..];
    }
    (out + rest).into()
}

pub fn shape_of_array(text: &str) -> Option<Table> {
    let rows = json_items(serde_json::from_str(text).ok()?)?;
    shape(|| rows.clone().map(Some))
}

pub fn shape_of_lines(text: &str) -> Option<Table> {
    shape(|| serde_json::Deserializer::from_str(text).into_iter().map(Result::ok))
}

/// `rows` gives `None` for one that is broken.
fn shape<'a, R: Iterator<Item = Option<&'a RawValue>>>(rows: impl Fn() -> R) -> Option<Table> {
    let (mut count, mut objects, mut lists, mut keys) = (0, 0, 0, Keys::default());
    for row in rows() {
        let row = row?.get();
        count += 1;
        lists += u64::from(row.starts_with('['));
        if row.starts_with('{') {
            objects += 1;
            serde_json::Deserializer::from_str(row).deserialize_map(&mut keys).ok()?;
        }
    }
    if objects == count {
        Some(keyed(&keys.names, count))
    } else if lists == count {
        let text_of = |cell: &RawValue| serde_json::from_str(cell.get()).unwrap_or_else(|_| cell.get().to_owned());
        Some(grid(&sample(rows().map(|row| row_of(json_items(row?)?.map(text_of))))?, count))
    } else {
        Some(Table { columns: 1, ..keyed(&[], count) })
    }
}

/// Objects' keys in the order first written, which `serde_json::Value` forgets.
#[derive(Default)]
struct Keys {
    names: Vec<String>,
    seen: HashSet<String>,
}

impl<'de> Visitor<'de> for &mut Keys {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, IgnoredAny)) = map.next_entry::<String, _>()? {
            if !self.seen.contains(&key) {
                self.seen.insert(key.clone());
                self.names.push(key);
            }
            if self.names.len() > MOST_COLUMNS {
                return Err(A::Error::custom("too many columns"));
            }
        }
        Ok(())
    }
}
