//! Recognising a tool call's command in the arguments of the shell that ran it.

use std::path::Path;

use crate::graph::Image;

/// Claude Code runs `PREAMBLE && eval 'COMMAND' < /dev/null && pwd -P >| FILE`.
const WRAPPER_START: &str = "&& eval ";
/// As `skeleton` leaves it.
const WRAPPER_END: &str = "&&pwd-P";
const ESCAPED_QUOTE: &str = r#"'"'"'"#;
/// Gemini CLI runs `shopt -u ...; (trap ... EXIT; COMMAND); __code=$?; ...`, with braces in older versions.
const GEMINI_MARKS: [&str; 2] = ["shopt-upromptvars", "__code=$?"];
const GEMINI_SHAPES: [(&str, &str); 3] = [("EXIT", ")__code"), ("{", ";};__code"), ("{", "};__code")];
/// Codex gives this to a command, and so to all its descendants.
const CALL_VARIABLE: &str = "CODEX_TOOL_CALL_ID";

/// The id of the tool call that a program's environment names.
pub fn named_call(image: &Image) -> Option<&str> {
    image.environment.iter().find(|(name, _)| name == CALL_VARIABLE).map(|(_, id)| id.as_str())
}

/// The script of a `-c` option, in a form that quoting does not change.
pub struct Script {
    whole: String,
    /// The rest of it from each place where a wrapped command may start.
    wrapped: Vec<String>,
    is_cut: bool,
}

impl Script {
    pub fn of(image: &Image) -> Option<Self> {
        // A sandbox has the shell's arguments among its own, and git has a `-c` too.
        let is_shell = |program: &Path| program.as_os_str().as_encoded_bytes().ends_with(b"sh");
        if !is_shell(&image.exe) && !is_shell(Path::new(image.argv.first()?)) {
            return None;
        }
        let option = image.argv.iter().position(|word| word == "-c" || word == "-lc")?;
        let script = image.argv[option + 1..].iter().find(|word| *word != "-l")?.to_string_lossy();
        let mut tails: Vec<&str> =
            script.match_indices(WRAPPER_START).take(4).map(|(at, start)| &script[at + start.len()..]).collect();
        // An `eval` of the command's own is quoted once more than the wrapper's.
        if tails.iter().any(|tail| !tail.starts_with(ESCAPED_QUOTE)) {
            tails.retain(|tail| !tail.starts_with(ESCAPED_QUOTE));
        }
        Some(Self {
            whole: skeleton(&script),
            wrapped: tails.into_iter().map(skeleton).collect(),
            is_cut: image.argv_cut,
        })
    }

    /// Whether the client wrapped some command in it.
    pub fn is_wrapper(&self) -> bool {
        self.wrapped.iter().any(|text| self.is_cut || text.contains(WRAPPER_END)) || self.is_geminis()
    }

    fn is_geminis(&self) -> bool {
        GEMINI_MARKS.iter().all(|mark| self.whole.contains(mark))
            || (self.is_cut && self.whole.starts_with(GEMINI_MARKS[0]))
    }

    /// Whether it runs the command whose `skeleton` this is.
    pub fn runs(&self, command: &str) -> bool {
        if self.is_geminis() {
            return GEMINI_SHAPES
                .iter()
                .any(|(before, after)| self.whole.contains(&format!("{before}{command}{after}")));
        }
        // Codex restores a snapshot of the user's shell, and then runs `exec bash -c COMMAND`.
        if self
            .whole
            .strip_suffix(command)
            .is_some_and(|start| start.ends_with("sh-c") && start.contains("shell_snapshots"))
        {
            return true;
        }
        self.wrapped.iter().chain([&self.whole]).any(|text| match text.strip_prefix(command) {
            Some(rest) => rest.is_empty() || rest.starts_with(WRAPPER_END),
            None => self.is_cut && !text.is_empty() && command.starts_with(text),
        })
    }
}

/// Drops what clients add in quoting a command and closing its input.
pub fn skeleton(command: &str) -> String {
    let kept: String = command.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\'' | '"' | '\\')).collect();
    kept.replace("</dev/null", "")
}

/// Whether a text holds a name whole, and not as part of a longer one.
pub fn mentions(text: &str, name: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    !name.is_empty()
        && text.match_indices(name).any(|(at, _)| {
            let after = &text[at + name.len()..];
            !text[..at].ends_with(|c| continues(c) || c == '.')
                && !after.strip_prefix('.').unwrap_or(after).starts_with(continues)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(text: &str, argv_cut: bool) -> Script {
        Script::of(&Image { argv: ["bash", "-c", text].map(Into::into).into(), argv_cut, ..Image::default() }).unwrap()
    }

    #[test]
    fn any_command_is_found_in_its_wrapper_and_a_longer_one_is_not() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces = ["ls", " ", "'", "\"", "\\", " && eval '", "\n", "é", "|", "$x", " < /dev/null"];
        for _ in 0..500 {
            let command: String = ["x"].into_iter().chain((0..8).map(|_| random.choice(pieces).unwrap())).collect();
            let quoted = command.replace('\'', ESCAPED_QUOTE);
            let text = format!("source s && eval 'ls' && eval '{quoted}' < /dev/null && pwd -P >| /tmp/cwd");
            assert!(script(&text, false).runs(&skeleton(&command)), "{command:?}");
            assert!(!script(&text, false).runs(&skeleton(&format!("{command} more"))), "{command:?}");
            assert!(!script(&text, false).runs("ls"), "{command:?}");
        }
    }

    #[test]
    fn a_cut_script_matches_by_its_start() {
        assert!(script("source s && eval 'echo ab", true).runs(&skeleton("echo abc")));
        assert!(!script("source s && eval 'echo ab", false).runs(&skeleton("echo abc")));
    }

    #[test]
    fn a_name_is_mentioned_only_whole() {
        assert!(mentions("open('.env').read()", ".env") && mentions("See ./a.py.", "a.py"));
        assert!(!mentions("cat .env.example prod.env data.py", ".env") && !mentions("cat data.py", "a.py"));
    }
}
