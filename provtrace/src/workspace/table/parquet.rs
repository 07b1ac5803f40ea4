//! A Parquet file's footer, which is in Thrift's compact encoding.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::{MOST_COLUMNS, keyed};
use crate::record::Table;

const MAGIC: &[u8] = b"PAR1";
/// Only this much of a footer is read from a file: the schema and the count of rows come first.
const FOOTER_START: u64 = 8 << 20;
const DEEPEST: usize = 32;

pub fn shape(bytes: &[u8]) -> Option<Table> {
    let (body, length) = bytes.strip_suffix(MAGIC)?.split_last_chunk()?;
    Thrift(&body[body.len().checked_sub(u32::from_le_bytes(*length) as usize)?..]).table()
}

/// The shape of a Parquet file of any size, without reading its data.
pub fn parquet_shape(path: &Path) -> Option<Table> {
    let file = path.is_file().then(|| File::open(path).ok())??;
    let (end, mut trailer) = (file.metadata().ok()?.len().checked_sub(8)?, [0; 8]);
    file.read_exact_at(&mut trailer, end).ok()?;
    let length = u64::from(u32::from_le_bytes(*trailer.strip_suffix(MAGIC)?.first_chunk()?));
    let mut footer = vec![0; length.min(FOOTER_START) as usize];
    file.read_exact_at(&mut footer, end.checked_sub(length)?).ok()?;
    Thrift(&footer).table()
}

struct Thrift<'a>(&'a [u8]);

impl<'a> Thrift<'a> {
    fn table(&mut self) -> Option<Table> {
        let (mut id, mut names) = (0, None);
        loop {
            match (self.field(&mut id)?, id) {
                (9, 2) => names = Some(self.column_names()?),
                (6, 3) => return Some(keyed(&names?, self.integer()?.try_into().ok()?)),
                (kind, _) => self.skip(kind, 0)?,
            }
        }
    }

    /// The schema is a tree in preorder, and the root's children are the columns.
    fn column_names(&mut self) -> Option<Vec<String>> {
        let (mut names, mut nested) = (Vec::new(), 0_i64);
        for index in 0..self.list().filter(|&(count, _)| count <= MOST_COLUMNS as u64)?.0 {
            let (name, children) = self.element()?;
            // pandas stores an unnamed index as a column of its own.
            if index > 0 && nested == 0 && !name.starts_with("__index_level_") {
                names.push(name);
            }
            nested = if index == 0 { 0 } else { (nested - 1).max(0).checked_add(children.max(0))? };
        }
        Some(names)
    }

    fn element(&mut self) -> Option<(String, i64)> {
        let (mut id, mut name, mut children) = (0, String::new(), 0);
        loop {
            match (self.field(&mut id)?, id) {
                (0, _) => return Some((name, children)),
                (8, 4) => name = String::from_utf8_lossy(self.binary()?).into_owned(),
                (5, 5) => children = self.integer()?,
                (kind, _) => self.skip(kind, 0)?,
            }
        }
    }

    /// The next field's type, or zero at the end of a struct.
    fn field(&mut self, id: &mut i64) -> Option<u8> {
        let byte = self.take(1)?[0];
        *id = if byte >> 4 == 0 && byte != 0 { self.integer()? } else { id.checked_add((byte >> 4).into())? };
        Some(byte & 15)
    }

    fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            _ if depth > DEEPEST => None,
            1 | 2 => Some(()),
            3 => self.take(1).map(drop),
            4..=6 => self.varint().map(drop),
            7 => self.take(8).map(drop),
            8 => self.binary().map(drop),
            9 | 10 => {
                let (count, kind) = self.list()?;
                // In a list, a boolean takes a byte.
                (0..count).try_for_each(|_| self.skip(kind.max(3), depth + 1))
            }
            12 => loop {
                match self.field(&mut 0)? {
                    0 => return Some(()),
                    kind => self.skip(kind, depth + 1)?,
                }
            },
            _ => None,
        }
    }

    fn list(&mut self) -> Option<(u64, u8)> {
        let byte = self.take(1)?[0];
        Some((if byte >> 4 == 15 { self.varint()? } else { (byte >> 4).into() }, byte & 15))
    }

    fn binary(&mut self) -> Option<&'a [u8]> {
        let length = self.varint()?.try_into().ok()?;
        self.take(length)
    }

    fn integer(&mut self) -> Option<i64> {
        self.varint().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    fn varint(&mut self) -> Option<u64> {
        let length = self.0.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        Some(self.take(length)?.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 300 rows of `id`, and of `at`, which has the fields `x` and `y`.
    const FOOTER: &[u8] = b"\x15\x02\x19\x5c\x48\x01r\x15\x04\0\x15\x04\x38\x02id\x6c\x1c\0\0\0\
        \x48\x02at\x15\x04\0\x48\x01x\0\x48\x01y\0\x16\xd8\x04\0";

    fn file() -> Vec<u8> {
        [MAGIC, b"data", FOOTER, &(FOOTER.len() as u32).to_le_bytes(), MAGIC].concat()
    }

    #[test]
    fn a_footer_gives_rows_and_top_level_columns() {
        let on_disk = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&on_disk, file()).unwrap();
        let expected = Some(keyed(&["id".into(), "at".into()], 300));
        assert_eq!((shape(&file()), parquet_shape(on_disk.path())), (expected.clone(), expected));
    }

    #[test]
    fn a_file_from_pyarrow_with_nested_columns_and_two_row_groups_is_read() {
        let path = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/pyarrow.parquet"));
        let expected = Some(keyed(&["id", "at", "tags", "when"].map(String::from), 300));
        assert_eq!((shape(&std::fs::read(path).unwrap()), parquet_shape(path)), (expected.clone(), expected));
    }

    #[test]
    fn a_cut_file_has_no_shape_and_a_damaged_one_does_not_panic() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let mut bytes = file();
            assert_eq!(shape(&bytes[..random.usize(..bytes.len())]), None);
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            assert!(shape(&bytes).is_none_or(|table| table.columns < 15));
        }
    }
}
