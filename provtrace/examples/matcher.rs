//! Scores the matcher on a folder of Markdown in a git checkout. `docs/development.md` has the method.

#![allow(dead_code, unused_imports, reason = "two modules are included by path, so that they alone need optimising")]

#[path = "../src/matcher/mod.rs"]
mod matcher;
#[path = "../src/workspace/git/plumbing.rs"]
mod plumbing;
#[path = "../src/workspace/git/revisions.rs"]
mod revisions;

use std::collections::BTreeMap;
use std::fs;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use foldhash::HashSet;
use matcher::{IndexBuilder, OWN_SHARE, SEQUENCES, Seen};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

const BLOCK: usize = 1500;
const PASSAGE_WORDS: usize = 50;
const FOLDS: usize = 5;
const FORMS: [&str; 7] = ["verbatim", "numbered", "json", "html", "base64", "search hit", "amid"];

struct Document {
    name: String,
    text: String,
    revisions: Vec<String>,
}

fn main() -> Result<()> {
    let folder = fs::canonicalize(std::env::args_os().nth(1).context("usage: matcher FOLDER")?)?;
    let mut paths: Vec<PathBuf> = fs::read_dir(&folder)?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension() == Some("md".as_ref()));
    paths.sort();
    ensure!(paths.len() >= 2 * FOLDS, "too few Markdown files in {}", folder.display());
    let texts: Vec<String> = paths.iter().map(fs::read_to_string).collect::<Result<_, _>>()?;
    time_indexing(&texts)?;

    let mut history = revisions::read(&folder, u64::MAX, |path| paths.iter().any(|known| known == path))?.by_path;
    let mut halves = [Vec::new(), Vec::new()];
    for (number, (path, text)) in paths.iter().zip(texts).enumerate() {
        let revisions = history.remove(path).into_iter().flatten().map(|revision| revision.text).collect();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        halves[number % 2].push(Document { name, text, revisions });
    }
    for (name, half, shares) in
        [("tuning", &halves[0], &[0.3, 0.5, 0.6, 0.7, 0.8, 0.9][..]), ("scored", &halves[1], &[OWN_SHARE])]
    {
        println!("{name} half: {} documents", half.len());
        score_flags(half, shares);
        score_revisions(half);
    }
    Ok(())
}

/// Copies have their letters shifted, so that they share no wording and the index is at its largest.
fn time_indexing(texts: &[String]) -> Result<()> {
    let (mut builder, mut bytes, mut spent) = (IndexBuilder::default(), 0, Duration::ZERO);
    for number in 0..10_000 {
        let shift = (number / texts.len() % 26) as u8;
        let shifted = |byte: u8| if byte.is_ascii_lowercase() { b'a' + (byte - b'a' + shift) % 26 } else { byte };
        let text = String::from_utf8(texts[number % texts.len()].bytes().map(shifted).collect())?;
        let start = Instant::now();
        builder.add(number, &text, []);
        (bytes, spent) = (bytes + text.len(), spent + start.elapsed());
    }
    let start = Instant::now();
    std::hint::black_box(builder.finish());
    spent += start.elapsed();
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find(|line| line.starts_with("VmHWM")).unwrap_or_default();
    println!("indexed 10,000 documents, {} MB, in {spent:.1?}; {peak}", bytes >> 20);
    Ok(())
}

fn six_words(text: &str) -> Vec<u64> {
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split_whitespace().collect();
    words.windows(6).map(|words| foldhash::fast::FixedState::default().hash_one(words)).collect()
}

/// Whole lines from a random place, of at least `PASSAGE_WORDS` words.
fn passage(text: &str, random: &mut Rng) -> Option<String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (mut passage, start) = (String::new(), random.usize(..lines.len().max(1)));
    for line in &lines[start..] {
        passage.push_str(line);
        if passage.split_whitespace().count() >= PASSAGE_WORDS {
            return Some(passage);
        }
    }
    None
}

/// `foreign` is text of no indexed document.
fn in_form(form: &str, text: &str, foreign: &str) -> String {
    let tag = |event| match event {
        Event::Text(text) | Event::Code(text) => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        Event::Html(html) | Event::InlineHtml(html) => html.to_string(),
        Event::Start(Tag::Link { dest_url, .. }) => format!("<a href=\"{dest_url}\">"),
        Event::End(TagEnd::Link) => "</a>".to_owned(),
        Event::Start(_) => "<span>".to_owned(),
        Event::End(_) => "</span>".to_owned(),
        _ => "\n".to_owned(),
    };
    match form {
        "numbered" => text.lines().enumerate().map(|(number, line)| format!("{number:6}\t{line}\n")).collect(),
        "json" => serde_json::json!({"output": text}).to_string(),
        "html" => Parser::new(text).map(tag).collect(),
        "base64" => BASE64_STANDARD.encode(text),
        "search hit" => serde_json::json!({
            "query": foreign.split_whitespace().take(5).collect::<Vec<_>>().join(" "),
            "results": [{"id": "chunk-17", "score": 0.83, "text": text}], "total": 1, "took_ms": 12,
        })
        .to_string(),
        "amid" => format!("{foreign}\n{text}"),
        _ => text.to_owned(),
    }
}

/// Each fifth of the documents in turn is left out of the index, and cut into clean blocks.
/// There is no call, so only a file's name in the text itself points at a document.
fn score_flags(documents: &[Document], shares: &[f64]) {
    let (mut random, mut tally) = (Rng::with_seed(1), BTreeMap::<(String, &str), (usize, usize)>::new());
    for fold in 0..FOLDS {
        let (mut builder, mut plain) = (IndexBuilder::default(), HashSet::default());
        for (number, document) in documents.iter().enumerate().filter(|(number, _)| number % FOLDS != fold) {
            builder.add(number, &document.text, []);
            plain.extend(six_words(&document.text));
        }
        let index = builder.finish();
        let mut judge = |kind: &'static str, text: &str, source: Option<usize>| {
            let mut count = |matcher: String, is_hit: bool| {
                let (hits, all) = tally.entry((matcher, kind)).or_default();
                (*hits, *all) = (*hits + usize::from(is_hit), *all + 1);
            };
            let seen = Seen::new(text);
            let is_hit = |found: &[usize]| source.map_or(!found.is_empty(), |it| found.contains(&it));
            for &share in shares {
                let is_named = |document: usize| seen.has(|view| view.contains(&documents[document].name));
                count(format!("own share {share}"), is_hit(&index.attribute(&seen, share, is_named).shown));
            }
            count("wording alone".to_owned(), is_hit(&index.find(&seen, SEQUENCES)));
            count("plain six words".to_owned(), six_words(text).iter().any(|hash| plain.contains(hash)));
        };
        let foreign: String = documents[fold].text.chars().take(BLOCK).collect();
        for (number, document) in documents.iter().enumerate() {
            if number % FOLDS == fold {
                judge("clean whole", &document.text, None);
                let characters: Vec<char> = document.text.chars().collect();
                characters.chunks_exact(BLOCK).for_each(|block| judge("clean", &String::from_iter(block), None));
            } else if let Some(passage) = passage(&document.text, &mut random) {
                FORMS.iter().for_each(|form| judge(form, &in_form(form, &passage, &foreign), Some(number)));
            }
        }
    }
    for ((matcher, kind), (hits, all)) in tally {
        println!("  {matcher:16}{kind:12}{hits:5} of {all}");
    }
}

/// The true set is the revisions that hold the passage, white space aside.
fn score_revisions(documents: &[Document]) {
    let (mut random, mut exact, mut covering, mut all) = (Rng::with_seed(2), 0, 0, 0);
    let squeezed = |text: &String| format!(" {} ", text.split_whitespace().collect::<Vec<_>>().join(" "));
    for revisions in documents.iter().map(|document| &document.revisions).filter(|revisions| revisions.len() > 1) {
        let texts: Vec<String> = revisions.iter().map(squeezed).collect();
        for _ in 0..3 {
            let Some(passage) = passage(&revisions[random.usize(..revisions.len())], &mut random) else { continue };
            let wanted = squeezed(&passage);
            let truth: Vec<usize> = (0..texts.len()).filter(|&number| texts[number].contains(&wanted)).collect();
            let fits = Seen::new(&passage).best_fits(revisions.iter().map(String::as_str));
            exact += usize::from(fits == truth);
            covering += usize::from(truth.iter().all(|number| fits.contains(number)));
            all += 1;
        }
    }
    println!("  revision sets: {exact} exact and {covering} with every true revision, of {all}");
}
