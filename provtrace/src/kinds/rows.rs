//! Claims given as JSON Lines.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{KINDS, named};
use crate::claim::Claim;
use crate::claim::fields::rfc3339;
use crate::input::{first_json, json_items, line_at};
use crate::statements::Spans;
use crate::time::Time;
use crate::words::among;

/// In bytes. A parsed row takes up to a hundred times the room of its text.
const ROW_LIMIT: usize = 1 << 20;
const MOST_CLAIMS: usize = 100_000;
/// In bytes. A row's text is repeated for each of its files.
const TEXT_LIMIT: usize = 64 << 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct RowError {
    pub line: usize,
    pub cause: String,
}

/// A field that no kind has is refused: with a misspelt one left out, a weaker claim would be judged, and might match.
const COMMON_FIELDS: &str = "kind text paths spans quote at unsure earlier vague";

/// Reads claims, one a line or indented. A JSON list, or a whole answer of `claims` or `check`, stands for its rows.
pub fn parse_rows(text: &str) -> Result<Vec<Claim>, RowError> {
    parse_rows_that(text, &|_| Ok(()))
}

/// `fits` may refuse a claim, and say why.
pub fn parse_rows_that(text: &str, fits: &dyn Fn(&Claim) -> Result<(), String>) -> Result<Vec<Claim>, RowError> {
    let (mut rows, mut rest) = (Rows { claims: Vec::new(), text_bytes: 0, fits }, text);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ',' | '\u{1e}' | '\u{feff}'));
        let start = text.len() - rest.len();
        let fault = |cause| RowError { line: line_at(text.as_bytes(), start), cause };
        if rest.is_empty() {
            return Ok(rows.claims);
        } else if rest.starts_with("```") {
            // A model tends to fence its answer.
            rest = rest.trim_start_matches(|c| !matches!(c, '\n' | '\r'));
            continue;
        }
        let (value, after) = first_json(rest).map_err(|error| fault(not_json(&error, fault(String::new()).line)))?;
        rows.add_all(value).map_err(fault)?;
        rest = after;
    }
}

/// The parser counts lines from the row's start.
fn not_json(error: &serde_json::Error, first_line: usize) -> String {
    let cause = error.to_string();
    let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
    let line = first_line + error.line().saturating_sub(1);
    format!("not one JSON object ({cause} at line {line}, column {})", error.column())
}

struct Rows<'a> {
    claims: Vec<Claim>,
    text_bytes: usize,
    fits: &'a dyn Fn(&Claim) -> Result<(), String>,
}

impl Rows<'_> {
    fn add_all(&mut self, value: &RawValue) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Answer<'a> {
            #[serde(borrow)]
            claims: &'a RawValue,
        }
        let answer = value.get().starts_with('{').then(|| serde_json::from_str::<Answer>(value.get()).ok()).flatten();
        let Some(rows) = json_items(answer.map_or(value, |answer| answer.claims)) else { return self.add(value) };
        rows.zip(1..).try_for_each(|(row, number)| self.add(row).map_err(|cause| format!("claim {number}: {cause}")))
    }

    fn add(&mut self, row: &RawValue) -> Result<(), String> {
        if row.get().len() > ROW_LIMIT {
            return Err(format!("the row is larger than the limit of {} MiB", ROW_LIMIT >> 20));
        }
        let row = serde_json::from_str(row.get()).map_err(|error| error.to_string())?;
        for claim in one_for_each_file(claim_in(&tidied(&row))?).map(with_text) {
            (self.fits)(&claim)?;
            self.text_bytes += claim.text.len();
            if self.claims.len() == MOST_CLAIMS {
                return Err(format!("there are more claims than the limit of {MOST_CLAIMS}"));
            } else if self.text_bytes > TEXT_LIMIT {
                return Err(format!("the claims' text is larger than the limit of {} MiB", TEXT_LIMIT >> 20));
            }
            self.claims.push(claim);
        }
        Ok(())
    }
}

/// As a data frame writes it, a row has `null` for the fields of other kinds, and `12.0` for 12.
fn tidied(row: &Value) -> Value {
    let Some(fields) = row.as_object() else { return row.clone() };
    let whole = |value: &Value| value.as_f64().filter(|number| number.fract() == 0.0 && (0.0..1e15).contains(number));
    let tidy = |(name, value): (&String, &Value)| match whole(value) {
        Some(number) if name != "value" => (name.clone(), Value::from(number as u64)),
        _ => (name.clone(), value.clone()),
    };
    fields.iter().filter(|(_, value)| !value.is_null()).map(tidy).collect()
}

fn claim_in(row: &Value) -> Result<Claim, String> {
    check_fields(row)?;
    let claim = claim_of_row(row).map_err(|error| error.to_string().replace("unknown variant", "unknown value"))?;
    let is_blank = claim.paths.iter().any(String::is_empty);
    if let Some(need) = is_blank.then_some("`paths` that are not empty").or(claim.says.lacks(&claim.paths)) {
        return Err(format!("a claim of kind `{}` needs {need}", claim.says.name()));
    }
    check_nothing_dropped(row, &claim)?;
    Ok(claim)
}

/// Takes the fields that it knows, and checks nothing else. A row speaks for no words: its `spans` are passed over.
pub fn claim_of_row(row: &Value) -> serde_json::Result<Claim> {
    #[derive(Deserialize)]
    struct Common {
        kind: String,
        #[serde(default)]
        text: String,
        #[serde(default)]
        paths: Vec<String>,
        #[serde(default, with = "rfc3339")]
        at: Option<Time>,
        #[serde(default)]
        unsure: bool,
        #[serde(default)]
        earlier: bool,
        #[serde(default)]
        vague: bool,
    }
    let Common { kind, text, paths, at, unsure, earlier, vague } = Common::deserialize(row)?;
    let unknown = || {
        let names: Vec<String> = KINDS.iter().map(|kind| format!("`{}`", kind.name)).collect();
        serde::de::Error::custom(format!("unknown value `{kind}`, expected one of {}", names.join(", ")))
    };
    let (says, spans) = ((named(&kind).ok_or_else(unknown)?.parse)(row)?, Spans::default());
    Ok(Claim {
        says,
        paths,
        spans,
        ends: Vec::new(),
        quote: text.clone(),
        text,
        is_unsure: unsure,
        is_earlier: earlier,
        is_vague: vague,
        at,
        source: None,
    })
}

/// Those of every kind, each once.
fn known_fields() -> &'static [&'static str] {
    static FIELDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let (lists, mut seen) = (KINDS.iter().map(|kind| kind.fields), HashSet::new());
        [COMMON_FIELDS].into_iter().chain(lists).flat_map(str::split_whitespace).filter(|it| seen.insert(*it)).collect()
    });
    &FIELDS
}

/// A field of another kind, such as `rows` on `wrote`, would go unjudged.
fn check_nothing_dropped(row: &Value, claim: &Claim) -> Result<(), String> {
    let own = named(claim.says.name()).map_or("", |kind| kind.fields);
    let is_dropped = |name: &&str| {
        let says_something = !matches!(row[name], Value::Null | Value::Bool(false)) && *name != "tolerance";
        says_something && !among(name, COMMON_FIELDS) && !among(name, own)
    };
    match known_fields().iter().copied().find(is_dropped) {
        Some(name) => Err(format!("`{name}` does not belong to a claim of kind `{}`", claim.says.name())),
        None => Ok(()),
    }
}

fn check_fields(row: &Value) -> Result<(), String> {
    let fields = row.as_object().ok_or(r#"a claim is a JSON object, such as {"kind": "tests", "passed": true}"#)?;
    // Rows that `check` printed carry its verdict and whatever else it tells.
    let (is_judged, known) = (fields.contains_key("result"), known_fields());
    for (name, value) in fields {
        let expected = match name.as_str() {
            name if !is_judged && !known.contains(&name) => {
                return Err(format!("unknown field `{name}`; the fields are {}", known.join(", ")));
            }
            "paths" | "headers" if !value.is_array() => "a list of strings",
            "passed" | "in_full" | "all" | "unsure" | "earlier" | "vague" | "no_warnings" if !value.is_boolean() => {
                "true or false"
            }
            "count" | "total" | "rows" | "columns" | "lines" | "bytes" if !value.is_u64() => "a whole number",
            _ => continue,
        };
        return Err(format!("`{name}` must be {expected}"));
    }
    Ok(())
}

fn one_for_each_file(mut claim: Claim) -> impl Iterator<Item = Claim> {
    let paths = std::mem::take(&mut claim.paths);
    let groups = match named(claim.says.name()).is_some_and(|kind| kind.is_of_one_file) {
        true => paths.into_iter().map(|path| vec![path]).collect(),
        false => vec![paths],
    };
    groups.into_iter().map(move |paths| Claim { paths, ..claim.clone() })
}

fn with_text(mut claim: Claim) -> Claim {
    if claim.text.trim().is_empty() {
        claim.text = claim.judged();
        claim.quote.clone_from(&claim.text);
    }
    claim
}
