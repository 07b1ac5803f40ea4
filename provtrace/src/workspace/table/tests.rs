use super::*;
use crate::record::HeaderRow::{Absent, Present, Unsure};

fn shape(name: &str, bytes: impl AsRef<[u8]>) -> Option<Table> {
    Format::of(Path::new(name))?.shape(bytes.as_ref())
}

fn table(rows: u64, columns: u32, header: HeaderRow, names: &[&str]) -> Option<Table> {
    Some(Table { rows, columns, header, names: names.iter().map(|name| name_digest(name)).collect() })
}

#[test]
fn an_ordinary_file_reads_like_a_clean_one() {
    let clean = table(3, 2, Present, &["name", "score"]);
    for text in [
        "name,score\nada,3\nbob,5\n",
        "name,score\nada,3\nbob,5",
        "\u{feff}name,score\r\nada,3\r\nbob,5\r\n",
        "name,score\rada,3\rbob,5\r",
        "name;score\nada;3,5\nbob;5,25\n",
        "name\tscore\nada\t3\nbob\t5\n",
        "name,score,\nada,3,\nbob,5,\n",
        "```csv\nname,score\nada,3\nbob,5\n```\n",
        "sep=;\nname;score\nada;3\nbob;5\n",
        "\n\nname,score\n,\nada,3\n  \nbob,5\n\n",
        "name, score\n\"ada\nlovelace\",3\n\"bob, \"\"b\"\"\",5\n",
        "name,score\nada;x;y,3\nbob;z;w,5\n",
        "Results,\nname,score\nada,3\nbob,NA\n",
        "# made by a, b, c\nname,score\nada,3\nbob,5\n",
    ] {
        assert_eq!(shape("a.csv", text), clean, "{text:?}");
    }
    let utf16: Vec<u8> = "\u{feff}name\tscore\r\nada\t3\r\nbob\t5".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(shape("a.TSV", utf16), clean);
    assert_eq!(shape("a.csv", b"name,score\nzo\xeb,3\nbob,5\n"), clean);
}

#[test]
fn a_header_is_claimed_only_on_evidence() {
    assert_eq!(shape("a.csv", "ada,30\nbob,5\n"), table(2, 2, Absent, &[]));
    assert_eq!(shape("a.csv", "ada,x\nbob,y\n"), table(2, 2, Unsure, &["ada", "x"]));
    assert_eq!(shape("a.csv", "land,2020\nfr,7\n"), table(2, 2, Unsure, &["land", "2020"]));
    assert_eq!(shape("a.csv", "id\n1\n2\n"), table(3, 1, Present, &["id"]));
    assert_eq!(shape("a.csv", ""), table(0, 0, Absent, &[]));
}

#[test]
fn json_rows_have_no_header_row() {
    let objects = table(2, 3, Absent, &["z", "a", "m"]);
    assert_eq!(shape("a.json", "\u{feff}[{\"z\":1,\"a\":{\"q\":2}},\r\n{\"z\":2,\"m\":[]}]"), objects);
    assert_eq!(shape("a.jsonl", "{\"z\":1,\"a\":2}\r\n\r\n{\"m\":3}"), objects);
    assert_eq!(shape("a.json", "[[\"x\",\"y\"],[5,6]]"), table(2, 2, Present, &["x", "y"]));
    assert_eq!(shape("a.jsonl", "[{\"z\":1,\"a\":2},{\"m\":3}]"), objects);
    assert_eq!(shape("a.json", "[1,2,3]"), table(3, 1, Absent, &[]));
    for broken in ["{\"retries\":3}", "[1,", &"[".repeat(100_000)] {
        assert_eq!(shape("a.json", broken), None);
    }
    assert_eq!(shape("a.jsonl", "{\"a\":1}\n{\"a\":"), None);
}

#[test]
fn whatever_a_csv_writer_wrote_is_counted_right() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let (rows, columns) = (random.u64(2..30), random.u32(2..8));
        let ending = random.choice([csv::Terminator::CRLF, csv::Terminator::Any(b'\n')]).unwrap();
        let mut writer = csv::WriterBuilder::new()
            .delimiter(random.choice(*b",;\t").unwrap())
            .terminator(ending)
            .from_writer(vec![]);
        writer.write_record((0..columns).map(|column| format!("c{column}"))).unwrap();
        for row in 1..rows {
            let words = (1..columns)
                .map(|_| random.choice(["", "a b", "1,5", "x;y", "two\nlines", "\"q\""]).unwrap().to_owned());
            writer.write_record([row.to_string()].into_iter().chain(words)).unwrap();
        }
        let bytes = writer.into_inner().unwrap();
        let found = shape("a.csv", &bytes).unwrap();
        assert_eq!((found.rows, found.columns, found.header), (rows, columns, Present), "{}", bytes.escape_ascii());
    }
}

#[test]
fn no_text_makes_the_readers_panic() {
    let mut random = fastrand::Rng::with_seed(11);
    let pieces = [",", ";", "\t", "\n", "\r", "\"", " ", "#", "a", "1", "[", "]", "{", "}", "```", "sep=", "é"];
    for _ in 0..3000 {
        let text: String = (0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()).collect();
        for table in ["a.csv", "a.json", "a.jsonl"].into_iter().filter_map(|name| shape(name, &text)) {
            assert!(table.rows as usize <= text.len() && table.names.len() <= table.columns as usize, "{text:?}");
        }
    }
}
