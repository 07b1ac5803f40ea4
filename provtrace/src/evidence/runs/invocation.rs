//! The program that a command really is, once its interpreter is set aside.

use std::ffi::OsStr;

use crate::shell::{Preamble, base_name};
use crate::words::among;

/// Interpreters, with their options that take a value, then those that mean there is no script.
const INTERPRETERS: &[(&str, &str, &str)] = &[
    ("python pypy", "-X -W", "-c -"),
    ("node nodejs", "-r --require --import --loader", "-e -p --eval --print --test -"),
    ("ruby perl", "-I -r", "-e -"),
    ("sh bash dash zsh", "-o -O", "-c -lc -ec -s"),
    ("java", "-cp -classpath --class-path -p --module-path", ""),
];

/// Programs that run another inside their own process, after this subcommand.
const LOADERS: [(&str, &str); 2] = [("coverage", "run"), ("bundle", "exec")];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Invocation {
    /// The base name of the program or script, or the name of the module or package.
    pub program: String,
    pub arguments: Vec<String>,
}

impl Invocation {
    pub fn of(argv: &[impl AsRef<OsStr>]) -> Self {
        let mut words: Vec<String> = argv.iter().map(|word| word.as_ref().to_string_lossy().into_owned()).collect();
        let Some((first, mut rest)) = words.split_first() else { return Self::default() };
        let mut program = base_name(first);
        let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if let Some((_, valued, inline)) = INTERPRETERS.iter().find(|(names, ..)| among(unversioned, names)) {
            (program, rest) = script_in(rest, valued, inline).unwrap_or((unversioned, rest));
        }
        if rest.first().is_some_and(|subcommand| LOADERS.contains(&(program, subcommand))) {
            (program, rest) = script_in(&rest[1..], "--source --include --omit", "").unwrap_or((program, rest));
        }
        let (program, before) = (program.to_owned(), words.len() - rest.len());
        words.drain(..before);
        Self { program, arguments: words }
    }

    /// Of a command as typed: what is left once variables and launchers are set aside.
    pub fn launched_by(words: &[impl AsRef<str>]) -> Self {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        Self::of(&words[Preamble::of(&words).length..])
    }

    /// Whether this is the command that a claim names, which may leave out options.
    pub fn fits(&self, named: &Self) -> bool {
        let mut own = self.arguments.iter();
        let bare = |program: &str| program.trim_end_matches("-cli").to_owned();
        bare(&self.program) == bare(&named.program) && named.arguments.iter().all(|word| own.any(|each| each == word))
    }
}

/// The script or module among an interpreter's arguments, and the arguments after it.
fn script_in<'a>(mut words: &'a [String], valued: &str, inline: &str) -> Option<(&'a str, &'a [String])> {
    loop {
        let (word, rest) = words.split_first()?;
        match word.strip_prefix("-m") {
            _ if among(word, inline) => return None,
            _ if among(word, valued) => words = rest.get(1..)?,
            Some(module) if !module.is_empty() => return Some((module, rest)),
            _ if word.starts_with('-') => words = rest,
            _ => return Some((script_name(word), rest)),
        }
    }
}

/// A JavaScript tool goes by its package, whichever of its files is the entry.
fn script_name(path: &str) -> &str {
    let package = path.rsplit_once("node_modules/").and_then(|(_, inner)| inner.split('/').next());
    match package {
        Some("typescript") => "tsc",
        Some(package) if package != ".bin" => package.trim_start_matches('@'),
        _ => base_name(path),
    }
}
