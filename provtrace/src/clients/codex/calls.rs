//! Codex's tool calls. The model makes them directly, or from a script ("code mode"); events say what really ran.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde_json::Value;

use super::printed::{Part, Printed};
use super::script::{Use, is_plain, uses_in};
use crate::time::Time;
use crate::transcript::builder::Builder;
use crate::transcript::json::Loose;
use crate::transcript::{Edit, Outcome, Output, Tool, tools};

/// Of an output that comes in pieces, the model's copy stops growing at this many bytes, but for the last piece.
const PIECES_KEPT: usize = 256 << 10;

/// A polled command is looked for among this many of the last calls.
const POLLED_CALLS: usize = 40;

#[derive(Clone, Default)]
pub struct Calls {
    /// What each call that awaits its output became.
    requests: HashMap<String, Request>,
    /// Commands that are still running, by the handle that the model polls.
    running: HashMap<String, usize>,
    /// Commands that a script spelled out, and whose end has not been reported.
    unreported: HashMap<String, usize>,
    script: Option<Script>,
    /// When the last script began.
    scripted: Option<Time>,
}

#[derive(Clone)]
enum Request {
    Direct(Range<usize>),
    Poll(usize),
    Script,
}

#[derive(Clone)]
struct Script {
    call: usize,
    /// What it asks for. A command that an event has reported is `Harmless` here.
    uses: Vec<Use>,
    is_plain: bool,
    reported: Vec<usize>,
    printed: Printed,
}

impl Calls {
    pub fn request(&mut self, out: &mut Builder, id: &str, name: &str, arguments: &Value) {
        let polled = self.running.get(arguments["session_id"].to_string().trim_matches('"')).copied();
        let request = match (name, polled) {
            ("exec", _) if arguments.is_string() => {
                self.close_script(out);
                self.script = Some(Script::new(out.add_call(id, name, Tool::Other), arguments.word()));
                self.scripted = Some(out.at);
                Request::Script
            }
            ("wait", _) if self.script.is_some() => Request::Script,
            ("write_stdin", Some(call)) => Request::Poll(call),
            _ => Request::Direct(out.add_request(id, name, arguments)),
        };
        self.requests.insert(id.to_owned(), request);
    }

    pub fn respond(&mut self, out: &mut Builder, id: &str, output: &Value) {
        let printed = Printed::of(output);
        match (self.requests.remove(id), &mut self.script) {
            (Some(Request::Direct(calls)), _) => calls.for_each(|call| self.receive(out, call, &printed)),
            (Some(Request::Poll(call)), _) if !printed.is_failure => self.receive(out, call, &printed),
            (Some(Request::Script), Some(script)) => {
                let all = &mut script.printed;
                append(&mut all.text, &printed.text);
                all.outcomes.extend(printed.outcomes);
                all.parts.extend(printed.parts.into_iter().take(script.uses.len() + 1 - all.parts.len()));
                all.is_failure = printed.is_failure;
                if printed.running.is_none() {
                    self.close_script(out);
                }
            }
            _ => {}
        }
    }

    fn receive(&mut self, out: &mut Builder, call: usize, printed: &Printed) {
        if out.is_full() {
            return;
        }
        self.running.extend(printed.running.clone().map(|handle| (handle, call)));
        let asked = &out.transcript.calls[call];
        let known = asked.result.as_ref().map(|result| result.outcome).filter(|&known| known != Outcome::Detached);
        let outcome = known.unwrap_or(printed.outcome(matches!(asked.tool, Tool::Shell { .. })));
        let mut output = out.transcript.kept_output(asked).unwrap_or_default();
        append(&mut output.received, &printed.text);
        out.answer(call, outcome, output);
    }

    /// Gives the script's calls what it printed, which is all that the model received of them.
    pub fn close_script(&mut self, out: &mut Builder) {
        let Some(script) = self.script.take() else { return };
        let Printed { text, outcomes, parts, is_failure, .. } = script.printed;
        for &call in &script.reported {
            out.amend(call, |output| output.received.clone_from(&text));
        }
        // Otherwise each of its deeds is a call of its own, and the script is only their wrapper.
        if !script.is_plain || script.uses.iter().any(|it| matches!(it, Use::Opaque | Use::UnknownCommand | Use::Patch))
        {
            out.transcript.calls[script.call].tool = Tool::External;
        }
        let count = script.uses.len();
        let share_of = |place: usize| match outcomes[..] {
            _ if parts.len() == count => parts[place].clone(),
            [outcome] if count == 1 => Part { text: text.clone(), outcome },
            _ => Part { text: text.clone(), outcome: if is_failure { Outcome::Failed } else { Outcome::Detached } },
        };
        // Older versions report no commands, and none reports one that is still running.
        for (place, asked) in script.uses.into_iter().enumerate() {
            match asked {
                _ if out.is_full() => return,
                Use::Command { command, folder } => {
                    let id = out.transcript.calls[script.call].id.clone();
                    let call = out.add_call(&id, "exec_command", Tool::Shell { command: command.clone() });
                    let Part { text, outcome } = share_of(place);
                    self.backdate(out, call..call + 1);
                    out.place(call, folder.as_deref());
                    out.answer(call, outcome, Output::received(text));
                    self.unreported.insert(command, call);
                }
                Use::Poll(handle) => self.poll(out, handle, share_of(place)),
                _ => {}
            }
        }
        out.answer(script.call, if is_failure { Outcome::Failed } else { Outcome::Succeeded }, Output::received(text));
    }

    /// Adds to the output of the one command that is still running and whose output gave this handle.
    fn poll(&mut self, out: &mut Builder, handle: String, Part { text, outcome }: Part) {
        let calls = &out.transcript.calls;
        let is_open = |&call: &usize| calls[call].result.as_ref().is_some_and(|it| it.outcome == Outcome::Detached);
        let gave_it = |&call: &usize| {
            let output = out.transcript.kept_output(&calls[call]).unwrap_or_default().received;
            output.lines().rev().take(2).any(|line| line.split(|c: char| !c.is_ascii_digit()).any(|it| it == handle))
        };
        let recent =
            (0..calls.len()).rev().take(POLLED_CALLS).filter(|&call| matches!(calls[call].tool, Tool::Shell { .. }));
        let known = self.running.get(&handle).copied().filter(is_open);
        let found = known.map_or_else(|| recent.filter(is_open).filter(gave_it).collect(), |call| vec![call]);
        let [call] = found[..] else { return };
        let mut output = out.transcript.kept_output(&calls[call]).unwrap_or_default();
        append(&mut output.received, &text);
        out.answer(call, if outcome == Outcome::Failed { Outcome::Detached } else { outcome }, output);
        self.running.insert(handle, call);
    }

    /// An event comes at the end, and its own start time is late. The script's start is a true lower bound.
    fn backdate(&self, out: &mut Builder, calls: Range<usize>) {
        for call in &mut out.transcript.calls[calls] {
            call.at = self.scripted.unwrap_or(call.at);
        }
    }

    pub fn end_command(&mut self, out: &mut Builder, id: &str, event: &Value) {
        let command = tools::command(&event["command"]);
        let call = out.find(id).unwrap_or_else(|| {
            let is_spelled = self.script.as_mut().is_some_and(|script| script.forget(|each| each == command));
            if let Some(call) = self.unreported.remove(&command).filter(|_| !is_spelled) {
                out.transcript.calls[call].id = id.to_owned();
                return call;
            }
            let call = out.add_call(id, "exec_command", Tool::Shell { command });
            let mut uses = self.script.iter_mut().flat_map(|script| &mut script.uses).filter(|_| !is_spelled);
            uses.find(|it| **it == Use::UnknownCommand).into_iter().for_each(|computed| *computed = Use::Harmless);
            self.backdate(out, call..call + 1);
            self.script.iter_mut().for_each(|script| script.reported.push(call));
            call
        });
        if let Some(folder) = event["cwd"].as_str() {
            out.transcript.calls[call].cwd = Some(folder_of(folder).into());
        }
        let mut output = out.transcript.kept_output(&out.transcript.calls[call]).unwrap_or_default();
        output.returned = event["aggregated_output"].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        out.answer(call, event["exit_code"].integer().map_or(Outcome::Failed, tools::exited), output);
    }

    pub fn end_patch(&mut self, out: &mut Builder, id: &str, event: &Value) {
        let asked = out.find(id);
        let calls = match self.requests.get(id) {
            Some(Request::Direct(calls)) if out.transcript.calls[calls.start].edit.is_some() => calls.clone(),
            _ => {
                let changes = event["changes"].as_object().into_iter().flatten();
                let calls = out.add_edits(id, changes.flat_map(|(path, change)| edits(path, change)).collect());
                self.backdate(out, calls.clone());
                if let Some(script) = &mut self.script {
                    script.reported.extend(calls.clone());
                    script.uses.iter_mut().find(|it| **it == Use::Patch).into_iter().for_each(|it| *it = Use::Harmless);
                }
                // The client took this patch out of a command, and started no shell.
                if let Some(asked) = asked {
                    out.transcript.calls[asked].tool = Tool::Other;
                    let at = out.transcript.calls[asked].at;
                    out.transcript.calls[calls.clone()].iter_mut().for_each(|call| call.at = at);
                }
                self.script
                    .iter_mut()
                    .for_each(|script| _ = script.forget(|command| command.contains("*** Begin Patch")));
                calls
            }
        };
        let is_applied = event["success"].as_bool().unwrap_or(event["status"] == "completed");
        for call in calls {
            if out.is_full() {
                return;
            }
            let output = Output { returned: Some(event["stdout"].text()), ..Output::default() };
            out.answer(call, if is_applied { Outcome::Succeeded } else { Outcome::Failed }, output);
        }
    }
}

impl Script {
    fn new(call: usize, source: &str) -> Self {
        Self {
            call,
            uses: uses_in(source),
            is_plain: is_plain(source),
            reported: Vec::new(),
            printed: Printed::default(),
        }
    }

    /// Whether it spelled out such a command, of which an event has now told.
    fn forget(&mut self, is_it: impl Fn(&str) -> bool) -> bool {
        let found = self.uses.iter_mut().find(|it| matches!(it, Use::Command { command, .. } if is_it(command)));
        found.map(|asked| *asked = Use::Harmless).is_some()
    }
}

fn append(all: &mut String, piece: &str) {
    if let Some(end) = (PIECES_KEPT..all.len()).find(|&end| all.is_char_boundary(end)) {
        all.truncate(end);
        all.push('\n');
    }
    all.push_str(piece);
}

/// What one entry of an event's `changes` did.
pub fn edits(path: &str, change: &Value) -> Vec<(PathBuf, Edit)> {
    let edit = match (change.first_of(&["type", "kind"]), change["move_path"].as_str()) {
        (_, Some(to)) => return tools::moved(Path::new(path), Path::new(to)).into(),
        (Some("add"), _) => Edit::Created,
        (Some("delete"), _) => Edit::Deleted,
        _ => Edit::Updated,
    };
    vec![(path.into(), edit)]
}

/// A path, or a `file:` URL.
fn folder_of(text: &str) -> PathBuf {
    let Some(escaped) = text.strip_prefix("file://") else { return text.into() };
    let mut pieces = escaped.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    OsString::from_vec(bytes).into()
}
