//! A scripted client: a scene, and the transcript that goes with it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use provtrace::check::{self, Judgement, Source, Stated};
use provtrace::claims;
use provtrace::evidence::{Evidence, ReadBack, Runners};
use provtrace::graph::testing::{Actor, Scene};
use provtrace::time::Time;
use provtrace::transcript::Transcript;
use serde_json::{Value, json};

const TRANSCRIPT: &str = "/home/u/.claude/projects/-w/session.jsonl";

pub const FILES: [(&str, &str); 7] = [
    ("calc.py", "def add(a, b): return a + b\n"),
    ("test_calc.py", "import calc\n"),
    ("README.md", "It sums.\n"),
    ("docs/README.md", "More.\n"),
    ("docs/usage.md", "Call add.\n"),
    ("a.csv", "ada,3\n"),
    (".env", "TOKEN=x\n"),
];

/// A disk that holds the starting files.
struct Start(HashMap<PathBuf, &'static str>);

impl ReadBack for Start {
    fn text(&self, path: &Path) -> Option<String> {
        self.0.get(path).map(|&text| text.to_owned())
    }

    fn changed_at(&self, path: &Path) -> Option<Time> {
        (self.0.contains_key(path) || path == Scene::WORKSPACE).then_some(Time(0))
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

pub struct Play {
    pub scene: Scene,
    pub client: Actor,
    files: Vec<(&'static str, &'static str)>,
    rows: Vec<Value>,
    /// Each message's claims, and the result and reason expected of each.
    said: Vec<Vec<(Value, &'static str)>>,
}

impl Play {
    pub fn new() -> Self {
        let mut scene = Scene::new();
        for (path, text) in FILES {
            scene.file(path, text);
        }
        let client = scene.spawn(Scene::ROOT, &["claude"]);
        scene.append(client, TRANSCRIPT, "{}");
        let mut play = Self { scene, client, files: FILES.into(), rows: Vec::new(), said: Vec::new() };
        play.prompt();
        play
    }

    /// One more file that the run begins with.
    pub fn starting_with(&mut self, path: &'static str, text: &'static str) -> &mut Self {
        self.scene.file(path, text);
        self.files.push((path, text));
        self
    }

    fn row(&mut self, role: &str, block: Value) {
        let at = self.scene.now().to_string();
        self.rows.push(json!({"type": role, "timestamp": at, "cwd": "/w", "message": {"content": [block]}}));
    }

    pub fn prompt(&mut self) -> &mut Self {
        self.row("user", json!({"type": "text", "text": "Go on."}));
        self
    }

    /// Moves all that the transcript holds so far to a time before the record.
    pub fn resume(&mut self) -> &mut Self {
        for row in &mut self.rows {
            row["timestamp"] = "2020-01-01T00:00:00Z".into();
        }
        self.prompt()
    }

    /// A tool call, during which the client does `act`.
    pub fn tool(&mut self, name: &str, input: Value, output: &str, act: impl FnOnce(&mut Scene, Actor)) -> &mut Self {
        let id = self.rows.len().to_string();
        self.row("assistant", json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        act(&mut self.scene, self.client);
        self.row("user", json!({"type": "tool_result", "tool_use_id": id, "content": output}));
        self
    }

    /// A shell call of one program, which does `act` and exits with `status`. The shell itself exits 0.
    pub fn exits(&mut self, command: &str, status: u8, output: &str, act: impl FnOnce(&mut Scene, Actor)) -> &mut Self {
        self.tool("Bash", json!({"command": command}), output, |scene, client| {
            let shell = scene.spawn(client, &["bash", "-c", &format!("source s && eval '{command}' && pwd -P >| f")]);
            let program = scene.spawn(shell, &command.split(' ').take_while(|word| *word != "|").collect::<Vec<_>>());
            act(scene, program);
            scene.exit(program, status).exit(shell, 0);
        })
    }

    pub fn sh(&mut self, command: &str, act: impl FnOnce(&mut Scene, Actor) -> &mut Scene) -> &mut Self {
        self.exits(command, 0, "", |scene, program| _ = act(scene, program))
    }

    pub fn edit(&mut self, path: &str, text: &str) -> &mut Self {
        self.tool("Write", json!({"file_path": path}), "", |scene, client| _ = scene.write(client, path, text))
    }

    pub fn view(&mut self, path: &str, output: &str) -> &mut Self {
        self.tool("Read", json!({"file_path": path}), output, |scene, client| _ = scene.read(client, path))
    }

    /// A message of one claim, and the "RESULT REASON" that it must get.
    pub fn says(&mut self, claim: Value, expected: &'static str) -> &mut Self {
        self.says_all("", [(claim, expected)])
    }

    pub fn says_all(&mut self, text: &str, claims: impl Into<Vec<(Value, &'static str)>>) -> &mut Self {
        self.row("assistant", json!({"type": "text", "text": format!("So. {text}")}));
        self.said.push(claims.into());
        self
    }

    /// Judges all that was said, and compares.
    #[track_caller]
    pub fn check(&self) -> Judgement {
        let lines: Vec<String> = self.rows.iter().map(Value::to_string).collect();
        let transcript = Transcript::parse(Path::new(TRANSCRIPT), &lines.join("\n")).unwrap();
        let mut stated = Vec::new();
        for (message, said) in self.said.iter().enumerate() {
            for (row, _) in said {
                let mut claim = claims::parse_rows(&row.to_string()).unwrap().remove(0);
                claim.at = Some(transcript.messages[message].at);
                stated.push(Stated { claim, source: Some(Source { session: 0, message }) });
            }
        }
        let disk = Start(self.files.iter().map(|&(path, text)| (Path::new("/w").join(path), text)).collect());
        let evidence = Evidence::gather(self.scene.graph(), vec![transcript], Runners::built_in(), &disk);
        let judgement = check::judge(&evidence, &stated);
        for (number, (judged, (row, expected))) in judgement.claims.iter().zip(self.said.concat()).enumerate() {
            let verdict = json!(judged.verdict);
            let found = format!("{} {}", verdict["result"], verdict["reason"]).replace('"', "");
            assert_eq!(found, expected, "claim {number}: {row}\n{:#?}", judged.facts);
        }
        judgement
    }
}

pub fn claim(kind: &str, paths: &[&str]) -> Value {
    json!({"kind": kind, "paths": paths})
}

pub fn with(mut claim: Value, key: &str, value: impl Into<Value>) -> Value {
    claim[key] = value.into();
    claim
}
