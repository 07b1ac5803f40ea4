//! Claims given as JSON Lines.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Claim, Measures, Statement};
use crate::input::{first_json, json_items, line_at};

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

/// Every field of a claim, then those that `check` adds. Any other is refused: with a misspelt field left out, a
/// weaker claim would be judged, and might match.
const FIELDS: &str = "kind text paths at unsure earlier verb in_full access within class passed count total command \
    subset all step no_warnings action ref rows columns lines bytes headers tolerance pattern source key value";

/// Reads claims, one a line or indented. A JSON list, or a whole answer of `claims` or `check`, stands for its rows.
pub fn parse_rows(text: &str) -> Result<Vec<Claim>, RowError> {
    let (mut rows, mut rest) = (Rows::default(), text);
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

#[derive(Default)]
struct Rows {
    claims: Vec<Claim>,
    text_bytes: usize,
}

impl Rows {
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
    let claim =
        Claim::deserialize(row).map_err(|error| error.to_string().replace("unknown variant", "unknown value"))?;
    check_meaning(&claim)?;
    check_nothing_dropped(row, &claim)?;
    Ok(claim)
}

/// A field of another kind, such as `rows` on `wrote`, would go unjudged.
fn check_nothing_dropped(row: &Value, claim: &Claim) -> Result<(), String> {
    let kept = serde_json::to_value(claim).map_err(|error| error.to_string())?;
    let is_dropped = |name: &&str| {
        let says_something = !matches!(row[name], Value::Null | Value::Bool(false)) && *name != "tolerance";
        says_something && kept.get(name).is_none()
    };
    match FIELDS.split(' ').find(is_dropped) {
        Some(name) => Err(format!("`{name}` does not belong to a claim of kind `{}`", claim.statement.kind())),
        None => Ok(()),
    }
}

fn check_fields(row: &Value) -> Result<(), String> {
    let fields = row.as_object().ok_or(r#"a claim is a JSON object, such as {"kind": "tests", "passed": true}"#)?;
    // Rows that `check` printed carry its verdict and whatever else it tells.
    let is_judged = fields.contains_key("result");
    for (name, value) in fields {
        let expected = match name.as_str() {
            name if !is_judged && !FIELDS.split(' ').any(|field| field == name) => {
                return Err(format!("unknown field `{name}`; the fields are {}", FIELDS.replace(' ', ", ")));
            }
            "paths" | "headers" if !value.is_array() => "a list of strings",
            "passed" | "in_full" | "all" | "unsure" | "earlier" | "no_warnings" if !value.is_boolean() => {
                "true or false"
            }
            "count" | "total" | "rows" | "columns" | "lines" | "bytes" if !value.is_u64() => "a whole number",
            _ => continue,
        };
        return Err(format!("`{name}` must be {expected}"));
    }
    Ok(())
}

fn check_meaning(claim: &Claim) -> Result<(), String> {
    let paths = claim.paths.len();
    let need = match &claim.statement {
        _ if claim.paths.iter().any(|path| path.is_empty()) => "`paths` that are not empty",
        Statement::Wrote { .. } | Statement::Deleted | Statement::Read { .. } | Statement::Only(_) if paths == 0 => {
            "a file in `paths`"
        }
        Statement::Renamed if paths != 2 => "two `paths`: the old name and the new",
        Statement::Lineage if paths < 2 => "`paths` with the output, then at least one input",
        Statement::Property(_) if paths != 1 => "one file in `paths`",
        Statement::Property(Measures {
            rows: None, columns: None, lines: None, bytes: None, headers: None, ..
        }) => "`rows`, `columns`, `lines`, `bytes` or `headers`",
        Statement::Ran { command } if command.trim().is_empty() => "a `command`",
        Statement::Search { pattern: Some(pattern), .. } if pattern.is_empty() => "a `pattern` that is not empty",
        Statement::Citation { source } if source.trim().is_empty() => "a `source`",
        Statement::Config { key, .. } if key.trim().is_empty() => "a `key`",
        _ => return Ok(()),
    };
    Err(format!("a claim of kind `{}` needs {need}", claim.statement.kind()))
}

fn one_for_each_file(mut claim: Claim) -> impl Iterator<Item = Claim> {
    let paths = std::mem::take(&mut claim.paths);
    let groups = match claim.statement {
        Statement::Wrote { .. } | Statement::Deleted | Statement::Read { .. } => {
            paths.into_iter().map(|path| vec![path]).collect()
        }
        _ => vec![paths],
    };
    groups.into_iter().map(move |paths| Claim { paths, ..claim.clone() })
}

fn with_text(mut claim: Claim) -> Claim {
    if claim.text.trim().is_empty() {
        claim.text = claim.statement.sentence(&claim.paths);
    }
    claim
}
