//! What a command asks of a container engine.

use super::step::base_name;
use crate::words::among;
use crate::words::containers::{COMPOSERS, ENGINES, GROUPS, IDLE, REMOTE, REPLACING, SHORT_SWITCHES, SWITCHES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Build,
    /// Compose makes its services' containers.
    Up,
    Run,
    Exec,
    /// An image from elsewhere takes a name, as by `tag` or `pull`.
    Replace,
}

#[derive(Clone, Debug)]
pub struct EngineRequest {
    pub verb: Verb,
    pub is_compose: bool,
    /// The engine may be on another machine.
    pub is_remote: bool,
    /// Compose's own, before the subcommand.
    pub project: Options,
    pub options: Options,
    /// Of `run` and `exec`: the image, service or container, and then the command.
    pub operands: Vec<String>,
}

/// Names and values. A switch that is on has an empty value.
#[derive(Clone, Debug, Default)]
pub struct Options(Vec<(String, String)>);

impl Options {
    pub fn values<'o>(&'o self, names: &'o str) -> impl DoubleEndedIterator<Item = &'o str> {
        self.0.iter().filter(move |(name, _)| among(name, names)).map(|(_, value)| value.as_str())
    }

    pub fn last<'o>(&'o self, names: &'o str) -> Option<&'o str> {
        self.values(names).next_back()
    }

    pub fn has(&self, names: &str) -> bool {
        self.last(names).is_some_and(|value| value != "false")
    }

    pub fn are_all_among(&self, names: &str) -> bool {
        self.0.iter().all(|(name, _)| among(name, names))
    }

    /// Takes the options at the start of `words`, and gives the words after them.
    fn take<'w>(&mut self, mut words: &'w [String], verb: Option<Verb>) -> &'w [String] {
        let is_switch = |name: &str| match name {
            "-t" => matches!(verb, Some(Verb::Run | Verb::Exec)),
            "--pull" => verb == Some(Verb::Build),
            _ => among(name, SWITCHES) || among(name, SHORT_SWITCHES),
        };
        while let Some((word, rest)) = words.split_first().filter(|(word, _)| word.len() > 1 && word.starts_with('-')) {
            words = rest;
            let mut word = word.clone();
            // `-itw/app` is `-i -t -w /app`.
            while let Some((name, more)) = word
                .split_at_checked(2)
                .filter(|(name, more)| is_switch(name) && !more.is_empty() && !more.starts_with('='))
            {
                self.0.push((name.to_owned(), String::new()));
                word = format!("-{more}");
            }
            let (name, value) = match word.split_at_checked(2) {
                Some(("--", "")) => break,
                Some(("--", _)) | None => word.split_once('=').map_or((&*word, None), |(name, it)| (name, Some(it))),
                Some((name, value)) => (name, Some(value.trim_start_matches('=')).filter(|it| !it.is_empty())),
            };
            let next = || words.split_off_first().map(String::as_str);
            let value = value.or(is_switch(name).then_some("")).or_else(next).unwrap_or_default();
            self.0.push((name.to_owned(), value.to_owned()));
        }
        words
    }
}

impl EngineRequest {
    pub fn is_program(program: &str) -> bool {
        [ENGINES, COMPOSERS].into_iter().any(|programs| among(base_name(program), programs))
    }

    pub fn of(program: &str, mut words: &[String]) -> Option<Self> {
        let mut is_compose = among(base_name(program), COMPOSERS);
        Self::is_program(program).then_some(())?;
        let [mut global, mut project, mut options] = <[Options; 3]>::default();
        let verb = loop {
            words = if is_compose { &mut project } else { &mut global }.take(words, None);
            match words.split_off_first()?.as_str() {
                "compose" => is_compose = true,
                "build" => break Verb::Build,
                "up" if is_compose => break Verb::Up,
                "run" => break Verb::Run,
                "exec" => break Verb::Exec,
                word if among(word, REPLACING) => break Verb::Replace,
                word => among(word, GROUPS).then_some(())?,
            }
        };
        let mut operands = Vec::new();
        loop {
            words = options.take(words, Some(verb));
            if matches!(verb, Verb::Run | Verb::Exec) || words.is_empty() {
                break operands.extend_from_slice(words);
            }
            operands.extend(words.split_off_first().cloned());
        }
        let is_remote = global.has(REMOTE) || project.has(REMOTE);
        let is_idle = [&global, &project, &options].iter().any(|it| it.has(IDLE));
        (!is_idle).then_some(Self { verb, is_compose, is_remote, project, options, operands })
    }

    /// Whether it waits for a command in a container, and ends as that does.
    pub fn awaits_command(&self) -> bool {
        matches!(self.verb, Verb::Run | Verb::Exec) && !self.options.has("-d --detach")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Option<String> {
        let words = shlex::split(line).unwrap();
        let request = EngineRequest::of(&words[0], &words[1..])?;
        let options = request.project.0.iter().chain(&request.options.0).map(|(name, value)| format!("{name}:{value}"));
        Some(format!("{:?} {} | {}", request.verb, Vec::from_iter(options).join(" "), request.operands.join(" ")))
    }

    #[test]
    fn options_end_where_the_engine_ends_them() {
        for (line, expected) in [
            ("docker run --rm -itw/app -e A=1 img pytest -v", Some("Run --rm: -i: -t: -w:/app -e:A=1 | img pytest -v")),
            ("podman --log-level=info container run --new x -- img", Some("Run --new:x | img")),
            ("docker compose -f a.yml exec -T web make -d", Some("Exec -f:a.yml -T: | web make -d")),
            ("docker-compose run --entrypoint '' -d=false web", Some("Run --entrypoint: -d:false | web")),
            ("docker buildx build --pull . -t app", Some("Build --pull: -t:app | .")),
            ("docker compose up web --build db", Some("Up --build: | web db")),
            ("docker run -é -e", Some("Run -é:-e | ")),
            ("docker compose --dry-run run web pytest", None),
            ("docker logs run", None),
            ("docker", None),
            ("cargo run", None),
        ] {
            assert_eq!(parsed(line).as_deref(), expected, "{line}");
        }
    }
}
