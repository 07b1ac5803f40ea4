//! What the rest of provtrace may know of a client.

use std::ffi::OsString;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::hooks::{Gate, Hooks};
use crate::launch::user_variable;
use crate::transcript::builder::Builder;
use crate::transcript::{Client, Error, Origin, Role, Skipped, Transcript};

pub struct Registration {
    /// The released enum cannot grow, so a later client has `Atif`.
    pub client: Client,
    /// In JSON.
    pub id: &'static str,
    /// For people.
    pub name: &'static str,
    /// The names by which it is started, with spaces between.
    pub programs: &'static str,
    /// The maker of the models that it serves, if there is only one, as OpenTelemetry names it.
    pub provider: Option<&'static str>,
    pub forms: &'static [Form],
    /// Begins to read a session in its first form, whose file only grows.
    pub follow: Option<Follow>,
    /// Whether it would keep a transcript at this path.
    pub role_of: fn(&Path) -> Option<Role>,
    /// The folders or files with this user's sessions in a workspace, perhaps among those of others.
    pub session_folders: fn(&Path) -> Vec<PathBuf>,
    /// Whether a path of that shape is surely its own, and not a project's.
    pub is_surely_own: fn(&Path) -> bool,
    /// Given a session's file and the name of a spilled output, the folder that should hold it.
    pub spill_folder: fn(&Path, &Path) -> Option<PathBuf>,
    /// The variable in which it gives a command the id of its tool call.
    pub call_variable: Option<&'static str>,
    /// Its tools that only steer the session, or make other calls that the transcript has. Spaces separate them.
    pub inert_tools: &'static str,
    pub shell: Shell,
    pub hooks: Option<Hooks>,
    pub gate: Option<Gate>,
    /// It sends its hook all that was said in the turn, not only the last message.
    pub sends_whole_turn: bool,
    /// What the user should know before it is recorded with these arguments.
    pub advice: fn(&[OsString]) -> Option<&'static str>,
    /// What to add if a run of it wrote no transcript.
    pub if_silent: &'static str,
    /// Given its command line, whether it reaches at this address a daemon that runs its sessions.
    pub is_own_daemon: fn(&[OsString], &str) -> bool,
}

impl Registration {
    /// A client of which nothing is known.
    pub const BARE: Self = Self {
        client: Client::Atif,
        id: "atif",
        name: "ATIF",
        programs: "",
        provider: None,
        forms: &[],
        follow: None,
        role_of: |_| None,
        session_folders: |_| Vec::new(),
        is_surely_own: |_| false,
        spill_folder: |_, _| None,
        call_variable: None,
        inert_tools: "",
        shell: Shell::PLAIN,
        hooks: None,
        gate: None,
        sends_whole_turn: false,
        advice: |_| None,
        if_silent: "",
        is_own_daemon: |_, _| false,
    };

    /// The name by which it is mostly started.
    pub fn program(&self) -> &'static str {
        self.programs.split(' ').next().unwrap_or_default()
    }

    /// One that an editor starts is not on the `PATH`, but has a folder of settings.
    pub fn seems_installed(&self) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).any(|folder| folder.join(self.program()).is_file())
            || self.hooks.as_ref().is_some_and(|hooks| (hooks.folder)().is_dir())
    }

    /// The transcript that `read` fills, for a client that `Client` has no name for. Its main thread carries the id.
    pub fn build(
        &self,
        path: &Path,
        read: impl FnOnce(&mut Builder) -> io::Result<Skipped>,
    ) -> Result<Transcript, Error> {
        Builder::build(self.client, path, |out| {
            out.enter("").role = Some(self.id.to_owned());
            read(out)
        })
    }
}

/// One format of transcript.
pub struct Form {
    pub sign: Sign,
    pub read: fn(&Path, &mut dyn BufRead, Origin) -> Result<Transcript, Error>,
}

pub type Follow = fn(&Path) -> Box<dyn Unfinished>;

/// A reader that is part of the way through a session's file.
pub trait Unfinished {
    /// Takes the next lines, which begin at `offset`.
    fn read_on(&mut self, lines: &mut dyn BufRead, offset: u64) -> io::Result<()>;
    fn try_clone(&self) -> io::Result<Box<dyn Unfinished>>;
    /// Reads the files of its subagents too.
    fn finish(self: Box<Self>) -> Result<Transcript, Error>;
}

/// What a format is known by.
pub enum Sign {
    Magic(&'static [u8]),
    /// The first item of a document's list.
    Item(fn(&Value) -> bool),
    /// Any line of JSON.
    Row(fn(&Value) -> bool),
}

/// Whether an object has all these keys, which spaces separate.
pub fn has(object: &Value, keys: &str) -> bool {
    keys.split(' ').all(|key| object.get(key).is_some())
}

/// How a client wraps a tool call's command in the script that it gives a shell.
pub struct Shell {
    /// The rest of a script from each place where a wrapped command may start.
    pub tails: fn(&str) -> Vec<&str>,
    pub is_wrapper: fn(&Script) -> bool,
    /// Whether the script wraps this command, which is given without its quoting and spaces.
    pub wraps: fn(&Script, &str) -> bool,
}

impl Shell {
    pub const PLAIN: Self = Self { tails: |_| Vec::new(), is_wrapper: |_| false, wraps: |_, _| false };
}

/// The script of a shell's `-c` option, without its quoting and spaces.
#[derive(Clone)]
pub struct Script {
    pub whole: String,
    /// See `Shell::tails`.
    pub tails: Vec<String>,
    /// The record has only its start.
    pub is_cut: bool,
}

/// The folder that a variable names, or else one under the user's home.
pub fn folder_from(variable: &str, at_home: &str) -> PathBuf {
    let named = |variable| user_variable(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    named(variable).unwrap_or_else(|| named("HOME").or_else(std::env::home_dir).unwrap_or_default().join(at_home))
}

/// A project may keep JSON Lines of its own in a folder of the same shape, but will hardly name them by UUID.
pub fn ends_in_uuid(path: &Path) -> bool {
    let is_uuid = |end: &[u8; 36]| end.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-');
    path.file_stem().unwrap_or_default().as_encoded_bytes().last_chunk().is_some_and(is_uuid)
}
