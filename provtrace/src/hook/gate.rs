//! Wires the hook into a client's command line, for one run.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

pub struct Gated {
    pub command: Vec<OsString>,
    /// What the user must still do.
    pub advice: Option<String>,
}

/// Where the real program stands in a command, past `env`, `npx` and their like, and its bare name.
pub fn program(command: &[OsString]) -> Option<(usize, String)> {
    command.iter().enumerate().find_map(|(index, word)| {
        let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
        let is_launcher = ["env", "npx", "bunx", "pnpx", "node"].contains(&&*name)
            || name.starts_with('-')
            || word.as_encoded_bytes().contains(&b'=');
        let bare = name.split('@').next().unwrap_or_default().trim_end_matches(".js");
        (!is_launcher).then(|| (index, bare.to_owned()))
    })
}

/// `own` is the path of this program.
pub fn wire(command: &[OsString], own: &Path) -> Result<Gated> {
    let hook = format!("{} hook", shlex::try_quote(own.to_str().context("provtrace's own path is not UTF-8")?)?);
    let entry = json!([{"hooks": [{"type": "command", "command": hook}]}]);
    let (index, name) = program(command).unwrap_or_default();
    let (words, advice) = match name.as_str() {
        "claude" | "claude-code" => {
            let is_settings = |word: &OsString| word.to_string_lossy().split('=').next() == Some("--settings");
            ensure!(
                !command.iter().any(is_settings),
                "--gate needs Claude Code's --settings, which the command already uses\n\
                 add `provtrace hook` to those settings as a Stop hook, and leave out --gate"
            );
            (vec!["--settings".into(), json!({"hooks": {"Stop": entry, "SessionStart": entry}}).to_string()], None)
        }
        "codex" => {
            let setting = format!("hooks.Stop=[{{hooks=[{{type=\"command\",command={}}}]}}]", json!(hook));
            let advice = "provtrace: Codex silently skips a hook until you trust it. If you have not yet, start\n  \
                `provtrace run --gate -- codex --no-daemon`, and approve this one under /hooks.";
            (vec!["-c".into(), setting], Some(advice.to_owned()))
        }
        "gemini" | "gemini-cli" => {
            let advice = format!(
                "provtrace: Gemini CLI takes hooks only from its settings. This run is gated only if \
                 .gemini/settings.json has\n  {}",
                json!({"hooks": {"AfterAgent": entry}})
            );
            (Vec::new(), Some(advice))
        }
        _ => bail!(
            "--gate works with claude, codex and gemini\n\
             if a script starts the client, install `provtrace hook` in the client's settings and leave out --gate"
        ),
    };
    let mut command = command.to_vec();
    command.splice(index + 1..index + 1, words.into_iter().map(OsString::from));
    Ok(Gated { command, advice })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wired(line: &str) -> Result<Gated> {
        wire(&line.split(' ').map(Into::into).collect::<Vec<_>>(), Path::new("/my bin/provtrace"))
    }

    #[test]
    fn the_hook_follows_the_client_and_no_trust_is_bypassed() {
        let Gated { command, advice } = wired("npx -y @openai/codex@latest exec hi").unwrap();
        let setting = r#"hooks.Stop=[{hooks=[{type="command",command="'/my bin/provtrace' hook"}]}]"#;
        assert_eq!(command[3..], ["-c", setting, "exec", "hi"]);
        assert!(advice.unwrap().contains("trust"));
    }

    #[test]
    fn what_cannot_be_gated_is_refused() {
        for line in ["make", "env", "claude --settings x.json", "claude --settings=x.json"] {
            assert!(wired(line).is_err(), "{line}");
        }
    }
}
