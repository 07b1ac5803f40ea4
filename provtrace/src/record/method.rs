//! How format 1 says in which way a record was made: as build metadata after the recorder's version.

use serde::{Deserialize, Serialize};

use super::Header;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Method {
    Probes,
    Ptrace,
    /// The probes, on a client that was already running.
    Attached,
}

impl Method {
    fn mark(self) -> &'static str {
        match self {
            Self::Probes => "",
            Self::Ptrace => "+ptrace",
            Self::Attached => "+attached",
        }
    }

    /// As `run --backend` names it.
    pub fn backend(self) -> &'static str {
        if self == Self::Ptrace { "ptrace" } else { "ebpf" }
    }
}

impl Header {
    pub(crate) fn made_by(self, method: Method) -> Self {
        Self { recorder: self.recorder + method.mark(), ..self }
    }

    pub(crate) fn method(&self) -> Method {
        let is_marked = |method: &Method| self.recorder.ends_with(method.mark());
        [Method::Ptrace, Method::Attached].into_iter().find(is_marked).unwrap_or(Method::Probes)
    }
}
