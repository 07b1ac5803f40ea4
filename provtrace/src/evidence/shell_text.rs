//! Recognising a tool call's command in the arguments of the shell that ran it.

use crate::graph::Image;

/// Claude Code runs `PREAMBLE && eval 'COMMAND' < /dev/null && pwd -P >| FILE`.
const WRAPPER_START: &str = "&& eval ";
/// As `skeleton` leaves it.
const WRAPPER_END: &str = "&&pwd-P";
const ESCAPED_QUOTE: &str = r#"'"'"'"#;

/// The script of a `-c` option, in a form that quoting does not change.
pub struct Script {
    whole: String,
    /// The rest of it from each place where a wrapped command may start.
    wrapped: Vec<String>,
    is_cut: bool,
}

impl Script {
    pub fn of(image: &Image) -> Option<Self> {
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
        self.wrapped.iter().any(|text| self.is_cut || text.contains(WRAPPER_END))
    }

    /// Whether it runs the command whose `skeleton` this is.
    pub fn runs(&self, command: &str) -> bool {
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
