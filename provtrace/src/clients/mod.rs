//! The agent clients. Each has a file or folder with all that is particular to it, and one line in `CLIENTS`.

mod atif;
mod claude;
mod codex;
mod copilot;
mod following;
mod gemini;
mod hooks;
mod opencode;
mod opening;
mod outputs;
mod pi;
mod registration;
mod registry;

pub use self::following::Following;
pub use self::hooks::{HookForm, Hooks, Wiring};
pub use self::opencode::database::owning as database_owning;
pub use self::registration::{Registration, Script};
pub use self::registry::{CLIENTS, started_as};
