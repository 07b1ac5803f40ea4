//! Undoes what tools wrap around text. Any wrapping may be the text's own, so each reading is kept.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};

/// JSON in JSON, or base64 in JSON, is as deep as tools go.
const DEPTH: usize = 2;

/// What viewers and searches put before a line: `12\t`, `12→`, `12:`, `path:12:`, `path-12-`, `path:`.
static LINE_PREFIX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\s*\d+[\t→:|-]|[^\s:]+?[:-]\d+[:-]|[^\s:]+:)"));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:\\u[0-9a-fA-F]{4})+|\\["\\/nrt]"#));
static BASE64: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+/]{12,}(?:\r?\n[A-Za-z0-9+/]+)*"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub fn of(output: &str) -> Vec<String> {
    let mut views = vec![output.to_owned()];
    let mut unwrapped = 0;
    for _ in 0..DEPTH {
        let inner = views[unwrapped..].iter().flat_map(|view| [unescaped(view), decoded(view)]).flatten();
        let inner: Vec<String> = inner.collect();
        unwrapped = views.len();
        views.extend(inner);
    }
    let bare: Vec<String> = views.iter().filter_map(|view| without_prefixes(view)).collect();
    views.extend(bare);
    views
}

fn without_prefixes(text: &str) -> Option<String> {
    let lines = text.split_inclusive('\n');
    let bare: String = lines.map(|line| &line[LINE_PREFIX.find(line).map_or(0, |prefix| prefix.end())..]).collect();
    (bare.len() < text.len()).then_some(bare)
}

fn unescaped(text: &str) -> Option<String> {
    let meaning =
        |escape: &Captures| serde_json::from_str::<String>(&format!("\"{}\"", &escape[0])).unwrap_or_default();
    ESCAPE.is_match(text).then(|| ESCAPE.replace_all(text, meaning).into_owned())
}

fn decoded(text: &str) -> Option<String> {
    let decode = |run: regex::Match| {
        let digits = run.as_str().replace(['\r', '\n'], "");
        // Output that was cut may begin inside a group of four.
        (0..4).find_map(|start| {
            let mut digits = digits[start..].to_owned();
            digits.push_str(&"AAA"[..digits.len().wrapping_neg() % 4]);
            let bytes = BASE64_STANDARD.decode(digits).ok()?;
            let text = String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned();
            let noise = text.chars().filter(|&c| c == '\u{fffd}' || (c.is_control() && !c.is_whitespace())).count();
            (noise * 20 < text.len()).then_some(text)
        })
    };
    let texts: Vec<String> = BASE64.find_iter(text).filter_map(decode).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}
