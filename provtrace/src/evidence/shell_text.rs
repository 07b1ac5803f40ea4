//! Recognising a tool call's command in the arguments of the shell that ran it.

use std::path::Path;

use crate::clients::{CLIENTS, Script};
use crate::graph::Image;

/// The id of the tool call that a program's environment names.
pub fn named_call(image: &Image) -> Option<&str> {
    let names_call = |name: &str| CLIENTS.iter().any(|client| client.call_variable == Some(name));
    image.environment.iter().find(|(name, _)| names_call(name)).map(|(_, id)| id.as_str())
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
        let tails = CLIENTS.iter().flat_map(|client| (client.shell.tails)(&script)).map(skeleton).collect();
        Some(Self { whole: skeleton(&script), tails, is_cut: image.argv_cut })
    }

    /// Whether a client wrapped some command in it.
    pub fn is_wrapper(&self) -> bool {
        CLIENTS.iter().any(|client| (client.shell.is_wrapper)(self))
    }

    /// Whether it runs the command whose `skeleton` this is.
    pub fn runs(&self, command: &str) -> bool {
        let is_command =
            |text: &String| text == command || (self.is_cut && !text.is_empty() && command.starts_with(text));
        CLIENTS.iter().any(|client| (client.shell.wraps)(self, command))
            || self.tails.iter().chain([&self.whole]).any(is_command)
    }
}

/// Drops what clients add in quoting a command and closing its input.
pub fn skeleton(command: &str) -> String {
    let mut kept = command.to_owned();
    kept.retain(|c| !c.is_whitespace() && !matches!(c, '\'' | '"' | '\\'));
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
            let quoted = command.replace('\'', r#"'"'"'"#);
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
