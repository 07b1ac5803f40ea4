//! Masks secrets in command lines before they reach the disk.
//!
//! Masking is idempotent and leaves quotes alone, so a command masks alike in a transcript and inside
//! the `bash -c` wrapper that a client builds around it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::Bytes;

const MASK: &[u8] = b"***";
const SECRET_NAME: &str =
    "(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private)[_-]?key|credentials?)";

/// Every alternative captures exactly the secret.
static SECRETS: LazyLock<Regex> = LazyLock::new(|| {
    // A value that starts with `$` names a variable, and is no secret itself.
    let value = r#"(?:\\?['"](?:\\?['"])*([^'"$\s\\][^'"\n\\]*)|([^\s'"$=&;|<>()\\-][^\s'"&;|<>()\\]*))"#;
    let alternatives = [
        format!(r"(?i:{SECRET_NAME})={value}"),
        format!(r"--(?i:[a-z-]*{SECRET_NAME}) +{value}"),
        format!(r#"(?i:{SECRET_NAME})\\?": *\\?"([^"$\\\n][^"'\\\n]*)"#),
        r#"(?i:authorization: *(?:[a-z]+ +)?|bearer +|(?:x-[a-z-]*|private-)(?:token|key): *|cookie: *)([\w*][^\s'"\\]{2,})"#.to_owned(),
        r#"://[^\s/:@'"]*:([^\s/@'"$][^\s/@'"]*)@"#.to_owned(),
        r#"https?://([^\s/:@'"$]{20,})@"#.to_owned(),
        r#"\bcurl [^\n|;&]*?(?:-u|--user)[ =]*['"]*[^\s:'"]+:([^\s'"$][^\s'"]*)"#.to_owned(),
        r#"\b(?:mysql\w* [^\n|;&]*?-p|sshpass +-p *)['"]*([^\s'"$][^\s'"]*)"#.to_owned(),
        r"\b((?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|pypi-)[\w-]{20,})".to_owned(),
        r"\b((?:npm|hf)_[A-Za-z0-9]{30,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)".to_owned(),
    ];
    Regex::new(&format!("(?-u){}", alternatives.join("|"))).expect("the pattern is valid")
});

fn secret_in(found: &Captures) -> std::ops::Range<usize> {
    found.iter().skip(1).flatten().next().expect("each alternative has a group").range()
}

fn mask(text: &[u8]) -> Cow<'_, [u8]> {
    SECRETS.replace_all(text, |found: &Captures| {
        let (whole, secret) = (found.get_match().range(), secret_in(found));
        [&text[whole.start..secret.start], MASK, &text[secret.end..whole.end]].concat()
    })
}

pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    match mask(text.as_bytes()) {
        Cow::Borrowed(_) => Cow::Borrowed(text),
        Cow::Owned(masked) => Cow::Owned(String::from_utf8_lossy(&masked).into_owned()),
    }
}

/// Masks secrets within arguments, and those that an earlier argument announces (`--password x`).
pub fn mask_arguments(argv: &mut [Bytes]) {
    let line = argv.iter().map(|word| &word.0[..]).collect::<Vec<_>>().join(&b' ');
    if !SECRETS.is_match(&line) {
        return;
    }
    let announced: Vec<_> =
        SECRETS.captures_iter(&line).map(|found| (found.get_match().start(), secret_in(&found))).collect();
    let mut start = 0;
    for word in argv {
        let end = start + word.0.len();
        let next = announced.get(announced.partition_point(|(_, secret)| secret.start < start));
        word.0 = match next {
            Some((from, secret)) if *from < start && secret.start < end => {
                [&word.0[..secret.start - start], MASK].concat()
            }
            _ => mask(&word.0).into_owned(),
        };
        start = end + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MASKED: &[(&str, &str)] = &[
        ("GITHUB_TOKEN=abc123 gh pr list", "GITHUB_TOKEN=*** gh pr list"),
        ("export DB_PASSWORD='two words'; run", "export DB_PASSWORD='***'; run"),
        ("login --password hunter2 --verbose", "login --password *** --verbose"),
        ("git clone https://ada:pw1@example.com/r.git", "git clone https://ada:***@example.com/r.git"),
        ("curl -H 'Authorization: Bearer abc.def' x", "curl -H 'Authorization: Bearer ***' x"),
        ("curl -s -u ada:pw1 x", "curl -s -u ada:*** x"),
        (r#"post '{"api_key": "k-1"}'"#, r#"post '{"api_key": "***"}'"#),
        ("get 'x?access_token=abc&page=2'", "get 'x?access_token=***&page=2'"),
        ("mysql -u root -ppw1 db", "mysql -u root -p*** db"),
        ("echo ghp_0123456789abcdefghijABCD", "echo ***"),
    ];

    #[test]
    fn secrets_are_masked_once_and_for_all() {
        for (text, masked) in MASKED {
            assert_eq!(mask_secrets(text), *masked);
            assert_eq!(mask_secrets(masked), *masked);
        }
    }

    #[test]
    fn requoting_for_a_wrapper_changes_nothing() {
        let requoted = |text: &str| text.replace('\'', r#"'"'"'"#);
        for (text, masked) in MASKED {
            assert_eq!(mask_secrets(&requoted(text)), requoted(masked));
        }
    }

    #[test]
    fn ordinary_commands_stay() {
        for text in ["cargo test token::parse", "pytest test_token.py -k secret", "TOKEN=$X run", "grep 'token == 1' a"]
        {
            assert_eq!(mask_secrets(text), text);
        }
    }

    #[test]
    fn a_flag_announces_the_next_argument() {
        let mut argv = ["login", "--api-key", "two words", "TOKEN=x", "file"].map(Bytes::from);
        mask_arguments(&mut argv);
        assert_eq!(argv, ["login", "--api-key", "***", "TOKEN=***", "file"].map(Bytes::from));
    }
}
