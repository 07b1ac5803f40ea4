//! Showing names and words that came from users, agents and file systems.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

/// Escapes what a terminal would act on: control characters, and marks that reorder text.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// A path for people: relative to `base` if it lies inside, and safe for a terminal.
pub fn short_path(path: &Path, base: &Path) -> String {
    let short = path.strip_prefix(base).unwrap_or(path);
    if short.as_os_str().is_empty() { ".".to_owned() } else { printable(&short.to_string_lossy()).into_owned() }
}

/// A command as a shell would take it, on one line of at most `width` characters.
pub fn command_line(argv: impl IntoIterator<Item = impl AsRef<OsStr>>, width: usize) -> String {
    let quoted = |word: &OsStr| {
        let word = word.to_string_lossy();
        let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=+/.,:@%".contains(c));
        if is_plain { word.into_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    let words: Vec<String> = argv.into_iter().map(|word| quoted(word.as_ref())).collect();
    shorten(&printable(&words.join(" ")), width)
}

/// At most `width` characters, ending in an ellipsis if some were cut.
pub fn shorten(text: &str, width: usize) -> String {
    if text.chars().nth(width).is_none() {
        return text.to_owned();
    }
    text.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

/// "1 file", "2 files".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// A path in JSON: lossy, with the exact bytes beside it if it is not UTF-8. Use with `#[serde(flatten)]`.
#[derive(Debug, Serialize)]
pub struct JsonPath<'a> {
    path: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path_base64: Option<String>,
}

impl<'a> From<&'a Path> for JsonPath<'a> {
    fn from(path: &'a Path) -> Self {
        let exact = path.to_str().is_none().then(|| BASE64_STANDARD.encode(path.as_os_str().as_bytes()));
        Self { path: path.to_string_lossy(), path_base64: exact }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_stay_text() {
        assert_eq!(printable("a\x1b[2Jb\n\u{9b}\u{202e}é"), r"a\u{1b}[2Jb\n\u{9b}\u{202e}é");
    }

    #[test]
    fn commands_are_quoted_and_cut() {
        assert_eq!(command_line(["sh", "-c", "echo 'a'"], 80), r"sh -c 'echo '\''a'\'''");
        assert_eq!(command_line(["sort", "data.csv"], 6), "sort …");
    }
}
