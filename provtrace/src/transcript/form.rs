//! Tells a transcript's format by its content.

use std::io::{self, BufRead, Seek};

use serde_json::Value;

use super::json::{self, Loose};
use super::{FOREIGN_AFTER, Lines, resaved};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Claude,
    CodexRollout,
    CodexStream,
    GeminiDocument,
    GeminiLog,
    GeminiStream,
    OpenCodeDatabase,
    OpenCodeExport,
    OpenCodeStream,
    Atif,
    /// Rows of some form, but not one to a line.
    Reflowed,
}

impl Form {
    /// What nothing else recognises goes to Claude Code's reader, whose first rows vary most. Rewinds the input.
    pub fn of(input: &mut (impl BufRead + Seek)) -> io::Result<Self> {
        if input.fill_buf()?.starts_with(b"SQLite format 3\0") {
            return Ok(Self::OpenCodeDatabase);
        }
        let mut form = None;
        json::each_item(&mut *input, |_, item| {
            form = Self::of_item(item);
            false
        })?;
        input.rewind()?;
        let mut lines = Lines::new(&mut *input);
        for number in 0..FOREIGN_AFTER {
            if form.is_some() {
                break;
            }
            let Some((_, line)) = lines.next_line()? else { break };
            let is_reflowed = number == 0 && resaved::needs_reflow(line);
            form = if is_reflowed { Some(Self::Reflowed) } else { Self::of_row(&json::parse(line)) };
        }
        input.rewind()?;
        Ok(form.unwrap_or(Self::Claude))
    }

    fn of_item(item: &Value) -> Option<Self> {
        let has = |key| item.get(key).is_some();
        let forms = [
            (has("step_id") && has("source"), Self::Atif),
            (has("info") && has("parts"), Self::OpenCodeExport),
            (has("id") && has("timestamp") && has("type") && has("content"), Self::GeminiDocument),
        ];
        forms.into_iter().find_map(|(fits, form)| fits.then_some(form))
    }

    fn of_row(row: &Value) -> Option<Self> {
        let has = |key| row.get(key).is_some();
        Some(match row["type"].word() {
            "user" | "assistant" if has("message") => Self::Claude,
            "session_meta" | "response_item" | "event_msg" | "turn_context" if has("payload") => Self::CodexRollout,
            "function_call" if has("call_id") => Self::CodexRollout,
            "" if row["record_type"] == "state" || (has("id") && has("timestamp") && has("instructions")) => {
                Self::CodexRollout
            }
            "thread.started" | "item.completed" => Self::CodexStream,
            "" if has("sessionId") && has("projectHash") => Self::GeminiLog,
            "gemini" if has("id") => Self::GeminiLog,
            "init" if has("session_id") => Self::GeminiStream,
            "tool_use" if has("tool_id") => Self::GeminiStream,
            _ if has("sessionID") && has("part") => Self::OpenCodeStream,
            _ => return None,
        })
    }
}
