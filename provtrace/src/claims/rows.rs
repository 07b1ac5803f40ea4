//! Claims given as JSON Lines.

use serde::Deserialize;
use serde_json::Value;

use super::{Claim, Measures, Statement};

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

/// Reads one claim a line. A JSON list, or a whole answer of `claims` or `check`, stands for its rows.
pub fn parse_rows(text: &str) -> Result<Vec<Claim>, RowError> {
    let mut claims = Vec::new();
    // One list or answer may be spread over many lines.
    if let Ok(whole) = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')) {
        let line = 1 + text
            .split('\n')
            .take_while(|line| !line.contains(['{', '[']))
            .count()
            .min(text.trim_end().matches('\n').count());
        return add_rows(&whole, &mut claims).map(|()| claims).map_err(|cause| RowError { line, cause });
    }
    for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        let line = line.trim_start_matches('\u{feff}').trim();
        // A model tends to fence its answer.
        if !line.is_empty() && !line.starts_with("```") {
            parse_line(line, &mut claims).map_err(|cause| RowError { line: index + 1, cause })?;
        }
    }
    Ok(claims)
}

fn parse_line(line: &str, claims: &mut Vec<Claim>) -> Result<(), String> {
    let value: Value = serde_json::from_str(line).map_err(|error| {
        let cause = error.to_string().replace(" at line 1 column ", " at column ");
        format!("not one JSON object on one line ({cause})")
    })?;
    add_rows(&value, claims)
}

fn add_rows(value: &Value, claims: &mut Vec<Claim>) -> Result<(), String> {
    let Some(rows) = value.get("claims").unwrap_or(value).as_array() else { return add_row(value, claims) };
    let mut rows = rows.iter().enumerate();
    rows.try_for_each(|(index, row)| add_row(row, claims).map_err(|cause| format!("claim {}: {cause}", index + 1)))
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

fn add_row(row: &Value, claims: &mut Vec<Claim>) -> Result<(), String> {
    let row = &tidied(row);
    check_fields(row)?;
    let claim =
        Claim::deserialize(row).map_err(|error| error.to_string().replace("unknown variant", "unknown value"))?;
    check_meaning(&claim)?;
    check_nothing_dropped(row, &claim)?;
    claims.extend(one_for_each_file(claim).into_iter().map(with_text));
    Ok(())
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

fn one_for_each_file(mut claim: Claim) -> Vec<Claim> {
    if !matches!(claim.statement, Statement::Wrote { .. } | Statement::Deleted | Statement::Read { .. }) {
        return vec![claim];
    }
    std::mem::take(&mut claim.paths).into_iter().map(|path| Claim { paths: vec![path], ..claim.clone() }).collect()
}

fn with_text(mut claim: Claim) -> Claim {
    if claim.text.trim().is_empty() {
        claim.text = claim.statement.sentence(&claim.paths);
    }
    claim
}
