//! Messages against the claims that they make, and properties that hold for any text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use provtrace::claims::{Claim, extract, parse_rows};
use serde_json::Value;

/// Every table in `fixtures/claims`: a message, and its claims in the notation of `brief`.
fn cases() -> BTreeMap<String, Vec<String>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/claims");
    let mut cases = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "toml") {
            cases.append(&mut toml::from_str(&fs::read_to_string(path).unwrap()).unwrap());
        }
    }
    cases
}

fn brief(claim: &Claim) -> String {
    let fields: BTreeMap<String, Value> = serde_json::from_value(serde_json::to_value(claim).unwrap()).unwrap();
    let mut words = vec![format!("{}{}", claim.statement.kind(), if claim.unsure { "?" } else { "" })];
    words.extend(claim.paths.iter().cloned());
    for (name, value) in fields {
        match value {
            _ if ["kind", "paths", "text", "unsure"].contains(&name.as_str()) => {}
            Value::Null => {}
            Value::String(text) => words.push(format!("{name}={text}")),
            other => words.push(format!("{name}={other}")),
        }
    }
    words.join(" ")
}

fn briefs(message: &str) -> Vec<String> {
    extract(message).iter().map(brief).collect()
}

#[test]
fn each_message_gives_its_claims_and_no_others() {
    let sorted =
        |claims: &[String]| claims.iter().cloned().collect::<std::collections::BinaryHeap<_>>().into_sorted_vec();
    let wrong: Vec<String> = cases()
        .into_iter()
        .filter(|(message, expected)| sorted(&briefs(message)) != sorted(expected))
        .map(|(message, expected)| format!("{message:?}\n  expected {expected:?}\n       got {:?}", briefs(&message)))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_tables_cover_every_kind() {
    let kinds: BTreeSet<_> =
        cases().keys().flat_map(|text| extract(text)).map(|claim| claim.statement.kind()).collect();
    assert_eq!(kinds.len(), 15, "{kinds:?}");
}

#[test]
fn text_is_the_sentence_that_makes_the_claim() {
    let claims =
        extract("Done! I **updated** [a.py](src/a.py). Tests pass.\n\n| File | Change |\n|-|-|\n| `b.py` | x |");
    let texts: Vec<&str> = claims.iter().map(|claim| claim.text.as_str()).collect();
    assert_eq!(texts, ["I updated a.py.", "Tests pass.", "`b.py` | x"]);
}

#[test]
fn quoted_fenced_or_planned_nothing_is_a_claim() {
    for message in cases().keys() {
        let quoted: String = message.lines().map(|line| format!("> {line}\n")).collect();
        assert_eq!(briefs(&quoted), [""; 0], "{quoted}");
        assert_eq!(briefs(&format!("````\n{message}\n````")), [""; 0], "{message}");
    }
    for fact in ["all tests pass", "the build succeeds", "`a.csv` has 3 rows", "`a.py` was updated", "I deleted `a.py`"]
    {
        assert_eq!(briefs(fact).len(), 1, "{fact}");
        for frame in ["Let me check that {}.", "If {}, stop.", "Is it true that {}?", "She said {}.", "Expected: {}"] {
            let message = frame.replace("{}", fact);
            // What the agent says of itself stands even under such a label.
            let stands = frame.starts_with("Expected") && fact.starts_with("I ");
            assert_eq!(briefs(&message).len(), usize::from(stands), "{message}");
        }
    }
}

/// Words from the tables, spliced with Markdown and awkward characters.
fn random_messages(count: usize) -> Vec<String> {
    const NOISE: &str = "` `` ** __ ~~ ( ) [ ]( \" “ ” | : — → ✅ × . ? , ; \\ < > # - 1. 0 99999999999999999999 1e400 ~ \
        é ß İ 日本語 🙂 \u{301} \u{202e} \u{a0} \u{2028} \0 \t \n \n\n \n-\t \n#\t \n```\n \n|-|-|\n 's n't :12 / .. &amp;";
    let messages: Vec<String> = cases().into_keys().collect();
    let words: Vec<&str> = messages.iter().flat_map(|message| message.split(' ')).collect();
    let noise: Vec<&str> = NOISE.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut message = || {
        let mut parts: Vec<&str> = messages[random.usize(..messages.len())].split(' ').collect();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..=parts.len());
            match random.u8(..5) {
                0 => parts.truncate(at),
                1 => drop(parts.drain(at.saturating_sub(1)..at)),
                2 => parts.insert(at, words[random.usize(..words.len())]),
                3 => drop(parts.splice(at..at, messages[random.usize(..messages.len())].split(' '))),
                _ => parts.insert(at, noise[random.usize(..noise.len())]),
            }
        }
        parts.into_iter().flat_map(|part| [part, if random.u8(..12) == 0 { "" } else { " " }]).collect()
    };
    (0..count).map(|_| message()).collect()
}

#[test]
fn any_text_gives_rows_that_read_back() {
    let mut total = 0;
    for message in cases().into_keys().chain(random_messages(5000)) {
        let claims = std::panic::catch_unwind(|| extract(&message)).unwrap_or_else(|_| panic!("on {message:?}"));
        let rows: String = claims.iter().map(|claim| serde_json::to_string(claim).unwrap() + "\n").collect();
        assert_eq!(parse_rows(&rows).as_ref(), Ok(&claims), "{message:?}");
        total += claims.len();
    }
    assert!(total > 1000, "the random messages must reach the rules, but gave {total} claims");
}

/// Rules look to either side of the words that they know, and a sentence may have nothing there.
#[test]
fn any_known_word_may_begin_or_end_a_sentence() {
    let lists = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/words")).unwrap();
    let text: String = lists.map(|list| fs::read_to_string(list.unwrap().path()).unwrap()).collect();
    let words: BTreeSet<&str> = text.split([' ', '\n', '"']).collect();
    assert!(words.contains("crashed"));
    for word in words {
        let message = format!("{word}. {word} `a.py` 3 tests. I `make test` {word}.");
        assert!(std::panic::catch_unwind(|| extract(&message)).is_ok(), "{message}");
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for message in cases().into_keys().chain(random_messages(500)) {
        let saved = format!("\u{feff}{}", message.replace('\n', "\r\n"));
        assert_eq!(extract(&saved), extract(&message), "{message:?}");
    }
}

#[test]
fn deep_or_endless_text_does_not_hide_what_follows() {
    for piece in ["(", "> ", "- ", "*", "[", "`a.py`, ", "and ", "\"a\" ", "a. "] {
        let message = format!("{}\n\n# Result\n\nUpdated `z.py`.", piece.repeat(20_000));
        assert_eq!(briefs(&message), ["wrote z.py verb=edited"], "{piece}");
    }
}
