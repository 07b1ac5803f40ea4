//! What a record keeps of a program's arguments and environment.

use super::{Bytes, FileKey, NameId, Program, mask_arguments};

/// The only variables that a record keeps. Each ties a process to an agent's session or tool call.
const KEPT_VARIABLES: [&[u8]; 3] = [b"CLAUDE_CODE_SESSION_ID=", b"CODEX_THREAD_ID=", b"CODEX_TOOL_CALL_ID="];

impl Program {
    /// From the two blocks of strings as the kernel lays them out.
    pub(crate) fn of(exe: FileKey, cwd: NameId, arguments: &[u8], environment: &[u8]) -> Self {
        let mut argv: Vec<Bytes> = strings(arguments).collect();
        mask_arguments(&mut argv);
        let kept = strings(environment).filter(|it| KEPT_VARIABLES.iter().any(|name| it.0.starts_with(name)));
        Self { exe, cwd, argv, argv_cut: false, script: None, environment: kept.collect() }
    }
}

fn strings(block: &[u8]) -> impl Iterator<Item = Bytes> {
    block.split_inclusive(|&byte| byte == 0).map(|string| Bytes(string.strip_suffix(b"\0").unwrap_or(string).to_vec()))
}
