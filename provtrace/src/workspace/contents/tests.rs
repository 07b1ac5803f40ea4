use std::fs;
use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use zip::write::{SimpleFileOptions, ZipWriter};

use super::*;
use crate::workspace::name_digest;

fn read(name: &str, bytes: &[u8]) -> Option<Contents> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    let found = Contents::of(&folder.path().join(name));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "reading {name} left a file behind");
    found.filter(|it| it.fault.is_none())
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn database() -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let script = r#"CREATE TABLE "a ""b" (id INTEGER PRIMARY KEY AUTOINCREMENT, n); INSERT INTO "a ""b" (n) VALUES (1), (2);
        CREATE VIEW endless AS WITH RECURSIVE r(x) AS (SELECT 1 UNION ALL SELECT x FROM r) SELECT x FROM r"#;
    rusqlite::Connection::open(file.path()).unwrap().execute_batch(script).unwrap();
    fs::read(file.path()).unwrap()
}

fn workbook() -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let word = |place: &str, text: &str| format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let row = |at| format!(r#"<row><c r="B{at}"><v>7</v></c><c r="C{at}"><v>9</v></c><c r="D{at}" s="1"/></row>"#);
    let head = format!("<row>{}</row><row>{}{}</row>", word("B1", "Week 3"), word("B3", "in"), word("C3", "out"));
    let foot = format!(r#"<row>{}<c r="C11"><f>SUM(C4:C10)</f></c></row>"#, word("B11", "Total"));
    let sheet =
        format!("<worksheet><sheetData>{head}{}{foot}</sheetData></worksheet>", String::from_iter((4..11).map(row)));
    let links = |links: &[(&str, &str)]| {
        let link = |(at, (sort, to)): (usize, &(&str, &str))| {
            format!(r#"<Relationship Id="{at}" Type="http://x/relationships/{sort}" Target="{to}"/>"#)
        };
        format!("<Relationships>{}</Relationships>", String::from_iter(links.iter().enumerate().map(link)))
    };
    let sheets = r#"<sheet name="P&amp;L" r:id="0"/><sheet name="x" r:id="1" state="hidden"/>"#;
    for (name, text) in [
        ("_rels/.rels", links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", format!("<workbook><sheets>{sheets}</sheets></workbook>")),
        (
            "xl/_rels/workbook.xml.rels",
            links(&[("worksheet", "/xl/worksheets/s.xml"), ("worksheet", "worksheets/x.xml")]),
        ),
        ("xl/worksheets/s.xml", sheet),
        ("xl/worksheets/x.xml", "<worksheet><sheetData/></worksheet>".to_owned()),
    ] {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// In shades of grey, with a byte for each pixel.
fn png([width, height]: [u32; 2], interlace: u8, unpacked_bytes: usize) -> Vec<u8> {
    let mut pixels = ZlibEncoder::new(Vec::new(), Compression::fast());
    pixels.write_all(&vec![0; unpacked_bytes]).unwrap();
    let pixels = pixels.finish().unwrap();
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 0, 0, 0, interlace]].concat();
    let (start, rest) = pixels.split_at(pixels.len() / 2);
    let chunks = [(b"IHDR", &header[..]), (b"IDAT", start), (b"IDAT", rest), (b"IEND", &[])].map(|(name, data)| {
        let mut check = flate2::Crc::new();
        check.update(&[name, data].concat());
        [&(data.len() as u32).to_be_bytes(), name, data, &check.sum().to_be_bytes()].concat()
    });
    [b"\x89PNG\r\n\x1a\n".to_vec(), chunks.concat()].concat()
}

fn image() -> Vec<u8> {
    png([1200, 600], 0, 1201 * 600)
}

const ARRAY: &[u8] = b"\x93NUMPY\x01\x00\x3c\x00{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3), }\n123456";
const DOCUMENT: &[u8] = b"%PDF-1.4\n1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R 4 0 R] /Count 2>> endobj
3 0 obj <</Type /Page /Parent 2 0 R>> endobj\n4 0 obj <</Type /Page /Parent 2 0 R>> endobj
trailer <</Root 1 0 R>>\n%%EOF\n";

#[test]
fn each_format_gives_its_measures() {
    assert_eq!(read("a.npy", ARRAY).unwrap().shape.unwrap(), [2, 3]);
    assert_eq!(read("a.png", &image()).unwrap().pixels, Some([1200, 600]));
    assert_eq!(read("a.pdf", DOCUMENT).unwrap().pages, Some(2));

    let found = read("a?b.db", &database()).unwrap();
    let [table, view] = &found.parts.unwrap()[..] else { panic!() };
    assert_eq!((&*table.name, &table.table.as_ref().unwrap().rows.fair[..]), ("a \"b", &[2][..]));
    assert_eq!((view.table.is_none(), found.tables.unwrap().fair), (true, vec![1, 2]));

    let found = read("a.xlsx", &workbook()).unwrap();
    let first = &found.parts.unwrap()[0];
    let sheet = first.table.as_ref().unwrap();
    assert_eq!((&*first.name, found.sheets.unwrap().fair), ("P&L", vec![2, 1]));
    assert_eq!((&sheet.rows.fair[..], &sheet.columns.fair[..]), (&[7, 8][..], &[2][..]));
    assert_eq!(sheet.names, ["in", "out"].map(name_digest));
}

#[test]
fn a_long_table_is_counted_to_its_end() {
    let row = format!("\"{}\nmore\";7\n", "x".repeat(500));
    let rows = streamed::START / 400;
    let text = format!("note;n\n{}\n", row.repeat(rows as usize));
    let packed = zstd::encode_all(text.as_bytes(), 1).unwrap();
    for found in [read("a.csv", text.as_bytes()), read("a.csv.gz", &gzipped(&text)), read("a.csv.zst", &packed)] {
        let (lines, table) = found.map(|it| (it.lines, it.table.unwrap())).unwrap();
        assert_eq!((table.rows.fair, lines), (vec![rows], Some(2 * rows + 2)));
        assert_eq!(table.names, ["note", "n"].map(name_digest));
    }
    let row = format!("{{\"a\": \"{}\"}}", "x".repeat(500));
    let all = vec![row; rows as usize];
    for (name, text) in [("a.jsonl", all.join("\n")), ("a.json", format!("[{}]", all.join(",")))] {
        assert_eq!(read(name, text.as_bytes()).unwrap().table.unwrap().rows.fair, [rows]);
    }
}

#[test]
fn a_file_that_is_cut_short_gives_nothing() {
    let (packed, picture) = (gzipped(&"a,1\n".repeat(400_000)), image());
    let files = [("a.csv.gz", &packed[..]), ("a.db", &database()), ("a.xlsx", &workbook()), ("a.pdf", DOCUMENT)];
    for (name, bytes) in files.into_iter().chain([("a.npy", ARRAY), ("a.png", &picture)]) {
        for kept in [bytes.len() / 2, bytes.len() - 3] {
            assert!(read(name, &bytes[..kept]).is_none(), "{name}, cut at {kept}");
        }
    }
}

#[test]
fn a_document_that_lost_a_page_gives_nothing() {
    let damaged = str::from_utf8(DOCUMENT).unwrap().replace("4 0 obj <</Type /Page /Parent 2 0 R>>", "");
    assert!(read("a.pdf", damaged.as_bytes()).is_none());
}

#[test]
fn a_database_with_a_journal_is_not_read() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.db"), database()).unwrap();
    fs::write(folder.path().join("a.db-wal"), "newer pages").unwrap();
    assert_eq!(Contents::of(&folder.path().join("a.db")).unwrap().fault, Some(Fault::Journal));
}

#[test]
fn a_sound_header_over_broken_data_is_named() {
    let fault = |name: &str, bytes: &[u8]| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), bytes).unwrap();
        Contents::of(&folder.path().join(name)).unwrap().fault
    };
    let (whole, mut flipped) = (image(), image());
    flipped[60] ^= 1;
    let gutted = [&whole[..100], &whole[whole.len() - 12..]].concat();
    for broken in [flipped, gutted, png([1200, 600], 0, 1201 * 599), png([1200, 600], 0, 1201 * 601)] {
        assert_eq!(fault("a.png", &broken), Some(Fault::BrokenData));
    }
    assert_eq!(fault("a.png", &png([3, 3], 1, 15)), None);

    let objects =
        b"\x93NUMPY\x01\x00\x3c\x00{'descr': '|O',  'fortran_order': False, 'shape': (2, 3), }\n\x80\x04 etb.";
    assert_eq!(fault("a.npy", objects), None);
    for whole in [ARRAY, objects] {
        assert_eq!(fault("a.npy", &whole[..whole.len() - 1]), Some(Fault::BrokenData));
    }
}

#[test]
fn a_parser_that_panics_is_confined() {
    let found = confined::parse(|_, _| panic!("a parser's bug"), tempfile::tempfile().unwrap(), Path::new("a.npy"));
    assert_eq!(found.unwrap_err(), Fault::Damaged);
}
