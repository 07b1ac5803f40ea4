//! The list of clients.

use super::registration::Registration;
use super::{atif, claude, codex, copilot, gemini, opencode, pi};
use crate::transcript::Transcript;
use crate::words::among;

/// Where two would claim a file, the first has it.
pub const CLIENTS: &[Registration] =
    &[codex::CLIENT, gemini::CLIENT, claude::CLIENT, opencode::CLIENT, copilot::CLIENT, pi::CLIENT, atif::CLIENT];

/// The client whose program or package has this bare name.
pub fn started_as(name: &str) -> Option<&'static Registration> {
    CLIENTS.iter().find(|client| among(name, client.programs))
}

impl Transcript {
    pub(crate) fn registration(&self) -> &'static Registration {
        let named = self.threads.first().and_then(|main| main.role.as_deref());
        let mut fitting = CLIENTS.iter().filter(|registered| registered.client == self.client);
        let last = fitting.clone().next_back().expect("every client is registered");
        fitting.find(|registered| Some(registered.id) == named).unwrap_or(last)
    }
}
