//! Reads Codex's rollouts, old and new, with those of its subagents.

use std::fs;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::calls::Calls;
use crate::clients::registration::Unfinished;
use crate::time::Time;
use crate::transcript::builder::Builder;
use crate::transcript::json::{self, Loose};
use crate::transcript::*;

/// A fork begins with a copy of its parent's rows, all stamped within this time of its start.
const COPYING: Duration = Duration::from_secs(2);

const DAY: Duration = Duration::from_secs(24 * 3600);

pub fn role_of(path: &Path) -> Option<Role> {
    let name = path.file_name()?.to_str()?;
    (name.starts_with("rollout-") && name.ends_with(".jsonl")).then_some(Role::Session)
}

pub fn read(path: &Path, input: &mut dyn BufRead, origin: Origin) -> Result<Transcript, Error> {
    let mut session = begin(path, origin);
    session.read_on(input, 0).map_err(unreadable(path))?;
    session.finish()
}

pub fn begin(path: &Path, origin: Origin) -> Box<dyn Unfinished> {
    Box::new(Session { out: Builder::new(Client::Codex, path), reader: Reader::default(), origin })
}

struct Session {
    out: Builder,
    reader: Reader,
    origin: Origin,
}

impl Unfinished for Session {
    fn read_on(&mut self, lines: &mut dyn BufRead, _: u64) -> io::Result<()> {
        let skipped = json::each_row(lines, |row| self.reader.take(&mut self.out, row))?;
        self.out.transcript.skipped.add(skipped);
        Ok(())
    }

    fn try_clone(&self) -> io::Result<Box<dyn Unfinished>> {
        Ok(Box::new(Self { out: self.out.try_clone()?, reader: self.reader.clone(), ..*self }))
    }

    fn finish(mut self: Box<Self>) -> Result<Transcript, Error> {
        let path = self.out.transcript.path().to_owned();
        self.reader.calls.close_script(&mut self.out);
        if self.origin != Origin::Stream {
            read_subagents(&mut self.out, &path);
        }
        self.out.finish().map_err(unreadable(&path))
    }
}

fn read_subagent(out: &mut Builder, input: impl BufRead) -> io::Result<Skipped> {
    let mut reader = Reader::default();
    let skipped = json::each_row(input, |row| reader.take(out, row));
    reader.calls.close_script(out);
    skipped
}

/// A subagent's rollout is filed by the day on which it began, and names its parent in its first row.
fn read_subagents(out: &mut Builder, session: &Path) {
    if !out.transcript.calls.iter().any(|call| call.tool == Tool::Delegate) {
        return;
    }
    let mut family: Vec<String> = out.transcript.session.iter().cloned().collect();
    for path in later_rollouts(session, out.at + DAY) {
        let meta = &json::first_row(&path)["payload"];
        let spawn = &meta["source"]["subagent"]["thread_spawn"];
        let parent = meta["parent_thread_id"].as_str().or(spawn["parent_thread_id"].as_str());
        let id = meta["id"].word().to_owned();
        if family.iter().any(|member| Some(member.as_str()) == parent) && !family.contains(&id) {
            out.enter(&id).role = spawn["agent_role"].as_str().map(str::to_owned);
            family.push(id);
            let read = open_buffered(&path).and_then(|input| read_subagent(out, input));
            out.transcript.add_file(path, read);
        }
    }
}

/// The rollouts that began after this one, up to the day of `until`, oldest first.
fn later_rollouts(session: &Path, until: Time) -> Vec<PathBuf> {
    let Some(own) = session.parent() else { return Vec::new() };
    let mut folders = vec![own.to_owned()];
    if let Some(root) = own.ancestors().nth(3).filter(|root| root.ends_with("sessions")) {
        let below = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let last = root.join(until.local("%Y/%m/%d"));
        folders.extend(below(root.to_owned()).flat_map(below).flat_map(below).filter(|day| own < day && *day <= last));
    }
    folders.sort();
    let rollouts = folders.iter().flat_map(|folder| logs_in(folder));
    rollouts.filter(|path| role_of(path).is_some() && path.as_path() > session).collect()
}

#[derive(Clone, Default)]
struct Reader {
    calls: Calls,
    id: String,
    model: String,
    /// While the parent's rows are being copied: the latest time that one can bear.
    copying_until: Option<Time>,
    /// Newer rollouts report each reply's usage twice.
    has_usage_records: bool,
    total_tokens: u64,
}

impl Reader {
    fn take(&mut self, out: &mut Builder, row: &Value) {
        let (time, payload) = (row["timestamp"].time(), row.get("payload").unwrap_or(row));
        // Ids of threads and turns sort by time.
        let is_own_turn = payload["type"] == "task_started" && payload["turn_id"].word() > self.id.as_str();
        self.copying_until.take_if(|until| is_own_turn || time > Some(*until));
        if self.copying_until.is_some() && out.thread != ThreadId::MAIN {
            return;
        }
        out.tick(time.filter(|_| self.copying_until.is_none()));
        match row["type"].word() {
            "session_meta" | "" if payload["id"].is_string() => self.take_header(out, payload),
            "turn_context" => {
                out.change_folder(payload["cwd"].as_str());
                self.model = payload["model"].word().to_owned();
            }
            "token_usage_record" => {
                self.has_usage_records = true;
                let model = payload["model"].as_str().unwrap_or(&self.model);
                out.count(payload["response_id"].word(), model, usage(&payload["usage"]));
            }
            "event_msg" => self.take_event(out, payload),
            // Its replacement history restates old claims.
            "compacted" => {}
            _ => self.take_item(out, payload),
        }
    }

    fn take_header(&mut self, out: &mut Builder, meta: &Value) {
        if self.id.is_empty() {
            self.id = meta["id"].word().to_owned();
            out.name_session(Some(&self.id));
            out.change_folder(meta["cwd"].as_str());
        } else if meta["id"] != self.id.as_str() {
            // What a fork copied happened in its parent's time.
            self.copying_until = Some(out.at + COPYING);
            out.tick(meta["timestamp"].time());
        }
    }

    fn take_event(&mut self, out: &mut Builder, event: &Value) {
        match event["type"].word() {
            "token_count" if !self.has_usage_records && event["info"].is_object() => {
                let total = event["info"]["total_token_usage"]["total_tokens"].number();
                if std::mem::replace(&mut self.total_tokens, total) != total {
                    out.count(&format!("{}:{total}", self.id), &self.model, usage(&event["info"]["last_token_usage"]));
                }
            }
            "exec_command_end" => self.calls.end_command(out, event["call_id"].word(), event),
            "patch_apply_end" => self.calls.end_patch(out, event["call_id"].word(), event),
            "item_completed" => {
                let (item, id) = (&event["item"], event["item"]["id"].word());
                match item["type"].word() {
                    "CommandExecution" => self.calls.end_command(out, id, item),
                    "FileChange" => self.calls.end_patch(out, id, item),
                    "SubAgentActivity" if item["kind"] == "started" => out.link(item["agent_thread_id"].word(), id),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// Events repeat the model's text, so it is taken only from these items.
    fn take_item(&mut self, out: &mut Builder, item: &Value) {
        let id = item["call_id"].word();
        match item["type"].word() {
            "message" if item["role"] == "assistant" => _ = out.say(&item["content"].text()),
            "message" if item["role"] == "user" => {
                let text = item["content"].text();
                let folder = text.strip_prefix("<environment_context>").and_then(|rest| rest.split_once("<cwd>"));
                out.change_folder(folder.and_then(|(_, rest)| Some(rest.split_once("</cwd>")?.0)));
                if !is_by_client(text.trim()) {
                    out.prompt();
                    out.note_prompt(&text);
                }
            }
            "function_call" => {
                let arguments = json::parse(item["arguments"].word().as_bytes());
                self.calls.request(out, id, item["name"].word(), &arguments);
            }
            "custom_tool_call" => self.calls.request(out, id, item["name"].word(), &item["input"]),
            "local_shell_call" => self.calls.request(out, id, "local_shell", &item["action"]),
            "function_call_output" | "custom_tool_call_output" => self.calls.respond(out, id, &item["output"]),
            "web_search_call" => {
                let call = out.add_request(item["id"].word(), "web_search", &item["action"]).start;
                out.answer(call, Outcome::Succeeded, Output::default());
            }
            _ => {}
        }
    }
}

/// The client sends instructions and notices in the user's name, each inside a tag.
fn is_by_client(text: &str) -> bool {
    let tag = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    text.starts_with("# AGENTS.md instructions")
        || (text.ends_with('>') && tag.is_some_and(|tag| tag.contains('_') || tag == "skill"))
}

pub fn usage(tokens: &Value) -> Usage {
    let [prompt, read, written, output] =
        ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"]
            .map(|key| tokens[key].number());
    Usage::of_prompt(prompt, read, written, output)
}
